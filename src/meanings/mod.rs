//! From files of vectors, a lexicon and columns of features to semantic spaces.

pub mod cca;
pub mod composition;
pub mod english;
mod finder;
pub mod fit;
mod fracss;
mod inflection;
pub mod labels;
pub mod ledger;
pub mod lexicon;
mod load;
mod pairing;
pub mod paradigms;
pub mod predicted;
pub mod simulation;
mod sources;

#[cfg(test)]
mod tests;
mod twins;
pub mod vectors;

use std::sync::Arc;

pub use fit::PairSummary;
pub use inflection::{Inflection, Keyed, Terms};
pub use load::Summary;
pub use paradigms::Paradigms;
pub use sources::{Contrast, NamedSpace, Sources};

use crate::base::format::counted;
use crate::base::groups::Groups;
use crate::{Error, Result};

/// The space of token vectors.
pub const CONTEXT: &str = "context";

/// The spaces that a lexicon adds, one for each theory of inflected meaning.
pub const THEORIES: [&str; 2] = ["cca", "fracss"];

/// A candidate word.
#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    /// The name, which no other candidate has: the spelling, unless meanings are given apart.
    pub word: String,
    /// That name without the features that tell it from its homographs, if it has any.
    pub bare: Option<String>,
    /// The lemma: without a lexicon, the word itself.
    pub lemma: String,
    /// Its place in [`Inflection::values`], where 0 is the base. Known only from a lexicon.
    pub value: Option<u8>,
    /// The semantic class.
    pub class: Option<String>,
    /// The lexicon's phones, separated by spaces.
    pub phones: Option<String>,
    /// Its cells in [`Meanings::columns`].
    pub cells: Vec<String>,
    /// The first of a sample's words that has its form, once the sample is finished.
    pub homophone: Option<u32>,
}

impl Word {
    /// A word of which only the spelling is known.
    pub fn plain(spelling: &str) -> Self {
        Self {
            word: spelling.into(),
            bare: None,
            lemma: spelling.into(),
            value: None,
            class: None,
            phones: None,
            cells: Vec::new(),
            homophone: None,
        }
    }

    /// The memory that it takes.
    fn bytes(&self) -> usize {
        let texts = [&self.word, &self.lemma].into_iter();
        let texts = texts
            .chain(&self.bare)
            .chain(&self.class)
            .chain(&self.phones)
            .chain(&self.cells);
        let text_bytes = texts.map(|text| text.len().next_multiple_of(16));
        size_of::<Self>() + size_of_val(&self.cells[..]) + text_bytes.sum::<usize>()
    }

    /// Whether it has a value other than the base, as a plural does.
    pub fn is_inflected(&self) -> bool {
        self.value.is_some_and(|value| value > 0)
    }
}

/// What tallies need to know of a word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Grammar {
    /// The lemma's place in the alphabet, so that the order of words cannot matter.
    pub lemma: u32,
    /// [`Word::value`], with an unknown one taken as the base.
    pub value: u8,
    /// A number that homophones share.
    pub form: u32,
    /// The first of the lemmas that share a form and its vector with this one, as homographs do.
    /// They are alike in form and in meaning by construction, so tests of a link count them as one.
    pub family: u32,
}

/// One vector for each word.
#[derive(Clone, Debug, Default)]
pub struct Space {
    /// `gold`, `cca`, `fracss`, `simulated` or the user's own. It is safe as a file name.
    pub name: String,
    /// The length of each vector.
    pub dimensions: usize,
    /// Words × dimensions, row after row.
    pub vectors: Vec<f32>,
}

impl Space {
    /// The most dimensions that any of some has.
    pub(crate) fn widest(spaces: &[Self]) -> usize {
        let dimensions = spaces.iter().map(|space| space.dimensions);
        dimensions.max().unwrap_or(0)
    }

    /// One word's vector.
    pub fn vector(&self, word: usize) -> &[f32] {
        &self.vectors[word * self.dimensions..][..self.dimensions]
    }
}

