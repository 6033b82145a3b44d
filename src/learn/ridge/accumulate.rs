//! Adds one batch to its fold's statistics: in f32 tiles on the back end, or in f64 on the host.

use std::ops::{AddAssign, Mul, Range};

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, MatMut, MatRef, Par};

use super::basis::ALIGN;
use super::batch::Batch;
use super::labels::Labels;
use super::pattern::Pattern;
use super::reading::Reader;
use super::statistics::{Statistics, Sums};
use crate::Result;
use crate::backend::{Backend, Shape, Tile, Values};

/// The side of the largest block of a product.
const BLOCK: usize = 2048;

/// Where a batch is added: its CᵀC, and its CᵀS under each of some labels.
pub struct Sink<'a> {
    pub statistics: &'a Statistics,
    pub rights: Vec<(Labels<'a>, &'a Sums)>,
}

/// A batch's rows summed by word. CᵀS is these sums, transposed, times the words' vectors.
struct ByWord<T> {
    slot_of: Vec<usize>,
    sums: Vec<T>,
    words: Vec<u32>,
}

impl<T: Copy + AddAssign + Mul<Output = T> + From<f32> + Into<f64>> ByWord<T> {
    fn new(batch: &Batch, labels: &Labels<'_>) -> Self {
        let spoken = || {
            batch
                .tokens
                .iter()
                .map(|&token| labels.key_of[token as usize])
        };
        let mut words: Vec<u32> = spoken().collect();
        words.sort_unstable();
        words.dedup();
        Self {
            slot_of: spoken()
                .map(|word| words.partition_point(|&w| w < word))
                .collect(),
            sums: vec![T::from(0.0); words.len() * batch.width],
            words,
        }
    }

    /// A row for each of the batch's words.
    fn vectors(&self, labels: &Labels<'_>) -> Result<Vec<T>> {
        Ok(labels
            .rows(self.words.iter().copied())?
            .into_iter()
            .map(T::from)
            .collect())
    }

    /// Adds each word's sum to its row of `right`.
    fn add_to(&self, right: &Sums) {
        let rows = self.sums.chunks_exact(self.sums.len() / self.words.len());
        for (&word, row) in self.words.iter().zip(rows) {
            right.add_block(word as usize, 0, row, row.len());
        }
    }

    #[inline(always)]
    fn add(&mut self, index: usize, row: &[T], root: T) {
        let sums = &mut self.sums[self.slot_of[index] * row.len()..];
        sums.iter_mut()
            .zip(row)
            .for_each(|(sum, &value)| *sum += root * value);
    }
}

/// Cuts `0..length` into nearly equal pieces of at most `side`.
fn blocks(length: usize, side: usize) -> impl Iterator<Item = Range<usize>> {
    let step = length
        .div_ceil(length.div_ceil(side))
        .next_multiple_of(ALIGN)
        .min(side);
    (0..length)
        .step_by(step)
        .map(move |start| start..length.min(start + step))
}

pub fn on_device(reader: Reader<'_>, batch: &Batch, sink: &Sink<'_>) -> Result<()> {
    let backend = reader.rows.backend;
    let mut by_word: Vec<ByWord<f32>> = sink
        .rights
        .iter()
        .map(|(labels, _)| ByWord::new(batch, labels))
        .collect();
    let (tile, probed) = reader.upload(
        batch,
        #[inline(always)]
        |index, row, root| {
            for sums in &mut by_word {
                sums.add(index, row, root);
            }
        },
    )?;
    sink.statistics
        .probed
        .add_block(0, 0, &probed.sum, batch.width);
    for (by_word, (labels, right)) in by_word.into_iter().zip(&sink.rights) {
        if labels.by_word {
            by_word.add_to(right);
            continue;
        }
        let vectors = by_word.vectors(labels)?;
        let upload = |values, columns| {
            backend.upload(
                Values::Single(values),
                Shape {
                    rows: by_word.words.len(),
                    columns,
                },
            )
        };
        let sums = upload(&by_word.sums, batch.width)?;
        let vectors = upload(&vectors, labels.outputs)?;
        add_device_product(backend, &sums, Some(&vectors), right)?;
    }
    add_device_product(backend, &tile, None, &sink.statistics.gram)
}

/// Adds AᵀB, or without B the lower triangle of AᵀA.
fn add_device_product(
    backend: &dyn Backend,
    a: &Tile,
    b: Option<&Tile>,
    sums: &Sums,
) -> Result<()> {
    let side = backend.tile_limit().isqrt().min(BLOCK);
    let other = b.unwrap_or(a);
    for down in blocks(a.shape().columns, side) {
        let wanted = |across: &Range<usize>| b.is_some() || across.start <= down.start;
        let band: Vec<_> = blocks(other.shape().columns, side).filter(wanted).collect();
        let product = |across: &Range<usize>| match b {
            None if *across == down => backend.gram(a.columns(down.clone())),
            _ => backend.cross(a.columns(down.clone()), other.columns(across.clone())),
        };
        let tiles = band.iter().map(product).collect::<Result<_>>()?;
        for (across, block) in band.iter().zip(backend.download(tiles)?) {
            sums.add_block(down.start, across.start, &block, across.len());
        }
    }
    Ok(())
}

