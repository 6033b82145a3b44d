//! On which tokens a mapping is tested.

use std::path::PathBuf;

use super::options::{Declared, options};
use super::{Destination, Engine, Learning};
use crate::analyses::recognition::Protocol;
use crate::design::careful;
use crate::design::folds::MOST_FOLDS;
use crate::design::sample::Sample;
use crate::{Error, Learner, Result, Split};

options! {
    /// Which tokens are held out together, as the flags say it.
    pub struct Splitting under "Testing" {
        /// How many folds; 1 holds nothing out and scores the training tokens [default: 10, or 1 for
        /// a word list]
        folds: Option<usize> = "N" in 1..=MOST_FOLDS,
        /// Hold out each value of this column in turn, such as each speaker. With --folds, or past
        /// 100 values, they are dealt into folds
        hold_out: Option<String> = "COLUMN",
        /// Take the folds from this column. Tokens marked `train` are never held out
        fold_column: Option<String> = "COLUMN",
        /// Hold out whole plurals, or other inflected words, while their base forms stay in training
        hold_out_inflected: bool,
        /// Hold out each token in turn, with its word's identical rows. In a word list, every word
        /// gets predictors from a mapping that never saw it
        leave_one_out: bool,
        /// Hold out this share of the tokens, as whole words whose n-grams and features all occur in
        /// training
        careful: Option<f64> = "SHARE",
        /// The columns whose values --careful keeps in training, such as lexeme,person,number
        /// [default: those of --simulate]
        features: Vec<String> = "COLUMNS",
    }
}

impl Splitting {
    /// The split, if the user has chosen one.
    fn split(&self) -> Result<Option<Split>> {
        let folds = self.folds;
        let hold_out = ("--hold-out", self.hold_out.is_some());
        let careful = ("--careful", self.careful.is_some());
        Error::require([("--features", !self.features.is_empty())], careful)?;
        let fixed = [
            ("--fold-column", self.fold_column.is_some()),
            ("--leave-one-out", self.leave_one_out),
            careful,
        ];
        let dealt = [hold_out, ("--hold-out-inflected", self.hold_out_inflected)];
        Error::at_most_one(dealt.into_iter().chain(fixed))?;
        Error::at_most_one([("--folds", folds.is_some())].into_iter().chain(fixed))?;
        if let Some(share) = self.careful {
            let features = super::meanings::columns("features", &self.features)?;
            return Ok(Some(Split::Careful { share, features }));
        } else if folds == Some(1) {
            Error::refuse_idle([hold_out], NOTHING_HELD_OUT)?;
        }
        Ok(
            match (self.hold_out.clone(), self.fold_column.clone(), folds) {
                (Some(column), ..) => Some(Split::HoldOut { column, folds }),
                (_, Some(column), _) => Some(Split::FoldColumn { column }),
                _ if self.leave_one_out => Some(Split::LeaveOneOut),
                _ if self.hold_out_inflected => Some(Split::Inflected { folds }),
                (.., Some(1)) => Some(Split::None),
                _ => folds.map(|folds| Split::Stratified { folds }),
            },
        )
    }
}

const NOTHING_HELD_OUT: &str = "--folds 1, which holds nothing out";

options! {
    /// How a mapping is cross-validated.
    pub struct Validation under "Testing" {
        /// Score only held-out tokens, which is about twice as fast
        test_only: bool,
        /// Add predictors for regression to the predictions, such as density and uncertainty
        measures: bool,
        /// Keep the predicted vectors, and write them as predicted/SPACE.npy
        save_predicted: bool,
    }
    with splitting: Splitting { folds: usize, hold_out: String, fold_column: String }
    with learning: Learning { seed: u64 }
    with destination: Destination { out: PathBuf, force: bool }
    also split: Option<Split>;
}

/// A validation whose settings agree, but whose split may still depend on the sample.
pub(super) struct Unsettled {
    protocol: Protocol,
    split: Option<Split>,
    min_tokens: Option<usize>,
}

impl Validation {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Which tokens are held out together, in place of what [`Splitting`] says. The default is ten
    /// stratified folds, or [`Split::None`] for a word list, which has about one token a word.
    pub fn split(mut self, split: Split) -> Self {
        self.split = Some(split);
        self
    }

    pub(super) fn checked(&self, has_lexicon: bool, engine: &Engine<'_>) -> Result<Unsettled> {
        self.check()?;
        let inflected = ("--hold-out-inflected", self.splitting.hold_out_inflected);
        Error::require([inflected], ("--lexicon", has_lexicon))?;
        let split = self.split.clone().or(self.splitting.split()?);
        if split == Some(Split::None) {
            Error::refuse_idle([("--test-only", self.test_only)], NOTHING_HELD_OUT)?;
        }
        let learner = self.learning.learner.unwrap_or_default();
        if split == Some(Split::LeaveOneOut) && learner != Learner::Ridge {
            return Err(Error::Usage(format!(
                "--leave-one-out is exact for the ridge alone, and cannot be used with --learner \
                 {learner}; give --folds instead"
            )));
        }
        let selection = &self.learning.selection;
        Ok(Unsettled {
            protocol: Protocol {
                learning: self.learning.regime(engine)?,
                seed: selection.chosen_seed(),
                test_only: self.test_only,
                measures: self.measures,
                ..Protocol::default()
            },
            split,
            min_tokens: selection.min_tokens,
        })
    }
}

impl Unsettled {
    /// Settles the split, and finishes the sample with the tokens that it can use.
    pub fn settle(self, sample: &mut Sample, engine: &Engine<'_>) -> Result<Protocol> {
        let protocol =
            self.protocol
                .settle(self.split, self.min_tokens, sample, engine.listener())?;
        let wishes = &protocol.learning.wishes;
        let sets_aside =
            wishes.patience.is_some() || wishes.set_aside.is_some_and(|share| share > 0.0);
        if sets_aside && protocol.split == Split::None {
            let problem = "nothing is held out, so the tokens that chose the epoch would also be \
                           scored; give --folds or --fold-column, or drop --set-aside and --patience";
            return Err(Error::Usage(problem.into()));
        }
        sample.finish(engine.listener())?;
        if let Split::Careful { share, .. } = protocol.split {
            let wanted = careful::wanted(sample.tokens.len(), share);
            let dealt = protocol.deal(sample)?;
            let found = dealt.of.iter().filter(|&&fold| fold == 0).count();
            if found < wanted {
                engine.listener().note(&format!(
                    "--careful holds out {found} tokens and not {wanted}, as no further word has only \
                     n-grams and features that are in training"
                ));
            }
        }
        Ok(protocol)
    }
}
