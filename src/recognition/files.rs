//! The files of predictions that other programs read.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use positioned_io::{RandomAccessFile, WriteAt};
use rayon::prelude::*;

use super::Measures;
use super::evaluation::Evaluation;
use crate::error::{IoContext, Result};
use crate::meanings::Space;
use crate::output::Output;
use crate::sample::Sample;
use crate::store::{PLACE_COLUMNS, Store};
use crate::table::find_column;

const PREDICTION_COLUMNS: [&str; 7] = [
    "token",
    "space",
    "fold",
    "word",
    "predicted",
    "rank",
    "target_correlation",
];
/// Tokens whose lines one thread formats at a time.
const PIECE: usize = 2048;

/// Writes `predictions.csv`: a row for each reported token and space.
pub fn write_predictions(sample: &Sample, evaluation: &Evaluation, output: &Output) -> Result<()> {
    let mut header: Vec<String> = PREDICTION_COLUMNS.map(String::from).into();
    if !evaluation.spaces[0].measures.is_empty() {
        header.extend(Measures::NAMES.map(String::from));
    }
    header.extend(sample.names_differ().then(|| "spelling".into()));
    let name = |word: u32| &sample.meanings.words[word as usize].word;
    let reported = (0..sample.tokens.len()).filter(|&token| evaluation.reports(token));
    let tokens: Vec<_> = reported
        .map(|t| (t, sample.tokens[t].row as usize))
        .collect();
    write_table(
        output,
        (&sample.store, Some(sample)),
        header,
        &tokens,
        |table, index, users| {
            // A token that no fold held out gets 0.
            let (token, fold) = (
                sample.token(index),
                evaluation.fold_of[index].wrapping_add(1),
            );
            evaluation.spaces.iter().try_for_each(|space| {
                let (word, said) = (name(sample.tokens[index].word), space.held_out[index]);
                let measures = space.measures.get(index).map(Measures::cells);
                table.serialize((
                    (&token.id, &space.name, fold, word),
                    (said.predicted.map(name), said.rank, said.target_correlation),
                    measures.as_slice(),
                    sample.names_differ().then_some(&token.word).as_slice(),
                    users,
                ))
            })
        },
    )
}

/// Writes `predictions.csv` with the columns `header`, the user's, the lexicon's if there is a
/// `sample`, and the token's length. `tokens` has each one's index and store row, and `lines` writes
/// its rows given that index and the cells after the header's.
pub fn write_table(
    output: &Output,
    (store, sample): (&Store, Option<&Sample>),
    mut header: Vec<String>,
    tokens: &[(usize, usize)],
    lines: impl Fn(&mut csv::Writer<Vec<u8>>, usize, &[&str]) -> csv::Result<()> + Sync,
) -> Result<()> {
    let columns = store.columns();
    let users: Vec<usize> = (0..columns.len())
        .filter(|&c| !PLACE_COLUMNS.contains(&columns[c].as_str()))
        .collect();
    for &column in &users {
        let mut name = columns[column].clone();
        while header.contains(&name) || name != columns[column] && columns.contains(&name) {
            name.insert_str(0, "user_");
        }
        header.push(name);
    }
    // These give way to the user's columns, and to those that users merge in from the store.
    let mut append = |name: &str, prefix: &str| {
        let mut name = name.to_owned();
        while find_column(&header, &name)
            .or(find_column(&PLACE_COLUMNS, &name))
            .is_some()
        {
            name.insert_str(0, prefix);
        }
        header.push(name);
    };
    let mut lexical = Vec::new();
    for (column, name) in sample
        .iter()
        .flat_map(|sample| sample.lexicon_columns())
        .enumerate()
    {
        let filled = |sample: &&Sample| {
            sample
                .meanings
                .words
                .iter()
                .any(|word| !sample.cell(word, column).is_empty())
        };
        if let Some(sample) = sample.filter(filled) {
            append(name, "lexicon_");
            lexical.push((sample, column));
        }
    }
    let timed = store.column("end").is_some();
    let lengths = &["duration", "chunks"][usize::from(!timed)..];
    lengths.iter().for_each(|name| append(name, "token_"));
    // In the store's order, the cells are read as they lie in memory.
    let rows = (0..store.tokens().len()).into_par_iter();
    let durations: Vec<_> = rows.map(|row| store.duration(row)).collect();
    let piece = |tokens: &[(usize, usize)]| -> std::io::Result<Vec<u8>> {
        let mut table = csv::WriterBuilder::new()
            .has_headers(false)
            .from_writer(Vec::new());
        for &(index, row) in tokens {
            let token = &store.tokens()[row];
            let duration = durations[row].map(|it| it.to_string()).unwrap_or_default();
            let chunks = token.chunks.to_string();
            let mut cells: Vec<&str> = users.iter().map(|&c| token.cells[c].as_str()).collect();
            cells.extend(
                lexical
                    .iter()
                    .map(|&(sample, column)| sample.cell(sample.word(index), column)),
            );
            cells.extend(timed.then_some(duration.as_str()));
            cells.push(&chunks);
            lines(&mut table, index, &cells)?;
        }
        table.into_inner().map_err(csv::IntoInnerError::into_error)
    };
    output.write("predictions.csv", |file| {
        csv::Writer::from_writer(&mut *file).write_record(&header)?;
        let mut ready = Vec::new();
        let rounds = tokens.chunks(4 * PIECE * rayon::current_num_threads());
        // One round is written while the next is formatted, so an empty one comes last.
        for tokens in rounds.chain([&[][..]]) {
            let texts: Vec<Vec<u8>> = ready;
            let (written, next) = rayon::join(
                || texts.iter().try_for_each(|text| file.write_all(text)),
                || {
                    tokens
                        .par_chunks(PIECE)
                        .map(piece)
                        .collect::<std::io::Result<_>>()
                },
            );
            ready = written.and(next)?;
        }
        Ok(())
    })
}

