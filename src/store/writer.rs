//! Writes a store, a token at a time.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufWriter, Write};

use half::f16;
use half::vec::HalfFloatVecExt;
use xxhash_rust::xxh3::xxh3_64;

use super::manifest::{self, ConstantColumn, Manifest, ROW_CHECKSUMS, TOKEN_COLUMNS, TOKENS};
use super::{Element, LeftOut, Token};
use crate::error::{IoContext, Result};
use crate::forms::Forms;
use crate::output::Output;

/// A store in the making. It appears when [`StoreWriter::finish`] succeeds.
pub struct StoreWriter {
    // The files are declared first so that they close before their folder is cleared.
    /// Absent if the caller writes the rows.
    rows: Option<BufWriter<File>>,
    tokens: csv::Writer<File>,
    output: Output,
    forms: Forms,
    element: Element,
    row_checksums: Vec<u64>,
    first_chunk: Vec<f16>,
    /// The columns in which every chunk so far equals the first.
    constant: Vec<usize>,
    /// The largest magnitude so far in each column of an f32 or f64 store.
    largest: Vec<f64>,
}

impl StoreWriter {
    /// Starts an f16 store whose tokens have a cell for each of `columns`. None of these may be named
    /// `token`, `word` or `chunks`.
    pub fn create(output: Output, forms: Forms, columns: &[String]) -> Result<Self> {
        Self::create_as(output, forms, Element::F16, columns)
    }

    /// Like [`StoreWriter::create`], for rows of any `element`.
    pub fn create_as(
        output: Output,
        forms: Forms,
        element: Element,
        columns: &[String],
    ) -> Result<Self> {
        let file = File::create(output.path(element.file())?).writing(output.folder())?;
        let rows = BufWriter::with_capacity(1 << 20, file);
        Self::start(output, forms, element, columns, Some(rows))
    }

    /// Like [`StoreWriter::create`], for a caller that itself writes every row that it pushes, to
    /// the file of rows among [`Output::kept`], so that they outlive a failed run.
    pub fn around_kept_rows(mut output: Output, forms: Forms, columns: &[String]) -> Result<Self> {
        output.include_kept(Element::F16.file())?;
        Self::start(output, forms, Element::F16, columns, None)
    }

    fn start(
        output: Output,
        forms: Forms,
        element: Element,
        columns: &[String],
        rows: Option<BufWriter<File>>,
    ) -> Result<Self> {
        assert_eq!(
            element == Element::Presence,
            matches!(forms, Forms::Ngrams(_))
        );
        let file = File::create(output.path(TOKENS)?).writing(output.folder().join(TOKENS))?;
        let mut tokens = csv::Writer::from_writer(file);
        let header = TOKEN_COLUMNS
            .into_iter()
            .chain(columns.iter().map(String::as_str));
        tokens
            .write_record(header)
            .writing(output.folder().join(TOKENS))?;
        let width = forms.chunk_width();
        let constant = (0..width).filter(|_| forms.is_cfbsf()).collect();
        let wide = matches!(element, Element::F32 | Element::F64);
        Ok(Self {
            rows,
            tokens,
            output,
            forms,
            element,
            row_checksums: Vec::new(),
            first_chunk: Vec::new(),
            constant,
            largest: vec![0.0; if wide { width } else { 0 }],
        })
    }

    /// Appends a token and its row of `token.chunks` chunks to an f16 store. The values must be
    /// finite.
    pub fn push(&mut self, token: &Token, row: &[f16]) -> Result<()> {
        let width = self.forms.chunk_width();
        assert_eq!(self.element, Element::F16);
        assert!(token.chunks > 0 && row.len() == token.chunks as usize * width);
        if self.first_chunk.is_empty() {
            self.first_chunk = row[..width].to_vec();
        }
        for chunk in row.chunks_exact(width) {
            self.constant
                .retain(|&column| chunk[column] == self.first_chunk[column]);
        }
        self.push_bytes(token, bytemuck::cast_slice(row))
    }

    /// Appends a token and its row to any store. The store's element must be able to hold the values.
    pub fn push_values(&mut self, token: &Token, row: &[f64]) -> Result<()> {
        assert_eq!(row.len(), token.chunks as usize * self.forms.chunk_width());
        for (largest, value) in self.largest.iter_mut().zip(row) {
            *largest = largest.max(value.abs());
        }
        match self.element {
            Element::F16 => self.push(token, &Vec::from_f64_slice(row)),
            Element::F32 => {
                let narrow: Vec<f32> = row.iter().map(|&value| value as f32).collect();
                self.push_bytes(token, bytemuck::cast_slice(&narrow))
            }
            Element::F64 => self.push_bytes(token, bytemuck::cast_slice(row)),
            Element::Presence => {
                let present = (0..).zip(row).filter(|&(_, &value)| value != 0.0);
                self.push_present(
                    token,
                    &present.map(|(column, _)| column).collect::<Vec<_>>(),
                )
            }
        }
    }

    /// Appends a token and the ascending `columns` of its cues to a store of n-grams.
    pub fn push_present(&mut self, token: &Token, columns: &[u32]) -> Result<()> {
        assert!(self.element == Element::Presence && token.chunks == 1);
        let width = self.forms.chunk_width() as u32;
        assert!(columns.iter().chain([&width]).is_sorted_by(|a, b| a < b));
        let row = [&[columns.len() as u32], columns].concat();
        self.push_bytes(token, bytemuck::cast_slice(&row))
    }

    fn push_bytes(&mut self, token: &Token, bytes: &[u8]) -> Result<()> {
        self.row_checksums.push(xxh3_64(bytes));
        if let Some(rows) = &mut self.rows {
            rows.write_all(bytes).writing(self.output.folder())?;
        }
        token.write(&mut self.tokens).writing(self.output.folder())
    }

    /// The folder that it is written to.
    pub fn output(&self) -> &Output {
        &self.output
    }

    /// Completes the store. `inputs` records what it was made from.
    pub fn finish(mut self, inputs: serde_json::Value, left_out: &[LeftOut]) -> Result<()> {
        let output = &self.output;
        (self.rows.as_mut().map_or(Ok(()), Write::flush))
            .writing(output.folder().join(self.element.file()))?;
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
            format_version: manifest::version(&self.forms),
            written_by: concat!("sonolex ", env!("CARGO_PKG_VERSION")).into(),
            forms: self.forms,
            inputs,
            tokens: self.row_checksums.len(),
            constant_columns: self.constant.iter().filter_map(constant).collect(),
            element: self.element,
            largest: self.largest,
            checksums,
        };
        manifest.seal();
        output.json(manifest::MANIFEST, &manifest)?;
        drop((self.rows, self.tokens));
        self.output.finish()
    }
}
