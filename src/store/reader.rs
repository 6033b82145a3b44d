//! Opens one store, or several as one.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use tempfile::TempDir;

use super::manifest::{ConstantColumn, Manifest, ROW_CHECKSUMS, SEGMENTS, TOKENS, damaged};
use super::rows::Rows;
use super::segments;
use super::writer::Held;
use crate::base::error::{Error, Result};
use crate::forms::Forms;
use crate::io::Element;
use crate::io::table::find_column;
use crate::tokens::{LeftOut, TOKEN_COLUMNS, Token};

/// The tokens that one thread parses at a time.
const PIECE: usize = 8192;

/// What messages call a store that has no folder.
const IN_MEMORY: &str = "the store in memory";

#[derive(Clone)]
pub(super) struct Part {
    pub folder: Option<PathBuf>,
    pub manifest: Manifest,
    pub rows: Rows,
}

impl Part {
    /// What messages call it.
    pub fn name(&self) -> &Path {
        self.folder.as_deref().unwrap_or(Path::new(IN_MEMORY))
    }

    fn check_alike(&self, folder: &Path, other: &Manifest) -> Result<()> {
        let own = &self.manifest;
        let first = self.name().display();
        let problem = if !own.forms.same_settings(&other.forms) {
            format!(
                "made with other settings ({}) than {first} ({}); make both alike",
                other.forms, own.forms
            )
        } else if own.element != other.element {
            let [own, other] = [own, other].map(|manifest| 8 * manifest.element.size());
            format!(
                "holds {other}-bit numbers, and {first} {own}-bit ones; save both matrices in one type, and import them again"
            )
        } else {
            return Ok(());
        };
        Err(Error::input(folder, problem))
    }
}

#[derive(Clone)]
pub(super) struct Place {
    pub part: usize,
    /// Where the row begins in the part's [`Rows`].
    pub offset: u64,
    pub checksum: u64,
}

/// The tokens of one or more stores, and access to their rows.
#[derive(Clone, Default)]
pub struct Store {
    pub(super) parts: Vec<Part>,
    forms: Forms,
    columns: Vec<String>,
    tokens: Vec<Token>,
    pub(super) places: Vec<Place>,
    left_out: Vec<LeftOut>,
    /// For n-grams, each token's text, if every part has the order of its cues.
    segments: Vec<String>,
    /// The most chunks that a token has.
    pub(super) longest: usize,
    /// Declared last, so that the files close before their folder goes.
    pub temporary: Option<Arc<TempDir>>,
}

impl Store {
    /// Opens stores that were made with the same settings and share no token. Of a corpus that
    /// was extracted in shards, all must be there.
    pub fn open(folders: &[impl AsRef<Path>]) -> Result<Self> {
        let store = Self::join(folders)?;
        store.check_shards()?;
        store.with_distinct_ids()
    }

    /// Fails unless it has all shards of any corpus that it has one of.
    pub fn check_shards(&self) -> Result<()> {
        super::shards::check(
            self.parts
                .iter()
                .map(|part| (part.name(), &part.manifest.inputs)),
        )
    }

    /// Like [`Store::open`], but shards may be missing.
    pub fn open_parts(folders: &[impl AsRef<Path>]) -> Result<Self> {
        Self::join(folders)?.with_distinct_ids()
    }

    fn join(folders: &[impl AsRef<Path>]) -> Result<Self> {
        if folders.is_empty() {
            return Err(Error::Usage("name at least one store".into()));
        }
        let mut store = Self::default();
        for folder in folders {
            store.add(folder.as_ref())?;
        }
        store.settle();
        for token in &mut store.tokens {
            token.cells.resize(store.columns.len(), String::new());
        }
        Ok(store)
    }

    fn with_distinct_ids(self) -> Result<Self> {
        let mut ids = HashSet::with_capacity(self.tokens.len());
        if let Some(index) = self
            .tokens
            .iter()
            .position(|token| !ids.insert(token.id.as_str()))
        {
            let problem = format!(
                "the token id {:?} occurs twice; name each store once. If different corpora \
                 share ids, extract the folder that holds them all, or give their tables a `token` column",
                self.tokens[index].id
            );
            return Err(Error::input(self.origin(index).0, problem));
        }
        Ok(self)
    }

