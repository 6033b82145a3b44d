//! The n-grams of a table's or a store's tokens, as a store.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::{Imported, Listing, account, finish, recorded};
use crate::error::{Error, Result};
use crate::forms::Forms;
use crate::forms::ngrams::Ngrams;
use crate::output::Output;
use crate::progress::Progress;
use crate::store::{Element, StoreWriter};
use crate::table::{Table, is_missing};
use crate::text::{Encoding, nfc};

const LONGEST: usize = 20;
const NO_FORM: &str = "no form";

/// Which n-grams are made.
#[derive(Clone, Debug, Default)]
pub struct NgramOptions {
    /// The segments in a cue, from 1.
    pub n: usize,
    /// The column that gives the segments. The default is `word`, or with a lexicon `phones`.
    pub column: Option<String>,
    /// What stands between segments; if empty, they are grapheme clusters. The default is a space
    /// for `phones`, and otherwise empty.
    pub separator: Option<String>,
    /// A table in which each token's word is looked up, to find the column there.
    pub lexicon: Option<PathBuf>,
    /// The labels of a corpus's table that are words, although they look like pauses or noise.
    pub kept_labels: Vec<String>,
    /// The encoding of the tables.
    pub encoding: Encoding,
}

impl NgramOptions {
    fn settings(&self) -> Ngrams {
        let usual = if self.lexicon.is_some() {
            "phones"
        } else {
            "word"
        };
        let column = nfc(self.column.as_deref().unwrap_or(usual)).into_owned();
        let usual = if column.eq_ignore_ascii_case("phones") {
            " "
        } else {
            ""
        };
        let separator = nfc(self.separator.as_deref().unwrap_or(usual));
        Ngrams {
            n: self.n,
            column,
            separator: (!separator.is_empty()).then(|| separator.into()),
            cues: Vec::new(),
        }
    }
}

/// Makes a store of the n-grams of the tokens in `inputs`, which are one table or some stores.
pub fn ngrams(
    inputs: &[PathBuf],
    options: &NgramOptions,
    output: Output,
    progress: &dyn Progress,
) -> Result<Imported> {
    if !(1..=LONGEST).contains(&options.n) {
        let problem = format!("give --ngrams a number from 1 to {LONGEST}");
        return Err(Error::Usage(problem));
    }
    let mut ngrams = options.settings();
    let needed = options
        .lexicon
        .as_ref()
        .map_or(ngrams.column.as_str(), |_| "word");
    let listing = Listing::read(inputs, needed, &options.kept_labels, options.encoding);
    let mut listing = listing.map_err(|error| with_advice(error, options))?;
    let texts = match &options.lexicon {
        Some(path) => looked_up(&listing, path, &ngrams.column, options.encoding, progress)?,
        None => own(&listing, &ngrams.column)?,
    };
    for (index, _) in texts.iter().enumerate().filter(|(_, text)| text.is_none()) {
        let detail = match &options.lexicon {
            Some(path) => format!(
                "{} gives no `{}` for the word",
                path.display(),
                ngrams.column
            ),
            None => format!("its `{}` cell is empty", ngrams.column),
        };
        listing.leave_out(index, NO_FORM, detail);
    }
    let texts: Vec<&str> = texts.iter().flatten().map(String::as_str).collect();
    account(&listing, texts.len(), progress)?;
    check_separator(&ngrams, &texts, options, &listing.path, progress)?;
    if ngrams.column.eq_ignore_ascii_case("word") {
        note_capitals(&texts, progress);
    }
    let rows = ngrams.learn(&texts);
    check_lengths(&ngrams, &texts, &rows, &listing.path, progress)?;

    let forms = Forms::Ngrams(ngrams);
    let mut writer =
        StoreWriter::create_as(output, forms.clone(), Element::Presence, &listing.columns)?;
    for (token, row) in listing.rows.iter().flatten().zip(&rows) {
        writer.push_present(token, row)?;
    }
    let lexicon = options.lexicon.as_deref().map(recorded);
    finish(writer, serde_json::json!({ "lexicon": lexicon }), listing)?;
    Ok(Imported {
        tokens: rows.len(),
        forms,
    })
}

fn with_advice(mut error: Error, options: &NgramOptions) -> Error {
    if let Error::Input { problem, .. } = &mut error
        && problem.starts_with("the header has no column")
        && options.lexicon.is_none()
    {
        *problem += ". The table needs a header row with the column to cut into n-grams, which is named by the --column of `import`";
    }
    error
}

/// A cell that spells a form. Some marks of a missing value, such as `nan`, spell one too.
fn form(cell: &str, word: &str) -> Option<String> {
    let marked = is_missing(cell) && cell.contains(char::is_uppercase);
    let missing = cell.is_empty() || marked && !cell.eq_ignore_ascii_case(word);
    (!missing).then(|| cell.into())
}

