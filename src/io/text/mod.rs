//! Users' text files, whatever their encoding, line ends and Unicode normal form.

mod encoding;
mod formats;
mod trigraphs;

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use unicode_normalization::{UnicodeNormalization, is_nfc};

use crate::base::error::{Error, IoContext, Result};
pub use encoding::Encoding;
pub use formats::{GZIP, SIGNATURE, refuse_binary};
pub use trigraphs::without_trigraphs;

/// What transcripts put around words. Hyphens and apostrophes are not here, as they belong to words.
pub const PUNCTUATION: &str = ".,;:!?\"…“”„‟«»‹›¿¡—–。，、；：！？「」『』،؛؟।";

/// What comes along unseen with text from a web page or a word processor: a soft hyphen, spaces of
/// no width and marks of direction. The joiners are not here, as they are spelling in Persian.
pub const INVISIBLE: [char; 6] = [
    '\u{ad}', '\u{200b}', '\u{200e}', '\u{200f}', '\u{2060}', '\u{feff}',
];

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
    decode_as(path, bytes, encoding.of_whole(path, bytes)?, true)
}

/// Like [`decode`], but with U+FFFD for bad bytes, as CMUdict 0.7b spells one word in Latin-1. The
/// caller must refuse U+FFFD in a pronunciation.
pub fn decode_lossy(path: &Path, bytes: &[u8], encoding: Encoding) -> Result<String> {
    decode_as(path, bytes, encoding.of_whole(path, bytes)?, false)
}

/// Like [`decode`], for a part of a file whose encoding is settled.
pub fn decode_part(path: &Path, bytes: &[u8], encoding: Encoding) -> Result<String> {
    decode_as(path, bytes, encoding, true)
}

fn decode_as(path: &Path, bytes: &[u8], encoding: Encoding, is_strict: bool) -> Result<String> {
    let (text, used, malformed) = encoding.0.decode(bytes);
    let malformed = malformed && is_strict;
    if used != encoding_rs::UTF_8 && used.is_ascii_compatible() {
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
