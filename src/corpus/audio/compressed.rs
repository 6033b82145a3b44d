//! FLAC, Vorbis, MP3, AAC, AIFF and ADPCM, through Symphonia. Time zero is where FFmpeg puts it.

use std::fs::File;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use symphonia::core::codecs::audio::well_known as codec;
use symphonia::core::codecs::audio::{AudioCodecId, AudioDecoder};
use symphonia::core::errors::Error;
use symphonia::core::formats::well_known::{FORMAT_ID_FLAC, FORMAT_ID_ISOMP4, FORMAT_ID_MP3};
use symphonia::core::formats::{FormatReader, SeekMode, SeekTo, TrackType};
use symphonia::core::io::MediaSourceStream;
use symphonia::core::units::{Duration, Timestamp};

use super::decoder::{Decoder, damaged, unsupported};
use super::{flac, mp4};

/// Decoding fewer frames than this is quicker than seeking past them.
const WORTH_SEEKING: u64 = 1 << 16;

const REFUSED: [(AudioCodecId, &str); 7] = [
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
    /// The length, if packets carry their exact place and stand alone, as FLAC's do.
    seekable_frames: Option<u64>,
    /// An MP3 file without a LAME tag has only an estimated length, which must not cut it short.
    keeps_end: bool,
    /// Frames still to drop at the start.
    priming: u64,
    position: u64,
}

impl Compressed {
    pub fn open(path: &Path) -> io::Result<Self> {
        let source = MediaSourceStream::new(Box::new(File::open(path)?), Default::default());
        let probe = symphonia::default::get_probe();
        let hint = Default::default();
        let reader = guard(|| probe.probe(&hint, source, Default::default(), Default::default()))?;
        let track = reader.default_track(TrackType::Audio);
        let found = track.and_then(|track| Some((track, track.codec_params.as_ref()?.audio()?)));
        let (track, parameters) =
            found.ok_or_else(|| unsupported("absent or in an unknown codec"))?;
        let codecs = symphonia::default::get_codecs();
        let decoder = guard(|| codecs.make_audio_decoder(parameters, &Default::default()));
        let decoder = decoder.map_err(|error| {
            let refused = REFUSED.iter().find(|known| known.0 == parameters.codec);
            refused.map_or(error, |known| unsupported(known.1))
        })?;
        let parameters = decoder.codec_params();
        let rate = parameters.sample_rate.unwrap_or(0);
        let channels = parameters.channels.as_ref().map_or(0, |all| all.count());
        let container = reader.format_info().format;
        let priming = match container {
            FORMAT_ID_ISOMP4 => mp4::priming(&mut File::open(path)?, track.id, rate)?,
            _ => 0,
        };
        let seekable = container == FORMAT_ID_FLAC && track.start_ts == Timestamp::ZERO;
        Ok(Self {
            track: track.id,
            format: (rate, channels),
            seekable_frames: track.num_frames.filter(|_| seekable),
            keeps_end: container == FORMAT_ID_MP3 && track.padding.is_none(),
            priming,
            position: 0,
            reader,
            decoder,
        })
    }
}

impl Decoder for Compressed {
    fn format(&self) -> (u32, usize) {
        self.format
    }

    fn next(&mut self, planes: &mut Vec<Vec<f32>>) -> io::Result<Option<u64>> {
        let mut packet = loop {
            match guard(|| self.reader.next_packet()) {
                Ok(Some(packet)) if packet.track_id == self.track => break packet,
                Ok(Some(_)) => {}
                Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => return Err(error),
                _ => return Ok(None),
            }
        };
        if self.keeps_end {
            packet.trim_end = Duration::ZERO;
        }
        let depth = self
            .decoder
            .codec_params()
            .bits_per_sample
            .filter(|_| self.can_skip());
        planes.resize(self.format.1, Vec::new());
        let length = packet.block_dur().get() as usize;
        let quick = depth.and_then(|depth| flac::decode(&packet.data, length, depth, planes));
        let format = guard(|| {
            if quick.is_some() {
                return Ok(self.format);
            }
            let block = self.decoder.decode(&packet)?;
            block.copy_to_vecs_planar(planes);
            Ok((block.spec().rate(), block.num_planes()))
        })?;
        if format != self.format {
            return Err(unsupported("a stream whose rate or channels change"));
        }
        let dropped = self.priming.min(planes[0].len() as u64);
        self.priming -= dropped;
        for plane in planes.iter_mut() {
            plane.drain(..dropped as usize);
        }
        if self.can_skip() {
            // Damaged FLAC frames are passed over without a word, and would shift all later ones.
            self.position = packet.pts.get() as u64;
        }
        let first = self.position;
        self.position += planes[0].len() as u64;
        Ok(Some(first))
    }

    fn can_skip(&self) -> bool {
        self.seekable_frames.is_some()
    }

    fn skip_to(&mut self, frame: u64) -> io::Result<()> {
        let frame = frame.min(self.seekable_frames.unwrap_or(0).saturating_sub(1));
        if frame > self.position + WORTH_SEEKING {
            let (ts, track_id) = (Timestamp::new(frame as i64), self.track);
            guard(|| {
                self.reader
                    .seek(SeekMode::Accurate, SeekTo::Timestamp { ts, track_id })
            })?;
            self.decoder.reset();
        }
        Ok(())
    }
}

/// Calls Symphonia, whose panic on one damaged file must not end a long run.
fn guard<T>(call: impl FnOnce() -> Result<T, Error>) -> io::Result<T> {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(value)) => Ok(value),
        Ok(Err(Error::IoError(error))) => Err(error),
        Ok(Err(Error::Unsupported(what))) => {
            Err(unsupported(format!("of an unusual kind ({what})")))
        }
        Ok(Err(Error::ResetRequired)) => Err(unsupported("several streams joined end to end")),
        Ok(Err(error)) => Err(damaged(error)),
        Err(_) => Err(damaged("the decoder failed")),
    }
}
