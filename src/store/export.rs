//! A store as files that NumPy, R and Julia read.

use std::fs::File;
use std::io::{BufWriter, Write};

use half::f16;
use half::slice::HalfFloatSliceExt;
use npyz::{AutoSerialize, WriteOptions, WriterBuilder};

use super::manifest::{TOKEN_COLUMNS, TOKENS};
use super::{LeftOut, Store};
use crate::error::{IoContext, Result};
use crate::output::Output;
use crate::progress::Progress;

pub const CHUNKS: &str = "chunks.npy";
pub const FORMS: &str = "forms.json";
const DENSE: &str = "C.npy";

/// Writes the chunks, tokens and settings of `store`, and if `dense` the zero-padded matrix C.
pub fn export(store: &Store, dense: bool, output: Output, progress: &dyn Progress) -> Result<()> {
    let tokens = store.tokens();
    progress.stage("Exporting", tokens.len() as u64 * (1 + u64::from(dense)));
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
    output.csv(TOKENS, |table| {
        let columns = store.columns().iter().map(String::as_str);
        table.write_record(TOKEN_COLUMNS.into_iter().chain(columns))?;
        tokens.iter().try_for_each(|token| token.write(table))
    })?;
    output.json(FORMS, store.forms())?;
    LeftOut::write(store.left_out(), &output)?;
    output.finish()
}

/// Writes every token's row as float32, padded with zeros to at least `width`.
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
    let header = WriteOptions::new_header_only()
        .dtype(f32::default_dtype())
        .shape(&shape.map(|length| length as u64))
        .writer(BufWriter::with_capacity(1 << 20, file));
    let mut file = header.write_header_only().writing(&shown)?;
    let (mut row, mut values) = (Vec::new(), Vec::new());
    for token in 0..store.tokens().len() {
        row.resize(store.row_width(token), f16::ZERO);
        store.read_row(token, &mut row)?;
        values.clear();
        values.resize(row.len().max(width), 0.0);
        row.convert_to_f32_slice(&mut values[..row.len()]);
        file.write_all(bytemuck::cast_slice(&values))
            .writing(&shown)?;
        progress.advance(1);
    }
    file.flush().writing(&shown)
}
