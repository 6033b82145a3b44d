//! The published equations in f64 on zero-padded rows, refitted for each fold, and a corpus to try
//! them on. Nothing here shares logic with the engine.

use std::path::Path;

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};
use half::f16;
use rand::RngExt;
use rand_distr::{Distribution, StandardNormal};

use super::files::write_npy;
use super::random::{self, Generator};

pub const CHUNK: usize = 651;
pub const LEMMAS: usize = 15;
pub const DIMENSIONS: usize = 13;

/// A token as a store lists it.
#[derive(Clone)]
pub struct Token {
    pub id: String,
    pub word: String,
    pub chunks: u32,
    pub cells: Vec<String>,
}

fn normals(count: usize, draws: &mut Generator) -> Vec<f32> {
    StandardNormal.sample_iter(draws).take(count).collect()
}

/// Tokens with `counts[n]` rows of n + 1 chunks. Like C-FBSF, the rows have band numbers, a large
/// mean, and a few strong components over weak noise. One recording occurs twice.
pub fn corpus(counts: &[usize]) -> Vec<(Token, Vec<f16>)> {
    let draws = &mut random::stream(7, "corpus", "");
    let components: Vec<_> = (0..12).map(|_| normals(CHUNK, draws)).collect();
    let sounds: Vec<_> = (0..2 * LEMMAS)
        .map(|_| normals(components.len(), draws))
        .collect();
    let lengths = counts
        .iter()
        .enumerate()
        .flat_map(|(n, &count)| vec![n as u32 + 1; count]);
    let token = |(index, chunks): (usize, u32)| {
        let word = if index % 2 == 0 {
            index / 2 % sounds.len()
        } else {
            draws.random_range(0..8)
        };
        let mut row = Vec::new();
        for _ in 0..chunks {
            let mut chunk: Vec<f32> = normals(CHUNK, draws)
                .iter()
                .map(|v| 0.4 * v - 4.0)
                .collect();
            for ((component, sound), own) in
                components.iter().zip(&sounds[word]).zip(normals(12, draws))
            {
                chunk
                    .iter_mut()
                    .zip(component)
                    .for_each(|(v, c)| *v += (sound + 0.8 * own) * c);
            }
            (0..21_usize).for_each(|band| {
                chunk[band * 41 - band * band.saturating_sub(1) / 2] = band as f32 + 1.0
            });
            row.extend(chunk.into_iter().map(f16::from_f32));
        }
        let word = format!("w{}{}", word / 2, ["", "s"][word % 2]);
        (
            Token {
                id: format!("t{index}"),
                word,
                chunks,
                cells: vec![format!("s{}", index % 3)],
            },
            row,
        )
    };
    let mut tokens: Vec<_> = lengths.enumerate().map(token).collect();
    let (last, row) = tokens.last().unwrap().clone();
    tokens.push((
        Token {
            id: "twin".into(),
            ..last
        },
        row,
    ));
    tokens
}

/// Makes a store of C-FBSF whose tokens have one further `column`, by importing a hand-made export.
pub fn write_store<'a>(
    folder: &Path,
    column: &str,
    tokens: impl IntoIterator<Item = &'a (Token, Vec<f16>)>,
) {
    let export = tempfile::tempdir().unwrap();
    let mut table = csv::Writer::from_path(export.path().join("tokens.csv")).unwrap();
    table
        .write_record(["token", "word", "chunks", column])
        .unwrap();
    let mut values: Vec<f16> = Vec::new();
    for (token, row) in tokens {
        table
            .serialize((&token.id, &token.word, token.chunks, &token.cells[0]))
            .unwrap();
        values.extend(row);
    }
    table.flush().unwrap();
    let shape = format!("{}, {CHUNK}", values.len() / CHUNK);
    write_npy(
        export.path().join("chunks.npy"),
        "<f2",
        false,
        &shape,
        bytemuck::cast_slice(&values),
    );
    let builder = sonolex::Store::builder().out(folder).force(true);
    builder.import(export.path(), &Default::default()).unwrap();
}

/// Writes `vectors.txt` and `lexicon.csv`. The words w1 and w2 share a vector.
pub fn write_meanings(folder: &Path) {
    let mut vectors = String::new();
    let mut lexicon = String::from("word,lemma,number,class\n");
    for lemma in 0..60_usize {
        let draws =
            &mut random::stream(7, "vectors", if lemma == 2 { 1 } else { lemma }.to_string());
        let singular: Vec<f32> = normals(DIMENSIONS, draws)
            .iter()
            .enumerate()
            .map(|(d, v)| v + 0.1 * d as f32)
            .collect();
        let noise = normals(
            DIMENSIONS,
            &mut random::stream(7, "plurals", lemma.to_string()),
        );
        let plural = (0..DIMENSIONS)
            .map(|d| singular[d] + 0.6 * noise[d] + f32::from(d % 3 == lemma % 3))
            .collect();
        for (suffix, number, vector) in [("", "sg", singular), ("s", "pl", plural)] {
            let values: Vec<String> = vector.iter().map(f32::to_string).collect();
            vectors += &format!("w{lemma}{suffix} {}\n", values.join(" "));
            lexicon += &format!("w{lemma}{suffix},w{lemma},{number},c{}\n", lemma % 3);
        }
    }
    std::fs::write(folder.join("vectors.txt"), vectors).unwrap();
    std::fs::write(folder.join("lexicon.csv"), lexicon).unwrap();
}

/// Correlations closer than this are a near-tie: twice what the solver lets rounding do to ŝ.
pub const NEAR: f64 = 1e-3;

#[derive(Clone, Copy, Debug)]
pub struct Said {
    pub predicted: usize,
    pub rank: usize,
    pub correlation: f64,
    /// The best and the worst rank, if near-ties fall either way.
    pub ranks: [usize; 2],
    /// A bit for each word that nearly ties with the best.
    pub nearly_best: u64,
}

