//! When two spellings are one word.

use crate::text::nfc;

/// The form that a word is sought in when it has no exact match.
pub fn lower(word: &str) -> String {
    nfc(&word.to_lowercase()).into_owned()
}

/// The first few of some words, for a note.
pub(super) fn examples<'a>(words: impl IntoIterator<Item = &'a String>) -> String {
    const SHOWN: usize = 5;
    let words: Vec<&str> = words.into_iter().map(String::as_str).collect();
    let shown = words[..words.len().min(SHOWN)].join(", ");
    match words.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
