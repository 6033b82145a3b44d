//! The choice of λ, by how well training tokens are recognised when they are left out.
//!
//! The best λ changes little with the number of tokens. So the folds are dealt round into a few
//! groups, and each group has one search, on the tokens outside it.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::downdate::{Downdate, Fit, LeftOut};
use super::penalty::{ChosenRidge, CurvePoint};
use super::piece::{PIECE_ROWS, Piece, Unit};
use super::problem::Problem;
use super::rows::Rows;
use super::solve::Solver;
use super::statistics::Training;
use super::tuning::{Judge, Recognised, Tuning};
use crate::Result;

/// The most decades that are searched on each side of the start.
const DECADES: i32 = 12;
/// A smaller gain in merit is none.
const GAIN: f64 = 1e-4;
/// A trial counts if rounding changes its left-out predictions by less than this share.
const TOLERANCE: f64 = 1e-2;

impl Recognised {
    /// Accuracy decides. The others tell ridges apart where nothing or everything is right.
    fn merit(&self) -> f64 {
        self.top1 + 0.1 * self.reciprocal_rank + 0.01 * self.correlation
    }
}

/// One group's search.
pub(super) struct Search<'a> {
    rows: &'a Rows<'a>,
    problem: Problem<'a>,
    judge: &'a dyn Judge,
    pieces: Vec<Piece>,
    /// What each λ gave, by its exponent in half decades.
    tried: BTreeMap<i32, Recognised>,
}

impl<'a> Search<'a> {
    /// What the searches hold, besides the groups' statistics.
    pub fn bytes(tuning: &Tuning<'_>, rows: &Rows<'_>, outputs: usize) -> usize {
        let sets = |(units, _): &(Vec<Unit>, f64)| units.iter().map(|unit| unit.sets.len()).sum();
        let sets: usize = tuning.groups.iter().map(sets).max().unwrap_or(0);
        let workers = rayon::current_num_threads().min(sets.div_ceil(PIECE_ROWS));
        Downdate::bytes(rows, outputs)
            + workers * Piece::bytes(rows, 1, outputs)
            + 3 * sets * outputs * size_of::<f32>()
    }

    pub fn new(
        rows: &'a Rows<'a>,
        problem: Problem<'a>,
        judge: &'a dyn Judge,
        units: &[Unit],
    ) -> Self {
        Self {
            rows,
            problem,
            judge,
            pieces: Piece::cut(rows, units.to_vec()),
            tried: BTreeMap::new(),
        }
    }

    fn sets(&self) -> impl Iterator<Item = &[u32]> {
        self.pieces.iter().flat_map(Piece::sets)
    }

    /// Walks down and up by decades from `start` while that may help, and then looks half a decade to
    /// each side of the best. Gives none if the best may be a λ that the statistics are too rough for,
    /// unless they are `exact`.
    pub fn run(
        mut self,
        solver: &mut Solver<'_>,
        training: Training<'_>,
        start: f64,
        exact: bool,
    ) -> Result<Option<ChosenRidge>> {
        let least = self.rows.basis.least_ridge;
        let start = 2 * start.max(least).log10().round().max(least.log10().ceil()) as i32;
        for (first, stride) in [(start, -2), (start + 2, 2)] {
            let mut idle = 0;
            for step in (0..DECADES).map(|decade| first + decade * stride) {
                let best = self.best();
                // Nothing above can be best if the start is clearly worse than what lies below it.
                if ridge_at(step) < least || idle > 1 || self.is_clearly_worse(step - stride) {
                    break;
                }
                if !self.visit(solver, training, step)? {
                    if !exact && best.is_none_or(|best| (best - step).abs() <= 2) {
                        return Ok(None);
                    }
                    if stride < 0 {
                        break;
                    }
                }
                idle = if self.best() == best { idle + 1 } else { 0 };
            }
        }
        let Some(best) = self.best() else {
            return Ok(None);
        };
        for side in [-1, 1] {
            if self.tried.contains_key(&(best + 2 * side)) {
                self.visit(solver, training, best + side)?;
            }
        }
        let point = |(&step, found): (&i32, &Recognised)| CurvePoint {
            ridge: ridge_at(step),
            error: 1.0 - found.top1,
        };
        Ok(Some(ChosenRidge {
            ridge: self.peak(self.best().unwrap_or(best)),
            curve: self.tried.iter().map(point).collect(),
        }))
    }

    /// Of equals, the largest.
    fn best(&self) -> Option<i32> {
        let steps = self.tried.iter().rev();
        let best = steps.reduce(|best, other| {
            if other.1.merit() > best.1.merit() + GAIN {
                other
            } else {
                best
            }
        });
        best.map(|(&step, _)| step)
    }

    /// The top of the parabola through the best step and its neighbours.
    fn peak(&self, best: i32) -> f64 {
        let fall = |step| Some(self.tried[&best].merit() - self.tried.get(&step)?.merit());
        let sides = fall(best - 1)
            .zip(fall(best + 1))
            .filter(|(left, right)| left + right > GAIN);
        let shift = sides.map_or(0.0, |(left, right)| 0.5 * (left - right) / (left + right));
        ridge_at(best) * 10_f64.powf(shift.clamp(-0.5, 0.5) / 2.0)
    }

    /// Whether a step's accuracy is more than a standard error below the best one's.
    fn is_clearly_worse(&self, step: i32) -> bool {
        let Some((best, own)) = self.best().zip(self.tried.get(&step)) else {
            return false;
        };
        let best = self.tried[&best].top1;
        best - own.top1 > (best * (1.0 - own.top1) / self.sets().count() as f64).sqrt()
    }

    /// Tries one λ, and says whether rounding allowed that.
    fn visit(
        &mut self,
        solver: &mut Solver<'_>,
        training: Training<'_>,
        step: i32,
    ) -> Result<bool> {
        if solver.fit(training, ridge_at(step))?.is_none() {
            return Ok(false);
        }
        let fit = Fit::new(solver, self.problem.labels);
        let downdate = Downdate::new(self.rows, self.problem, training, &solver.factor);
        let pieces = self.pieces.par_iter().with_max_len(1);
        let progress = solver.progress;
        let pieces = pieces.map(|piece| {
            progress
                .check()
                .and_then(|()| downdate.leave_out(piece, &fit, &[]))
        });
        let mut all = LeftOut::default();
        for left in pieces.collect::<Result<Vec<_>>>()? {
            all.predicted.extend(left.predicted);
            all.squares = [0, 1].map(|part| all.squares[part] + left.squares[part]);
        }
        if all.error().is_nan() || all.error() > TOLERANCE {
            return Ok(false);
        }
        let sets: Vec<&[u32]> = self.sets().collect();
        let found = self.judge.judge(&sets, &all.predicted)?;
        self.tried.insert(step, found);
        Ok(true)
    }
}

/// …, 0.3, 1, 3, 10, …
fn ridge_at(step: i32) -> f64 {
    let digit = [1, 3][step.rem_euclid(2) as usize];
    format!("{digit}e{}", step.div_euclid(2))
        .parse()
        .expect("this is a number")
}
