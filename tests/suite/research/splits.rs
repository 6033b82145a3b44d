//! Splits other than stratified folds.

use std::collections::BTreeSet;

use super::*;
use crate::support::oracle::{self, Oracle};
use crate::support::{fails, json, rows, run};

const EVALUATE: &str = "evaluate store --vectors vectors.txt --backend cpu --out out --force";

/// A small corpus whose column `group` has these cells.
fn corpus(cell: impl Fn(usize) -> String) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    let mut tokens = oracle::corpus(&[200]);
    for (index, (token, _)) in tokens.iter_mut().enumerate() {
        token.cells = vec![cell(index)];
    }
    oracle::write_store(&dir.path().join("store"), "group", &tokens);
    oracle::write_meanings(dir.path());
    dir
}

/// Runs a split, holds its gold predictions to fits that saw no token of their fold, and returns them.
fn assert_out_of_fold(folder: &Path, flags: &str) -> Vec<Row> {
    run(folder, &format!("{EVALUATE} --lexicon lexicon.csv {flags}"));
    let mut found = rows(folder.join("out/predictions.csv"));
    found.retain(|said| said["space"] == "gold");
    let store = sonolex::Store::open(folder.join("store")).unwrap();
    let tokens = Vec::from_iter(store.tokens());
    let said = |token: usize| found.iter().find(|said| said["token"] == tokens[token].id);
    let never = json(folder.join("out/results.json"))["settings"]["folds"]
        .as_u64()
        .unwrap() as u32;
    let fold = |token| said(token).map_or(never, |said| number(said, "fold") as u32 - 1);
    let fold_of: Vec<u32> = (0..tokens.len()).map(fold).collect();
    let listed = crate::support::column(folder.join("out/words.csv"), "word");
    let place =
        |token: &sonolex::Token| listed.iter().position(|word| *word == token.word).unwrap();
    let words: Vec<usize> = tokens.iter().map(place).collect();
    let forms = Vec::from_iter((0..tokens.len()).map(|token| store.row(token).unwrap()));
    let gold = crate::exchange::load(folder.join("out/spaces/gold.npy")).1;
    let oracle = Oracle::new(&forms, vec![gold], &fold_of);
    for fold in 0..never {
        let fit = &oracle.fit(fold as usize, 300.0, &words)[0];
        let held = (0..words.len()).filter(|&token| fold_of[token] == fold);
        let pairs = held.map(|t| {
            (
                number(said(t).unwrap(), "target_correlation"),
                fit[t].correlation,
            )
        });
        assert_close(pairs, 1e-4, flags);
    }
    found
}

/// The distinct pairs of cells in two columns.
fn pairs(found: &[Row], a: &str, b: &str) -> Vec<(String, String)> {
    let pairs: BTreeSet<_> = found
        .iter()
        .map(|row| (row[a].clone(), row[b].clone()))
        .collect();
    pairs.into_iter().collect()
}

#[test]
fn a_value_is_never_on_both_sides() {
    let dir = corpus(|token| ["10", "NA", "9", "ann", "ann"][token % 5].into());
    let found = assert_out_of_fold(dir.path(), "--hold-out Group");
    let expected = [("1", "9"), ("2", "10"), ("3", "ann"), ("4", "NA")];
    assert_eq!(
        pairs(&found, "fold", "group"),
        expected.map(|(a, b)| (a.into(), b.into()))
    );
    assert_eq!(
        json(dir.path().join("out/results.json"))["folds"][2]["name"],
        "ann"
    );

    let dealt = assert_out_of_fold(dir.path(), "--hold-out lemma --folds 3");
    let lemma = |row: &Row| {
        (
            row["word"].trim_end_matches('s').to_owned(),
            row["fold"].clone(),
        )
    };
    assert_eq!(
        dealt.iter().map(lemma).collect::<BTreeSet<_>>().len(),
        oracle::LEMMAS
    );
    assert_eq!(dealt.len(), 201);
}

#[test]
fn plurals_are_held_out_whole_while_singulars_stay() {
    let dir = corpus(|_| "one".into());
    let found = assert_out_of_fold(dir.path(), "--hold-out-inflected --folds 4");
    let plurals = oracle::corpus(&[200])
        .into_iter()
        .filter(|(token, _)| token.word.ends_with('s'));
    assert_eq!(found.len(), plurals.count());
    assert!(found.iter().all(|said| said["word"].ends_with('s')));
    assert_eq!(pairs(&found, "word", "fold").len(), oracle::LEMMAS);
    assert_eq!(
        rows(dir.path().join("out/words.csv")).len(),
        2 * oracle::LEMMAS
    );
}

#[test]
fn a_fold_column_is_read_as_people_write_it() {
    let dir = corpus(|token| ["1", "Train", "2.0", "1.0", "train", "2"][token % 6].into());
    let found = assert_out_of_fold(dir.path(), "--fold-column group");
    assert_eq!(found.len(), 134);
    assert!(
        found
            .iter()
            .all(|said| number(said, "fold") == number(said, "group"))
    );

    let gaps = corpus(|token| ["1", "2", "NA", ""][token % 4].into());
    run(gaps.path(), &format!("{EVALUATE} --fold-column group"));
    let left_out = rows(gaps.path().join("out/left-out.csv"));
    assert_eq!(left_out.len(), 100);
    assert!(
        left_out
            .iter()
            .all(|token| token["reason"] == "no value in `group`")
    );
}

#[test]
fn splits_and_weights_that_cannot_work_say_why() {
    let dir = corpus(|_| "train".into());
    for (flags, status, message) in [
        ("--hold-out speaker", 2, "the choices are: word, group"),
        ("--hold-out group", 1, "one value of `group`"),
        (
            "--hold-out word --folds 31",
            1,
            "30 values of `word` cannot fill 31 folds",
        ),
        ("--fold-column group", 1, "marks every token `train`"),
        ("--fold-column group --folds 3", 2, "cannot be used with"),
        (
            "--hold-out group --fold-column group",
            2,
            "cannot be used with",
        ),
        ("--hold-out-inflected", 2, "--lexicon"),
        ("--folds 1 --test-only", 2, "--test-only has no effect"),
        ("--weight group", 1, "is not a number"),
        ("--ridge best", 2, "`auto` or a number"),
    ] {
        let said = fails(dir.path(), &format!("{EVALUATE} {flags}"), status);
        assert!(said.contains(message), "{flags}: {said}");
    }
    let weighted = |cells: [&str; 3]| corpus(|token| cells[token % 3].into());
    let line = format!("{EVALUATE} --weight group --folds 2");
    for cells in [["12", "1,234", "7"], ["12", "1.234", "7"]] {
        assert!(fails(weighted(cells).path(), &line, 1).contains("thousands separator"));
    }
    assert!(fails(weighted(["0"; 3]).path(), &line, 1).contains("have weight 0"));
    let predictions = |cells| {
        let dir = weighted(cells);
        run(dir.path(), &line);
        rows(dir.path().join("out/predictions.csv"))
            .iter()
            .map(|r| number(r, "target_correlation"))
            .collect::<Vec<_>>()
    };
    let both = predictions(["0,5", "1,250", "4"])
        .into_iter()
        .zip(predictions(["0.5", "1.25", "4"]));
    assert_close(both, 1e-6, "decimal commas");
}
