//! `sonolex voicing`

use std::path::PathBuf;

use anyhow::Result;
use sonolex::Field;
use sonolex::format::{count, fixed, range};
use sonolex::voicing::results::{Outcome, Results};
use sonolex::voicing::{PretrainOptions, Ratings, VoicingOptions};

use super::flags::{Flags, required};
use super::terminal::{Terminal, printable};

const RUN: &str = "Example:\n  sonolex voicing run --ratings nouns.tsv --wugs wugs.tsv --dictionary cmudict.dict --out voicing";

#[derive(clap::Args)]
#[command(after_help = RUN)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Train the phonotactic language model on a pronouncing dictionary
    #[command(
        after_help = "Example:\n  sonolex voicing pretrain --dictionary cmudict.dict --stress --out english.safetensors"
    )]
    Pretrain(Pretrain),
    /// Run the plural-voicing experiments and write their report
    #[command(after_help = RUN)]
    Run(Run),
    /// Print the probability and the predicted voicing rating of new words
    #[command(
        after_help = "Example:\n  sonolex voicing score voicing/models/2-pretrained.safetensors words.txt > scores.csv"
    )]
    Score {
        /// A model from `voicing pretrain`, or from the models folder of `voicing run`
        model: PathBuf,
        /// A file with a transcription a line (IPA or ARPAbet), or a table with an IPA column
        words: PathBuf,
        /// The encoding of that file, if it is not UTF-8 and has no byte-order mark
        #[arg(long, value_name = "NAME")]
        encoding: Option<String>,
    },
}

#[derive(clap::Args)]
#[command(mut_arg("dictionary", required), mut_arg("out", required))]
struct Pretrain {
    #[command(flatten)]
    flags: Flags<(PretrainOptions, sonolex::Destination)>,
}

#[derive(clap::Args)]
#[command(mut_arg("ratings", required), mut_arg("wugs", required))]
#[command(mut_arg("dictionary", required), mut_arg("out", required))]
struct Run {
    #[command(flatten)]
    flags: Flags<VoicingOptions>,
}

impl Args {
    pub fn run(self, terminal: &Terminal) -> Result<()> {
        let engine = terminal.engine();
        match self.command {
            Command::Pretrain(args) => args.run(terminal)?,
            Command::Run(args) => {
                let study = engine.voicing(&args.flags.0)?;
                print(&study.results, study.settings.as_published, terminal);
                terminal.print_report(&study);
            }
            Command::Score {
                model,
                words,
                encoding,
            } => {
                terminal.print(as_csv(&engine.rate(model, words, encoding)?)?.trim_end());
            }
        }
        Ok(())
    }
}

impl Pretrain {
    fn run(self, terminal: &Terminal) -> Result<()> {
        let Flags((options, destination)) = self.flags;
        let network = terminal.engine().pretrain(&options)?;
        let history = network.history().expect("it was pretrained");
        let epochs = (1..).zip(&history.held_out_perplexity);
        let rows = epochs.map(|(epoch, &perplexity)| vec![count(epoch), fixed(perplexity, 3)]);
        terminal.table(["epoch", "held-out perplexity"], rows);
        terminal.print(format!(
            "Trained on {} pronunciations of {} segments, with {} held out. Model: {}",
            count(history.training_words),
            network.segments(),
            count(history.held_out_words),
            destination.folder().unwrap_or("".as_ref()).display()
        ));
        Ok(())
    }
}

fn as_csv(ratings: &Ratings) -> Result<String> {
    let table = ratings.table();
    let cell = |field: &Field| match field {
        Field::Text(text) => printable(text),
        Field::Double(number) => format!("{number:.4}"),
        _ => String::new(),
    };
    let mut rows = vec![table.header().to_vec()];
    table.visit(0..table.rows(), |row| {
        rows.push(row.iter().map(cell).collect())
    });
    let mut text = csv::Writer::from_writer(Vec::new());
    rows.iter().try_for_each(|row| text.write_record(row))?;
    Ok(String::from_utf8(text.into_inner()?)?)
}

fn print(results: &Results, as_published: bool, terminal: &Terminal) {
    let mut header = vec!["condition", "RMSE", "baseline"];
    header.extend(if as_published {
        &["paper"][..]
    } else {
        &["gain, 95% interval", "best on test", "paper"]
    });
    let row = |outcome: &Outcome| {
        let mut row = vec![
            outcome.condition.name(),
            fixed(outcome.rmse, 3),
            fixed(outcome.baseline_rmse, 3),
        ];
        if let Some(interval) = outcome.gain_interval {
            row.push(range(interval, 2));
            row.push(fixed(outcome.best_test_epoch_rmse, 3));
        }
        row.push(fixed(
            outcome.condition.published_rmse().unwrap_or(f64::NAN),
            2,
        ));
        row
    };
    terminal.table(header, results.conditions.iter().map(row));
}
