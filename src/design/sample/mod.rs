//! Which tokens and words a study uses.

mod centring;
mod columns;
mod context;
mod homophones;
#[cfg(test)]
mod tests;
mod vocabulary;

use std::sync::Arc;

use rayon::prelude::*;

pub use columns::SPEAKER;
pub use context::Context;
pub use vocabulary::Vocabulary;

use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::meanings::labels::Labels;
use crate::meanings::{Meanings, Sources, Word};
use crate::store::Store;
use crate::store::profile::Profile;
use crate::tokens::selection::{Condition, NOT_CHOSEN, unchosen};
use crate::tokens::{LeftOut, Token};

/// A token that is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spoken {
    /// Its index in the store.
    pub row: u32,
    /// Its index among the words.
    pub word: u32,
}

/// The tokens of a store whose words have meanings and are frequent enough.
#[derive(Clone)]
pub struct Sample {
    /// The rows.
    pub store: Arc<Store>,
    /// The words that are used, and their vectors.
    pub meanings: Meanings,
    /// The tokens that are used, sorted by word and then by id, whatever their order in the store.
    pub tokens: Vec<Spoken>,
    /// All other tokens, with those that the store had left out.
    pub left_out: Vec<LeftOut>,
    /// Where a matrix's values lie.
    pub profile: Profile,
    /// Whether [`Sample::finish`] centres the spaces.
    pub centred: bool,
    /// What its tokens were chosen by.
    pub conditions: Vec<Condition>,
    /// A meaning for each token, if there is one.
    pub context: Option<Context>,
}

impl Sample {
    /// Finds the meanings of a store's words, and keeps the words with at least `min_tokens`
    /// tokens. Here and wherever tokens are left out, fewer than two words is an error.
    pub fn load(
        store: impl Into<Arc<Store>>,
        sources: &Sources,
        min_tokens: usize,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let store = store.into();
        let labels = Labels::of_store(&store, sources.meaning.as_deref(), sources.features());
        let (meanings, word_of) = Meanings::load(&labels, sources, progress)?;
        let word_of = labels.of_token.iter().map(|&label| &word_of[label]);
        let mut sample = Self::new(store, meanings, word_of, progress)?;
        sample.keep_frequent(min_tokens)?;
        Ok(sample)
    }

