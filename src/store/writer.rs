//! Makes a store, a token at a time, in a folder or in memory.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufWriter, Write};

use half::f16;
use half::vec::HalfFloatVecExt;
use xxhash_rust::xxh3::xxh3_64;

use super::manifest::{self, ConstantColumn, Manifest, ROW_CHECKSUMS, SEGMENTS, TOKENS};
use super::{Store, segments};
use crate::base::error::{IoContext, Result};
use crate::forms::Forms;
use crate::io::Element;
use crate::io::output::Output;
use crate::tokens::{LeftOut, TOKEN_COLUMNS, Token};

/// A store in the making. It appears when [`StoreWriter::finish`] succeeds.
pub struct StoreWriter {
    sink: Sink,
    forms: Forms,
    element: Element,
    row_checksums: Vec<u64>,
    first_chunk: Vec<f16>,
    /// The columns in which every chunk so far equals the first.
    constant: Vec<usize>,
    /// For n-grams, each token's text, if the order of its cues is known.
    pub segments: Vec<String>,
}

enum Sink {
    Folder(Box<Files>),
    Memory(Held),
}

struct Files {
    // The files are declared first so that they close before their folder is cleared.
    /// Absent if the caller writes the rows.
    rows: Option<BufWriter<File>>,
    tokens: csv::Writer<File>,
    output: Output,
}

/// What the files of a store in memory would hold.
#[derive(Default)]
pub(super) struct Held {
    pub columns: Vec<String>,
    pub tokens: Vec<Token>,
    pub rows: Vec<u8>,
    pub row_checksums: Vec<u64>,
    pub segments: Vec<String>,
    pub left_out: Vec<LeftOut>,
}

impl Files {
    fn open(output: Output, columns: &[String], rows: Option<BufWriter<File>>) -> Result<Sink> {
        let shown = output.folder().join(TOKENS);
        let mut tokens =
            csv::Writer::from_writer(File::create(output.path(TOKENS)?).writing(&shown)?);
        let header = TOKEN_COLUMNS
            .into_iter()
            .chain(columns.iter().map(String::as_str));
        tokens.write_record(header).writing(shown)?;
        Ok(Sink::Folder(Box::new(Self {
            rows,
            tokens,
            output,
        })))
    }
}

impl StoreWriter {
    /// Starts a store whose tokens have a cell for each of `columns`. None of these may be named
    /// `token`, `word` or `chunks`. Without an `output` it stays in memory.
    pub fn create(
        output: Option<Output>,
        forms: Forms,
        element: Element,
        columns: &[String],
    ) -> Result<Self> {
        let sink = if let Some(output) = output {
            let file = File::create(output.path(element.file())?).writing(output.folder())?;
            Files::open(
                output,
                columns,
                Some(BufWriter::with_capacity(1 << 20, file)),
            )?
        } else {
            Sink::Memory(Held {
                columns: columns.into(),
                ..Held::default()
            })
        };
        Ok(Self::new(sink, forms, element))
    }

    /// Starts an f16 store for a caller that itself writes every row that it pushes, to the file of
    /// rows among [`Output::kept`], so that they outlive a failed run.
    pub fn around_kept_rows(mut output: Output, forms: Forms, columns: &[String]) -> Result<Self> {
        output.include_kept(Element::F16.file())?;
        Ok(Self::new(
            Files::open(output, columns, None)?,
            forms,
            Element::F16,
        ))
    }

    fn new(sink: Sink, forms: Forms, element: Element) -> Self {
        assert_eq!(
            element == Element::Presence,
            matches!(forms, Forms::Ngrams(_))
        );
        Self {
            sink,
            constant: (0..forms.chunk_width())
                .filter(|_| forms.is_cfbsf())
                .collect(),
            forms,
            element,
            row_checksums: Vec::new(),
            first_chunk: Vec::new(),
            segments: Vec::new(),
        }
    }

    /// Makes room for so many chunks, so that rows in memory are not moved as they grow.
    pub fn reserve(&mut self, chunks: usize) {
        if let Sink::Memory(held) = &mut self.sink {
            held.rows
                .reserve_exact(chunks * self.forms.chunk_width() * self.element.size());
        }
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
        match self.element {
            Element::F16 => self.push(token, &Vec::from_f64_slice(row)),
            Element::F32 => {
                let narrow: Vec<f32> = row.iter().map(|&value| value as f32).collect();
                self.push_bytes(token, bytemuck::cast_slice(&narrow))
            }
            Element::F64 => self.push_bytes(token, bytemuck::cast_slice(row)),
            Element::Presence => {
                let present = (0..).zip(row).filter(|&(_, &value)| value != 0.0);
                self.push_present(token, &Vec::from_iter(present.map(|(column, _)| column)))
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
        match &mut self.sink {
            Sink::Memory(held) => {
                held.rows.extend_from_slice(bytes);
                held.tokens.push(token.clone());
                Ok(())
            }
            Sink::Folder(files) => {
                let folder = files.output.folder();
                if let Some(rows) = &mut files.rows {
                    rows.write_all(bytes).writing(folder)?;
                }
                let chunks = token.chunks.to_string();
                let cells = [&token.id, &token.word, &chunks]
                    .into_iter()
                    .chain(&token.cells);
                files.tokens.write_record(cells).writing(folder)
            }
        }
    }

    /// Gives up the store, and the work that would otherwise be kept for another run.
    pub fn discard(self) -> Result<()> {
        match &self.sink {
            Sink::Folder(files) => files.output.discard_kept(),
            Sink::Memory(_) => Ok(()),
        }
    }

    /// Completes the store, and opens it. `inputs` records what it was made from.
    pub fn finish(self, inputs: serde_json::Value, left_out: &[LeftOut]) -> Result<Store> {
        let constant = |&column: &usize| {
            Some(ConstantColumn {
                column,
                value: self.first_chunk.get(column)?.to_f32(),
            })
        };
        let mut manifest = Manifest {
            format_version: manifest::version(&self.forms),
            written_by: concat!("sonolex ", env!("CARGO_PKG_VERSION")).into(),
            constant_columns: self.constant.iter().filter_map(constant).collect(),
            forms: self.forms,
            inputs,
            tokens: self.row_checksums.len(),
            element: self.element,
            largest: Vec::new(),
            checksums: BTreeMap::new(),
        };
        let mut files = match self.sink {
            Sink::Folder(files) => files,
            Sink::Memory(held) => {
                let held = Held {
                    row_checksums: self.row_checksums,
                    segments: self.segments,
                    left_out: left_out.into(),
                    ..held
                };
                return Store::held(manifest, held);
            }
        };
        let folder = files.output.folder().to_owned();
        if let Some(mut rows) = files.rows.take() {
            rows.flush().writing(folder.join(self.element.file()))?;
        }
        files.tokens.flush().writing(folder.join(TOKENS))?;
        let Files { tokens, output, .. } = *files;
        drop(tokens);
        output.write(ROW_CHECKSUMS, |file| {
            file.write_all(bytemuck::cast_slice(&self.row_checksums))
        })?;
        LeftOut::write(left_out, &output)?;
        let mut names = vec![TOKENS, ROW_CHECKSUMS, LeftOut::FILE];
        if !self.segments.is_empty() {
            segments::write(&self.segments, &output)?;
            names.push(SEGMENTS);
        }
        for name in names {
            let path = output.path(name)?;
            let checksum = manifest::checksum(&fs::read(&path).reading(&path)?);
            manifest.checksums.insert(name.into(), checksum);
        }
        manifest.seal();
        output.json(manifest::MANIFEST, &manifest)?;
        output.finish()?;
        Store::open_parts(&[folder])
    }
}
