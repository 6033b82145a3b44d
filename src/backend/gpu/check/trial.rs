//! Trying one variant on a device.

use std::fs::File;
use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::backend::gpu::{Found, Gpu, Options, Variant};
use crate::backend::task::{AWKWARD, Size, noise};
use crate::backend::{Backend, Shape, Task, Values};
use crate::{Error, Result};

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
    pub fn run(gpu: &mut Gpu, task: Task) -> Self {
        let variant = gpu.variant(task);
        gpu.spot_check_every = 1;
        let gflops = check(gpu, task).and_then(|()| {
            // The first timed call is checked as well, at full size.
            (gpu.spot_check_every, gpu.calls) = (0, Default::default());
            task.gflops(gpu)
        });
        // What went wrong, without the advice to users that follows it.
        let cause = |error: Error| error.to_string();
        Self::new(task, variant, gflops.map_err(cause))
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
) -> Result<Vec<Trial>> {
    let trials = run_child(program, patience).map_err(|cause| {
        Error::Device(format!(
            "cannot start the GPU's self-check ({cause}); use --backend cpu"
        ))
    })?;
    Ok(trials.unwrap_or_else(|cause| {
        let failed = |&task| Trial::new(task, variant, Err(cause.clone()));
        variant.tasks().iter().map(failed).collect()
    }))
}

fn run_child(
    program: &mut Command,
    patience: Duration,
) -> std::io::Result<Result<Vec<Trial>, String>> {
    // A file, unlike a pipe, cannot fill up with a driver's chatter while this thread waits.
    let mut output = tempfile::tempfile()?;
    let mut errors = tempfile::tempfile()?;
    let program = program.stdin(Stdio::null()).stderr(errors.try_clone()?);
    let mut child = program.stdout(output.try_clone()?).spawn()?;
    let start = Instant::now();
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if start.elapsed() > patience {
            child.kill()?;
            // A process stuck in its driver may never end, so nothing waits for it.
            return Ok(Err(format!("the driver hung for {} s", patience.as_secs())));
        }
        std::thread::sleep(Duration::from_millis(5));
    };
    let trials = text_of(&mut output)?
        .lines()
        .rev()
        .find_map(|line| serde_json::from_str(line).ok());
    let errors = text_of(&mut errors)?;
    let last_words = errors.trim().lines().last();
    let last_words = last_words.map_or(String::new(), |line| format!(": {line}"));
    Ok(trials
        .filter(|_| status.success())
        .ok_or(format!("the driver crashed ({status}){last_words}")))
}

fn text_of(file: &mut File) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into())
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
