//! `score`: ranks and measures for the predicted vectors of any model.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde::Serialize;

use super::numbered::Numbered;
use super::options::{Declared, options};
use super::outcome::{Parts, Run, run_in};
use super::predicted::place;
use super::sample::{Request, SampleSettings, Subject, note_left_out_of};
use super::{Destination, Engine, ImportOptions, Meanings, Selection, Source};
use crate::analyses::ranking::{self, Ranked};
use crate::design::sample::Sample;
use crate::io::npy::Matrix;
use crate::io::output::Output;
use crate::io::{Array, Input, Records};
use crate::report::{self, Report};
use crate::score::{Scores, SplitScores};
use crate::tokens::LeftOut;
use crate::{Error, Result};

options! {
    /// The options of [`Engine::score`].
    pub struct ScoreOptions {
        /// The tokens, in the order of the matrix's rows: a table with a column `word`, or a store
        tokens: Option<Source> = "TABLE|STORE",
        /// The space whose vectors were predicted, such as cca [default: the first]
        against: Option<String> = "SPACE",
        /// A label of a corpus's table that is a word, although it looks like a pause or noise; may
        /// be repeated
        keep_label: Vec<String> = "LABEL",
    }
    with selection: Selection { min_tokens: usize, seed: u64, r#where: String }
    with destination: Destination { out: PathBuf, force: bool }
}

/// What [`Engine::score`] found.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Ranking {
    /// What was scored against what.
    pub settings: RankingSettings,
    /// The tokens that were scored, and the words among which theirs were sought.
    #[serde(flatten)]
    pub subject: Subject,
    /// Accuracy and F1, under the name of the one space.
    pub spaces: IndexMap<String, RankingScores>,
    /// How the job was run.
    #[serde(flatten)]
    pub run: Run,
    #[serde(skip)]
    sample: Sample,
    #[serde(skip)]
    ranked: Ranked,
}

/// The settings of a [`Ranking`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RankingSettings {
    /// Ŝ.
    pub predicted: Input<Array>,
    /// The table or the stores that name its rows.
    pub tokens: Vec<String>,
    /// Those that say what was studied.
    #[serde(flatten)]
    pub sample: SampleSettings,
    /// The seed.
    pub seed: u64,
}

/// The scores of a [`Ranking`], under the keys that held-out tokens have in an evaluation.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RankingScores {
    /// Of all tokens that have a prediction.
    pub test: Scores,
    /// Of the same predictions, with the words permuted among those tokens.
    pub control: SplitScores,
}

impl Engine<'_> {
    /// Ranks the tokens' words for each row of Ŝ and measures it, as `sonolex score` does. A token
    /// whose row is NaN is not scored, but its word is still among the candidates.
    pub fn score(
        &self,
        predicted: impl Into<Source>,
        meanings: &Meanings,
        options: &ScoreOptions,
    ) -> Result<Ranking> {
        let progress = self.listener();
        let source = predicted.into();
        let (Some(predicted), Some(tokens)) = (source.matrix(), &options.tokens) else {
            let problem = "scoring needs a matrix, and --tokens with a `word` for each of its rows";
            return Err(Error::Usage(problem.into()));
        };
        let inputs = [source.files(), tokens.files(), meanings.files()].concat();
        let mut run = Run::start("score", inputs);
        options.check()?;
        if meanings.token_vectors.is_some() {
            let problem = "--token-vectors cannot be scored against, as the centroids must come from \
                the model's training tokens alone; give those centroids as --vectors";
            return Err(Error::Usage(problem.into()));
        }
        let request = Request::new(meanings, &options.selection, self)?;
        let output = options.destination.claim(&run.inputs)?;
        let reading = ImportOptions {
            encoding: meanings.encoding.clone(),
            keep_label: options.keep_label.clone(),
            ..ImportOptions::default()
        };
        let numbered = Numbered::of(tokens, &reading, progress)?;
        let mut sample = request.sample(numbered.store, self)?;
        let min_tokens = options.selection.min_tokens.unwrap_or(1);
        sample.keep_frequent(min_tokens)?;
        sample.finish(progress)?;
        let spaces = &mut sample.meanings.spaces;
        let names = spaces.iter().map(|space| space.name.as_str());
        let chosen = options.against.as_ref().map(|name| place(names, name));
        *spaces = vec![spaces.swap_remove(chosen.transpose()?.unwrap_or(0))];
        sample.meanings.check_rankable()?;
        check_shape(&predicted, numbered.rows, &sample)?;

        let seed = options.selection.chosen_seed();
        let compute = self.start_device(sample.tokens.len(), &mut run)?;
        let ranked = run.time("score", || {
            compute.run(|backend| {
                ranking::rank(
                    &predicted,
                    &numbered.places,
                    &sample,
                    seed,
                    backend,
                    progress,
                )
            })
        })?;
        run.computed_on(&compute);
        sample.left_out.extend_from_slice(&ranked.unscored);
        note_left_out_of(&sample, ranked.tokens.len(), output.is_some(), self);
        let mut subject = Subject::of(&sample);
        subject.counts.tokens = ranked.tokens.len();
        let scores = ranked.outcome.scores();
        let scores = RankingScores {
            test: scores.mean.test.expect("some token was scored"),
            control: scores.control,
        };
        let mut settings = request.settings(&sample, min_tokens);
        settings.forms = serde_json::Value::Null;
        let result = Ranking {
            settings: RankingSettings {
                predicted,
                tokens: tokens.names(),
                sample: settings,
                seed,
            },
            subject,
            spaces: [(ranked.outcome.name.clone(), scores)].into(),
            run,
            sample,
            ranked,
        };
        result.conclude(output, progress)
    }
}

fn check_shape(predicted: &Input<Array>, tokens: usize, sample: &Sample) -> Result<()> {
    let Matrix { rows, columns, .. } = Matrix::of(predicted)?;
    let space = &sample.meanings.spaces[0];
    if (rows, columns) == (tokens as u64, space.dimensions) {
        return Ok(());
    }
    let problem = format!(
        "the array is {rows} × {columns}, and there are {tokens} tokens with vectors of {} \
         dimensions in the space `{}`; give each token one predicted vector, in the same order",
        space.dimensions, space.name
    );
    Err(Error::input(predicted.name(), problem))
}

impl Ranking {
    /// The tokens that were not scored.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.sample.left_out
    }
}

impl Parts for Ranking {
    run_in!(run);

    fn records(&self) -> Vec<(String, Records<'_>)> {
        let mut tables = report::words::tables(&self.sample);
        let predictions = report::ranking::predictions(&self.sample, &self.ranked);
        tables.push(("predictions".into(), predictions));
        tables
    }

    fn report(&self) -> Report {
        let mut report = Report::new("Scoring predicted meanings");
        report::ranking::add(&mut report, &self.sample, &self.ranked);
        report.setting("predicted", self.settings.predicted.name().display());
        report.files("tokens", self.settings.tokens.iter().cloned());
        report.setting("seed", self.settings.seed);
        self.run.describe(&mut report);
        self.settings.sample.describe(&mut report);
        report
    }

    fn write_others(&self, output: &Output) -> Result<()> {
        report::words::write_spaces(&self.sample, output)
    }
}
