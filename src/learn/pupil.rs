//! What Widrow-Hoff and the deep learner have in common.

use super::network::{Layer, Network};
use crate::Result;

/// A learner at work.
pub trait Pupil {
    /// How many events it takes at a time.
    fn batch(&self) -> usize;
    /// Learns some events, and gives the sum of their losses from before.
    fn learn(&mut self, tokens: &[u32]) -> Result<f64>;
    /// What it has learnt so far, and the weights of its level if that varies.
    fn mapping(&mut self) -> (Network, Option<Layer>);
}
