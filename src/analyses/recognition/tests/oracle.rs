//! Scores against those of naive f64 code.

use super::{THIN, folded, run};
use crate::analyses::recognition::Effort;
use crate::backend::Backend;
use crate::backend::cpu::Cpu;
use crate::backend::gpu::{self, Gpu, Limits};
use crate::design::control::Whose;
use crate::design::folds;
use crate::design::sample::Sample;
use crate::learn::ridge::{Precision, Ridge};
use crate::score::{FoldOutcome, Scores};
use crate::testing::made_up_sample;
use crate::testing::oracle::{self, Oracle, Said};

fn permuted_words(sample: &Sample) -> Vec<usize> {
    let words = Whose::permuted(sample, 1).words;
    words.into_iter().map(|word| word as usize).collect()
}

fn oracle_of(sample: &Sample, fold_of: &[u32]) -> Oracle {
    let read = |token: &crate::design::sample::Spoken| {
        let mut row = vec![0.0; sample.store.stored_width(token.row as usize)];
        sample
            .store
            .read_values(token.row as usize, &mut row)
            .unwrap();
        row
    };
    let rows: Vec<_> = sample.tokens.iter().map(read).collect();
    let spaces = sample
        .meanings
        .spaces
        .iter()
        .map(|space| space.vectors.clone());
    Oracle::new(&rows, spaces.collect(), fold_of)
}

fn gpu(tile: usize, resident_bytes: usize) -> Gpu {
    let limits = Limits {
        tile,
        ..Limits::default()
    };
    let options = gpu::Options {
        limits,
        resident_bytes: Some(resident_bytes),
        ..Default::default()
    };
    Gpu::open(&gpu::find(None).unwrap(), options).unwrap()
}

fn assert_scores(
    outcome: &FoldOutcome,
    said: &[Said],
    words: &[usize],
    held: impl Fn(usize) -> bool,
    case: &str,
) {
    let scores = outcome.scores();
    for (scores, test) in [(scores.train.unwrap(), false), (scores.test.unwrap(), true)] {
        let tokens = (0..words.len()).filter(|&t| held(t) == test);
        assert_metrics(
            scores,
            &Vec::from_iter(tokens.map(|t| (words[t], said[t]))),
            case,
        );
    }
}

/// Scores may differ from the oracle's only as far as its near-ties can explain.
fn assert_metrics(scores: Scores, pairs: &[(usize, Said)], case: &str) {
    let share = |rank: usize, end: usize| {
        pairs
            .iter()
            .filter(|(_, said)| said.ranks[end] <= rank)
            .count() as f64
            / pairs.len() as f64
    };
    for (rank, found) in (1..).zip(scores.top) {
        assert!(
            (share(rank, 1)..=share(rank, 0)).contains(&found),
            "{case}: top-{rank}"
        );
    }
    let ties = pairs.iter().filter(|(_, said)| said.is_near_tie()).count();
    let found = scores
        .top
        .into_iter()
        .chain([scores.weighted_f1, scores.macro_f1]);
    for (found, expected) in found.zip(oracle::metrics(pairs)) {
        let tolerance = if ties == 0 { 1e-12 } else { 0.003 };
        assert!(
            (found - expected).abs() < tolerance,
            "{case}: {found} for {expected}"
        );
    }
}

/// Holds each back end to the oracle at each ridge, and returns what the runs took.
pub fn assert_matches_oracle(
    counts: &[usize],
    ridges: &[f64],
    backends: &[&dyn Backend],
) -> Vec<Effort> {
    let (_dir, sample) = made_up_sample(counts);
    let fold_of = folds::stratified(&sample, 3, 1).0;
    let words: Vec<usize> = sample
        .tokens
        .iter()
        .map(|token| token.word as usize)
        .collect();
    let permuted = permuted_words(&sample);
    let oracle = oracle_of(&sample, &fold_of);
    let mut efforts = Vec::new();
    for &ridge in ridges {
        let fits: Vec<_> = (0..3).map(|fold| oracle.fit(fold, ridge, &words)).collect();
        let control = oracle.fit(0, ridge, &permuted);
        let centred = (ridge > 1.0)
            .then(|| [0, 1, 2].map(|fold| oracle.fit_spaces(fold, ridge, &words, true)));
        for (index, &backend) in backends.iter().enumerate() {
            let mut options = folded(3);
            options.learning.ridge = Some(Ridge::Fixed(ridge));
            let (evaluation, effort) = run(&sample, options, backend);
            assert_eq!(evaluation.fold_of, fold_of);
            assert_eq!(evaluation.spaces.len(), 3);
            for (space, outcome) in evaluation.spaces.iter().enumerate() {
                let case = format!("ridge {ridge}, back end {index}, {}", outcome.name);
                for (token, found) in outcome.held_out.iter().enumerate() {
                    let said = fits[fold_of[token] as usize][space][token];
                    let error = f64::from(found.target_correlation.unwrap()) - said.correlation;
                    let agrees = error.abs() < 2.0 * oracle::NEAR
                        && (said.ranks[0]..=said.ranks[1]).contains(&(found.rank as usize))
                        && said.nearly_best >> found.predicted.unwrap() & 1 == 1;
                    assert!(agrees, "{case}: {found:?} for {said:?}, {effort:?}");
                }
                if let Some(centred) = &centred {
                    let pair = |t: usize| (words[t], centred[fold_of[t] as usize][space][t]);
                    let pairs: Vec<_> = (0..words.len()).map(pair).collect();
                    assert_metrics(outcome.scores().centred.unwrap().test, &pairs, &case);
                }
                for (fold, fit) in fits.iter().enumerate() {
                    assert_scores(
                        &outcome.folds[fold],
                        &fit[space],
                        &words,
                        |t| fold_of[t] as usize == fold,
                        &case,
                    );
                }
                assert_scores(
                    &outcome.control,
                    &control[space],
                    &permuted,
                    |t| fold_of[t] == 0,
                    &case,
                );
            }
            efforts.push(effort);
        }
    }
    efforts
}

