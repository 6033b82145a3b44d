//! word2vec's binary format: a word, a space and little-endian f32s, with or without a newline.

use std::io::Write;

use super::Visitor;
use super::stream::Stream;
use crate::base::error::{Error, Result};

/// The longest word, in bytes.
const MAX_WORD: usize = 4096;

fn is_word(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_ok_and(|word| !word.chars().any(char::is_control))
}

/// Whether a vector can plausibly have ended just before `rest`.
fn follows_vector(rest: &[u8]) -> bool {
    let rest = rest.strip_prefix(b"\n").unwrap_or(rest);
    rest.is_empty()
        || memchr::memchr(b' ', rest).is_some_and(|end| end > 0 && is_word(&rest[..end]))
}

/// Where the word at the start of `window` ends, unless the file ends first.
///
/// The format has no room for a space in a word, yet gensim writes one. So where text and another
/// space follow the first, the reading wins whose numbers and next word look least like stray bytes.
fn word_end(window: &[u8], vector_bytes: usize) -> Option<usize> {
    let first = memchr::memchr(b' ', &window[..window.len().min(MAX_WORD)])?;
    let fits = |end: &usize| end + vector_bytes < window.len();
    let text = window[first..]
        .iter()
        .take(MAX_WORD - first)
        .take_while(|byte| !byte.is_ascii_control());
    let spaces = text
        .enumerate()
        .filter(|&(_, &byte)| byte == b' ')
        .map(|(at, _)| first + at);
    let mut ends = spaces
        .filter(fits)
        .filter(|&end| is_word(&window[first..end]));
    if ends.clone().nth(1).is_none() {
        return ends.next();
    }
    ends.min_by_key(|end| {
        let (vector, rest) = window[end + 1..].split_at(vector_bytes);
        let wild = |value: &f32| value.is_normal() && !(1e-12..1e6).contains(&value.abs());
        (floats(vector).filter(wild).count(), !follows_vector(rest))
    })
}

fn floats(bytes: &[u8]) -> impl Iterator<Item = f32> {
    bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes)
}

pub fn read(stream: &mut Stream<'_>, visitor: &mut Visitor<'_>) -> Result<()> {
    let path = stream.path;
    let vector_bytes = visitor.contents.dimensions * size_of::<f32>();
    let mut values = Vec::new();
    loop {
        let window = stream.peek(vector_bytes + 2 * MAX_WORD)?;
        let entry = window.trim_ascii_start();
        if window.is_empty() {
            return Ok(());
        }
        let blanks = window.len() - entry.len();
        // An entry whose word is empty starts with the space that ends it.
        let blanks = memchr::memchr(b' ', &window[..blanks])
            .filter(|_| !entry.is_empty())
            .unwrap_or(blanks);
        let entry = &window[blanks..];
        if entry.is_empty() {
            stream.skip(blanks);
            continue;
        }
        let Some(end) = word_end(entry, vector_bytes) else {
            let problem = format!(
                "cut short or damaged after {} words; download it again",
                visitor.contents.entries
            );
            return Err(Error::input(path, problem));
        };
        if let Some((word, _)) = visitor.wanted(&entry[..end]) {
            values.clear();
            values.extend(floats(&entry[end + 1..][..vector_bytes]));
            (visitor.keep)(&word, &values);
        }
        stream.skip(blanks + end + 1 + vector_bytes);
    }
}

/// Writes word2vec's binary format. A space ends a word there, so spaces become underscores, as in
/// word2vec's own phrases.
pub fn write_word2vec(
    out: &mut impl Write,
    dimensions: usize,
    entries: impl ExactSizeIterator<Item = (impl AsRef<str>, impl AsRef<[f32]>)>,
) -> std::io::Result<()> {
    writeln!(out, "{} {dimensions}", entries.len())?;
    for (word, vector) in entries {
        let vector = vector.as_ref();
        assert_eq!(vector.len(), dimensions);
        write!(out, "{} ", word.as_ref().replace([' ', '\n'], "_"))?;
        for value in vector {
            out.write_all(&value.to_le_bytes())?;
        }
        out.write_all(b"\n")?;
    }
    Ok(())
}
