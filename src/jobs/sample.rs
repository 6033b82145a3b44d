//! Which tokens a job studies, and what its result says of them.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Serialize;

use super::options::{Matrix, Table, Vectors, options, parse};
use super::{Engine, Meanings};
use crate::base::random::DEFAULT_SEED;
use crate::design::sample::Sample;
use crate::forms::{Forms, Sampling};
use crate::meanings::{Sources, Summary};
use crate::report::Report;
use crate::store::Store;
use crate::tokens::LeftOut;
use crate::tokens::selection::Condition;
use crate::{Error, Result};

options! {
    /// Some of a store's tokens.
    pub struct Filter {
        /// Use only the tokens with this value, or with != those without it. Repeats of one column
        /// are alternatives
        r#where: Vec<String> = "COLUMN=VALUE",
    }
}

impl Filter {
    pub(super) fn conditions(&self) -> Result<Vec<Condition>> {
        self.r#where
            .iter()
            .map(|text| parse("where", text))
            .collect()
    }
}

options! {
    /// Which tokens are studied, and how chance falls on them.
    pub struct Selection {
        /// Leave out words with fewer tokens [default: the number of stratified folds, or else 1]
        min_tokens: Option<usize> = "N" in 1..=u32::MAX as usize,
        /// The paper's settings: random frames, ridge 0, and inflected forms predicted with their own pairs
        as_published: bool,
        /// The seed of every random draw [default: 1]
        seed: Option<u64> = "N",
    }
    with filter: Filter { r#where: String }
}

impl Selection {
    pub(super) fn chosen_seed(&self) -> u64 {
        self.seed.unwrap_or(DEFAULT_SEED)
    }
}

/// What a job is to study, once its settings are known to be good.
pub(super) struct Request {
    pub sources: Sources,
    conditions: Vec<Condition>,
    centre: bool,
    token_vectors: Option<Matrix>,
}

impl Request {
    pub fn new(meanings: &Meanings, selection: &Selection, engine: &Engine<'_>) -> Result<Self> {
        Ok(Self {
            sources: meanings.sources(
                selection.chosen_seed(),
                selection.as_published,
                engine.memory,
            )?,
            conditions: selection.filter.conditions()?,
            centre: meanings.centre,
            token_vectors: meanings.token_vectors.clone(),
        })
    }

    /// Every chosen token that has a meaning. The caller narrows the sample down and finishes it.
    pub fn sample(&self, store: Arc<Store>, engine: &Engine<'_>) -> Result<Sample> {
        if self.sources.own_pairs
            && matches!(
                store.forms(),
                Forms::Cfbsf {
                    sampling: Sampling::Even,
                    ..
                }
            )
        {
            let problem = "--as-published needs randomly sampled frames, and this store's are even; \
                           extract it again with --as-published";
            return Err(Error::Usage(problem.into()));
        }
        self.narrow(
            Sample::load(store, &self.sources, 1, engine.listener())?,
            engine,
        )
    }

    /// Applies `--where`, `--centre` and `--token-vectors`.
    pub fn narrow(&self, mut sample: Sample, engine: &Engine<'_>) -> Result<Sample> {
        sample.centred = self.centre;
        sample.choose(&self.conditions, engine.listener())?;
        if let Some(input) = &self.token_vectors {
            sample.take_token_vectors(input, engine.listener())?;
        }
        Ok(sample)
    }

    pub fn settings(&self, sample: &Sample, min_tokens: usize) -> SampleSettings {
        let sources = &self.sources;
        let spaces = sources
            .spaces
            .iter()
            .map(|space| (space.name.clone(), space.vectors.clone()));
        SampleSettings {
            stores: sample
                .store
                .folders()
                .map(|folder| folder.display().to_string())
                .collect(),
            forms: sample.store.forms().settings(),
            vectors: sources.vectors.clone(),
            spaces: spaces.collect(),
            token_vectors: self.token_vectors.clone(),
            lexicon: sources.lexicon.clone(),
            min_tokens,
            as_published: sources.own_pairs,
            centre: self.centre,
            conditions: self.conditions.iter().map(ToString::to_string).collect(),
        }
    }
}

/// Says what a finished sample has left out. `is_saved` says whether a file will list it.
pub(super) fn note_left_out(sample: &Sample, is_saved: bool, engine: &Engine<'_>) {
    note_left_out_of(sample, sample.tokens.len(), is_saved, engine);
}

/// The same where only so many of its tokens were `used`.
pub(super) fn note_left_out_of(sample: &Sample, used: usize, is_saved: bool, engine: &Engine<'_>) {
    let place = if is_saved {
        LeftOut::FILE
    } else {
        "the result's `left_out`"
    };
    if let Some(note) = left_out(sample, used) {
        engine
            .listener()
            .note(&format!("{note}; {place} lists them"));
    }
}

/// How many tokens were left out beside so many that were `used`, and why, if any were.
pub(super) fn left_out(sample: &Sample, used: usize) -> Option<String> {
    let count = sample.left_out.len();
    let reasons = LeftOut::summary(&sample.left_out);
    (count > 0).then(|| {
        format!(
            "{count} of {} tokens are left out ({reasons})",
            count + used
        )
    })
}

/// The settings that say what was studied.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SampleSettings {
    /// The folders of the stores. One in memory has none.
    pub stores: Vec<String>,
    /// The kind of form, and its settings.
    pub forms: serde_json::Value,
    /// The vectors of the space `gold`.
    pub vectors: Option<Vectors>,
    /// Those of the further spaces.
    pub spaces: IndexMap<String, Vectors>,
    /// Those of the space `context`.
    pub token_vectors: Option<Matrix>,
    /// The lexicon.
    pub lexicon: Option<Table>,
    /// The tokens that a word needed.
    pub min_tokens: usize,
    /// Whether the paper's settings were used.
    pub as_published: bool,
    /// Whether the spaces were centred.
    pub centre: bool,
    /// What the tokens were chosen by.
    #[serde(rename = "where")]
    pub conditions: Vec<String>,
}

impl SampleSettings {
    /// A report that has been passed on must still say which files it came from.
    pub(super) fn describe(&self, report: &mut Report) {
        let named =
            |(name, vectors): (&String, &Vectors)| format!("{name}={}", vectors.name().display());
        report.setting("min tokens", self.min_tokens);
        report.setting("as published", self.as_published);
        report.setting("centre", self.centre);
        report.files("stores", &self.stores);
        report.input("vectors", &self.vectors);
        report.input("token vectors", &self.token_vectors);
        report.files("spaces", self.spaces.iter().map(named));
        report.input("lexicon", &self.lexicon);
    }
}

/// The tokens and meanings that were studied.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Subject {
    /// How many there were.
    pub counts: Counts,
    /// How the spaces were made.
    pub meanings: Summary,
}

/// The size of a sample.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Counts {
    /// The tokens that were used.
    pub tokens: usize,
    /// Their words.
    pub words: usize,
    /// The tokens that were not.
    pub left_out: usize,
}

impl Subject {
    pub(super) fn of(sample: &Sample) -> Self {
        Self {
            counts: Counts {
                tokens: sample.tokens.len(),
                words: sample.meanings.words.len(),
                left_out: sample.left_out.len(),
            },
            meanings: sample.meanings.summary.clone(),
        }
    }
}
