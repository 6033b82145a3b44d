//! Cuts a table's text into rows and cells, at whichever separator gives it the required header.

use std::cmp::Reverse;
use std::path::Path;

use memchr::{memchr, memchr_iter, memchr2};

use super::grid::Grid;
use super::header::{DEPTH, Header, Required, no_rows};
use super::quotes::{Cells, Quoted};
use crate::base::error::{Error, Result};

/// Spaces are R's `write.table`. They come last, as the first of equally good separators wins.
pub const SEPARATORS: [u8; 5] = *b",\t;| ";
/// How the tables of tokens begin that sonolex writes, in which a label may hold anything.
pub const OWN_HEADER: &str = "token,word,chunks";

const OPEN_QUOTE: &str = "a quotation mark opens a cell and is not closed; write the cell in \
                          quotes, with each quotation mark in it doubled";
pub const SWALLOWED: &str = "a quotation mark opens a cell that runs over the rows below; write a \
                             mark that is text as \"\"\"\", or take the line break out of the cell";
const GAP: &str = "the columns are lined up with spaces, and this row lacks a cell; write NA in an \
                   empty cell, or save the table with commas or tabs";

/// The rows of `text`, and the header among them.
pub fn read(path: &Path, text: &str, required: Required<'_>) -> Result<(Grid, Header)> {
    let (separator, header) = choose(text, required.names).ok_or_else(|| no_rows(path))?;
    let mut reader = Reader::new(text, separator);
    reader.is_lined_up = separator == b' ' && is_lined_up(text, header);
    let top = Reader::new(text, separator).top(header.row + DEPTH, 0);
    header.check(path, &top, required)?;
    let mut grid = reader.top(header.row + 1, text.len());
    reader.body = Some(Body {
        width: grid.width(header.row),
        is_quoted: reader.has_quoted_cell,
    });
    while reader.at < text.len() {
        let line = reader.line;
        let refuse = |problem| Error::at_line(path, line, problem);
        reader.row(&mut grid).map_err(refuse)?;
    }
    Ok((grid, header))
}

/// The separator under which a row has the most of the `required` names, and that row.
fn choose(text: &str, required: &[&str]) -> Option<(u8, Header)> {
    let tried = SEPARATORS.into_iter().filter_map(|separator| {
        let top = Reader::new(text, separator).top(DEPTH, 0);
        let header = Header::find(&top, required)?;
        // A title such as "word list" is no header of a table separated by spaces.
        let is_plain = separator != b' ';
        // Nor is an entry such as "word order", in a list whose other rows have one word.
        let below = header.row + 1..top.len();
        let lone = below.clone().filter(|&row| top.width(row) == 1).count();
        if !is_plain && header.row > 0 && 2 * lone > below.len() {
            return None;
        }
        let line = Reverse(top.line(header.row));
        let merit = (header.found, is_plain, line, top.filled(header.row));
        Some((merit, separator, header, top.width(header.row)))
    });
    let (_, separator, header, width) = tried.rev().max_by_key(|tried| tried.0)?;
    // A header of one cell shows no separator, but the row numbers of R's `write.table` do.
    let numbers_its_rows = |&separator: &u8| {
        let top = Reader::new(text, separator).top(header.row + DEPTH, 0);
        let is_numbered = |row| top.width(row) == 2 && top.cell(row, 0).parse::<u64>().is_ok();
        let mut below = header.row + 1..top.len();
        !below.is_empty() && top.width(header.row) == 1 && below.all(is_numbered)
    };
    let mut others = SEPARATORS.into_iter().filter(|_| width == 1);
    let numbering = others.find(numbers_its_rows);
    Some((numbering.unwrap_or(separator), header))
}

/// Whether runs of spaces line the columns up. R and pandas put one space between cells, which may
/// be empty, and so give every row as many cells.
fn is_lined_up(text: &str, header: Header) -> bool {
    let all = Reader::new(text, b' ').top(usize::MAX, 0);
    let mut widths = (header.row + 1..all.len()).map(|row| all.width(row));
    let first = widths.next();
    let is_numbered = || all.cell(header.row + 1, 0).parse::<u64>().is_ok();
    all.cells(header.row).skip(1).any(str::is_empty)
        || first.is_some_and(|width| width > all.width(header.row) + usize::from(is_numbered()))
        || widths.any(|width| Some(width) != first)
}

/// What the header says of the rows below it.
#[derive(Clone, Copy)]
struct Body {
    width: usize,
    /// A program that quotes its header leaves no quotation mark astray.
    is_quoted: bool,
}

