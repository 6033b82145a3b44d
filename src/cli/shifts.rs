//! `sonolex shifts`

use anyhow::Result;
use sonolex::format::{fixed, percent};
use sonolex::results::shifts::{Method, Shifts};
use sonolex::{Given, Keyword, Meanings, Options, Resources, ShiftOptions};

use super::flags::{Flags, required};
use super::terminal::Terminal;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  sonolex shifts --vectors vectors.bin --lexicon lexicon.csv --out shifts\n  \
        sonolex shifts --vectors vectors.bin --lexicon verbs.csv --inflection tense --base present --out past",
    mut_arg("out", required),
    mut_arg("vectors", |flag| required(flag).help("Word vectors: word2vec, GloVe, fastText or a CSV table, also gzipped")),
    mut_arg("lexicon", |flag| required(flag).help("A table with word, lemma and number (sg, pl), and perhaps class")),
    mut_arg("centre", |flag| flag.help("Take the mean of the lexicon's vectors off the real and the predicted ones before they are compared"))
)]
pub struct Args {
    #[command(flatten)]
    flags: Flags<(Pairs, ShiftOptions, Resources)>,
}

/// Meanings, with only the flags that have an effect here.
#[derive(Default)]
pub struct Pairs(pub Meanings);

impl Options for Pairs {
    fn keywords() -> Vec<Keyword> {
        let mut keywords = Meanings::keywords();
        keywords.retain(|keyword| ShiftOptions::MEANINGS.contains(&keyword.name));
        keywords
    }

    fn set(&mut self, keyword: &str, value: &Given) -> sonolex::Result<bool> {
        Ok(ShiftOptions::MEANINGS.contains(&keyword) && self.0.set(keyword, value)?)
    }
}

impl Args {
    pub fn run(self, terminal: &Terminal) -> Result<()> {
        let Flags((Pairs(meanings), options, resources)) = self.flags;
        let result = terminal
            .engine()
            .using(&resources)?
            .shifts(&meanings, &options)?;
        print(&result.shifts, terminal);
        terminal.print_report(&result);
        Ok(())
    }
}

pub fn print(found: &Shifts, terminal: &Terminal) {
    let row = |(&name, Method { fitted, held_out }): (&&str, &Method)| {
        vec![
            name.into(),
            fixed(fitted.cosine, 3),
            fixed(held_out.cosine, 3),
            percent(fitted.top[&2]),
            percent(held_out.top[&2]),
        ]
    };
    let header = [
        "method",
        "fitted cosine",
        "held out",
        "fitted top-2",
        "held out",
    ];
    terminal.table(header, found.methods.iter().map(row));
}
