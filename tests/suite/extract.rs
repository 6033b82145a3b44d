//! `sonolex extract`, through the real binary.

use std::fs;
use std::path::Path;

use sonolex::Store;

use crate::support::sounds::{babble, features, row, textgrid, write_wav};
use crate::support::{cells, fails, rows, run};

fn open(folder: &Path, name: &str) -> Store {
    Store::open(folder.join(name)).unwrap()
}

/// Three recordings, the first with enough tokens to be split, and the rows of their table.
fn three_recordings(folder: &Path) -> Vec<String> {
    let mut lines = Vec::new();
    for (seed, (file, tokens)) in [("a.wav", 600), ("b.wav", 3), ("c.wav", 40)]
        .into_iter()
        .enumerate()
    {
        write_wav(
            folder.join(file),
            22_050,
            &[&babble(seed as u64, 441 * tokens + 4410)],
        );
        let line = |i| {
            format!(
                "{file},w{},{},{}\n",
                i % 7,
                i as f64 / 50.0,
                i as f64 / 50.0 + 0.15
            )
        };
        lines.extend((0..tokens).map(line));
    }
    fs::write(
        folder.join("t.csv"),
        format!("file,word,start,end\n{}", lines.concat()),
    )
    .unwrap();
    lines
}

#[test]
fn a_table_gives_the_features_of_its_spans_and_lists_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let sound = babble(1, 64_000);
    write_wav(folder.join("in/a.wav"), 16_000, &[&sound]);
    write_wav(folder.join("cafe\u{301}.wav"), 16_000, &[&sound[..5000]]);
    write_wav(folder.join("zero.wav"), 44_100, &[&[0.0; 9000]]);
    write_wav(folder.join("nan.wav"), 16_000, &[&[f32::NAN; 900]]);
    fs::write(folder.join("bad.wav"), b"RIFF\0\0\0\0WAVEfmt ").unwrap();
    let table = "File;Word;Start;End;Speaker;chunks\n.\\in\\a.wav;NA;0,5;0,9;ann;x\ncafé.wav;whole\n\
                 in/a.wav;last;3,5;4,01\nin/a.wav;late;3,9;4,5\nin/a.wav;back;2;1\nin/a.wav;early;-1;1\n\
                 in/a.wav;brief;1;1,001\nin/a.wav;long;0;3,1\nin/a.wav;untimed\nin/a.wav;sp;2;3\n\
                 zero.wav;silent\nnan.wav;nan\nbad.wav;broken\ngone.wav;gone\n";
    fs::write(folder.join("t.csv"), table).unwrap();
    let stderr = fails(folder, "extract t.csv --out s", 0);
    assert!(stderr.contains("missing recording: 1, gone.wav") && stderr.contains("t.csv, line"));
    let store = open(folder, "s");
    assert_eq!(
        store.columns(),
        ["file", "start", "end", "speaker", "user_chunks"]
    );
    assert_eq!(cells(&store, 0), ["café.wav", "0", "0.3125", "", ""]);
    assert_eq!(cells(&store, 1), ["in/a.wav", "0.5", "0.9", "ann", "x"]);
    assert_eq!(row(&store, "café.wav"), features(&sound[..5000]));
    assert_eq!(row(&store, "in/a.wav:0.5"), features(&sound[8000..14_400]));
    assert_eq!(row(&store, "in/a.wav:3.5"), features(&sound[56_000..]));
    let listed = rows(folder.join("s/left-out.csv"));
    let mut listed: Vec<_> = listed
        .iter()
        .map(|row| format!("{}: {}", row["word"], row["reason"]))
        .collect();
    listed.sort();
    assert_eq!(
        listed,
        [
            "back: bad time span",
            "brief: too short",
            "broken: damaged recording",
            "early: bad time span",
            "gone: missing recording",
            "late: past the end of the recording",
            "long: too long",
            "nan: damaged recording",
            "silent: silent",
            "sp: not a word",
            "untimed: bad time span",
        ]
    );
    run(folder, "extract t.csv --out s --force --max-seconds 3.2");
    assert_eq!(open(folder, "s").tokens().len(), 4);
}

