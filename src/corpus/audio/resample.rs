//! Conversion to 16 kHz with a Kaiser-windowed sinc.
//!
//! The filter is centred on each output sample and keeps no state. So it has no delay, a token is
//! converted without the rest of its recording and on any thread, and silence stays exactly zero.

use std::collections::BTreeMap;
use std::f64::consts::PI;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use pulp::{Simd, WithSimd};

use crate::forms::cfbsf::RATE;

/// Half the filter's length, in samples at the lower of the two rates.
const HALF_LENGTH: u64 = 24;
/// Gives a stop band 80 dB down.
const KAISER_BETA: f64 = 8.0;
/// Enough for all usual rates. Others are timed to a thousandth of a sample.
const MAX_PHASES: u64 = 1024;
/// The most lanes that a vector has.
const LANES: usize = 16;

pub struct Resampler {
    /// Output sample `i` lies at frame `i * down / up`.
    up: u64,
    down: u64,
    phases: u64,
    /// The taps of one phase, half of them after the output sample.
    width: usize,
    taps: Vec<f32>,
}

impl Resampler {
    /// The filter for a rate, which is designed once.
    pub fn for_rate(rate: u32) -> Arc<Self> {
        static FILTERS: Mutex<BTreeMap<u32, Arc<Resampler>>> = Mutex::new(BTreeMap::new());
        let mut filters = FILTERS.lock().unwrap_or_else(PoisonError::into_inner);
        let design = || Arc::new(Self::design(rate.into()));
        filters.entry(rate).or_insert_with(design).clone()
    }

    fn design(rate: u64) -> Self {
        let (mut divisor, mut rest) = (rate, u64::from(RATE));
        while rest > 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        let (up, down) = (u64::from(RATE) / divisor, rate / divisor);
        let phases = up.min(MAX_PHASES);
        let half = (HALF_LENGTH * down.max(up)).div_ceil(up) as usize;
        let width = (2 * half).next_multiple_of(LANES);
        let cutoff = (up as f64 / down as f64).min(1.0);
        let mut taps = Vec::with_capacity(phases as usize * width);
        for phase in 0..phases {
            let centre = (width / 2 - 1) as f64 + phase as f64 / phases as f64;
            let tap = |frame: usize| windowed_sinc((frame as f64 - centre) * cutoff);
            let row: Vec<f64> = (0..width).map(tap).collect();
            let gain: f64 = row.iter().sum();
            taps.extend(row.iter().map(|tap| (tap / gain) as f32));
        }
        Self {
            up,
            down,
            phases,
            width,
            taps,
        }
    }

    /// The frames from which `samples` are made. They may begin before the recording.
    pub fn frames_for(&self, samples: &Range<u64>) -> Range<i64> {
        let frame = |sample: u64| (sample * self.down / self.up) as i64;
        let half = if self.up == self.down {
            0
        } else {
            self.width as i64 / 2
        };
        frame(samples.start) - (half - 1).max(0)..frame(samples.end) + half + half.min(1)
    }

    /// The `samples` of a recording, given its [`Self::frames_for`] them.
    pub fn convert(&self, frames: Vec<f32>, samples: &Range<u64>) -> Vec<f32> {
        if self.up == self.down {
            return frames;
        }
        pulp::Arch::new().dispatch(Convert(self, &frames, samples))
    }
}

fn windowed_sinc(x: f64) -> f64 {
    let inside = 1.0 - (x / HALF_LENGTH as f64).powi(2);
    if inside < 0.0 {
        return 0.0;
    }
    // The power series of the Bessel function I₀(β√inside).
    let (mut window, mut term) = (1.0, 1.0);
    for k in 1..20 {
        term *= KAISER_BETA * KAISER_BETA * inside / f64::from(4 * k * k);
        window += term;
    }
    window
        * if x == 0.0 {
            1.0
        } else {
            (PI * x).sin() / (PI * x)
        }
}

struct Convert<'a>(&'a Resampler, &'a [f32], &'a Range<u64>);

impl WithSimd for Convert<'_> {
    type Output = Vec<f32>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f32> {
        let Self(filter, frames, samples) = self;
        let &Resampler {
            up,
            down,
            phases,
            width,
            ..
        } = filter;
        let mut converted = vec![0.0; (samples.end - samples.start) as usize];
        // Samples `up` apart share their taps, which then stay in the cache.
        for first in 0..converted.len().min(up as usize) {
            let position = samples.start * down % up + first as u64 * down;
            let phase = (position % up * phases / up) as usize;
            let taps = S::as_simd_f32s(&filter.taps[phase * width..][..width]).0;
            let mut frame = (position / up) as usize;
            for sample in converted[first..].iter_mut().step_by(up as usize) {
                let mut sum = simd.splat_f32s(0.0);
                for (&tap, &value) in taps
                    .iter()
                    .zip(S::as_simd_f32s(&frames[frame..][..width]).0)
                {
                    sum = simd.mul_add_e_f32s(tap, value, sum);
                }
                *sample = simd.reduce_sum_f32s(sum);
                frame += down as usize;
            }
        }
        converted
    }
}
