//! What held-out tokens have in common with their fold's training tokens.

use std::collections::HashMap;
use std::hash::Hash;

use xxhash_rust::xxh3::Xxh3DefaultBuilder;

use super::folds::NEVER;
use crate::sample::Sample;

/// For each token, what its fold's training tokens have of it. A token that is never held out has nothing.
#[derive(Clone, Debug, Default)]
pub struct Overlap {
    /// Its very row, as every token of a word has with n-grams.
    pub form: Vec<bool>,
    /// Its word.
    pub word: Vec<bool>,
    /// Its word by its speaker, if the tokens have speakers.
    pub speakers_word: Option<Vec<bool>>,
}

impl Overlap {
    /// `fold_of` has each token's fold.
    pub fn new(sample: &Sample, fold_of: &[u32]) -> Self {
        let forms = sample
            .tokens
            .iter()
            .map(|token| sample.store.row_hash(token.row as usize));
        let by_speaker = |speakers: Vec<Option<u32>>| {
            let pairs = speakers.iter().zip(&sample.tokens);
            in_training(
                pairs.map(|(speaker, token)| speaker.zip(Some(token.word))),
                fold_of,
            )
        };
        Self {
            form: in_training(forms.map(Some), fold_of),
            word: in_training(sample.tokens.iter().map(|token| Some(token.word)), fold_of),
            speakers_word: sample.speakers().map(by_speaker),
        }
    }

    /// Whether most held-out tokens have a form that training lacks.
    pub fn is_mostly_unseen(&self, fold_of: &[u32]) -> bool {
        let held_out = fold_of.iter().filter(|&&fold| fold != NEVER).count();
        2 * self.form.iter().filter(|&&seen| seen).count() < held_out
    }
}

/// Whether each token is held out, and a token outside its fold has its key.
fn in_training<K: Hash + Eq>(
    keys: impl Iterator<Item = Option<K>> + Clone,
    fold_of: &[u32],
) -> Vec<bool> {
    let mut only_fold = HashMap::<K, u32, Xxh3DefaultBuilder>::default();
    for (key, &fold) in keys.clone().zip(fold_of) {
        let Some(key) = key else { continue };
        let only = only_fold.entry(key).or_insert(fold);
        if *only != fold {
            *only = NEVER;
        }
    }
    let shared = |(key, &fold): (Option<K>, &u32)| {
        fold != NEVER && key.is_some_and(|key| only_fold[&key] != fold)
    };
    keys.zip(fold_of).map(shared).collect()
}
