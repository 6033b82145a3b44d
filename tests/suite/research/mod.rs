//! A researcher's own forms, splits and predictors, through the command, against plain f64 code.

mod auto;
mod careful;
mod chunks;
mod context;
mod deep;
mod defaults;
mod downdating;
mod model;
mod production;
mod simulated;
mod splits;
mod trials;
mod trigrams;
mod widrow_hoff;

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use crate::support::random;
use faer::linalg::solvers::Solve;
use faer::{Mat, MatRef};
use rand_distr::{Distribution, StandardNormal};

use crate::support::oracle::pearson;

type Row = HashMap<String, String>;

const MEASURES: [&str; 8] = [
    "l1_norm",
    "l2_norm",
    "density",
    "alc",
    "nnc",
    "ednn",
    "uncertainty",
    "cosine_uncertainty",
];

/// Values that f32 holds exactly.
fn normals(rows: usize, columns: usize, purpose: &str) -> Mat<f64> {
    let draws = &mut random::stream(3, purpose, "");
    Mat::from_fn(rows, columns, |_, _| {
        Distribution::<f32>::sample(&StandardNormal, draws).into()
    })
}

fn row(matrix: MatRef<'_, f64>, index: usize) -> Vec<f64> {
    matrix.row(index).iter().copied().collect()
}

fn select(matrix: &Mat<f64>, rows: &[usize]) -> Mat<f64> {
    Mat::from_fn(rows.len(), matrix.ncols(), |i, j| matrix[(rows[i], j)])
}

/// Writes word2vec's binary format, and returns the vectors. Each has a mean of its own.
fn write_vectors(path: &Path, words: &[String], dimensions: usize) -> Mat<f64> {
    let noise = normals(words.len(), dimensions, "vectors");
    let means = normals(words.len(), 1, "means");
    let value = |i, j| (3.0 * noise[(i, j)] + means[(i, 0)]) as f32;
    let mut bytes = format!("{} {dimensions}\n", words.len()).into_bytes();
    for (i, word) in words.iter().enumerate() {
        bytes.extend(word.bytes().chain(*b" "));
        bytes.extend(
            (0..dimensions)
                .flat_map(|j| value(i, j).to_le_bytes())
                .chain(*b"\n"),
        );
    }
    fs::write(path, bytes).unwrap();
    Mat::from_fn(words.len(), dimensions, |i, j| value(i, j).into())
}

fn write_npy(path: &Path, matrix: &Mat<f64>) {
    let values = (0..matrix.nrows()).flat_map(|i| row(matrix.as_ref(), i));
    let bytes = Vec::from_iter(values.flat_map(f64::to_le_bytes));
    let shape = format!("{}, {}", matrix.nrows(), matrix.ncols());
    crate::support::write_npy(path, "<f8", false, &shape, &bytes);
}

fn read_npy(path: &Path) -> Mat<f64> {
    let bytes = fs::read(path).unwrap();
    let file = npyz::NpyFile::new(&bytes[..]).unwrap();
    let rows = file.shape()[0] as usize;
    let columns = file.shape()[1] as usize;
    let values: Vec<f32> = file.into_vec().unwrap();
    Mat::from_fn(rows, columns, |i, j| values[i * columns + j].into())
}

/// F from the `training` rows, each scaled by √(f / max f).
fn fit(
    c: &Mat<f64>,
    s: &Mat<f64>,
    training: &[usize],
    frequencies: &[f64],
    ridge: f64,
) -> Mat<f64> {
    let most = training.iter().map(|&t| frequencies[t]).fold(0.0, f64::max);
    let scaled = |m: &Mat<f64>| {
        let root = |i: usize| (frequencies[training[i]] / most).sqrt();
        Mat::from_fn(training.len(), m.ncols(), |i, j| {
            root(i) * m[(training[i], j)]
        })
    };
    let c = scaled(c);
    let s = scaled(s);
    let system = c.transpose() * &c + Mat::<f64>::identity(c.ncols(), c.ncols()) * ridge;
    system
        .llt(faer::Side::Lower)
        .unwrap()
        .solve(c.transpose() * s)
}

