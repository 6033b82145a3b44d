//! From recordings and their alignments, or a table of tokens, to the tokens of a corpus.

mod alignment;
pub mod audio;
mod channels;
mod fit;
mod folder;
mod labels;
mod listing;
mod pairing;
pub mod reason;
mod sources;
#[cfg(test)]
mod tests;
mod token_table;
mod words;

use std::path::{Path, PathBuf};

use serde::Serialize;
use unicode_normalization::UnicodeNormalization;

use crate::base::error::{Error, IoContext, Result};
use crate::base::progress::Progress;
use crate::io::table::{Table, value_key};
use crate::io::text::Encoding;
use crate::io::{Frame, Input};
use crate::tokens::LeftOut;
#[cfg(test)]
pub use alignment::textgrid;
use alignment::{Content, Format};
pub use channels::{Channel, ChannelRule};
pub use token_table::identify_rows;

/// The most seconds that a token may be allowed.
pub const LONGEST_TOKEN: f64 = 60.0;
/// No recording is this long, and sample counts up to here cannot overflow.
const LATEST_SECOND: f64 = 1e8;
const NO_CORPUS: &str = "a corpus is a token table or a folder; name the folder that holds the \
                         recordings and their alignments";

/// How a corpus is read.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Where the alignments are, if not beside the recordings.
    pub alignments: Option<PathBuf>,
    /// The names or numbers of the word tiers. If there are none, the usual names are sought.
    pub tiers: Vec<String>,
    /// Which channel is whose.
    pub channels: Vec<ChannelRule>,
    /// The least share of a recording's words that Gentle must have aligned.
    pub min_aligned: Option<f64>,
    /// The labels that are words, although they look like pauses or noise.
    pub kept_labels: Vec<String>,
    /// The encoding of tables and alignments.
    pub encoding: Encoding,
}

/// Why a token cannot be used.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    /// One of [`reason`].
    pub reason: &'static str,
    /// What is particular to this token.
    pub detail: String,
}

impl Fault {
    fn new(reason: &'static str, detail: impl Into<String>) -> Self {
        let detail = detail.into();
        Self { reason, detail }
    }

    /// The row of `left-out.csv` for a token with this fault.
    pub fn left_out(self, token: &str, word: &str, file: &str) -> LeftOut {
        LeftOut {
            token: token.into(),
            word: word.into(),
            file: file.into(),
            reason: self.reason.into(),
            detail: self.detail,
        }
    }
}

/// A token's place in its recording, in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Span {
    start: f64,
    /// `None` is the recording's end.
    end: Option<f64>,
}

impl Span {
    /// From `start` to `end`, or else to the end of the recording.
    pub fn new(start: f64, end: Option<f64>) -> Result<Self, Fault> {
        let fault = |detail| Err(Fault::new(reason::BAD_SPAN, detail));
        // Aligners' arithmetic leaves starts such as -1e-17.
        if !(-1e-5..LATEST_SECOND).contains(&start) {
            return fault(format!("it starts at {start} s, outside the recording"));
        }
        let start = if start > 0.0 { start } else { 0.0 };
        match end {
            Some(end) if end <= start || end.is_nan() => fault(format!(
                "it ends at {end} s, not after its start at {start} s"
            )),
            _ => Ok(Self { start, end }),
        }
    }

    /// The cells `start` and `end`. An open end is empty.
    fn cells(self) -> [String; 2] {
        let end = self.end.map(|end| end.to_string());
        [self.start.to_string(), end.unwrap_or_default()]
    }
}

/// A token that is still to be cut from its recording.
#[derive(Clone, Debug, Serialize)]
pub struct Segment {
    /// Unique in the corpus.
    pub id: String,
    /// The label.
    pub word: String,
    /// Its times.
    pub span: Span,
    /// Where it is heard.
    pub channel: Channel,
    /// Its cell in each of the corpus's columns.
    pub cells: Vec<String>,
}

/// A sound file and its tokens.
#[derive(Clone, Debug)]
pub struct Recording {
    /// Its path from the corpus's root, with forward slashes.
    pub file: String,
    /// Where to open it.
    pub path: PathBuf,
    /// The start and end of the sound that its alignment was made for, in seconds, if that says.
    pub domain: Option<[f64; 2]>,
    /// In the order of their starts.
    pub segments: Vec<Segment>,
}

