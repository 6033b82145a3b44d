//! Each fold's F, one after the other.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::LEAST_RIDGE;
use super::accumulate::{self, Labels, Sink};
use super::memory::Plan;
use super::rows::{Batch, Rows, for_each_batch};
use super::solve::Solver;
use super::statistics::{Statistics, Sums};
use crate::error::{Error, Result};
use crate::progress::{Progress, Silent};
use crate::random;

/// The relative error in predicted vectors up to which f32 tiles are good enough. It changes about
/// that share of predictions, all of them near ties.
const TOLERANCE: f64 = 5e-4;

/// How CᵀC and CᵀS were multiplied out. They are always summed and solved in f64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Precision {
    /// In f32 tiles on the back end, apart from the tokens that reach the tail.
    F32,
    /// In f64 on the host.
    F64,
}

/// What one fold's training tokens give.
pub struct Mapping {
    /// The fold that was held out.
    pub fold: usize,
    /// F, row after row.
    pub values: Vec<f32>,
    /// For the first fold, F under the control's labels.
    pub control: Option<Vec<f32>>,
}

struct Summed {
    total: Statistics,
    control: Sums,
    /// The statistics of the folds that come next.
    waiting: VecDeque<Statistics>,
}

/// Fits the folds in order.
pub struct Fitter<'a> {
    rows: &'a Rows<'a>,
    labels: Labels<'a>,
    control: Labels<'a>,
    folds: usize,
    plan: Plan,
    ridge: f64,
    probe: Vec<f64>,
    /// The precision that the last pass used.
    pub precision: Precision,
    /// The largest estimate, over the folds, of the relative error that rounding in CᵀC causes in Ŝ.
    pub rounding_error: f64,
    /// The time spent in passes over the rows.
    pub summing: Duration,
    /// The time spent in solving.
    pub solving: Duration,
}

impl<'a> Fitter<'a> {
    /// Nothing is computed until [`Fitter::run`].
    pub fn new(
        rows: &'a Rows<'a>,
        labels: Labels<'a>,
        control: Labels<'a>,
        folds: usize,
        ridge: f64,
        plan: Plan,
    ) -> Self {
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
            labels,
            control,
            folds,
            plan,
            ridge: ridge.max(LEAST_RIDGE),
            probe: (0..rows.width()).map(sign).collect(),
            precision: if all_rotated {
                Precision::F64
            } else {
                Precision::F32
            },
            rounding_error: 0.0,
            summing: Duration::ZERO,
            solving: Duration::ZERO,
        }
    }

    /// Hands each fold's mapping to `take`. The statistics are freed before the last one.
    pub fn run(
        &mut self,
        progress: &dyn Progress,
        mut take: impl FnMut(Mapping) -> Result<()>,
    ) -> Result<()> {
        let probe = self.probe.clone();
        let mut summed = self.sum_all(0, progress)?;
        let mut solver = Solver::new(&self.rows.basis, self.ridge, &probe);
        let mut fold = 0;
        let last = loop {
            let Some(held_out) = summed.waiting.pop_front() else {
                summed.waiting = self.sum(fold, None, &Silent)?;
                continue;
            };
            let start = Instant::now();
            let good = |error: f64| self.precision == Precision::F64 || error <= TOLERANCE;
            let solution = solver
                .fit(&summed.total, &held_out)
                .filter(|solution| good(solution.error));
            drop(held_out);
            let control = (fold == 0 && solution.is_some()).then(|| solver.refit(&summed.control));
            self.solving += start.elapsed();
            let Some(solution) = solution else {
                if self.precision == Precision::F64 {
                    let problem = "the forms are too nearly collinear to solve for; raise --ridge";
                    return Err(Error::Unusable(problem.into()));
                }
                self.precision = Precision::F64;
                drop(summed);
                summed = self.sum_all(fold, progress)?;
                continue;
            };
            self.rounding_error = self.rounding_error.max(solution.error);
            progress.advance(1);
            let mapping = Mapping {
                fold,
                values: solution.mapping,
                control,
            };
            fold += 1;
            if fold == self.folds {
                break mapping;
            }
            take(mapping)?;
        };
        drop((summed, solver));
        take(last)
    }

    /// One pass over all rows, for the total, the control and the folds from `first` that fit.
    fn sum_all(&mut self, first: usize, progress: &dyn Progress) -> Result<Summed> {
        let name = match self.precision {
            Precision::F32 => "Summing CᵀC and CᵀS",
            Precision::F64 => "Summing CᵀC and CᵀS in f64",
        };
        progress.stage(name, self.rows.batches().iter().map(cost).sum());
        let total = Statistics::zeros(self.rows.width(), self.labels.outputs);
        let control = Sums::zeros(self.rows.width(), |_| self.control.outputs);
        let waiting = self.sum(first, Some((&total, &control)), progress)?;
        waiting.iter().for_each(|fold| total.add(fold));
        progress.stage("Solving", (self.folds - first) as u64);
        Ok(Summed {
            total,
            control,
            waiting,
        })
    }

    /// Returns the statistics of the folds from `first` that fit in memory. With `rest`, the other
    /// folds are added to its total, and the first fold's training tokens to its control.
    fn sum(
        &mut self,
        first: usize,
        rest: Option<(&Statistics, &Sums)>,
        progress: &dyn Progress,
    ) -> Result<VecDeque<Statistics>> {
        let start = Instant::now();
        let kept: Range<usize> = first..self.folds.min(first + self.plan.statistics);
        let folds: VecDeque<_> = kept
            .clone()
            .map(|_| Statistics::zeros(self.rows.width(), self.labels.outputs))
            .collect();
        let wanted = |batch: &&Batch| rest.is_some() || kept.contains(&batch.fold);
        let batches: Vec<_> = self.rows.batches().iter().filter(wanted).collect();
        for_each_batch(&batches, self.plan.workers, |batch| {
            let statistics = match rest {
                Some((total, _)) if !kept.contains(&batch.fold) => total,
                _ => &folds[batch.fold - first],
            };
            let mut rights = vec![(self.labels, &statistics.right)];
            if first == 0 && batch.fold != 0 {
                rights.extend(rest.map(|(_, control)| (self.control, control)));
            }
            let sink = Sink {
                statistics,
                rights,
                probe: &self.probe,
            };
            // Few tokens reach the tail, so f32 rounding there would swamp a small ridge.
            if batch.rotated || self.precision == Precision::F64 {
                accumulate::on_host(self.rows, batch, &sink)?;
            } else {
                accumulate::on_device(self.rows, batch, &sink)?;
            }
            progress.advance(cost(batch));
            Ok(())
        })?;
        self.summing += start.elapsed();
        Ok(folds)
    }
}

fn cost(batch: &Batch) -> u64 {
    (batch.tokens.len() * batch.width) as u64 * batch.width as u64
}