/// `predicted/NAME.npy`: Ŝ in each space, with a row for each token of `predictions.csv`. Rows are
/// written as they are made, since Ŝ may be larger than memory.
pub struct PredictedFiles {
    /// Each space's file, its name for messages, and where its values start.
    files: Vec<(RandomAccessFile, PathBuf, u64)>,
    row_of: Vec<u32>,
}

impl PredictedFiles {
    /// `reported` says of each token whether it has a row.
    pub fn create(
        output: &Output,
        spaces: &[Space],
        reported: impl Iterator<Item = bool>,
    ) -> Result<Self> {
        let mut rows = 0;
        let row = |reported| {
            rows += u32::from(reported);
            rows.saturating_sub(1)
        };
        let row_of = reported.map(row).collect();
        let create = |space: &Space| {
            let name = format!("predicted/{}.npy", space.name);
            let values = rows as usize * space.dimensions;
            // A disk that is too small then says so before the work starts.
            let zeros = std::iter::repeat_n(0.0, values);
            output.npy(&name, [rows as usize, space.dimensions], zeros)?;
            let shown = output.folder().join(&name);
            let file = File::options()
                .read(true)
                .write(true)
                .open(output.path(name)?);
            let file = file.writing(&shown)?;
            let start = file.metadata().writing(&shown)?.len() - (values * size_of::<f32>()) as u64;
            Ok((
                RandomAccessFile::try_new(file).writing(&shown)?,
                shown,
                start,
            ))
        };
        let files = spaces.iter().map(create).collect::<Result<_>>()?;
        Ok(Self { files, row_of })
    }

    pub fn write(&self, space: usize, tokens: &[u32], predicted: &[f64]) -> Result<()> {
        let (file, shown, start) = &self.files[space];
        for (&token, row) in tokens
            .iter()
            .zip(predicted.chunks(predicted.len() / tokens.len()))
        {
            let row: Vec<f32> = row.iter().map(|&value| value as f32).collect();
            let place = u64::from(self.row_of[token as usize]) * size_of_val(&row[..]) as u64;
            let written = (&mut &*file).write_all_at(start + place, bytemuck::cast_slice(&row));
            written.writing(shown)?;
        }
        Ok(())
    }
}
