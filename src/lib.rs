//! How sound maps onto meaning: C-FBSF auditory features, the LDL-AURIS linear map to word
//! embeddings, and cross-validated comparisons of theories of plural meaning.
//!
//! The library never prints. Long calls report to a [`progress::Progress`].

pub mod backend;
pub mod bench;
pub mod corpus;
pub mod error;
pub mod extraction;
pub mod forms;
pub mod inspection;
pub mod isomorphy;
pub mod mapping;
pub mod meanings;
pub mod output;
pub mod progress;
pub mod random;
pub mod recognition;
pub mod report;
pub mod sample;
pub mod shifts;
mod simd;
pub mod store;
pub mod table;
pub mod text;
pub mod voicing;

pub use error::{Error, Result};
