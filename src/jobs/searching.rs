//! How the forms for a meaning are sought among n-grams.

use super::options::{Declared, Given, Value, choices, invalid, options};
use crate::analyses::production::{
    Adjacency, MOST_CUES, SearchMethod, Similarity, USUAL_NEIGHBOURS, Wishes, usual_budget,
};
use crate::model::Thresholds;
use crate::{Error, Result};

/// The support above which a cue may stand at a position.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Threshold {
    /// This value.
    Fixed(f64),
    /// Chosen on the training words.
    Auto,
}

impl From<f64> for Threshold {
    fn from(threshold: f64) -> Self {
        Self::Fixed(threshold)
    }
}

impl Value for Threshold {
    fn parse(given: &Given) -> Result<Self, String> {
        match given.text()? {
            "auto" => Ok(Self::Auto),
            _ => f64::parse(given)
                .map(Self::Fixed)
                .map_err(|_| "write `auto`, or a number with a point, such as 0.01".into()),
        }
    }
}

choices!(SearchMethod { "positions" => Positions, "neighbours" => Neighbours });
choices!(Adjacency { "full" => Full, "training" => Training, "all" => All });
choices!(Similarity { "correlation" => Correlation, "euclidean" => Euclidean });

options! {
    /// How the forms for a meaning are sought among n-grams.
    pub struct Searching under "Searching for forms" {
        /// Where the cues of candidates come from: their support at each position, or the training
        /// words that are most like the predicted form [default: positions]
        method: Option<SearchMethod> = "WHICH",
        /// The support that a cue needs at a position. auto chooses it on the training words, and also
        /// whether to tolerate weak steps [default: auto]
        threshold: Option<Threshold> = "X|auto",
        /// Tolerate steps whose support is below the threshold but above this, such as -0.1
        tolerance: Option<f64> = "X",
        /// The most such steps in a path, or 0 for none [default: 3 with --tolerance]
        max_tolerated: Option<usize> = "N" in 0..=Thresholds::MOST_TOLERATED,
        /// Which cue may follow which: any of the training words' that overlap, those that do in a training
        /// word, or those that do in any word, which is JudiLing's way and leaks the answers [default: full]
        adjacency: Option<Adjacency> = "WHICH",
        /// The most cues in a path [default: one more than the longest training form has segments]
        max_length: Option<usize> = "N" in 1..=MOST_CUES,
        /// With --method neighbours, how many words lend their cues [default: 10]
        neighbours: Option<usize> = "N" in 1..=1000,
        /// The most paths that are scored for one meaning. One that has more is searched more narrowly,
        /// and flagged [default: 1000000, or for many words down to 10000]
        budget: Option<u64> = "N" in 1..=1_000_000_000_000,
    }
}

impl Searching {
    /// The settings for a lexicon of so many `words`, once they are known to agree.
    pub(super) fn wishes(&self, measures: bool, words: usize) -> Result<Wishes> {
        self.check()?;
        let method = self.method.unwrap_or_default();
        if method == SearchMethod::Neighbours {
            let own = ["method", "adjacency", "max_length", "neighbours", "budget"];
            self.refuse_all_but(&own, "--method neighbours")?;
        } else {
            Error::refuse_idle(
                [("--neighbours", self.neighbours.is_some())],
                "--method positions",
            )?;
        }
        let threshold = match self.threshold {
            Some(Threshold::Fixed(threshold)) => Some(threshold),
            _ => None,
        };
        for (field, value) in [("threshold", threshold), ("tolerance", self.tolerance)] {
            if let Some(value) = value.filter(|value| !value.is_finite()) {
                return Err(invalid(
                    field,
                    Some(&value.to_string()),
                    "give a finite number",
                ));
            }
        }
        let tolerates = self.max_tolerated.is_some_and(|steps| steps > 0);
        Error::require(
            [("--max-tolerated", tolerates && threshold.is_some())],
            ("--tolerance", self.tolerance.is_some()),
        )?;
        if let Some((threshold, tolerance)) = threshold.zip(self.tolerance)
            && tolerance >= threshold
        {
            let advice = format!("give a number below the threshold, which is {threshold}");
            return Err(invalid("tolerance", Some(&tolerance.to_string()), advice));
        }
        Ok(Wishes {
            method,
            threshold,
            tolerance: self.tolerance,
            max_tolerated: self.max_tolerated,
            adjacency: self.adjacency.unwrap_or_default(),
            max_length: self.max_length,
            neighbours: self.neighbours.unwrap_or(USUAL_NEIGHBOURS),
            budget: self.budget.unwrap_or(usual_budget(words)),
            measures,
        })
    }
}
