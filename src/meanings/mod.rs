//! From a vectors file and a lexicon to semantic spaces.

pub mod cca;
pub mod english;
mod fracss;
pub mod lexicon;
mod load;
pub mod plurals;
pub mod spelling;
pub mod vectors;

use std::sync::Arc;

use serde::Serialize;

pub use load::{Sources, Summary};
pub use plurals::{PluralSummary, Plurals};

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

impl Word {
    /// A word of which only the spelling is known.
    pub fn plain(spelling: &str) -> Self {
        Self {
            word: spelling.into(),
            lemma: spelling.into(),
            number: None,
            class: None,
            phones: None,
        }
    }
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
    /// How the spaces were made.
    pub summary: Summary,
    /// The whole lexicon's pairs, spoken or not, if there is a lexicon.
    pub plurals: Option<Arc<Plurals>>,
}

impl Meanings {
    /// Meanings that come from no file.
    pub fn new(words: Vec<Word>, dimensions: usize, spaces: Vec<Space>) -> Self {
        let summary = Summary {
            dimensions,
            ..Summary::default()
        };
        Self {
            words,
            dimensions,
            spaces,
            summary,
            plurals: None,
        }
    }

    /// The words at the indices `keep`, in that order.
    pub fn select(&self, keep: &[usize]) -> Self {
        let space = |space: &Space| {
            let row = |&word: &usize| &space.vectors[word * self.dimensions..][..self.dimensions];
            Space {
                name: space.name.clone(),
                vectors: keep.iter().flat_map(row).copied().collect(),
            }
        };
        Self {
            words: keep.iter().map(|&word| self.words[word].clone()).collect(),
            dimensions: self.dimensions,
            spaces: self.spaces.iter().map(space).collect(),
            summary: self.summary.clone(),
            plurals: self.plurals.clone(),
        }
    }
}

/// The dot product, summed in f64.
pub fn dot(a: &[f32], b: &[f32]) -> f64 {
    a.iter()
        .zip(b)
        .map(|(&a, &b)| f64::from(a) * f64::from(b))
        .sum()
}

/// The cosine of two vectors, or 0 if either is zero.
pub fn cosine(a: &[f32], b: &[f32]) -> f64 {
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt().max(f64::MIN_POSITIVE)
}

/// Rows of `dimensions` values, each scaled to length 1. A zero row stays zero.
pub fn unit_rows(vectors: &[f32], dimensions: usize) -> Vec<f32> {
    let mut units = vectors.to_vec();
    for row in units.chunks_exact_mut(dimensions) {
        let length = dot(row, row).sqrt().max(f64::MIN_POSITIVE);
        row.iter_mut()
            .for_each(|value| *value = (f64::from(*value) / length) as f32);
    }
    units
}
