//! The arithmetic, against naive f64 code and the recorded answers of PyTorch and SciPy.

use crate::analyses::voicing::batch::Batch;
use crate::analyses::voicing::head::{Features, Heads, Schedule};
use crate::analyses::voicing::language::loss_and_gradient;
use crate::analyses::voicing::rnn::{Rnn, Sizes};
use crate::analyses::voicing::segments::pad;
use crate::analyses::voicing::training::Training;
use crate::analyses::voicing::tukey;
use crate::base::random::stream;
use crate::learn::activations;
use crate::learn::adam::Adam;
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::Value;

use super::{assert_close, from_json, recorded};

fn with_weights(case: &Value, weights: &Value) -> Rnn {
    let mut rnn = Rnn::zeros(from_json(&case["sizes"]), from_json(&case["symbols"]));
    assert_eq!(rnn.tensors().len(), weights.as_object().unwrap().len());
    for tensor in rnn.tensors().to_vec() {
        rnn.weights[tensor.range].copy_from_slice(&from_json::<Vec<f32>>(&weights[&tensor.name]));
    }
    rnn
}

#[test]
fn the_forward_pass_matches_pytorch() {
    let case = recorded("network");
    let rnn = with_weights(&case, &case["start"]);
    let words: Vec<Vec<u16>> = from_json(&case["words"]);
    let batch = Batch::new(words.iter().map(Vec::as_slice));
    let logits = rnn.logits(rnn.forward(&batch).last().unwrap());
    for (word, expected) in from_json::<Vec<Vec<f64>>>(&case["logits"])
        .iter()
        .enumerate()
    {
        for (step, expected) in expected.chunks(7).enumerate() {
            assert_close(&logits[7 * batch.column(word, step)..][..7], expected, 1e-6);
        }
    }
}

#[test]
fn adam_steps_match_pytorch() {
    let case = recorded("network");
    let mut rnn = with_weights(&case, &case["start"]);
    let words: Vec<Vec<u16>> = from_json(&case["words"]);
    let mut adam = Adam::new(rnn.weights.len(), 0.005);
    let steps = case["steps"].as_array().unwrap();
    assert_eq!(steps.len(), 3);
    for step in steps {
        let (loss, gradient) = loss_and_gradient(&rnn, &words);
        adam.step(&mut rnn.weights, &gradient);
        assert_close(&[loss], &[step["loss"].as_f64().unwrap()], 1e-6);
        assert_close(
            &rnn.weights,
            &with_weights(&case, &step["weights"]).weights,
            1e-6,
        );
    }
}

#[test]
fn a_head_on_cached_features_matches_pytorch_running_the_network_for_every_batch() {
    let case = recorded("network");
    let mut words: Vec<Vec<u16>> = from_json(&case["words"]);
    words.iter_mut().for_each(|word| pad(word, 6));
    let features = Features::new(&with_weights(&case, &case["start"]), &words, 6);
    let head = &case["head"];
    let examples: Vec<(usize, f32)> = from_json::<Vec<f32>>(&head["ratings"])
        .into_iter()
        .enumerate()
        .collect();
    let schedule = Schedule {
        start: from_json(&head["start"]),
        orders: from_json(&head["orders"]),
    };
    let history = Heads::train(
        &features,
        &examples,
        &Training {
            batch_size: 3,
            ..Training::HEAD
        },
        &schedule,
    );
    let expected: Vec<f64> = from_json(&head["rated"]);
    assert_close(&history.predict(&[0, 1, 2, 3, 4, 5]), &expected, 1e-6);
    assert_close(&[features.rate(history.head(3), 5)], &expected[23..], 1e-6);
}

#[test]
fn a_random_start_has_pytorchs_distributions() {
    let rnn = Rnn::random(Sizes::default(), 400, &mut stream(1, "test", ""));
    let (embeddings, rest) = rnn.weights.split_at(400 * 24);
    let moments = |values: &[f32]| {
        [1, 2].map(|power| values.iter().map(|x| x.powi(power)).sum::<f32>() / values.len() as f32)
    };
    assert_close(&moments(embeddings), &[0.0, 1.0], 0.05);
    let scaled: Vec<f32> = rest.iter().map(|x| 8.0 * x).collect();
    assert_close(&moments(&scaled), &[0.0, 1.0 / 3.0], 0.01);
    assert!(scaled.iter().all(|x| x.abs() <= 1.0));
}

