//! Cross-validated recognition: how often a token's predicted vector is nearest to its own word.

pub mod analysis;
mod evaluation;

pub use evaluation::{Evaluation, FoldOutcome, Prediction, SpaceOutcome, TOP, Tally, WordTally};
