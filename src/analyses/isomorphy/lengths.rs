//! A token's length, in whatever its form's distances grow with.

use crate::design::sample::{Sample, Spoken};
use crate::io::Element;

#[derive(Clone, Copy)]
enum Unit {
    Chunks,
    Ngrams,
    Seconds,
    Letters,
}

#[derive(Clone, Copy)]
pub struct Lengths<'a> {
    sample: &'a Sample,
    unit: Unit,
}

impl<'a> Lengths<'a> {
    pub fn of(sample: &'a Sample) -> Self {
        let store = &sample.store;
        let rows = || sample.tokens.iter().map(|token| token.row as usize);
        let is_chunked = rows().any(|row| store.tokens()[row].chunks > 1);
        let unit = match store.element() {
            _ if store.forms().is_cfbsf() || is_chunked => Unit::Chunks,
            Element::Presence => Unit::Ngrams,
            _ if rows().all(|row| store.duration(row).is_some()) => Unit::Seconds,
            _ => Unit::Letters,
        };
        Self { sample, unit }
    }

    pub fn of_token(self, token: &Spoken) -> f64 {
        let store = &self.sample.store;
        let row = token.row as usize;
        match self.unit {
            Unit::Chunks => store.tokens()[row].chunks.into(),
            Unit::Ngrams => store.present(row).len() as f64,
            Unit::Seconds => store.duration(row).unwrap_or_default(),
            Unit::Letters => store.tokens()[row].word.chars().count() as f64,
        }
    }

    /// Each word's mean.
    pub fn of_words(self) -> Vec<f64> {
        let mean = |tokens: &[Spoken]| {
            let sum: f64 = tokens.iter().map(|token| self.of_token(token)).sum();
            sum / tokens.len() as f64
        };
        let words = self.sample.tokens.chunk_by(|a, b| a.word == b.word);
        words.map(mean).collect()
    }
}
