//! Stores of forms that do not come from recordings: an export, a matrix, or n-grams.

mod export;
mod listing;
mod matrix;
mod ngrams;
mod npy;
mod texts;

use std::path::Path;

use crate::error::{Error, Result};
use crate::forms::Forms;
use crate::progress::Progress;
use crate::store::{LeftOut, StoreWriter};
pub use export::export;
pub use listing::Listing;
pub use matrix::matrix;
pub use ngrams::{NgramOptions, ngrams};

/// What a new store holds.
#[derive(Clone, Debug)]
pub struct Imported {
    /// The tokens that got a row.
    pub tokens: usize,
    /// The kind of their rows.
    pub forms: Forms,
}

/// A path as a store's `inputs` record it.
fn recorded(path: &Path) -> String {
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.into());
    whole.to_string_lossy().into_owned()
}

/// Fails if `listing` has no token left, and otherwise says what this import has left out.
fn account(listing: &Listing, tokens: usize, progress: &dyn Progress) -> Result<()> {
    let causes = LeftOut::causes(&listing.left_out);
    if tokens == 0 {
        let problem = format!(
            "no token is usable; all are left out:{causes}\nMend these, or name other tokens"
        );
        return Err(Error::input(&listing.path, problem));
    }
    if !causes.is_empty() {
        progress.note(&format!(
            "left out, and listed in {}:{causes}",
            LeftOut::FILE
        ));
    }
    Ok(())
}

fn finish(writer: StoreWriter, mut inputs: serde_json::Value, listing: Listing) -> Result<()> {
    inputs["tokens"] = recorded(&listing.path).into();
    writer.finish(inputs, &[listing.inherited, listing.left_out].concat())
}
