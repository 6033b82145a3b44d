//! `sonolex devices`

use std::path::PathBuf;

use crate::Result;
use crate::backend::cpu::Cpu;
use crate::backend::gpu::check::{
    Outcome, Record, Transfers, Trial, cache_folder, examine, try_options,
};
use crate::backend::gpu::{self, Found, Gpu, Options, Sources};
use crate::backend::{Backend, Task};
use serde_json::json;

use super::compute::self_check;
use super::terminal::Terminal;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sonolex devices\n  sonolex devices --check --device 0")]
pub struct Args {
    /// Check and time every variant of every kernel afresh, and remember the fastest right ones
    #[arg(long)]
    check: bool,
    /// Only this GPU, by number or part of its name. Fails if there is none
    #[arg(long, value_name = "NAME|INDEX")]
    device: Option<String>,
    /// Print JSON instead of tables
    #[arg(long)]
    json: bool,
    /// Check and time only this variant, in this process, and print JSON
    #[arg(long = "try", value_name = "VARIANT", conflicts_with_all = ["check", "json"], help_heading = TUNING)]
    variant: Option<String>,
    /// Run the longer kernel tests on it instead
    #[arg(long, requires = "variant", help_heading = TUNING)]
    test: bool,
    /// Only have the driver compile its shaders
    #[arg(long, requires = "variant", conflicts_with = "test", help_heading = TUNING)]
    compile: bool,
    /// Replace built-in shaders with the files of the same names in this folder
    #[arg(long, requires = "variant", value_name = "DIR", help_heading = TUNING)]
    shaders: Option<PathBuf>,
    /// Time copies to the device and back, and print JSON
    #[arg(long, conflicts_with_all = ["check", "json", "variant"], help_heading = TUNING)]
    transfers: bool,
}

const TUNING: &str = "Testing and tuning a card";

/// A kernel that fails is part of the printed outcome, and no failure of the command.
fn try_one(args: &Args, name: &str, terminal: &Terminal) -> Result<()> {
    let found = gpu::find(args.device.as_deref())?;
    let mut options = Options::with_variant(found.variant(name)?);
    if let Some(folder) = &args.shaders {
        options.sources = Sources::read(folder)?;
    }
    if args.compile {
        return Gpu::open(&found, options)?
            .compile_all(|name| terminal.print(format!("Compiling {name}")));
    }
    terminal.print(if args.test {
        json!(examine(&found, &options))
    } else {
        json!(try_options(&found, &options))
    });
    Ok(())
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let wish = args.device.as_deref();
    if let Some(name) = &args.variant {
        return try_one(&args, name, terminal);
    }
    if args.transfers {
        let options = Options {
            spot_check_every: 0,
            ..Options::default()
        };
        let gpu = Gpu::open(&gpu::find(wish)?, options)?;
        terminal.print(json!(Transfers::measure(&gpu)?));
        return Ok(());
    }
    let adapters = match wish {
        Some(_) => vec![gpu::find(wish)?],
        None => gpu::adapters(),
    };
    let check = |found| {
        args.check
            .then(|| self_check(found, true, terminal))
            .transpose()
    };
    let records = adapters.iter().map(check).collect::<Result<Vec<_>>>()?;
    let devices = || adapters.iter().zip(&records);

    let cpu = Cpu::default().adapter().name;
    if args.json {
        let gpus: Vec<_> = devices()
            .map(|(found, record)| as_json(found, record))
            .collect();
        terminal.print(format!("{:#}", json!({ "cpu": cpu, "gpus": gpus })));
    } else {
        terminal.print(cpu);
        if adapters.is_empty() {
            terminal.print("No GPU adapter was found. A card needs its Vulkan driver, except on macOS and Windows.");
        }
        devices().for_each(|(found, record)| show(found, record.as_ref(), terminal));
    }
    // A device without any sound variant fails the command.
    devices().try_for_each(|(found, record)| {
        record
            .iter()
            .try_for_each(|one| one.options(found).map(drop))
    })
}

