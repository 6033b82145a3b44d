//! `evaluate`: cross-validated recognition.

use std::fmt;

use indexmap::IndexMap;
use serde::Serialize;

use super::outcome::{Parts, Run, run_in};
use super::predicted::{Kept, place};
use super::sample::{Request, SampleSettings, Subject, note_left_out};
use super::{Engine, Meanings, Source, Validation};
use crate::analyses::isomorphy;
use crate::analyses::recognition::OwnMeanings;
use crate::analyses::recognition::analysis::Analysis;
use crate::analyses::recognition::analysis::theory::Theory;
use crate::analyses::recognition::{self, CrossValidation, NewSpeakers, Protocol, Solver};
use crate::backend::Compute;
use crate::base::memory::Budget;
use crate::design::folds::NEVER;
use crate::design::sample::Sample;
use crate::io::output::Output;
use crate::io::{Array, Records};
use crate::learn::ridge::CurvePoint;
use crate::learn::schedule::{History, Learner, Schedule};
use crate::meanings::CONTEXT;
use crate::report::recognition::Recognition;
use crate::report::{self, Report};
use crate::score::{Measures, SpaceScores};
use crate::tokens::LeftOut;
use crate::{Result, Split};

/// What [`Engine::cross_validate`] found.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// How it was done.
    pub settings: EvaluationSettings,
    /// What was studied.
    #[serde(flatten)]
    pub subject: Subject,
    /// Each fold's name, size and ridge.
    pub folds: Vec<Fold>,
    /// How the mappings were solved for.
    pub solver: Solver,
    /// Accuracy and F1, by space.
    pub spaces: IndexMap<String, SpaceScores>,
    /// In a study, the same words with whole speakers held out.
    pub new_speakers: Option<NewSpeakers>,
    /// With token vectors, how well each token's own was predicted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<OwnMeanings>,
    /// Intervals, groups, confusions and differences between spaces.
    pub analysis: Analysis,
    /// What may be concluded.
    pub verdicts: Verdicts,
    /// How the job was run.
    #[serde(flatten)]
    pub run: Run,
    #[serde(skip)]
    pub(super) sample: Sample,
    #[serde(skip)]
    pub(super) protocol: Protocol,
    #[serde(skip)]
    outcome: CrossValidation,
    #[serde(skip)]
    kept: Kept,
}

/// The settings of an [`Evaluation`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct EvaluationSettings {
    /// Those that say what was studied.
    #[serde(flatten)]
    pub sample: SampleSettings,
    /// Which tokens were held out together.
    pub split: Split,
    /// How many folds that made.
    pub folds: usize,
    /// How the mappings were learnt.
    pub learner: Learner,
    /// The settings of any learner but the ridge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<Schedule>,
    /// The median of the folds' ridges, which other learners lack.
    pub ridge: Option<f64>,
    /// Each fold's.
    pub ridges: Vec<f64>,
    /// Whether they were chosen from the training tokens.
    pub ridge_auto: bool,
    /// The column of frequencies.
    pub weight: Option<String>,
    /// Whether the mapping had an intercept.
    pub intercept: bool,
    /// The seed.
    pub seed: u64,
    /// Whether only held-out tokens were scored.
    pub test_only: bool,
    /// Whether the measures were computed.
    pub measures: bool,
    /// The most bytes of memory.
    pub memory: u64,
    /// In a study, those of isomorphy.
    #[serde(flatten)]
    pub isomorphy: Option<isomorphy::Draws>,
}

/// One fold of an [`Evaluation`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Fold {
    /// The value that it held out, or else its number.
    pub name: String,
    /// How many tokens it held out.
    pub held_out: u64,
    /// Its λ, if it was fitted by the ridge.
    pub ridge: Option<f64>,
    /// The ridges that were tried.
    pub curve: Vec<CurvePoint>,
    /// How any other learner got on, by space.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub learning: IndexMap<String, History>,
}

