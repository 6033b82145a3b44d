//! Centred spaces. Embeddings share a large mean vector, to which weak predictions fall, so that the
//! words nearest to it are given as the answer to everything.

use std::sync::Arc;

use rayon::prelude::*;

use crate::meanings::{Meanings, Space, is_known};

impl Space {
    /// The mean of the words' vectors, each word once. A vector of zeros stands for none.
    pub fn mean_vector(&self) -> Vec<f64> {
        let mut sums = vec![0.0; self.dimensions];
        let vectors = self
            .vectors
            .chunks_exact(self.dimensions)
            .filter(|vector| is_known(vector));
        let words = vectors.clone().count().max(1) as f64;
        for vector in vectors {
            for (sum, &value) in sums.iter_mut().zip(vector) {
                *sum += f64::from(value);
            }
        }
        sums.into_iter().map(|sum| sum / words).collect()
    }

    /// The same space with its mean vector taken off.
    pub fn centred(&self) -> Self {
        let mut centred = self.clone();
        let mean = self.mean_vector();
        let vectors = centred.vectors.par_chunks_exact_mut(self.dimensions);
        vectors
            .filter(|vector| is_known(vector))
            .for_each(|vector| subtract_one(vector, &mean));
        centred
    }
}

impl Meanings {
    /// Centres every space. The lexicon's real and predicted vectors lose the mean of all its words.
    pub fn centre(&mut self) {
        for space in &mut self.spaces {
            let mean = space.mean_vector();
            subtract(&mut space.vectors, &mean);
            self.summary.means.push(mean);
        }
        if let Some(paradigms) = self.paradigms.as_mut().map(Arc::make_mut) {
            let mean = paradigms.gold.mean_vector();
            subtract(&mut paradigms.gold.vectors, &mean);
            for predicted in [&mut paradigms.cca, &mut paradigms.fracss] {
                subtract(&mut predicted.fitted, &mean);
                subtract(&mut predicted.held_out, &mean);
            }
            self.summary.pairs.value = Some(paradigms.summary());
        }
    }
}

/// Takes `mean` from each row of `vectors`.
fn subtract(vectors: &mut [f32], mean: &[f64]) {
    vectors
        .par_chunks_exact_mut(mean.len())
        .for_each(|vector| subtract_one(vector, mean));
}

fn subtract_one(vector: &mut [f32], mean: &[f64]) {
    for (value, mean) in vector.iter_mut().zip(mean) {
        *value = (f64::from(*value) - mean) as f32;
    }
}
