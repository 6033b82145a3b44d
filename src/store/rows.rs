//! Reads a store's rows. Dense rows are read on demand and checked every time. Rows of n-grams are
//! small, so they are checked once and held in memory.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use half::f16;

use positioned_io::{RandomAccessFile, ReadAt};
use xxhash_rust::xxh3::xxh3_64;

use super::Store;
use super::manifest::{Manifest, damaged};
use crate::base::error::{Error, IoContext, Result};
use crate::io::Element;
use crate::tokens::Token;

/// The rows of one part. Offsets count bytes, but for n-grams numbers.
#[derive(Clone)]
pub(super) enum Rows {
    Dense(Arc<RandomAccessFile>),
    /// The file is opened for each row, as the system allows no more to stay open.
    Closed(PathBuf),
    Held(Arc<Vec<u8>>),
    /// Each row's length, then its columns.
    Present(Vec<u32>),
}

impl Rows {
    /// Also returns the offset of each token's row. The store has `earlier` parts before this one.
    pub fn open(
        folder: &Path,
        manifest: &Manifest,
        tokens: &[Token],
        checksums: &[u64],
        earlier: usize,
    ) -> Result<(Self, Vec<u64>)> {
        let path = folder.join(manifest.element.file());
        if manifest.element == Element::Presence {
            let bytes = std::fs::read(&path).reading(&path)?;
            return Self::held(bytes, &path, manifest, tokens, checksums);
        }
        let file = File::open(&path).reading(&path)?;
        let found = file.metadata().reading(&path)?.len();
        let offsets = dense_offsets(&path, manifest, tokens, found)?;
        let rows = if earlier < most_open_files() {
            RandomAccessFile::try_new(file).map(|file| Self::Dense(Arc::new(file)))
        } else {
            std::path::absolute(&path).map(Self::Closed)
        };
        Ok((rows.reading(&path)?, offsets))
    }

    /// The same for the `bytes` of the file at `path`.
    pub fn held(
        bytes: Vec<u8>,
        path: &Path,
        manifest: &Manifest,
        tokens: &[Token],
        checksums: &[u64],
    ) -> Result<(Self, Vec<u64>)> {
        if manifest.element != Element::Presence {
            let offsets = dense_offsets(path, manifest, tokens, bytes.len() as u64)?;
            return Ok((Self::Held(Arc::new(bytes)), offsets));
        }
        let all: Vec<u32> = bytemuck::pod_collect_to_vec(&bytes);
        let width = manifest.forms.chunk_width();
        let mut offsets = Vec::with_capacity(tokens.len());
        let mut end = 0;
        for (token, &checksum) in tokens.iter().zip(checksums) {
            offsets.push(end);
            let rest = &all[end as usize..];
            let row = rest.first().and_then(|&count| rest.get(..=count as usize));
            let row = row.filter(|row| {
                xxh3_64(bytemuck::cast_slice(row)) == checksum
                    && row[1..].iter().all(|&column| (column as usize) < width)
            });
            end += row.ok_or_else(|| changed(path, token))?.len() as u64;
        }
        check_size(path, bytes.len() as u64, end * size_of::<u32>() as u64)?;
        Ok((Self::Present(all), offsets))
    }

    /// Replaces each cue's column by its entry in `columns`, which ascend.
    pub fn renumber(&mut self, columns: &[u32]) {
        let Self::Present(all) = self else { return };
        let mut rest = &mut all[..];
        while let Some((&mut count, after)) = rest.split_first_mut() {
            let row;
            (row, rest) = after.split_at_mut(count as usize);
            row.iter_mut().for_each(|cue| *cue = columns[*cue as usize]);
        }
    }

    /// The memory that they take.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Dense(_) | Self::Closed(_) => 0,
            Self::Held(bytes) => bytes.len(),
            Self::Present(all) => size_of_val(&all[..]),
        }
    }
}

/// `found` is the bytes that there are.
fn dense_offsets(
    path: &Path,
    manifest: &Manifest,
    tokens: &[Token],
    found: u64,
) -> Result<Vec<u64>> {
    let chunk = (manifest.forms.chunk_width() * manifest.element.size()) as u64;
    let mut offsets = Vec::with_capacity(tokens.len());
    let mut end = 0;
    for token in tokens {
        offsets.push(end);
        end += u64::from(token.chunks) * chunk;
    }
    check_size(path, found, end).map(|()| offsets)
}

fn check_size(path: &Path, found: u64, bytes: u64) -> Result<()> {
    if found == bytes {
        return Ok(());
    }
    Err(damaged(
        path,
        format!("it has {found} bytes and should have {bytes}"),
    ))
}

