//! When two spellings are one word.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::OnceLock;

use xxhash_rust::xxh3::xxh3_64;

use crate::base::format::capitalised;
use crate::io::table::{fold, fold_turkish};
use crate::io::text::{INVISIBLE, PUNCTUATION, nfc, without_trigraphs, without_variant};

/// What word processors and keyboards put for an apostrophe.
const APOSTROPHES: [char; 5] = ['’', '‘', 'ʼ', '´', '`'];
/// A list is Turkish if one word in so many has a Turkish i. About a third of Turkish words do.
const TURKISH_ONE_IN: u64 = 20;

/// Which small letter the capital I has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Casing {
    /// It is i.
    #[default]
    Usual,
    /// It is ı, so that `SINIR` is *sınır* (border) and not *sinir* (nerve).
    Turkish,
}

/// Whether a word has one of the two letters that Turkish and Azerbaijani add to i and I.
pub fn is_turkish(word: &str) -> bool {
    !word.is_ascii() && word.contains(['ı', 'İ'])
}

impl Casing {
    /// The casing of a list of which `turkish` words of `all` are so by [`is_turkish`].
    pub fn by_share(turkish: u64, all: u64) -> Self {
        if turkish * TURKISH_ONE_IN > all {
            Self::Turkish
        } else {
            Self::Usual
        }
    }

    /// The casing of a list of `words`.
    pub fn of<'a>(words: impl ExactSizeIterator<Item = &'a str>) -> Self {
        let all = words.len() as u64;
        Self::by_share(words.filter(|word| is_turkish(word)).count() as u64, all)
    }

    fn lower(self, word: &str) -> String {
        match self {
            Self::Usual => fold(word),
            Self::Turkish => fold_turkish(word),
        }
    }
}

fn straight(word: &str) -> Cow<'_, str> {
    if word.contains(APOSTROPHES) {
        word.replace(APOSTROPHES, "'").into()
    } else {
        word.into()
    }
}

/// What all spellings share that differ only in letter case and in their apostrophes.
fn loose(word: &str) -> Cow<'_, str> {
    let is_plain = |byte: u8| byte.is_ascii() && !byte.is_ascii_uppercase() && byte != b'`';
    if word.bytes().all(is_plain) {
        return word.into();
    }
    let folded = fold(&straight(word));
    if is_turkish(&folded) {
        folded.replace('ı', "i").into()
    } else {
        folded.into()
    }
}

/// A hash of the [`loose`] form, which is made in `buffer`. It is taken of millions of entries.
pub fn loose_hash(word: &str, buffer: &mut String) -> u64 {
    if word.bytes().any(|byte| !byte.is_ascii() || byte == b'`') {
        return xxh3_64(loose(word).as_bytes());
    }
    buffer.clear();
    buffer.push_str(word);
    buffer.make_ascii_lowercase();
    xxh3_64(buffer.as_bytes())
}

/// The words that a label may stand for, the likeliest first: itself, and then itself without an
/// aligner's marks, what cannot be seen, and the punctuation around it. A full stop goes last, as it
/// may be that of *Mr.*
pub fn readings(label: &str) -> Vec<Cow<'_, str>> {
    let mut readings = vec![nfc(label)];
    if label.chars().all(char::is_alphanumeric) {
        return readings;
    }
    let shown = without_trigraphs(&readings[0]).replace(INVISIBLE, "");
    let word = without_variant(&shown);
    // Brackets around a whole label mark a noise, as in `(laughs)`.
    let is_bracketed = word.contains('(') && word.contains(')');
    let is_around = |c: char| PUNCTUATION.contains(c) || "()".contains(c) && !is_bracketed;
    let is_quote = |c: char| c == '\'' || APOSTROPHES.contains(&c);
    // An apostrophe at one edge is part of the word, as in *cats'* and *'em*.
    let closed = word.trim_end_matches(is_around);
    let is_closing = |rest: &str| rest.ends_with(is_around) || word.starts_with(is_quote);
    let is_quoted = word.starts_with('‘') || closed.strip_suffix(is_quote).is_some_and(is_closing);
    let is_any = |c: char| is_around(c) || is_quoted && is_quote(c);
    let bare = [
        word,
        word.trim_matches(|c| is_around(c) && c != '.'),
        word.trim_matches(is_around),
        word.trim_matches(is_any),
    ];
    let bare = bare
        .into_iter()
        .map(str::trim)
        .filter(|word| !word.is_empty());
    readings.extend(bare.map(|word| word.to_owned().into()));
    readings.dedup();
    readings
}

