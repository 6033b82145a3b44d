//! `study`: every analysis that the inputs allow, in one report.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::ahead::Ahead;
use super::evaluate::Prepared;
use super::extract::{extract, extract_to_temporary};
use super::options::{Declared, options};
use super::outcome::{Parts, Run, run_in};
use super::sample::{Request, note_left_out};
use super::{Engine, Evaluation, Meanings, Reading, Repetition, Source, Store, Validation};
use crate::analyses::inspection::Portrait;
use crate::analyses::isomorphy::Isomorphy;
use crate::analyses::recognition::NewSpeakers;
use crate::analyses::shifts::{MIN_PAIRS, Shifts};
use crate::design::sample::Sample;
use crate::io::Records;
use crate::io::output::Output;
use crate::meanings::Paradigms;
use crate::report::shifts::files;
use crate::report::{self, Report};
use crate::store::extraction::Plan;
use crate::{Error, Result, store};

/// The subfolder with the features.
const STORE: &str = "store";

options! {
    /// The options of [`Engine::study`].
    pub struct StudyOptions {}
    with validation: Validation { folds: usize, hold_out: String, seed: u64, out: PathBuf, force: bool }
    with repetition: Repetition { trials: usize }
    with reading: Reading {}
}

/// What [`Engine::study`] found.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Study {
    /// Recognition, with the settings and the verdicts of all analyses.
    #[serde(flatten)]
    pub evaluation: Evaluation,
    /// A typical token.
    pub token: Portrait,
    /// Absent if there are too few words, or too many for the memory.
    #[serde(flatten)]
    pub isomorphy: Option<Isomorphy>,
    /// Absent without a lexicon of pairs.
    #[serde(flatten)]
    pub shifts: Option<Shifts>,
    #[serde(skip)]
    why_no_isomorphy: String,
    /// Whether it made its store, which is then among its files.
    #[serde(skip)]
    has_extracted: bool,
    /// Starts its report.
    #[serde(skip)]
    opening: fn() -> Report,
}

impl Engine<'_> {
    /// Runs every analysis that the inputs allow, as `sonolex study` does. The `input` is a table
    /// of tokens, a folder of recordings with alignments, or a store.
    pub fn study(
        &self,
        input: impl Into<Source>,
        meanings: &Meanings,
        options: &StudyOptions,
    ) -> Result<Study> {
        let claim = |inputs: &[PathBuf]| options.validation.destination.claim(inputs);
        self.study_in(&input.into(), meanings, options, claim, || {
            Report::new("From sound to meaning")
        })
    }

    /// `claim` is given the inputs once the options are known to be good.
    pub(super) fn study_in(
        &self,
        source: &Source,
        meanings: &Meanings,
        options: &StudyOptions,
        claim: impl FnOnce(&[PathBuf]) -> Result<Option<Output>>,
        opening: fn() -> Report,
    ) -> Result<Study> {
        let progress = self.listener();
        let validation = &options.validation;
        let selection = &validation.learning.selection;
        let seed = selection.chosen_seed();
        let mut run = Run::start("study", [meanings.files(), source.files()].concat());
        options.check()?;
        let request = Request::new(meanings, selection, self)?;
        let unsettled = validation.checked(meanings.lexicon.is_some(), self)?;
        let corpus = source.table();
        if corpus.is_none() {
            options.reading.refuse_for_store(&["encoding"])?;
            meanings.refuse_idle_encoding()?;
        } else if meanings.token_vectors.is_some() {
            let problem = "the rows of --token-vectors must follow a store's tokens.csv; extract the \
                           corpus first, and give the store";
            return Err(crate::Error::Usage(problem.into()));
        }
        let mut extraction = options.reading.options(selection.as_published, seed)?;
        if options.reading.encoding.is_none() {
            extraction.corpus.encoding = request.sources.encoding;
        }
        let mut output = claim(&run.inputs)?;
        let mut sample = match &corpus {
            Some(corpus) => self.sample_of(
                Plan::new(corpus, &extraction, progress)?,
                &request,
                output.as_mut(),
            )?,
            None => request.sample(source.open()?, self)?,
        };
        run.reach("store");
        let protocol = unsettled.settle(&mut sample, self)?;
        note_left_out(&sample, output.is_some(), self);
        let mut settings = request.settings(&sample, protocol.min_tokens);
        if corpus.is_some() {
            // A new store may still be in a stand-in for its folder.
            settings.stores = Vec::from_iter(
                output
                    .iter()
                    .map(|it| it.folder().join(STORE).display().to_string()),
            );
        }
        let rows = sample.tokens.iter().map(|token| token.row as usize);
        let token = Portrait::typical(&sample.store, rows, seed, progress)?;

        let compute = self.start_device(sample.tokens.len(), &mut run)?;
        let save_predicted = validation.save_predicted;
        let prepared = Prepared {
            sample,
            settings,
            protocol,
            save_predicted,
        };
        let mut evaluation = prepared.evaluate(run, output.as_ref(), &compute, self)?;
        let Evaluation {
            sample,
            protocol,
            run,
            new_speakers,
            ..
        } = &mut evaluation;
        *new_speakers =
            compute.run(|backend| NewSpeakers::score(sample, protocol, backend, progress))?;
        let mut why_no_isomorphy = String::new();
        let isomorphy = match self.correlate(sample, &options.repetition, seed, &compute, run) {
            // Too few words, or too many for the memory, must not cost the user the other results.
            Err(Error::Unusable(why)) => {
                progress.note(&why);
                why_no_isomorphy = why;
                None
            }
            found => Some(found?),
        };
        let paradigms = sample
            .meanings
            .paradigms
            .as_deref()
            .filter(|it| it.pairs.len() >= MIN_PAIRS);
        let shifts = paradigms.map(|paradigms| self.compare_shifts(paradigms, seed, &compute, run));
        let shifts = shifts.transpose()?;
        evaluation.settings.isomorphy = isomorphy
            .as_ref()
            .map(|found| found.details.options.clone());
        evaluation.verdicts.isomorphy = isomorphy.as_ref().map(|found| found.verdicts.clone());
        let has_extracted = corpus.is_some();
        let study = Study {
            evaluation,
            token,
            isomorphy,
            shifts,
            why_no_isomorphy,
            has_extracted,
            opening,
        };
        study.conclude(output, progress)
    }

    /// The sample of a corpus, from an earlier run's store if nothing has changed, or else a new one.
    fn sample_of(
        &self,
        plan: Plan<'_>,
        request: &Request,
        output: Option<&mut Output>,
    ) -> Result<Sample> {
        let progress = self.listener();
        let mut claimed = None;
        if let Some(output) = output {
            let reuse = |folder: &Path| {
                let note = "the corpus and its settings are unchanged, so its features are reused";
                let store = plan.done_in(folder).inspect(|_| progress.note(note))?;
                Some(request.sample(store.into(), self))
            };
            if let Some(sample) = reuse(&output.folder().join(STORE)) {
                return sample;
            }
            let folder = output.subfolder(STORE)?;
            if let Some(sample) = reuse(&folder) {
                return sample;
            }
            let store = Output::for_extraction(&folder, output.is_forced())?;
            if !plan.shares_corpus(&folder) {
                store.refuse_finished()?;
            }
            claimed = Some(store);
        }
        let ahead = Ahead::read(plan.corpus(), request.sources.clone(), progress)?;
        let store = match claimed {
            Some(output) => extract(plan, output, progress)?,
            None => extract_to_temporary(plan, progress)?,
        };
        request.narrow(ahead.sample(store, progress)?, self)
    }
}

