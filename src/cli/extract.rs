//! `sonolex extract`

use std::path::PathBuf;

use crate::corpus::{self, ChannelRule};
use crate::extraction::{DEFAULT_MAX_SECONDS, Extracted, Options, Plan};
use crate::format::counted;
use crate::forms::Sampling;
use crate::output::Output;
use crate::progress::Progress;
use crate::store::Shard;
use crate::text::Encoding;
use crate::{Error, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::common::{EncodingArgs, OutArgs, SeedArgs};
use super::terminal::Terminal;

#[derive(clap::Args)]
#[command(
    after_help = "If a run is killed or fills the disk, the same command resumes it.\n\n\
                        Examples:\n  sonolex extract tokens.csv --out store\n  \
                        sonolex extract recordings --alignments aligned --out store"
)]
pub struct Args {
    /// A table with the columns file and word (optionally start, end, channel, token, speaker,
    /// phones), or a folder of recordings with alignments: TextGrids, ELAN, CTM, TIMIT, Buckeye,
    /// HTK, or the files of the Montreal Forced Aligner, Whisper, WhisperX or Gentle
    corpus: PathBuf,
    #[command(flatten)]
    out: OutArgs,
    #[command(flatten)]
    reading: CorpusArgs,
    /// Use the paper's settings: random sampling
    #[arg(long)]
    as_published: bool,
    /// Extract only the Ith of N parts of the recordings, counting from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    seed: SeedArgs,
    #[command(flatten)]
    encoding: EncodingArgs,
}

/// How a corpus is read and turned into rows.
#[derive(clap::Args)]
pub struct CorpusArgs {
    /// The folder with the alignments, if they are not beside the recordings
    #[arg(long, value_name = "DIR")]
    alignments: Option<PathBuf>,
    /// The name or number of the word tier; repeat it for several speakers
    /// [default: words, word, ORT-MAU, ORT or "SPEAKER - words"]
    #[arg(long, value_name = "NAME")]
    tier: Vec<String>,
    /// The channel to use, counting from 1: N for all tokens, SPEAKER=N (repeated), by-tier for
    /// speakers in the order of their tiers, or mix
    #[arg(long, value_name = "WHICH")]
    channel: Vec<ChannelRule>,
    /// Leave out recordings in which Gentle aligned a smaller share of the words (paper: 0.97)
    #[arg(long, value_name = "SHARE", value_parser = number)]
    min_aligned: Option<f64>,
    /// A label that is a word, although it looks like a pause or noise, as Czech sil does; may be
    /// repeated
    #[arg(long, value_name = "LABEL")]
    pub keep_label: Vec<String>,
    /// How 20 of a chunk's frames are chosen [default: even]
    #[arg(long, value_name = "HOW", value_parser = PossibleValuesParser::new(["even", "random"])
        .map(|name| if name == "even" { Sampling::Even } else { Sampling::Random }))]
    pub sampling: Option<Sampling>,
    /// Leave out tokens that last longer [default: 3]
    #[arg(long, value_name = "SECONDS", value_parser = number)]
    max_seconds: Option<f64>,
}

fn number(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .map_err(|_| "write a number with a point, such as 0.9")
}

impl CorpusArgs {
    pub fn options(&self, as_published: bool, seed: u64, encoding: Encoding) -> Result<Options> {
        let sampling = match (self.sampling, as_published) {
            (Some(Sampling::Even), true) => {
                let problem = "--as-published means random sampling; drop it or --sampling even";
                return Err(Error::Usage(problem.into()));
            }
            (_, true) => Sampling::Random,
            (sampling, false) => sampling.unwrap_or_default(),
        };
        let options = Options {
            corpus: corpus::Options {
                alignments: self.alignments.clone(),
                tiers: self.tier.clone(),
                channels: self.channel.clone(),
                min_aligned: self.min_aligned,
                kept_labels: self.keep_label.clone(),
                encoding,
            },
            sampling,
            seed,
            max_seconds: self.max_seconds.unwrap_or(DEFAULT_MAX_SECONDS),
            shard: None,
        };
        options.checked()
    }

    /// For a command that was given a store, where nothing is left to extract.
    pub fn refuse_for_store(&self) -> Result<()> {
        let store = "a store, whose features are already extracted";
        Error::refuse_idle([("--keep-label", !self.keep_label.is_empty())], store)?;
        self.refuse_for(store)
    }

    /// For an `input` that is no recording.
    pub fn refuse_for(&self, input: &str) -> Result<()> {
        let given = [
            ("--alignments", self.alignments.is_some()),
            ("--tier", !self.tier.is_empty()),
            ("--channel", !self.channel.is_empty()),
            ("--min-aligned", self.min_aligned.is_some()),
            ("--sampling", self.sampling.is_some()),
            ("--max-seconds", self.max_seconds.is_some()),
        ];
        Error::refuse_idle(given, input)
    }
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let mut options =
        args.reading
            .options(args.as_published, args.seed.get(), args.encoding.get())?;
    options.shard = args.shard;
    if options.sampling == Sampling::Even {
        Error::refuse_idle([("--seed", args.seed.seed.is_some())], "even sampling")?;
    }
    let out = &args.out.out;
    let output = Output::for_extraction(out, args.out.force)?.sparing([&args.corpus])?;
    // A job array is submitted again as a whole, so a shard may well find itself finished.
    if args.shard.is_none() {
        output.refuse_finished()?;
    }
    let plan = Plan::new(&args.corpus, &options, terminal)?;
    if !plan.has_made(out) {
        output.refuse_finished()?;
    } else if !args.out.force
        && let Some(store) = plan.done_in(out)
    {
        let tokens = counted(store.tokens().len(), "token");
        terminal.print(format!("{}: {tokens}, already extracted", out.display()));
        return Ok(());
    }
    let done = extract(plan, output, terminal)?;
    terminal.print(format!(
        "{}: {}, {}, {:.1} minutes of speech; {} left out",
        out.display(),
        counted(done.tokens, "token"),
        counted(done.chunks as usize, "chunk"),
        done.seconds / 60.0,
        done.left_out,
    ));
    Ok(())
}

/// Carries out the plan, and says so if a failure has not lost the work.
pub fn extract(plan: Plan, output: Output, terminal: &Terminal) -> Result<Extracted> {
    plan.extract(output, terminal).inspect_err(|error| {
        if matches!(error, Error::Io { .. }) {
            terminal.note(
                "what has been extracted is kept; once the fault below is mended, the same command \
                 goes on from there",
            );
        }
    })
}
