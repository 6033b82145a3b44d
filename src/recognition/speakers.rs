//! The same words once more, with whole speakers held out.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde::Serialize;

use super::folds::{Split, USUAL_FOLDS};
use super::{Options, SpaceScores, cross_validate};
use crate::Result;
use crate::backend::Backend;
use crate::progress::Progress;
use crate::sample::{SPEAKER, Sample};

/// How well the voices that a mapping has never heard are understood.
#[derive(Clone, Debug, Serialize)]
pub struct NewSpeakers {
    /// How many speakers there are.
    pub speakers: usize,
    /// How many folds they were dealt into.
    pub folds: usize,
    /// The scores, by space.
    pub spaces: IndexMap<String, SpaceScores>,
}

impl NewSpeakers {
    /// Gives none unless the folds of `options` are stratified and there are two speakers.
    pub fn score(
        sample: &Sample,
        options: &Options,
        backend: &dyn Backend,
        progress: &dyn Progress,
    ) -> Result<Option<Self>> {
        let speakers = sample.speakers().into_iter().flatten().flatten();
        let speakers = speakers.collect::<HashSet<u32>>().len();
        if speakers < 2 || !matches!(options.split, Split::Stratified { .. }) {
            return Ok(None);
        }
        // Training then has about as many tokens as under the usual folds.
        let folds = speakers.min(USUAL_FOLDS);
        let options = Options {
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
        Ok(Some(Self {
            speakers,
            folds,
            spaces: spaces.collect(),
        }))
    }
}
