//! The columns that a flag can name: the store's, and then the lexicon's.

use super::Sample;
use crate::Result;
use crate::meanings::Word;
use crate::table::{find_column, no_such_column};

impl Sample {
    /// Each token's cell in the column `name`, in any letter case: its word's name for `word`, else
    /// the store's column, else the lexicon's. A cell may be empty or mark a missing value.
    pub fn column(&self, name: &str) -> Result<Vec<&str>> {
        let meanings = &self.meanings;
        let tokens = 0..self.tokens.len();
        let words = self.tokens.iter().map(|t| &meanings.words[t.word as usize]);
        if find_column(&["word"], name).is_some() {
            return Ok(words.map(|word| word.word.as_str()).collect());
        }
        if let Some(column) = find_column(self.store.columns(), name) {
            return Ok(tokens
                .map(|token| self.token(token).cells[column].as_str())
                .collect());
        }
        let mut names = Vec::new();
        if let Some(inflection) = meanings.inflection() {
            names.extend([&inflection.column, "lemma", "class", "phones"]);
            names.extend(meanings.columns.iter().map(String::as_str));
        }
        let Some(column) = find_column(&names, name) else {
            let stored = self.store.columns().iter().map(String::as_str);
            return Err(no_such_column(
                name,
                ["word"].into_iter().chain(stored).chain(names),
            ));
        };
        Ok(words.map(|word| self.cell(word, column)).collect())
    }

    fn cell<'a>(&'a self, word: &'a Word, column: usize) -> &'a str {
        match column {
            0 => self.meanings.value_of(word),
            1 => &word.lemma,
            2 => word.class.as_deref().unwrap_or_default(),
            3 => word.phones.as_deref().unwrap_or_default(),
            further => &word.cells[further - 4],
        }
    }
}
