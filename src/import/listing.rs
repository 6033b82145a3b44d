//! The tokens that are to get rows, from a table or from a store.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::corpus::{self, Fault};
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::store::selection::{Condition, NOT_CHOSEN, cells, unchosen};
use crate::store::{LeftOut, Store, TOKEN_COLUMNS, Token, carried_columns, is_store};
use crate::table::{Row, Table, find_column, fold};
use crate::text::Encoding;

const NO_WORD: &str = "no word";

/// Tokens of one chunk each.
pub struct Listing {
    /// The table, or the first store.
    pub(super) path: PathBuf,
    /// The names of the tokens' cells.
    pub(super) columns: Vec<String>,
    /// One for each row of the table. A row that is left out has none.
    pub(super) rows: Vec<Option<Token>>,
    /// What this import leaves out.
    pub(super) left_out: Vec<LeftOut>,
    /// What the stores had left out.
    pub(super) inherited: Vec<LeftOut>,
}

impl Listing {
    /// The tokens of one table, or of any number of stores. A table that has no column `word`
    /// takes its words from the column `fallback`. `kept_labels` are not taken for pauses.
    pub fn read(
        paths: &[PathBuf],
        fallback: &str,
        kept_labels: &[String],
        encoding: Encoding,
    ) -> Result<Self> {
        let options = corpus::Options {
            kept_labels: kept_labels.into(),
            encoding,
            ..corpus::Options::default()
        };
        match paths {
            [path] if path.is_dir() && !is_store(path) => {
                let problem = "this folder is not a store; name a table of tokens, or a store \
                               that `sonolex extract` has made of the recordings";
                Err(Error::input(path, problem))
            }
            [path] if !is_store(path) => Self::of_table(path, fallback, &options),
            stores => Self::of_stores(stores),
        }
    }

    fn of_stores(paths: &[PathBuf]) -> Result<Self> {
        let store = Store::open(paths)?;
        let token = |token: &Token| {
            Some(Token {
                chunks: 1,
                ..token.clone()
            })
        };
        Ok(Self {
            path: paths[0].clone(),
            columns: store.columns().into(),
            rows: store.tokens().iter().map(token).collect(),
            left_out: Vec::new(),
            inherited: store.left_out().into(),
        })
    }

    fn of_table(path: &Path, fallback: &str, options: &corpus::Options) -> Result<Self> {
        let table = Table::read(path, &[fallback], options.encoding)?;
        let word_name = table.optional("word")?.map_or(fallback, |_| "word");
        let word = table.column(word_name)?;
        table.refuse_line_breaks(word)?;
        // In a table that sonolex wrote, `chunks` is not the user's.
        let exported = TOKEN_COLUMNS.iter().all(|name| table.column(name).is_ok());
        if table.rows().len() == 0 {
            return Err(Error::input(
                path,
                "the table has a header but no words; add a row for each",
            ));
        }
        let taken = &TOKEN_COLUMNS[..if exported { 3 } else { 2 }];
        let (carried, columns): (Vec<_>, Vec<_>) =
            carried_columns(&table, taken).into_iter().unzip();
        let token = |row: Row| Token {
            id: String::new(),
            word: row.text(word).into(),
            chunks: 1,
            cells: carried
                .iter()
                .map(|&column| row.text(column).into())
                .collect(),
        };
        let mut tokens: Vec<Token> = table.rows().map(token).collect();
        let faults = identify(&table, exported, &columns, &mut tokens, options)?;
        let mut listing = Self {
            path: path.into(),
            columns,
            rows: tokens.into_iter().map(Some).collect(),
            left_out: Vec::new(),
            inherited: Vec::new(),
        };
        for (index, (row, fault)) in table.rows().zip(faults).enumerate() {
            let empty = row
                .text(word)
                .is_empty()
                .then(|| (NO_WORD, "its cell is empty".into()));
            if let Some((reason, detail)) = fault.map(|f| (f.reason, f.detail)).or(empty) {
                listing.leave_out(index, reason, row.error(detail).to_string());
            }
        }
        refuse_repeats(&table, listing.rows.iter().map(Option::as_ref))?;
        Ok(listing)
    }