#[test]
fn hopeless_input_fails_with_its_cause_and_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    for (table, flags, status, message) in [
        (
            "file,word\ngone.wav,a",
            "",
            1,
            "no usable token; all are left out:\n  missing recording",
        ),
        ("file,word,start,dur\na.wav,a,1,1", "", 1, "needs both"),
        ("file,word,start,stop\na.wav,a,1,2", "", 1, "needs both"),
        (
            "token,file,word,onset,offset\nx,a.wav,a,0,1\ny,a.wav,b,1,2",
            "",
            1,
            "need columns named `start` and `end`",
        ),
        ("file,word,tmin\na.wav,a,1", "", 1, "are among `tmin`"),
        ("file,word\n", "", 1, "it lists no words"),
        (
            "file,word\na.wav,a\na.wav,b",
            "",
            1,
            "line 3: the file \"a.wav\" is also on line 2",
        ),
        (
            "file,word,token\na.wav,a,1\nb.wav,b,1",
            "",
            1,
            "also on line 2",
        ),
        (
            "file,word,start,end\na.wav,a,soon",
            "",
            1,
            "line 2: \"soon\"",
        ),
        (
            "file,word,channel\na.wav,a,0",
            "",
            1,
            "count channels from 1",
        ),
        (
            "file,word\na.wav,a",
            "--tier words",
            2,
            "--tier has no effect",
        ),
        ("file,word\na.wav,a", "--seed 2", 2, "--seed has no effect"),
        (
            "file,word\na.wav,a",
            "--as-published --sampling even",
            2,
            "random sampling",
        ),
        ("file,word\na.wav,a", "--channel ann=1", 2, "has no token"),
        ("file,word\na.wav,a", "--shard 0/2", 2, "from 1 to N"),
    ] {
        fs::write(folder.join("tokens.csv"), table).unwrap();
        let stderr = fails(
            folder,
            &format!("extract tokens.csv --out s {flags}"),
            status,
        );
        assert!(stderr.contains(message), "{stderr}");
        assert!(!folder.join("s").exists());
    }
    assert!(fails(folder, "extract absent.csv --out s", 1).contains("cannot read absent.csv"));
    assert!(fails(folder, "extract . --out s", 1).contains("tokens.csv"));
}

#[test]
fn threads_row_order_and_shards_change_no_row() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let mut lines = three_recordings(folder);
    run(folder, "extract t.csv --as-published --threads 1 --out one");
    run(
        folder,
        "extract t.csv --sampling random --seed 2 --out reseeded",
    );
    lines.reverse();
    fs::write(
        folder.join("r.csv"),
        format!("file,word,start,end\n{}", lines.concat()),
    )
    .unwrap();
    run(
        folder,
        "extract r.csv --sampling random --threads 5 --out five",
    );
    for file in ["rows.f16", "tokens.csv"] {
        let bytes = |store: &str| fs::read(folder.join(store).join(file)).unwrap();
        assert!(bytes("one") == bytes("five"));
        assert_eq!(bytes("one") == bytes("reseeded"), file == "tokens.csv");
    }
    for shard in 1..=4 {
        run(
            folder,
            &format!("extract t.csv --as-published --shard {shard}/4 --out s{shard}"),
        );
    }
    run(
        folder,
        "extract t.csv --as-published --shard 2/4 --max-seconds 1 --out other",
    );
    let join =
        |names: &[&str]| Store::open_all(&names.iter().map(|n| folder.join(n)).collect::<Vec<_>>());
    let whole = open(folder, "one");
    let joined = join(&["s4", "s2", "s3", "s1"]).unwrap();
    assert_eq!((whole.tokens().len(), joined.tokens().len()), (643, 643));
    assert!(
        whole
            .tokens()
            .all(|t| row(&whole, &t.id) == row(&joined, &t.id))
    );
    for (names, message) in [
        (
            &["s1", "s2", "s4"][..],
            "shard 3/4 of this corpus is missing",
        ),
        (&["s1", "s2", "s3", "s4", "s2"], "shard 2/4 is repeated"),
        (&["s1", "other", "s3", "s4"], "do not match"),
    ] {
        let error = join(names).err().unwrap().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn speakers_on_separate_channels_are_never_mixed_unasked() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let left = babble(1, 8000);
    let right = babble(2, 8000);
    let grid = textgrid(&[
        ("A - words", &[(0.0, 0.5, "yes")]),
        ("B - words", &[(0.0, 0.5, "no")]),
    ]);
    write_wav(folder.join("audio/s1/a.wav"), 16_000, &[&left, &right]);
    fs::create_dir_all(folder.join("grids/s1")).unwrap();
    fs::write(folder.join("grids/s1/a.TextGrid"), grid).unwrap();
    let extract = "extract audio --alignments grids --out s --force";
    assert!(fails(folder, extract, 1).contains("--channel SPEAKER=1"));
    let mean: Vec<f32> = left
        .iter()
        .zip(&right)
        .map(|(a, b)| (a + b) / 2.0)
        .collect();
    for (flags, id, sound) in [
        (
            "--channel A=2 --channel B=1",
            "s1/a.wav:c1:B - words:0",
            &left,
        ),
        (
            "--channel by-tier --tier 2",
            "s1/a.wav:c2:B - words:0",
            &right,
        ),
        ("--channel mix", "s1/a.wav:B - words:0", &mean),
    ] {
        run(folder, &format!("{extract} {flags}"));
        assert_eq!(row(&open(folder, "s"), id), features(sound));
    }
    assert!(fails(folder, &format!("{extract} --tier 1 --tier Bee"), 2).contains("Bee"));
    assert!(fails(folder, &format!("{extract} --channel 3"), 1).contains("no such channel"));
    write_wav(folder.join("audio/s1/a.wav"), 16_000, &[&left, &left]);
    assert!(run(folder, extract).contains("2 tokens"));
}
