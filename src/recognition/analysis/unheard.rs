//! Held-out tokens whose word training lacks, or whose very form it has. Both are scored apart.

use serde::Serialize;

use super::Size;
use crate::recognition::{Evaluation, FoldOutcome, Prediction, TOP, WordTally};

/// Each held-out word's tally in each fold, and whether it holds all the word's tokens.
fn held_out<'a>(
    frequency: &'a [u32],
    folds: &'a [FoldOutcome],
) -> impl Iterator<Item = (&'a WordTally, bool)> + Clone {
    let tallies = folds
        .iter()
        .flat_map(move |fold| fold.test.words.iter().zip(frequency));
    tallies
        .filter(|(tally, _)| tally.tokens > 0)
        .map(|(tally, &all)| (tally, tally.tokens == all))
}

/// The words that some fold holds out with all their tokens.
pub(super) fn size(frequency: &[u32], folds: &[FoldOutcome]) -> Size {
    let tallies = held_out(frequency, folds).filter(|&(_, unheard)| unheard);
    Size::of(tallies.map(|(tally, _)| tally))
}

/// Held-out tokens, pooled over the folds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Pooled {
    /// How many.
    pub tokens: usize,
    /// The shares of rank at most 1, 2, and so on. NaN if there is no token.
    pub top: [f64; TOP],
}

/// Held-out tokens by whether their fold's training tokens have their word.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Heard {
    /// Those whose word they have.
    pub heard: Pooled,
    /// The others.
    pub unheard: Pooled,
}

/// Held-out tokens by whether one of their fold's training tokens has the very same row.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Seen {
    /// Those whose form the mapping has learnt, so that they are no test of it.
    pub seen: Pooled,
    /// The others.
    pub unseen: Pooled,
}

/// Pools the tokens that are marked true, and then the others. Each item is a mark, a count of
/// tokens and their hits.
fn pool(items: impl Iterator<Item = (bool, u32, [u32; TOP])>) -> [Pooled; 2] {
    let mut sums = [Pooled::default(); 2];
    for (mark, tokens, hits) in items {
        let sum = &mut sums[usize::from(!mark)];
        sum.tokens += tokens as usize;
        sum.top = std::array::from_fn(|n| sum.top[n] + f64::from(hits[n]));
    }
    sums.map(|Pooled { tokens, top }| Pooled {
        tokens,
        top: top.map(|hits| hits / tokens as f64),
    })
}

impl Heard {
    pub(super) fn new(frequency: &[u32], folds: &[FoldOutcome]) -> Self {
        let words = held_out(frequency, folds);
        let [unheard, heard] =
            pool(words.map(|(tally, unheard)| (unheard, tally.tokens, tally.top)));
        Self { heard, unheard }
    }
}

impl Seen {
    /// Gives none unless some form was seen.
    pub(super) fn new(evaluation: &Evaluation, predictions: &[Prediction]) -> Option<Self> {
        let marks = evaluation.overlap.form.iter().zip(predictions).enumerate();
        let reported = marks.filter(|&(token, _)| evaluation.reports(token));
        let [seen, unseen] = pool(reported.map(|(_, (&seen, said))| (seen, 1, said.hits())));
        (seen.tokens > 0).then_some(Self { seen, unseen })
    }
}
