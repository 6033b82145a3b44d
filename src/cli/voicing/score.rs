//! `sonolex voicing score`

use std::io::ErrorKind;
use std::path::PathBuf;

use crate::Result;
use crate::error::IoContext;
use crate::voicing::model::Model;
use crate::voicing::score::{Score, Words, score};

use crate::cli::common::EncodingArgs;
use crate::cli::terminal::{Terminal, printable};

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  sonolex voicing score voicing/models/2-pretrained.safetensors words.txt > scores.csv"
)]
pub struct Args {
    /// A model from `voicing pretrain`, or from the models folder of `voicing run`
    model: PathBuf,
    /// A file with a transcription a line (IPA or ARPAbet), or a table with an IPA column
    words: PathBuf,
    #[command(flatten)]
    encoding: EncodingArgs,
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let model = Model::read(&args.model)?;
    let words = Words::read(&args.words, args.encoding.get())?;
    let scores = score(&model, &words, terminal)?;
    match print(&model, &words, &scores) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.writing("the standard output"),
    }
}

fn print(model: &Model, words: &Words, scores: &[Score]) -> std::io::Result<()> {
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(["item", "IPA", "log_probability", "perplexity", "rating"])?;
    for (word, score) in words.all.iter().zip(scores) {
        let numbers = [score.log_probability, score.perplexity, score.rating];
        let numbers = numbers.map(|number| number.map(|number| format!("{number:.4}")));
        table.serialize((
            printable(&word.item),
            printable(&word.transcription.spelled(model.stress())),
            numbers,
        ))?;
    }
    table.flush()?;
    std::io::Write::write_all(&mut std::io::stdout(), table.get_ref())
}