pub struct Oracle {
    /// Each space's vectors, word after word.
    spaces: Vec<Vec<f32>>,
    c: Mat<f64>,
    /// Each fold's training rows, with zeros for the others, and their CᵀC.
    folds: Vec<(Mat<f64>, Mat<f64>)>,
}

impl Said {
    pub fn is_near_tie(&self) -> bool {
        self.ranks[0] != self.ranks[1] || self.nearly_best.count_ones() > 1
    }
}

impl Oracle {
    pub fn new(rows: &[Vec<f64>], spaces: Vec<Vec<f32>>, fold_of: &[u32]) -> Self {
        let width = rows.iter().map(Vec::len).max().unwrap();
        let c = Mat::from_fn(rows.len(), width, |i, j| {
            rows[i].get(j).copied().unwrap_or(0.0)
        });
        let fold = |fold: u32| {
            let training = Mat::from_fn(rows.len(), width, |i, j| {
                if fold_of[i] == fold { 0.0 } else { c[(i, j)] }
            });
            let gram = training.transpose() * &training;
            (training, gram)
        };
        let folds = (0..=*fold_of.iter().max().unwrap()).map(fold).collect();
        Self { spaces, c, folds }
    }

    /// What one fold's mapping makes of every token, in each space, if the tokens are these words.
    pub fn fit(&self, fold: usize, ridge: f64, words: &[usize]) -> Vec<Vec<Said>> {
        self.fit_spaces(fold, ridge, words, false)
    }

    /// The same, perhaps with the words' mean vector taken off each space first.
    pub fn fit_spaces(
        &self,
        fold: usize,
        ridge: f64,
        words: &[usize],
        centred: bool,
    ) -> Vec<Vec<Said>> {
        let (training, gram) = &self.folds[fold];
        let system = gram + Mat::<f64>::identity(gram.nrows(), gram.nrows()) * ridge.max(1e-6);
        let factor = system.llt(Side::Lower).unwrap();
        let space = |space: &Vec<f32>| {
            let vectors: Vec<Vec<f64>> = space
                .chunks(DIMENSIONS)
                .map(|v| v.iter().map(|&x| x.into()).collect())
                .collect();
            let mean = |d: usize| {
                f64::from(centred) * vectors.iter().map(|v| v[d]).sum::<f64>()
                    / vectors.len() as f64
            };
            let vectors = Vec::from_iter(
                vectors
                    .iter()
                    .map(|v| Vec::from_iter((0..DIMENSIONS).map(|d| v[d] - mean(d)))),
            );
            let s = Mat::from_fn(words.len(), DIMENSIONS, |i, d| vectors[words[i]][d]);
            let mut f = factor.solve(training.transpose() * &s);
            // At a ridge of 1e-6 the normal equations lose digits even in f64. This wins them back.
            f += factor.solve(training.transpose() * (&s - training * &f) - &f * ridge.max(1e-6));
            let predicted = &self.c * f;
            let said = |(token, &word): (usize, &usize)| {
                let row: Vec<f64> = predicted.row(token).iter().copied().collect();
                let r: Vec<f64> = vectors.iter().map(|vector| pearson(&row, vector)).collect();
                let predicted = (0..r.len())
                    .rev()
                    .max_by(|&a, &b| r[a].total_cmp(&r[b]))
                    .unwrap();
                Said {
                    predicted,
                    rank: r.iter().filter(|&&other| other >= r[word]).count(),
                    correlation: r[word],
                    ranks: [NEAR, -NEAR].map(|gap| {
                        r.iter()
                            .filter(|&&other| other == r[word] || other >= r[word] + gap)
                            .count()
                    }),
                    nearly_best: (0..r.len())
                        .filter(|&w| {
                            w == predicted || r[w] != r[predicted] && r[w] > r[predicted] - NEAR
                        })
                        .map(|w| 1 << w)
                        .sum(),
                }
            };
            words.iter().enumerate().map(said).collect()
        };
        self.spaces.iter().map(space).collect()
    }
}

pub fn pearson(a: &[f64], b: &[f64]) -> f64 {
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let covariance = |a: &[f64], b: &[f64]| {
        let mean_a = mean(a);
        let mean_b = mean(b);
        a.iter()
            .zip(b)
            .map(|(a, b)| (a - mean_a) * (b - mean_b))
            .sum::<f64>()
    };
    covariance(a, b) / (covariance(a, a) * covariance(b, b)).sqrt()
}

/// Top-1 to top-5, weighted F1 and macro F1 of (word, what was said) pairs.
pub fn metrics(pairs: &[(usize, Said)]) -> Vec<f64> {
    let count = |test: &dyn Fn(usize, &Said) -> bool| {
        pairs
            .iter()
            .filter(|(word, said)| test(*word, said))
            .count() as f64
    };
    let all = pairs.len() as f64;
    let mut metrics: Vec<f64> = (1..=5)
        .map(|n| count(&|_, said| said.rank <= n) / all)
        .collect();
    let mut weighted = 0.0;
    let mut each = Vec::new();
    for label in (0..2 * LEMMAS)
        .filter(|&label| count(&|word, said| word == label || said.predicted == label) > 0.0)
    {
        let right = count(&|word, said| word == label && said.predicted == label);
        let support = count(&|word, _| word == label);
        let precision = right / count(&|_, said| said.predicted == label);
        let recall = right / support;
        let f1 = if right == 0.0 {
            0.0
        } else {
            2.0 * precision * recall / (precision + recall)
        };
        weighted += f1 * support / all;
        each.push(f1);
    }
    metrics.extend([weighted, each.iter().sum::<f64>() / each.len() as f64]);
    metrics
}
