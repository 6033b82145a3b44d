//! Each format of alignment, as its program writes it, gives the tokens of its TextGrid twin.

use std::collections::HashMap;
use std::fs;

use crate::support::alignments::{
    BUCKEYE, HTK_LEVELS, MFA_CSV, MFA_JSON, PHONES, TIMIT, WHISPER, WORDS, elan,
};
use crate::support::sounds::{babble, textgrid, write_wav};
use crate::support::{fails, rows};

const WHISPERX: &str = r#"{"segments": [
 {"start": 0.1, "end": 0.55, "text": "cat, Füße 2", "words": [
   {"word": "cat,", "start": 0.1, "end": 0.3, "score": 0.9},
   {"word": "Füße", "start": 0.3, "end": 0.55, "score": 0.9}, {"word": "2"}]},
 {"start": NaN, "end": NaN, "text": "not heard", "words": []},
 {"start": 0.7, "end": 0.9, "text": "it's?", "words": [{"word": "it's?", "start": 0.7, "end": 0.9}]}],
 "word_segments": [{"word": "cat,", "start": 0.1, "end": 0.3, "score": 0.9}], "language": "en"}"#;
const TIMIT_PHONES: &str = "0 1600 h#\n1600 3200 k\n3200 4800 ae\n4800 6400 f\n6400 8800 iy\n\
    8800 11200 pau\n11200 12800 ih\n12800 14400 s\n14400 15920 h#\n";
const BUCKEYE_PHONES: &str = "signal a\nnfields 1\n#\n 0.1 122 {B_TRANS}\n 0.2 122 k\n\
    \x200.3 122 ae+1\n 0.4 122 f; *\n 0.55 122 iy\n 0.7 122\n 0.8 122 ih\n 0.9 122 s\n";
const HTK_WORDS: &str = "0 1000000 sil -310.2\n1000000 3000000 cat -1.5e3\n\
    3000000 5500000 F\\303\\274\\303\\237e -20\n7000000 9000000 \"it's\"\n///\n0 9000000 other\n";

fn twin(has_phones: bool) -> String {
    let words = [&WORDS[..], &[(0.9, 1.0, "")]].concat();
    textgrid(&[("words", &words[..]), ("phones", &PHONES[..])][..1 + usize::from(has_phones)])
}

/// What `extract` makes of some files beside a recording of one second.
struct Extracted {
    tokens: Vec<HashMap<String, String>>,
    left_out: Vec<HashMap<String, String>>,
    features: Vec<u8>,
    stderr: String,
}

fn folder_with(files: &[(&str, &[u8])], rate: u32) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    write_wav(
        dir.path().join("c/a.wav"),
        rate,
        &[&babble(1, rate as usize)],
    );
    for (name, content) in files {
        fs::write(dir.path().join("c").join(name), content).unwrap();
    }
    dir
}

fn extract_at(files: &[(&str, &[u8])], rate: u32, flags: &str) -> Extracted {
    let dir = folder_with(files, rate);
    let stderr = fails(dir.path(), &format!("extract c --out s {flags}"), 0);
    Extracted {
        tokens: rows(dir.path().join("s/tokens.csv")),
        left_out: rows(dir.path().join("s/left-out.csv")),
        features: fs::read(dir.path().join("s/rows.f16")).unwrap(),
        stderr,
    }
}

fn extract(name: &str, content: &str) -> Extracted {
    extract_at(&[(name, content.as_bytes())], 16_000, "")
}

fn refusal(files: &[(&str, &[u8])]) -> String {
    fails(folder_with(files, 16_000).path(), "extract c --out s", 1)
}

fn column<'a>(rows: &'a [HashMap<String, String>], name: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row[name].as_str()).collect()
}

