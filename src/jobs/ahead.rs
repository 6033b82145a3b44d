//! What `study` finds out before it extracts, which may take an hour: whether the meanings can be
//! read, and whether the job can fit at all.

use std::collections::HashMap;

use crate::base::memory::OVERHEAD;
use crate::base::progress::Progress;
use crate::corpus::Corpus;
use crate::design::sample::Sample;
use crate::meanings::labels::{Label, Labels};
use crate::meanings::{Meanings, Sources};
use crate::store::Store;
use crate::{Error, Result};

/// What any analysis holds for each token: its id, label and place.
const LEAST_TOKEN_BYTES: usize = 200;

/// The meanings of a corpus's labels.
pub struct Ahead {
    sources: Sources,
    labels: Vec<Label>,
    meanings: Meanings,
    word_of: Vec<Result<usize, String>>,
}

impl Ahead {
    /// Fails if the study is certain to.
    pub fn read(corpus: &Corpus, sources: Sources, progress: &dyn Progress) -> Result<Self> {
        let tokens = corpus.segments();
        let labels = Labels::new(
            &corpus.columns,
            tokens.map(|token| (token.word.as_str(), &token.cells[..])),
            sources.meaning.as_deref(),
            sources.features(),
        );
        let (meanings, word_of) = Meanings::load(&labels, &sources, progress)?;
        if meanings.words.len() < 2 {
            let mut pairs = labels.distinct.iter().zip(&word_of);
            let example = pairs.find_map(|(label, word)| {
                let reason = word.as_ref().err()?;
                Some(format!(" (left out is {:?}: {reason})", label.spelling))
            });
            return Err(Error::Unusable(format!(
                "at least two words are needed, and the corpus has {} with a meaning{}. Check that \
                 the vectors and the lexicon have the corpus's words",
                meanings.words.len(),
                example.unwrap_or_default()
            )));
        }
        let tokens = labels.of_token.len();
        let spaces = meanings.spaces.iter();
        let vectors: usize = spaces.map(|space| size_of_val(&space.vectors[..])).sum();
        let least = OVERHEAD + LEAST_TOKEN_BYTES * tokens + vectors;
        let job = format!("a study of {tokens} tokens");
        sources
            .memory
            .grant(least, least, &job, "study a part of the corpus")?;
        Ok(Self {
            sources,
            labels: labels.distinct,
            meanings,
            word_of,
        })
    }

    /// The tokens of the corpus's store that have a meaning.
    pub fn sample(self, store: Store, progress: &dyn Progress) -> Result<Sample> {
        let meaning = self.sources.meaning.as_deref();
        let features = self.sources.features();
        let stored = Labels::of_store(&store, meaning, features);
        let known: HashMap<_, _> = self.labels.iter().zip(&self.word_of).collect();
        let unknown = Err("its label changed in extraction".into());
        let word = |label| known.get(label).copied().unwrap_or(&unknown);
        let word_of: Vec<_> = stored.distinct.iter().map(word).collect();
        let word_of = stored.of_token.iter().map(|&label| word_of[label]);
        Sample::new(store, self.meanings, word_of, progress)
    }
}
