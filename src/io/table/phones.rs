//! Cells of phones that are not one pronunciation with spaces between its phones.

use std::collections::HashSet;

use super::names::same_name;

/// What stands between pronunciations, and is no phone or part of one.
const BETWEEN: [&str; 9] = ["\n", "/ /", "] [", "][", " / ", " ~ ", " or ", ", ", "; "];
/// What may also stand inside a pronunciation, and how many letters it must have on each side to
/// stand between two. Any but the slash may divide syllables.
const PERHAPS_BETWEEN: [(char, usize); 4] = [('/', 2), (',', 3), (';', 3), ('|', 3)];
/// No longer text is compared with its neighbour, as that takes the square of its length.
const LONGEST: usize = 1000;
/// What people call a column of pronunciations.
const COLUMNS: [&str; 4] = ["phones", "IPA", "pronunciation", "transcription"];

/// Whether the column called `name` holds pronunciations.
pub fn is_transcribed(name: &str) -> bool {
    COLUMNS.iter().any(|known| same_name(known, name))
}

/// The pronunciations in a cell such as `/ɹuf/ /ɹʊf/` or `R UW F, R UH F`, without the slashes or
/// brackets around them. There is at least one.
pub fn pronunciations(cell: &str) -> Vec<&str> {
    let mut parts = vec![cell.trim()];
    if cell.contains(['\n', '/', '[', '~', ',', ';', '|']) || cell.contains(" or ") {
        let cell = unlabelled(cell);
        // What stands between two pairs of slashes is a mark or a label, such as (US).
        if cell.starts_with('/') && cell.matches('/').count().is_multiple_of(2) {
            parts = cell.split('/').skip(1).step_by(2).collect();
        }
        for mark in BETWEEN {
            parts = parts.iter().flat_map(|part| part.split(mark)).collect();
        }
        let is_enclosed = cell.starts_with(['/', '[']) || cell.ends_with('/');
        let is_edge = |c: char| c.is_whitespace() || is_enclosed && "/[]".contains(c);
        parts = parts
            .iter()
            .map(|part| unlabelled(part).trim_matches(is_edge))
            .collect();
        parts.retain(|part| !part.is_empty());
        parts = parts.into_iter().flat_map(variants).collect();
    }
    if parts.is_empty() {
        parts.push("");
    }
    parts
}

/// A text without a label such as `(US)` beside its slashes or brackets.
fn unlabelled(text: &str) -> &str {
    let text = text.trim();
    let label = text.strip_prefix('(').and_then(|rest| rest.split_once(')'));
    let after = label.map(|(_, after)| after.trim_start());
    let text = after
        .filter(|it| it.starts_with(['/', '[']))
        .unwrap_or(text);
    let label = text
        .strip_suffix(')')
        .and_then(|rest| rest.rsplit_once('('));
    let before = label.map(|(before, _)| before.trim_end());
    before.filter(|it| it.ends_with(']')).unwrap_or(text)
}

/// The parts of a text such as `ɹuf/ɹʊf`, if they differ in at most half of their characters, and
/// otherwise the whole.
fn variants(text: &str) -> Vec<&str> {
    let are_near = |pair: &[&str]| {
        let [a, b] = [pair[0], pair[1]].map(|part| part.replace(' ', ""));
        let length = a.chars().count().max(b.chars().count());
        (1..=length / 2).contains(&strsim::levenshtein(&a, &b))
    };
    let split = |&(mark, fewest): &(char, usize)| {
        let parts: Vec<&str> = text.split(mark).map(str::trim).collect();
        let are_words = parts.len() > 1 && parts.iter().all(|part| letters(part) >= fewest);
        (are_words && text.len() <= LONGEST && parts.windows(2).all(are_near)).then_some(parts)
    };
    let parts = PERHAPS_BETWEEN.iter().find_map(split);
    parts.unwrap_or_else(|| vec![text])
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
