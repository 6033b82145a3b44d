//! Each fold's F, one after the other.

use std::time::Instant;

use super::summing::{Summed, Wanted};
use super::{Fitter, Mapping};
use crate::error::Result;
use crate::mapping::product::Weights;
use crate::mapping::solve::Solver;
use crate::mapping::statistics::{Difference, Training};
use crate::progress::Progress;

impl Fitter<'_> {
    /// Hands each fold's mapping to `take`. The statistics are freed before the last one.
    pub fn refit(
        &mut self,
        progress: &dyn Progress,
        mut take: impl FnMut(Mapping) -> Result<()>,
    ) -> Result<()> {
        let mut fold = 0;
        if let Some(device) = self.device() {
            fold = self.refit_on_device(device, progress, &mut take)?;
            if fold == self.problem.folds {
                return Ok(());
            }
        }
        let probe = self.probe.clone();
        let mut solver = Solver::new(self.rows, self.problem.labels, &probe);
        let mut summed = self.start_at(fold, &mut solver, progress)?;
        let last = loop {
            let Some(held_out) = summed.waiting.pop_front() else {
                summed.waiting = self.sum_folds(self.folds_from(fold))?;
                continue;
            };
            let start = Instant::now();
            let training = Training {
                total: &summed.total,
                held_out: Some(&held_out),
            };
            let values = self.solve(&mut solver, training, fold)?;
            drop(held_out);
            let Some(values) = values else {
                drop(summed);
                self.refine()?;
                summed = self.start_at(fold, &mut solver, progress)?;
                continue;
            };
            self.influence.answer_fold(fold, &solver)?;
            let control = summed.control.take();
            let control = control.map(|right| solver.refit(Difference(&right, None)));
            self.solving += start.elapsed();
            progress.advance(1);
            let mapping = Mapping {
                fold: Some(fold),
                values: Weights::Host(values),
                control: control.map(Weights::Host),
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

    fn start_at(
        &mut self,
        first: usize,
        solver: &mut Solver<'_>,
        progress: &dyn Progress,
    ) -> Result<Summed> {
        let wanted = Wanted {
            kept: self.folds_from(first),
            control: first == 0,
        };
        let summed = self.prepare(&wanted, solver, progress)?;
        progress.stage("Solving", (self.problem.folds - first) as u64);
        Ok(summed)
    }

    /// The next folds whose statistics fit in memory.
    fn folds_from(&self, first: usize) -> std::ops::Range<usize> {
        first..self.problem.folds.min(first + self.plan.statistics)
    }
}