    /// `word_of` has each stored token's place among the meanings, or the reason why it has none.
    /// A matrix's extreme rows are left out too.
    pub fn new<'a>(
        store: impl Into<Arc<Store>>,
        meanings: Meanings,
        word_of: impl Iterator<Item = &'a Result<usize, String>>,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let store = store.into();
        let mut tokens = Vec::with_capacity(store.tokens().len());
        let mut left_out = store.left_out().to_vec();
        for (row, word) in (0..).zip(word_of) {
            match word {
                Ok(word) => tokens.push(Spoken {
                    row,
                    word: *word as u32,
                }),
                Err(reason) => {
                    left_out.push(store.listed(row as usize, reason.clone(), String::new()))
                }
            }
        }
        let mut rows: Vec<u32> = tokens.iter().map(|token| token.row).collect();
        let (profile, extreme) = Profile::of(&store, &mut rows, progress)?;
        tokens.retain(|token| rows.binary_search(&token.row).is_ok());
        left_out.extend(extreme);
        tokens
            .par_sort_unstable_by_key(|token| (token.word, &store.tokens()[token.row as usize].id));
        let mut sample = Self {
            store,
            meanings,
            tokens,
            left_out,
            profile,
            centred: false,
            conditions: Vec::new(),
            context: None,
        };
        sample.settle("Check that the vectors and the lexicon have the corpus's words")?;
        Ok(sample)
    }

    /// Leaves out the words with fewer than `min_tokens` tokens.
    pub fn keep_frequent(&mut self, min_tokens: usize) -> Result<()> {
        let counts = self.counts();
        self.remove(|spoken, _| {
            let count = counts[spoken.word as usize];
            (count < min_tokens).then(|| {
                let detail = format!("the word has {count}, and --min-tokens is {min_tokens}");
                ("too few tokens".into(), detail)
            })
        });
        self.settle(&format!(
            "Lower --min-tokens (now {min_tokens}, and by default the number of --folds), or add \
             recordings"
        ))
    }

    /// Leaves out the tokens for which `why` gives a reason and a detail, and the words that then
    /// have none. `why` is called once for each of [`Sample::tokens`], in order.
    pub fn leave_out(
        &mut self,
        mut why: impl FnMut(&Token) -> Option<(String, String)>,
    ) -> Result<()> {
        self.remove(|_, token| why(token));
        self.settle("Supply what these tokens lack")
    }

    /// Leaves out the tokens that do not meet the conditions, which may be on the lexicon's columns too.
    pub fn choose(&mut self, conditions: &[Condition], progress: &dyn Progress) -> Result<()> {
        let details = unchosen(
            conditions,
            self.tokens.len(),
            |name| self.column(name),
            progress,
        )?;
        let mut details = details.into_iter();
        self.remove(|_, _| Some((NOT_CHOSEN.into(), details.next()??)));
        self.conditions = conditions.to_vec();
        self.settle("Choose more with --where")
    }

    /// Called once the sample is final: centres it if it should, and prepares the store for reading.
    pub fn finish(&mut self, progress: &dyn Progress) -> Result<()> {
        self.add_centroids(progress)?;
        if self.centred {
            self.meanings.centre();
        }
        self.find_homophones();
        self.left_out.par_sort_unstable();
        // For a small part of a large store, seeking is the lesser cost.
        if self.tokens.len() >= self.store.tokens().len() / 100 {
            self.store.read_ahead(progress)?;
        }
        Ok(())
    }

    /// Whether a word's name may be other than its tokens' spelling, so that files give both.
    pub fn names_differ(&self) -> bool {
        let summary = &self.meanings.summary;
        summary.meaning.is_some() || summary.simulation.is_some()
    }

    /// About how much memory it takes, with a job's few numbers for each token.
    pub fn bytes(&self) -> usize {
        let left_out = self.left_out.len() * (size_of::<LeftOut>() + 5 * 32);
        self.store.bytes()
            + self.meanings.bytes()
            + self.tokens.len() * 10 * size_of::<u32>()
            + left_out
            + self.context.as_ref().map_or(0, Context::bytes)
    }

    /// How many tokens each word has.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.meanings.words.len()];
        self.tokens
            .iter()
            .for_each(|token| counts[token.word as usize] += 1);
        counts
    }

    fn remove(&mut self, mut why: impl FnMut(Spoken, &Token) -> Option<(String, String)>) {
        self.tokens.retain(|&spoken| {
            let token = &self.store.tokens()[spoken.row as usize];
            let Some((reason, detail)) = why(spoken, token) else {
                return true;
            };
            self.left_out
                .push(self.store.listed(spoken.row as usize, reason, detail));
            false
        });
    }

    /// Drops the words that have no token.
    fn settle(&mut self, remedy: &str) -> Result<()> {
        let mut kept = Vec::new();
        for run in self.tokens.chunk_by_mut(|a, b| a.word == b.word) {
            let word = kept.len() as u32;
            kept.push(run[0].word as usize);
            run.iter_mut().for_each(|token| token.word = word);
        }
        if kept.len() < self.meanings.words.len() {
            self.meanings = self.meanings.select(&kept);
        }
        match kept.len() {
            usable @ ..2 => Err(too_few_words(usable, &self.left_out, remedy)),
            _ => Ok(()),
        }
    }

    /// The word of one of [`Sample::tokens`].
    pub fn word(&self, index: usize) -> &Word {
        &self.meanings.words[self.tokens[index].word as usize]
    }

    /// The stored token behind one of [`Sample::tokens`].
    pub fn token(&self, index: usize) -> &Token {
        &self.store.tokens()[self.tokens[index].row as usize]
    }
}

fn too_few_words(usable: usize, left_out: &[LeftOut], remedy: &str) -> Error {
    let mut message = format!(
        "at least two words are needed, and {} usable",
        if usable == 0 {
            "none is"
        } else {
            "only one is"
        }
    );
    if let Some(example) = left_out.iter().max() {
        let summary = LeftOut::summary(left_out);
        message += &format!(
            ". Tokens left out: {summary} (such as {:?}: {})",
            example.word, example.reason
        );
    }
    Error::Unusable(format!("{message}. {remedy}"))
}
