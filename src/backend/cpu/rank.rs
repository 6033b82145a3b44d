//! The correlation search. Scores are made a block at a time and reduced while they are in cache.

use std::ops::Range;

use faer::MatRef;

use super::integer::Integers;
use super::scores::{Row, Scores, bits_for, learn};
use super::values;
use crate::backend::{Standing, Target, Tile};
use crate::base::simd::{LANES, dot, highest, length, vectorised};

const BLOCK_ROWS: usize = 192;

pub fn rank(
    out: &mut [Standing],
    predicted: MatRef<'_, f32>,
    candidates: &[Tile],
    targets: &[Target],
    integers: Option<Integers>,
) {
    let mut scores = Scores::default();
    for (block, (out, targets)) in out
        .chunks_mut(BLOCK_ROWS)
        .zip(targets.chunks(BLOCK_ROWS))
        .enumerate()
    {
        let rows = predicted.subrows(block * BLOCK_ROWS, out.len());
        let mut first = 0;
        for panel in candidates {
            scores.compute(rows, panel, integers, bits_for(panel, integers));
            let mut rescored = 0;
            vectorised(
                #[inline(always)]
                || {
                    for ((standing, &target), mut row) in
                        out.iter_mut().zip(targets).zip(scores.rows(rows, panel))
                    {
                        if first == 0 {
                            *standing = unrivalled(
                                row.predicted,
                                candidate(candidates, target.first as usize),
                            );
                        }
                        rescored += reduce(standing, target, &mut row, first);
                    }
                },
            );
            learn(panel, out.len(), rescored);
            first += panel.shape().rows;
        }
    }
}

/// A row's standing before any rival is seen.
#[inline(always)]
pub fn unrivalled(predicted: &[f32], own: &[f32]) -> Standing {
    let length = length(predicted);
    Standing {
        length,
        own: dot(predicted, own),
        rival_score: f32::MIN,
        rival: 0.0,
        ahead: 0.0,
    }
}

pub fn candidate(candidates: &[Tile], mut index: usize) -> &[f32] {
    for panel in candidates {
        let shape = panel.shape();
        if index < shape.rows {
            return &values(panel)[index * shape.columns..][..shape.columns];
        }
        index -= shape.rows;
    }
    panic!("a target is one of the candidates");
}

/// Updates a standing with the scores of the candidates from `first` on. The target's own scores
/// are overwritten with −∞. Returns how many rivals had to be scored in f32.
#[inline(always)]
pub fn reduce(standing: &mut Standing, target: Target, row: &mut Row<'_>, first: usize) -> usize {
    let mut rescored = 0;
    let local = |index: u32| (index as usize).saturating_sub(first).min(row.values.len());
    let own = local(target.first)..local(target.first + target.count);
    row.values[own].fill(f32::NEG_INFINITY);

    let close = standing.own - row.error..standing.own + row.error;
    let mut ahead: u32 = row
        .values
        .iter()
        .map(|&score| u32::from(score >= close.end))
        .sum();
    if !close.is_empty() {
        for index in indices_within(row.values, close) {
            ahead += u32::from(row.exact(index) >= standing.own);
            rescored += 1;
        }
    }
    standing.ahead += ahead as f32;

    let best = highest(row.values);
    if best + row.error <= standing.rival_score {
        return rescored;
    }
    // The leader's own score rules out most of those that its rounded one would let in.
    let leader = indices_within(row.values, best..f32::INFINITY)
        .next()
        .filter(|_| best > f32::MIN);
    let least = leader.map_or(f32::MIN, |leader| row.exact(leader) - row.error);
    for index in indices_within(row.values, least..f32::INFINITY) {
        standing.meet((first + index) as f32, row.exact(index));
        rescored += 1;
    }
    rescored
}

/// Where the scores within `band` are, when they are few.
#[inline(always)]
pub fn indices_within(scores: &[f32], band: Range<f32>) -> IndicesWithin<'_> {
    IndicesWithin {
        scores,
        band,
        next: 0,
        found: 0,
    }
}

pub struct IndicesWithin<'a> {
    scores: &'a [f32],
    band: Range<f32>,
    /// Where the next group of [`LANES`] scores starts.
    next: usize,
    /// A bit for each score of the last group that is still to be returned.
    found: u32,
}

impl Iterator for IndicesWithin<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.found == 0 {
            let rest = self.scores.get(self.next..)?;
            let within = |score: f32| (score >= self.band.start) & (score < self.band.end);
            // Most groups have none, and this test is vectorised where gathering the bits is not.
            let any = match rest.first_chunk::<LANES>() {
                Some(group) => group.iter().fold(false, |any, &score| any | within(score)),
                None => true,
            };
            if any {
                let bit = |(lane, &score): (usize, &f32)| u32::from(within(score)) << lane;
                self.found = rest.iter().take(LANES).enumerate().map(bit).sum();
            }
            self.next += LANES;
        }
        let lane = self.found.trailing_zeros() as usize;
        self.found &= self.found - 1;
        Some(self.next - LANES + lane)
    }
}