fn as_json(found: &Found, record: &Option<Record>) -> serde_json::Value {
    let variants: Vec<_> = found.variants().iter().map(ToString::to_string).collect();
    let chosen = |record: &Record| {
        let best = |task: Task| {
            (
                task.name().into(),
                json!(record.best(task).map(|best| best.0)),
            )
        };
        serde_json::Map::from_iter(Task::ALL.map(best))
    };
    json!({
        "index": found.index,
        "kind": found.kind(),
        "adapter": found.describe(),
        "free_bytes": found.free_bytes(),
        "variants": variants,
        "check": record,
        "chosen": record.as_ref().map(chosen),
    })
}

fn show(found: &Found, record: Option<&Record>, terminal: &Terminal) {
    let (adapter, variants) = (found.describe(), found.variants());
    let free = found
        .free_bytes()
        .map(|bytes| format!("; {} free", bytesize::ByteSize(bytes)));
    let tensor_cores = variants.iter().any(|variant| variant.is_cooperative());
    terminal.print(format!(
        "GPU {}: {} ({}; {}; {} cooperative matrices{})",
        found.index,
        adapter.name,
        found.kind(),
        adapter.driver.unwrap_or_default(),
        if tensor_cores { "with" } else { "no" },
        free.unwrap_or_default(),
    ));
    let Some(record) = record else { return };

    let threads = rayon::current_num_threads();
    let cell = |trial: &Trial| match trial.outcome {
        Outcome::Failed(_) => "failed  ".into(),
        Outcome::Gflops(rate) => {
            let chosen = record
                .best(trial.task)
                .is_some_and(|best| best.0 == trial.variant);
            format!("{rate:.1} {}", if chosen { '*' } else { ' ' })
        }
    };
    let row = |trials: &[Trial]| {
        [
            vec![trials[0].variant.clone()],
            trials.iter().map(cell).collect(),
        ]
        .concat()
    };
    let variants = record.trials.chunk_by(|a, b| a.variant == b.variant);
    let mut rows: Vec<_> = variants
        .filter(|trials| trials[0].task != Task::Solve)
        .map(row)
        .collect();
    let cpu =
        (record.cpu_gflops_a_thread.iter()).map(|rate| format!("{:.1}  ", rate * threads as f64));
    rows.push(std::iter::once("CPU back end".into()).chain(cpu).collect());
    let names = Task::ALL.map(|task| format!("{}  ", task.name()));
    let header: Vec<&str> = std::iter::once("GFLOP/s")
        .chain(names.iter().map(String::as_str))
        .collect();
    terminal.print("");
    terminal.table(&header, &rows);
    terminal.print("\nEvery variant with a speed gave the CPU's numbers. * marks those chosen.");
    terminal.print(match record.best(Task::Solve) {
        Some((_, rate)) if record.solves_faster(threads) => {
            format!("It solves in f64 at {rate:.1} GFLOP/s, so it keeps the folds' sums and solves them.")
        }
        Some((_, rate)) => format!("It solves in f64 at only {rate:.1} GFLOP/s, so the CPU solves."),
        None => "It has no f64 to use, so the CPU solves.".into(),
    });
    for Trial {
        task,
        variant,
        outcome,
    } in &record.trials
    {
        if let Outcome::Failed(cause) = outcome {
            terminal.print(format!(
                "{variant} is never used. In {}: {cause}.",
                task.name()
            ));
        }
    }
    if record.software {
        terminal.print("These are an emulator's speeds, and say nothing of any GPU.");
    }
    terminal.print(match record.objection(threads) {
        Some(objection) => format!("--backend auto does not take this device: {objection}."),
        None => format!(
            "--backend auto can take this device: its kernels have {:.1} times the CPU's speed.",
            record.speed_up(threads).unwrap_or_default()
        ),
    });
    let file = cache_folder().map(|folder| Record::path(found, &folder));
    if let Some(file) = file.filter(|file| file.exists()) {
        terminal.print(format!("Remembered in {}", file.display()));
    }
}
