//! Recordings, read as streams: only the frames around the current token are held.

mod compressed;
pub mod decoder;
pub mod flac;
mod held;
mod level;
mod mp4;
mod ogg;
mod pcm;
mod resample;
mod sphere;
mod trail;
mod wav;
mod window;

use std::io;
use std::ops::{Range, RangeInclusive};
use std::path::Path;
use std::sync::Arc;

use super::{Channel, Fault, Span, reason};
use crate::forms::cfbsf::{FRAME, RATE};
pub use held::clip;
use resample::Resampler;
use window::Window;

const RATES: RangeInclusive<u32> = 1_000..=384_000;
const CHANNELS: RangeInclusive<usize> = 1..=64;
/// Aligners round up to their frames, so a last word may end this many samples after its recording.
const OVERHANG: u64 = RATE as u64 / 40;
/// Channels are copies of each other if their difference has less than this share of their energy.
const SAME_CHANNELS: f32 = 1e-3;

/// An open recording.
pub struct Audio {
    window: Window,
    rate: u32,
    resampler: Arc<Resampler>,
}

/// A token's sound, not yet converted to 16 kHz.
pub struct Clip {
    frames: Vec<f32>,
    samples: Range<u64>,
    resampler: Arc<Resampler>,
}

impl Clip {
    /// Its length at 16 kHz.
    pub fn length(&self) -> u64 {
        self.samples.end - self.samples.start
    }

    /// Where it ends in the recording, in seconds.
    pub fn end(&self) -> f64 {
        seconds(self.samples.end)
    }

    /// Its samples at 16 kHz.
    pub fn into_samples(self) -> Vec<f32> {
        self.resampler.convert(self.frames, &self.samples)
    }
}

fn sample_at(seconds: f64) -> u64 {
    (seconds * f64::from(RATE)).round_ties_even() as u64
}

fn seconds(sample: u64) -> f64 {
    sample as f64 / f64::from(RATE)
}

impl From<&io::Error> for Fault {
    fn from(error: &io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::new(reason::MISSING, "there is no such file"),
            io::ErrorKind::Unsupported => Self::new(
                reason::UNSUPPORTED,
                format!("{error}; convert it with `ffmpeg -i FILE NEW.wav`"),
            ),
            _ if error.raw_os_error().is_some() => Self::new(reason::UNREADABLE, error.to_string()),
            _ => Self::new(reason::DAMAGED, error.to_string()),
        }
    }
}

impl Audio {
    /// Opens a recording, whose format is told from its content.
    pub fn open(path: &Path) -> Result<Self, Fault> {
        let decoder = decoder::open(path).map_err(|error| Fault::from(&error))?;
        let (rate, channels) = decoder.format();
        if !RATES.contains(&rate) || !CHANNELS.contains(&channels) {
            let problem = format!("the header gives {channels} channels at {rate} Hz");
            return Err(Fault::new(reason::DAMAGED, problem));
        }
        Self::new(decoder)
    }

    fn new(decoder: Box<dyn decoder::Decoder>) -> Result<Self, Fault> {
        let (rate, _) = decoder.format();
        let rare = || {
            let detail = format!(
                "{rate} Hz is too irregular a rate; convert it with `ffmpeg -i FILE -ar 16000 NEW.wav`"
            );
            Fault::new(reason::UNSUPPORTED, detail)
        };
        Ok(Self {
            resampler: Resampler::for_rate(rate).ok_or_else(rare)?,
            window: Window::new(decoder),
            rate,
        })
    }

    /// Whether a late token can be cut without decoding all that comes before it.
    pub fn can_skip(&self) -> bool {
        self.window.can_skip()
    }

    /// Cuts out a token of at most `max_seconds`. Tokens must come in the order of their starts.
    pub fn cut(&mut self, span: Span, channel: Channel, max_seconds: f64) -> Result<Clip, Fault> {
        let (start, longest) = (sample_at(span.start), sample_at(max_seconds));
        let too_long = || {
            let detail = format!("it lasts more than {max_seconds} s (--max-seconds)");
            Fault::new(reason::TOO_LONG, detail)
        };
        let end = span.end.map(sample_at);
        if end.is_some_and(|end| end - start > longest) {
            return Err(too_long());
        }
        let mut samples = start..end.unwrap_or(start + longest + 1);
        self.window.load(self.resampler.frames_for(&samples))?;
        if let Some(frames) = self.window.recording_length() {
            let length = (frames * u64::from(RATE)).div_ceil(self.rate.into());
            if start > length || end.is_some_and(|end| end > length + OVERHANG) {
                let detail = format!("the recording ends at {:.3} s", seconds(length));
                return Err(Fault::new(reason::PAST_THE_END, detail));
            }
            samples.end = samples.end.min(length);
        }
        if samples.end - start > longest {
            return Err(too_long());
        } else if samples.end - start < FRAME as u64 {
            return Err(Fault::new(reason::TOO_SHORT, "it lasts less than 5 ms"));
        }
        let needed = self.resampler.frames_for(&samples);
        let frames = self.mix(&needed, channel)?;
        let [first, last] = [samples.start, samples.end].map(|sample| {
            let frame = (sample * u64::from(self.rate)).div_ceil(RATE.into());
            (frame as i64 - needed.start) as usize
        });
        level::check(&frames, first..last)?;
        let resampler = self.resampler.clone();
        Ok(Clip {
            frames,
            samples,
            resampler,
        })
    }

    fn mix(&self, frames: &Range<i64>, channel: Channel) -> Result<Vec<f32>, Fault> {
        let channels = self.window.channels();
        if let Channel::Number(number) = channel {
            if usize::from(number) > channels {
                let detail = format!("it is on channel {number}, and the recording has {channels}");
                return Err(Fault::new(reason::NO_CHANNEL, detail));
            }
            return Ok(self.window.copy(usize::from(number) - 1, frames));
        }
        let mut mean = self.window.copy(0, frames);
        for index in 1..channels {
            let other = self.window.copy(index, frames);
            if channel == Channel::Unsaid && differ(&self.window.copy(0, frames), &other) {
                let detail = "the channels differ, and may be those of several speakers; say \
                              whose is which with --channel SPEAKER=1 --channel SPEAKER=2, or give \
                              --channel by-tier, --channel 1 or --channel mix";
                return Err(Fault::new(reason::CHANNEL_UNSAID, detail));
            }
            mean.iter_mut().zip(other).for_each(|(sum, x)| *sum += x);
        }
        if channels > 1 {
            mean.iter_mut().for_each(|sum| *sum /= channels as f32);
        }
        Ok(mean)
    }
}

fn differ(a: &[f32], b: &[f32]) -> bool {
    let excess = |(a, b): (&f32, &f32)| (a - b).powi(2) - SAME_CHANNELS * (a * a + b * b);
    a.iter().zip(b).map(excess).sum::<f32>() > 0.0
}

/// Samples at 16 kHz as a 16-bit WAV file.
pub fn wav_bytes(samples: &[f32]) -> Vec<u8> {
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: RATE,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let scale = 32768.0 / samples.iter().fold(1.0, |peak, x| x.abs().max(peak));
    let mut bytes = io::Cursor::new(Vec::new());
    let written = hound::WavWriter::new(&mut bytes, spec).and_then(|mut writer| {
        for sample in samples {
            writer.write_sample((sample * scale).round() as i16)?;
        }
        writer.finalize()
    });
    written.expect("writing to memory cannot fail");
    bytes.into_inner()
}
