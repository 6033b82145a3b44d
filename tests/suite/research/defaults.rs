//! What ordinary use must not get wrong: leaks, misleading scores and extreme values.

use serde_json::Value;

use super::*;
use crate::support::{fails, json, rows, run, sonolex};

const EVALUATE: &str = "evaluate store --vectors vectors.bin --backend cpu --out out --force";

fn evaluate(folder: &Path, flags: &str) -> Value {
    run(folder, &format!("{EVALUATE} {flags}"));
    json(folder.join("out/results.json"))
}

fn top(results: &Value) -> f64 {
    results["spaces"]["gold"]["test"]["top"][0]
        .as_f64()
        .unwrap()
}

fn import(folder: &Path, c: &Mat<f64>, words: usize) {
    import_rows(folder, "store", c, &Vec::from_iter(0..c.nrows()), words);
}

/// Imports C with a table of the tokens' words and these speakers.
fn import_speakers(folder: &Path, c: &Mat<f64>, speaker: impl Fn(usize) -> String) {
    let line = |t: usize| format!("{t},w{},{}\n", t % 10, speaker(t));
    let table: String = (0..c.nrows()).map(line).collect();
    fs::write(
        folder.join("tokens.csv"),
        format!("token,word,speaker\n{table}"),
    )
    .unwrap();
    write_npy(&folder.join("c.npy"), c);
    run(
        folder,
        "import c.npy --tokens tokens.csv --out store --force",
    );
}

#[test]
fn a_guest_weighs_as_much_as_her_tokens_and_a_speaker_has_one_name() {
    let dir = tempfile::tempdir().unwrap();
    let (c, _) = linear_job(dir.path(), (406, 100), 10);
    let noise = normals(406, 100, "guests");
    let c = Mat::from_fn(
        406,
        100,
        |i, j| if i < 400 { c[(i, j)] } else { noise[(i, j)] },
    );
    let speaker = |t: usize| {
        if t < 400 {
            ["Ann", "ann", "1", "1.0"][t / 10 % 4].into()
        } else {
            format!("guest{t}")
        }
    };
    import_speakers(dir.path(), &c, speaker);
    let results = evaluate(dir.path(), "--hold-out speaker");
    let said = rows(dir.path().join("out/predictions.csv"));
    assert_eq!(
        top(&results),
        said.iter().filter(|row| row["rank"] == "1").count() as f64 / 406.0
    );
    assert_eq!(
        results["spaces"]["gold"]["folds"].as_array().unwrap().len(),
        8
    );
    assert_eq!(results["analysis"]["same_speaker_share"], 0.0);

    let share = evaluate(dir.path(), "")["analysis"]["same_speaker_share"].as_f64();
    assert_eq!(share, Some(400.0 / 406.0));
}

#[test]
fn a_study_also_holds_speakers_out_and_where_chooses_tokens() {
    let dir = tempfile::tempdir().unwrap();
    let (c, _) = linear_job(dir.path(), (400, 30), 10);
    import_speakers(dir.path(), &c, |t| {
        ["Ann", "Bob", "Cy", "Di"][t / 100].into()
    });
    let held_out = evaluate(dir.path(), "--hold-out speaker --where speaker!=di");
    let chosen = "--where Speaker=ann --where speaker=Bob --where speaker=Cy --trials 2";
    run(
        dir.path(),
        &format!("{} {chosen}", EVALUATE.replace("evaluate", "study")),
    );
    let out = dir.path().join("out");
    let results = json(out.join("results.json"));
    assert_eq!(
        results["new_speakers"]["spaces"]["gold"]["test"],
        held_out["spaces"]["gold"]["test"]
    );
    let opening = format!(
        "With whole speakers held out, it was {:.1}%",
        100.0 * top(&held_out)
    );
    assert!(crate::support::page(&out).contains(&opening));
    assert_eq!(
        (
            rows(out.join("predictions.csv")).len(),
            rows(out.join("left-out.csv")).len()
        ),
        (300, 100)
    );
    assert!(
        fails(dir.path(), &format!("{EVALUATE} --where speaker=Eve"), 1)
            .contains("Ann, Bob, Cy and Di")
    );
    assert!(
        fails(dir.path(), &format!("{EVALUATE} --where sex=F"), 2)
            .contains("no column named `sex`")
    );
    assert!(fails(dir.path(), &format!("{EVALUATE} --where speaker"), 2).contains("COLUMN=VALUE"));
}

