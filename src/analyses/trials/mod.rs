//! Trial-to-trial learning (Heitmeier et al., 2023): each trial is measured, and then learnt by the
//! rule of Widrow and Hoff. Every participant starts from the same model.

mod comprehension;
mod course;
mod production;
mod sessions;
mod stimuli;

use rayon::prelude::*;
use serde::Serialize;

pub use course::Stretch;
pub use sessions::Sessions;
pub use stimuli::Stimuli;

use super::production::support::Support;
use crate::Result;
use crate::backend::Backend;
use crate::base::memory::{Budget, OVERHEAD};
use crate::base::progress::Progress;
use crate::learn::batch::parallelism;
use crate::learn::side::Side;
use crate::learn::widrow_hoff::queried::{BLOCK, Queried};
use crate::learn::widrow_hoff::rate;
use crate::meanings::{Grammar, Space};
use crate::model::Model;
use crate::score::board::{Scoreboard, Scoring};
use crate::score::layout::{Layout, correlation};
use crate::score::ledger::{Coverage, Role};
use crate::score::survey::{Survey, Wanted};
use crate::score::{Measures, Prediction};
use crate::store::Store;
use comprehension::Comprehension;
use production::Production;

/// The η of the published simulations.
pub const USUAL_RATE: f64 = 0.001;

/// The trials, and the model that they are given to.
#[derive(Clone, Copy)]
pub struct Experiment<'a> {
    pub model: &'a Model,
    pub store: &'a Store,
    pub sessions: &'a Sessions,
    pub stimuli: &'a Stimuli,
}

/// What the user has asked for.
#[derive(Clone, Copy)]
pub struct Options {
    pub rate: Option<f64>,
    pub production_rate: Option<f64>,
    /// Whether each ŝ is compared with all the model's words.
    pub measures: bool,
    pub memory: Budget,
}

/// What happened in one space.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SpaceTrials {
    /// The rate at which F was learnt.
    pub rate: f64,
    /// That of G, if the model has one.
    pub production_rate: Option<f64>,
    /// The meaning "not a word".
    pub nonword_vector: Vec<f32>,
    /// The mean measures from the start of the sessions to their end.
    pub course: Vec<Stretch>,
    /// By trial.
    #[serde(skip)]
    pub(crate) measured: Vec<Measured>,
    /// The same among the model's words, if that was asked for.
    #[serde(skip)]
    pub(crate) compared: Vec<(Prediction, Measures)>,
}

/// A trial before it was learnt. What is undefined is NaN.
#[derive(Clone, Copy, Debug, Default)]
pub struct Measured {
    pub target_correlation: f32,
    pub support: Option<Support>,
}

/// One space's mappings before the first trial.
struct Start<'a> {
    experiment: Experiment<'a>,
    comprehension: Comprehension<'a>,
    production: Option<Production<'a>>,
    board: Option<Scoreboard<'a>>,
}

impl<'a> Experiment<'a> {
    /// A trial's word, unless it is a nonword.
    pub fn word(&self, trial: u32) -> Option<u32> {
        self.stimuli.words[self.sessions.rows[trial as usize] as usize]
    }

    /// The same if the model has the word among its candidates.
    pub fn candidate(&self, trial: u32) -> Option<u32> {
        let known = self.model.about.vocabulary.words.len();
        self.word(trial).filter(|&word| (word as usize) < known)
    }

    fn forms(&self) -> Side<'a> {
        Side::stored(self.store, &self.sessions.rows)
    }

    fn name(&self, trial: usize) -> &'a str {
        &self.store.tokens()[self.sessions.rows[trial] as usize].id
    }

    /// Fails unless each thread can follow a participant.
    fn check_room(&self, options: Options) -> Result<()> {
        let spaces = &self.model.spaces;
        let trials = self.sessions.rows.len();
        let dimensions = Space::widest(spaces);
        let columns = self.forms().width().max(self.model.columns());
        let followed = rayon::current_num_threads().min(self.sessions.each.len());
        let mappings = 2 * (1 + followed) * Queried::bytes(dimensions, columns);
        let results = size_of::<Measured>() * (2 + spaces.len()) * trials;
        let compared = size_of::<(Prediction, Measures)>() * trials * (1 + spaces.len());
        let compared = usize::from(options.measures) * (compared + Survey::bytes(spaces, trials));
        let held = self.store.bytes() + 2 * self.model.bytes();
        let needs = OVERHEAD + held + mappings + results + compared;
        let shrink = "use fewer --threads, or give fewer participants at a time";
        options
            .memory
            .grant(needs, needs, "these trials", shrink)
            .map(drop)
    }
}

