//! FLAC, Vorbis, MP3, AAC, AIFF and ADPCM, through Symphonia. Time zero is where FFmpeg puts it.

use std::fs::File;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use symphonia::core::codecs::audio::well_known as codec;
use symphonia::core::codecs::audio::{AudioCodecId, AudioDecoder};
use symphonia::core::errors::Error;
use symphonia::core::formats::well_known::{
    FORMAT_ID_ADTS, FORMAT_ID_AIFF, FORMAT_ID_FLAC, FORMAT_ID_ISOMP4, FORMAT_ID_MP3, FORMAT_ID_OGG,
};
use symphonia::core::formats::{FormatReader, SeekMode, SeekTo, Track};
use symphonia::core::io::MediaSourceStream;
use symphonia::core::packet::Packet;
use symphonia::core::units::{Duration, TimeBase, Timestamp};

use super::decoder::{Decoder, Timing, damaged, is_mp2, unsupported};
use super::trail::{Trail, uncertain};
use super::{flac, mp4, ogg};

/// Decoding fewer frames than this is quicker than seeking past them.
const WORTH_SEEKING: u64 = 1 << 16;

/// No packet of MP3 or AAC has more frames.
const LONGEST_PACKET: u64 = 1 << 12;
/// After this many packets in a row that cannot be decoded, a recording is given up.
const MOST_LOST: u32 = 1000;
/// An MP3 packet takes bits from those before it, which are this many at the lowest usual rates.
const MP3_REACH: u32 = 8;
/// An AAC packet's sound only overlaps that of the one before.
const OVERLAP: u32 = 1;
/// Whatever timestamps say, counts of frames stay far from overflowing.
const LATEST_FRAME: u64 = 1 << 46;

const JOINED: &str = "several streams joined end to end";
/// The codecs that are left to FFmpeg.
const OTHERS: [(AudioCodecId, &str); 7] = [
    (codec::CODEC_ID_OPUS, "Opus"),
    (codec::CODEC_ID_SPEEX, "Speex"),
    (codec::CODEC_ID_ALAC, "Apple Lossless"),
    (codec::CODEC_ID_AC3, "AC-3"),
    (codec::CODEC_ID_EAC3, "E-AC-3"),
    (codec::CODEC_ID_MP2, "MP2"),
    (codec::CODEC_ID_AAC, "HE-AAC or surround AAC"),
];

pub struct Compressed {
    reader: Box<dyn FormatReader>,
    decoder: Box<dyn AudioDecoder>,
    track: u32,
    format: (u32, usize),
    /// The timestamp of time zero, if packets carry their exact place and stand alone, as FLAC's do.
    origin: Option<u64>,
    /// The length, if such a stream can be entered anywhere.
    seekable_frames: Option<u64>,
    /// An MP3 file without a LAME tag has only an estimated length, which must not cut it short.
    keeps_end: bool,
    /// Frames still to drop at the start.
    priming: u64,
    position: u64,
    time_base: Option<TimeBase>,
    /// A packet that was read to learn the format.
    first: Option<Packet>,
    /// For a stream without timestamps.
    trail: Option<Trail>,
    timing: Timing,
    /// The length of an MP3 file according to its LAME tag.
    tagged_frames: Option<u64>,
    /// In Ogg, the timestamp from which packets cannot be trusted.
    intact_until: Option<i64>,
    has_decoded: bool,
    /// The packets that have been lost in a row.
    lost: u32,
    /// The packets still to come whose sound depends on a lost one.
    tainted: u32,
}