#[test]
fn centred_scores_are_those_of_a_fit_to_centred_vectors() {
    let dir = tempfile::tempdir().unwrap();
    let (c, s) = linear_job(dir.path(), (300, 30), 10);
    import(dir.path(), &(c + Mat::full(300, 30, 0.5)), 10);
    let flags = "--ridge 300 --no-intercept";
    let given = evaluate(dir.path(), flags);
    let centred = evaluate(dir.path(), &format!("{flags} --centre"));
    let [given, centred] = [given, centred].map(|mut results| results["spaces"]["gold"].take());
    assert_eq!(given["centred"], centred["centred"]);
    assert_eq!(centred["test"], centred["centred"]["test"]);
    assert_ne!(given["test"], centred["test"]);
    let saved = read_npy(&dir.path().join("out/spaces/gold.npy"));
    let mean = |j: usize| s.get(..10, j).sum() / 10.0;
    assert_close(
        (0..120).map(|at| {
            (
                saved[(at / 12, at % 12)],
                s[(at / 12, at % 12)] - mean(at % 12),
            )
        }),
        1e-6,
        "centred",
    );
}

#[test]
fn rows_that_are_listed_twice_share_a_fold_and_score_as_before() {
    let dir = tempfile::tempdir().unwrap();
    let (c, _) = linear_job(dir.path(), (100, 200), 10);
    let c = c + normals(100, 200, "more noise") * 4.0;
    import(dir.path(), &c, 10);
    let once = top(&evaluate(dir.path(), "--ridge 10"));
    let report = || std::fs::read_to_string(dir.path().join("out/report.html")).unwrap();
    assert!(!report().contains("had the very row"));
    import(
        dir.path(),
        &Mat::from_fn(200, 200, |i, j| c[(i % 100, j)]),
        10,
    );
    let twice = evaluate(dir.path(), "--ridge 20");
    assert!(
        (top(&twice) - once).abs() < 0.1 && once < 0.8,
        "{once} {}",
        top(&twice)
    );
    let said = rows(dir.path().join("out/predictions.csv"));
    let folds: std::collections::HashSet<_> = said
        .iter()
        .map(|row| (number(row, "token") as usize % 100, &row["fold"]))
        .collect();
    assert_eq!(folds.len(), 100);
    assert!(report().contains("100 tokens had the very row"));
    assert!(twice["analysis"]["spaces"]["gold"].get("by_form").is_none());
}

/// A list of words, each `times` times, with Zipfian frequencies and random vectors, as trigrams.
fn word_list(folder: &Path, words: usize, times: usize) {
    let syllable = |n: usize| {
        format!(
            "{}{}",
            b"ptkbdgmnslr"[n % 11] as char,
            b"aeiou"[n / 11 % 5] as char
        )
    };
    let word = |w: usize| {
        [1, 2, 3]
            .map(|place| syllable(random::key(place, "word", w.to_le_bytes()) as usize))
            .concat()
    };
    let names: Vec<String> = (0..words).map(word).collect();
    write_vectors(&folder.join("vectors.bin"), &names, 50);
    let lines: String = (0..words * times)
        .map(|t| format!("{},{}\n", names[t % words], 2_000_000 / (1 + t % words)))
        .collect();
    fs::write(folder.join("words.csv"), format!("word,frequency\n{lines}")).unwrap();
    run(folder, "import words.csv --ngrams 3 --out store");
}

