//! Each word's weight in a held-out prediction.

use super::{folded, run};
use crate::analyses::recognition::{CrossValidation, Protocol};
use crate::backend::cpu::Cpu;
use crate::design::Split;
use crate::design::sample::Sample;
use crate::testing::{import_ngrams, made_up_sample, oracle};

#[test]
fn the_words_weights_give_the_held_out_predictions() {
    let (dir, speech) = made_up_sample(&[700, 40]);
    let line = |t: usize| format!("w{}{},{}\n", t / 2 % 25, ["", "s"][t % 2], 1 + t % 7);
    let table: String = (0..150).map(line).collect();
    import_ngrams(dir.path(), "ngrams", &format!("word,count\n{table}"), 2);
    // With more words than outputs, the fit is not made for the words.
    let mut narrow = crate::testing::load_sample(dir.path(), &["store"]);
    for space in &mut narrow.meanings.spaces {
        let vectors = space.vectors.chunks(space.dimensions);
        space.vectors = vectors.flat_map(|vector| &vector[..6]).copied().collect();
        space.dimensions = 6;
    }
    for (sample, weight) in [
        (speech, None),
        (narrow, None),
        (
            crate::testing::load_sample(dir.path(), &["ngrams"]),
            Some("count"),
        ),
    ] {
        for split in [folded(3).split, folded(101).split, Split::LeaveOneOut] {
            let mut options = Protocol {
                split,
                ..Protocol::default()
            };
            options.learning.weight = weight.map(Into::into);
            assert_weights_give_predictions(&sample, &run(&sample, options, &Cpu::default()).0);
        }
    }
}

/// Each inflected token's weights times the vectors must correlate with its target as its ŝ does.
fn assert_weights_give_predictions(sample: &Sample, evaluation: &CrossValidation) {
    let likeness = evaluation.likeness.as_ref().unwrap();
    let gold = &sample.meanings.spaces[0];
    let vector = |word: usize| Vec::from_iter(gold.vector(word).iter().map(|&x| f64::from(x)));
    let correlation = |(weights, &word): (faer::RowRef<'_, f32>, &u32)| {
        let value = |d: usize| {
            weights
                .iter()
                .enumerate()
                .map(|(w, &x)| f64::from(x * gold.vector(w)[d]))
                .sum()
        };
        oracle::pearson(
            &Vec::from_iter((0..gold.dimensions).map(value)),
            &vector(word as usize),
        )
    };
    let mut found: Vec<f64> = likeness
        .by_token
        .row_iter()
        .zip(&likeness.tokens)
        .map(correlation)
        .collect();
    let inflected = (0..sample.tokens.len()).filter(|&token| sample.word(token).is_inflected());
    let own = |token: usize| {
        evaluation.spaces[0].held_out[token]
            .target_correlation
            .unwrap()
            .into()
    };
    let mut expected: Vec<f64> = inflected.map(own).collect();
    found.sort_by(f64::total_cmp);
    expected.sort_by(f64::total_cmp);
    assert_eq!(found.len(), expected.len());
    assert!(
        found
            .iter()
            .zip(expected)
            .all(|(found, expected)| (found - expected).abs() < 1e-4)
    );
    for (row, &word) in likeness.words.iter().enumerate() {
        let tokens = (0..found.len()).filter(|&token| likeness.tokens[token] == word);
        let sum = tokens.fold(faer::Row::zeros(likeness.by_word.ncols()), |sum, token| {
            sum + likeness.by_token.row(token)
        });
        assert!((sum - likeness.by_word.row(row)).norm_max() < 1e-3);
    }
}
