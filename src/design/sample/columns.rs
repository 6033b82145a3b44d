//! The columns that a flag can name: the store's, and then the lexicon's.

use super::Sample;
use crate::Result;
use crate::io::table::{Values, find_column, is_missing_in, no_such_column};
use crate::meanings::Word;
use crate::tokens::selection::cells;

/// The column that says who spoke a token.
pub const SPEAKER: &str = "speaker";

impl Sample {
    /// Each token's cell in the column `name`, in any letter case: its word's bare name for `word`,
    /// else the store's column, else the lexicon's. A cell may be empty or mark a missing value.
    pub fn column(&self, name: &str) -> Result<Vec<&str>> {
        let meanings = &self.meanings;
        let words = self.tokens.iter().map(|t| &meanings.words[t.word as usize]);
        if find_column(&["word"], name).is_some() {
            return Ok(words
                .map(|word| word.bare.as_deref().unwrap_or(&word.word))
                .collect());
        }
        let tokens = (0..self.tokens.len()).map(|token| self.token(token));
        if let Ok(cells) = cells(self.store.columns(), tokens, name) {
            return Ok(cells);
        }
        let names = self.lexicon_columns();
        let Some(column) = find_column(&names, name) else {
            let stored = self.store.columns().iter().map(String::as_str);
            return Err(no_such_column(
                name,
                ["word"].into_iter().chain(stored).chain(names),
            ));
        };
        Ok(words.map(|word| self.cell(word, column)).collect())
    }

    /// Each token's speaker, as a number, unless no token has one.
    pub fn speakers(&self) -> Option<Vec<Option<u32>>> {
        self.store.column(SPEAKER)?;
        let values = Values::new(SPEAKER, self.column(SPEAKER).ok()?);
        let named = |&value: &u32| !is_missing_in(SPEAKER, values.names[value as usize]);
        let speakers = Vec::from_iter(
            values
                .of
                .iter()
                .copied()
                .map(|value| Some(value).filter(named)),
        );
        speakers.iter().any(Option::is_some).then_some(speakers)
    }

    /// The lexicon's columns but for `word`, if there is a lexicon.
    pub fn lexicon_columns(&self) -> Vec<&str> {
        let Some(inflection) = self.meanings.inflection() else {
            return Vec::new();
        };
        let further = self.meanings.columns.iter().map(String::as_str);
        [&inflection.column, "lemma", "class", "phones"]
            .into_iter()
            .chain(further)
            .collect()
    }

    /// A word's cell in one of [`Sample::lexicon_columns`].
    pub fn cell<'a>(&'a self, word: &'a Word, column: usize) -> &'a str {
        match column {
            0 => self.meanings.value_of(word),
            1 => &word.lemma,
            2 => word.class.as_deref().unwrap_or_default(),
            3 => word.phones.as_deref().unwrap_or_default(),
            further => &word.cells[further - 4],
        }
    }
}
