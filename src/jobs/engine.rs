//! Where jobs compute, within how much memory, and who hears of it.

use std::ffi::OsString;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::options::{choices, options, parse};
use super::outcome::Run;
use crate::backend::cpu::Cpu;
use crate::backend::{Backend, Compute};
use crate::base::memory::Budget;
use crate::base::progress::{Progress, Silent};
use crate::{Error, Result};

/// With fewer tokens or pairs than this, the CPU is done before a GPU would be open.
const WORTH_A_GPU: usize = 2000;

/// Where to compute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BackendChoice {
    /// A hardware GPU that passes its self-check and beats the CPU, or else the CPU, which also
    /// takes over if the GPU fails.
    Auto,
    /// The CPU.
    Cpu,
    /// A GPU, even a slow or emulated one.
    Gpu,
}

choices!(BackendChoice { "auto" => Auto, "cpu" => Cpu, "gpu" => Gpu });

options! {
    /// What an [`Engine`] may use.
    pub struct Resources under "Computing" {
        /// Where to compute. auto takes a hardware GPU that passes its self-check and beats the CPU,
        /// which takes over if it fails; gpu takes even a slow or emulated one [default: auto]
        backend: Option<BackendChoice> = "WHICH",
        /// Which GPU: its number in `sonolex devices`, or part of its name
        device: Option<String> = "NAME|INDEX",
        /// The most memory to use, such as 2G; less memory means more passes over the store
        /// [default: what the job can use, within the machine's or the batch job's limit]
        memory: Option<String> = "SIZE",
    }
}

#[derive(Clone)]
enum Choice {
    Only(Arc<dyn Backend>),
    /// A GPU is opened for each job that is worth one. The user may have named it.
    #[cfg(feature = "gpu")]
    Auto(Option<Box<crate::backend::gpu::Found>>),
}

/// Runs the jobs that the commands run, on the CPU or a GPU.
///
/// It borrows nothing unless it is given a borrowed [`Progress`].
#[derive(Clone)]
#[must_use]
pub struct Engine<'a> {
    choice: Choice,
    pub(super) memory: Budget,
    progress: Arc<dyn Progress + Send + 'a>,
    command: Vec<OsString>,
    /// How long a GPU took to check and open, until a job has counted that.
    opening: Arc<Mutex<Duration>>,
}

impl Default for Engine<'_> {
    fn default() -> Self {
        Self {
            choice: Choice::Only(Arc::new(Cpu::default())),
            memory: Budget::default(),
            progress: Arc::new(Silent),
            command: Vec::new(),
            opening: Arc::default(),
        }
    }
}

impl<'a> Engine<'a> {
    /// An engine on the CPU that reports to nobody.
    pub fn new() -> Self {
        Self::default()
    }

    /// Who hears of the progress and of tokens that are left out, and can cancel a job.
    pub fn progress(mut self, progress: impl Progress + Send + 'a) -> Self {
        self.progress = Arc::new(progress);
        self
    }

