//! The quick path for FLAC frames, against Symphonia's decoder.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::corpus::audio::{flac, recognise};
use proptest::prelude::*;
use symphonia::core::io::MediaSourceStream;

struct Frame {
    bytes: Box<[u8]>,
    depth: u32,
    planes: Vec<Vec<f32>>,
}

fn fixture(name: &str) -> PathBuf {
    crate::testing::fixture("flac").join(name)
}

fn by_symphonia(path: &Path) -> Vec<Frame> {
    let source = MediaSourceStream::new(Box::new(File::open(path).unwrap()), Default::default());
    let probe = symphonia::default::get_probe();
    let reader = probe.probe(
        &Default::default(),
        source,
        Default::default(),
        Default::default(),
    );
    let mut reader = reader.unwrap();
    let parameters = reader.tracks()[0]
        .codec_params
        .as_ref()
        .unwrap()
        .audio()
        .unwrap();
    let decoder =
        symphonia::default::get_codecs().make_audio_decoder(parameters, &Default::default());
    let mut decoder = decoder.unwrap();
    let depth = parameters.bits_per_sample.unwrap();
    let mut frames = Vec::new();
    while let Some(packet) = reader.next_packet().unwrap() {
        let mut planes = Vec::new();
        decoder
            .decode(&packet)
            .unwrap()
            .copy_to_vecs_planar(&mut planes);
        frames.push(Frame {
            bytes: packet.data,
            depth,
            planes,
        });
    }
    frames
}

fn quickly(frame: &Frame) -> Option<Vec<Vec<f32>>> {
    let mut planes = vec![Vec::new(); frame.planes.len()];
    flac::decode(
        &frame.bytes,
        frame.planes[0].len(),
        frame.depth,
        &mut planes,
    )
    .map(|()| planes)
}

fn check(path: &Path) {
    let frames = by_symphonia(path);
    let mut planes = Vec::new();
    let mut whole = recognise::open(path).unwrap();
    for frame in &frames {
        whole.next(&mut planes).unwrap().unwrap();
        assert!(planes == frame.planes, "{}", path.display());
    }
    assert!(
        2 * frames.iter().filter_map(quickly).count() > frames.len(),
        "{}",
        path.display()
    );
}

#[test]
fn most_frames_take_the_quick_path_and_all_are_exact() {
    check(&fixture("predicted.flac"));
    check(&fixture("fixed-24-bit.flac"));
}

#[test]
fn a_cut_start_moves_time_zero_and_a_damaged_one_does_not() {
    let path = fixture("predicted.flac");
    let whole = std::fs::read(&path).unwrap();
    let frames = by_symphonia(&path);
    let place = |frame: usize| {
        let bytes = &*frames[frame].bytes;
        whole.windows(bytes.len()).position(|found| found == bytes)
    };
    let start = place(0).unwrap();
    let third = place(2).unwrap();
    let cut = [&whole[..start], &whole[third..]].concat();
    let mut damaged = whole.clone();
    damaged[start..third].fill(0);
    for (bytes, expected) in [(cut, 0), (damaged, 600)] {
        let file = tempfile::NamedTempFile::new().unwrap();
        let mut planes = Vec::new();
        std::fs::write(&file, bytes).unwrap();
        let mut read = recognise::open(file.path()).unwrap();
        assert_eq!(read.next(&mut planes).unwrap(), Some(expected));
        assert!(planes == frames[2].planes);
        assert_eq!(read.next(&mut planes).unwrap(), Some(expected + 300));
    }
}

#[test]
#[ignore = "needs the reference data"]
fn real_recordings_are_exact() {
    let folder = crate::testing::data("speech/ljspeech").read_dir().unwrap();
    let files = folder.map(|entry| entry.unwrap().path());
    let files: Vec<_> = files
        .filter(|path| path.extension().unwrap() == "flac")
        .collect();
    assert_eq!(files.len(), 144);
    files.iter().for_each(|path| check(path));
}

proptest! {
    #![proptest_config(crate::testing::seeded(300))]

    #[test]
    fn a_damaged_frame_is_declined_or_keeps_its_length(
        which: prop::sample::Index,
        at in 0..60usize,
        byte: u8,
    ) {
        let mut frames = by_symphonia(&fixture("predicted.flac"));
        let frame = which.get_mut(&mut frames);
        frame.bytes[at % frame.bytes.len()] = byte;
        if let Some(planes) = quickly(frame) {
            prop_assert!(planes.iter().all(|plane| plane.len() == frame.planes[0].len()));
        }
    }
}
