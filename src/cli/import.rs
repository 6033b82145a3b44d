//! `sonolex import`

use std::path::PathBuf;

use crate::error::IoContext;
use crate::format::counted;
use crate::import::{self, Listing, NgramOptions};
use crate::output::Output;
use crate::progress::Progress;
use crate::store::is_store;
use crate::{Error, Result};

use super::common::{EncodingArgs, OutArgs, WhereArgs};
use super::terminal::Terminal;

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    sonolex import words.csv --ngrams 3 --out trigrams\n  \
    sonolex import store --ngrams 3 --column phones --out triphones\n  \
    sonolex import wav2vec.npy --tokens tokens.csv --out wav2vec\n  \
    sonolex import features --out store")]
pub struct Args {
    /// A table or stores (with --ngrams), a .npy matrix (with --tokens), or a folder as `export`
    /// writes it
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    out: OutArgs,
    /// The matrix's tokens, in the order of its rows: a table with a column `word`, or a store
    #[arg(long, value_name = "TABLE|STORE", conflicts_with_all = ["ngrams", "column", "separator", "lexicon"])]
    tokens: Option<PathBuf>,
    /// Make cues of N letters or phones, with # at both edges of the word
    #[arg(long, value_name = "N")]
    ngrams: Option<usize>,
    /// The column to cut into n-grams [default: word, or with --lexicon phones]
    #[arg(long, value_name = "NAME", requires = "ngrams")]
    column: Option<String>,
    /// What stands between segments; if empty, each character is one [default: a space for
    /// phones, else empty]
    #[arg(long, value_name = "TEXT", requires = "ngrams")]
    separator: Option<String>,
    /// Take the column from this table, by each token's word
    #[arg(long, value_name = "FILE", requires = "ngrams")]
    lexicon: Option<PathBuf>,
    /// A label of a corpus's table that is a word, although it looks like a pause or noise; may be
    /// repeated
    #[arg(long, value_name = "LABEL")]
    keep_label: Vec<String>,
    #[command(flatten)]
    chosen: WhereArgs,
    #[command(flatten)]
    encoding: EncodingArgs,
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let (input, encoding) = (&args.inputs[0], args.encoding.get());
    args.check()?;
    let output =
        Output::for_store(&args.out.out, args.out.force, terminal)?.sparing(args.files())?;
    let imported = if let Some(n) = args.ngrams {
        let options = NgramOptions {
            n,
            column: args.column,
            separator: args.separator,
            lexicon: args.lexicon,
            kept_labels: args.keep_label,
            conditions: args.chosen.conditions,
            encoding,
        };
        import::ngrams(&args.inputs, &options, output, terminal)?
    } else if let Some(tokens) = args.tokens {
        terminal.stage("Reading the tokens", 0);
        let mut listing = Listing::read(&[tokens], "word", &args.keep_label, encoding)?;
        listing.choose(&args.chosen.conditions, terminal)?;
        import::matrix(input, listing, output, terminal)?
    } else {
        Error::refuse_idle(
            [("--where", !args.chosen.conditions.is_empty())],
            "an export",
        )?;
        import::export(input, encoding, output, terminal)?
    };
    let cues = match imported.forms.cues().len() {
        0 => String::new(),
        cues => format!(", {}", counted(cues, "cue")),
    };
    let (out, tokens) = (args.out.out.display(), counted(imported.tokens, "token"));
    terminal.print(format!("{out}: {tokens}, {}{cues}", imported.forms));
    Ok(())
}

impl Args {
    fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.inputs.iter().chain(&self.tokens).chain(&self.lexicon)
    }

    /// Checks that the flags suit the kind of input.
    fn check(&self) -> Result<()> {
        self.files()
            .try_for_each(|path| path.metadata().map(drop).reading(path))?;
        let input = &self.inputs[0];
        let is_npy = |path: &PathBuf| {
            path.extension()
                .is_some_and(|end| end.eq_ignore_ascii_case("npy"))
        };
        let stores = self.inputs.iter().all(|path| is_store(path));
        let problem = match (self.ngrams, &self.tokens) {
            _ if self.inputs.len() > 1 && !stores => {
                "only stores can be named together; import tables, matrices and exports one at a time"
            }
            (_, Some(tokens)) if is_npy(tokens) => {
                "the matrix comes first, as in `sonolex import features.npy --tokens tokens.csv`"
            }
            (_, None) if is_npy(input) => {
                "a matrix needs --tokens TABLE, with a `word` for each of its rows, and takes no --ngrams"
            }
            (None, None) if stores || !input.is_dir() => {
                "say what to make: --ngrams N for a table or a store, or --tokens TABLE for a .npy matrix"
            }
            (_, Some(_)) if input.is_dir() => {
                "--tokens is for a .npy matrix, and has no effect with a folder; drop it"
            }
            _ => {
                let only_stores = self.tokens.as_ref().map_or(stores, |path| is_store(path));
                let idle =
                    only_stores && self.lexicon.is_none() && self.encoding.encoding.is_some();
                let has_no_table = only_stores || input.is_dir();
                let keeps = has_no_table && !self.keep_label.is_empty();
                Error::refuse_idle([("--keep-label", keeps)], "a store or an export")?;
                return Error::refuse_idle([("--encoding", idle)], "a store");
            }
        };
        Err(Error::Usage(problem.into()))
    }
}
