//! Further spaces, and meanings given apart from spellings.

use std::fs;
use std::path::Path;

use tempfile::TempDir;

use crate::support::words::{vector, vectors_file};
use crate::support::{column, fails, json, rows, run};

/// Imports `table` as the trigram store `name`.
pub fn store(folder: &Path, name: &str, table: &str) {
    fs::write(folder.join(format!("{name}.csv")), table).unwrap();
    run(
        folder,
        &format!("import {name}.csv --ngrams 3 --out {name}"),
    );
}

const FEW: &str = "--folds 2 --min-tokens 1 --backend cpu";

#[test]
fn a_further_space_scores_as_it_does_alone_on_the_words_that_all_spaces_have() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    let words: Vec<String> = (0..30).map(|n| format!("w{}", n * 37)).collect();
    let words = || words.iter().map(String::as_str);
    store(
        folder,
        "s",
        &format!(
            "word\n{}",
            words().map(|w| format!("{w}\n{w}\n")).collect::<String>()
        ),
    );
    fs::write(folder.join("a.txt"), vectors_file(words(), 7)).unwrap();
    let line = |word| {
        format!(
            "{word},{}\n",
            vector(&format!("other {word}"), 11)
                .iter()
                .map(f64::to_string)
                .collect::<Vec<_>>()
                .join(",")
        )
    };
    fs::write(
        folder.join("b.csv"),
        words().skip(1).map(line).collect::<String>(),
    )
    .unwrap();
    run(
        folder,
        &format!("evaluate s --vectors a.txt --space Mine=b.csv --out both {FEW}"),
    );
    run(
        folder,
        &format!("evaluate s --vectors b.csv --out alone {FEW}"),
    );

    let both = rows(folder.join("both/predictions.csv"));
    let alone = rows(folder.join("alone/predictions.csv"));
    assert_eq!((both.len(), alone.len()), (116, 58));
    for (with, alone) in both.iter().filter(|row| row["space"] == "Mine").zip(&alone) {
        for name in ["token", "fold", "predicted", "rank"] {
            assert_eq!(with[name], alone[name]);
        }
    }
    assert_eq!(
        column(folder.join("both/left-out.csv"), "reason"),
        ["no vector in the space Mine"; 2]
    );
    assert_eq!(
        fs::read(folder.join("both/spaces/Mine.npy")).unwrap(),
        fs::read(folder.join("alone/spaces/gold.npy")).unwrap()
    );
    let results = json(folder.join("both/results.json"));
    let top = |space: &str| results["spaces"][space]["test"]["top"][0].as_f64().unwrap();
    let difference = results["analysis"]["differences"][0]["difference"]
        .as_f64()
        .unwrap();
    assert!((difference - (top("Mine") - top("gold"))).abs() < 1e-12);

    for (flags, cause) in [
        ("", "--vectors"),
        ("--space b.csv", "NAME=FILE"),
        ("--space ../x=b.csv", "starts with a letter"),
        ("--space CCA=b.csv", "reserved"),
        ("--space x=b.csv --space X=a.txt", "twice"),
        ("--vectors a.txt --dimensions 9", "--simulate"),
        (
            "--simulate lexeme",
            "no column named `lexeme`; the choices are",
        ),
        ("--vectors a.txt --meaning sense", "no column named `sense`"),
        ("--vectors a.txt --base pl", "--lexicon"),
    ] {
        let message = fails(folder, &format!("evaluate s {flags} --out no {FEW}"), 2);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_meaning_column_parts_homographs_and_joins_synonyms() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    store(
        folder,
        "s",
        "word,sense\nbank,shore\nbank,lender\nbank,lendr\nsofa,\ncouch,sofa\ncat,NA\nnul,null\n",
    );
    fs::write(
        folder.join("v.txt"),
        vectors_file("bank shore lender sofa cat null".split(' '), 6),
    )
    .unwrap();
    run(
        folder,
        &format!("evaluate s --vectors v.txt --meaning Sense --out r {FEW}"),
    );
    assert_eq!(
        column(folder.join("r/words.csv"), "word"),
        ["cat", "lender", "null", "shore", "sofa"]
    );
    assert_eq!(
        column(folder.join("r/words.csv"), "spelling"),
        ["cat", "bank", "nul", "bank", "couch|sofa"]
    );
    assert_eq!(
        column(folder.join("r/left-out.csv"), "reason"),
        ["no vector"]
    );

    let predictions = folder.join("r/predictions.csv");
    assert_eq!(
        column(&predictions, "word")[..4],
        ["cat", "lender", "null", "shore"]
    );
    assert_eq!(
        column(&predictions, "spelling")[..4],
        ["cat", "bank", "nul", "bank"]
    );
}
