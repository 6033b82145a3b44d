//! The choice of λ, by how well training tokens are recognised when they are left out.
//!
//! Leaving a few rows X with weights W out of a fit needs no new one. With H = X(CᵀC + λI)⁻¹Xᵀ,
//! their predictions become S − (I − HW)⁻¹(S − Ŝ).
//!
//! The best λ changes little with the number of tokens. So the folds are dealt round into a few
//! groups, and each group has one search, on the tokens outside it.

use std::collections::BTreeMap;

use faer::linalg::solvers::Solve;
use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::factor::Factor;
use super::fit::Problem;
use super::inverse::Inverse;
use super::ridge::{ChosenRidge, CurvePoint};
use super::rows::Rows;
use super::solve::Solver;
use super::statistics::Training;
use crate::Result;

/// The most decades that are searched on each side of the start.
const DECADES: i32 = 12;
/// A smaller gain in merit is none.
const GAIN: f64 = 1e-4;
/// A trial counts if rounding changes its left-out predictions by less than this share.
const TOLERANCE: f64 = 1e-2;

/// What rounding in f64 may do to a trial, where the solver sees none.
const LEAST_ERROR: f64 = 1e-10;

/// Tokens of one word that are left out together, as sets of tokens with identical rows.
pub type Unit = Vec<Vec<u32>>;

/// How well some tokens were recognised, as means over them and the spaces.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recognised {
    /// The share that have rank 1.
    pub top1: f64,
    /// The reciprocal of the rank.
    pub reciprocal_rank: f64,
    /// The correlation with the target.
    pub correlation: f64,
}

/// Scores predictions.
pub trait Judge: Sync {
    /// `predicted` has a row of Ŝ for each set of tokens.
    fn judge(&self, tokens: &[&[u32]], predicted: &[f32]) -> Result<Recognised>;
}

/// What a search needs besides the statistics.
pub struct Tuning<'a> {
    /// For each group of folds: tokens outside it, and a likely λ for unweighted rows.
    pub groups: Vec<(Vec<Unit>, f64)>,
    /// Scores the tokens when they are left out.
    pub judge: Box<dyn Judge + 'a>,
}

impl Tuning<'_> {
    /// What the searches hold, besides the groups' statistics.
    pub fn bytes(&self, rows: &Rows<'_>, outputs: usize) -> usize {
        let sets = self
            .groups
            .iter()
            .map(|(units, _)| units.iter().map(Vec::len).sum::<usize>());
        let sets = sets.max().unwrap_or(0);
        let inverse = if rows.is_sparse() {
            3 * Factor::bytes(rows)
        } else {
            0
        };
        inverse + sets * (2 * rows.uploaded(rows.width()) + 3 * outputs) * size_of::<f64>()
    }
}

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
    units: &'a [Unit],
    sets: Vec<&'a [u32]>,
    /// A column for each set's row, unless the rows are sparse.
    forms: Mat<f64>,
    /// What each λ gave, by its exponent in half decades.
    tried: BTreeMap<i32, Recognised>,
}

impl<'a> Search<'a> {
    pub fn new(
        rows: &'a Rows<'a>,
        problem: Problem<'a>,
        judge: &'a dyn Judge,
        units: &'a [Unit],
    ) -> Result<Self> {
        let sets: Vec<&[u32]> = units.iter().flatten().map(Vec::as_slice).collect();
        let mut forms = Mat::zeros(rows.uploaded(rows.width()), sets.len());
        if !rows.is_sparse() {
            forms
                .par_col_iter_mut()
                .zip(&sets)
                .try_for_each(|(column, set)| {
                    let column = column
                        .try_as_col_major_mut()
                        .expect("columns are contiguous");
                    rows.add_up([(set[0], 1.0)].into_iter(), column.as_slice_mut())
                })?;
        }
        Ok(Self {
            rows,
            problem,
            judge,
            units,
            sets,
            forms,
            tried: BTreeMap::new(),
        })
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
        best - own.top1 > (best * (1.0 - own.top1) / self.sets.len() as f64).sqrt()
    }

