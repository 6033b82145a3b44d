//! Each parser, run on any bytes as the commands run it. Only the tests and, through `--cfg fuzzing`,
//! the fuzzers in `.ci/fuzz` are compiled with this.
//!
//! A target writes its files in `folder`, and says whether the bytes were read as usable input.
//! Refusing them is fine. A panic, a hang or a huge allocation is not.

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use crate::analyses::voicing::dictionary::Dictionary;
use crate::analyses::voicing::ratings::Ratings;
use crate::analyses::voicing::score::Words;
use crate::base::memory::Budget;
use crate::base::progress::Silent;
use crate::corpus::audio::{self, Audio};
use crate::corpus::{Channel, Corpus, Options, Span};
use crate::io::table::numbers;
use crate::io::text::Encoding;
use crate::meanings::ledger::Ledger;
use crate::meanings::lexicon::Lexicon;
use crate::meanings::vectors::Need;
use crate::meanings::{Sources, english, vectors};
use crate::tokens::spelling::Index;

fn write(folder: &Path, name: &str, bytes: &[u8]) -> PathBuf {
    let path = folder.join(name);
    std::fs::write(&path, bytes).unwrap();
    path
}

fn has_tokens(path: &Path, options: &Options) -> bool {
    Corpus::read(&path.into(), options, &Silent).is_ok_and(|corpus| {
        let complete = |cells: &Vec<String>| cells.len() == corpus.columns.len();
        assert!(corpus.segments().all(|token| complete(&token.cells)));
        !corpus.recordings.is_empty()
    })
}

fn alignment(folder: &Path, name: &str, bytes: &[u8], options: &Options) -> bool {
    write(folder, "a.wav", b"");
    write(folder, name, bytes);
    has_tokens(folder, options)
}

pub fn textgrid(folder: &Path, bytes: &[u8]) -> bool {
    let numbered = Options {
        tiers: vec!["2".into()],
        channels: vec!["by-tier".parse().unwrap()],
        ..Options::default()
    };
    alignment(folder, "a.TextGrid", bytes, &Options::default()) | has_tokens(folder, &numbered)
}

pub fn ctm(folder: &Path, bytes: &[u8]) -> bool {
    alignment(folder, "a.ctm", bytes, &Options::default())
}

/// As any aligner's, which its keys tell.
pub fn json(folder: &Path, bytes: &[u8]) -> bool {
    alignment(folder, "a.json", bytes, &Options::default())
}

pub fn mfa_csv(folder: &Path, bytes: &[u8]) -> bool {
    alignment(folder, "a.csv", bytes, &Options::default())
}

pub fn elan(folder: &Path, bytes: &[u8]) -> bool {
    alignment(folder, "a.eaf", bytes, &Options::default())
}

/// As the words and as their phones.
pub fn timit(folder: &Path, bytes: &[u8]) -> bool {
    write(folder, "a.phn", bytes);
    alignment(folder, "a.wrd", bytes, &Options::default())
}

/// Alone, and then with the same bytes as its phones.
pub fn buckeye(folder: &Path, bytes: &[u8]) -> bool {
    let usable = alignment(folder, "a.words", bytes, &Options::default());
    let phones = write(folder, "a.phones", bytes);
    has_tokens(folder, &Options::default());
    std::fs::remove_file(phones).unwrap();
    usable
}

/// A label file or a master label file, which its first line tells.
pub fn htk(folder: &Path, bytes: &[u8]) -> bool {
    alignment(folder, "a.lab", bytes, &Options::default())
}

/// As a token table, a lexicon, ratings and words to score, and line by line as labels.
pub fn table(folder: &Path, bytes: &[u8]) -> bool {
    let path = write(folder, "a.csv", bytes);
    let text = String::from_utf8_lossy(bytes);
    let index = Index::new([("cat", 0), ("İ", 1)]);
    for line in text.lines() {
        assert!(index.get(line).len() <= 1);
    }
    let _ = numbers(text.lines());
    has_tokens(&path, &Options::default())
        | Words::read(&path.as_path().into(), "latin1".parse().unwrap()).is_ok()
        | Lexicon::read(
            &path.as_path().into(),
            &Sources::default(),
            &mut Ledger::new(Budget::Given(u64::MAX), 0),
        )
        .is_ok()
        | Ratings::read(&path.as_path().into(), Encoding::default()).is_ok()
}

