//! From meanings to forms.
//!
//! G maps a meaning to a predicted form ĉ. For n-grams, ĉ gives each cue a support at each position,
//! the cues with enough of it are joined into paths, and F picks the path that means what was meant.
//! A real-valued ĉ is compared with real forms.

mod cross_validate;
pub mod express;
mod graph;
mod halves;
pub mod inventory;
mod lattice;
mod leave_out;
mod mappings;
pub mod measures;
mod nearest;
pub mod outcome;
pub mod paths;
mod positions;
mod producer;
mod product;
pub mod search;
mod speaker;
pub mod support;
mod synthesis;
mod training;
mod tuning;
mod wishes;

pub use cross_validate::{Procedure, Produced, cross_validate};
pub use graph::Adjacency;
pub use nearest::Similarity;
pub use tuning::{Choice, Tried};
pub use wishes::{MOST_CUES, SearchMethod, USUAL_NEIGHBOURS, Wishes, usual_budget};
