//! The forms that a lexicon's words have, and those of a sample's tokens.

use indexmap::IndexSet;

use super::paths::{Form, Paths};
use super::wishes::MOST_CUES;
use crate::design::sample::Sample;
use crate::forms::Forms;
use crate::store::Store;
use crate::{Error, Result};

/// The words' forms. An entry is one form of one word, however many tokens it has.
pub struct Inventory {
    pub paths: Paths,
    /// Each entry's form.
    pub entries: Vec<u32>,
    /// How many distinct cues each has.
    pub sizes: Vec<f32>,
}

impl Inventory {
    pub fn new(paths: Paths, entries: Vec<u32>) -> Self {
        let sizes = entries
            .iter()
            .map(|&form| paths.form(form).ones.len() as f32);
        Self {
            sizes: sizes.collect(),
            paths,
            entries,
        }
    }

    pub fn form(&self, entry: u32) -> &Form {
        self.paths.form(self.entries[entry as usize])
    }

    /// The memory that it takes, with what one fit knows of it but for its factor.
    pub fn bytes(&self) -> usize {
        let steps = self.paths.forms.iter().map(|form| form.path.len() + 12);
        let longest = self.paths.forms.iter().map(|form| form.path.len()).max();
        let places = self.paths.cues() * longest.unwrap_or(0).min(MOST_CUES);
        (6 * steps.sum::<usize>() + 3 * places) * size_of::<u32>()
    }
}

/// A sample's forms as paths.
pub struct Spelled {
    pub inventory: Inventory,
    /// Each token's entry.
    pub entry_of: Vec<u32>,
    /// Each token's form.
    pub form_of: Vec<u32>,
}

impl Spelled {
    /// Gives none unless the forms are n-grams.
    pub fn new(sample: &Sample) -> Result<Option<Self>> {
        let Forms::Ngrams(ngrams) = sample.store.forms() else {
            return Ok(None);
        };
        let texts = ordered_texts(&sample.store)?;
        let texts = sample
            .tokens
            .iter()
            .map(|token| &*texts[token.row as usize]);
        let (paths, form_of) = Paths::new(ngrams, texts);
        let mut entries = IndexSet::new();
        let pairs = sample.tokens.iter().zip(&form_of);
        let entry_of = pairs.map(|(token, &form)| entries.insert_full((token.word, form)).0 as u32);
        Ok(Some(Self {
            entry_of: entry_of.collect(),
            inventory: Inventory::new(paths, entries.iter().map(|&(_, form)| form).collect()),
            form_of,
        }))
    }

    /// Sums a number for each of some tokens by entry.
    pub fn by_entry(&self, tokens: &[u32], value: impl Fn(u32) -> f64) -> Vec<f64> {
        let mut sums = vec![0.0; self.inventory.entries.len()];
        for &token in tokens {
            sums[self.entry_of[token as usize] as usize] += value(token);
        }
        sums
    }
}

/// The text that each token's n-grams were cut from, if paths can be made of them.
pub fn ordered_texts(store: &Store) -> Result<&[String]> {
    if matches!(store.forms(), Forms::Ngrams(ngrams) if ngrams.n < 2) {
        let problem = "single segments do not overlap, so they cannot be put in order; import the \
                       forms with --ngrams 2 or more";
        return Err(Error::Unusable(problem.into()));
    }
    store.segments().ok_or_else(|| {
        let problem = "this store does not have the order of its n-grams, which production needs; \
                       make it again with `sonolex import --ngrams`";
        Error::Unusable(problem.into())
    })
}
