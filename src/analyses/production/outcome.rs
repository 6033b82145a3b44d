//! What production found.

use std::sync::Arc;

use serde::Serialize;

use super::measures::Measures;
use super::nearest::Picked;
use super::search::{Found, KEPT};
use super::tuning::Choice;
use crate::learn::gradual::Record;
use crate::learn::schedule::{History, Schedule};

/// What became of one meaning among n-grams.
#[derive(Clone, Debug)]
pub struct Spoken {
    pub found: Found,
    pub measures: Option<Box<Measures>>,
}

/// What became of one token's meaning.
#[derive(Clone, Debug)]
pub enum Output {
    /// Tokens with one meaning and one form share it.
    Path(Arc<Spoken>),
    Word(Picked),
}

impl Output {
    /// The place of the right answer, from 1, as far as it is known.
    pub fn rank(&self) -> Option<u32> {
        match self {
            Self::Path(spoken) => spoken.found.rank,
            Self::Word(picked) => picked.rank,
        }
    }

    pub fn is_correct(&self) -> bool {
        self.rank() == Some(1)
    }

    pub fn spoken(&self) -> Option<&Spoken> {
        match self {
            Self::Path(spoken) => Some(spoken),
            Self::Word(_) => None,
        }
    }

    /// How many candidates were kept.
    pub fn kept(&self) -> usize {
        match self {
            Self::Path(spoken) => spoken.found.candidates.len(),
            Self::Word(picked) => picked.words.len(),
        }
    }
}

/// How well some tokens were produced.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ProductionScores {
    /// How many there were.
    pub tokens: usize,
    /// The share whose first candidate is right.
    pub accuracy: f64,
    /// The share for which any of the ten best is.
    pub loose_accuracy: f64,
    /// The accuracy with each token counted by its frequency, if there were weights.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weighted_accuracy: Option<f64>,
    /// With the measures of n-grams, the share whose ĉ correlates best with its own row of C.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub form_accuracy: Option<f64>,
    /// For real-valued forms, the accuracy of a random pick among the rows that ĉ was compared with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chance: Option<f64>,
    /// How many had no candidate.
    pub no_candidate: usize,
    /// How many had more paths than the budget.
    pub over_budget: usize,
}

/// The counts behind [`ProductionScores`].
#[derive(Clone, Copy, Default)]
pub struct Tally {
    tokens: usize,
    right: usize,
    kept: usize,
    /// The weights of all tokens, and of the right ones.
    weights: Option<[f64; 2]>,
    best_forms: Option<usize>,
    chances: Option<f64>,
    no_candidate: usize,
    over_budget: usize,
}

impl Tally {
    pub fn add(&mut self, output: &Output, weight: Option<f64>) {
        self.tokens += 1;
        self.right += usize::from(output.is_correct());
        self.kept += usize::from(output.rank().is_some_and(|rank| rank as usize <= KEPT));
        self.no_candidate += usize::from(output.kept() == 0);
        if let Some(weight) = weight {
            let [all, right] = self.weights.get_or_insert_default();
            *all += weight;
            *right += weight * f64::from(output.is_correct());
        }
        if let Output::Word(picked) = output {
            *self.chances.get_or_insert(0.0) += picked.chance;
        }
        if let Some(spoken) = output.spoken() {
            self.over_budget += usize::from(spoken.found.over_budget);
            if let Some(measures) = &spoken.measures {
                *self.best_forms.get_or_insert(0) += usize::from(measures.form_rank == Some(1));
            }
        }
    }

    /// There are none without tokens.
    pub fn scores(&self) -> Option<ProductionScores> {
        let share = |count: usize| count as f64 / self.tokens as f64;
        (self.tokens > 0).then(|| ProductionScores {
            tokens: self.tokens,
            accuracy: share(self.right),
            loose_accuracy: share(self.kept),
            weighted_accuracy: self.weights.map(|[all, right]| right / all),
            form_accuracy: self.best_forms.map(share),
            chance: self.chances.map(|sum| sum / self.tokens as f64),
            no_candidate: self.no_candidate,
            over_budget: self.over_budget,
        })
    }
}

/// How one fold's mappings were fitted and searched in one space.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ProductionFold {
    /// The value that it held out, or else its number.
    pub name: String,
    /// The λ of G.
    pub ridge: Option<f64>,
    /// The λ of the F that scored the paths.
    pub comprehension_ridge: Option<f64>,
    /// The rate of that F, if Widrow-Hoff learnt it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comprehension_rate: Option<f64>,
    /// The settings of G, unless it was fitted by the ridge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<Schedule>,
    /// How it then got on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub learning: Option<History>,
    /// The most cues in a path.
    pub max_length: Option<usize>,
    /// The thresholds for training tokens.
    pub train: Option<Choice>,
    /// Those for held-out tokens.
    pub test: Option<Choice>,
}

impl ProductionFold {
    /// One whose G has this `record`, unless it was fitted by the ridge.
    pub(super) fn new(name: &str, record: Option<&Record>) -> Self {
        Self {
            name: name.into(),
            schedule: record.map(|record| record.schedule.clone()),
            learning: record.map(|record| record.history.clone()),
            ..Self::default()
        }
    }
}

/// Production in one space.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SpaceProduction {
    /// For the training tokens, each under one fold's mappings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub train: Option<ProductionScores>,
    /// For the held-out tokens, pooled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<ProductionScores>,
    /// Each fold's settings.
    pub folds: Vec<ProductionFold>,
}
