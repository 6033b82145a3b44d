//! Decoding, timing and resampling.

use std::f64::consts::TAU;
use std::path::Path;

use crate::corpus::audio::{Audio, Extent, recognise};
use crate::corpus::{Channel, Fault, Span, reason};
use proptest::prelude::*;

use crate::testing::sounds::{babble, sphere, write_wav};
use crate::testing::{data, json};

fn cut(path: &Path, start: f64, end: Option<f64>) -> Result<Vec<f32>, Fault> {
    let clip = Audio::open(path)?.cut(Span::new(start, end)?, Channel::Mix, 60.0)?;
    Ok(clip.into_samples())
}

fn cut_bytes(bytes: &[u8]) -> Result<Vec<f32>, Fault> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    cut(file.path(), 0.0, None)
}

fn tone(hertz: f64, rate: u32) -> Vec<f32> {
    (0..rate)
        .map(|i| (TAU * hertz * f64::from(i) / f64::from(rate)).sin() as f32)
        .collect()
}

fn largest_difference(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter()
        .zip(b)
        .fold(0.0, |most, (a, b)| (a - b).abs().max(most))
}

#[test]
fn resampling_has_no_delay_and_no_aliases() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for rate in [
        8_000, 11_025, 16_000, 22_050, 44_100, 44_101, 48_000, 96_000,
    ] {
        write_wav(&file, rate, &[&tone(3_100.0, rate)]);
        let found = cut(file.path(), 0.2503, Some(0.75)).unwrap();
        let error = largest_difference(&found, &tone(3_100.0, 16_000)[4005..12_000]);
        assert!(error < 1e-3, "{rate} Hz: {error}");
        assert_eq!(cut(file.path(), 0.0, None).unwrap()[4005..12_000], found);
        if rate > 20_000 {
            write_wav(&file, rate, &[&tone(9_000.0, rate)]);
            let alias = cut(file.path(), 0.25, Some(0.75)).unwrap();
            assert!(largest_difference(&alias, &[0.0; 8000]) < 1e-3, "{rate} Hz");
        }
    }
}

#[test]
fn only_a_high_and_irregular_rate_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for (rate, usable) in [(63_999, true), (352_800, true), (383_999, false)] {
        write_wav(&file, rate, &[&tone(3_100.0, rate)]);
        let fault = cut(file.path(), 0.0, Some(0.1)).err();
        assert_eq!(fault.is_none(), usable, "{rate} Hz");
        assert!(fault.is_none_or(|fault| fault.detail.contains("ffmpeg")));
    }
}

fn wav_of_depth(bits: u16, samples: &[f32]) -> Vec<u8> {
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: 16_000,
        bits_per_sample: bits,
        sample_format: hound::SampleFormat::Int,
    };
    let mut bytes = std::io::Cursor::new(Vec::new());
    let mut writer = hound::WavWriter::new(&mut bytes, spec).unwrap();
    for sample in samples {
        writer
            .write_sample((sample * 2f32.powi(i32::from(bits) - 1)) as i32)
            .unwrap();
    }
    writer.finalize().unwrap();
    bytes.into_inner()
}

#[test]
fn every_depth_and_header_gives_the_same_samples() {
    let samples: Vec<f32> = babble(1, 500)
        .iter()
        .map(|x| (x * 128.0).round() / 128.0)
        .collect();
    for bits in [8, 16, 24, 32] {
        assert_eq!(cut_bytes(&wav_of_depth(bits, &samples)).unwrap(), samples);
    }
    for unknown in [0, 0xff] {
        let mut streamed = wav_of_depth(16, &samples);
        streamed[4..8].fill(unknown);
        streamed[40..44].fill(unknown);
        assert_eq!(cut_bytes(&streamed).unwrap(), samples);
    }
    assert_eq!(cut_bytes(&sphere("pcm", &samples)).unwrap(), samples);
}

#[test]
fn a_wrong_frame_size_in_a_wav_header_changes_nothing() {
    for bits in [8, 16, 32] {
        let mut bytes = wav_of_depth(bits, &babble(1, 500));
        let expected = cut_bytes(&bytes).unwrap();
        for size in [0, 1, 2, 4, 8] {
            bytes[32] = size;
            assert_eq!(cut_bytes(&bytes).unwrap(), expected, "{bits} bits, {size}");
        }
    }
}

#[test]
fn a_sphere_header_may_name_its_coding_in_either_field() {
    let read = |fields: &str| {
        let header = format!("NIST_1A\n   1024\nsample_rate -i 16000\n{fields}\nend_head\n");
        let body = [0x00, 0x80, 0xfe, 0x7e].repeat(100);
        cut_bytes(&[format!("{header:1024}").as_bytes(), &body].concat()).unwrap()
    };
    // These are the largest and the smallest steps of G.711.
    let mu_law = [-32_124.0, 32_124.0, 8.0, -8.0].map(|x| x / 32_768.0);
    for fields in [
        "sample_coding -s4 ulaw",
        "sample_n_bytes -i 1\nsample_byte_format -s6 mu-law",
        "sample_coding -s3 pcm\nsample_byte_format -s6 MU-LAW",
    ] {
        assert_eq!(read(fields)[..4], mu_law, "{fields}");
    }
    let stereo = read("channel_count -i 2\nsample_byte_format -s6 mu-law");
    assert_eq!(stereo[..2], [mu_law[0], mu_law[2]]);
    assert_eq!(read("sample_byte_format -s2 01")[0], -1.0);
}

