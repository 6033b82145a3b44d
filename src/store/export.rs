//! All of a store at once: as files that NumPy, R and Julia read, as a copy, or in memory.

use std::fs::File;
use std::io::{BufWriter, Write};

use npyz::{AutoSerialize, WriteOptions, WriterBuilder};
use rayon::prelude::*;

use super::{Store, StoreWriter};
use crate::base::error::{IoContext, Result};
use crate::base::progress::Progress;
use crate::io::output::Output;
use crate::io::{Array, Element, Field, Number, Records, append};
use crate::tokens::{LeftOut, TOKEN_COLUMNS};

pub const CHUNKS: &str = "chunks.npy";
pub const FORMS: &str = "forms.json";
const DENSE: &str = "C.npy";

impl Store {
    /// `tokens.csv` and `left-out.csv`, each under its name without `.csv`.
    pub fn tables(&self) -> Vec<(String, Records<'_>)> {
        let header = TOKEN_COLUMNS
            .into_iter()
            .chain(self.columns().iter().map(String::as_str));
        let tokens = Records::of(header, self.tokens(), |&token, row| {
            append!(row, &token.id, &token.word, token.chunks);
            row.extend(token.cells.iter().map(Field::from));
        });
        let tokens = tokens.with_users(TOKEN_COLUMNS.len()..usize::MAX);
        vec![("tokens".into(), tokens), LeftOut::table(self.left_out())]
    }
}

/// Writes the chunks, tokens and settings of `store`, and if `dense` the zero-padded matrix C.
pub fn export(store: &Store, dense: bool, output: Output, progress: &dyn Progress) -> Result<()> {
    let tokens = store.tokens();
    progress.begin("Exporting", tokens.len() as u64 * (1 + u64::from(dense)))?;
    let chunks = tokens.iter().map(|token| token.chunks as usize).sum();
    let shape = [chunks, store.forms().chunk_width()];
    write_rows(store, &output, CHUNKS, shape, 0, progress)?;
    if dense {
        let widths = (0..tokens.len()).map(|token| store.row_width(token));
        let width = widths.max().unwrap_or(0);
        write_rows(
            store,
            &output,
            DENSE,
            [tokens.len(), width],
            width,
            progress,
        )?;
    }
    for (name, table) in store.tables() {
        output.records(&name, &table)?;
    }
    if let Some(texts) = store.segments() {
        super::segments::write(texts, &output)?;
    }
    output.json(FORMS, store.forms())?;
    output.finish()
}

/// Writes every token's row as float32, or from an f64 store as float64, padded with zeros to at least `width`.
fn write_rows(
    store: &Store,
    output: &Output,
    name: &str,
    shape: [usize; 2],
    width: usize,
    progress: &dyn Progress,
) -> Result<()> {
    let shown = output.folder().join(name);
    let file = File::create(output.path(name)?).writing(&shown)?;
    let double = store.element() == Element::F64;
    let header = WriteOptions::new_header_only()
        .dtype(if double {
            f64::default_dtype()
        } else {
            f32::default_dtype()
        })
        .shape(&shape.map(|length| length as u64))
        .writer(BufWriter::with_capacity(1 << 20, file));
    let mut file = header.write_header_only().writing(&shown)?;
    let mut row = Vec::new();
    let mut single = Vec::new();
    for token in 0..store.tokens().len() {
        row.resize(store.stored_width(token).max(width), 0.0);
        store.read_values(token, &mut row)?;
        let bytes = if double {
            bytemuck::cast_slice(&row)
        } else {
            single.clear();
            single.extend(row.iter().map(|&value| value as f32));
            bytemuck::cast_slice(&single)
        };
        file.write_all(bytes).writing(&shown)?;
        progress.step(1)?;
    }
    file.flush().writing(&shown)
}

/// Writes `store` as a store of its own.
pub fn copy(store: &Store, output: Output, progress: &dyn Progress) -> Result<()> {
    let forms = store.forms().clone();
    let mut writer = StoreWriter::create(Some(output), forms, store.element(), store.columns())?;
    progress.begin("Writing the store", store.tokens().len() as u64)?;
    let mut row = Vec::new();
    for (index, token) in store.tokens().iter().enumerate() {
        if store.element() == Element::Presence {
            writer.push_present(token, store.present(index))?;
        } else {
            row.resize(store.stored_width(index), 0.0);
            store.read_values(index, &mut row)?;
            writer.push_values(token, &row)?;
        }
        progress.step(1)?;
    }
    writer.segments = store.segments().unwrap_or_default().into();
    // The recordings can still be found, unless the parts came from several corpora.
    let inputs = match &store.parts[..] {
        [part] => part.manifest.inputs.clone(),
        _ => serde_json::json!({}),
    };
    writer.finish(inputs, store.left_out()).map(drop)
}

/// The zero-padded matrix C in memory, in the type that [`export`] writes.
pub fn dense(store: &Store) -> Result<Array> {
    fn read<T: Number + Default>(
        store: &Store,
        read_row: fn(&Store, usize, &mut [T]) -> Result<()>,
    ) -> Result<Array> {
        let width = store.longest * store.forms().chunk_width();
        let mut values = vec![T::default(); store.tokens().len() * width];
        let rows = values.par_chunks_mut(width).enumerate();
        rows.try_for_each(|(token, row)| read_row(store, token, row))?;
        Array::new(values, width)
    }
    match store.element() {
        Element::F64 => read(store, Store::read_values),
        _ => read(store, Store::read_single),
    }
}
