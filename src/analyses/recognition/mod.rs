//! Cross-validated recognition: how often a token's predicted vector is nearest to its own word.

pub mod analysis;
mod bootstrap;
mod context;
mod cross_validate;
mod effort;
mod gradual;
mod outcome;
mod protocol;
mod ridge;
mod round;
mod speakers;
#[cfg(test)]
mod tests;

pub use cross_validate::cross_validate;
pub use effort::{Effort, Solver, Stages};
pub use gradual::WATCHED_TOKENS;
pub use outcome::{CrossValidation, OwnMeanings, WithinWords};
pub use protocol::Protocol;
pub use speakers::NewSpeakers;
