//! Tokens, the columns that describe them, and the list of those that are left out.

mod columns;
mod left_out;
pub mod selection;
pub mod spelling;

pub use columns::{USER, carried_columns, free_name};
pub use left_out::LeftOut;

use crate::Error;
use crate::io::table::Row;

/// The leading columns of a table of tokens that sonolex writes.
pub const TOKEN_COLUMNS: [&str; 3] = ["token", "word", "chunks"];
/// The columns that say where a token is. All others are the user's.
pub const PLACE_COLUMNS: [&str; 3] = ["file", "start", "end"];

/// A token that has a row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Token {
    /// Unique among the tokens that are studied together.
    pub id: String,
    /// The label, as the corpus has it.
    pub word: String,
    /// The length of its row, in chunks.
    pub chunks: u32,
    /// Its cell in each of the store's columns, such as `file`, `start`, `speaker` or `phones`.
    pub cells: Vec<String>,
}

impl Token {
    /// Its entry among those that are left out. `file` is the place of that cell, if it has one.
    pub(crate) fn left_out(&self, file: Option<usize>, reason: String, detail: String) -> LeftOut {
        LeftOut {
            token: self.id.clone(),
            word: self.word.clone(),
            file: file.map_or_else(String::new, |file| self.cells[file].clone()),
            reason,
            detail,
        }
    }
}

/// The error for a `row` whose token's `id` is also on an earlier `line`.
pub fn repeated_id(row: Row<'_>, id: &str, line: u64) -> Error {
    let advice = "remove one row, or give each an id of its own in a `token` column";
    row.error(format!("the token {id:?} is also on line {line}; {advice}"))
}
