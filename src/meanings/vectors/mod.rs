//! Word vectors: word2vec binary and text, GloVe, fastText `.vec` and tables, each also gzipped.

mod binary;
mod lines;
mod stream;
mod table;
mod text;

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::progress::{Progress, Silent};
use crate::table::fold;
use crate::text::{Encoding, nfc};
use stream::Stream;
use table::Shape;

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
        // A fold has no early exit, and so is vectorised.
        if vector
            .iter()
            .fold(false, |bad, value| bad | !value.is_finite())
        {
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
}

impl Visitor<'_> {
    /// Counts an entry, and gives its word in NFC if it is wanted. Only then are its numbers
    /// parsed, as parsing would take most of the time.
    fn wanted<'w>(&mut self, word: &'w [u8]) -> Option<Cow<'w, str>> {
        self.contents.entries += 1;
        let word = str::from_utf8(word).ok().map(nfc);
        self.contents.unreadable += u64::from(word.is_none());
        word.filter(|word| (self.wanted)(word))
    }
}

/// Reads a file from start to end, and gives `keep` each entry whose word (in NFC) is `wanted`.
/// Only tables have an `encoding`; the other formats are UTF-8.
pub fn scan(
    path: &Path,
    encoding: Encoding,
    progress: &dyn Progress,
    mut wanted: impl FnMut(&str) -> bool,
    mut keep: impl FnMut(&str, &[f32]),
) -> Result<Contents> {
    let mut stream = Stream::open(path, progress)?;
    let header = text::header(&mut stream)?;
    let shape = if header.is_none() {
        Shape::find(&mut stream)?
    } else {
        None
    };
    let dimensions = match (header, &shape) {
        (Some((_, dimensions)), _) => dimensions,
        (_, Some(shape)) => shape.dimensions,
        _ => text::dimensions(&mut stream)?,
    };
    if !(1..=MAX_DIMENSIONS).contains(&dimensions) {
        let problem = format!(
            "its vectors have {dimensions} dimensions; sonolex reads 1 to {MAX_DIMENSIONS}, so name other vectors"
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
    };
    if let Some(shape) = shape {
        shape.read(&mut stream, encoding, &mut visitor)?;
    } else if header.is_none() || text::is_text(stream.peek(SAMPLE)?, dimensions) {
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

/// Whether a file may be a table, so that an encoding may apply to it.
pub fn may_be_table(path: &Path) -> bool {
    let is_table = || -> Result<bool> {
        let mut stream = Stream::open(path, &Silent)?;
        Ok(text::header(&mut stream)?.is_none() && Shape::find(&mut stream)?.is_some())
    };
    // A pipe can be read only once, and a faulty file gets its own message later.
    !path.is_file() || is_table().unwrap_or(true)
}

/// Where vectors come from.
#[derive(Clone, Debug)]
pub enum Origin {
    /// A file in any format that is read.
    File(PathBuf),
    /// Memory.
    Held(Arc<Vectors>),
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
    /// Takes words with their vectors, which must be finite and of one length.
    pub fn new(
        vectors: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[f32]>)>,
    ) -> Result<Self> {
        let (mut entries, mut first) = (HashMap::new(), None);
        for (word, vector) in vectors {
            let (word, vector) = (nfc(word.as_ref().trim()), vector.as_ref());
            let (length, first) = (vector.len(), *first.get_or_insert(vector.len()));
            let problem = if !(1..=MAX_DIMENSIONS).contains(&length) {
                format!("has {length} dimensions; give it from 1 to {MAX_DIMENSIONS}")
            } else if length != first {
                format!("has the length {length}, and the first has {first}; make all one length")
            } else if Defect::of(vector) == Some(Defect::NotFinite) {
                "is not finite; mend it or leave it out".into()
            } else if entries.insert(word.to_string(), vector.into()).is_some() {
                "is given twice; give each word once".into()
            } else {
                continue;
            };
            return Err(Error::Unusable(format!("the vector of {word:?} {problem}")));
        }
        let none = || Error::Unusable("there are no vectors; give one for each word".into());
        Ok(Self {
            contents: Contents {
                dimensions: first.ok_or_else(none)?,
                entries: entries.len() as u64,
                unreadable: 0,
            },
            duplicates: BTreeSet::new(),
            entries,
        })
    }

    /// Reads the file, and keeps only what `words` can match.
    pub fn read<'a>(
        path: &Path,
        encoding: Encoding,
        words: impl IntoIterator<Item = &'a str>,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let spellings = |word| [nfc(word).into_owned(), fold(word)];
        let wanted: HashSet<String> = words.into_iter().flat_map(spellings).collect();
        let (mut entries, mut duplicates) = (HashMap::new(), BTreeSet::new());
        let keep = |word: &str, values: &[f32]| {
            if entries.contains_key(word) {
                duplicates.insert(word.into());
            } else {
                entries.insert(word.to_owned(), values.into());
            }
        };
        let contents = scan(path, encoding, progress, |word| wanted.contains(word), keep)?;
        Ok(Self {
            contents,
            duplicates,
            entries,
        })
    }

    /// Whether the file has this very spelling.
    pub fn lists(&self, word: &str) -> bool {
        self.entries.contains_key(word)
    }

    /// A word's vector. A word matches exactly, else in lower case.
    pub fn get(&self, word: &str) -> Result<&[f32], Defect> {
        let exact = self.entries.get(nfc(word).as_ref());
        let vector = exact
            .or_else(|| self.entries.get(&fold(word)))
            .ok_or(Defect::Missing)?;
        Defect::of(vector).map_or(Ok(vector), Err)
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
