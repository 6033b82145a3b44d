//! The JSON of Whisper with the times of words, and of WhisperX.

use std::path::Path;

use serde::Deserialize;

use super::{Alignment, read_json};
use crate::base::error::Result;
use crate::corpus::labels::Aligned;
use crate::corpus::{ChannelRule, Fault, Options, reason};
use crate::io::text::{PUNCTUATION, nfc};

/// The tier of all words but those of a numbered speaker.
const WORDS: &str = "words";
const NUMBERED: &str = "WhisperX numbers the speakers anew for each file, so SPEAKER_00 is not one \
    person, and is in the column `tier`; to have a column `speaker`, put their names in the files";

#[derive(Deserialize)]
struct Json {
    segments: Option<Vec<Segment>>,
    /// WhisperX repeats its words here, and OpenAI's service has them only as `words`.
    word_segments: Option<Vec<Word>>,
    words: Option<Vec<Word>>,
}

#[derive(Deserialize)]
struct Segment {
    #[serde(default)]
    text: String,
    words: Option<Vec<Word>>,
    speaker: Option<String>,
}

#[derive(Default, Deserialize)]
struct Word {
    word: Option<String>,
    /// The same, from whisper-timestamped.
    text: Option<String>,
    start: Option<f64>,
    end: Option<f64>,
    speaker: Option<String>,
}

pub fn read(path: &Path, options: &Options) -> Result<Alignment> {
    let json: Json = read_json(path, "Whisper", options.encoding)?;
    let segments = json.segments.unwrap_or_default();
    let words = match json.word_segments.or(json.words) {
        Some(words) if segments.iter().all(|segment| segment.words.is_none()) => words,
        _ => segments.into_iter().flat_map(words_of).collect(),
    };
    let convert = |word: Word| {
        let times = word.start.zip(word.end);
        let times = times.ok_or_else(|| Fault::new(reason::UNALIGNED, "Whisper gives it no times"));
        let label = nfc(word.label().trim());
        let bare = without_punctuation(&label);
        let speaker = nfc(word.speaker.as_deref().unwrap_or_default());
        let (tier, speaker) = if speaker.starts_with("SPEAKER_") {
            (&*speaker, "")
        } else {
            (WORDS, &*speaker)
        };
        Aligned {
            channel: ChannelRule::apply(&options.channels, speaker, None).unwrap_or_default(),
            tier: tier.into(),
            speaker: speaker.into(),
            ..Aligned::new(if bare.is_empty() { &label } else { bare }, times)
        }
    };
    let words = Vec::from_iter(joined(words).into_iter().map(convert));
    let is_numbered = |word: &Aligned| word.tier != WORDS;
    Ok(Alignment {
        assumption: words.iter().any(is_numbered).then_some(NUMBERED),
        ..words.into()
    })
}

/// Whisper hangs a sentence's punctuation on its words, and writes a change of speaker and a break
/// as hyphens.
fn without_punctuation(label: &str) -> &str {
    let is_around = |c: char| PUNCTUATION.contains(c) || c.is_whitespace();
    let bare = label.trim_matches(is_around);
    let rest = bare.trim_start_matches('-');
    let is_negative = rest.starts_with(|c: char| c.is_ascii_digit());
    let word = if is_negative { bare } else { rest };
    word.trim_end_matches("--").trim_matches(is_around)
}

impl Word {
    fn label(&self) -> &str {
        self.word
            .as_ref()
            .or(self.text.as_ref())
            .map_or("", String::as_str)
    }
}

fn words_of(segment: Segment) -> Vec<Word> {
    let mut words = segment.words.unwrap_or_default();
    // WhisperX gives a segment that it cannot align no words at all.
    if words.is_empty() {
        let untimed = |word: &str| Word {
            word: Some(word.into()),
            ..Word::default()
        };
        words.extend(segment.text.split_whitespace().map(untimed));
    }
    for word in &mut words {
        word.speaker = word.speaker.take().or_else(|| segment.speaker.clone());
    }
    words
}

/// Whisper begins each word with a space, and splits ` well-known` into ` well` and `-known`.
fn joined(pieces: Vec<Word>) -> Vec<Word> {
    let mut words = Vec::<Word>::with_capacity(pieces.len());
    for piece in pieces {
        let goes_on = piece
            .label()
            .starts_with(|c: char| c.is_ascii_punctuation() || c == '’');
        match words.last_mut() {
            Some(last) if goes_on && last.label().starts_with(' ') => {
                last.word = Some([last.label(), piece.label()].concat());
                last.end = piece.end;
            }
            _ => words.push(piece),
        }
    }
    words
}

#[cfg(test)]
mod tests {
    #[test]
    fn punctuation_and_dashes_come_off_but_a_sign_stays() {
        let labels = ["-¿Qué", "-\"Hello", "wait,--", "-5.", "well-known,", "pre-"];
        let words = ["Qué", "Hello", "wait", "-5", "well-known", "pre-"];
        assert_eq!(labels.map(super::without_punctuation), words);
    }
}
