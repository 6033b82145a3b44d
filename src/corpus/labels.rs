//! What aligners write: words with their times, and labels that are not words.

use super::{Channel, Fault, Span};
use crate::io::table::fold;
use crate::io::text::{INVISIBLE, PUNCTUATION, without_variant};

const PAUSES: [&str; 7] = ["sp", "sil", "spn", "nsn", "!sil", "h#", "%hesitation"];
/// What TIMIT and Buckeye have among their phones besides. Some are words elsewhere.
const NO_PHONES: [&str; 8] = [
    "pau", "epi", "VOCNOISE", "NOISE", "IVER", "LAUGH", "UNKNOWN", "EXCLUDE",
];
const BRACKETS: [(&str, &str); 5] = [
    ("<", ">"),
    ("{", "}"),
    ("[", "]"),
    ("((", "))"),
    ("++", "++"),
];

/// A word of an alignment.
pub struct Aligned {
    pub word: String,
    /// Its start, where it has one, is part of its id.
    pub start: Option<f64>,
    pub span: Result<Span, Fault>,
    pub channel: Channel,
    pub tier: String,
    pub speaker: String,
    pub phones: String,
}

impl Aligned {
    pub fn new(word: &str, times: Result<(f64, f64), Fault>) -> Self {
        Self {
            word: without_variant(word).into(),
            start: times.as_ref().ok().map(|times| times.0),
            span: times.and_then(|(start, end)| Span::new(start, Some(end))),
            channel: Channel::Mix,
            tier: String::new(),
            speaker: String::new(),
            phones: String::new(),
        }
    }
}

/// Whether a label of any tier marks a pause, a noise or unknown speech.
pub fn is_pause(label: &str) -> bool {
    let inside = |(open, close): &(&str, &str)| {
        let inner = label
            .strip_prefix(open)
            .and_then(|rest| rest.strip_suffix(close));
        inner.is_some_and(|inner| !inner.contains(close))
    };
    label.is_empty()
        || PAUSES.iter().any(|pause| pause.eq_ignore_ascii_case(label))
        || BRACKETS.iter().any(inside)
}

/// Whether a label of a phone tier is a phone.
pub fn is_phone(label: &str) -> bool {
    !is_pause(label) && !NO_PHONES.contains(&label)
}

/// Whether a label is a word, as those that the user has `kept` are in any letter case. Bare
/// punctuation is no word, though it may be a phone, as in SAMPA.
pub fn is_word(label: &str, kept: &[String]) -> bool {
    let is_punctuation = |c: char| {
        c.is_ascii_punctuation() || PUNCTUATION.contains(c) || c == '♪' || INVISIBLE.contains(&c)
    };
    let is_kept = || kept.iter().any(|kept| fold(kept.trim()) == fold(label));
    !is_pause(label) && !label.chars().all(is_punctuation) || !label.is_empty() && is_kept()
}

/// The word in NIST's `(cats)`, which marks one that a recogniser may miss.
pub fn optional_word(label: &str) -> &str {
    let inner = label
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'));
    inner
        .filter(|word| !word.contains(['(', ')']))
        .unwrap_or(label)
}
