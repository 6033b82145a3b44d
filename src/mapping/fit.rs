//! Each fold's F, one after the other.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::accumulate::{self, Labels, Sink};
use super::batch::{Batch, for_each_batch};
use super::influence::{Influence, Query};
use super::memory::Plan;
use super::ridge::{ChosenRidge, Ridge, Search};
use super::rows::Rows;
use super::solve::{Solution, Solver};
use super::statistics::{Difference, Statistics, Sums, Training};
use crate::error::{Error, Result};
use crate::progress::{Progress, Silent};
use crate::random;

/// The relative error in predicted vectors up to which f32 tiles are good enough. It changes about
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

/// What is fitted.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    /// S.
    pub labels: Labels<'a>,
    /// Each token's word in the control, if there is one.
    pub control: Option<&'a [u32]>,
    /// Each token's weight, from 0 to 1, unless all are 1.
    pub weights: Option<&'a [f64]>,
    /// How many folds. One that holds out no token is a fit to all.
    pub folds: usize,
    /// λ.
    pub ridge: Ridge,
    /// The held-out tokens for which the words' weights are wanted, in the order of their folds.
    pub queries: &'a [Query],
}

impl Problem<'_> {
    pub(super) fn weight(&self, token: u32) -> f64 {
        self.weights.map_or(1.0, |weights| weights[token as usize])
    }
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
    control: Option<Sums>,
    /// The statistics of the folds that come next.
    waiting: VecDeque<Statistics>,
}

