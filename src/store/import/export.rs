//! An export, written by sonolex or by hand, as a store.

use std::path::Path;

use super::listing::{chunk_count, refuse_repeats};
use super::rounding::Rounding;
use super::{Listing, MatrixWriter};
use crate::base::error::{Error, IoContext, Result};
use crate::base::progress::Progress;
use crate::forms::Forms;
use crate::forms::ngrams::Ngrams;
use crate::io::npy::Matrix;
use crate::io::output::Output;
use crate::io::table::Table;
use crate::io::text::{self, Encoding};
use crate::io::{Element, recorded};
use crate::store::manifest::SEGMENTS;
use crate::store::{CHUNKS, FORMS, Store, StoreWriter, TOKENS, segments};
use crate::tokens::{LeftOut, TOKEN_COLUMNS, Token, carried_columns};

/// Makes a store of the export in `folder`.
pub fn export(
    folder: &Path,
    encoding: Encoding,
    output: Option<Output>,
    progress: &dyn Progress,
) -> Result<Store> {
    if !folder.metadata().reading(folder)?.is_dir() || !folder.join(CHUNKS).exists() {
        let problem = format!(
            "an export is a folder with {CHUNKS} and {TOKENS}; name one that `sonolex export` wrote"
        );
        return Err(Error::input(folder, problem));
    }
    let forms = read_forms(&folder.join(FORMS))?;
    progress.begin("Reading the tokens", 0)?;
    let (columns, tokens) = read_tokens(&folder.join(TOKENS), &forms, encoding)?;
    let left_out = read_left_out(&folder.join(LeftOut::FILE), encoding)?;
    let mut matrix = Matrix::open(&folder.join(CHUNKS))?;
    check_shape(&matrix, &forms, &tokens)?;
    let element = match forms {
        Forms::Cfbsf { .. } => Element::F16,
        Forms::Ngrams(_) => Element::Presence,
        Forms::Matrix { .. } => {
            let lengths: Vec<u32> = tokens.iter().map(|token| token.chunks).collect();
            let listing = Listing {
                inherited: left_out,
                ..Listing::new(folder.join(TOKENS), columns, tokens)
            };
            let writer = MatrixWriter::new(listing, forms, matrix.element, output)?;
            return writer.copy(matrix, &lengths, progress);
        }
    };
    progress.begin("Importing", tokens.len() as u64)?;
    let mut writer = StoreWriter::create(output, forms.clone(), element, &columns)?;
    if let Forms::Ngrams(ngrams) = &forms {
        let path = folder.join(SEGMENTS);
        if path.exists() {
            writer.segments =
                segments::parse(&path, &std::fs::read(&path).reading(&path)?, tokens.len())?;
        }
        copy_cues(&mut matrix, &tokens, ngrams, &mut writer, progress)?;
    } else {
        copy_rounded(&mut matrix, &tokens, &mut writer, progress)?;
    }
    writer.finish(serde_json::json!({ "export": recorded(folder) }), &left_out)
}

fn check_shape(matrix: &Matrix, forms: &Forms, tokens: &[Token]) -> Result<()> {
    let chunks: u64 = tokens.iter().map(|token| u64::from(token.chunks)).sum();
    let rows = matrix.rows;
    let found = matrix.columns;
    let width = forms.chunk_width();
    if (rows, found) == (chunks, width) {
        return Ok(());
    }
    let mut problem = format!(
        "the array is {rows} × {found} and should be {chunks} × {width} for {forms}: a row for \
         each of the chunks that {TOKENS} counts, and a column for each value of a chunk"
    );
    if found != width {
        problem +=
            &format!(". For other features, run `sonolex import {CHUNKS} --tokens {TOKENS}`");
    }
    Err(Error::input(&matrix.path, problem))
}