impl Fold {
    fn of(outcome: &CrossValidation, fold: usize) -> Self {
        let chosen = outcome.ridges.get(fold);
        let histories = outcome
            .gradual
            .iter()
            .flat_map(|fitted| fitted.histories[fold].clone());
        let spaces = outcome.spaces.iter().map(|space| space.name.clone());
        Self {
            name: outcome.fold_names[fold].clone(),
            held_out: outcome.spaces[0].folds[fold].test.tokens(),
            ridge: chosen.map(|chosen| chosen.ridge),
            curve: chosen.map_or(Vec::new(), |chosen| chosen.curve.clone()),
            learning: spaces.zip(histories).collect(),
        }
    }
}

/// The conclusions of an [`Evaluation`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verdicts {
    /// Whether CCA or FRACSS fits the forms better.
    pub theory: Theory,
    /// In a study, whether words that sound alike mean alike, by space.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub isomorphy: Option<IndexMap<String, isomorphy::Verdicts>>,
}

/// How a token was understood by the fold that held it out: a row of `predictions.csv`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prediction<'a> {
    /// The token's id.
    pub token: &'a str,
    /// Its place among [`Store::tokens`](crate::Store::tokens).
    pub index: usize,
    /// The semantic space.
    pub space: &'a str,
    /// Its fold's place among [`Evaluation::folds()`], from 0. Under [`Split::None`](crate::Split::None)
    /// it has none, and was among the training tokens.
    pub fold: Option<usize>,
    /// The token's word, as the vectors or the lexicon spell it.
    pub word: &'a str,
    /// The word whose vector correlates best with the token's predicted vector ŝ. There is none if ŝ
    /// is constant, as when no training token has any of this token's n-grams.
    pub predicted: Option<&'a str>,
    /// How many words correlate with ŝ at least as well as the token's own, so 1 is right.
    pub rank: usize,
    /// Pearson's r between ŝ and the vector of the token's own word, unless ŝ is constant.
    pub target_correlation: Option<f32>,
    /// With token vectors, in the space `context`: r between ŝ and the token's own vector.
    pub token_correlation: Option<f32>,
    /// The measures, if they were [asked for](crate::Validation::measures).
    pub measures: Option<Measures>,
}

impl Engine<'_> {
    /// Fits a mapping to the training tokens of each fold and scores it, in each space, as
    /// `sonolex evaluate` does.
    pub fn cross_validate(
        &self,
        store: impl Into<Source>,
        meanings: &Meanings,
        validation: &Validation,
    ) -> Result<Evaluation> {
        let source = store.into();
        let mut run = Run::start("evaluate", [source.files(), meanings.files()].concat());
        let request = Request::new(meanings, &validation.learning.selection, self)?;
        meanings.refuse_idle_encoding()?;
        let unsettled = validation.checked(meanings.lexicon.is_some(), self)?;
        let output = validation.destination.claim(&run.inputs)?;
        let mut sample = request.sample(source.open()?, self)?;
        let protocol = unsettled.settle(&mut sample, self)?;
        note_left_out(&sample, output.is_some(), self);
        let compute = self.start_device(sample.tokens.len(), &mut run)?;
        let prepared = Prepared {
            settings: request.settings(&sample, protocol.min_tokens),
            sample,
            protocol,
            save_predicted: validation.save_predicted,
        };
        let evaluation = prepared.evaluate(run, output.as_ref(), &compute, self)?;
        drop(compute);
        evaluation.conclude(output, self.listener())
    }
}

/// A finished sample, and how it is to be cross-validated.
pub(super) struct Prepared {
    pub sample: Sample,
    pub settings: SampleSettings,
    pub protocol: Protocol,
    pub save_predicted: bool,
}

