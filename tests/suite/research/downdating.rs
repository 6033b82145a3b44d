//! Folds that are taken out of one fit, against a new fit for each.

use super::trigrams::{pseudowords, trigram_matrix};
use super::*;
use crate::support::{fails, json, rows, run};

/// Evaluates `store`, and holds each token's Ŝ to what `refit` gives for its name and fold.
fn assert_refits(
    folder: &Path,
    flags: &str,
    refit: impl Fn(&Row) -> Vec<f64>,
) -> serde_json::Value {
    let line = "evaluate store --vectors vectors.bin --save-predicted --out out --force";
    run(folder, &format!("{line} {flags}"));
    let saved = read_npy(&folder.join("out/predicted/gold.npy"));
    let mut pairs = Vec::new();
    for (index, said) in rows(folder.join("out/predictions.csv")).iter().enumerate() {
        let expected = refit(said);
        let is_zero = expected.iter().all(|&value| value == 0.0);
        assert_eq!(said["predicted"].is_empty(), is_zero, "{flags}: {said:?}");
        pairs.extend(row(saved.as_ref(), index).into_iter().zip(expected));
    }
    assert_close(pairs, 1e-4, flags);
    let results = json(folder.join("out/results.json"));
    assert_eq!(results["solver"]["method"], "downdate", "{flags}");
    results
}

#[test]
fn a_token_is_left_out_with_its_words_identical_rows() {
    // More tokens than columns, and then the dual form.
    for (tokens, columns) in [(120, 20), (50, 70)] {
        let dir = tempfile::tempdir().unwrap();
        let (c, s) = linear_job(dir.path(), (tokens, columns), 10);
        // Token 10 is a copy of token 0. Token 1 has that row too, but another word.
        let source = |token: usize| if [1, 10].contains(&token) { 0 } else { token };
        let all: Vec<usize> = (0..tokens).collect();
        let c = select(&c, &Vec::from_iter(all.iter().map(|&t| source(t))));
        import_rows(dir.path(), "store", &c, &all, 10);
        let frequencies: Vec<f64> = all.iter().map(|t| (1 + t % 7) as f64).collect();
        let refit = |said: &Row| {
            let token = number(said, "token") as usize;
            let mut training = all.clone();
            training.retain(|&t| source(t) != source(token) || t % 10 != token % 10);
            row(
                predict(&c, &s, &training, &frequencies, 2.0).as_ref(),
                token,
            )
        };
        for backend in ["cpu", "gpu"] {
            let flags = format!("--leave-one-out --weight frequency --ridge 2 --backend {backend}");
            let results = assert_refits(dir.path(), &flags, refit);
            assert_eq!(results["analysis"]["unheard"]["tokens"], 0);
            assert_eq!(
                results["analysis"]["spaces"]["gold"]["by_form"]["seen"]["tokens"],
                3
            );
        }
        let line = "evaluate store --vectors vectors.bin --leave-one-out --folds 3 --out other";
        assert!(fails(dir.path(), line, 2).contains("--folds"));
    }
}

#[test]
fn every_word_of_a_list_is_predicted_by_a_mapping_that_never_saw_it() {
    let dir = tempfile::tempdir().unwrap();
    let mut words = pseudowords(240, &['a', 'b', 'k', 'o']);
    // No other word has any of this one's trigrams.
    words.push("zzyzx".into());
    let s = write_vectors(&dir.path().join("vectors.bin"), &words, 8);
    let c = trigram_matrix(&words);
    // The commonest word stands alone, so its own fit has other weights.
    let frequencies = Vec::from_iter((0..words.len()).map(|i| (500 / (1 + i)) as f64));
    let line = |(i, word)| format!("{word},{},{}\n", frequencies[i], i / 2);
    let table: String = words.iter().enumerate().map(line).collect();
    fs::write(
        dir.path().join("words.csv"),
        format!("word,frequency,pair\n{table}"),
    )
    .unwrap();
    run(dir.path(), "import words.csv --ngrams 3 --out store");
    let even = vec![1.0; words.len()];
    for (flags, together, weights, ridge) in [
        ("--leave-one-out --ridge 0.02", 1, &even, 0.02),
        ("--leave-one-out --ridge 0", 1, &even, 1e-6),
        (
            "--leave-one-out --ridge 0.1 --weight frequency",
            1,
            &frequencies,
            0.1,
        ),
        ("--fold-column pair --ridge 1", 2, &even, 1.0),
    ] {
        let refit = |said: &Row| {
            let word = words.iter().position(|it| *it == said["word"]).unwrap();
            let mut training: Vec<usize> = (0..words.len()).collect();
            training.retain(|other| other / together != word / together);
            row(
                (c.subrows(word, 1) * fit(&c, &s, &training, weights, ridge)).as_ref(),
                0,
            )
        };
        let results = assert_refits(dir.path(), flags, refit);
        assert_eq!(results["analysis"]["unheard"]["words"], words.len());
    }
}

#[test]
fn a_row_that_shares_no_column_gets_no_prediction() {
    for (tokens, columns) in [(120, 20), (40, 70)] {
        let dir = tempfile::tempdir().unwrap();
        let (c, s) = linear_job(dir.path(), (tokens, columns), 10);
        let c = Mat::from_fn(tokens, columns, |i, j| {
            c[(i, j)] * f64::from((i == 7) == (j < 2))
        });
        let all: Vec<usize> = (0..tokens).collect();
        import_rows(dir.path(), "store", &c, &all, 10);
        assert_refits(
            dir.path(),
            "--leave-one-out --no-intercept --ridge 2",
            |said| {
                let token = number(said, "token") as usize;
                let mut training = all.clone();
                training.remove(token);
                let mapping = fit(&c, &s, &training, &vec![1.0; tokens], 2.0);
                row((c.subrows(token, 1) * mapping).as_ref(), 0)
            },
        );
    }
}
