//! Runs every condition many times, on all cores.

use rayon::prelude::*;
use serde::Serialize;

use super::batch::Symbol;
use super::design::{Condition, Experiment, Factors, Split};
use super::head::{Features, Heads, Schedule};
use super::items::{Items, Kind};
use super::model::Model;
use super::results::{Results, RunErrors};
use super::rnn::{Rnn, Sizes};
use super::segments::Inventory;
use super::tally::{Run, Tally};
use super::training::Training;
use crate::base::progress::Progress;
use crate::base::random::{DEFAULT_SEED, stream};
use crate::{Error, Result};

/// Runs whose heads and predictions are in memory together.
const RUNS_AT_ONCE: usize = 250;

/// What to run.
#[derive(Clone, Debug, Serialize)]
pub struct Design {
    /// The experiments.
    pub experiments: Vec<Experiment>,
    /// The values of the pretraining factor.
    pub pretraining: Vec<bool>,
    /// The values of the stress factor. Stress is used only where the ratings mark it.
    pub stress: Vec<bool>,
    /// Runs of each condition.
    pub runs: usize,
    /// The sizes of the networks that are not pretrained.
    pub sizes: Sizes,
    /// How the head is trained.
    pub training: Training,
    /// The seed of the splits, the random networks and the heads.
    pub seed: u64,
}

impl Default for Design {
    fn default() -> Self {
        Self {
            experiments: Experiment::ALL.into(),
            pretraining: vec![false, true],
            stress: vec![false, true],
            runs: 1000,
            sizes: Sizes::default(),
            training: Training::HEAD,
            seed: DEFAULT_SEED,
        }
    }
}

impl Design {
    /// The conditions that it asks for and these words allow, in the order of tables.
    pub(crate) fn conditions(&self, items: &Items) -> Result<Vec<Condition>> {
        let mut conditions = Vec::new();
        for &experiment in &self.experiments {
            let marked = items.has_stress(Kind::Noun) && items.has_stress(experiment.tests());
            for &pretraining in &self.pretraining {
                for &stress in self.stress.iter().filter(|&&stress| marked || !stress) {
                    let network = Factors {
                        pretraining,
                        stress,
                    };
                    let arms = [false, experiment == Experiment::HalfOfWugs];
                    conditions.extend(arms.map(|wugs_in_training| Condition {
                        experiment,
                        network,
                        wugs_in_training,
                    }));
                }
            }
        }
        conditions.sort();
        conditions.dedup();
        if conditions.is_empty() {
            let problem = "there is nothing to run: the stress conditions need ratings that mark primary stress with `ˈ`";
            return Err(Error::Unusable(problem.into()));
        }
        Ok(conditions)
    }
}

/// Runs the experiments. The runs of a pretrained condition take turns among the `models` that
/// match its use of stress, of which there must be at least one.
pub fn run(
    items: &Items,
    models: &[Model],
    design: &Design,
    progress: &dyn Progress,
) -> Result<Results> {
    let conditions = design.conditions(items)?;
    let mut networks: Vec<Factors> = conditions
        .iter()
        .map(|condition| condition.network)
        .collect();
    networks.sort();
    networks.dedup();
    let sources = networks
        .iter()
        .map(|&network| Source::new(items, models, network, design));
    let sources = sources.collect::<Result<Vec<_>>>()?;
    progress.begin(
        "Training rating heads",
        (conditions.len() * design.runs) as u64,
    )?;
    let mut outcomes = Vec::new();
    for (&network, source) in networks.iter().zip(&sources) {
        let own: Vec<Condition> = conditions
            .iter()
            .copied()
            .filter(|one| one.network == network)
            .collect();
        let tally = |&condition| {
            Tally::new(
                condition,
                items,
                source.first_model(design),
                source.models(),
            )
        };
        let mut tallies: Vec<Tally> = own.iter().map(tally).collect();
        for first in (0..design.runs).step_by(RUNS_AT_ONCE) {
            // A run's random network serves all experiments, as running it costs more than a head.
            let each_condition = |run: usize| {
                let done = source.with_features(design, run, |features| {
                    own.iter()
                        .map(|&condition| one_run(items, features, condition, design, run))
                        .collect()
                });
                progress.step(own.len() as u64).map(|()| done)
            };
            let runs = first..design.runs.min(first + RUNS_AT_ONCE);
            for done in runs
                .into_par_iter()
                .map(each_condition)
                .collect::<Result<Vec<Vec<Run>>>>()?
            {
                tallies
                    .iter_mut()
                    .zip(done)
                    .for_each(|(tally, run)| tally.add(run));
            }
        }
        outcomes.par_extend(
            tallies
                .into_par_iter()
                .map(|tally| tally.finish(design.seed)),
        );
    }
    outcomes.sort_by_key(|outcome| outcome.condition);
    Ok(Results::new(outcomes))
}

