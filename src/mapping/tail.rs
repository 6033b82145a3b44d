//! The chunks that few tokens reach, rotated into the span of those tokens.
//!
//! A ridge fit sees rows only through their dot products, so the m tails T may be replaced by any L
//! with LLᵀ = TTᵀ, which has at most m columns. One long token then adds one column and not
//! thousands. With no slots at all this is the dual form. No label is used, so nothing leaks from
//! the held-out tokens.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt_pivoting::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, MatRef, Par};
use half::f16;
use half::slice::HalfFloatSliceExt;

use super::basis::ALIGN;
use crate::error::{Error, Result};
use crate::store::Store;

#[derive(Default)]
pub struct Tail {
    /// The columns that the tail takes.
    pub width: usize,
    /// The rotated tails by store row. Trailing zeros are left off.
    rows: std::collections::HashMap<u32, Vec<f64>>,
}

impl Tail {
    /// Rotates all chunks but the first `slots` of the store's rows `long`.
    pub fn new(store: &Store, mut long: Vec<u32>, slots: usize) -> Result<Self> {
        long.sort_by_key(|&row| std::cmp::Reverse(store.tokens()[row as usize].chunks));
        let mut factor = dot_products(store, &long, slots)?;
        let size = long.len();
        if (0..size).all(|i| factor[(i, i)] == 0.0) {
            let rows = long.into_iter().map(|row| (row, Vec::new())).collect();
            return Ok(Self { width: 0, rows });
        }
        // Pivoting finds the rank, which repeated recordings lower.
        let (mut order, mut inverse) = (vec![0_usize; size], vec![0; size]);
        let par = Par::rayon(0);
        let mut scratch = MemBuffer::new(cholesky_in_place_scratch::<usize, f64>(
            size,
            par,
            Default::default(),
        ));
        let stack = MemStack::new(&mut scratch);
        let (found, _) = cholesky_in_place(
            factor.as_mut(),
            &mut order,
            &mut inverse,
            par,
            stack,
            Default::default(),
        )
        .map_err(|_| Error::Unusable("the store holds values that are not numbers".into()))?;
        let row = |(place, &token): (usize, &usize)| {
            (
                long[token],
                (0..found.rank.min(place + 1))
                    .map(|j| factor[(place, j)])
                    .collect(),
            )
        };
        let rows = order.iter().enumerate().map(row).collect();
        Ok(Self {
            width: found.rank.next_multiple_of(ALIGN),
            rows,
        })
    }

    /// The start of a long token's rotated tail. The rest is zeros.
    pub fn row(&self, row: u32) -> &[f64] {
        &self.rows[&row]
    }

    pub fn bytes(&self) -> usize {
        self.rows.values().map(|row| size_of_val(&row[..])).sum()
    }
}

/// The lower triangle of TTᵀ, summed a chunk at a time over the tokens that reach it. `long` is
/// sorted with the longest first.
fn dot_products(store: &Store, long: &[u32], slots: usize) -> Result<Mat<f64>> {
    let width = store.forms().chunk_width();
    let read = |&row: &u32| {
        let mut values = vec![f16::ZERO; store.row_width(row as usize)];
        store.read_row(row as usize, &mut values)?;
        Ok(values.split_off(slots * width))
    };
    let tails: Vec<Vec<f16>> = long.iter().map(read).collect::<Result<_>>()?;
    let mut products = Mat::zeros(long.len(), long.len());
    let mut values = vec![0.0; long.len() * width];
    for start in (0..tails.first().map_or(0, Vec::len)).step_by(width) {
        let reach = tails.partition_point(|tail| tail.len() > start);
        for (tail, values) in tails[..reach].iter().zip(values.chunks_mut(width)) {
            tail[start..start + width].convert_to_f64_slice(values);
        }
        let chunk = MatRef::from_row_major_slice(&values[..reach * width], reach, width);
        let (full, lower) = (BlockStructure::Rectangular, BlockStructure::TriangularLower);
        let sum = products.submatrix_mut(0, 0, reach, reach);
        matmul(
            sum,
            lower,
            Accum::Add,
            chunk,
            full,
            chunk.transpose(),
            full,
            1.0,
            Par::rayon(0),
        );
    }
    Ok(products)
}
