//! The t-SNE map of shift vectors.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par, Side};
use rand_distr::{Distribution, StandardNormal};
use rayon::prelude::*;

use super::tsne::{self, Affinities, EPOCHS, Neighbour};
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::base::random;

/// Of more pairs, a random sample is mapped: the figure could show no more.
const MOST_POINTS: usize = 15_000;

const PERPLEXITY: usize = 30;
/// Fewer points than this have no neighbourhoods to keep.
const FEWEST_POINTS: usize = 10;

/// Shift vectors in two dimensions.
#[derive(Clone, Debug)]
pub struct Map {
    /// The index of each mapped pair, and its place.
    pub points: Vec<(usize, [f32; 2])>,
    /// About how many neighbours each point was to keep.
    pub perplexity: usize,
}

impl Map {
    /// Maps the rows of `shifts` by their Euclidean distances, if there are enough.
    pub fn new(
        shifts: MatRef<'_, f64>,
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<Option<Self>> {
        if shifts.nrows() < FEWEST_POINTS {
            return Ok(None);
        }
        progress.begin("Mapping shift vectors", EPOCHS as u64)?;
        let mut generator = random::stream(seed, "shift map", "");
        let count = shifts.nrows().min(MOST_POINTS);
        let mut chosen = rand::seq::index::sample(&mut generator, shifts.nrows(), count).into_vec();
        chosen.sort_unstable();
        let points = standardised(shifts, &chosen);
        let perplexity = PERPLEXITY.min((count - 1) / 3);
        let neighbours = nearest(points.as_ref(), 3 * perplexity, progress)?;
        // A little noise parts equal shifts, which would otherwise never move apart.
        let mut noise = Distribution::<f32>::sample_iter(StandardNormal, generator);
        let start: Vec<f32> = principal_plane(points.as_ref())?
            .into_iter()
            .zip(&mut noise)
            .map(|(value, noise)| 1e-4 * (value + 0.01 * noise))
            .collect();

        let affinities = Affinities::new(&neighbours, perplexity as f64);
        let places = tsne::descend(&affinities, start.as_chunks().0.to_vec(), progress)?;
        let points = chosen.into_iter().zip(places).collect();
        Ok(Some(Self { points, perplexity }))
    }
}

/// The chosen rows as columns, centred, with a mean squared length of 1.
fn standardised(shifts: MatRef<'_, f64>, chosen: &[usize]) -> Mat<f32> {
    let mean =
        |column| chosen.iter().map(|&row| shifts[(row, column)]).sum::<f64>() / chosen.len() as f64;
    let means: Vec<f64> = (0..shifts.ncols()).map(mean).collect();
    let centred = Mat::from_fn(means.len(), chosen.len(), |i, point| {
        shifts[(chosen[point], i)] - means[i]
    });
    let size = (centred.norm_l2() / (chosen.len() as f64).sqrt()).max(f64::MIN_POSITIVE);
    Mat::from_fn(means.len(), chosen.len(), |i, point| {
        (centred[(i, point)] / size) as f32
    })
}

/// Each point's `count` nearest others. In hundreds of dimensions no tree beats a matrix product.
fn nearest(
    points: MatRef<'_, f32>,
    count: usize,
    progress: &dyn Progress,
) -> Result<Vec<Vec<Neighbour>>> {
    const BLOCK: usize = 256;
    let lengths: Vec<f32> = points
        .col_iter()
        .map(|point| point.squared_norm_l2())
        .collect();
    let block = |first: usize| {
        let these = points.subcols(first, BLOCK.min(points.ncols() - first));
        let mut products = Mat::zeros(points.ncols(), these.ncols());
        matmul(
            &mut products,
            Accum::Replace,
            points.transpose(),
            these,
            -2.0,
            Par::Seq,
        );
        let of_point = |column: usize| {
            let point = first + column;
            let own = lengths[point];
            let mut bits = vec![0; lengths.len()];
            let pairs = products.col_as_slice(column).iter().zip(&lengths);
            for (bits, (product, length)) in bits.iter_mut().zip(pairs) {
                // The bits of positive floats sort as they do.
                *bits = (product + length + own).abs().to_bits();
            }
            // The first points already show how far the nearest can be, which spares sorting most others.
            let mut first = bits[..bits.len().min(12 * count)].to_vec();
            let farthest = *first.select_nth_unstable(count).1;
            // Every point is written, and only a near one is kept, as a branch would be mispredicted.
            let mut others = vec![(0, 0); bits.len()];
            let mut kept = 0;
            for (bits, other) in bits.into_iter().zip(0..) {
                others[kept] = (bits, other);
                kept += usize::from((bits <= farthest) & (other as usize != point));
            }
            others.truncate(kept);
            others.select_nth_unstable(count - 1);
            others[..count].sort_unstable();
            let neighbour = |&(bits, index): &(u32, u32)| Neighbour {
                index,
                square: f32::from_bits(bits),
            };
            others[..count].iter().map(neighbour).collect()
        };
        (0..these.ncols()).map(of_point).collect::<Vec<_>>()
    };
    let firsts = (0..points.ncols()).into_par_iter().step_by(BLOCK);
    let blocks = firsts.map(|first| progress.check().map(|()| block(first)));
    let blocks = blocks.collect::<Result<Vec<_>>>()?;
    Ok(blocks.into_iter().flatten().collect())
}

/// Each point's first two principal components, scaled to about 1.
fn principal_plane(points: MatRef<'_, f32>) -> Result<Vec<f32>> {
    let mut scatter = Mat::zeros(points.nrows(), points.nrows());
    matmul(
        &mut scatter,
        Accum::Replace,
        points,
        points.transpose(),
        1.0,
        Par::Seq,
    );
    let scatter = Mat::from_fn(points.nrows(), points.nrows(), |i, j| {
        f64::from(scatter[(i, j)])
    });
    let eigen = scatter.self_adjoint_eigen(Side::Lower);
    let eigen = eigen.map_err(|_| {
        Error::Unusable(
            "the shift vectors have no principal axes; check the vectors for huge values".into(),
        )
    })?;
    let last = points.nrows() - 1;
    let size = (eigen.S()[last] / points.ncols() as f64)
        .sqrt()
        .max(f64::MIN_POSITIVE);
    let project = |point: faer::ColRef<'_, f32>| {
        [last, last - 1].map(|axis| {
            let along = eigen
                .U()
                .col(axis)
                .iter()
                .zip(point.iter())
                .map(|(weight, &value)| weight * f64::from(value));
            (along.sum::<f64>() / size) as f32
        })
    };
    Ok(points.col_iter().flat_map(project).collect())
}
