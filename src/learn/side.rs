//! One side of a mapping, forms or meanings, with a row for each token exactly as it is stored.

use crate::Result;
use crate::design::control::Whose;
use crate::design::sample::{Context, Sample};
use crate::io::Element;
use crate::store::Store;

/// The rows of some tokens, which are numbered from 0.
#[derive(Clone, Copy)]
pub enum Side<'a> {
    /// Token i has the row `rows[i]` of a store, padded with zeros to `width`, which none exceeds.
    Stored {
        store: &'a Store,
        rows: &'a [u32],
        width: usize,
    },
    /// Token i has the row `rows[i]` of a matrix in memory, such as the words' vectors.
    Held {
        values: &'a [f32],
        rows: &'a [u32],
        width: usize,
    },
    /// Token i has the vector of the sample's token `rows[i]`.
    Streamed {
        context: &'a Context,
        rows: &'a [u32],
    },
}

impl<'a> Side<'a> {
    /// Some rows of a store, as wide as the widest of them.
    pub fn stored(store: &'a Store, rows: &'a [u32]) -> Self {
        let widths = rows.iter().map(|&row| store.row_width(row as usize));
        let width = widths.max().unwrap_or(0);
        Self::Stored { store, rows, width }
    }

    /// Meanings in one of a sample's spaces.
    pub fn meanings(sample: &'a Sample, space: usize, whose: &'a Whose) -> Self {
        let spaces = &sample.meanings.spaces;
        match &sample.context {
            Some(context) if space == context.space => Self::Streamed {
                context,
                rows: &whose.tokens,
            },
            _ => Self::Held {
                values: &spaces[space].vectors,
                rows: &whose.words,
                width: spaces[space].dimensions,
            },
        }
    }

    /// The same side for some of its tokens, without the padding that none of them needs.
    pub fn trimmed(self, tokens: &[u32]) -> Self {
        let Self::Stored { store, rows, .. } = self else {
            return self;
        };
        let widths = tokens
            .iter()
            .map(|&token| store.stored_width(rows[token as usize] as usize));
        let width = widths.max().unwrap_or(0).max(1);
        Self::Stored { store, rows, width }
    }

    pub fn width(&self) -> usize {
        match self {
            Self::Stored { width, .. } | Self::Held { width, .. } => *width,
            Self::Streamed { context, .. } => context.dimensions(),
        }
    }

    /// The values in a chunk, if the rows are real-valued forms.
    pub fn dense_chunk(&self) -> Option<usize> {
        match self {
            Self::Stored { store, .. } if store.element() != Element::Presence => {
                Some(store.forms().chunk_width())
            }
            _ => None,
        }
    }

    /// Whether two tokens are known to have one row, as those of a word have one vector.
    pub fn is_shared(&self, a: u32, b: u32) -> bool {
        matches!(self, Self::Held { rows, .. } if rows[a as usize] == rows[b as usize])
    }

    /// The ascending columns in which a token has a 1, if the rows are n-grams.
    pub fn ones(&self, token: u32) -> Option<&'a [u32]> {
        match *self {
            Self::Stored { store, rows, .. } if store.element() == Element::Presence => {
                Some(store.present(rows[token as usize] as usize))
            }
            _ => None,
        }
    }

    /// A token's row, if it is in memory as it is.
    pub fn held(&self, token: u32) -> Option<&'a [f32]> {
        let Self::Held {
            values,
            rows,
            width,
        } = *self
        else {
            return None;
        };
        Some(&values[rows[token as usize] as usize * width..][..width])
    }

    /// Fills a row of `out` for each token.
    pub fn read(&self, tokens: &[u32], out: &mut [f32]) -> Result<()> {
        for (&token, out) in tokens.iter().zip(out.chunks_exact_mut(self.width())) {
            match *self {
                Self::Stored { store, rows, .. } => {
                    store.read_single(rows[token as usize] as usize, out)?
                }
                Self::Held { .. } => out.copy_from_slice(self.held(token).expect("it is held")),
                Self::Streamed { context, rows } => context.read(rows[token as usize], out)?,
            }
        }
        Ok(())
    }
}
