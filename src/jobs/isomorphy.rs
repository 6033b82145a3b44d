//! `isomorphy`: whether words that sound alike mean alike.

use std::path::PathBuf;

use indexmap::IndexMap;
use serde::Serialize;

use super::options::{Declared, options};
use super::outcome::{Parts, Run, run_in};
use super::sample::{Request, SampleSettings, Subject, note_left_out};
use super::{Destination, Engine, Meanings, Selection, Source};
use crate::analyses::isomorphy::{self, Draws, Isomorphy, Verdicts};
use crate::backend::Compute;
use crate::design::sample::Sample;
use crate::io::Records;
use crate::io::output::Output;
use crate::report::{self, Report};
use crate::{Error, Result};

options! {
    /// How long isomorphy is tested.
    pub struct Repetition {
        /// How often one token of each word is drawn for the audio distances [default: 1000]
        trials: Option<usize> = "N" in 1..=1_000_000,
    }
}

options! {
    /// The options of [`Engine::isomorphy`].
    pub struct IsomorphyOptions {}
    with repetition: Repetition { trials: usize }
    with selection: Selection { min_tokens: usize, as_published: bool, seed: u64, r#where: String }
    with destination: Destination { out: PathBuf, force: bool }
}

/// What [`Engine::isomorphy`] found.
#[derive(Serialize)]
#[non_exhaustive]
pub struct IsomorphyStudy {
    /// How it was done.
    pub settings: IsomorphySettings,
    /// What was studied.
    #[serde(flatten)]
    pub subject: Subject,
    /// The correlations.
    #[serde(flatten)]
    pub isomorphy: Isomorphy,
    /// What may be concluded.
    pub verdicts: IsomorphyVerdicts,
    /// How the job was run.
    #[serde(flatten)]
    pub run: Run,
    #[serde(skip)]
    sample: Sample,
}

/// The settings of an [`IsomorphyStudy`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct IsomorphySettings {
    /// Those that say what was studied.
    #[serde(flatten)]
    pub sample: SampleSettings,
    /// The rest.
    #[serde(flatten)]
    pub draws: Draws,
}

/// The conclusions of an [`IsomorphyStudy`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct IsomorphyVerdicts {
    /// By space.
    pub isomorphy: IndexMap<String, Verdicts>,
}

impl Engine<'_> {
    /// Correlates phone and audio distances between words with their semantic distances, as
    /// `sonolex isomorphy` does.
    pub fn isomorphy(
        &self,
        store: impl Into<Source>,
        meanings: &Meanings,
        options: &IsomorphyOptions,
    ) -> Result<IsomorphyStudy> {
        let source = store.into();
        let selection = &options.selection;
        let mut run = Run::start("isomorphy", [source.files(), meanings.files()].concat());
        options.check()?;
        let request = Request::new(meanings, selection, self)?;
        meanings.refuse_idle_encoding()?;
        let output = options.destination.claim(&run.inputs)?;
        let store = source.open()?;
        let idle =
            selection.as_published && meanings.lexicon.is_none() && !store.forms().is_cfbsf();
        Error::refuse_idle([("--as-published", idle)], "these forms and no --lexicon")?;
        let mut sample = request.sample(store, self)?;
        // No folds have to be filled, so one token is enough for a word.
        let min_tokens = selection.min_tokens.unwrap_or(1);
        sample.keep_frequent(min_tokens)?;
        sample.finish(self.listener())?;
        note_left_out(&sample, output.is_some(), self);
        let compute = self.start_device(sample.tokens.len(), &mut run)?;
        let isomorphy = self.correlate(
            &sample,
            &options.repetition,
            selection.chosen_seed(),
            &compute,
            &mut run,
        )?;
        let study = IsomorphyStudy {
            settings: IsomorphySettings {
                sample: request.settings(&sample, min_tokens),
                draws: isomorphy.details.options.clone(),
            },
            subject: Subject::of(&sample),
            verdicts: IsomorphyVerdicts {
                isomorphy: isomorphy.verdicts.clone(),
            },
            isomorphy,
            run,
            sample,
        };
        study.conclude(output, self.listener())
    }

    pub(super) fn correlate(
        &self,
        sample: &Sample,
        repetition: &Repetition,
        seed: u64,
        compute: &Compute<'_>,
        run: &mut Run,
    ) -> Result<Isomorphy> {
        let usual = Draws::default();
        let draws = Draws {
            trials: repetition.trials.unwrap_or(usual.trials),
            seed,
            memory: self.memory,
            ..usual
        };
        let found = run.time("isomorphy", || {
            compute.run(|backend| isomorphy::analyse(sample, backend, &draws, self.listener()))
        })?;
        let effort = found.details.effort;
        run.timings.extend([
            ("isomorphy_trials", effort.trials),
            ("isomorphy_mantel", effort.mantel),
            ("isomorphy_token_pairs", effort.token_pairs),
        ]);
        run.computed_on(compute);
        Ok(found)
    }
}

impl Parts for IsomorphyStudy {
    run_in!(run);

    fn records(&self) -> Vec<(String, Records<'_>)> {
        report::words::tables(&self.sample)
    }

    fn report(&self) -> Report {
        let mut report = Report::new("Do words that sound alike mean alike?");
        report::sample::add(&mut report, &self.sample);
        report::isomorphy::add(&mut report, &self.isomorphy);
        report.setting("seed", self.settings.draws.seed);
        self.run.describe(&mut report);
        self.settings.sample.describe(&mut report);
        report
    }

    fn write_others(&self, output: &Output) -> Result<()> {
        report::words::write_spaces(&self.sample, output)
    }
}
