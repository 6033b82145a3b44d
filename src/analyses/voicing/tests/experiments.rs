//! The design of the experiments, and what they add up.

use std::collections::HashSet;

use crate::analyses::voicing::design::{Condition, Experiment, Split};
use crate::analyses::voicing::dictionary::Dictionary;
use crate::analyses::voicing::experiments::{Design, run};
use crate::analyses::voicing::items::{Items, Kind};
use crate::analyses::voicing::model::Model;
use crate::analyses::voicing::pretrain::{self, Words};
use crate::analyses::voicing::results::Outcome;
use crate::analyses::voicing::rnn::Sizes;
use crate::analyses::voicing::training::{self, Training};
use crate::base::progress::Silent;

use super::{assert_close, toy_items};

const SIZES: Sizes = Sizes {
    embedding: 8,
    hidden: 16,
    layers: 1,
};

pub fn options(runs: usize) -> Design {
    let training = Training {
        epochs: 40,
        learning_rate: 0.05,
        batch_size: 16,
    };
    Design {
        runs,
        sizes: SIZES,
        training,
        ..Design::default()
    }
}

fn pretrained(dictionary: &Dictionary, stress: bool, seed: u64) -> Model {
    let training = Training {
        batch_size: 8,
        ..Training::PRETRAINING
    };
    let options = training::Recipe {
        stress,
        sizes: SIZES,
        training,
        seed,
        ..Default::default()
    };
    pretrain::pretrain(dictionary, &options, &Silent).unwrap()
}

/// For each condition, whether turning its test ratings upside down changed what it learned.
fn influence_of_test_ratings(as_published: bool) -> Vec<bool> {
    let (items, dictionary) = toy_items(as_published);
    let models = [false, true].map(|stress| pretrained(&dictionary, stress, 1));
    let before = run(&items, &models, &options(1), &Silent)
        .unwrap()
        .conditions;
    assert_eq!(before.len(), 20);
    let influenced = |before: &Outcome| {
        let mut changed = items.clone();
        for tested in &before.predictions {
            changed.all[tested.item].rating = 8.0 - items.all[tested.item].rating;
        }
        let options = Design {
            experiments: vec![before.condition.experiment],
            ..options(1)
        };
        let after = run(&changed, &models, &options, &Silent)
            .unwrap()
            .conditions;
        let after = after
            .iter()
            .find(|one| one.condition == before.condition)
            .unwrap();
        assert_ne!(before.rmse, after.rmse);
        let learned = |outcome: &Outcome| {
            let predictions = outcome
                .predictions
                .iter()
                .map(|one| (one.item, one.predicted, one.baseline));
            (
                predictions.collect::<Vec<_>>(),
                outcome.runs[0].epoch,
                outcome.model.head.clone(),
            )
        };
        learned(before) != learned(after)
    };
    before.iter().map(influenced).collect()
}

#[test]
fn changing_the_test_ratings_changes_no_prediction() {
    assert_eq!(influence_of_test_ratings(false), [false; 20]);
}

#[test]
fn as_published_the_test_ratings_do_change_predictions() {
    assert_eq!(influence_of_test_ratings(true), [true; 20]);
}

#[test]
fn splits_follow_the_design() {
    // There are 54 nouns, 54 wugs and 2 dictionary nouns, of which the paper's code finds 1.
    let fair = [
        [34, 9, 11],
        [36, 9, 11],
        [44, 12, 54],
        [44, 12, 27],
        [66, 17, 27],
    ];
    let published = [
        [43, 0, 11],
        [44, 0, 11],
        [55, 0, 54],
        [55, 0, 27],
        [82, 0, 27],
    ];
    for (as_published, sizes) in [(false, fair), (true, published)] {
        let (items, _) = toy_items(as_published);
        let plain = Design {
            pretraining: vec![false],
            stress: vec![false],
            ..options(1)
        };
        let conditions: [Condition; 5] = plain.conditions(&items).unwrap().try_into().unwrap();
        let mut tests_of_1a = HashSet::new();
        for number in 0..20 {
            let splits = conditions.map(|condition| Split::new(&items, condition, 1, number));
            for ((split, sizes), condition) in splits.iter().zip(sizes).zip(conditions) {
                let parts = [&split.training, &split.validation, &split.test];
                assert_eq!(parts.map(Vec::len), sizes);
                let distinct: HashSet<&usize> = parts.into_iter().flatten().collect();
                assert_eq!(distinct.len(), sizes.iter().sum::<usize>());
                let has =
                    |words: &[usize], kind| words.iter().any(|&word| items.all[word].kind == kind);
                assert_eq!(has(&split.training, Kind::Wug), condition.wugs_in_training);
                assert_eq!(
                    has(&split.test, Kind::Wug),
                    condition.experiment.tests() == Kind::Wug
                );
                assert!(as_published || !has(&split.test, Kind::Dictionary));
            }
            assert_eq!(splits[3].test, splits[4].test);
            tests_of_1a.insert(splits[0].test.clone());
        }
        assert_eq!(tests_of_1a.len(), 20);
    }
}

