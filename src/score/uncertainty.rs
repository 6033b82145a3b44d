//! JudiLingMeasures' uncertainty: some values, rescaled to 0-1 and sorted upward, each times its
//! place from 0, summed.

use crate::base::simd::{highest, lowest, vectorised};

/// More values than this are counted into as many bins, and not sorted. Only the order within a bin
/// is lost, which moves the sum by less than 10⁻⁴ of itself.
const BINS: usize = 1024;
/// A rescaled value is an integer of its bin, and so many bits within that.
const WITHIN: u32 = 16;
const ONE: u32 = (BINS as u32) << WITHIN;
/// A bin is one integer, which has its count above this bit and the sum within it below.
const COUNT: u32 = 40;

/// It is NaN if the values are all the same.
pub fn uncertainty(values: &[f32]) -> f32 {
    let Some(mut steps) = vectorised(
        #[inline(always)]
        || rescaled(values),
    ) else {
        return f32::NAN;
    };
    let total = if steps.len() <= BINS {
        steps.sort_unstable();
        let terms = (0..)
            .zip(steps)
            .map(|(place, step)| place * u64::from(step));
        terms.sum::<u64>() as f64
    } else {
        by_bins(&steps)
    };
    (total / f64::from(ONE)) as f32
}

#[inline(always)]
fn rescaled(values: &[f32]) -> Option<Vec<u32>> {
    let lowest = lowest(values);
    let scale = (highest(values) - lowest).recip();
    if !scale.is_normal() {
        return None;
    }
    let mut steps = vec![0; values.len()];
    for (step, value) in steps.iter_mut().zip(values) {
        // Adding 2⁵² leaves the nearest integer in the low bits, and unlike a cast it is vectorised.
        let shifted = f64::from((value - lowest) * scale) * f64::from(ONE) + 2.0_f64.powi(52);
        *step = (shifted.to_bits() as u32).min(ONE - 1);
    }
    Some(steps)
}

fn by_bins(steps: &[u32]) -> f64 {
    let mut bins = [0_u64; BINS];
    for step in steps {
        bins[(step >> WITHIN) as usize % BINS] += 1 << COUNT | u64::from(step % (1 << WITHIN));
    }
    let mut below = 0;
    let mut twice = 0_u128;
    for (index, bin) in (0..).zip(bins) {
        let count = bin >> COUNT;
        let sum = count * (index << WITHIN) + bin % (1 << COUNT);
        // The bin's values share its mean place.
        twice += u128::from(sum) * u128::from((2 * below + count).saturating_sub(1));
        below += count;
    }
    twice as f64 / 2.0
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::base::random;

    #[test]
    fn sorted_or_binned_it_is_the_sum_by_place() {
        for count in [2, 3, 100, BINS, BINS + 1, 30_000] {
            let mut draws = random::stream(1, "uncertainty", count.to_le_bytes());
            let values = Vec::from_iter((0..count).map(|_| draws.sample::<f32, _>(StandardNormal)));
            let mut sorted = Vec::from_iter(values.iter().copied().map(f64::from));
            sorted.sort_by(f64::total_cmp);
            let term = |place: usize| place as f64 * (sorted[place] - sorted[0]);
            let expected = (0..count).map(term).sum::<f64>() / (sorted[count - 1] - sorted[0]);
            let tolerance = if count > BINS { 1e-4 } else { 1e-6 };
            let error = f64::from(uncertainty(&values)) / expected - 1.0;
            assert!(error.abs() < tolerance, "{error} for {count}");
            assert!(uncertainty(&vec![0.3; count]).is_nan());
        }
    }
}
