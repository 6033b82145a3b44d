//! `voicing pretrain` and `voicing score`: training a network, and what it makes of new words.

use std::path::PathBuf;

use super::{LARGEST_BATCH, MOST_EPOCHS};
use crate::analyses::voicing::dictionary::Dictionary;
use crate::analyses::voicing::pretrain::pretrain;
use crate::analyses::voicing::rnn::Sizes;
use crate::analyses::voicing::score::{Score, Words, score};
use crate::analyses::voicing::training::{Recipe, Training};
use crate::base::random::DEFAULT_SEED;
use crate::io::{Input, Records, append};
use crate::jobs::meanings::encoding;
use crate::jobs::network::{Network, claim};
use crate::jobs::options::{Declared, Table, options};
use crate::{Engine, Error, Result};

options! {
    /// The sizes of a [`Network`].
    pub struct NetworkSize under "Network" {
        /// Dimensions of a segment's embedding [default: 24]
        embedding: Option<usize> = "N" in 1..=Sizes::MOST_UNITS,
        /// Units in each recurrent layer [default: 64]
        hidden: Option<usize> = "N" in 1..=Sizes::MOST_UNITS,
        /// Recurrent layers [default: 4]
        layers: Option<usize> = "N" in 1..=Sizes::MOST_LAYERS,
    }
}

impl NetworkSize {
    pub(super) fn or(&self, default: Sizes) -> Sizes {
        Sizes {
            embedding: self.embedding.unwrap_or(default.embedding),
            hidden: self.hidden.unwrap_or(default.hidden),
            layers: self.layers.unwrap_or(default.layers),
        }
    }
}

options! {
    /// The options of [`Engine::pretrain`].
    pub struct PretrainOptions {
        /// CMUdict as distributed, or lines of a word, a tab and its IPA
        dictionary: Option<PathBuf> = "FILE",
        /// Keep primary stress as a segment
        stress: bool,
        /// The safetensors file to write
        out: Option<PathBuf> = "MODEL",
        /// Replace an earlier model
        force: bool,
        /// Pad words to the longest and predict the padding too, as the paper's code does (slower)
        as_published: bool,
        /// Passes over the dictionary [default: 10]
        epochs: Option<usize> = "N" in 1..=MOST_EPOCHS,
        /// Adam's learning rate [default: 0.005]
        learning_rate: Option<f64> = "X",
        /// Words in a batch [default: 64]
        batch_size: Option<usize> = "N" in 1..=LARGEST_BATCH,
        /// The seed of every random draw [default: 1]
        seed: Option<u64> = "N",
    }
    with size: NetworkSize {}
}

/// What a [`Network`] makes of some words.
pub struct Ratings {
    words: Words,
    scores: Vec<Score>,
    stress: bool,
}

impl Ratings {
    /// A row for each word, with its log probability, its perplexity and its rating.
    pub fn table(&self) -> Records<'_> {
        let header = ["item", "IPA", "log_probability", "perplexity", "rating"];
        Records::of(
            header,
            self.words.all.iter().zip(&self.scores),
            |&(word, score), row| {
                append!(row, &word.item, word.transcription.spelled(self.stress));
                append!(row, score.log_probability, score.perplexity, score.rating);
            },
        )
    }
}

impl Engine<'_> {
    /// Trains the phonotactic language model on a dictionary, as `sonolex voicing pretrain` does.
    pub fn pretrain(&self, options: &PretrainOptions) -> Result<Network> {
        options.check()?;
        Error::require(
            [("--force", options.force)],
            ("--out", options.out.is_some()),
        )?;
        let recipe = Recipe {
            stress: options.stress,
            learn_padding: options.as_published,
            sizes: options.size.or(Sizes::default()),
            training: Training::PRETRAINING.with(
                options.epochs,
                options.learning_rate,
                options.batch_size,
            )?,
            seed: options.seed.unwrap_or(DEFAULT_SEED),
        };
        let missing = || Error::Usage("pretraining needs a dictionary; give --dictionary".into());
        let dictionary = Dictionary::read(options.dictionary.as_ref().ok_or_else(missing)?)?;
        let out = options
            .out
            .as_ref()
            .map(|out| claim(out, options.force))
            .transpose()?;
        let network = Network(pretrain(&dictionary, &recipe, self.listener())?);
        out.map_or(Ok(()), |out| network.write(out))?;
        Ok(network)
    }

    /// Gives the probability and the voicing rating of new words, as `sonolex voicing score` does.
    /// They are a table with the column `IPA`, or a file with a transcription a line.
    pub fn rate(
        &self,
        network: impl Into<Input<Network>>,
        words: impl Into<Table>,
        encoding_name: Option<String>,
    ) -> Result<Ratings> {
        let Network(model) = Network::of(&network.into())?;
        let words = Words::read(&words.into(), encoding(&encoding_name)?)?;
        Ok(Ratings {
            scores: score(&model, &words, self.listener())?,
            words,
            stress: model.stress(),
        })
    }
}