/// The mean cross-entropy by its definition, a word and a symbol at a time.
fn naive_loss(rnn: &Rnn, weights: &[f64], words: &[Vec<u16>]) -> f64 {
    let tensor = |index: usize| &weights[rnn.tensors()[index].range.clone()];
    let linear = |index: usize, x: &[f64]| -> Vec<f64> {
        let row =
            |(row, bias): (&[f64], &f64)| bias + row.iter().zip(x).map(|(w, x)| w * x).sum::<f64>();
        tensor(index)
            .chunks(x.len())
            .zip(tensor(index + 1))
            .map(row)
            .collect()
    };
    let Sizes {
        embedding,
        hidden,
        layers,
    } = rnn.sizes();
    let mut losses = Vec::new();
    for word in words {
        let mut states = vec![vec![0.0; hidden]; layers];
        for pair in word.windows(2) {
            let mut x = tensor(0)[usize::from(pair[0]) * embedding..][..embedding].to_vec();
            for (layer, state) in states.iter_mut().enumerate() {
                let sums = linear(1 + 4 * layer, &x)
                    .into_iter()
                    .zip(linear(3 + 4 * layer, state));
                x = sums.map(|(a, b)| (a + b).tanh()).collect();
                state.clone_from(&x);
            }
            let logits = linear(1 + 4 * layers, &x);
            losses.push(
                logits.iter().map(|x| x.exp()).sum::<f64>().ln() - logits[usize::from(pair[1])],
            );
        }
    }
    losses.iter().sum::<f64>() / losses.len() as f64
}

proptest! {
    #![proptest_config(crate::testing::seeded(24))]

    /// The shapes cross a vector's width, and the batches a shard's.
    #[test]
    fn gradients_match_finite_differences(
        embedding in 1..5usize,
        hidden in 1..20usize,
        layers in 1..4usize,
        words in vec(vec(0..19u16, 2..7), 1..45),
        seed: u64,
    ) {
        let rnn = Rnn::random(Sizes { embedding, hidden, layers }, 19, &mut stream(seed, "test", ""));
        let (loss, gradient) = loss_and_gradient(&rnn, &words);
        let weights: Vec<f64> = rnn.weights.iter().map(|&w| w.into()).collect();
        assert_close(&[loss], &[naive_loss(&rnn, &weights, &words)], 2e-6);
        for tensor in rnn.tensors() {
            for index in tensor.range.clone().step_by(1 + tensor.range.len() / 12) {
                let [up, down] = [1e-5, -1e-5].map(|nudge| {
                    let mut nudged = weights.clone();
                    nudged[index] += nudge;
                    naive_loss(&rnn, &nudged, &words)
                });
                assert_close(&[gradient[index]], &[(up - down) / 2e-5], 1e-6);
            }
        }
    }

    #[test]
    fn softmax_holds_for_scores_far_apart(mut scores in vec(-200.0..200.0f32, 1..70)) {
        let total = scores.iter().map(|&x| f64::from(x).exp()).sum::<f64>();
        let expected: Vec<f64> = scores.iter().map(|&x| f64::from(x).exp() / total).collect();
        assert_close(&[activations::softmax(&mut scores)], &[total.ln()], 2e-5);
        assert_close(&scores, &expected, 5e-7);
    }
}

#[test]
fn tanh_is_accurate_everywhere() {
    let mut values: Vec<f32> = (-12_000..=12_000).map(|i| i as f32 / 1000.0).collect();
    values.extend([f32::MIN, f32::MAX, 1e-30]);
    let expected: Vec<f64> = values.iter().map(|&x| f64::from(x).tanh()).collect();
    activations::tanh(&mut values);
    assert_close(&values, &expected, 3e-7);
}

#[test]
fn tukeys_p_values_match_scipy() {
    let case = recorded("tukey");
    let pairs = tukey::hsd(&from_json::<Vec<Vec<f64>>>(&case["groups"]));
    assert_eq!(pairs.len(), 6);
    for pair in pairs {
        let expected = case["p"][pair.groups[0]][pair.groups[1]].as_f64().unwrap();
        assert_close(&[pair.p], &[expected], 1e-8);
    }
    for (q, groups, df, expected) in from_json::<Vec<(f64, usize, f64, f64)>>(&case["tails"]) {
        assert_close(
            &[tukey::studentized_range_tail(q, groups, df)],
            &[expected],
            1e-8,
        );
    }
}

#[test]
fn tukeys_test_copes_without_variance() {
    let pairs = tukey::hsd(&[vec![1.0, 1.0], vec![1.0, 1.0], vec![2.0, 2.0]]);
    assert_close(
        &pairs.iter().map(|pair| pair.p).collect::<Vec<_>>(),
        &[1.0, 0.0, 0.0],
        1e-12,
    );
    assert!(tukey::hsd(&[vec![1.0], vec![2.0]]).is_empty());
}