#[test]
fn tokens_of_ngrams_are_called_seen_and_keep_judilings_ridge() {
    let dir = tempfile::tempdir().unwrap();
    word_list(dir.path(), 40, 10);
    let done = sonolex(dir.path())
        .args(EVALUATE.split(' '))
        .assert()
        .success();
    assert!(String::from_utf8_lossy(&done.get_output().stderr).contains("seen forms"));
    let results = json(dir.path().join("out/results.json"));
    let forms = &results["analysis"]["spaces"]["gold"]["by_form"];
    assert_eq!(
        (&forms["seen"]["tokens"], &forms["unseen"]["tokens"]),
        (&400.into(), &0.into())
    );
    assert_eq!(results["settings"]["ridge"], 0.02);
    let page = crate::support::page(&dir.path().join("out"));
    assert!(page.contains("400 tokens with seen forms") && !page.contains("better than by chance"));

    let unseen = evaluate(dir.path(), "--hold-out word --folds 4");
    assert!(top(&unseen) < 0.2 && unseen["settings"]["ridge_auto"] == true);
}

#[test]
fn the_default_ridge_shrinks_with_the_weights_and_a_given_one_does_not() {
    let dir = tempfile::tempdir().unwrap();
    word_list(dir.path(), 1000, 1);
    let train = |results: &Value| {
        results["spaces"]["gold"]["train"]["top"][0]
            .as_f64()
            .unwrap()
    };
    let usual = evaluate(dir.path(), "--weight frequency");
    let given = evaluate(dir.path(), "--weight frequency --ridge 0.02");
    // The mean of 1/1 to 1/1000 is 0.0075.
    assert_eq!(
        (&usual["settings"]["ridge"], &given["settings"]["ridge"]),
        (&0.00015.into(), &0.02.into())
    );
    assert!(
        train(&usual) > 0.97 && train(&given) < 0.9,
        "{} {}",
        train(&usual),
        train(&given)
    );
}

#[test]
fn a_shift_of_the_columns_changes_no_prediction_and_a_model_keeps_the_intercept() {
    for shape in [(300, 20), (60, 90)] {
        let dir = tempfile::tempdir().unwrap();
        let (c, s) = linear_job(dir.path(), shape, 10);
        let expected = predict(
            &c,
            &s,
            &Vec::from_iter(0..shape.0),
            &vec![1.0; shape.0],
            30.0,
        );
        for shift in [0.0, 1e7] {
            import(
                dir.path(),
                &Mat::from_fn(shape.0, shape.1, |i, j| c[(i, j)] + shift * j as f64),
                10,
            );
            run(
                dir.path(),
                "fit store --vectors vectors.bin --ridge 30 --backend cpu --out model --force",
            );
            run(
                dir.path(),
                "predict model store --save-predicted --backend cpu --out said --force",
            );
            let found = read_npy(&dir.path().join("said/predicted/gold.npy"));
            let pairs = (0..shape.0).flat_map(|t| {
                row(found.as_ref(), t)
                    .into_iter()
                    .zip(row(expected.as_ref(), t))
            });
            assert_close(pairs, 1e-4, &format!("{shape:?} shifted by {shift}"));
        }
    }
}

