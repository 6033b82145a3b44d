//! `sonolex shifts`

use std::path::PathBuf;
use std::time::Instant;

use crate::Result;
use crate::backend::Compute;
use crate::format::{fixed, percent};
use crate::meanings::labels::Labels;
use crate::meanings::{Meanings, Paradigms, Sources};
use crate::output::Output;
use crate::report::{self, Report};
use crate::shifts::{self, Method};
use serde_json::{Value, json};

use super::common::{EncodingArgs, OutArgs, SeedArgs};
use super::compute::ComputeArgs;
use super::results;
use super::sample::{ContrastArgs, column};
use super::terminal::Terminal;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  sonolex shifts --vectors vectors.bin --lexicon lexicon.csv --out shifts\n  \
        sonolex shifts --vectors vectors.bin --lexicon verbs.csv --inflection tense --base present --out past"
)]
pub struct Args {
    /// Word vectors: word2vec, GloVe, fastText or a CSV table, also gzipped
    #[arg(long, value_name = "FILE")]
    vectors: PathBuf,
    /// A table with word, lemma and number (sg, pl), and perhaps class
    #[arg(long, value_name = "FILE")]
    lexicon: PathBuf,
    /// A column of the lexicon that names the meaning of homographs; where it is empty, the spelling does
    #[arg(long, value_name = "COLUMN", value_parser = column)]
    meaning: Option<String>,
    #[command(flatten)]
    contrast: ContrastArgs,
    /// Take the mean of the lexicon's vectors off the real and the predicted ones before they are compared
    #[arg(long, alias = "center")]
    centre: bool,
    #[command(flatten)]
    out: OutArgs,
    #[command(flatten)]
    seed: SeedArgs,
    #[command(flatten)]
    encoding: EncodingArgs,
    #[command(flatten)]
    compute: ComputeArgs,
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let start = Instant::now();
    let output = args.out.claim([&args.vectors, &args.lexicon])?;
    let compute = args.compute.open(terminal)?;
    let sources = Sources {
        lexicon: Some(args.lexicon.clone()),
        meaning: args.meaning.clone(),
        contrast: args.contrast.get()?,
        encoding: args.encoding.get(),
        ..Sources::new(&args.vectors)
    };
    let (mut meanings, _) = Meanings::load(&Labels::default(), &sources, terminal)?;
    if args.centre {
        meanings.centre();
    }
    let paradigms = meanings.paradigms.as_deref().expect("a lexicon was given");
    let [base, inflected] = paradigms.inflection.sides();
    let mut report = Report::new(format!("From {base} to {inflected} meaning"));
    report::shifts::add_inputs(&mut report, &meanings.summary, paradigms);
    if args.centre {
        report.method("The mean of the lexicon's vectors was subtracted from the real and the predicted vectors.");
    }
    let mut results = json!({
        "settings": { "vectors": args.vectors.to_string_lossy(), "lexicon": args.lexicon.to_string_lossy(), "centre": args.centre },
        "meanings": meanings.summary,
    });
    results::merge(
        &mut results,
        shifts(
            paradigms,
            args.seed.get(),
            &compute,
            &output,
            &mut report,
            terminal,
        )?,
    );
    results::finish(output, results, report, start, terminal)
}

/// Scores the methods, writes the predictions, adds the report's section and prints the scores. Returns
/// its part of `results.json`.
pub fn shifts(
    paradigms: &Paradigms,
    seed: u64,
    compute: &Compute,
    output: &Output,
    report: &mut Report,
    terminal: &Terminal,
) -> Result<Value> {
    let start = Instant::now();
    let found =
        compute.run(|backend| shifts::analyse(paradigms, backend, seed, output, terminal))?;
    if !paradigms.left_out.is_empty() {
        let words = crate::format::counted(paradigms.left_out.len(), "word");
        crate::progress::Progress::note(
            terminal,
            &format!(
                "{words} of the lexicon could not be used; {}/left-out.csv says why",
                shifts::folder(paradigms)
            ),
        );
    }
    report::shifts::add(report, paradigms, &found);
    report.setting("seed", seed);
    report.setting("computed on", compute.adapter());
    let row = |(&name, Method { fitted, held_out }): (&&str, &Method)| {
        vec![
            name.into(),
            fixed(fitted.cosine, 3),
            fixed(held_out.cosine, 3),
            percent(fitted.top[&2]),
            percent(held_out.top[&2]),
        ]
    };
    let header = [
        "method",
        "fitted cosine",
        "held out",
        "fitted top-2",
        "held out",
    ];
    terminal.table(&header, &found.methods.iter().map(row).collect::<Vec<_>>());
    let mut part = json!({
        "settings": { "seed": seed },
        "adapter": compute.adapter(),
        "gpu": compute.usage(),
        "timings": { "shifts": start.elapsed().as_secs_f64() },
    });
    results::merge(&mut part, json!(found));
    Ok(part)
}