impl Compressed {
    pub fn open(path: &Path) -> io::Result<Self> {
        let source = MediaSourceStream::new(Box::new(File::open(path)?), Default::default());
        let probe = symphonia::default::get_probe();
        let hint = Default::default();
        let reader = guard(|| probe.probe(&hint, source, Default::default(), Default::default()))?;
        let container = reader.format_info().format;
        let enabled = match container {
            FORMAT_ID_ISOMP4 => mp4::enabled_tracks(&mut File::open(path)?)?,
            _ => Vec::new(),
        };
        let track = main_track(reader.tracks(), &enabled);
        let found = track.and_then(|track| Some((track, track.codec_params.as_ref()?.audio()?)));
        let (track, parameters) =
            found.ok_or_else(|| unsupported("absent or in an unknown codec"))?;
        let codecs = symphonia::default::get_codecs();
        let decoder = guard(|| codecs.make_audio_decoder(parameters, &Default::default()));
        let decoder = decoder.map_err(|error| {
            let other = OTHERS.iter().find(|known| known.0 == parameters.codec);
            other.map_or(error, |known| unsupported(known.1))
        })?;
        let parameters = decoder.codec_params();
        let rate = parameters.sample_rate.unwrap_or(0);
        let channels = parameters.channels.as_ref().map_or(0, |all| all.count());
        let priming = match container {
            FORMAT_ID_ISOMP4 => mp4::priming(&mut File::open(path)?, track.id, rate)?,
            _ => 0,
        };
        let is_flac = container == FORMAT_ID_FLAC;
        let is_tagged = container == FORMAT_ID_MP3 && track.padding.is_some();
        let mut opened = Self {
            track: track.id,
            time_base: track.time_base,
            first: None,
            trail: match container {
                FORMAT_ID_MP3 => Some(Trail::new(File::open(path)?, true)),
                FORMAT_ID_ADTS => Some(Trail::new(File::open(path)?, false)),
                _ => None,
            },
            timing: match container {
                FORMAT_ID_MP3 => Timing::Mp3 { delay: track.delay },
                FORMAT_ID_FLAC | FORMAT_ID_AIFF => Timing::Exact,
                _ => Timing::Padded,
            },
            tagged_frames: track.num_frames.filter(|_| is_tagged),
            intact_until: match container {
                FORMAT_ID_OGG => ogg::intact_until(File::open(path)?, track.id)?,
                _ => None,
            },
            has_decoded: false,
            lost: 0,
            tainted: 0,
            format: (rate, channels),
            origin: is_flac.then_some(0),
            seekable_frames: track.num_frames.filter(|_| is_flac),
            keeps_end: container == FORMAT_ID_MP3 && !is_tagged,
            priming,
            position: 0,
            reader,
            decoder,
        };
        // MP4 does not say how many channels an MP3 track has.
        if channels == 0
            && let Some(packet) = opened.packet()?
        {
            if is_mp2(&packet.data) {
                return Err(unsupported("MP2"));
            }
            opened.format = opened.decode(&packet, &mut Vec::new())?;
            opened.decoder.reset();
            opened.first = Some(packet);
        }
        if is_flac && let Some(packet) = opened.packet()? {
            // A piece that was cut without re-encoding keeps the frame numbers of the whole, and
            // often its length. A first frame that is merely damaged moves nothing.
            if packet.pts != Timestamp::ZERO && flac::is_first(File::open(path)?, &packet.data)? {
                opened.origin = Some(packet.pts.get() as u64);
                opened.seekable_frames = None;
            }
            opened.first = Some(packet);
        }
        Ok(opened)
    }

    fn packet(&mut self) -> io::Result<Option<Packet>> {
        if let Some(packet) = self.first.take() {
            return Ok(Some(packet));
        }
        loop {
            match guard(|| self.reader.next_packet()) {
                Ok(Some(packet)) if packet.track_id == self.track => {
                    if let Some(missing) = self.missing_before(&packet)? {
                        if missing > 0 {
                            self.position += missing;
                            self.start_afresh(0);
                        }
                        return Ok(Some(packet));
                    }
                }
                Ok(Some(_)) => {}
                Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => return Err(error),
                _ => return Ok(None),
            }
        }
    }

    /// The frames that Symphonia passed over as damaged, or `None` if this is no real packet.
    fn missing_before(&mut self, packet: &Packet) -> io::Result<Option<u64>> {
        let pts = packet.pts.get();
        let Some(trail) = &mut self.trail else {
            // The padding at the very end has no duration.
            if self.intact_until.is_some_and(|end| pts >= end) && packet.dur != Duration::ZERO {
                return Err(uncertain());
            }
            return Ok(Some(0));
        };
        let packets = trail.follow(&packet.data);
        // Only a little padding follows the end that a LAME tag gives, and with no gap.
        let is_past = |margin| {
            self.tagged_frames
                .is_some_and(|end| pts > (end + margin) as i64)
        };
        let is_joined = match packets {
            Ok(None) => false,
            Ok(Some(0)) => is_past(LONGEST_PACKET),
            _ => is_past(0),
        };
        if is_joined {
            return Err(unsupported(JOINED));
        }
        Ok(packets?.map(|packets| packets * packet.block_dur().get()))
    }

    /// After a loss, marks this many packets as lost, and those whose sound depends on them.
    fn start_afresh(&mut self, packets: u32) {
        self.decoder.reset();
        let is_mp3 = self.decoder.codec_params().codec == codec::CODEC_ID_MP3;
        self.tainted = packets + if is_mp3 { MP3_REACH } else { OVERLAP };
    }

    fn frames_in(&self, ticks: u64) -> Option<u64> {
        let base = self.time_base?;
        let seconds = ticks as f64 * f64::from(base.numer.get()) / f64::from(base.denom.get());
        Some((seconds * f64::from(self.format.0)).round() as u64)
    }

    /// Returns the packet's rate and channels.
    fn decode(&mut self, packet: &Packet, planes: &mut Vec<Vec<f32>>) -> io::Result<(u32, usize)> {
        let depth = self.decoder.codec_params().bits_per_sample;
        let length = packet.block_dur().get() as usize;
        if let Some(depth) = depth.filter(|_| self.origin.is_some())
            && flac::decode(&packet.data, length, depth, planes).is_some()
        {
            return Ok(self.format);
        }
        guard(|| {
            let block = self.decoder.decode(packet)?;
            block.copy_to_vecs_planar(planes);
            Ok((block.spec().rate(), block.num_planes()))
        })
    }

