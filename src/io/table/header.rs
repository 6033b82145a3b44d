//! Which row is the header: the first that has the required names.

use std::path::Path;

use super::case::fold;
use super::grid::Grid;
use super::names::same_name;
use crate::base::error::{Error, Result};

/// Among how many rows the header is sought.
pub const DEPTH: usize = 50;

/// The names that a header must have, and what to add if one is missing.
#[derive(Clone, Copy)]
pub struct Required<'a> {
    pub names: &'a [&'a str],
    pub advice: &'a str,
}

/// The row that comes nearest to being the header.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    pub row: usize,
    /// How many of the required names it has.
    pub found: usize,
}

impl Header {
    /// The first row with the most of the `required` names, unless there is no row.
    pub fn find(grid: &Grid, required: &[&str]) -> Option<Self> {
        let rows = (0..grid.len().min(DEPTH)).map(|row| Self {
            row,
            found: required.len() - missing(grid, row, required).len(),
        });
        rows.rev().max_by_key(|header| header.found)
    }

    /// Fails unless it has all the `required` names, and only titles stand above it.
    pub fn check(self, path: &Path, grid: &Grid, required: Required<'_>) -> Result<()> {
        let missing = missing(grid, self.row, required.names);
        let problem = if !missing.is_empty() {
            let found = Vec::from_iter(grid.cells(self.row)).join(", ");
            format!(
                "the header has no column named `{}`; it has: {found:.200}. Add or rename a column{}",
                missing.join("` or `"),
                required.advice,
            )
        } else if let [name] = required.names
            && self.is_among_data(grid, name)
        {
            format!(
                "this is the first row with `{name}`, but the rows above it look like data and not \
                 like titles; start the table with a header row that has a column `{name}`"
            )
        } else {
            return Ok(());
        };
        Err(Error::at_line(path, grid.line(self.row), problem))
    }

    /// A list without a header may hold the word *word*, and a column may tell `word` from `nonword`.
    /// Two required names never meet by chance.
    fn is_among_data(self, grid: &Grid, name: &str) -> bool {
        let column = grid.cells(self.row).position(|cell| same_name(cell, name));
        let column = column.unwrap_or_default();
        let below = self.row + 1..grid.len().min(self.row + DEPTH);
        let below = below.filter(|&row| !grid.cells(row).eq(grid.cells(self.row)));
        let below = Vec::from_iter(below.map(|row| fold(grid.cell(row, column))));
        let name = fold(name);
        let is_repeated = below.iter().filter(|cell| **cell == name).count() > 1;
        let has_kinds = !below.is_empty() && below.iter().all(|cell| cell.ends_with(&name));
        let is_value = is_repeated || has_kinds;
        let is_data = |&row: &usize| {
            let cell = grid.cell(row, column);
            let is_prose = cell.contains([' ', ':', '=']) && !is_value;
            let is_title = cell.is_empty() || cell.contains('#') || is_prose;
            grid.filled(row) >= grid.filled(self.row) && !is_title
        };
        let above: Vec<usize> = (0..self.row).filter(is_data).collect();
        let touches = |&row: &usize| grid.line(row) + 1 == grid.line(self.row);
        above.len() > 2 || above.last().is_some_and(touches)
    }
}

fn missing<'a>(grid: &Grid, row: usize, names: &[&'a str]) -> Vec<&'a str> {
    let is_absent = |name: &&str| !grid.cells(row).any(|cell| same_name(cell, name));
    names.iter().copied().filter(is_absent).collect()
}

/// The error for a file without a row.
pub fn no_rows(path: &Path) -> Error {
    Error::input(path, "the file is empty; name a table with a header row")
}
