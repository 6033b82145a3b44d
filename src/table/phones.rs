//! Cells of phones that are not one pronunciation with spaces between its phones.

use std::collections::HashSet;

/// What stands between pronunciations, and is no phone or part of one.
const BETWEEN: [&str; 9] = ["\n", "/ /", "] [", "][", " / ", " ~ ", " or ", ", ", "; "];

/// The pronunciations in a cell such as `/ɹuf/ /ɹʊf/` or `R UW F, R UH F`, without the slashes or
/// brackets around them. There is at least one.
pub fn pronunciations(cell: &str) -> Vec<&str> {
    let mut parts = vec![cell.trim()];
    if cell.contains(['\n', '/', '[', '~', ',', ';']) || cell.contains(" or ") {
        for mark in BETWEEN {
            parts = parts.iter().flat_map(|part| part.split(mark)).collect();
        }
        let is_enclosed = cell.starts_with(['/', '[']) || cell.ends_with('/');
        let is_edge = |c: char| c.is_whitespace() || is_enclosed && "/[]".contains(c);
        parts = parts
            .iter()
            .map(|part| part.trim_matches(is_edge))
            .collect();
        parts.retain(|part| !part.is_empty());
    }
    if parts.is_empty() {
        parts.push("");
    }
    parts
}

/// The first of a cell's [`pronunciations`], which is the one that is used.
pub fn first_pronunciation(cell: &str) -> &str {
    let parts = pronunciations(cell);
    // These are the phones of one word, as in `K, AE, T`.
    let is_one = parts.len() > 2 && parts.iter().all(|part| letters(part) <= 2);
    if is_one { cell } else { parts[0] }
}

/// Whether [`first_pronunciation`] passes over another.
pub fn has_alternatives(cell: &str) -> bool {
    pronunciations(cell).len() > 1 && first_pronunciation(cell) != cell
}

/// How many letters a text has, without those such as ʰ and ː that only modify another.
fn letters(text: &str) -> usize {
    let is_letter = |c: &char| c.is_alphabetic() && !('\u{2b0}'..='\u{36f}').contains(c);
    text.chars().filter(is_letter).count()
}

/// The pronunciations of a column that have no spaces between their phones, and so would be taken
/// for one phone each.
#[derive(Debug, PartialEq, Eq)]
pub enum Unspaced<'a> {
    /// Most of them, such as this one.
    Most(&'a str),
    /// Only these, if any.
    Few(HashSet<&'a str>),
}

impl<'a> Unspaced<'a> {
    /// Looks through a column's pronunciations. Among spaced ones, a lone phone of three letters or
    /// more is a word, unless it is a phone of some other word or such phones are common.
    pub fn find(cells: impl Iterator<Item = &'a str>) -> Self {
        let distinct: HashSet<&str> = cells.filter(|cell| cell.chars().nth(1).is_some()).collect();
        let (spaced, mut lone): (HashSet<&str>, HashSet<&str>) = distinct
            .iter()
            .partition(|cell| cell.contains(char::is_whitespace));
        if lone.len() > spaced.len() {
            return Self::Most(lone.into_iter().min().unwrap_or_default());
        }
        lone.retain(|cell| letters(cell) > 2);
        if !lone.is_empty() {
            let all = spaced.iter().flat_map(|cell| cell.split_whitespace());
            let phones: HashSet<&str> = all.collect();
            let long = phones.iter().filter(|phone| letters(phone) > 2).count();
            lone.retain(|cell| 4 * long < phones.len() && !phones.contains(cell));
        }
        Self::Few(lone)
    }

    /// Whether a pronunciation of the column is among them.
    pub fn contains(&self, cell: &str) -> bool {
        match self {
            Self::Most(_) => true,
            Self::Few(cells) => cells.contains(cell),
        }
    }
}