#[test]
fn extreme_rows_are_left_out_and_listed_and_a_long_tail_is_not() {
    for shape in [(300, 20), (120, 150)] {
        let dir = tempfile::tempdir().unwrap();
        let (c, _) = linear_job(dir.path(), shape, 10);
        let said = |out: &str| {
            Vec::from_iter(
                rows(dir.path().join(out).join("predictions.csv"))
                    .into_iter()
                    .map(|mut row| row.remove("predicted")),
            )
        };
        let isomorphy = || {
            run(
                dir.path(),
                "isomorphy store --vectors vectors.bin --trials 5 --backend cpu --out links --force",
            );
            json(dir.path().join("links/results.json"))["isomorphy"]["gold"]["audio"]["mean_r"]
                .as_f64()
                .unwrap()
        };
        import_rows(dir.path(), "store", &c, &Vec::from_iter(1..shape.0), 10);
        evaluate(dir.path(), "");
        let clean = (said("out"), isomorphy());
        run(
            dir.path(),
            "fit store --vectors vectors.bin --backend cpu --out model",
        );
        let faults: [fn(usize, f64) -> f64; 3] = [
            |_, x| 1e7 * x,
            |_, _| -9999.0,
            |j, x| if j == 3 { 1e20 } else { x },
        ];
        for fault in faults {
            import(
                dir.path(),
                &Mat::from_fn(shape.0, shape.1, |i, j| {
                    if i == 0 {
                        fault(j, c[(i, j)])
                    } else {
                        c[(i, j)]
                    }
                }),
                10,
            );
            evaluate(dir.path(), "");
            assert!(said("out") == clean.0 && (isomorphy() - clean.1).abs() < 1e-3);
            run(
                dir.path(),
                "predict model store --backend cpu --out said --force",
            );
            for out in ["out", "said"] {
                let listed = rows(dir.path().join(out).join("left-out.csv"));
                assert_eq!(
                    Vec::from_iter(listed.iter().map(|row| [&row["token"], &row["reason"]])),
                    [["0", "extreme value"]]
                );
            }
        }
        let counts = |i: usize, j: usize| {
            if j == 0 {
                1e6 / ((1 + i) as f64).powi(2)
            } else {
                c[(i, j)]
            }
        };
        import(dir.path(), &Mat::from_fn(shape.0, shape.1, counts), 10);
        assert_eq!(evaluate(dir.path(), "")["counts"]["left_out"], 0);
    }
}

#[test]
fn a_fit_that_rounding_would_decide_is_refused() {
    let dir = tempfile::tempdir().unwrap();
    let (c, _) = linear_job(dir.path(), (400, 40), 10);
    // Only the last digits tell the columns apart, and the ridge is too small to hide them.
    let common = normals(400, 1, "common");
    import(
        dir.path(),
        &Mat::from_fn(400, 40, |i, j| 1e7 * common[(i, 0)] + c[(i, j)]),
        10,
    );
    assert!(
        fails(dir.path(), &format!("{EVALUATE} --ridge 1"), 1).contains("rounding would decide")
    );
}

#[test]
fn a_row_that_shares_no_column_with_training_gets_no_prediction_in_the_dual_form() {
    let dir = tempfile::tempdir().unwrap();
    word_list(dir.path(), 60, 1);
    let empty = |flags: &str| {
        evaluate(
            dir.path(),
            &format!("--folds 2 --ridge 0.02 --measures {flags}"),
        );
        let said = rows(dir.path().join("out/predictions.csv"));
        Vec::from_iter(
            said.iter()
                .map(|row| row["predicted"].is_empty() && number(row, "l2_norm") == 0.0),
        )
    };
    let sparse = empty("");
    run(dir.path(), "export store --dense --out dense");
    run(
        dir.path(),
        "import dense/C.npy --tokens words.csv --out store --force",
    );
    assert!(sparse.contains(&true) && sparse.contains(&false));
    assert_eq!(empty("--no-intercept"), sparse);
}

#[test]
fn neither_a_column_in_other_units_nor_a_narrow_space_widens_the_system() {
    let dir = tempfile::tempdir().unwrap();
    let (c, _) = linear_job(dir.path(), (100, 1000), 10);
    import(
        dir.path(),
        &Mat::from_fn(100, 1000, |i, j| c[(i, j)] * if j == 0 { 2e4 } else { 1.0 }),
        10,
    );
    let alone = evaluate(dir.path(), "--ridge 100");
    assert_eq!(alone["solver"]["columns"], 104);
    write_vectors(
        &dir.path().join("wide.bin"),
        &Vec::from_iter((0..10).map(|w| format!("w{w}"))),
        200,
    );
    let beside = evaluate(dir.path(), "--ridge 100 --space wide=wide.bin");
    assert_eq!(beside["spaces"]["gold"], alone["spaces"]["gold"]);
}

