//! Kaldi's and NIST's CTM files: `recording channel start duration word`, then optionally a
//! confidence, a type and a speaker.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::{Alignment, lines};
use crate::base::error::Result;
use crate::corpus::labels::{Aligned, optional_word};
use crate::corpus::{Channel, ChannelRule, Fault, Options, reason};
use crate::io::table::{is_missing, number};
use crate::io::text;

/// NIST's marks. Others, such as `Nan`, may be names.
const NO_SPEAKER: [&str; 2] = ["NA", "<NA>"];

/// How a corpus's files number their channels.
#[derive(Clone, Copy)]
struct Numbering {
    /// As Lhotse does.
    from_zero: bool,
    /// All rows have one channel. NeMo and many Kaldi recipes write 1 whatever the recording has.
    is_constant: bool,
}

/// For each file, the words of each recording that it names. The files are read together, since
/// one that has only channel 1 does not show where the count starts.
pub fn read(paths: &[&Path], options: &Options) -> Vec<Result<BTreeMap<String, Alignment>>> {
    let texts = paths.iter().map(|path| text::read(path, options.encoding));
    let texts: Vec<Result<String>> = texts.collect();
    let all = texts.iter().flatten().flat_map(|text| rows(text));
    let channels: HashSet<&str> = all.filter_map(|(_, row)| row.get(1).copied()).collect();
    let numbering = Numbering {
        from_zero: channels.contains("0"),
        is_constant: channels.len() == 1,
    };
    let files = paths.iter().zip(texts);
    files
        .map(|(path, text)| Ok(words(path, &text?, numbering, options)))
        .collect()
}

/// Each row's line and fields. Between tabs a word may hold spaces.
fn rows(text: &str) -> impl Iterator<Item = (u64, Vec<&str>)> {
    let rows = lines(text).filter(|(_, row)| !row.starts_with(";;") && !row.starts_with('#'));
    rows.map(|(line, row)| {
        let cells = row.split('\t').map(str::trim);
        let cells: Vec<&str> = cells.filter(|cell| !cell.is_empty()).collect();
        let is_confidence = |last: &str| last.contains('.') && number(last).is_some();
        let ends_in_confidence = cells.len() == 5
            && (cells[4].rsplit_once(' ')).is_some_and(|(_, last)| is_confidence(last));
        if cells.len() < 5
            || ends_in_confidence
            || cells[1..4].iter().any(|cell| cell.contains(' '))
        {
            return (line, row.split_ascii_whitespace().collect());
        }
        (line, cells)
    })
}

fn words(
    path: &Path,
    text: &str,
    numbering: Numbering,
    options: &Options,
) -> BTreeMap<String, Alignment> {
    let mut recordings = BTreeMap::<String, Alignment>::new();
    let mut alternative = false;
    for (line, fields) in rows(text) {
        let field = |index: usize| fields.get(index).copied().unwrap_or_default();
        let fault = |reason, problem: &str| {
            let detail = format!("{}, line {line}: {problem}", path.display());
            Err(Fault::new(reason, detail))
        };
        alternative = field(4) == "<ALT_BEGIN>" || alternative && field(4) != "<ALT_END>";
        let channel = match field(1).parse::<u16>() {
            Ok(number) if numbering.from_zero => Ok(Channel::Number(number.saturating_add(1))),
            _ => field(1).parse(),
        };
        let confidence = field(5);
        let is_confidence = number(confidence).is_some()
            || is_missing(confidence)
            || ["-", "*"].contains(&confidence);
        let times = match (number(field(2)), number(field(3)), &channel) {
            _ if fields.len() < 5 => fault(reason::BAD_ALIGNMENT, "a row needs five fields"),
            _ if alternative => fault(reason::UNALIGNED, "it is one of several alternatives"),
            _ if !is_confidence => fault(
                reason::BAD_ALIGNMENT,
                &format!(
                    "the confidence {confidence:?} is no number; if a word holds a space, separate \
                     the fields with tabs"
                ),
            ),
            (_, _, Err(problem)) => fault(reason::NO_CHANNEL, problem),
            (Some(start), Some(length), _) => Ok((start, ((start + length) * 1e9).round() / 1e9)),
            _ => fault(reason::BAD_SPAN, "its start or duration is not a number"),
        };
        let own = match channel.unwrap_or_default() {
            Channel::Number(1) if numbering.is_constant => Channel::Presumed,
            channel => channel,
        };
        let speaker = Some(field(7))
            .filter(|it| !NO_SPEAKER.contains(it))
            .unwrap_or_default();
        let word = Aligned {
            channel: ChannelRule::apply(&options.channels, speaker, None).unwrap_or(own),
            speaker: speaker.into(),
            ..Aligned::new(optional_word(field(4)), times)
        };
        recordings
            .entry(field(0).into())
            .or_default()
            .words
            .push(word);
    }
    recordings
}
