//! `sonolex evaluate`

use std::path::PathBuf;
use std::time::Instant;

use crate::Result;
use crate::backend::Compute;
use crate::format::{count, percent};
use crate::output::Output;
use crate::progress::Progress;
use crate::recognition::analysis::Analysis;
use crate::recognition::{self, Evaluation, NewSpeakers, Options, Scores, SpaceScores};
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
    run_on(args, |choice| choice.open(terminal), terminal)
}

/// The same, on the back end that `open` makes of the user's choice.
pub fn run_on<'a>(
    args: Args,
    open: impl FnOnce(&ComputeArgs) -> Result<Compute<'a>>,
    terminal: &Terminal,
) -> Result<()> {
    let start = Instant::now();
    args.sample.refuse_unused(&args.encoding)?;
    args.validation.split()?;
    let output = args
        .out
        .claim(args.stores.iter().chain(args.sample.files()))?;
    let compute = open(&args.compute)?;
    let opened = start.elapsed();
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
    results::merge(&mut results, results::started(start, opened));
    let extras = Extras {
        save_predicted: args.validation.save_predicted,
        new_speakers: false,
    };
    let part = evaluate(
        &sample,
        (&options, extras),
        &compute,
        &output,
        &mut report,
        terminal,
    )?;
    results::merge(&mut results, part);
    results::finish(output, results, report, start, terminal)
}

/// What is done beside the cross-validation.
#[derive(Clone, Copy)]
pub struct Extras {
    pub save_predicted: bool,
    /// Whether the words are also scored with whole speakers held out.
    pub new_speakers: bool,
}

/// Cross-validates, writes the data files, adds the report's sections and prints the scores.
/// Returns its part of `results.json`.
pub fn evaluate(
    sample: &Sample,
    (options, extras): (&Options, Extras),
    compute: &Compute,
    output: &Output,
    report: &mut Report,
    terminal: &Terminal,
) -> Result<Value> {
    let began = Instant::now();
    sample.write(output)?;
    let mut writing = began.elapsed();
    let saved = extras.save_predicted.then_some(output);
    let (evaluation, effort) = compute
        .run(|backend| recognition::cross_validate(sample, options, saved, backend, terminal))?;
    let words = &sample.meanings.words;
    let began = Instant::now();
    let (written, analysis) = rayon::join(
        || recognition::write_predictions(sample, &evaluation, output),
        || {
            compute.run(|backend| {
                Analysis::new(
                    &sample.meanings,
                    &sample.tokens,
                    &evaluation,
                    options.seed,
                    backend,
                )
            })
        },
    );
    written?;
    let analysis = analysis?;
    writing += began.elapsed();
    let mut timings = json!(effort.seconds);
    timings["write"] = json!(writing.as_secs_f64());
    let by_speaker =
        || compute.run(|backend| NewSpeakers::score(sample, options, backend, terminal));
    let new_speakers = extras.new_speakers.then(by_speaker).transpose()?.flatten();
    report::recognition::add_settings(report, options, &evaluation, &compute.adapter(), sample);
    report::recognition::add(
        report,
        Recognition {
            meanings: &sample.meanings,
            evaluation: &evaluation,
            analysis: &analysis,
            centred: sample.centred,
            new_speakers: new_speakers.as_ref(),
        },
    );
    let spaces: IndexMap<_, _> = evaluation
        .spaces
        .iter()
        .map(|space| (&space.name, space.scores()))
        .collect();
    print_scores(&spaces, words.len(), terminal);
    print_remarks(&analysis, new_speakers.as_ref(), terminal);
    Ok(json!({
        "settings": {
            "split": options.split,
            "folds": evaluation.fold_names.len(),
            "ridge": evaluation.ridge(),
            "ridges": Vec::from_iter(evaluation.ridges.iter().map(|chosen| chosen.ridge)),
            "ridge_auto": !evaluation.ridges[0].curve.is_empty(),
            "weight": options.learning.weight,
            "intercept": options.learning.has_intercept(sample.store.forms()),
            "seed": options.seed,
            "test_only": options.test_only,
            "measures": options.measures,
            "memory": options.learning.memory,
        },
        "folds": folds(&evaluation),
        "adapter": compute.adapter(),
        "gpu": compute.usage(),
        "solver": { "columns": effort.columns, "method": effort.method, "solved_on_gpu": effort.solved_on_gpu, "precision": effort.precision, "rounding_error": effort.rounding_error },
        "timings": timings,
        "spaces": spaces,
        "new_speakers": new_speakers,
        "analysis": analysis,
        "verdicts": { "theory": analysis.theory },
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
        Some(scores) if n < words => percent(scores.top[n - 1]),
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
            top(scores.centred.map(|centred| centred.test), 1),
        ]
    };
    let header = [
        "space",
        "train top-1",
        "test top-1",
        "test top-5",
        "test F1",
        "centred top-1",
    ];
    terminal.table(&header, &spaces.iter().map(row).collect::<Vec<_>>());
}

/// What a reader of the table must know of the test tokens, and the verdict.
fn print_remarks(analysis: &Analysis, new_speakers: Option<&NewSpeakers>, terminal: &Terminal) {
    let (name, first) = analysis.spaces.first().expect("there is a space");
    if let Some(forms) = first.by_form {
        let unseen = (forms.unseen.tokens > 0)
            .then(|| format!(" and {} on unseen ones", percent(forms.unseen.top[0])));
        terminal.note(&format!(
            "{} of the {} test tokens have the very row of a training token. In {name}, top-1 is {} on \
             these seen forms{}",
            count(forms.seen.tokens),
            count(analysis.tokens),
            percent(forms.seen.top[0]),
            unseen.unwrap_or_default()
        ));
    }
    if let Some(share) = analysis.same_speaker_share.filter(|&share| share > 0.0) {
        let test = new_speakers.and_then(|it| it.spaces[0].mean.test);
        let held_out = test.map_or("--hold-out speaker tests new voices".into(), |test| {
            format!(
                "With speakers held out, top-1 in {name} is {}",
                percent(test.top[0])
            )
        });
        terminal.print(format!(
            "{} of the test tokens have their own speaker's word in training. {held_out}.",
            percent(share)
        ));
    }
    report::recognition::claim(&analysis.theory).inspect(|claim| terminal.print(claim));
}
