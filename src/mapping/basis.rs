//! The columns in which F is fitted: a slot for each of a token's first chunks, then the tail.
//!
//! A chunk's constant columns (C-FBSF's 21 band numbers) are one column scaled in several ways.
//! They become a single column of ones, whose ridge is divided by the sum of their squares, which
//! gives the same predictions.

use std::ops::Range;

use half::f16;

use crate::store::Store;

/// Widths are multiples of this, for vector loads. The padding is zeros, which a ridge ignores.
pub const ALIGN: usize = 8;

pub struct Basis {
    chunk_width: usize,
    /// The runs of a chunk's columns that vary.
    runs: Vec<Range<usize>>,
    varying: usize,
    constant_square: f64,
    /// The columns that one chunk takes.
    pub slot: usize,
    /// The chunks that have slots. Later ones belong to the tail.
    pub slots: usize,
}

impl Basis {
    /// The narrowest basis for tokens with these numbers of chunks.
    pub fn new(store: &Store, chunks: &[u32]) -> Self {
        let chunk_width = store.forms().chunk_width();
        let constant = store.constant_columns();
        let (mut runs, mut start) = (Vec::new(), 0);
        for end in constant.iter().map(|c| c.column).chain([chunk_width]) {
            runs.push(start..end);
            start = end + 1;
        }
        let varying = chunk_width - constant.len();
        let constant_square: f64 = constant.iter().map(|c| f64::from(c.value).powi(2)).sum();
        let slot = (varying + usize::from(constant_square > 0.0))
            .max(1)
            .next_multiple_of(ALIGN);
        Self {
            chunk_width,
            runs,
            varying,
            constant_square,
            slot,
            slots: best_cut(chunks, slot),
        }
    }

    /// The columns before the tail.
    pub fn head(&self) -> usize {
        self.slots * self.slot
    }

    /// What the ridge is multiplied by in one column.
    pub fn ridge_share(&self, column: usize) -> f64 {
        let ones = column < self.head()
            && column % self.slot == self.varying
            && self.constant_square > 0.0;
        if ones {
            self.constant_square.recip()
        } else {
            1.0
        }
    }

    /// Appends the slots of a stored row.
    pub fn append_head(&self, row: &[f16], out: &mut Vec<f16>) {
        for chunk in row.chunks_exact(self.chunk_width).take(self.slots) {
            let end = out.len() + self.slot;
            for run in &self.runs {
                out.extend_from_slice(&chunk[run.clone()]);
            }
            if self.constant_square > 0.0 {
                out.push(f16::ONE);
            }
            out.resize(end, f16::ZERO);
        }
    }
}

/// The number of slots that makes the system narrowest, given that each longer token adds one
/// column to the tail.
fn best_cut(chunks: &[u32], slot: usize) -> usize {
    let mut counts = vec![0; chunks.iter().max().map_or(1, |&most| most as usize + 1)];
    for &count in chunks {
        counts[count as usize] += 1;
    }
    let width = |&slots: &usize| slots * slot + counts[slots + 1..].iter().sum::<usize>();
    (0..counts.len()).rev().min_by_key(width).unwrap_or(0)
}
