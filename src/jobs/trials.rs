//! `trials`: a model that goes on learning through an experiment.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::options::{Declared, Vectors, options, parse};
use super::outcome::{Parts, Run, run_in};
use super::{Destination, Engine, Filter, Meanings, Model, Reading, Source};
use crate::analyses::trials::{self, Experiment, Sessions, SpaceTrials, Stimuli, USUAL_RATE};
use crate::base::format::{counted, list};
use crate::base::random::DEFAULT_SEED;
use crate::io::Records;
use crate::io::table::find_column;
use crate::meanings::Sources;
use crate::report::{self, Report};
use crate::store::Store;
use crate::store::profile::Profile;
use crate::tokens::LeftOut;
use crate::tokens::selection::Condition;
use crate::{Error, Result};

/// The usual names of a column of participants.
const PEOPLE: [&str; 3] = ["participant", "subject", "subj"];

options! {
    /// The options of [`Engine::trials`].
    pub struct TrialOptions {
        /// The column that tells participants apart, each of whom starts from the model afresh
        /// [default: all trials are one participant's]
        participant: Option<String> = "COLUMN",
        /// Present the trials in the numeric order of this column [default: the order of the rows]
        order: Option<String> = "COLUMN",
        /// The learning rate; with 0 nothing is learnt [default: 0.001, or less for a mapping whose
        /// inputs are long]
        rate: Option<f64> = "X" in 0.0..=1e6,
        /// Another rate for G, the mapping from meanings to forms
        production_rate: Option<f64> = "X" in 0.0..=1e6,
        /// Which trials have nonwords, as in lexicality=nonword; others without a vector are then left
        /// out [default: all without a vector]
        nonwords: Option<String> = "COLUMN=VALUE",
        /// The word whose vector means "not a word" [default: a random vector]
        nonword_vector: Option<String> = "WORD",
        /// The seed of that vector, and of --simulate [default: 1]
        seed: Option<u64> = "N",
        /// Compare each predicted vector with all the model's words, for rank, density, uncertainty
        /// and the like, which takes longer
        measures: bool,
    }
    with filter: Filter { r#where: String }
    with destination: Destination { out: PathBuf, force: bool }
    with reading: Reading {}
}

/// What [`Engine::trials`] found. Its table `trials` has each trial's measures.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Trials {
    /// What was given to what.
    pub settings: TrialSettings,
    /// How many trials there were.
    pub counts: TrialCounts,
    /// What happened in each space.
    pub spaces: IndexMap<String, SpaceTrials>,
    /// How the job was run.
    #[serde(flatten)]
    pub run: Run,
    #[serde(skip)]
    inputs: Inputs,
}

/// The settings of [`Trials`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TrialSettings {
    /// The model's file, if it was read from one.
    pub model: Option<String>,
    /// The table, the stores or the corpus.
    pub inputs: Vec<String>,
    /// The kind of form, and its settings.
    pub forms: serde_json::Value,
    /// The vectors of words that the model lacks.
    pub vectors: Option<Vectors>,
    /// The column of participants.
    pub participant: Option<String>,
    /// The column that gave the order.
    pub order: Option<String>,
    /// What marked the nonwords.
    pub nonwords: Option<String>,
    /// The word that meant "not a word".
    pub nonword_vector: Option<String>,
    /// The seed.
    pub seed: u64,
    /// What the trials were chosen by.
    #[serde(rename = "where")]
    pub conditions: Vec<String>,
}

/// The size of [`Trials`].
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct TrialCounts {
    /// The trials that were used.
    pub trials: usize,
    /// Their participants.
    pub participants: usize,
    /// Those of the trials that have nonwords.
    pub nonwords: usize,
    /// The trials that were not used.
    pub left_out: usize,
}

/// What an [`Experiment`] borrows.
struct Inputs {
    model: Model,
    store: Arc<Store>,
    sessions: Sessions,
    stimuli: Stimuli,
    left_out: Vec<LeftOut>,
}

