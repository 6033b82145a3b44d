//! `produce`: from meanings to forms.

use std::fmt;
use std::path::PathBuf;

use indexmap::IndexMap;
use serde::Serialize;

use super::learning::production_rate;
use super::options::{Declared, options};
use super::outcome::{Parts, Run, run_in};
use super::sample::{Request, SampleSettings, Subject, note_left_out};
use super::searching::Threshold;
use super::{Destination, Engine, Learning, Meanings, Searching, Source, Splitting, Validation};
use crate::analyses::production::outcome::SpaceProduction;
use crate::analyses::production::{self, Adjacency, Procedure, Produced, SearchMethod, Similarity};
use crate::design::sample::Sample;
use crate::forms::Forms;
use crate::io::Records;
use crate::io::output::Output;
use crate::learn::schedule::Learner;
use crate::report::production::{Listing, Results, Views};
use crate::report::{self, Report};
use crate::tokens::LeftOut;
use crate::{Error, Result, Split};

options! {
    /// The options of [`Engine::produce`].
    pub struct ProduceOptions under "Production" {
        /// Add predictors for regression to the productions, and write them cue by cue as cues.csv
        measures: bool,
        /// Another learning rate for G than --rate
        production_rate: Option<f64> = "X",
        /// Produce only held-out tokens
        test_only: bool,
        /// Also list the tokens that are never held out, under the fold 0
        list_training: bool,
        /// For real-valued forms, how a predicted one is compared with them [default: correlation]
        similarity: Option<Similarity> = "WHICH",
        /// The columns by whose values the report counts the errors [default: those with few values]
        by: Vec<String> = "COLUMNS",
        /// The word or token whose candidate paths the report draws [default: one that went wrong]
        show: Option<String> = "WORD",
    }
    with searching: Searching { threshold: Threshold, tolerance: f64, adjacency: Adjacency }
    with splitting: Splitting { folds: usize, hold_out: String, fold_column: String }
    with learning: Learning { seed: u64 }
    with destination: Destination { out: PathBuf, force: bool }
    also split: Option<Split>;
}

impl ProduceOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// As in [`Validation::split`].
    pub fn split(mut self, split: Split) -> Self {
        self.split = Some(split);
        self
    }

    /// Fails if a setting is for another kind of form.
    fn refuse_idle(&self, forms: &Forms) -> Result<()> {
        if let Forms::Ngrams(_) = forms {
            return Error::refuse_idle([("--similarity", self.similarity.is_some())], "n-grams");
        }
        let with = "real-valued forms, which have no paths";
        self.searching.refuse_all_but(&[], with)?;
        Error::refuse_idle([("--show", self.show.is_some())], with)
    }
}

/// What [`Engine::produce`] found. The forms are in its tables `productions`, `candidates` and,
/// with the measures, `cues`.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Production {
    /// How it was done.
    pub settings: ProductionSettings,
    /// What was studied.
    #[serde(flatten)]
    pub subject: Subject,
    /// The accuracy and each fold's thresholds, by space.
    pub production: IndexMap<String, SpaceProduction>,
    /// How the job was run.
    #[serde(flatten)]
    pub run: Run,
    #[serde(skip)]
    sample: Sample,
    #[serde(skip)]
    procedure: Procedure,
    #[serde(skip)]
    produced: Produced,
    #[serde(skip)]
    views: Views,
}

/// The settings of a [`Production`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ProductionSettings {
    /// Those that say what was studied.
    #[serde(flatten)]
    pub sample: SampleSettings,
    /// Which tokens were held out together.
    pub split: Split,
    /// How many folds that made.
    pub folds: usize,
    /// How the mappings were learnt.
    pub learner: Learner,
    /// The column of frequencies.
    pub weight: Option<String>,
    /// For n-grams, where the cues of candidates came from.
    pub method: Option<SearchMethod>,
    /// Which could follow which.
    pub adjacency: Option<Adjacency>,
    /// With that method, how many neighbours lent theirs.
    pub neighbours: Option<usize>,
    /// The most paths that were scored for one meaning.
    pub budget: Option<u64>,
    /// For other forms, how they were compared.
    pub similarity: Option<Similarity>,
    /// The seed.
    pub seed: u64,
    /// Whether only held-out tokens were produced.
    pub test_only: bool,
    /// Whether the measures were computed.
    pub measures: bool,
}

