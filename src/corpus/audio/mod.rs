//! Recordings, read as streams: only the frames around the current token are held.

mod compressed;
pub mod decoder;
mod extent;
mod ffmpeg;
pub mod flac;
mod held;
mod level;
mod mix;
mod mp4;
mod ogg;
mod pcm;
mod recognise;
mod resample;
mod sphere;
#[cfg(test)]
mod tests;
mod trail;
mod wav;
mod window;

use std::cell::OnceCell;
use std::io;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Channel, Fault, Span, reason};

pub use extent::Extent;
pub use ffmpeg::has_arrived_for;
pub use held::clip;
pub use mix::Doubt;
use resample::Resampler;
pub use wav::bytes as wav_bytes;
use window::Window;

/// Samples a second, in every clip.
pub const RATE: u32 = 16_000;
/// Samples in a frame of the spectrogram, and so in the shortest clip.
pub const FRAME: usize = 80;
const RATES: RangeInclusive<u32> = 1_000..=384_000;
const CHANNELS: RangeInclusive<usize> = 1..=64;
/// Aligners round up to their frames, so a last word may end this many samples after its recording.
const OVERHANG: u64 = RATE as u64 / 40;
/// A word that lasts more seconds than this was most likely timed in another unit.
const ABSURD: f64 = 20.0;
const IN_SECONDS: &str = "times must be in seconds, not milliseconds or samples";

/// An open recording.
pub struct Audio {
    window: Window,
    rate: u32,
    resampler: Arc<Resampler>,
    /// `None` for samples in memory.
    path: Option<PathBuf>,
    /// The recording's length, which is found only to explain a fault.
    seconds: OnceCell<Option<f64>>,
}

/// A token's sound, not yet converted to 16 kHz.
pub struct Clip {
    frames: Vec<f32>,
    samples: Range<u64>,
    doubt: Option<Doubt>,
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

    /// What is amiss with its channels, if anything.
    pub fn doubt(&self) -> Option<Doubt> {
        self.doubt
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
            io::ErrorKind::Unsupported => Self::new(reason::UNSUPPORTED, error.to_string()),
            io::ErrorKind::Interrupted => Self::new(reason::UNREADABLE, error.to_string()),
            _ if error.raw_os_error().is_some() => Self::new(reason::UNREADABLE, error.to_string()),
            _ => Self::new(reason::DAMAGED, error.to_string()),
        }
    }
}

impl Audio {
    /// Opens a recording, whose format is told from its content.
    pub fn open(path: &Path) -> Result<Self, Fault> {
        Self::new(open_checked(path)?, Some(path.into()))
    }

    fn new(decoder: Box<dyn decoder::Decoder>, path: Option<PathBuf>) -> Result<Self, Fault> {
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
            path,
            seconds: OnceCell::new(),
        })
    }

    /// Whether a late token can be cut without decoding all that comes before it.
    pub fn can_skip(&self) -> bool {
        self.window.can_skip()
    }

    /// Cuts out a token of at most `max_seconds`. Tokens must come in the order of their starts.
    pub fn cut(&mut self, span: Span, channel: Channel, max_seconds: f64) -> Result<Clip, Fault> {
        let start = sample_at(span.start);
        let longest = sample_at(max_seconds);
        let too_long = || {
            let detail = format!("it lasts more than {max_seconds} s (--max-seconds)");
            Fault::new(reason::TOO_LONG, detail)
        };
        let end = span.end.map(sample_at);
        if let Some(end) = end.filter(|end| end - start > longest) {
            return Err(self.overlong(start..end, too_long()));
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
        let planes = (0..self.window.channels()).map(|index| self.window.copy(index, &needed));
        let (frames, doubt) = mix::mix(planes.collect(), channel)?;
        let [first, last] = [samples.start, samples.end].map(|sample| {
            let frame = (sample * u64::from(self.rate)).div_ceil(RATE.into());
            (frame as i64 - needed.start) as usize
        });
        level::check(&frames, first..last)?;
        let resampler = self.resampler.clone();
        Ok(Clip {
            frames,
            samples,
            doubt,
            resampler,
        })
    }

    /// The fault of `samples` that are `too_long` for a token, with the likelier cause first.
    fn overlong(&self, samples: Range<u64>, mut too_long: Fault) -> Fault {
        let measure = || Some(Extent::of(self.path.as_ref()?).ok()?.seconds());
        let length = *self.seconds.get_or_init(measure);
        let end = seconds(samples.end);
        if let Some(length) = length.filter(|length| end > length + seconds(OVERHANG)) {
            let detail =
                format!("it ends at {end} s, and the recording lasts {length:.3} s; {IN_SECONDS}");
            return Fault::new(reason::PAST_THE_END, detail);
        } else if end - seconds(samples.start) > ABSURD {
            too_long.detail += &format!("; {IN_SECONDS}");
        }
        too_long
    }
}

fn open_checked(path: &Path) -> Result<Box<dyn decoder::Decoder>, Fault> {
    let decoder = recognise::open(path).map_err(|error| Fault::from(&error))?;
    let (rate, channels) = decoder.format();
    if !RATES.contains(&rate) || !CHANNELS.contains(&channels) {
        let problem = format!("the header gives {channels} channels at {rate} Hz");
        return Err(Fault::new(reason::DAMAGED, problem));
    }
    Ok(decoder)
}
