//! The `evaluate` command, and the store that it reads.

use std::fs;

use crate::support::oracle;
use crate::support::{data, fails, json, rows, run};

const EVALUATE: &str = "evaluate store --vectors vectors.txt --backend cpu --out out";

/// A folder with a store, whose column `rank` clashes with an output column, and meanings.
fn folder() -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    let mut tokens = oracle::corpus(&[300, 40]);
    tokens[0].0.word = "unheard-of".into();
    tokens[1].0.word = "w40".into();
    oracle::write_store(&dir.path().join("store"), "rank", &tokens);
    oracle::write_meanings(dir.path());
    dir
}

#[test]
fn the_files_agree_with_each_other_and_account_for_every_token() {
    let dir = folder();
    let printed = run(
        dir.path(),
        &format!("{EVALUATE} --lexicon lexicon.csv --folds 3 --ridge 0"),
    );
    assert!(
        printed.contains("fracss") && printed.contains("report.html"),
        "{printed}"
    );
    let out = dir.path().join("out");
    let results = json(out.join("results.json"));
    assert_eq!(
        (&results["settings"]["ridge"], &results["counts"]["tokens"]),
        (&0.0.into(), &339.into())
    );
    let left_out = rows(out.join("left-out.csv"));
    assert_eq!(
        left_out.iter().map(|row| &row["token"]).collect::<Vec<_>>(),
        ["t0", "t1"]
    );
    assert_eq!(left_out[1]["reason"], "too few tokens");

    let predictions = rows(out.join("predictions.csv"));
    let words = rows(out.join("words.csv"));
    assert_eq!(
        (predictions.len(), &results["counts"]["words"]),
        (3 * 339, &words.len().into())
    );
    assert!(
        predictions
            .iter()
            .all(|row| row["user_rank"].starts_with('s'))
    );
    for space in ["gold", "cca", "fracss"] {
        let vectors =
            npyz::NpyFile::new(fs::File::open(out.join(format!("spaces/{space}.npy"))).unwrap())
                .unwrap();
        assert_eq!(
            vectors.shape(),
            [words.len() as u64, oracle::DIMENSIONS as u64]
        );
        let top_two = |folds: &[&str]| {
            let held: Vec<_> = predictions
                .iter()
                .filter(|row| row["space"] == space && folds.contains(&&*row["fold"]))
                .collect();
            held.iter()
                .filter(|row| ["1", "2"].contains(&&*row["rank"]))
                .count() as f64
                / held.len() as f64
        };
        let reported = results["spaces"][space]["test"]["top"][1].as_f64().unwrap();
        assert!((reported - top_two(&["1", "2", "3"])).abs() < 1e-12);
        assert_eq!(
            results["spaces"][space]["folds"][2]["test"]["top"][1],
            top_two(&["3"])
        );
    }
}

#[test]
fn a_run_that_cannot_work_says_why_and_writes_nothing() {
    let dir = folder();
    fs::write(dir.path().join("other.txt"), "cat 1 2 4\ndog 3 2 1\n").unwrap();
    for (line, status, message) in [
        (
            format!("{EVALUATE} --min-tokens 1000"),
            1,
            "Lower --min-tokens",
        ),
        (format!("{EVALUATE} --as-published"), 2, "extract it again"),
        (format!("{EVALUATE} --ridge -1"), 2, "from 0 to"),
        (format!("{EVALUATE} --folds 0"), 2, "--folds"),
        (
            format!("{EVALUATE} --folds 900 --min-tokens 2"),
            1,
            "lower --folds",
        ),
        (format!("{EVALUATE} --memory 1M"), 1, "raise --memory"),
        (EVALUATE.replace("vectors.txt", "other.txt"), 1, "no vector"),
        (
            EVALUATE.replace("vectors.txt", "absent.txt"),
            1,
            "absent.txt",
        ),
        (EVALUATE.replace("store", "nowhere"), 1, "nowhere"),
        (EVALUATE.replace("store", "."), 1, "not a store"),
        (EVALUATE.replace("store", "store store"), 1, "occurs twice"),
    ] {
        let said = fails(dir.path(), &line, status);
        assert!(said.contains(message), "{line}: {said}");
        assert!(!dir.path().join("out").exists(), "{line}");
    }
}

