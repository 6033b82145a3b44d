//! Whether a correlation between distances is more than chance.

use rand::seq::SliceRandom;
use rayon::prelude::*;
use statrs::function::beta::beta_reg;

use super::products::add_by_space;
use super::triangle::{Triangle, pairs};
use crate::progress::Progress;
use crate::random;

/// How many permutations share one pass over the semantic distances.
const BATCH: usize = 16;

/// Correlations closer than this are equal but for rounding.
const TIE: f64 = 1e-6;

/// The published test: the two-sided p of Pearson's r, as if the pairs were independent.
pub fn pearson_p(r: f64, pairs: usize) -> f64 {
    if r.is_nan() || pairs < 3 {
        return f64::NAN;
    }
    beta_reg((pairs - 2) as f64 / 2.0, 0.5, (1.0 - r * r).clamp(0.0, 1.0))
}

/// Mantel's one-sided p for each space: the share of the orders of the words, the true one
/// included, under which `form` correlates with it at least as strongly. All are standardised.
pub fn mantel(
    form: &Triangle<f32>,
    spaces: &[Triangle<f32>],
    permutations: usize,
    seed: u64,
    progress: &dyn Progress,
) -> Vec<f64> {
    let words = form.items();
    let mut square = vec![0.0; words * words];
    for (i, row) in square.chunks_exact_mut(words).enumerate() {
        (0..words)
            .filter(|&j| j != i)
            .for_each(|j| row[j] = form.get(i, j));
    }
    let order = |index: usize| {
        let mut order: Vec<u32> = (0..words as u32).collect();
        if index > 0 {
            order.shuffle(&mut random::stream(
                seed,
                "mantel",
                (index as u64).to_le_bytes(),
            ));
        }
        order
    };
    let batch = |indices: Vec<usize>| {
        let orders: Vec<_> = indices.into_iter().map(order).collect();
        let mut sums = vec![vec![[0.0]; spaces.len()]; orders.len()];
        let (mut row, mut permuted) = (vec![0.0; words], vec![0.0; words]);
        for i in 1..words {
            for (order, sums) in orders.iter().zip(&mut sums) {
                // Memory delivers a row much faster in order than at random.
                row.copy_from_slice(&square[order[i] as usize * words..][..words]);
                permuted[..i]
                    .iter_mut()
                    .zip(order)
                    .for_each(|(out, &j)| *out = row[j as usize]);
                add_by_space(sums, [&permuted[..i]], spaces);
            }
        }
        progress.advance(orders.len() as u64);
        sums
    };
    progress.stage("Mantel's test", permutations as u64 + 1);
    let batches = (0..permutations + 1).into_par_iter().chunks(BATCH);
    let sums: Vec<Vec<[f64; 1]>> = batches.flat_map_iter(batch).collect();
    let p = |(space, &[observed]): (usize, &[f64; 1])| {
        let floor = observed - TIE * pairs(words) as f64;
        let reached = sums.iter().filter(|sums| sums[space][0] >= floor).count();
        if observed.is_nan() {
            f64::NAN
        } else {
            reached as f64 / sums.len() as f64
        }
    };
    sums[0].iter().enumerate().map(p).collect()
}
