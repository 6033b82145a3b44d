//! Tiers of labelled intervals, which most formats are read into.

use crate::io::text;

/// A labelled stretch of time. A point ends where it starts.
#[derive(Clone, Debug, PartialEq)]
pub struct Interval {
    /// In seconds. In other formats than TextGrids it may be unknown, and is then NaN.
    pub start: f64,
    /// In seconds, or NaN.
    pub end: f64,
    /// As written.
    pub label: String,
}

impl Interval {
    /// An interval of another format, whose escapes may have kept its label from being in NFC.
    pub fn new(start: f64, end: f64, label: &str) -> Self {
        let label = text::nfc(label).into_owned();
        Self { start, end, label }
    }
}

/// One tier of a TextGrid, or of a file in another format.
#[derive(Clone, Debug, PartialEq)]
pub struct Tier {
    /// Not necessarily unique.
    pub name: String,
    /// The speaker, in formats that give one apart from the name.
    pub participant: String,
    /// Whether it holds points and not intervals.
    pub points: bool,
    /// In the order of the file. They may overlap or leave gaps.
    pub items: Vec<Interval>,
}

impl Tier {
    /// A tier of intervals.
    pub fn new(name: &str, items: Vec<Interval>) -> Self {
        Self {
            name: text::nfc(name).into_owned(),
            participant: String::new(),
            points: false,
            items,
        }
    }
}
