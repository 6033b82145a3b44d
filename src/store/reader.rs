//! Reads one store, or several as one. Rows are read on demand and checked every time.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use half::f16;
use positioned_io::{RandomAccessFile, ReadAt};
use xxhash_rust::xxh3::xxh3_64;

use super::manifest::{
    ConstantColumn, MANIFEST, Manifest, ROW_CHECKSUMS, ROWS, TOKEN_COLUMNS, TOKENS, damaged,
};
use super::{LeftOut, Token};
use crate::error::{Error, IoContext, Result};
use crate::forms::Forms;

/// Whether `path` is a store's folder.
pub fn is_store(path: &Path) -> bool {
    path.join(MANIFEST).is_file()
}

struct Part {
    folder: PathBuf,
    manifest: Manifest,
    rows: RandomAccessFile,
}

struct Place {
    part: usize,
    offset: u64,
    checksum: u64,
}

/// The tokens of one or more stores, and access to their rows.
#[derive(Default)]
pub struct Store {
    parts: Vec<Part>,
    columns: Vec<String>,
    tokens: Vec<Token>,
    places: Vec<Place>,
    left_out: Vec<LeftOut>,
}

impl Store {
    /// Opens stores that were made with the same settings and share no token. Of a corpus that
    /// was extracted in shards, all must be there.
    pub fn open(folders: &[impl AsRef<Path>]) -> Result<Self> {
        let manifests = folders.iter().map(|folder| Manifest::read(folder.as_ref()));
        let manifests = manifests.collect::<Result<Vec<_>>>()?;
        let stores = folders.iter().zip(&manifests);
        super::shards::check(stores.map(|(folder, m)| (folder.as_ref(), &m.inputs)))?;
        Self::open_parts(folders)
    }

    /// Like [`Store::open`], but shards may be missing.
    pub fn open_parts(folders: &[impl AsRef<Path>]) -> Result<Self> {
        if folders.is_empty() {
            return Err(Error::Usage("name at least one store".into()));
        }
        let mut store = Self::default();
        for folder in folders {
            store.add(folder.as_ref())?;
        }
        for token in &mut store.tokens {
            token.cells.resize(store.columns.len(), String::new());
        }
        let mut ids = HashSet::with_capacity(store.tokens.len());
        if let Some(index) = store
            .tokens
            .iter()
            .position(|token| !ids.insert(token.id.as_str()))
        {
            let problem = format!(
                "the token id {:?} occurs twice; name each store once, and give the tokens of \
                 different corpora different ids in a `token` column",
                store.tokens[index].id
            );
            return Err(Error::input(store.origin(index).0, problem));
        }
        Ok(store)
    }

    fn add(&mut self, folder: &Path) -> Result<()> {
        let manifest = Manifest::read(folder)?;
        if let Some(first) = self
            .parts
            .first()
            .filter(|first| first.manifest.forms != manifest.forms)
        {
            let problem = format!(
                "made with other settings ({}) than {} ({}); extract both alike",
                serde_json::json!(manifest.forms),
                first.folder.display(),
                serde_json::json!(first.manifest.forms),
            );
            return Err(Error::input(folder, problem));
        }
        let bytes = self.add_tokens(folder, &manifest)?;
        let left_out = manifest.read_checked(folder, LeftOut::FILE)?;
        for token in csv::Reader::from_reader(&left_out[..]).deserialize() {
            self.left_out
                .push(token.map_err(|e| damaged(folder.join(LeftOut::FILE), e))?);
        }
        let path = folder.join(ROWS);
        let file = File::open(&path).reading(&path)?;
        let found = file.metadata().reading(&path)?.len();
        if found != bytes {
            return Err(damaged(
                path,
                format!("it has {found} bytes and should have {bytes}"),
            ));
        }
        let rows = RandomAccessFile::try_new(file).reading(&path)?;
        self.parts.push(Part {
            folder: folder.into(),
            manifest,
            rows,
        });
        Ok(())
    }

