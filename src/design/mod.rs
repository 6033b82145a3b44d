//! Which tokens are studied, which are held out together, and what they weigh. Nothing here knows
//! of a model.

pub mod careful;
pub mod control;
pub mod folds;
pub mod overlap;
pub mod sample;
#[cfg(test)]
mod tests;
pub mod weights;

pub use folds::Split;
