//! When a cell is missing.

use super::names::same_name;

/// How programs and people write a missing value.
const MARKS: [&str; 7] = ["NA", "N/A", "#N/A", "<NA>", "NaN", "null", "None"];
/// The columns in which `NA` is a word or somebody's initials.
const NEVER_MARKED: [&str; 4] = ["word", "speaker", "token", "file"];

/// Whether a cell is empty or marks a missing value, as `NA` does.
pub fn is_missing(cell: &str) -> bool {
    cell.is_empty() || MARKS.iter().any(|mark| mark.eq_ignore_ascii_case(cell))
}

/// Like [`is_missing`], for a cell of the column called `column`. `NA` is a word and a speaker.
pub fn is_missing_in(column: &str, cell: &str) -> bool {
    let is_text = || NEVER_MARKED.iter().any(|name| same_name(name, column));
    cell.is_empty() || is_missing(cell) && !is_text()
}

/// Like [`is_missing`], for a form, lemma, meaning or feature of `word`. There a mark is text if it
/// is in small letters, as *nan* and *none* are, or if it spells the word.
pub fn is_missing_form(cell: &str, word: &str) -> bool {
    let is_text = || cell.chars().all(char::is_lowercase) || cell.eq_ignore_ascii_case(word);
    cell.is_empty() || is_missing(cell) && !is_text()
}
