//! The chunks that few tokens reach, rotated into the span of those tokens.
//!
//! A ridge fit sees rows only through their dot products, so the m tails T may be replaced by any L
//! with LLᵀ = TTᵀ, which has at most m columns. One long token then adds one column and not
//! thousands. With no slots at all this is the dual form. No label is used, so nothing leaks from
//! the held-out tokens.

use std::collections::HashMap;
use std::ops::Range;

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt_pivoting::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::linalg::triangular_solve::solve_upper_triangular_in_place;
use faer::{Accum, Mat, MatMut, Par};

use super::basis::{ALIGN, Basis};
use crate::error::{Error, Result};
use crate::memory::Budget;
use crate::store::Store;

/// The most values of T that are held at a time, in each of two blocks.
const BLOCK_VALUES: usize = 4_000_000;

#[derive(Default)]
pub struct Tail {
    /// The columns that the tail takes.
    pub width: usize,
    /// The rotated tails by store row. Trailing zeros are left off.
    rows: HashMap<u32, Vec<f64>>,
    /// The store rows whose tails span all others. Their rotated tails make a triangle.
    pivots: Vec<u32>,
}

impl Tail {
    /// Rotates the chunks of the store's rows `long` that have no slot in the basis.
    pub fn new(store: &Store, mut long: Vec<u32>, basis: &Basis, memory: Budget) -> Result<Self> {
        let size = long.len();
        super::memory::check_tail(store, size, memory)?;
        long.sort_by_key(|&row| std::cmp::Reverse(store.tokens()[row as usize].chunks));
        let mut factor = Tails { store, basis }.dot_products(&long)?;
        if (0..size).all(|i| factor[(i, i)] == 0.0) {
            return Ok(Self {
                rows: long.into_iter().map(|row| (row, Vec::new())).collect(),
                ..Self::default()
            });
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
        .map_err(|_| {
            let problem = "the store holds values that are not numbers; extract or import it again";
            Error::Unusable(problem.into())
        })?;
        let row = |(place, &token): (usize, &usize)| {
            (
                long[token],
                (0..found.rank.min(place + 1))
                    .map(|j| factor[(place, j)])
                    .collect(),
            )
        };
        Ok(Self {
            width: found.rank.next_multiple_of(ALIGN),
            rows: order.iter().enumerate().map(row).collect(),
            pivots: order[..found.rank].iter().map(|&i| long[i]).collect(),
        })
    }

    /// Whether no token has a tail.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The start of a token's rotated tail. The rest is zeros.
    pub fn row(&self, row: u32) -> &[f64] {
        self.rows.get(&row).map_or(&[], Vec::as_slice)
    }

    pub fn bytes(&self) -> usize {
        self.rows.values().map(|row| size_of_val(&row[..])).sum()
    }

    /// Takes the tail's rows of F back to the store's columns: TᵀL⁻ᵀF, over the pivots.
    pub fn unrotate(
        &self,
        store: &Store,
        basis: &Basis,
        mapping: &[f32],
        outputs: usize,
    ) -> Result<Vec<f64>> {
        let (tails, rank) = (Tails { store, basis }, self.pivots.len());
        let mut upper = Mat::zeros(rank, rank);
        for (place, &pivot) in self.pivots.iter().enumerate() {
            upper.col_as_slice_mut(place)[..=place].copy_from_slice(self.row(pivot));
        }
        let mut weights = Mat::from_fn(rank, outputs, |i, j| mapping[i * outputs + j].into());
        solve_upper_triangular_in_place(upper.as_ref(), weights.as_mut(), Par::rayon(0));
        let mut order: Vec<usize> = (0..rank).collect();
        order.sort_by_key(|&place| std::cmp::Reverse(tails.length(self.pivots[place])));
        let long: Vec<u32> = order.iter().map(|&place| self.pivots[place]).collect();
        let columns = long.first().map_or(0, |&row| tails.length(row));
        let mut stored = vec![0.0; columns * outputs];
        for block in tails.blocks(&long) {
            let values = tails.read(&long[block.clone()])?;
            let weight = |i, j| weights[(order[block.start + i], j)] * basis.tail_scale;
            let weights = Mat::from_fn(block.len(), outputs, weight);
            let out = MatMut::from_row_major_slice_mut(&mut stored, columns, outputs);
            let out = out.subrows_mut(0, values.nrows());
            faer::linalg::matmul::matmul(out, Accum::Add, values, weights, 1.0, Par::rayon(0));
        }
        Ok(stored)
    }
}

/// T, read from the store a block at a time. Rows come sorted, with the longest first.
struct Tails<'a> {
    store: &'a Store,
    basis: &'a Basis,
}

impl Tails<'_> {
    fn length(&self, row: u32) -> usize {
        self.store.row_width(row as usize) - self.basis.slots * self.basis.chunk_width
    }

    /// Runs of tails of one length.
    fn blocks(&self, long: &[u32]) -> Vec<Range<usize>> {
        let mut blocks: Vec<Range<usize>> = Vec::new();
        for alike in long.chunk_by(|&a, &b| self.length(a) == self.length(b)) {
            for block in alike.chunks((BLOCK_VALUES / self.length(alike[0])).max(1)) {
                let start = blocks.last().map_or(0, |last| last.end);
                blocks.push(start..start + block.len());
            }
        }
        blocks
    }

    /// A column for each tail of a block.
    fn read(&self, block: &[u32]) -> Result<Mat<f64>> {
        let mut values = Mat::zeros(self.length(block[0]), block.len());
        let mut stored = vec![0.0; self.store.row_width(block[0] as usize)];
        for (index, &row) in block.iter().enumerate() {
            self.store.read_values(row as usize, &mut stored)?;
            let pairs = values.col_as_slice_mut(index).iter_mut().rev();
            let pairs = pairs.zip(stored.iter().rev());
            pairs.for_each(|(out, value)| *out = value * self.basis.tail_scale);
        }
        Ok(values)
    }

    /// The lower triangle of TTᵀ.
    fn dot_products(&self, long: &[u32]) -> Result<Mat<f64>> {
        let mut products = Mat::zeros(long.len(), long.len());
        let (blocks, full) = (self.blocks(long), BlockStructure::Rectangular);
        for (index, across) in blocks.iter().enumerate() {
            let longer = self.read(&long[across.clone()])?;
            let mut multiply = |down: &Range<usize>, shorter: &Mat<f64>, part| {
                let out = products.get_mut(down.clone(), across.clone());
                let (a, b) = (shorter.transpose(), longer.subrows(0, shorter.nrows()));
                matmul(
                    out,
                    part,
                    Accum::Replace,
                    a,
                    full,
                    b,
                    full,
                    1.0,
                    Par::rayon(0),
                );
            };
            multiply(across, &longer, BlockStructure::TriangularLower);
            for down in &blocks[index + 1..] {
                multiply(down, &self.read(&long[down.clone()])?, full);
            }
        }
        Ok(products)
    }
}
