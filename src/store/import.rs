//! An export, written by sonolex or by hand, as a store.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use half::f16;
use half::slice::HalfFloatSliceExt;
use half::vec::HalfFloatVecExt;

use super::export::{CHUNKS, FORMS};
use super::manifest::{TOKEN_COLUMNS, TOKENS};
use super::npy::Matrix;
use super::{LeftOut, PLACE_COLUMNS, StoreWriter, Token};
use crate::error::{Error, IoContext, Result};
use crate::forms::Forms;
use crate::output::Output;
use crate::progress::Progress;
use crate::table::{Column, Table};
use crate::text::{self, Encoding};

/// Columns that sonolex looks for, and that are therefore stored in lower case.
const KNOWN_COLUMNS: [&str; 3] = ["channel", "speaker", "phones"];

/// The columns of `table` that become tokens' cells, all but those `taken`, under unique names.
pub fn carried_columns(table: &Table, taken: &[&str]) -> Vec<(Column, String)> {
    let mut used: HashSet<String> = TOKEN_COLUMNS.map(String::from).into();
    let mut carried = Vec::new();
    for (column, written) in table.columns() {
        let same = |name: &&&str| name.eq_ignore_ascii_case(written);
        if taken.iter().any(|name| same(&name)) {
            continue;
        }
        let known = PLACE_COLUMNS.iter().chain(&KNOWN_COLUMNS).find(same);
        let mut name = String::from(*known.unwrap_or(&written));
        while !used.insert(name.clone()) {
            name.insert_str(0, "user_");
        }
        carried.push((column, name));
    }
    carried
}

/// Makes a store of the export in `folder`, and returns the number of tokens.
pub fn import(
    folder: &Path,
    encoding: Encoding,
    output: Output,
    progress: &dyn Progress,
) -> Result<usize> {
    if !folder.metadata().reading(folder)?.is_dir() || !folder.join(CHUNKS).exists() {
        let problem = format!("an export is a folder with {CHUNKS} and {TOKENS}");
        return Err(Error::input(folder, problem));
    }
    let forms = read_forms(&folder.join(FORMS))?;
    let (columns, tokens) = read_tokens(&folder.join(TOKENS), encoding)?;
    let left_out = read_left_out(&folder.join(LeftOut::FILE), encoding)?;
    let path = folder.join(CHUNKS);
    let mut matrix = Matrix::open(&path)?;
    let chunks: u64 = tokens.iter().map(|token| u64::from(token.chunks)).sum();
    let (rows, found, width) = (matrix.rows, matrix.columns, forms.chunk_width());
    if (rows, found) != (chunks, width) {
        let problem = format!(
            "the array is {rows} × {found} and should be {chunks} × {width}: a row for each of \
             the chunks that {TOKENS} counts, and a column for each value of a chunk"
        );
        return Err(Error::input(path, problem));
    }
    progress.stage("Importing", tokens.len() as u64);
    let mut writer = StoreWriter::create(output, forms, &columns)?;
    let (mut rounding, mut row) = (Rounding::new(width), Vec::new());
    for token in &tokens {
        row.clear();
        for _ in 0..token.chunks {
            rounding.append(matrix.next_row()?, &mut row).map_err(|value| {
                let problem = format!(
                    "the token {:?} has the value {value}, and a store holds finite numbers up to \
                     ±65,504; correct or rescale the values",
                    token.id
                );
                Error::input(&path, problem)
            })?;
        }
        writer.push(token, &row)?;
        progress.advance(1);
    }
    rounding.report(&path, progress)?;
    let export = std::path::absolute(folder).reading(folder)?;
    writer.finish(
        serde_json::json!({ "export": export.to_string_lossy() }),
        &left_out,
    )?;
    Ok(tokens.len())
}

fn read_forms(path: &Path) -> Result<Forms> {
    if !path.exists() {
        return Ok(Forms::default());
    }
    serde_json::from_str(&text::read(path, Encoding::default())?)
        .map_err(|cause| Error::input(path, format!("these are not settings of forms ({cause})")))
}

