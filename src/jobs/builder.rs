//! Making a store.

use std::path::PathBuf;

use rayon::prelude::*;
use serde_json::json;

use super::extract::temporary;
use super::token::{Register, tidy};
use super::{Destination, Store, Token, sound};
use crate::base::progress::{Progress, Silent};
use crate::forms::cfbsf::CHUNK;
use crate::forms::{Forms, Sampling};
use crate::io::output::Output;
use crate::io::{Array, Element, InMemory};
use crate::store::StoreWriter;
use crate::store::import::{Listing, MatrixWriter};
use crate::{Error, Result};

/// The tokens whose samples are held at a time, for each thread.
const BATCH: usize = 64;

/// Makes a [`Store`]. Give the settings first, and then one of [`samples`](Self::samples),
/// [`rows`](Self::rows), [`corpus`](Self::corpus), [`ngrams`](Self::ngrams) and [`import`](Self::import).
#[derive(Clone, Default)]
#[must_use]
pub struct StoreBuilder<'a> {
    pub(super) destination: Destination,
    pub(super) random_frames: Option<u64>,
    progress: Option<&'a dyn Progress>,
}

impl<'a> StoreBuilder<'a> {
    /// Keeps the store in this new or empty folder. By default speech is in the system's temporary
    /// folder until it is no longer used, and other forms are in memory.
    pub fn out(mut self, folder: impl Into<PathBuf>) -> Self {
        self.destination.out = Some(folder.into());
        self
    }

    /// Whether to replace an earlier store there, or another extraction's unfinished work. What
    /// sonolex did not write is never replaced.
    pub fn force(mut self, force: bool) -> Self {
        self.destination.force = force;
        self
    }

    /// Sets [`out`](Self::out) and [`force`](Self::force) at once.
    pub fn destination(mut self, destination: Destination) -> Self {
        self.destination = destination;
        self
    }

    /// Draws the 20 frames of each C-FBSF band at random, as published. By default they are evenly
    /// spaced.
    pub fn random_frames(mut self, seed: u64) -> Self {
        self.random_frames = Some(seed);
        self
    }

    /// Who hears of the progress and of tokens that are left out, and can cancel the call.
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
        let mut tokens = tokens.into_iter().peekable();
        let mut register = Register::new(tokens.peek().map(|(token, _)| token))?;
        let progress = self.listener();
        let seed = self.random_frames;
        let sampling = seed.map_or(Sampling::Even, |_| Sampling::Random);
        let mut write = |output| {
            let forms = Forms::Cfbsf { sampling, seed };
            let mut writer =
                StoreWriter::create(Some(output), forms, Element::F16, &register.columns)?;
            progress.begin("Extracting features", total(&tokens))?;
            while tokens.peek().is_some() {
                let batch = tokens.by_ref().take(BATCH * rayon::current_num_threads());
                let (batch, held): (Vec<Token>, Vec<S>) = batch.unzip();
                let samples: Vec<&[f32]> = held.iter().map(S::as_ref).collect();
                let row = |(token, samples): (&Token, _)| {
                    sound::row(samples, rate, Some(&tidy(&token.id)), seed)
                };
                let rows: Vec<_> = batch.par_iter().zip(samples).map(row).collect();
                for (token, row) in batch.iter().zip(rows) {
                    let row = row?;
                    writer.push(&register.admit(token, row.len() / CHUNK)?, &row)?;
                }
                progress.step(batch.len() as u64)?;
            }
            writer.finish(json!({}), &[])
        };
        let store = match self.claim(&[])? {
            Some(output) => write(output),
            None => temporary(&std::env::temp_dir(), write),
        };
        store.map(Store::new)
    }

    /// Tokens with rows that something else made, such as a neural encoder, in `f32` or `f64`. As
    /// in `sonolex import`, a row with a NaN or an infinity is left out.
    ///
    /// # Errors
    ///
    /// If the rows are empty or differ in length, an id is repeated, or the tokens' columns differ.
    pub fn rows<T: Copy + Into<f64>, R: AsRef<[T]>>(
        &self,
        tokens: impl IntoIterator<Item = (Token, R)>,
    ) -> Result<Store> {
        self.refuse_frames("rows")?;
        let mut tokens = tokens.into_iter().peekable();
        let mut register = Register::new(tokens.peek().map(|(token, _)| token))?;
        let columns = tokens.peek().map_or(0, |(_, row)| row.as_ref().len());
        // Of the types that convert to f64, only the whole numbers of four bytes do not fit in f32.
        let is_single =
            size_of::<T>() < 4 || std::any::type_name::<T>() == std::any::type_name::<f32>();
        let element = if is_single {
            Element::F32
        } else {
            Element::F64
        };
        let listing = Listing::new(Array::NAME, register.columns.clone(), Vec::new());
        let forms = Forms::Matrix {
            columns,
            name: None,
        };
        let mut writer = MatrixWriter::new(listing, forms, element, self.claim(&[])?)?;
        let progress = self.listener();
        progress.begin("Importing", total(&tokens))?;
        for (token, row) in tokens {
            let row: Vec<f64> = row.as_ref().iter().map(|&value| value.into()).collect();
            check_length(&token, row.len(), columns)?;
            writer.push(register.admit(&token, 1)?, &row)?;
            progress.step(1)?;
        }
        writer.finish(json!({}), progress).map(Store::new)
    }

    pub(super) fn listener(&self) -> &dyn Progress {
        self.progress.unwrap_or(&Silent)
    }

    pub(super) fn refuse_frames(&self, forms: &str) -> Result<()> {
        Error::refuse_idle([("random_frames", self.random_frames.is_some())], forms)
    }

    /// The folder, if there is one, for a store that is not extracted from these `inputs`.
    pub(super) fn claim(&self, inputs: &[PathBuf]) -> Result<Option<Output>> {
        let claim =
            |out| Output::for_store(out, self.destination.force, self.listener())?.sparing(inputs);
        self.destination.out.as_ref().map(claim).transpose()
    }
}

/// How many items there are, or 0 if that is unknown.
fn total(items: &impl Iterator) -> u64 {
    let (least, most) = items.size_hint();
    most.filter(|&most| most == least).unwrap_or(0) as u64
}

fn check_length(token: &Token, length: usize, first: usize) -> Result<()> {
    let problem = if length == 0 {
        "is empty; give it at least one value".into()
    } else if length != first {
        format!("has the length {length}, and the first has {first}; make all one length")
    } else {
        return Ok(());
    };
    Err(Error::Unusable(format!(
        "the row of the token {:?} {problem}",
        token.id
    )))
}
