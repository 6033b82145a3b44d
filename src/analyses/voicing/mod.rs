//! The plural-voicing experiments of Deutsch's *Analyzing Phonological Surfeit of the Stimulus in
//! Neural Models*: a recurrent network over segments, pretrained or not, under a linear head that
//! learns how readily speakers voice a noun's plural.
//!
//! [`pretrain::pretrain`] makes a [`model::Model`] from a [`dictionary::Dictionary`].
//! [`experiments::run`] tests networks on [`items::Items`]. [`score::score`] applies a model to new words.

mod arpabet;
pub mod batch;
pub mod design;
pub mod dictionary;
pub mod estimate;
pub mod experiments;
pub mod head;
pub mod items;
pub mod language;
pub mod model;
mod paper;
pub mod pretrain;
pub mod ratings;
pub mod results;
pub mod rnn;
pub mod score;
pub mod segments;
mod tally;
#[cfg(test)]
mod tests;
pub mod training;
pub mod tukey;
