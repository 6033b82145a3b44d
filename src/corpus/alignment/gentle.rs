//! The JSON that the Gentle aligner writes.

use std::path::Path;

use serde::Deserialize;

use super::{Alignment, read_json};
use crate::base::error::Result;
use crate::corpus::labels::{Aligned, is_phone};
use crate::corpus::{ChannelRule, Fault, Options, reason};
use crate::io::text;

#[derive(Deserialize)]
struct Json {
    words: Vec<Word>,
}

#[derive(Deserialize)]
struct Word {
    case: String,
    /// Absent for what Gentle heard and the transcript lacks, such as *um*.
    word: Option<String>,
    #[serde(rename = "alignedWord")]
    heard: Option<String>,
    start: Option<f64>,
    end: Option<f64>,
    #[serde(default)]
    phones: Vec<Phone>,
}

#[derive(Deserialize)]
struct Phone {
    phone: String,
}

/// Every word of the transcript, aligned or not.
pub fn read(path: &Path, options: &Options) -> Result<Alignment> {
    let Json { words } = read_json(path, "Gentle", options.encoding)?;
    let count = |case: &str| words.iter().filter(|word| word.case == case).count() as f64;
    let share = count("success") / (count("success") + count("not-found-in-audio"));
    let convert = |word: &Word| {
        let times = match word
            .start
            .zip(word.end)
            .filter(|_| word.case != "not-found-in-audio")
        {
            None => Err(Fault::new(
                reason::UNALIGNED,
                format!("Gentle says {}", word.case),
            )),
            Some(times) => Ok(times),
        };
        let label = word.word.as_ref().or(word.heard.as_ref());
        let label = text::nfc(label.map_or("<unk>", |label| label.trim()));
        let mut aligned = Aligned::new(&label, times);
        if aligned.span.is_ok() && options.min_aligned.is_some_and(|least| share < least) {
            let detail = format!(
                "{:.1}% of its words are aligned (--min-aligned)",
                100.0 * share
            );
            aligned.span = Err(Fault::new(reason::POORLY_ALIGNED, detail));
        }
        // Gentle's `ah_I` is the AH of CMUdict, inside a word.
        let phones = word
            .phones
            .iter()
            .filter_map(|phone| phone.phone.split('_').next());
        let phones: Vec<&str> = phones
            .filter(|&name| name != "oov" && is_phone(name))
            .collect();
        aligned.phones = phones.join(" ").to_uppercase();
        aligned.channel = ChannelRule::apply(&options.channels, "", None).unwrap_or_default();
        aligned
    };
    Ok(Vec::from_iter(words.iter().map(convert)).into())
}