/// Where a network's features come from.
enum Source<'a> {
    Pretrained(Vec<(&'a Model, Features)>),
    Random(Inventory, Vec<Vec<Symbol>>),
}

impl<'a> Source<'a> {
    fn new(items: &Items, models: &'a [Model], network: Factors, design: &Design) -> Result<Self> {
        if !network.pretraining {
            let inventory = items.inventory(network.stress)?;
            let words = items.encode(&inventory)?;
            return Ok(Self::Random(inventory, words));
        }
        let fits = |model: &&Model| model.pretraining.is_some() && model.stress() == network.stress;
        let features = |model: &'a Model| {
            let words = items.encode(&model.inventory)?;
            Ok((model, Features::new(&model.rnn, &words, words[0].len())))
        };
        let all = models
            .iter()
            .filter(fits)
            .map(features)
            .collect::<Result<Vec<_>>>()?;
        if !(1..=design.runs).contains(&all.len()) {
            let name = network.name();
            let models = all.len();
            let runs = design.runs;
            return Err(Error::Usage(format!(
                "the {name} conditions have {models} pretrained models and {runs} runs; give them a model, and at least a run for each model"
            )));
        }
        Ok(Self::Pretrained(all))
    }

    fn random(inventory: &Inventory, design: &Design, run: usize) -> Rnn {
        let random = &mut stream(design.seed, "voicing network", (run as u64).to_le_bytes());
        Rnn::random(design.sizes, inventory.symbols(), random)
    }

    fn with_features<T>(
        &self,
        design: &Design,
        run: usize,
        work: impl FnOnce(&Features) -> T,
    ) -> T {
        match self {
            Self::Pretrained(all) => work(&all[run % all.len()].1),
            Self::Random(inventory, words) => work(&Features::new(
                &Self::random(inventory, design, run),
                words,
                words[0].len(),
            )),
        }
    }

    /// The pretrained models, in the order of their turns.
    fn models(&self) -> Vec<&'a Model> {
        match self {
            Self::Pretrained(all) => all.iter().map(|&(model, _)| model).collect(),
            Self::Random(..) => Vec::new(),
        }
    }

    /// The network of the first run.
    fn first_model(&self, design: &Design) -> Model {
        match self {
            Self::Pretrained(all) => all[0].0.clone(),
            Self::Random(inventory, _) => Model {
                inventory: inventory.clone(),
                rnn: Self::random(inventory, design, 0),
                pretraining: None,
                head: None,
            },
        }
    }
}

fn one_run(
    items: &Items,
    features: &Features,
    condition: Condition,
    design: &Design,
    run: usize,
) -> Run {
    let Split {
        training,
        validation,
        test,
    } = Split::new(items, condition, design.seed, run);
    let rating = |&item: &usize| items.all[item].rating;
    let examples: Vec<(usize, f32)> = training
        .iter()
        .map(|item| (*item, rating(item) as f32))
        .collect();
    let random = &mut stream(design.seed, "voicing head", (run as u64).to_le_bytes());
    let schedule = Schedule::random(features, examples.len(), &design.training, random);
    let heads = Heads::train(features, &examples, &design.training, &schedule);

    let squared_errors = |words: &[usize], predictions: &[f32]| -> Vec<f64> {
        let squared =
            |(word, &predicted): (&usize, &f32)| (f64::from(predicted) - rating(word)).powi(2);
        let mean =
            |epoch: &[f32]| words.iter().zip(epoch).map(squared).sum::<f64>() / words.len() as f64;
        predictions.chunks_exact(words.len()).map(mean).collect()
    };
    let predictions = heads.predict(&test);
    let test_errors = squared_errors(&test, &predictions);
    let epoch = if items.as_published {
        lowest(&test_errors)
    } else {
        lowest(&squared_errors(&validation, &heads.predict(&validation)))
    };
    let known = training.len() + validation.len();
    let baseline = training.iter().chain(&validation).map(rating).sum::<f64>() / known as f64;
    Run {
        errors: RunErrors {
            epoch: epoch + 1,
            model: test_errors[epoch],
            baseline: squared_errors(&test, &vec![baseline as f32; test.len()])[0],
            best_test_epoch: test_errors[lowest(&test_errors)],
            last_epoch: test_errors[test_errors.len() - 1],
        },
        training_words: known,
        predictions: predictions[epoch * test.len()..][..test.len()].to_vec(),
        head: heads.head(epoch).to_vec(),
        baseline,
        test,
    }
}

/// The place of the first lowest value.
fn lowest(values: &[f64]) -> usize {
    (0..values.len())
        .min_by(|&a, &b| values[a].total_cmp(&values[b]))
        .unwrap_or(0)
}
