//! Matrices with a name, and with several rows for each token.

use sonolex::{
    Array, Embeddings, Engine, Frame, ImportOptions, Meanings, Outcome, Store, Validation,
};

use super::*;
use crate::support::{fails, json, run};

const TOKENS: usize = 90;
const WORDS: usize = 6;
const WIDTH: usize = 5;

fn chunks(token: usize) -> usize {
    1 + token / 7 % 3
}

/// Writes `c.npy`, `tokens.csv` and `vectors.bin`. Returns the array, the padded C, and S.
fn job(folder: &Path) -> [Mat<f64>; 3] {
    let (c, s) = linear_job(folder, (TOKENS, 3 * WIDTH), WORDS);
    let padded = Mat::from_fn(TOKENS, c.ncols(), |i, j| {
        if j / WIDTH < chunks(i) {
            c[(i, j)]
        } else {
            0.0
        }
    });
    let places = Vec::from_iter(
        (0..TOKENS).flat_map(|token| (0..chunks(token)).map(move |chunk| (token, chunk))),
    );
    let array = Mat::from_fn(places.len(), WIDTH, |i, j| {
        c[(places[i].0, places[i].1 * WIDTH + j)]
    });
    write_npy(&folder.join("c.npy"), &array);
    let line = |t| format!("{t},w{},{},{}\n", t % WORDS, t / WORDS % 3, chunks(t));
    let table = String::from_iter((0..TOKENS).map(line));
    fs::write(
        folder.join("tokens.csv"),
        format!("token,word,part,frames\n{table}"),
    )
    .unwrap();
    [array, padded, s]
}

const IMPORT: &str = "import c.npy --tokens tokens.csv --chunks frames";

#[test]
fn a_tokens_rows_lie_end_to_end_and_are_padded() {
    let dir = tempfile::tempdir().unwrap();
    let [_, c, s] = job(dir.path());
    run(dir.path(), &format!("{IMPORT} --out store"));
    run(
        dir.path(),
        "evaluate store --vectors vectors.bin --fold-column part --ridge 2 --no-intercept --out out",
    );
    let fold = |fold| {
        let training = Vec::from_iter((0..TOKENS).filter(|token| token / WORDS % 3 != fold));
        &c * fit(&c, &s, &training, &[1.0; TOKENS], 2.0)
    };
    let predicted = [0, 1, 2].map(fold);
    assert_correlations(dir.path(), |token| {
        let own = row(predicted[token / WORDS % 3].as_ref(), token);
        pearson(&own, &row(s.as_ref(), token))
    });
}

#[test]
fn a_model_of_one_layer_refuses_another() {
    let dir = tempfile::tempdir().unwrap();
    job(dir.path());
    run(dir.path(), &format!("{IMPORT} --name layer-1 --out first"));
    run(dir.path(), &format!("{IMPORT} --name layer-2 --out second"));
    run(
        dir.path(),
        "fit first --vectors vectors.bin --ridge 2 --out model",
    );
    run(dir.path(), "predict model first --out same");
    for line in [
        "predict model second --out other",
        "evaluate first second --vectors vectors.bin --out both",
    ] {
        let message = fails(dir.path(), line, 1);
        assert!(
            message.contains("layer-1") && message.contains("layer-2"),
            "{message}"
        );
    }
}

#[test]
fn data_in_memory_give_the_files_results() {
    let dir = tempfile::tempdir().unwrap();
    let [array, _, s] = job(dir.path());
    run(dir.path(), &format!("{IMPORT} --out store"));
    run(
        dir.path(),
        "evaluate store --vectors vectors.bin --folds 3 --out out",
    );

    let held = |matrix: MatRef<'_, f64>| {
        let values = Vec::from_iter((0..matrix.nrows()).flat_map(|index| row(matrix, index)));
        Array::new(values, matrix.ncols()).unwrap()
    };
    let words = Vec::from_iter((0..TOKENS).map(|token| format!("w{}", token % WORDS)));
    let table = Frame::new()
        .column("token", 0..TOKENS)
        .column("word", &words)
        .column("part", (0..TOKENS).map(|token| token / WORDS % 3))
        .column("frames", (0..TOKENS).map(chunks));
    let options = ImportOptions::default().tokens(table).chunks("frames");
    let store = Store::builder()
        .import(held(array.as_ref()), &options)
        .unwrap();
    let vectors = Embeddings::new(words[..WORDS].to_vec(), held(s.subrows(0, WORDS))).unwrap();
    let meanings = Meanings::default().vectors(vectors);
    let result = Engine::new()
        .cross_validate(&store, &meanings, &Validation::new().folds(3))
        .unwrap();
    let mut predictions = Vec::new();
    result
        .table("predictions")
        .unwrap()
        .write_csv(&mut predictions)
        .unwrap();
    assert!(predictions == fs::read(dir.path().join("out/predictions.csv")).unwrap());
    assert_eq!(
        result.json()["spaces"],
        json(dir.path().join("out/results.json"))["spaces"]
    );
}
