//! C-FBSF against the definition, written out naively in f64.

use std::f64::consts::TAU;

use crate::base::progress::Silent;
use crate::corpus::audio::Audio;
use crate::corpus::{self, Corpus};
use crate::forms::cfbsf;
use proptest::prelude::*;
use rustfft::FftPlanner;
use rustfft::num_complex::Complex64;

use crate::testing::sounds::babble;

fn spectrum(signal: &[f64], length: usize) -> Vec<Complex64> {
    let mut bins: Vec<Complex64> = signal.iter().map(|&x| x.into()).collect();
    bins.resize(length, Complex64::ZERO);
    FftPlanner::new()
        .plan_fft_forward(length)
        .process(&mut bins);
    bins
}

fn naive_envelope(x: &[f64]) -> Vec<f64> {
    let n = x.len();
    let mut bins = spectrum(x, n);
    for (k, bin) in bins.iter_mut().enumerate() {
        *bin *= if k == 0 || 2 * k == n {
            1.0
        } else if 2 * k < n {
            2.0
        } else {
            0.0
        };
    }
    FftPlanner::new().plan_fft_inverse(n).process(&mut bins);
    let size: Vec<f64> = bins.iter().map(|bin| bin.norm() / n as f64).collect();
    let mean = |i: usize| {
        size[i.saturating_sub(400)..n.min(i + 400)]
            .iter()
            .sum::<f64>()
            / 800.0
    };
    (0..n).map(mean).collect()
}

fn naive_cuts(envelope: &[f64]) -> Vec<usize> {
    let first_maximum = |&i: &usize| {
        (1..=500).all(|d| envelope[i - d] < envelope[i] && envelope[i + d - 1] <= envelope[i])
    };
    (500..=envelope.len().saturating_sub(500))
        .filter(first_maximum)
        .collect()
}

/// Bands × frames.
fn naive_log_mel(x: &[f64]) -> Vec<Vec<f64>> {
    let before = |i: usize| if i == 0 { 0.0 } else { x[i - 1] };
    let y: Vec<f64> = (0..x.len()).map(|i| x[i] - 0.97 * before(i)).collect();
    let spectra: Vec<_> = y.chunks(80).map(|frame| spectrum(frame, 512)).collect();
    let edge = |i: usize| {
        let mel = i as f64 / 22.0 * 2595.0 * (1.0 + 8000.0 / 700f64).log10();
        (513.0 * 700.0 * (10f64.powf(mel / 2595.0) - 1.0) / 16000.0).floor()
    };
    let band = |b: usize| {
        let low = edge(b);
        let peak = edge(b + 1);
        let high = edge(b + 2);
        let gain = |k: f64| {
            if k <= peak {
                (k - low) / (peak - low)
            } else {
                (high - k) / (high - peak)
            }
        };
        let energy = |bins: &Vec<Complex64>| -> f64 {
            (0..=256)
                .map(|k| gain(k as f64).max(0.0) * bins[k].norm_sqr() / 512.0)
                .sum()
        };
        let energies = spectra.iter().map(energy);
        energies
            .map(|e| if e == 0.0 { f64::EPSILON } else { e }.ln())
            .collect()
    };
    (0..21).map(band).collect()
}

fn pearson(a: &[f64], b: &[f64]) -> f64 {
    if [a, b].iter().any(|band| band.iter().all(|&x| x == band[0])) {
        return 0.0;
    }
    let mean = |x: &[f64]| x.iter().sum::<f64>() / x.len() as f64;
    let covariance = |a: &[f64], b: &[f64]| -> f64 {
        let ma = mean(a);
        let mb = mean(b);
        a.iter().zip(b).map(|(a, b)| (a - ma) * (b - mb)).sum()
    };
    covariance(a, b) / (covariance(a, a) * covariance(b, b)).sqrt()
}

fn naive_row(x: &[f64], cuts: &[usize]) -> Vec<f64> {
    let mut row = Vec::new();
    for bounds in [&[0], cuts, &[x.len()]].concat().windows(2) {
        let mel = naive_log_mel(&x[bounds[0]..bounds[1]]);
        for (b, band) in mel.iter().enumerate() {
            row.push(b as f64 + 1.0);
            row.extend((0..20).map(|j| match band.len() {
                frames @ 21.. => band[(2 * j + 1) * frames / 40],
                _ => band.get(j).copied().unwrap_or(0.0),
            }));
            row.extend(mel[b + 1..].iter().map(|higher| pearson(band, higher)));
        }
    }
    row
}

