//! The command line: a file a command, and the only place that prints.

mod ahead;
mod bench;
mod common;
mod completions;
mod compute;
mod demo;
mod devices;
mod evaluate;
mod export;
mod extract;
mod fit;
mod import;
mod inspect;
mod isomorphy;
mod learning;
mod lexicon;
mod predict;
mod results;
mod sample;
mod shifts;
mod study;
mod terminal;
mod voicing;

use std::process::ExitCode;

use crate::{Error, Result};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use terminal::Terminal;

/// How sound maps onto meaning: from aligned recordings to cross-validated word recognition.
#[derive(Parser)]
#[command(version, after_help = "Example:\n  sonolex demo")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Use this many threads [default: one a core]
    #[arg(long, global = true, value_name = "N", display_order = 900, value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Show no progress
    #[arg(long, short, global = true, display_order = 901)]
    quiet: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run a whole study on a small built-in corpus
    Demo(demo::Args),
    /// Run every analysis on a corpus, and write one report
    Study(study::Args),
    /// Cross-validate word recognition from a store, in each semantic space
    Evaluate(evaluate::Args),
    /// Compare the ways of predicting a plural's vector from its singular's, or any inflected form's from its base
    Shifts(shifts::Args),
    /// Correlate phone and audio distances between words with their semantic distances
    Isomorphy(isomorphy::Args),
    /// Fit a mapping to all of a store's tokens, and save it
    Fit(fit::Args),
    /// Apply a saved mapping to new recordings or words
    Predict(predict::Args),
    /// Model English plural voicing with a phonotactic RNN
    Voicing(voicing::Args),
    /// Turn recordings into a store of C-FBSF features
    Extract(extract::Args),
    /// Summarise a store, or look at one of its tokens
    Inspect(inspect::Args),
    /// Write a store as NumPy and CSV files
    Export(export::Args),
    /// Make a store of n-grams, or from a matrix or an export
    Import(import::Args),
    /// Build an English lexicon of singular-plural pairs from WordNet
    Lexicon(lexicon::Args),
    /// List the devices that can compute
    Devices(devices::Args),
    /// Time a simulated job of the paper's size on the CPU and the GPU
    Bench(bench::Args),
    /// Print a script with which a shell completes commands and flags
    Completions(completions::Args),
}

fn run(cli: Cli) -> Result<()> {
    let threads = cli.threads.map_or(0, usize::from);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build_global();
    pool.map_err(|cause| {
        Error::Unusable(format!("cannot start threads ({cause}); lower --threads"))
    })?;
    let terminal = &Terminal::new(cli.quiet);
    match cli.command {
        Command::Demo(args) => demo::run(args, terminal),
        Command::Study(args) => study::run(args, terminal),
        Command::Bench(args) => bench::run(args, terminal),
        Command::Evaluate(args) => evaluate::run(args, terminal),
        Command::Fit(args) => fit::run(args, terminal),
        Command::Predict(args) => predict::run(args, terminal),
        Command::Shifts(args) => shifts::run(args, terminal),
        Command::Isomorphy(args) => isomorphy::run(args, terminal),
        Command::Voicing(args) => voicing::run(args, terminal),
        Command::Extract(args) => extract::run(args, terminal),
        Command::Inspect(args) => inspect::run(args, terminal),
        Command::Export(args) => export::run(args, terminal),
        Command::Import(args) => import::run(args, terminal),
        Command::Lexicon(args) => lexicon::run(args, terminal),
        Command::Devices(args) => devices::run(args, terminal),
        Command::Completions(args) => completions::run(args, terminal),
    }
}

/// Runs `sonolex evaluate` with these words after it, on a back end that the flags cannot choose.
#[cfg(feature = "internals")]
pub fn evaluate_on(
    words: &[&str],
    open: impl FnOnce() -> Result<crate::backend::Compute<'static>>,
) -> Result<()> {
    let line = ["sonolex", "evaluate"].iter().chain(words);
    let Command::Evaluate(args) = Cli::parse_from(line).command else {
        unreachable!("the command is named above");
    };
    evaluate::run_on(args, |_| open(), &Terminal::new(true))
}

/// The commands and their flags.
pub fn command() -> clap::Command {
    with_whole_examples(Cli::command())
}

/// clap wraps `after_help`, which breaks an example that is copied. It leaves a template alone.
fn with_whole_examples(command: clap::Command) -> clap::Command {
    let usual = "{about-with-newline}\n{usage-heading} {usage}\n\n{all-args}";
    let examples = command.get_after_help().cloned().unwrap_or_default();
    command
        .help_template(format!("{usual}\n\n{examples}"))
        .mut_subcommands(with_whole_examples)
}

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    // SAFETY: no thread has been started.
    unsafe { compute::skip_display_search() };
    let cli = Cli::from_arg_matches(&command().get_matches());
    let Err(error) = run(cli.unwrap_or_else(|error| error.exit())) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {}", terminal::printable(&error.to_string()));
    ExitCode::from(if matches!(error, Error::Usage(_)) {
        2
    } else {
        1
    })
}
