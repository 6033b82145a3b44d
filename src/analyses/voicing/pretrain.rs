//! Pretraining: the network learns to predict each next segment of a dictionary's words.

use std::collections::{BTreeSet, HashSet};

use rand::seq::SliceRandom;

use super::batch::Symbol;
use super::dictionary::Dictionary;
use super::language::{log_probabilities, loss_and_gradient, perplexity, targets};
use super::model::Model;
use super::rnn::Rnn;
use super::segments::{Inventory, Transcription, pad};
use super::training::{History, Recipe};
use crate::base::progress::Progress;
use crate::base::random::{key, stream};
use crate::learn::adam::Adam;
use crate::{Error, Result};

/// One pronunciation in so many is held out.
const HELD_OUT_ONE_IN: usize = 20;

/// A dictionary as symbols, shuffled and split.
pub struct Words {
    /// The dictionary's segments.
    pub inventory: Inventory,
    /// The words to train on, batch after batch.
    pub training: Vec<Vec<Symbol>>,
    /// The others. None of them sounds like a training word.
    pub held_out: Vec<Vec<Symbol>>,
}

impl Words {
    /// Prepares `dictionary` for pretraining.
    pub fn new(dictionary: &Dictionary, options: &Recipe) -> Result<Self> {
        let inventory = dictionary.inventory(options.stress)?;
        let sound = |(_, word): (_, &Transcription)| {
            key(options.seed, "voicing held out", word.spelled(false))
        };
        let sounds: Vec<u64> = dictionary.pronunciations().map(sound).collect();
        let distinct: BTreeSet<u64> = sounds.iter().copied().collect();
        if distinct.len() < 2 {
            let problem = "pretraining needs at least two different pronunciations, as it holds some out; name a larger dictionary";
            return Err(Error::input(dictionary.path(), problem));
        }
        let held: HashSet<&u64> = distinct
            .iter()
            .take(distinct.len().div_ceil(HELD_OUT_ONE_IN))
            .collect();
        let mut training = Vec::new();
        let mut held_out = Vec::new();
        for ((_, word), sound) in dictionary.pronunciations().zip(&sounds) {
            let part = if held.contains(sound) {
                &mut held_out
            } else {
                &mut training
            };
            part.push(inventory.encode(word).map_err(Error::Unusable)?);
        }
        training.shuffle(&mut stream(options.seed, "voicing pretraining words", ""));
        if options.learn_padding {
            let longest = training
                .iter()
                .chain(&held_out)
                .map(Vec::len)
                .max()
                .unwrap_or(0);
            training.iter_mut().for_each(|word| pad(word, longest));
        }
        Ok(Self {
            inventory,
            training,
            held_out,
        })
    }
}

/// Trains a language model on `dictionary`.
pub fn pretrain(
    dictionary: &Dictionary,
    options: &Recipe,
    progress: &dyn Progress,
) -> Result<Model> {
    let Recipe {
        sizes,
        training,
        seed,
        ..
    } = *options;
    let words = Words::new(dictionary, options)?;
    let random = &mut stream(seed, "voicing pretraining", "");
    let mut rnn = Rnn::random(sizes, words.inventory.symbols(), random);
    let mut adam = Adam::new(rnn.weights.len(), training.learning_rate);
    let mut batches: Vec<_> = words.training.chunks(training.batch_size).collect();
    let stage = format!(
        "Pretraining {} stress, seed {seed}",
        if options.stress { "with" } else { "without" }
    );
    progress.begin(&stage, (training.epochs * batches.len()) as u64)?;
    let mut held_out_perplexity = Vec::new();
    for _ in 0..training.epochs {
        batches.shuffle(random);
        // Inside the pool, a batch's shards start without waking a thread.
        rayon::scope(|_| {
            for batch in &batches {
                let (_, gradient) = loss_and_gradient(&rnn, batch);
                adam.step(&mut rnn.weights, &gradient);
                progress.step(1)?;
            }
            Ok::<_, Error>(())
        })?;
        let log_probability = log_probabilities(&rnn, &words.held_out).iter().sum();
        let reached = perplexity(log_probability, targets(&words.held_out));
        if !reached.is_finite() {
            return Err(Error::Unusable(
                "pretraining diverged; lower its learning rate".into(),
            ));
        }
        held_out_perplexity.push(reached);
    }
    let pretraining = History {
        options: *options,
        training_words: words.training.len(),
        held_out_words: words.held_out.len(),
        held_out_perplexity,
    };
    if pretraining.perplexity() > words.inventory.symbols() as f64 {
        progress.note("the pretrained model predicts held-out words worse than chance; use more words or a lower learning rate");
    }
    Ok(Model {
        inventory: words.inventory,
        rnn,
        pretraining: Some(pretraining),
        head: None,
    })
}
