//! The operands of a product, and their preparation for a variant.

use std::ops::Range;
use std::sync::Arc;

use half::f16;

use super::layout::{LaidOut, Packing, WORD, Window, stride};
use super::matrix::Matrix;
use super::shader::Kernel;
use super::{Gpu, Variant};
use crate::Result;
use crate::backend::Columns;

/// The lines or rows that one workgroup lays out, and the threads for each.
pub(super) const LINES: (&str, usize) = ("LINES", 8);
pub(super) const LANES: (&str, usize) = ("LANES", 32);

/// The numbers of every kernel that lays an operand out.
pub(super) const LAYOUT_NUMBERS: &[&str] = &[
    "source_first",
    "source_stride",
    "source_half",
    "lines",
    "depth",
    "down",
    "stride",
    "fragment",
    "padded",
    "parts",
    "single",
];

pub(super) const ALIGN: Kernel = Kernel {
    name: "align",
    files: &["product/source", "product/align", "product/lay_out"],
    constants: &[LINES, LANES],
    numbers: &[LAYOUT_NUMBERS],
    ..Kernel::PLAIN
};

pub(super) const PACK: Kernel = Kernel {
    name: "pack",
    files: &["product/source", "product/pack", "product/lay_out"],
    ..ALIGN
};

/// Part of a matrix, seen as lines of equal depth: the vectors whose dot products are taken.
#[derive(Clone, Copy)]
pub(super) struct Operand<'a> {
    pub matrix: &'a Matrix,
    pub window: Window,
}

/// An operand as a variant reads it: in its own tile, or in a copy.
pub(super) struct Prepared<'a> {
    operand: Operand<'a>,
    copy: Option<Arc<LaidOut>>,
}

impl<'a> Operand<'a> {
    /// Each row is a line.
    pub fn rows(part: Columns<'a>) -> Self {
        let matrix = Matrix::of(part.tile);
        assert_eq!(
            matrix.stride,
            stride(matrix.shape.columns, matrix.is_half())
        );
        Self::whole(matrix).depths(part.first..part.first + part.count)
    }

    /// Each row of a result is a line. It need not be padded, and no kernel may take it.
    pub fn whole(matrix: &'a Matrix) -> Self {
        let window = Window {
            first: 0,
            lines: matrix.shape.rows,
            depth: matrix.shape.columns,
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
                self.matrix.stride
            };
        self.window.lines = range.len();
        self
    }

    /// Only part of each line.
    pub fn depths(self, range: Range<usize>) -> Self {
        self.transposed().lines(range).transposed()
    }

    fn packing(&self, variant: Variant, rough: bool) -> Option<Packing> {
        let block = variant.block_rows.max(variant.block_columns) as usize;
        variant.fragments.map(|fragments| Packing {
            side: fragments.side as usize,
            padded: self.window.lines.next_multiple_of(block),
            parts: variant.parts(self.matrix.is_half(), rough),
            single: fragments.single,
        })
    }
}

impl Prepared<'_> {
    pub fn window(&self) -> Window {
        self.operand.window
    }

    /// Whether the product is compiled for an f16 operand. An aligned copy is f32.
    pub fn is_half(&self) -> bool {
        let aligned = self.copy.as_ref().is_some_and(|it| it.packing.is_none());
        self.operand.matrix.is_half() && !aligned
    }

    pub fn values(&self) -> &wgpu::Buffer {
        let own = &self.operand.matrix.buffer;
        self.copy.as_ref().map_or(own, |copy| &copy.values)
    }

    pub fn scales(&self) -> Option<&wgpu::Buffer> {
        self.copy.as_ref()?.scales.as_deref()
    }

    /// The lines, the first word and the words a row, as `portable.wgsl` takes them.
    pub fn numbers(&self) -> [usize; 3] {
        let Operand { matrix, window } = self.operand;
        if self.copy.is_some() {
            let [_, stride] = window.aligned();
            return [window.lines, 0, stride * size_of::<f32>() / WORD];
        }
        let words = |values: usize| values * matrix.value_bytes / WORD;
        [window.lines, words(window.first), words(matrix.stride)]
    }
}

impl Gpu {
    /// An operand for a variant's product, which may be `rough`.
    pub(super) fn prepare<'a>(
        &self,
        operand: Operand<'a>,
        variant: Variant,
        rough: bool,
    ) -> Result<Prepared<'a>> {
        let packing = operand.packing(variant, rough);
        let laid_out = |kernel| {
            let prepared = self.room_for(operand, variant, rough)?;
            self.lay_out(kernel, &prepared, &[], &[]).map(|()| prepared)
        };
        if packing.is_none() {
            let start = operand.window.first * operand.matrix.value_bytes;
            if !start.is_multiple_of(WORD) {
                return laid_out(&ALIGN);
            }
            let copy = None;
            return Ok(Prepared { operand, copy });
        }
        let mut last = operand.matrix.packed.lock();
        last.take_if(|copy| copy.window != operand.window || copy.packing != packing);
        if last.is_none() {
            *last = laid_out(&PACK)?.copy;
        }
        let copy = last.clone();
        Ok(Prepared { operand, copy })
    }

    /// A copy of an operand, which [`Gpu::lay_out`] has yet to fill.
    pub(super) fn room_for<'a>(
        &self,
        operand: Operand<'a>,
        variant: Variant,
        rough: bool,
    ) -> Result<Prepared<'a>> {
        let window = operand.window;
        let packing = operand.packing(variant, rough);
        let [rows, stride] = window.aligned();
        let bytes = packing.map_or(rows * stride * size_of::<f32>(), |it| {
            let value = size_of::<f16>() * if it.single { 2 } else { it.parts };
            it.padded * window.depth.next_multiple_of(it.side) * value
        });
        // Each line has a scale and a length.
        let scales = packing.map(|it| self.storage(2 * it.padded * size_of::<f32>()));
        let copy = Some(Arc::new(LaidOut {
            window,
            packing,
            values: self.storage(bytes)?,
            scales: scales.transpose()?,
        }));
        Ok(Prepared { operand, copy })
    }

    /// Fills a copy. The kernel may do more, with further numbers and a second group of buffers.
    pub(super) fn lay_out(
        &self,
        kernel: &Kernel,
        prepared: &Prepared<'_>,
        more_numbers: &[usize],
        more_buffers: &[&wgpu::Buffer],
    ) -> Result<()> {
        let Operand { matrix, window } = prepared.operand;
        let packing = prepared.copy.as_ref().expect("room was made").packing;
        let [rows, stride] = window.aligned();
        let source = [window.first, matrix.stride, matrix.is_half().into()];
        let shape = [window.lines, window.depth, window.down.into(), stride];
        let fragments = packing.map(|it| [it.side, it.padded, it.parts, it.single.into()]);
        let fragments = fragments.unwrap_or_default();
        let numbers = [&source[..], &shape, &fragments, more_numbers].concat();
        let mut buffers = vec![&*matrix.buffer, prepared.values()];
        buffers.extend(prepared.scales());
        let groups = packing.map_or(rows, |it| it.padded).div_ceil(LINES.1);
        self.launch(kernel, &numbers, &[&buffers, more_buffers], [groups, 1])
    }
}
