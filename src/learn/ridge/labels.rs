//! The rows of S, which are looked up and never held.

use std::ops::Range;

use crate::Result;
use crate::design::sample::Context;
use crate::score::layout::Layout;

/// The semantic matrix S, as a word for each token and a row for each word.
#[derive(Clone, Copy)]
pub struct Labels<'a> {
    /// Each token's word.
    pub word_of: &'a [u32],
    /// What each token's row of S is found by: a word, or with token vectors a token.
    pub key_of: &'a [u32],
    /// The token vectors, which take the place of their space's columns.
    pub context: Option<(&'a Context, &'a Layout)>,
    /// A row for each word.
    pub vectors: &'a [f32],
    /// The columns of S.
    pub outputs: usize,
    /// The columns that words are recognised by, in each space.
    pub spaces: &'a [Range<usize>],
    /// Whether the statistics hold the sum of each word's rows, from which CᵀS is made once a fold.
    pub by_word: bool,
}

impl<'a> Labels<'a> {
    pub(super) fn words(&self) -> usize {
        self.vectors.len() / self.outputs
    }

    /// The columns that words are recognised by.
    pub(super) fn scored(&self) -> impl Iterator<Item = usize> {
        self.spaces.iter().cloned().flatten()
    }

    /// The rows of S for some keys.
    pub(super) fn rows(&self, keys: impl ExactSizeIterator<Item = u32>) -> Result<Vec<f32>> {
        let mut rows = vec![0.0; keys.len() * self.outputs];
        let mut own = vec![0.0; self.context.map_or(0, |(context, _)| context.dimensions())];
        for (key, row) in keys.zip(rows.chunks_exact_mut(self.outputs)) {
            let Some((context, layout)) = self.context else {
                row.copy_from_slice(self.vector(key));
                continue;
            };
            row.copy_from_slice(self.vector(self.word_of[key as usize]));
            context.read(key, &mut own)?;
            layout.split(context.space, &own, row, |value| value as f32);
        }
        Ok(rows)
    }

    /// Those of some tokens.
    pub(super) fn targets(&self, tokens: &[u32]) -> Result<Vec<f32>> {
        self.rows(tokens.iter().map(|&token| self.key_of[token as usize]))
    }

    pub(super) fn vector(&self, word: u32) -> &'a [f32] {
        &self.vectors[word as usize * self.outputs..][..self.outputs]
    }
}