impl Prepared {
    pub fn evaluate(
        self,
        mut run: Run,
        output: Option<&Output>,
        compute: &Compute<'_>,
        engine: &Engine<'_>,
    ) -> Result<Evaluation> {
        let Self {
            sample, protocol, ..
        } = self;
        sample.meanings.check_rankable()?;
        let progress = engine.listener();
        let names = sample
            .meanings
            .spaces
            .iter()
            .map(|space| space.name.clone());
        let ((outcome, effort), kept) =
            Kept::during(names.collect(), self.save_predicted, output, |keeper| {
                compute.run(|backend| {
                    recognition::cross_validate(&sample, &protocol, keeper, backend, progress)
                })
            })?;
        run.timings.extend(effort.seconds.by_name());
        progress.begin("Analysing", 0)?;
        let analysis = run.time("analysis", || {
            compute.run(|backend| {
                Analysis::new(
                    &sample.meanings,
                    &sample.tokens,
                    &outcome,
                    protocol.seed,
                    backend,
                    progress,
                )
            })
        })?;
        run.computed_on(compute);
        report::recognition::copies(&outcome).inspect(|note| progress.note(note));
        report::recognition::seen_forms(&analysis).inspect(|note| progress.note(note));
        let folds = (0..outcome.fold_names.len()).map(|fold| Fold::of(&outcome, fold));
        let (Budget::Given(memory) | Budget::Machine(memory)) = protocol.learning.memory;
        Ok(Evaluation {
            settings: EvaluationSettings {
                sample: self.settings,
                split: protocol.split.clone(),
                folds: outcome.fold_names.len(),
                learner: protocol.learning.learner,
                schedule: outcome
                    .gradual
                    .as_ref()
                    .map(|fitted| fitted.schedule.clone()),
                ridge: outcome.ridge(),
                ridges: outcome.ridges.iter().map(|chosen| chosen.ridge).collect(),
                ridge_auto: outcome.chose_ridge(),
                weight: protocol.learning.weight.clone(),
                intercept: protocol.learning.has_intercept(sample.store.forms()),
                seed: protocol.seed,
                test_only: protocol.test_only,
                measures: protocol.measures,
                memory,
                isomorphy: None,
            },
            subject: Subject::of(&sample),
            folds: folds.collect(),
            solver: effort.solver,
            spaces: outcome
                .spaces
                .iter()
                .map(|space| (space.name.clone(), space.scores()))
                .collect(),
            new_speakers: None,
            context: outcome.context.clone(),
            verdicts: Verdicts {
                theory: analysis.theory.clone(),
                isomorphy: None,
            },
            analysis,
            run,
            sample,
            protocol,
            outcome,
            kept,
        })
    }
}

impl Evaluation {
    /// The names of the spaces: `gold`, and with a lexicon `cca` and `fracss`.
    pub fn spaces(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        self.spaces.keys().map(String::as_str)
    }

    /// Accuracy and F1 in one of the [`spaces`](Self::spaces()).
    pub fn scores(&self, space: &str) -> Result<SpaceScores> {
        Ok(self.spaces[place(self.spaces(), space)?].clone())
    }

    /// Ŝ in one space, with a row for each token of the [`predictions`](Self::predictions). Unless it
    /// was [kept](Validation::save_predicted) in memory, the `engine` first fits the folds again.
    pub fn predicted(&self, space: &str, engine: &Engine<'_>) -> Result<Array> {
        let protocol = Protocol {
            measures: false,
            theories: false,
            ..self.protocol.clone()
        };
        self.kept.get(space, |keeper| {
            let compute = engine.compute(self.sample.tokens.len())?;
            let (again, _) = compute.run(|backend| {
                let progress = engine.listener();
                recognition::cross_validate(
                    &self.sample,
                    &protocol,
                    Some(keeper),
                    backend,
                    progress,
                )
            })?;
            self.check_refit(&again)
        })
    }

    /// Token vectors are read where the user keeps them, so they may have changed since.
    fn check_refit(&self, again: &CrossValidation) -> Result<()> {
        const ROUNDING: f32 = 1e-2;
        let Some(context) = &self.sample.context else {
            return Ok(());
        };
        let [first, again] = [&self.outcome, again].map(|it| &it.spaces[context.space].held_out);
        let pairs = first.iter().zip(again);
        let mut gaps =
            pairs.filter_map(|(a, b)| Some(a.target_correlation? - b.target_correlation?));
        if gaps.any(|gap| gap.abs() > ROUNDING) {
            let problem =
                "the token vectors have changed since they were evaluated; evaluate again";
            return Err(crate::Error::Unusable(problem.into()));
        }
        Ok(())
    }

