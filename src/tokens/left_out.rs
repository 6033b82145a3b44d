//! The tokens that were not used, and how they are reported.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::base::progress::Progress;
use crate::io::output::Output;
use crate::io::{Records, append};

/// A token that was not used, and why.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LeftOut {
    /// The token's id. Empty if a whole file could not be read.
    pub token: String,
    /// The label.
    pub word: String,
    /// The recording.
    pub file: String,
    /// A short phrase, the same for all tokens that are left out for this cause.
    pub reason: String,
    /// What is particular to this token.
    pub detail: String,
}

impl LeftOut {
    /// The file that lists them, in a store and in results.
    pub(crate) const FILE: &str = "left-out.csv";

    /// That file's table, under its name.
    pub(crate) fn table(tokens: &[Self]) -> (String, Records<'_>) {
        let header = ["token", "word", "file", "reason", "detail"];
        let table = Records::of(header, tokens, |&token, row| {
            append!(
                row,
                &token.token,
                &token.word,
                &token.file,
                &token.reason,
                &token.detail
            );
        });
        (Self::FILE.trim_end_matches(".csv").into(), table)
    }

    /// Writes it, with its header even if nothing was left out.
    pub(crate) fn write(tokens: &[Self], output: &Output) -> Result<()> {
        let (name, table) = Self::table(tokens);
        output.records(&name, &table)
    }

    /// How many tokens each reason has, the commonest first.
    pub(crate) fn by_reason(tokens: &[Self]) -> Vec<(&str, usize)> {
        let mut counts = std::collections::BTreeMap::new();
        for token in tokens {
            *counts.entry(token.reason.as_str()).or_insert(0) += 1;
        }
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        counts
    }

    /// A line for each reason, with its count and its first case.
    pub(crate) fn causes(left_out: &[Self]) -> String {
        let line = |(reason, count): (&str, usize)| {
            let first = left_out.iter().find(|token| token.reason == reason)?;
            let name = if first.token.is_empty() {
                &first.file
            } else {
                &first.token
            };
            let such_as = if count > 1 { ", such as" } else { "," };
            let file = if name.starts_with(&first.file) {
                String::new()
            } else {
                format!(" in {}", first.file)
            };
            Some(format!(
                "\n  {reason}: {count}{such_as} {name}{file} ({})",
                first.detail
            ))
        };
        Self::by_reason(left_out)
            .into_iter()
            .filter_map(line)
            .collect()
    }

    /// Tells the user of those that a new store lists, if there are any.
    pub(crate) fn announce(left_out: &[Self], progress: &dyn Progress) {
        if !left_out.is_empty() {
            let causes = Self::causes(left_out);
            progress.note(&format!("left out, and listed in {}:{causes}", Self::FILE));
        }
    }

    /// The counts of [`Self::by_reason`] on one line: `no vector: 12; silent: 3`.
    pub(crate) fn summary(tokens: &[Self]) -> String {
        let counts = Self::by_reason(tokens).into_iter();
        counts
            .map(|(reason, count)| format!("{reason}: {count}"))
            .collect::<Vec<_>>()
            .join("; ")
    }
}