    /// The most bytes of memory to use, where less means more passes over the store. By default a
    /// job takes what it can use, within the machine's or the batch job's limit.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.memory = Budget::given(bytes);
        self
    }

    /// How to run the `sonolex` command, as a program and its first arguments. Drivers are then
    /// tried there before they are used here, so one that crashes or hangs only fails its check.
    /// Give it before choosing a GPU.
    pub fn command(mut self, words: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.command = words.into_iter().map(Into::into).collect();
        self
    }

    /// Chooses as the command does, which by default is [`BackendChoice::Auto`].
    ///
    /// On first use of a device its kernels are held to the CPU's numbers and timed. The outcome is
    /// kept in the user's cache folder, or in `SONOLEX_CACHE_DIR`.
    ///
    /// # Errors
    ///
    /// [`Error::Device`] if a GPU that is asked for is not there, or fails that check.
    pub fn using(mut self, resources: &Resources) -> Result<Self> {
        if let Some(size) = &resources.memory {
            self = self.memory(parse::<bytesize::ByteSize>("memory", size)?.as_u64());
        }
        let wish = resources.device.as_deref();
        let start = Instant::now();
        self.choice = match resources.backend.unwrap_or(BackendChoice::Auto) {
            BackendChoice::Cpu if wish.is_some() => {
                let problem = "--device picks a GPU, so it has no effect with --backend cpu; drop one of them";
                return Err(Error::Usage(problem.into()));
            }
            #[cfg(feature = "gpu")]
            BackendChoice::Gpu => Choice::Only(Arc::new(self.chooser().open(wish)?)),
            #[cfg(feature = "gpu")]
            BackendChoice::Auto => Choice::Auto(
                wish.map(|wish| self.hardware(wish).map(Box::new))
                    .transpose()?,
            ),
            choice if choice == BackendChoice::Gpu || wish.is_some() => {
                let problem = "sonolex was built without its feature `gpu`; use --backend cpu";
                return Err(Error::Device(problem.into()));
            }
            _ => Choice::Only(Arc::new(Cpu::default())),
        };
        self.opening = Arc::new(start.elapsed().into());
        Ok(self)
    }

    /// Computes on a GPU, even a slow or emulated one: the best, or the `device` of this number in
    /// `sonolex devices` or with this text in its name. If it fails, the CPU does not take over.
    pub fn gpu(self, device: Option<&str>) -> Result<Self> {
        self.using(&Resources {
            backend: Some(BackendChoice::Gpu),
            device: device.map(Into::into),
            memory: None,
        })
    }

    /// The name of the processor or the GPU that computes, or `auto` if that is chosen for each job.
    pub fn device(&self) -> String {
        match &self.choice {
            Choice::Only(backend) => backend.adapter().name,
            #[cfg(feature = "gpu")]
            Choice::Auto(_) => "auto".into(),
        }
    }

    pub(super) fn listener(&self) -> &dyn Progress {
        &*self.progress
    }

    /// The same as [`compute`](Self::compute), which ends the start of a `run`. A GPU that was asked
    /// for was opened before the run began, and the first run counts that time too.
    pub(super) fn start_device(&self, size: usize, run: &mut Run) -> Result<Compute<'_>> {
        let earlier = std::mem::take(&mut *self.opening.lock());
        let start = Instant::now();
        let compute = self.compute(size)?;
        run.timings
            .insert("start_device", (earlier + start.elapsed()).as_secs_f64());
        run.begin_earlier(earlier);
        run.reach("start");
        Ok(compute)
    }

    /// The back end for a job on so many tokens or pairs.
    pub(super) fn compute(&self, size: usize) -> Result<Compute<'_>> {
        let _is_large = size >= WORTH_A_GPU;
        match &self.choice {
            Choice::Only(backend) => Ok(Compute::only(backend.clone())),
            #[cfg(feature = "gpu")]
            Choice::Auto(named) => {
                let wanted = _is_large || named.is_some();
                let gpu = wanted.then(|| self.chooser().worthwhile(named.as_deref()));
                Ok(match gpu.transpose()?.flatten() {
                    Some(gpu) => Compute::preferring(Arc::new(gpu), self.listener()),
                    None => Compute::only(Arc::new(Cpu::default())),
                })
            }
        }
    }
}

#[cfg(feature = "gpu")]
impl Engine<'_> {
    pub(super) fn chooser(&self) -> crate::backend::Chooser<'_> {
        crate::backend::Chooser {
            command: &self.command,
            progress: self.listener(),
        }
    }

    pub(super) fn on(mut self, backend: impl Backend + 'static) -> Self {
        self.choice = Choice::Only(Arc::new(backend));
        self
    }

    fn hardware(&self, wish: &str) -> Result<crate::backend::gpu::Found> {
        let found = self.chooser().find(Some(wish))?;
        if found.is_software() {
            return Err(Error::Usage(format!(
                "--device {wish} is a software adapter, which only --backend gpu takes; add that, or drop --device"
            )));
        }
        Ok(found)
    }
}