fn read_tokens(path: &Path, encoding: Encoding) -> Result<(Vec<String>, Vec<Token>)> {
    let table = Table::read(path, &TOKEN_COLUMNS, encoding)?;
    let [id, word, chunks] = TOKEN_COLUMNS.map(|name| table.column(name));
    let (id, word, chunks) = (id?, word?, chunks?);
    let (carried, names): (Vec<_>, Vec<_>) =
        carried_columns(&table, &TOKEN_COLUMNS).into_iter().unzip();
    let mut lines = HashMap::with_capacity(table.rows().len());
    let mut tokens = Vec::with_capacity(table.rows().len());
    for row in table.rows() {
        let (id, word) = (row.text(id), row.text(word));
        let whole = |n: &f64| n.fract() == 0.0 && (1.0..=u32::MAX.into()).contains(n);
        let Some(chunks) = row.number(chunks)?.filter(whole) else {
            return Err(row.error("`chunks` must be a whole number from 1"));
        };
        if id.is_empty() || word.is_empty() {
            return Err(row.error("`token` and `word` must not be empty"));
        } else if let Some(line) = lines.insert(id, row.line()) {
            return Err(row.error(format!(
                "the token {id:?} is also on line {line}; ids must differ"
            )));
        }
        tokens.push(Token {
            id: id.into(),
            word: word.into(),
            chunks: chunks as u32,
            cells: carried
                .iter()
                .map(|&column| row.text(column).into())
                .collect(),
        });
    }
    if tokens.is_empty() {
        return Err(Error::input(path, "the table has no tokens"));
    }
    Ok((names, tokens))
}

fn read_left_out(path: &Path, encoding: Encoding) -> Result<Vec<LeftOut>> {
    if !path.exists() {
        return Ok(Vec::new());
    }
    let table = Table::read(path, &["reason"], encoding)?;
    let columns = ["token", "word", "file", "reason", "detail"].map(|name| table.column(name).ok());
    let tokens = table.rows().map(|row| {
        let [token, word, file, reason, detail] =
            columns.map(|c| c.map_or("", |c| row.text(c)).into());
        LeftOut {
            token,
            word,
            file,
            reason,
            detail,
        }
    });
    Ok(tokens.collect())
}

/// Rounds to half precision, and keeps account of what that costs.
struct Rounding {
    /// The largest size and the largest change in each column.
    columns: Vec<[f64; 2]>,
    changed: u64,
    vanished: u64,
}

impl Rounding {
    fn new(width: usize) -> Self {
        Self {
            columns: vec![[0.0; 2]; width],
            changed: 0,
            vanished: 0,
        }
    }

    /// Fails with the first value that is too large or no number.
    fn append(&mut self, chunk: &[f64], row: &mut Vec<f16>) -> Result<(), f64> {
        let first = row.len();
        row.extend_from_slice(&Vec::<f16>::from_f64_slice(chunk));
        let stored = row[first..].to_f64_vec();
        for ((&value, stored), [size, change]) in chunk.iter().zip(stored).zip(&mut self.columns) {
            if !stored.is_finite() {
                return Err(value);
            }
            *size = size.max(value.abs());
            *change = change.max((stored - value).abs());
            self.changed += u64::from(stored != value);
            self.vanished += u64::from(stored == 0.0 && value != 0.0);
        }
        Ok(())
    }

    fn report(&self, path: &Path, progress: &dyn Progress) -> Result<()> {
        // Half precision keeps three digits, unless a column is too small throughout.
        let lost = |[size, change]: &[f64; 2]| *change > size / 100.0;
        if let Some(column) = self.columns.iter().position(lost) {
            let problem = format!(
                "the values of column {column} (from 0) are at most {:.1e} in size, which a \
                 store's half precision would lose; rescale them, or set them to 0",
                self.columns[column][0]
            );
            return Err(Error::input(path, problem));
        }
        if self.changed > 0 {
            let most = self
                .columns
                .iter()
                .fold(0.0, |most, column| column[1].max(most));
            progress.note(&format!(
                "{} values were rounded to half precision, by at most {most:.1e}; {} of them became 0",
                self.changed, self.vanished
            ));
        }
        Ok(())
    }
}
