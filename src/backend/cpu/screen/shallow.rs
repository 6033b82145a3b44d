//! A search that counts only the first few rivals ahead, on scores that may be a little off.

use super::super::rank::{indices_within, unrivalled};
use super::super::scores::Row;
use crate::backend::{Standing, Target};
use crate::base::simd::highest;

/// The standing, unless it would be another if some gap between two scores were off by `error`.
/// Rivals ahead are counted up to `depth`.
#[inline(always)]
pub fn standing(row: &mut Row<'_>, target: Target, error: f32, depth: usize) -> Option<Standing> {
    let size = row.predicted.len();
    let first = target.first as usize;
    let mut standing = unrivalled(row.predicted, &row.candidates[first * size..][..size]);
    row.values[first..][..target.count as usize].fill(f32::NEG_INFINITY);
    let slack = error + row.error;
    let level = standing.own - slack..(standing.own + slack).next_up();
    let mut ahead: u32 = row
        .values
        .iter()
        .map(|&score| u32::from(score >= level.end))
        .sum();
    if (ahead as usize) < depth {
        for index in indices_within(row.values, level) {
            let lead = row.exact(index) - standing.own;
            if lead.abs() < error {
                return None;
            }
            ahead += u32::from(lead >= 0.0);
        }
    }
    standing.ahead = ahead as f32;
    let least = (highest(row.values) - slack - row.error).max(f32::MIN);
    let mut second = f32::MIN;
    for index in indices_within(row.values, least..f32::INFINITY) {
        let score = row.exact(index);
        second = second.max(score.min(standing.rival_score));
        standing.meet(index as f32, score);
    }
    (ahead == 0 || standing.rival_score - second >= error).then_some(standing)
}
