//! Scores under a refit only the candidates that can matter.
//!
//! A refit moves the prediction by δ, and so the score of a unit vector by at most |δ|
//! (Cauchy-Schwarz). If enough rivals lead the target by more than that, its rank is past the depth,
//! and only rivals within |δ| of the best can win. Otherwise only rivals within |δ| of the target,
//! or above it, count. Each refit has a lane of a vector, so one pass serves them all.

use pulp::Simd;

use super::super::rank::{LANES, count_from, indices_from};
use crate::backend::{Standing, Target};

type Lanes = [f32; LANES];

/// Candidates that are scored together, to keep the multipliers busy.
const GROUP: usize = 4;

pub struct Search<'a> {
    pub candidates: &'a [f32],
    pub dimensions: usize,
    pub refits: usize,
    pub depth: u32,
}

/// The rivals that have been scored for one row, under each refit.
pub struct Race {
    own: Lanes,
    error: Lanes,
    best: Lanes,
    second: Lanes,
    rival: Lanes,
    surely_ahead: Lanes,
    maybe_ahead: Lanes,
    depth: f32,
}

impl Race {
    #[inline(always)]
    fn enter(&mut self, rival: usize, base_score: f32, moves: &Lanes) {
        for (lane, moved) in moves.iter().enumerate() {
            let (score, best, second) = (base_score + moved, self.best[lane], self.second[lane]);
            let loser = if score > best { best } else { score };
            self.second[lane] = if loser > second { loser } else { second };
            self.rival[lane] = if score > best {
                rival as f32
            } else {
                self.rival[lane]
            };
            self.best[lane] = if score > best { score } else { best };
            self.surely_ahead[lane] += f32::from(score > self.own[lane] + self.error[lane]);
            self.maybe_ahead[lane] += f32::from(score >= self.own[lane] - self.error[lane]);
        }
    }

    /// The standing under one refit, unless rounding could have changed it.
    #[inline(always)]
    pub fn standing(&self, lane: usize) -> Option<Standing> {
        let (own, best, ahead) = (self.own[lane], self.best[lane], self.surely_ahead[lane]);
        let rank_known = ahead >= self.depth || ahead == self.maybe_ahead[lane];
        let best_known = ahead == 0.0 || best - self.second[lane] > self.error[lane];
        (rank_known && best_known).then_some(Standing {
            length: 0.0,
            own,
            rival_score: best,
            rival: self.rival[lane],
            ahead,
        })
    }
}

impl Search<'_> {
    #[inline(always)]
    pub fn candidate(&self, index: usize) -> &[f32] {
        &self.candidates[index * self.dimensions..][..self.dimensions]
    }

    /// `scores` are the rivals' under the base, `moves` is δ, and `error` bounds what rounding in δ
    /// does to the gap between two scores.
    #[inline(always)]
    pub fn run<S: Simd>(
        &self,
        simd: S,
        base: &Standing,
        target: Target,
        scores: &[f32],
        moves: &[f32],
        error: &Lanes,
    ) -> Race {
        let (own, leader) = (target.first as usize, base.rival as usize);
        let [own, leader, ..] = self.dots(simd, moves, [own, leader, own, leader]);
        let own: Lanes = std::array::from_fn(|lane| base.own + own[lane]);
        let squares = self.squares(simd, moves);
        let reach: Lanes = std::array::from_fn(|lane| squares[lane].sqrt() + error[lane]);
        let lanes = || 0..self.refits;

        let out_of_reach = lanes()
            .map(|lane| own[lane] + reach[lane])
            .fold(f32::MIN, f32::max);
        let outranked = count_from(scores, out_of_reach.next_up()) >= self.depth;
        let to_beat = |lane: usize| {
            if outranked {
                base.rival_score + leader[lane]
            } else {
                own[lane]
            }
        };
        let least = lanes()
            .map(|lane| to_beat(lane) - reach[lane])
            .fold(f32::MAX, f32::min);

        let depth = self.depth as f32;
        let (nothing, head_start) = (
            [f32::MIN; LANES],
            [if outranked { depth } else { 0.0 }; LANES],
        );
        let mut race = Race {
            own,
            error: *error,
            best: nothing,
            second: nothing,
            rival: [0.0; LANES],
            surely_ahead: head_start,
            maybe_ahead: head_start,
            depth,
        };
        // The leader is always entered, whatever rounding has done to `least`.
        let mut shortlist = indices_from(scores, least.min(base.rival_score));
        while let Some(first) = shortlist.next() {
            let (mut group, mut count) = ([first; GROUP], 1);
            while count < GROUP
                && let Some(next) = shortlist.next()
            {
                group[count] = next;
                count += 1;
            }
            for (&rival, moved) in group[..count].iter().zip(&self.dots(simd, moves, group)) {
                race.enter(rival, scores[rival], moved);
            }
        }
        race
    }

    /// δ · u for each of some candidates.
    #[inline(always)]
    fn dots<S: Simd>(&self, simd: S, moves: &[f32], group: [usize; GROUP]) -> [Lanes; GROUP] {
        let mut out = [[0.0; LANES]; GROUP];
        let vectors = [
            self.candidate(group[0]),
            self.candidate(group[1]),
            self.candidate(group[2]),
            self.candidate(group[3]),
        ];
        for part in (0..self.refits).step_by(S::F32_LANES) {
            // Two sums for each candidate, as a multiply-add takes longer than four take to start.
            let mut sums = [[simd.splat_f32s(0.0); GROUP]; 2];
            for pair in 0..self.dimensions / 2 {
                for (half, sums) in sums.iter_mut().enumerate() {
                    self.add_dimension(simd, sums, &moves[part..], &vectors, 2 * pair + half);
                }
            }
            if self.dimensions % 2 == 1 {
                self.add_dimension(
                    simd,
                    &mut sums[0],
                    &moves[part..],
                    &vectors,
                    self.dimensions - 1,
                );
            }
            for (index, out) in out.iter_mut().enumerate() {
                store::<S>(
                    &mut out[part..],
                    simd.add_f32s(sums[0][index], sums[1][index]),
                );
            }
        }
        out
    }

    #[inline(always)]
    fn add_dimension<S: Simd>(
        &self,
        simd: S,
        sums: &mut [S::f32s; GROUP],
        moves: &[f32],
        vectors: &[&[f32]; GROUP],
        dimension: usize,
    ) {
        let moved = load::<S>(&moves[dimension * self.refits..]);
        for (sum, vector) in sums.iter_mut().zip(vectors) {
            *sum = simd.mul_add_e_f32s(moved, simd.splat_f32s(vector[dimension]), *sum);
        }
    }

    /// |δ|².
    #[inline(always)]
    fn squares<S: Simd>(&self, simd: S, moves: &[f32]) -> Lanes {
        let mut out = [0.0; LANES];
        for part in (0..self.refits).step_by(S::F32_LANES) {
            let mut sum = simd.splat_f32s(0.0);
            for dimension in 0..self.dimensions {
                let moved = load::<S>(&moves[dimension * self.refits + part..]);
                sum = simd.add_f32s(sum, simd.mul_f32s(moved, moved));
            }
            store::<S>(&mut out[part..], sum);
        }
        out
    }
}

#[inline(always)]
fn load<S: Simd>(values: &[f32]) -> S::f32s {
    bytemuck::pod_read_unaligned(bytemuck::cast_slice(&values[..S::F32_LANES]))
}

#[inline(always)]
fn store<S: Simd>(out: &mut [f32], vector: S::f32s) {
    out[..S::F32_LANES].copy_from_slice(bytemuck::cast_slice(&[vector]));
}
