//! The n-grams of a table's or a store's tokens, as a store.

use std::collections::HashSet;
use std::path::Path;

use super::Listing;
use super::texts::{keep_first_pronunciations, looked_up, own};
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::forms::Forms;
use crate::forms::ngrams::{EDGE, Ngrams};
use crate::io::Element;
use crate::io::output::Output;
use crate::io::table::{Unspaced, fold, is_transcribed, same_name};
use crate::io::text::{Encoding, nfc};
use crate::io::{Frame, Input};
use crate::store::{Store, StoreWriter};

const NO_FORM: &str = "no form";
const UNSPACED: &str = "phones without spaces";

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
    pub lexicon: Option<Input<Frame>>,
    /// The encoding of the tables.
    pub encoding: Encoding,
    /// The cues of the model that the forms are for, which show what a phone looks like.
    pub known_cues: Vec<String>,
}

impl NgramOptions {
    /// Those that cut forms as some were cut, and check them as the defaults do.
    pub fn like(ngrams: &Ngrams, encoding: Encoding) -> Self {
        let mut options = Self {
            n: ngrams.n,
            column: Some(ngrams.column.clone()),
            separator: None,
            lexicon: None,
            encoding,
            known_cues: ngrams.cues.clone(),
        };
        if options.settings().separator != ngrams.separator {
            options.separator = Some(ngrams.separator.clone().unwrap_or_default());
        }
        options
    }

    /// The column that a table of tokens must have, and what to say if it has not.
    pub fn needs(&self) -> (String, &'static str) {
        let advice = ", or give `import` another with --column. The table needs a header row, \
                      and then a row for each form";
        match self.lexicon {
            Some(_) => ("word".into(), ""),
            None => (self.settings().column, advice),
        }
    }

    fn settings(&self) -> Ngrams {
        let usual = if self.lexicon.is_some() {
            "phones"
        } else {
            "word"
        };
        let column = nfc(self.column.as_deref().unwrap_or(usual)).into_owned();
        let usual = if same_name(&column, "phones") {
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

/// Makes a store of the n-grams of the tokens.
pub fn ngrams(
    mut listing: Listing,
    options: &NgramOptions,
    output: Option<Output>,
    progress: &dyn Progress,
) -> Result<Store> {
    let mut ngrams = options.settings();
    let mut texts = match &options.lexicon {
        Some(path) => looked_up(&listing, path, &ngrams, options.encoding, progress)?,
        None => own(&listing, &ngrams)?,
    };
    for (index, _) in texts.iter().enumerate().filter(|(_, text)| text.is_none()) {
        let detail = match &options.lexicon {
            Some(path) => format!(
                "{} gives no `{}` for the word",
                path.name().display(),
                ngrams.column
            ),
            None => format!("its `{}` cell is empty", ngrams.column),
        };
        listing.leave_out(index, NO_FORM, detail);
    }
    let is_spaced = ngrams.separator.as_deref().is_none_or(|mark| mark == " ");
    if is_transcribed(&ngrams.column) && is_spaced {
        keep_first_pronunciations(&mut texts, progress);
    }
    if ngrams.separator.is_some() && options.separator.is_none() {
        leave_out_unspaced(
            &mut texts,
            &mut listing,
            &ngrams.column,
            &options.known_cues,
        )?;
    }
    let texts: Vec<&str> = texts.iter().flatten().map(String::as_str).collect();
    listing.account(progress)?;
    note_separator(&ngrams, &texts, options, progress);
    if same_name(&ngrams.column, "word") {
        note_capitals(&texts, progress);
    }
    let rows = ngrams.learn(&texts, progress)?;
    check_lengths(&ngrams, &texts, &rows, &listing.path, progress)?;

    progress.begin("Writing the store", 0)?;
    let forms = Forms::Ngrams(ngrams);
    let mut writer = StoreWriter::create(output, forms, Element::Presence, &listing.columns)?;
    for (token, row) in listing.rows.iter().flatten().zip(&rows) {
        writer.push_present(token, row)?;
    }
    writer.segments = texts.into_iter().map(Into::into).collect();
    let lexicon = options.lexicon.as_ref().map(Input::recorded);
    listing.finish(writer, serde_json::json!({ "lexicon": lexicon }))
}

/// Spaces are taken to separate phones unless the user says otherwise, and a word without them must
/// not pass for one phone.
fn leave_out_unspaced(
    texts: &mut [Option<String>],
    listing: &mut Listing,
    column: &str,
    known_cues: &[String],
) -> Result<()> {
    // With an edge, even a cue of one phone is a pronunciation with spaces.
    let known = Vec::from_iter(known_cues.iter().map(|cue| format!("{EDGE} {cue}")));
    let unspaced = Unspaced::find(texts.iter().flatten().chain(&known).map(String::as_str));
    let advice = if known.is_empty() {
        "put spaces between phones, or name what separates them with --separator; --separator= \
         takes each character"
    } else {
        "put spaces between phones, as the model's forms had"
    };
    if let Unspaced::Most(example) = unspaced {
        let problem = format!(
            "most `{column}` cells have no spaces, so a cell such as {example:?} would be one \
             segment; {advice}"
        );
        return Err(Error::input(&listing.path, problem));
    }
    let is_unspaced = |&row: &usize| {
        texts[row]
            .as_ref()
            .is_some_and(|text| unspaced.contains(text))
    };
    for row in Vec::from_iter((0..texts.len()).filter(is_unspaced)) {
        let text = texts[row].take().unwrap_or_default();
        listing.leave_out(
            row,
            UNSPACED,
            format!("{text:?} would be one segment; {advice}"),
        );
    }
    Ok(())
}

/// A separator that is nowhere would make one segment of each word, and one that is not named
/// would be a segment itself.
fn note_separator(
    ngrams: &Ngrams,
    texts: &[&str],
    options: &NgramOptions,
    progress: &dyn Progress,
) {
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
        return;
    };
    let long = texts.iter().find(|text| text.chars().nth(1).is_some());
    let is_split = texts.iter().any(|text| ngrams.segments(text).len() > 1);
    if let Some(example) = long.filter(|_| !is_split) {
        progress.note(&format!(
            "no `{}` cell has the separator {separator:?}, so a cell such as {example:?} is one segment",
            ngrams.column
        ));
    }
}

fn check_lengths(
    ngrams: &Ngrams,
    texts: &[&str],
    rows: &[Vec<u32>],
    path: &Path,
    progress: &dyn Progress,
) -> Result<()> {
    let n = ngrams.n;
    let short = rows.iter().filter(|row| row.is_empty()).count();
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
    let twin =
        |text: &&&str| text.contains(char::is_uppercase) && all.contains(fold(text).as_str());
    if let Some(text) = texts.iter().find(twin) {
        progress.note(&format!(
            "capitals are kept, so {text:?} and {:?} have different cues",
            fold(text)
        ));
    }
}