/// The tokens that a table or a folder describes. No audio has been read yet.
#[derive(Clone, Debug)]
pub struct Corpus {
    /// The folder to which files are relative.
    pub root: PathBuf,
    /// The names of the tokens' cells: `file`, `start`, `end`, then any others.
    pub columns: Vec<String>,
    /// In the order of their names, whatever the order of rows and files.
    pub recordings: Vec<Recording>,
    /// What is already known to be unusable.
    pub left_out: Vec<LeftOut>,
}

impl Corpus {
    /// Reads a token table, a folder of recordings and alignments, or a file such as a CTM
    /// that names its recordings.
    pub fn read(input: &Input<Frame>, options: &Options, progress: &dyn Progress) -> Result<Self> {
        progress.begin("Reading the corpus", 0)?;
        let path = input.name();
        let parent = path.parent().filter(|p| !p.as_os_str().is_empty());
        let parent = parent.unwrap_or(Path::new("."));
        let mut corpus = if input.file().is_none() {
            token_table::read(input, parent, options, progress)?
        } else if path.metadata().reading(path)?.is_dir() {
            let alignments = options.alignments.as_deref().unwrap_or(path);
            folder::read(path, alignments, options, progress)?
        } else {
            match annotation(path, options) {
                Some(format) if format.names_recordings() && options.alignments.is_none() => {
                    folder::read(parent, path, options, progress)?
                }
                None if listing::recording_rank(path).is_none() => {
                    token_table::read(input, parent, options, progress)?
                }
                _ => return Err(Error::input(path, NO_CORPUS)),
            }
        };
        corpus.sort();
        corpus.check_speakers(&options.channels)?;
        Ok(corpus)
    }

    /// Puts the tokens in the order of their files and times, which is the store's.
    fn sort(&mut self) {
        self.recordings.retain(|r| !r.segments.is_empty());
        self.recordings.sort_by(|a, b| a.file.cmp(&b.file));
        for Recording { segments, .. } in &mut self.recordings {
            segments.sort_by(|a, b| {
                a.span
                    .start
                    .total_cmp(&b.span.start)
                    .then_with(|| a.id.cmp(&b.id))
            });
        }
        self.left_out.sort();
    }

    /// Every token that is still to be cut.
    pub fn segments(&self) -> impl Iterator<Item = &Segment> {
        self.recordings
            .iter()
            .flat_map(|recording| &recording.segments)
    }

    /// A misspelt speaker would otherwise pass unnoticed.
    fn check_speakers(&self, rules: &[ChannelRule]) -> Result<()> {
        let column = self.columns.iter().position(|name| name == "speaker");
        for rule in rules {
            if let ChannelRule::Speaker(name, _) = rule
                && !self.recordings.is_empty()
                && !column.is_some_and(|column| {
                    self.segments()
                        .any(|s| value_key(&s.cells[column]) == value_key(name))
                })
            {
                let problem = format!(
                    "--channel names the speaker {name:?}, who has no token; spell the name as the corpus does"
                );
                return Err(Error::Usage(problem));
            }
        }
        Ok(())
    }
}

/// The format of the alignment at `path`, unless the file may be a token table.
fn annotation(path: &Path, options: &Options) -> Option<Format> {
    // A pipe can be read only once.
    match path
        .is_file()
        .then(|| alignment::recognise(path, options.encoding))?
    {
        Content::Alignment(Format::MfaCsv) => {
            let is_table = Table::read(path, &["file", "word"], options.encoding).is_ok();
            (!is_table).then_some(Format::MfaCsv)
        }
        Content::Alignment(format) => Some(format),
        _ => None,
    }
}

/// A token's id, from all that tells it from the other tokens of its recording.
fn token_id(file: &str, channel: Channel, tier: &str, start: Option<f64>) -> String {
    let mut id = String::from(file);
    if let Some(number) = channel.number() {
        id += &format!(":c{number}");
    }
    if !tier.is_empty() {
        id += &format!(":{tier}");
    }
    if let Some(start) = start {
        // To the microsecond, so that 0.3 and 0.30000000000000004 agree; and −0 is 0.
        id += &format!(":{}", (start * 1e6).round() / 1e6 + 0.0);
    }
    id
}

/// The path of a `file` cell. Cells are in NFC, and names on disk may be in NFD.
pub fn locate(root: &Path, file: &str) -> PathBuf {
    let path = root.join(file);
    if file.is_ascii() || path.exists() {
        return path;
    }
    Path::new(file)
        .iter()
        .fold(root.into(), |folder: PathBuf, name| {
            let decomposed = folder.join(name.to_string_lossy().nfd().collect::<String>());
            if decomposed.exists() {
                decomposed
            } else {
                folder.join(name)
            }
        })
}
