//! Users' text files, whatever their encoding, line ends and Unicode normal form.

mod formats;
mod trigraphs;

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use flate2::bufread::MultiGzDecoder;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::error::{Error, IoContext, Result};
pub use formats::{GZIP, SIGNATURE, refuse_binary};
pub use trigraphs::without_trigraphs;

/// What transcripts put around words. Hyphens and apostrophes are not here, as they belong to words.
pub const PUNCTUATION: &str = ".,;:!?\"…“”„‟«»‹›¿¡—–。，、；：！？「」『』،؛؟।";

/// The encoding of the files that are not UTF-8 and have no byte-order mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl Default for Encoding {
    fn default() -> Self {
        Self(encoding_rs::UTF_8)
    }
}

impl Encoding {
    /// The encoding of a file with these `bytes`. A corpus may have old files and new ones, and
    /// text in an older encoding is hardly ever valid UTF-8.
    pub fn of(self, bytes: &[u8]) -> Self {
        // Text in UTF-16 or ISO-2022-JP may be valid UTF-8, but for its NULs and escapes.
        let is_utf8 = || str::from_utf8(bytes).is_ok() && memchr::memchr2(0, 0x1b, bytes).is_none();
        if self != Self::default() && is_utf8() {
            Self::default()
        } else {
            self
        }
    }

    /// Fails if some line of the `bytes` is UTF-8, which this encoding would garble without a sign.
    fn refuse_mixed(self, path: &Path, bytes: &[u8]) -> Result<()> {
        // One pair of bytes, as in `ß“`, may be UTF-8 by chance, but not one that gives `Ã`.
        let is_utf8 = |line: &str| {
            let mut wide = line.chars().filter(|c| !c.is_ascii());
            wide.next()
                .is_some_and(|c| !('\u{180}'..'\u{800}').contains(&c) || wide.next().is_some())
        };
        let mut lines = (1..).zip(bytes.split(|&byte| byte == b'\n'));
        match lines.find(|(_, line)| str::from_utf8(line).is_ok_and(is_utf8)) {
            None => Ok(()),
            Some((line, _)) => Err(Error::at_line(
                path,
                line,
                format!(
                    "this line is UTF-8, and others are {}; save the whole file as UTF-8 text",
                    self.0.name()
                ),
            )),
        }
    }
}

impl FromStr for Encoding {
    type Err = &'static str;

    fn from_str(label: &str) -> Result<Self, Self::Err> {
        encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())
            .map(Self)
            .ok_or("try utf-8, windows-1252, latin1, macintosh, utf-16le, shift_jis or gbk")
    }
}

/// `text` in Unicode's composed form, in which words are compared.
pub fn nfc(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) {
        text.into()
    } else {
        text.nfc().collect::<String>().into()
    }
}

/// A file's bytes, unpacked if it is gzipped.
pub fn bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = std::fs::read(path).reading(path)?;
    if bytes.starts_with(GZIP) {
        let packed = std::mem::take(&mut bytes);
        let mut unpacked = MultiGzDecoder::new(&packed[..]);
        unpacked.read_to_end(&mut bytes).reading(path)?;
    }
    refuse_binary(path, &bytes)?;
    Ok(bytes)
}

/// A text file's content in NFC, with `\n` for every line end.
pub fn read(path: &Path, encoding: Encoding) -> Result<String> {
    decode(path, &bytes(path)?, encoding)
}

/// Like [`read`], for the `bytes` of the file at `path`.
pub fn decode(path: &Path, bytes: &[u8], encoding: Encoding) -> Result<String> {
    decode_as(path, bytes, encoding.of(bytes), true)
}

/// Like [`decode`], but with U+FFFD for bad bytes, as CMUdict 0.7b spells one word in Latin-1. The
/// caller must refuse U+FFFD in a pronunciation.
pub fn decode_lossy(path: &Path, bytes: &[u8], encoding: Encoding) -> Result<String> {
    decode_as(path, bytes, encoding.of(bytes), false)
}

/// Like [`decode`], for a part of a file whose encoding is settled.
pub fn decode_part(path: &Path, bytes: &[u8], encoding: Encoding) -> Result<String> {
    decode_as(path, bytes, encoding, true)
}

fn decode_as(path: &Path, bytes: &[u8], encoding: Encoding, is_strict: bool) -> Result<String> {
    let (text, used, malformed) = encoding.0.decode(bytes);
    let malformed = malformed && is_strict;
    if used.is_single_byte() {
        encoding.refuse_mixed(path, bytes)?;
    }
    let text = if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text
    };
    let sign = if malformed { '\u{fffd}' } else { '\0' };
    if let Some(at) = text.find(sign) {
        let what = if malformed {
            format!("these bytes are not {} text", used.name())
        } else {
            "a NUL character is not text".into()
        };
        let problem = format!(
            "{what}; save the file as UTF-8 text, or name its encoding with --encoding \
             (such as windows-1252 or utf-16le)"
        );
        return Err(Error::at_line(path, line_at(&text, at), problem));
    }
    Ok(nfc(&text).into_owned())
}

/// The line, from 1, that holds the byte `at` of `text`.
pub fn line_at(text: &str, at: usize) -> u64 {
    1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..at]).count() as u64
}

/// A word without the number of its pronunciation, as in CMUdict's and PocketSphinx's `the(2)`.
pub fn without_variant(word: &str) -> &str {
    let is_variant =
        |(word, number): &(&str, &str)| !word.is_empty() && number.parse::<u8>().is_ok();
    let numbered = word
        .strip_suffix(')')
        .and_then(|word| word.rsplit_once('('));
    numbered.filter(is_variant).map_or(word, |(word, _)| word)
}
