//! What a store holds, and a close look at one of its tokens.

mod portrait;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Serialize;

use crate::store::Store;
use crate::tokens::LeftOut;
pub use portrait::{Neighbour, Portrait, Sound, find};

/// A store in numbers.
#[derive(Clone, Debug, Serialize)]
pub struct Contents {
    /// The number of tokens.
    pub tokens: usize,
    /// The tokens of each label, the commonest first.
    pub words: IndexMap<String, usize>,
    /// The tokens of each named speaker, likewise.
    pub speakers: IndexMap<String, usize>,
    /// The tokens of each length in chunks. Empty unless they are C-FBSF.
    pub chunks: BTreeMap<u32, usize>,
    /// Absent if no token has times.
    pub durations: Option<Durations>,
    /// The tokens left out for each reason.
    pub left_out: IndexMap<String, usize>,
}

/// How long tokens last, in seconds.
#[derive(Clone, Debug, Serialize)]
pub struct Durations {
    /// Of all together.
    pub total: f64,
    /// The least.
    pub shortest: f64,
    /// The middle.
    pub median: f64,
    /// The most.
    pub longest: f64,
    /// Each, in ascending order.
    #[serde(skip)]
    pub all: Vec<f64>,
}

impl Contents {
    /// Counts what `store` holds, without reading its rows.
    pub(crate) fn of(store: &Store) -> Self {
        let tokens = store.tokens();
        let mut chunks = BTreeMap::new();
        for token in tokens.iter().filter(|_| store.forms().is_cfbsf()) {
            *chunks.entry(token.chunks).or_insert(0) += 1;
        }
        let speakers = (0..tokens.len()).filter_map(|token| store.cell(token, "speaker"));
        let left_out = LeftOut::by_reason(store.left_out()).into_iter();
        Self {
            tokens: tokens.len(),
            words: tally(tokens.iter().map(|token| token.word.as_str())),
            speakers: tally(speakers),
            chunks,
            durations: Durations::of(store),
            left_out: left_out
                .map(|(reason, count)| (reason.into(), count))
                .collect(),
        }
    }
}

impl Durations {
    fn of(store: &Store) -> Option<Self> {
        let times = (0..store.tokens().len()).filter_map(|token| store.times(token));
        let mut all: Vec<f64> = times.map(|(start, end)| end - start).collect();
        all.sort_by(f64::total_cmp);
        let (&shortest, &longest) = all.first().zip(all.last())?;
        Some(Self {
            total: all.iter().sum(),
            shortest,
            median: (all[(all.len() - 1) / 2] + all[all.len() / 2]) / 2.0,
            longest,
            all,
        })
    }
}

fn tally<'a>(names: impl Iterator<Item = &'a str>) -> IndexMap<String, usize> {
    let mut counts = IndexMap::<_, usize>::new();
    names.for_each(|name| *counts.entry(name).or_default() += 1);
    counts.sort_by(|a, m, b, n| n.cmp(m).then(a.cmp(b)));
    counts
        .into_iter()
        .map(|(name, count)| (name.into(), count))
        .collect()
}
