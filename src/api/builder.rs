//! Making a store.

use std::path::PathBuf;

use rayon::prelude::*;
use serde_json::json;

use super::token::Register;
use super::{Corpus, Ngrams, Store, Token, sound};
use crate::error::IoContext;
use crate::forms::cfbsf::CHUNK;
use crate::forms::{Forms, Sampling};
use crate::output::Output;
use crate::progress::{Progress, Silent};
use crate::store::{Element, StoreWriter};
use crate::{Error, Result, extraction, import};

/// The tokens whose samples are held at a time, for each thread.
const BATCH: usize = 64;

/// Makes a [`Store`]. Give the settings first, and then one of [`samples`](Self::samples),
/// [`rows`](Self::rows), [`corpus`](Self::corpus) and [`ngrams`](Self::ngrams).
#[derive(Clone, Default)]
#[must_use]
pub struct StoreBuilder<'a> {
    out: Option<PathBuf>,
    force: bool,
    frames: extraction::Options,
    progress: Option<&'a dyn Progress>,
}

impl<'a> StoreBuilder<'a> {
    /// Keeps the store in this new or empty folder. By default it is in the system's temporary
    /// folder, and is removed when it is no longer used.
    pub fn out(mut self, folder: impl Into<PathBuf>) -> Self {
        self.out = Some(folder.into());
        self
    }

    /// Whether to replace an earlier store there, or another extraction's unfinished work. What
    /// sonolex did not write is never replaced.
    pub fn force(mut self, force: bool) -> Self {
        self.force = force;
        self
    }

    /// Draws the 20 frames of each C-FBSF band at random, as published. By default they are evenly
    /// spaced.
    pub fn random_frames(mut self, seed: u64) -> Self {
        (self.frames.sampling, self.frames.seed) = (Sampling::Random, seed);
        self
    }

    /// Who hears of the progress, and of tokens that are left out.
    pub fn progress(mut self, progress: &'a dyn Progress) -> Self {
        self.progress = Some(progress);
        self
    }

    /// C-FBSF features of tokens, each with its mono samples at `rate` Hz. They are taken a batch
    /// at a time, so an iterator may make more of them than memory holds.
    ///
    /// # Errors
    ///
    /// If [`cfbsf`](crate::cfbsf) refuses a token, an id is repeated, or the tokens' columns differ.
    pub fn samples<S: AsRef<[f32]>>(
        &self,
        tokens: impl IntoIterator<Item = (Token, S)>,
        rate: u32,
    ) -> Result<Store> {
        let (mut tokens, seed) = (tokens.into_iter().peekable(), self.frames.random_seed());
        let mut register = Register::new(tokens.peek().map(|(token, _)| token))?;
        self.build([], false, |output, progress| {
            let mut writer = StoreWriter::create(output, self.frames.forms(), &register.columns)?;
            progress.stage("Extracting features", total(&tokens));
            while tokens.peek().is_some() {
                let batch = tokens.by_ref().take(BATCH * rayon::current_num_threads());
                let (batch, held): (Vec<Token>, Vec<S>) = batch.unzip();
                let samples: Vec<&[f32]> = held.iter().map(S::as_ref).collect();
                let row = |(token, samples): (&Token, _)| {
                    sound::row(samples, rate, Some(&super::token::tidy(&token.id)), seed)
                };
                let rows: Vec<_> = batch.par_iter().zip(samples).map(row).collect();
                for (token, row) in batch.iter().zip(rows) {
                    let row = row?;
                    writer.push(&register.admit(token, row.len() / CHUNK)?, &row)?;
                }
                progress.advance(batch.len() as u64);
            }
            writer.finish(json!({}), &[])
        })
    }

