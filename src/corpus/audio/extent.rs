//! How long a recording lasts, here and in the programs that alignments are made with.

use std::path::Path;

use super::decoder::Timing;
use crate::corpus::Fault;

/// Aligners round a recording's length to their frames, by less than this many seconds.
const ROUNDING: f64 = 0.05;
/// Programs differ by fewer frames than this over the ends of a lossy recording.
const PADDING: f64 = 4096.0;
/// What Praat drops from the start of every MP3 file (its `mp3.cpp`).
const PRAAT_DROPS: u64 = 625;

/// The length of a recording.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// Frames a second.
    pub rate: u32,
    frames: u64,
    timing: Timing,
}

impl Extent {
    /// Measures the recording at `path`, which for most lossy formats means reading all of it.
    pub fn of(path: &Path) -> Result<Self, Fault> {
        let mut decoder = super::open_checked(path)?;
        Ok(Self {
            rate: decoder.format().0,
            frames: decoder.frames().map_err(|error| Fault::from(&error))?,
            timing: decoder.timing(),
        })
    }

    /// Its length.
    pub fn seconds(self) -> f64 {
        self.frames as f64 / f64::from(self.rate)
    }

    /// Whether another program may have found it to last this many `seconds`.
    pub fn may_last(self, seconds: f64) -> bool {
        let padding = match self.timing {
            Timing::Exact => 0.0,
            _ => PADDING / f64::from(self.rate),
        };
        (seconds - self.seconds()).abs() <= ROUNDING + padding
    }

    /// If it is an MP3 file that lasts this many `seconds` in Praat, the seconds by which every
    /// sound comes later there.
    ///
    /// Praat ignores a LAME tag, plays its packet as silence, and ends on a whole packet. Its
    /// length is therefore a mark that is right to the sample.
    pub fn lag_in_praat(self, seconds: f64) -> Option<f64> {
        let Timing::Mp3 { delay } = self.timing else {
            return None;
        };
        let rate = f64::from(self.rate);
        let packet = if self.rate < 32_000 { 576 } else { 1152 };
        let frames = (seconds * rate).round() as u64;
        let is_praats = self.may_last(seconds)
            && frames != self.frames
            && (frames + PRAAT_DROPS).is_multiple_of(packet);
        let before = delay.map_or(0, |delay| packet + u64::from(delay));
        is_praats.then(|| (before as f64 - PRAAT_DROPS as f64) / rate)
    }
}
