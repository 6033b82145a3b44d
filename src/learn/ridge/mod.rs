//! The linear map F from forms to meanings, which minimises |CF − S|² + λ|F|², for every fold.
//!
//! C is never held. [`Rows`] streams it in batches, in a narrower basis that leaves every
//! prediction as it is. One pass sums each fold's CᵀC and CᵀS, and a fold's training statistics are
//! the total less its own.

mod accumulate;
mod basis;
mod batch;
mod block;
mod device;
mod downdate;
mod factor;
mod fit;
mod grant;
mod influence;
mod inverse;
pub mod job;
mod labels;
pub mod likeness;
mod memory;
mod method;
pub mod normal;
mod pattern;
mod penalty;
mod piece;
mod problem;
mod product;
mod reading;
pub mod reverse;
mod rotation;
mod rows;
pub mod scoring;
mod search;
mod solve;
mod statistics;
mod stored;
mod tail;
mod tuning;
pub mod units;

pub use basis::Source;
pub use batch::{Batch, for_each_batch};
pub use fit::{Fitter, HeldOut, Mapping, Precision};
pub use labels::Labels;
pub use memory::Plan;
pub use method::Method;
pub use penalty::{ChosenRidge, CurvePoint, Ridge};
pub use piece::Unit;
pub use problem::{Penalty, Problem, Query};
pub use product::{Right, Weights};
pub use rows::Rows;
pub use stored::Stored;
pub use tuning::{Judge, Recognised, Tuning};
