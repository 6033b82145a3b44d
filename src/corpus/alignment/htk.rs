//! HTK's label files and master label files (the HTK Book, chapter 6).
//!
//! A line is `start end name [score] {name [score]}`, in units of 100 ns. If lines have several
//! names, the last level is that of words, and a word stands on the line where it starts.

use std::collections::BTreeMap;
use std::path::Path;

use super::intervals::{Interval, Tier};
use super::{Alignment, first_field, lines, tiers, timit};
use crate::base::error::{Error, Result};
use crate::corpus::Options;
use crate::corpus::labels::{is_pause, is_phone};
use crate::io::table::number;
use crate::io::text;

const UNITS_A_SECOND: f64 = 1e7;
/// No recording's labels are all shorter than these 5 ms.
pub const SHORTEST: f64 = UNITS_A_SECOND / 200.0;
/// What HTK's recipes call the silence around an utterance.
const EDGES: [&str; 7] = [
    "!ENTER",
    "!EXIT",
    "!NULL",
    "SENT-START",
    "SENT-END",
    "!SENT_START",
    "!SENT_END",
];
const ALTERNATIVES: &str = "only the first of several alternative transcriptions is read";

pub fn read(path: &Path, options: &Options) -> Result<Alignment> {
    let text = text::read(path, options.encoding)?;
    transcription(path, &lines(&text).collect::<Vec<_>>(), options)
}

/// The alignment of each recording that a master label file names.
pub fn read_master(path: &Path, options: &Options) -> Result<BTreeMap<String, Alignment>> {
    let text = text::read(path, options.encoding)?;
    let lines: Vec<_> = lines(&text)
        .filter(|(_, line)| *line != "#!MLF!#")
        .collect();
    let mut named = BTreeMap::new();
    for block in lines.split(|(_, line)| *line == ".") {
        let Some((&(line, pattern), labels)) = block.split_first() else {
            continue;
        };
        let name = pattern
            .strip_prefix('"')
            .and_then(|name| name.strip_suffix('"'));
        let Some(name) = name else {
            let problem =
                "a file's name in quotation marks should be here, and its labels after it";
            return Err(Error::at_line(path, line, problem));
        };
        let name = name.trim_start_matches(['*', '/']);
        let name = name.rsplit_once('.').map_or(name, |parts| parts.0);
        if named
            .insert(name.into(), transcription(path, labels, options)?)
            .is_some()
        {
            let problem = format!("{name} is labelled a second time; remove one of the two");
            return Err(Error::at_line(path, line, problem));
        }
    }
    Ok(named)
}

fn transcription(path: &Path, lines: &[(u64, &str)], options: &Options) -> Result<Alignment> {
    // Audacity gives a label's frequencies on a line of their own, after a backslash.
    let best = lines.iter().take_while(|(_, line)| *line != "///");
    let best = best.filter(|(_, line)| first_field(line).0 != "\\");
    let rows = best.map(|&line| timit::interval(path, line));
    let mut rows = rows.collect::<Result<Vec<_>>>()?;
    let is_in_context = |row: &Interval| row.label.contains('^') && row.label.contains('=');
    let tiers = if rows.iter().any(is_in_context) {
        let problem = "these are HTS's labels of phones in context, which do not spell the words; \
                       align the recording with its transcript";
        return Err(Error::input(path, problem));
    } else if timit::are_seconds(&rows) {
        vec![Tier::new("words", rows)]
    } else if !rows.is_empty() && rows.iter().all(|row| row.end - row.start < SHORTEST) {
        let problem = "no label lasts 5 ms in HTK's units of 100 ns; if the times are milliseconds \
                       or samples, write them as seconds with their fractions";
        return Err(Error::input(path, problem));
    } else {
        for row in &mut rows {
            row.start /= UNITS_A_SECOND;
            row.end /= UNITS_A_SECOND;
        }
        levels(&rows)
    };
    let has_alternatives = lines.iter().any(|(_, line)| *line == "///");
    Ok(Alignment {
        assumption: has_alternatives.then_some(ALTERNATIVES),
        ..tiers::read_fixed(path, &tiers, options)?
    })
}

/// The tier of words and, if the rows have a level below it, that of phones.
fn levels(rows: &[Interval]) -> Vec<Tier> {
    let names: Vec<Vec<String>> = rows.iter().map(|row| names(&row.label)).collect();
    let depth = names.iter().map(Vec::len).max().unwrap_or(0);
    let level = |index: usize| {
        let mut items = Vec::<Interval>::new();
        for (row, names) in rows.iter().zip(&names) {
            match (names.get(index), items.last_mut()) {
                (Some(name), _) => items.push(Interval::new(row.start, row.end, name)),
                (None, Some(last)) if index > 0 => last.end = row.end,
                (None, _) => {}
            }
        }
        items
    };
    let mut words = level(depth.saturating_sub(1));
    let mut phones = depth.checked_sub(2).map(level).unwrap_or_default();
    for phone in &mut phones {
        phone.label = without_context(&phone.label).into();
    }
    let mut rest = &phones[..];
    for word in &mut words {
        let own;
        (own, rest) = rest.split_at(
            rest.iter()
                .take_while(|phone| phone.start < word.end)
                .count(),
        );
        // HTK's dictionaries end each word with a pause, which is no part of its sound.
        let last = own
            .iter()
            .rfind(|phone| is_phone(&phone.label) && phone.start >= word.start);
        if let Some(last) = last {
            word.end = last.end;
        }
        if EDGES.contains(&word.label.as_str())
            || last.is_none() && !own.is_empty() && !is_pause(&word.label)
        {
            word.label = format!("<{}>", word.label);
        }
    }
    vec![Tier::new("words", words), Tier::new("phones", phones)]
}

/// The names on a line, without their scores.
fn names(label: &str) -> Vec<String> {
    let mut names = Vec::new();
    let mut may_be_score = false;
    for field in label.split_ascii_whitespace() {
        let is_score = may_be_score && number(field).is_some();
        if !is_score {
            names.push(unescaped(field));
        }
        may_be_score = !is_score;
    }
    names
}

/// The phone in a triphone such as `k-ae+t`.
fn without_context(name: &str) -> &str {
    let inner = name.split_once('-').map_or(name, |parts| parts.1);
    let inner = inner.split_once('+').map_or(inner, |parts| parts.0);
    if inner.is_empty() { name } else { inner }
}

/// HTK quotes a name that begins with a quotation mark, and writes other bytes than ASCII's in octal.
fn unescaped(field: &str) -> String {
    let inside = |mark: char| field.strip_prefix(mark)?.strip_suffix(mark);
    let field = inside('"').or_else(|| inside('\'')).unwrap_or(field);
    let mut rest = field.as_bytes();
    let mut bytes = Vec::with_capacity(rest.len());
    loop {
        let (byte, length) = match *rest {
            [] => break,
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), 4)
            }
            [b'\\', byte @ (b'\\' | b'\'' | b'"'), ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    // Bytes of another encoding stay as they were written, where they can be seen.
    String::from_utf8(bytes).unwrap_or_else(|_| field.into())
}
