//! AᵀA and AᵀB.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Mat, MatMut, MatRef, Par};

use super::scores::row;
use crate::simd::vectorised;

/// The rows of A in one f32 chain of sums. Rounding errors grow with its length.
const DEPTH: usize = 256;
/// The columns of B that stay in cache while A passes.
const BLOCK: usize = 384;

pub fn gram(out: MatMut<'_, f32>, a: MatRef<'_, f32>) {
    product(out, a, a, true);
}

pub fn cross(out: MatMut<'_, f32>, a: MatRef<'_, f32>, b: MatRef<'_, f32>) {
    product(out, a, b, false);
}

fn product(mut out: MatMut<'_, f32>, a: MatRef<'_, f32>, b: MatRef<'_, f32>, lower: bool) {
    // faer reads A in place, a column at a time, which is slow unless the columns are contiguous.
    // The padding keeps them from competing for the same cache lines.
    let mut columns = Mat::zeros(DEPTH.min(a.nrows()) + 16, a.ncols());
    for top in (0..a.nrows()).step_by(DEPTH) {
        let rows = top..a.nrows().min(top + DEPTH);
        let accum = if top == 0 { Accum::Replace } else { Accum::Add };
        let mut a = a.get(rows.clone(), ..).transpose();
        if a.row_stride() == 1 {
            transpose(&mut columns, a.transpose());
            a = columns.get(..rows.len(), ..).transpose();
        }
        for left in (0..b.ncols()).step_by(BLOCK) {
            let block = left..b.ncols().min(left + BLOCK);
            let (mut out, b) = (
                out.as_mut().get_mut(.., block.clone()),
                b.get(rows.clone(), block.clone()),
            );
            if lower {
                let (full, lower) = (BlockStructure::Rectangular, BlockStructure::TriangularLower);
                let diagonal = out.as_mut().get_mut(block.clone(), ..);
                triangular::matmul(
                    diagonal,
                    lower,
                    accum,
                    a.get(block.clone(), ..),
                    full,
                    b,
                    full,
                    1.0,
                    Par::Seq,
                );
            }
            let below = if lower { block.end } else { 0 };
            matmul(
                out.get_mut(below.., ..),
                accum,
                a.get(below.., ..),
                b,
                1.0,
                Par::Seq,
            );
        }
    }
}

/// Copies row-major `rows` to the top of `columns` in squares, so that whole cache lines move.
fn transpose(columns: &mut Mat<f32>, rows: MatRef<'_, f32>) {
    const SIDE: usize = 16;
    let (height, width) = (rows.nrows() / SIDE * SIDE, rows.ncols() / SIDE * SIDE);
    vectorised(
        #[inline(always)]
        || {
            for top in (0..height).step_by(SIDE) {
                let band: [_; SIDE] =
                    std::array::from_fn(|index| row(rows, top + index).as_chunks::<SIDE>().0);
                for square in 0..width / SIDE {
                    let values = band.map(|row| row[square]);
                    for offset in 0..SIDE {
                        let column =
                            &mut columns.col_as_slice_mut(square * SIDE + offset)[top..top + SIDE];
                        column
                            .iter_mut()
                            .zip(&values)
                            .for_each(|(out, row)| *out = row[offset]);
                    }
                }
            }
        },
    );
    columns
        .get_mut(..height, width..)
        .copy_from(rows.get(..height, width..));
    columns
        .get_mut(height..rows.nrows(), ..)
        .copy_from(rows.get(height.., ..));
}
