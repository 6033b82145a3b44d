//! The fits of a cross-validation: one for each fold, or one that all folds are taken out of.

mod downdates;
mod on_device;
mod refits;
mod ridges;
mod summing;

use std::time::{Duration, Instant};

use serde::Serialize;

pub use downdates::HeldOut;

use super::influence::Influence;
use super::memory::Plan;
use super::penalty::ChosenRidge;
use super::problem::{Penalty, Problem};
use super::product::Weights;
use super::rows::Rows;
use super::solve::Solver;
use super::statistics::Training;
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::base::random;
use ridges::FoldWeights;
use summing::{Summed, Wanted};

/// The relative error in predicted vectors up to which a fit is good enough. It changes about
/// that share of predictions, all of them near ties.
const TOLERANCE: f64 = 5e-4;
/// If all of F is smaller, f32 has lost its digits.
const SMALLEST_WEIGHT: f32 = 1e-30;

/// How CᵀC and CᵀS were multiplied out. They are always summed and solved in f64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// In f32 tiles on the back end, apart from the tokens that reach the tail.
    F32,
    /// In f64 on the host.
    F64,
}

/// What some training tokens give.
pub struct Mapping {
    /// The fold that was held out, if one was.
    pub fold: Option<usize>,
    /// F.
    pub values: Weights,
    /// For the first mapping, F under the control's labels.
    pub control: Option<Weights>,
}

/// Fits the folds.
pub struct Fitter<'a> {
    rows: &'a Rows<'a>,
    problem: Problem<'a>,
    plan: Plan,
    probe: Vec<f64>,
    weights: FoldWeights,
    /// The choice for each group of folds, for weights that are shares of the largest of all.
    tuned: Vec<ChosenRidge>,
    /// What is known so far of the queries.
    pub influence: Influence<'a>,
    /// The precision that the last pass used.
    pub precision: Precision,
    /// The largest estimate, over the folds, of the relative error that rounding in CᵀC causes in Ŝ.
    pub rounding_error: f64,
    /// How many folds the back end has solved, and not the host.
    pub solved_on_device: usize,
    /// The time spent in passes over the rows.
    pub summing: Duration,
    /// The time spent in solving.
    pub solving: Duration,
}

impl<'a> Fitter<'a> {
    /// Nothing is computed until [`Fitter::refit`] or [`Fitter::downdate`].
    pub fn new(rows: &'a Rows<'a>, problem: Problem<'a>, plan: Plan) -> Self {
        let sign = |column: usize| {
            if random::key(0, "probe", (column as u64).to_le_bytes()) & 1 == 0 {
                1.0
            } else {
                -1.0
            }
        };
        let all_rotated = rows.batches().iter().all(|batch| batch.rotated);
        Self {
            rows,
            problem,
            plan,
            influence: Influence::new(rows, problem),
            weights: FoldWeights::new(&problem),
            tuned: Vec::new(),
            probe: (0..rows.width()).map(sign).collect(),
            precision: if all_rotated || rows.is_sparse() {
                Precision::F64
            } else {
                Precision::F32
            },
            rounding_error: 0.0,
            solved_on_device: 0,
            summing: Duration::ZERO,
            solving: Duration::ZERO,
        }
    }

    /// Changes to f64, unless that has been done and is not enough.
    fn refine(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.precision, Precision::F64) == Precision::F64 {
            let problem = "the forms are so nearly collinear that rounding would decide the \
                           predictions; raise --ridge";
            return Err(Error::Unusable(problem.into()));
        }
        Ok(())
    }

    /// Makes a pass over the rows, and chooses the ridges if that is still to be done.
    fn prepare(
        &mut self,
        wanted: &Wanted,
        solver: &mut Solver<'_>,
        progress: &dyn Progress,
    ) -> Result<Summed> {
        loop {
            let tuning = match self.problem.penalty {
                Penalty::Chosen(tuning) if self.tuned.is_empty() => Some(tuning),
                _ => None,
            };
            let groups = tuning.map_or(0, |it| it.groups.len());
            let (summed, groups) = self.sum_all(wanted, groups, progress)?;
            let start = Instant::now();
            let tuned =
                tuning.map(|tuning| self.tune(tuning, solver, &summed.total, &groups, progress));
            self.solving += start.elapsed();
            if tuned.transpose()?.unwrap_or(true) {
                return Ok(summed);
            }
            self.refine()?;
        }
    }

    /// F with a fold's ridge and the estimate of its error, unless these statistics are too rough for it.
    fn solve(
        &self,
        solver: &mut Solver<'_>,
        training: Training<'_>,
        fold: usize,
    ) -> Result<Option<(Vec<f32>, f64)>> {
        let penalty = self.penalty(fold)?;
        if solver.is_blank(training) {
            return Err(Error::Unusable(format!(
                "all training rows of fold {} are zero, or all the same; check the features",
                fold + 1
            )));
        }
        let error = solver.fit(training, penalty)?;
        let Some(error) = error.filter(|&error| error <= TOLERANCE || self.rows.backend.is_null())
        else {
            return Ok(None);
        };
        let mapping = solver.mapping();
        if mapping.iter().all(|f| f.abs() < SMALLEST_WEIGHT) {
            let problem = "the ridge is so large beside the forms that nothing is predicted; \
                           lower --ridge, or give --ridge auto";
            return Err(Error::Unusable(problem.into()));
        }
        Ok(Some((mapping, error)))
    }
}
