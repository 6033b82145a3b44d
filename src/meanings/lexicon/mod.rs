//! The lexicon: each word's lemma, inflectional value, semantic class and phones.

mod rows;
mod values;

use std::collections::BTreeSet;

pub use rows::Reading;

use super::labels::{Label, qualified};
use super::ledger::Ledger;
use super::{Inflection, Sources, Word};
use crate::base::error::Result;
use crate::base::format::listing;
use crate::io::{Frame, Input};
use crate::tokens::spelling::Index;

/// The rows that share a name and, if vectors are simulated, their features.
#[derive(Debug)]
pub struct Entry {
    /// What they say of the word.
    pub word: Word,
    /// The rows, sorted.
    pub readings: Vec<Reading>,
    /// Why it cannot be used. A spelling such as *axes* or *sheep* has several lemmas or values,
    /// and neither a token nor a vector says which is meant.
    pub fault: Option<String>,
}

impl Entry {
    /// The spelling, meaning and features.
    pub fn label(&self) -> &Label {
        &self.readings[0].label
    }
}

/// A lexicon.
#[derive(Debug)]
pub struct Lexicon {
    /// The entries, sorted by name.
    pub entries: Vec<Entry>,
    /// What their values stand for.
    pub inflection: Inflection,
    /// Every column's name.
    pub header: Vec<String>,
    /// The names of the words' further cells.
    pub columns: Vec<String>,
    /// What was merged or chosen in reading, in sentences.
    pub notes: Vec<String>,
    by_name: Index,
    /// The entries that have a meaning.
    by_spelling: Index,
}

impl Lexicon {
    /// Reads a table with `word`, `lemma` and the inflection's column.
    pub fn read(input: &Input<Frame>, sources: &Sources, ledger: &mut Ledger) -> Result<Self> {
        let rows::Rows {
            mut readings,
            inflection,
            header,
            columns,
            notes,
        } = rows::read(input, sources, ledger)?;
        readings.sort_by(|a, b| a.order().cmp(&b.order()));
        let mut groups: Vec<Vec<Reading>> = Vec::new();
        for reading in readings {
            match groups
                .last_mut()
                .filter(|group| group[0].order().0 == reading.order().0)
            {
                Some(group) => group.push(reading),
                None => groups.push(vec![reading]),
            }
        }
        let mut cases = Cases::default();
        let merged = groups
            .into_iter()
            .map(|rows| cases.merge(rows, &inflection.column));
        let mut entries: Vec<Entry> = merged.collect();
        entries
            .chunk_by_mut(|a, b| a.label().name() == b.label().name())
            .for_each(tell_apart);
        let numbered = || entries.iter().zip(0..);
        let spellings = numbered().flat_map(|(entry, at)| {
            let meant = entry
                .readings
                .iter()
                .filter(|row| row.label.meaning.is_some());
            meant.map(move |row| (row.label.spelling.as_str(), at))
        });
        Ok(Self {
            by_name: Index::new(numbered().map(|(entry, at)| (entry.label().name(), at))),
            by_spelling: Index::new(spellings),
            notes: [
                notes,
                cases.notes(&inflection.column, sources.meaning.is_some()),
            ]
            .concat(),
            entries,
            inflection,
            header,
            columns,
        })
    }

    /// The name of the entries that a label's name stands for.
    pub fn name_for(&self, name: &str) -> Option<&str> {
        let first = *self.by_name.get(name).first()?;
        Some(self.entries[first as usize].label().name())
    }

    /// The place of a label's entry, or the reason why it has none.
    pub fn find(&self, label: &Label) -> Result<usize, String> {
        let mut found = self.by_name.get(label.name()).to_vec();
        if found.is_empty() && label.meaning.is_none() {
            found.extend(self.by_spelling.get(&label.spelling));
            found.dedup();
        }
        if found.len() > 1 {
            found.retain(|&at| label.agrees(&self.entries[at as usize].label().features));
        }
        match found[..] {
            [] => Err("not in the lexicon".into()),
            [at] => self.entries[at as usize]
                .fault
                .clone()
                .map_or(Ok(at as usize), Err),
            _ => Err("more than one meaning in the lexicon".into()),
        }
    }
}

fn tell_apart(namesakes: &mut [Entry]) {
    let cells = |entry: &Entry| entry.label().features.iter().flatten().cloned().collect();
    let features: Vec<Vec<String>> = namesakes.iter().map(cells).collect();
    let names = qualified(namesakes[0].label().name(), &features);
    namesakes
        .iter_mut()
        .zip(names)
        .for_each(|(entry, name)| entry.word.word = name);
}

/// The words that have several rows.
#[derive(Default)]
struct Cases {
    repeated: BTreeSet<String>,
    varying: BTreeSet<String>,
    homographs: BTreeSet<String>,
}

impl Cases {
    fn merge(&mut self, readings: Vec<Reading>, column: &str) -> Entry {
        let first = &readings[0].word;
        let others = &readings[1..];
        let mut word = first.clone();
        let mut agree = true;
        for Reading { word: other, .. } in others {
            agree &= merge(&mut word.class, &other.class) & merge(&mut word.phones, &other.phones);
        }
        let differs =
            |row: &Reading| (&row.word.lemma, row.word.value) != (&first.lemma, first.value);
        let mut fault = first
            .value
            .is_none()
            .then(|| format!("no {column} in the lexicon"));
        if others.iter().any(differs) {
            fault = Some(format!("more than one lemma or {column} in the lexicon"));
            self.homographs.insert(word.word.clone());
        } else if !agree {
            self.varying.insert(word.word.clone());
        } else if !others.is_empty() {
            self.repeated.insert(word.word.clone());
        }
        Entry {
            word,
            readings,
            fault,
        }
    }

    fn notes(&self, column: &str, has_meanings: bool) -> Vec<String> {
        let remedy = if has_meanings {
            ""
        } else {
            " (--meaning can tell them apart)"
        };
        let notes = [
            listing("Repeated rows of the lexicon count once", &self.repeated),
            listing(
                "Where rows of the lexicon give a word several classes or pronunciations, the first in the alphabet is used",
                &self.varying,
            ),
            listing(
                &format!(
                    "Words that the lexicon lists with more than one lemma or {column} are left out{remedy}"
                ),
                &self.homographs,
            ),
        ];
        notes.into_iter().flatten().collect()
    }
}

/// Keeps the smaller of two rows' values, and says whether the two agree.
fn merge(kept: &mut Option<String>, other: &Option<String>) -> bool {
    let agree = kept.is_none() || other.is_none() || kept == other;
    *kept = kept.take().into_iter().chain(other.clone()).min();
    agree
}
