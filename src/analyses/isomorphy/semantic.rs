//! Semantic distances, and the correlation of form distances with them.

use std::collections::HashMap;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, Par};
use rayon::prelude::*;

use super::products::{add, add_by_space, products};
use super::significance::can_correlate;
use super::triangle::{Triangle, pairs};
use crate::meanings::{Meanings, Space};

/// Distances that vary by less than this share of their mean correlate with nothing.
const CONSTANT: f64 = 1e-6;

/// The distances between some words in each space.
pub struct Semantic {
    /// 1 − cosine, standardised over the pairs.
    pub spaces: Vec<Triangle<f32>>,
    /// The pairs of words that share a lemma.
    kin: Vec<(usize, usize)>,
}

/// How one set of form distances correlates with one space's.
#[derive(Clone, Copy, Debug)]
pub struct Correlation {
    /// Pearson's r over all pairs.
    pub r: f64,
    /// The same, with the difference in length and a shared lemma partialled out.
    pub partial_r: f64,
}

/// What [`Semantic::correlate`] finds. Form distances that do not vary give NaN.
#[derive(Clone)]
pub struct Comparison {
    /// The form distances' mean.
    pub mean: f64,
    /// Their standard deviation.
    pub sd: f64,
    /// Their correlation with the difference in length.
    pub length_r: f64,
    /// Their correlation with each of [`Semantic::spaces`].
    pub spaces: Vec<Correlation>,
}

impl Semantic {
    pub fn new(meanings: &Meanings) -> Self {
        let words = &meanings.words;
        let mut lemmas = HashMap::<&str, Vec<usize>>::new();
        let mut kin = Vec::new();
        for (i, word) in words.iter().enumerate() {
            let earlier = lemmas.entry(&word.lemma).or_default();
            kin.extend(earlier.iter().map(|&j| (i, j)));
            earlier.push(i);
        }
        Self {
            spaces: meanings.spaces.iter().map(cosine_distances).collect(),
            kin,
        }
    }

    /// Correlates `form` with every space. `lengths` are the words' lengths in chunks or phones.
    pub fn correlate(&self, form: &Triangle<f32>, lengths: &[f32]) -> Comparison {
        let words = form.items();
        let count = pairs(form.items()) as f64;
        // Rows are summed in f32, which needs the bulk of the mean out of the way.
        let centre = form.row(words - 1).iter().sum::<f32>() / (words - 1) as f32;
        let ones = vec![1.0; words];
        let mut centred = vec![0.0; words];
        let mut gaps = vec![0.0; words];
        let mut own = [[0.0; 2]; 3];
        let mut by_space = vec![[0.0; 2]; self.spaces.len()];
        for i in 1..words {
            let centred = &mut centred[..i];
            let gaps = &mut gaps[..i];
            let ones = &ones[..i];
            centred
                .iter_mut()
                .zip(form.row(i))
                .for_each(|(out, value)| *out = value - centre);
            gaps.iter_mut()
                .zip(lengths)
                .for_each(|(out, length)| *out = (length - lengths[i]).abs());
            add(&mut own, &products([centred, gaps], [ones, centred, gaps]));
            add_by_space(&mut by_space, [centred, gaps], &self.spaces);
        }
        // d is the form distance, g the gap in length, k a shared lemma and s the semantic distance.
        let [[d, g], [dd, dg], [_, gg]] = own;
        let over_kin = |value: &dyn Fn(usize, usize) -> f32| -> f64 {
            self.kin.iter().map(|&(i, j)| f64::from(value(i, j))).sum()
        };
        let covariance = |xy: f64, x: f64, y: f64| (xy - x * y / count) / count;
        let k = self.kin.len() as f64;
        let dk = covariance(over_kin(&|i, j| form.get(i, j) - centre), d, k);
        let gk = covariance(over_kin(&|i, j| (lengths[i] - lengths[j]).abs()), g, k);
        let dg = covariance(dg, d, g);
        let gg = covariance(gg, g, g);
        let kk = covariance(k, k, k);
        let mean = f64::from(centre) + d / count;
        let sd = spread(covariance(dd, d, d), mean);
        let correlation = |(&[ds, gs], space): (&[f64; 2], &Triangle<f32>)| {
            let ds = ds / count;
            let gs = gs / count;
            let ks = over_kin(&|i, j| space.get(i, j)) / count;
            let covariances = [
                [sd * sd, ds, dg, dk],
                [ds, 1.0, gs, ks],
                [dg, gs, gg, gk],
                [dk, ks, gk, kk],
            ];
            Correlation {
                r: (ds / sd).clamp(-1.0, 1.0),
                partial_r: partial(covariances, pairs(words)),
            }
        };
        Comparison {
            mean,
            sd,
            length_r: dg / (sd * spread(gg, g / count)),
            spaces: by_space.iter().zip(&self.spaces).map(correlation).collect(),
        }
    }
}

