//! The back end of a run, and what happens when its GPU fails.

use std::sync::Arc;

use parking_lot::Mutex;

use super::cpu::Cpu;
use super::{Adapter, Backend, Processor, Usage};
use crate::base::progress::Progress;
use crate::{Error, Result};

/// Runs the computing steps of a job, one after another.
pub struct Compute<'a> {
    state: Mutex<State>,
    /// Hears of a change to the CPU. Without it there is none.
    fallback: Option<&'a dyn Progress>,
}

struct State {
    backend: Arc<dyn Backend>,
    failure: Option<String>,
}

impl<'a> Compute<'a> {
    /// Computes on `backend`, whose failure is an error.
    pub fn only(backend: Arc<dyn Backend>) -> Self {
        Self {
            state: Mutex::new(State {
                backend,
                failure: None,
            }),
            fallback: None,
        }
    }

    /// Computes on `backend` until it fails, and on the CPU from then on.
    #[cfg_attr(not(feature = "gpu"), expect(dead_code))]
    pub fn preferring(backend: Arc<dyn Backend>, progress: &'a dyn Progress) -> Self {
        Self {
            fallback: Some(progress),
            ..Self::only(backend)
        }
    }

    /// Runs one step. If the CPU takes over, `step` is called again, so it must keep nothing from
    /// an attempt that failed.
    pub fn run<T>(&self, mut step: impl FnMut(&dyn Backend) -> Result<T>) -> Result<T> {
        let backend = self.state.lock().backend.clone();
        let cause = match step(&*backend) {
            Err(Error::Device(cause)) if backend.adapter().backend == Processor::Gpu => cause,
            outcome => return outcome,
        };
        let failure = format!("{} failed: {cause}", backend.adapter().name);
        let Some(progress) = self.fallback else {
            return Err(Error::Device(format!(
                "{failure}. Run again with --backend cpu, or with --backend auto, which changes to \
                 the CPU by itself. `sonolex devices --check` tests the GPU"
            )));
        };
        progress.note(&format!(
            "{failure}. This step starts again on the CPU, which finishes the run"
        ));
        // The device's buffers take host memory too.
        drop(backend);
        *self.state.lock() = State {
            backend: Arc::new(Cpu::default()),
            failure: Some(failure),
        };
        self.run(step)
    }

    /// The device that finished the last step.
    pub fn adapter(&self) -> Adapter {
        let state = self.state.lock();
        Adapter {
            after_failure: state.failure.clone(),
            ..state.backend.adapter()
        }
    }

    /// What the GPU has done, if it finished the last step.
    pub fn usage(&self) -> Option<Usage> {
        self.state.lock().backend.usage()
    }
}
