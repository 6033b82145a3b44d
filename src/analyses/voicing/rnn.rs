//! An embedding, stacked tanh recurrent layers and a linear output layer: the weights and the
//! forward pass. Activations have a column for each symbol of a [`Batch`].

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::batch::Batch;
use crate::base::random::Generator;
use crate::base::simd::{Aligned, zeros};
use crate::learn::activations;

/// The sizes of a network. The default is the paper's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sizes {
    /// Dimensions of a segment's embedding.
    pub embedding: usize,
    /// Units in each recurrent layer.
    pub hidden: usize,
    /// Recurrent layers.
    pub layers: usize,
}

impl Default for Sizes {
    fn default() -> Self {
        Self {
            embedding: 24,
            hidden: 64,
            layers: 4,
        }
    }
}

impl Sizes {
    pub(crate) const MOST_UNITS: usize = 1024;
    pub(crate) const MOST_LAYERS: usize = 16;

    pub(super) fn are_possible(&self) -> bool {
        let units = 1..=Self::MOST_UNITS;
        units.contains(&self.embedding)
            && units.contains(&self.hidden)
            && (1..=Self::MOST_LAYERS).contains(&self.layers)
    }
}

impl std::fmt::Display for Sizes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "embedding {}, hidden {}, layers {}",
            self.embedding, self.hidden, self.layers
        )
    }
}

/// One array of weights, named and laid out as in PyTorch.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    /// Its name in a model file.
    pub name: String,
    /// Outputs by inputs for a matrix, stored row after row.
    pub shape: Vec<usize>,
    /// Its place in [`Rnn::weights`].
    pub range: Range<usize>,
}

/// Wx + b.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Linear {
    pub weight: Range<usize>,
    pub bias: Range<usize>,
}

impl Linear {
    pub fn outputs(&self) -> usize {
        self.bias.len()
    }

    pub fn inputs(&self) -> usize {
        self.weight.len() / self.bias.len()
    }

