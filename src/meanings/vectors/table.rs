//! Vectors in a table as R, pandas and spreadsheets save it: a word and then its numbers, perhaps
//! under a header and after a row number. Such a table need have no column names and may be
//! gigabytes long, so it is read line by line, and its shape is found from its first rows.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;

use super::Visitor;
use super::lines::{Lines, not_a_number};
use super::stream::{MAX_PEEK, Stream};
use super::text::lines;
use crate::base::error::{Error, Result};
use crate::io::table::{Cells, any_number, is_missing, same_name};
use crate::io::text::{Encoding, decode_part};

/// The first of equally good separators wins.
const SEPARATORS: [u8; 5] = *b"\t;,| ";
/// How many rows decide the shape.
const ROWS: usize = 100;

/// So many columns that are named alike are a block of dimensions, even beside a larger one.
const BLOCK: usize = 10;

/// The cell's number, or NaN for a missing value.
fn number(cell: &[u8]) -> Option<f32> {
    let missing = || {
        str::from_utf8(cell)
            .is_ok_and(is_missing)
            .then_some(f32::NAN)
    };
    any_number(cell).or_else(missing)
}

fn is_number(cell: &[u8]) -> bool {
    number(cell).is_some_and(f32::is_finite)
}

fn whole(cell: &[u8]) -> Option<u64> {
    str::from_utf8(cell).ok()?.parse().ok()
}

/// One of the first rows, without the empty cells at its end.
struct Row<'a>(Vec<&'a [u8]>);

impl<'a> Row<'a> {
    fn new(line: &'a [u8], separator: u8) -> Self {
        let mut cells: Vec<_> = Cells::new(line, separator).collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        Self(cells)
    }

    fn numbers(&self) -> usize {
        self.0.iter().filter(|cell| is_number(cell)).count()
    }

    fn word_heading(&self) -> Option<usize> {
        self.0
            .iter()
            .position(|cell| str::from_utf8(cell).is_ok_and(|name| same_name(name, "word")))
    }

    /// Among a header's last `dimensions` names, if most differ only in their numbers, one that is
    /// named otherwise, such as `Lg10WF` beside `V1` to `V300`.
    fn stranger(&self, dimensions: usize) -> Option<Cow<'_, str>> {
        let names = &self.0[self.0.len().checked_sub(dimensions)?..];
        let letters = |name: &[u8]| {
            let letters = name.iter().filter(|byte| !byte.is_ascii_digit());
            Vec::from_iter(letters.map(u8::to_ascii_lowercase))
        };
        let mut counts = HashMap::<_, usize>::new();
        for name in names {
            *counts.entry(letters(name)).or_default() += 1;
        }
        let most = *counts.values().max()?;
        let numbered: usize = counts.values().filter(|&&count| count > 1).sum();
        let mut others = names
            .iter()
            .filter(|name| counts[&letters(name)] < most.min(BLOCK));
        let name = others.next().filter(|_| 2 * numbered >= dimensions)?;
        Some(String::from_utf8_lossy(name))
    }

    /// Whether it can only be a title or a header. pandas numbers its columns 0, 1, 2.
    fn is_heading(&self) -> bool {
        let counted: Vec<_> = self.0.iter().filter_map(|cell| whole(cell)).collect();
        let counts = counted.len() > 1
            && counted[0] <= 1
            && counted
                .windows(2)
                .all(|pair| pair[1].checked_sub(1) == Some(pair[0]))
            && counted.len() == self.numbers();
        let unnamed = counted.len() == self.0.len() || self.0[0].is_empty();
        self.numbers() < 2
            || counts && (unnamed || self.word_heading().is_some() || counted.len() > 4)
    }
}

/// How a table is laid out.
pub struct Shape {
    separator: u8,
    /// How many lines that are not blank stand above the first vector.
    headings: usize,
    /// The word's column. Those before it hold row numbers.
    word: usize,
    decimal_comma: bool,
    pub dimensions: usize,
}

