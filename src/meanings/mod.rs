//! From a vectors file and a lexicon to semantic spaces.

use serde::Serialize;

/// Grammatical number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub enum Number {
    /// Singular.
    #[serde(rename = "sg")]
    Singular,
    /// Plural.
    #[serde(rename = "pl")]
    Plural,
}

/// A candidate word.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Word {
    /// The spelling.
    pub word: String,
    /// The lemma: without a lexicon, the word itself.
    pub lemma: String,
    /// Known only from a lexicon.
    pub number: Option<Number>,
    /// The semantic class.
    pub class: Option<String>,
    /// The lexicon's phones, separated by spaces.
    pub phones: Option<String>,
}

/// One vector for each word.
#[derive(Clone, Debug)]
pub struct Space {
    /// `gold`, `cca` or `fracss`.
    pub name: String,
    /// Words × dimensions, row after row.
    pub vectors: Vec<f32>,
}

/// The words under study, and their vectors in each space.
#[derive(Clone, Debug)]
pub struct Meanings {
    /// The words, in the order of the spaces' rows.
    pub words: Vec<Word>,
    /// The length of every vector.
    pub dimensions: usize,
    /// `gold`, then `cca` and `fracss` if there is a lexicon.
    pub spaces: Vec<Space>,
}