    /// Stands in for a packet of MP3 or AAC that cannot be decoded, so that later frames keep their
    /// times. Otherwise fails with the decoder's `error`.
    fn lose(
        &mut self,
        packet: &Packet,
        error: io::Error,
        planes: &mut [Vec<f32>],
    ) -> io::Result<()> {
        let can_lose = matches!(
            self.decoder.codec_params().codec,
            codec::CODEC_ID_AAC | codec::CODEC_ID_MP3
        );
        let frames = self.frames_in(packet.dur.get()).unwrap_or(u64::MAX);
        // A kind of AAC that is not read shows in the first packet.
        let foreign = error.kind() == io::ErrorKind::Unsupported && !self.has_decoded;
        if !can_lose || foreign || frames > LONGEST_PACKET || self.lost == MOST_LOST {
            return Err(error);
        }
        self.lost += 1;
        self.start_afresh(1);
        planes.fill(vec![0.0; frames as usize]);
        Ok(())
    }
}

impl Decoder for Compressed {
    fn format(&self) -> (u32, usize) {
        self.format
    }

    fn next(&mut self, planes: &mut Vec<Vec<f32>>) -> io::Result<Option<u64>> {
        let Some(mut packet) = self.packet()? else {
            return Ok(None);
        };
        if self.keeps_end {
            packet.trim_end = Duration::ZERO;
        }
        planes.resize(self.format.1, Vec::new());
        match self.decode(&packet, planes) {
            Ok(format) if format != self.format => {
                return Err(unsupported("a stream whose rate or channels change"));
            }
            Ok(_) => {
                self.has_decoded = true;
                self.lost = 0;
            }
            Err(error) => self.lose(&packet, error, planes)?,
        }
        if self.tainted > 0 {
            self.tainted -= 1;
            planes.iter_mut().for_each(|plane| plane.fill(f32::NAN));
        }
        let dropped = self.priming.min(planes[0].len() as u64);
        self.priming -= dropped;
        for plane in planes.iter_mut() {
            plane.drain(..dropped as usize);
        }
        if let Some(origin) = self.origin {
            // Damaged FLAC frames are passed over without a word, and would shift all later ones.
            let place = (packet.pts.get() as u64).saturating_sub(origin);
            self.position = place.min(LATEST_FRAME);
        }
        let first = self.position;
        self.position += planes[0].len() as u64;
        Ok(Some(first))
    }

    fn frames(&mut self) -> io::Result<u64> {
        if let Some(frames) = self.seekable_frames {
            return Ok(frames);
        }
        let mut ticks = 0u64;
        while let Some(packet) = self.packet()? {
            ticks = ticks.saturating_add(packet.dur.get());
        }
        // So far the position has counted only the packets that are missing.
        let frames = self
            .frames_in(ticks)
            .unwrap_or(ticks)
            .saturating_add(self.position);
        // Symphonia's durations of MP3 packets include the delay and padding that it trims.
        let most = self.tagged_frames.unwrap_or(LATEST_FRAME);
        Ok(frames.saturating_sub(self.priming).min(most))
    }

    fn timing(&self) -> Timing {
        self.timing
    }

    fn can_skip(&self) -> bool {
        self.seekable_frames.is_some()
    }

    fn skip_to(&mut self, frame: u64) -> io::Result<()> {
        let frame = frame.min(self.seekable_frames.unwrap_or(0).saturating_sub(1));
        if frame > self.position + WORTH_SEEKING {
            let ts = Timestamp::new(frame as i64);
            let track_id = self.track;
            guard(|| {
                self.reader
                    .seek(SeekMode::Accurate, SeekTo::Timestamp { ts, track_id })
            })?;
            self.first = None;
            self.decoder.reset();
        }
        Ok(())
    }
}

/// The audio track that FFmpeg takes, and so the one that an aligner is likely to have heard: one
/// of the `enabled`, then one with the most channels, then the first.
fn main_track<'a>(tracks: &'a [Track], enabled: &[u64]) -> Option<&'a Track> {
    let ranked = tracks.iter().rev().filter_map(|track| {
        let channels = track.codec_params.as_ref()?.audio()?.channels.as_ref();
        let channels = channels.map_or(0, |all| all.count());
        Some(((enabled.contains(&track.id.into()), channels), track))
    });
    ranked.max_by_key(|(rank, _)| *rank).map(|(_, track)| track)
}

/// Calls Symphonia, whose panic on one damaged file must not end a long run.
fn guard<T>(call: impl FnOnce() -> Result<T, Error>) -> io::Result<T> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(Error::IoError(error))) => Err(error),
        Ok(Err(Error::Unsupported(what))) => {
            Err(unsupported(format!("of an unusual kind ({what})")))
        }
        Ok(Err(Error::ResetRequired)) => Err(unsupported(JOINED)),
        Ok(Err(error)) => Err(damaged(error)),
        Err(_) => Err(damaged("the decoder failed")),
    }
}
