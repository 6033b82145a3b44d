//! Cross-validation on both back ends.

mod doubles;
mod invariance;
mod oracle;
mod screening;
mod weights;

use super::{CrossValidation, Effort, Protocol, cross_validate};
use crate::backend::Backend;
use crate::base::progress::Silent;
use crate::design::Split;
use crate::design::sample::Sample;

/// Two well-filled slots, the second only just, and two that few tokens reach.
const THIN: [usize; 4] = [1300, 1150, 30, 3];

fn run(sample: &Sample, options: Protocol, backend: &dyn Backend) -> (CrossValidation, Effort) {
    cross_validate(sample, &options, None, backend, &Silent).unwrap()
}

fn folded(folds: usize) -> Protocol {
    Protocol {
        split: Split::Stratified { folds },
        ..Protocol::default()
    }
}

/// The counts in which two evaluations differ, and the tokens that they scored.
fn differences(a: &CrossValidation, b: &CrossValidation) -> (u32, u32) {
    let tallies = |evaluation: &CrossValidation| {
        let folds = evaluation
            .spaces
            .iter()
            .flat_map(|space| space.folds.iter().chain([&space.control]));
        folds
            .flat_map(|fold| fold.train.iter().chain([&fold.test]))
            .chain(
                evaluation
                    .spaces
                    .iter()
                    .flat_map(|space| &space.centred)
                    .map(|it| &it.test),
            )
            .flat_map(|tally| tally.words.clone())
            .collect::<Vec<_>>()
    };
    tallies(a)
        .iter()
        .zip(tallies(b))
        .fold((0, 0), |(differing, all), (a, b)| {
            let top: u32 = a.top.iter().zip(b.top).map(|(a, b)| a.abs_diff(b)).sum();
            (
                differing + top + a.predicted.abs_diff(b.predicted) + a.tokens.abs_diff(b.tokens),
                all + a.tokens,
            )
        })
}
