//! A token's smoothed amplitude, and the cuts at its peaks.

use super::hilbert;

/// The samples over which the amplitude is averaged.
const SMOOTHING: usize = 800;
/// A cut is the highest point within this many samples on either side.
const REACH: usize = 500;

/// The magnitude of the analytic signal, averaged over 50 ms with zeros outside the token.
pub fn envelope(samples: &[f32]) -> Vec<f64> {
    let mut magnitude = hilbert::transform(samples);
    crate::simd::vectorised(
        #[inline(always)]
        || {
            for (value, sample) in magnitude.iter_mut().zip(samples) {
                *value = (*value * *value + sample * sample).sqrt();
            }
            // The running sum is in f64, as the rounding of an f32 one moves the peaks.
            let mut total = 0.0;
            let mut sums = Vec::with_capacity(samples.len() + SMOOTHING + 1);
            sums.resize(SMOOTHING / 2 + 1, 0.0);
            sums.extend(magnitude.iter().map(move |&value| {
                total += f64::from(value);
                total
            }));
            sums.resize(samples.len() + SMOOTHING, sums[sums.len() - 1]);
            let windows = sums[SMOOTHING..].iter().zip(&sums);
            windows
                .map(|(after, before)| (after - before) * (1.0 / SMOOTHING as f64))
                .collect()
        },
    )
}

/// Every point, at least 500 samples from both ends, that is the first maximum of the envelope
/// within 500 samples.
pub fn cuts(envelope: &[f64]) -> Vec<usize> {
    // Numbers that are not negative are ordered as their bits, whose maximum vectorises.
    let envelope: &[i64] = bytemuck::cast_slice(envelope);
    let inner = envelope.get(REACH..(envelope.len() + 1).saturating_sub(REACH));
    crate::simd::vectorised(
        #[inline(always)]
        || {
            let mut cuts = Vec::new();
            // A cut's window covers its block, so a block has one candidate.
            for (index, block) in inner.unwrap_or_default().chunks(REACH).enumerate() {
                let peak = highest(block);
                let offset = block.iter().take_while(|&&value| value < peak).count();
                let at = (index + 1) * REACH + offset;
                if highest(&envelope[at - REACH..at]) < peak
                    && highest(&envelope[at..at + REACH]) == peak
                {
                    cuts.push(at);
                }
            }
            cuts
        },
    )
}

#[inline(always)]
fn highest(values: &[i64]) -> i64 {
    values.iter().fold(0, |highest, &value| highest.max(value))
}