    /// Tries one λ, and says whether rounding allowed that.
    fn visit(
        &mut self,
        solver: &mut Solver<'_>,
        training: Training<'_>,
        step: i32,
    ) -> Result<bool> {
        let Some(error) = solver.fit(training, ridge_at(step)) else {
            return Ok(false);
        };
        let (predicted, leverage) = self.left_out(solver);
        // Leaving a row out divides its error by what is left of 1.
        let allowed = TOLERANCE * (1.0 - leverage);
        if allowed.is_nan() || error.max(LEAST_ERROR) >= allowed {
            return Ok(false);
        }
        self.tried
            .insert(step, self.judge.judge(&self.sets, &predicted)?);
        Ok(true)
    }

    /// Each set's row of Ŝ when its unit is left out, and the mean of the diagonal of HW.
    fn left_out(&self, solver: &Solver<'_>) -> (Vec<f32>, f64) {
        let labels = self.problem.labels;
        let (fitted, hats) = self.fitted(&solver.factor, solver.solution());
        let mut predicted = Vec::with_capacity(self.sets.len() * labels.outputs);
        let mut leverage = 0.0;
        for (unit, hat) in self.units.iter().zip(hats) {
            let first = predicted.len() / labels.outputs;
            let target = labels.vector(labels.word_of[unit[0][0] as usize]);
            let weight = |set: &Vec<u32>| set.iter().map(|&token| self.problem.weight(token)).sum();
            let weights: Vec<f64> = unit.iter().map(weight).collect();
            let rest = Mat::from_fn(unit.len(), unit.len(), |i, j| {
                f64::from(i == j) - hat[(i, j)] * weights[j]
            });
            leverage += unit.len() as f64 - rest.diagonal().column_vector().sum();
            let misses = Mat::from_fn(unit.len(), labels.outputs, |i, j| {
                f64::from(target[j]) - fitted[(j, first + i)]
            });
            let misses = if unit.len() == 1 {
                misses / rest[(0, 0)]
            } else {
                rest.partial_piv_lu().solve(misses)
            };
            for row in misses.row_iter() {
                predicted.extend(
                    target
                        .iter()
                        .zip(row.iter())
                        .map(|(&s, miss)| (f64::from(s) - miss) as f32),
                );
            }
        }
        (predicted, leverage / self.sets.len() as f64)
    }

    /// Ŝ with a column for each set, and H for each unit.
    fn fitted(&self, factor: &Factor<'_>, mapping: MatRef<'_, f64>) -> (Mat<f64>, Vec<Mat<f64>>) {
        match factor {
            Factor::Dense(lower) => {
                let mut whitened = self.forms.clone();
                lower.solve_lower_triangular_in_place(&mut whitened);
                let hat = |first: &mut usize, unit: &Unit| {
                    let own = whitened.subcols(*first, unit.len());
                    *first += unit.len();
                    Some(own.transpose() * own)
                };
                (
                    mapping.transpose() * &self.forms,
                    self.units.iter().scan(0, hat).collect(),
                )
            }
            // A unit of n-grams has one row.
            Factor::Sparse(pattern, values) => {
                let inverse = Inverse::new(pattern, values);
                let cues = |set: usize| self.rows.ones(self.sets[set][0]);
                let across = mapping.transpose().to_owned();
                let mut fitted = Mat::zeros(mapping.ncols(), self.sets.len());
                for (set, mut column) in fitted.col_iter_mut().enumerate() {
                    cues(set)
                        .iter()
                        .for_each(|&cue| column += across.col(cue as usize));
                }
                let hat = |set: usize| Mat::full(1, 1, inverse.sum_over(cues(set)));
                (fitted, (0..self.sets.len()).map(hat).collect())
            }
        }
    }
}

/// …, 0.3, 1, 3, 10, …
fn ridge_at(step: i32) -> f64 {
    let digit = [1, 3][step.rem_euclid(2) as usize];
    format!("{digit}e{}", step.div_euclid(2))
        .parse()
        .expect("this is a number")
}
