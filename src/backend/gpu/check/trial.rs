//! Trying one variant on a device.

use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::backend::gpu::{Found, Gpu, Options, Variant};
use crate::backend::task::{AWKWARD, Size, noise};
use crate::backend::{Backend, Shape, Task, Values};
use crate::base::progress::Progress;

/// How one variant of one kernel fared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// The kernel.
    pub task: Task,
    /// The variant's name.
    pub variant: String,
    /// Its speed, or why it must not be used.
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// The result of a [`Trial`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// The numbers were right, at this many GFLOP/s.
    Gflops(f64),
    /// The numbers were wrong, or the driver failed.
    Failed(String),
}

impl Trial {
    fn new(task: Task, variant: Variant, gflops: Result<f64, String>) -> Self {
        Self {
            task,
            variant: variant.to_string(),
            outcome: gflops.map_or_else(Outcome::Failed, Outcome::Gflops),
        }
    }

    /// Checks and times a kernel in the variant that `gpu` was opened with.
    pub(crate) fn run(gpu: &mut Gpu, task: Task) -> Self {
        let variant = gpu.variant(task);
        gpu.spot_check_every = 1;
        let gflops = check(gpu, task).and_then(|()| {
            // The first timed call is checked as well, at full size.
            gpu.spot_check_every = 0;
            gpu.calls = Default::default();
            task.gflops(gpu)
        });
        Self::new(task, variant, gflops.map_err(|error| error.to_string()))
    }
}

/// Tries every kernel of a variant in this process, which a faulty driver can bring down.
pub fn try_variant(found: &Found, variant: Variant) -> Vec<Trial> {
    try_options(found, &Options::with_variant(variant))
}

/// The same, with other shaders or limits.
pub fn try_options(found: &Found, options: &Options) -> Vec<Trial> {
    let open = || Gpu::open(found, options.clone());
    let mut gpu = open();
    let trial = |task| {
        // A failure spoils the open device, and would be blamed on the next kernel too.
        if gpu.as_ref().is_ok_and(|gpu| gpu.queue.healthy().is_err()) {
            gpu = open();
        }
        match &mut gpu {
            Ok(gpu) => Trial::run(gpu, task),
            Err(error) => Trial::new(task, options.variants[0], Err(error.to_string())),
        }
    };
    options.variants[0]
        .tasks()
        .iter()
        .copied()
        .map(trial)
        .collect()
}

/// Runs a program whose last line of output is the JSON of [`try_variant`]. If it crashes or
/// outlasts `patience`, every kernel of the variant has failed.
pub fn try_in_child(
    program: &mut Command,
    variant: Variant,
    patience: Duration,
    progress: &dyn Progress,
) -> Result<Vec<Trial>> {
    let trials = super::ask(program, patience, progress)?;
    Ok(trials.unwrap_or_else(|cause| {
        let failed = |&task| Trial::new(task, variant, Err(cause.clone()));
        variant.tasks().iter().map(failed).collect()
    }))
}

/// Spot checks read their inputs back from the device, so the way there and back is checked first.
fn check(gpu: &Gpu, task: Task) -> Result<()> {
    let shape = Shape {
        rows: AWKWARD.rows,
        columns: AWKWARD.width,
    };
    let values = noise(shape.rows * shape.columns);
    if gpu.download(vec![gpu.upload(Values::Single(&values), shape)?])?[0] != values {
        return Err(gpu.queue.fail("changed values that it only had to copy"));
    }
    for half in [true, false] {
        let close = !half;
        exercise(
            gpu,
            task,
            Size {
                half,
                close,
                ..AWKWARD
            },
        )?;
    }
    Ok(())
}

/// Checks a kernel at one size, given a spot check at every call.
pub(super) fn exercise(gpu: &Gpu, task: Task, size: Size) -> Result<()> {
    if task == Task::Solve {
        return super::doubles::check(gpu, size);
    }
    let workload = task.workload(gpu, size)?;
    // A workload takes its operands from three places.
    (0..3).try_for_each(|call| (workload.call)(call).map(drop))
}
