//! The report of `predict`.

use super::{Cell, Report, Table};
use crate::base::format::{count, counted};
use crate::score::TOP;

/// Says how many of so many `tokens` have `known` words, and how well those were recognised in each space.
pub fn add<'a>(
    report: &mut Report,
    tokens: usize,
    known: usize,
    tops: impl Iterator<Item = (&'a str, [f64; TOP])>,
) {
    report.used().text(format!(
        "{}, {} of them of known words.",
        counted(tokens, "token"),
        count(known)
    ));
    if known == 0 {
        return;
    }
    let mut table = Table::new(
        "accuracy",
        "Tokens of known words that were recognised",
        ["space", "top-1", "top-5"],
    );
    for (space, top) in tops {
        table.row([
            space.into(),
            Cell::percent(top[0]),
            Cell::percent(top[TOP - 1]),
        ]);
    }
    report.used().table(table);
}
