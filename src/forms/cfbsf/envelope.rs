//! A token's smoothed amplitude, and the cuts at its peaks.

use pulp::{Simd, WithSimd};

use super::hilbert;

/// The samples over which the amplitude is averaged.
const SMOOTHING: usize = 800;
/// A cut is the highest point within this many samples on either side.
const REACH: usize = 500;

/// The magnitude of the analytic signal, averaged over 50 ms with zeros outside the token.
pub fn envelope(samples: &[f32]) -> Vec<f64> {
    hilbert::transform(samples, |imaginary| {
        pulp::Arch::new().dispatch(Envelope(samples, imaginary))
    })
}

struct Envelope<'a>(&'a [f32], &'a mut [f32]);

impl WithSimd for Envelope<'_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Vec<f64> {
        let Self(samples, magnitudes) = self;
        for (value, sample) in magnitudes.iter_mut().zip(samples) {
            *value = (*value * *value + sample * sample).sqrt();
        }
        // The running sum is in f64, as the rounding of an f32 one moves the peaks.
        let mut total = 0.0;
        let mut sums = vec![0.0; samples.len() + SMOOTHING];
        let (inside, after) = sums[SMOOTHING / 2 + 1..].split_at_mut(samples.len());
        for (sum, &magnitude) in inside.iter_mut().zip(&*magnitudes) {
            total += f64::from(magnitude);
            *sum = total;
        }
        after.fill(total);
        for at in 0..samples.len() {
            sums[at] = (sums[at + SMOOTHING] - sums[at]) * (1.0 / SMOOTHING as f64);
        }
        sums.truncate(samples.len());
        sums
    }
}

/// Every point, at least 500 samples from both ends, that is the first maximum of the envelope
/// within 500 samples.
pub fn cuts(envelope: &[f64]) -> Vec<usize> {
    // Numbers that are not negative are ordered as their bits, whose maximum vectorises.
    pulp::Arch::new().dispatch(Cuts(bytemuck::cast_slice(envelope)))
}

struct Cuts<'a>(&'a [i64]);

impl WithSimd for Cuts<'_> {
    type Output = Vec<usize>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) -> Vec<usize> {
        let envelope = self.0;
        let inner = envelope.get(REACH..(envelope.len() + 1).saturating_sub(REACH));
        let mut cuts = Vec::new();
        // A cut's window covers its block, so a block has one candidate.
        for (index, block) in inner.unwrap_or_default().chunks(REACH).enumerate() {
            let peak = highest(block);
            let mut offset = 0;
            for run in [REACH / 10, 1] {
                while highest(&block[offset..block.len().min(offset + run)]) < peak {
                    offset += run;
                }
            }
            let at = (index + 1) * REACH + offset;
            if highest(&envelope[at - REACH..at]) < peak
                && highest(&envelope[at..at + REACH]) == peak
            {
                cuts.push(at);
            }
        }
        cuts
    }
}

#[inline(always)]
fn highest(values: &[i64]) -> i64 {
    let mut highest = 0;
    for &value in values {
        highest = highest.max(value);
    }
    highest
}
