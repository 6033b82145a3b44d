//! How a mapping is fitted.

use super::options::{Declared, choices, invalid, options};
use super::{Engine, Selection};
use crate::learn::Regime;
use crate::learn::schedule::Wishes;
use crate::{Error, Learner, Result, Ridge};

/// Larger networks are better trained on a GPU, in PyTorch.
const MOST_LAYERS: usize = 16;
const MOST_UNITS: usize = 65_536;

options! {
    /// How a mapping is fitted, and to which tokens.
    pub struct Learning under "Fitting" {
        /// How the mapping is learnt: its end state by ridge regression, token by token by the rule
        /// of Widrow and Hoff, or as a network [default: ridge]
        learner: Option<Learner> = "LEARNER",
        /// The ridge penalty λ: a number, where 0 is the least-squares limit, or `auto` to choose it
        /// from the training tokens [default: 300 for C-FBSF; 0.02 for n-grams, or auto if words are
        /// held out; auto for a matrix]
        ridge: Option<Ridge> = "X|auto",
        /// Frequency-informed learning: with f from this column, the ridge scales each token's rows by
        /// √(f / max f), and the other learners are shown the token f times
        weight: Option<String> = "COLUMN",
        /// Fit an imported matrix without an intercept
        no_intercept: bool,
        /// The learning rate [default: for widrow-hoff 0.01, or less if the rows are long; for deep 0.001]
        rate: Option<f64> = "X",
        /// The passes over the training tokens [default: 1, or 100 for deep without --weight]
        epochs: Option<usize> = "N" in 1..=100_000,
        /// With widrow-hoff, present the tokens in the numeric order of this column, not shuffled
        order: Option<String> = "COLUMN",
        /// With deep, the units in each hidden layer, such as 500,500 [default: 1000]
        layers: Option<String> = "N,N…",
        /// With deep, the share of the training tokens that is not learnt, and chooses the epoch. With
        /// 0 the last is kept [default: 0.1, or 0 with --weight or for a word list's own words]
        set_aside: Option<f64> = "SHARE" in 0.0..=0.5,
        /// With deep, stop after this many epochs without a lower loss on those tokens
        patience: Option<usize> = "N" in 1..=100_000,
    }
    with selection: Selection { min_tokens: usize, as_published: bool, seed: u64, r#where: String }
}

impl Learning {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    pub(super) fn regime(&self, engine: &Engine<'_>) -> Result<Regime> {
        let published = self.selection.as_published;
        Error::at_most_one([
            ("--ridge", self.ridge.is_some()),
            ("--as-published", published),
        ])?;
        Ok(Regime {
            learner: self.learner.unwrap_or_default(),
            wishes: self.wishes()?,
            seed: self.selection.chosen_seed(),
            ridge: self.ridge.or(published.then_some(Ridge::Fixed(0.0))),
            weight: self.weight.clone(),
            no_intercept: self.no_intercept,
            memory: engine.memory,
        })
    }

    /// Fails if a setting is another learner's.
    fn wishes(&self) -> Result<Wishes> {
        let learner = self.learner.unwrap_or_default();
        let others: &[&str] = match learner {
            Learner::Ridge => &["rate", "epochs", "order", "layers", "set_aside", "patience"],
            Learner::WidrowHoff => &["ridge", "layers", "set_aside", "patience"],
            Learner::Deep => &["ridge", "no_intercept", "order"],
        };
        let mut own = self.given();
        own.retain(|field| !others.contains(field));
        let own = Vec::from_iter(own.into_iter().map(super::options::name));
        self.refuse_all_but(&own, &format!("--learner {learner}"))?;
        Error::at_most_one([
            ("--order", self.order.is_some()),
            ("--weight", self.weight.is_some()),
        ])?;
        let idle = self.patience.is_some() && self.set_aside == Some(0.0);
        Error::refuse_idle([("--patience", idle)], "--set-aside 0")?;
        Ok(Wishes {
            rate: self
                .rate
                .map(|rate| checked_rate("rate", rate))
                .transpose()?,
            production_rate: None,
            epochs: self.epochs,
            order: self.order.clone(),
            layers: self.layers.as_deref().map(layers).transpose()?,
            set_aside: self.set_aside,
            patience: self.patience,
        })
    }
}

choices!(Learner { "ridge" => Ridge, "widrow-hoff" => WidrowHoff, "deep" => Deep });

/// The rate of G, for a job that learns one.
pub(super) fn production_rate(rate: Option<f64>, learning: &Learning) -> Result<Option<f64>> {
    let is_ridge = learning.learner.unwrap_or_default() == Learner::Ridge;
    Error::refuse_idle(
        [("--production-rate", rate.is_some() && is_ridge)],
        "--learner ridge",
    )?;
    rate.map(|rate| checked_rate("production_rate", rate))
        .transpose()
}

fn checked_rate(field: &str, rate: f64) -> Result<f64> {
    if rate > 0.0 && (rate as f32).is_normal() {
        return Ok(rate);
    }
    Err(invalid(
        field,
        Some(&rate.to_string()),
        "give a number above 0, such as 0.001",
    ))
}

fn layers(text: &str) -> Result<Vec<usize>> {
    let units = |units: &str| {
        let plain = !units.trim().starts_with('0');
        units
            .trim()
            .parse()
            .ok()
            .filter(|units| plain && (1..=MOST_UNITS).contains(units))
    };
    let layers: Option<Vec<usize>> = text.split(',').map(units).collect();
    layers
        .filter(|layers| layers.len() <= MOST_LAYERS)
        .ok_or_else(|| {
            let advice = format!(
                "write up to {MOST_LAYERS} sizes from 1 to {MOST_UNITS}, as in 1000 or 500,500"
            );
            invalid("layers", Some(text), advice)
        })
}