    /// Wᵀ, which is how W lies in memory.
    pub fn transposed<'a>(&self, weights: &'a [f32]) -> MatRef<'a, f32> {
        columns(&weights[self.weight.clone()], self.inputs())
    }

    /// Adds Wx + b to `out`. W comes as a copy in column order, which faer multiplies unpacked.
    fn add_to(&self, out: &mut [f32], weights: &[f32], input: &[f32]) {
        let w = self.transposed(weights).transpose().to_owned();
        self.add_bias(out, weights);
        add_product(out, w.as_ref(), columns(input, self.inputs()));
    }

    fn add_bias(&self, out: &mut [f32], weights: &[f32]) {
        activations::add(out, &weights[self.bias.clone()]);
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Layer {
    pub input: Linear,
    pub recurrent: Linear,
}

/// A recurrent network over an inventory of symbols.
#[derive(Clone, Debug, PartialEq)]
pub struct Rnn {
    /// Every tensor's values, in one array so that the optimiser sees a single vector.
    pub weights: Aligned,
    sizes: Sizes,
    tensors: Vec<Tensor>,
    pub(super) layers: Vec<Layer>,
    pub(super) output: Linear,
}

impl Rnn {
    /// A network of zeros for so many symbols.
    pub fn zeros(sizes: Sizes, symbols: usize) -> Self {
        let mut tensors: Vec<Tensor> = Vec::new();
        let mut place = |name: String, shape: &[usize]| {
            let start = tensors.last().map_or(0, |tensor| tensor.range.end);
            let range = start..start + shape.iter().product::<usize>();
            tensors.push(Tensor {
                name,
                shape: shape.to_vec(),
                range: range.clone(),
            });
            range
        };
        place("embedding.weight".into(), &[symbols, sizes.embedding]);
        let mut linear = |module: &str, suffix: &str, outputs: usize, inputs: usize| Linear {
            weight: place(format!("{module}.weight{suffix}"), &[outputs, inputs]),
            bias: place(format!("{module}.bias{suffix}"), &[outputs]),
        };
        let layer = |index: usize| {
            let inputs = if index == 0 {
                sizes.embedding
            } else {
                sizes.hidden
            };
            Layer {
                input: linear("rnn", &format!("_ih_l{index}"), sizes.hidden, inputs),
                recurrent: linear("rnn", &format!("_hh_l{index}"), sizes.hidden, sizes.hidden),
            }
        };
        let layers = (0..sizes.layers).map(layer).collect();
        let output = linear("output", "", symbols, sizes.hidden);
        Self {
            weights: zeros(output.bias.end),
            sizes,
            tensors,
            layers,
            output,
        }
    }

    /// PyTorch's default start: standard normal embeddings, and all else within ±1/√hidden.
    pub fn random(sizes: Sizes, symbols: usize, random: &mut Generator) -> Self {
        let mut rnn = Self::zeros(sizes, symbols);
        let (embeddings, rest) = rnn.weights.split_at_mut(symbols * sizes.embedding);
        embeddings.fill_with(|| random.sample(rand_distr::StandardNormal));
        fill_uniform(rest, sizes.hidden, random);
        rnn
    }

    /// The sizes that it was made with.
    pub fn sizes(&self) -> Sizes {
        self.sizes
    }

    /// The parts of [`Rnn::weights`].
    pub fn tensors(&self) -> &[Tensor] {
        &self.tensors
    }

    pub(super) fn embedding(&self, symbol: u16) -> Range<usize> {
        let start = usize::from(symbol) * self.sizes.embedding;
        start..start + self.sizes.embedding
    }

    /// The embedded input, and then each layer's states.
    pub fn forward(&self, batch: &Batch) -> Vec<Aligned> {
        let Sizes {
            embedding, hidden, ..
        } = self.sizes;
        let mut embedded = zeros(batch.symbols.len() * embedding);
        for (column, &symbol) in embedded.chunks_exact_mut(embedding).zip(&batch.symbols) {
            column.copy_from_slice(&self.weights[self.embedding(symbol)]);
        }
        let mut activations = vec![embedded];
        for (below, layer) in self.layers.iter().enumerate() {
            // All that does not depend on the step before is one large product.
            let mut states = zeros(batch.symbols.len() * hidden);
            layer
                .input
                .add_to(&mut states, &self.weights, &activations[below]);
            layer.recurrent.add_bias(&mut states, &self.weights);
            let w = layer
                .recurrent
                .transposed(&self.weights)
                .transpose()
                .to_owned();
            let mut previous = None;
            for step in &batch.steps {
                let (earlier, now) = states[..step.end * hidden].split_at_mut(step.start * hidden);
                if let Some(start) = previous.replace(step.start * hidden) {
                    let before = &earlier[start..][..now.len()];
                    add_product(now, w.as_ref(), columns(before, hidden));
                }
                activations::tanh(now);
            }
            activations.push(states);
        }
        activations
    }

    /// The output layer's scores for the next symbol, from the top layer's states.
    pub fn logits(&self, top: &[f32]) -> Aligned {
        let mut logits = zeros(top.len() / self.sizes.hidden * self.output.outputs());
        self.output.add_to(&mut logits, &self.weights, top);
        logits
    }
}

/// Uniform within ±1/√`inputs`, as PyTorch starts a layer.
pub(super) fn fill_uniform(weights: &mut [f32], inputs: usize, random: &mut Generator) {
    let bound = (inputs as f32).sqrt().recip();
    weights.fill_with(|| (2.0 * random.random::<f32>() - 1.0) * bound);
}

/// Values as a matrix, column after column.
pub(super) fn columns(values: &[f32], rows: usize) -> MatRef<'_, f32> {
    MatRef::from_column_major_slice(values, rows, values.len() / rows)
}

/// Adds AB to `out`, which is stored column after column.
pub(super) fn add_product(out: &mut [f32], a: MatRef<'_, f32>, b: MatRef<'_, f32>) {
    let out = MatMut::from_column_major_slice_mut(out, a.nrows(), b.ncols());
    matmul(out, Accum::Add, a, b, 1.0, Par::Seq);
}
