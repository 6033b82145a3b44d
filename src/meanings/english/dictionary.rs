//! CMUdict, and pronouncing dictionaries like it: a word and then its phones on each line.

use std::collections::HashMap;
use std::path::Path;

use crate::error::{Error, Result};
use crate::table::fold;
use crate::text::{self, Encoding};

/// Each word's first pronunciation, without stress, as the paper had it.
pub fn read(path: &Path, encoding: Encoding) -> Result<HashMap<String, String>> {
    let mut words = HashMap::new();
    let content = text::read_lossy(path, encoding)?;
    let content = text::nfc(&content);
    let lines = (1..).zip(content.lines());
    for (number, line) in lines.filter(|(_, line)| !line.starts_with(";;;")) {
        let mut fields = line
            .split_whitespace()
            .take_while(|field| !field.starts_with('#'));
        let Some(word) = fields.next() else { continue };
        // The Montreal Forced Aligner's dictionaries have probabilities before the phones.
        let phones = fields.skip_while(|field| field.contains('.') && field.parse::<f64>().is_ok());
        let phones: Vec<&str> = phones.map(without_stress).collect();
        if phones
            .iter()
            .any(|phone| phone.contains(['\u{fffd}', '\0']))
        {
            let problem = "these phones are not text; save the file as UTF-8, or name its \
                           encoding with --encoding";
            return Err(Error::at_line(path, number, problem));
        }
        if !phones.is_empty() {
            words.entry(fold(word)).or_insert_with(|| phones.join(" "));
        }
    }
    if 2 * words.values().filter(|phones| phones.contains(' ')).count() <= words.len() {
        let problem = "each line should have a word and then its phones, separated by spaces, as \
                       CMUdict has: `apple AE1 P AH0 L`";
        return Err(Error::input(path, problem));
    }
    Ok(words)
}

fn without_stress(phone: &str) -> &str {
    phone
        .strip_suffix(['0', '1', '2'])
        .filter(|vowel| vowel.len() == 2)
        .unwrap_or(phone)
}
