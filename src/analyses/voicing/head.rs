//! The rating head: a linear layer on the frozen network's top states at all positions.

use pulp::{Arch, Simd, WithSimd};
use rand::seq::SliceRandom;

use super::batch::{Batch, Symbol};
use super::rnn::{Rnn, add_product, columns, fill_uniform};
use super::training::Training;
use crate::base::random::Generator;
use crate::base::simd::{Aligned, LANES, zeros};
use crate::learn::adam::Adam;

/// Words that go through the network together: few enough to stay in cache.
const WORDS_AT_ONCE: usize = 64;
/// Rows that share each load of the weights and each store of the gradient.
const ROWS_AT_ONCE: usize = 4;

/// What the head sees of each word. The network is frozen, so it runs once a word.
///
/// A row holds the states, a 1 for the bias, and zeros up to the end of a cache line.
pub struct Features {
    values: Aligned,
    inputs: usize,
    stride: usize,
}

impl Features {
    /// Runs the network on words that are padded to `positions` symbols.
    pub fn new(rnn: &Rnn, words: &[Vec<Symbol>], positions: usize) -> Self {
        let hidden = rnn.sizes().hidden;
        let inputs = positions * hidden;
        let stride = (inputs + 1).next_multiple_of(LANES);
        let mut values = zeros(words.len() * stride);
        for (words, rows) in words
            .chunks(WORDS_AT_ONCE)
            .zip(values.chunks_mut(WORDS_AT_ONCE * stride))
        {
            let batch = Batch::new(words.iter().map(|word| &word[..positions]));
            let top = &rnn.forward(&batch)[rnn.sizes().layers];
            for (word, row) in rows.chunks_exact_mut(stride).enumerate() {
                for (step, state) in row[..inputs].chunks_exact_mut(hidden).enumerate() {
                    state.copy_from_slice(&top[batch.column(word, step) * hidden..][..hidden]);
                }
                row[inputs] = 1.0;
            }
        }
        Self {
            values,
            inputs,
            stride,
        }
    }

    fn row(&self, item: usize) -> &[f32] {
        &self.values[item * self.stride..][..self.stride]
    }

    /// The rating that a head (its weights, then its bias) gives an item.
    pub fn rate(&self, head: &[f32], item: usize) -> f64 {
        self.row(item)
            .iter()
            .zip(head)
            .map(|(&x, &w)| f64::from(x) * f64::from(w))
            .sum()
    }
}

/// All that is random in training a head.
pub struct Schedule {
    /// The first weights, then the first bias.
    pub start: Vec<f32>,
    /// For each epoch, the order of the batches. As in the paper's code, their items stay fixed.
    pub orders: Vec<Vec<usize>>,
}

impl Schedule {
    /// Draws a schedule for training on so many items.
    pub fn random(
        features: &Features,
        items: usize,
        training: &Training,
        random: &mut Generator,
    ) -> Self {
        let mut start = vec![0.0; features.inputs + 1];
        fill_uniform(&mut start, features.inputs, random);
        let mut order: Vec<usize> = (0..items.div_ceil(training.batch_size)).collect();
        let shuffled = |_| {
            order.shuffle(random);
            order.clone()
        };
        Self {
            start,
            orders: (0..training.epochs).map(shuffled).collect(),
        }
    }
}

/// A head's weights after each epoch of training.
pub struct Heads<'a> {
    features: &'a Features,
    weights: Aligned,
}

impl<'a> Heads<'a> {
    /// Minimises the smooth L1 loss on `examples`, which are items with their ratings.
    pub fn train(
        features: &'a Features,
        examples: &[(usize, f32)],
        training: &Training,
        schedule: &Schedule,
    ) -> Self {
        let stride = features.stride;
        let batches: Vec<_> = examples.chunks(training.batch_size).collect();
        let mut adam = Adam::new(stride, training.learning_rate);
        let mut head = zeros(stride);
        let mut gradient = zeros(stride);
        head[..=features.inputs].copy_from_slice(&schedule.start);
        let mut weights = zeros(schedule.orders.len() * stride);
        for (order, saved) in schedule.orders.iter().zip(weights.chunks_exact_mut(stride)) {
            for &batch in order {
                gradient.fill(0.0);
                Arch::new().dispatch(Gradient {
                    features,
                    batch: batches[batch],
                    head: &head,
                    gradient: &mut gradient,
                });
                adam.step(&mut head, &gradient);
            }
            saved.copy_from_slice(&head);
        }
        Self { features, weights }
    }

    /// The head (its weights, then its bias) after an epoch, counted from 0.
    pub fn head(&self, epoch: usize) -> &[f32] {
        &self.weights[epoch * self.features.stride..][..=self.features.inputs]
    }

    /// The ratings of `items` after the first epoch, then after the second, and so on.
    pub fn predict(&self, items: &[usize]) -> Vec<f32> {
        let stride = self.features.stride;
        let mut rows = zeros(items.len() * stride);
        for (row, &item) in rows.chunks_exact_mut(stride).zip(items) {
            row.copy_from_slice(self.features.row(item));
        }
        let heads = columns(&self.weights, stride);
        let mut ratings = vec![0.0; items.len() * heads.ncols()];
        add_product(&mut ratings, columns(&rows, stride).transpose(), heads);
        ratings
    }
}

/// Adds a batch's gradient, using each row for it while the prediction still has the row in cache.
struct Gradient<'a> {
    features: &'a Features,
    batch: &'a [(usize, f32)],
    head: &'a [f32],
    gradient: &'a mut [f32],
}

impl WithSimd for Gradient<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let head = S::as_simd_f32s(self.head).0;
        let gradient = &mut S::as_mut_simd_f32s(self.gradient).0[..head.len()];
        let share = (self.batch.len() as f32).recip();
        for group in self.batch.chunks(ROWS_AT_ONCE) {
            // The spare places of a short group hold any finite row, and keep a slope of zero.
            let mut rows = [head; ROWS_AT_ONCE];
            for (row, &(item, _)) in rows.iter_mut().zip(group) {
                *row = &S::as_simd_f32s(self.features.row(item)).0[..head.len()];
            }
            let [a, b, c, d] = rows;
            let mut sums = [simd.splat_f32s(0.0); ROWS_AT_ONCE];
            for ((((&w, &a), &b), &c), &d) in head.iter().zip(a).zip(b).zip(c).zip(d) {
                sums[0] = simd.mul_add_e_f32s(w, a, sums[0]);
                sums[1] = simd.mul_add_e_f32s(w, b, sums[1]);
                sums[2] = simd.mul_add_e_f32s(w, c, sums[2]);
                sums[3] = simd.mul_add_e_f32s(w, d, sums[3]);
            }
            let mut slopes = [simd.splat_f32s(0.0); ROWS_AT_ONCE];
            for ((slope, sum), &(_, rating)) in slopes.iter_mut().zip(sums).zip(group) {
                let error = simd.reduce_sum_f32s(sum) - rating;
                *slope = simd.splat_f32s(error.clamp(-1.0, 1.0) * share);
            }
            for ((((g, &a), &b), &c), &d) in gradient.iter_mut().zip(a).zip(b).zip(c).zip(d) {
                let sum = simd.mul_add_e_f32s(slopes[0], a, *g);
                let sum = simd.mul_add_e_f32s(slopes[1], b, sum);
                let sum = simd.mul_add_e_f32s(slopes[2], c, sum);
                *g = simd.mul_add_e_f32s(slopes[3], d, sum);
            }
        }
    }
}
