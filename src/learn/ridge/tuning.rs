//! What the search for λ is given: tokens to leave out, and a judge of their predictions.

use super::piece::Unit;
use crate::Result;

/// How well some tokens were recognised, as means over them and the spaces.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recognised {
    /// The share that have rank 1.
    pub top1: f64,
    /// The reciprocal of the rank.
    pub reciprocal_rank: f64,
    /// The correlation with the target.
    pub correlation: f64,
}

/// Scores predictions.
pub trait Judge: Sync {
    /// `predicted` has a row of Ŝ for each set of tokens.
    fn judge(&self, tokens: &[&[u32]], predicted: &[f32]) -> Result<Recognised>;
}

/// What a search needs besides the statistics.
pub struct Tuning<'a> {
    /// For each group of folds: tokens outside it, and a likely λ for unweighted rows.
    pub groups: Vec<(Vec<Unit>, f64)>,
    /// Score the tokens when they are left out: one for all groups, or one for each.
    pub judges: Vec<Box<dyn Judge + 'a>>,
}