pub fn on_host(reader: Reader<'_>, batch: &Batch, sink: &Sink<'_>) -> Result<()> {
    let (values, probed) = reader.exact(batch)?;
    let c = MatRef::from_row_major_slice(&values, batch.tokens.len(), batch.width);
    sink.statistics
        .probed
        .add_block(0, 0, &probed.sum, batch.width);
    for (labels, right) in &sink.rights {
        let mut by_word = ByWord::<f64>::new(batch, labels);
        values
            .chunks_exact(batch.width)
            .enumerate()
            .for_each(|(index, row)| by_word.add(index, row, probed.roots[index]));
        if labels.by_word {
            by_word.add_to(right);
            continue;
        }
        let words = by_word.words.len();
        let vectors = by_word.vectors(labels)?;
        let sums = MatRef::from_row_major_slice(&by_word.sums, words, batch.width);
        let vectors = MatRef::from_row_major_slice(&vectors, words, labels.outputs);
        add_host_product(sums, Some(vectors), right);
    }
    add_host_product(c, None, &sink.statistics.gram);
    Ok(())
}

/// N-grams: a token adds its weight to each pair of its columns, and its vector to each of them.
pub fn sparsely(
    reader: Reader<'_>,
    pattern: &Pattern,
    batch: &Batch,
    sink: &Sink<'_>,
) -> Result<()> {
    // Token vectors are read once for the batch.
    let read = |(labels, _): &(Labels<'_>, _)| {
        labels
            .context
            .map(|_| labels.targets(&batch.tokens))
            .transpose()
    };
    let read = sink.rights.iter().map(read).collect::<Result<Vec<_>>>()?;
    let rows = reader.rows;
    let mut ones = Vec::new();
    for &token in &batch.tokens {
        ones.extend(rows.ones(token).iter().map(|&column| (column, token)));
    }
    // Each row of the sums is then locked, and fetched from memory, once for the batch.
    ones.sort_unstable();
    crate::base::simd::vectorised(
        #[inline(always)]
        || {
            for ones in ones.chunk_by(|a, b| a.0 == b.0) {
                let row = ones[0].0;
                let places = pattern.row(row as usize);
                let mut gram = sink.statistics.gram.row(row as usize);
                for &(_, token) in ones {
                    for &column in rows.ones(token).iter().take_while(|&&c| c <= row) {
                        gram[places.partition_point(|&c| c < column as usize)] +=
                            reader.problem.weight(token);
                    }
                }
                drop(gram);
                for ((labels, right), read) in sink.rights.iter().zip(&read) {
                    let mut sums = right.row(row as usize);
                    for &(_, token) in ones {
                        let target = match read {
                            Some(rows) => {
                                &rows[batch.tokens.partition_point(|&other| other < token)
                                    * labels.outputs..]
                            }
                            None => labels.vector(labels.key_of[token as usize]),
                        };
                        let weight = reader.problem.weight(token);
                        for (sum, &value) in sums.iter_mut().zip(target) {
                            *sum += weight * f64::from(value);
                        }
                    }
                }
            }
        },
    );
    Ok(())
}

/// As [`add_device_product`], in f64.
fn add_host_product(a: MatRef<'_, f64>, b: Option<MatRef<'_, f64>>, sums: &Sums) {
    let other = b.unwrap_or(a);
    let mut block = Vec::new();
    for down in blocks(a.ncols(), BLOCK / 2) {
        for across in blocks(other.ncols(), BLOCK / 2)
            .filter(|across| b.is_some() || across.start <= down.start)
        {
            block.resize(down.len() * across.len(), 0.0);
            let lower = b.is_none() && across == down;
            host_product(
                &mut block,
                a.get(.., down.clone()),
                other.get(.., across.clone()),
                lower,
            );
            sums.add_block(down.start, across.start, &block, across.len());
        }
    }
}

fn host_product(out: &mut [f64], a: MatRef<'_, f64>, b: MatRef<'_, f64>, lower: bool) {
    let full = BlockStructure::Rectangular;
    let part = if lower {
        BlockStructure::TriangularLower
    } else {
        full
    };
    let out = MatMut::from_row_major_slice_mut(out, a.ncols(), b.ncols());
    matmul(
        out,
        part,
        Accum::Replace,
        a.transpose(),
        full,
        b,
        full,
        1.0,
        Par::Seq,
    );
}
