//! Rows of the form matrix, with their tokens and the settings that made them. `docs/store.md`
//! describes the format.

mod caching;
mod choice;
mod export;
pub mod extraction;
pub mod import;
mod manifest;
pub mod profile;
mod reader;
mod rows;
mod segments;
mod shards;
mod times;
mod writer;

pub(crate) use export::{CHUNKS, FORMS};
pub use export::{copy, dense, export};
pub use manifest::ConstantColumn;
pub(crate) use manifest::{Manifest, TOKENS, checksum};
pub use reader::Store;
pub use shards::Shard;
pub use writer::StoreWriter;
