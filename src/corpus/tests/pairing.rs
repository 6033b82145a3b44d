//! How a folder pairs alignments with recordings.

use super::*;

#[test]
fn files_pair_by_path_or_by_a_unique_name() {
    let grid = |word| short_form(&[("ORT-MAU", &[(0.0, 1.0, word)])]);
    let files = [
        ("x/a.wav", ""),
        ("x/a.mp3", ""),
        ("x/a.TextGrid", &grid("one")),
        ("y/a.flac", ""),
        ("y/a.TextGrid", &grid("two")),
        ("wav/b.wav", ""),
        ("grids/b.TextGrid", &grid("three")),
        ("c.wav", ""),
        ("d.TextGrid", &grid("four")),
        ("settings.json", "{}"),
    ];
    let read = corpus(&files, &Options::default());
    assert_eq!(cells(&read, "file"), ["wav/b.wav", "x/a.wav", "y/a.flac"]);
    assert_eq!(words(&read), ["three", "one", "two"]);
    assert_eq!(reasons(&read), ["no alignment", "missing recording"]);
}

#[test]
fn other_json_does_not_hide_a_ctm() {
    let files = [
        ("a.wav", ""),
        ("a.json", r#"{"title": "news"}"#),
        ("all.ctm", "a A 0 1 cat\n"),
    ];
    let read = corpus(&files, &Options::default());
    assert_eq!(words(&read), ["cat"]);
    assert!(read.left_out.is_empty());
}

/// The recording that each alignment is paired with, in a folder of these files.
fn partners(files: &str) -> Vec<(String, String)> {
    let content = |name: &str| match name.rsplit_once('.') {
        Some((key, "TextGrid")) => short_form(&[("words", &[(0.0, 1.0, key)])]),
        _ => String::new(),
    };
    let contents: Vec<_> = files.split(' ').map(|name| (name, content(name))).collect();
    let files: Vec<_> = contents
        .iter()
        .map(|(name, text)| (*name, &**text))
        .collect();
    let read = corpus(&files, &Options::default());
    let pairs = read
        .segments()
        .map(|token| (token.word.clone(), token.cells[0].replace(".wav", "")));
    pairs.filter(|(own, other)| own != other).collect()
}

#[test]
fn files_never_pair_across_speakers_folders() {
    for files in [
        "ann/1.wav ann/1.TextGrid ann/2.wav bo/1.wav bo/1.TextGrid bo/2.TextGrid",
        "ann/2.wav bo/1.wav bo/2.TextGrid",
        "ann/1.wav bo/1.TextGrid",
        "dr1/ann/1.wav dr1/bo/1.TextGrid",
        "wav/ann/1.wav textgrids/bo/1.TextGrid",
        "ann_wav/1.wav bo_textgrids/1.TextGrid",
        "ann/1.wav ann/1.TextGrid bo/2.wav cy/2.TextGrid",
        "dr1/ann/1.wav dr1/ann/1.TextGrid dr1/ann/2.wav dr1/bo/2.TextGrid",
        "ann/monday/1.wav bo/monday/1.TextGrid",
        "ann/monday/1.wav bo/monday/1.wav bo/monday/1.TextGrid cy/monday/1.TextGrid",
        "wav/ann/monday/1.wav textgrids/bo/monday/1.TextGrid",
        "wav/01/02/a.wav textgrids/02/01/a.TextGrid",
        "wav/01/01/a.wav textgrids/02/01/a.TextGrid",
    ] {
        assert_eq!(partners(files), [], "{files}");
    }
    let pair = |own: &str, other: &str| (own.to_owned(), other.to_owned());
    let trees = "wav/ann/1.wav wav/ann/2.wav wav/bo/1.wav wav/cy/3.wav \
                 out/Ann/1.TextGrid out/bo/1.TextGrid out/bo/2.TextGrid out/di/3.TextGrid";
    assert_eq!(
        partners(trees),
        [pair("out/Ann/1", "wav/ann/1"), pair("out/bo/1", "wav/bo/1")]
    );
    let numbered = "wav/1/2/a.wav wav/2/1/a.wav tg/1/2/a.TextGrid tg/2/1/a.TextGrid";
    assert_eq!(
        partners(numbered),
        [pair("tg/1/2/a", "wav/1/2/a"), pair("tg/2/1/a", "wav/2/1/a")]
    );
    for (files, own, other) in [
        ("ann/1.wav mfa_out/ann/1.TextGrid", "mfa_out/ann/1", "ann/1"),
        ("old/ann/1.wav ann/1.TextGrid", "ann/1", "old/ann/1"),
        (
            "old/ann/1.wav results/ann/1.TextGrid",
            "results/ann/1",
            "old/ann/1",
        ),
        ("raw/1.wav praat/1.TextGrid", "praat/1", "raw/1"),
        (
            "ann/1.wav bo/2.wav mfa_out/1.TextGrid",
            "mfa_out/1",
            "ann/1",
        ),
        (
            "ann/1.wav ann/1.TextGrid ann/2.wav 2.TextGrid",
            "2",
            "ann/2",
        ),
        (
            "ann/raw/1.wav ann/done/1.TextGrid bo/raw/1.wav",
            "ann/done/1",
            "ann/raw/1",
        ),
    ] {
        assert_eq!(partners(files), [pair(own, other)], "{files}");
    }
}

#[test]
fn a_folder_that_may_be_a_speakers_is_taken_once_it_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let grid = short_form(&[("words", &[(0.0, 1.0, "cat")])]);
    for (name, content) in [("old/ann/1.wav", ""), ("new/ann/1.TextGrid", &grid)] {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    let read = |alignments| {
        let options = Options {
            alignments,
            ..Options::default()
        };
        Corpus::read(&folder.path().into(), &options, &Silent).unwrap()
    };
    let apart = read(None);
    assert_eq!(reasons(&apart), ["no alignment", "missing recording"]);
    assert!(apart.left_out[0].detail.contains("--alignments"));
    assert_eq!(words(&read(Some(folder.path().join("new")))), ["cat"]);
}

#[test]
fn a_ctm_that_names_a_folder_means_that_folder() {
    let sounds = [("ann/item1.wav", ""), ("bo/item2.wav", "")];
    let read = |rows| {
        corpus(
            &[sounds[0], sounds[1], ("all.ctm", rows)],
            &Options::default(),
        )
    };
    let both = read("bo/item1 1 0 1 dogs\n/home/x/bo/item2.wav 1 0 1 cats\n");
    assert_eq!(cells(&both, "file"), ["bo/item2.wav"]);
    assert_eq!(reasons(&both), ["no alignment", "missing recording"]);
    assert!(read("cy/item1 1 0 1 dogs\n").recordings.is_empty());
    assert_eq!(
        cells(&read("item1 1 0 1 dogs\n"), "file"),
        ["ann/item1.wav"]
    );
}

#[test]
fn a_ctm_with_the_paths_of_another_machine_finds_a_folder_of_recordings() {
    let files = [
        ("recordings/a.wav", ""),
        ("all.ctm", "/scratch/run3/a.wav 1 0 1 cat\n"),
    ];
    let read = corpus(&files, &Options::default());
    assert_eq!(cells(&read, "file"), ["recordings/a.wav"]);
}
