//! `sonolex evaluate`

use std::path::PathBuf;

use anyhow::Result;
use sonolex::format::percent;
use sonolex::{Evaluation, Meanings, Resources, Scores, SpaceScores, Validation};

use super::flags::{Flags, required};
use super::terminal::Terminal;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  sonolex evaluate store --vectors vectors.bin --lexicon lexicon.csv --out results"
)]
#[command(mut_arg("out", required))]
pub struct Args {
    /// Stores that `extract` or `import` made
    #[arg(required = true, value_name = "STORE")]
    stores: Vec<PathBuf>,
    #[command(flatten)]
    flags: Flags<(Meanings, Validation, Resources)>,
}

impl Args {
    pub fn run(self, terminal: &Terminal) -> Result<()> {
        let Flags((meanings, validation, resources)) = self.flags;
        let engine = terminal.engine().using(&resources)?;
        let result = engine.cross_validate(self.stores, &meanings, &validation)?;
        print(&result, terminal);
        terminal.print_report(&result);
        Ok(())
    }
}

pub fn print(result: &Evaluation, terminal: &Terminal) {
    let words = result.subject.counts.words;
    let top = |scores: Option<Scores>, n: usize| match scores {
        Some(scores) if n < words => percent(scores.top[n - 1]),
        _ => "-".into(),
    };
    let row = |(name, scores): (&String, &SpaceScores)| {
        let test = scores.mean.test;
        vec![
            name.to_string(),
            top(scores.mean.train, 1),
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
    terminal.table(header, result.spaces.iter().map(row));
    result
        .remarks()
        .iter()
        .for_each(|remark| terminal.print(remark));
}
