//! Users' tables as spreadsheets, R and pandas save them.
//!
//! The header is the first row that has the required names, under whichever separator makes it so.
//! Titles above it, blank rows, blanks around cells and a column of row numbers are passed over.

mod cell;
mod names;
mod number;
mod records;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::error::{Error, IoContext, Result};
use crate::text::{self, Encoding};
pub use cell::{Values, fold, is_missing, is_missing_form, is_missing_in, key, value_key};
pub use names::{find_column, no_such_column, same_name};
use number::Notation;
pub use number::{BadNumber, number, numbers};
use records::Records;

/// How the workbooks of Excel, LibreOffice and Numbers begin.
const WORKBOOKS: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"];
const OPEN_QUOTE: &str = "a quotation mark opens a cell and is not closed; write the cell in \
                          quotes, with each quotation mark in it doubled";

/// One of a table's columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column(usize);

/// A table in memory. All its text is in NFC.
pub struct Table {
    path: PathBuf,
    /// Empty for a column that has nothing of the user's.
    names: Vec<String>,
    /// All cells, end to end.
    text: String,
    /// Where each cell begins in `text`, and where the last ends.
    bounds: Vec<usize>,
    /// Each row's line in the file, and its first cell.
    rows: Vec<(u64, usize)>,
    /// How each column writes its numbers.
    notations: Vec<OnceLock<Notation>>,
}

impl Table {
    /// Reads a table that has at least the `required` columns.
    pub fn read(path: &Path, required: &[&str], encoding: Encoding) -> Result<Self> {
        let table = Self::read_with_line_breaks(path, required, encoding)?;
        table.refuse_line_breaks(required)?;
        Ok(table)
    }

    /// Like [`Table::read`], but the `required` columns too may have line breaks in their cells.
    pub fn read_with_line_breaks(
        path: &Path,
        required: &[&str],
        encoding: Encoding,
    ) -> Result<Self> {
        let bytes = std::fs::read(path).reading(path)?;
        if WORKBOOKS.iter().any(|magic| bytes.starts_with(magic)) {
            let problem = "this is a workbook or archive; save the sheet as \"CSV UTF-8\"";
            return Err(Error::input(path, problem));
        }
        let text = text::decode(path, &bytes, encoding)?;
        drop(bytes);
        let mut records = Records::at_header(path, &text, required)?;
        let mut table = Self {
            path: path.into(),
            names: records.cells().map(String::from).collect(),
            text: String::with_capacity(text.len()),
            bounds: vec![0],
            rows: Vec::new(),
            notations: Vec::new(),
        };
        loop {
            if records.has_runaway_quote() {
                return Err(Error::at_line(path, records.line, OPEN_QUOTE));
            }
            if !records.advance() {
                break;
            }
            table.rows.push((records.line, table.bounds.len() - 1));
            for cell in records.cells() {
                table.text.push_str(cell);
                table.bounds.push(table.text.len());
            }
        }
        table.settle_columns()?;
        Ok(table)
    }

    /// Stray quotation marks on two rows make one valid cell of all that lies between them.
    pub fn refuse_line_breaks(&self, required: &[&str]) -> Result<()> {
        for name in required {
            let column = self.column(name)?;
            if let Some(row) = self.rows().find(|row| row.text(column).contains('\n')) {
                return Err(row.error(OPEN_QUOTE));
            }
        }
        Ok(())
    }

