//! How values lie in a buffer: in padded rows, or in a copy that a product can read.

use half::f16;

use super::memory::Lease;

/// Rows start on a multiple of this many bytes, so that kernels load whole vectors.
pub(super) const WORD: usize = 16;

pub(super) const fn value_bytes(half: bool) -> usize {
    if half {
        size_of::<f16>()
    } else {
        size_of::<f32>()
    }
}

/// The stride of a matrix that kernels may load as whole vectors.
pub(super) const fn stride(columns: usize, half: bool) -> usize {
    columns.next_multiple_of(WORD / value_bytes(half))
}

/// Where some lines of equal depth lie in a matrix.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Window {
    /// The place of the first value, counting the padding of rows.
    pub first: usize,
    pub lines: usize,
    pub depth: usize,
    /// Whether the lines are columns.
    pub down: bool,
}

/// How `pack.wgsl` lays an operand out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Packing {
    pub side: usize,
    /// The lines, up to whole blocks.
    pub padded: usize,
    pub parts: usize,
    pub single: bool,
}

/// A copy of an operand, as `pack.wgsl` or, without a packing, `align.wgsl` lays it out.
pub(super) struct LaidOut {
    pub window: Window,
    pub packing: Option<Packing>,
    pub values: Lease,
    pub scales: Option<Lease>,
}

impl Window {
    /// The rows and the stride of an aligned copy.
    pub fn aligned(self) -> [usize; 2] {
        if self.down {
            [self.depth, stride(self.lines, false)]
        } else {
            [self.lines, stride(self.depth, false)]
        }
    }
}