fn experiment_2(items: &Items, models: &[Model], runs: usize) -> Outcome {
    let options = Design {
        experiments: vec![Experiment::Wugs],
        pretraining: vec![!models.is_empty()],
        stress: vec![false],
        ..options(runs)
    };
    run(items, models, &options, &Silent)
        .unwrap()
        .conditions
        .remove(0)
}

#[test]
fn a_learnable_rule_is_learned_and_the_summaries_agree_with_the_runs() {
    let (items, _) = toy_items(false);
    let outcome = experiment_2(&items, &[], 12);
    let [low, high] = outcome.gain_interval.unwrap();
    assert!(
        0.5 < low && low < outcome.gain() && outcome.gain() < high,
        "{low} to {high}"
    );
    assert!(outcome.best_test_epoch_rmse <= outcome.rmse.min(outcome.last_epoch_rmse));

    // The nouns' mean is 4.1 and the dictionary's 4, and the wugs are 2 or 6 plus 0, 0.1 or 0.2.
    let mean: f64 = (54.0 * 4.1 + 2.0 * 4.0) / 56.0;
    let baseline = (4.0 + 0.02 / 3.0 + (mean - 4.1).powi(2)).sqrt();
    let by_word = outcome
        .predictions
        .iter()
        .map(|one| one.rmse.powi(2))
        .sum::<f64>()
        / 54.0;
    assert_close(
        &[outcome.baseline_rmse, outcome.rmse],
        &[baseline, by_word.sqrt()],
        1e-6,
    );
    assert_eq!(outcome.shapes.len(), 3);
    for means in &outcome.shapes {
        let own = outcome
            .predictions
            .iter()
            .filter(|one| items.all[one.item].shape == Some(means.shape));
        let model = own.map(|one| one.predicted).sum::<f64>() / 18.0;
        assert_close(
            &[means.words as f64, means.human, means.model],
            &[18.0, 4.1, model],
            1e-9,
        );
    }
}

#[test]
fn ratings_of_noise_show_no_gain_unless_the_test_words_choose_the_epoch() {
    let (mut items, _) = toy_items(false);
    for item in &mut items.all {
        item.rating = 1.0 + (crate::base::random::key(1, "noise", &item.name) % 7) as f64;
    }
    let outcome = experiment_2(&items, &[], 30);
    assert!(outcome.gain_interval.unwrap()[0] < 0.0);
    assert!(outcome.best_test_epoch_rmse < outcome.rmse - 0.05);
}

#[test]
fn pretrained_models_take_turns() {
    let (items, dictionary) = toy_items(false);
    let models = [1, 2].map(|seed| pretrained(&dictionary, false, seed));
    let both = experiment_2(&items, &models, 5);
    let turns: Vec<_> = both
        .pretrained_models
        .iter()
        .map(|one| (one.seed, one.runs))
        .collect();
    assert_eq!(turns, [(1, 3), (2, 2)]);
    let second = experiment_2(&items, &models[1..], 5);
    assert_eq!(both.runs[3], second.runs[3]);
    assert_ne!(both.runs[2], second.runs[2]);
    let rmse = ((second.runs[1].model + second.runs[3].model) / 2.0).sqrt();
    assert_close(&[both.pretrained_models[1].rmse], &[rmse], 1e-12);
}

#[test]
fn pretraining_learns_and_holds_out_homophones_together() {
    let (_, dictionary) = toy_items(false);
    let perplexities = pretrained(&dictionary, false, 1)
        .pretraining
        .unwrap()
        .held_out_perplexity;
    assert!(
        perplexities[9] < 4.5 && perplexities[0] > 8.0,
        "{perplexities:?}"
    );

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("twins.tsv");
    let twins = dictionary
        .pronunciations()
        .map(|(word, sound)| format!("{word}\t{0}\n{word}2\t{0}\n", sound.as_str()));
    std::fs::write(&path, twins.collect::<String>()).unwrap();
    let twins = Dictionary::read(&path).unwrap();
    let words = Words::new(&twins, &Default::default()).unwrap();
    assert_eq!([words.training.len(), words.held_out.len()], [212, 12]);
    assert!(
        words
            .held_out
            .iter()
            .all(|word| !words.training.contains(word))
    );
    let padded = Words::new(
        &twins,
        &training::Recipe {
            learn_padding: true,
            ..Default::default()
        },
    )
    .unwrap();
    assert!(padded.training.iter().all(|word| word.len() == 7));
    assert_eq!(padded.held_out, words.held_out);
}
