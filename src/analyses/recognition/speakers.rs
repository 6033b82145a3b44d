//! The same words once more, with whole speakers held out.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::Serialize;

use super::cross_validate::cross_validate;
use super::protocol::Protocol;
use crate::Result;
use crate::backend::Backend;
use crate::base::progress::Progress;
use crate::design::folds::{Split, USUAL_FOLDS};
use crate::design::sample::{SPEAKER, Sample};
use crate::score::SpaceScores;

/// How well the voices that a mapping has never heard are understood.
#[derive(Clone, Debug, Serialize)]
pub struct NewSpeakers {
    /// How many speakers there are.
    pub speakers: usize,
    /// How many folds they were dealt into.
    pub folds: usize,
    /// How many tokens had a word that no speaker in their fold's training says.
    pub unheard_tokens: usize,
    /// The scores, by space.
    pub spaces: IndexMap<String, SpaceScores>,
}

impl NewSpeakers {
    /// Gives none unless the folds of `options` are stratified, there are two speakers, and every
    /// token has one.
    pub(crate) fn score(
        sample: &Sample,
        options: &Protocol,
        backend: &dyn Backend,
        progress: &dyn Progress,
    ) -> Result<Option<Self>> {
        let of_tokens = sample.speakers().unwrap_or_default();
        let speakers = HashSet::<&u32>::from_iter(of_tokens.iter().flatten()).len();
        if speakers < 2 || !matches!(options.split, Split::Stratified { .. }) {
            return Ok(None);
        }
        if of_tokens.contains(&None) {
            progress.note(
                "Speakers are not held out, as a token without a speaker may be by any of them. \
                 `evaluate --hold-out speaker` leaves such tokens out.",
            );
            return Ok(None);
        }
        // Training then has about as many tokens as under the usual folds.
        let folds = speakers.min(USUAL_FOLDS);
        let options = Protocol {
            split: Split::HoldOut {
                column: SPEAKER.into(),
                folds: Some(folds),
            },
            test_only: true,
            measures: false,
            theories: false,
            ..options.clone()
        };
        let (evaluation, _) = cross_validate(sample, &options, None, backend, progress)?;
        let spaces = evaluation
            .spaces
            .iter()
            .map(|space| (space.name.clone(), space.scores()));
        let heard = evaluation
            .overlap
            .word
            .iter()
            .filter(|&&heard| heard)
            .count();
        let tested = evaluation.spaces[0].pooled().test.tokens() as usize;
        Ok(Some(Self {
            unheard_tokens: tested - heard,
            speakers,
            folds,
            spaces: spaces.collect(),
        }))
    }
}
