//! `--ridge auto`.

use super::*;
use crate::support::{data, json, run};

fn evaluate(folder: &Path, flags: &str) -> serde_json::Value {
    run(
        folder,
        &format!("evaluate store --backend cpu --test-only --out out --force {flags}"),
    );
    json(folder.join("out/results.json"))
}

/// Whether a token's word is the best one for its row of Ŝ. Token t says word t mod `words`.
fn is_right(predicted: &Mat<f64>, s: &Mat<f64>, token: usize, words: usize) -> bool {
    let vectors: Vec<_> = (0..words).map(|word| row(s.as_ref(), word)).collect();
    define(&row(predicted.as_ref(), 0), &vectors, 0).1[0] == token % words
}

#[test]
fn the_curve_is_that_of_refits_without_each_word_of_a_fold_and_sees_no_test_token() {
    for shape in [(120, 20), (60, 70)] {
        let dir = tempfile::tempdir().unwrap();
        let (c, s) = linear_job(dir.path(), shape, 10);
        let all: Vec<usize> = (0..shape.0).collect();
        import_rows(dir.path(), "store", &c, &all, 10);
        let flags = "--vectors vectors.bin --fold-column part";
        let first = evaluate(dir.path(), flags)["folds"][0].clone();

        let part = |token: usize| token / 10 % 3;
        let training: Vec<usize> = all.iter().copied().filter(|&t| part(t) != 0).collect();
        let curve = first["curve"].as_array().unwrap();
        assert!(curve.len() > 2);
        for point in curve {
            let recognised = |&&token: &&usize| {
                let apart = |&other: &usize| other % 10 != token % 10 || part(other) != part(token);
                let rest: Vec<usize> = training.iter().copied().filter(apart).collect();
                let ridge = point["ridge"].as_f64().unwrap();
                let predicted = predict(&c, &s, &rest, &vec![1.0; shape.0], ridge);
                is_right(&select(&predicted, &[token]), &s, token, 10)
            };
            let share = training.iter().filter(recognised).count() as f64 / training.len() as f64;
            assert!(
                (1.0 - share - point["error"].as_f64().unwrap()).abs() < 1e-9,
                "{shape:?} {point}"
            );
        }

        let noise = normals(shape.0, shape.1, "other");
        let changed = |i, j| {
            if part(i) == 0 {
                40.0 * noise[(i, j)]
            } else {
                c[(i, j)]
            }
        };
        import_rows(
            dir.path(),
            "store",
            &Mat::from_fn(shape.0, shape.1, changed),
            &all,
            10,
        );
        let again = evaluate(dir.path(), flags);
        assert_eq!(again["folds"][0], first);
    }
}

