//! `sonolex lexicon`

use anyhow::Result;
use sonolex::LexiconOptions;
use sonolex::format::{count, counted};

use super::flags::{Flags, required};
use super::terminal::Terminal;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  sonolex lexicon --wordnet /usr/share/wordnet \
    --dictionary cmudict.dict --vectors vectors.bin --out lexicon.csv"
)]
#[command(
    mut_arg("wordnet", required),
    mut_arg("vectors", required),
    mut_arg("out", required)
)]
pub struct Args {
    #[command(flatten)]
    flags: Flags<LexiconOptions>,
}

impl Args {
    pub fn run(self, terminal: &Terminal) -> Result<()> {
        let lexicon = terminal.engine().lexicon(&self.flags.0)?;
        let excluded = lexicon
            .excluded
            .iter()
            .map(|(why, nouns)| vec![why.clone(), count(*nouns)]);
        terminal.table(["left out", "nouns"], excluded);
        terminal.print(format!(
            "\n{}: {}, {} with phones for both forms; classes: {}",
            lexicon.file.unwrap_or_default().display(),
            counted(lexicon.pairs, "pair"),
            count(lexicon.pairs_with_phones),
            lexicon.classes,
        ));
        Ok(())
    }
}
