//! `sonolex import` of n-grams and matrices, and the other commands on such stores.

mod ngrams;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use sonolex::Store;

use crate::support::sounds::{babble, write_wav};
use crate::support::{fails, rows, run, write_npy};

/// A folder with these text files.
fn with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn open(folder: &Path, name: &str) -> Store {
    Store::open(folder.join(name)).unwrap()
}

fn values(store: &Store, token: usize) -> Vec<f64> {
    store.row(token).unwrap()
}

/// Each token's cues, joined by `|`, by its id.
fn cues(store: &Store) -> BTreeMap<String, String> {
    let of = |token| {
        let present = store
            .cues()
            .iter()
            .zip(values(store, token))
            .filter(|&(_, x)| x == 1.0);
        Vec::from_iter(present.map(|(cue, _)| cue.as_str())).join("|")
    };
    let tokens = store.tokens().enumerate();
    tokens.map(|(index, token)| (token.id, of(index))).collect()
}

fn same_after_export(folder: &Path, name: &str) {
    run(folder, &format!("export {name} --dense --out x --force"));
    run(folder, "import x --out back --force");
    let store = open(folder, name);
    let back = open(folder, "back");
    assert_eq!(store.forms(), back.forms());
    assert!(store.tokens().eq(back.tokens()));
    assert_eq!(store.left_out(), back.left_out());
    assert!((0..store.tokens().len()).all(|token| values(&store, token) == values(&back, token)));
    let bytes = |name| fs::read(folder.join(name)).unwrap();
    assert!(bytes("x/C.npy") == bytes("x/chunks.npy"));
}

#[test]
fn ids_do_not_depend_on_the_order_of_rows_or_columns() {
    let folder = with(&[
        (
            "a.csv",
            "\"\",Form,case,count\n1,rosae,gen,1\n2,rosa,NA,3\n3,rosae,dat,2\n",
        ),
        (
            "b.csv",
            "\"\",count,Form,case\n1,2,rosae,dat\n2,1,rosae,gen\n3,3,rosa,NA\n",
        ),
    ]);
    let folder = folder.path();
    for name in ["a", "b"] {
        run(
            folder,
            &format!("import {name}.csv --ngrams 3 --column Form --out {name}"),
        );
        let mut found = rows(folder.join(name).join("tokens.csv"));
        found.sort_by_key(|row| row["token"].clone());
        let found = found
            .iter()
            .map(|row| ["token", "word", "case"].map(|c| &*row[c]).join(" "));
        assert!(found.eq(["rosa rosa NA", "rosae#1 rosae dat", "rosae#2 rosae gen"]));
    }
}

#[test]
fn other_forms_get_the_tokens_that_extract_gives() {
    let table = "file,word,start,end,channel,phones\n./a.wav,cat,0.30000000000000004,0.5,1,K AE T\n\
                 a.wav,sil,0.2,0.3,,\na.wav,Dog,0,0.2,,D AO G\n";
    let lexicon = "word,phones\ndog,d ɔ g\ndog,d ɑ g\ncat,k æ t\n";
    let folder = with(&[("t.csv", table), ("lexicon.csv", lexicon)]);
    let folder = folder.path();
    write_wav(folder.join("a.wav"), 16_000, &[&babble(1, 8_000)]);
    write_npy(folder.join("two.npy"), "|u1", false, "2, 1", &[1, 2]);
    write_npy(folder.join("three.npy"), "|u1", false, "3, 1", &[1, 2, 3]);
    run(folder, "extract t.csv --out speech");
    let ids = |name| {
        let store = open(folder, name);
        let ids: BTreeSet<_> = store.tokens().map(|t| t.id).collect();
        (ids, store.left_out()[0].token.clone())
    };
    for line in [
        "t.csv --ngrams 3",
        "three.npy --tokens t.csv",
        "two.npy --tokens speech",
        "speech --ngrams 3 --column phones",
    ] {
        run(folder, &format!("import {line} --out s --force"));
        assert_eq!(ids("s"), ids("speech"), "{line}");
    }
    assert_eq!(cues(&open(folder, "s"))["a.wav:0"], "# D AO|AO G #|D AO G");
    let notes = fails(
        folder,
        "import speech --ngrams 3 --lexicon lexicon.csv --out s --force",
        0,
    );
    assert_eq!(cues(&open(folder, "s"))["a.wav:0"], "# d ɑ|d ɑ g|ɑ g #");
    assert!(notes.contains("several `phones` for 1"), "{notes}");
    run(
        folder,
        "import two.npy --tokens speech/tokens.csv --out s --force",
    );
    let labels = |name| {
        rows(folder.join(name).join("tokens.csv"))
            .into_iter()
            .map(|mut row| {
                row.remove("chunks");
                row
            })
    };
    assert!(labels("s").eq(labels("speech")));
}

