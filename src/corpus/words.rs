//! From one recording's aligned words to its tokens.

use std::collections::{BTreeMap, HashSet};

use super::labels::{Aligned, is_word};
use super::listing::split;
use super::pairing::ELSEWHERE;
use super::{Fault, Options, Segment, reason, token_id};
use crate::tokens::LeftOut;

/// The cells of a token after its file, start and end.
pub const COLUMNS: [&str; 5] = ["channel", "speaker", "phones", "tier", "folder"];

/// What becomes of each word: a token, a row of `left-out.csv` or a counted pause.
#[derive(Default)]
pub struct Found {
    pub segments: Vec<Segment>,
    pub left_out: Vec<LeftOut>,
    pub pauses: BTreeMap<String, usize>,
}

/// Sorts out the `words` of the recording `file`, which need not exist.
pub fn tokens(
    file: &str,
    exists: bool,
    words: Vec<Aligned>,
    is_unordered: bool,
    options: &Options,
) -> Found {
    let mut found = Found::default();
    let folder = split(file).0;
    let mut ids = HashSet::new();
    let mut words: Vec<_> = words.into_iter().enumerate().collect();
    if is_unordered {
        // Which of two words with one start is kept must not depend on the order of rows.
        words.sort_by_cached_key(|(_, aligned)| {
            // A span's times are not negative, so their bits sort as they do.
            let span = aligned.span.as_ref().ok();
            let times = span.map(|span| (span.start.to_bits(), span.end.map(f64::to_bits)));
            (times, aligned.word.clone(), aligned.speaker.clone())
        });
    }
    for (index, aligned) in words {
        let Aligned {
            word,
            start,
            span,
            channel,
            tier,
            speaker,
            phones,
        } = aligned;
        // A row that is cut short has no word, and is still a fault.
        let cut_short = span
            .as_ref()
            .is_err_and(|f| f.reason == reason::BAD_ALIGNMENT);
        if !is_word(&word, &options.kept_labels) && !cut_short {
            *found.pauses.entry(word).or_insert(0) += 1;
            continue;
        }
        let id = match start {
            Some(_) => token_id(file, channel, &tier, start),
            None => format!("{file}:word{}", index + 1),
        };
        let span = span.and_then(|span| {
            if !exists {
                Err(Fault::new(
                    reason::MISSING,
                    format!("no recording has this alignment's name, {ELSEWHERE}"),
                ))
            } else if !ids.insert(id.clone()) {
                Err(Fault::new(
                    reason::SAME_START,
                    "an earlier word has the same start",
                ))
            } else {
                Ok(span)
            }
        });
        match span {
            Err(fault) => found.left_out.push(fault.left_out(&id, &word, file)),
            Ok(span) => {
                let [start, end] = span.cells();
                let cells = [
                    file.into(),
                    start,
                    end,
                    channel.cell(),
                    speaker,
                    phones,
                    tier,
                    folder.into(),
                ];
                let cells = cells.into();
                found.segments.push(Segment {
                    id,
                    word,
                    span,
                    channel,
                    cells,
                });
            }
        }
    }
    found
}
