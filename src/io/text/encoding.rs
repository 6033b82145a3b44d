//! Which files a named encoding applies to.

use std::collections::BTreeSet;
use std::path::Path;
use std::str::FromStr;

use crate::base::error::{Error, Result};

/// The encoding of the files that are not UTF-8 and have no byte-order mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(pub(super) &'static encoding_rs::Encoding);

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

    /// Whether it writes a character in several bytes, as those of East Asia do. About one such
    /// character in seven is by chance a character of two bytes in UTF-8.
    fn is_east_asian(self) -> bool {
        self != Self::default() && self.0.is_ascii_compatible() && !self.0.is_single_byte()
    }

    /// Like [`Encoding::of`], but fails if a short file is text both in UTF-8 and in this encoding.
    pub(super) fn of_whole(self, path: &Path, bytes: &[u8]) -> Result<Self> {
        const MOST_BY_CHANCE: usize = 4;
        let is_both = |text: &str| {
            let wide = wide_characters(text);
            let by_chance = if self.is_east_asian() {
                wide.len() <= MOST_BY_CHANCE && wide.iter().all(|c| c.len_utf8() == 2)
            } else {
                self.0.is_single_byte() && !self.rules_out(text)
            };
            by_chance && !wide.is_empty() && !self.0.decode(bytes).2
        };
        let is_open = self != Self::default() && encoding_rs::Encoding::for_bom(bytes).is_none();
        if is_open && str::from_utf8(bytes).is_ok_and(is_both) {
            let problem = format!(
                "this file may be UTF-8 or {}; save it as UTF-8 with a byte-order mark",
                self.0.name()
            );
            return Err(Error::input(path, problem));
        }
        Ok(self.of(bytes))
    }

    /// Whether `text` is too unlikely to be this encoding's bytes that are UTF-8 by chance, as
    /// Czech *plášť* is. Those give one character, and one that the encoding does not have.
    fn rules_out(self, text: &str) -> bool {
        let mut wide = wide_characters(text);
        if self.is_east_asian() {
            wide.retain(|c| c.len_utf8() > 2);
        }
        wide.len() > 1 || self.0.is_single_byte() && !wide.is_empty() && !self.0.encode(text).2
    }

    /// Fails if some cell of the `bytes` is UTF-8, which this encoding would garble without a sign.
    pub(super) fn refuse_mixed(self, path: &Path, bytes: &[u8]) -> Result<()> {
        let is_utf8 = |cell: &[u8]| str::from_utf8(cell).is_ok_and(|cell| self.rules_out(cell));
        let has_utf8 = |line: &[u8]| line.split(|byte| b",;\t".contains(byte)).any(is_utf8);
        let mut lines = (1..).zip(bytes.split(|&byte| byte == b'\n'));
        let Some((line, _)) = lines.find(|(_, line)| !line.is_ascii() && has_utf8(line)) else {
            return Ok(());
        };
        let problem = format!(
            "this line has UTF-8, and other text is {}; save the whole file as UTF-8 text",
            self.0.name()
        );
        Err(Error::at_line(path, line, problem))
    }
}

/// The distinct characters that are not ASCII.
fn wide_characters(text: &str) -> BTreeSet<char> {
    text.chars().filter(|c| !c.is_ascii()).collect()
}

impl FromStr for Encoding {
    type Err = &'static str;

    fn from_str(label: &str) -> Result<Self, Self::Err> {
        encoding_rs::Encoding::for_label_no_replacement(label.as_bytes())
            .map(Self)
            .ok_or("try utf-8, windows-1252, latin1, macintosh, utf-16le, shift_jis or gbk")
    }
}
