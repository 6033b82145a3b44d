//! `sonolex evaluate`

use std::path::PathBuf;
use std::time::Instant;

use crate::Result;
use crate::backend::Compute;
use crate::output::Output;
use crate::recognition::analysis::Analysis;
use crate::recognition::{self, Evaluation, Options, Scores, SpaceScores};
use crate::report::recognition::Recognition;
use crate::report::{self, Report};
use crate::sample::Sample;
use crate::store::Store;
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::common::{EncodingArgs, OutArgs, SeedArgs};
use super::compute::ComputeArgs;
use super::learning::ValidationArgs;
use super::results;
use super::sample::SampleArgs;
use super::terminal::Terminal;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  sonolex evaluate store --vectors vectors.bin --lexicon lexicon.csv --out results"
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
    seed: SeedArgs,
    #[command(flatten)]
    encoding: EncodingArgs,
    #[command(flatten)]
    compute: ComputeArgs,
    #[command(flatten, next_help_heading = "Fitting and testing")]
    validation: ValidationArgs,
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let start = Instant::now();
    args.sample.refuse_unused(&args.encoding)?;
    args.validation.split()?;
    let output = args
        .out
        .claim(args.stores.iter().chain(args.sample.files()))?;
    let compute = args.compute.open(terminal)?;
    let store = Store::open(&args.stores)?;
    let (encoding, seed) = (args.encoding.get(), args.seed.get());
    let memory = args.validation.learning.memory.get();
    let mut sample = args.sample.open(store, encoding, seed, memory, terminal)?;
    let options = args
        .validation
        .settle(&mut sample, &args.sample, seed, terminal)?;
    let mut report = Report::new("Recognising words from their form");
    report::sample::add(&mut report, &sample);
    let mut results = args.sample.describe(&sample, options.min_tokens);
    let flags = (&options, args.validation.save_predicted);
    let part = evaluate(&sample, flags, &compute, &output, &mut report, terminal)?;
    results::merge(&mut results, part);
    results::finish(output, results, report, start, terminal)
}

/// Cross-validates, writes the data files, adds the report's sections and prints the scores.
/// Returns its part of `results.json`.
pub fn evaluate(
    sample: &Sample,
    (options, save_predicted): (&Options, bool),
    compute: &Compute,
    output: &Output,
    report: &mut Report,
    terminal: &Terminal,
) -> Result<Value> {
    sample.write(output)?;
    let saved = save_predicted.then_some(output);
    let (evaluation, effort) = compute
        .run(|backend| recognition::cross_validate(sample, options, saved, backend, terminal))?;
    let words = &sample.meanings.words;
    let (written, analysis) = rayon::join(
        || recognition::write_predictions(sample, &evaluation, output),
        || Analysis::new(&sample.meanings, &sample.tokens, &evaluation, options.seed),
    );
    written?;
    report::recognition::add_settings(report, options, &evaluation, &compute.adapter());
    report::recognition::add(
        report,
        Recognition {
            meanings: &sample.meanings,
            evaluation: &evaluation,
            analysis: &analysis,
        },
    );
    let spaces: IndexMap<_, _> = evaluation
        .spaces
        .iter()
        .map(|space| (&space.name, space.scores()))
        .collect();
    print_scores(&spaces, words.len(), terminal);
    Ok(json!({
        "settings": {
            "split": options.split,
            "folds": evaluation.fold_names.len(),
            "ridge": evaluation.ridge(),
            "ridge_auto": !evaluation.ridges[0].curve.is_empty(),
            "weight": options.learning.weight,
            "seed": options.seed,
            "test_only": options.test_only,
            "measures": options.measures,
            "memory": options.learning.memory,
        },
        "folds": folds(&evaluation),
        "adapter": compute.adapter(),
        "solver": { "columns": effort.columns, "precision": effort.precision, "rounding_error": effort.rounding_error },
        "timings": effort.seconds,
        "spaces": spaces,
        "analysis": analysis,
    }))
}

/// Each fold's name, size and ridge.
fn folds(evaluation: &Evaluation) -> Vec<Value> {
    let folds = evaluation.fold_names.iter().zip(&evaluation.ridges);
    let folds = folds.zip(&evaluation.spaces[0].folds);
    let describe = folds.map(|((name, chosen), fold)| {
        json!({ "name": name, "held_out": fold.test.tokens(), "ridge": chosen.ridge, "curve": chosen.curve })
    });
    describe.collect()
}

fn print_scores(spaces: &IndexMap<&String, SpaceScores>, words: usize, terminal: &Terminal) {
    let top = |scores: Option<Scores>, n: usize| match scores {
        Some(scores) if n < words => crate::format::percent(scores.top[n - 1]),
        _ => "-".into(),
    };
    let row = |(name, scores): (&&String, &SpaceScores)| {
        let (train, test) = (scores.mean.train, scores.mean.test);
        vec![
            name.to_string(),
            top(train, 1),
            top(test, 1),
            top(test, 5),
            test.map_or("-".into(), |test| format!("{:.3}", test.weighted_f1)),
        ]
    };
    let header = [
        "space",
        "train top-1",
        "test top-1",
        "test top-5",
        "test F1",
    ];
    terminal.table(&header, &spaces.iter().map(row).collect::<Vec<_>>());
}
