//! `fit`: a mapping that is kept.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::learning::production_rate;
use super::options::{Declared, options};
use super::predicted::place;
use super::sample::Request;
use super::{Engine, Learning, Meanings, Searching, Source};
use crate::analyses::production::express;
use crate::base::format::counted;
use crate::forms::Forms;
use crate::io::Array;
use crate::io::output::OutputFile;
use crate::learn::schedule::{Learner, Schedule};
use crate::tokens::LeftOut;
use crate::{Error, Result, model};

options! {
    /// The options of [`Engine::fit_with`].
    pub struct FitOptions {
        /// Also fit G, the mapping from meanings to forms
        production: bool,
        /// Another learning rate for G than --rate
        production_rate: Option<f64> = "X",
        /// The file to write
        out: Option<PathBuf> = "MODEL",
        /// Replace an earlier model
        force: bool,
    }
    with learning: Learning {}
}

impl Engine<'_> {
    /// Fits a mapping to all tokens that have a meaning, in each space.
    pub fn fit(
        &self,
        store: impl Into<Source>,
        meanings: &Meanings,
        learning: &Learning,
    ) -> Result<Model> {
        self.fit_with(
            store,
            meanings,
            &FitOptions::default().learning(learning.clone()),
        )
    }

    /// The same with all options of `sonolex fit`.
    pub fn fit_with(
        &self,
        store: impl Into<Source>,
        meanings: &Meanings,
        options: &FitOptions,
    ) -> Result<Model> {
        let progress = self.listener();
        let selection = &options.learning.selection;
        options.check()?;
        let request = Request::new(meanings, selection, self)?;
        meanings.refuse_idle_encoding()?;
        let mut regime = options.learning.regime(self)?;
        let own_rate = ("--production-rate", options.production_rate.is_some());
        Error::require([own_rate], ("--production", options.production))?;
        regime.wishes.production_rate =
            production_rate(options.production_rate, &options.learning)?;
        let idle = selection.seed.is_some()
            && meanings.simulate.is_empty()
            && !options.production
            && regime.learner == Learner::Ridge;
        Error::refuse_idle(
            [("--seed", idle)],
            "`fit` by the ridge, unless there is --simulate or --production",
        )?;
        Error::require(
            [("--force", options.force)],
            ("--out", options.out.is_some()),
        )?;
        let out = options
            .out
            .as_ref()
            .map(|out| claim(out, options.force))
            .transpose()?;
        let mut sample = request.sample(store.into().open()?, self)?;
        regime.narrow(&mut sample, selection.min_tokens.unwrap_or(1))?;
        sample.finish(progress)?;
        sample.meanings.check_rankable()?;
        let compute = self.compute(sample.tokens.len())?;
        let mut model =
            compute.run(|backend| model::Model::fit(&sample, &regime, backend, progress))?;
        if options.production {
            let wishes = Searching::default().wishes(false, sample.meanings.words.len())?;
            compute.run(|backend| {
                express::prepare(&mut model, (&sample, &regime), wishes, backend, progress)
            })?;
        }
        out.map_or(Ok(()), |out| model.save(out))?;
        if let Some(first) = sample.left_out.first() {
            progress.note(&format!(
                "{} left out ({}), such as {:?}; the model's metadata lists their words",
                counted(sample.left_out.len(), "token"),
                LeftOut::summary(&sample.left_out),
                first.word,
            ));
        }
        Ok(Model::new(model, options.out.clone()))
    }

    /// Reads a model within the engine's memory.
    pub fn open_model(&self, path: impl AsRef<Path>) -> Result<Model> {
        let path = path.as_ref();
        Ok(Model::new(
            model::Model::open(path, self.memory)?,
            Some(path.into()),
        ))
    }
}

fn claim(path: &Path, force: bool) -> Result<OutputFile> {
    OutputFile::create(path, force, "model", model::Model::is_model)
}

/// The mapping F with its words and their vectors, from [`Engine::fit`].
///
/// Clones share the matrices.
#[derive(Clone)]
pub struct Model {
    pub(super) inner: Arc<model::Model>,

    pub(super) path: Option<PathBuf>,
}

impl Model {
    fn new(model: model::Model, path: Option<PathBuf>) -> Self {
        let inner = Arc::new(model);
        Self { inner, path }
    }

    /// Reads a file that `sonolex fit` or [`save`](Self::save) wrote.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Engine::new().open_model(path)
    }

    /// Writes one safetensors file. It replaces an earlier model, and no other file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.inner.save(claim(path.as_ref(), true)?)
    }

    /// The file that it was read from, or that its job saved it as.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The words that it can recognise.
    pub fn words(&self) -> &[String] {
        &self.inner.about.vocabulary.words
    }

    /// The names of its spaces.
    pub fn spaces(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.inner.spaces.iter().map(|space| space.name.as_str())
    }

    /// The kind of form that it takes. For n-grams, [`Forms::cues`] names the rows of F.
    pub fn forms(&self) -> &Forms {
        &self.inner.about.forms
    }

    /// How many tokens it was fitted to.
    pub fn tokens(&self) -> usize {
        self.inner.about.tokens
    }

    /// F in one space, in `f64`, with a row for each column of C. A deep mapping has none.
    pub fn mapping(&self, space: &str) -> Result<Array> {
        self.inner.mapping(place(self.spaces(), space)?)
    }

    /// G in one space, in `f64`, with a row for each dimension and a column for each of C's. A model
    /// has it if it was fitted for [`production`](FitOptions::production).
    pub fn production_mapping(&self, space: &str) -> Result<Array> {
        self.inner.production_matrix(place(self.spaces(), space)?)
    }

    /// What is added to every ĉ in one space. It is empty if nothing is.
    pub fn production_intercept(&self, space: &str) -> Result<&[f64]> {
        Ok(&self
            .inner
            .production(place(self.spaces(), space)?)?
            .intercept)
    }

    /// What is added to every ŝ in one space. It is empty if nothing is.
    pub fn intercept(&self, space: &str) -> Result<&[f64]> {
        Ok(&self.inner.mappings[place(self.spaces(), space)?].intercept)
    }

    /// S in one space, with a row for each of its [`words`](Self::words).
    pub fn vectors(&self, space: &str) -> Result<Array> {
        let space = &self.inner.spaces[place(self.spaces(), space)?];
        Array::new(space.vectors.clone(), space.dimensions)
    }

    /// The ridge λ that it was fitted with. It is NaN if there is a [`schedule`](Self::schedule).
    pub fn ridge(&self) -> f64 {
        self.inner
            .about
            .ridge
            .as_ref()
            .map_or(f64::NAN, |chosen| chosen.ridge)
    }

    /// How it was learnt, unless that was by the ridge.
    pub fn schedule(&self) -> Option<&Schedule> {
        self.inner.about.schedule.as_ref()
    }

    /// The tokens that it was not fitted to, each kind as a reason, a word and a count.
    pub fn left_out(&self) -> impl Iterator<Item = (&str, &str, usize)> {
        let reasons = self.inner.about.left_out.iter();
        reasons.flat_map(|(reason, words)| {
            let words = words.iter();
            words.map(move |(word, &count)| (reason.as_str(), word.as_str(), count))
        })
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Model")
            .field("forms", &self.inner.about.forms.to_string())
            .field("words", &self.words().len())
            .field("ridge", &self.ridge())
            .finish_non_exhaustive()
    }
}