/// The words under study, and their vectors in each space.
#[derive(Clone, Debug)]
pub struct Meanings {
    /// The words, in the order of the spaces' rows.
    pub words: Vec<Word>,
    /// The lexicon's further columns.
    pub columns: Vec<String>,
    /// At least one.
    pub spaces: Vec<Space>,
    /// How the spaces were made.
    pub summary: Summary,
    /// The whole lexicon's pairs, spoken or not, if there are a lexicon and `gold` vectors.
    pub paradigms: Option<Arc<Paradigms>>,
}

impl Meanings {
    /// The words at the indices `keep`, in that order.
    pub fn select(&self, keep: &[usize]) -> Self {
        let space = |space: &Space| {
            let rows: Vec<&[f32]> = keep.iter().map(|&word| space.vector(word)).collect();
            Space {
                name: space.name.clone(),
                dimensions: space.dimensions,
                vectors: rows.concat(),
            }
        };
        Self {
            words: keep.iter().map(|&word| self.words[word].clone()).collect(),
            columns: self.columns.clone(),
            spaces: self.spaces.iter().map(space).collect(),
            summary: self.summary.clone(),
            paradigms: self.paradigms.clone(),
        }
    }

    /// The memory that it keeps: its words, its spaces and its paradigms.
    pub fn bytes(&self) -> usize {
        let words = self.words.iter().map(Word::bytes);
        let spaces = self
            .spaces
            .iter()
            .map(|space| size_of_val(&space.vectors[..]));
        let paradigms = self.paradigms.as_deref().map(Paradigms::bytes);
        words.chain(spaces).chain(paradigms).sum()
    }

    /// Fails unless the words can be ranked by correlation, which in two dimensions is always ±1.
    pub fn check_rankable(&self) -> Result<()> {
        let narrow = self.spaces.iter().find(|space| space.dimensions < 3);
        narrow.map_or(Ok(()), |space| {
            Err(Error::Unusable(format!(
                "the space `{}` has {}, and words are ranked by correlation, which needs 3; name other vectors",
                space.name,
                counted(space.dimensions, "dimension")
            )))
        })
    }

    /// What the words' values stand for, if there is a lexicon.
    pub fn inflection(&self) -> Option<&Inflection> {
        self.summary.inflection.as_ref()
    }

    /// The name of a word's value, or nothing without a lexicon.
    pub fn value_of(&self, word: &Word) -> &str {
        let known = self.inflection().zip(word.value);
        known.map_or("", |(inflection, value)| {
            &inflection.values[usize::from(value)]
        })
    }

    /// Each word's lemma and value.
    pub fn grammar(&self) -> Vec<Grammar> {
        let mut order: Vec<usize> = (0..self.words.len()).collect();
        order.sort_by_key(|&word| &self.words[word].lemma);
        let mut grammar = vec![Grammar::default(); order.len()];
        let paradigms = order.chunk_by(|&a, &b| self.words[a].lemma == self.words[b].lemma);
        for (lemma, paradigm) in (0..).zip(paradigms) {
            for &word in paradigm {
                let value = self.words[word].value.unwrap_or(0);
                let form = self.words[word].homophone.unwrap_or(word as u32);
                grammar[word] = Grammar {
                    lemma,
                    value,
                    form,
                    family: lemma,
                };
            }
        }
        let families = self.families(&grammar);
        for word in &mut grammar {
            word.family = families.first(word.lemma as usize) as u32;
        }
        grammar
    }

    /// Joins the lemmas of homophones that have one vector in some space.
    fn families(&self, grammar: &[Grammar]) -> Groups {
        let mut families = Groups::new(grammar.len());
        let mut words = Vec::from_iter(0..grammar.len());
        words.sort_by_key(|&word| grammar[word].form);
        let forms = words.chunk_by(|&a, &b| grammar[a].form == grammar[b].form);
        for homophones in forms.filter(|words| words.len() > 1) {
            for space in &self.spaces {
                let vectors = homophones.iter().map(|&word| space.vector(word));
                for (&word, first) in homophones.iter().zip(twins::first_twins(vectors)) {
                    let [a, b] = [word, homophones[first]].map(|it| grammar[it].lemma as usize);
                    families.join(a, b);
                }
            }
        }
        families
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

pub fn is_known(vector: &[f32]) -> bool {
    vector.iter().any(|&value| value != 0.0)
}
