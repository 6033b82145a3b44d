//! Files from which a store is made, and how they are read.

use std::path::PathBuf;

use super::encoding;
use crate::extraction::{self, DEFAULT_MAX_SECONDS};
use crate::import::NgramOptions;
use crate::{Error, Result, corpus};

/// Aligned recordings, for [`StoreBuilder::corpus`](crate::StoreBuilder::corpus).
#[derive(Clone, Debug)]
#[must_use]
pub struct Corpus {
    pub(super) path: PathBuf,
    reading: corpus::Options,
    channels: Vec<String>,
    max_seconds: f64,
    encoding: Option<String>,
}

impl Corpus {
    /// A table with the columns `file` and `word` (and perhaps `start`, `end`, `channel`, `token`
    /// and others), or a folder of recordings with their alignments, such as TextGrids.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            reading: corpus::Options::default(),
            channels: Vec::new(),
            max_seconds: DEFAULT_MAX_SECONDS,
            encoding: None,
        }
    }

    /// The folder with the alignments, if they are not beside the recordings.
    pub fn alignments(mut self, folder: impl Into<PathBuf>) -> Self {
        self.reading.alignments = Some(folder.into());
        self
    }

    /// Adds a word tier of the TextGrids, by name or number. By default the usual names are sought.
    pub fn tier(mut self, name: impl Into<String>) -> Self {
        self.reading.tiers.push(name.into());
        self
    }

    /// Adds a rule on channels, which count from 1: `"2"`, `"ann=1"`, `"by-tier"` or `"mix"`.
    pub fn channel(mut self, rule: impl Into<String>) -> Self {
        self.channels.push(rule.into());
        self
    }

    /// Leaves out the recordings in which Gentle aligned a smaller share of the words.
    pub fn min_aligned(mut self, share: f64) -> Self {
        self.reading.min_aligned = Some(share);
        self
    }

    /// Adds a label that is a word, although it looks like a pause or noise, as Czech *sil* does.
    pub fn keep_label(mut self, label: impl Into<String>) -> Self {
        self.reading.kept_labels.push(label.into());
        self
    }

    /// Leaves out the tokens that last longer. The default is 3, and the most is 60.
    pub fn max_seconds(mut self, seconds: f64) -> Self {
        self.max_seconds = seconds;
        self
    }

    /// The encoding of text files that have no byte-order mark, such as `"windows-1252"`, if not UTF-8.
    pub fn encoding(mut self, name: impl Into<String>) -> Self {
        self.encoding = Some(name.into());
        self
    }

    /// `frames` says how frames are chosen.
    pub(super) fn options(&self, frames: extraction::Options) -> Result<extraction::Options> {
        let channels = self.channels.iter().map(|rule| rule.parse());
        let options = extraction::Options {
            corpus: corpus::Options {
                channels: channels.collect::<Result<_, _>>().map_err(Error::Usage)?,
                encoding: encoding(self.encoding.as_deref())?,
                ..self.reading.clone()
            },
            max_seconds: self.max_seconds,
            ..frames
        };
        options.checked()
    }
}

/// Cues of letters or phones, for [`StoreBuilder::ngrams`](crate::StoreBuilder::ngrams).
#[derive(Clone, Debug)]
#[must_use]
pub struct Ngrams {
    pub(super) path: PathBuf,
    options: NgramOptions,
    encoding: Option<String>,
}

impl Ngrams {
    /// Cues of `n` segments, with `#` at both edges, for the tokens of a table or a store's folder.
    pub fn new(path: impl Into<PathBuf>, n: usize) -> Self {
        Self {
            path: path.into(),
            options: NgramOptions {
                n,
                ..NgramOptions::default()
            },
            encoding: None,
        }
    }

    /// The column to cut into n-grams. The default is `word`, or with a lexicon `phones`.
    pub fn column(mut self, name: impl Into<String>) -> Self {
        self.options.column = Some(name.into());
        self
    }

    /// What stands between segments. If it is empty, each character is one. The default is a space
    /// for `phones`, and otherwise empty.
    pub fn separator(mut self, text: impl Into<String>) -> Self {
        self.options.separator = Some(text.into());
        self
    }

    /// Takes the column from this table, by each token's word.
    pub fn lexicon(mut self, path: impl Into<PathBuf>) -> Self {
        self.options.lexicon = Some(path.into());
        self
    }

    /// Like [`Corpus::keep_label`], for a table that places its tokens in recordings.
    pub fn keep_label(mut self, label: impl Into<String>) -> Self {
        self.options.kept_labels.push(label.into());
        self
    }

    /// The encoding of tables that have no byte-order mark, such as `"windows-1252"`, if not UTF-8.
    pub fn encoding(mut self, name: impl Into<String>) -> Self {
        self.encoding = Some(name.into());
        self
    }

    pub(super) fn options(&self) -> Result<NgramOptions> {
        Ok(NgramOptions {
            encoding: encoding(self.encoding.as_deref())?,
            ..self.options.clone()
        })
    }
}
