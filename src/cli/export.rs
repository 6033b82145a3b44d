//! `sonolex export`

use std::path::PathBuf;

use crate::Result;
use crate::format::counted;
use crate::store::{self, Store};

use super::common::{OutArgs, WhereArgs};
use super::terminal::Terminal;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  sonolex export store --dense --out features")]
pub struct Args {
    /// The store, or several to export as one
    #[arg(required = true, value_name = "STORE")]
    stores: Vec<PathBuf>,
    #[command(flatten)]
    out: OutArgs,
    #[command(flatten)]
    chosen: WhereArgs,
    /// Also write C.npy, with a row for each token, padded with zeros to the longest
    #[arg(long)]
    dense: bool,
}

pub fn run(args: Args, terminal: &Terminal) -> Result<()> {
    let store = Store::open_parts(&args.stores)?.choose(&args.chosen.conditions, terminal)?;
    store::export(&store, args.dense, args.out.claim(&args.stores)?, terminal)?;
    let tokens = counted(store.tokens().len(), "token");
    terminal.print(format!("{}: {tokens}", args.out.out.display()));
    Ok(())
}
