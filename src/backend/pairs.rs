//! What both back ends' distance kernels agree on.

use std::ops::Range;

use half::f16;
use half::slice::HalfFloatSliceExt;

/// A squared distance under this share of |a|² + |b|² has lost too many digits to cancellation,
/// and is summed again from differences.
pub(super) const NEAR: f32 = 1.0 / 512.0;

/// Each row's squared length.
pub(super) fn squared_lengths(rows: &[f16], columns: usize) -> Vec<f32> {
    let mut values = vec![0.0; columns];
    let squared = |row: &[f16]| {
        row.convert_to_f32_slice(&mut values);
        faer::ColRef::from_slice(&values).squared_norm_l2()
    };
    rows.chunks_exact(columns).map(squared).collect()
}

/// Sorts distances into groups, for [`Backend::tally`](super::Backend::tally).
#[derive(Clone)]
pub struct Groups<'a> {
    /// Each distance's group, in the distances' order.
    pub labels: &'a [u8],
    /// The groups to tally. Distances in any other are passed over, and may be undefined.
    pub range: Range<u8>,
}

/// One row of what [`Backend::tally`](super::Backend::tally) makes: the moments and the histogram
/// of some of a group's distances.
///
/// The bins are the leading bits of an f32, 32 to an octave, so that they suit any scale. The first
/// and the last also hold all that lies beyond them.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Tally {
    /// The sum of the distances.
    pub sum: f32,
    /// The sum of their squares.
    pub squares: f32,
    /// How many fall in each bin.
    pub counts: [f32; Tally::BINS],
}

impl Tally {
    /// The bins of a histogram, from 2⁻¹² to 2²⁰.
    pub const BINS: usize = 1024;
    /// The columns of a tile of tallies.
    pub const WIDTH: usize = size_of::<Self>() / size_of::<f32>();
    /// How many of an f32's bits lie below those of its bin.
    pub(super) const SHIFT: u32 = 18;
    /// The leading bits of the first bin.
    pub(super) const FIRST: u32 = (1.0f32 / 4096.0).to_bits() >> Self::SHIFT;

    /// The bin of a distance.
    #[inline]
    pub fn bin(distance: f32) -> usize {
        let bin = (distance.to_bits() >> Self::SHIFT).saturating_sub(Self::FIRST);
        (bin as usize).min(Self::BINS - 1)
    }

    /// Where a bin begins, and the one before it ends.
    pub fn edge(bin: usize) -> f32 {
        f32::from_bits((Self::FIRST + bin as u32) << Self::SHIFT)
    }
}
