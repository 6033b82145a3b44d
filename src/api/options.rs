//! How a mapping is fitted and tested.

use crate::memory::Budget;
use crate::{Ridge, Split, recognition};

/// How the mapping F is fitted, and to which tokens.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Learning {
    ridge: Option<Ridge>,
    weight: Option<String>,
    no_intercept: bool,
    pub(super) min_tokens: Option<usize>,
}

impl Learning {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The penalty λ. By default it is 300 for C-FBSF and 0.02 for n-grams, each times the mean weight,
    /// and [`Ridge::Auto`] for other rows and for n-grams of held-out words.
    pub fn ridge(mut self, ridge: Ridge) -> Self {
        self.ridge = Some(ridge);
        self
    }

    /// Frequency-informed learning: scales each token's rows of C and S by √(f / max f), with f from
    /// this column of the tokens or the lexicon.
    pub fn weight(mut self, column: impl Into<String>) -> Self {
        self.weight = Some(column.into());
        self
    }

    /// Whether rows that something else made are fitted without an intercept.
    pub fn no_intercept(mut self, no_intercept: bool) -> Self {
        self.no_intercept = no_intercept;
        self
    }

    /// Leaves out the words with fewer tokens. The default is the number of folds under
    /// [`Split::Stratified`], and otherwise 1.
    pub fn min_tokens(mut self, tokens: usize) -> Self {
        self.min_tokens = Some(tokens);
        self
    }

    pub(super) fn within(&self, memory: Budget) -> recognition::Learning {
        recognition::Learning {
            ridge: self.ridge,
            weight: self.weight.clone(),
            no_intercept: self.no_intercept,
            memory,
        }
    }
}

/// How a mapping is cross-validated.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Validation {
    pub(super) split: Option<Split>,
    pub(super) learning: Learning,
    seed: Option<u64>,
    test_only: bool,
    measures: bool,
}

impl Validation {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Which tokens are held out together. The default is ten stratified folds, or [`Split::None`]
    /// for a word list, which has about one token a word.
    pub fn split(mut self, split: Split) -> Self {
        self.split = Some(split);
        self
    }

    /// How each fold is fitted.
    pub fn learning(mut self, learning: Learning) -> Self {
        self.learning = learning;
        self
    }

    /// The seed of the folds and of the control. The default is 1.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// Whether to score only the held-out tokens, which is about twice as fast.
    pub fn test_only(mut self, test_only: bool) -> Self {
        self.test_only = test_only;
        self
    }

    /// Whether to give each prediction its [`Measures`](crate::Measures).
    pub fn measures(mut self, measures: bool) -> Self {
        self.measures = measures;
        self
    }

    /// The options, whose split is still to be settled.
    pub(super) fn within(&self, memory: Budget) -> recognition::Options {
        recognition::Options {
            split: Split::default(),
            learning: self.learning.within(memory),
            seed: self.seed.unwrap_or(crate::random::DEFAULT_SEED),
            test_only: self.test_only,
            measures: self.measures,
            theories: false,
            ..Default::default()
        }
    }
}
