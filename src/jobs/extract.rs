//! `extract`: from recordings to a store of C-FBSF rows.

use std::path::PathBuf;
use std::sync::Arc;

use super::meanings::encoding;
use super::options::{Declared, Table, choices, options, parse};
use super::{Store, StoreBuilder};
use crate::base::error::{Error, IoContext, Result};
use crate::base::progress::Progress;
use crate::base::random::DEFAULT_SEED;
use crate::corpus::{self, LONGEST_TOKEN};
use crate::forms::Sampling;
use crate::io::output::Output;
use crate::store;
use crate::store::extraction::{self, DEFAULT_MAX_SECONDS, Plan};

choices!(Sampling { "even" => Even, "random" => Random });

options! {
    /// How a corpus is read and turned into rows.
    pub struct Reading under "Reading a corpus" {
        /// The folder with the alignments, if they are not beside the recordings
        alignments: Option<PathBuf> = "DIR",
        /// The name or number of the word tier; repeat it for several speakers [default: words,
        /// word, ORT-MAU, ORT or "SPEAKER - words"]
        tier: Vec<String> = "NAME",
        /// The channel to use, counting from 1: N for all tokens, SPEAKER=N (repeated), by-tier for
        /// speakers in the order of their tiers, or mix
        channel: Vec<String> = "WHICH",
        /// Leave out recordings in which Gentle aligned a smaller share of the words (paper: 0.97)
        min_aligned: Option<f64> = "SHARE" in 0.0..=1.0,
        /// A label that is a word, although it looks like a pause or noise, as Czech sil does; may be
        /// repeated
        keep_label: Vec<String> = "LABEL",
        /// How 20 of a chunk's frames are chosen [default: even]
        sampling: Option<Sampling> = "HOW",
        /// Leave out tokens that last longer [default: 3]
        max_seconds: Option<f64> = "SECONDS" in 0.005..=LONGEST_TOKEN,
        /// The encoding of text files that are not UTF-8 and have no byte-order mark, such as
        /// windows-1252 [default: utf-8]
        encoding: Option<String> = "NAME",
    }
}

impl Reading {
    pub(super) fn options(&self, as_published: bool, seed: u64) -> Result<extraction::Options> {
        self.check()?;
        if as_published && self.sampling == Some(Sampling::Even) {
            let problem = "--as-published means random sampling; drop it or --sampling even";
            return Err(Error::Usage(problem.into()));
        }
        let channels = self.channel.iter().map(|rule| parse("channel", rule));
        let options = extraction::Options {
            corpus: corpus::Options {
                alignments: self.alignments.clone(),
                tiers: self.tier.clone(),
                channels: channels.collect::<Result<_>>()?,
                min_aligned: self.min_aligned,
                kept_labels: self.keep_label.clone(),
                encoding: encoding(&self.encoding)?,
            },
            sampling: self
                .sampling
                .or(as_published.then_some(Sampling::Random))
                .unwrap_or_default(),
            seed,
            max_seconds: self.max_seconds.unwrap_or(DEFAULT_MAX_SECONDS),
            shard: None,
        };
        options.checked()
    }

    /// For a job that was given a store, where nothing is left to extract.
    pub(super) fn refuse_for_store(&self, allowed: &[&str]) -> Result<()> {
        self.refuse_all_but(allowed, "a store, whose features are already extracted")
    }
}

options! {
    /// Aligned recordings, for [`StoreBuilder::corpus`].
    pub struct Corpus {
        /// Use the paper's settings: random sampling
        as_published: bool,
        /// Extract only the Ith of N parts of the recordings, counting from 1
        shard: Option<String> = "I/N",
        /// The seed of random sampling [default: 1]
        seed: Option<u64> = "N",
    }
    with reading: Reading {
        alignments: PathBuf,
        tier: String,
        channel: String,
        min_aligned: f64,
        keep_label: String,
        max_seconds: f64,
        encoding: String,
    }
    also input: Option<Table>;
}

impl Corpus {
    /// A table with the columns `file` and `word` (and perhaps `start`, `end`, `channel`, `token`
    /// and others), or a folder of recordings with their alignments, such as TextGrids. The files
    /// of a [`Frame`](crate::Frame) are found from the current folder.
    pub fn new(input: impl Into<Table>) -> Self {
        Self::default().at(input)
    }

    /// The same settings for another table or folder.
    pub fn at(mut self, input: impl Into<Table>) -> Self {
        self.input = Some(input.into());
        self
    }
}

impl StoreBuilder<'_> {
    /// C-FBSF features of a corpus, as `sonolex extract` makes them. Tokens that cannot be used are
    /// listed in [`Store::left_out`]. A call that was cancelled or killed goes on where it stopped.
    pub fn corpus(&self, corpus: &Corpus) -> Result<Store> {
        let unnamed = || Error::Usage("the corpus has no table or folder; name one".into());
        let input = corpus.input.as_ref().ok_or_else(unnamed)?;
        let seed = corpus.seed.or(self.random_frames).unwrap_or(DEFAULT_SEED);
        let mut options = corpus
            .reading
            .options(corpus.as_published || self.random_frames.is_some(), seed)?;
        options.shard = corpus
            .shard
            .as_ref()
            .map(|text| parse("shard", text))
            .transpose()?;
        if options.sampling == Sampling::Even {
            Error::refuse_idle([("--seed", corpus.seed.is_some())], "even sampling")?;
        }
        let progress = self.listener();
        let Some(out) = &self.destination.out else {
            return extract_to_temporary(Plan::new(input, &options, progress)?, progress)
                .map(Store::new);
        };
        let force = self.destination.force;
        let output = Output::for_extraction(out, force)?.sparing(input.file())?;
        // A job array is submitted again as a whole, so a shard may well find itself finished.
        if options.shard.is_none() {
            output.refuse_finished()?;
        }
        let plan = Plan::new(input, &options, progress)?;
        if !plan.has_made(out) {
            output.refuse_finished()?;
        } else if !force && let Some(store) = plan.done_in(out) {
            return Ok(Store {
                is_reused: true,
                ..Store::new(store)
            });
        }
        extract(plan, output, progress).map(Store::new)
    }
}

/// Carries out the plan, and says so if a failure has not lost the work.
pub(super) fn extract(
    plan: Plan<'_>,
    output: Output,
    progress: &dyn Progress,
) -> Result<store::Store> {
    plan.extract(output, progress).inspect_err(|error| {
        if matches!(error, Error::Io { .. }) {
            progress.note(
                "what has been extracted is kept; once the fault below is mended, the same command \
                 goes on from there",
            );
        }
    })
}

pub(super) fn extract_to_temporary(
    plan: Plan<'_>,
    progress: &dyn Progress,
) -> Result<store::Store> {
    temporary(&std::env::temp_dir(), |output| {
        plan.extract(output, progress)
    })
}

/// A store that `make` writes in a new folder in `parent`, which goes when the store is dropped.
pub(super) fn temporary(
    parent: &std::path::Path,
    make: impl FnOnce(Output) -> Result<store::Store>,
) -> Result<store::Store> {
    let folder = tempfile::Builder::new()
        .prefix(".sonolex-features")
        .tempdir_in(parent)
        .writing(parent)?;
    let mut store = make(Output::scratch(folder.path())?)?;
    store.temporary = Some(Arc::new(folder));
    Ok(store)
}
