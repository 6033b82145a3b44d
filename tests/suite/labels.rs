//! Labels as aligners and people write them.

use std::path::Path;

use crate::support::sounds::{babble, textgrid, write_wav};
use crate::support::words::vectors_file;
use crate::support::{column, fails, run};

fn write(folder: &Path, name: &str, content: impl AsRef<[u8]>) {
    std::fs::write(folder.join(name), content).unwrap();
}

/// A folder with a second of sound in `a.wav`.
fn recorded() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    write_wav(folder.path().join("a.wav"), 16_000, &[&babble(1, 16_000)]);
    folder
}

#[test]
fn trigraphs_are_read_as_praat_shows_them() {
    let folder = recorded();
    let folder = folder.path();
    let words = [(0.0, 0.2, r#"F\u"\sse"#), (0.2, 0.4, r"caf\e's")];
    let phones = [(0.0, 0.2, r"\sw\:f"), (0.2, 0.4, r"r\")];
    let grid = textgrid(&[("words", &words), ("phones", &phones)]);
    write(folder, "a.TextGrid", grid);
    run(folder, "extract . --out out");
    assert_eq!(
        column(folder.join("out/tokens.csv"), "word"),
        ["Füße", "cafés"]
    );
    assert_eq!(
        column(folder.join("out/tokens.csv"), "phones"),
        ["əː", r"r\"]
    );
}

#[test]
fn a_recognisers_marks_are_no_part_of_the_word() {
    let folder = recorded();
    let folder = folder.path();
    let ctm = "a 1 0 0.2 the(2)\na 1 0.2 0.2 (cats)\na 1 0.4 0.2 ((hm))\na 1 0.6 0.2 …\n";
    write(folder, "a.ctm", ctm);
    run(folder, "extract a.ctm --out out");
    assert_eq!(
        column(folder.join("out/tokens.csv"), "word"),
        ["the", "cats"]
    );
}

#[test]
fn a_word_that_looks_like_a_pause_can_be_kept() {
    let folder = recorded();
    let folder = folder.path();
    let words = [(0.0, 0.2, "Sil"), (0.2, 0.4, "sp"), (0.4, 0.6, "tabloyu")];
    write(folder, "a.TextGrid", textgrid(&[("words", &words)]));
    let table = "file,word,start,end\na.wav,Sil,0,0.2\na.wav,sp,0.2,0.4\na.wav,tabloyu,0.4,0.6\n";
    write(folder, "t.csv", table);
    for command in ["extract .", "extract t.csv", "import t.csv --ngrams 2"] {
        let words = |flags: &str| {
            run(folder, &format!("{command} {flags} --out out --force"));
            column(folder.join("out/tokens.csv"), "word")
        };
        assert_eq!(words(""), ["tabloyu"]);
        assert_eq!(words("--keep-label sil"), ["Sil", "tabloyu"]);
    }
}

#[test]
fn times_under_other_headings_are_pointed_out() {
    let folder = recorded();
    let folder = folder.path();
    write(
        folder,
        "t.csv",
        "file,word,t1,Ende,pos\na.wav,cat,0.2,0:00.4,noun\n",
    );
    let notes = fails(folder, "extract t.csv --out out", 0);
    assert!(
        notes.contains("whole recording") && notes.contains("`t1` and `Ende`,"),
        "{notes}"
    );
}

#[test]
fn times_with_units_and_labels_in_another_unit_are_pointed_out() {
    let dir = recorded();
    write(dir.path(), "t.csv", "file,word,from\na.wav,cat,200ms\n");
    let stderr = fails(dir.path(), "extract t.csv --out s", 0);
    assert!(stderr.contains("among `from`"), "{stderr}");

    let dir = recorded();
    write(dir.path(), "a.lab", "0 200 cat\n200 400 dog\n");
    let stderr = fails(dir.path(), "extract . --out s", 1);
    assert!(stderr.contains("milliseconds or samples"), "{stderr}");
}

#[test]
fn speakers_that_whisperx_numbered_are_not_taken_for_people() {
    for (speaker, is_numbered) in [("SPEAKER_00", true), ("Ann", false)] {
        let dir = recorded();
        let word = serde_json::json!({"word": "cat", "start": 0, "end": 0.2, "speaker": speaker});
        let json = serde_json::json!({"segments": [{"words": [word]}]});
        write(dir.path(), "a.json", json.to_string());
        let stderr = fails(dir.path(), "extract . --out s", 0);
        assert_eq!(stderr.contains("anew for each"), is_numbered, "{stderr}");
        let store = sonolex::Store::open(dir.path().join("s")).unwrap();
        let token = store.tokens().next().unwrap();
        assert_eq!(token.get("speaker"), (!is_numbered).then_some(speaker));
        assert_eq!(token.get("tier") == Some(speaker), is_numbered);
    }
}

#[test]
fn control_characters_do_not_reach_the_terminal() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let word = "\x1b[31m\u{9b}red\x07";
    write(
        folder,
        "t.csv",
        format!("word,lemma,number\n{word},x,sg\n{word},x,sg\ncat,cat,sg\n"),
    );
    write(folder, "bad.csv", format!("{word},x\n"));
    write(folder, "v.txt", vectors_file([word, "cat"], 4));
    run(folder, "import t.csv --ngrams 3 --out s");
    // A table, a note and an error.
    for printed in [
        run(folder, "inspect s --token cat"),
        fails(
            folder,
            "evaluate s --vectors v.txt --lexicon t.csv --out o",
            0,
        ),
        fails(folder, "import bad.csv --ngrams 3 --out b", 1),
    ] {
        assert!(printed.contains("\\u{1b}[31m"), "{printed}");
        assert!(!printed.contains(|c: char| c.is_control() && c != '\n'));
    }
}
