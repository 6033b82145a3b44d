//! The sound of a store's tokens, for other programs' features.

use std::ops::Range;

use rayon::prelude::*;

use super::{Engine, Store};
use crate::corpus::audio::{Audio, Extent, RATE};
use crate::corpus::{Fault, LONGEST_TOKEN, Span};
use crate::store::extraction::Excerpt;
use crate::{Error, Result, store};

/// The most seconds on each side of a token.
const MOST_CONTEXT: f64 = 10.0;

/// A token as it is heard.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Clip {
    /// Mono, at 16 kHz.
    pub samples: Vec<f32>,
    /// Those of them that are the token's own.
    pub word: Range<usize>,
}

impl Engine<'_> {
    /// Cuts some of a store's `tokens` from their recordings again, each with up to `context`
    /// seconds on both sides.
    ///
    /// # Errors
    ///
    /// If the store was not extracted from recordings, or these cannot be read or have changed.
    pub fn clips(&self, store: &Store, tokens: Range<usize>, context: f64) -> Result<Vec<Clip>> {
        if !(0.0..=MOST_CONTEXT).contains(&context) {
            let problem =
                format!("the context is {context}; give from 0 to {MOST_CONTEXT} seconds");
            return Err(Error::Usage(problem));
        }
        let store = &*store.inner;
        let tokens = tokens.start..tokens.end.min(store.tokens().len());
        let excerpts = tokens.map(|token| Excerpt::of(store, token, None));
        let excerpts: Vec<_> = excerpts.collect::<Result<_, String>>().map_err(|why| {
            Error::Unusable(format!(
                "{why}; give one that was extracted from recordings"
            ))
        })?;
        // A recording is read forwards, so a run ends where the next token is earlier or elsewhere.
        let runs = excerpts.par_chunk_by(|a, b| a.path == b.path && a.start <= b.start);
        let cut = |run: &[Excerpt]| {
            self.listener().check()?;
            // Only a token alone can be checked against its row, so it is cut even with context.
            let alone = alone(store, run)?;
            if context == 0.0 {
                return Ok(alone);
            }
            in_context(run, context).map_err(|fault| Error::input(&run[0].path, fault.detail))
        };
        Ok(runs.map(cut).collect::<Result<Vec<_>>>()?.concat())
    }
}

/// Fails if the recording is not the one that the tokens were extracted from.
fn alone(store: &store::Store, run: &[Excerpt]) -> Result<Vec<Clip>> {
    let path = &run[0].path;
    let mut audio = Audio::open(path).map_err(|fault| Error::input(path, fault.detail))?;
    let clip = |excerpt: &Excerpt| {
        let mut row = vec![0.0; store.row_width(excerpt.token)];
        store.read_values(excerpt.token, &mut row)?;
        let samples = excerpt.samples(&mut audio, &row);
        let samples =
            samples.map_err(|why| Error::input(path, format!("{why}; extract the store again")))?;
        Ok(Clip {
            word: 0..samples.len(),
            samples,
        })
    };
    run.iter().map(clip).collect()
}

fn in_context(run: &[Excerpt], context: f64) -> Result<Vec<Clip>, Fault> {
    let path = &run[0].path;
    let mut audio = Audio::open(path)?;
    let length = Extent::of(path)?.seconds();
    let clip = |excerpt: &Excerpt| {
        let start = (excerpt.start - context).max(0.0);
        let end = (excerpt.end + context).min(length).max(excerpt.end);
        let span = Span::new(start, Some(end))?;
        let longest = LONGEST_TOKEN + 2.0 * MOST_CONTEXT;
        let samples = audio.cut(span, excerpt.channel, longest)?.into_samples();
        let count = |seconds: f64| (seconds * f64::from(RATE)).round() as usize;
        let after = count(end - excerpt.end);
        Ok(Clip {
            word: count(excerpt.start - start)..samples.len().saturating_sub(after),
            samples,
        })
    };
    run.iter().map(clip).collect()
}
