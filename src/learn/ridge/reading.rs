//! A batch's rows as they are summed: scaled for their weights, and probed in f64 on the host.

use std::sync::Arc;

use super::basis::ALIGN;
use super::batch::Batch;
use super::problem::Problem;
use super::rows::Rows;
use crate::Result;
use crate::backend::{Tile, Values};

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub rows: &'a Rows<'a>,
    /// A vector x of ±1.
    pub probe: &'a [f64],
    /// Has each token's weight. Its rows of C and S are scaled by the root.
    pub problem: &'a Problem<'a>,
}

/// What the probe x gives for a batch's scaled rows C. It shows how wrong a back end's sums are.
pub struct Probed {
    /// The roots of the tokens' weights.
    pub roots: Vec<f64>,
    /// Cx.
    pub along: Vec<f64>,
    /// CᵀCx.
    pub sum: Vec<f64>,
}

impl Reader<'_> {
    fn unprobed(&self, batch: &Batch) -> Probed {
        let root = |&token: &u32| self.problem.weight(token).sqrt();
        Probed {
            roots: batch.tokens.iter().map(root).collect(),
            along: vec![0.0; batch.tokens.len()],
            sum: vec![0.0; batch.width],
        }
    }

    /// The rows on the back end. `each` sees a row's place, its values and its root while it is in cache.
    pub fn upload(
        &self,
        batch: &Batch,
        mut each: impl FnMut(usize, &[f32], f32),
    ) -> Result<(Arc<Tile>, Probed)> {
        let mut probed = self.unprobed(batch);
        let roots = &probed.roots;
        let mut visit = |index: usize, row: &[f32]| {
            probed.along[index] = crate::base::simd::vectorised(
                #[inline(always)]
                || {
                    each(index, row, roots[index] as f32);
                    probe_row(row, self.probe, &mut probed.sum)
                },
            );
        };
        let tile = if self.problem.weights.is_some() {
            let mut scaled = self.rows.read_single(batch)?;
            for (index, row) in scaled.chunks_exact_mut(batch.width).enumerate() {
                row.iter_mut().for_each(|v| *v *= roots[index] as f32);
                visit(index, row);
            }
            self.rows
                .backend
                .upload(Values::Single(&scaled), batch.shape())?
                .into()
        } else {
            self.rows.upload(batch, Some(&mut visit))?
        };
        Ok((tile, probed))
    }

    /// The rows in f64.
    pub fn exact(&self, batch: &Batch) -> Result<(Vec<f64>, Probed)> {
        let mut values = self.rows.read_exact(batch)?;
        let mut probed = self.unprobed(batch);
        for (row, root) in values.chunks_exact_mut(batch.width).zip(&probed.roots) {
            row.iter_mut().for_each(|value| *value *= root);
        }
        for (row, along) in values.chunks_exact(batch.width).zip(&mut probed.along) {
            *along = crate::base::simd::vectorised(
                #[inline(always)]
                || probe_row(row, self.probe, &mut probed.sum),
            );
        }
        Ok((values, probed))
    }
}

/// Adds (row · probe) row, and returns that dot product.
#[inline(always)]
fn probe_row<T: Copy + Into<f64>>(row: &[T], probe: &[f64], probed: &mut [f64]) -> f64 {
    // Four vectors at a time, so that no addition waits for the last.
    let mut lanes = [0.0; 4 * ALIGN];
    let (whole, rest) = row.as_chunks::<{ 4 * ALIGN }>();
    for (row, probe) in whole.iter().zip(probe.as_chunks::<{ 4 * ALIGN }>().0) {
        for lane in 0..lanes.len() {
            lanes[lane] += row[lane].into() * probe[lane];
        }
    }
    let rest = rest.iter().zip(&probe[row.len() - rest.len()..]);
    let rest = rest.map(|(&value, sign)| value.into() * sign);
    let dot: f64 = lanes.into_iter().chain(rest).sum();
    for (sum, &value) in probed.iter_mut().zip(row) {
        *sum += dot * value.into();
    }
    dot
}
