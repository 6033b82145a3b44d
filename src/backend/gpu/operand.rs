//! The operands of a product, and their preparation for a variant.

use std::ops::Range;
use std::sync::Arc;

use super::matrix::{Matrix, WORD};
use super::memory::Lease;
use super::shader::Kernel;
use super::{Gpu, Variant, lock};
use crate::Result;
use crate::backend::Columns;

const ALIGN_SIDE: usize = 16;
const PACK_LINES: usize = 8;

pub(super) const ALIGN: Kernel = Kernel {
    name: "align",
    files: &[wgsl!("product/source"), wgsl!("product/align")],
    constants: &[("SIDE", ALIGN_SIDE)],
    numbers: &[
        "source_first",
        "source_stride",
        "source_half",
        "rows",
        "columns",
        "stride",
    ],
};

pub(super) const PACK: Kernel = Kernel {
    name: "pack",
    files: &[wgsl!("product/source"), wgsl!("product/pack")],
    constants: &[("LINES", PACK_LINES)],
    numbers: &[
        "source_first",
        "source_stride",
        "source_half",
        "lines",
        "depth",
        "down",
        "fragment",
    ],
};

/// Part of a matrix, seen as lines of equal depth: the vectors whose dot products are taken.
#[derive(Clone, Copy)]
pub(super) struct Operand<'a> {
    pub matrix: &'a Matrix,
    pub window: Window,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Window {
    /// The place of the first value, counting the padding of rows.
    pub first: usize,
    pub lines: usize,
    pub depth: usize,
    /// Whether the lines are columns.
    pub down: bool,
}

/// An operand as `pack.wgsl` lays it out.
pub(super) struct Packed {
    made_for: (Window, Variant),
    pub values: Lease,
    pub scales: Lease,
}

impl<'a> Operand<'a> {
    /// Each row is a line.
    pub fn rows(part: Columns<'a>) -> Self {
        let matrix = Matrix::of(part.tile);
        let window = Window {
            first: part.first,
            lines: matrix.shape.rows,
            depth: part.count,
            down: false,
        };
        Self { matrix, window }
    }

    /// Each column is a line.
    pub fn columns(part: Columns<'a>) -> Self {
        Self::rows(part).transposed()
    }

    fn transposed(mut self) -> Self {
        let window = &mut self.window;
        (window.lines, window.depth, window.down) = (window.depth, window.lines, !window.down);
        self
    }

    /// Only some of the lines.
    pub fn lines(mut self, range: Range<usize>) -> Self {
        // Shaders run without bounds checks.
        assert!(range.start < range.end && range.end <= self.window.lines);
        self.window.first += range.start
            * if self.window.down {
                1
            } else {
                self.matrix.stride()
            };
        self.window.lines = range.len();
        self
    }

    /// Only part of each line.
    pub fn depths(self, range: Range<usize>) -> Self {
        self.transposed().lines(range).transposed()
    }

    /// The lines, the first word and the words a row, as `portable.wgsl` takes them.
    pub fn numbers(&self) -> [usize; 3] {
        let words = |values: usize| values * self.matrix.value_bytes() / WORD;
        [
            self.window.lines,
            words(self.window.first),
            words(self.matrix.stride()),
        ]
    }

    fn source(&self) -> [usize; 3] {
        [
            self.window.first,
            self.matrix.stride(),
            self.matrix.half.into(),
        ]
    }

    /// The same values in `copy`, if [`Gpu::align`] had to make one.
    pub fn or_in(self, copy: &'a Option<Matrix>) -> Self {
        let window = Window {
            first: 0,
            ..self.window
        };
        copy.as_ref().map_or(self, |matrix| Self { matrix, window })
    }
}

impl Gpu {
    /// A copy of an operand that does not start on a word, which is rare.
    pub(super) fn align(&self, operand: Operand<'_>) -> Result<Option<Matrix>> {
        let Window {
            first,
            lines,
            depth,
            down,
        } = operand.window;
        if (first * operand.matrix.value_bytes()).is_multiple_of(WORD) {
            return Ok(None);
        }
        let (rows, columns) = if down { (depth, lines) } else { (lines, depth) };
        let copy = self.matrix(rows, columns)?;
        let numbers = [operand.source(), [rows, columns, copy.stride()]].concat();
        let groups = [columns, rows].map(|count| count.div_ceil(ALIGN_SIDE));
        self.launch(
            &ALIGN,
            &numbers,
            &[&operand.matrix.buffer, &copy.buffer],
            groups,
        )?;
        Ok(Some(copy))
    }

    /// The operand in fragments of `side` × `side`, padded to whole blocks of the variant.
    pub(super) fn pack(
        &self,
        operand: Operand<'_>,
        variant: Variant,
        side: usize,
    ) -> Result<Arc<Packed>> {
        let made_for = (operand.window, variant);
        let mut last = lock(&operand.matrix.packed);
        if let Some(packed) = last.take().filter(|packed| packed.made_for == made_for) {
            return Ok(last.insert(packed).clone());
        }
        let Window {
            lines, depth, down, ..
        } = operand.window;
        let padded = lines.next_multiple_of(variant.block_rows.max(variant.block_columns) as usize);
        // Two f16 parts take the room of one f32.
        let bytes = padded * depth.next_multiple_of(side) * operand.matrix.value_bytes();
        let packed = Packed {
            made_for,
            values: self.storage(bytes)?,
            scales: self.storage(padded * size_of::<f32>())?,
        };
        let numbers = [&operand.source()[..], &[lines, depth, down.into(), side]].concat();
        let buffers = [&*operand.matrix.buffer, &packed.values, &packed.scales];
        self.launch(&PACK, &numbers, &buffers, [padded / PACK_LINES, 1])?;
        Ok(last.insert(Arc::new(packed)).clone())
    }
}
