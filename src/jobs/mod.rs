//! The public API: a call for each thing that a command does, with its options and its result.

mod ahead;
mod bench;
mod builder;
mod clips;
#[cfg(feature = "cli")]
mod demo;
#[cfg(feature = "gpu")]
pub mod devices;
mod engine;
mod evaluate;
mod export;
mod expression;
mod extract;
mod folds;
mod import;
mod inspect;
mod isomorphy;
mod learning;
mod lexicon;
mod meanings;
mod model;
#[cfg(feature = "voicing")]
mod network;
mod numbered;
mod options;
mod outcome;
mod predict;
mod predicted;
mod produce;
pub mod results;
mod sample;
mod score;
mod searching;
mod shifts;
mod simulation;
mod sound;
mod source;
mod store;
mod study;
mod token;
mod trials;
mod validation;
#[cfg(feature = "voicing")]
pub mod voicing;

pub use bench::{BenchOptions, Benchmark};
pub use builder::StoreBuilder;
pub use clips::Clip;
#[cfg(feature = "cli")]
pub use demo::DemoOptions;
pub use engine::{BackendChoice, Engine, Resources};
pub use evaluate::{Evaluation, Prediction};
pub use export::ExportOptions;
pub use extract::{Corpus, Reading};
pub use folds::{FoldOptions, Folds};
pub use import::{ImportOptions, Ngrams};
pub use inspect::{InspectOptions, Inspection};
pub use isomorphy::{IsomorphyOptions, IsomorphyStudy, Repetition};
pub use learning::Learning;
pub use lexicon::{Classes, Lexicon, LexiconOptions};
pub use meanings::Meanings;
pub use model::{FitOptions, Model};
pub use options::{Given, Keyword, Kind, Options};
pub use outcome::{Destination, Outcome};
pub use predict::{Interpretation, Interpretations, PredictOptions};
pub use produce::{ProduceOptions, Production};
pub use sample::{Filter, Selection};
pub use score::{Ranking, ScoreOptions};
pub use searching::{Searching, Threshold};
pub use shifts::{ShiftOptions, ShiftStudy};
pub use simulation::Simulating;
pub use sound::{Chunk, cfbsf};
pub use source::Source;
pub use store::Store;
pub use study::{Study, StudyOptions};
pub use token::Token;
pub use trials::{TrialOptions, Trials};
pub use validation::{Splitting, Validation};
