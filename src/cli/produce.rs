//! `sonolex produce`

use std::path::PathBuf;

use anyhow::Result;
use sonolex::format::percent;
use sonolex::{Meanings, ProduceOptions, Resources};

use super::flags::{Flags, required};
use super::terminal::Terminal;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    sonolex produce store --simulate lexeme,person,number --folds 10 --measures --out forms\n  \
    sonolex produce store --vectors vectors.bin --lexicon lexicon.csv --hold-out-inflected --out forms")]
#[command(mut_arg("out", required))]
pub struct Args {
    /// Stores that `import` or `extract` made
    #[arg(required = true, value_name = "STORE")]
    stores: Vec<PathBuf>,
    #[command(flatten)]
    flags: Flags<(Meanings, ProduceOptions, Resources)>,
}

impl Args {
    pub fn run(self, terminal: &Terminal) -> Result<()> {
        let Flags((meanings, options, resources)) = self.flags;
        let engine = terminal.engine().using(&resources)?;
        let result = engine.produce(self.stores, &meanings, &options)?;
        let mut rows = Vec::new();
        for (name, space) in &result.production {
            let shares = [
                space.train.map(|scores| scores.accuracy),
                space.test.map(|scores| scores.accuracy),
                space.test.map(|scores| scores.loose_accuracy),
            ];
            let shares = shares.map(|share| share.map_or("-".into(), percent));
            rows.push([name.clone()].into_iter().chain(shares).collect());
        }
        terminal.table(["space", "train", "test", "test among ten"], rows);
        for remark in result.remarks() {
            terminal.print(remark);
        }
        terminal.print_report(&result);
        Ok(())
    }
}