    /// Returns the size that the rows of these tokens have.
    fn add_tokens(&mut self, folder: &Path, manifest: &Manifest) -> Result<u64> {
        let path = folder.join(TOKENS);
        let checksums: Vec<u64> =
            bytemuck::pod_collect_to_vec(&manifest.read_checked(folder, ROW_CHECKSUMS)?);
        let text = manifest.read_checked(folder, TOKENS)?;
        let mut table = csv::Reader::from_reader(&text[..]);
        let header = table
            .headers()
            .map_err(|e| damaged(&path, e))?
            .iter()
            .skip(TOKEN_COLUMNS.len());
        let slots: Vec<usize> = header.map(|name| self.column_or_new(name)).collect();
        let (mut record, mut offset) = (csv::StringRecord::new(), 0);
        self.tokens.reserve_exact(checksums.len());
        self.places.reserve_exact(checksums.len());
        for checksum in checksums {
            let read = table
                .read_record(&mut record)
                .map_err(|e| damaged(&path, e))?;
            let chunks = record
                .get(2)
                .filter(|_| read)
                .and_then(|cell| cell.parse().ok());
            let chunks: u32 = chunks.ok_or_else(|| damaged(&path, "a token is missing"))?;
            let mut cells = vec![String::new(); self.columns.len()];
            for (&slot, cell) in slots.iter().zip(record.iter().skip(TOKEN_COLUMNS.len())) {
                cells[slot] = cell.into();
            }
            self.tokens.push(Token {
                id: record[0].into(),
                word: record[1].into(),
                chunks,
                cells,
            });
            self.places.push(Place {
                part: self.parts.len(),
                offset,
                checksum,
            });
            offset += u64::from(chunks) * (manifest.forms.chunk_width() * size_of::<f16>()) as u64;
        }
        Ok(offset)
    }

    fn column_or_new(&mut self, name: &str) -> usize {
        self.column(name).unwrap_or_else(|| {
            self.columns.push(name.into());
            self.columns.len() - 1
        })
    }

    /// The kind of form, and its settings.
    pub fn forms(&self) -> &Forms {
        &self.parts[0].manifest.forms
    }

    /// The tokens, in the order of their rows. A token is known by its index here.
    pub fn tokens(&self) -> &[Token] {
        &self.tokens
    }

    /// The names of the tokens' cells.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Which of a token's cells has the column `name`.
    pub fn column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column == name)
    }

    /// The tokens of the corpus that got no row.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.left_out
    }

    /// The folders that were opened.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.parts.iter().map(|part| part.folder.as_path())
    }

    /// The folder that holds a token, and the inputs that it was made from.
    pub fn origin(&self, token: usize) -> (&Path, &serde_json::Value) {
        let part = &self.parts[self.places[token].part];
        (&part.folder, &part.manifest.inputs)
    }

    /// The columns of the chunk that have one value in all chunks of all tokens.
    pub fn constant_columns(&self) -> Vec<ConstantColumn> {
        let mut filled = self
            .parts
            .iter()
            .map(|part| &part.manifest)
            .filter(|m| m.tokens > 0);
        let mut constant = filled
            .next()
            .map(|m| m.constant_columns.clone())
            .unwrap_or_default();
        for manifest in filled {
            constant.retain(|column| manifest.constant_columns.contains(column));
        }
        constant
    }

    /// Reads all rows once in order, so that the system caches them if it has room. Batches take
    /// rows from all over the store, which is slow on a disk and far slower on a network share.
    pub fn read_ahead(&self) -> Result<()> {
        self.parts.iter().try_for_each(|part| {
            let path = part.folder.join(ROWS);
            let (mut file, mut piece) = (File::open(&path).reading(&path)?, vec![0; 1 << 18]);
            while file.read(&mut piece).reading(&path)? > 0 {}
            Ok(())
        })
    }

    /// About how much memory the tokens take.
    pub fn bytes(&self) -> usize {
        // Allocators round each block up, and keep a header beside it.
        let block = |bytes: usize| {
            if bytes == 0 {
                0
            } else {
                (bytes + 8).next_multiple_of(16).max(32)
            }
        };
        let token = |token: &Token| {
            let texts = [&token.id, &token.word].into_iter().chain(&token.cells);
            texts.map(|text| block(text.len())).sum::<usize>()
                + block(size_of_val(&token.cells[..]))
        };
        let tables = size_of_val(&self.tokens[..]) + size_of_val(&self.places[..]);
        tables + self.tokens.iter().map(token).sum::<usize>()
    }

    /// The values in a token's row.
    pub fn row_width(&self, token: usize) -> usize {
        self.tokens[token].chunks as usize * self.forms().chunk_width()
    }

    /// Reads a token's row into `row`, whose length is [`Store::row_width`]. Any thread may call it.
    pub fn read_row(&self, token: usize, row: &mut [f16]) -> Result<()> {
        assert_eq!(row.len(), self.row_width(token));
        let place = &self.places[token];
        let part = &self.parts[place.part];
        let bytes = bytemuck::cast_slice_mut(row);
        part.rows
            .read_exact_at(place.offset, bytes)
            .reading(&part.folder)?;
        if xxh3_64(bytes) != place.checksum {
            let sign = format!("the row of token {:?} has changed", self.tokens[token].id);
            return Err(damaged(part.folder.join(ROWS), sign));
        }
        Ok(())
    }
}
