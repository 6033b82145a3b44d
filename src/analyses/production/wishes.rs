//! The settings of the search for paths, and their defaults.

use serde::Serialize;

use super::graph::Adjacency;
use crate::model::Thresholds;

/// The most cues that a path may have.
pub const MOST_CUES: usize = 200;
/// The paths that all words share, unless the user sets a budget. They take about a minute.
const ALL_PATHS: u64 = 2_000_000_000;
/// JudiLing's `n_neighbors`.
pub const USUAL_NEIGHBOURS: usize = 10;
/// JudiLing's threshold, which is the highest that is tried.
pub const HIGHEST: f64 = 0.1;
/// The tolerance that the authors' book uses for held-out words.
const USUAL_TOLERANCE: f64 = -0.1;
/// JudiLing's `max_tolerance`.
const USUAL_TOLERATED: usize = 3;

/// The paths that are scored for one of so many words, unless the user says.
pub fn usual_budget(words: usize) -> u64 {
    (ALL_PATHS / words.max(1) as u64).clamp(10_000, 1_000_000)
}

/// Where the cues of candidates come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SearchMethod {
    /// Each must have support at its position, as in JudiLing's `learn_paths`.
    #[default]
    Positions,
    /// From the training words that are most like ĉ, as in JudiLing's `build_paths`.
    Neighbours,
}

/// What the user has said of the search.
#[derive(Clone, Copy, Debug)]
pub struct Wishes {
    pub method: SearchMethod,
    pub threshold: Option<f64>,
    pub tolerance: Option<f64>,
    pub max_tolerated: Option<usize>,
    pub adjacency: Adjacency,
    pub max_length: Option<usize>,
    pub neighbours: usize,
    pub budget: u64,
    pub measures: bool,
}

impl Wishes {
    /// Whether the thresholds are left to be chosen.
    pub fn chooses(&self) -> bool {
        self.method == SearchMethod::Positions && self.threshold.is_none()
    }

    /// These wishes at some threshold, with so many tolerated steps.
    pub fn thresholds(&self, threshold: f64, max_tolerated: usize) -> Thresholds {
        let tolerance = self.tolerance.unwrap_or(USUAL_TOLERANCE);
        Thresholds {
            threshold,
            tolerance: (max_tolerated > 0).then_some(tolerance),
            max_tolerated,
        }
    }

    /// The number of tolerated steps, if the user has settled it.
    pub fn tolerated(&self) -> Option<usize> {
        self.max_tolerated
            .or(self.tolerance.map(|_| USUAL_TOLERATED))
    }

    /// What a model has chosen, but for what the user has given.
    pub fn over(&self, chosen: Thresholds) -> Thresholds {
        if self.threshold.is_some() {
            return self.given();
        }
        self.thresholds(
            chosen.threshold,
            self.tolerated().unwrap_or(chosen.max_tolerated),
        )
    }

    /// What is searched with if the user has given the threshold, or if there is nothing to choose on.
    pub fn given(&self) -> Thresholds {
        let threshold = self.threshold.unwrap_or(HIGHEST);
        self.thresholds(threshold, self.tolerated().unwrap_or(0))
    }
}

/// The thresholds that are tried, and that a search climbs to keep within its budget: 1, 0.7, 0.5…
pub fn ladder() -> impl DoubleEndedIterator<Item = f64> {
    let rungs =
        |decade| [100.0, 70.0, 50.0, 30.0, 20.0, 15.0].map(|rung| rung / 10_f64.powi(decade));
    (2..8).flat_map(rungs)
}