    fn settle_columns(&mut self) -> Result<()> {
        let numbered = |row: Row| row.text(Column(0)).parse::<u64>().is_ok();
        let numbered = self.rows().all(numbered);
        // R's `write.table` leaves the row numbers out of the header.
        let last = Column(self.names.len());
        if numbered
            && self.rows().all(|row| row.width() == last.0 + 1)
            && self.rows().any(|row| !row.text(last).is_empty())
        {
            self.names.insert(0, String::new());
        }
        let width = self.names.len();
        let overflows =
            |row: &Row| (width..row.width()).any(|cell| !row.text(Column(cell)).is_empty());
        if let Some(row) = self.rows().find(overflows) {
            return Err(row.error(format!(
                "the row has {} cells and the header {width}; put quotes around a cell that \
                 holds the separator, such as a number with a decimal comma",
                row.width()
            )));
        }
        if numbered && self.names[0] == "Unnamed: 0" {
            self.names[0].clear();
        }
        let mut filled = vec![false; width];
        for row in self.rows() {
            let cells = filled.iter_mut().enumerate().take(row.width());
            for (cell, filled) in cells.skip(usize::from(numbered)) {
                *filled |= !row.text(Column(cell)).is_empty();
            }
        }
        for (index, name) in self.names.iter_mut().enumerate() {
            if name.is_empty() && filled[index] {
                *name = format!("column_{}", index + 1);
            }
        }
        self.notations = vec![OnceLock::new(); width];
        Ok(())
    }

    /// The file that was read.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Every column, with its name as the user wrote it.
    pub fn columns(&self) -> impl Iterator<Item = (Column, &str)> {
        let all = self.names.iter().enumerate();
        all.filter(|(_, name)| !name.is_empty())
            .map(|(index, name)| (Column(index), name.as_str()))
    }

    /// The column called `name` in any letter case. Two of them are an error.
    pub fn optional(&self, name: &str) -> Result<Option<Column>> {
        let mut found = self.columns().filter(|(_, n)| same_name(n, name));
        let first = found.next().map(|(column, _)| column);
        if found.next().is_some() {
            let problem = format!("two columns are named `{name}`; rename one");
            return Err(Error::input(&self.path, problem));
        }
        Ok(first)
    }

    /// Like [`Table::optional`], for a column that must be there.
    pub fn column(&self, name: &str) -> Result<Column> {
        let absent = || {
            Error::input(
                &self.path,
                format!("there is no column named `{name}`; add it, or correct the header"),
            )
        };
        self.optional(name)?.ok_or_else(absent)
    }

    /// The rows below the header that are not blank.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        (0..self.rows.len()).map(|index| Row { table: self, index })
    }
}

/// One of a table's rows.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table,
    index: usize,
}

impl<'a> Row<'a> {
    fn width(self) -> usize {
        let Table { rows, bounds, .. } = self.table;
        let next = rows.get(self.index + 1);
        next.map_or(bounds.len() - 1, |row| row.1) - rows[self.index].1
    }

    /// The line of the file on which the row begins.
    pub fn line(self) -> u64 {
        self.table.rows[self.index].0
    }

    /// An error that names the file and this row's line.
    pub fn error(self, problem: impl Into<String>) -> Error {
        Error::at_line(&self.table.path, self.line(), problem)
    }

    /// The cell as written. Use it for words, among which are `NA`, `null` and `nan`.
    pub fn text(self, column: Column) -> &'a str {
        if column.0 >= self.width() {
            return "";
        }
        let cell = self.table.rows[self.index].1 + column.0;
        &self.table.text[self.table.bounds[cell]..self.table.bounds[cell + 1]]
    }

    /// The cell, unless it is empty or marks a missing value, as `NA` does.
    pub fn value(self, column: Column) -> Option<&'a str> {
        Some(self.text(column)).filter(|text| !is_missing(text))
    }

    /// The cell's finite number, with a decimal point or comma. `None` is a missing value.
    pub fn number(self, column: Column) -> Result<Option<f64>> {
        let Some(text) = self.value(column) else {
            return Ok(None);
        };
        let cells = || self.table.rows().map(|row| row.text(column));
        let notation = self.table.notations[column.0].get_or_init(|| Notation::of(cells()));
        let name = &self.table.names[column.0];
        let refuse = |fault| self.error(format!("{text:?} in the column `{name}` {fault}"));
        notation.measure(text).map(Some).map_err(refuse)
    }
}
