//! Real-valued forms are standardised for a network. As they are stored, log energies with a large
//! mean switch its units off in the first steps, and it learns nothing.

use crate::Result;
use crate::base::progress::Progress;
use crate::learn::batch::Batch;
use crate::learn::network::Layer;
use crate::learn::side::Side;

/// What is taken off each column, and what the rest is multiplied by.
pub struct Scaling {
    means: Vec<f32>,
    factors: Vec<f32>,
}

impl Scaling {
    /// From the training `tokens` of a side whose rows are chunks of this `width`.
    pub fn new(
        side: Side<'_>,
        width: usize,
        tokens: &[u32],
        progress: &dyn Progress,
    ) -> Result<Self> {
        // Sums of the differences from one row lose no digits to a large mean.
        let mut origin = vec![0.0; side.width()];
        side.read(&tokens[..tokens.len().min(1)], &mut origin)?;
        let mut row = origin.clone();
        let mut sums = vec![[0.0; 2]; row.len()];
        let mut reaching = vec![0.0; row.len().div_ceil(width)];
        for &token in tokens {
            progress.check()?;
            side.read(&[token], &mut row)?;
            for (([sum, squares], &value), &origin) in sums.iter_mut().zip(&row).zip(&origin) {
                let difference = f64::from(value) - f64::from(origin);
                *sum += difference;
                *squares += difference * difference;
            }
            let chunks = side.trimmed(&[token]).width().div_ceil(width);
            reaching[..chunks]
                .iter_mut()
                .for_each(|count| *count += 1.0);
        }
        let count = tokens.len().max(1) as f64;
        // Divided by all tokens, a late chunk's variance would make its few values huge.
        let variance = |column: usize| {
            let [sum, squares] = sums[column];
            (squares - sum * sum / count) / reaching[column / width]
        };
        let factor = |column: usize| {
            // The variance of a few tokens may be near 0 by chance, so the first chunk's is the least.
            let factor = variance(column)
                .max(variance(column % width))
                .sqrt()
                .recip() as f32;
            let is_known = factor.is_finite() && reaching[column / width] > 0.0;
            if is_known { factor } else { 0.0 }
        };
        let mean = |column: usize| (f64::from(origin[column]) + sums[column][0] / count) as f32;
        Ok(Self {
            means: (0..row.len()).map(mean).collect(),
            factors: (0..row.len()).map(factor).collect(),
        })
    }

    /// The standardised rows of some tokens.
    pub fn read(&self, side: Side<'_>, tokens: &[u32]) -> Result<Batch<'static>> {
        let width = side.width();
        let mut values = vec![0.0; tokens.len() * width];
        side.read(tokens, &mut values)?;
        for row in values.chunks_exact_mut(width) {
            for ((value, mean), factor) in row.iter_mut().zip(&self.means).zip(&self.factors) {
                *value = (*value - mean) * factor;
            }
        }
        Ok(Batch::Dense { values, width })
    }

    /// Makes a layer that took standardised rows take them as they are stored.
    pub fn absorb_into(&self, layer: &mut Layer) {
        let mut bias = Vec::from_iter(layer.bias.iter().copied().map(f64::from));
        let rows = layer.weights.chunks_exact_mut(bias.len());
        for ((row, &mean), factor) in rows.zip(&self.means).zip(&self.factors) {
            for (weight, bias) in row.iter_mut().zip(&mut bias) {
                *weight *= factor;
                *bias -= f64::from(mean) * f64::from(*weight);
            }
        }
        layer.bias = bias.into_iter().map(|bias| bias as f32).collect();
    }
}
