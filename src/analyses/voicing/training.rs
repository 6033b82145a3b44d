//! The settings of training and pretraining.

use serde::{Deserialize, Serialize};

use super::rnn::Sizes;
use crate::base::random::DEFAULT_SEED;

/// How long and how fast something is trained.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Training {
    /// Passes over the training items.
    pub epochs: usize,
    /// Adam's learning rate.
    pub learning_rate: f64,
    /// Words in a batch.
    pub batch_size: usize,
}

impl Training {
    /// The paper's pretraining.
    pub const PRETRAINING: Self = Self {
        epochs: 10,
        learning_rate: 0.005,
        batch_size: 64,
    };
    /// The paper's training of the rating head.
    pub const HEAD: Self = Self {
        epochs: 100,
        ..Self::PRETRAINING
    };

    /// The same but for what is given.
    pub(crate) fn with(
        self,
        epochs: Option<usize>,
        rate: Option<f64>,
        batch_size: Option<usize>,
    ) -> crate::Result<Self> {
        let learning_rate = rate.unwrap_or(self.learning_rate);
        if !(learning_rate > 0.0 && learning_rate <= 1.0) {
            let problem =
                format!("the learning rate is {learning_rate}; give one above 0 and at most 1");
            return Err(crate::Error::Usage(problem));
        }
        Ok(Self {
            epochs: epochs.unwrap_or(self.epochs),
            learning_rate,
            batch_size: batch_size.unwrap_or(self.batch_size),
        })
    }
}

impl std::fmt::Display for Training {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "epochs {}, learning rate {}, batch size {}",
            self.epochs, self.learning_rate, self.batch_size
        )
    }
}

/// How to pretrain.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// Whether primary stress is a segment.
    pub stress: bool,
    /// Whether words are padded to the longest and the padding is predicted too, as in the paper's code.
    pub learn_padding: bool,
    /// The network's sizes.
    pub sizes: Sizes,
    /// Epochs, rate and batch size.
    pub training: Training,
    /// The seed of the first weights, the held-out words and the batches.
    pub seed: u64,
}

impl Default for Recipe {
    fn default() -> Self {
        Self {
            stress: false,
            learn_padding: false,
            sizes: Sizes::default(),
            training: Training::PRETRAINING,
            seed: DEFAULT_SEED,
        }
    }
}

/// How a model was pretrained, and how well it learned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct History {
    /// What was asked for.
    pub options: Recipe,
    /// Pronunciations that it was trained on.
    pub training_words: usize,
    /// Pronunciations that it was not trained on.
    pub held_out_words: usize,
    /// Perplexity on those after each epoch, over their segments and ends.
    pub held_out_perplexity: Vec<f64>,
}

impl History {
    /// The held-out perplexity of the finished model.
    pub fn perplexity(&self) -> f64 {
        self.held_out_perplexity.last().copied().unwrap_or(f64::NAN)
    }
}
