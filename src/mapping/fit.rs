//! Each fold's F, one after the other.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::accumulate::{self, Labels, Sink};
use super::batch::{Batch, for_each_batch};
use super::influence::{Influence, Query};
use super::memory::Plan;
use super::ridge::{ChosenRidge, Penalty, rounded};
use super::rows::Rows;
use super::solve::Solver;
use super::statistics::{Difference, Statistics, Sums, Training};
use super::tuning::{Search, Tuning};
use crate::error::{Error, Result};
use crate::progress::{Progress, Silent};
use crate::random;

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
    pub penalty: &'a Penalty<'a>,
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

/// Where a pass over all rows adds those whose fold's statistics are not kept.
struct Rest {
    total: Statistics,
    groups: Vec<Statistics>,
    control: Option<Sums>,
    folds: usize,
}

impl Rest {
    fn of(&self, fold: usize) -> &Statistics {
        let group = fold
            .checked_rem(self.groups.len())
            .filter(|_| fold < self.folds);
        group.map_or(&self.total, |group| &self.groups[group])
    }
}

/// Fits the folds in order.
pub struct Fitter<'a> {
    rows: &'a Rows<'a>,
    problem: Problem<'a>,
    plan: Plan,
    probe: Vec<f64>,
    /// The choice for each group of folds, for weights that are shares of the largest of all.
    tuned: Vec<ChosenRidge>,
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
            tuned: Vec::new(),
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
        let mut solver = Solver::new(self.rows, self.problem.labels, &probe);
        let mut summed = self.prepare(0, &mut solver, progress)?;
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
            let values = self.solve(&mut solver, training, fold)?;
            drop(held_out);
            let Some(values) = values else {
                drop(summed);
                self.refine()?;
                summed = self.prepare(fold, &mut solver, progress)?;
                continue;
            };
            let control = summed.control.take();
            let control = control.map(|right| solver.refit(Difference(&right, None)));
            self.influence.solve(fold, &solver.factor)?;
            self.solving += start.elapsed();
            progress.advance(1);
            let mapping = Mapping {
                fold,
                values,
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

    /// Changes to f64, unless that has been done and is not enough.
    fn refine(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.precision, Precision::F64) == Precision::F64 {
            let problem = "the forms are so nearly collinear that rounding would decide the \
                           predictions; raise --ridge";
            return Err(Error::Unusable(problem.into()));
        }
        Ok(())
    }

    /// Sums for the folds from `first`, and chooses the ridges if that is still to be done.
    fn prepare(
        &mut self,
        first: usize,
        solver: &mut Solver<'_>,
        progress: &dyn Progress,
    ) -> Result<Summed> {
        loop {
            let tuning = match self.problem.penalty {
                Penalty::Chosen(tuning) if self.tuned.is_empty() => Some(tuning),
                _ => None,
            };
            let (summed, groups) =
                self.sum_all(first, tuning.map_or(0, |it| it.groups.len()), progress)?;
            let start = Instant::now();
            let tuned =
                tuning.map(|tuning| self.tune(tuning, solver, &summed.total, &groups, progress));
            self.solving += start.elapsed();
            if tuned.transpose()?.unwrap_or(true) {
                progress.stage("Solving", (self.problem.folds - first) as u64);
                return Ok(summed);
            }
            self.refine()?;
        }
    }

    /// Says whether these statistics were fine enough for every search.
    fn tune(
        &mut self,
        tuning: &Tuning<'_>,
        solver: &mut Solver<'_>,
        total: &Statistics,
        groups: &[Statistics],
        progress: &dyn Progress,
    ) -> Result<bool> {
        progress.stage("Choosing the ridge", groups.len() as u64);
        let mut tuned = Vec::new();
        for (group, (held_out, (units, likely))) in groups.iter().zip(&tuning.groups).enumerate() {
            let folds = self.problem.folds;
            let [mean, _] = self.weights(|fold| fold >= folds || fold % groups.len() != group);
            let search = Search::new(self.rows, self.problem, &*tuning.judge, units)?;
            let exact = self.precision == Precision::F64;
            let training = Training { total, held_out };
            let chosen = if mean > 0.0 {
                search.run(solver, training, likely * mean, exact)?
            } else {
                Some(ChosenRidge {
                    ridge: *likely,
                    curve: Vec::new(),
                })
            };
            let Some(chosen) = chosen else {
                return Ok(false);
            };
            tuned.push(chosen);
            progress.advance(1);
        }
        self.tuned = tuned;
        Ok(true)
    }

    /// F, unless these statistics are too rough for it.
    fn solve(
        &mut self,
        solver: &mut Solver<'_>,
        training: Training<'_>,
        fold: usize,
    ) -> Result<Option<Vec<f32>>> {
        let [mean, largest] = self.weights(|other| other != fold);
        let fault = |what: &str, fault: &str| {
            Error::Unusable(format!("all training {what} of fold {} {fault}", fold + 1))
        };
        if largest == 0.0 {
            return Err(fault("tokens", "have weight 0; check the --weight column"));
        } else if solver.is_blank(training) {
            return Err(fault(
                "rows",
                "are zero, or all the same; check the features",
            ));
        }
        // Weights are shares of the largest among the training tokens, which need not be the
        // largest of all. Scaling the ridge instead has the same effect.
        let fixed = |ridge| ChosenRidge {
            ridge,
            curve: Vec::new(),
        };
        let chosen = match *self.problem.penalty {
            Penalty::Given(ridge) => fixed(ridge),
            Penalty::Usual(ridge) => fixed(rounded(ridge * mean / largest)),
            Penalty::Chosen(_) => self.tuned[fold % self.tuned.len()].over(largest),
        };
        let error = solver.fit(
            training,
            chosen.ridge.max(self.rows.basis.least_ridge) * largest,
        );
        let Some(error) = error.filter(|&error| error <= TOLERANCE) else {
            return Ok(None);
        };
        let mapping = solver.mapping();
        if mapping.iter().all(|f| f.abs() < SMALLEST_WEIGHT) {
            let problem = "the ridge is so large beside the forms that nothing is predicted; \
                           lower --ridge, or give --ridge auto";
            return Err(Error::Unusable(problem.into()));
        }
        self.rounding_error = self.rounding_error.max(error);
        self.ridges.push(chosen);
        Ok(Some(mapping))
    }

    /// The mean and the largest weight among the tokens of some folds that have any, or zeros.
    fn weights(&self, folds: impl Fn(usize) -> bool) -> [f64; 2] {
        let batches = self.rows.batches().iter().filter(|batch| folds(batch.fold));
        let weights = batches
            .flat_map(|batch| &batch.tokens)
            .map(|&token| self.problem.weight(token));
        let add = |[count, sum, most]: [f64; 3], weight: f64| {
            [count + 1.0, sum + weight, most.max(weight)]
        };
        let [count, sum, most] = weights.filter(|&weight| weight > 0.0).fold([0.0; 3], add);
        [sum / count.max(1.0), most]
    }

    /// One pass over all rows, for the total, the control, the folds from `first` that fit, and so
    /// many `groups` of folds.
    fn sum_all(
        &mut self,
        first: usize,
        groups: usize,
        progress: &dyn Progress,
    ) -> Result<(Summed, Vec<Statistics>)> {
        let name = match self.precision {
            Precision::F32 => "Summing CᵀC and CᵀS",
            Precision::F64 => "Summing CᵀC and CᵀS in f64",
        };
        progress.stage(name, self.rows.batches().iter().map(cost).sum());
        let outputs = self.problem.labels.outputs;
        let zeros = || Statistics::zeros(self.rows, outputs);
        let control = self.problem.control.filter(|_| first == 0);
        let rest = Rest {
            total: zeros(),
            groups: std::iter::repeat_with(zeros).take(groups).collect(),
            control: control.map(|_| Sums::zeros(self.rows.width(), |_| outputs)),
            folds: self.problem.folds,
        };
        let waiting = self.sum(first, Some(&rest), progress)?;
        (first..)
            .zip(&waiting)
            .for_each(|(fold, own)| rest.of(fold).add(own));
        rest.groups.iter().for_each(|group| rest.total.add(group));
        Ok((
            Summed {
                total: rest.total,
                control: rest.control,
                waiting,
            },
            rest.groups,
        ))
    }

    /// Returns the statistics of the folds from `first` that fit in memory. With `rest`, the other
    /// folds are added to its total, and the first fold's training tokens to its control.
    fn sum(
        &mut self,
        first: usize,
        rest: Option<&Rest>,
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
                Some(rest) if !kept.contains(&batch.fold) => rest.of(batch.fold),
                _ => &folds[batch.fold - first],
            };
            let mut rights = vec![(labels, &statistics.right)];
            let control = self
                .problem
                .control
                .zip(rest.and_then(|rest| rest.control.as_ref()));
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
