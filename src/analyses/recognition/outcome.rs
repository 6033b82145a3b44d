//! What cross-validation finds, before it is summarised.

use serde::Serialize;

use super::bootstrap::Estimate;
use crate::design::Split;
use crate::design::overlap::Overlap;
use crate::learn::ridge::ChosenRidge;
use crate::learn::ridge::likeness::Likeness;
use crate::learn::schedule::{History, Schedule};
use crate::score::SpaceOutcome;

/// The outcome of cross-validation on a [`crate::design::sample::Sample`].
#[derive(Clone, Debug)]
pub struct CrossValidation {
    /// How the tokens were split.
    pub split: Split,
    /// For each of the sample's tokens, the fold that held it out, from 0, or [`NEVER`](crate::design::folds::NEVER).
    pub fold_of: Vec<u32>,
    /// For each fold, the value that it held out, or else its number.
    pub fold_names: Vec<String>,
    /// The tokens that stratified folds kept with an identical row of their word.
    pub copies: usize,
    /// What each token's fold has seen of it.
    pub overlap: Overlap,
    /// Which words the inflected ones sound like. Absent unless some are held out, and there are
    /// theories to compare.
    pub likeness: Option<Likeness>,
    /// For each fold, its ridge. Under [`Split::LeaveOneOut`], one for each search. Other learners have none.
    pub ridges: Vec<ChosenRidge>,
    /// How another learner than the ridge learnt.
    pub gradual: Option<Fitted>,
    /// What became of the tokens' own vectors, if they have any.
    pub context: Option<OwnMeanings>,
    /// Whether every fold's training scores, and the control's, are those of one fit to all tokens.
    pub shares_training: bool,
    /// In the order of the sample's spaces.
    pub spaces: Vec<SpaceOutcome>,
}

/// How Widrow-Hoff or a network learnt the folds.
#[derive(Clone, Debug)]
pub struct Fitted {
    pub schedule: Schedule,
    /// For each fold, one for each space.
    pub histories: Vec<Vec<History>>,
}

/// How well the tokens' own vectors were predicted.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct OwnMeanings {
    /// The mean r between ŝ and the token's own vector.
    pub token_correlation: Estimate,
    /// The held-out tokens whose word had no training token, and so no centroid to be recognised by.
    pub without_centroid: usize,
    /// The second control, unless nothing was held out.
    pub within_words: Option<WithinWords>,
    /// Each token's r, which is NaN if it has none.
    #[serde(skip)]
    pub(crate) correlations: Vec<f32>,
}

/// The first fold, fitted again with each word's forms permuted among its tokens.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WithinWords {
    /// How many tokens the fold held out.
    pub tokens: u64,
    /// Their accuracy as they are.
    pub top1: f64,
    /// Their accuracy in the control.
    pub permuted_top1: f64,
    /// The mean r of ŝ with their own vectors.
    pub token_correlation: f64,
    /// The same in the control.
    pub permuted_token_correlation: f64,
    /// The first less the second.
    pub gain: Estimate,
    /// Whether that gain is clearly above zero. There is no answer with too few words.
    pub holds: Option<bool>,
}

impl CrossValidation {
    /// Whether a token has a prediction of its own.
    pub fn reports(&self, token: usize) -> bool {
        self.split.reports(self.fold_of[token])
    }

    /// The ridge that stands for all folds: the median, or the lower of two.
    pub fn ridge(&self) -> Option<f64> {
        let mut ridges: Vec<f64> = self.ridges.iter().map(|chosen| chosen.ridge).collect();
        ridges.sort_by(f64::total_cmp);
        ridges.get(ridges.len().saturating_sub(1) / 2).copied()
    }

    /// Whether the ridges were chosen from the training tokens.
    pub fn chose_ridge(&self) -> bool {
        self.ridges
            .first()
            .is_some_and(|chosen| !chosen.curve.is_empty())
    }
}
