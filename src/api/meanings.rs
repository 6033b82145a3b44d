//! Where the semantic matrix comes from.

use std::path::PathBuf;
use std::sync::Arc;

use super::{Store, encoding};
use crate::Result;
use crate::meanings::Sources;
use crate::meanings::vectors::{Origin, Vectors};
use crate::memory::Budget;
use crate::progress::Progress;
use crate::sample::Sample;

/// The semantic matrix S: a vector for each word, in the space `gold`.
///
/// Tokens whose word has no vector, or a constant one, are left out and listed with the result.
#[derive(Clone, Debug)]
#[must_use]
pub struct Meanings {
    vectors: Origin,
    lexicon: Option<PathBuf>,
    encoding: Option<String>,
}

impl Meanings {
    /// A file of word2vec, GloVe or fastText vectors, or a CSV table, each also gzipped. It is read
    /// whenever it is used, and only the words that are needed are kept.
    pub fn from_file(path: impl Into<PathBuf>) -> Self {
        Self::new(Origin::File(path.into()))
    }

    /// Words with their vectors.
    ///
    /// # Errors
    ///
    /// If there are none, a word is repeated, the lengths differ, or a value is not finite.
    pub fn from_vectors<W: AsRef<str>, V: AsRef<[f32]>>(
        vectors: impl IntoIterator<Item = (W, V)>,
    ) -> Result<Self> {
        Ok(Self::new(Origin::Held(Arc::new(Vectors::new(vectors)?))))
    }

    fn new(vectors: Origin) -> Self {
        Self {
            vectors,
            lexicon: None,
            encoding: None,
        }
    }

    /// A table with `word`, `lemma` and `number` (`sg`, `pl`), and perhaps `class`. Only its words
    /// are studied, and it adds the spaces `cca` and `fracss`, in which a plural's vector is
    /// predicted from its singular's.
    pub fn lexicon(mut self, path: impl Into<PathBuf>) -> Self {
        self.lexicon = Some(path.into());
        self
    }

    /// The encoding of tables that have no byte-order mark, such as `"windows-1252"`, if not UTF-8.
    pub fn encoding(mut self, name: impl Into<String>) -> Self {
        self.encoding = Some(name.into());
        self
    }

    /// Every token of the store that has a meaning.
    pub(super) fn sample(
        &self,
        store: &Store,
        memory: Budget,
        progress: &dyn Progress,
    ) -> Result<Sample> {
        let sources = Sources {
            vectors: Some(self.vectors.clone()),
            lexicon: self.lexicon.clone(),
            encoding: encoding(self.encoding.as_deref())?,
            memory,
            ..Sources::default()
        };
        Sample::load(store.inner.clone(), &sources, 1, progress)
    }
}
