//! From tokens to rows of the form matrix C.

pub mod cfbsf;

use serde::{Deserialize, Serialize};

/// How 20 of a chunk's frames are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Sampling {
    /// Evenly spaced.
    #[default]
    Even,
    /// Drawn for each band, as published.
    Random,
}

/// The kind of form that rows hold, and the settings that shape their values. Rows may be studied
/// together only if these are equal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Forms {
    /// Continuous frequency band summary features.
    Cfbsf {
        /// How frames are chosen.
        sampling: Sampling,
        /// The seed of random sampling.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        seed: Option<u64>,
    },
}

impl Default for Forms {
    fn default() -> Self {
        Self::Cfbsf {
            sampling: Sampling::Even,
            seed: None,
        }
    }
}

impl Forms {
    /// The values in one chunk.
    pub fn chunk_width(&self) -> usize {
        cfbsf::CHUNK
    }
}
