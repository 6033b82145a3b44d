//! `--learner deep`, on data where the truth is planted and where there is none.

use super::*;
use crate::support::{fails, json, page, run};

const TOKENS: usize = 600;
const NETWORK: &str = "--learner deep --layers 64 --rate 0.01";

/// The rows of tokens of 4 words. If they are `linked`, a word's own column is far from 0 on either
/// side, which no linear mapping can use.
fn forms(folder: &Path, linked: bool) -> Mat<f64> {
    linear_job(folder, (TOKENS, 1), 4);
    let mut c = normals(TOKENS, 20, "noise") * 0.3;
    for token in (0..TOKENS).filter(|_| linked) {
        c[(token, token % 4)] += if token / 4 % 2 == 0 { 2.0 } else { -2.0 };
    }
    c
}

fn import(folder: &Path, linked: bool) {
    let c = forms(folder, linked);
    import_rows(folder, "store", &c, &Vec::from_iter(0..TOKENS), 4);
}

fn evaluate(folder: &Path, flags: &str) -> serde_json::Value {
    let line = "evaluate store --vectors vectors.bin --fold-column part --out out --force";
    run(folder, &format!("{line} {flags}"));
    json(folder.join("out/results.json"))
}

fn top1(results: &serde_json::Value) -> f64 {
    results["spaces"]["gold"]["test"]["top"][0]
        .as_f64()
        .unwrap()
}

#[test]
fn a_network_finds_a_link_that_the_ridge_cannot_whatever_the_threads() {
    let dir = tempfile::tempdir().unwrap();
    import(dir.path(), true);
    assert!(top1(&evaluate(dir.path(), "")) < 0.4);
    let predictions = [1, 3].map(|threads| {
        let results = evaluate(
            dir.path(),
            &format!("{NETWORK} --epochs 20 --threads {threads}"),
        );
        assert!(top1(&results) > 0.95);
        crate::support::column(dir.path().join("out/predictions.csv"), "predicted")
    });
    assert_eq!(predictions[0], predictions[1]);
    let page = page(&dir.path().join("out"));
    assert!(page.contains("Learning curves") && page.contains("1 hidden layer of 64"));
}

#[test]
fn the_epoch_is_that_of_the_lowest_loss_on_tokens_that_are_not_scored() {
    let dir = tempfile::tempdir().unwrap();
    import(dir.path(), false);
    let results = evaluate(dir.path(), &format!("{NETWORK} --patience 5"));
    assert!(top1(&results) < 0.33);
    let history = &results["folds"][0]["learning"]["gold"];
    let curve = history["curve"].as_array().unwrap().iter();
    let losses = Vec::from_iter(curve.filter_map(|at| at["set_aside_loss"].as_f64()));
    let kept = history["epoch"].as_u64().unwrap() as usize;
    assert_eq!(losses.len(), kept + 5);
    assert!(losses.iter().all(|&loss| loss >= losses[kept - 1]));
    assert_eq!(history["set_aside"], 40);

    // The network has the same weights whatever the held-out tokens sound like.
    let mut c = normals(TOKENS, 20, "noise") * 0.3;
    (0..TOKENS)
        .filter(|t| t / 4 % 3 == 0)
        .for_each(|t| c[(t, 0)] += 9.0);
    import_rows(dir.path(), "store", &c, &Vec::from_iter(0..TOKENS), 4);
    let again = evaluate(dir.path(), &format!("{NETWORK} --patience 5"));
    let curve = again["folds"][0]["learning"]["gold"]["curve"]
        .as_array()
        .unwrap();
    assert!(
        curve
            .iter()
            .filter_map(|at| at["set_aside_loss"].as_f64())
            .eq(losses)
    );

    let line = "evaluate store --vectors vectors.bin --learner deep --out other";
    for flags in ["--folds 1 --patience 3", "--leave-one-out", "--layers 5,0"] {
        fails(dir.path(), &format!("{line} {flags}"), 2);
    }
}

