//! A back end's shortcuts for scoring: rows under several mappings that differ little, as those of
//! cross-validation folds do, and predictions that are sums of a few rows, as those of n-grams are.

use std::ops::Range;

use super::{Standing, Target, Tile};

/// Mappings whose columns hold several spaces side by side, and those spaces' candidates.
pub struct Refits<'a> {
    /// Each mapping's panels.
    pub mappings: Vec<&'a [Tile]>,
    /// Each space's columns in them.
    pub spaces: &'a [Range<usize>],
    /// Each space's panels of unit vectors.
    pub candidates: Vec<&'a [Tile]>,
    /// Each space's candidates once their mean is taken off, if those are searched.
    pub centred: Vec<Centred<'a>>,
    /// The panels of a mapping that is unlike the others, if there is one.
    pub control: Option<&'a [Tile]>,
    /// How many rivals ahead of a target need be counted under a mapping that is not the base.
    pub depth: usize,
    /// Rows are whole slots of this many values, a multiple of 8.
    pub slot: usize,
}

/// Candidates with one more column than a space's own, and otherwise sums of those and of one direction.
#[derive(Clone, Copy)]
pub struct Centred<'a> {
    /// Their panels.
    pub candidates: &'a [Tile],
    /// That direction, as a unit vector.
    pub mean: &'a [f32],
}

/// For each space, a value for each row of a batch, in each kind of search. A kind that is not wanted
/// has no spaces.
pub struct Searches<T> {
    /// Under the mappings. Standings are listed for each mapping and, within that, each space.
    pub given: Vec<Vec<T>>,
    /// Among the centred candidates, under the base.
    pub centred: Vec<Vec<T>>,
    /// Under the control.
    pub control: Vec<Vec<T>>,
}

impl Refits<'_> {
    /// The most mappings that are screened together.
    pub const MOST: usize = 16;
}

/// Predictions that are each the sum of a few rows of a matrix.
#[derive(Clone, Copy)]
pub struct RowSums<'a> {
    /// The matrix, row-major.
    pub terms: faer::MatRef<'a, f32>,
    /// The rows of each prediction.
    pub sums: &'a [&'a [u32]],
}

/// Prepared [`Refits`].
pub trait Screen: Sync {
    /// The widest rows that it takes.
    fn width(&self) -> usize;

    /// The rows' standings, given their targets and their `predicted` vectors under one mapping, their `base`.
    ///
    /// The given ones under the base are what `rank` gives. The others agree with `multiply` and `rank`,
    /// near-ties in f32 aside, on which candidate is best and on `ahead` up to the depth.
    fn rank(
        &self,
        rows: &Tile,
        base_and_predicted: (usize, &Tile),
        targets: &Searches<Target>,
    ) -> Searches<Standing>;
}
