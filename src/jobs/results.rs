//! The parts of results. Their fields are the keys of `results.json`.

pub use super::bench::Timing;
pub use super::evaluate::{EvaluationSettings, Fold, Verdicts};
pub use super::inspect::StoreCounts;
pub use super::isomorphy::{IsomorphySettings, IsomorphyVerdicts};
pub use super::outcome::{Computer, Run};
pub use super::predict::{Accuracy, PredictCounts, PredictSettings};
pub use super::produce::ProductionSettings;
pub use super::sample::{Counts, SampleSettings, Subject};
pub use super::score::{RankingScores, RankingSettings};
pub use super::shifts::ShiftSettings;
pub use super::trials::{TrialCounts, TrialSettings};
pub use crate::analyses::inspection::{Contents, Durations, Neighbour, Portrait};
pub use crate::analyses::trials::{SpaceTrials, Stretch};

pub use crate::analyses::recognition::{Effort, NewSpeakers, Solver, Stages};

pub use crate::backend::{Adapter, Processor, Usage};
pub use crate::learn::ridge::{CurvePoint, Precision};

/// The analysis of recognition, and the verdict on the theories.
pub mod recognition {
    pub use crate::analyses::recognition::analysis::theory::{Fit, Ground, Theory};
    pub use crate::analyses::recognition::analysis::{
        Analysis, Band, BySet, Commonest, Confusion, Difference, Estimate, Group, GroupSize, Heard,
        MatchBaseline, Measure, Merits, OverFolds, Pooled, ProportionTest, Reduction, Seen, Set,
        Size, SpaceAnalysis, ValueConfusions,
    };
    pub use crate::analyses::recognition::{OwnMeanings, WithinWords};
}

/// How well forms are produced.
pub mod production {
    pub use crate::analyses::production::outcome::{
        ProductionFold, ProductionScores, SpaceProduction,
    };
    pub use crate::analyses::production::{Choice, Tried};
    pub use crate::model::Thresholds;
}

/// The correlations of distances in form with distances in meaning.
pub mod isomorphy {
    pub use crate::analyses::isomorphy::{
        AtPhoneDistance, Audio, Details, Draws, Isomorphy, Link, Phones, Shuffled, TokenPairs,
        Verdict, Verdicts,
    };
}

/// How well inflected forms' vectors are predicted.
pub mod shifts {
    pub use crate::analyses::shifts::{Class, Control, Details, Method, Scores, Shifts};
}

/// How the semantic spaces were made.
pub mod meanings {
    pub use crate::meanings::fit::{Cosines, Fit};
    pub use crate::meanings::simulation::Simulation;
    pub use crate::meanings::{Inflection, Keyed, PairSummary, Summary};
}
pub use crate::learn::schedule::{Checkpoint, History, Schedule};
