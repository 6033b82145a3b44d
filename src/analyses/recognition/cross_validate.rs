//! Cross-validation from start to end: folds, fits and scores.

use super::effort::Effort;
use super::outcome::CrossValidation;
use super::protocol::Protocol;
use super::round::Round;
use super::{context, gradual, ridge};
use crate::Result;
use crate::backend::Backend;
use crate::base::progress::Progress;
use crate::design::sample::Sample;
use crate::learn::schedule::Learner;
use crate::score::survey::Keeper;

/// Fits and scores every fold in every space of the sample. A `keeper` is given Ŝ.
pub fn cross_validate(
    sample: &Sample,
    options: &Protocol,
    keeper: Option<&dyn Keeper>,
    backend: &dyn Backend,
    progress: &dyn Progress,
) -> Result<(CrossValidation, Effort)> {
    progress.begin("Preparing the folds", 0)?;
    let round = Round {
        sample,
        options,
        dealt: &options.deal(sample)?,
        controlled: true,
        keeper,
        backend,
        progress,
    };
    let learn = match options.learning.learner {
        Learner::Ridge => ridge::cross_validate,
        _ => gradual::cross_validate,
    };
    match &sample.context {
        Some(vectors) => context::cross_validate(round, vectors, learn),
        None => learn(round),
    }
}