/// The spellings that a file of vectors, a lexicon or a model lists.
#[derive(Debug, Default)]
pub struct Spellings {
    /// Sorted, under their [`loose`] form.
    alike: HashMap<String, Vec<String>>,
    casing: Casing,
}

impl Spellings {
    /// Takes distinct spellings in NFC.
    pub fn new<'a>(spellings: impl Iterator<Item = &'a str>, casing: Casing) -> Self {
        let mut alike = HashMap::<String, Vec<String>>::new();
        for spelling in spellings {
            let group = alike.entry(loose(spelling).into()).or_default();
            group.reserve_exact(1);
            group.push(spelling.into());
        }
        alike.values_mut().for_each(|group| group.sort_unstable());
        Self { alike, casing }
    }

    /// The spelling that a label stands for. Each of its [`readings`] is sought as it is, in small
    /// letters, with a first capital, and as the only spelling that differs from it in case.
    pub fn find(&self, label: &str) -> Option<&str> {
        self.seek(label, true)
    }

    /// Like [`Spellings::find`], but small letters come first, for a corpus that is all in capitals.
    pub fn find_small(&self, label: &str) -> Option<&str> {
        self.seek(label, false)
    }

    fn seek(&self, label: &str, has_telling_case: bool) -> Option<&str> {
        readings(label).iter().find_map(|reading| {
            let alike = self.alike.get(loose(reading).as_ref())?;
            let spelled = |word: &str| {
                let with_other_apostrophe =
                    || alike.iter().find(|own| straight(own) == straight(word));
                alike
                    .iter()
                    .find(|own| *own == word)
                    .or_else(with_other_apostrophe)
            };
            let small = self.casing.lower(reading);
            let is_cased = |own: &&String| straight(&self.casing.lower(own)) == straight(&small);
            let only = || {
                let mut cased = alike.iter().filter(is_cased);
                cased.next().filter(|_| cased.next().is_none())
            };
            let found = spelled(reading).filter(|_| has_telling_case);
            let found = found
                .or_else(|| spelled(&small))
                .or_else(|| spelled(reading))
                .or_else(|| spelled(&capitalised(&small)).filter(is_cased))
                .or_else(only)
                .or_else(|| spelled(&fold_turkish(reading)));
            found.map(String::as_str)
        })
    }
}

/// Items by their spelling.
#[derive(Debug, Default)]
pub struct Index {
    items: HashMap<String, Vec<u32>>,
    /// Made only once a label is not listed as it is written.
    spellings: OnceLock<Spellings>,
}

impl Index {
    /// Takes spellings in NFC. Several items may share one.
    pub fn new<'a>(spelled: impl IntoIterator<Item = (&'a str, u32)>) -> Self {
        let mut items = HashMap::<String, Vec<u32>>::new();
        for (spelling, item) in spelled {
            items.entry(spelling.into()).or_default().push(item);
        }
        let spellings = OnceLock::new();
        Self { items, spellings }
    }

    /// The items of the spelling that a label stands for, by [`Spellings::find`].
    pub fn get(&self, label: &str) -> &[u32] {
        let words = || self.items.keys().map(String::as_str);
        let spellings = || {
            self.spellings
                .get_or_init(|| Spellings::new(words(), Casing::of(words())))
        };
        let listed = || self.items.get(spellings().find(label)?);
        let items = self.items.get(label).or_else(listed);
        items.map_or(&[], Vec::as_slice)
    }
}