impl Engine<'_> {
    /// Fits a mapping from meanings to forms to the training tokens of each fold, and produces a form
    /// for each token's meaning, in each space, as `sonolex produce` does.
    pub fn produce(
        &self,
        store: impl Into<Source>,
        meanings: &Meanings,
        options: &ProduceOptions,
    ) -> Result<Production> {
        let source = store.into();
        let progress = self.listener();
        let mut run = Run::start("produce", [source.files(), meanings.files()].concat());
        let request = Request::new(meanings, &options.learning.selection, self)?;
        meanings.refuse_idle_encoding()?;
        let wishes = |words: usize| options.searching.wishes(options.measures, words);
        // Settings that disagree are refused before anything is read.
        wishes(0)?;
        Error::at_most_one([
            ("--test-only", options.test_only),
            ("--list-training", options.list_training),
        ])?;
        let own_rate = production_rate(options.production_rate, &options.learning)?;
        let validation = Validation {
            test_only: options.test_only,
            splitting: options.splitting.clone(),
            learning: options.learning.clone(),
            split: options.split.clone(),
            ..Validation::default()
        };
        let unsettled = validation.checked(meanings.lexicon.is_some(), self)?;
        let by = super::meanings::columns("by", &options.by)?;
        let output = options.destination.claim(&run.inputs)?;
        let store = source.open()?;
        options.refuse_idle(store.forms())?;
        let mut sample = request.sample(store, self)?;
        let mut protocol = unsettled.settle(&mut sample, self)?;
        protocol.learning.wishes.production_rate = own_rate;
        let wishes = wishes(sample.meanings.words.len())?;
        let procedure = Procedure {
            protocol,
            similarity: options.similarity.unwrap_or_default(),
            list_training: options.list_training,
            wishes,
        };
        let views = Views::new(&sample, by, options.show.as_deref())?;
        note_left_out(&sample, output.is_some(), self);
        let compute = self.start_device(sample.tokens.len(), &mut run)?;
        let produced = run.time("produce", || {
            compute
                .run(|backend| production::cross_validate(&sample, &procedure, backend, progress))
        })?;
        run.computed_on(&compute);
        drop(compute);
        let protocol = &procedure.protocol;
        let searched = produced.spelled.as_ref().map(|_| wishes);
        let by_neighbours = searched.filter(|it| it.method == SearchMethod::Neighbours);
        let names = sample.meanings.spaces.iter().map(|it| it.name.clone());
        let result = Production {
            settings: ProductionSettings {
                sample: request.settings(&sample, protocol.min_tokens),
                split: protocol.split.clone(),
                folds: produced.folds.names.len(),
                learner: protocol.learning.learner,
                weight: protocol.learning.weight.clone(),
                method: searched.map(|it| it.method),
                adjacency: searched.map(|it| it.adjacency),
                neighbours: by_neighbours.map(|it| it.neighbours),
                budget: searched.map(|it| it.budget),
                similarity: searched.is_none().then_some(procedure.similarity),
                seed: protocol.seed,
                test_only: protocol.test_only,
                measures: options.measures,
            },
            subject: Subject::of(&sample),
            production: names.zip(produced.spaces.clone()).collect(),
            run,
            sample,
            procedure,
            produced,
            views,
        };
        result.conclude(output, progress)
    }
}

impl Production {
    /// What a reader of the accuracies must know, in sentences.
    pub fn remarks(&self) -> Vec<String> {
        report::production::remarks(self.results())
    }

    /// The tokens that were not used, with those that the store had left out.
    pub fn left_out(&self) -> &[LeftOut] {
        &self.sample.left_out
    }

    fn results(&self) -> Results<'_> {
        Results {
            sample: &self.sample,
            procedure: &self.procedure,
            produced: &self.produced,
            views: &self.views,
        }
    }
}

impl Parts for Production {
    run_in!(run);

    fn records(&self) -> Vec<(String, Records<'_>)> {
        let mut tables = report::words::tables(&self.sample);
        tables.extend(Listing::tables_of(self.results()));
        tables
    }

    fn report(&self) -> Report {
        let mut report = Report::new("Producing forms from meanings");
        report::sample::add(&mut report, &self.sample);
        report::production::add(&mut report, self.results());
        self.run.describe(&mut report);
        self.settings.sample.describe(&mut report);
        report
    }

    fn write_others(&self, output: &Output) -> Result<()> {
        report::words::write_spaces(&self.sample, output)
    }
}

impl fmt::Debug for Production {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let spaces = self.production.iter();
        let scores = spaces.map(|(name, space)| (name, [space.train, space.test]));
        f.debug_map().entries(scores).finish()
    }
}
