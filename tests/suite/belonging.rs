//! Sound and alignment belong together: in time, by folder and by channel.

use std::fs;
use std::path::Path;

use sonolex::Store;

use crate::support::sounds::{babble, features, row, textgrid, write_wav};
use crate::support::{cells, fails, fixture, rows};

/// Extracts the folder `c`, and returns the store and the notes.
fn extract(folder: &Path, flags: &str) -> (Store, String) {
    let stderr = fails(folder, &format!("extract c --out s --force {flags}"), 0);
    (Store::open(folder.join("s")).unwrap(), stderr)
}

/// A TextGrid from `start` to `end` with one word.
fn grid(start: f64, end: f64, word: (f64, f64)) -> String {
    let items = [(word.0, word.1, "cat"), (word.1, end, "")];
    textgrid(&[("words", &items)]).replacen("\n\n0\n", &format!("\n\n{start}\n"), 1)
}

#[test]
fn a_textgrid_is_checked_against_the_length_of_its_recording() {
    let dir = tempfile::tempdir().unwrap();
    let folder = dir.path();
    let sound = babble(1, 16_000);
    for name in ["a", "b"] {
        write_wav(folder.join(format!("c/{name}.wav")), 16_000, &[&sound]);
    }
    fs::write(folder.join("c/b.TextGrid"), grid(0.0, 1.0, (0.0, 0.5))).unwrap();
    for (start, end, first, note) in [
        (0.0, 1.0, 8000, ""),
        (0.0, 1.02, 8000, ""),
        (0.4, 1.0, 8000, ""),
        (0.0, 0.8, 8000, "longer than its alignment"),
        (0.2, 0.9, 8000, "longer than its alignment"),
        (0.3, 1.3, 3200, "Preserve times"),
        (0.02, 1.02, 7680, "Preserve times"),
        (-0.1, 0.9, 9600, "Preserve times"),
    ] {
        fs::write(folder.join("c/a.TextGrid"), grid(start, end, (0.5, 0.7))).unwrap();
        let (store, stderr) = extract(folder, "");
        let expected = features(&sound[first..first + 3200]);
        assert_eq!(row(&store, "a.wav:words:0.5"), expected, "{start} to {end}");
        assert_eq!(cells(&store, 0)[1], (first as f64 / 16e3).to_string());
        assert!(
            stderr.contains(note) && stderr.contains("note:") != note.is_empty(),
            "{stderr}"
        );
    }
    for (start, end) in [(0.0, 1.2), (0.3, 2.0)] {
        fs::write(folder.join("c/a.TextGrid"), grid(start, end, (0.5, 0.7))).unwrap();
        let (store, stderr) = extract(folder, "");
        assert_eq!(
            (store.tokens().len(), &*store.left_out()[0].word),
            (1, "cat")
        );
        assert!(
            stderr.contains("it lasts 1.000 s, and its alignment runs from"),
            "{stderr}"
        );
    }
}

#[test]
fn a_textgrid_that_praat_made_for_an_mp3_gets_the_sound_that_praat_heard() {
    for name in ["tagged", "untagged"] {
        let dir = tempfile::tempdir().unwrap();
        let folder = dir.path();
        fs::create_dir(folder.join("c")).unwrap();
        let heard = fixture(&format!("praat/{name}.wav"));
        let end = f64::from(hound::WavReader::open(&heard).unwrap().duration()) / 16e3;
        fs::copy(&heard, folder.join("c/b.wav")).unwrap();
        fs::copy(heard.with_extension("mp3"), folder.join("c/a.mp3")).unwrap();
        let distance = |own_end: f64| {
            fs::write(folder.join("c/a.TextGrid"), grid(0.0, own_end, (0.1, 0.25))).unwrap();
            fs::write(folder.join("c/b.TextGrid"), grid(0.0, end, (0.1, 0.25))).unwrap();
            let (store, _) = extract(folder, "");
            let [a, b] = ["a.mp3:words:0.1", "b.wav:words:0.1"].map(|id| row(&store, id));
            let squares = a
                .iter()
                .zip(&b)
                .map(|(a, b)| (a.to_f64() - b.to_f64()).powi(2));
            squares.sum::<f64>().sqrt()
        };
        // Any other length is another program's, whose time zero is FFmpeg's.
        let distances = [distance(end), distance(end - 0.001)];
        assert!(
            distances[0] < 2.0 && distances[1] > 50.0,
            "{name}: {distances:?}"
        );
    }
}

#[test]
fn folders_that_may_be_two_speakers_are_not_paired() {
    for (other, is_doubtful) in [("bo", true), ("out/Ann", false), ("textgrids", false)] {
        let dir = tempfile::tempdir().unwrap();
        let other = dir.path().join("c").join(other);
        write_wav(dir.path().join("c/ann/a.wav"), 16_000, &[&babble(1, 4000)]);
        fs::create_dir_all(&other).unwrap();
        fs::write(other.join("a.TextGrid"), grid(0.0, 0.25, (0.0, 0.25))).unwrap();
        let stderr = fails(dir.path(), "extract c --out s", is_doubtful.into());
        assert_eq!(
            stderr.contains("another speaker's"),
            is_doubtful,
            "{stderr}"
        );
    }
}