proptest! {
    #![proptest_config(crate::testing::seeded(200))]

    #[test]
    fn a_damaged_header_gives_a_fault_or_finite_samples(
        is_wav: bool,
        changes in prop::collection::vec((0..110usize, any::<u8>()), 1..4),
    ) {
        let samples = babble(1, 300);
        let mut bytes = if is_wav { wav_of_depth(24, &samples) } else { sphere("pcm", &samples) };
        changes.iter().for_each(|&(at, byte)| bytes[at] = byte);
        if let Ok(samples) = cut_bytes(&bytes) {
            prop_assert!(samples.len() >= 80 && samples.iter().all(|x| x.is_finite()));
        }
    }
}

#[test]
#[ignore = "needs the reference data"]
fn specimens_decode_as_libsndfile_and_ffmpeg_do() {
    let expected = json(data("formats/expected.json"));
    let specimens = expected.as_object().unwrap().iter();
    let specimens: Vec<_> = specimens
        .filter(|(_, facts)| facts["rate"].is_u64())
        .collect();
    assert!(specimens.len() > 40);
    for (name, facts) in specimens {
        let opened = recognise::open(&data(&format!("formats/{name}")));
        if name.ends_with(".opus") {
            // FFmpeg decodes it, and has tests of its own here.
            continue;
        }
        let mut decoder = opened.unwrap_or_else(|error| panic!("{name}: {error}"));
        let mut planes = Vec::new();
        let mut first = Vec::<f64>::new();
        while decoder.next(&mut planes).unwrap().is_some() {
            first.extend(planes[0].iter().map(|&x| f64::from(x)));
        }
        let fact = |key: &str| facts[key].as_f64().unwrap();
        let (rate, channels) = decoder.format();
        let found = [rate as f64, channels as f64, first.len() as f64];
        assert_eq!(found, ["rate", "channels", "frames"].map(fact), "{name}");
        let extent = Extent::of(&data(&format!("formats/{name}"))).unwrap();
        assert!(extent.may_last(fact("frames") / fact("rate")), "{name}");
        let rms = (first.iter().map(|x| x * x).sum::<f64>() / first.len() as f64).sqrt();
        let peak = first[fact("peak_frame_ch0") as usize];
        assert!((rms / fact("rms_ch0") - 1.0).abs() < 1e-3, "{name}: {rms}");
        assert!(
            (peak / fact("peak_ch0") - 1.0).abs() < 1e-3,
            "{name}: {peak}"
        );
    }
}

#[test]
#[ignore = "needs the reference data"]
fn flac_keeps_its_times_after_a_seek_and_after_damage() {
    let path = data("speech/librispeech/1688-142285-0000.flac");
    let whole = cut(&path, 0.0, None).unwrap();
    assert_eq!(
        cut(&path, 12.0, Some(12.5)).unwrap(),
        whole[192_000..200_000]
    );
    assert_eq!(
        cut(&path, 99.0, Some(99.5)).unwrap_err().reason,
        reason::PAST_THE_END
    );
    let mut bytes = std::fs::read(&path).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle..middle + 50].fill(0);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let mut audio = Audio::open(file.path()).unwrap();
    let mut lost = 0;
    for (second, expected) in whole.chunks_exact(16_000).enumerate() {
        let span = Span::new(second as f64, Some(second as f64 + 1.0)).unwrap();
        match audio.cut(span, Channel::Mix, 3.0) {
            Ok(clip) => assert_eq!(clip.into_samples(), expected),
            Err(_) => lost += 1,
        }
    }
    assert!((1..=2).contains(&lost), "{lost}");
}

#[test]
fn samples_at_the_scale_of_integers_are_refused_by_name() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let scaled = |change: fn(f32) -> f32| Vec::from_iter(babble(1, 900).into_iter().map(change));
    for samples in [
        scaled(|x| (x * 32_768.0).round()),
        scaled(|x| x * 32_768.0),
        scaled(|x| x * 2_147_483_648.0),
        scaled(|x| (x * 20.0).round()),
        scaled(|x| (x * 128.0).round() + 128.0),
        scaled(|x| (x * 32_768.0).round() / 2_147_483_648.0),
    ] {
        write_wav(&file, 22_050, &[&samples]);
        let fault = cut(file.path(), 0.0, None).unwrap_err();
        assert_eq!(fault.reason, reason::WRONG_SCALE);
        let error = crate::cfbsf(&samples, 16_000).unwrap_err().to_string();
        assert!(
            error.contains("integers") && error.contains("16"),
            "{error}"
        );
        let token = (crate::Token::new("a", "cat"), samples);
        assert!(crate::Store::builder().samples([token], 16_000).is_err());
    }
    // Overs in a floating-point file, and faint sound, are no sign of another scale.
    for samples in [scaled(|x| x * 12.0), scaled(|x| x * 1e-6)] {
        write_wav(&file, 16_000, &[&samples]);
        assert_eq!(cut(file.path(), 0.0, None).unwrap(), samples);
    }
}
