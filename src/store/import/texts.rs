//! The text that each token's n-grams are cut from.

use std::collections::{BTreeSet, HashMap};

use super::Listing;
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::forms::ngrams::Ngrams;
use crate::io::table::{Table, first_pronunciation, has_alternatives, is_missing_form, same_name};
use crate::io::text::{Encoding, INVISIBLE, nfc};
use crate::io::{Frame, Input};
use crate::tokens::spelling::Index;

/// The form in a cell of the n-grams' column. Among phones, `NA` is missing even if the word is *na*.
fn form(cell: &str, ngrams: &Ngrams, word: &str) -> Option<String> {
    let word = if same_name(&ngrams.column, "phones") {
        ""
    } else {
        word
    };
    // A program that hyphenates may have put soft hyphens between the syllables.
    let separator = ngrams.separator.as_deref().unwrap_or_default();
    let visible = cell.replace(|c| INVISIBLE.contains(&c) && !separator.contains(c), "");
    let visible = visible.trim();
    (!is_missing_form(visible, word)).then(|| nfc(visible).into_owned())
}

/// Each row's own cell in the n-grams' column.
pub fn own(listing: &Listing, ngrams: &Ngrams) -> Result<Vec<Option<String>>> {
    let column = &ngrams.column;
    let cell = listing.users_column(column);
    if cell.is_none() && !same_name(column, "word") {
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
            ngrams,
            &token.word,
        )
    });
    Ok(texts.collect())
}

/// The lexicon's cell in the n-grams' column for each row's word.
pub fn looked_up(
    listing: &Listing,
    lexicon: &Input<Frame>,
    ngrams: &Ngrams,
    encoding: Encoding,
    progress: &dyn Progress,
) -> Result<Vec<Option<String>>> {
    let column = ngrams.column.as_str();
    progress.begin("Reading the lexicon", 0)?;
    let table = Table::open(lexicon, &["word", column], "", encoding)?;
    let words = table.column("word")?;
    let cells = table.column(column)?;
    let entries = table.rows().filter_map(|row| {
        let word = row.text(words);
        Some((word, form(row.text(cells), ngrams, word)?))
    });
    let entries: Vec<_> = entries.collect();
    let index = Index::new(entries.iter().map(|entry| entry.0).zip(0..));
    let mut varying = BTreeSet::new();
    let mut known = HashMap::new();
    let texts = listing.rows.iter().map(|token| {
        let word = &token.as_ref()?.word;
        let text = known.entry(word).or_insert_with(|| {
            let texts = index.get(word).iter().map(|&at| &entries[at as usize].1);
            let texts: BTreeSet<&String> = texts.collect();
            varying.extend((texts.len() > 1).then_some(word));
            texts.first().copied()
        });
        text.cloned()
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

/// Leaves only the first pronunciation in each of the `texts`.
pub fn keep_first_pronunciations(texts: &mut [Option<String>], progress: &dyn Progress) {
    let mut several = texts.iter().flatten().filter(|text| has_alternatives(text));
    if let Some(example) = several.next() {
        progress.note(&format!(
            "{} of the cells, such as {example:?}, give several pronunciations; the first is used",
            1 + several.count()
        ));
    }
    for text in texts.iter_mut().flatten() {
        let first = first_pronunciation(text);
        if first.len() < text.len() {
            *text = first.into();
        }
    }
}
