//! All folds from one fit to all tokens, or from one for each ridge that they use.

use std::collections::{BTreeMap, HashSet};
use std::time::Instant;

use parking_lot::Mutex;

use super::summing::{Summed, Wanted};
use super::{Fitter, Mapping, TOLERANCE};
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::learn::ridge::batch::for_each_batch;
use crate::learn::ridge::downdate::{Downdate, Fit};
use crate::learn::ridge::labels::Labels;
use crate::learn::ridge::piece::{Piece, Unit};
use crate::learn::ridge::product::Weights;
use crate::learn::ridge::solve::Solver;
use crate::learn::ridge::statistics::{Difference, Training};

/// Some tokens' predictions by the folds that hold them out.
pub struct HeldOut {
    /// The tokens.
    pub tokens: Vec<u32>,
    /// A row of Ŝ for each.
    pub predicted: Vec<f32>,
    /// Whether the mapping is the control's.
    pub control: bool,
}

/// Folds that are taken out of a fit together.
struct Task {
    piece: Piece,
    control: bool,
}

/// What the tasks of one fit have come to.
#[derive(Default)]
struct Done {
    /// The estimate of each finished task's error, by its place.
    errors: BTreeMap<usize, f64>,
    too_rough: bool,
    asked: Vec<(usize, Vec<f64>)>,
}

impl Fitter<'_> {
    /// Hands every held-out token's prediction to `take`, and the control's for the folds that are
    /// `controlled`. Returns the mapping that was fitted to all tokens.
    pub fn downdate(
        &mut self,
        controlled: &HashSet<u32>,
        progress: &dyn Progress,
        take: impl Fn(HeldOut) -> Result<()> + Sync,
    ) -> Result<Mapping> {
        let probe = self.probe.clone();
        let mut solver = Solver::new(self.rows, self.problem.labels, &probe, progress);
        let wanted = Wanted {
            kept: 0..0,
            control: true,
        };
        let mut summed = self.prepare(&wanted, &mut solver, progress)?;
        let mut whole = None;
        for mut tasks in self.tasks(controlled)? {
            while !tasks.is_empty() {
                let start = Instant::now();
                let mapping = self.attempt(&mut tasks, &summed, &mut solver, progress, &take)?;
                whole = whole.or(mapping);
                self.solving += start.elapsed();
                if !tasks.is_empty() {
                    drop(summed);
                    self.refine()?;
                    summed = self.prepare(&wanted, &mut solver, progress)?;
                }
            }
        }
        Ok(whole.expect("there is a fold"))
    }

    /// For each penalty, the tasks of the folds that have it.
    fn tasks(&self, controlled: &HashSet<u32>) -> Result<Vec<Vec<Task>>> {
        let mut units = BTreeMap::<_, Vec<Unit>>::new();
        for unit in Unit::of_folds(self.rows, self.problem.fold_of, self.problem.folds) {
            let penalty = self.penalty(unit.fold)?;
            units.entry(penalty.to_bits()).or_default().push(unit);
        }
        let tasks = |units: Vec<Unit>| {
            let is_controlled = |unit: &&Unit| controlled.contains(&(unit.fold as u32));
            let controls = units.iter().filter(is_controlled).cloned().collect();
            let mut tasks = Vec::new();
            for (units, control) in [(units, false), (controls, true)] {
                let pieces = Piece::cut(self.rows, units).into_iter();
                tasks.extend(pieces.map(|piece| Task { piece, control }));
            }
            tasks
        };
        Ok(units.into_values().map(tasks).collect())
    }

    /// Leaves in `tasks` those that the statistics are too rough for.
    fn attempt(
        &mut self,
        tasks: &mut Vec<Task>,
        summed: &Summed,
        solver: &mut Solver<'_>,
        progress: &dyn Progress,
        take: &(impl Fn(HeldOut) -> Result<()> + Sync),
    ) -> Result<Option<Mapping>> {
        let rows = tasks.iter().map(|task| task.piece.sets().count() as u64);
        progress.begin("Holding tokens out", rows.sum())?;
        let all = Training {
            total: &summed.total,
            held_out: None,
        };
        let Some((values, error)) = self.solve(solver, all, tasks[0].piece.units[0].fold)? else {
            return Ok(None);
        };
        self.rounding_error = self.rounding_error.max(error);
        let labels = self.problem.labels;
        let mut fits = vec![Fit::new(solver, labels)];
        let mut control = None;
        if let Some((key_of, right)) = self.problem.control.zip(summed.control.as_ref()) {
            control = Some(solver.refit(Difference(right, None))?);
            fits.push(Fit::new(solver, Labels { key_of, ..labels }));
        }
        let downdate = Downdate::new(self.rows, self.problem, all, &solver.factor);
        let done = Mutex::new(Done::default());
        let lock = || done.lock();
        let numbered: Vec<_> = tasks.iter().enumerate().collect();
        for_each_batch(&numbered, self.plan.workers, |&(place, task)| {
            if lock().too_rough {
                return Ok(());
            }
            let queries = if task.control {
                &[]
            } else {
                self.problem.queries
            };
            let left =
                downdate.leave_out(&task.piece, &fits[usize::from(task.control)], queries)?;
            let error = left.error();
            if error.is_nan() || error > TOLERANCE {
                lock().too_rough = true;
                return Ok(());
            }
            take(by_token(task, &left.predicted))?;
            progress.step(task.piece.sets().count() as u64)?;
            let mut done = lock();
            done.errors.insert(place, error);
            done.asked.extend(left.asked);
            Ok(())
        })?;
        let done = done.into_inner();
        self.influence.solve(done.asked, solver)?;
        self.rounding_error = done
            .errors
            .values()
            .copied()
            .fold(self.rounding_error, f64::max);
        let mut places = 0..;
        tasks.retain(|_| {
            places
                .next()
                .is_some_and(|place| !done.errors.contains_key(&place))
        });
        Ok(Some(Mapping {
            fold: None,
            values: Weights::Host(values),
            control: control.map(Weights::Host),
        }))
    }
}

/// `predicted` has a row for each set of tokens with identical rows.
fn by_token(task: &Task, predicted: &[f32]) -> HeldOut {
    let outputs = predicted.len() / task.piece.sets().count();
    let mut held_out = HeldOut {
        tokens: Vec::new(),
        predicted: Vec::with_capacity(predicted.len()),
        control: task.control,
    };
    for (set, row) in task.piece.sets().zip(predicted.chunks_exact(outputs)) {
        held_out.tokens.extend(set);
        set.iter().for_each(|_| held_out.predicted.extend(row));
    }
    held_out
}
