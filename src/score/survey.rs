//! A second look at the tokens that are reported: their measures, their best words, and Ŝ itself.
//!
//! The back end makes Ŝ and its correlations with all words, a block of tokens at a time, and the
//! host reduces them.

use std::borrow::Cow;

use parking_lot::Mutex;

use super::TOP;
use super::layout::{Layout, standardise};
use super::measures::{Measures, Moments, Neighbour, Shapes, measure};
use crate::Result;
use crate::backend::{Backend, Shape, Tile, Values};
use crate::meanings::{Space, is_known};

/// The correlations that a worker holds at a time.
const CORRELATIONS: usize = 8_000_000;
/// The values of Ŝ that a worker holds in f64 at a time.
const PREDICTED: usize = 400_000;

/// Takes Ŝ as it is made, from any thread, since it may be larger than memory.
pub trait Keeper: Sync {
    /// Makes room for a row for each token that is `reported`, in each space. A run that starts
    /// again calls this again.
    fn open(&self, spaces: &[Space], reported: &mut dyn Iterator<Item = bool>) -> Result<()>;
    /// Takes a row of `predicted` for each token.
    fn keep(&self, space: usize, tokens: &[u32], predicted: &[f64]) -> Result<()>;
}

/// What is wanted besides each token's prediction.
#[derive(Default)]
pub struct Wanted<'a> {
    pub measures: bool,
    /// The best words. These come with the measures.
    pub neighbours: bool,
    pub keeper: Option<&'a dyn Keeper>,
}

/// What was found in one space, by token. What was not wanted is empty.
#[derive(Default)]
pub struct Findings {
    pub measures: Vec<Measures>,
    pub neighbours: Vec<[Neighbour; TOP]>,
}

/// The words of one space.
struct Words<'a> {
    space: Cow<'a, Space>,
    shapes: Shapes,
    /// Their unit vectors as columns, in blocks of words.
    blocks: Vec<Tile>,
    findings: Mutex<Findings>,
}

pub struct Survey<'a> {
    backend: &'a dyn Backend,
    layout: &'a Layout,
    spaces: Vec<Words<'a>>,
    keeper: Option<&'a dyn Keeper>,
}

