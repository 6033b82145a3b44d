//! δ = cΔ: how far each refit moves a prediction.

use std::ops::Range;

use faer::{MatMut, MatRef};

use super::super::multiply::multiply;
use crate::simd::LANES;

/// A block of rows' δ in one space.
#[derive(Default)]
pub struct Moves {
    /// For each row, `stride` apart: each dimension's value under each refit in turn. At least
    /// [`LANES`] more values follow, so that whole vectors can be loaded.
    pub values: Vec<f32>,
    pub stride: usize,
    /// For each row and refit, the most by which rounding has changed the gap between two scores.
    pub errors: Vec<[f32; LANES]>,
}

/// A way to compute δ.
pub trait Mover: Sync {
    /// Calls `take` with each space and the δ there of `rows`, which are `width` wide.
    fn moves(
        &self,
        rows: &[f32],
        width: usize,
        moves: &mut Moves,
        take: &mut dyn FnMut(usize, &Moves),
    );
}

/// The mappings, as slices.
pub struct Mappings<'a> {
    pub base: &'a [f32],
    pub refits: Vec<&'a [f32]>,
    pub outputs: usize,
    pub spaces: &'a [Range<usize>],
}

impl Mappings<'_> {
    /// The columns of Δ in one space.
    pub fn columns(&self, space: usize) -> usize {
        self.spaces[space].len() * self.refits.len()
    }

    /// Some rows of Δ in one space, with columns as in [`Moves::values`].
    pub fn differences(&self, space: usize, rows: Range<usize>) -> Vec<f32> {
        let mut out = vec![0.0; rows.len() * self.columns(space)];
        for (row, out) in rows.zip(out.chunks_exact_mut(self.columns(space))) {
            let start = row * self.outputs + self.spaces[space].start;
            for (lane, refit) in self.refits.iter().enumerate() {
                let pairs = refit[start..].iter().zip(&self.base[start..]);
                for (out, (refit, base)) in out.chunks_exact_mut(self.refits.len()).zip(pairs) {
                    out[lane] = refit - base;
                }
            }
        }
        out
    }
}

/// δ in f32, for any CPU.
pub struct FloatMover {
    differences: Vec<Vec<f32>>,
    width: usize,
}

impl FloatMover {
    pub fn new(mappings: &Mappings<'_>, width: usize) -> Self {
        let differences =
            (0..mappings.spaces.len()).map(|space| mappings.differences(space, 0..width));
        Self {
            differences: differences.collect(),
            width,
        }
    }
}

impl Mover for FloatMover {
    fn moves(
        &self,
        rows: &[f32],
        width: usize,
        moves: &mut Moves,
        take: &mut dyn FnMut(usize, &Moves),
    ) {
        let count = rows.len() / width;
        moves.errors = vec![[0.0; LANES]; count];
        for (space, differences) in self.differences.iter().enumerate() {
            let columns = differences.len() / self.width;
            moves.values.resize(count * columns + LANES, 0.0);
            moves.stride = columns;
            let out = &mut moves.values[..count * columns];
            let out = MatMut::from_row_major_slice_mut(out, count, columns);
            let differences = &differences[..width * columns];
            let differences = MatRef::from_row_major_slice(differences, width, columns);
            multiply(
                out,
                MatRef::from_row_major_slice(rows, count, width),
                [differences],
            );
            take(space, moves);
        }
    }
}
