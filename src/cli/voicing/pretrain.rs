//! `sonolex voicing pretrain`

use std::io::Write;
use std::path::PathBuf;

use crate::Result;
use crate::format::{count, fixed};
use crate::output::OutputFile;
use crate::voicing::adam::Training;
use crate::voicing::dictionary::Dictionary;
use crate::voicing::model::Model;
use crate::voicing::pretrain::{Options, pretrain};
use crate::voicing::rnn::Sizes;

use super::{LARGEST_BATCH, MOST_EPOCHS, SizeArgs, rate, up_to};
use crate::cli::common::SeedArgs;
use crate::cli::terminal::Terminal;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  sonolex voicing pretrain --dictionary cmudict.dict --stress --out english.safetensors"
)]
pub struct Args {
    /// CMUdict as distributed, or lines of a word, a tab and its IPA
    #[arg(long, value_name = "FILE")]
    dictionary: PathBuf,
    /// Keep primary stress as a segment
    #[arg(long)]
    stress: bool,
    /// The safetensors file to write
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    /// Replace an earlier model
    #[arg(long)]
    force: bool,
    /// Pad words to the longest and predict the padding too, as the paper's code does (slower)
    #[arg(long)]
    as_published: bool,
    /// Passes over the dictionary
    #[arg(long, value_name = "N", default_value_t = Training::PRETRAINING.epochs, value_parser = up_to(MOST_EPOCHS))]
    epochs: usize,
    /// Adam's learning rate
    #[arg(long, value_name = "X", default_value_t = Training::PRETRAINING.learning_rate, value_parser = rate)]
    learning_rate: f64,
    /// Words in a batch
    #[arg(long, value_name = "N", default_value_t = Training::PRETRAINING.batch_size, value_parser = up_to(LARGEST_BATCH))]
    batch_size: usize,
    #[command(flatten)]
    seed: SeedArgs,
    #[command(flatten)]
    sizes: SizeArgs,
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let options = Options {
        stress: args.stress,
        learn_padding: args.as_published,
        sizes: args.sizes.or(Sizes::default()),
        training: Training {
            epochs: args.epochs,
            learning_rate: args.learning_rate,
            batch_size: args.batch_size,
        },
        seed: args.seed.get(),
    };
    let dictionary = Dictionary::read(&args.dictionary)?;
    let out = OutputFile::create(&args.out, args.force, "model", Model::is_at)?;
    let model = pretrain(&dictionary, &options, terminal)?;
    out.write(|file| file.write_all(&model.to_bytes()))?;

    if let Some(pretraining) = &model.pretraining {
        let epochs = (1..).zip(&pretraining.held_out_perplexity);
        let rows: Vec<_> = epochs
            .map(|(epoch, &perplexity)| vec![count(epoch), fixed(perplexity, 3)])
            .collect();
        terminal.table(&["epoch", "held-out perplexity"], &rows);
        terminal.print(format!(
            "Trained on {} pronunciations of {} segments, with {} held out. Model: {}",
            count(pretraining.training_words),
            model.inventory.segments().len(),
            count(pretraining.held_out_words),
            args.out.display()
        ));
    }
    Ok(())
}
