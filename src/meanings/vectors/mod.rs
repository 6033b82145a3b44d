//! Word vectors: word2vec binary and text, GloVe, fastText `.vec` and tables, each also gzipped.

mod binary;
mod embeddings;
mod kept;
mod lines;
mod sample;
mod stream;
mod table;
#[cfg(test)]
mod tests;
mod text;

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::path::Path;

use crate::base::error::{Error, Result};
use crate::base::format::count;
use crate::base::progress::{Progress, Silent};
use crate::io::Input;
use crate::io::text::{Encoding, nfc};
pub use binary::write_word2vec;
pub use embeddings::Embeddings;
pub use kept::Vectors;
use stream::Stream;
use table::Shape;

/// The longest vector that is read.
pub const MAX_DIMENSIONS: usize = 16_384;

/// How much of a file's start decides its format.
const SAMPLE: usize = 1 << 16;

/// Why a word has no usable vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Defect {
    /// The file does not list the word.
    #[error("no vector")]
    Missing,
    /// It has no direction.
    #[error("a zero vector")]
    Zero,
    /// It correlates with nothing.
    #[error("a constant vector")]
    Constant,
    /// It holds a NaN or an infinity.
    #[error("a vector that is not finite")]
    NotFinite,
}

impl Defect {
    /// What is wrong with a vector, if anything.
    pub fn of(vector: &[f32]) -> Option<Self> {
        // A fold has no early exit, and so is vectorised.
        if vector
            .iter()
            .fold(false, |bad, value| bad | !value.is_finite())
        {
            Some(Self::NotFinite)
        } else if vector.iter().all(|&value| value == 0.0) {
            Some(Self::Zero)
        } else if vector.iter().all(|&value| value == vector[0]) {
            Some(Self::Constant)
        } else {
            None
        }
    }
}

/// What a pass over a whole file found.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Contents {
    /// The length of every vector.
    pub dimensions: usize,
    /// How many entries the file has.
    pub entries: u64,
    /// How many of them are not UTF-8, and so match no word.
    pub unreadable: u64,
    /// How many of them are malformed lines that were passed over.
    pub malformed: u64,
    /// The first of those lines, and what is wrong with it.
    pub first_fault: Option<(u64, String)>,
}

impl Contents {
    /// What was passed over in `file`, which is a phrase such as `the vectors file`, in sentences.
    pub fn notes(&self, file: &str) -> Vec<String> {
        let unreadable = (self.unreadable > 0).then(|| {
            let count = count(self.unreadable as usize);
            format!("Entries of {file} that are not UTF-8, and so match no word: {count}.")
        });
        let malformed = self.first_fault.as_ref().map(|(line, problem)| {
            format!(
                "Malformed lines of {file} that no word needs are passed over: {}, such as line \
                 {line} ({}).",
                count(self.malformed as usize),
                problem.split("; ").next().unwrap_or_default()
            )
        });
        unreadable.into_iter().chain(malformed).collect()
    }
}

/// Whether an entry is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// It is not.
    No,
    /// It is, but can be done without if its line is malformed.
    Perhaps,
    /// A malformed line is an error.
    Yes,
}

/// Takes the entries of a file, one by one.
struct Visitor<'a> {
    path: &'a Path,
    contents: Contents,
    need: &'a mut dyn FnMut(&str) -> Need,
    keep: &'a mut dyn FnMut(&str, &[f32]),
}

impl Visitor<'_> {
    /// Counts an entry, and gives its word in NFC if it is wanted. Only then are its numbers
    /// parsed, as parsing would take most of the time.
    fn wanted<'w>(&mut self, word: &'w [u8]) -> Option<(Cow<'w, str>, Need)> {
        self.contents.entries += 1;
        let word = str::from_utf8(word).ok().map(nfc);
        self.contents.unreadable += u64::from(word.is_none());
        let need = (self.need)(word.as_ref()?);
        word.filter(|_| need != Need::No).map(|word| (word, need))
    }

    /// Counts a malformed line, unless its word is needed.
    fn pass_over(&mut self, line: u64, need: Need, problem: String) -> Result<()> {
        if need == Need::Yes {
            return Err(Error::at_line(self.path, line, problem));
        }
        self.contents.malformed += 1;
        self.contents.first_fault.get_or_insert((line, problem));
        Ok(())
    }
}

