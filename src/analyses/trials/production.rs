//! G from trial to trial. It is asked for ĉ = ŝG, and learns from the trial's real meaning.

use faer::{Mat, Par};
use rayon::prelude::*;

use super::comprehension::{Comprehension, subtract};
use super::{Experiment, Options, USUAL_RATE};
use crate::analyses::production::support::{Support, sums};
use crate::base::progress::Progress;
use crate::forms::Forms;
use crate::learn::batch::{Batch, rows_of};
use crate::learn::side::Side;
use crate::learn::widrow_hoff::queried::{BLOCK, Block, Queried};
use crate::learn::widrow_hoff::rate;
use crate::score::layout::correlation;
use crate::{Error, Result};

pub struct Production<'a> {
    experiment: Experiment<'a>,
    forms: Side<'a>,
    /// The model's Gᵀ.
    start: Mat<f32>,
    /// For real-valued forms. It stays as it is.
    intercept: Vec<f32>,
    /// The model's column for each of the store's n-grams, if it has one.
    places: Vec<Option<usize>>,
    pub rate: f64,
}

/// One participant's G.
pub struct Speaker<'a> {
    production: &'a Production<'a>,
    mapping: Queried,
    /// The trials that are still to come, and their n-grams if they have any.
    trials: &'a [u32],
    paths: std::vec::IntoIter<Path>,
}

/// A trial's n-grams in their order.
struct Path {
    cues: Vec<u32>,
    /// How many the participant knows, with these. Later trials then have no bearing on this one.
    known: usize,
}

impl<'a> Production<'a> {
    /// Gives none if the model has no G.
    pub fn new(
        experiment: Experiment<'a>,
        space: usize,
        comprehension: &Comprehension<'_>,
        options: Options,
        progress: &dyn Progress,
    ) -> Result<Option<Self>> {
        let Experiment { model, store, .. } = experiment;
        let Ok(mapping) = model.production(space) else {
            return Ok(None);
        };
        let dimensions = model.spaces[space].dimensions;
        let trials = Vec::from_iter(0..experiment.sessions.rows.len() as u32);
        let squares = |trials: &[u32]| {
            progress.check()?;
            let meanings = comprehension.meanings(trials)?;
            Ok(Vec::from_iter(
                meanings.chunks_exact(dimensions).map(rate::square),
            ))
        };
        let squares: Vec<_> = trials
            .par_chunks(BLOCK)
            .map(squares)
            .collect::<Result<_>>()?;
        let (longest, square) = rate::greatest(squares.into_iter().flatten());
        let meaning = format!(
            "for G, the meaning of the trial {:?}",
            experiment.name(longest)
        );
        let given = match options.production_rate {
            None => ("--rate", options.rate),
            own => ("--production-rate", own),
        };
        let columns = model.columns();
        let cues = 0..store.forms().cues().len();
        Ok(Some(Self {
            experiment,
            forms: experiment.forms(),
            start: Mat::from_fn(columns, dimensions, |column, row| {
                mapping.rows[row * columns + column] as f32
            }),
            intercept: mapping
                .intercept
                .iter()
                .map(|&value| value as f32)
                .collect(),
            places: cues.map(|cue| model.place(store, cue)).collect(),
            rate: rate::settle(given, USUAL_RATE, (&meaning, square))?,
        }))
    }

    /// G as the participant with these trials first has it.
    pub fn speaker(&'a self, trials: &'a [u32], par: Par) -> Result<Speaker<'a>> {
        let paths = self.paths(trials)?;
        let columns = paths.last().map_or(self.start.nrows(), |last| last.known);
        Ok(Speaker {
            production: self,
            mapping: Queried::new(self.start.clone(), columns, self.rate as f32, par),
            trials,
            paths: paths.into_iter(),
        })
    }

    /// N-grams that the model lacks are numbered after its own, as they turn up.
    fn paths(&self, trials: &[u32]) -> Result<Vec<Path>> {
        let Experiment {
            store, sessions, ..
        } = self.experiment;
        let Forms::Ngrams(ngrams) = store.forms() else {
            return Ok(Vec::new());
        };
        let mut places = self.places.clone();
        let mut known = self.start.nrows();
        let path = |&trial: &u32| {
            let text = &store.segments()?[sessions.rows[trial as usize] as usize];
            let mut cues = ngrams.path(text)?;
            for cue in &mut cues {
                let place = *places[*cue as usize].get_or_insert(known);
                known = known.max(place + 1);
                *cue = place as u32;
            }
            Some(Path { cues, known })
        };
        let problem =
            "this store does not have the order of its n-grams; give the table of trials itself";
        let paths: Option<_> = trials.iter().map(path).collect();
        paths.ok_or_else(|| Error::Unusable(problem.into()))
    }
}

impl Speaker<'_> {
    /// Learns the next trials, of which each has a row in both, and measures each one's ĉ.
    pub fn learn(&mut self, meanings: &[f32], predicted: &[f32]) -> Result<Vec<Support>> {
        let dimensions = self.production.start.ncols();
        let (trials, later) = self.trials.split_at(meanings.len() / dimensions);
        self.trials = later;
        let block = |targets| Block {
            events: rows_of(meanings, dimensions),
            targets,
            queries: rows_of(predicted, dimensions),
            is_last: later.is_empty(),
        };
        let paths = Vec::from_iter(self.paths.by_ref().take(trials.len()));
        let Some(last) = paths.last() else {
            let Production {
                forms,
                intercept,
                start,
                ..
            } = self.production;
            let width = start.nrows();
            let rows = read(*forms, trials, width)?;
            let mut values = rows.clone();
            values
                .chunks_exact_mut(width)
                .for_each(|row| subtract(row, intercept));
            let targets = Batch::Dense { values, width };
            let answers = self
                .mapping
                .learn(block(&targets))
                .zip(rows.chunks_exact(width));
            return Ok(answers
                .map(|(answer, row)| real_valued(answer, intercept, row))
                .collect());
        };
        self.mapping.widen(last.known);
        let distinct = |path: &Path| {
            let mut cues = path.cues.clone();
            cues.sort_unstable();
            cues.dedup();
            cues
        };
        let ones = Vec::from_iter(paths.iter().map(distinct));
        let targets = Batch::Ones(ones.iter().map(Vec::as_slice).collect());
        let answers = self.mapping.learn(block(&targets)).zip(&paths);
        Ok(answers
            .map(|(answer, path)| Support::of(&answer[..path.known], &path.cues, 0))
            .collect())
    }
}

/// Some trials' rows, each cut or padded to the `width` of G.
fn read(forms: Side<'_>, trials: &[u32], width: usize) -> Result<Vec<f32>> {
    let mut rows = Vec::with_capacity(trials.len() * width);
    let mut row = vec![0.0; width.max(forms.width())];
    for &trial in trials {
        forms.read(&[trial], &mut row[..forms.width()])?;
        rows.extend_from_slice(&row[..width]);
    }
    Ok(rows)
}

/// The measures of a ĉ that has no n-grams to support.
fn real_valued(answer: &[f32], intercept: &[f32], row: &[f32]) -> Support {
    let mut predicted = answer.to_vec();
    for (value, intercept) in predicted.iter_mut().zip(intercept) {
        *value += intercept;
    }
    Support {
        semantic_support: f32::NAN,
        last_support: f32::NAN,
        l1_chat: sums(&predicted)[1] as f32,
        c_precision: correlation(&predicted, row) as f32,
    }
}
