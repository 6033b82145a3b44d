//! `sonolex fit`

use std::path::PathBuf;

use crate::format::counted;
use crate::model::Model;
use crate::output::OutputFile;
use crate::progress::{Progress, Silent};
use crate::store::{LeftOut, Store};
use crate::{Error, Result};

use super::common::{EncodingArgs, SeedArgs};
use super::compute::ComputeArgs;
use super::learning::LearningArgs;
use super::sample::SampleArgs;
use super::terminal::Terminal;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  sonolex fit store --vectors vectors.bin --out model.safetensors"
)]
pub struct Args {
    /// Stores that `extract` or `import` made
    #[arg(required = true, value_name = "STORE")]
    stores: Vec<PathBuf>,
    #[command(flatten)]
    sample: SampleArgs,
    /// The file to write
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// Replace an earlier model
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    learning: LearningArgs,
    #[command(flatten)]
    seed: SeedArgs,
    #[command(flatten)]
    encoding: EncodingArgs,
    #[command(flatten)]
    compute: ComputeArgs,
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    args.sample.refuse_unused(&args.encoding)?;
    let idle = args.seed.seed.is_some() && args.sample.simulate.is_empty();
    Error::refuse_idle([("--seed", idle)], "`fit` unless there is --simulate")?;
    let out = OutputFile::create(&args.out, args.force, "model", Model::is_model)?;
    let compute = args.compute.open(terminal)?;
    let (store, learning) = (Store::open(&args.stores)?, args.learning.get(&args.sample));
    let (encoding, seed) = (args.encoding.get(), args.seed.get());
    let mut sample = args
        .sample
        .open(store, encoding, seed, learning.memory, terminal)?;
    learning.narrow(&mut sample, args.sample.min_tokens(1))?;
    sample.finish(&Silent)?;
    let model = compute.run(|backend| Model::fit(&sample, &learning, backend, terminal))?;
    model.save(out)?;
    if let Some(first) = sample.left_out.first() {
        terminal.note(&format!(
            "{} left out ({}), such as {:?}; the model's metadata lists their words",
            counted(sample.left_out.len(), "token"),
            LeftOut::summary(&sample.left_out),
            first.word,
        ));
    }
    terminal.print(format!(
        "{}: {}, fitted to {} at ridge {}",
        args.out.display(),
        counted(sample.meanings.words.len(), "word"),
        counted(sample.tokens.len(), "token"),
        format!("{:?}", model.about.ridge.ridge).trim_end_matches(".0"),
    ));
    Ok(())
}
