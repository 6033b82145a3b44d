//! From predicted vectors Ŝ to ranks, measures and tallies. Nothing here knows what made Ŝ.

pub mod board;
pub mod candidates;
pub mod layout;
pub mod ledger;
pub mod measures;
mod summary;
pub mod survey;
mod tally;
pub mod uncertainty;

pub use measures::Measures;
pub use summary::{CentredScores, Scores, SpaceScores, SplitScores};
pub use tally::{Centred, FoldOutcome, Prediction, SpaceOutcome, TOP, Tally, WordTally};
