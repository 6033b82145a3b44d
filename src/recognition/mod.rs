//! Cross-validated recognition: how often a token's predicted vector is nearest to its own word.

pub mod analysis;
pub(crate) mod candidates;
mod cross_validate;
mod evaluation;
pub(crate) mod files;
pub mod folds;
pub(crate) mod learning;
pub(crate) mod ledger;
pub mod likeness;
pub mod measures;
pub mod overlap;
pub(crate) mod scoring;
pub(crate) mod semantics;
mod speakers;
mod summary;
pub(crate) mod survey;
pub(crate) mod tuning;
mod weights;

pub use cross_validate::{Effort, Options, Stages, cross_validate};
pub use evaluation::{Evaluation, FoldOutcome, Prediction, SpaceOutcome, TOP, Tally, WordTally};
pub use files::write_predictions;
pub use folds::Split;
pub use learning::Learning;
pub use measures::Measures;
pub use speakers::NewSpeakers;
pub use summary::{CentredScores, Scores, SpaceScores, SplitScores};