/// Ŝ for all rows, from [`fit`] with an unpenalised intercept.
fn predict(
    c: &Mat<f64>,
    s: &Mat<f64>,
    training: &[usize],
    frequencies: &[f64],
    ridge: f64,
) -> Mat<f64> {
    let total: f64 = training.iter().map(|&t| frequencies[t]).sum();
    let means = |m: &Mat<f64>| {
        let mean = |j| {
            training
                .iter()
                .map(|&t| frequencies[t] * m[(t, j)])
                .sum::<f64>()
                / total
        };
        let means: Vec<f64> = (0..m.ncols()).map(mean).collect();
        Mat::from_fn(m.nrows(), m.ncols(), |_, j| means[j])
    };
    let centred = c - means(c);
    &centred * fit(&centred, &(s - means(s)), training, frequencies, ridge) + means(s)
}

/// The numeric columns of `predictions.csv` for one ŝ, straight from their definitions, and the
/// words in order of correlation.
fn define(
    predicted: &[f64],
    words: &[Vec<f64>],
    target: usize,
) -> (HashMap<&'static str, f64>, Vec<usize>) {
    let r: Vec<f64> = words.iter().map(|word| pearson(predicted, word)).collect();
    let mut order: Vec<usize> = (0..r.len()).collect();
    order.sort_by(|&a, &b| r[b].total_cmp(&r[a]));
    let upward: Vec<f64> = order.iter().rev().map(|&word| r[word]).collect();

    let near: Vec<f64> = upward.iter().rev().take(8).copied().collect();
    let distance = |word: &Vec<f64>| {
        word.iter()
            .zip(predicted)
            .map(|(a, b)| (a - b).powi(2))
            .sum::<f64>()
            .sqrt()
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let cosine = |word: &Vec<f64>| {
        dot(word, predicted) / (dot(word, word) * dot(predicted, predicted)).sqrt()
    };
    let values = [
        ("target_correlation", r[target]),
        ("l1_norm", predicted.iter().map(|v| v.abs()).sum()),
        (
            "l2_norm",
            predicted.iter().map(|v| v * v).sum::<f64>().sqrt(),
        ),
        ("density", near.iter().sum::<f64>() / near.len() as f64),
        ("alc", r.iter().sum::<f64>() / r.len() as f64),
        ("nnc", r[order[0]]),
        (
            "ednn",
            words.iter().map(distance).fold(f64::INFINITY, f64::min),
        ),
        ("uncertainty", uncertainty(r.clone())),
        (
            "cosine_uncertainty",
            uncertainty(words.iter().map(cosine).collect()),
        ),
    ];
    (values.into(), order)
}

fn uncertainty(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    let range = values[values.len() - 1] - values[0];
    let placed = values.iter().enumerate();
    placed
        .map(|(place, value)| place as f64 * (value - values[0]) / range)
        .sum()
}

/// Fails unless two columns agree to `tolerance` of the second's largest magnitude.
fn assert_close(pairs: impl IntoIterator<Item = (f64, f64)>, tolerance: f64, case: &str) {
    let pairs: Vec<_> = pairs.into_iter().collect();
    let scale = pairs.iter().map(|pair| pair.1.abs()).fold(0.0, f64::max);
    assert!(scale > 0.0, "{case}: nothing to compare");
    for (found, expected) in pairs {
        assert!(
            (found - expected).abs() <= tolerance * scale,
            "{case}: {found} for {expected}, at a scale of {scale}"
        );
    }
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

/// Holds the target correlations in `out/predictions.csv` to the `expected` one for each token's number.
fn assert_correlations(folder: &Path, expected: impl Fn(usize) -> f64) {
    let pair = |said: &Row| {
        let token = number(said, "token") as usize;
        (number(said, "target_correlation"), expected(token))
    };
    let said = crate::support::rows(folder.join("out/predictions.csv"));
    assert_close(said.iter().map(pair), 1e-4, "r");
}

/// What the command gave for some tokens beside the oracle's values, by column.
#[derive(Default)]
struct Compared(HashMap<&'static str, Vec<(f64, f64)>>);

impl Compared {
    /// Adds a row of `predictions.csv` with its defined `values`, and its `saved` ŝ with the `expected` one.
    fn add(
        &mut self,
        said: &Row,
        values: HashMap<&'static str, f64>,
        saved: Vec<f64>,
        expected: Vec<f64>,
    ) {
        for (name, value) in values {
            self.0
                .entry(name)
                .or_default()
                .push((number(said, name), value));
        }
        self.0
            .entry("Ŝ")
            .or_default()
            .extend(saved.into_iter().zip(expected));
    }

    /// Fails unless there are so many `columns`, and each agrees.
    fn assert_close(self, columns: usize, tolerance: f64, case: &str) {
        assert_eq!(self.0.len(), columns);
        for (name, pairs) in self.0 {
            assert_close(pairs, tolerance, &format!("{name} {case}"));
        }
    }
}

/// Tokens of `words` words, whose forms are a noisy linear image of their meanings. Writes
/// `vectors.bin`, and returns C and S.
fn linear_job(
    folder: &Path,
    (tokens, columns): (usize, usize),
    words: usize,
) -> (Mat<f64>, Mat<f64>) {
    let names: Vec<String> = (0..words).map(|word| format!("w{word}")).collect();
    let vectors = write_vectors(&folder.join("vectors.bin"), &names, 12);
    let s = select(
        &vectors,
        &(0..tokens).map(|token| token % words).collect::<Vec<_>>(),
    );
    (
        &s * normals(12, columns, "image") * 0.03 + normals(tokens, columns, "noise"),
        s,
    )
}

/// Imports some rows of C as the store `name`. Token t says word t mod `words`, is in the `part`
/// t / `words` mod 3, and has the frequency 1 + t mod 7.
fn import_rows(folder: &Path, name: &str, c: &Mat<f64>, tokens: &[usize], words: usize) {
    let line = |&t: &usize| format!("{t},w{},{},{}\n", t % words, 1 + t / words % 3, 1 + t % 7);
    let table =
        "token,word,part,frequency\n".to_owned() + &tokens.iter().map(line).collect::<String>();
    fs::write(folder.join("tokens.csv"), table).unwrap();
    write_npy(&folder.join("c.npy"), &select(c, tokens));
    crate::support::run(
        folder,
        &format!("import c.npy --tokens tokens.csv --out {name} --force"),
    );
}

#[test]
fn matrices_of_any_scale_match_the_oracle_in_both_forms() {
    // More tokens than columns, and then fewer, which is fitted in the dual form.
    for (shape, unit, spread) in [
        ((300, 37), 1e40, 1e4),
        ((300, 37), 1e-30, 1e4),
        ((90, 130), 1e20, 3.0),
        ((90, 130), 1.0, 1e4),
        ((90, 400), 1.0, 1e5),
    ] {
        let dir = tempfile::tempdir().unwrap();
        let (c, s) = linear_job(dir.path(), shape, 10);
        let c = Mat::from_fn(shape.0, shape.1, |i, j| {
            c[(i, j)] * unit * f64::powi(spread, j as i32 % 3 - 1)
        });
        let all: Vec<usize> = (0..shape.0).collect();
        import_rows(dir.path(), "store", &c, &all, 10);
        let frequencies: Vec<f64> = all.iter().map(|t| (1 + t % 7) as f64).collect();
        for backend in ["cpu", "gpu"] {
            let line = "evaluate store --vectors vectors.bin --fold-column part --weight frequency --save-predicted";
            crate::support::run(
                dir.path(),
                &format!("{line} --backend {backend} --out {backend}"),
            );
            let out = dir.path().join(backend);
            let results = crate::support::json(out.join("results.json"));
            let found = read_npy(&out.join("predicted/gold.npy"));
            assert_eq!(results["settings"]["ridge_auto"], true);
            let refit = |fold: usize| {
                let training: Vec<usize> =
                    all.iter().copied().filter(|t| t / 10 % 3 != fold).collect();
                predict(
                    &c,
                    &s,
                    &training,
                    &frequencies,
                    results["folds"][fold]["ridge"].as_f64().unwrap(),
                )
            };
            let fits = [0, 1, 2].map(refit);
            let mut pairs = Vec::new();
            for (index, said) in crate::support::rows(out.join("predictions.csv"))
                .iter()
                .enumerate()
            {
                let expected = row(
                    fits[number(said, "fold") as usize - 1].as_ref(),
                    number(said, "token") as usize,
                );
                pairs.extend(row(found.as_ref(), index).into_iter().zip(expected));
            }
            assert_close(
                pairs,
                1e-4,
                &format!("{shape:?} at {unit:e} on the {backend}"),
            );
        }
    }
}
