//! What a fit is asked for.

use std::ops::Range;

use super::labels::Labels;
use super::tuning::Tuning;

/// What is fitted.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    /// S.
    pub labels: Labels<'a>,
    /// Each token's key in the control, if there is one.
    pub control: Option<&'a [u32]>,
    /// Each token's weight, from 0 to 1, unless all are 1.
    pub weights: Option<&'a [f64]>,
    /// Each token's fold, where any from `folds` on is never held out.
    pub fold_of: &'a [u32],
    /// How many folds. One that holds out no token is a fit to all.
    pub folds: usize,
    /// λ.
    pub penalty: &'a Penalty<'a>,
    /// The held-out tokens for which the words' weights are wanted, in the order of their folds.
    pub queries: &'a [Query],
}

impl Problem<'_> {
    pub(super) fn weight(&self, token: u32) -> f64 {
        self.weights.map_or(1.0, |weights| weights[token as usize])
    }
}

/// How each fit gets its λ.
pub enum Penalty<'a> {
    /// It is this.
    Given(f64),
    /// It is this, times the mean weight of the training tokens. Weights are at most 1, so under a
    /// fixed λ the skew of the frequencies would decide how much is learnt at all.
    Usual(f64),
    /// It is chosen by recognition.
    Chosen(Tuning<'a>),
}

impl Penalty<'_> {
    /// The groups of folds that share a choice.
    pub fn groups(&self) -> usize {
        match self {
            Self::Chosen(tuning) => tuning.groups.len(),
            _ => 1,
        }
    }
}

/// Tokens of one fold, for whose summed rows the words' weights are wanted.
#[derive(Clone, Debug)]
pub struct Query {
    /// The fold that holds them out.
    pub fold: usize,
    /// The tokens, in ascending order.
    pub tokens: Vec<u32>,
}

/// The places of a fold's queries.
pub(super) fn of_fold(queries: &[Query], fold: usize) -> Range<usize> {
    let start = queries.partition_point(|query| query.fold < fold);
    start..queries.partition_point(|query| query.fold <= fold)
}
