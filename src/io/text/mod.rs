//! Users' text files, whatever their encoding, line ends and Unicode normal form.

mod formats;
mod trigraphs;

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use flate2::bufread::MultiGzDecoder;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::base::error::{Error, IoContext, Result};
pub use formats::{GZIP, SIGNATURE, refuse_binary};
pub use trigraphs::without_trigraphs;

/// What transcripts put around words. Hyphens and apostrophes are not here, as they belong to words.
pub const PUNCTUATION: &str = ".,;:!?\"…“”„‟«»‹›¿¡—–。，、；：！？「」『』،؛؟।";

/// The encoding of the files that have no byte-order mark. It is never guessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(&'static encoding_rs::Encoding);

impl Default for Encoding {
    fn default() -> Self {
        Self(encoding_rs::UTF_8)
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
    decode_as(path, bytes, encoding, true)
}

/// Like [`decode`], but with U+FFFD for bad bytes, as CMUdict 0.7b spells one word in Latin-1. The
/// caller must refuse U+FFFD in a pronunciation.
pub fn decode_lossy(path: &Path, bytes: &[u8], encoding: Encoding) -> Result<String> {
    decode_as(path, bytes, encoding, false)
}

fn decode_as(path: &Path, bytes: &[u8], encoding: Encoding, is_strict: bool) -> Result<String> {
    let (text, used, malformed) = encoding.0.decode(bytes);
    let malformed = malformed && is_strict;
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
