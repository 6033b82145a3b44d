//! A network with its inventory, and its file.
//!
//! The file is safetensors. Tensors have PyTorch's names and shapes, and the metadata entry
//! `sonolex` describes them in JSON.

use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};

use super::rnn::{Rnn, Sizes};
use super::segments::{BOUNDARIES, Inventory};
use super::training::History;
use crate::base::error::Result;

use crate::io::tensors::Format;

const FORMAT: Format = Format {
    name: "voicing model",
    versions: 1..=1,
    made_by: "`sonolex voicing pretrain`, or `voicing run` under models/",
};
const HEAD: [&str; 2] = ["head.weight", "head.bias"];

/// A network that can judge words.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// The segments that it knows.
    pub inventory: Inventory,
    /// The network.
    pub rnn: Rnn,
    /// How it was pretrained. Without that, it is at its random start.
    pub pretraining: Option<History>,
    /// A rating head's weights, position after position, and then its bias.
    pub head: Option<Vec<f32>>,
}

#[derive(Serialize, Deserialize)]
struct Description {
    sizes: Sizes,
    /// The symbols, in the order of the embedding's rows.
    inventory: Vec<String>,
    pretraining: Option<History>,
}

impl Model {
    /// Whether primary stress is among its segments.
    pub fn stress(&self) -> bool {
        self.inventory.has_stress()
    }

    /// The symbols that its head reads, if it has one. The start and the end take two.
    pub fn positions(&self) -> Option<usize> {
        Some((self.head.as_ref()?.len() - 1) / self.rnn.sizes().hidden)
    }

    /// The content of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut parts: Vec<(&str, Vec<usize>, &[f32])> = Vec::new();
        for tensor in self.rnn.tensors() {
            parts.push((
                &tensor.name,
                tensor.shape.clone(),
                &self.rnn.weights[tensor.range.clone()],
            ));
        }
        if let Some(head) = &self.head {
            let (weights, bias) = head.split_at(head.len() - 1);
            parts.extend([
                (HEAD[0], vec![1, weights.len()], weights),
                (HEAD[1], vec![1], bias),
            ]);
        }
        let bytes: Vec<Vec<u8>> = parts
            .iter()
            .map(|part| part.2.iter().flat_map(|x| x.to_le_bytes()).collect())
            .collect();
        let views = parts
            .into_iter()
            .zip(&bytes)
            .map(|((name, shape, _), bytes)| {
                (
                    name,
                    TensorView::new(Dtype::F32, shape, bytes).expect("a shape fits its values"),
                )
            });
        let description = Description {
            sizes: self.rnn.sizes(),
            inventory: symbol_names(&self.inventory),
            pretraining: self.pretraining.clone(),
        };
        FORMAT.to_bytes(1, &description, views)
    }

    /// Reads a model's file.
    pub fn read(path: &Path) -> Result<Self> {
        FORMAT.read(path, Self::assemble)
    }

    /// Whether `path` is a model's file, of any format version.
    pub fn is_at(path: &Path) -> bool {
        FORMAT.describes(path)
    }

    fn assemble(description: Description, file: &SafeTensors<'_>) -> Option<Self> {
        let values = |name: &str, shape: &[usize]| {
            let tensor = file
                .tensor(name)
                .ok()
                .filter(|tensor| tensor.dtype() == Dtype::F32 && tensor.shape() == shape)?;
            let values: Vec<f32> = tensor
                .data()
                .as_chunks()
                .0
                .iter()
                .copied()
                .map(f32::from_le_bytes)
                .collect();
            values
                .iter()
                .all(|value| value.is_finite())
                .then_some(values)
        };
        let segments = description.inventory.get(BOUNDARIES.len()..)?;
        let inventory = Inventory::new(segments.concat().chars()).ok()?;
        if symbol_names(&inventory) != description.inventory || !description.sizes.are_possible() {
            return None;
        }
        let mut rnn = Rnn::zeros(description.sizes, inventory.symbols());
        for tensor in rnn.tensors().to_vec() {
            rnn.weights[tensor.range].copy_from_slice(&values(&tensor.name, &tensor.shape)?);
        }
        let mut head = None;
        if let Ok(tensor) = file.tensor(HEAD[0]) {
            let hidden = description.sizes.hidden;
            let shape = [1, (tensor.shape().last()? / hidden).max(2) * hidden];
            head = Some([values(HEAD[0], &shape)?, values(HEAD[1], &[1])?].concat());
        }
        let pretraining = description.pretraining;
        (head.is_some() || pretraining.is_some()).then_some(Self {
            inventory,
            rnn,
            pretraining,
            head,
        })
    }
}

fn symbol_names(inventory: &Inventory) -> Vec<String> {
    let segments = inventory.segments().iter().map(char::to_string);
    BOUNDARIES
        .map(String::from)
        .into_iter()
        .chain(segments)
        .collect()
}
