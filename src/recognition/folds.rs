//! Which fold holds each token out, and the control's labels. Neither knows anything of models.

use crate::random;
use crate::sample::Sample;

/// Shuffles each word's tokens and deals them round. The deal goes on from word to word, so that
/// each word's share and the sizes of the folds differ by at most one.
pub fn stratified(sample: &Sample, folds: usize, seed: u64) -> Vec<u32> {
    let mut order = shuffled(sample, seed, "folds");
    order.sort_by_key(|&token| sample.tokens[token].word);
    let mut fold_of = vec![0; order.len()];
    for (dealt, token) in order.into_iter().enumerate() {
        fold_of[token] = (dealt % folds) as u32;
    }
    fold_of
}

/// The words, permuted among the tokens. Permuting vectors among words would leave the task learnable.
pub fn permuted_words(sample: &Sample, seed: u64) -> Vec<u32> {
    let order = shuffled(sample, seed, "control");
    order
        .into_iter()
        .map(|token| sample.tokens[token].word)
        .collect()
}

fn shuffled(sample: &Sample, seed: u64, purpose: &str) -> Vec<usize> {
    let mut order: Vec<usize> = (0..sample.tokens.len()).collect();
    order.sort_by_cached_key(|&token| random::key(seed, purpose, &sample.token(token).id));
    order
}
