//! Production of real-valued forms, which have no paths: ĉ picks out the word of the row most like it.
//!
//! A word whose tokens are being scored is represented by those tokens alone. Its training rows would
//! be found even if forms were noise, since G can learn their mean by heart.

use faer::{ColRef, MatRef};
use parking_lot::Mutex;
use rayon::prelude::*;
use serde::Serialize;

use super::product::Wide;
use super::search::KEPT;
use crate::Result;
use crate::backend::Backend;
use crate::base::progress::Progress;
use crate::design::sample::Sample;
use crate::learn::ridge::reverse::Reverse;
use crate::learn::side::Side;
use crate::score::layout::{correlation, standardise};

/// The values of ĉ, or of its scores against the words, that are held at a time.
const HELD_VALUES: usize = 16_000_000;
/// The rows of C that one product takes.
const BATCH: usize = 192;

/// How a predicted form is compared with real ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Similarity {
    /// By Pearson's r.
    #[default]
    Correlation,
    /// By Euclidean distance, which also heeds a contour's height and range.
    Euclidean,
}

/// What one token's ĉ picks out.
#[derive(Clone, Debug)]
pub struct Picked {
    /// The best words, each with its r or its distance negated. There are none if r is undefined.
    pub words: Vec<(u32, f32)>,
    /// The place of its own word among all, from 1. A tie counts against it.
    pub rank: Option<u32>,
    /// The share of the rows that it was compared with that are its own word's.
    pub chance: f64,
    pub l1_chat: f32,
    pub c_precision: f32,
}

/// Gives ĉ for some tokens, a row each.
pub type Predictor<'a> = &'a (dyn Fn(&[u32]) -> Result<Vec<Vec<f64>>> + Sync);

/// Compares predicted forms with a sample's rows.
pub struct Picker<'a> {
    sample: &'a Sample,
    similarity: Similarity,
    width: usize,
    /// For distances, a row that is taken off all, and a factor that brings the rest near length 1.
    origin: Vec<f64>,
    scale: f64,
    backend: &'a dyn Backend,
}

impl<'a> Picker<'a> {
    pub fn new(
        sample: &'a Sample,
        similarity: Similarity,
        backend: &'a dyn Backend,
    ) -> Result<Self> {
        let mut picker = Self {
            width: width(sample),
            origin: Vec::new(),
            scale: 1.0,
            sample,
            similarity,
            backend,
        };
        if similarity == Similarity::Euclidean {
            let first = picker.form(0)?;
            let last = picker.form(sample.tokens.len() as u32 - 1)?;
            let gap = (ColRef::from_slice(&first) - ColRef::from_slice(&last)).norm_l2();
            picker.scale = if gap.is_normal() { gap.recip() } else { 1.0 };
            picker.origin = first;
        }
        Ok(picker)
    }

    /// The most memory that it takes for rows of this width.
    pub fn bytes(sample: &Sample) -> usize {
        let width = width(sample);
        let held = (sample.tokens.len() * width.max(sample.meanings.words.len())).min(HELD_VALUES);
        let worker = width * (BATCH + 1024) + BATCH * held / width.max(sample.meanings.words.len());
        let picked = sample.tokens.len() * sample.meanings.spaces.len() * 40;
        (4 * held + picked + rayon::current_num_threads() * worker) * size_of::<f32>()
    }

    /// A token's row, padded with zeros to the widest.
    pub fn form(&self, token: u32) -> Result<Vec<f64>> {
        let mut form = vec![0.0; self.width];
        let row = self.sample.tokens[token as usize].row;
        self.sample.store.read_values(row as usize, &mut form)?;
        Ok(form)
    }

    fn word(&self, token: u32) -> u32 {
        self.sample.tokens[token as usize].word
    }

