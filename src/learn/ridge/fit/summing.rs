//! The passes over the rows that sum their statistics.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Instant;

use super::{Fitter, Precision};
use crate::base::error::Result;
use crate::base::progress::{Muted, Progress};
use crate::learn::ridge::accumulate::{self, Sink};
use crate::learn::ridge::batch::{Batch, for_each_batch};
use crate::learn::ridge::labels::Labels;
use crate::learn::ridge::reading::Reader;
use crate::learn::ridge::statistics::{Statistics, Sums};

/// What a pass over all rows sums besides their total.
pub(super) struct Wanted {
    /// The folds whose own statistics are kept.
    pub kept: Range<usize>,
    /// Whether the control's CᵀS is summed. It lacks the first fold's tokens, if that fold is kept.
    pub control: bool,
}

pub(super) struct Summed {
    pub total: Statistics,
    pub control: Option<Sums>,
    /// The statistics of the folds that come next.
    pub waiting: VecDeque<Statistics>,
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

impl Fitter<'_> {
    pub(super) fn reader(&self) -> Reader<'_> {
        Reader {
            rows: self.rows,
            probe: &self.probe,
            problem: &self.problem,
        }
    }

    pub(super) fn announce_pass(&self, progress: &dyn Progress) -> Result<()> {
        let name = match self.precision {
            Precision::F32 => "Summing CᵀC and CᵀS",
            Precision::F64 => "Summing CᵀC and CᵀS in f64",
        };
        progress.begin(name, self.rows.batches().iter().map(cost).sum())
    }

    /// One pass over all rows. It also returns the statistics of so many `groups` of folds.
    pub(super) fn sum_all(
        &mut self,
        wanted: &Wanted,
        groups: usize,
        progress: &dyn Progress,
    ) -> Result<(Summed, Vec<Statistics>)> {
        let start = Instant::now();
        self.announce_pass(progress)?;
        let labels = &self.problem.labels;
        let zeros = || Statistics::zeros(self.rows, labels);
        let control = self.problem.control.filter(|_| wanted.control);
        let rest = Rest {
            total: zeros(),
            groups: std::iter::repeat_with(zeros).take(groups).collect(),
            control: control.map(|_| Sums::right(self.rows, labels)),
            folds: self.problem.folds,
        };
        let waiting = self.sum(wanted.kept.clone(), Some(&rest), progress)?;
        for (fold, own) in wanted.kept.clone().zip(&waiting) {
            rest.of(fold).add(own);
        }
        rest.groups.iter().for_each(|group| rest.total.add(group));
        self.summing += start.elapsed();
        let summed = Summed {
            total: rest.total,
            control: rest.control,
            waiting,
        };
        Ok((summed, rest.groups))
    }

    /// One pass over the rows of these folds.
    pub(super) fn sum_folds(
        &mut self,
        folds: Range<usize>,
        progress: &dyn Progress,
    ) -> Result<VecDeque<Statistics>> {
        let start = Instant::now();
        let statistics = self.sum(folds, None, &Muted(progress))?;
        self.summing += start.elapsed();
        Ok(statistics)
    }

    /// Returns the statistics of the `kept` folds. With `rest`, the other folds are added to it.
    fn sum(
        &self,
        kept: Range<usize>,
        rest: Option<&Rest>,
        progress: &dyn Progress,
    ) -> Result<VecDeque<Statistics>> {
        let labels = self.problem.labels;
        let zeros = |_| Statistics::zeros(self.rows, &labels);
        let folds: VecDeque<_> = kept.clone().map(zeros).collect();
        let wanted = |batch: &&Batch| rest.is_some() || kept.contains(&batch.fold);
        let batches: Vec<_> = self.rows.batches().iter().filter(wanted).collect();
        let control_sums = rest.and_then(|rest| rest.control.as_ref());
        let control = self.problem.control.zip(control_sums);
        for_each_batch(&batches, self.plan.workers, |batch| {
            let statistics = match rest {
                Some(rest) if !kept.contains(&batch.fold) => rest.of(batch.fold),
                _ => &folds[batch.fold - kept.start],
            };
            let mut rights = vec![(labels, &statistics.right)];
            if let Some((key_of, sums)) = control.filter(|_| batch.fold > 0 || kept.is_empty()) {
                rights.push((Labels { key_of, ..labels }, sums));
            }
            let sink = Sink { statistics, rights };
            if let Some(pattern) = &self.rows.pattern {
                accumulate::sparsely(self.reader(), pattern, batch, &sink)?;
            } else if batch.rotated || self.precision == Precision::F64 {
                // Few tokens reach the tail, so f32 rounding there would swamp a small ridge.
                accumulate::on_host(self.reader(), batch, &sink)?;
            } else {
                accumulate::on_device(self.reader(), batch, &sink)?;
            }
            progress.step(cost(batch))
        })?;
        Ok(folds)
    }
}

pub(super) fn cost(batch: &Batch) -> u64 {
    (batch.tokens.len() * batch.width) as u64 * batch.width as u64
}
