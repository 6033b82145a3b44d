//! An open store.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::{StoreBuilder, Token};
use crate::forms::Forms;
use crate::io::{Array, Records};
use crate::tokens::LeftOut;
use crate::{Error, Result, store};

/// The form matrix C: a row for each token. One in a folder may be larger than memory.
///
/// Clones share the store.
#[derive(Clone)]
pub struct Store {
    pub(super) inner: Arc<store::Store>,
    pub(super) is_reused: bool,
}

impl Store {
    /// Starts a new store.
    pub fn builder() -> StoreBuilder<'static> {
        StoreBuilder::default()
    }

    /// Opens a folder that `sonolex extract`, `sonolex import` or a [`StoreBuilder`] wrote.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::open_all(&[folder])
    }

    /// Opens several as one. They must have the same settings, and share no token.
    pub fn open_all(folders: &[impl AsRef<Path>]) -> Result<Self> {
        store::Store::open(folders).map(Self::new)
    }

    pub(super) fn new(store: impl Into<Arc<store::Store>>) -> Self {
        Self {
            inner: store.into(),
            is_reused: false,
        }
    }

    /// Whether the call that was to extract it found it finished.
    pub fn is_reused(&self) -> bool {
        self.is_reused
    }

    /// The kind of form, and its settings.
    pub fn forms(&self) -> &Forms {
        self.inner.forms()
    }

    /// The names of the tokens' further columns.
    pub fn columns(&self) -> &[String] {
        self.inner.columns()
    }

    /// `tokens.csv` and `left-out.csv`, each under its name without `.csv`.
    pub fn tables(&self) -> Vec<(String, Records<'_>)> {
        self.inner.tables()
    }

    /// How many chunks the tokens have in all, and how many seconds they last.
    pub fn size(&self) -> (usize, f64) {
        let tokens = self.inner.tokens();
        let seconds = (0..tokens.len()).filter_map(|token| self.inner.duration(token));
        (
            tokens.iter().map(|token| token.chunks as usize).sum(),
            // An empty `sum` would be −0.
            seconds.fold(0.0, |sum, more| sum + more),
        )
    }

    /// All of C, with shorter rows padded with zeros: in `f64` if it was imported so, and otherwise in `f32`.
    pub fn matrix(&self) -> Result<Array> {
        store::dense(&self.inner)
    }

    /// The tokens, in the order of their rows.
    pub fn tokens(&self) -> impl ExactSizeIterator<Item = Token> {
        self.inner.tokens().iter().map(|token| {
            let names = self.inner.columns().iter().cloned();
            Token {
                id: token.id.clone(),
                word: token.word.clone(),
                columns: names.zip(token.cells.iter().cloned()).collect(),
            }
        })
    }

    /// The row of the token at `index`. Rows of C-FBSF are whole [`Chunk`](crate::Chunk)s, and are
    /// not padded to one length.
    pub fn row(&self, index: usize) -> Result<Vec<f64>> {
        let tokens = self.inner.tokens().len();
        if index >= tokens {
            let problem = format!("there is no row {index}; give an index below {tokens}");
            return Err(Error::Usage(problem));
        }
        let mut row = vec![0.0; self.inner.stored_width(index)];
        self.inner.read_values(index, &mut row)?;
        Ok(row)
    }

    /// The n-gram of each column. Other forms have none.
    pub fn cues(&self) -> &[String] {
        self.inner.forms().cues()
    }

    /// The tokens of the corpus or the table that got no row.
    pub fn left_out(&self) -> &[LeftOut] {
        self.inner.left_out()
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Store")
            .field("forms", &self.inner.forms().to_string())
            .field("tokens", &self.inner.tokens().len())
            .finish_non_exhaustive()
    }
}
