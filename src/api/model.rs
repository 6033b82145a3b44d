//! A fitted mapping, and what it makes of new tokens.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::Store;
use crate::output::OutputFile;
use crate::recognition::Measures;
use crate::{Result, model};

/// The mapping F with its words and their vectors, from [`Engine::fit`](crate::Engine::fit).
///
/// Clones share the matrices.
#[derive(Clone)]
pub struct Model {
    pub(super) inner: Arc<model::Model>,
}

impl Model {
    pub(super) fn new(model: model::Model) -> Self {
        let inner = Arc::new(model);
        Self { inner }
    }

    /// Reads a file that `sonolex fit` or [`save`](Self::save) wrote.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        model::Model::open(path.as_ref(), Default::default()).map(Self::new)
    }

    /// Writes one safetensors file. It replaces an earlier model, and no other file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let out = OutputFile::create(path.as_ref(), true, "model", model::Model::is_model)?;
        self.inner.save(out)
    }

    /// The words that it can recognise.
    pub fn words(&self) -> &[String] {
        &self.inner.about.vocabulary.words
    }

    /// The ridge λ that it was fitted with.
    pub fn ridge(&self) -> f64 {
        self.inner.about.ridge.ridge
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

/// What [`Engine::predict`](crate::Engine::predict) found.
pub struct Interpretations {
    answers: model::Predictions,
    model: Model,
    store: Store,
}

/// What a model makes of a token, whose word it need not know.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Interpretation<'a> {
    /// The token's id.
    pub token: &'a str,
    /// Its place among [`Store::tokens`].
    pub index: usize,
    /// The semantic space.
    pub space: &'a str,
    /// The token's word, as the model spells it if it knows it.
    pub word: &'a str,
    /// Up to five words that correlate best with the predicted vector ŝ, each with its r, the best
    /// first. There are none if ŝ is constant, as when the model knows none of a token's n-grams.
    pub best: Vec<(&'a str, f32)>,
    /// The rank of the token's own word, from 1, if the model knows it.
    pub rank: Option<usize>,
    /// Pearson's r between ŝ and the vector of that word.
    pub target_correlation: Option<f32>,
    /// What ŝ is like.
    pub measures: Measures,
}

impl Interpretations {
    pub(super) fn new(answers: model::Predictions, model: &Model, store: &Store) -> Self {
        Self {
            answers,
            model: model.clone(),
            store: store.clone(),
        }
    }

    /// The tokens that got no answer, with those that the store had left out.
    pub fn left_out(&self) -> &[crate::LeftOut] {
        &self.answers.left_out
    }

    /// One for each token and each space, in the store's order.
    pub fn iter(&self) -> impl Iterator<Item = Interpretation<'_>> {
        let name = |word: u32| self.model.words()[word as usize].as_str();
        let tokens = self.answers.rows.iter().zip(&self.answers.targets);
        tokens.enumerate().flat_map(move |(index, (&row, target))| {
            let token = &self.store.inner.tokens()[row as usize];
            self.answers.spaces.iter().map(move |space| {
                let said = target.map(|_| space.predictions[index]);
                Interpretation {
                    token: &token.id,
                    index: row as usize,
                    space: &space.name,
                    word: target.map_or(&token.word, name),
                    best: space.best(index).map(|(word, r)| (name(word), r)).collect(),
                    rank: said.map(|said| said.rank as usize),
                    target_correlation: said.and_then(|said| said.target_correlation),
                    measures: space.measures[index],
                }
            })
        })
    }
}

impl fmt::Debug for Interpretations {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}