struct Reader<'a> {
    text: &'a str,
    separator: u8,
    is_lined_up: bool,
    is_own: bool,
    /// Until the header is known, no row is refused.
    body: Option<Body>,
    /// Where the next row starts, and on which line.
    at: usize,
    line: u64,
    /// Whether the last row had a cell in quotation marks.
    has_quoted_cell: bool,
}

impl<'a> Reader<'a> {
    fn new(text: &'a str, separator: u8) -> Self {
        Self {
            text,
            separator,
            is_lined_up: false,
            is_own: text.starts_with(OWN_HEADER),
            body: None,
            at: 0,
            line: 1,
            has_quoted_cell: false,
        }
    }

    /// The first so many `rows`, in a grid with room for so many `bytes`.
    fn top(&mut self, rows: usize, bytes: usize) -> Grid {
        let mut grid = Grid::new(bytes);
        while grid.len() < rows && self.at < self.text.len() && self.row(&mut grid).is_ok() {}
        grid
    }

    /// Adds the next row to the grid, unless it is blank.
    fn row(&mut self, grid: &mut Grid) -> Result<(), &'static str> {
        let bytes = self.text.as_bytes();
        let start = self.at;
        let line = self.line;
        let mut has_stray_mark = false;
        self.has_quoted_cell = false;
        loop {
            let rest = &self.text[self.at..];
            let opens = rest.starts_with('"')
                || self.separator != b' ' && rest.trim_start_matches(' ').starts_with('"');
            let quoted = if opens { self.quoted(start)? } else { None };
            if let Some(quoted) = quoted {
                let inside = &rest[quoted.inside()];
                grid.push(&quoted.content(inside));
                self.line += memchr_iter(b'\n', inside.as_bytes()).count() as u64;
                self.has_quoted_cell = true;
                self.at += quoted.end;
            } else {
                let end = memchr2(self.separator, b'\n', rest.as_bytes()).unwrap_or(rest.len());
                if end > 0 || !self.is_lined_up {
                    grid.push(&rest[..end]);
                }
                has_stray_mark |= opens;
                self.at += end;
            }
            if bytes.get(self.at) != Some(&self.separator) {
                break;
            }
            self.at += 1;
        }
        if let Some(body) = self.body {
            let width = grid.pending();
            let fits = width == body.width || self.separator == b'\t';
            if has_stray_mark && (body.is_quoted || !fits) {
                return Err(OPEN_QUOTE);
            }
            let is_short = self.is_lined_up && (1..body.width).contains(&width);
            if is_short && self.text[start..self.at].trim_end().contains("  ") {
                return Err(GAP);
            }
        }
        grid.end_row(line);
        self.at += 1;
        self.line += 1;
        Ok(())
    }

    /// The next cell of the row that began at `start`, unless the mark that opens it is text.
    ///
    /// Two stray marks make one valid cell of all the rows between them. That is seen from its
    /// lines being rows as they stand. Cells hold no tabs, but they may well hold commas.
    fn quoted(&self, start: usize) -> Result<Option<Quoted>, &'static str> {
        let bytes = self.text.as_bytes();
        let rest = &bytes[self.at..];
        if self.is_own {
            return Ok(Quoted::doubled(rest, self.separator));
        }
        let quoted = Quoted::at_start(rest, self.separator);
        let Some((cell, body)) = quoted.zip(self.body) else {
            return Ok(quoted);
        };
        let inside = &rest[cell.inside()];
        let has_break = inside.contains(&b'\n');
        let has_tab = self.separator == b'\t' && inside.contains(&b'\t');
        // Ditto marks stand alone in their cells.
        let are_dittos = matches!(inside, &[first, .., last]
            if last == self.separator && last != b' ' && (first == last || first == b'\n'));
        if !has_break && !has_tab || body.is_quoted && !(has_break && are_dittos) {
            return Ok(quoted);
        }
        let closed = self.at + cell.end;
        let end = memchr(b'\n', &bytes[closed..]).map_or(bytes.len(), |at| closed + at);
        let is_row = |line: &str| {
            let width = match self.separator {
                b'\t' => line.split('\t').count(),
                separator => Cells::new(line.as_bytes(), separator).count(),
            };
            width == body.width
        };
        let mut lines = self.text[start..end]
            .lines()
            .filter(|line| !line.is_empty());
        if has_tab && lines.clone().all(is_row) {
            return Ok(None);
        }
        let are_rows = lines.next().is_some_and(is_row) && lines.any(is_row);
        if has_break && (has_tab || are_dittos || are_rows) {
            Err(SWALLOWED)
        } else {
            Ok(quoted)
        }
    }
}