pub fn vectors(folder: &Path, bytes: &[u8]) -> bool {
    let path = write(folder, "vectors", bytes);
    let mut kept = 0;
    let wanted = |word: &str| [Need::No, Need::Perhaps, Need::Yes][word.len() % 3];
    let found = vectors::scan(
        &path.as_path().into(),
        Encoding::default(),
        &Silent,
        wanted,
        |_, values| kept += values.len(),
    );
    found.is_ok_and(|found| {
        assert!(kept.is_multiple_of(found.dimensions));
        kept > 0
    })
}

/// `data.noun`, `index.noun` and `noun.exc`, with form feeds between them.
pub fn wordnet(folder: &Path, bytes: &[u8]) -> bool {
    let mut files = bytes.splitn(3, |&byte| byte == b'\x0c');
    for name in ["data.noun", "index.noun", "noun.exc"] {
        write(folder, name, files.next().unwrap_or_default());
    }
    lexicon(folder, None)
}

/// As `lexicon` reads it, and as `voicing` does.
pub fn dictionary(folder: &Path, bytes: &[u8]) -> bool {
    write(folder, "data.noun", b"1 05 n 01 cat 0 000\n");
    write(folder, "index.noun", b"cat n 1 0 1 0 1\n");
    write(folder, "noun.exc", b"");
    let path = write(folder, "a.dict", bytes);
    let usable = |dictionary: Dictionary| {
        dictionary.nouns(false);
        dictionary.inventory(true).is_ok()
    };
    lexicon(folder, Some(&path)) | Dictionary::read(&path).is_ok_and(usable)
}

fn lexicon(folder: &Path, dictionary: Option<&Path>) -> bool {
    let words = b"cat 1 2\ncats 2 1\nwolf 1 3\nwolves 3 1\nwolfs 1 4\npony 4 1\nponies 1 5\n";
    let sources = english::Sources {
        wordnet: folder,
        vectors: &write(folder, "vectors", words).into(),
        dictionary,
        encoding: Encoding::default(),
    };
    english::build(sources, Some(1), &Silent).is_ok()
}

/// Any recording, as its format is told from its content.
pub fn recording(folder: &Path, bytes: &[u8]) -> bool {
    let path = write(folder, "a.wav", bytes);
    let Ok(mut audio) = Audio::open(&path) else {
        return false;
    };
    if let Ok(extent) = audio::Extent::of(&path) {
        extent.lag_in_praat(extent.seconds() + 0.01);
    }
    let mut usable = false;
    for (start, end, channel) in [
        (0.0, Some(0.01), Channel::Unsaid),
        (0.005, None, Channel::Mix),
        (0.3, Some(0.32), Channel::Number(2)),
        (20.0, Some(20.02), Channel::Mix),
    ] {
        if let Ok(clip) = audio.cut(Span::new(start, end).unwrap(), channel, 0.2) {
            let length = clip.length();
            let samples = clip.into_samples();
            assert!(samples.len() as u64 == length && samples.iter().all(|x| x.is_finite()));
            usable = true;
        }
    }
    usable
}

/// A whole file or, as checksums keep nearly all changed frames from the decoder, one frame after
/// its length, depth and channels.
pub fn flac(folder: &Path, bytes: &[u8]) -> bool {
    match *bytes {
        [high, low, depth, channels, 0xff, ..] if !bytes.starts_with(b"fLaC") => {
            let length = usize::from(u16::from_be_bytes([high, low]));
            let mut planes = vec![Vec::new(); usize::from(channels % 9)];
            let decoded = audio::flac::decode(&bytes[4..], length, depth.into(), &mut planes);
            assert!(decoded.is_none() || planes.iter().all(|plane| plane.len() == length));
            decoded.is_some()
        }
        _ => recording(folder, bytes),
    }
}