    /// S in one space, with a row for each of the [`words`](Self::words).
    pub fn vectors(&self, space: &str) -> Result<Array> {
        let space = &self.sample.meanings.spaces[place(self.spaces(), space)?];
        Array::new(space.vectors.clone(), space.dimensions)
    }

    /// What a reader of the scores must know of the test tokens, and the verdict, in sentences.
    pub fn remarks(&self) -> Vec<String> {
        report::recognition::remarks(
            &self.analysis,
            self.new_speakers.as_ref(),
            self.context.as_ref(),
        )
    }

    /// For each fold, the value that it held out, such as a speaker, or else its number.
    pub fn folds(&self) -> &[String] {
        &self.outcome.fold_names
    }

    /// For each fold, its ridge λ. Other learners have none.
    pub fn ridges(&self) -> impl ExactSizeIterator<Item = f64> {
        self.outcome.ridges.iter().map(|chosen| chosen.ridge)
    }

    /// The words among which each token's own was sought.
    pub fn words(&self) -> impl ExactSizeIterator<Item = &str> {
        self.sample
            .meanings
            .words
            .iter()
            .map(|word| word.word.as_str())
    }

    /// A prediction for each held-out token and each space, by word and then by id.
    pub fn predictions(&self) -> impl Iterator<Item = Prediction<'_>> {
        let Self {
            sample, outcome, ..
        } = self;
        let name = |word: u32| sample.meanings.words[word as usize].word.as_str();
        let reported = (0..sample.tokens.len()).filter(|&token| outcome.reports(token));
        reported.flat_map(move |token| {
            let spoken = sample.tokens[token];
            let fold = outcome.fold_of[token];
            outcome.spaces.iter().map(move |space| Prediction {
                token: &sample.token(token).id,
                index: spoken.row as usize,
                space: &space.name,
                fold: (fold != NEVER).then_some(fold as usize),
                word: name(spoken.word),
                predicted: space.held_out[token].predicted.map(name),
                rank: space.held_out[token].rank as usize,
                target_correlation: space.held_out[token].target_correlation,
                token_correlation: outcome
                    .context
                    .as_ref()
                    .filter(|_| space.name == CONTEXT)
                    .map(|context| context.correlations[token])
                    .filter(|r| !r.is_nan()),
                measures: space.measures.get(token).copied(),
            })
        })
    }

    /// The tokens that were not used, with those that the store had left out.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.sample.left_out
    }

    pub(super) fn add_to(&self, report: &mut Report) {
        let adapter = &self.run.device.as_ref().expect("it was computed").adapter;
        report::recognition::add_settings(
            report,
            &self.protocol,
            &self.outcome,
            adapter,
            &self.sample,
        );
        let results = Recognition {
            meanings: &self.sample.meanings,
            evaluation: &self.outcome,
            analysis: &self.analysis,
            centred: self.sample.centred,
            new_speakers: self.new_speakers.as_ref(),
        };
        report::recognition::add(report, results);
    }
}

impl Parts for Evaluation {
    run_in!(run);

    fn records(&self) -> Vec<(String, Records<'_>)> {
        let mut tables = report::words::tables(&self.sample);
        tables.push((
            "predictions".into(),
            report::predictions::held_out(&self.sample, &self.outcome),
        ));
        tables
    }

    fn report(&self) -> Report {
        let mut report = Report::new("Recognising words from their form");
        report::sample::add(&mut report, &self.sample);
        self.add_to(&mut report);
        self.settings.sample.describe(&mut report);
        report
    }

    fn write_others(&self, output: &Output) -> Result<()> {
        report::words::write_spaces(&self.sample, output)
    }

    fn write_streamed(&self, output: &mut Output) -> Result<()> {
        self.kept
            .write(output, |space| self.predicted(space, &Engine::new()))
    }
}

impl fmt::Debug for Evaluation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let means = self.spaces.iter().map(|(name, scores)| (name, scores.mean));
        f.debug_map().entries(means).finish()
    }
}
