//! `sonolex isomorphy`

use std::path::PathBuf;
use std::time::Instant;

use crate::backend::Compute;
use crate::format::fixed;
use crate::isomorphy::{self, Isomorphy, Options, Verdict};
use crate::memory::Budget;
use crate::report::{self, Report};
use crate::sample::Sample;
use crate::store::Store;
use crate::{Error, Result};
use serde_json::{Value, json};

use super::common::{EncodingArgs, MemoryArgs, OutArgs, SeedArgs};
use super::compute::ComputeArgs;
use super::results;
use super::sample::SampleArgs;
use super::terminal::Terminal;

/// No folds have to be filled, so one token is enough for a word.
const MIN_TOKENS: usize = 1;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  sonolex isomorphy store --vectors vectors.bin --lexicon lexicon.csv --out isomorphy",
    mut_arg("min_tokens", |arg| arg.help("Leave out words with fewer tokens [default: 1]")),
    mut_arg("as_published", |arg| arg.help("The paper's settings: random frames, and inflected forms predicted with their own pairs")),
    mut_arg("memory", |arg| arg.help("The most memory to use, such as 2G; less memory means fewer trials at a time [default: what the job can use, within the machine's or the batch job's limit]"))
)]
pub struct Args {
    /// Stores that `extract` or `import` made
    #[arg(required = true, value_name = "STORE")]
    stores: Vec<PathBuf>,
    #[command(flatten)]
    sample: SampleArgs,
    #[command(flatten)]
    out: OutArgs,
    #[command(flatten)]
    trials: TrialArgs,
    #[command(flatten)]
    memory: MemoryArgs,
    #[command(flatten)]
    seed: SeedArgs,
    #[command(flatten)]
    encoding: EncodingArgs,
    #[command(flatten)]
    compute: ComputeArgs,
}

/// The flags of the isomorphy analysis.
#[derive(clap::Args)]
pub struct TrialArgs {
    /// How often one token of each word is drawn for the audio distances
    #[arg(long, default_value_t = 1000, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    trials: u32,
}

impl TrialArgs {
    pub fn options(&self, seed: u64, memory: Budget) -> Options {
        Options {
            trials: self.trials as usize,
            seed,
            memory,
            ..Options::default()
        }
    }
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let start = Instant::now();
    args.sample.refuse_unused(&args.encoding)?;
    let options = args.trials.options(args.seed.get(), args.memory.get());
    let output = args
        .out
        .claim(args.stores.iter().chain(args.sample.files()))?;
    let compute = args.compute.open(terminal)?;
    let opened = start.elapsed();
    let store = Store::open(&args.stores)?;
    let idle =
        args.sample.as_published && args.sample.lexicon.is_none() && !store.forms().is_cfbsf();
    Error::refuse_idle([("--as-published", idle)], "these forms and no --lexicon")?;
    let sample = args.sample.load(
        store,
        MIN_TOKENS,
        args.encoding.get(),
        options.seed,
        options.memory,
        terminal,
    )?;
    sample.write(&output)?;
    let mut report = Report::new("Do words that sound alike mean alike?");
    report::sample::add(&mut report, &sample);
    let mut results = args.sample.describe(&sample, MIN_TOKENS);
    results::merge(&mut results, results::started(start, opened));
    results::merge(
        &mut results,
        isomorphy(&sample, &options, &compute, &mut report, terminal)?,
    );
    results::finish(output, results, report, start, terminal)
}

/// Runs the analysis, adds the report's section and prints the correlations. Returns its part of
/// `results.json`.
pub fn isomorphy(
    sample: &Sample,
    options: &Options,
    compute: &Compute,
    report: &mut Report,
    terminal: &Terminal,
) -> Result<Value> {
    let start = Instant::now();
    let found = compute.run(|backend| isomorphy::analyse(sample, backend, options, terminal))?;
    report::isomorphy::add(report, &found);
    report.setting("seed", options.seed);
    report.setting("computed on", compute.adapter());
    print_links(&found, terminal);
    let effort = found.details.effort;
    let mut part = json!({
        "settings": options,
        "verdicts": { "isomorphy": found.verdicts },
        "adapter": compute.adapter(),
        "gpu": compute.usage(),
        "timings": {
            "isomorphy": start.elapsed().as_secs_f64(),
            "isomorphy_trials": effort.trials,
            "isomorphy_mantel": effort.mantel,
            "isomorphy_token_pairs": effort.token_pairs,
        },
    });
    results::merge(&mut part, json!(found));
    Ok(part)
}

fn print_links(found: &Isomorphy, terminal: &Terminal) {
    let cells = |r: Option<f64>, verdict: Option<Verdict>| {
        let figures = [
            r,
            verdict.map(|it| it.partial_r),
            verdict.map(|it| it.holm_p),
        ];
        figures.map(|x| fixed(x.unwrap_or(f64::NAN), 3))
    };
    let verdicts = found.verdicts.values().map(Some).chain([None]);
    let names = found.spaces.keys().map(String::as_str).chain(["shuffled"]);
    let links = found.spaces.values().chain([&found.details.shuffled]);
    let rows = names
        .zip(links)
        .zip(verdicts)
        .map(|((name, link), verdicts)| {
            let phones = cells(
                link.phones.map(|it| it.r),
                verdicts.and_then(|it| it.phones),
            );
            let audio = cells(Some(link.audio.mean_r), verdicts.map(|it| it.audio));
            [name.into()]
                .into_iter()
                .chain(phones)
                .chain(audio)
                .collect()
        });
    let form = format!("{} r", found.details.form);
    let header = [
        "space",
        "phone r",
        "partial r",
        "Holm p",
        &form,
        "partial r",
        "Holm p",
    ];
    terminal.table(&header, &rows.collect::<Vec<_>>());
}