    /// A store that was never written.
    pub(super) fn held(manifest: Manifest, held: Held) -> Result<Self> {
        let mut store = Self {
            columns: held.columns,
            tokens: held.tokens,
            left_out: held.left_out,
            segments: held.segments,
            ..Self::default()
        };
        let name = Path::new(IN_MEMORY);
        let rows = Rows::held(
            held.rows,
            name,
            &manifest,
            &store.tokens,
            &held.row_checksums,
        )?;
        store.add_part(None, manifest, rows, held.row_checksums);
        store.settle();
        Ok(store)
    }

    fn add(&mut self, folder: &Path) -> Result<()> {
        let manifest = Manifest::read(folder)?;
        if let Some(first) = self.parts.first() {
            first.check_alike(folder, &manifest)?;
        }
        let first = self.tokens.len();
        let checksums = self.add_tokens(folder, &manifest)?;
        let left_out = manifest.read_checked(folder, LeftOut::FILE)?;
        for token in csv::Reader::from_reader(&left_out[..]).deserialize() {
            self.left_out
                .push(token.map_err(|e| damaged(folder.join(LeftOut::FILE), e))?);
        }
        if manifest.checksums.contains_key(SEGMENTS) {
            let bytes = manifest.read_checked(folder, SEGMENTS)?;
            self.segments.extend(segments::parse(
                &folder.join(SEGMENTS),
                &bytes,
                checksums.len(),
            )?);
        }
        let rows = Rows::open(
            folder,
            &manifest,
            &self.tokens[first..],
            &checksums,
            self.parts.len(),
        )?;
        self.add_part(Some(folder.into()), manifest, rows, checksums);
        Ok(())
    }

    fn add_part(
        &mut self,
        folder: Option<PathBuf>,
        manifest: Manifest,
        (rows, offsets): (Rows, Vec<u64>),
        checksums: Vec<u64>,
    ) {
        let part = self.parts.len();
        let places = offsets.into_iter().zip(checksums);
        self.places.extend(places.map(|(offset, checksum)| Place {
            part,
            offset,
            checksum,
        }));
        self.parts.push(Part {
            folder,
            manifest,
            rows,
        });
    }

    /// Makes one store of the parts. Their n-grams may differ in their cues, and are renumbered in
    /// the union of these.
    fn settle(&mut self) {
        if self.segments.len() < self.tokens.len() {
            self.segments.clear();
        }
        self.measure();
        self.forms = self.parts[0].manifest.forms.clone();
        let Forms::Ngrams(all) = &mut self.forms else {
            return;
        };
        for part in &self.parts[1..] {
            all.cues.extend_from_slice(part.manifest.forms.cues());
        }
        all.cues.sort();
        all.cues.dedup();
        for part in &mut self.parts {
            let cues = part.manifest.forms.cues().iter();
            let columns: Vec<u32> = cues.filter_map(|cue| all.position(cue)).collect();
            part.rows.renumber(&columns);
        }
    }

