//! Users' text, tables and arrays, and the folders and files that are written for them.

mod array;
mod element;
mod frame;
mod input;
pub mod npy;
pub mod npy_rows;
pub mod output;
mod records;
pub mod table;
pub mod tensors;
pub mod text;

pub use array::{Array, Number};
pub use element::Element;
pub use frame::Frame;
pub use input::{InMemory, Input};
pub(crate) use input::{in_memory, recorded};
pub(crate) use records::append;
pub use records::{Field, Records};