impl Study {
    /// The store that was studied.
    pub fn store(&self) -> Store {
        Store::new(self.evaluation.sample.store.clone())
    }

    fn compared_shifts(&self) -> Option<(&Paradigms, &Shifts)> {
        self.evaluation
            .sample
            .meanings
            .paradigms
            .as_deref()
            .zip(self.shifts.as_ref())
    }
}

impl Parts for Study {
    run_in!(evaluation.run);

    fn records(&self) -> Vec<(String, Records<'_>)> {
        let mut tables = self.evaluation.records();
        tables.extend(
            self.compared_shifts()
                .into_iter()
                .flat_map(|(pairs, shifts)| files::tables(pairs, shifts)),
        );
        tables
    }

    fn report(&self) -> Report {
        let sample = &self.evaluation.sample;
        let mut report = (self.opening)();
        report::sample::add(&mut report, sample);
        report::portrait::add(&mut report, &self.token);
        self.evaluation.add_to(&mut report);
        match &self.isomorphy {
            Some(found) => report::isomorphy::add(&mut report, found),
            None => report::isomorphy::add_missing(&mut report, &self.why_no_isomorphy),
        }
        match self.compared_shifts() {
            Some((paradigms, shifts)) => report::shifts::add(&mut report, paradigms, shifts),
            None => report::shifts::add_missing(&mut report, sample.meanings.inflection()),
        }
        self.evaluation.settings.sample.describe(&mut report);
        report
    }

    fn write_others(&self, output: &Output) -> Result<()> {
        if let Some((paradigms, shifts)) = self.compared_shifts() {
            files::write_vectors(paradigms, shifts, output)?;
        }
        self.evaluation.write_others(output)
    }

    fn write_streamed(&self, output: &mut Output) -> Result<()> {
        if self.has_extracted {
            let silent = &crate::base::progress::Silent;
            let folder = Output::for_store(output.subfolder(STORE)?, output.is_forced(), silent)?;
            store::copy(&self.evaluation.sample.store, folder, silent)?;
        }
        self.evaluation.write_streamed(output)
    }
}
