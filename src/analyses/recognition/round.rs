//! One round through the folds, and what every learner does at its start and its end.

use super::outcome::CrossValidation;
use super::protocol::Protocol;
use crate::Result;
use crate::backend::Backend;
use crate::base::progress::Progress;
use crate::design::control::Whose;
use crate::design::folds::{self, Folds, Split};
use crate::design::overlap::Overlap;
use crate::design::sample::Sample;
use crate::meanings::Space;
use crate::score::board::{Scoreboard, Scoring};
use crate::score::layout::Layout;
use crate::score::survey::{Keeper, Survey, Wanted};
use crate::score::{Prediction, SpaceOutcome, WordTally};

/// With nothing held out, or each token in turn, the control is scored on this many tokens.
pub const CONTROL_TOKENS: usize = 1000;

#[derive(Clone, Copy)]
pub struct Round<'a> {
    pub sample: &'a Sample,
    pub options: &'a Protocol,
    pub dealt: &'a Folds,
    /// Whether the first fold is fitted again with the meanings permuted.
    pub controlled: bool,
    /// Is given Ŝ.
    pub keeper: Option<&'a dyn Keeper>,
    pub backend: &'a dyn Backend,
    pub progress: &'a dyn Progress,
}

impl<'a> Round<'a> {
    pub fn folds(&self) -> usize {
        self.dealt.names.len()
    }

    /// The tokens in the order in which a few of them are picked.
    pub fn drawn(&self) -> Vec<u32> {
        folds::shuffled(self.sample, self.options.seed, "control tokens")
    }

    /// What the results take.
    pub fn result_bytes(&self) -> usize {
        let meanings = &self.sample.meanings;
        let tokens = self.sample.tokens.len();
        let tallies = 2 * (self.folds() + 3) * meanings.words.len() * size_of::<WordTally>();
        let space = tallies + tokens * size_of::<Prediction>();
        let centred = |space: &Space| 2 * size_of_val(&space.vectors[..]);
        meanings.spaces.iter().map(centred).sum::<usize>()
            + meanings.spaces.len() * space
            + usize::from(self.options.measures) * Survey::bytes(&meanings.spaces, tokens)
    }

    /// An empty scoreboard. `whose` has the tokens' own meanings, and those of the control.
    pub fn open(&self, layout: &'a Layout, whose: [&'a Whose; 2]) -> Result<Scoreboard<'a>> {
        let meanings = &self.sample.meanings;
        let split = &self.options.split;
        if let Some(keeper) = self.keeper {
            let reported = &mut self.dealt.of.iter().map(|&fold| split.reports(fold));
            keeper.open(&meanings.spaces, reported)?;
        }
        let scoring = Scoring {
            spaces: &meanings.spaces,
            grammar: meanings.grammar(),
            layout,
            words: whose.map(|whose| &whose.words[..]),
            folds: self.folds(),
            coverage: self.options.coverage()?,
            centred: *split != Split::None && !self.sample.centred,
            wanted: Wanted {
                measures: self.options.measures,
                neighbours: false,
                keeper: self.keeper,
            },
        };
        Scoreboard::new(self.backend, scoring)
    }

    /// Makes the centroids of a fold's training tokens the candidates, if tokens have vectors.
    pub fn enter_fold(&self, fold: usize, board: &mut Scoreboard<'_>) -> Result<()> {
        let Some(context) = &self.sample.context else {
            return Ok(());
        };
        let fold_of = &self.dealt.of;
        let is_held_out = |token: u32| fold_of[token as usize] as usize == fold;
        board.replace(context.space, self.sample.centroids(is_held_out)?)
    }

    /// The outcome, without what is particular to a learner.
    pub fn close(&self, board: Scoreboard<'_>, overlap: Overlap) -> CrossValidation {
        let mut spaces = board.finish().0;
        if self.sample.centred && self.options.split != Split::None {
            spaces.iter_mut().for_each(SpaceOutcome::take_as_centred);
        }
        CrossValidation {
            split: self.options.split.clone(),
            fold_of: self.dealt.of.clone(),
            fold_names: self.dealt.names.clone(),
            copies: self.dealt.copies,
            overlap,
            likeness: None,
            ridges: Vec::new(),
            gradual: None,
            context: None,
            shares_training: false,
            spaces,
        }
    }
}