    /// Tokens with rows that something else made, such as a neural encoder, in `f32` or `f64`.
    ///
    /// # Errors
    ///
    /// If the rows are empty or differ in length, a value is not finite, an id is repeated, or the
    /// tokens' columns differ.
    pub fn rows<T: Copy + Into<f64>, R: AsRef<[T]>>(
        &self,
        tokens: impl IntoIterator<Item = (Token, R)>,
    ) -> Result<Store> {
        self.refuse_frames("rows")?;
        let mut tokens = tokens.into_iter().peekable();
        let mut register = Register::new(tokens.peek().map(|(token, _)| token))?;
        let columns = tokens.peek().map_or(0, |(_, row)| row.as_ref().len());
        self.build([], false, |output, progress| {
            let forms = Forms::Matrix { columns };
            let mut writer =
                StoreWriter::create_as(output, forms, Element::F64, &register.columns)?;
            progress.stage("Importing", total(&tokens));
            for (token, row) in tokens {
                let row: Vec<f64> = row.as_ref().iter().map(|&value| value.into()).collect();
                check_row(&token, &row, columns)?;
                writer.push_values(&register.admit(&token, 1)?, &row)?;
                progress.advance(1);
            }
            writer.finish(json!({}), &[])
        })
    }

    /// C-FBSF features of a corpus on disk, as `sonolex extract` makes them. Tokens that cannot be
    /// used are listed in [`Store::left_out`].
    pub fn corpus(&self, corpus: &Corpus) -> Result<Store> {
        let options = corpus.options(self.frames.clone())?;
        self.build([&corpus.path], true, |output, progress| {
            let plan = extraction::Plan::new(&corpus.path, &options, progress)?;
            plan.extract(output, progress).map(drop)
        })
    }

    /// The presence of n-grams, as `sonolex import --ngrams` makes it. Tokens that cannot be used
    /// are listed in [`Store::left_out`].
    pub fn ngrams(&self, ngrams: &Ngrams) -> Result<Store> {
        self.refuse_frames("n-grams")?;
        let (inputs, options) = ([ngrams.path.clone()], ngrams.options()?);
        self.build(
            inputs.iter().chain(&options.lexicon),
            false,
            |output, progress| import::ngrams(&inputs, &options, output, progress).map(drop),
        )
    }

    fn refuse_frames(&self, forms: &str) -> Result<()> {
        let random = self.frames.random_seed().is_some();
        Error::refuse_idle([("random_frames", random)], forms)
    }

    /// Only a store that `resumes` may take up an unfinished extraction's work.
    fn build<'p>(
        &self,
        inputs: impl IntoIterator<Item = &'p PathBuf>,
        resumes: bool,
        write: impl FnOnce(Output, &dyn Progress) -> Result<()>,
    ) -> Result<Store> {
        let (folder, temporary) = match &self.out {
            Some(folder) => (folder.clone(), None),
            None => {
                let made = tempfile::tempdir().writing(std::env::temp_dir())?;
                (made.path().into(), Some(made))
            }
        };
        let progress = self.progress.unwrap_or(&Silent);
        let output = if temporary.is_some() {
            Output::scratch(&folder)?
        } else if resumes {
            Output::for_extraction(&folder, self.force)?
        } else {
            Output::for_store(&folder, self.force, progress)?
        };
        output.refuse_finished()?;
        write(output.sparing(inputs)?, progress)?;
        Store::owning(&[folder], temporary)
    }
}

/// How many items there are, or 0 if that is unknown.
fn total(items: &impl Iterator) -> u64 {
    let (least, most) = items.size_hint();
    most.filter(|&most| most == least).unwrap_or(0) as u64
}

fn check_row(token: &Token, row: &[f64], columns: usize) -> Result<()> {
    let problem = if row.is_empty() {
        "is empty; give it at least one value".into()
    } else if row.len() != columns {
        let length = row.len();
        format!("has the length {length}, and the first has {columns}; make all one length")
    } else if let Some(index) = row.iter().position(|value| !value.is_finite()) {
        format!("has {} at [{index}]; mend it or leave it out", row[index])
    } else {
        return Ok(());
    };
    let id = &token.id;
    Err(Error::Unusable(format!(
        "the row of the token {id:?} {problem}"
    )))
}
