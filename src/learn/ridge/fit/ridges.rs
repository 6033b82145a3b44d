//! Each fold's λ, which may depend on its training tokens' weights and on a search.

use super::{Fitter, Precision};
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::learn::ridge::penalty::{ChosenRidge, rounded};
use crate::learn::ridge::problem::{Penalty, Problem};
use crate::learn::ridge::search::Search;
use crate::learn::ridge::solve::Solver;
use crate::learn::ridge::statistics::{Statistics, Training};
use crate::learn::ridge::tuning::Tuning;

/// The positive weights of some tokens.
#[derive(Clone, Copy, Default)]
struct Weights {
    count: f64,
    sum: f64,
    largest: f64,
}

impl Weights {
    fn and(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            sum: self.sum + other.sum,
            largest: self.largest.max(other.largest),
        }
    }

    fn mean(self) -> f64 {
        self.sum / self.count.max(1.0)
    }
}

/// The weights of the tokens that each fold holds out and trains on.
pub(super) struct FoldWeights {
    /// The last are those of the tokens that no fold holds out.
    held_out: Vec<Weights>,
    training: Vec<Weights>,
}

impl FoldWeights {
    pub fn new(problem: &Problem<'_>) -> Self {
        let mut held_out = vec![Weights::default(); problem.folds + 1];
        for (token, &fold) in (0..).zip(problem.fold_of) {
            let weight = problem.weight(token);
            let fold = &mut held_out[problem.folds.min(fold as usize)];
            *fold = fold.and(Weights {
                count: f64::from(weight > 0.0),
                sum: weight,
                largest: weight,
            });
        }
        // A fold trains on the folds before it and on those after it.
        let mut training = Vec::new();
        let mut before = Weights::default();
        for &own in &held_out {
            training.push(before);
            before = before.and(own);
        }
        let mut after = Weights::default();
        for (training, &own) in training.iter_mut().zip(&held_out).rev() {
            *training = training.and(after);
            after = after.and(own);
        }
        Self { held_out, training }
    }

    fn outside_group(&self, group: usize, groups: usize) -> Weights {
        let folds = self.held_out.len() - 1;
        let outside = (0..=folds).filter(|&fold| fold == folds || fold % groups != group);
        outside.fold(Weights::default(), |sum, fold| sum.and(self.held_out[fold]))
    }
}

impl Fitter<'_> {
    /// A fold's ridge, once the folds have been fitted.
    pub fn ridge(&self, fold: usize) -> ChosenRidge {
        let mut curve = Vec::new();
        if !self.tuned.is_empty() {
            let largest = self.weights.training[fold].largest;
            curve = self.tuned[fold % self.tuned.len()].curve_over(largest);
        }
        ChosenRidge {
            ridge: self.ridge_value(fold),
            curve,
        }
    }

    /// Weights are shares of the largest among the training tokens, which need not be the largest of all.
    fn ridge_value(&self, fold: usize) -> f64 {
        let weights = self.weights.training[fold];
        match *self.problem.penalty {
            Penalty::Given(ridge) => ridge,
            Penalty::Usual(ridge) => rounded(ridge * weights.mean() / weights.largest),
            Penalty::Chosen(_) => {
                rounded(self.tuned[fold % self.tuned.len()].ridge / weights.largest)
            }
        }
    }

    /// What has the effect of a fold's ridge on statistics whose weights are shares of the largest of all.
    pub(super) fn penalty(&self, fold: usize) -> Result<f64> {
        let largest = self.weights.training[fold].largest;
        if largest == 0.0 {
            return Err(Error::Unusable(format!(
                "all training tokens of fold {} have weight 0; check the --weight column",
                fold + 1
            )));
        }
        Ok(self.ridge_value(fold).max(self.rows.basis.least_ridge) * largest)
    }

    /// Says whether these statistics were fine enough for every search.
    pub(super) fn tune(
        &mut self,
        tuning: &Tuning<'_>,
        solver: &mut Solver<'_>,
        total: &Statistics,
        groups: &[Statistics],
        progress: &dyn Progress,
    ) -> Result<bool> {
        progress.begin("Choosing the ridge", groups.len() as u64)?;
        let mut tuned = Vec::new();
        for (group, (held_out, (units, likely))) in groups.iter().zip(&tuning.groups).enumerate() {
            let mean = self.weights.outside_group(group, groups.len()).mean();
            let judge = &*tuning.judges[group % tuning.judges.len()];
            let search = Search::new(self.rows, self.problem, judge, units);
            let exact = self.precision == Precision::F64;
            let training = Training {
                total,
                held_out: Some(held_out),
            };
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
            progress.step(1)?;
        }
        self.tuned = tuned;
        Ok(true)
    }
}