/// Each row's own cell in `column`.
fn own(listing: &Listing, column: &str) -> Result<Vec<Option<String>>> {
    // A column is renamed if a store has its name for one of its own, as it has `chunks`.
    let cell = listing
        .column(column)
        .or_else(|| listing.column(&format!("user_{column}")));
    if cell.is_none() && !column.eq_ignore_ascii_case("word") {
        let problem = format!(
            "the tokens have no column `{column}`, only: word, {}. Name one of these with \
             --column, or a table that has it with --lexicon",
            listing.columns.join(", ")
        );
        return Err(Error::input(&listing.path, problem));
    }
    let texts = listing.rows.iter().map(|token| {
        let token = token.as_ref()?;
        form(
            cell.map_or(&token.word, |cell| &token.cells[cell]),
            &token.word,
        )
    });
    Ok(texts.collect())
}

/// The lexicon's cell in `column` for each row's word, matched exactly or else in lower case.
fn looked_up(
    listing: &Listing,
    path: &Path,
    column: &str,
    encoding: Encoding,
    progress: &dyn Progress,
) -> Result<Vec<Option<String>>> {
    let table = Table::read(path, &["word", column], encoding)?;
    let (words, cells) = (table.column("word")?, table.column(column)?);
    let mut exact = HashMap::<String, BTreeSet<String>>::new();
    let mut folded = exact.clone();
    for row in table.rows() {
        let word = row.text(words);
        if let Some(text) = form(row.text(cells), word) {
            exact.entry(word.into()).or_default().insert(text.clone());
            folded.entry(word.to_lowercase()).or_default().insert(text);
        }
    }
    let mut varying = BTreeSet::new();
    let texts = listing.rows.iter().map(|token| {
        let word = &token.as_ref()?.word;
        let lower = word.to_lowercase();
        let texts = exact
            .get(word)
            .or(exact.get(&lower))
            .or(folded.get(&lower))?;
        varying.extend((texts.len() > 1).then_some(word));
        texts.first().cloned()
    });
    let texts = texts.collect();
    if let Some(word) = varying.first() {
        progress.note(&format!(
            "the lexicon gives several `{column}` for {} of the words, such as {word:?}; the first \
             in the alphabet is used",
            varying.len()
        ));
    }
    Ok(texts)
}

/// A separator that is nowhere would make one segment of each word, and one that is not named
/// would be a segment itself.
fn check_separator(
    ngrams: &Ngrams,
    texts: &[&str],
    options: &NgramOptions,
    path: &Path,
    progress: &dyn Progress,
) -> Result<()> {
    let Some(separator) = &ngrams.separator else {
        let mut long = texts.iter().filter(|text| text.chars().nth(3).is_some());
        if options.separator.is_none()
            && let Some(example) = long.clone().next()
            && long.all(|text| text.contains(' '))
        {
            progress.note(&format!(
                "each character of {example:?} is a segment, spaces too; if the spaces separate \
                 segments, add --separator \" \""
            ));
        }
        return Ok(());
    };
    let long = texts.iter().find(|text| text.chars().nth(1).is_some());
    let split = texts.iter().any(|text| ngrams.segments(text).len() > 1);
    let Some(example) = long.filter(|_| !split) else {
        return Ok(());
    };
    let sign = format!(
        "no `{}` cell has the separator {separator:?}, so a cell such as {example:?} is one segment",
        ngrams.column
    );
    if options.separator.is_none() {
        let advice = "name another with --separator, or give --separator= to take each character";
        return Err(Error::input(path, format!("{sign}; {advice}")));
    }
    progress.note(&sign);
    Ok(())
}

fn check_lengths(
    ngrams: &Ngrams,
    texts: &[&str],
    rows: &[Vec<u32>],
    path: &Path,
    progress: &dyn Progress,
) -> Result<()> {
    let (n, short) = (ngrams.n, rows.iter().filter(|row| row.is_empty()).count());
    if short == rows.len() {
        let problem = format!("every form is too short for a {n}-gram; lower --ngrams");
        return Err(Error::input(path, problem));
    }
    if let Some(first) = rows.iter().position(Vec::is_empty) {
        progress.note(&format!(
            "{short} of the forms, such as {:?}, are too short for a {n}-gram; they have no cue, \
             and cannot be recognised",
            texts[first]
        ));
    }
    Ok(())
}

/// Capitals are kept, as they tell words apart in German and phones in SAMPA.
fn note_capitals(texts: &[&str], progress: &dyn Progress) {
    let all: HashSet<&str> = texts.iter().copied().collect();
    let twin = |text: &&&str| {
        text.contains(char::is_uppercase) && all.contains(text.to_lowercase().as_str())
    };
    if let Some(text) = texts.iter().find(twin) {
        progress.note(&format!(
            "capitals are kept, so {text:?} and {:?} have different cues",
            text.to_lowercase()
        ));
    }
}
