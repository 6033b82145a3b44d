//! The GPUs that there are, their self-check, and the means to test and tune one.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Serialize;

pub use crate::backend::Task;
pub use crate::backend::gpu::check::{Outcome, Record, Transfers, Trial, Verdict};

use super::Engine;
use super::options::options;
use crate::Result;
use crate::backend::cpu::Cpu;
use crate::backend::gpu::check::{cache_folder, examine, try_options};
use crate::backend::gpu::{self, Found, Gpu, Options, Sources};
use crate::backend::{Adapter, Backend};

options! {
    /// Which devices are listed, and how.
    pub struct DeviceOptions {
        /// Check and time every variant of every kernel afresh, and remember the fastest right ones
        check: bool,
        /// Only this GPU, by number or part of its name. Fails if there is none
        device: Option<String> = "NAME|INDEX",
    }
}

impl DeviceOptions {
    /// The device that is named, or else the first.
    fn find(&self) -> Result<Found> {
        gpu::find(self.device.as_deref())
    }
}

/// What can compute.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Devices {
    /// The processor, and how many threads it runs.
    pub cpu: String,
    /// In order of preference.
    pub gpus: Vec<Device>,
}

/// One GPU.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Device {
    /// Its number for `--device`.
    pub index: usize,
    /// Such as `discrete` or `software`.
    pub kind: &'static str,
    /// Its name and driver.
    pub adapter: Adapter,
    /// Its free memory, if its driver tells.
    pub free_bytes: Option<u64>,
    /// The variants of the kernels that it can run.
    pub variants: Vec<String>,
    /// Its self-check, if one was asked for.
    pub check: Option<Record>,
    /// The variant that this chose for each kernel, unless all failed.
    pub chosen: Option<IndexMap<&'static str, Option<String>>>,
    /// Whether it has tensor cores that sonolex can use.
    #[serde(skip)]
    pub has_cooperative_matrices: bool,
    /// The file in which its self-check is remembered.
    #[serde(skip)]
    pub remembered: Option<PathBuf>,
}

impl Device {
    fn new(found: &Found, check: Option<Record>) -> Self {
        let variants = found.variants();
        let chosen = |record: &Record| {
            let best = |task: Task| (task.name(), record.best(task).map(|best| best.0.into()));
            IndexMap::from(Task::ALL.map(best))
        };
        let folder = cache_folder().filter(|_| check.is_some());
        Self {
            index: found.index,
            kind: found.kind(),
            adapter: found.describe(),
            free_bytes: found.free_bytes(),
            variants: variants.iter().map(ToString::to_string).collect(),
            chosen: check.as_ref().map(chosen),
            check,
            has_cooperative_matrices: variants.iter().any(|variant| variant.is_cooperative()),
            remembered: folder
                .map(|folder| Record::path(found, &folder))
                .filter(|file| file.exists()),
        }
    }
}

impl Engine<'_> {
    /// Lists the devices, as `sonolex devices` does.
    pub fn devices(&self, options: &DeviceOptions) -> Result<Devices> {
        let chooser = self.chooser();
        chooser.may_have_hardware()?;
        let adapters = match options.device {
            Some(_) => vec![options.find()?],
            None => gpu::adapters(),
        };
        let describe = |found| {
            let check = options.check.then(|| chooser.check(found, true));
            Ok(Device::new(found, check.transpose()?))
        };
        Ok(Devices {
            cpu: Cpu::default().adapter().name,
            gpus: adapters.iter().map(describe).collect::<Result<_>>()?,
        })
    }

    /// Computes on a device with the features of a card of 80 GB that does no arithmetic, so that
    /// the host's share of a job can be timed. Its results mean nothing.
    pub fn null_device(self, with_f64: bool) -> Result<Self> {
        let found = gpu::null();
        let options = Options {
            doubles: with_f64,
            resident_bytes: Some(50_000_000_000),
            ..Options::with_variant(found.variant("cooperative16-128x128")?)
        };
        Ok(self.on(Gpu::open(&found, options)?))
    }
}

/// How many hardware GPUs there are.
pub fn count() -> usize {
    gpu::adapters()
        .iter()
        .filter(|found| !found.is_software())
        .count()
}

/// Times copies to a device and back.
pub fn transfers(which: &DeviceOptions) -> Result<Transfers> {
    let options = Options {
        spot_check_every: 0,
        ..Options::default()
    };
    Transfers::measure(&Gpu::open(&which.find()?, options)?)
}

/// One variant of the kernels on one device. It runs in this process, which a faulty driver can end.
pub struct Variant {
    found: Found,
    options: Options,
}

impl Variant {
    /// The files in the folder `shaders` replace the built-in ones of their names.
    pub fn new(which: &DeviceOptions, name: &str, shaders: Option<&Path>) -> Result<Self> {
        let found = which.find()?;
        let mut options = Options::with_variant(found.variant(name)?);
        if let Some(folder) = shaders {
            options.sources = Sources::read(folder)?;
        }
        Ok(Self { found, options })
    }

    /// Checks and times each kernel.
    pub fn trials(&self) -> Vec<Trial> {
        try_options(&self.found, &self.options)
    }

    /// Runs the longer tests.
    pub fn examine(&self) -> Vec<Verdict> {
        examine(&self.found, &self.options)
    }

    /// Only has the driver compile each shader, whose name `announce` is given first.
    pub fn compile(&self, announce: impl Fn(&str)) -> Result<()> {
        Gpu::open(&self.found, self.options.clone())?.compile_all(announce)
    }
}
