//! Solves one fold's normal equations in f64, and estimates what f32 tiles cost the answer.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{
    LltParams, cholesky_in_place, cholesky_in_place_scratch,
};
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::{Mat, MatMut, MatRef, Par, Spec};
use rayon::prelude::*;

use super::basis::Basis;
use super::statistics::{Statistics, Sums};

/// Rows that are transposed together, so that whole cache lines are read.
const STRIP: usize = 32;
/// A fifth faster than faer's default at several thousand columns.
const CHOLESKY_BLOCK: usize = 384;

pub struct Solver<'a> {
    basis: &'a Basis,
    ridge: f64,
    probe: &'a [f64],
    /// Reused by all folds, as touching so much new memory is slow.
    factor: Mat<f64>,
}

pub struct Solution {
    /// F, row after row.
    pub mapping: Vec<f32>,
    /// The error that rounding in CᵀC causes in the training predictions, over their size.
    pub error: f64,
}

impl<'a> Solver<'a> {
    pub fn new(basis: &'a Basis, ridge: f64, probe: &'a [f64]) -> Self {
        Self {
            basis,
            ridge,
            probe,
            factor: Mat::zeros(probe.len(), probe.len()),
        }
    }

    /// Fits the tokens of `total` that are not in `held_out`. Fails if the system is not positive
    /// definite, which only rounding can cause.
    pub fn fit(&mut self, total: &Statistics, held_out: &Statistics) -> Option<Solution> {
        let (width, par) = (self.probe.len(), Par::rayon(0));
        subtract(self.factor.as_mut(), &total.gram, Some(&held_out.gram));
        let mut miss = symmetric_product(self.factor.as_ref(), self.probe);
        let (all, held) = (total.probed.row(0), held_out.probed.row(0));
        for column in 0..width {
            miss[(column, 0)] -= all[column] - held[column];
            self.factor[(column, column)] += self.ridge * self.basis.ridge_share(column);
        }
        let mut settings = Spec::<LltParams, f64>::default();
        settings.block_size = CHOLESKY_BLOCK;
        let mut scratch = MemBuffer::new(cholesky_in_place_scratch::<f64>(width, par, settings));
        let stack = MemStack::new(&mut scratch);
        cholesky_in_place(
            self.factor.as_mut(),
            Default::default(),
            par,
            stack,
            settings,
        )
        .ok()?;

        // An error E in G = CᵀC moves the predictions CF by CG⁻¹EF, whose length is |L⁻¹EF| for
        // G = LLᵀ. The probe's entries are ±1, so Ex, scaled to F's entries, stands in for EF.
        let (mapping, predicted_square) = self.solve(&total.right, Some(&held_out.right));
        solve_lower_triangular_in_place(self.factor.as_ref(), miss.as_mut(), par);
        let rows = mapping
            .chunks(mapping.len() / width)
            .enumerate()
            .take(self.basis.head());
        let square = |(column, row): (usize, &[f32])| {
            row.iter().map(|&f| f64::from(f).powi(2)).sum::<f64>() * self.basis.ridge_share(column)
        };
        let row_square = rows.map(square).sum::<f64>() / self.basis.head().max(1) as f64;
        let error = miss.norm_l2() * (row_square / predicted_square.max(f64::MIN_POSITIVE)).sqrt();
        Some(Solution { mapping, error })
    }

    /// F for another CᵀS on the tokens that were fitted last.
    pub fn refit(&self, right: &Sums) -> Vec<f32> {
        self.solve(right, None).0
    }

    /// Returns F and |LᵀF|², which is |CF|² but for the ridge.
    fn solve(&self, right: &Sums, held_out: Option<&Sums>) -> (Vec<f32>, f64) {
        let outputs = right.row(0).len();
        let mut solution = Mat::zeros(self.probe.len(), outputs);
        subtract(solution.as_mut(), right, held_out);
        solve_lower_triangular_in_place(self.factor.as_ref(), solution.as_mut(), Par::rayon(0));
        let predicted_square = solution.squared_norm_l2();
        solve_upper_triangular_in_place(self.factor.transpose(), solution.as_mut(), Par::rayon(0));
        let mut mapping = vec![0.0; self.probe.len() * outputs];
        mapping
            .par_chunks_mut(STRIP * outputs)
            .enumerate()
            .for_each(|(strip, rows)| {
                for column in 0..outputs {
                    let values = &solution.col_as_slice(column)[strip * STRIP..];
                    for (row, &value) in rows.chunks_exact_mut(outputs).zip(values) {
                        row[column] = value as f32;
                    }
                }
            });
        (mapping, predicted_square)
    }
}

/// Sets `out` to `total` less `part`, where they have values, and leaves anything in the rest.
fn subtract(out: MatMut<'_, f64>, total: &Sums, part: Option<&Sums>) {
    out.par_row_chunks_mut(STRIP)
        .enumerate()
        .for_each(|(strip, out)| {
            let first = strip * STRIP;
            let (rows, columns) = (out.nrows(), total.row(first + out.nrows() - 1).len());
            let mut differences = vec![0.0; rows * columns];
            for (row, differences) in (first..).zip(differences.chunks_exact_mut(columns)) {
                let total = total.row(row);
                differences[..total.len()].copy_from_slice(&total);
                if let Some(part) = part {
                    differences
                        .iter_mut()
                        .zip(&*part.row(row))
                        .for_each(|(value, part)| *value -= part);
                }
            }
            out.subcols_mut(0, columns)
                .copy_from(MatRef::from_row_major_slice(&differences, rows, columns));
        });
}

/// Gx, from the lower triangle of G.
fn symmetric_product(lower: MatRef<'_, f64>, x: &[f64]) -> Mat<f64> {
    let x = faer::ColRef::from_slice(x);
    let both_ways = |mut product: Mat<f64>, column: usize| {
        product[(column, 0)] += lower.get(column.., column).transpose() * x.get(column..);
        faer::zip!(
            product.get_mut(column + 1.., 0),
            lower.get(column + 1.., column)
        )
        .for_each(|faer::unzip!(sum, value)| *sum += *value * x[column]);
        product
    };
    let zeros = || Mat::zeros(x.nrows(), 1);
    (0..x.nrows())
        .into_par_iter()
        .fold(zeros, both_ways)
        .reduce(zeros, |a, b| a + b)
}
