//! `sonolex bench`

use anyhow::Result;
use sonolex::results::{Stages, Timing};
use sonolex::{BenchOptions, Benchmark, Resources};

use super::flags::Flags;
use super::terminal::Terminal;

#[derive(clap::Args)]
#[command(
    after_help = "The CPU is always timed, and beside it the GPU that --backend picks, if any.\n\n\
                        Example:\n  sonolex bench --tokens 75000"
)]
#[command(mut_arg("no_run", |flag| flag.conflicts_with_all(["backend", "device", "memory"])))]
pub struct Args {
    #[command(flatten)]
    flags: Flags<(BenchOptions, Resources)>,
}

impl Args {
    pub fn run(self, terminal: &Terminal) -> Result<()> {
        let Flags((options, resources)) = self.flags;
        let benchmark = terminal.engine().using(&resources)?.bench(&options)?;
        if !benchmark.runs.is_empty() {
            print(&benchmark, terminal);
        }
        Ok(())
    }
}

fn print(benchmark: &Benchmark, terminal: &Terminal) {
    let Benchmark {
        tokens,
        words,
        runs,
        ..
    } = benchmark;
    terminal.print(format!(
        "{tokens} simulated tokens, {words} words, 3 spaces, 10 folds"
    ));
    for Timing { adapter, .. } in runs {
        let caution = if adapter.software {
            " (software: its speed says nothing about a GPU)"
        } else {
            ""
        };
        terminal.print(format!("{}: {}{caution}", adapter.backend, adapter.name));
    }
    let row = |name: &str, cells: &dyn Fn(&Timing) -> [String; 2]| {
        [name.into()]
            .into_iter()
            .chain(runs.iter().flat_map(cells))
            .collect::<Vec<String>>()
    };
    let stage = |name, of: fn(&Stages) -> f64| {
        row(name, &|run| {
            let seconds = of(&run.effort.seconds);
            let operations = of(&run.effort.operations);
            let rate = if operations > 0.0 {
                format!("{:.0}", operations / seconds / 1e9)
            } else {
                String::new()
            };
            [format!("{seconds:.2}"), rate]
        })
    };
    let share = |share: f64| [format!("{:.2}%", 100.0 * share), String::new()];
    let header = row("", &|run| {
        [format!("{} s", run.adapter.backend), "GFLOP/s".into()]
    });
    let rows = [
        stage("prepare", |stages| stages.prepare),
        stage("CᵀC and CᵀS", |stages| stages.statistics),
        stage("solve, in f64", |stages| stages.solve),
        stage("Ŝ = CF and search", |stages| stages.score),
        row("in all", &|run| {
            [format!("{:.2}", run.total_seconds), String::new()]
        }),
        row("held-out top-1", &|run| share(run.test_top1)),
        row("same as the CPU", &|run| share(run.agreement)),
    ];
    let kernels = runs[0].kernel_gflops.keys().map(|task| {
        row(&format!("{task} kernel alone"), &|run| {
            [String::new(), format!("{:.0}", run.kernel_gflops[task])]
        })
    });
    terminal.print("");
    terminal.table(header, rows.into_iter().chain(kernels));
    terminal.print(
        "\nRates count the unscreened arithmetic, so the CPU's scoring may exceed its peak.",
    );
    if runs.len() == 1 {
        terminal.print("No GPU was timed. --backend gpu takes any that `sonolex devices` lists.");
    }
}
