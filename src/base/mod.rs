//! What every other part rests on.

pub mod error;
pub mod format;
pub mod groups;
pub mod memory;
pub mod progress;
pub mod random;
pub mod shuffles;
pub mod simd;
