//! A meaning for each token. It is the token's target, while the candidates are the words' centroids.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::{Sample, Spoken};
use crate::base::progress::Progress;
use crate::io::npy_rows::Rows;
use crate::io::{Array, Input};
use crate::meanings::vectors::{Defect, MAX_DIMENSIONS};
use crate::meanings::{CONTEXT, Space};
use crate::{Error, Result};

/// The values that a thread checks at a time.
const CHECKED_VALUES: usize = 1 << 20;

/// The tokens' vectors, which stay in their file.
#[derive(Clone)]
pub struct Context {
    vectors: Arc<Rows>,
    /// The place of their centroids among the spaces.
    pub space: usize,
    /// Each token's row among them, once the sample is finished.
    rows: Vec<u32>,
    /// What is taken off every vector. It is empty unless the spaces are centred.
    origin: Vec<f32>,
    /// The sum of each word's vectors.
    sums: Arc<Vec<f64>>,
}

impl Context {
    pub fn dimensions(&self) -> usize {
        self.vectors.columns
    }

    /// The vector of one of the finished sample's tokens.
    pub fn read(&self, token: u32, out: &mut [f32]) -> Result<()> {
        self.vectors.read(self.rows[token as usize] as usize, out)?;
        out.iter_mut()
            .zip(&self.origin)
            .for_each(|(value, origin)| *value -= origin);
        Ok(())
    }

    /// The memory that it takes, with one more set of centroids.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.rows[..]) + 2 * size_of_val(&self.sums[..])
    }

    /// Adds some tokens' vectors, each times `sign`, to `sums`.
    fn add(&self, tokens: impl Iterator<Item = u32>, sign: f64, sums: &mut [f64]) -> Result<()> {
        let mut vector = vec![0.0; sums.len()];
        for token in tokens {
            self.read(token, &mut vector)?;
            sums.iter_mut()
                .zip(&vector)
                .for_each(|(sum, &value)| *sum += sign * f64::from(value));
        }
        Ok(())
    }
}

impl Sample {
    /// Gives each token its row of `input`, and leaves out those whose vectors are of no use.
    pub fn take_token_vectors(
        &mut self,
        input: &Input<Array>,
        progress: &dyn Progress,
    ) -> Result<()> {
        let vectors = Rows::open(input, progress)?;
        let stored = self.store.tokens().len();
        let Rows { count, columns, .. } = vectors;
        if count != stored {
            let problem = format!(
                "the array is {count} × {columns}, and the store has {stored} tokens; give it a row for each \
                 row of the store's tokens.csv, in that order"
            );
            return Err(Error::input(input.name(), problem));
        } else if !(3..=MAX_DIMENSIONS).contains(&columns) {
            let problem = format!(
                "its vectors have {columns} dimensions; give them from 3 to {MAX_DIMENSIONS}"
            );
            return Err(Error::input(input.name(), problem));
        }
        progress.begin("Checking the token vectors", stored as u64)?;
        // Large reads in the file's order also bring it quickly into the system's cache.
        let block = (CHECKED_VALUES / columns).max(1);
        let check = |index: usize| {
            let rows = block.min(stored - index * block);
            let mut values = vec![0.0; rows * columns];
            vectors.read(index * block, &mut values)?;
            progress.step(rows as u64)?;
            Ok(Vec::from_iter(values.chunks_exact(columns).map(Defect::of)))
        };
        let blocks = (0..stored.div_ceil(block)).into_par_iter().map(check);
        let defects = blocks.collect::<Result<Vec<_>>>()?.concat();
        self.remove(|spoken, _| {
            let detail = format!("row {} of the token vectors, counting from 0", spoken.row);
            defects[spoken.row as usize].map(|defect| (defect.to_string(), detail))
        });
        self.context = Some(Context {
            vectors: Arc::new(vectors),
            space: self.meanings.spaces.len(),
            rows: Vec::new(),
            origin: Vec::new(),
            sums: Arc::default(),
        });
        self.settle("Give the tokens finite vectors that are not constant")
    }

    /// Adds the space of the words' centroids over all their tokens.
    pub(super) fn add_centroids(&mut self, progress: &dyn Progress) -> Result<()> {
        let Some(mut context) = self.context.take() else {
            return Ok(());
        };
        context.rows = self.tokens.iter().map(|token| token.row).collect();
        let dimensions = context.dimensions();
        let words = self.tokens_by_word();
        let mut sums = vec![0.0; words.len() * dimensions];
        progress.begin("Averaging the token vectors", self.tokens.len() as u64)?;
        sums.par_chunks_mut(dimensions)
            .zip(&words)
            .try_for_each(|(sums, tokens)| {
                context.add(tokens.clone(), 1.0, sums)?;
                progress.step(tokens.len() as u64)
            })?;
        context.sums = Arc::new(sums);
        self.context = Some(context);
        let space = self.centroids(|_| false)?;
        if self.centred
            && let Some(context) = &mut self.context
        {
            context.origin = space
                .mean_vector()
                .into_iter()
                .map(|value| value as f32)
                .collect();
            for (sums, tokens) in Arc::make_mut(&mut context.sums)
                .chunks_mut(dimensions)
                .zip(words)
            {
                let terms = context
                    .origin
                    .iter()
                    .map(|&origin| f64::from(origin) * tokens.len() as f64);
                sums.iter_mut()
                    .zip(terms)
                    .for_each(|(sum, term)| *sum -= term);
            }
        }
        if self.meanings.spaces.is_empty() {
            self.meanings.summary.dimensions = dimensions;
        }
        self.meanings.spaces.push(space);
        Ok(())
    }

    /// Each word's tokens.
    pub fn tokens_by_word(&self) -> Vec<Range<u32>> {
        let range = |start: &mut u32, tokens: &[Spoken]| {
            *start += tokens.len() as u32;
            Some(*start - tokens.len() as u32..*start)
        };
        self.tokens
            .chunk_by(|a, b| a.word == b.word)
            .scan(0, range)
            .collect()
    }

    /// The words' centroids over the tokens that are not held out. A word without any has zeros,
    /// and is never recognised.
    pub fn centroids(&self, is_held_out: impl Fn(u32) -> bool + Sync) -> Result<Space> {
        let context = self.context.as_ref().expect("there are token vectors");
        let dimensions = context.dimensions();
        let mut vectors = vec![0.0; context.sums.len()];
        let words = vectors
            .par_chunks_mut(dimensions)
            .zip(context.sums.par_chunks(dimensions));
        words
            .zip(self.tokens_by_word())
            .try_for_each(|((centroid, all), tokens)| {
                let held_out = tokens.clone().filter(|&token| is_held_out(token));
                let trained = tokens.len() - held_out.clone().count();
                if trained > 0 {
                    let mut sums = all.to_vec();
                    context.add(held_out, -1.0, &mut sums)?;
                    centroid
                        .iter_mut()
                        .zip(sums)
                        .for_each(|(mean, sum)| *mean = (sum / trained as f64) as f32);
                }
                Ok::<_, Error>(())
            })?;
        Ok(Space {
            name: CONTEXT.into(),
            dimensions,
            vectors,
        })
    }
}
