//! How sound maps onto meaning: C-FBSF auditory features, the LDL-AURIS linear map from forms to
//! word vectors, and its cross-validation, on the CPU or a GPU.
//!
//! | Step | Type |
//! |---|---|
//! | The form matrix C, from samples, a corpus, n-grams or any rows | [`Store`], [`StoreBuilder`] |
//! | The semantic matrix S, from files or from memory | [`Meanings`] |
//! | The mapping F, which minimises ‖CF − S‖² + λ‖F‖² | [`Engine::fit`], [`Model`] |
//! | How well Ŝ = CF finds the words of new tokens | [`Engine::cross_validate`], [`Engine::predict`] |
//! | The way back, from a meaning to its form | [`Engine::produce`] |
//! | Every analysis that the inputs allow | [`Engine::study`] |
//! | A result as JSON, tables, a report or files | [`Outcome`] |
//!
//! # A whole study, from samples to a report
//!
//! Three speakers whistle a level, a rising and a falling tone. A mapping that has heard two of them
//! understands the third.
//!
//! ```
//! use sonolex::{Engine, Meanings, Outcome, Store, StudyOptions, Token};
//!
//! const RATE: u32 = 22_050;
//!
//! /// A tenth of a second that glides from one pitch to another, and swells as it does.
//! fn whistle(from: f32, to: f32) -> Vec<f32> {
//!     let sample = |t: f32| t * (std::f32::consts::TAU * t * (from + 5.0 * t * (to - from))).sin();
//!     (0..RATE / 10).map(|n| sample(n as f32 / RATE as f32)).collect()
//! }
//!
//! let mut tokens = Vec::new();
//! for (word, from, to) in [("mā", 2e3, 2e3), ("má", 1e3, 3e3), ("mà", 3e3, 1e3)] {
//!     for (speaker, voice) in [("Ai", 0.97), ("Bo", 1.0), ("Cui", 1.03)] {
//!         let token = Token::new(format!("{speaker}-{word}"), word).with("speaker", speaker);
//!         tokens.push((token, whistle(from * voice, to * voice)));
//!     }
//! }
//! let store = Store::builder().samples(tokens, RATE)?;
//! let meanings = Meanings::from_vectors([
//!     ("mā", [0.9, 0.1, -0.3, 0.0]),
//!     ("má", [-0.2, 0.8, 0.1, -0.4]),
//!     ("mà", [0.0, -0.5, 0.7, 0.2]),
//! ])?;
//!
//! let by_speaker = StudyOptions::default().hold_out("speaker");
//! let study = Engine::new().study(&store, &meanings, &by_speaker)?;
//!
//! let recognition = &study.evaluation;
//! assert_eq!(recognition.folds(), ["Ai", "Bo", "Cui"]);
//! assert!(recognition.predictions().all(|p| p.predicted == Some(p.word)));
//! assert_eq!(study.json()["spaces"]["gold"]["test"]["top"][0], 1.0);
//! assert_eq!(study.table("predictions").unwrap().rows(), 9);
//! assert!(study.isomorphy.is_some());
//!
//! let report = study.html();
//! assert!(report.contains("<svg") && report.contains("100.0%"));
//! # Ok::<(), sonolex::Error>(())
//! ```
//!
//! # Conventions
//!
//! The `sonolex` command is a client of this library, so both have the same defaults and files. A
//! setter has the name of the command's flag: where an [`Error`] says `--min-tokens`, call
//! `min_tokens`. Wherever a call takes a file, it also takes the thing itself: a [`Store`], a
//! [`Frame`], an [`Array`] or [`Embeddings`].
//!
//! Nothing is printed: long calls report to a [`Progress`], which can also cancel them. Work runs in
//! the current [rayon](https://docs.rs/rayon) pool, whose size changes no answer beyond rounding.
//!
//! The features `cli`, `gpu` and `voicing` are on by default. Without them, the library builds with
//! neither clap nor wgpu.

#![warn(missing_docs)]
#![warn(unnameable_types)]

mod analyses;
mod backend;
mod base;
mod corpus;
mod design;
mod forms;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
mod io;
mod jobs;
mod learn;
mod meanings;
mod model;
mod report;
mod score;
mod store;
#[cfg(test)]
mod testing;
mod tokens;

// The helpers that the tests share with `tests/suite` name the crate as its users do.
#[cfg(test)]
extern crate self as sonolex;

pub use analyses::production::{Adjacency, SearchMethod, Similarity};
pub use base::error::{Error, Result};
pub use base::format;
pub use base::progress::Progress;
pub use design::Split;
pub use forms::ngrams::Ngrams as Cues;
pub use forms::{Forms, Sampling};
pub use io::{Array, Element, Field, Frame, InMemory, Input, Number, Records};
pub use jobs::*;
pub use learn::ridge::Ridge;
pub use learn::schedule::Learner;
pub use meanings::NamedSpace;
pub use meanings::vectors::Embeddings;
pub use report::overview::{Overview, Picture};
pub use score::{CentredScores, Measures, Scores, SpaceScores, SplitScores};
pub use tokens::LeftOut;

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct Manual;
