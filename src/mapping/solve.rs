//! Solves one fold's normal equations in f64, and estimates what f32 tiles cost the answer.

use faer::Mat;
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
    pub factor: Factor<'a>,
    solution: Mat<f64>,
}

pub struct Solution {
    /// F, row after row.
    pub mapping: Vec<f32>,
    /// The error that rounding in CᵀC causes in the training predictions, over their size.
    pub error: f64,
}

/// How well a ridge fits the training tokens, and how freely.
pub struct Trial {
    /// For each space, |S|² − |CF − S|².
    pub explained: Vec<f64>,
    /// The trace of the matrix that takes S to Ŝ.
    pub freedom: f64,
}

impl<'a> Solver<'a> {
    pub fn new(rows: &'a Rows<'a>, labels: Labels<'a>, probe: &'a [f64]) -> Self {
        Self {
            basis: &rows.basis,
            labels,
            probe,
            factor: Factor::new(rows),
            solution: Mat::zeros(rows.width(), labels.outputs),
        }
    }

    fn penalties(&self, ridge: f64) -> Vec<f64> {
        let penalty = |column| ridge * self.basis.ridge_share(column);
        (0..self.probe.len()).map(penalty).collect()
    }

    /// |C|², in the store's own columns.
    pub fn square(&self, training: Training<'_>) -> f64 {
        let square = |column| training.gram().last(column) / self.basis.ridge_share(column);
        (0..self.probe.len()).map(square).sum()
    }

    /// Fails if rounding has left the system without a solution.
    pub fn fit(&mut self, training: Training<'_>, ridge: f64) -> Option<Solution> {
        let penalties = self.penalties(ridge);
        let miss = self.factor.factorise(training, &penalties, self.probe)?;
        let squares = self.solve(training.right());
        let scored = || self.labels.spaces.iter().cloned().flatten();
        let predicted_square: f64 = scored().map(|column| squares[column]).sum();

        // An error E in G = CᵀC moves the predictions CF by CG⁻¹EF, whose length is |L⁻¹EF| for
        // G = LLᵀ. The probe's entries are ±1, so Ex, scaled to F's entries, stands in for EF.
        let share = |row| match self.basis.is_ones(row) {
            true => self.basis.ridge_share(row),
            false => 1.0,
        };
        let shares: Vec<f64> = (0..self.basis.head()).map(share).collect();
        let square = scored().map(|column| self.weighted_square(column, &shares));
        let row_square = square.sum::<f64>() / shares.len().max(1) as f64;
        Some(Solution {
            mapping: self.mapping(),
            error: miss * (row_square / predicted_square.max(f64::MIN_POSITIVE)).sqrt(),
        })
    }

    /// F for another CᵀS on the tokens that were fitted last.
    pub fn refit(&mut self, right: Difference<'_>) -> Vec<f32> {
        self.solve(right);
        self.mapping()
    }

    /// Fails as [`Solver::fit`] does.
    pub fn try_ridge(&mut self, training: Training<'_>, ridge: f64) -> Option<Trial> {
        let penalties = self.penalties(ridge);
        self.factor.factorise(training, &penalties, self.probe)?;
        // As (G + Λ)f = r, the residual |s|² − 2fᵀr + fᵀGf is |s|² − fᵀr − fᵀΛf.
        let products = self.solve(training.right());
        let column = |j: usize| products[j] + self.weighted_square(j, &penalties);
        let space = |space: &std::ops::Range<usize>| space.clone().map(column).sum();
        Some(Trial {
            explained: self.labels.spaces.iter().map(space).collect(),
            freedom: penalties.len() as f64 - self.factor.penalised_columns(&penalties),
        })
    }

    fn solve(&mut self, right: Difference<'_>) -> Vec<f64> {
        right.copy_to(self.solution.as_mut());
        self.factor.solve(self.solution.as_mut())
    }

    fn weighted_square(&self, column: usize, weights: &[f64]) -> f64 {
        let values = self.solution.col_as_slice(column).iter().zip(weights);
        values.map(|(f, weight)| f * f * weight).sum()
    }

    /// The last solution, row after row.
    fn mapping(&self) -> Vec<f32> {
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
