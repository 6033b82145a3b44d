//! Moments and histograms of distances, by group.

use crate::backend::{Groups, Tally};

pub fn tally(out: &mut [Tally], distances: &[f32], groups: &Groups<'_>) {
    // Moments are kept by bin, so that neighbours seldom wait for the same sum. One more group
    // takes what is passed over, which saves a branch.
    let mut cells = vec![[[0.0f64; 4]; Tally::BINS]; out.len() + 1];
    crate::simd::vectorised(
        #[inline(always)]
        || {
            for (&distance, &label) in distances.iter().zip(groups.labels) {
                let group = usize::from(label.wrapping_sub(groups.range.start)).min(out.len());
                let (cell, value) = (&mut cells[group][Tally::bin(distance)], f64::from(distance));
                let terms = [1.0, value, value * value, 0.0];
                *cell = std::array::from_fn(|moment| cell[moment] + terms[moment]);
            }
        },
    );
    for (tally, cells) in out.iter_mut().zip(&cells) {
        let total = |moment: usize| cells.iter().map(|cell| cell[moment]).sum::<f64>() as f32;
        *tally = Tally {
            sum: total(1),
            squares: total(2),
            counts: std::array::from_fn(|bin| cells[bin][0] as f32),
        };
    }
}
