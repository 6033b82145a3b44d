//! A sample's words, kept so that the tokens of another store can be matched to them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::Sample;
use crate::Result;
use crate::io::table::find_column;
use crate::meanings::labels::{Label, Labels};
use crate::store::Store;
use crate::tokens::spelling::Index;

/// The candidates' names, and how tokens find them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Vocabulary {
    /// In the order of the spaces' rows.
    pub words: Vec<String>,
    /// The column that gave meanings apart from spellings.
    meaning: Option<String>,
    /// The columns that vectors were simulated from.
    features: Vec<String>,
    /// With either, each word's labels, as its name alone may not find it.
    labels: Vec<(u32, Label)>,
}

impl Sample {
    /// What a model must keep of the words.
    pub fn vocabulary(&self) -> Vocabulary {
        let summary = &self.meanings.summary;
        let features = summary
            .simulation
            .as_ref()
            .map(|s| s.columns.clone())
            .unwrap_or_default();
        let mut labels = BTreeSet::new();
        if self.names_differ() {
            let all = Labels::of_store(&self.store, summary.meaning.as_deref(), &features);
            let label = |row: u32| all.distinct[all.of_token[row as usize]].clone();
            labels.extend(
                self.tokens
                    .iter()
                    .map(|token| (token.word, label(token.row))),
            );
        }
        Vocabulary {
            words: self
                .meanings
                .words
                .iter()
                .map(|word| word.word.clone())
                .collect(),
            meaning: summary.meaning.clone(),
            features,
            labels: labels.into_iter().collect(),
        }
    }
}

impl Vocabulary {
    /// Like [`Sample::names_differ`].
    pub fn names_differ(&self) -> bool {
        !self.labels.is_empty()
    }

    /// Its labels by their spellings, if it has any.
    pub fn spellings(&self) -> Index {
        Index::new(
            self.labels
                .iter()
                .map(|(_, label)| label.spelling.as_str())
                .zip(0..),
        )
    }

    /// Some labels with their words, as tokens would have them if `features` were simulated.
    pub fn examples(&self, features: &[String]) -> impl Iterator<Item = (Label, u32)> {
        let plain = |name: &String| Label {
            spelling: name.clone(),
            ..Label::default()
        };
        let names = (0..).zip(self.words.iter().map(plain));
        let names = names.filter(|_| !self.names_differ());
        // A label that is not its word's name may find another word among other labels.
        let is_name = |(word, label): &&(u32, Label)| {
            self.words
                .get(*word as usize)
                .is_some_and(|name| name == label.name())
        };
        let labels = self.labels.iter().filter(is_name).cloned();
        names.chain(labels).map(move |(word, label)| {
            let cell = |name: &String| {
                label
                    .features
                    .get(find_column(&self.features, name)?)?
                    .clone()
            };
            let features = features.iter().map(cell).collect();
            (Label { features, ..label }, word)
        })
    }

    /// For each of the store's tokens, its word's place in [`Vocabulary::words`], if exactly one
    /// word fits. A token without a meaning of its own may find its word by the spelling.
    pub fn find(&self, store: &Store) -> Result<Vec<Option<u32>>> {
        let by_name = Index::new(self.words.iter().map(String::as_str).zip(0..));
        let known = || self.labels.iter().map(|(_, label)| label).zip(0..);
        let by_label = Index::new(known().map(|(label, at)| (label.name(), at)));
        let by_spelling = self.spellings();
        let find = |label: &Label| {
            let mut alike = by_label.get(label.name());
            if alike.is_empty() {
                match by_name.get(label.name()) {
                    [] if label.meaning.is_none() => alike = by_spelling.get(&label.spelling),
                    named => return named.first().copied(),
                }
            }
            let alike = alike.iter().map(|&at| &self.labels[at as usize]);
            let mut words = alike
                .filter(|(_, known)| label.agrees(&known.features))
                .map(|&(word, _)| word);
            words
                .next()
                .filter(|&first| words.all(|word| word == first))
        };
        let labels = Labels::of_store(store, self.meaning.as_deref(), &self.features);
        // A model's file may have been edited.
        let real = |&word: &u32| (word as usize) < self.words.len();
        let words: Vec<_> = labels
            .distinct
            .iter()
            .map(|label| find(label).filter(real))
            .collect();
        Ok(labels.of_token.iter().map(|&label| words[label]).collect())
    }
}
