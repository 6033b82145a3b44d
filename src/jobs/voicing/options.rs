//! The options of `voicing run`, and the design and the pretraining that they ask for.

use std::path::PathBuf;

use super::language::NetworkSize;
use super::{LARGEST_BATCH, MOST_EPOCHS};
use crate::analyses::voicing::design::{Condition, Experiment};
use crate::analyses::voicing::experiments::Design;
use crate::analyses::voicing::model::Model;
use crate::analyses::voicing::training::{Recipe, Training};
use crate::io::Input;
use crate::jobs::network::Network;
use crate::jobs::options::{Declared, Table, choices, options, parse};
use crate::{Destination, Error, Result};

/// The values of a factor that are run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Levels {
    /// With it.
    On,
    /// Without it.
    Off,
    /// Both.
    Both,
}

choices!(Levels { "on" => On, "off" => Off, "both" => Both });

fn values(levels: Option<Levels>) -> Vec<bool> {
    match levels {
        Some(Levels::On) => vec![true],
        Some(Levels::Off) => vec![false],
        _ => vec![false, true],
    }
}

type Pretrained = Input<Network>;

options! {
    /// How the networks that are not given are pretrained.
    pub struct Pretraining under "Pretraining" {
        /// Pretrain with so many seeds, whose models take turns among the runs [default: 1]
        pretraining_seeds: Option<usize> = "N" in 1..=100,
        /// Passes over the dictionary [default: 10]
        pretraining_epochs: Option<usize> = "N" in 1..=MOST_EPOCHS,
        /// Adam's learning rate [default: 0.005]
        pretraining_learning_rate: Option<f64> = "X",
        /// Words in a batch [default: 64]
        pretraining_batch_size: Option<usize> = "N" in 1..=LARGEST_BATCH,
    }
}

options! {
    /// The options of [`Engine::voicing`](crate::Engine::voicing).
    pub struct VoicingOptions {
        /// Real nouns: a table with item, voice (1 to 7) and IPA, and optionally shape or shape_group
        ratings: Option<Table> = "FILE",
        /// Made-up nouns, in a table of the same kind
        wugs: Option<Table> = "FILE",
        /// CMUdict as distributed, or lines of a word, a tab and its IPA
        dictionary: Option<PathBuf> = "FILE",
        /// Runs of each condition, each with its own split and start [default: 1000]
        runs: Option<usize> = "N" in 1..=100_000,
        /// Run this experiment; repeat for several [default: all]
        experiment: Vec<String> = "1a|1b|2|3",
        /// Run the conditions with pretraining, without it, or both [default: both]
        pretraining: Option<Levels> = "WHICH",
        /// Run the conditions with stress, without it, or both [default: both, if the ratings mark it]
        stress: Option<Levels> = "WHICH",
        /// Follow the paper's code, which reports the epoch that is best on the test words
        as_published: bool,
        /// The seed of every random draw [default: 1]
        seed: Option<u64> = "N",
        /// The encoding of rating tables that have no byte-order mark [default: utf-8]
        encoding: Option<String> = "NAME",
        /// The rating head's passes over the training words [default: 100]
        epochs: Option<usize> = "N" in 1..=MOST_EPOCHS,
        /// Adam's learning rate for the rating head [default: 0.005]
        learning_rate: Option<f64> = "X",
        /// Words in a batch of the rating head [default: 64]
        batch_size: Option<usize> = "N" in 1..=LARGEST_BATCH,
        /// Use this pretrained model; repeat for one with stress, or for several seeds
        model: Vec<Pretrained> = "MODEL",
    }
    with destination: Destination { out: PathBuf, force: bool }
    with size: NetworkSize {}
    with schedule: Pretraining {}
}

impl VoicingOptions {
    pub(super) fn design(&self, models: &[Model]) -> Result<Design> {
        let usual = Design::default();
        let names = self.experiment.iter().flat_map(|list| list.split(','));
        let chosen = names
            .map(|name| parse("experiment", name))
            .collect::<Result<Vec<Experiment>>>()?;
        Ok(Design {
            experiments: Experiment::ALL
                .into_iter()
                .filter(|one| chosen.is_empty() || chosen.contains(one))
                .collect(),
            pretraining: values(self.pretraining),
            stress: values(self.stress),
            runs: self.runs.unwrap_or(usual.runs),
            sizes: self.size.or(models
                .first()
                .map_or(usual.sizes, |model| model.rnn.sizes())),
            training: usual
                .training
                .with(self.epochs, self.learning_rate, self.batch_size)?,
            seed: self.seed.unwrap_or(usual.seed),
        })
    }

    pub(super) fn check_models(
        &self,
        models: &[Model],
        conditions: &[Condition],
        design: &Design,
    ) -> Result<()> {
        for (model, input) in models.iter().zip(&self.model) {
            let path = input.name();
            let name = path.display();
            let sizes = model.rnn.sizes();
            if model.pretraining.is_none() {
                return Err(Error::input(
                    path,
                    "this model was not pretrained; give --model one that was",
                ));
            } else if sizes != design.sizes {
                return Err(Error::Usage(format!(
                    "{name} has {sizes}, but the other models or options have {}; all conditions need the same sizes",
                    design.sizes
                )));
            } else if !conditions
                .iter()
                .any(|one| one.network.stress == model.stress())
            {
                let with = if model.stress() { "with" } else { "without" };
                return Err(Error::Usage(format!(
                    "{name} was pretrained {with} stress, and no condition runs {with} it; check --stress and the ratings' stress marks"
                )));
            }
        }
        Ok(())
    }

    /// The pretraining that the given models leave to do.
    pub(super) fn pending(
        &self,
        models: &[Model],
        conditions: &[Condition],
        design: &Design,
    ) -> Result<Vec<Recipe>> {
        let given = &self.schedule;
        let training = Training::PRETRAINING.with(
            given.pretraining_epochs,
            given.pretraining_learning_rate,
            given.pretraining_batch_size,
        )?;
        let seeds = given.pretraining_seeds.unwrap_or(1);
        if seeds > design.runs {
            return Err(Error::Usage(
                "--runs must be at least --pretraining-seeds; raise the one or lower the other"
                    .into(),
            ));
        }
        let mut pending = Vec::new();
        for stress in [false, true] {
            let needed = conditions
                .iter()
                .any(|one| one.network.pretraining && one.network.stress == stress);
            if needed && !models.iter().any(|model| model.stress() == stress) {
                pending.extend((0..seeds as u64).map(|offset| Recipe {
                    stress,
                    learn_padding: self.as_published,
                    sizes: design.sizes,
                    training,
                    seed: design.seed.wrapping_add(offset),
                }));
            }
        }
        if pending.is_empty() && !given.given().is_empty() {
            return Err(Error::Usage(
                "the --pretraining-… options have no effect, as --model leaves nothing to pretrain; drop them"
                    .into(),
            ));
        }
        Ok(pending)
    }
}
