//! `sonolex devices`

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;
use sonolex::devices::{self, Device, DeviceOptions, Outcome, Task, Trial, Variant};

use super::flags::Flags;
use super::terminal::Terminal;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sonolex devices\n  sonolex devices --check --device 0")]
pub struct Args {
    #[command(flatten)]
    flags: Flags<DeviceOptions>,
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
    /// Print how many hardware GPUs there are
    #[arg(long, exclusive = true, help_heading = TUNING)]
    count: bool,
}

const TUNING: &str = "Testing and tuning a card";

impl Args {
    pub fn run(self, terminal: &Terminal) -> Result<()> {
        if let Some(name) = &self.variant {
            return self.try_one(name, terminal);
        } else if self.transfers {
            terminal.print(json!(devices::transfers(&self.flags.0)?));
            return Ok(());
        } else if self.count {
            terminal.print(devices::count());
            return Ok(());
        }
        let found = terminal.engine().devices(&self.flags.0)?;
        if self.json {
            terminal.print(format!("{:#}", json!(found)));
        } else {
            terminal.print(&found.cpu);
            if found.gpus.is_empty() {
                terminal.print("No GPU adapter was found. A card needs its Vulkan driver, except on macOS and Windows.");
            }
            found.gpus.iter().for_each(|device| show(device, terminal));
        }
        for device in &found.gpus {
            let is_sound = device
                .chosen
                .iter()
                .flatten()
                .all(|(_, variant)| variant.is_some());
            let name = &device.adapter.name;
            ensure!(
                is_sound,
                "{name} failed its self-check; `sonolex devices --check` repeats it and shows why"
            );
        }
        Ok(())
    }

    /// A kernel that fails is part of the printed outcome, and no failure of the command.
    fn try_one(&self, name: &str, terminal: &Terminal) -> Result<()> {
        let variant = Variant::new(&self.flags.0, name, self.shaders.as_deref())?;
        if self.compile {
            variant.compile(|name| terminal.print(format!("Compiling {name}")))?;
        } else if self.test {
            terminal.print(json!(variant.examine()));
        } else {
            terminal.print(json!(variant.trials()));
        }
        Ok(())
    }
}

fn show(device: &Device, terminal: &Terminal) {
    let free = device
        .free_bytes
        .map(|bytes| format!("; {} free", bytesize::ByteSize(bytes)));
    terminal.print(format!(
        "GPU {}: {} ({}; {}; {} cooperative matrices{})",
        device.index,
        device.adapter.name,
        device.kind,
        device.adapter.driver.as_deref().unwrap_or_default(),
        if device.has_cooperative_matrices {
            "with"
        } else {
            "no"
        },
        free.unwrap_or_default(),
    ));
    let Some(record) = &device.check else { return };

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
    terminal.print("");
    terminal.table(["GFLOP/s".into()].into_iter().chain(names), rows);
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
    if let Some(file) = &device.remembered {
        terminal.print(format!("Remembered in {}", file.display()));
    }
}
