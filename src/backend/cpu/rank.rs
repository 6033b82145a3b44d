//! The correlation search. Scores are made a block at a time and reduced while they are in cache.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, ColRef, MatMut, MatRef, Par, RowRef};

use super::{matrix, values};
use crate::backend::{Standing, Target, Tile};

const BLOCK_ROWS: usize = 1024;
const BLOCK_CANDIDATES: usize = 192;
/// The f32 lanes of the widest vector registers. Loops over this many values are vectorised.
pub const LANES: usize = 16;

pub fn rank(
    out: &mut [Standing],
    predicted: MatRef<'_, f32>,
    candidates: &[Tile],
    targets: &[Target],
) {
    for (index, (standing, target)) in out.iter_mut().zip(targets).enumerate() {
        *standing = unrivalled(
            predicted.row(index),
            candidate(candidates, target.first as usize),
        );
    }
    let mut scores = vec![0.0; BLOCK_ROWS.min(out.len()) * BLOCK_CANDIDATES];
    for (block, (out, targets)) in out
        .chunks_mut(BLOCK_ROWS)
        .zip(targets.chunks(BLOCK_ROWS))
        .enumerate()
    {
        let rows = predicted.subrows(block * BLOCK_ROWS, out.len());
        let mut first = 0;
        for panel in candidates {
            let panel = matrix(panel.whole());
            for start in (0..panel.nrows()).step_by(BLOCK_CANDIDATES) {
                let count = BLOCK_CANDIDATES.min(panel.nrows() - start);
                let scores = score(&mut scores, rows, panel.subrows(start, count));
                crate::simd::vectorised(
                    #[inline(always)]
                    || {
                        for ((standing, target), scores) in
                            out.iter_mut().zip(targets).zip(scores.chunks_mut(count))
                        {
                            reduce(standing, *target, scores, first);
                        }
                    },
                );
                first += count;
            }
        }
    }
}

/// A row's standing before any rival is seen.
pub fn unrivalled(predicted: RowRef<'_, f32>, own: &[f32]) -> Standing {
    let own = predicted * ColRef::from_slice(own);
    Standing {
        length: predicted.norm_l2(),
        own,
        rival_score: f32::MIN,
        rival: 0.0,
        ahead: 0.0,
    }
}

/// Rows × candidates scores, at the start of `scratch`.
pub fn score<'a>(
    scratch: &'a mut [f32],
    rows: MatRef<'_, f32>,
    candidates: MatRef<'_, f32>,
) -> &'a mut [f32] {
    let scores = &mut scratch[..rows.nrows() * candidates.nrows()];
    let product = MatMut::from_row_major_slice_mut(scores, rows.nrows(), candidates.nrows());
    matmul(
        product,
        Accum::Replace,
        rows,
        candidates.transpose(),
        1.0,
        Par::Seq,
    );
    scores
}

fn candidate(candidates: &[Tile], mut index: usize) -> &[f32] {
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
/// are overwritten with −∞.
#[inline(always)]
pub fn reduce(standing: &mut Standing, target: Target, scores: &mut [f32], first: usize) {
    let local = |index: u32| (index as usize).saturating_sub(first).min(scores.len());
    let own = local(target.first)..local(target.first + target.count);
    scores[own].fill(f32::NEG_INFINITY);
    standing.ahead += scores
        .iter()
        .map(|&score| u32::from(score >= standing.own))
        .sum::<u32>() as f32;
    // Integers have a vector maximum that compilers may reorder.
    let best = f32::from_bits(ordered(
        scores
            .iter()
            .map(|score| ordered(score.to_bits() as i32))
            .fold(i32::MIN, i32::max),
    ) as u32);
    if best > standing.rival_score {
        let index = indices_within(scores, best..f32::INFINITY)
            .next()
            .unwrap_or(0);
        (standing.rival_score, standing.rival) = (best, (first + index) as f32);
    }
}

/// Maps a float's bits to an integer that sorts as the float does, and back.
#[inline(always)]
fn ordered(bits: i32) -> i32 {
    bits ^ ((bits >> 31) & i32::MAX)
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
            let bits = |group: &[f32]| {
                group.iter().enumerate().fold(0, |bits, (lane, &score)| {
                    bits | u32::from((score >= self.band.start) & (score < self.band.end)) << lane
                })
            };
            self.found = match rest.first_chunk::<LANES>() {
                Some(group) => bits(group),
                None => bits(rest),
            };
            self.next += LANES;
        }
        let lane = self.found.trailing_zeros() as usize;
        self.found &= self.found - 1;
        Some(self.next - LANES + lane)
    }
}
