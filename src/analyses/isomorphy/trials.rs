//! The trials: one token a word, and the audio distances of all pairs.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use rayon::prelude::*;

use super::blocks::Rows;
use super::lengths::Lengths;
use super::memory::Plan;
use super::rounding::Rounding;
use super::semantic::{Comparison, Semantic};
use super::triangle::Triangle;
use super::{Draws, blocks};
use crate::Result;
use crate::backend::Backend;
use crate::base::progress::Progress;
use crate::base::random;
use crate::base::simd::vectorised;
use crate::design::sample::{Sample, Spoken};
use crate::io::Element;
use crate::store::Store;

/// What the trials found.
pub struct Trials {
    /// Each trial's correlations.
    pub each: Vec<Comparison>,
    /// The mean of their standardised distances.
    pub mean: Triangle<f32>,
}

/// Runs the trials, several at a time.
pub fn run(
    (sample, lengths): (&Sample, Lengths<'_>),
    rounding: &Rounding,
    semantic: &Semantic,
    backend: &dyn Backend,
    options: &Draws,
    plan: Plan,
    progress: &dyn Progress,
) -> Result<Trials> {
    let by_word: Vec<&[Spoken]> = sample.tokens.chunk_by(|a, b| a.word == b.word).collect();
    let words = by_word.len();
    // With nothing to choose between, as in a word list, one trial stands for all.
    let fixed = by_word
        .iter()
        .all(|tokens| same_form(&sample.store, tokens));
    let trials = if fixed { 1 } else { options.trials };
    // The rarer a word, the more often each of its tokens is drawn.
    let mut recurring = by_word.clone();
    recurring.retain(|tokens| 2 * tokens.len() <= trials);
    recurring.sort_by_key(|tokens| tokens.len());
    let recurring = recurring.into_iter().flatten().map(|token| token.row);
    let source = Rows::new(&sample.store, rounding, recurring, plan.kept_bytes);
    let mut sums = Triangle::<f64>::new(words);
    let shared: Vec<_> = sums.rows_mut().into_iter().map(Mutex::new).collect();
    let next = AtomicUsize::new(0);
    let work = |_| {
        let mut distances = Triangle::new(words);
        let mut done = Vec::new();
        loop {
            let trial = next.fetch_add(1, Ordering::Relaxed);
            if trial >= trials {
                return Ok(done);
            }
            let drawn = draw(sample, &by_word, options.seed, trial);
            let lengths = Vec::from_iter(drawn.iter().map(|token| lengths.of_token(token) as f32));
            measure(&sample.store, &source, drawn, backend, &mut distances)
                .inspect_err(|_| next.store(trials, Ordering::Relaxed))?;
            let comparison = semantic.correlate(&distances, &lengths);
            let mean = comparison.mean as f32;
            let scale = comparison.sd.recip() as f32;
            vectorised(
                #[inline(always)]
                || {
                    for (i, row) in shared.iter().enumerate().filter(|_| scale.is_finite()) {
                        let mut row = row.lock();
                        for (sum, distance) in row.iter_mut().zip(distances.row(i)) {
                            *sum += f64::from((distance - mean) * scale);
                        }
                    }
                },
            );
            done.push((trial, comparison));
            progress.step(1)?;
        }
    };
    progress.begin("Audio distance trials", trials as u64)?;
    let done = (0..plan.workers)
        .into_par_iter()
        .map(work)
        .collect::<Result<Vec<_>>>()?;
    drop(shared);
    let mut done: Vec<_> = done.into_iter().flatten().collect();
    done.sort_by_key(|&(trial, _)| trial);
    let valid = done
        .iter()
        .filter(|(_, trial)| trial.sd.is_finite())
        .count() as f64;
    let mean = Triangle::from_rows(words, |i, row: &mut [f32]| {
        row.iter_mut()
            .zip(sums.row(i))
            .for_each(|(mean, sum)| *mean = (sum / valid) as f32);
    });
    Ok(Trials {
        mean,
        each: done
            .into_iter()
            .map(|(_, trial)| trial)
            .cycle()
            .take(options.trials)
            .collect(),
    })
}

/// Whether a word's tokens are known to have one row.
fn same_form(store: &Store, tokens: &[Spoken]) -> bool {
    let cues = |token: &Spoken| store.present(token.row as usize);
    let same = |other| store.element() == Element::Presence && cues(other) == cues(&tokens[0]);
    tokens[1..].iter().all(same)
}

/// One token of each word. A word's draws do not depend on which other words there are.
fn draw(sample: &Sample, by_word: &[&[Spoken]], seed: u64, trial: usize) -> Vec<Spoken> {
    let seed = random::key(seed, "trial", (trial as u64).to_le_bytes());
    let pick = |tokens: &&[Spoken]| {
        let word = &sample.meanings.words[tokens[0].word as usize].word;
        tokens[(random::key(seed, "token", word) % tokens.len() as u64) as usize]
    };
    by_word.iter().map(pick).collect()
}

/// Fills `out` with the tokens' distances.
fn measure(
    store: &Store,
    source: &Rows<'_>,
    mut drawn: Vec<Spoken>,
    backend: &dyn Backend,
    out: &mut Triangle<f32>,
) -> Result<()> {
    // The sort is stable, so a block's words ascend and its distances land near each other.
    drawn.sort_by_cached_key(|token| Reverse(store.row_width(token.row as usize)));
    let (rows, words): (Vec<u32>, Vec<usize>) = drawn
        .iter()
        .map(|token| (token.row, token.word as usize))
        .unzip();
    let blocks = blocks::cut(store, &rows, backend)?;
    let mut points = Vec::new();
    for block in &blocks {
        points.push(source.upload(&rows[block.clone()], backend)?);
        let last = &points[points.len() - 1];
        let tiles = points
            .iter()
            .map(|earlier| backend.distances(last, earlier));
        for (tile, earlier) in backend
            .download(tiles.collect::<Result<_>>()?)?
            .iter()
            .zip(&blocks)
        {
            enter(
                tile,
                [&words[block.clone()], &words[earlier.clone()]],
                earlier == block,
                out,
            );
        }
    }
    Ok(())
}

/// Enters a tile of the distances between two lists of words, or the `lower` triangle of one list's.
/// Each word's row of `out` is filled in one go, as jumping between rows would miss the cache.
fn enter(tile: &[f32], [down, across]: [&[usize]; 2], lower: bool, out: &mut Triangle<f32>) {
    let width = across.len();
    let runs = [down, across].map(ascending_runs);
    for (i, &word) in down.iter().enumerate() {
        let own = out.row_mut(word);
        for run in &runs[1] {
            let end = if lower {
                i.clamp(run.start, run.end)
            } else {
                run.end
            };
            let pairs = across[run.start..end]
                .iter()
                .zip(&tile[i * width + run.start..]);
            for (&other, &distance) in pairs.take_while(|&(&other, _)| other < word) {
                own[other] = distance;
            }
        }
    }
    for (j, &word) in across.iter().enumerate() {
        let own = out.row_mut(word);
        for run in &runs[0] {
            let start = if lower {
                (j + 1).max(run.start)
            } else {
                run.start
            };
            for i in (start..run.end).take_while(|&i| down[i] < word) {
                own[down[i]] = tile[i * width + j];
            }
        }
    }
}

fn ascending_runs(words: &[usize]) -> Vec<Range<usize>> {
    let run = |start: &mut usize, run: &[usize]| {
        *start += run.len();
        Some(*start - run.len()..*start)
    };
    words.chunk_by(|a, b| a < b).scan(0, run).collect()
}
