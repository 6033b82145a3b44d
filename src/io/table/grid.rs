//! Rows of cells, as a text file or a workbook's sheet gives them.

use std::path::Path;

use crate::io::Frame;
use crate::io::text::nfc;
use crate::{Error, Result};

/// The rows that are not blank, each with its line in the file.
#[derive(Debug)]
pub struct Grid {
    /// All cells, end to end.
    text: String,
    /// Where each cell begins in `text`, and where the last ends.
    bounds: Vec<usize>,
    /// Each row's line, and the end of its cells among the `bounds`.
    rows: Vec<(u64, usize)>,
}

impl Grid {
    /// A grid with room for so many `bytes` of text.
    pub fn new(bytes: usize) -> Self {
        Self {
            text: String::with_capacity(bytes),
            bounds: vec![0],
            rows: Vec::new(),
        }
    }

    /// The names of a frame's columns, and then its rows. `name` is for messages.
    pub fn of_frame(name: &Path, frame: &Frame) -> Result<Self> {
        let mut grid = Self::new(0);
        frame
            .columns
            .iter()
            .for_each(|(name, _)| grid.push(&nfc(name)));
        grid.end_row(0);
        if grid.len() == 0 {
            return Err(Error::input(name, "it has no named column; add one"));
        }
        let rows = frame.rows();
        if let Some((column, cells)) = frame.columns.iter().find(|(_, cells)| cells.len() != rows) {
            let problem = format!(
                "the column `{column}` has {} cells, and the first has {rows}; make all one length",
                cells.len()
            );
            return Err(Error::input(name, problem));
        }
        for row in 0..rows {
            frame
                .columns
                .iter()
                .for_each(|(_, cells)| grid.push(&nfc(&cells[row])));
            // A frame has no blank lines, so in a list an empty cell is a word that is missing.
            if frame.columns.len() == 1 {
                grid.keep_row(row as u64 + 1);
            } else {
                grid.end_row(row as u64 + 1);
            }
        }
        Ok(grid)
    }

    /// Adds a cell, without the blanks around it, to the row that is being made.
    pub fn push(&mut self, cell: &str) {
        self.text.push_str(cell.trim());
        self.bounds.push(self.text.len());
    }

    /// How many cells the row that is being made has.
    pub fn pending(&self) -> usize {
        self.bounds.len() - 1 - self.first_cell(self.rows.len())
    }

    /// Ends the row that is being made, and drops it if it is blank.
    pub fn end_row(&mut self, line: u64) {
        let first = self.first_cell(self.rows.len());
        if self.bounds[first] == self.text.len() {
            self.bounds.truncate(first + 1);
        } else {
            self.keep_row(line);
        }
    }

    fn keep_row(&mut self, line: u64) {
        self.rows.push((line, self.bounds.len() - 1));
    }

    fn first_cell(&self, row: usize) -> usize {
        row.checked_sub(1).map_or(0, |above| self.rows[above].1)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn line(&self, row: usize) -> u64 {
        self.rows[row].0
    }

    pub fn width(&self, row: usize) -> usize {
        self.rows[row].1 - self.first_cell(row)
    }

    /// A cell, which is empty past the end of its row.
    pub fn cell(&self, row: usize, column: usize) -> &str {
        let cell = self.first_cell(row) + column;
        if cell >= self.rows[row].1 {
            return "";
        }
        &self.text[self.bounds[cell]..self.bounds[cell + 1]]
    }

    pub fn cells(&self, row: usize) -> impl Iterator<Item = &str> {
        (0..self.width(row)).map(move |column| self.cell(row, column))
    }

    /// How many of a row's cells are not empty.
    pub fn filled(&self, row: usize) -> usize {
        self.cells(row).filter(|cell| !cell.is_empty()).count()
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> usize {
        self.text.len() + size_of_val(&self.bounds[..]) + size_of_val(&self.rows[..])
    }
}
