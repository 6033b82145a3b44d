//! `sonolex score`

use std::path::PathBuf;

use anyhow::Result;
use sonolex::format::percent;
use sonolex::results::RankingScores;
use sonolex::{Meanings, Resources, ScoreOptions};

use super::flags::{Flags, required};
use super::terminal::Terminal;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  sonolex score predicted.npy --tokens tokens.csv --vectors vectors.bin --out scores",
    mut_arg("out", required),
    mut_arg("tokens", required)
)]
pub struct Args {
    /// A .npy matrix with each token's predicted vector. A row of NaN is not scored, but its word is
    /// still a candidate
    predicted: PathBuf,
    #[command(flatten)]
    flags: Flags<(ScoreOptions, Meanings, Resources)>,
}

impl Args {
    pub fn run(self, terminal: &Terminal) -> Result<()> {
        let Flags((options, meanings, resources)) = self.flags;
        let engine = terminal.engine().using(&resources)?;
        let result = engine.score(self.predicted, &meanings, &options)?;
        let row = |(name, scores): (&String, &RankingScores)| {
            let control = scores.control.test.map(|control| percent(control.top[0]));
            vec![
                name.clone(),
                percent(scores.test.top[0]),
                percent(scores.test.top[4]),
                control.unwrap_or_default(),
            ]
        };
        let rows = result.spaces.iter().map(row);
        terminal.table(["space", "top-1", "top-5", "control"], rows);
        terminal.print_report(&result);
        Ok(())
    }
}
