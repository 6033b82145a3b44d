//! Predictions for rows that are left out of a fit, with no new fit.
//!
//! For rows X with weights W, let H = X(CᵀC + λI)⁻¹Xᵀ and let Ŝ be their predictions in the fit.
//! Without them, their predictions are (I − HW)⁻¹(Ŝ − HWS).

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::linalg::solvers::{PartialPivLu, Solve};
use faer::{Accum, Mat, MatMut, MatRef, Par};

use super::block::Block;
use super::factor::Factor;
use super::inverse::Inverse;
use super::labels::Labels;
use super::piece::{Piece, Unit};
use super::problem::{Problem, Query, of_fold};
use super::rows::Rows;
use super::solve::Solver;
use super::statistics::Training;
use crate::Result;

/// What rounding in f64 does to Ŝ − HWS, as a share of Ŝ.
const NOISE: f64 = 1e-14;

/// A solution, and what it was fitted to.
pub struct Fit<'a> {
    labels: Labels<'a>,
    /// Fᵀ. One more row gives a prediction as large as the error that rounding in CᵀC causes.
    mapping: Mat<f64>,
}

impl<'a> Fit<'a> {
    /// The solver's last solution.
    pub fn new(solver: &Solver<'_>, labels: Labels<'a>) -> Self {
        let solution = solver.solution();
        let mut mapping = Mat::zeros(labels.outputs + 1, solution.nrows());
        let (mut outputs, mut error) = mapping.split_at_row_mut(labels.outputs);
        outputs.copy_from(solution.transpose());
        error.copy_from(solver.error_mapping().transpose());
        Self { labels, mapping }
    }
}

/// What leaving out each unit of a piece gives.
#[derive(Default)]
pub struct LeftOut {
    /// A row of Ŝ for each set.
    pub predicted: Vec<f32>,
    /// The squared lengths of the error that rounding causes in them, and of the predictions.
    pub squares: [f64; 2],
    /// For each of the units' queries, its place and the row that stands for it in the whole fit.
    pub asked: Vec<(usize, Vec<f64>)>,
}

impl LeftOut {
    /// An estimate of the relative error.
    pub fn error(&self) -> f64 {
        let [error, predicted] = self.squares;
        (error / predicted.max(f64::MIN_POSITIVE)).sqrt()
    }
}

/// A factorisation, ready to have rows left out of it.
pub struct Downdate<'a> {
    rows: &'a Rows<'a>,
    problem: Problem<'a>,
    factor: &'a Factor<'a>,
    inverse: Option<Inverse<'a>>,
    /// That of CᵀC.
    diagonal: Vec<f64>,
}

impl<'a> Downdate<'a> {
    /// `factor` is that of the `training` statistics.
    pub fn new(
        rows: &'a Rows<'a>,
        problem: Problem<'a>,
        training: Training<'_>,
        factor: &'a Factor<'a>,
    ) -> Self {
        let inverse = match factor {
            Factor::Dense(_) => None,
            Factor::Sparse(pattern, values) => Some(Inverse::new(pattern, values)),
        };
        Self {
            rows,
            problem,
            factor,
            inverse,
            diagonal: Vec::from_iter((0..rows.width()).map(|column| training.gram().last(column))),
        }
    }

    /// What it holds with two fits.
    pub fn bytes(rows: &Rows<'_>, outputs: usize) -> usize {
        let inverse = if rows.is_sparse() {
            3 * Factor::bytes(rows)
        } else {
            0
        };
        inverse + 2 * rows.width() * outputs * size_of::<f64>()
    }

    /// Leaves out each unit in turn, on the calling thread.
    pub fn leave_out(&self, piece: &Piece, fit: &Fit<'_>, queries: &[Query]) -> Result<LeftOut> {
        let tokens: Vec<u32> = piece.sets().map(|set| set[0]).collect();
        let block = Block::read(self.rows, tokens, self.factor, self.inverse.as_ref())?;
        let mut fitted = block.times(fit.mapping.as_ref());
        let mut left = LeftOut::default();
        let mut sets = 0..0;
        for unit in &piece.units {
            sets = sets.end..sets.end + unit.sets.len();
            let predicted = fitted.get_mut(.., sets.clone());
            let rest = self.correct(
                unit,
                (&block, sets.clone()),
                fit.labels,
                predicted,
                &mut left,
            )?;
            let own = of_fold(queries, unit.fold);
            if !own.is_empty() {
                let counts = rest.solve_transpose(counts(unit, queries, own.clone()));
                let sums = block.combine(sets.clone(), counts.as_ref())?;
                let sums = (0..own.len()).map(|query| sums.col_as_slice(query).to_vec());
                left.asked.extend(own.zip(sums));
            }
        }
        Ok(left)
    }

    /// Adds a unit's predictions to `left`, given its rows of a block and its columns of Ŝᵀ. Returns I − HW.
    fn correct(
        &self,
        unit: &Unit,
        (block, own): (&Block<'_>, Range<usize>),
        labels: Labels<'_>,
        mut predicted: MatMut<'_, f64>,
        left: &mut LeftOut,
    ) -> Result<PartialPivLu<f64>> {
        let sets = unit.sets.len();
        let hat = block.hat(own.clone());
        let mut weights = vec![0.0; sets];
        let mut targets = Mat::<f64>::zeros(predicted.nrows(), sets);
        for (place, set) in unit.sets.iter().enumerate() {
            for (&token, vector) in set.iter().zip(labels.targets(set)?.chunks(labels.outputs)) {
                let weight = self.problem.weight(token);
                weights[place] += weight;
                for (sum, &value) in targets.col_as_slice_mut(place).iter_mut().zip(vector) {
                    *sum += weight * f64::from(value);
                }
            }
        }
        let rest = Mat::from_fn(sets, sets, |i, j| {
            f64::from(i == j) - hat[(i, j)] * weights[j]
        });
        let length = |column: MatRef<'_, f64>| {
            let spaces = labels.spaces.iter();
            let squares = spaces.map(|space| column.get(space.clone(), ..).squared_norm_l2());
            squares.sum::<f64>().sqrt()
        };
        let noise = |set| NOISE * length(predicted.as_ref().subcols(set, 1)) / rest[(set, set)];
        let noises: Vec<f64> = (0..sets).map(noise).collect();
        matmul(&mut predicted, Accum::Add, targets, hat, -1.0, Par::Seq);
        let rest = rest.partial_piv_lu();
        rest.solve_in_place(predicted.as_mut().transpose_mut());
        for (set, noise) in noises.into_iter().enumerate() {
            let column = predicted.as_ref().subcols(set, 1);
            // Rounding noise would point to the token's own word, where the true prediction is zero.
            if block.is_isolated(own.start + set, own.clone(), &weights, &self.diagonal) {
                left.predicted
                    .extend(std::iter::repeat_n(0.0, labels.outputs));
                continue;
            }
            left.squares[0] += column[(labels.outputs, 0)].powi(2) + noise.powi(2);
            left.squares[1] += length(column).powi(2);
            let values = column.col(0).iter().take(labels.outputs);
            left.predicted.extend(values.map(|&value| value as f32));
        }
        Ok(rest)
    }
}

/// How many of each set's tokens each of some queries has.
fn counts(unit: &Unit, queries: &[Query], own: Range<usize>) -> Mat<f64> {
    Mat::from_fn(unit.sets.len(), own.len(), |set, query| {
        let tokens = &queries[own.start + query].tokens;
        let asked = |token: &&u32| tokens.binary_search(token).is_ok();
        unit.sets[set].iter().filter(asked).count() as f64
    })
}