impl<'a> Survey<'a> {
    /// Gives none if nothing is wanted.
    pub fn new(
        backend: &'a dyn Backend,
        layout: &'a Layout,
        spaces: &'a [Space],
        tokens: usize,
        wanted: Wanted<'a>,
    ) -> Result<Option<Self>> {
        let words = |space: &'a Space| {
            let mut words = Words {
                space: Cow::Borrowed(space),
                shapes: Shapes::default(),
                blocks: Vec::new(),
                findings: Mutex::new(Findings {
                    measures: vec![Default::default(); tokens * usize::from(wanted.measures)],
                    neighbours: vec![Default::default(); tokens * usize::from(wanted.neighbours)],
                }),
            };
            if wanted.measures {
                words.upload(backend)?;
            }
            Ok(words)
        };
        if !wanted.measures && wanted.keeper.is_none() {
            return Ok(None);
        }
        Ok(Some(Self {
            backend,
            layout,
            spaces: spaces.iter().map(words).collect::<Result<_>>()?,
            keeper: wanted.keeper,
        }))
    }

    /// Measures against other vectors of one space's words from now on. A word without one has zeros.
    pub fn replace(&mut self, index: usize, mut space: Space) -> Result<()> {
        let vectors = space.vectors.chunks_exact(space.dimensions);
        space.vectors = Vec::from_iter(vectors.filter(|it| is_known(it)).flatten().copied());
        let words = &mut self.spaces[index];
        words.space = Cow::Owned(space);
        if words.blocks.is_empty() {
            return Ok(());
        }
        words.shapes = Shapes::default();
        words.blocks.clear();
        words.upload(self.backend)
    }

    /// What measuring adds to the memory of a job with so many words in each space, and tokens.
    pub fn bytes(spaces: &[Space], tokens: usize) -> usize {
        let space =
            |space: &Space| size_of_val(&space.vectors[..]) + tokens * size_of::<Measures>();
        let words = spaces[0].vectors.len() / spaces[0].dimensions;
        let workers =
            (rayon::current_num_threads() * CORRELATIONS).min(tokens * words) * size_of::<f32>();
        workers + spaces.iter().map(space).sum::<usize>()
    }

    /// `product` has each token's row of Ŝ.
    pub fn take(&self, tokens: &[u32], product: &[f32]) -> Result<()> {
        let most = PREDICTED.div_ceil(self.layout.outputs());
        let mut pieces = tokens
            .chunks(most)
            .zip(product.chunks(most * self.layout.outputs()));
        pieces.try_for_each(|(tokens, product)| self.take_piece(tokens, product))
    }

    fn take_piece(&self, tokens: &[u32], product: &[f32]) -> Result<()> {
        for (index, words) in self.spaces.iter().enumerate() {
            let rows = product.chunks_exact(self.layout.outputs());
            let predicted: Vec<f64> = rows.flat_map(|row| self.layout.join(index, row)).collect();
            if let Some(keeper) = self.keeper {
                keeper.keep(index, tokens, &predicted)?;
            }
            if let Some(widest) = words.blocks.first().map(|block| block.shape().columns) {
                let most =
                    (CORRELATIONS / words.shapes.len()).min(self.backend.tile_limit() / widest);
                let blocks = predicted.chunks(most.max(1) * words.space.dimensions);
                for (tokens, predicted) in tokens.chunks(most.max(1)).zip(blocks) {
                    words.measure(self.backend, tokens, predicted)?;
                }
            }
        }
        Ok(())
    }

    /// For each space.
    pub fn finish(self) -> Vec<Findings> {
        let take = |words: Words<'_>| words.findings.into_inner();
        self.spaces.into_iter().map(take).collect()
    }
}

impl Words<'_> {
    fn upload(&mut self, backend: &dyn Backend) -> Result<()> {
        let rows = self.space.dimensions;
        let mut unit = vec![0.0; rows];
        for block in self
            .space
            .vectors
            .chunks((backend.tile_limit() / rows).max(1) * rows)
        {
            let columns = block.len() / rows;
            let mut values = vec![0.0; block.len()];
            for (column, vector) in block.chunks_exact(rows).enumerate() {
                self.shapes.push(standardise(vector, &mut unit), rows);
                let places = values[column..].iter_mut().step_by(columns).zip(&unit);
                places.for_each(|(out, &value)| *out = value);
            }
            let tile = backend.upload(Values::Single(&values), Shape { rows, columns })?;
            self.blocks.push(tile);
        }
        Ok(())
    }

    fn measure(&self, backend: &dyn Backend, tokens: &[u32], predicted: &[f64]) -> Result<()> {
        let rows = tokens.len();
        let columns = self.space.dimensions;
        let vectors = predicted.chunks_exact(columns);
        let mut units = vec![0.0; predicted.len()];
        let pairs = vectors.clone().zip(units.chunks_exact_mut(columns));
        let moments: Vec<Moments> = pairs.map(|(v, unit)| standardise(v, unit)).collect();
        let units = backend.upload(Values::Single(&units), Shape { rows, columns })?;
        let product = |block| backend.multiply(&units, std::slice::from_ref(block));
        let blocks = backend.download(self.blocks.iter().map(product).collect::<Result<_>>()?)?;
        let mut correlations = Vec::new();
        for (row, (own, &token)) in vectors.zip(moments).zip(tokens).enumerate() {
            correlations.clear();
            for block in &blocks {
                let words = block.len() / rows;
                correlations.extend_from_slice(&block[row * words..][..words]);
            }
            let (measures, best) = measure(own, (&self.space, &self.shapes), &correlations);
            let mut findings = self.findings.lock();
            findings.measures[token as usize] = measures;
            if let Some(neighbours) = findings.neighbours.get_mut(token as usize) {
                *neighbours = best;
            }
        }
        Ok(())
    }
}
