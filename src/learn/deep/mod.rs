//! Deep mappings (Heitmeier et al., 2024): dense layers with ReLU, trained by Adam.
//!
//! The loss is a mean over all cells: of squared errors, or of cross-entropies if the targets are
//! n-grams.

mod idle;
mod optimiser;
mod scaling;
#[cfg(test)]
mod tests;

use faer::Par;
use rand::RngExt;

use super::activations::{sigmoid, through_relu};
use super::batch::{Batch, row_products, rows_of, rows_of_mut};
use super::network::{Layer, Network};
use super::pupil::Pupil;
use super::side::Side;
use crate::Result;
use crate::base::random::Generator;
use crate::base::simd::{Aligned, dot, to_column_major, vectorised};
use optimiser::Optimiser;
pub use scaling::Scaling;

/// JudiLing's settings.
pub const USUAL_RATE: f64 = 0.001;
pub const USUAL_EPOCHS: usize = 100;
pub const USUAL_UNITS: usize = 1000;
pub const BATCH: usize = 64;

/// A network with layers between these sizes, Glorot-uniform weights and zero biases.
pub fn initial(sizes: &[usize], squashed: bool, random: &mut Generator) -> Network {
    let layer = |sizes: &[usize]| {
        let limit = (6.0 / (sizes[0] + sizes[1]) as f32).sqrt();
        let draws = (0..sizes[0] * sizes[1]).map(|_| limit * (2.0 * random.random::<f32>() - 1.0));
        Layer {
            weights: Aligned::from_iter(64, draws),
            bias: vec![0.0; sizes[1]],
        }
    };
    let layers = sizes.windows(2).map(layer).collect();
    Network { layers, squashed }
}

/// The memory for training such a network: its weights, their two moments, and two copies.
pub fn bytes(sizes: &[usize]) -> usize {
    let weights: usize = sizes.windows(2).map(|sizes| sizes[0] * sizes[1]).sum();
    size_of::<f32>() * (5 * weights + 4 * BATCH * sizes.iter().sum::<usize>())
}

/// The sum of some tokens' losses, and its slope along each of the last layer's outputs, which
/// `outputs` are turned into. Each slope is still to be multiplied by the second number.
pub fn loss(
    outputs: &mut [f32],
    to: Side<'_>,
    tokens: &[u32],
    squashed: bool,
) -> Result<(f64, f32)> {
    let mut targets = vec![0.0; outputs.len()];
    to.read(tokens, &mut targets)?;
    let width = to.width() as f64;
    let entropy = squashed.then(|| {
        let met = dot(outputs, &targets);
        sigmoid(outputs) - f64::from(met)
    });
    let squares = vectorised(
        #[inline(always)]
        || {
            for (output, target) in outputs.iter_mut().zip(&targets) {
                *output -= target;
            }
            dot(outputs, outputs)
        },
    );
    let (sum, factor) = entropy.map_or((squares.into(), 2.0), |entropy| (entropy, 1.0));
    Ok((sum / width, (factor / width) as f32))
}

/// A network that is being trained.
pub struct Deep<'a> {
    from: Side<'a>,
    to: Side<'a>,
    /// What is done to the inputs before the first layer.
    pub scaling: Option<Scaling>,
    network: Network,
    optimisers: Vec<Optimiser>,
    par: Par,
}

impl<'a> Deep<'a> {
    pub fn new(from: Side<'a>, to: Side<'a>, network: Network, rate: f64, par: Par) -> Self {
        let optimiser = |layer| Optimiser::new(layer, rate, par);
        Self {
            from,
            to,
            scaling: None,
            optimisers: network.layers.iter().map(optimiser).collect(),
            network,
            par,
        }
    }

    /// The sum of the tokens' losses. `take` is given each layer from the last, with its inputs
    /// and the slopes of the mean loss along its outputs.
    fn backward(
        &mut self,
        tokens: &[u32],
        mut take: impl FnMut(&mut Optimiser, &mut Layer, &Batch<'_>, &[f32]),
    ) -> Result<f64> {
        let batch = match &self.scaling {
            Some(scaling) => scaling.read(self.from, tokens)?,
            None => Batch::read(self.from, tokens)?,
        };
        self.optimisers[0].wake(&mut self.network.layers[0], &batch);
        let (hidden, mut slopes) = self.network.forward(&batch, self.par);
        let (sum, factor) = loss(&mut slopes, self.to, tokens, self.network.squashed)?;
        let factor = factor / tokens.len() as f32;
        slopes.iter_mut().for_each(|slope| *slope *= factor);
        let layers = self.network.layers.iter_mut().zip(&mut self.optimisers);
        for (index, (layer, optimiser)) in layers.enumerate().rev() {
            let inputs = index.checked_sub(1).map(|below| &hidden[below]);
            let mut earlier = Vec::new();
            if let Some(Batch::Dense { values, width }) = inputs {
                let weights = rows_of(&layer.weights, layer.outputs());
                let columns = row_products(rows_of(&slopes, layer.outputs()), weights, self.par);
                earlier.resize(values.len(), 0.0);
                to_column_major(
                    rows_of_mut(&mut earlier, *width).transpose_mut(),
                    columns.transpose(),
                );
                through_relu(&mut earlier, values);
            }
            take(optimiser, layer, inputs.unwrap_or(&batch), &slopes);
            slopes = earlier;
        }
        Ok(sum)
    }
}

impl Pupil for Deep<'_> {
    fn batch(&self) -> usize {
        BATCH
    }

    fn learn(&mut self, tokens: &[u32]) -> Result<f64> {
        self.backward(tokens, Optimiser::step)
    }

    fn mapping(&mut self) -> (Network, Option<Layer>) {
        self.optimisers[0].wake_all(&mut self.network.layers[0]);
        let mut network = self.network.clone();
        if let Some(scaling) = &self.scaling {
            scaling.absorb_into(&mut network.layers[0]);
        }
        (network, None)
    }
}
