//! Held-out tokens whose word training lacks, or whose very form it has. Both are scored apart.

use serde::Serialize;

use super::Size;
use crate::analyses::recognition::CrossValidation;
use crate::design::folds::NEVER;
use crate::design::overlap::Overlap;
use crate::design::sample::Spoken;
use crate::score::{Prediction, TOP};

/// The words that some fold holds out with all their tokens.
pub(super) fn size(tokens: &[Spoken], evaluation: &CrossValidation) -> Size {
    let unheard =
        |&token: &usize| evaluation.fold_of[token] != NEVER && !evaluation.overlap.word[token];
    let mut words = Vec::from_iter(
        (0..tokens.len())
            .filter(unheard)
            .map(|token| tokens[token].word),
    );
    let tokens = words.len();
    words.dedup();
    Size {
        words: words.len(),
        tokens,
    }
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
    /// How many of the seen ones have a word that training lacks, so that the form was another word's.
    pub homophones: usize,
}

/// Pools the reported tokens that are marked true, and then the others.
fn pool(evaluation: &CrossValidation, marks: &[bool], predictions: &[Prediction]) -> [Pooled; 2] {
    let mut sums = [Pooled::default(); 2];
    for token in (0..marks.len()).filter(|&token| evaluation.reports(token)) {
        let hits = predictions[token].hits();
        let sum = &mut sums[usize::from(!marks[token])];
        sum.tokens += 1;
        sum.top = std::array::from_fn(|n| sum.top[n] + f64::from(hits[n]));
    }
    sums.map(|Pooled { tokens, top }| Pooled {
        tokens,
        top: top.map(|hits| hits / tokens as f64),
    })
}

impl Heard {
    pub(super) fn new(evaluation: &CrossValidation, predictions: &[Prediction]) -> Self {
        let [heard, unheard] = pool(evaluation, &evaluation.overlap.word, predictions);
        Self { heard, unheard }
    }
}

impl Seen {
    /// Gives none unless some form was seen.
    pub(super) fn new(evaluation: &CrossValidation, predictions: &[Prediction]) -> Option<Self> {
        let [seen, unseen] = pool(evaluation, &evaluation.overlap.form, predictions);
        let Overlap { form, word, .. } = &evaluation.overlap;
        let homophones = form
            .iter()
            .zip(word)
            .filter(|&(&form, &word)| form && !word)
            .count();
        (seen.tokens > 0).then_some(Self {
            seen,
            unseen,
            homophones,
        })
    }
}
