//! Kaldi's and NIST's CTM files: `recording channel start duration word`, then optionally a
//! confidence, a type and a speaker.

use std::collections::BTreeMap;
use std::path::Path;

use super::labels::{Aligned, optional_word};
use super::{Channel, ChannelRule, Fault, Options, reason};
use crate::error::Result;
use crate::text;

/// The words of each recording that the file names.
pub fn words(path: &Path, options: &Options) -> Result<BTreeMap<String, Vec<Aligned>>> {
    let text = text::read(path, options.encoding)?;
    let rows = || {
        let lines = (1..).zip(text.lines().map(str::trim));
        lines.filter(|(_, row)| !row.is_empty() && !row.starts_with(";;") && !row.starts_with('#'))
    };
    // Lhotse counts channels from 0.
    let from_zero = rows().any(|(_, row)| row.split_whitespace().nth(1) == Some("0"));
    let mut recordings = BTreeMap::<String, Vec<Aligned>>::new();
    let mut alternative = false;
    for (line, row) in rows() {
        let fields: Vec<&str> = row.split_whitespace().collect();
        let field = |index: usize| fields.get(index).copied().unwrap_or_default();
        let fault = |reason, problem: &str| {
            Fault::new(
                reason,
                format!("{}, line {line}: {problem}", path.display()),
            )
        };
        alternative = field(4) == "<ALT_BEGIN>" || alternative && field(4) != "<ALT_END>";
        let channel = match field(1).parse::<u16>() {
            Ok(number) if from_zero => Ok(Channel::Number(number.saturating_add(1))),
            _ => field(1).parse(),
        };
        let times = match (field(2).parse::<f64>(), field(3).parse::<f64>(), &channel) {
            _ if fields.len() < 5 => Err(fault(reason::BAD_ALIGNMENT, "a row needs five fields")),
            _ if alternative => Err(fault(
                reason::UNALIGNED,
                "it is one of several alternatives",
            )),
            (_, _, Err(problem)) => Err(fault(reason::NO_CHANNEL, problem)),
            (Ok(start), Ok(length), _) => Ok((start, ((start + length) * 1e9).round() / 1e9)),
            _ => Err(fault(
                reason::BAD_SPAN,
                "its start or duration is not a number",
            )),
        };
        let said = ChannelRule::apply(&options.channels, field(7), None);
        let word = Aligned {
            channel: said.unwrap_or(channel.unwrap_or_default()),
            speaker: field(7).into(),
            ..Aligned::new(optional_word(field(4)), times)
        };
        recordings.entry(field(0).into()).or_default().push(word);
    }
    Ok(recordings)
}