#[test]
fn one_long_token_does_not_swell_a_model() {
    let dir = tempfile::tempdir().unwrap();
    let mut counts = [0; 60];
    counts[0] = 90;
    let mut sizes = Vec::new();
    for (name, long) in [("short", 0), ("long", 1)] {
        counts[59] = long;
        crate::support::oracle::write_store(
            &dir.path().join(name),
            "speaker",
            &crate::support::oracle::corpus(&counts),
        );
        let words = Vec::from_iter((0..30).map(|w| format!("w{}{}", w / 2, ["", "s"][w % 2])));
        write_vectors(&dir.path().join("vectors.bin"), &words, 100);
        run(
            dir.path(),
            &format!("fit {name} --vectors vectors.bin --backend cpu --out {name}.model"),
        );
        sizes.push(
            fs::metadata(dir.path().join(format!("{name}.model")))
                .unwrap()
                .len(),
        );
    }
    assert!(sizes[1] < 2 * sizes[0], "{sizes:?}");
    run(
        dir.path(),
        "predict long.model long --backend cpu --out said",
    );
    run(
        dir.path(),
        "evaluate long --vectors vectors.bin --folds 1 --backend cpu --out fitted",
    );
    let [said, fitted] = ["said", "fitted"].map(|out| {
        let mut said = rows(dir.path().join(out).join("predictions.csv"));
        said.sort_by_key(|row| row["token"].clone());
        Vec::from_iter(said.iter().map(|row| number(row, "target_correlation")))
    });
    assert_close(said.into_iter().zip(fitted), 1e-4, "the long token's model");
}

#[test]
fn words_that_leave_training_with_their_speaker_are_counted() {
    let dir = tempfile::tempdir().unwrap();
    let (c, _) = linear_job(dir.path(), (400, 30), 10);
    let says_ann = |t: usize| t.is_multiple_of(10) || t < 200;
    import_speakers(dir.path(), &c, |t| {
        ["Bob", "Ann"][usize::from(says_ann(t))].into()
    });
    let line = format!("{} --trials 2", EVALUATE.replace("evaluate", "study"));
    run(dir.path(), &line);
    let page = crate::support::page(&dir.path().join("out"));
    assert!(page.contains("training then lacked the word of 40 tokens"));
}

#[test]
fn two_words_of_noise_are_seldom_called_recognised() {
    let dir = tempfile::tempdir().unwrap();
    linear_job(dir.path(), (20, 5), 2);
    let is_claimed = |draw: &usize| {
        import(dir.path(), &normals(20, 5, &format!("noise {draw}")), 2);
        let results = evaluate(dir.path(), "");
        results["analysis"]["spaces"]["gold"]["beats_control"]
            .as_bool()
            .unwrap()
    };
    let claims = (0..60).filter(is_claimed).count();
    assert!(claims <= 3, "{claims}");
}

#[test]
fn vectors_of_two_dimensions_rank_no_words() {
    let dir = tempfile::tempdir().unwrap();
    let (c, _) = linear_job(dir.path(), (40, 5), 2);
    import(dir.path(), &c, 2);
    write_vectors(
        &dir.path().join("vectors.bin"),
        &["w0", "w1"].map(String::from),
        2,
    );
    assert!(fails(dir.path(), EVALUATE, 1).contains("2 dimensions"));
    let fit = "fit store --vectors vectors.bin --out model";
    assert!(fails(dir.path(), fit, 1).contains("2 dimensions"));
    run(dir.path(), &EVALUATE.replace("evaluate", "produce"));
}

#[test]
fn words_too_rare_to_be_used_do_not_make_a_corpus_a_word_list() {
    let dir = tempfile::tempdir().unwrap();
    let word = |t: usize| format!("w{}\n", if t < 40 { t % 4 } else { t });
    let table = format!("word\n{}", String::from_iter((0..100).map(word)));
    fs::write(dir.path().join("tokens.csv"), table).unwrap();
    write_npy(&dir.path().join("c.npy"), &normals(100, 5, "forms"));
    run(dir.path(), "import c.npy --tokens tokens.csv --out store");
    run(
        dir.path(),
        "evaluate store --simulate word --min-tokens 10 --out out",
    );
    let results = json(dir.path().join("out/results.json"));
    assert_eq!(
        results["spaces"]["simulated"]["folds"]
            .as_array()
            .unwrap()
            .len(),
        10
    );
}
