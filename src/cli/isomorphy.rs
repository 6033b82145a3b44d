//! `sonolex isomorphy`

use std::path::PathBuf;

use anyhow::Result;
use sonolex::format::fixed;
use sonolex::results::isomorphy::{Isomorphy, Verdict};
use sonolex::{IsomorphyOptions, Meanings, Resources};

use super::flags::{Flags, required};
use super::terminal::Terminal;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  sonolex isomorphy store --vectors vectors.bin --lexicon lexicon.csv --out isomorphy",
    mut_arg("min_tokens", |arg| arg.help("Leave out words with fewer tokens [default: 1]")),
    mut_arg("as_published", |arg| arg.help("The paper's settings: random frames, and inflected forms predicted with their own pairs")),
    mut_arg("memory", |arg| arg.help("The most memory to use, such as 2G; less memory means fewer trials at a time [default: what the job can use, within the machine's or the batch job's limit]"))
)]
#[command(mut_arg("out", required))]
pub struct Args {
    /// Stores that `extract` or `import` made
    #[arg(required = true, value_name = "STORE")]
    stores: Vec<PathBuf>,
    #[command(flatten)]
    flags: Flags<(Meanings, IsomorphyOptions, Resources)>,
}

impl Args {
    pub fn run(self, terminal: &Terminal) -> Result<()> {
        let Flags((meanings, options, resources)) = self.flags;
        let result =
            terminal
                .engine()
                .using(&resources)?
                .isomorphy(self.stores, &meanings, &options)?;
        print(&result.isomorphy, terminal);
        terminal.print_report(&result);
        Ok(())
    }
}

pub fn print(found: &Isomorphy, terminal: &Terminal) {
    let cells = |r: Option<f64>, verdict: Option<Verdict>| {
        let figures = [
            r,
            verdict.map(|it| it.partial_r),
            verdict.map(|it| it.holm_p),
        ];
        figures.map(|x| fixed(x.unwrap_or(f64::NAN), 3))
    };
    let verdicts = found.verdicts.values().map(Some).chain([None]);
    let names = found.spaces.keys().map(String::as_str).chain(["shuffled"]);
    let links = found.spaces.values().chain([&found.details.shuffled]);
    let rows = names
        .zip(links)
        .zip(verdicts)
        .map(|((name, link), verdicts)| {
            let phones = cells(
                link.phones.map(|it| it.r),
                verdicts.and_then(|it| it.phones),
            );
            let audio = cells(Some(link.audio.mean_r), verdicts.map(|it| it.audio));
            [name.into()]
                .into_iter()
                .chain(phones)
                .chain(audio)
                .collect()
        });
    let form = format!("{} r", found.details.form);
    let header = [
        "space",
        "phone r",
        "partial r",
        "Holm p",
        &form,
        "partial r",
        "Holm p",
    ];
    terminal.table(header, rows);
}
