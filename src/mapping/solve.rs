//! Solves one fold's normal equations in f64, and estimates what rounding costs the answer.

use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::accumulate::Labels;
use super::basis::Basis;
use super::factor::Factor;
use super::rows::Rows;
use super::statistics::{Difference, STRIP, Training};

pub struct Solver<'a> {
    basis: &'a Basis,
    labels: Labels<'a>,
    probe: &'a [f64],
    /// What the ridge is multiplied by in each column.
    shares: Vec<f64>,
    pub factor: Factor<'a>,
    solution: Mat<f64>,
}

impl<'a> Solver<'a> {
    pub fn new(rows: &'a Rows<'a>, labels: Labels<'a>, probe: &'a [f64]) -> Self {
        Self {
            basis: &rows.basis,
            labels,
            probe,
            shares: rows.ridge_shares(),
            factor: Factor::new(rows),
            solution: Mat::zeros(rows.width(), labels.outputs),
        }
    }

    /// Whether every training row is zero, the intercept aside.
    pub fn is_blank(&self, training: Training<'_>) -> bool {
        let mut columns = self.shares.iter().enumerate();
        columns.all(|(column, &share)| share == 0.0 || training.gram().last(column) == 0.0)
    }

    /// Returns the error that rounding in CᵀC causes in the training predictions, over their size.
    /// Fails if rounding has left the system without a solution.
    pub fn fit(&mut self, training: Training<'_>, ridge: f64) -> Option<f64> {
        let penalties: Vec<f64> = self.shares.iter().map(|share| ridge * share).collect();
        let miss = self.factor.factorise(training, &penalties, self.probe)?;
        let squares = self.solve(training.right());
        let scored = || self.labels.spaces.iter().cloned().flatten();
        let predicted_square: f64 = scored().map(|column| squares[column]).sum();

        // An error E in G = CᵀC moves the predictions CF by CG⁻¹EF, whose length is |L⁻¹EF| for
        // G = LLᵀ. The probe's entries are ±1, so Ex, scaled to F's entries, stands in for EF.
        let share = |row| {
            if self.basis.is_constant(row) {
                self.shares[row]
            } else {
                1.0
            }
        };
        let shares: Vec<f64> = (0..self.basis.head()).map(share).collect();
        let square = scored().map(|column| self.weighted_square(column, &shares));
        let row_square = square.sum::<f64>() / shares.len().max(1) as f64;
        Some(miss * (row_square / predicted_square.max(f64::MIN_POSITIVE)).sqrt())
    }

    /// F for another CᵀS on the tokens that were fitted last.
    pub fn refit(&mut self, right: Difference<'_>) -> Vec<f32> {
        self.solve(right);
        self.mapping()
    }

    fn solve(&mut self, right: Difference<'_>) -> Vec<f64> {
        right.copy_to(self.solution.as_mut());
        self.factor.solve(self.solution.as_mut())
    }

    /// The last solution.
    pub fn solution(&self) -> MatRef<'_, f64> {
        self.solution.as_ref()
    }

    fn weighted_square(&self, column: usize, weights: &[f64]) -> f64 {
        let values = self.solution.col_as_slice(column).iter().zip(weights);
        values.map(|(f, weight)| f * f * weight).sum()
    }

    /// The last solution, row after row.
    pub fn mapping(&self) -> Vec<f32> {
        let (width, outputs) = self.solution.shape();
        let mut mapping = vec![0.0; width * outputs];
        mapping
            .par_chunks_mut(STRIP * outputs)
            .enumerate()
            .for_each(|(strip, rows)| {
                for column in 0..outputs {
                    let values = &self.solution.col_as_slice(column)[strip * STRIP..];
                    for (row, &value) in rows.chunks_exact_mut(outputs).zip(values) {
                        row[column] = value as f32;
                    }
                }
            });
        mapping
    }
}
