//! Labels as aligners and people write them, and how they find their words.

use std::path::Path;

use sonolex::internals::corpus::audio::wav_bytes;

use crate::sounds::{babble, textgrid};
use crate::support::{rows, run};

fn write(folder: &Path, name: &str, content: impl AsRef<[u8]>) {
    std::fs::write(folder.join(name), content).unwrap();
}

/// A folder with a second of sound in `a.wav`.
fn recorded() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    write(folder.path(), "a.wav", wav_bytes(&babble(1, 16_000)));
    folder
}

fn column(path: impl AsRef<Path>, name: &str) -> Vec<String> {
    rows(path).iter().map(|row| row[name].clone()).collect()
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
