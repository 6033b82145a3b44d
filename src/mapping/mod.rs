//! The linear map F from forms to meanings, which minimises |CF − S|² + λ|F|², for every fold.
//!
//! C is never held. [`Rows`] streams it in batches, in a narrower basis that leaves every
//! prediction as it is. One pass sums each fold's CᵀC and CᵀS, and a fold's training statistics are
//! the total less its own.

mod accumulate;
mod basis;
mod fit;
mod memory;
mod rows;
mod solve;
mod statistics;
mod tail;

pub use accumulate::Labels;
pub use fit::{Fitter, Mapping, Precision};
pub use memory::Plan;
pub use rows::{Batch, Rows, for_each_batch};

/// The ridge that stands for 0. CᵀC has no inverse, so that case is the least-squares limit.
pub const LEAST_RIDGE: f64 = 1e-6;