/// The standard deviation, or NaN if it is only rounding error.
fn spread(variance: f64, mean: f64) -> f64 {
    if variance.sqrt() > CONSTANT * mean {
        variance.sqrt()
    } else {
        f64::NAN
    }
}

/// The correlation of the first two variables, with the others regressed out of both.
fn partial(mut covariances: [[f64; 4]; 4], pairs: usize) -> f64 {
    let mut terms = 1;
    let floors: [f64; 4] = std::array::from_fn(|i| CONSTANT * covariances[i][i]);
    for out in (2..4).rev() {
        let pivot = covariances[out];
        if pivot[out] > floors[out] {
            terms += 1;
            for (row, weight) in covariances.iter_mut().zip(pivot) {
                row.iter_mut()
                    .zip(pivot)
                    .for_each(|(value, other)| *value -= weight * other / pivot[out]);
            }
        }
    }
    let [[xx, xy, ..], [_, yy, ..], ..] = covariances;
    if xx > floors[0] && yy > floors[1] && can_correlate(pairs, terms) {
        (xy / (xx * yy).sqrt()).clamp(-1.0, 1.0)
    } else {
        f64::NAN
    }
}

/// 1 − cosine, standardised over the pairs. A zero vector is at 1 from all.
pub fn cosine_distances(space: &Space) -> Triangle<f32> {
    const BLOCK: usize = 128;
    let Space {
        vectors,
        dimensions,
        ..
    } = space;
    let dimensions = *dimensions;
    let words = vectors.len() / dimensions;
    let mut units = Mat::from_fn(dimensions, words, |i, word| {
        f64::from(vectors[word * dimensions + i])
    });
    for mut column in units.col_iter_mut() {
        column /= column.norm_l2().max(f64::MIN_POSITIVE);
    }
    let mut distances = Triangle::new(words);
    let fill = |(block, rows): (usize, &mut [&mut [f32]])| {
        let first = block * BLOCK;
        let mut sums = [0.0; 2];
        let mut cosines = Mat::zeros(first + rows.len(), rows.len());
        let before = units.subcols(0, cosines.nrows());
        let these = units.subcols(first, rows.len());
        matmul(
            &mut cosines,
            Accum::Replace,
            before.transpose(),
            these,
            1.0,
            Par::Seq,
        );
        for (row, cosines) in rows.iter_mut().zip(cosines.col_iter()) {
            for (distance, cosine) in row.iter_mut().zip(cosines.iter()) {
                *distance = (1.0 - cosine) as f32;
                sums = [
                    sums[0] + f64::from(*distance),
                    sums[1] + f64::from(*distance).powi(2),
                ];
            }
        }
        sums
    };
    let mut rows = distances.rows_mut();
    let sums: Vec<[f64; 2]> = rows.par_chunks_mut(BLOCK).enumerate().map(fill).collect();
    let moment = |k: usize| sums.iter().map(|sums| sums[k]).sum::<f64>() / pairs(words) as f64;
    let mean = moment(0);
    let sd = spread(moment(1) - moment(0).powi(2), 1.0);
    for distance in rows.into_iter().flatten() {
        *distance = ((f64::from(*distance) - mean) / sd) as f32;
    }
    distances
}