#[test]
fn a_truncated_or_altered_store_is_noticed() {
    type Damage = fn(&mut Vec<u8>);
    let dir = folder();
    let flip: Damage = |bytes| *bytes.iter_mut().nth_back(10).unwrap() ^= 1;
    let truncate: Damage = |bytes| bytes.truncate(bytes.len() - 8);
    let renumber: Damage = |bytes| {
        *bytes = String::from_utf8_lossy(bytes)
            .replace("21.0", "22.0")
            .into()
    };
    let files = ["rows.f16", "rows.xxh3", "tokens.csv", "left-out.csv"];
    let cases = files
        .iter()
        .flat_map(|&name| [(name, flip), (name, truncate)]);
    for (name, damage) in cases.chain([("store.json", truncate), ("store.json", renumber)]) {
        let path = dir.path().join("store").join(name);
        let whole = fs::read(&path).unwrap();
        let mut damaged = whole.clone();
        damage(&mut damaged);
        fs::write(&path, damaged).unwrap();
        let said = fails(dir.path(), EVALUATE, 1);
        assert!(
            said.contains("damaged") && said.contains(name),
            "{name}: {said}"
        );
        fs::write(&path, whole).unwrap();
    }
    let path = dir.path().join("store/store.json");
    let later = fs::read_to_string(&path)
        .unwrap()
        .replace("\"format_version\": 1", "\"format_version\": 99");
    fs::write(&path, later).unwrap();
    assert!(fails(dir.path(), EVALUATE, 1).contains("upgrade sonolex"));
}

/// The expected figures come from the NumPy baselines in float64.
#[test]
#[ignore = "needs the reference data"]
fn real_speech_is_recognised_as_well_as_by_the_baselines() {
    let dir = tempfile::tempdir().unwrap();
    for (corpus, flag, expected, margin, tokens) in [
        ("fsdd", "", 78.8, 2.5, 3000),
        ("fsdd", "--as-published", 37.5, 4.0, 3000),
        ("ljspeech", "", 65.0, 2.5, 1106),
        ("ljspeech", "--as-published", 21.9, 4.0, 1106),
    ] {
        let speech = data("speech").join(corpus);
        let vectors = data("english/vectors.bin");
        let speech = if corpus == "fsdd" {
            speech.join("tokens.csv")
        } else {
            speech
        };
        run(
            dir.path(),
            &format!("extract {} --out store --force {flag}", speech.display()),
        );
        run(
            dir.path(),
            &format!(
                "evaluate store --vectors {} --out out --force {flag}",
                vectors.display()
            ),
        );
        let results = json(dir.path().join("out/results.json"));
        let top = 100.0
            * results["spaces"]["gold"]["test"]["top"][0]
                .as_f64()
                .unwrap();
        assert!((top - expected).abs() <= margin, "{corpus} {flag}: {top}");
        assert_eq!(results["counts"]["tokens"], tokens);
    }
}

#[test]
fn bench_keeps_a_job_that_evaluate_scores_alike() {
    let dir = tempfile::tempdir().unwrap();
    let printed = run(dir.path(), "bench --tokens 200 --keep job --backend cpu");
    assert!(printed.contains("GFLOP/s"), "{printed}");
    run(
        dir.path(),
        "evaluate job/store --vectors job/vectors.bin --lexicon job/lexicon.csv --backend cpu --out out",
    );
    let top = &json(dir.path().join("job/bench.json"))["runs"][0]["test_top1"];
    assert_eq!(
        top,
        &json(dir.path().join("out/results.json"))["spaces"]["gold"]["test"]["top"][0]
    );
    let tokens = rows(dir.path().join("job/store/tokens.csv"));
    assert_eq!(
        tokens
            .iter()
            .filter(|token| token["chunks"] == "13")
            .count(),
        1
    );
}

#[test]
fn force_never_replaces_the_runs_own_input() {
    let dir = folder();
    for line in [
        "evaluate store --vectors vectors.txt",
        "export store",
        "inspect store",
    ] {
        let said = fails(dir.path(), &format!("{line} --out ./store --force"), 1);
        assert!(said.contains("holds a store"), "{line}: {said}");
    }
    let said = fails(
        dir.path(),
        "import store --ngrams 3 --out ./store --force",
        1,
    );
    assert!(said.contains("part of what --out would replace"), "{said}");
    run(dir.path(), EVALUATE);
}

#[test]
fn a_result_never_replaces_a_store() {
    let dir = tempfile::tempdir().unwrap();
    let folder = dir.path();
    fs::write(folder.join("w.csv"), "word\ncat\ndog\n").unwrap();
    let import = "import w.csv --ngrams 3 --out";
    run(folder, &format!("{import} a"));
    run(folder, &format!("{import} b"));
    for line in ["export a --out b", "inspect a --out b --force"] {
        assert!(fails(folder, line, 1).contains("b: holds a store"));
    }
    assert!(fails(folder, &format!("{import} b"), 1).contains("finished store; add --force"));
    run(folder, "inspect b");
    run(folder, &format!("{import} b --force"));
}