#[test]
fn times_in_another_unit_are_named() {
    let dir = tempfile::tempdir().unwrap();
    write_wav(dir.path().join("a.wav"), 16_000, &[&babble(1, 9600)]);
    for times in ["0,200", "1600,4800"] {
        let table = format!("file,word,start,end\na.wav,cat,{times}\n");
        fs::write(dir.path().join("t.csv"), table).unwrap();
        let stderr = fails(dir.path(), "extract t.csv --out s", 1);
        assert!(
            stderr.contains("lasts 0.600 s; times must be in seconds"),
            "{stderr}"
        );
    }
}

/// A recording of speech on the right, and of its hiss 50 dB lower on the left.
fn lopsided(folder: &Path, name: &str) -> [Vec<f32>; 2] {
    let hiss: Vec<f32> = babble(2, 4000).iter().map(|x| x / 300.0).collect();
    let speech = babble(1, 4000);
    write_wav(
        folder.join(format!("c/{name}.wav")),
        16_000,
        &[&hiss, &speech],
    );
    [hiss, speech]
}

#[test]
fn a_channel_that_is_nearly_silent_is_noticed() {
    let dir = tempfile::tempdir().unwrap();
    let folder = dir.path();
    let [hiss, speech] = lopsided(folder, "a");
    fs::write(folder.join("c/a.ctm"), "a 1 0 0.25 cat\n").unwrap();
    let (store, stderr) = extract(folder, "");
    assert_eq!(row(&store, "a.wav:c1:0"), features(&speech));
    assert!(
        stderr.contains("channel 2, which is read instead"),
        "{stderr}"
    );
    assert_eq!(rows(folder.join("s/tokens.csv"))[0]["channel"], "2");

    let (store, stderr) = extract(folder, "--channel 1");
    assert_eq!(row(&store, "a.wav:c1:0"), features(&hiss));
    assert!(stderr.contains("is nearly silent"), "{stderr}");
    assert!(!extract(folder, "--channel 2").1.contains("note:"));

    // One file that has a channel 0 shows how all of them count.
    lopsided(folder, "b");
    fs::write(folder.join("c/b.ctm"), "b 0 0 0.25 dog\n").unwrap();
    assert_eq!(row(&extract(folder, "").0, "a.wav:c2:0"), features(&speech));
}

#[test]
fn a_nearly_silent_channel_in_the_mean_is_noticed() {
    let dir = tempfile::tempdir().unwrap();
    lopsided(dir.path(), "a");
    fs::write(
        dir.path().join("c/a.TextGrid"),
        grid(0.0, 0.25, (0.0, 0.25)),
    )
    .unwrap();
    let (_, stderr) = extract(dir.path(), "");
    assert!(stderr.contains("--channel 2 reads that one"), "{stderr}");
}

#[test]
fn tiers_in_another_order_than_the_channels_are_noticed() {
    let dir = tempfile::tempdir().unwrap();
    lopsided(dir.path(), "a");
    let grid = textgrid(&[("Bo - words", &[(0.0, 0.25, "cat")]), ("Ann - words", &[])]);
    fs::write(dir.path().join("c/a.TextGrid"), grid).unwrap();
    assert!(
        extract(dir.path(), "--channel by-tier")
            .1
            .contains("nearly silent")
    );
    assert!(!extract(dir.path(), "--channel bo=2").1.contains("note:"));
}

#[test]
fn channels_that_cancel_are_not_mixed() {
    let dir = tempfile::tempdir().unwrap();
    let folder = dir.path();
    let left = babble(1, 4000);
    for gain in [-1.0, -0.9, -1.1] {
        let right: Vec<f32> = left.iter().map(|x| gain * x).collect();
        write_wav(folder.join("c/a.wav"), 16_000, &[&left, &right]);
        fs::write(folder.join("c/a.TextGrid"), grid(0.0, 0.25, (0.0, 0.25))).unwrap();
        let (store, stderr) = extract(folder, "");
        assert_eq!(row(&store, "a.wav:words:0"), features(&left));
        assert!(
            stderr.contains("cancel") && stderr.contains("--channel 1"),
            "{stderr}"
        );
    }
}

#[test]
#[cfg(unix)]
fn a_subfolder_that_cannot_be_entered_is_listed() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    const NOBODY: u32 = 65_534;
    let dir = tempfile::tempdir().unwrap();
    let folder = dir.path();
    let allow = |path: &Path, mode| fs::set_permissions(path, PermissionsExt::from_mode(mode));
    write_wav(folder.join("c/a.wav"), 16_000, &[&babble(1, 4000)]);
    fs::write(folder.join("c/a.TextGrid"), grid(0.0, 0.25, (0.0, 0.25))).unwrap();
    let closed = folder.join("c/lost+found");
    fs::create_dir(&closed).unwrap();
    allow(&closed, 0).unwrap();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_sonolex"));
    // Nothing is closed to root, whose own folders are closed to others.
    if folder.metadata().unwrap().uid() == 0 {
        allow(folder, 0o777).unwrap();
        let mut copy = std::process::Command::new("cp");
        assert!(
            copy.arg(command.get_program())
                .arg(folder)
                .status()
                .unwrap()
                .success()
        );
        command = std::process::Command::new(folder.join("sonolex"));
        command.uid(NOBODY).gid(NOBODY);
    }
    let done = command
        .args(["extract", "c", "--out", "s"])
        .current_dir(folder)
        .output();
    allow(&closed, 0o700).unwrap();
    let stderr = String::from_utf8(done.unwrap().stderr).unwrap();
    assert!(
        stderr.contains("unreadable folder: 1, lost+found"),
        "{stderr}"
    );
    assert_eq!(rows(folder.join("s/tokens.csv")).len(), 1);
}