#[test]
fn both_back_ends_match_the_oracle_with_thin_late_chunks() {
    let tiny = Cpu::with_tile_limit(40_000);
    // Room for only some of the rows, so that others stream.
    let gpu = gpu(300_000, 2_000_000);
    let efforts = assert_matches_oracle(
        &THIN,
        &[300.0, 0.02, 0.0],
        &[&Cpu::default().screening_from(1), &tiny, &gpu],
    );
    // Two slots and the tail, less the repeated recording, in multiples of 8.
    assert!(
        efforts
            .iter()
            .all(|effort| effort.solver.columns == 2 * 632 + 40)
    );
    let precisions = efforts.iter().map(|effort| effort.solver.precision);
    assert!(
        precisions.eq([
            [Precision::F32; 3],
            [Precision::F64; 3],
            [Precision::F64; 3]
        ]
        .concat()),
        "{efforts:?}"
    );
}

#[test]
fn fewer_tokens_than_columns_are_fitted_in_the_dual_form() {
    // Here all rows stay on the device, which scores while the host solves.
    let gpu = gpu(usize::MAX, 1 << 24);
    let efforts = assert_matches_oracle(&[300, 100], &[300.0, 0.0], &[&Cpu::default(), &gpu]);
    assert_eq!(efforts[0].solver.columns, 400);
}

#[test]
fn many_folds_of_speech_are_taken_out_of_one_fit() {
    let (_dir, sample) = made_up_sample(&THIN);
    let words = Vec::from_iter(sample.tokens.iter().map(|token| token.word as usize));
    let permuted = permuted_words(&sample);
    let fold_of = folds::stratified(&sample, 101, 1).0;
    // The oracle's fold 2 is empty, so it is the fit to all tokens.
    let few = Vec::from_iter(fold_of.iter().map(|&fold| if fold < 2 { fold } else { 3 }));
    let oracle = oracle_of(&sample, &few);
    for ridge in [300.0, 0.02] {
        let mut options = folded(101);
        options.learning.ridge = Some(Ridge::Fixed(ridge));
        let (evaluation, effort) = run(&sample, options, &Cpu::with_tile_limit(40_000));
        assert_eq!(effort.solver.method, "downdate");
        let gold = &evaluation.spaces[0];
        for (outcome, fold, words) in [
            (&gold.folds[0], 0, &words),
            (&gold.folds[1], 1, &words),
            (&gold.control, 0, &permuted),
        ] {
            let pairs = |fit: u32| {
                Vec::from_iter(
                    words
                        .iter()
                        .copied()
                        .zip(oracle.fit(fit as usize, ridge, words).remove(0)),
                )
            };
            assert_metrics(outcome.scores().train.unwrap(), &pairs(2), "training");
            let held_out = pairs(fold)
                .into_iter()
                .zip(&fold_of)
                .filter(|&(_, &own)| own == fold);
            let held_out: Vec<_> = held_out.map(|(pair, _)| pair).collect();
            assert_metrics(outcome.scores().test.unwrap(), &held_out, "test");
        }
        for (token, said) in oracle.fit(1, ridge, &words)[0].iter().enumerate() {
            let error =
                f64::from(gold.held_out[token].target_correlation.unwrap()) - said.correlation;
            assert!(
                fold_of[token] != 1 || error.abs() < oracle::NEAR,
                "{error} at {ridge}"
            );
        }
    }
}

#[test]
fn one_long_token_adds_one_column() {
    let mut counts = [0; 90];
    (counts[0], counts[89]) = (700, 1);
    assert_eq!(
        run(&made_up_sample(&counts).1, folded(2), &Cpu::default())
            .1
            .solver
            .columns,
        632 + 8
    );
}

#[test]
fn words_that_share_a_vector_are_reported_and_never_right() {
    let (_dir, sample) = made_up_sample(&[400]);
    let gold = &run(&sample, folded(3), &Cpu::default()).0.spaces[0];
    let twins: Vec<_> = gold.shared_vectors[0]
        .iter()
        .map(|&word| &sample.meanings.words[word as usize].word)
        .collect();
    assert_eq!(twins, ["w1", "w2"]);
    let theirs = sample
        .tokens
        .iter()
        .zip(&gold.held_out)
        .filter(|(token, _)| gold.shared_vectors[0].contains(&token.word));
    assert_eq!(theirs.map(|(_, said)| said.rank).min(), Some(2));
}
