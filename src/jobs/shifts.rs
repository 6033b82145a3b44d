//! `shifts`: how well an inflected form's vector is predicted from its base's.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;

use super::options::{Declared, Table, Vectors, options};
use super::outcome::{Parts, Run, run_in};
use super::{Destination, Engine, Meanings};
use crate::analyses::shifts::{self, Shifts};
use crate::backend::Compute;
use crate::base::format::counted;
use crate::base::random::DEFAULT_SEED;
use crate::io::output::Output;
use crate::io::{Array, Records};
use crate::meanings::labels::Labels;
use crate::meanings::{self, Paradigms, Summary};
use crate::report::shifts::files;
use crate::report::{self, Report};
use crate::{Error, Result};

options! {
    /// The options of [`Engine::shifts`].
    pub struct ShiftOptions {
        /// The seed of every random draw [default: 1]
        seed: Option<u64> = "N",
    }
    with destination: Destination { out: PathBuf, force: bool }
}

impl ShiftOptions {
    /// The settings of [`Meanings`] that have an effect on shifts.
    pub const MEANINGS: [&str; 8] = [
        "vectors",
        "lexicon",
        "meaning",
        "inflection",
        "base",
        "agree",
        "centre",
        "encoding",
    ];
}

/// What [`Engine::shifts`] found.
#[derive(Serialize)]
#[non_exhaustive]
pub struct ShiftStudy {
    /// How it was done.
    pub settings: ShiftSettings,
    /// How the pairs were made.
    pub meanings: Summary,
    /// The methods' scores.
    #[serde(flatten)]
    pub shifts: Shifts,
    /// How the job was run.
    #[serde(flatten)]
    pub run: Run,
    #[serde(skip)]
    paradigms: Arc<Paradigms>,
}

/// The settings of a [`ShiftStudy`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ShiftSettings {
    /// The vectors.
    pub vectors: Vectors,
    /// The lexicon.
    pub lexicon: Table,
    /// Whether the mean of its vectors was taken off.
    pub centre: bool,
    /// The seed.
    pub seed: u64,
}

impl Engine<'_> {
    /// Compares the ways of predicting an inflected form's vector from its base's, as
    /// `sonolex shifts` does. The `meanings` have vectors and a lexicon.
    pub fn shifts(&self, meanings: &Meanings, options: &ShiftOptions) -> Result<ShiftStudy> {
        let mut run = Run::start("shifts", meanings.files());
        let Some((vectors, lexicon)) = meanings.vectors.clone().zip(meanings.lexicon.clone())
        else {
            return Err(Error::Usage(
                "shifts needs both --vectors and --lexicon; give them".into(),
            ));
        };
        meanings.refuse_all_but(&ShiftOptions::MEANINGS, "shifts")?;
        let seed = options.seed.unwrap_or(DEFAULT_SEED);
        let sources = meanings.sources(seed, false, self.memory)?;
        let output = options.destination.claim(&run.inputs)?;
        let (mut read, _) =
            meanings::Meanings::load(&Labels::default(), &sources, self.listener())?;
        if meanings.centre {
            read.centre();
        }
        let paradigms = read.paradigms.expect("there are vectors and a lexicon");
        let compute = self.start_device(paradigms.pairs.len(), &mut run)?;
        let study = ShiftStudy {
            settings: ShiftSettings {
                vectors,
                lexicon,
                centre: meanings.centre,
                seed,
            },
            meanings: read.summary,
            shifts: self.compare_shifts(&paradigms, seed, &compute, &mut run)?,
            run,
            paradigms,
        };
        study.conclude(output, self.listener())
    }

    pub(super) fn compare_shifts(
        &self,
        paradigms: &Paradigms,
        seed: u64,
        compute: &Compute<'_>,
        run: &mut Run,
    ) -> Result<Shifts> {
        let found = run.time("shifts", || {
            compute.run(|backend| shifts::analyse(paradigms, backend, seed, self.listener()))
        })?;
        run.computed_on(compute);
        if !paradigms.left_out.is_empty() {
            self.listener().note(&format!(
                "{} of the lexicon could not be used; {}/left-out.csv says why",
                counted(paradigms.left_out.len(), "word"),
                files::folder(paradigms)
            ));
        }
        Ok(found)
    }
}

impl ShiftStudy {
    /// A row for each pair, as one method predicts it. The names are those of the files, such as
    /// `cca-held-out` and `fracss-fitted`.
    pub fn predicted(&self, method: &str) -> Result<Array> {
        let all = files::vectors(&self.paradigms, &self.shifts);
        let index = super::predicted::place(all.iter().map(|(name, _)| name.as_str()), method)?;
        Array::new(all[index].1.to_vec(), self.paradigms.gold.dimensions)
    }
}

impl Parts for ShiftStudy {
    run_in!(run);

    fn records(&self) -> Vec<(String, Records<'_>)> {
        files::tables(&self.paradigms, &self.shifts).into()
    }

    fn report(&self) -> Report {
        let settings = &self.settings;
        let [base, inflected] = self.paradigms.inflection.sides();
        let mut report = Report::new(format!("From {base} to {inflected} meaning"));
        report::shifts::add_inputs(&mut report, &self.meanings, &self.paradigms);
        if settings.centre {
            report.method("The mean of the lexicon's vectors was subtracted from the real and the predicted vectors.");
        }
        report::shifts::add(&mut report, &self.paradigms, &self.shifts);
        report.setting("seed", settings.seed);
        self.run.describe(&mut report);
        report.setting("centre", settings.centre);
        report.setting("vectors", settings.vectors.name().display());
        report.setting("lexicon", settings.lexicon.name().display());
        report
    }

    fn write_others(&self, output: &Output) -> Result<()> {
        files::write_vectors(&self.paradigms, &self.shifts, output)
    }
}
