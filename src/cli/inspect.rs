//! `sonolex inspect`

use std::io::Write;
use std::path::PathBuf;
use std::time::Instant;

use crate::corpus::audio::wav_bytes;
use crate::format::{count, list};
use crate::forms::Forms;
use crate::inspection::{self, Contents, Portrait};
use crate::output::Output;
use crate::progress::Progress;
use crate::report::{self, Report};
use crate::store::{LeftOut, Store};
use crate::{Error, Result};
use indexmap::IndexMap;
use serde_json::json;

use super::common::WhereArgs;
use super::results;
use super::terminal::Terminal;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  sonolex inspect store\n  \
                        sonolex inspect store --token apple.wav --out apple")]
pub struct Args {
    /// The store, or several to see as one
    #[arg(required = true, value_name = "STORE")]
    stores: Vec<PathBuf>,
    /// Look at this token: its nearest tokens, and with --out its features and its sound
    #[arg(long, value_name = "ID")]
    token: Option<String>,
    /// Also write a report to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace a finished earlier result
    #[arg(long, requires = "out")]
    force: bool,
    /// The folder of the corpus, if it has moved since it was extracted
    #[arg(long, value_name = "DIR", requires_all = ["token", "out"])]
    recordings: Option<PathBuf>,
    #[command(flatten)]
    chosen: WhereArgs,
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let start = Instant::now();
    let output = args
        .out
        .map(|out| Output::create(out, args.force)?.sparing(&args.stores))
        .transpose()?;
    let store = Store::open_parts(&args.stores)?.choose(&args.chosen.conditions, terminal)?;
    let idle = args.recordings.is_some() && !store.forms().is_cfbsf();
    Error::refuse_idle([("--recordings", idle)], &store.forms().to_string())?;
    let token = args
        .token
        .map(|id| inspection::find(&store, &id))
        .transpose()?;
    let portrait = token.map(|token| Portrait::of(&store, token, args.recordings.as_deref()));
    let (portrait, contents) = (portrait.transpose()?, Contents::of(&store));
    match &portrait {
        Some(portrait) => print_nearest(portrait, terminal),
        None => print_contents(&store, &contents, terminal),
    }
    let Some(output) = output else {
        return Ok(());
    };
    let mut report = Report::new("What the store holds");
    report::sample::left_out(&mut report, store.left_out());
    report::sample::forms(&mut report, store.forms());
    LeftOut::write(store.left_out(), &output)?;
    if let Some(portrait) = &portrait {
        report::portrait::add(&mut report, portrait);
        match &portrait.sound {
            Ok(sound) => output.write("clip.wav", |file| {
                file.write_all(&wav_bytes(&sound.samples))
            })?,
            Err(_) if !portrait.is_cfbsf => {}
            Err(why) => terminal.note(&format!("no clip is written, as {why}; see --recordings")),
        }
    }
    report::contents::add(&mut report, &contents);
    let counts = json!({ "tokens": contents.tokens, "words": contents.words.len() });
    let results = json!({ "settings": store.forms().settings(), "counts": counts, "store": contents, "token": portrait });
    results::finish(output, results, report, start, terminal)
}

fn print_contents(store: &Store, contents: &Contents, terminal: &Terminal) {
    let line = |name: &str, value: String| terminal.print(format!("{name:<10}{value}"));
    let commonest = |counts: &IndexMap<String, usize>| {
        let all: Vec<_> = counts
            .iter()
            .map(|(name, &n)| format!("{name} ({})", count(n)))
            .collect();
        format!("{}: {}", count(all.len()), list(&all, 6))
    };
    line("tokens", count(contents.tokens));
    line("words", commonest(&contents.words));
    if !contents.speakers.is_empty() {
        line("speakers", commonest(&contents.speakers));
    }
    if let Some(seconds) = &contents.durations {
        line(
            "durations",
            format!(
                "{:.2} to {:.2} s, median {:.2} s, {:.1} minutes in all",
                seconds.shortest,
                seconds.longest,
                seconds.median,
                seconds.total / 60.0
            ),
        );
    }
    let chunks = contents
        .chunks
        .iter()
        .map(|(chunks, &n)| format!("{chunks} ({})", count(n)));
    match store.forms() {
        Forms::Cfbsf { .. } => line("chunks", chunks.collect::<Vec<_>>().join(", ")),
        Forms::Matrix { .. } => line("numbers", format!("float{}", 8 * store.element().size())),
        Forms::Ngrams(ngrams) => line("cues", count(ngrams.cues.len())),
    }
    line(
        "left out",
        match store.left_out() {
            [] => "none".into(),
            tokens => LeftOut::summary(tokens),
        },
    );
    line("columns", store.columns().join(", "));
    line("forms", store.forms().to_string());
}

fn print_nearest(portrait: &Portrait, terminal: &Terminal) {
    if !portrait.cues.is_empty() {
        terminal.print(format!("Cues: {}", portrait.cues.join(", ")));
    }
    terminal.print(format!(
        "The nearest tokens to {} ({}):",
        portrait.token, portrait.word
    ));
    let rows = portrait.nearest.iter().map(|other| {
        let mut row = vec![other.token.clone(), other.word.clone()];
        row.extend(portrait.is_cfbsf.then(|| other.chunks.to_string()));
        row.push(format!("{:.*}", portrait.decimals(), other.distance));
        row
    });
    let mut header = vec!["token", "word"];
    header.extend(portrait.is_cfbsf.then_some("chunks"));
    header.push("distance");
    terminal.table(&header, &rows.collect::<Vec<_>>());
}