    /// Leaves out the tokens that do not meet the conditions.
    pub fn choose(&mut self, conditions: &[Condition], progress: &dyn Progress) -> Result<()> {
        let tokens = || self.rows.iter().flatten();
        let cells = |name: &str| cells(&self.columns, tokens(), name);
        let mut details = unchosen(conditions, tokens().count(), cells, progress)?.into_iter();
        for index in 0..self.rows.len() {
            if self.rows[index].is_some()
                && let Some(detail) = details.next().flatten()
            {
                self.leave_out(index, NOT_CHOSEN, detail);
            }
        }
        Ok(())
    }

    /// Which of a token's cells has the column `name`, in any letter case.
    pub(super) fn column(&self, name: &str) -> Option<usize> {
        find_column(&self.columns, name)
    }

    /// Moves the token of the row `index` to those that are left out.
    pub(super) fn leave_out(&mut self, index: usize, reason: &str, detail: String) {
        let file = self.column("file");
        self.left_out.extend(self.rows[index].take().map(|token| {
            LeftOut {
                file: file
                    .map(|file| token.cells[file].clone())
                    .unwrap_or_default(),
                token: token.id,
                word: token.word,
                reason: reason.into(),
                detail,
            }
        }));
    }
}

/// Gives each token its id. In a corpus's table, also finds the rows that `extract` passes over.
fn identify(
    table: &Table,
    exported: bool,
    columns: &[String],
    tokens: &mut [Token],
    options: &corpus::Options,
) -> Result<Vec<Option<Fault>>> {
    if !exported && let Some(places) = corpus::identify_rows(table, options)? {
        let name = |(token, (id, fault)): (&mut Token, _)| {
            token.id = id;
            fault
        };
        return Ok(tokens.iter_mut().zip(places).map(name).collect());
    }
    name_by_word(columns, tokens);
    if let Some(column) = table.optional("token")? {
        let given = tokens
            .iter_mut()
            .zip(table.rows().map(|row| row.text(column)));
        for (token, id) in given.filter(|(_, id)| !id.is_empty()) {
            token.id = id.into();
        }
    }
    Ok(vec![None; tokens.len()])
}

/// A token's id is its word. Those that share a word are numbered in the order of their other
/// cells, so the order of rows decides only between rows that are equal throughout.
fn name_by_word(columns: &[String], tokens: &mut [Token]) {
    let mut by_name: Vec<usize> = (0..columns.len()).collect();
    by_name.sort_by_cached_key(|&column| fold(&columns[column]));
    let mut sorted: Vec<&mut Token> = tokens.iter_mut().collect();
    sorted.sort_by(|a, b| {
        let cells = by_name
            .iter()
            .map(|&cell| a.cells[cell].cmp(&b.cells[cell]));
        cells.fold(a.word.cmp(&b.word), Ordering::then)
    });
    for alike in sorted.chunk_by_mut(|a, b| a.word == b.word) {
        let alone = alike.len() == 1;
        for (number, token) in (1..).zip(alike) {
            token.id = token.word.clone();
            if !alone {
                token.id += &format!("#{number}");
            }
        }
    }
}

/// Fails if two of the rows' `tokens` have one id.
pub(super) fn refuse_repeats<'a>(
    table: &Table,
    tokens: impl Iterator<Item = Option<&'a Token>>,
) -> Result<()> {
    let mut lines = HashMap::with_capacity(table.rows().len());
    for (row, token) in table.rows().zip(tokens) {
        if let Some(Token { id, .. }) = token
            && let Some(line) = lines.insert(id, row.line())
        {
            let advice = "remove one row, or give each an id of its own in a `token` column";
            return Err(row.error(format!("the token {id:?} is also on line {line}; {advice}")));
        }
    }
    Ok(())
}
