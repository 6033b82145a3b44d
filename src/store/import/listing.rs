//! The tokens that are to get rows, from a table or from a store.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::corpus::{self, Fault};
use crate::io::table::{Row, Table, find_column, fold, same_name};
use crate::io::text::Encoding;
use crate::io::{Frame, Input, recorded};
use crate::store::{Store, StoreWriter};
use crate::tokens::selection::{Condition, NOT_CHOSEN, cells, unchosen};
use crate::tokens::{LeftOut, TOKEN_COLUMNS, Token, USER, carried_columns, repeated_id};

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

/// How a table of tokens is read.
#[derive(Clone, Copy)]
pub struct TokenTable<'a> {
    /// The column with the words, if there is none named `word`.
    pub fallback: &'a str,
    /// What to add if there is neither.
    pub advice: &'a str,
    /// The labels that are not taken for pauses.
    pub kept_labels: &'a [String],
    /// Whether the rows are trials, whose `file`, `start` and `end` place no token in a corpus.
    pub are_trials: bool,
    pub encoding: Encoding,
}

impl Listing {
    /// `path` is what messages call it.
    pub fn new(path: impl Into<PathBuf>, columns: Vec<String>, tokens: Vec<Token>) -> Self {
        Self {
            path: path.into(),
            columns,
            rows: tokens.into_iter().map(Some).collect(),
            left_out: Vec::new(),
            inherited: Vec::new(),
        }
    }

    pub fn of_store(store: &Store) -> Self {
        let token = |token: &Token| Token {
            chunks: 1,
            ..token.clone()
        };
        let tokens = store.tokens().iter().map(token).collect();
        Self {
            inherited: store.left_out().into(),
            ..Self::new(store.parts[0].name(), store.columns().into(), tokens)
        }
    }

    pub fn of_table(
        input: &Input<Frame>,
        reading: TokenTable<'_>,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let TokenTable {
            fallback, advice, ..
        } = reading;
        let path = input.name();
        if input.file().is_some_and(Path::is_dir) {
            let problem = "this folder is not a store; name a table of tokens, or a store \
                           that `sonolex extract` has made of the recordings";
            return Err(Error::input(path, problem));
        }
        let options = &corpus::Options {
            kept_labels: reading.kept_labels.into(),
            encoding: reading.encoding,
            ..corpus::Options::default()
        };
        let table = Table::open(input, &[fallback], advice, options.encoding)?;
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
        let is_listed = || table.rows().any(|row| row.text(word) == "word");
        if same_name(word_name, "word") && table.may_lack_header(word) && !is_listed() {
            progress.note(&format!(
        "the first row of {} is its header, so \"word\" is not among its words; if it should \
         be, put a header above it",
        path.display()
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
        let may_be_corpus = !exported && !reading.are_trials;
        let faults = identify(&table, may_be_corpus, &columns, &mut tokens, options)?;
        let mut listing = Self::new(path, columns, tokens);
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

    /// The rows that have a token, and how many rows there are.
    pub fn places(&self) -> (Vec<usize>, usize) {
        let filled = (0..self.rows.len()).filter(|&row| self.rows[row].is_some());
        (filled.collect(), self.rows.len())
    }

    /// Fails if no token is left, and otherwise says what this import has left out.
    pub(super) fn account(&self, progress: &dyn Progress) -> Result<()> {
        if self.rows.iter().all(Option::is_none) {
            let causes = LeftOut::causes(&self.left_out);
            let problem = format!(
                "no token is usable; all are left out:{causes}\nMend these, or name other tokens"
            );
            return Err(Error::input(&self.path, problem));
        }
        LeftOut::announce(&self.left_out, progress);
        Ok(())
    }

    /// Completes the store of these tokens. `inputs` records what else it was made from.
    pub(super) fn finish(
        self,
        writer: StoreWriter,
        mut inputs: serde_json::Value,
    ) -> Result<Store> {
        inputs["tokens"] = recorded(&self.path).into();
        writer.finish(inputs, &[self.inherited, self.left_out].concat())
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

    /// Like [`Listing::column`], but it also finds `user_chunks`, as which a user's `chunks` is stored.
    pub(super) fn users_column(&self, name: &str) -> Option<usize> {
        self.column(name)
            .or_else(|| self.column(&format!("{USER}{name}")))
    }

    /// Moves the token of the row `index` to those that are left out.
    pub(super) fn leave_out(&mut self, index: usize, reason: &str, detail: String) {
        let file = self.column("file");
        if let Some(token) = self.rows[index].take() {
            self.left_out
                .push(token.left_out(file, reason.into(), detail));
        }
    }
}

/// Gives each token its id. In a corpus's table, also finds the rows that `extract` passes over.
fn identify(
    table: &Table,
    may_be_corpus: bool,
    columns: &[String],
    tokens: &mut [Token],
    options: &corpus::Options,
) -> Result<Vec<Option<Fault>>> {
    if may_be_corpus && let Some(places) = corpus::identify_rows(table, options)? {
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

/// A number as a token's count of chunks, if it can be one.
pub(super) fn chunk_count(number: f64) -> Option<u32> {
    let is_count = number.fract() == 0.0 && (1.0..=u32::MAX.into()).contains(&number);
    is_count.then_some(number as u32)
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
            return Err(repeated_id(row, id, line));
        }
    }
    Ok(())
}