/// Gives the trials to each participant, in each of the model's spaces.
pub fn run(
    experiment: Experiment<'_>,
    options: Options,
    backend: &dyn Backend,
    progress: &dyn Progress,
) -> Result<Vec<SpaceTrials>> {
    experiment.check_room(options)?;
    let trials = experiment.sessions.rows.len();
    let (longest, square) = rate::longest(experiment.forms(), trials, progress)?;
    let form = format!("the form of the trial {:?}", experiment.name(longest));
    let rate = rate::settle(("--rate", options.rate), USUAL_RATE, (&form, square))?;
    let candidates = (0..trials as u32).map(|trial| experiment.candidate(trial).unwrap_or(0));
    let candidates = Vec::from_iter(candidates);
    let in_space = |space: usize| {
        let spaces = &experiment.model.spaces[space..=space];
        let layout = Layout::new(spaces);
        let scoring = || Scoring {
            spaces,
            grammar: vec![Grammar::default(); experiment.model.about.vocabulary.words.len()],
            layout: &layout,
            words: [&candidates, &[]],
            folds: 1,
            coverage: Coverage::HeldOut,
            centred: false,
            wanted: Wanted {
                measures: true,
                ..Wanted::default()
            },
        };
        let comprehension = Comprehension::new(experiment, space, rate);
        let start = Start {
            experiment,
            production: Production::new(experiment, space, &comprehension, options, progress)?,
            comprehension,
            board: options
                .measures
                .then(|| Scoreboard::new(backend, scoring()))
                .transpose()?,
        };
        start.run(progress)
    };
    (0..experiment.model.spaces.len()).map(in_space).collect()
}

impl Start<'_> {
    fn run(self, progress: &dyn Progress) -> Result<SpaceTrials> {
        let sessions = self.experiment.sessions;
        progress.begin("Learning trial by trial", sessions.rows.len() as u64)?;
        let each = sessions.each.par_iter().with_max_len(1);
        let each: Vec<_> = each
            .map(|trials| self.follow(trials, progress))
            .collect::<Result<_>>()?;
        let mut measured = vec![Measured::default(); sessions.rows.len()];
        for (&trial, found) in sessions
            .each
            .iter()
            .flatten()
            .zip(each.into_iter().flatten())
        {
            measured[trial as usize] = found;
        }
        let outcomes = self.board.into_iter().flat_map(|board| board.finish().0);
        let compared =
            outcomes.flat_map(|outcome| outcome.held_out.into_iter().zip(outcome.measures));
        Ok(SpaceTrials {
            rate: self.comprehension.rate,
            production_rate: self.production.map(|production| production.rate),
            nonword_vector: self.comprehension.nonword.to_vec(),
            course: course::of(self.experiment, &measured),
            measured,
            compared: compared.collect(),
        })
    }

    /// One participant's trials.
    fn follow(&self, trials: &[u32], progress: &dyn Progress) -> Result<Vec<Measured>> {
        let is_alone = self.experiment.sessions.each.len() == 1;
        let par = parallelism(if is_alone {
            rayon::current_num_threads()
        } else {
            1
        });
        let comprehension = &self.comprehension;
        let dimensions = comprehension.nonword.len();
        let mut weights = comprehension.weights();
        let speaker = self.production.as_ref().map(|it| it.speaker(trials, par));
        let mut speaker = speaker.transpose()?;
        let mut measured = Vec::with_capacity(trials.len());
        for block in trials.chunks(BLOCK) {
            let meanings = comprehension.meanings(block)?;
            let predicted = comprehension.learn(&mut weights, block, &meanings)?;
            let supports = speaker.as_mut().map(|it| it.learn(&meanings, &predicted));
            let supports = supports.transpose()?;
            let pairs = predicted
                .chunks_exact(dimensions)
                .zip(meanings.chunks_exact(dimensions));
            for (index, (predicted, meaning)) in pairs.enumerate() {
                let word = self.experiment.word(block[index]);
                measured.push(Measured {
                    target_correlation: word
                        .map_or(f32::NAN, |_| correlation(predicted, meaning) as f32),
                    support: supports.as_ref().map(|all| all[index]),
                });
            }
            if let Some(board) = &self.board {
                enter(board, block, &predicted)?;
            }
            progress.step(block.len() as u64)?;
        }
        Ok(measured)
    }
}

/// Compares a ŝ for each of some trials with the model's words.
fn enter(board: &Scoreboard<'_>, trials: &[u32], predicted: &[f32]) -> Result<()> {
    let width = board.layout.outputs();
    let mut rows = vec![0.0; trials.len() * width];
    let vectors = predicted.chunks_exact(predicted.len() / trials.len());
    for (vector, row) in vectors.zip(rows.chunks_exact_mut(width)) {
        board.layout.split(0, vector, row, |value| value as f32);
    }
    let role = Role {
        control: false,
        fold: Some(0),
        held_out: true,
    };
    board.enter(trials, &rows, |_| role)
}