#[test]
fn on_ngrams_the_curve_is_that_of_refits_and_held_out_words_get_it_by_default() {
    const WORDS: usize = 48;
    let dir = tempfile::tempdir().unwrap();
    let word = |w: usize| {
        format!(
            "{}{}{}",
            ["ba", "ko", "mi", "ta"][w % 4],
            ["l", "n", "rt"][w / 4 % 3],
            ["a", "os", "um", "ai"][w / 12]
        )
    };
    let words: Vec<String> = (0..WORDS).map(word).collect();
    let cues = |word: &String| {
        Vec::from_iter(
            format!("#{word}#")
                .as_bytes()
                .windows(3)
                .map(<[u8]>::to_vec),
        )
    };
    let all: std::collections::BTreeSet<_> = words.iter().flat_map(cues).collect();
    let all = Vec::from_iter(all);
    let c = Mat::from_fn(WORDS, all.len(), |i, j| {
        f64::from(cues(&words[i]).contains(&all[j]))
    });
    let s = &c * normals(all.len(), 12, "cues") + normals(WORDS, 12, "own") * 2.0;
    let line = |w: usize| {
        format!(
            "{} {}\n",
            words[w],
            Vec::from_iter(s.row(w).iter().map(f64::to_string)).join(" ")
        )
    };
    fs::write(
        dir.path().join("vectors.txt"),
        (0..WORDS).map(line).collect::<String>(),
    )
    .unwrap();
    let line = |w: usize| {
        format!(
            "{},{}\n",
            words[w],
            ["test", "train"][usize::from(!w.is_multiple_of(7))]
        )
    };
    fs::write(
        dir.path().join("words.csv"),
        format!("word,set\n{}", (0..WORDS).map(line).collect::<String>()),
    )
    .unwrap();
    run(dir.path(), "import words.csv --ngrams 3 --out store");

    let results = evaluate(dir.path(), "--vectors vectors.txt --fold-column set");
    assert_eq!(results["settings"]["ridge_auto"], true);
    let training: Vec<usize> = (0..WORDS).filter(|w| !w.is_multiple_of(7)).collect();
    let curve = results["folds"][0]["curve"].as_array().unwrap();
    assert!(
        curve
            .iter()
            .any(|point| point["error"] != curve[0]["error"])
    );
    for point in curve {
        let recognised = |&&word: &&usize| {
            let rest: Vec<usize> = training
                .iter()
                .copied()
                .filter(|&other| other != word)
                .collect();
            let mapping = fit(
                &c,
                &s,
                &rest,
                &[1.0; WORDS],
                point["ridge"].as_f64().unwrap(),
            );
            is_right(&(select(&c, &[word]) * mapping), &s, word, WORDS)
        };
        let share = training.iter().filter(recognised).count() as f64 / training.len() as f64;
        assert!(
            (1.0 - share - point["error"].as_f64().unwrap()).abs() < 1e-9,
            "{point}"
        );
    }
}

#[test]
fn a_wide_matrix_gets_nearly_the_best_ridge_even_with_repeated_rows() {
    // One study's loss is uncertain by a point, so the loss is a mean over three.
    let loss = |noise: f64| {
        let dir = tempfile::tempdir().unwrap();
        let (c, _) = linear_job(dir.path(), (600, 768), 30);
        let c = c + normals(600, 768, &noise.to_string()) * noise;
        // Tokens 600 to 611 repeat tokens 0 to 11, whose words they have.
        let c = Mat::from_fn(612, 768, |i, j| c[(i % 600, j)]);
        import_rows(dir.path(), "store", &c, &Vec::from_iter(0..612), 30);
        let top = |ridge: &str| {
            let results = evaluate(
                dir.path(),
                &format!("--vectors vectors.bin --ridge {ridge}"),
            );
            results["spaces"]["gold"]["test"]["top"][0]
                .as_f64()
                .unwrap()
        };
        let fixed = ["0", "1e3", "3e3", "1e4", "3e4"].map(top);
        let best = fixed.into_iter().fold(0.0, f64::max);
        assert!(best > fixed[0] + 0.05, "{fixed:?}");
        best - top("auto")
    };
    let losses = [1.5, 2.0, 3.0].map(loss);
    assert!(losses.iter().sum::<f64>() / 3.0 < 0.01, "{losses:?}");
}

#[test]
#[ignore = "needs the reference data"]
fn on_real_speech_it_is_near_the_best_ridge_and_speakers_are_held_out() {
    let vectors = format!("--vectors {}", data("english/vectors.bin").display());
    for corpus in ["speech/ljspeech", "speech/fsdd/tokens.csv"] {
        let dir = tempfile::tempdir().unwrap();
        run(
            dir.path(),
            &format!("extract {} --out store", data(corpus).display()),
        );
        let top = |flags: &str| {
            let results = evaluate(dir.path(), &format!("{vectors} {flags}"));
            100.0
                * results["spaces"]["gold"]["test"]["top"][0]
                    .as_f64()
                    .unwrap()
        };
        // Accuracy falls steadily on both sides of these.
        let best = [300, 600, 1000].map(|ridge| top(&format!("--ridge {ridge}")));
        let auto = top("--ridge auto");
        assert!(
            best.iter().all(|best| auto > best - 1.0),
            "{auto} against {best:?}"
        );
        if corpus.contains("fsdd") {
            // NumPy in f64 gives 53.8.
            assert!((top("--hold-out speaker") - 53.8).abs() < 2.5);
        }
    }
}
