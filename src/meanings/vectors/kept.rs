//! The vectors that a study keeps, and how a word finds its own.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::OnceLock;

use super::sample::Sample;
use super::{Contents, Defect, MAX_DIMENSIONS, Need, scan};
use crate::error::{Error, Result};
use crate::meanings::spelling::{Casing, Spellings, is_turkish, loose_hash, readings};
use crate::progress::Progress;
use crate::table::fold;
use crate::text::{Encoding, nfc};

/// What an entry takes beside its numbers: its word and its places in the indices.
const ENTRY_BYTES: usize = 400;

/// The vectors of the words that a study needs.
#[derive(Debug)]
pub struct Vectors {
    /// The whole file's counts.
    pub contents: Contents,
    /// The needed words that the file lists more than once. The first entry is used.
    pub duplicates: BTreeSet<String>,
    /// The file's first words, needed or not.
    pub sample: Sample,
    entries: HashMap<String, Box<[f32]>>,
    casing: Casing,
    /// Made only once a word is not listed as it is written.
    spellings: OnceLock<Spellings>,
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
        let contents = Contents {
            dimensions: first.ok_or_else(none)?,
            entries: entries.len() as u64,
            ..Contents::default()
        };
        let mut sample = Sample::default();
        let words: BTreeSet<&str> = entries.keys().map(String::as_str).collect();
        words.iter().for_each(|word| sample.add(word));
        Ok(Self {
            contents,
            duplicates: BTreeSet::new(),
            sample,
            casing: Casing::of(words.into_iter()),
            spellings: OnceLock::new(),
            entries,
        })
    }

    /// Reads the file, and keeps only what `words` can match. Past `room` bytes the words are kept
    /// without their numbers, so the caller must refuse vectors whose [`bytes`](Self::bytes) are more.
    pub fn read<'a>(
        path: &Path,
        encoding: Encoding,
        words: impl IntoIterator<Item = &'a str>,
        room: usize,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let mut needed = HashSet::new();
        // An entry that shares a hash by chance is kept, and no word finds it.
        let mut similar = HashSet::new();
        let mut buffer = String::new();
        for word in words {
            needed.insert(nfc(word));
            needed.extend(word.contains(char::is_uppercase).then(|| fold(word).into()));
            similar.extend(
                readings(word)
                    .iter()
                    .map(|word| loose_hash(word, &mut buffer)),
            );
        }
        let mut sample = Sample::default();
        let mut turkish = 0;
        let need = |word: &str| {
            sample.add(word);
            turkish += u64::from(is_turkish(word));
            if !similar.contains(&loose_hash(word, &mut buffer)) {
                Need::No
            } else if needed.contains(word) {
                Need::Yes
            } else {
                Need::Perhaps
            }
        };
        let mut entries = HashMap::new();
        let mut duplicates = BTreeSet::new();
        let keep = |word: &str, values: &[f32]| {
            if entries.contains_key(word) {
                duplicates.extend(needed.get(word).map(ToString::to_string));
            } else {
                let fits = bytes(entries.len() + 1, values.len()) <= room;
                entries.insert(word.to_owned(), if fits { values } else { &[] }.into());
            }
        };
        let contents = scan(path, encoding, progress, need, keep)?;
        let casing = Casing::by_share(turkish, contents.entries);
        Ok(Self {
            contents,
            duplicates,
            sample,
            casing,
            spellings: OnceLock::new(),
            entries,
        })
    }

    /// The memory that the kept vectors take.
    pub fn bytes(&self) -> usize {
        bytes(self.entries.len(), self.contents.dimensions)
    }

    fn spellings(&self) -> &Spellings {
        let words = self.entries.keys().map(String::as_str);
        self.spellings
            .get_or_init(|| Spellings::new(words, self.casing))
    }

    fn entry(&self, word: &str) -> Option<(&String, &[f32])> {
        let listed = || self.entries.get_key_value(self.spellings().find(word)?);
        let (spelling, vector) = self.entries.get_key_value(word).or_else(listed)?;
        Some((spelling, vector))
    }

    /// The listed spelling that a word stands for, by [`Spellings::find`].
    pub fn find(&self, word: &str) -> Option<&str> {
        self.entry(word).map(|(spelling, _)| spelling.as_str())
    }

    /// The same by [`Spellings::find_small`].
    pub fn find_small(&self, word: &str) -> Option<&str> {
        self.spellings().find_small(word)
    }

    /// The vector of the spelling that a word stands for.
    pub fn get(&self, word: &str) -> Result<&[f32], Defect> {
        let (_, vector) = self.entry(word).ok_or(Defect::Missing)?;
        Defect::of(vector).map_or(Ok(vector), Err)
    }
}

fn bytes(entries: usize, dimensions: usize) -> usize {
    entries * (ENTRY_BYTES + dimensions * size_of::<f32>())
}
