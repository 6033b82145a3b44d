//! Ŝ = CF for one batch.

use std::sync::Arc;

use super::batch::Batch;
use super::rows::Rows;
use crate::backend::{Shape, Tile, Values, upload_panels};
use crate::error::Result;
use crate::simd::vectorised;

/// A batch's rows, ready to be multiplied.
pub struct Left<'a> {
    batch: &'a Batch,
    /// The rows on the device, unless they are n-grams.
    pub tile: Option<Arc<Tile>>,
}

/// Some columns of F, ready to be multiplied.
pub struct Right {
    /// F on the device, unless the rows are n-grams.
    pub panels: Vec<Tile>,
    /// Otherwise F on the host, where a product is the sum of a few of its rows.
    pub values: Vec<f32>,
    columns: usize,
    /// The fold that it was not fitted to, if there is one.
    pub fold: Option<usize>,
}

impl Rows<'_> {
    /// Reads and uploads a batch, unless the device has kept it.
    pub fn left<'b>(&self, batch: &'b Batch) -> Result<Left<'b>> {
        let tile = match batch.resident.get() {
            _ if self.is_sparse() => None,
            Some(tile) => Some(tile),
            None => Some(self.upload(batch, &self.read(batch)?)?),
        };
        Ok(Left { batch, tile })
    }

    /// `values` has [`Rows::width`] rows.
    pub fn right(&self, values: Vec<f32>, fold: Option<usize>) -> Result<Right> {
        let columns = values.len() / self.width();
        let (panels, values) = match self.is_sparse() {
            true => (Vec::new(), values),
            false => (upload_panels(self.backend, &values, columns)?, Vec::new()),
        };
        Ok(Right {
            panels,
            values,
            columns,
            fold,
        })
    }

    /// The product, on the device.
    pub fn multiply(&self, left: &Left<'_>, right: &Right) -> Result<Tile> {
        let is_zero = left.batch.isolated && Some(left.batch.fold) == right.fold;
        if let Some(tile) = left.tile.as_ref().filter(|_| !is_zero) {
            return self.backend.multiply(tile, &right.panels);
        }
        let (tokens, columns) = (&left.batch.tokens, right.columns);
        let mut product = vec![0.0; tokens.len() * columns];
        vectorised(
            #[inline(always)]
            || {
                for (sums, &token) in product
                    .chunks_exact_mut(columns)
                    .zip(tokens)
                    .filter(|_| !is_zero)
                {
                    for &cue in self.ones(token) {
                        let terms = &right.values[cue as usize * columns..];
                        sums.iter_mut().zip(terms).for_each(|(sum, v)| *sum += v);
                    }
                }
            },
        );
        let rows = tokens.len();
        self.backend
            .upload(Values::Single(&product), Shape { rows, columns })
    }
}
