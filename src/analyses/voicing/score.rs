//! A model's judgement of new words.

use std::path::PathBuf;

use super::arpabet::is_arpabet;
use super::head::Features;
use super::language::{log_probabilities, perplexity};
use super::model::Model;
use super::segments::{Transcription, pad};
use crate::base::progress::Progress;
use crate::io::table::{Table, is_missing_form, is_transcribed, read_lines, same_name};
use crate::io::text::Encoding;
use crate::io::{Frame, Input};
use crate::{Error, Result};

/// Words whose features are in memory together.
const WORDS_AT_ONCE: usize = 1024;
/// What may head a list of transcriptions, besides the names of a column of them.
const HEADERS: [&str; 3] = ["word", "words", "item"];

/// A word to score.
#[derive(Clone, Debug)]
pub struct Word {
    /// Its `item` or `word` cell, or else its transcription as written.
    pub item: String,
    /// Its first pronunciation.
    pub transcription: Transcription,
    /// Its line in the file.
    pub line: u64,
}

/// The words of a file.
#[derive(Clone, Debug)]
pub struct Words {
    /// The file.
    pub path: PathBuf,
    /// In the file's order.
    pub all: Vec<Word>,
}

impl Words {
    /// Reads a table with an `IPA` column, or else a transcription from each line.
    pub fn read(input: &Input<Frame>, encoding: Encoding) -> Result<Self> {
        let path = input.name();
        let word = |item: &str, ipa: &str, line: u64| {
            let refuse =
                |problem: &str| Error::at_line(path, line, format!("`{item:.60}` {problem}"));
            if is_missing_form(ipa, "") {
                return Err(refuse("has no pronunciation; write one, or remove the row"));
            }
            let mut all = Transcription::parse_all(ipa).map_err(|problem| refuse(&problem))?;
            Ok(Word {
                item: item.into(),
                transcription: all.swap_remove(0),
                line,
            })
        };
        let text = input.file().map(|path| read_lines(path, encoding));
        let text = text.transpose()?.unwrap_or_default();
        let mut cells = text.split(|c: char| c.is_whitespace() || ",;|\"".contains(c));
        let all: Vec<Word> = if input.file().is_none() || cells.any(|cell| same_name(cell, "IPA")) {
            let table = Table::open(input, &["IPA"], "", encoding)?;
            let ipa = table.column("IPA")?;
            let item = table
                .optional("item")?
                .or(table.optional("word")?)
                .unwrap_or(ipa);
            table
                .rows()
                .map(|row| word(row.text(item), row.text(ipa), row.line()))
                .collect::<Result<_>>()?
        } else {
            let lines = (1..)
                .zip(text.lines().map(str::trim))
                .filter(|(_, text)| !text.is_empty());
            let mut lines = lines.peekable();
            lines.next_if(|(_, text)| {
                is_transcribed(text) || HEADERS.iter().any(|name| same_name(text, name))
            });
            let listed = |(line, text): (u64, &str)| {
                if has_columns(text) {
                    let problem = "a list has one transcription a line; give a table a header with the column `IPA`";
                    return Err(Error::at_line(path, line, problem));
                }
                word(text, text, line)
            };
            lines.map(listed).collect::<Result<_>>()?
        };
        if all.is_empty() {
            return Err(Error::input(
                path,
                "there are no words; write one a line, in IPA",
            ));
        }
        Ok(Self {
            path: path.into(),
            all,
        })
    }
}

/// Whether a line is more than one transcription, in which spaces separate only single phones.
fn has_columns(line: &str) -> bool {
    let is_word =
        |piece| Transcription::parse(piece).is_ok_and(|word| word.segments(false).count() > 2);
    line.contains(['\t', ','])
        || (line.contains(' ') && !is_arpabet(line) && line.split(' ').any(is_word))
}

/// What a model makes of a word.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// The natural log of the probability of its segments and its end, if the model is pretrained.
    pub log_probability: Option<f64>,
    /// The perplexity of the same.
    pub perplexity: Option<f64>,
    /// Its voicing rating, if the model has a head and the word is not too long for it.
    pub rating: Option<f64>,
}

/// Scores each word. A segment that the model does not know is an error.
pub fn score(model: &Model, words: &Words, progress: &dyn Progress) -> Result<Vec<Score>> {
    let encode = |word: &Word| {
        let unknown =
            |problem| Error::at_line(&words.path, word.line, format!("`{}` {problem}", word.item));
        model.inventory.encode(&word.transcription).map_err(unknown)
    };
    let mut symbols = words.all.iter().map(encode).collect::<Result<Vec<_>>>()?;
    let unmarked = words
        .all
        .iter()
        .filter(|word| !word.transcription.has_stress())
        .count();
    if model.stress() && unmarked == words.all.len() {
        let problem = "the model was made with stress, and no word marks it; put `ˈ` before each stressed syllable, or use a model without stress";
        return Err(Error::input(&words.path, problem));
    } else if model.stress() && unmarked > 0 {
        progress.note(&format!(
            "the model was made with stress, which {unmarked} of the words do not mark"
        ));
    }

    let mut scores = vec![
        Score {
            log_probability: None,
            perplexity: None,
            rating: None
        };
        symbols.len()
    ];
    if model.pretraining.is_some() {
        for ((score, word), log) in scores
            .iter_mut()
            .zip(&symbols)
            .zip(log_probabilities(&model.rnn, &symbols))
        {
            score.log_probability = Some(log);
            score.perplexity = Some(perplexity(log, word.len() - 1));
        }
    }
    if let (Some(head), Some(positions)) = (&model.head, model.positions()) {
        symbols.iter_mut().for_each(|word| pad(word, positions));
        for (words, scores) in symbols
            .chunks(WORDS_AT_ONCE)
            .zip(scores.chunks_mut(WORDS_AT_ONCE))
        {
            let features = Features::new(&model.rnn, words, positions);
            for (index, (word, score)) in words.iter().zip(scores).enumerate() {
                // The head would not see a longer word's ending, which is what it rates.
                score.rating = (word.len() == positions).then(|| features.rate(head, index));
            }
        }
        let mut unrated = words
            .all
            .iter()
            .zip(&scores)
            .filter(|(_, score)| score.rating.is_none());
        if let Some((first, _)) = unrated.next() {
            progress.note(&format!(
                "the model rates words of up to {} segments, so {} of the words have no rating, such as `{}`",
                positions - 2,
                1 + unrated.count(),
                first.item
            ));
        }
    }
    Ok(scores)
}
