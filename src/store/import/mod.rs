//! Stores of forms that do not come from recordings: an export, a matrix, or n-grams. Without an
//! output, they stay in memory.

mod export;
mod listing;
mod matrix;
mod ngrams;
mod rounding;
mod texts;

pub use export::export;
pub use listing::{Listing, TokenTable};
pub use matrix::{MatrixWriter, formless, matrix};
pub use ngrams::{NgramOptions, ngrams};