#[test]
fn a_label_with_a_line_break_comes_back() {
    let folder = with(&[("t.csv", "token,word,chunks\n1,\"two\nlines\",1\n")]);
    let folder = folder.path();
    write_npy(folder.join("m.npy"), "|u1", false, "1, 1", &[1]);
    run(folder, "import m.npy --tokens t.csv --out s");
    assert_eq!(
        open(folder, "s").tokens().next().unwrap().word,
        "two\nlines"
    );
    same_after_export(folder, "s");
}

#[test]
fn mistakes_get_their_remedy() {
    let folder = with(&[
        ("t.csv", "word,phones\nab,ab\ncd,cd\n"),
        ("twice.csv", "word,token\na,1\nb,1\n"),
        ("list.txt", "cat\ndog\n"),
        ("m.npz", "PK\x03\x04"),
    ]);
    let folder = folder.path();
    fs::write(folder.join("m.pkl"), b"\x80\x04").unwrap();
    for (name, kind, shape) in [
        ("flat", "|u1", "6,"),
        ("cube", "|u1", "2, 3, 1"),
        ("tall", "|u1", "3, 2"),
        ("long", "|u1", "6, 1"),
        ("objects", "|O", "2, 3"),
        ("ragged", "|O", "2,"),
        ("empty", "|u1", "2, 0"),
    ] {
        write_npy(
            folder.join(format!("{name}.npy")),
            kind,
            false,
            shape,
            &[0; 6],
        );
    }
    for (line, status, remedy) in [
        ("flat.npy --tokens t.csv", 1, "reshape(-1, 1)"),
        ("cube.npy --tokens t.csv", 1, "mean(axis=1)"),
        ("tall.npy --tokens t.csv", 1, "transposed"),
        ("long.npy --tokens t.csv", 1, "t.csv has 2 tokens"),
        ("objects.npy --tokens t.csv", 1, "astype"),
        ("ragged.npy --tokens t.csv", 1, "differ in length"),
        ("empty.npy --tokens t.csv", 1, "at least one column"),
        ("m.npz --tokens t.csv", 1, "archive"),
        ("m.pkl --tokens t.csv", 1, "pickle"),
        ("tall.npy", 2, "--tokens TABLE"),
        ("t.csv", 2, "--ngrams N"),
        ("t.csv --column word", 2, "--ngrams"),
        ("tall.npy --tokens t.csv --separator -", 2, "--separator"),
        ("t.csv t.csv --ngrams 3", 2, "one at a time"),
        ("t.csv --ngrams 5", 1, "lower --ngrams"),
        ("t.csv --ngrams 3 --column phones", 1, "--separator="),
        (
            "twice.csv --ngrams 3",
            1,
            "line 3: the token \"1\" is also on line 2",
        ),
        ("list.txt --ngrams 3", 1, "needs a header row"),
    ] {
        let stderr = fails(folder, &format!("import {line} --out s"), status);
        assert!(
            stderr.contains(remedy) && !folder.join("s").exists(),
            "{line}: {stderr}"
        );
    }
    run(
        folder,
        "import t.csv --ngrams 3 --column phones --separator= --out s",
    );
    assert_eq!(cues(&open(folder, "s"))["ab"], "#ab|ab#");
}
