//! `sonolex study`

use std::path::PathBuf;
use std::time::Instant;

use crate::inspection::Portrait;
use crate::output::Output;
use crate::progress::Progress;
use crate::report::{self, Report};
use crate::shifts::MIN_PAIRS;
use crate::store::{self, Store};
use crate::{Error, Result, extraction};
use serde_json::json;

use super::ahead::Ahead;
use super::common::{EncodingArgs, OutArgs, SeedArgs};
use super::compute::ComputeArgs;
use super::evaluate::{Extras, evaluate};
use super::extract::{CorpusArgs, extract};
use super::isomorphy::{TrialArgs, isomorphy};
use super::learning::ValidationArgs;
use super::results;
use super::sample::SampleArgs;
use super::shifts::shifts;
use super::terminal::Terminal;

/// The subfolder with the features.
const STORE: &str = "store";

#[derive(clap::Parser)]
#[command(after_help = "Examples:\n  \
    sonolex study recordings --vectors vectors.bin --lexicon lexicon.csv --out results\n  \
    sonolex study results/store --vectors other-vectors.bin --folds 5 --out other-results")]
pub struct Args {
    /// A table of tokens, a folder of recordings with alignments, or a store
    #[arg(value_name = "CORPUS|STORE")]
    input: PathBuf,
    #[command(flatten)]
    pub sample: SampleArgs,
    #[command(flatten)]
    out: OutArgs,
    #[command(flatten)]
    pub seed: SeedArgs,
    #[command(flatten)]
    encoding: EncodingArgs,
    #[command(flatten)]
    pub compute: ComputeArgs,
    #[command(flatten, next_help_heading = "Reading a corpus")]
    corpus: CorpusArgs,
    #[command(flatten, next_help_heading = "Analyses")]
    validation: ValidationArgs,
    #[command(flatten)]
    trials: TrialArgs,
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let report = Report::new("From sound to meaning");
    study(
        &args,
        || args.out.claim(args.sample.files().chain([&args.input])),
        report,
        terminal,
    )
}

/// Runs every analysis that the inputs allow. `claim` is called once the flags are known to be good.
pub fn study(
    args: &Args,
    claim: impl FnOnce() -> Result<Output>,
    mut report: Report,
    terminal: &Terminal,
) -> Result<()> {
    let start = Instant::now();
    let (seed, encoding) = (args.seed.get(), args.encoding.get());
    args.validation.split()?;
    let extraction = if store::is_store(&args.input) {
        args.corpus.refuse_for_store()?;
        args.sample.refuse_unused(&args.encoding)?;
        None
    } else {
        Some(
            args.corpus
                .options(args.sample.as_published, seed, encoding)?,
        )
    };
    let compute = &args.compute.open(terminal)?;
    let mut output = claim()?;
    let (store, place, ahead) = match extraction {
        None => (Store::open(&[&args.input])?, args.input.clone(), None),
        Some(extraction) => {
            let (store, ahead) = store_of(args, &extraction, &mut output, terminal)?;
            (store, output.folder().join(STORE), ahead)
        }
    };
    let timings = json!({ "timings": { "store": start.elapsed().as_secs_f64() } });
    let mut sample = match ahead {
        Some(ahead) => args
            .sample
            .narrow(ahead.sample(store, terminal)?, terminal)?,
        None => args.sample.open(
            store,
            encoding,
            seed,
            args.validation.learning.memory.get(),
            terminal,
        )?,
    };
    let options = args
        .validation
        .settle(&mut sample, &args.sample, seed, terminal)?;
    let mut results = args.sample.describe(&sample, options.min_tokens);
    // A new store may still be in a stand-in for its folder.
    results["settings"]["stores"] = json!([place.to_string_lossy()]);
    results::merge(&mut results, timings);
    report::sample::add(&mut report, &sample);
    let rows = sample.tokens.iter().map(|token| token.row as usize);
    let portrait = Portrait::typical(&sample.store, rows, seed)?;
    report::portrait::add(&mut report, &portrait);
    results::merge(&mut results, json!({ "token": portrait }));

    let extras = Extras {
        save_predicted: args.validation.save_predicted,
        new_speakers: true,
    };
    let part = evaluate(
        &sample,
        (&options, extras),
        compute,
        &output,
        &mut report,
        terminal,
    )?;
    results::merge(&mut results, part);

    terminal.print("");
    let trials = args.trials.options(seed, options.learning.memory);
    match isomorphy(&sample, &trials, compute, &mut report, terminal) {
        Ok(part) => results::merge(&mut results, part),
        // Too few words, or too many for the memory, must not cost the user the results above.
        Err(Error::Unusable(why)) => {
            terminal.note(&why);
            report::isomorphy::add_missing(&mut report, &why);
        }
        Err(error) => return Err(error),
    }

    match sample.meanings.paradigms.as_deref() {
        Some(paradigms) if paradigms.pairs.len() >= MIN_PAIRS => {
            terminal.print("");
            let part = shifts(paradigms, seed, compute, &output, &mut report, terminal)?;
            results::merge(&mut results, part);
        }
        _ => report::shifts::add_missing(&mut report, sample.meanings.inflection()),
    }
    results::finish(output, results, report, start, terminal)
}

/// The corpus's store: that of an earlier run if nothing has changed, or else a new one.
fn store_of(
    args: &Args,
    options: &extraction::Options,
    output: &mut Output,
    terminal: &Terminal,
) -> Result<(Store, Option<Ahead>)> {
    let plan = extraction::Plan::new(&args.input, options, terminal)?;
    let reuse = |folder: &std::path::Path| {
        let note = "the corpus and its settings are unchanged, so its features are reused";
        plan.done_in(folder).inspect(|_| terminal.note(note))
    };
    if let Some(store) = reuse(&output.folder().join(STORE)) {
        return Ok((store, None));
    }
    let folder = output.subfolder(STORE)?;
    if let Some(store) = reuse(&folder) {
        return Ok((store, None));
    }
    let store = Output::for_extraction(&folder, output.is_forced())?;
    if !plan.shares_corpus(&folder) {
        store.refuse_finished()?;
    }
    let memory = args.validation.learning.memory.get();
    let sources = args
        .sample
        .sources(args.encoding.get(), args.seed.get(), memory)?;
    let ahead = Ahead::read(plan.corpus(), sources, memory, terminal)?;
    extract(plan, store, terminal)?;
    Ok((Store::open(&[folder])?, Some(ahead)))
}