/// Fits the folds in order.
pub struct Fitter<'a> {
    rows: &'a Rows<'a>,
    problem: Problem<'a>,
    plan: Plan,
    probe: Vec<f64>,
    /// What is known so far of the queries.
    pub influence: Influence<'a>,
    /// The ridge of each fold so far.
    pub ridges: Vec<ChosenRidge>,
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
            ridges: Vec::new(),
            probe: (0..rows.width()).map(sign).collect(),
            precision: if all_rotated || rows.is_sparse() {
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
        let mut solver = Solver::new(self.rows, self.problem.labels, &probe);
        let mut fold = 0;
        let last = loop {
            let Some(held_out) = summed.waiting.pop_front() else {
                summed.waiting = self.sum(fold, None, &Silent)?;
                continue;
            };
            let start = Instant::now();
            let training = Training {
                total: &summed.total,
                held_out: &held_out,
            };
            let solution = self.solve(&mut solver, training, fold)?;
            drop(held_out);
            let control = summed.control.take().filter(|_| solution.is_some());
            let control = control.map(|right| solver.refit(Difference(&right, None)));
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
            self.influence.solve(fold, &solver.factor)?;
            self.rounding_error = self.rounding_error.max(solution.error);
            progress.advance(1);
            let mapping = Mapping {
                fold,
                values: solution.mapping,
                control,
            };
            fold += 1;
            if fold == self.problem.folds {
                break mapping;
            }
            take(mapping)?;
        };
        drop((summed, solver));
        take(last)
    }

    /// Gives no solution if these statistics are too rough for one.
    fn solve(
        &mut self,
        solver: &mut Solver<'_>,
        training: Training<'_>,
        fold: usize,
    ) -> Result<Option<Solution>> {
        // Weights are shares of the largest among the training tokens, which need not be the
        // largest of all. Scaling the ridge instead has the same effect.
        let weights = self.training_weights(fold);
        let largest = weights.map(|(_, weight)| weight).fold(0.0, f64::max);
        if largest == 0.0 {
            return Err(Error::Unusable(format!(
                "all training tokens of fold {} have weight 0; check the --weight column",
                fold + 1
            )));
        }
        let square = solver.square(training) / largest;
        if square == 0.0 {
            return Err(Error::Unusable(format!(
                "all training rows of fold {} are zero; check the features",
                fold + 1
            )));
        }
        let (least, exact) = (
            self.rows.basis.least_ridge,
            self.precision == Precision::F64,
        );
        let chosen = match self.problem.ridge {
            Ridge::Fixed(ridge) => Some(ChosenRidge {
                ridge,
                curve: Vec::new(),
            }),
            Ridge::Auto => Search {
                tokens: self.training_weights(fold).count(),
                columns: self.rows.width(),
                square,
                squares: self.squares(fold),
                least,
                exact,
            }
            .run(|ridge| solver.try_ridge(training, ridge * largest)),
        };
        let Some(chosen) = chosen else {
            return Ok(None);
        };
        let solution = solver.fit(training, chosen.ridge.max(least) * largest);
        let solution = solution.filter(|solution| exact || solution.error <= TOLERANCE);
        if let Some(solution) = &solution {
            if solution.mapping.iter().all(|f| f.abs() < SMALLEST_WEIGHT) {
                let problem = "the ridge is so large beside the forms that nothing is predicted; \
                               lower --ridge, or give --ridge auto";
                return Err(Error::Unusable(problem.into()));
            }
            self.ridges.push(chosen);
        }
        Ok(solution)
    }

    /// A fold's training tokens that have any weight, with that weight.
    fn training_weights(&self, fold: usize) -> impl Iterator<Item = (u32, f64)> {
        let batches = self.rows.batches().iter().filter(move |b| b.fold != fold);

        let tokens = batches.flat_map(|batch| &batch.tokens);
        tokens
            .map(move |&token| (token, self.problem.weight(token)))
            .filter(|&(_, weight)| weight > 0.0)
    }

    /// |S|² over a fold's training tokens, in each space.
    fn squares(&self, fold: usize) -> Vec<f64> {
        let labels = self.problem.labels;
        let mut masses = vec![0.0; labels.vectors.len() / labels.outputs];
        for (token, weight) in self.training_weights(fold) {
            masses[labels.word_of[token as usize] as usize] += weight;
        }
        let mut squares = vec![0.0; labels.spaces.len()];
        for (word, mass) in (0..).zip(masses) {
            let vectors = labels
                .spaces
                .iter()
                .map(|space| &labels.vector(word)[space.clone()]);
            for (square, vector) in squares.iter_mut().zip(vectors) {
                *square += mass * vector.iter().map(|&v| f64::from(v).powi(2)).sum::<f64>();
            }
        }
        squares
    }

    /// One pass over all rows, for the total, the control and the folds from `first` that fit.
    fn sum_all(&mut self, first: usize, progress: &dyn Progress) -> Result<Summed> {
        let name = match self.precision {
            Precision::F32 => "Summing CᵀC and CᵀS",
            Precision::F64 => "Summing CᵀC and CᵀS in f64",
        };
        progress.stage(name, self.rows.batches().iter().map(cost).sum());
        let outputs = self.problem.labels.outputs;
        let total = Statistics::zeros(self.rows, outputs);
        let control = self.problem.control.filter(|_| first == 0);
        let control = control.map(|_| Sums::zeros(self.rows.width(), |_| outputs));
        let waiting = self.sum(first, Some((&total, control.as_ref())), progress)?;
        waiting.iter().for_each(|fold| total.add(fold));
        progress.stage("Solving", (self.problem.folds - first) as u64);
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
        rest: Option<(&Statistics, Option<&Sums>)>,
        progress: &dyn Progress,
    ) -> Result<VecDeque<Statistics>> {
        let (start, labels) = (Instant::now(), self.problem.labels);
        let outputs = labels.outputs;
        let kept: Range<usize> = first..self.problem.folds.min(first + self.plan.statistics);
        let folds: VecDeque<_> = kept
            .clone()
            .map(|_| Statistics::zeros(self.rows, outputs))
            .collect();
        let wanted = |batch: &&Batch| rest.is_some() || kept.contains(&batch.fold);
        let batches: Vec<_> = self.rows.batches().iter().filter(wanted).collect();
        for_each_batch(&batches, self.plan.workers, |batch| {
            let statistics = match rest {
                Some((total, _)) if !kept.contains(&batch.fold) => total,
                _ => &folds[batch.fold - first],
            };
            let mut rights = vec![(labels, &statistics.right)];
            let control = self.problem.control.zip(rest.and_then(|(_, sums)| sums));
            if let Some((word_of, sums)) = control.filter(|_| batch.fold != 0) {
                rights.push((Labels { word_of, ..labels }, sums));
            }
            let sink = Sink {
                statistics,
                rights,
                probe: &self.probe,
                weights: self.problem.weights,
            };
            if let Some(pattern) = &self.rows.pattern {
                accumulate::sparsely(self.rows, pattern, batch, &sink);
            } else if batch.rotated || self.precision == Precision::F64 {
                // Few tokens reach the tail, so f32 rounding there would swamp a small ridge.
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