    /// Writes a form as it is multiplied, and gives its length. A score is the product of two such, and
    /// for distances twice that less both squared lengths.
    fn prepare(&self, form: &[f64], out: &mut [f32]) -> f64 {
        if self.similarity == Similarity::Euclidean {
            for (out, (value, origin)) in out.iter_mut().zip(form.iter().zip(&self.origin)) {
                *out = ((value - origin) * self.scale) as f32;
            }
            return ColRef::from_slice(out).norm_l2().into();
        }
        let (_, length) = standardise(form, out);
        // The other factor sums to zero, so a short row may keep its mean and spare its padding.
        if out.len() < form.len() {
            for (out, value) in out.iter_mut().zip(form) {
                *out = (value / length.max(f64::MIN_POSITIVE)) as f32;
            }
        }
        length
    }

    /// Scores some ascending tokens, as a stage of its own. Those with one meaning share ĉ.
    /// If each is `alone`, it alone represents its word for its own ĉ.
    pub fn pick(
        &self,
        (tokens, meanings): (&[u32], Side<'_>),
        predict: Predictor<'_>,
        alone: bool,
        progress: &dyn Progress,
    ) -> Result<Vec<Picked>> {
        progress.begin("Producing", tokens.len() as u64)?;
        let runs = Vec::from_iter(tokens.chunk_by(|&a, &b| !alone && meanings.is_shared(a, b)));
        let words = self.sample.meanings.words.len();
        let mut candidates = tokens.to_vec();
        let mut scored = vec![0; words];
        for &token in tokens {
            scored[self.word(token) as usize] += 1;
        }
        let all = 0..self.sample.tokens.len() as u32;
        candidates.extend(all.filter(|&token| scored[self.word(token) as usize] == 0));
        let chance = |token: u32| {
            let rows = scored[self.word(token) as usize];
            let own = if alone { 1 } else { rows };
            own as f64 / (own + candidates.len() - rows) as f64
        };
        let mut picked = Vec::new();
        for runs in runs.chunks((HELD_VALUES / self.width.max(words)).max(1)) {
            let firsts = Vec::from_iter(runs.iter().map(|run| run[0]));
            let predicted = firsts.par_chunks(BATCH).map(predict);
            let predicted: Vec<_> = predicted.collect::<Result<_>>()?;
            let mut predicted = Vec::from_iter(predicted.into_iter().flatten());
            predicted
                .iter_mut()
                .for_each(|form| form.resize(self.width, 0.0));
            let best = self.best_by_word(
                &predicted,
                (&candidates, alone.then_some(&firsts)),
                progress,
            )?;
            let each = runs.par_iter().zip(&predicted).enumerate();
            let each = each.map(|(index, (run, predicted))| {
                let scores = best[index..].iter().step_by(runs.len()).copied();
                let picked = self.conclude(run, predicted, scores.collect(), chance(run[0]))?;
                progress.step(run.len() as u64).map(|()| picked)
            });
            picked.extend(each.collect::<Result<Vec<_>>>()?.into_iter().flatten());
        }
        Ok(picked)
    }

    /// For each word, the best score of its candidates against each ĉ.
    fn best_by_word(
        &self,
        predicted: &[Vec<f64>],
        (candidates, alone): (&[u32], Option<&Vec<u32>>),
        progress: &dyn Progress,
    ) -> Result<Vec<f32>> {
        let count = predicted.len();
        let wide = Wide::new(self.backend, [self.width, count], |index, out| {
            self.prepare(&predicted[index], out);
            Ok(())
        })?;
        let best = Mutex::new(vec![
            f32::NEG_INFINITY;
            self.sample.meanings.words.len() * count
        ]);
        let batch = BATCH.min(Wide::most_rows(self.backend, self.width));
        candidates.par_chunks(batch).try_for_each(|tokens| {
            let row = |&token: &u32| self.sample.tokens[token as usize].row as usize;
            let widths = tokens
                .iter()
                .map(|token| self.sample.store.row_width(row(token)));
            let width = widths.fold(self.origin.len(), usize::max);
            let mut rows = vec![0.0; tokens.len() * width];
            let mut lengths = Vec::new();
            for (&token, out) in tokens.iter().zip(rows.chunks_exact_mut(width)) {
                lengths.push(self.prepare(&self.form(token)?, out) as f32);
            }
            let product = wide.after(&rows, width)?;
            let mut scores = Vec::new();
            for (index, (&token, length)) in tokens.iter().zip(lengths).enumerate() {
                product.read(index, &mut scores);
                if self.similarity == Similarity::Euclidean {
                    scores
                        .iter_mut()
                        .for_each(|it| *it = 2.0 * *it - length * length);
                }
                let word = self.word(token);
                for (score, &own) in scores.iter_mut().zip(alone.into_iter().flatten()) {
                    if own != token && self.word(own) == word {
                        *score = f32::NEG_INFINITY;
                    }
                }
                let mut best = best.lock();
                let places = best[word as usize * count..].iter_mut().zip(&scores);
                places.for_each(|(best, &score)| *best = best.max(score));
            }
            progress.check()
        })?;
        Ok(best.into_inner())
    }

    /// What one ĉ, with its score for each word, means for each token of its run.
    fn conclude(
        &self,
        run: &[u32],
        predicted: &[f64],
        scores: Vec<f32>,
        chance: f64,
    ) -> Result<Vec<Picked>> {
        let own = self.word(run[0]);
        let length = self.prepare(predicted, &mut vec![0.0; self.width]);
        let is_defined = length > 0.0 || self.similarity == Similarity::Euclidean;
        let behind = scores.iter().filter(|&&score| score < scores[own as usize]);
        let rank = is_defined.then(|| (scores.len() - behind.count()) as u32);
        let mut words = Vec::from_iter((0..).zip(scores).filter(|_| is_defined));
        let order = |a: &(u32, f32), b: &(u32, f32)| {
            b.1.total_cmp(&a.1)
                .then((a.0 == own, a.0).cmp(&(b.0 == own, b.0)))
        };
        if words.len() > KEPT {
            words.select_nth_unstable_by(KEPT, order);
            words.truncate(KEPT);
        }
        words.sort_unstable_by(order);
        for (_, score) in &mut words {
            *score = match self.similarity {
                Similarity::Correlation => score.clamp(-1.0, 1.0),
                Similarity::Euclidean => {
                    (-(length * length - f64::from(*score)).max(0.0).sqrt() / self.scale) as f32
                }
            };
        }
        let picked = |&token: &u32| {
            Ok(Picked {
                words: words.clone(),
                rank,
                chance,
                l1_chat: ColRef::from_slice(predicted).norm_l1() as f32,
                c_precision: correlation(predicted, &self.form(token)?) as f32,
            })
        };
        run.iter().map(picked).collect()
    }

    /// The ridge's ĉ for some tokens. With `left_out`, each token is taken out of the fit, with the
    /// weight that it has there together with its copies.
    pub fn by_ridge(
        &self,
        fit: &Reverse,
        meanings: Side<'_>,
        left_out: Option<&[f64]>,
        tokens: &[u32],
    ) -> Result<Vec<Vec<f64>>> {
        let size = meanings.width();
        let mut values = vec![0.0; tokens.len() * size];
        meanings.read(tokens, &mut values)?;
        let values = Vec::from_iter(values.into_iter().map(f64::from));
        let all = fit.predict(MatRef::from_column_major_slice(&values, size, tokens.len()));
        let one = |(index, &token): (usize, &u32)| {
            let mut predicted = all.col_as_slice(index).to_vec();
            if let Some(weights) = left_out {
                let meaning = &values[index * size..][..size];
                fit.leave_out(
                    meaning,
                    &self.form(token)?,
                    weights[token as usize],
                    &mut predicted,
                );
            }
            Ok(predicted)
        };
        tokens.iter().enumerate().map(one).collect()
    }
}

/// The columns of a sample's widest row.
pub fn width(sample: &Sample) -> usize {
    let rows = sample.tokens.iter().map(|token| token.row as usize);
    rows.map(|row| sample.store.row_width(row))
        .max()
        .unwrap_or(0)
}
