//! When two cells are one value.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashMap;

use super::case::fold;
use super::names::same_name;
use super::number::number;
use super::phones::is_transcribed;
use crate::io::text::nfc;

/// The columns of words and forms, in which capitals tell *Essen* from *essen*.
const AS_WRITTEN: [&str; 7] = ["word", "lemma", "lexeme", "stem", "form", "token", "file"];
/// Longer numbers, such as ids, do not all differ as floating-point numbers.
pub(super) const EXACT_DIGITS: usize = 15;

/// Whether the column called `column` holds words, forms or phones, which keep their case.
pub(super) fn is_as_written(column: &str) -> bool {
    AS_WRITTEN.iter().any(|name| same_name(name, column)) || is_transcribed(column)
}

/// What two cells of the column called `column`, or a cell and a flag's value, share if they are
/// one value: `Ann` and `ann` are, and so are 1 and 1.0. Words, forms and phones keep their case.
pub fn key<'a>(column: &str, cell: &'a str) -> Cow<'a, str> {
    if is_as_written(column) {
        nfc(cell.trim())
    } else {
        value_key(cell).into()
    }
}

/// Like [`key`], for a column that is known to hold no words, forms or phones.
pub fn value_key(cell: &str) -> String {
    let cell = cell.trim();
    let is_exact = cell.bytes().filter(u8::is_ascii_digit).count() <= EXACT_DIGITS;
    match number(cell).filter(|_| is_exact) {
        // Adding zero turns −0 into 0.
        Some(number) if number.fract() == 0.0 => (number + 0.0).to_string(),
        // The classes or sessions 9.1 and 9.10 are two.
        Some(_) => cell.replace(',', ".").replace('−', "-"),
        None => fold(cell),
    }
}

/// The distinct values of a column, whatever the order of its cells.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Values<'a> {
    /// Each value in its commonest spelling: numbers in their order, then the rest alphabetically.
    pub names: Vec<&'a str>,
    /// Each cell's place among them.
    pub of: Vec<u32>,
}

impl<'a> Values<'a> {
    /// Groups the `cells` of the column called `column` by their [`key`]. A missing value is a
    /// value like any other, so leave out the cells that should have none.
    pub fn new(column: &str, cells: impl IntoIterator<Item = &'a str>) -> Self {
        let mut counts = indexmap::IndexMap::<&str, usize>::new();
        let mut count = |cell| {
            let entry = counts.entry(cell);
            let place = entry.index() as u32;
            *entry.or_default() += 1;
            place
        };
        let spelling_of: Vec<u32> = cells.into_iter().map(&mut count).collect();
        let keys: Vec<_> = counts.keys().map(|cell| key(column, cell)).collect();
        let mut commonest = HashMap::new();
        for (key, (&cell, &count)) in keys.iter().zip(&counts) {
            let best = commonest.entry(key).or_insert((Reverse(count), cell));
            *best = (Reverse(count), cell).min(*best);
        }
        let size = |key: &str| number(key).unwrap_or(f64::INFINITY);
        let sized = commonest
            .iter()
            .map(|(&key, best)| (size(key), key, best.1));
        let mut sorted: Vec<_> = sized.collect();
        sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(b.1)));
        let places: HashMap<_, u32> = sorted.iter().map(|value| value.1).zip(0..).collect();
        let value_of: Vec<u32> = keys.iter().map(|key| places[key]).collect();
        Self {
            names: sorted.iter().map(|value| value.2).collect(),
            of: Vec::from_iter(spelling_of.iter().map(|&at| value_of[at as usize])),
        }
    }
}