#[test]
fn each_format_gives_the_tokens_of_its_twin_however_it_is_saved() {
    let twins = [false, true].map(|has_phones| extract("a.TextGrid", &twin(has_phones)));
    assert_eq!(column(&twins[1].tokens, "phones"), ["k ae", "f iy", "ih s"]);
    let master = format!("#!MLF!#\n\"*/a.rec\"\n{HTK_LEVELS}.\n");
    let seconds = "0.100000\t0.300000\tcat\n0.3\t0.55\tFüße\n0.7\t0.9\tit's\n";
    let retyped = format!(
        "Aligned in May\n\n{}",
        MFA_CSV.replacen("words,ann", "Words,Ann", 1)
    );
    let sentence = ("a.TXT", "0 16000 Cat, Füße, it's.\n");
    let cases: [(&[(&str, &str)], bool); 18] = [
        (&[("a.json", WHISPER), ("a.srt", "1\n"), sentence], false),
        (&[("a.json", WHISPERX)], false),
        (&[("a.wav.json", WHISPER)], false),
        (&[("a.json", MFA_JSON), ("a.lab", "cat Füße it's")], true),
        (&[("a.csv", MFA_CSV)], true),
        (&[("a.csv", &retyped)], true),
        (&[("a.eaf", &elan())], true),
        (&[("a.WRD", TIMIT), ("a.PHN", TIMIT_PHONES), sentence], true),
        (&[("a.wrd", TIMIT)], false),
        (&[("a.words", BUCKEYE), ("a.phones", BUCKEYE_PHONES)], true),
        (&[("a.words", BUCKEYE)], true),
        (&[("a.lab", HTK_WORDS)], false),
        (&[("a.rec", HTK_LEVELS)], true),
        (
            &[
                ("all.mlf", &master),
                ("words.mlf", "#!MLF!#\n\"*/a.lab\"\ncat\n.\n"),
            ],
            true,
        ),
        (&[("a.lab", seconds)], false),
        (&[("a.wrd", &twin(true)), ("a.ort", &twin(false))], true),
        (&[("a.TextGrid.txt", &twin(true))], true),
        (&[("a", &twin(true))], true),
    ];
    let savings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| {
            format!(
                "\u{feff}{}\r\n",
                text.replace("\r", "").replace('\n', "\r\n")
            )
            .into()
        },
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
    ];
    for (files, has_phones) in cases {
        for save in savings {
            let saved: Vec<_> = files.iter().map(|(_, text)| save(text)).collect();
            let saved = files
                .iter()
                .zip(&saved)
                .map(|(file, bytes)| (file.0, &bytes[..]));
            let mut found = extract_at(&saved.collect::<Vec<_>>(), 16_000, "");
            if files[0].0 == "a.csv" {
                assert!(
                    found
                        .tokens
                        .iter_mut()
                        .all(|row| row.remove("speaker").unwrap() == "ann")
                );
            }
            let twin = &twins[usize::from(has_phones)];
            assert_eq!(found.tokens, twin.tokens, "{files:?}");
            assert!(found.features == twin.features, "{files:?}");
        }
    }
}

#[test]
fn alignments_in_old_and_new_encodings_are_not_garbled() {
    let twin = twin(false);
    let formats = [
        ("a.TextGrid", &*twin),
        ("a.wrd", TIMIT),
        ("a.words", BUCKEYE),
    ];
    let others = [("a.json", MFA_JSON), ("a.csv", MFA_CSV), ("a.eaf", &elan())];
    for (name, text) in formats.into_iter().chain(others) {
        let latin: Vec<u8> = text.chars().map(|letter| letter as u8).collect();
        let stderr = refusal(&[(name, &latin)]);
        assert!(
            stderr.contains(name) && stderr.contains("--encoding"),
            "{stderr}"
        );
        for bytes in [&latin[..], text.as_bytes()] {
            let found = extract_at(&[(name, bytes)], 16_000, "--encoding windows-1252");
            assert_eq!(found.tokens[1]["word"], "Füße", "{name}");
        }
    }
}

#[test]
fn words_without_times_are_listed() {
    let found = extract("a.json", WHISPERX);
    assert_eq!(column(&found.left_out, "word"), ["2", "not", "heard"]);
    assert_eq!(column(&found.left_out, "reason"), ["not aligned"; 3]);

    let reference = |id: &str, parent: &str, value: &str| {
        format!(
            "<ANNOTATION><REF_ANNOTATION ANNOTATION_ID=\"{id}\" ANNOTATION_REF=\"{parent}\">\
             <ANNOTATION_VALUE>{value}</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>"
        )
    };
    let parts = [
        ("r1", "words0", "one"),
        ("r2", "words1", "two"),
        ("r3", "words1", "three"),
        ("r4", "r4", "loop"),
    ];
    let parts = parts
        .map(|(id, parent, value)| reference(id, parent, value))
        .concat();
    let tier =
        format!("<TIER TIER_ID=\"wd@A\" PARTICIPANT=\"Ann\">{parts}</TIER></ANNOTATION_DOCUMENT>");
    let file = elan()
        .replace("</ANNOTATION_DOCUMENT>", &tier)
        .replace("TIER_ID=\"words\"", "TIER_ID=\"ref@A\"");
    let found = extract("a.eaf", &file);
    let cells = ["word", "start", "end", "speaker"].map(|name| column(&found.tokens, name));
    assert_eq!(cells, [["one"], ["0.1"], ["0.3"], ["Ann"]]);
    assert_eq!(column(&found.left_out, "word"), ["two", "three", "loop"]);
    assert!(
        found
            .stderr
            .contains("not read: \"phones\" (1 file) and \"ref@A\"")
    );
}

