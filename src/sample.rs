//! Which tokens and words a study uses.

use indexmap::IndexSet;
use rayon::prelude::*;

use crate::error::{Error, Result};
use crate::meanings::{Meanings, Sources};
use crate::progress::Progress;
use crate::store::{LeftOut, Store, Token};

/// A token that is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spoken {
    /// Its index in the store.
    pub row: u32,
    /// Its index among the words.
    pub word: u32,
}

/// The tokens of a store whose words have meanings and are frequent enough.
pub struct Sample {
    /// The rows.
    pub store: Store,
    /// The words that are used, and their vectors.
    pub meanings: Meanings,
    /// The tokens that are used, sorted by word and then by id, whatever their order in the store.
    pub tokens: Vec<Spoken>,
    /// All other tokens, with those that the store had left out.
    pub left_out: Vec<LeftOut>,
}

impl Sample {
    /// Finds the meanings of a store's words, and keeps the words with at least `min_tokens`
    /// tokens. Fewer than two such words is an error.
    pub fn load(
        store: Store,
        sources: &Sources,
        min_tokens: usize,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let mut labels = IndexSet::new();
        let label_of: Vec<usize> = store
            .tokens()
            .iter()
            .map(|token| labels.insert_full(token.word.as_str()).0)
            .collect();
        let (all, word_of) =
            Meanings::load(&labels.into_iter().collect::<Vec<_>>(), sources, progress)?;
        let mut counts = vec![0; all.words.len()];
        for &word in label_of
            .iter()
            .filter_map(|&label| word_of[label].as_ref().ok())
        {
            counts[word] += 1;
        }
        let kept: Vec<usize> = (0..counts.len())
            .filter(|&word| counts[word] >= min_tokens.max(1))
            .collect();

        let (mut tokens, mut left_out) = (
            Vec::with_capacity(label_of.len()),
            store.left_out().to_vec(),
        );
        let file = store.column("file");
        for (row, (token, label)) in store.tokens().iter().zip(label_of).enumerate() {
            let (reason, detail) = match word_of[label]
                .as_ref()
                .map(|word| (kept.binary_search(word), counts[*word]))
            {
                Ok((Ok(word), _)) => {
                    tokens.push(Spoken {
                        row: row as u32,
                        word: word as u32,
                    });
                    continue;
                }
                Ok((Err(_), count)) => (
                    "too few tokens".into(),
                    format!("the word has {count}, and --min-tokens is {min_tokens}"),
                ),
                Err(reason) => (reason.clone(), String::new()),
            };
            let file = file
                .map(|column| token.cells[column].clone())
                .unwrap_or_default();
            left_out.push(LeftOut {
                token: token.id.clone(),
                word: token.word.clone(),
                file,
                reason,
                detail,
            });
        }
        left_out.par_sort_unstable();
        if kept.len() < 2 {
            return Err(too_few_words(kept.len(), &left_out, counts.len() >= 2));
        }
        if !left_out.is_empty() {
            let (count, reasons) = (left_out.len(), LeftOut::summary(&left_out));
            progress.note(&format!(
                "{count} of {} tokens are left out ({reasons}); {} lists them",
                count + tokens.len(),
                LeftOut::FILE
            ));
        }
        tokens
            .par_sort_unstable_by_key(|token| (token.word, &store.tokens()[token.row as usize].id));
        // For a small part of a large store, seeking is the lesser cost.
        if tokens.len() >= store.tokens().len() / 100 {
            store.read_ahead()?;
        }
        Ok(Self {
            store,
            meanings: all.select(&kept),
            tokens,
            left_out,
        })
    }

    /// The stored token behind one of [`Sample::tokens`].
    pub fn token(&self, index: usize) -> &Token {
        &self.store.tokens()[self.tokens[index].row as usize]
    }
}

fn too_few_words(usable: usize, left_out: &[LeftOut], rare: bool) -> Error {
    let mut message = format!(
        "at least two words are needed, and {} usable",
        if usable == 0 {
            "none is"
        } else {
            "only one is"
        }
    );
    if let Some(example) = left_out.last() {
        let summary = LeftOut::summary(left_out);
        message += &format!(
            ". Tokens left out: {summary} (such as {:?}: {})",
            example.word, example.reason
        );
    }
    let remedy = if rare {
        "Lower --min-tokens, or add recordings"
    } else {
        "Check that the vectors and the lexicon have the corpus's words"
    };
    Error::Unusable(format!("{message}. {remedy}"))
}