/// The files that a store keeps open: half of what the process may, so that other work has room.
fn most_open_files() -> usize {
    sysinfo::System::open_files_limit().map_or(64, |limit| limit / 2)
}

fn changed(path: &Path, token: &Token) -> Error {
    damaged(path, format!("the row of token {:?} has changed", token.id))
}

impl Store {
    /// The columns of C that are there or absent together: a chunk of speech, or a whole row. The
    /// rows of a matrix are padded with zeros to the longest, as its columns are shifted and scaled.
    pub fn slot_width(&self) -> usize {
        let chunks = if self.forms().is_matrix() {
            self.longest
        } else {
            1
        };
        chunks * self.forms().chunk_width()
    }

    /// How many slots a token's row has.
    pub fn slots(&self, token: usize) -> usize {
        if self.forms().is_matrix() {
            1
        } else {
            self.tokens()[token].chunks as usize
        }
    }

    /// The values in a token's row.
    pub fn row_width(&self, token: usize) -> usize {
        self.slots(token) * self.slot_width()
    }

    /// Those of them that are stored, and are no padding.
    pub fn stored_width(&self, token: usize) -> usize {
        self.tokens()[token].chunks as usize * self.forms().chunk_width()
    }

    /// Reads a token's row from an f16 store into `row`, which has room for it and is padded with
    /// zeros. Any thread may call it, as it may the other readers.
    pub fn read_row(&self, token: usize, row: &mut [f16]) -> Result<()> {
        assert!(self.element() == Element::F16);
        let (stored, padding) = row.split_at_mut(self.stored_width(token));
        padding.fill(f16::ZERO);
        self.read_bytes(token, bytemuck::cast_slice_mut(stored))
    }

    /// The same for any store, exactly.
    pub fn read_values(&self, token: usize, row: &mut [f64]) -> Result<()> {
        self.read_as(token, row, Element::to_double)
    }

    /// The same in single precision.
    pub fn read_single(&self, token: usize, row: &mut [f32]) -> Result<()> {
        self.read_as(token, row, Element::to_single)
    }

    fn read_as<T: Copy + From<u8>>(
        &self,
        token: usize,
        row: &mut [T],
        convert: fn(Element, &[u8], &mut [T]),
    ) -> Result<()> {
        let element = self.element();
        if element == Element::Presence {
            row.fill(0.into());
            self.present(token)
                .iter()
                .for_each(|&column| row[column as usize] = 1.into());
            return Ok(());
        }
        let (stored, padding) = row.split_at_mut(self.stored_width(token));
        padding.fill(0.into());
        let size = stored.len() * element.size();
        let place = &self.places[token];
        if let Rows::Held(all) = &self.parts[place.part].rows {
            convert(element, &all[place.offset as usize..][..size], stored);
        } else {
            let mut bytes = vec![0; size];
            self.read_bytes(token, &mut bytes)?;
            convert(element, &bytes, stored);
        }
        Ok(())
    }

    /// A number that tokens share if their rows are identical.
    pub fn row_hash(&self, token: usize) -> u64 {
        match self.element() {
            // Cues are renumbered when stores are joined, so the stored checksum will not do.
            Element::Presence => xxh3_64(bytemuck::cast_slice(self.present(token))),
            _ => self.places[token].checksum,
        }
    }

    /// The ascending columns of a token's cues, in a store of n-grams.
    pub fn present(&self, token: usize) -> &[u32] {
        let place = &self.places[token];
        let Rows::Present(all) = &self.parts[place.part].rows else {
            panic!("only a store of n-grams has cues");
        };
        let at = place.offset as usize;
        &all[at + 1..][..all[at] as usize]
    }

    fn read_bytes(&self, token: usize, bytes: &mut [u8]) -> Result<()> {
        let place = &self.places[token];
        let part = &self.parts[place.part];
        let read = match &part.rows {
            Rows::Dense(file) => file.read_exact_at(place.offset, bytes),
            Rows::Closed(path) => {
                File::open(path).and_then(|file| file.read_exact_at(place.offset, bytes))
            }
            Rows::Held(all) => all.read_exact_at(place.offset, bytes),
            Rows::Present(_) => panic!("a store of n-grams has no dense rows"),
        };
        read.reading(part.name())?;
        if xxh3_64(bytes) != place.checksum {
            let path = part.name().join(self.element().file());
            return Err(changed(&path, &self.tokens()[token]));
        }
        Ok(())
    }
}
