//! Predictors for regression, as JudiLingMeasures defines them, from ŝ and its correlations with
//! all the words.

use super::TOP;
use super::uncertainty::uncertainty;
use crate::base::simd::{LANES, vectorised};
use crate::io::Field;
use crate::meanings::Space;

/// The correlations that `density` averages.
const NEIGHBOURS: usize = 8;
/// Words are looked at one by one only if a test of so many at once, which is vectorised, finds any.
const GROUP: usize = 4 * LANES;

/// What a token's predicted vector ŝ is like. Those that rest on correlations are NaN if ŝ is
/// constant.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Measures {
    /// The sum of the magnitudes in ŝ.
    pub l1_norm: f32,
    /// Its Euclidean length.
    pub l2_norm: f32,
    /// The mean of its 8 highest correlations with the words.
    pub density: f32,
    /// The mean of all those correlations.
    pub alc: f32,
    /// The highest.
    pub nnc: f32,
    /// Its least Euclidean distance from a word.
    pub ednn: f32,
    /// The correlations, rescaled to 0-1 and sorted upward, each times its place from 0, summed.
    pub uncertainty: f32,
    /// The same over the cosines of ŝ with the words, which is JudiLingMeasures' ComprehensionUncertainty.
    pub cosine_uncertainty: f32,
}

impl Measures {
    pub(crate) const NAMES: [&str; 8] = [
        "l1_norm",
        "l2_norm",
        "density",
        "alc",
        "nnc",
        "ednn",
        "uncertainty",
        "cosine_uncertainty",
    ];

    /// In the order of the names. An undefined one makes an empty cell.
    pub(crate) fn fields<'a>(&self) -> [Field<'a>; 8] {
        [
            self.l1_norm,
            self.l2_norm,
            self.density,
            self.alc,
            self.nnc,
            self.ednn,
            self.uncertainty,
            self.cosine_uncertainty,
        ]
        .map(Field::from)
    }
}

/// A word and its correlation with ŝ.
pub(crate) type Neighbour = (u32, f32);

/// A vector's mean, and the length of its centred part.
pub(crate) type Moments = (f64, f64);

/// The moments of a space's vectors, laid out for loops over all words.
#[derive(Default)]
pub(crate) struct Shapes {
    means: Vec<f64>,
    lengths: Vec<f64>,
    /// The cosine of each vector with its own deviations.
    deviating: Vec<f32>,
    /// Its cosine with a vector of ones.
    level: Vec<f32>,
}

impl Shapes {
    pub fn push(&mut self, (mean, length): Moments, dimensions: usize) {
        let level = mean * (dimensions as f64).sqrt();
        let norm = length.hypot(level).max(f64::MIN_POSITIVE);
        self.means.push(mean);
        self.lengths.push(length);
        self.deviating.push((length / norm) as f32);
        self.level.push((level / norm) as f32);
    }

    pub fn len(&self) -> usize {
        self.means.len()
    }

    /// The cosines of ŝ with the words, all times one number, which rescaling takes out again.
    #[inline(always)]
    fn cosines(&self, (mean, length): Moments, size: f64, correlations: &[f32]) -> Vec<f32> {
        let own = (mean * size.sqrt() / length.max(f64::MIN_POSITIVE)) as f32;
        let mut cosines = correlations.to_vec();
        for ((cosine, deviating), level) in cosines.iter_mut().zip(&self.deviating).zip(&self.level)
        {
            *cosine = *cosine * deviating + own * level;
        }
        cosines
    }

    /// The word at the least Euclidean distance from ŝ.
    #[inline(always)]
    fn nearest(&self, own: Moments, size: f64, correlations: &[f32]) -> usize {
        let mut nearest = (0, f64::INFINITY);
        let words = self.means.chunks(GROUP).zip(self.lengths.chunks(GROUP));
        for (group, ((means, lengths), correlations)) in
            words.zip(correlations.chunks(GROUP)).enumerate()
        {
            // The squared distances, less what all words share.
            let mut squares = [f64::INFINITY; GROUP];
            for (((square, mean), length), &r) in
                squares.iter_mut().zip(means).zip(lengths).zip(correlations)
            {
                *square =
                    length * (length - 2.0 * own.1 * f64::from(r)) + size * (mean - own.0).powi(2);
            }
            if squares
                .iter()
                .fold(false, |any, &square| any | (square < nearest.1))
            {
                for (word, square) in (group * GROUP..).zip(squares) {
                    if square < nearest.1 {
                        nearest = (word, square);
                    }
                }
            }
        }
        nearest.0
    }
}

/// The words with the highest correlations, in order, and the sum of all correlations.
#[inline(always)]
fn neighbours(correlations: &[f32]) -> ([Neighbour; NEIGHBOURS], f64) {
    let mut best = [(0, f32::NEG_INFINITY); NEIGHBOURS];
    let mut sums = [0.0; GROUP];
    for (group, correlations) in correlations.chunks(GROUP).enumerate() {
        for (sum, &r) in sums.iter_mut().zip(correlations) {
            *sum += f64::from(r);
        }
        let least = best[NEIGHBOURS - 1].1;
        if correlations.iter().fold(false, |any, &r| any | (r > least)) {
            for (word, &r) in (group * GROUP..).zip(correlations) {
                if r > best[NEIGHBOURS - 1].1 {
                    let place = best.partition_point(|other| other.1 >= r);
                    best[place..].rotate_right(1);
                    best[place] = (word as u32, r);
                }
            }
        }
    }
    (best, sums.iter().sum())
}

/// The measures of ŝ, and its best words in order.
pub(crate) fn measure(
    (predicted, own): (&[f64], Moments),
    (space, words): (&Space, &Shapes),
    correlations: &[f32],
) -> (Measures, [Neighbour; TOP]) {
    let size = predicted.len() as f64;
    let ((best, sum), nearest, cosines) = vectorised(
        #[inline(always)]
        || {
            (
                neighbours(correlations),
                words.nearest(own, size, correlations),
                words.cosines(own, size, correlations),
            )
        },
    );
    // A difference of squares has lost its digits if ŝ is close to the word.
    let gaps = predicted.iter().zip(space.vector(nearest));
    let square: f64 = gaps.map(|(a, &b)| (a - f64::from(b)).powi(2)).sum();
    let near = &best[..NEIGHBOURS.min(words.len())];
    let defined = |value: f32| if own.1 > 0.0 { value } else { f32::NAN };
    let measures = Measures {
        l1_norm: predicted.iter().map(|v| v.abs()).sum::<f64>() as f32,
        l2_norm: own.1.hypot(own.0 * size.sqrt()) as f32,
        density: defined(near.iter().map(|n| n.1).sum::<f32>() / near.len() as f32),
        alc: defined((sum / words.len() as f64) as f32),
        nnc: defined(best[0].1.min(1.0)),
        ednn: square.sqrt() as f32,
        uncertainty: defined(uncertainty(correlations)),
        cosine_uncertainty: defined(uncertainty(&cosines)),
    };
    (measures, std::array::from_fn(|place| best[place]))
}