fn copy_rounded(
    matrix: &mut Matrix,
    tokens: &[Token],
    writer: &mut StoreWriter,
    progress: &dyn Progress,
) -> Result<()> {
    let mut rounding = Rounding::new(matrix.columns);
    let mut row = Vec::new();
    for token in tokens {
        row.clear();
        for _ in 0..token.chunks {
            rounding
                .append(matrix.next_row()?, &mut row)
                .map_err(|value| {
                    let problem = format!(
                        "the token {:?} has the value {value}, and a store of C-FBSF holds finite \
                     numbers up to ±65,504; correct or rescale the values",
                        token.id
                    );
                    Error::input(&matrix.path, problem)
                })?;
        }
        writer.push(token, &row)?;
        progress.step(1)?;
    }
    rounding.report(&matrix.path, progress)
}

fn copy_cues(
    matrix: &mut Matrix,
    tokens: &[Token],
    ngrams: &Ngrams,
    writer: &mut StoreWriter,
    progress: &dyn Progress,
) -> Result<()> {
    let path = matrix.path.with_file_name(SEGMENTS);
    for (index, token) in tokens.iter().enumerate() {
        let row = matrix.next_row()?;
        if let Some(&value) = row.iter().find(|&&value| value != 0.0 && value != 1.0) {
            let problem = format!(
                "the token {:?} has the value {value}, and an n-gram is 0 or 1; for other values, \
                 run `sonolex import {CHUNKS} --tokens {TOKENS}`",
                token.id
            );
            return Err(Error::input(&matrix.path, problem));
        }
        let has_cues = |mut cues: Vec<u32>| {
            cues.sort_unstable();
            cues.dedup();
            (0..)
                .zip(row)
                .filter(|(_, value)| **value != 0.0)
                .map(|(cue, _)| cue)
                .eq(cues)
        };
        if let Some(text) = writer.segments.get(index)
            && !ngrams.path(text).is_some_and(has_cues)
        {
            let problem = format!(
                "the token {:?} has other cues than those of {text:?}; correct this file, or delete it",
                token.id
            );
            return Err(Error::input(path, problem));
        }
        writer.push_values(token, row)?;
        progress.step(1)?;
    }
    Ok(())
}

fn read_forms(path: &Path) -> Result<Forms> {
    if !path.exists() {
        return Ok(Forms::default());
    }
    let refuse = |cause: String| {
        Error::input(
            path,
            format!("these are not settings of forms ({cause}); export the store again"),
        )
    };
    let forms = serde_json::from_str(&text::read(path, Encoding::default())?);
    match forms.map_err(|cause| refuse(cause.to_string()))? {
        Forms::Ngrams(ngrams) if ngrams.n == 0 || !ngrams.cues.is_sorted_by(|a, b| a < b) => Err(
            refuse("`n` must be 1 or more, and the cues distinct and sorted".into()),
        ),
        forms => Ok(forms),
    }
}

fn read_tokens(
    path: &Path,
    forms: &Forms,
    encoding: Encoding,
) -> Result<(Vec<String>, Vec<Token>)> {
    let table = Table::read(path, &TOKEN_COLUMNS, encoding)?;
    let [id, word, chunks] = TOKEN_COLUMNS.map(|name| table.column(name));
    let id = id?;
    let word = word?;
    let chunks = chunks?;
    let (carried, names): (Vec<_>, Vec<_>) =
        carried_columns(&table, &TOKEN_COLUMNS).into_iter().unzip();
    let mut tokens = Vec::with_capacity(table.rows().len());
    for row in table.rows() {
        let id = row.text(id);
        let word = row.text(word);
        let Some(chunks) = row.number(chunks)?.and_then(chunk_count) else {
            return Err(row.error("`chunks` must be a whole number from 1"));
        };
        if id.is_empty() || word.is_empty() {
            return Err(row.error("`token` or `word` is empty; fill it in"));
        } else if chunks > 1 && matches!(forms, Forms::Ngrams(_)) {
            return Err(row.error(format!("`chunks` must be 1 for {forms}")));
        }
        tokens.push(Token {
            id: id.into(),
            word: word.into(),
            chunks,
            cells: carried
                .iter()
                .map(|&column| row.text(column).into())
                .collect(),
        });
    }
    if tokens.is_empty() {
        return Err(Error::input(
            path,
            "the table has no tokens; add a row for each",
        ));
    }
    refuse_repeats(&table, tokens.iter().map(Some))?;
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