impl Engine<'_> {
    /// Measures each trial, and then updates F and G by the rule of Widrow and Hoff, for each
    /// participant apart. The `input` is what [`predict`](Self::predict) takes, such as a table with
    /// a row a trial. `meanings` has the vectors of words that the model lacks, and may be the default.
    pub fn trials(
        &self,
        model: &Model,
        input: impl Into<Source>,
        meanings: &Meanings,
        options: &TrialOptions,
    ) -> Result<Trials> {
        let source = input.into();
        let progress = self.listener();
        options.check_for(&model.inner)?;
        let seed = options.seed.unwrap_or(DEFAULT_SEED);
        let idle = [
            ("--centre", meanings.centre),
            ("--token-vectors", meanings.token_vectors.is_some()),
        ];
        Error::refuse_idle(idle, "`trials`, which keeps to the model's spaces")?;
        let is_given = meanings.given().iter().any(|&name| name != "encoding");
        let sources = is_given
            .then(|| meanings.sources(seed, false, self.memory))
            .transpose()?;
        let conditions = options.filter.conditions()?;
        let files = [
            source.files(),
            meanings.files(),
            Vec::from_iter(model.path.clone()),
        ];
        let mut run = Run::start("trials", files.concat());
        let output = options.destination.claim(&run.inputs)?;
        let store = self.rows_for(model, &source, (&options.reading, true), output.as_ref())?;
        let store = store.choose(&conditions, progress)?;
        let inputs = self.arrange(model, store, sources.as_ref(), options)?;
        let experiment = inputs.experiment();
        let counts = inputs.counts();
        // Only the comparison with all words is work for a GPU.
        let compute = self.start_device(counts.trials * usize::from(options.measures), &mut run)?;
        let wishes = trials::Options {
            rate: options.rate,
            production_rate: options.production_rate,
            measures: options.measures,
            memory: self.memory,
        };
        let spaces = run.time("learn", || {
            compute.run(|backend| trials::run(experiment, wishes, backend, progress))
        })?;
        if options.measures {
            run.computed_on(&compute);
        }
        let spaces = IndexMap::from_iter(model.spaces().map(String::from).zip(spaces));
        remarks(&inputs, &spaces, options).for_each(|remark| progress.note(&remark));
        let settings = TrialSettings {
            model: model.path.as_ref().map(|path| path.display().to_string()),
            inputs: source.names(),
            forms: model.forms().settings(),
            vectors: meanings.vectors.clone(),
            participant: options.participant.clone(),
            order: options.order.clone(),
            nonwords: options.nonwords.clone(),
            nonword_vector: options.nonword_vector.clone(),
            seed,
            conditions: conditions.iter().map(ToString::to_string).collect(),
        };
        let result = Trials {
            settings,
            counts,
            spaces,
            run,
            inputs,
        };
        result.conclude(output, progress)
    }

    /// Finds each trial's meaning, its participant and its place.
    fn arrange(
        &self,
        model: &Model,
        store: Arc<Store>,
        sources: Option<&Sources>,
        options: &TrialOptions,
    ) -> Result<Inputs> {
        let progress = self.listener();
        model.inner.check(store.forms())?;
        let nonword = (
            options.nonword_vector.as_deref(),
            options.seed.unwrap_or(DEFAULT_SEED),
        );
        let mut stimuli = Stimuli::new(&model.inner, &store, sources, nonword, progress)?;
        let mut rows = Vec::from_iter(0..store.tokens().len() as u32);
        let (_, extreme) = Profile::of(&store, &mut rows, progress)?;
        let mut left_out = [store.left_out(), &extreme].concat();
        let marked = match &options.nonwords {
            Some(text) => marked(text, &store)?,
            None => stimuli.unknown(&model.inner, &store),
        };
        stimuli.mark(&store, &marked, &mut rows, &mut left_out);
        let columns = [&options.participant, &options.order].map(Option::as_deref);
        Ok(Inputs {
            model: model.clone(),
            sessions: Sessions::new(&store, rows, columns, &mut left_out)?,
            store,
            stimuli,
            left_out,
        })
    }
}

impl TrialOptions {
    fn check_for(&self, model: &crate::model::Model) -> Result<()> {
        self.check()?;
        if model.network(0).is_some() {
            let problem = "trials update linear mappings, and this model is deep; fit it with another --learner";
            return Err(Error::Unusable(problem.into()));
        }
        let idle = self.production_rate.is_some() && model.production(0).is_err();
        Error::refuse_idle(
            [("--production-rate", idle)],
            "a model that was fitted without --production",
        )
    }
}

/// For each trial, whether it meets the condition of `--nonwords`.
fn marked(condition: &str, store: &Store) -> Result<Vec<bool>> {
    let marked = parse::<Condition>("nonwords", condition)?.met(store.columns(), store.tokens())?;
    if !marked.contains(&true) {
        return Err(Error::Unusable(format!(
            "no trial has {condition}; change --nonwords"
        )));
    }
    Ok(marked)
}

