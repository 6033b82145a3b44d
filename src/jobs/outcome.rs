//! What the results of all jobs have in common, and how they become files.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use serde::Serialize;

use super::options::options;
use crate::Result;
use crate::backend::{Adapter, Compute, Usage};
use crate::io::Records;
use crate::io::output::Output;
use crate::report::Report;
use crate::report::overview::Overview;

/// The version of `results.json`, which `docs/results.md` describes. Keys may be added within one.
const FORMAT_VERSION: u32 = 1;

options! {
    /// Where a job saves its result. It is claimed before the work starts, so that a refusal costs
    /// no time.
    pub struct Destination {
        /// The folder to write: new, empty, or holding an earlier result
        out: Option<PathBuf> = "DIR",
        /// Replace a finished earlier result
        force: bool,
    }
}

impl Destination {
    /// The folder, if one is given.
    pub fn folder(&self) -> Option<&Path> {
        self.out.as_deref()
    }

    pub(super) fn refuse_idle_force(&self) -> Result<()> {
        crate::Error::require([("--force", self.force)], ("--out", self.out.is_some()))
    }

    /// The folder, if there is one, which must not hold any of the `inputs`.
    pub(super) fn claim(&self, inputs: &[PathBuf]) -> Result<Option<Output>> {
        self.refuse_idle_force()?;
        let claim = |out| Output::create(out, self.force)?.sparing(inputs);
        self.out.as_ref().map(claim).transpose()
    }
}

/// The result of a job. Its fields are the keys of `results.json`.
pub trait Outcome {
    /// How the job was run.
    fn run(&self) -> &Run;

    /// What `results.json` holds.
    fn json(&self) -> serde_json::Value;

    /// The report's findings, figures and tables, each apart.
    fn overview(&self) -> Overview;

    /// The report, as one page that needs no other file.
    fn html(&self) -> String;

    /// The tables, each under its file's name without `.csv`.
    fn tables(&self) -> Vec<(String, Records<'_>)>;

    /// One of them, such as `predictions`.
    fn table(&self, name: &str) -> Option<Records<'_>> {
        let found = self.tables().into_iter().find(|(own, _)| own == name);
        found.map(|(_, table)| table)
    }

    /// Writes what the command writes, to a new or empty folder. An earlier result there is replaced
    /// only with `force`, and nothing else ever is.
    fn save(&self, folder: &Path, force: bool) -> Result<()>;
}

/// How a job was run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Run {
    /// The version of the layout of `results.json`.
    pub format_version: u32,
    /// The command that does this job.
    pub command: &'static str,
    /// Where it was computed, unless only the CPU does this job.
    #[serde(flatten)]
    pub device: Option<Computer>,
    /// The seconds of each stage.
    pub timings: IndexMap<&'static str, f64>,
    /// The version of `sonolex`.
    pub versions: IndexMap<&'static str, &'static str>,
    /// The folder that the job itself saved its result in.
    #[serde(skip)]
    pub folder: Option<PathBuf>,
    #[serde(skip)]
    pub(super) inputs: Vec<PathBuf>,
    #[serde(skip)]
    start: Instant,
}

/// Where a job was computed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Computer {
    /// The device that finished it.
    pub adapter: Adapter,
    /// What that did, if it is a GPU.
    pub gpu: Option<Usage>,
}

impl Run {
    /// Starts the clock. A result never replaces its `inputs`.
    pub(super) fn start(command: &'static str, inputs: Vec<PathBuf>) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            command,
            device: None,
            timings: IndexMap::new(),
            versions: [("sonolex", env!("CARGO_PKG_VERSION"))].into(),
            folder: None,
            inputs,
            start: Instant::now(),
        }
    }

    /// Counts time that was spent before the clock started.
    pub(super) fn begin_earlier(&mut self, by: Duration) {
        self.start -= by;
    }

    /// Records the seconds since the start.
    pub(super) fn reach(&mut self, stage: &'static str) {
        self.timings
            .insert(stage, self.start.elapsed().as_secs_f64());
    }

    /// Does some work, and records its seconds.
    pub(super) fn time<T>(&mut self, stage: &'static str, work: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let done = work();
        self.timings.insert(stage, start.elapsed().as_secs_f64());
        done
    }

    pub(super) fn computed_on(&mut self, compute: &Compute<'_>) {
        self.device = Some(Computer {
            adapter: compute.adapter(),
            gpu: compute.usage(),
        });
    }

    /// Records that device among a report's settings.
    pub(super) fn describe(&self, report: &mut Report) {
        if let Some(device) = &self.device {
            report.setting("computed on", &device.adapter);
        }
    }
}

/// What a result must supply to be an [`Outcome`].
pub(super) trait Parts: Serialize + Sync + Sized {
    /// Whether its report is among its files.
    const HAS_PAGE: bool = true;

    fn own_run(&self) -> &Run;
    fn own_run_mut(&mut self) -> &mut Run;
    fn records(&self) -> Vec<(String, Records<'_>)>;
    fn report(&self) -> Report;

    /// Writes its files that are no tables.
    fn write_others(&self, _output: &Output) -> Result<()> {
        Ok(())
    }

    /// Writes what a job with a destination has written while it ran.
    fn write_streamed(&self, _output: &mut Output) -> Result<()> {
        Ok(())
    }

    /// Ends a job, and saves its result if it has claimed a folder.
    fn conclude(mut self, output: Option<Output>, progress: &dyn crate::Progress) -> Result<Self> {
        let Some(output) = output else {
            self.own_run_mut().reach("total");
            return Ok(self);
        };
        progress.check()?;
        let start = Instant::now();
        write(&self, &output)?;
        let run = self.own_run_mut();
        run.timings.insert("write", start.elapsed().as_secs_f64());
        run.reach("total");
        run.folder = Some(output.folder().into());
        progress.check()?;
        finish(&self, output).map(|()| self)
    }
}

fn write<T: Parts>(result: &T, output: &Output) -> Result<()> {
    let tables = || {
        let tables = result.records();
        tables
            .iter()
            .try_for_each(|(name, table)| output.records(name, table))
    };
    let rest = || {
        if T::HAS_PAGE {
            result.report().write(output)?;
        }
        result.write_others(output)
    };
    let (tables, rest) = rayon::join(tables, rest);
    tables.and(rest)
}

fn finish(result: &impl Parts, output: Output) -> Result<()> {
    output.json("results.json", &result.json())?;
    output.finish()
}

impl<T: Parts> Outcome for T {
    fn run(&self) -> &Run {
        self.own_run()
    }

    fn json(&self) -> serde_json::Value {
        serde_json::to_value(self).expect("a result is plain data")
    }

    fn overview(&self) -> Overview {
        Overview::of(&self.report())
    }

    fn html(&self) -> String {
        self.report().html()
    }

    fn tables(&self) -> Vec<(String, Records<'_>)> {
        self.records()
    }

    fn save(&self, folder: &Path, force: bool) -> Result<()> {
        let mut output = Output::create(folder, force)?.sparing(&self.own_run().inputs)?;
        self.write_streamed(&mut output)?;
        write(self, &output)?;
        finish(self, output)
    }
}

/// The two methods of [`Parts`] that say where a result keeps its [`Run`].
macro_rules! run_in {
    ($($field:ident).+) => {
        fn own_run(&self) -> &$crate::jobs::outcome::Run {
            &self.$($field).+
        }

        fn own_run_mut(&mut self) -> &mut $crate::jobs::outcome::Run {
            &mut self.$($field).+
        }
    };
}
pub(super) use run_in;
