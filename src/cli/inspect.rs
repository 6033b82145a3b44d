//! `sonolex inspect`

use std::path::PathBuf;

use anyhow::Result;
use sonolex::InspectOptions;
use sonolex::results::Portrait;

use super::flags::Flags;
use super::terminal::Terminal;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  sonolex inspect store\n  sonolex inspect store --token apple.wav --out apple",
    mut_arg("out", |flag| flag.help("Also write a report to this folder")),
    mut_arg("recordings", |flag| flag.requires("out"))
)]
pub struct Args {
    /// The store, or several to see as one
    #[arg(required = true, value_name = "STORE")]
    stores: Vec<PathBuf>,
    #[command(flatten)]
    flags: Flags<InspectOptions>,
}

impl Args {
    pub fn run(self, terminal: &Terminal) -> Result<()> {
        let result = terminal.engine().inspect(self.stores, &self.flags.0)?;
        if let Some(portrait) = &result.token {
            print_nearest(portrait, terminal);
        } else {
            for (name, value) in result.summary() {
                terminal.print(format!("{name:<10}{value}"));
            }
        }
        terminal.print_report(&result);
        Ok(())
    }
}

fn print_nearest(portrait: &Portrait, terminal: &Terminal) {
    if !portrait.cues.is_empty() {
        terminal.print(format!("Cues: {}", portrait.cues.join(", ")));
    }
    terminal.print(format!(
        "The nearest tokens to {} ({}):",
        portrait.token, portrait.word
    ));
    let rows = portrait.nearest.iter().map(|other| {
        let mut row = vec![other.token.clone(), other.word.clone()];
        row.extend(portrait.is_cfbsf.then(|| other.chunks.to_string()));
        row.push(format!("{:.*}", portrait.decimals(), other.distance));
        row
    });
    let mut header = vec!["token", "word"];
    header.extend(portrait.is_cfbsf.then_some("chunks"));
    header.push("distance");
    terminal.table(header, rows);
}