/// Reads vectors from start to end, and gives `keep` each entry for whose word (in NFC) there is a
/// `need`. Only tables have an `encoding`; the other formats are UTF-8.
pub fn scan(
    input: &Input<Embeddings>,
    encoding: Encoding,
    progress: &dyn Progress,
    mut need: impl FnMut(&str) -> Need,
    mut keep: impl FnMut(&str, &[f32]),
) -> Result<Contents> {
    if let Input::Held(embeddings) = input {
        return embeddings.scan(progress, need, keep);
    }
    let path = input.name();
    let mut stream = Stream::open(path, progress)?;
    let header = text::header(&mut stream)?;
    let shape = if header.is_none() {
        Shape::find(&mut stream)?
    } else {
        None
    };
    let dimensions = match (header, &shape) {
        (Some((_, dimensions)), _) => dimensions,
        (_, Some(shape)) => shape.dimensions,
        _ => text::dimensions(&mut stream)?,
    };
    if !(1..=MAX_DIMENSIONS).contains(&dimensions) {
        let problem = format!(
            "its vectors have {dimensions} dimensions; sonolex reads 1 to {MAX_DIMENSIONS}, so name other vectors"
        );
        return Err(Error::input(path, problem));
    }
    let mut visitor = Visitor {
        contents: Contents {
            dimensions,
            ..Contents::default()
        },
        path,
        need: &mut need,
        keep: &mut keep,
    };
    if let Some(shape) = shape {
        shape.read(&mut stream, encoding, &mut visitor)?;
    } else if header.is_none() || text::is_text(stream.peek(SAMPLE)?, dimensions) {
        text::read(&mut stream, &mut visitor)?;
    } else {
        binary::read(&mut stream, &mut visitor)?;
    }
    let found = visitor.contents.entries;
    // Then the fault is the whole file's, as when its first line gives other dimensions.
    if let Some((line, problem)) = &visitor.contents.first_fault
        && 2 * visitor.contents.malformed > found
    {
        return Err(Error::at_line(path, *line, problem));
    }
    if let Some((claimed, _)) = header
        && found < claimed
    {
        let problem = format!(
            "its first line announces {claimed} words, but it holds {found}; download it \
                 again or, if you shortened it, correct that line"
        );
        return Err(Error::input(path, problem));
    }
    Ok(visitor.contents)
}

/// The first vector under each of `names` that is listed exactly so, and the vectors' length.
pub fn named(
    input: &Input<Embeddings>,
    encoding: Encoding,
    names: &HashSet<String>,
    progress: &dyn Progress,
) -> Result<(HashMap<String, Vec<f32>>, usize)> {
    let mut found = HashMap::new();
    let need = |name: &str| {
        if names.contains(name) {
            Need::Yes
        } else {
            Need::No
        }
    };
    let keep = |name: &str, vector: &[f32]| {
        found.entry(name.into()).or_insert_with(|| vector.into());
    };
    let contents = scan(input, encoding, progress, need, keep)?;
    Ok((found, contents.dimensions))
}

/// Whether a file may be a table, so that an encoding may apply to it.
pub fn may_be_table(path: &Path) -> bool {
    let is_table = || -> Result<bool> {
        let mut stream = Stream::open(path, &Silent)?;
        Ok(text::header(&mut stream)?.is_none() && Shape::find(&mut stream)?.is_some())
    };
    // A pipe can be read only once, and a faulty file gets its own message later.
    !path.is_file() || is_table().unwrap_or(true)
}