#[test]
fn speakers_come_from_whisperx_and_the_aligners_table() {
    let diarised = WHISPERX.replace("\"text\"", "\"speaker\": \"S0\", \"text\"");
    let diarised = diarised.replace("\"Füße\",", "\"Füße\", \"speaker\": \"S1\",");
    let found = extract("a.json", &diarised);
    assert_eq!(column(&found.tokens, "speaker"), ["S0", "S1", "S0"]);
    let found = extract("a.csv", &MFA_CSV.replace("it's,words,ann", "it's,words,bo"));
    assert_eq!(
        column(&found.tokens, "tier"),
        ["ann - words", "ann - words", "bo - words"]
    );
    assert_eq!(column(&found.tokens, "phones"), ["k ae", "f iy", ""]);
}

#[test]
fn timit_labels_count_the_samples_that_their_phones_cover() {
    let halved = |text: &str| {
        let half = |field: &str| {
            field
                .parse()
                .map_or(field.into(), |n: u32| (n / 2).to_string())
        };
        let line = |line: &str| Vec::from_iter(line.split(' ').map(half)).join(" ") + "\n";
        text.lines().map(line).collect::<String>()
    };
    for (words, phones, rate) in [
        (TIMIT, TIMIT_PHONES, 8_000),
        (TIMIT, TIMIT_PHONES, 44_100),
        (&halved(TIMIT), &halved(TIMIT_PHONES), 8_000),
    ] {
        let files = [("a.wrd", words.as_bytes()), ("a.phn", phones.as_bytes())];
        let found = extract_at(&files, rate, "");
        assert_eq!(column(&found.tokens, "start"), ["0.1", "0.3", "0.7"]);
    }
    let found = extract_at(&[("a.wrd", halved(TIMIT).as_bytes())], 8_000, "");
    assert_eq!(found.tokens[0]["start"], "0.1");
    assert!(found.stderr.contains("the recording's own samples"));
}

#[test]
fn other_formats_are_named_with_the_way_to_convert_them() {
    for (name, content, words) in [
        (
            "a.par",
            "LHD: Partitur 1.3\n",
            ["BAS Partitur", "AnnotConv"],
        ),
        ("a.cha", "@UTF8\n@Begin\n", ["CHAT", "chat2praat"]),
        ("a.trs", "<?xml?><Trans>", ["Transcriber", "ELAN"]),
        (
            "a_annot.json",
            r#"{"levels": []}"#,
            ["emuDB", "export_TextGridCollection"],
        ),
        (
            "a.json",
            r#"{"text": "a", "segments": [{"text": "a"}]}"#,
            ["Whisper", "--word_timestamps"],
        ),
        ("a.json", r#"{"words": [{"case""#, ["JSON", "EOF"]),
        ("a.txt", "0.1\t0.3\tcat\n", ["Audacity", ".lab"]),
        (
            "a.lab",
            "#\n0.1 125 pau\n0.2 125 IH1\n0.3 125 t\n0.4 125 ax\n",
            ["phones", "align"],
        ),
        ("a.vtt", "WEBVTT\n", ["subtitles", "aligner"]),
        ("a.lab", "0 500000 x^x-sil+k=ae@x\n", ["HTS", "align"]),
        (
            "a.eaf",
            "<ANNOTATION_DOCUMENT><TIER>",
            ["not a whole ELAN file", "line 1"],
        ),
        ("a.wrd", "0 800 a\n800 cat\n", ["line 2", "a start, an end"]),
    ] {
        let stderr = refusal(&[(name, content.as_bytes())]);
        let is_named = stderr.contains(name) && words.iter().all(|word| stderr.contains(word));
        assert!(is_named, "{stderr}");
    }
}

#[test]
fn recordings_with_only_transcripts_lead_to_an_aligner() {
    let manual = include_str!("../../docs/corpora.md");
    for files in [
        &[("a.lab", &b"20 30 cats"[..])][..],
        &[("a.txt", b"cats")],
        &[],
    ] {
        let stderr = refusal(files);
        let commands = stderr.lines().filter_map(|line| line.strip_prefix("  "));
        let commands: Vec<&str> = commands.collect();
        assert!(
            commands.iter().any(|line| line.starts_with("mfa align")),
            "{stderr}"
        );
        assert!(commands.iter().any(|line| line.starts_with("whisperx")));
        let is_in_manual = |line: &&str| manual.contains(&line.replace("RECORDINGS", "recordings"));
        assert!(commands.iter().all(is_in_manual));
    }
}

#[test]
fn of_several_alignments_one_is_read_and_the_others_are_named() {
    let grid = twin(true);
    let files = [
        ("a.json", WHISPERX.as_bytes()),
        ("a.TextGrid", grid.as_bytes()),
    ];
    let found = extract_at(&files, 16_000, "");
    assert!(found.left_out.is_empty() && found.stderr.contains("these are not: a.json"));
}