impl Shape {
    /// The shape of the table at the stream's start, or nothing if it is GloVe's or no table at all.
    pub fn find(stream: &mut Stream<'_>) -> Result<Option<Self>> {
        let path = stream.path;
        let start = stream.peek(MAX_PEEK)?;
        let mut lines: Vec<&[u8]> = lines(start).take(ROWS).collect();
        if start.len() == MAX_PEEK {
            lines.pop();
        }
        let split = |separator| {
            let rows = lines.iter().map(|line| Row::new(line, separator));
            (separator, rows.collect::<Vec<_>>())
        };
        let numbers = |(_, rows): &(u8, Vec<Row<'_>>)| rows.iter().map(Row::numbers).sum::<usize>();
        let best = SEPARATORS.into_iter().rev().map(split).max_by_key(numbers);
        let (separator, rows) = best.expect("there are separators");
        let Some(headings) = rows.iter().position(|row| !row.is_heading()) else {
            return Ok(None);
        };
        let first = Cells::new(lines[0], separator).next_with_marks();
        let is_quoted = first.is_some_and(|(cell, marks)| marks.is_some() && !cell.is_empty());
        let bare = headings == 0 && !is_quoted;
        // GloVe's words may hold spaces, so only R's header or quotes make a table of such lines.
        if separator == b' ' && (bare || headings > 0 && !has_header(&rows, headings)) {
            return Ok(None);
        }
        let shape = Self::of(path, &rows, separator, headings)?;
        let glove = separator == b'\t' && bare && shape.word == 0 && !shape.decimal_comma;
        Ok((!glove).then_some(shape))
    }

    /// What most rows agree on, so that a damaged one is named later with its line.
    fn of(path: &Path, rows: &[Row<'_>], separator: u8, headings: usize) -> Result<Self> {
        let body: Vec<&Row<'_>> = rows[headings..]
            .iter()
            .filter(|row| !row.0.is_empty())
            .collect();
        let mut widths: Vec<usize> = body.iter().map(|row| row.0.len()).collect();
        widths.sort_unstable();
        let width = widths[widths.len() / 2];
        let column = |at: usize| body.iter().filter_map(move |row| row.0.get(at).copied());
        let is_text = |&at: &usize| {
            let text = column(at).filter(|cell| number(cell).is_none());
            2 * text.count() > body.len()
        };
        let text: Vec<usize> = (0..width).filter(is_text).collect();
        // Words may be numerals. R leaves the row numbers out of the header.
        let header = rows[..headings].iter().rfind(|row| !row.0.is_empty());
        let named = header.filter(|row| row.0.len() + 1 >= width);
        let named = named.and_then(|row| (row.word_heading()? + width).checked_sub(row.0.len()));
        let word = text.first().copied().or(named).unwrap_or(0);
        let problem = if let Some(other) = text.get(1) {
            let example = column(*other).find(|cell| number(cell).is_none());
            let example = String::from_utf8_lossy(example.unwrap_or_default());
            format!(
                "columns {} and {} both hold text, such as {example:?}",
                word + 1,
                other + 1
            )
        } else if (0..word).flat_map(column).any(|cell| whole(cell).is_none()) || word + 1 == width
        {
            format!("the words are in column {}, after numbers", word + 1)
        } else if let Some(name) = header.and_then(|row| row.stranger(width - word - 1)) {
            format!("the column {name:?} is not named like the dimensions, so remove it")
        } else {
            let count = |mark: u8| {
                (word + 1..width)
                    .flat_map(column)
                    .filter(|cell| cell.contains(&mark))
                    .count()
            };
            let decimal_comma = count(b',') > count(b'.');
            return Ok(Self {
                separator,
                headings,
                word,
                decimal_comma,
                dimensions: width - word - 1,
            });
        };
        let remedy =
            "a table of vectors has one column of words, and after it only the vectors' numbers";
        Err(Error::input(path, format!("{problem}; {remedy}")))
    }

    fn check(&self, numbers: &[u8]) -> Result<(), String> {
        // Counting is vectorised, and settles nearly every line without a look at its cells.
        let plain = memchr::memchr_iter(self.separator, numbers).count() + 1 == self.dimensions;
        if plain && memchr::memchr(b'"', numbers).is_none() {
            return Ok(());
        }
        let all = Cells::new(numbers, self.separator).count();
        match Row::new(numbers, self.separator).0.len() {
            filled if (filled..=all).contains(&self.dimensions) => Ok(()),
            filled => Err(format!(
                "has {filled} cells after its word, but the table's vectors have {}; repair the row, \
                 and put quotes around a cell that holds the separator",
                self.dimensions
            )),
        }
    }

    fn parse(&self, numbers: &[u8], values: &mut [f32]) -> Result<(), String> {
        let other_mark = if self.decimal_comma { b'.' } else { b',' };
        for (value, cell) in values.iter_mut().zip(Cells::new(numbers, self.separator)) {
            *value = number(cell).ok_or_else(|| not_a_number(cell))?;
            if cell.contains(&other_mark) {
                return Err(
                    "the table has both decimal points and decimal commas; use one mark".into(),
                );
            }
        }
        Ok(())
    }

    pub fn read(
        &self,
        stream: &mut Stream<'_>,
        encoding: Encoding,
        visitor: &mut Visitor<'_>,
    ) -> Result<()> {
        let path = stream.path;
        let start = stream.peek(MAX_PEEK)?;
        let start = &start[..memchr::memrchr2(b'\n', b'\r', start).unwrap_or(start.len())];
        // One word in an older encoding may be UTF-8 by chance, so the first lines decide.
        let settled = (!start.is_ascii()).then(|| encoding.of(start));
        let settled = stream.marked.then(Encoding::default).or(settled);
        let parse = |numbers: &[u8], values: &mut [f32]| self.parse(numbers, values);
        let mut lines = Lines::new(visitor, &parse);
        let mut headings = self.headings;
        loop {
            let at = stream.line + 1;
            let Some(line) = stream.next_line()? else {
                return lines.flush();
            };
            if headings > 0 {
                headings -= usize::from(!line.trim_ascii().is_empty());
                continue;
            }
            if Cells::new(line, self.separator).all(<[u8]>::is_empty) {
                continue;
            }
            let mut cells = Cells::new(line, self.separator);
            let cell = (0..=self.word).map(|_| cells.next_with_marks()).last();
            let (cell, marks) = cell.flatten().unwrap_or_default();
            let encoding = settled.unwrap_or_else(|| encoding.of(cell));
            let word = decode_part(path, cell, encoding).map_err(|error| match error {
                Error::Input { problem, .. } => Error::at_line(path, at, problem),
                other => other,
            })?;
            let word = marks.map_or(word.as_str().into(), |marks| marks.content(&word));
            let word = word.trim().as_bytes();
            match self.check(cells.rest()) {
                Ok(()) => lines.push(at, word, cells.rest())?,
                Err(problem) => lines.malformed(at, word, problem)?,
            }
        }
    }
}

/// Whether the row above the first vector names each of its columns, or all but the row names.
fn has_header(rows: &[Row<'_>], headings: usize) -> bool {
    let header = &rows[headings - 1];
    let first = &rows[headings];
    let named = header.numbers() == 0 || header.0[0].is_empty() || header.word_heading().is_some();
    named && (header.0.len()..=header.0.len() + 1).contains(&first.0.len())
}
