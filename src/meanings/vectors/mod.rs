//! Word vectors: word2vec binary and text, GloVe and fastText `.vec`, each also gzipped.

mod binary;
mod stream;
mod text;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::Write;
use std::path::Path;

use super::spelling::lower;
use crate::error::{Error, Result};
use crate::progress::Progress;
use crate::text::nfc;
use stream::Stream;

/// The longest vector that is read.
pub const MAX_DIMENSIONS: usize = 16_384;

/// How much of a file's start decides its format.
const SAMPLE: usize = 1 << 16;

/// Why a word has no usable vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Defect {
    /// The file does not list the word.
    #[error("no vector")]
    Missing,
    /// It has no direction.
    #[error("a zero vector")]
    Zero,
    /// It correlates with nothing.
    #[error("a constant vector")]
    Constant,
    /// It holds a NaN or an infinity.
    #[error("a vector that is not finite")]
    NotFinite,
}

impl Defect {
    /// What is wrong with a vector, if anything.
    pub fn of(vector: &[f32]) -> Option<Self> {
        if !vector.iter().all(|value| value.is_finite()) {
            Some(Self::NotFinite)
        } else if vector.iter().all(|&value| value == 0.0) {
            Some(Self::Zero)
        } else if vector.iter().all(|&value| value == vector[0]) {
            Some(Self::Constant)
        } else {
            None
        }
    }
}

/// What a pass over a whole file found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Contents {
    /// The length of every vector.
    pub dimensions: usize,
    /// How many entries the file has.
    pub entries: u64,
    /// How many of them are not UTF-8, and so match no word.
    pub unreadable: u64,
}

/// Takes the entries of a file, one by one.
struct Visitor<'a> {
    contents: Contents,
    wanted: &'a mut dyn FnMut(&str) -> bool,
    keep: &'a mut dyn FnMut(&str, &[f32]),
    values: Vec<f32>,
}

impl Visitor<'_> {
    /// `parse` is called only for a wanted word, as parsing would take most of the time.
    fn entry(&mut self, word: &[u8], parse: impl FnOnce(&mut [f32]) -> Result<()>) -> Result<()> {
        self.contents.entries += 1;
        match str::from_utf8(word).map(nfc) {
            Ok(word) if (self.wanted)(&word) => {
                parse(&mut self.values)?;
                (self.keep)(&word, &self.values);
            }
            Ok(_) => {}
            Err(_) => self.contents.unreadable += 1,
        }
        Ok(())
    }
}

/// Reads a file from start to end, and gives `keep` each entry whose word (in NFC) is `wanted`.
pub fn scan(
    path: &Path,
    progress: &dyn Progress,
    mut wanted: impl FnMut(&str) -> bool,
    mut keep: impl FnMut(&str, &[f32]),
) -> Result<Contents> {
    let mut stream = Stream::open(path, progress)?;
    let header = text::header(&mut stream)?;
    let dimensions = match header {
        Some((_, dimensions)) => dimensions,
        None => text::dimensions(&mut stream)?,
    };
    if !(1..=MAX_DIMENSIONS).contains(&dimensions) {
        let problem = format!(
            "its vectors have {dimensions} dimensions; sonolex reads 1 to {MAX_DIMENSIONS}"
        );
        return Err(Error::input(path, problem));
    }
    let mut visitor = Visitor {
        contents: Contents {
            dimensions,
            ..Contents::default()
        },
        wanted: &mut wanted,
        keep: &mut keep,
        values: vec![0.0; dimensions],
    };
    if header.is_none() || text::is_text(stream.peek(SAMPLE)?, dimensions) {
        text::read(&mut stream, &mut visitor)?;
    } else {
        binary::read(&mut stream, &mut visitor)?;
    }
    let found = visitor.contents.entries;
    if let Some((claimed, _)) = header
        && found < claimed
    {
        let problem = format!(
            "its first line announces {claimed} words, but it holds {found}; download it \
                 again or, if you shortened it, correct that line"
        );
        return Err(Error::input(path, problem));
    }
    Ok(visitor.contents)
}

/// The vectors of the words that a study needs.
#[derive(Debug)]
pub struct Vectors {
    /// The whole file's counts.
    pub contents: Contents,
    /// The needed words that the file lists more than once. The first entry is used.
    pub duplicates: BTreeSet<String>,
    entries: HashMap<String, Box<[f32]>>,
}

impl Vectors {
    /// Reads the file, and keeps only what `words` can match.
    pub fn read<'a>(
        path: &Path,
        words: impl IntoIterator<Item = &'a str>,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let spellings = |word| [nfc(word).into_owned(), lower(word)];
        let wanted: HashSet<String> = words.into_iter().flat_map(spellings).collect();
        let (mut entries, mut duplicates) = (HashMap::new(), BTreeSet::new());
        let keep = |word: &str, values: &[f32]| {
            if entries.contains_key(word) {
                duplicates.insert(word.into());
            } else {
                entries.insert(word.to_owned(), values.into());
            }
        };
        let contents = scan(path, progress, |word| wanted.contains(word), keep)?;
        Ok(Self {
            contents,
            duplicates,
            entries,
        })
    }

    /// The file's spelling of a word and its vector. A word matches exactly, else in lower case.
    pub fn find(&self, word: &str) -> Result<(&str, &[f32]), Defect> {
        let exact = self.entries.get_key_value(nfc(word).as_ref());
        let entry = exact.or_else(|| self.entries.get_key_value(&lower(word)));
        let (spelling, vector) = entry.ok_or(Defect::Missing)?;
        Defect::of(vector).map_or(Ok((spelling, vector)), Err)
    }

    /// The vector of [`Vectors::find`].
    pub fn get(&self, word: &str) -> Result<&[f32], Defect> {
        self.find(word).map(|(_, vector)| vector)
    }
}

/// Writes word2vec's binary format. A space ends a word there, so spaces become underscores, as in
/// word2vec's own phrases.
pub fn write_word2vec<'a>(
    out: &mut impl Write,
    dimensions: usize,
    entries: impl ExactSizeIterator<Item = (&'a str, &'a [f32])>,
) -> std::io::Result<()> {
    writeln!(out, "{} {dimensions}", entries.len())?;
    for (word, vector) in entries {
        assert_eq!(vector.len(), dimensions);
        write!(out, "{} ", word.replace([' ', '\n'], "_"))?;
        for value in vector {
            out.write_all(&value.to_le_bytes())?;
        }
        out.write_all(b"\n")?;
    }
    Ok(())
}
