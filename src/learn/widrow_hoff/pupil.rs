//! A mapping that Widrow-Hoff is learning from zero weights.
//!
//! No column of W depends on another, so each thread has some of its own, and they seldom wait.

use std::ops::Range;

use rayon::prelude::*;

use super::{Block, Products, Weights};
use crate::Result;
use crate::base::simd::{Aligned, LANES, dot, vectorised, zeros};
use crate::learn::batch::Batch;
use crate::learn::network::{Layer, Network};
use crate::learn::pupil::Pupil;
use crate::learn::side::Side;

/// About how many values of inputs and targets are made ready at a time.
const READY: usize = 1 << 20;
/// Fewer columns are not worth a thread.
const FEWEST_COLUMNS: usize = 2 * LANES;

/// One more output than the targets have is always 1, and so gives the level.
pub struct WidrowHoff<'a> {
    from: Side<'a>,
    to: Side<'a>,
    shares: Vec<Share>,
    rate: f32,
    products: Products<'a>,
}

/// One thread's part of the mapping.
struct Share {
    columns: Range<usize>,
    weights: Weights,
    errors: Aligned,
}

/// A block and its targets.
struct Ready<'a> {
    block: Block<'a>,
    tokens: &'a [u32],
    /// A row for each token, unless the side holds them.
    targets: Vec<f32>,
}

impl<'a> WidrowHoff<'a> {
    pub fn new(
        [from, to]: [Side<'a>; 2],
        rate: f64,
        products: Products<'a>,
        threads: usize,
    ) -> Self {
        let outputs = to.width() + 1;
        let threads = if let Products::Host = products {
            threads
        } else {
            1
        };
        let each = outputs
            .div_ceil(threads)
            .next_multiple_of(LANES)
            .max(FEWEST_COLUMNS);
        let share = |first: usize| {
            let columns = first..outputs.min(first + each);
            let weights = Weights::zeros(from.width(), columns.len());
            Share {
                errors: zeros(products.block() * weights.stride()),
                columns,
                weights,
            }
        };
        Self {
            from,
            to,
            shares: (0..outputs).step_by(each).map(share).collect(),
            rate: rate as f32,
            products,
        }
    }

    /// Its memory, with that of its result.
    pub fn bytes(inputs: usize, outputs: usize, block: usize) -> usize {
        let stride = (outputs + 1).next_multiple_of(LANES);
        size_of::<f32>() * (3 * inputs * stride + 4 * block * (inputs + stride + block) + 2 * READY)
    }

    /// Some of its columns, as a layer without a bias.
    fn layer(&self, columns: Range<usize>) -> Layer {
        let mut weights = Aligned::with_capacity(64, self.from.width() * columns.len());
        for input in 0..self.from.width() {
            for share in &self.shares {
                let Range { start, end } = share.columns;
                let [first, last] =
                    [columns.start, columns.end].map(|at| at.clamp(start, end) - start);
                weights.extend_from_slice(&share.weights.row(input)[first..last]);
            }
        }
        let bias = vec![0.0; columns.len()];
        Layer { weights, bias }
    }
}

impl Share {
    /// The sum of the squared errors in its columns of the targets.
    fn learn(&mut self, ready: &Ready<'_>, to: Side<'_>, products: Products<'_>) -> Result<f64> {
        let stride = self.weights.stride();
        let own = self.columns.start..self.columns.end.min(to.width());
        let has_level = own != self.columns;
        let errors = &mut self.errors[..ready.tokens.len() * stride];
        for (event, row) in errors.chunks_exact_mut(stride).enumerate() {
            let target = to.held(ready.tokens[event]);
            let target = target.unwrap_or_else(|| &ready.targets[event * to.width()..]);
            row[..own.len()].copy_from_slice(&target[own.clone()]);
            if has_level {
                row[own.len()] = 1.0;
            }
        }
        self.weights.learn(&ready.block, errors, products)?;
        // The level's errors are no part of the loss, and the padding has none.
        if has_level {
            let levels = errors[own.len()..].iter_mut().step_by(stride);
            levels.for_each(|level| *level = 0.0);
        }
        let squares = vectorised(
            #[inline(always)]
            || dot(errors, errors),
        );
        Ok(squares.into())
    }
}

impl Pupil for WidrowHoff<'_> {
    fn batch(&self) -> usize {
        let block = self.products.block();
        let inputs = self.from.ones(0).map_or(self.from.width(), |_| 0);
        block * (READY / block / (inputs + self.to.width() + block)).max(2)
    }

    fn learn(&mut self, tokens: &[u32]) -> Result<f64> {
        let Self {
            from, to, products, ..
        } = *self;
        let ready = |tokens| {
            let block = Block::new(Batch::read(from, tokens)?, self.rate, products)?;
            let mut targets = Vec::new();
            if to.held(0).is_none() {
                targets.resize(tokens.len() * to.width(), 0.0);
                to.read(tokens, &mut targets)?;
            }
            Ok(Ready {
                block,
                tokens,
                targets,
            })
        };
        // With one share, other fits have the other threads.
        let least = if self.shares.len() > 1 { 1 } else { usize::MAX };
        let blocks = tokens.par_chunks(products.block()).with_min_len(least);
        let blocks: Vec<Ready<'_>> = blocks.map(ready).collect::<Result<_>>()?;
        let learn = |share: &mut Share| {
            let squares = blocks.iter().map(|ready| share.learn(ready, to, products));
            squares.sum::<Result<f64>>()
        };
        let squares: Vec<f64> = self
            .shares
            .par_iter_mut()
            .map(learn)
            .collect::<Result<_>>()?;
        Ok(squares.iter().sum::<f64>() / to.width() as f64)
    }

    fn mapping(&mut self) -> (Network, Option<Layer>) {
        let outputs = self.to.width();
        let network = Network {
            layers: vec![self.layer(0..outputs)],
            squashed: false,
        };
        (network, Some(self.layer(outputs..outputs + 1)))
    }
}