/// Whether the cuts are the definition's. If they are, the values must be too.
fn agrees(samples: &[f32]) -> bool {
    let x: Vec<f64> = samples.iter().map(|&x| x.into()).collect();
    let envelope = cfbsf::envelope(samples);
    let expected = naive_envelope(&x);
    let peak = expected.iter().fold(0.0, |peak, x| x.max(peak));
    assert_eq!(envelope.len(), expected.len());
    for (found, expected) in envelope.iter().zip(&expected) {
        assert!(
            (found - expected).abs() <= 1e-5 * peak,
            "{found} for {expected}"
        );
    }
    let cuts = naive_cuts(&expected);
    if cfbsf::cuts(&envelope) != cuts {
        return false;
    }
    let row = cfbsf::features(samples, None);
    let expected = naive_row(&x, &cuts);
    assert_eq!(row.len(), expected.len());
    for (column, (found, expected)) in row.iter().zip(expected).enumerate() {
        let rounding = expected.abs() / 2040.0 + 1e-7;
        assert!(
            (found.to_f64() - expected).abs() <= rounding,
            "{column}: {found} for {expected}"
        );
    }
    true
}

#[test]
fn awkward_lengths_match_the_definition() {
    for n in [
        80,
        81,
        160,
        999,
        1000,
        1001,
        1600,
        1601,
        2047,
        4099,
        4800,
        160 * 37,
        9001,
    ] {
        assert!(agrees(&babble(n as u64, n)), "{n} samples");
    }
}

#[test]
fn silence_within_a_token_and_weak_bands_match_the_definition() {
    let mut gapped = babble(1, 7001);
    gapped[..900].fill(0.0);
    gapped[3000..4200].fill(0.0);
    assert!(agrees(&gapped));
    let hum = |i: usize| ((TAU * i as f64 / 161.3).sin() * (i as f64 / 1300.0).sin()) as f32;
    assert!(agrees(&(0..6000).map(hum).collect::<Vec<_>>()));
}

#[test]
fn random_sampling_draws_each_bands_own_frames_in_order() {
    let samples: Vec<f32> = babble(2, 3200)
        .iter()
        .zip(0..)
        .map(|(x, i)| x * (i as f32 / 200.0).exp() / 1e7)
        .collect();
    assert!(cfbsf::cuts(&cfbsf::envelope(&samples)).is_empty());
    let row = cfbsf::features(
        &samples,
        Some(&mut crate::base::random::stream(1, "test", "")),
    );
    let mel = naive_log_mel(&samples.iter().map(|&x| x.into()).collect::<Vec<_>>());
    let mut at = 0;
    let mut draws = std::collections::HashSet::new();
    for (b, band) in mel.iter().enumerate() {
        let mut frames = 0..band.len();
        let later = |value: &half::f16| {
            frames.find(|&frame| (band[frame] - value.to_f64()).abs() <= band[frame].abs() / 2040.0)
        };
        let picks: Option<Vec<usize>> = row[at + 1..at + 21].iter().map(later).collect();
        draws.insert(picks.expect("the values are a subsequence of the band"));
        at += 41 - b;
    }
    assert_eq!(draws.len(), 21);
}

proptest! {
    #![proptest_config(crate::testing::seeded(24))]

    #[test]
    fn any_length_matches_the_definition(seed: u64, n in 80..6000usize) {
        prop_assert!(agrees(&babble(seed, n)));
    }

    #[test]
    fn of_equal_peaks_the_first_is_cut(steps in prop::collection::vec((0..4u8, 1..400usize), 1..30)) {
        let plateaus = steps.iter().flat_map(|&(level, length)| vec![f64::from(level); length]);
        let envelope: Vec<f64> = plateaus.collect();
        prop_assert_eq!(cfbsf::cuts(&envelope), naive_cuts(&envelope));
    }
}

#[test]
#[ignore = "needs the reference data"]
fn real_speech_matches_the_definition() {
    let table = crate::testing::data("speech/librispeech/tokens.csv");
    let corpus = Corpus::read(
        &table.as_path().into(),
        &corpus::Options::default(),
        &Silent,
    )
    .unwrap();
    let mut same = Vec::new();
    for recording in &corpus.recordings {
        let mut audio = Audio::open(&recording.path).unwrap();
        for token in recording.segments.iter().step_by(8) {
            same.push(agrees(
                &audio
                    .cut(token.span, token.channel, 3.0)
                    .unwrap()
                    .into_samples(),
            ));
        }
    }
    assert!(same.len() > 150);
    assert!(100 * same.iter().filter(|&&same| same).count() >= 99 * same.len());
}
