//! The ways of learning a mapping.

pub mod activations;
pub mod adam;
pub mod batch;
pub mod deep;
pub mod events;
pub mod gradual;
pub mod network;
mod pupil;
pub mod ridge;
pub mod schedule;
pub mod side;
pub mod widrow_hoff;

use crate::base::memory::Budget;
use crate::design::folds::leave_out_empty;
use crate::design::sample::Sample;
use crate::design::weights;
use crate::forms::Forms;
use crate::io::table::is_missing;
use crate::{Error, Result};
use ridge::Ridge;
use schedule::{Learner, Wishes};

/// How F is fitted.
#[derive(Clone, Debug, Default)]
pub struct Regime {
    pub learner: Learner,
    /// The settings of any learner but the ridge.
    pub wishes: Wishes,
    /// The seed of its shuffles and its first weights.
    pub seed: u64,
    /// λ. By default it is 300 for C-FBSF and 0.02 for n-grams, each times the mean weight. It is chosen
    /// for a matrix, and for n-grams that are tested on unseen forms.
    pub ridge: Option<Ridge>,
    /// A column of frequencies f. The ridge scales each token's rows of C and S by √(f / max f), and
    /// the other learners are shown it f times.
    pub weight: Option<String>,
    /// Whether a matrix is fitted without an intercept, as other forms always are.
    pub no_intercept: bool,
    /// The most memory to use.
    pub memory: Budget,
}

impl Regime {
    /// Whether these forms get an intercept. Without one, nothing in columns whose mean is zero could
    /// predict what all vectors share.
    pub fn has_intercept(&self, forms: &Forms) -> bool {
        self.learner == Learner::Ridge && forms.is_matrix() && !self.no_intercept
    }

    /// λ, if it was given and is in range.
    fn given_ridge(&self) -> Result<Option<Ridge>> {
        let given = self.ridge.map(Ridge::checked).transpose();
        given.map_err(|why| Error::Usage(why.into()))
    }

    /// Each token's share of the highest frequency, if there is a column of them.
    fn weights(&self, sample: &Sample) -> Result<Option<Vec<f64>>> {
        let read = |column: &String| weights::read(sample, column);
        self.weight.as_ref().map(read).transpose()
    }

    /// Leaves out the tokens that have no weight, and then the words with fewer than `min_tokens`.
    pub(crate) fn narrow(&self, sample: &mut Sample, min_tokens: usize) -> Result<()> {
        let idle = self.no_intercept && !sample.store.forms().is_matrix();
        Error::refuse_idle([("--no-intercept", idle)], "forms other than a matrix")?;
        for column in self.weight.iter().chain(&self.wishes.order) {
            leave_out_empty(sample, column, is_missing)?;
        }
        sample.keep_frequent(min_tokens)
    }
}
