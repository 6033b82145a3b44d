//! Adds up a condition's runs, in their order, so that threads change no sum.

use rand::RngExt;
use statrs::statistics::{Data, OrderStatistics, Statistics};

use super::design::Condition;
use super::estimate::Estimate;
use super::items::Items;
use super::model::Model;
use super::ratings::Shape;
use super::results::{ModelOutcome, Outcome, Prediction, RESAMPLES, RunErrors, ShapeMeans};
use crate::base::random::stream;

/// What one run found.
pub struct Run {
    pub errors: RunErrors,
    pub training_words: usize,
    pub test: Vec<usize>,
    /// For each test word, at the chosen epoch.
    pub predictions: Vec<f32>,
    pub baseline: f64,
    pub head: Vec<f32>,
}

/// Sums over the runs that tested one word.
#[derive(Clone, Copy, Default)]
struct Sums {
    runs: usize,
    prediction: f64,
    baseline: f64,
    squared_error: f64,
    baseline_squared_error: f64,
}

pub struct Tally<'a> {
    condition: Condition,
    items: &'a Items,
    /// The network of the first run, and the heads of all runs that share it.
    first_model: Model,
    head_sums: Vec<f64>,
    heads: usize,
    pretrained: Vec<&'a Model>,
    runs: Vec<RunErrors>,
    words: Vec<Sums>,
    training_words: usize,
    test_words: usize,
}

impl<'a> Tally<'a> {
    pub fn new(
        condition: Condition,
        items: &'a Items,
        first_model: Model,
        pretrained: Vec<&'a Model>,
    ) -> Self {
        Self {
            condition,
            items,
            first_model,
            head_sums: Vec::new(),
            heads: 0,
            pretrained,
            runs: Vec::new(),
            words: vec![Sums::default(); items.all.len()],
            training_words: 0,
            test_words: 0,
        }
    }

    pub fn add(&mut self, run: Run) {
        // Pretrained models take turns, and a random network serves only one run.
        let uses_first_model = match self.pretrained.len() {
            0 => self.runs.is_empty(),
            models => self.runs.len().is_multiple_of(models),
        };
        if uses_first_model {
            self.head_sums.resize(run.head.len(), 0.0);
            self.head_sums
                .iter_mut()
                .zip(&run.head)
                .for_each(|(sum, &weight)| *sum += f64::from(weight));
            self.heads += 1;
        }
        for (&word, &prediction) in run.test.iter().zip(&run.predictions) {
            let sums = &mut self.words[word];
            let rating = self.items.all[word].rating;
            sums.runs += 1;
            sums.prediction += f64::from(prediction);
            sums.baseline += run.baseline;
            sums.squared_error += (f64::from(prediction) - rating).powi(2);
            sums.baseline_squared_error += (run.baseline - rating).powi(2);
        }
        self.training_words = run.training_words;
        self.test_words = run.test.len();
        self.runs.push(run.errors);
    }

    pub fn finish(self, seed: u64) -> Outcome {
        let rmse = |error: fn(&RunErrors) -> f64| self.runs.iter().map(error).mean().sqrt();
        let turns = self
            .pretrained
            .iter()
            .enumerate()
            .filter_map(|(turn, model)| {
                let own = self.runs.iter().skip(turn).step_by(self.pretrained.len());
                Some(ModelOutcome {
                    seed: model.pretraining.as_ref()?.options.seed,
                    runs: own.len(),
                    rmse: own.map(|run| run.model).mean().sqrt(),
                })
            });
        let tested = self
            .words
            .iter()
            .enumerate()
            .filter(|(_, sums)| sums.runs > 0);
        let predictions: Vec<Prediction> = tested
            .map(|(item, sums)| Prediction {
                item,
                runs: sums.runs,
                predicted: sums.prediction / sums.runs as f64,
                baseline: sums.baseline / sums.runs as f64,
                rmse: (sums.squared_error / sums.runs as f64).sqrt(),
            })
            .collect();
        let head = self
            .head_sums
            .iter()
            .map(|sum| (sum / self.heads as f64) as f32)
            .collect();
        let gains = (!self.items.as_published).then(|| self.resampled_gains(seed));
        let interval = |gains: Vec<f64>| {
            let mut gains = Data::new(gains);
            [0.025, 0.975].map(|share| gains.quantile(share))
        };
        Outcome {
            condition: self.condition,
            rmse: rmse(|run| run.model),
            baseline_rmse: rmse(|run| run.baseline),
            best_test_epoch_rmse: rmse(|run| run.best_test_epoch),
            last_epoch_rmse: rmse(|run| run.last_epoch),
            gain_standard_error: gains.as_ref().map(|gains| gains.std_dev()),
            gain_interval: gains.map(interval),
            median_epoch: Data::new(
                self.runs
                    .iter()
                    .map(|run| run.epoch as f64)
                    .collect::<Vec<_>>(),
            )
            .median(),
            training_words: self.training_words,
            test_words: self.test_words,
            pretrained_models: turns.collect(),
            shapes: Shape::ALL
                .into_iter()
                .filter_map(|shape| shape_means(self.items, &predictions, shape))
                .collect(),
            predictions,
            model: Model {
                head: Some(head),
                ..self.first_model
            },
            runs: self.runs,
        }
    }

    /// Resamples the words, each with its errors from all runs: more runs add no evidence.
    fn resampled_gains(&self, seed: u64) -> Vec<f64> {
        let words: Vec<&Sums> = self.words.iter().filter(|sums| sums.runs > 0).collect();
        let mut random = stream(seed, "voicing bootstrap", "");
        let gain = |_| {
            let mut runs = 0.0;
            let mut model = 0.0;
            let mut baseline = 0.0;
            for _ in &words {
                let sums = words[random.random_range(0..words.len() as u32) as usize];
                runs += sums.runs as f64;
                model += sums.squared_error;
                baseline += sums.baseline_squared_error;
            }
            (baseline / runs).sqrt() - (model / runs).sqrt()
        };
        (0..RESAMPLES).map(gain).collect()
    }
}

fn shape_means(items: &Items, predictions: &[Prediction], shape: Shape) -> Option<ShapeMeans> {
    let own = predictions
        .iter()
        .filter(|prediction| items.all[prediction.item].shape == Some(shape));
    let (human, model): (Vec<f64>, Vec<f64>) = own
        .map(|one| (items.all[one.item].rating, one.predicted))
        .unzip();
    let standard_error =
        |values: &[f64]| Estimate::mean(values).map_or(f64::NAN, |mean| mean.standard_error);
    (!human.is_empty()).then(|| ShapeMeans {
        shape,
        words: human.len(),
        human_standard_error: standard_error(&human),
        model_standard_error: standard_error(&model),
        human: human.mean(),
        model: model.mean(),
    })
}
