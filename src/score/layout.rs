//! The semantic matrix S as the engine fits it.
//!
//! A vector is split into its mean and the rest, its deviations. The fit is linear, so ŝ comes out
//! split too, and Pearson's r is a dot product of its deviations with a unit vector, over their
//! length. Spaces stand side by side. Each is scaled by a power of two, so that squares neither
//! overflow nor vanish in f32.
//!
//! Each space also has a level: a column with one value for all words. Its prediction says how much
//! of the words' mean vector ŝ holds, so the same F also gives the centred space's ŝ.

use std::ops::Range;

use rayon::prelude::*;

use crate::meanings::Space;

/// Where each space is in a row of S, F or Ŝ: its deviations, its level and its mean.
pub struct Layout {
    deviations: Vec<Range<usize>>,
    scales: Vec<f64>,
    /// The length of the deviations of each space's mean vector.
    lengths: Vec<f64>,
}

impl Layout {
    pub fn new(spaces: &[Space]) -> Self {
        let place = |next: &mut usize, space: &Space| {
            let columns = *next..*next + space.dimensions;
            *next = columns.end + 2;
            Some(columns)
        };
        Self {
            deviations: spaces.iter().scan(0, place).collect(),
            scales: spaces
                .iter()
                .map(|space| scale_of(&space.vectors))
                .collect(),
            lengths: spaces
                .iter()
                .map(|space| standardise(&space.mean_vector(), &mut []).1)
                .collect(),
        }
    }

    /// The columns of each space's deviations.
    pub fn deviations(&self) -> &[Range<usize>] {
        &self.deviations
    }

    /// The columns of one space's deviations and its level.
    pub fn with_level(&self, space: usize) -> Range<usize> {
        let columns = &self.deviations[space];
        columns.start..columns.end + 1
    }

    /// The length of the deviations of the mean vector that a space's level stands for.
    pub fn mean_length(&self, space: usize) -> f64 {
        self.lengths[space]
    }

    pub fn outputs(&self) -> usize {
        self.deviations.last().map_or(0, |last| last.end + 2)
    }

    /// Each space's level.
    pub fn levels(&self) -> Vec<f32> {
        let level = |(length, scale): (&f64, &f64)| (length * scale) as f32;
        self.lengths.iter().zip(&self.scales).map(level).collect()
    }

    /// A row for each word.
    pub fn vectors(&self, spaces: &[Space]) -> Vec<f32> {
        let words = spaces[0].vectors.len() / spaces[0].dimensions;
        let levels = self.levels();
        let mut vectors = vec![0.0; words * self.outputs()];
        let rows = vectors.par_chunks_mut(self.outputs()).enumerate();
        rows.for_each(|(word, row)| {
            for (index, space) in spaces.iter().enumerate() {
                self.split(index, space.vector(word), row, |value| value as f32);
                row[self.deviations[index].end] = levels[index];
            }
        });
        vectors
    }

    /// Puts one space's vector in its places in `row`.
    pub fn split<A: Copy + Into<f64>, B>(
        &self,
        space: usize,
        vector: &[A],
        row: &mut [B],
        convert: impl Fn(f64) -> B,
    ) {
        let mean = mean(vector);
        let scale = self.scales[space];
        let columns = self.deviations[space].clone();
        row[columns.end + 1] = convert(mean * scale);
        for (out, &value) in row[columns].iter_mut().zip(vector) {
            *out = convert((value.into() - mean) * scale);
        }
    }

    /// The reverse: one space's vector in the user's units.
    pub fn join<T: Copy + Into<f64>>(&self, space: usize, row: &[T]) -> impl Iterator<Item = f64> {
        let scale = self.scales[space];
        let columns = self.deviations[space].clone();
        let mean = row[columns.end + 1].into();
        row[columns]
            .iter()
            .map(move |&value| (value.into() + mean) / scale)
    }
}

/// The power of two that brings the largest of some values near 1.
pub fn scale_of(values: &[f32]) -> f64 {
    // The bits of a magnitude sort as it does, and integers have a vector maximum.
    let bits = values.iter().map(|value| value.abs().to_bits());
    let largest = f32::from_bits(bits.fold(f32::MIN_POSITIVE.to_bits(), u32::max));
    2.0_f64.powi(-(largest.log2() as i32))
}

pub fn mean<T: Copy + Into<f64>>(vector: &[T]) -> f64 {
    vector.iter().map(|&value| value.into()).sum::<f64>() / vector.len() as f64
}

/// Writes a vector's deviations, scaled to length 1, at the start of `unit`. Returns its mean and
/// their length. A constant vector gives zeros.
pub fn standardise<T: Copy + Into<f64>>(vector: &[T], unit: &mut [f32]) -> (f64, f64) {
    let mean = mean(vector);
    let centred = || vector.iter().map(|&value| value.into() - mean);
    let length = centred().map(|value| value * value).sum::<f64>().sqrt();
    let places = unit.iter_mut().zip(centred());
    places.for_each(|(out, value)| *out = (value / length.max(f64::MIN_POSITIVE)) as f32);
    (mean, length)
}

/// Pearson's r, which is NaN if either vector is constant.
pub fn correlation<A: Copy + Into<f64>, B: Copy + Into<f64>>(a: &[A], b: &[B]) -> f64 {
    let means = [mean(a), mean(b)];
    let mut sums = [0.0; 3];
    for (&a, &b) in a.iter().zip(b) {
        let a = a.into() - means[0];
        let b = b.into() - means[1];
        sums = [sums[0] + a * b, sums[1] + a * a, sums[2] + b * b];
    }
    sums[0] / (sums[1] * sums[2]).sqrt()
}
