//! What tokens say of their words: a spelling, and perhaps a meaning and features.

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use crate::store::Store;
use crate::table::{find_column, is_missing};

/// All that decides a token's word.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Label {
    /// The token's `word`.
    pub spelling: String,
    /// Its cell of the meaning column, unless that is blank.
    pub meaning: Option<String>,
    /// Its cell of each simulated column that the store has, empty if it is blank.
    pub features: Vec<Option<String>>,
}

impl Label {
    /// The meaning, or else the spelling.
    pub fn name(&self) -> &str {
        self.meaning.as_deref().unwrap_or(&self.spelling)
    }

    /// Whether it has the same cells as `features` wherever both have the column.
    pub fn agrees(&self, features: &[Option<String>]) -> bool {
        let mut both = self.features.iter().zip(features);
        both.all(|(own, other)| own.is_none() || other.is_none() || own == other)
    }
}

/// The distinct labels of some tokens.
#[derive(Debug, Default)]
pub struct Labels {
    /// The tokens' columns, and `word`.
    pub columns: Vec<String>,
    /// The labels.
    pub distinct: Vec<Label>,
    /// Each token's place among them.
    pub of_token: Vec<usize>,
}

impl Labels {
    /// The labels of a store's tokens.
    pub fn of_store(store: &Store, meaning: Option<&str>, features: &[String]) -> Self {
        let tokens = store
            .tokens()
            .iter()
            .map(|token| (token.word.as_str(), &token.cells[..]));
        Self::new(store.columns(), tokens, meaning, features)
    }

    /// Takes each token's word and its cells in `columns`, which may lack `meaning` and `features`.
    pub fn new<'a>(
        columns: &[String],
        tokens: impl Iterator<Item = (&'a str, &'a [String])>,
        meaning: Option<&str>,
        features: &[String],
    ) -> Self {
        let columns = [columns, &["word".into()]].concat();
        let meaning = meaning.and_then(|name| find_column(&columns, name));
        let features: Vec<_> = features
            .iter()
            .map(|name| find_column(&columns, name))
            .collect();
        let mut distinct = IndexSet::new();
        let mut of_token = Vec::new();
        for (word, cells) in tokens {
            let cell = |column: usize| cells.get(column).map_or(word, |cell| filled(cell));
            let cells: Vec<_> = features.iter().map(|column| column.map(cell)).collect();
            let meaning = meaning.map(cell).filter(|cell| !cell.is_empty());
            of_token.push(distinct.insert_full((word, meaning, cells)).0);
        }
        let label = |(spelling, meaning, cells): (&str, Option<&str>, Vec<Option<&str>>)| Label {
            spelling: spelling.into(),
            meaning: meaning.map(Into::into),
            features: cells.into_iter().map(|cell| cell.map(Into::into)).collect(),
        };
        Self {
            columns,
            distinct: distinct.into_iter().map(label).collect(),
            of_token,
        }
    }
}

/// The cell, or nothing for a mark such as `NA`. In lower case, *null*, *none* and *na* are words.
pub(super) fn filled(cell: &str) -> &str {
    if is_missing(cell) && !cell.chars().all(char::is_lowercase) {
        ""
    } else {
        cell
    }
}

/// Names for words that share a `name` and differ in their `features`, such as `rosae (gen, sg)`.
pub(super) fn qualified<T: AsRef<str>>(name: &str, features: &[Vec<T>]) -> Vec<String> {
    let varies = |&at: &usize| {
        features
            .iter()
            .any(|cells| cells[at].as_ref() != features[0][at].as_ref())
    };
    let telling: Vec<usize> = (0..features[0].len()).filter(varies).collect();
    let qualify = |cells: &Vec<T>| {
        let shown = telling.iter().map(|&at| match cells[at].as_ref() {
            "" => "NA",
            cell => cell,
        });
        match telling.is_empty() {
            true => name.to_owned(),
            false => format!("{name} ({})", Vec::from_iter(shown).join(", ")),
        }
    };
    features.iter().map(qualify).collect()
}
