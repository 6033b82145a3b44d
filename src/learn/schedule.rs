//! Which learner is used, and how long and how fast it learns.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How a mapping is learnt.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Learner {
    /// The end state of learning, by ridge regression.
    #[default]
    Ridge,
    /// A linear mapping that is updated after each token.
    WidrowHoff,
    /// A network with hidden layers.
    Deep,
}

impl fmt::Display for Learner {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

/// What the user has said of a learner that learns step by step.
#[derive(Clone, Debug, Default)]
pub struct Wishes {
    pub rate: Option<f64>,
    /// That of G, if it differs.
    pub production_rate: Option<f64>,
    pub epochs: Option<usize>,
    pub order: Option<String>,
    pub layers: Option<Vec<usize>>,
    pub set_aside: Option<f64>,
    pub patience: Option<usize>,
}

/// How Widrow-Hoff or a network learnt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Schedule {
    /// Which of them it was.
    pub learner: Learner,
    /// The learning rate.
    pub rate: f64,
    /// The most passes over the training tokens.
    pub epochs: usize,
    /// The column that gave the order of the events. Without one they were shuffled.
    pub order: Option<String>,
    /// The column that said how often each token occurs in a pass.
    pub frequency: Option<String>,
    /// The units in each hidden layer.
    pub layers: Vec<usize>,
    /// Whether the inputs' columns were standardised, which the first layer has since absorbed.
    #[serde(default)]
    pub standardised: bool,
    /// The share of the training tokens that chose the epoch, and were not learnt.
    pub set_aside: f64,
    /// After how many epochs without a lower loss on those tokens training stopped.
    pub patience: Option<usize>,
}

impl fmt::Display for Schedule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{}, rate {}, epochs {}",
            self.learner, self.rate, self.epochs
        )?;
        let layers = Vec::from_iter(self.layers.iter().map(usize::to_string));
        if !layers.is_empty() {
            write!(out, ", layers {}", layers.join(","))?;
        }
        Ok(())
    }
}

/// How one mapping was learnt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct History {
    /// The epoch whose weights were kept, from 1.
    pub epoch: usize,
    /// How many training tokens chose it.
    pub set_aside: usize,
    /// The learning curve.
    pub curve: Vec<Checkpoint>,
}

/// A point of a learning curve. A loss is a mean over tokens and columns: of squared errors, or for
/// a network that predicts n-grams, of cross-entropies.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Checkpoint {
    /// How many tokens had been presented.
    pub events: u64,
    /// The loss on those since the last point, each just before it was learnt.
    pub loss: f64,
    /// The loss on the tokens that were set aside, at the end of an epoch.
    pub set_aside_loss: Option<f64>,
    /// In the first fold, top-1 accuracy on a sample of the training tokens.
    pub train_top1: Option<f64>,
    /// The same on a sample of the held-out tokens, which has no effect on learning.
    pub test_top1: Option<f64>,
}
