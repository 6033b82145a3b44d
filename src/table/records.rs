//! Splits a table's text into records, and finds the header among them.

use std::path::Path;

use crate::error::{Error, Result};

/// Spaces are R's `write.table`. They come last, as the first of equally good separators wins.
const SEPARATORS: [u8; 5] = *b",\t;| ";
/// How many records may stand above the header.
const HEADER_DEPTH: usize = 50;

/// The records of a text that are not blank, each with the line on which it starts.
pub struct Records<'a> {
    text: &'a str,
    reader: csv::Reader<&'a [u8]>,
    record: csv::StringRecord,
    start: usize,
    pub line: u64,
}

impl<'a> Records<'a> {
    fn new(text: &'a str, separator: u8) -> Self {
        let reader = csv::ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        Self {
            text,
            reader,
            record: csv::StringRecord::new(),
            start: 0,
            line: 1,
        }
    }

    /// The records of `text`, standing at the first that has all the `required` names.
    pub fn at_header(path: &Path, text: &'a str, required: &[&str]) -> Result<Self> {
        let mut best = None;
        for separator in SEPARATORS {
            let mut records = Self::new(text, separator);
            for depth in 0..HEADER_DEPTH {
                if !records.advance() {
                    break;
                }
                let found = required.len() - records.missing(required).len();
                // A title such as "word list" is no header of a table separated by spaces.
                let plain = separator != b' ' || found == 0;
                let named = records.cells().filter(|cell| !cell.is_empty()).count();
                let width = if separator == b' ' && found == 0 {
                    0
                } else {
                    named
                };
                let score = (found, plain, std::cmp::Reverse(records.line), width);
                if best.is_none_or(|(best, _, _)| score > best) {
                    best = Some((score, separator, depth));
                }
            }
        }
        let (_, separator, depth) = best.ok_or_else(|| {
            Error::input(path, "the file is empty; name a table with a header row")
        })?;
        let at_depth = |separator| {
            let mut records = Self::new(text, separator);
            for _ in 0..=depth {
                records.advance();
            }
            records
        };
        // A header of one cell shows no separator, but the row numbers of R's `write.table` do.
        let mut records = at_depth(separator);
        if records.record.len() == 1 {
            let numbering = SEPARATORS
                .into_iter()
                .find(|&s| at_depth(s).numbers_its_rows());
            records = numbering.map_or(records, at_depth);
        }
        let missing = records.missing(required);
        if missing.is_empty() {
            return Ok(records);
        }
        let found: String = records.cells().collect::<Vec<_>>().join(", ");
        let problem = format!(
            "the header has no column named `{}`; it has: {:.200}. Add or rename a column",
            missing.join("` or `"),
            found.escape_debug().to_string()
        );
        Err(Error::at_line(path, records.line, problem))
    }

    /// Whether this record has one cell, and all later ones have a row number and one cell.
    fn numbers_its_rows(mut self) -> bool {
        let mut numbered = self.record.len() == 1;
        while numbered && self.advance() {
            numbered = self.record.len() == 2 && self.record[0].parse::<u64>().is_ok();
        }
        numbered
    }

    fn missing<'n>(&self, names: &[&'n str]) -> Vec<&'n str> {
        let absent = |name: &&str| !self.cells().any(|cell| super::same_name(cell, name));
        names.iter().copied().filter(absent).collect()
    }

    /// Moves to the next record, if there is one.
    pub fn advance(&mut self) -> bool {
        loop {
            let from = self.reader.position().byte() as usize;
            // Reading valid UTF-8 from memory cannot fail.
            if !self.reader.read_record(&mut self.record).unwrap_or(false) {
                return false;
            }
            let start = self.text.len() - self.text[from..].trim_start_matches('\n').len();
            let passed = &self.text.as_bytes()[self.start..start];
            self.line += memchr::memchr_iter(b'\n', passed).count() as u64;
            self.start = start;
            if self.cells().any(|cell| !cell.is_empty()) {
                return true;
            }
        }
    }

    /// The record's cells, without the blanks around them.
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.record.iter().map(|cell| {
            let trimmed = cell.trim();
            // After a separator and a space, the CSV reader takes quotes for text.
            let inner = || trimmed.strip_prefix('"')?.strip_suffix('"');
            cell.starts_with(' ')
                .then(inner)
                .flatten()
                .unwrap_or(trimmed)
        })
    }

    /// Whether a quotation mark that is never properly closed has swallowed the lines after it.
    pub fn has_runaway_quote(&self) -> bool {
        let raw = &self.text[self.start..self.reader.position().byte() as usize];
        let runaway = |cell: &str| {
            cell.contains('\n') && !raw.contains(&format!("\"{}\"", cell.replace('"', "\"\"")))
        };
        self.record.as_slice().contains('\n') && self.record.iter().any(runaway)
    }
}
