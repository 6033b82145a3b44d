//! English plural voicing, modelled with a phonotactic recurrent network.

mod experiments;
mod language;
mod options;
mod timing;

pub use super::network::Network;
pub use experiments::{VoicingCounts, VoicingInputs, VoicingSettings, VoicingStudy};
pub use language::{NetworkSize, PretrainOptions, Ratings};
pub use options::{Levels, Pretraining, VoicingOptions};
pub use timing::time;

const MOST_EPOCHS: usize = 10_000;
const LARGEST_BATCH: usize = 65_536;

/// What the experiments found, in detail.
pub mod results {
    pub use crate::analyses::voicing::design::{Condition, Experiment, Factors};
    pub use crate::analyses::voicing::estimate::Estimate;
    pub use crate::analyses::voicing::experiments::Design;
    pub use crate::analyses::voicing::ratings::Shape;
    pub use crate::analyses::voicing::results::{
        Comparison, ModelOutcome, Outcome, Results, ShapeMeans,
    };
    pub use crate::analyses::voicing::rnn::Sizes;
    pub use crate::analyses::voicing::training::{History, Recipe, Training};
}