#[test]
fn the_frequency_informed_network_makes_one_pass_through_all_events() {
    let dir = tempfile::tempdir().unwrap();
    import(dir.path(), true);
    let results = evaluate(dir.path(), &format!("{NETWORK} --weight frequency"));
    let history = &results["folds"][0]["learning"]["gold"];
    let events: usize = (0..TOKENS)
        .filter(|t| t / 4 % 3 != 0)
        .map(|t| 1 + t % 7)
        .sum();
    assert_eq!(
        history["curve"].as_array().unwrap().last().unwrap()["events"],
        events
    );
    assert_eq!(history["set_aside"], 0);
}

#[test]
fn a_network_produces_words_that_are_too_many_for_a_linear_g() {
    let dir = tempfile::tempdir().unwrap();
    let folder = dir.path();
    let words = super::trigrams::pseudowords(150, &['a', 'e', 'k', 't', 's', 'u']);
    write_vectors(&folder.join("vectors.bin"), &words, 5);
    fs::write(
        folder.join("words.csv"),
        format!("word\n{}\n", words.join("\n")),
    )
    .unwrap();
    run(folder, "import words.csv --ngrams 3 --out store");
    let produce = |flags: &str| {
        let line = "produce store --vectors vectors.bin --budget 2000 --out out --force";
        run(folder, &format!("{line} {flags}"));
        json(folder.join("out/results.json"))["production"]["gold"].take()
    };
    let accuracy = |flags: &str| produce(flags)["train"]["accuracy"].as_f64().unwrap();
    let deep = accuracy(&format!("{NETWORK} --epochs 200"));
    assert!(page(&folder.join("out")).contains("binary cross-entropy"));
    assert!(deep > 0.9 && deep > accuracy("") + 0.05, "{deep}");

    let held_out = produce(&format!("{NETWORK} --epochs 3 --folds 2"));
    assert_eq!(held_out["train"]["tokens"], 134);
    assert_eq!(held_out["test"]["tokens"], 150);
}

#[test]
fn a_word_is_not_lost_by_setting_its_only_token_aside() {
    let dir = tempfile::tempdir().unwrap();
    let folder = dir.path();
    let words = super::trigrams::pseudowords(40, &['a', 'e', 'k', 'm', 's', 't', 'u']);
    write_vectors(&folder.join("vectors.bin"), &words, 30);
    let table = format!("word\n{}\n", words.join("\n"));
    fs::write(folder.join("words.csv"), &table).unwrap();
    fs::write(
        folder.join("tokens.csv"),
        table + &format!("{}\n", words[0]).repeat(60),
    )
    .unwrap();
    run(folder, "import tokens.csv --ngrams 3 --out store");
    let learning = "--set-aside 0.3 --epochs 300 --patience 300";
    run(
        folder,
        &format!("fit store --vectors vectors.bin {NETWORK} {learning} --out model"),
    );
    run(folder, "predict model words.csv --out out");
    let top = &json(folder.join("out/results.json"))["spaces"]["gold"]["top"];
    assert!(top[0].as_f64().unwrap() > 0.9, "{top}");
}

#[test]
fn a_network_learns_the_same_whatever_the_units_of_the_columns() {
    let dir = tempfile::tempdir().unwrap();
    let folder = dir.path();
    let [plain, skewed] = [false, true].map(|is_skewed| {
        let mut c = forms(folder, true);
        for column in (0..c.ncols()).filter(|_| is_skewed) {
            let unit = 4_f64.powi(column as i32 % 5 - 2);
            let values = c.col_mut(column).iter_mut();
            values.for_each(|value| *value = unit * (*value - 200.0));
        }
        import_rows(folder, "store", &c, &Vec::from_iter(0..TOKENS), 4);
        top1(&evaluate(folder, &format!("{NETWORK} --epochs 20")))
    });
    assert!(
        plain > 0.95 && (plain - skewed).abs() < 0.02,
        "{plain} {skewed}"
    );
    assert!(page(&folder.join("out")).contains("were standardised"));
}
