//! Which tokens and words a study uses.

use crate::meanings::Meanings;
use crate::store::{LeftOut, Store};

/// A token that is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spoken {
    /// Its index in the store.
    pub row: u32,
    /// Its index among the words.
    pub word: u32,
}

/// The tokens of a store whose words have meanings and are frequent enough.
pub struct Sample {
    /// The rows.
    pub store: Store,
    /// The words that are used, and their vectors.
    pub meanings: Meanings,
    /// The tokens that are used, sorted by word and then by id, whatever their order in the store.
    pub tokens: Vec<Spoken>,
    /// All other tokens, with those that the store had left out.
    pub left_out: Vec<LeftOut>,
}
