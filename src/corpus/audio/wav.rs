//! WAV files. RIFF, big-endian RIFX and RF64 are read.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};

use super::RATE;
use super::decoder::{damaged, unsupported};
use super::pcm::{Coding, Layout};

const EXTENSIBLE: u64 = 0xfffe;
/// What programs that write to a pipe give as the size of the data.
const UNKNOWN_SIZES: [u64; 4] = [0, 0x7fff_f000, 0x7fff_ffff, 0xffff_ffff];

/// Where the samples are, or `None` if they are ADPCM and need a decoder.
pub fn layout(file: &mut File) -> io::Result<Option<Layout>> {
    let mut file = BufReader::with_capacity(512, file);
    let mut riff = [0; 12];
    file.read_exact(&mut riff)?;
    let big_endian = riff.starts_with(b"RIFX");
    let number = |bytes: &[u8]| {
        let digit = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        if big_endian {
            bytes.iter().fold(0, digit)
        } else {
            bytes.iter().rfold(0, digit)
        }
    };
    let mut format = [0; 26];
    let mut long_sizes = [0; 16];
    let size = loop {
        let mut chunk = [0; 8];
        file.read_exact(&mut chunk)
            .map_err(|_| damaged("the WAV file has no samples"))?;
        let size = number(&chunk[4..]);
        let wanted: &mut [u8] = match &chunk[..4] {
            b"data" => break size,
            b"fmt " => &mut format,
            b"ds64" => &mut long_sizes,
            [0, ..] => return Err(damaged("the WAV header is blank")),
            _ => &mut [],
        };
        let read = wanted.len().min(size as usize);
        file.read_exact(&mut wanted[..read])
            .map_err(|_| damaged("the WAV header is cut short"))?;
        file.seek_relative((size.next_multiple_of(2) - read as u64) as i64)?;
    };
    let channels = number(&format[2..4]) as usize;
    let stated = (number(&format[12..14]) as usize).checked_div(channels);
    let stated = stated.ok_or_else(|| damaged("the WAV header gives no format"))?;
    // Writers get the frame size wrong more often than the bits. It counts only where the bits
    // leave the width open, as 24 bits may be padded to 32.
    let sample_bytes = match number(&format[14..16]).div_ceil(8) as usize {
        0 => stated,
        3 if stated == 4 => stated,
        bytes => bytes,
    };
    let tag = match number(&format[..2]) {
        EXTENSIBLE => number(&format[24..]),
        tag => tag,
    };
    let coding = match tag {
        1 if sample_bytes == 1 => Coding::Unsigned,
        1 => Coding::Signed,
        3 => Coding::Float,
        6 => Coding::ALaw,
        7 => Coding::MuLaw,
        2 | 0x11 => return Ok(None),
        0x31 => return Err(unsupported("GSM in WAV")),
        0x55 => return Err(unsupported("MP3 in WAV")),
        _ => return Err(unsupported(format!("WAV with the codec {tag:#x}"))),
    };
    let bytes = match number(&long_sizes[8..]) {
        0 if UNKNOWN_SIZES.contains(&size) => u64::MAX,
        0 => size,
        long => long,
    };
    Ok(Some(Layout {
        rate: number(&format[4..8]) as u32,
        channels,
        coding,
        sample_bytes,
        big_endian,
        offset: file.stream_position()?,
        bytes,
    }))
}

/// Samples at 16 kHz as a 16-bit WAV file.
pub fn bytes(samples: &[f32]) -> Vec<u8> {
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
