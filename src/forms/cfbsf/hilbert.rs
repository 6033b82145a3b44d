//! The Hilbert transform that an FFT of exactly n points gives, without planning one.
//!
//! Nearly every token has a length of its own, often with large prime factors. But the transform is
//! a circular convolution whose kernel is known in closed form, so it can be had exactly from FFTs
//! of any length from 2n − 1, and a few well-factored lengths serve all tokens.

use std::cell::RefCell;
use std::collections::HashMap;
use std::f64::consts::PI;

use realfft::RealFftPlanner;
use realfft::num_complex::{Complex32, Complex64};

/// The most values that a thread keeps of kernels. Aligners' times lie on a grid, so lengths recur.
const KEPT_VALUES: usize = 1 << 21;
const SIZED: &str = "the buffers are sized for the plan";

#[derive(Default)]
struct Workspace {
    planner: RealFftPlanner<f32>,
    kernels: HashMap<usize, Vec<f32>>,
    kept: usize,
    signal: Vec<f32>,
    spectrum: Vec<Complex32>,
    scratch: Vec<Complex32>,
}

thread_local! {
    static WORKSPACE: RefCell<Workspace> = RefCell::default();
}

/// The imaginary part of the analytic signal of `samples`.
pub fn transform(samples: &[f32]) -> Vec<f32> {
    WORKSPACE.with_borrow_mut(|workspace| workspace.transform(samples))
}

/// Whether an FFT of `n` points is quick, and there are few enough such lengths to keep a plan each.
fn is_well_factored(n: usize) -> bool {
    let without = |mut n: usize, factor: usize| {
        while n.is_multiple_of(factor) {
            n /= factor;
        }
        n
    };
    n > 0 && n.is_multiple_of(32) && [2, 3, 5, 7, 11].into_iter().fold(n, without) == 1
}

fn padded_length(n: usize) -> usize {
    let unit = (2 * n).next_power_of_two().max(32) / 32;
    let lengths = [18, 20, 24, 27].map(|factor| factor * unit);
    let fits = lengths.into_iter().find(|&length| length >= 2 * n);
    fits.unwrap_or(32 * unit).next_multiple_of(2)
}

impl Workspace {
    fn transform(&mut self, samples: &[f32]) -> Vec<f32> {
        let n = samples.len();
        let direct = is_well_factored(n);
        let length = if direct { n } else { padded_length(n) };
        let kernel = match self.kernels.remove(&n) {
            Some(kernel) => {
                self.kept -= kernel.len();
                kernel
            }
            None if direct => vec![-1.0 / n as f32; n / 2 + 1],
            None => self.kernel(n, length),
        };
        self.signal.clear();
        self.signal.extend_from_slice(samples);
        self.signal.resize(length, 0.0);
        self.forward();
        for (bin, gain) in self.spectrum.iter_mut().zip(&kernel) {
            *bin = Complex32::new(-bin.im * gain, bin.re * gain);
        }
        self.spectrum[0] = Complex32::ZERO;
        self.spectrum[length / 2] = Complex32::ZERO;
        let plan = self.planner.plan_fft_inverse(length);
        self.reserve(plan.get_scratch_len());
        plan.process_with_scratch(&mut self.spectrum, &mut self.signal, &mut self.scratch)
            .expect(SIZED);
        if self.kept + kernel.len() <= KEPT_VALUES {
            self.kept += kernel.len();
            self.kernels.insert(n, kernel);
        }
        self.signal[..n].to_vec()
    }

    /// The spectrum of the kernel, which is imaginary as the kernel is odd.
    fn kernel(&mut self, n: usize, length: usize) -> Vec<f32> {
        self.signal.clear();
        self.signal.resize(length, 0.0);
        let scale = 1.0 / (n * length) as f64;
        let step = Complex64::cis(PI / (2 * n) as f64);
        let mut angle = Complex64::ONE;
        for lag in 1..n.div_ceil(2) {
            angle *= step;
            let (cos, sin) = (angle.re, angle.im);
            // With θ = π·lag/2n: cot θ if the lag is odd, less tan θ if n − lag is.
            let cot = if lag % 2 == 1 { cos * cos } else { 0.0 };
            let tan = if (n - lag) % 2 == 1 { sin * sin } else { 0.0 };
            let tap = (scale * (cot - tan) / (sin * cos)) as f32;
            self.signal[lag] = tap;
            self.signal[n - lag] = -tap;
            self.signal[length - lag] = -tap;
            self.signal[length - n + lag] = tap;
        }
        self.forward();
        self.spectrum.iter().map(|bin| bin.im).collect()
    }

    fn forward(&mut self) {
        let plan = self.planner.plan_fft_forward(self.signal.len());
        self.spectrum.resize(plan.complex_len(), Complex32::ZERO);
        self.reserve(plan.get_scratch_len());
        plan.process_with_scratch(&mut self.signal, &mut self.spectrum, &mut self.scratch)
            .expect(SIZED);
    }

    fn reserve(&mut self, scratch: usize) {
        let length = scratch.max(self.scratch.len());
        self.scratch.resize(length, Complex32::ZERO);
    }
}
