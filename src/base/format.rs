//! Numbers and lists as they are written in sentences and tables.

use std::collections::BTreeSet;

/// What stands for a value that does not exist.
pub const MISSING: &str = "–";

/// `12,345`.
pub fn count(n: usize) -> String {
    let digits = n.to_string();
    let mut text = String::new();
    for (i, digit) in digits.chars().enumerate() {
        if i > 0 && (digits.len() - i).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 word`, `12,345 words`, for a noun with a regular plural.
pub fn counted(n: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(n), if n == 1 { "" } else { "s" })
}

/// `a plural`, `an inflected form`, going by the spelling.
pub fn one(noun: &str) -> String {
    let vowel = noun.starts_with(['a', 'e', 'i', 'o', 'u', 'A', 'E', 'I', 'O', 'U']);
    format!("{} {noun}", if vowel { "an" } else { "a" })
}

/// The text with a capital at its start.
pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    let first = letters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(letters).collect()
}

/// `0.123`, with a true minus sign and never `−0.000`.
pub fn fixed(x: f64, decimals: usize) -> String {
    if !x.is_finite() {
        return MISSING.into();
    }
    let digits = format!("{:.decimals$}", x.abs());
    let negative = x < 0.0 && digits.contains(|c| matches!(c, '1'..='9'));
    format!("{}{digits}", if negative { "−" } else { "" })
}

/// A share as `12.3%`.
pub fn percent(share: f64) -> String {
    let unit = if share.is_finite() { "%" } else { "" };
    format!("{}{unit}", fixed(100.0 * share, 1))
}

/// `p = 0.012` or `p < 0.001`.
pub fn p_value(p: f64) -> String {
    if p < 0.001 {
        "p < 0.001".into()
    } else {
        format!("p = {}", fixed(p, 3))
    }
}

/// `a, b and c`. Past `most` items, the rest are counted.
pub fn list<S: AsRef<str>>(items: &[S], most: usize) -> String {
    let mut parts: Vec<String> = items.iter().take(most).map(|s| s.as_ref().into()).collect();
    if items.len() > most {
        parts.push(format!("{} more", count(items.len() - most)));
    }
    match parts.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => parts.concat(),
    }
}

/// The ends of an interval of shares, as `12.3 to 15.0%`.
pub fn percent_range([low, high]: [f64; 2]) -> String {
    format!("{} to {}", fixed(100.0 * low, 1), percent(high))
}

/// The ends of an interval, as `−0.012 to 0.034`.
pub fn range([low, high]: [f64; 2], decimals: usize) -> String {
    format!("{} to {}", fixed(low, decimals), fixed(high, decimals))
}

/// A note that names the first few of the words that it applies to, if there are any.
pub fn listing(note: &str, words: &BTreeSet<String>) -> Option<String> {
    (!words.is_empty()).then(|| format!("{note}: {}.", list(&Vec::from_iter(words), 5)))
}
