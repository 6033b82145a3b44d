//! Writes a store, a token at a time.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufWriter, Write};

use half::f16;
use xxhash_rust::xxh3::xxh3_64;

use super::manifest::{self, ConstantColumn, Manifest, ROW_CHECKSUMS, ROWS, TOKEN_COLUMNS, TOKENS};
use super::{LeftOut, Token};
use crate::error::{IoContext, Result};
use crate::forms::Forms;
use crate::output::Output;

/// A store in the making. It appears when [`StoreWriter::finish`] succeeds.
pub struct StoreWriter {
    // The files are declared first so that they close before their folder is cleared.
    rows: BufWriter<File>,
    tokens: csv::Writer<File>,
    output: Output,
    forms: Forms,
    row_checksums: Vec<u64>,
    first_chunk: Vec<f16>,
    /// The columns in which every chunk so far equals the first.
    constant: Vec<usize>,
}

impl StoreWriter {
    /// Starts a store whose tokens have a cell for each of `columns`. None of these may be named
    /// `token`, `word` or `chunks`.
    pub fn create(output: Output, forms: Forms, columns: &[String]) -> Result<Self> {
        let create = |name| File::create(output.path(name)?).writing(output.folder().join(name));
        let rows = BufWriter::with_capacity(1 << 20, create(ROWS)?);
        let mut tokens = csv::Writer::from_writer(create(TOKENS)?);
        let header = TOKEN_COLUMNS
            .into_iter()
            .chain(columns.iter().map(String::as_str));
        tokens
            .write_record(header)
            .writing(output.folder().join(TOKENS))?;
        let constant = (0..forms.chunk_width()).collect();
        Ok(Self {
            rows,
            tokens,
            output,
            forms,
            row_checksums: Vec::new(),
            first_chunk: Vec::new(),
            constant,
        })
    }

    /// Appends a token and its row of `token.chunks` chunks. The values must be finite.
    pub fn push(&mut self, token: &Token, row: &[f16]) -> Result<()> {
        let width = self.forms.chunk_width();
        assert!(token.chunks > 0 && row.len() == token.chunks as usize * width);
        if self.first_chunk.is_empty() {
            self.first_chunk = row[..width].to_vec();
        }
        for chunk in row.chunks_exact(width) {
            self.constant
                .retain(|&column| chunk[column] == self.first_chunk[column]);
        }
        let bytes = bytemuck::cast_slice(row);
        self.row_checksums.push(xxh3_64(bytes));
        self.rows.write_all(bytes).writing(self.output.folder())?;
        token.write(&mut self.tokens).writing(self.output.folder())
    }

    /// Completes the store. `inputs` records what it was made from.
    pub fn finish(mut self, inputs: serde_json::Value, left_out: &[LeftOut]) -> Result<()> {
        let output = &self.output;
        self.rows.flush().writing(output.folder().join(ROWS))?;
        self.tokens.flush().writing(output.folder().join(TOKENS))?;
        output.write(ROW_CHECKSUMS, |file| {
            file.write_all(bytemuck::cast_slice(&self.row_checksums))
        })?;
        LeftOut::write(left_out, output)?;
        let mut checksums = BTreeMap::new();
        for name in [TOKENS, ROW_CHECKSUMS, LeftOut::FILE] {
            let path = output.path(name)?;
            checksums.insert(
                name.into(),
                manifest::checksum(&fs::read(&path).reading(&path)?),
            );
        }
        let constant = |&column: &usize| {
            Some(ConstantColumn {
                column,
                value: self.first_chunk.get(column)?.to_f32(),
            })
        };
        let mut manifest = Manifest {
            format_version: manifest::FORMAT_VERSION,
            written_by: concat!("sonolex ", env!("CARGO_PKG_VERSION")).into(),
            forms: self.forms,
            inputs,
            tokens: self.row_checksums.len(),
            constant_columns: self.constant.iter().filter_map(constant).collect(),
            checksums,
        };
        manifest
            .checksums
            .insert(manifest::MANIFEST.into(), manifest.own_checksum());
        output.json(manifest::MANIFEST, &manifest)?;
        drop((self.rows, self.tokens));
        self.output.finish()
    }
}
