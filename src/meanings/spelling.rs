//! When two spellings are one word.

use std::collections::{BTreeSet, HashMap};

use crate::format::list;
use crate::table::fold;
use crate::text::nfc;

/// Items by their spelling.
#[derive(Debug, Default)]
pub struct Index {
    exact: HashMap<String, Vec<u32>>,
    /// The spellings with capitals by their lower case, unless two share it.
    capitalised: HashMap<String, Option<String>>,
}

impl Index {
    /// Takes spellings in NFC. Several items may share one.
    pub fn new<'a>(items: impl IntoIterator<Item = (&'a str, u32)>) -> Self {
        let mut index = Self::default();
        for (spelling, item) in items {
            index.exact.entry(spelling.into()).or_default().push(item);
        }
        for spelling in index.exact.keys().filter(|&word| fold(word) != *word) {
            let entry = index.capitalised.entry(fold(spelling));
            entry
                .and_modify(|other| *other = None)
                .or_insert(Some(spelling.clone()));
        }
        index
    }

    /// The items spelled as the label is, else as its lower case, else in the one way that differs
    /// from it only in case.
    pub fn get(&self, label: &str) -> &[u32] {
        let folded = || {
            let folded = fold(label);
            let capitalised = || self.exact.get(self.capitalised.get(&folded)?.as_ref()?);
            self.exact.get(&folded).or_else(capitalised)
        };
        self.exact
            .get(nfc(label).as_ref())
            .or_else(folded)
            .map_or(&[], Vec::as_slice)
    }
}

/// A note that names the first few of the words that it applies to, if there are any.
pub(super) fn listing(note: &str, words: &BTreeSet<String>) -> Option<String> {
    (!words.is_empty()).then(|| format!("{note}: {}.", list(&Vec::from_iter(words), 5)))
}
