//! The options of a cross-validation, and the defaults that depend on the sample.

use crate::base::progress::Progress;
use crate::design::folds::{self, Split};
use crate::design::sample::Sample;
use crate::learn::Regime;
use crate::score::ledger::Coverage;
use crate::{Error, Result};

/// How to cross-validate.
#[derive(Clone, Debug)]
pub struct Protocol {
    /// Which tokens are held out together.
    pub split: Split,
    /// How each fold is fitted.
    pub learning: Regime,
    /// The seed of the folds and the control.
    pub seed: u64,
    /// Whether to skip scoring the training tokens.
    pub test_only: bool,
    /// Whether to compute each token's measures.
    pub measures: bool,
    /// Whether to find what the verdict on CCA against FRACSS needs.
    pub theories: bool,
    /// The tokens that a word needed, once [`Protocol::settle`] has been called.
    pub min_tokens: usize,
}

impl Default for Protocol {
    fn default() -> Self {
        Self {
            split: Split::default(),
            learning: Regime::default(),
            seed: crate::base::random::DEFAULT_SEED,
            test_only: false,
            measures: false,
            theories: true,
            min_tokens: 1,
        }
    }
}

impl Protocol {
    /// Takes the `chosen` split or else the one that suits the sample. Then leaves out the tokens
    /// that these options cannot use, and the words with fewer tokens than `min_tokens` or else
    /// than the split needs.
    pub fn settle(
        mut self,
        chosen: Option<Split>,
        min_tokens: Option<usize>,
        sample: &mut Sample,
        progress: &dyn Progress,
    ) -> Result<Self> {
        // A corpus is not a word list for having many words that are too rare to be used.
        min_tokens.map_or(Ok(()), |least| sample.keep_frequent(least))?;
        let listed = folds::is_word_list(sample);
        if chosen.is_none() && listed {
            progress.note(
                "This is a word list, so nothing is held out and the training words are scored. \
                 --leave-one-out, --folds or --hold-out tests on others.",
            );
        }
        self.split = chosen.unwrap_or(if listed {
            Split::None
        } else {
            Split::default()
        });
        self.min_tokens = min_tokens.unwrap_or(match self.split {
            Split::Stratified { folds } if !listed => folds,
            _ => 1,
        });
        self.split.narrow(sample)?;
        self.learning.narrow(sample, self.min_tokens)?;
        Ok(self)
    }

    /// Deals the sample's tokens into folds.
    pub(crate) fn deal(&self, sample: &Sample) -> Result<folds::Folds> {
        self.split
            .deal(sample, self.learning.weight.as_deref(), self.seed)
    }

    pub(super) fn coverage(&self) -> Result<Coverage> {
        match (&self.split, self.test_only) {
            (Split::None, true) => Err(Error::Usage(
                "--test-only leaves nothing to score, as no token is held out; drop it, or give \
                 --folds or --fold-column"
                    .into(),
            )),
            (Split::None, false) => Ok(Coverage::Training { control: 1 }),
            (_, true) => Ok(Coverage::HeldOut),
            (_, false) => Ok(Coverage::All),
        }
    }
}
