//! Users' tables as spreadsheets, R and pandas save them, and the rules for their cells.
//!
//! The header is the first row that has the required names, under whichever separator makes it so.
//! Titles above it, blank rows, blanks around cells and a column of row numbers are passed over.

mod case;
mod cell;
mod delimited;
pub mod dictionary;
mod grid;
mod header;
mod missing;
mod names;
mod number;
mod phones;
mod quotes;
#[cfg(test)]
mod tests;
mod typed;
mod workbook;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::{Frame, Input};
use crate::base::error::{Error, Result};
use crate::io::text::{self, Encoding};
pub use case::{fold, fold_turkish};
pub use cell::{Values, key, value_key};
use delimited::{OWN_HEADER, SWALLOWED};
use grid::Grid;
use header::{Header, Required};
pub use missing::{is_missing, is_missing_form, is_missing_in};
pub use names::{find_column, no_such_column, same_name};
use number::Notation;
pub use number::{any_number, number, numbers};
#[cfg(feature = "voicing")]
pub use phones::pronunciations;
pub use phones::{Unspaced, first_pronunciation, has_alternatives, is_transcribed};
pub use quotes::Cells;
pub use typed::typed;
pub use workbook::{as_text as sheet_as_text, is_workbook};

/// The lines of a list that need have no header: a text file's, or a workbook's with tabs between
/// the cells.
#[cfg_attr(not(feature = "voicing"), expect(dead_code))]
pub fn read_lines(path: &Path, encoding: Encoding) -> Result<String> {
    let bytes = text::bytes(path)?;
    if is_workbook(&bytes) {
        sheet_as_text(path, &bytes)
    } else {
        text::decode(path, &bytes, encoding)
    }
}

/// One of a table's columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column(usize);

/// What a table was read from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// A user's text file, in which a line break in a word may have come of stray quotation marks.
    Typed,
    /// A text file that sonolex wrote.
    Sonolex,
    Sheet,
    Frame,
}

/// A frame's header is on no line.
fn without_line(mut error: Error) -> Error {
    if let Error::Input { line, .. } = &mut error {
        *line = None;
    }
    error
}

/// A table in memory. All its text is in NFC.
pub struct Table {
    path: PathBuf,
    /// Empty for a column that has nothing of the user's.
    names: Vec<String>,
    grid: Grid,
    /// The grid's rows that hold data.
    rows: Vec<usize>,
    origin: Origin,
    /// How each column writes its numbers.
    notations: Vec<OnceLock<Notation>>,
}

impl Table {
    /// Reads a text file or a workbook, gzipped or not, that has at least the `required` columns.
    pub fn read(path: &Path, required: &[&str], encoding: Encoding) -> Result<Self> {
        Self::open(&path.into(), required, "", encoding)
    }

    /// The same for a file or a frame. `advice` ends the message if a required column is missing.
    pub fn open(
        input: &Input<Frame>,
        required: &[&str],
        advice: &str,
        encoding: Encoding,
    ) -> Result<Self> {
        let path = input.name();
        let required = Required {
            names: required,
            advice,
        };
        if let Input::Held(frame) = input {
            let grid = Grid::of_frame(path, frame)?;
            let header = Header { row: 0, found: 0 };
            header.check(path, &grid, required).map_err(without_line)?;
            return Self::new(path, grid, header, Origin::Frame, required.names);
        }
        let bytes = text::bytes(path)?;
        if is_workbook(&bytes) {
            let (grid, header) = workbook::read(path, &bytes, required)?;
            return Self::new(path, grid, header, Origin::Sheet, required.names);
        }
        let origin = if bytes.starts_with(OWN_HEADER.as_bytes()) {
            Origin::Sonolex
        } else {
            Origin::Typed
        };
        let text = text::decode(path, &bytes, encoding)?;
        drop(bytes);
        let (grid, header) = delimited::read(path, &text, required)?;
        drop(text);
        Self::new(path, grid, header, origin, required.names)
    }

    fn new(
        path: &Path,
        grid: Grid,
        header: Header,
        origin: Origin,
        required: &[&str],
    ) -> Result<Self> {
        let names: Vec<String> = grid.cells(header.row).map(String::from).collect();
        // Tables that were joined end to end repeat their header. A word list may hold *word*.
        let has_several = grid.filled(header.row) > 1;
        let is_data = |&row: &usize| !(has_several && grid.cells(row).eq(&names));
        let mut table = Self {
            path: path.into(),
            rows: (header.row + 1..grid.len()).filter(is_data).collect(),
            names,
            grid,
            origin,
            notations: Vec::new(),
        };
        table.settle_columns()?;
        for name in required {
            table.refuse_line_breaks(table.column(name)?)?;
        }
        Ok(table)
    }

    /// Fails if a cell of `column` has a line break, which in a word comes of stray quotation marks.
    pub fn refuse_line_breaks(&self, column: Column) -> Result<()> {
        let mut rows = self.rows().filter(|_| self.origin == Origin::Typed);
        let broken = rows.find(|row| row.text(column).contains('\n'));
        broken.map_or(Ok(()), |row| Err(row.error(SWALLOWED)))
    }

    /// Whether the header may be the first row of a file that has none: each name but that of
    /// `column` is a number, or is also a cell below it.
    pub fn may_lack_header(&self, column: Column) -> bool {
        let is_cell = |(index, name): (usize, &String)| {
            index == column.0
                || number(name).is_some()
                || self.rows().any(|row| row.text(Column(index)) == name)
        };
        self.origin != Origin::Frame && self.names.iter().enumerate().all(is_cell)
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        self.grid.bytes() + size_of_val(&self.rows[..])
    }

    fn settle_columns(&mut self) -> Result<()> {
        let is_sheet = self.origin == Origin::Sheet;
        let numbered = |row: Row| row.text(Column(0)).parse::<u64>().is_ok();
        let numbered = self.rows().all(numbered);
        // R's `write.table` leaves the row numbers out of the header.
        let last = Column(self.names.len());
        if numbered
            && !is_sheet
            && self.rows().all(|row| row.width() == last.0 + 1)
            && self.rows().any(|row| !row.text(last).is_empty())
        {
            self.names.insert(0, String::new());
        }
        // A sheet has no separators, so a cell past its header is only in a column without a name.
        if is_sheet {
            let widest = self.rows().map(Row::width).max().unwrap_or(0);
            self.names
                .resize(widest.max(self.names.len()), String::new());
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

    /// The column called `name`, by [`same_name`]. Two of them are an error.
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
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> + Clone {
        self.rows.iter().map(|&index| Row { table: self, index })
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
        self.table.grid.width(self.index)
    }

    /// The line of the file on which the row begins, or its number in a frame, from 1.
    pub fn line(self) -> u64 {
        self.table.grid.line(self.index)
    }

    /// An error that names the file and this row's line.
    pub fn error(self, problem: impl Into<String>) -> Error {
        if self.table.origin == Origin::Frame {
            let problem = format!("row {}: {}", self.line(), problem.into());
            return Error::input(&self.table.path, problem);
        }
        Error::at_line(&self.table.path, self.line(), problem)
    }

    /// The cell as written. Use it for words, among which are `NA`, `null` and `nan`.
    pub fn text(self, column: Column) -> &'a str {
        self.table.grid.cell(self.index, column.0)
    }

    /// The cell, unless it is empty or marks a missing value, as `NA` does.
    pub fn value(self, column: Column) -> Option<&'a str> {
        Some(self.text(column)).filter(|text| !is_missing(text))
    }

    /// The cell's time, rating or other measure. `None` is a missing value.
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
