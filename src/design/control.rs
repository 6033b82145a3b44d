//! The controls, which break the link between forms and meanings.

use rayon::prelude::*;

use super::folds::shuffled;
use super::sample::Sample;
use crate::base::random;

/// For each token, the one whose meaning it is given, and that one's word.
pub struct Whose {
    pub tokens: Vec<u32>,
    pub words: Vec<u32>,
}

impl Whose {
    fn new(sample: &Sample, tokens: Vec<u32>) -> Self {
        let word = |&token: &u32| sample.tokens[token as usize].word;
        Self {
            words: tokens.iter().map(word).collect(),
            tokens,
        }
    }

    /// Each token has its own.
    pub fn own(sample: &Sample) -> Self {
        Self::new(sample, (0..sample.tokens.len() as u32).collect())
    }

    /// The meanings are permuted among the tokens. Permuting vectors among words would leave the task
    /// learnable.
    pub fn permuted(sample: &Sample, seed: u64) -> Self {
        Self::new(sample, shuffled(sample, seed, "control"))
    }
}

/// The same meanings, with the forms permuted among the tokens that share a group.
pub fn with_forms_permuted<G: Ord + Send>(
    sample: &Sample,
    group: impl Fn(usize) -> G + Sync,
    seed: u64,
) -> Sample {
    let key = |token: usize| random::key(seed, "within words", &sample.token(token).id);
    let mut places = Vec::from_iter(0..sample.tokens.len());
    let mut donors = places.clone();
    places.par_sort_by_cached_key(|&token| group(token));
    donors.par_sort_by_cached_key(|&token| (group(token), key(token)));
    let mut permuted = sample.clone();
    for (place, donor) in places.into_iter().zip(donors) {
        permuted.tokens[place].row = sample.tokens[donor].row;
    }
    permuted
}