/// What was assumed where the user had said nothing, and what was left out.
fn remarks(
    inputs: &Inputs,
    spaces: &IndexMap<String, SpaceTrials>,
    options: &TrialOptions,
) -> impl Iterator<Item = String> {
    let mut remarks = Vec::new();
    let Inputs {
        store, left_out, ..
    } = inputs;
    let unused = PEOPLE
        .iter()
        .find_map(|name| find_column(store.columns(), name));
    if let Some(column) = unused.filter(|_| options.participant.is_none()) {
        let name = &store.columns()[column];
        remarks.push(format!(
            "all trials are taken for one participant's; if they are not, add --participant {name}"
        ));
    }
    if let Some(name) = options.order.as_ref().filter(|_| inputs.sessions.tied > 0) {
        remarks.push(format!(
            "`{name}` repeats within a participant in {}, which then follow the order of the rows. If \
             it starts anew in each block, give --order a column that runs through all",
            counted(inputs.sessions.tied, "trial")
        ));
    }
    let respelled = IndexSet::<&str>::from_iter(inputs.respelled());
    if !respelled.is_empty() {
        remarks.push(format!(
            "the model has these words, but lacks n-grams of them as they are written here: {}. Write \
             them as in its training, and in the same letter case",
            list(&Vec::from_iter(respelled), 5)
        ));
    }
    let nonwords = IndexSet::<&str>::from_iter(inputs.nonwords());
    if options.nonwords.is_none() && !nonwords.is_empty() {
        remarks.push(format!(
            "stimuli without a vector are taken for nonwords: {}. If some are words, give their \
             --vectors, or mark the nonwords with --nonwords",
            list(&Vec::from_iter(nonwords), 5)
        ));
    }
    for (name, space) in spaces.iter().filter(|_| options.rate.is_none()) {
        let reverse = space
            .production_rate
            .filter(|_| options.production_rate.is_none());
        for (mapping, rate) in [("F", Some(space.rate)), ("G", reverse)] {
            remarks.extend(rate.filter(|&rate| rate < USUAL_RATE).map(|rate| {
                format!("in the space `{name}`, {mapping} learns at the rate {rate}, as updates at {USUAL_RATE} would pass their targets")
            }));
        }
    }
    if !left_out.is_empty() {
        remarks.push(format!(
            "{} left out, and neither measured nor learnt ({}); {} lists them",
            counted(left_out.len(), "trial"),
            LeftOut::summary(left_out),
            LeftOut::FILE
        ));
    }
    remarks.into_iter()
}

impl Inputs {
    fn experiment(&self) -> Experiment<'_> {
        Experiment {
            model: &self.model.inner,
            store: &self.store,
            sessions: &self.sessions,
            stimuli: &self.stimuli,
        }
    }

    /// The stimulus of each trial that has a nonword.
    fn nonwords(&self) -> impl Iterator<Item = &str> {
        let rows = self.sessions.rows.iter().map(|&row| row as usize);
        let rows = rows.filter(|&row| self.stimuli.words[row].is_none());
        rows.map(|row| self.store.tokens()[row].word.as_str())
    }

    /// The stimulus of each trial that has one of the model's words, with n-grams that it lacks.
    fn respelled(&self) -> impl Iterator<Item = &str> {
        let model = &self.model.inner;
        let is_own = |word: u32| (word as usize) < model.about.vocabulary.words.len();
        let rows = self.sessions.rows.iter().map(|&row| row as usize);
        let rows = rows.filter(move |&row| {
            self.stimuli.words[row].is_some_and(is_own) && model.lacks_ngrams(&self.store, row)
        });
        rows.map(|row| self.store.tokens()[row].word.as_str())
    }

    fn counts(&self) -> TrialCounts {
        TrialCounts {
            trials: self.sessions.rows.len(),
            participants: self.sessions.each.len(),
            nonwords: self.nonwords().count(),
            left_out: self.left_out.len(),
        }
    }
}

impl Trials {
    /// The trials that were not used.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.inputs.left_out
    }
}

impl Parts for Trials {
    run_in!(run);

    fn records(&self) -> Vec<(String, Records<'_>)> {
        let trials = report::trials::table(self.inputs.experiment(), self.spaces.iter().collect());
        vec![("trials".into(), trials), LeftOut::table(self.left_out())]
    }

    fn report(&self) -> Report {
        let settings = &self.settings;
        let mut report = Report::new("Trial-to-trial learning");
        let nonwords = (self.counts.nonwords, settings.nonword_vector.as_deref());
        let spaces = self.spaces.iter().collect();
        report::trials::add(&mut report, self.inputs.experiment(), &spaces, nonwords);
        report::sample::left_out(&mut report, self.left_out());
        report::sample::forms(&mut report, self.inputs.model.forms());
        report.files("model", settings.model.iter().cloned());
        report.files("trials", settings.inputs.iter().cloned());
        report.files(
            "vectors",
            settings
                .vectors
                .iter()
                .map(|it| it.name().display().to_string()),
        );
        report.files("participant", settings.participant.iter().cloned());
        report.files("order", settings.order.iter().cloned());
        report.files("nonwords", settings.nonwords.iter().cloned());
        report.files("where", settings.conditions.iter().cloned());
        report.setting("seed", settings.seed);
        report
    }
}

impl fmt::Debug for Trials {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Trials")
            .field("counts", &self.counts)
            .finish_non_exhaustive()
    }
}
