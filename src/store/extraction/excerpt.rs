//! Traces a stored token back to its sound.

use std::path::{Path, PathBuf};

use half::f16;

use super::Inputs;
use crate::corpus::audio::Audio;
use crate::corpus::{self, Channel, Span};
use crate::forms::{Forms, cfbsf};
use crate::store::Store;

/// Another processor may round a value to the next f16, which is less than this away.
const ROUNDING: f64 = 0.05;

/// The part of a recording that a token was cut from.
pub struct Excerpt<'a> {
    pub token: usize,
    pub path: PathBuf,
    pub channel: Channel,
    pub start: f64,
    pub end: f64,
    id: &'a str,
    seed: Option<u64>,
}

impl<'a> Excerpt<'a> {
    /// A token's excerpt, or why it is not known. `recordings` is where the corpus has moved to.
    pub fn of(store: &'a Store, token: usize, recordings: Option<&Path>) -> Result<Self, String> {
        let &Forms::Cfbsf { seed, .. } = store.forms() else {
            return Err(format!("the store holds {}", store.forms()));
        };
        let inputs = Inputs::of(store, token);
        let root = recordings.or(inputs.as_ref().map(|inputs| Path::new(&inputs.root)));
        let root = root.ok_or("the store was imported, so its recordings are not known")?;
        let place = store.cell(token, "file").zip(store.times(token));
        let (file, (start, end)) =
            place.ok_or("the store does not give its file, start and end")?;
        Ok(Self {
            path: corpus::locate(root, file),
            channel: store.cell(token, "channel").unwrap_or_default().parse()?,
            start,
            end,
            id: &store.tokens()[token].id,
            token,
            seed,
        })
    }

    /// Cuts it from its recording again. The samples must still give the token's stored `row`, as
    /// the times of an edited recording are those of other words.
    pub fn samples(&self, audio: &mut Audio, row: &[f64]) -> Result<Vec<f32>, String> {
        let span = Span::new(self.start, Some(self.end));
        let clip = span.and_then(|span| audio.cut(span, self.channel, corpus::LONGEST_TOKEN));
        let samples = clip.map_err(|fault| fault.detail)?.into_samples();
        let again = cfbsf::token_features(&samples, self.id, self.seed);
        let differs = |(again, stored): (&f16, &f64)| (again.to_f64() - stored).abs() > ROUNDING;
        if again.len() != row.len() || again.iter().zip(row).any(differs) {
            return Err(format!(
                "it has changed since token {:?} was extracted from it",
                self.id
            ));
        }
        Ok(samples)
    }
}