    /// Returns the checksums of the tokens' rows.
    fn add_tokens(&mut self, folder: &Path, manifest: &Manifest) -> Result<Vec<u64>> {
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
        let slots = self.join_columns(&Vec::from_iter(header));
        let header_line = &text[..table.position().byte() as usize];
        // Finding the records is quick, and all threads then share the making of their strings.
        let mut record = csv::ByteRecord::new();
        let mut starts = Vec::new();
        for index in 0..checksums.len() {
            starts.extend((index % PIECE == 0).then(|| table.position().byte() as usize));
            if !table
                .read_byte_record(&mut record)
                .map_err(|e| damaged(&path, e))?
            {
                return Err(damaged(&path, "a token is missing"));
            }
        }
        let first = self.tokens.len();
        self.tokens.reserve_exact(checksums.len());
        self.tokens
            .resize_with(first + checksums.len(), Token::default);
        let pieces = self.tokens[first..].par_chunks_mut(PIECE).zip(starts);
        pieces.try_for_each(|(tokens, start)| {
            // The header comes first, or a mark at the start of a token's id would be taken for the file's.
            let mut table = csv::Reader::from_reader(header_line.chain(&text[start..]));
            let mut record = csv::StringRecord::new();
            for token in tokens {
                table
                    .read_record(&mut record)
                    .map_err(|e| damaged(&path, e))?;
                let chunks = record.get(2).and_then(|cell| cell.parse().ok());
                token.chunks = chunks.ok_or_else(|| damaged(&path, "a token has no length"))?;
                token.id = record[0].into();
                token.word = record[1].into();
                token.cells = vec![String::new(); self.columns.len()];
                for (&slot, cell) in slots.iter().zip(record.iter().skip(TOKEN_COLUMNS.len())) {
                    token.cells[slot] = cell.into();
                }
            }
            Ok::<_, Error>(())
        })?;
        Ok(checksums)
    }

    /// The place of each of a further store's columns. It joins an earlier one of its name, in any
    /// letter case, unless the store has that one too.
    fn join_columns(&mut self, names: &[&str]) -> Vec<usize> {
        let mut slots = Vec::new();
        for &name in names {
            let is_free = |slot: &usize| {
                let earlier = self.columns[*slot].as_str();
                !slots.contains(slot) && (earlier == name || !names.contains(&earlier))
            };
            let found = find_column(&self.columns, name).filter(is_free);
            slots.push(found.unwrap_or(self.columns.len()));
            self.columns.extend(found.is_none().then(|| name.into()));
        }
        slots
    }

    fn measure(&mut self) {
        let chunks = self.tokens.iter().map(|token| token.chunks as usize);
        self.longest = chunks.max().unwrap_or(1);
    }

    /// Drops each token that has an entry, and lists it.
    pub(crate) fn leave_out(&mut self, entries: Vec<Option<LeftOut>>) {
        let kept = || entries.iter().map(Option::is_none);
        let mut keeps = kept().cycle();
        self.tokens.retain(|_| keeps.next() == Some(true));
        self.places.retain(|_| keeps.next() == Some(true));
        self.segments.retain(|_| keeps.next() == Some(true));
        self.left_out.extend(entries.into_iter().flatten());
        self.measure();
    }

    /// The kind of form, and its settings.
    pub fn forms(&self) -> &Forms {
        &self.forms
    }

    /// What the rows are made of.
    pub fn element(&self) -> Element {
        self.parts[0].manifest.element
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

    /// A token's cell in a column, unless that is missing or empty.
    pub fn cell(&self, token: usize, column: &str) -> Option<&str> {
        let cell = self.tokens()[token].cells[self.column(column)?].as_str();
        (!cell.is_empty()).then_some(cell)
    }

    /// The tokens of the corpus that got no row.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.left_out
    }

    /// For n-grams, the text that each token's were cut from, unless the store was made without it.
    pub fn segments(&self) -> Option<&[String]> {
        Some(&self.segments[..]).filter(|texts| !texts.is_empty())
    }

    /// The folders that were opened, unless they are temporary.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        let lasting = self.parts.iter().filter(|_| self.temporary.is_none());
        lasting.filter_map(|part| part.folder.as_deref())
    }

    /// The folder that holds a token, and the inputs that it was made from.
    pub fn origin(&self, token: usize) -> (&Path, &serde_json::Value) {
        let part = &self.parts[self.places[token].part];
        (part.name(), &part.manifest.inputs)
    }

    /// The columns of a C-FBSF chunk that have one value in all chunks of all tokens.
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

    /// About how much memory the tokens take, with the rows that are held.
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
        let rows: usize = self.parts.iter().map(|part| part.rows.bytes()).sum();
        tables
            + rows
            + self
                .segments
                .iter()
                .map(|text| size_of::<String>() + block(text.len()))
                .sum::<usize>()
            + self.tokens.iter().map(token).sum::<usize>()
    }
}
