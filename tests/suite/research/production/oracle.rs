//! Production as its definitions read: dense matrices, one for each position, and every path.

pub use crate::research::trigrams::trigrams;
use std::collections::BTreeSet;

use super::*;

#[derive(Clone, Copy)]
pub struct Settings {
    pub adjacency: &'static str,
    pub threshold: f64,
    pub tolerated: usize,
    /// With any, the threshold plays no part.
    pub neighbours: usize,
    pub ridge: f64,
}

pub const TOLERANCE: f64 = -0.1;

pub struct Oracle {
    settings: Settings,
    cues: Vec<String>,
    paths: Vec<Vec<usize>>,
    /// The words whose cues and transitions are known.
    seen: Vec<usize>,
    training: Vec<usize>,
    c: Mat<f64>,
    pub f: Mat<f64>,
    pub g: Mat<f64>,
    positions: Vec<Mat<f64>>,
}

impl Oracle {
    pub fn new(
        words: &[String],
        s: Mat<f64>,
        training: &[usize],
        weights: &[f64],
        settings: Settings,
    ) -> Self {
        let cues = Vec::from_iter(BTreeSet::from_iter(
            words.iter().flat_map(|word| trigrams(word)),
        ));
        let path = |word: &String| {
            Vec::from_iter(
                trigrams(word)
                    .iter()
                    .map(|cue| cues.binary_search(cue).unwrap()),
            )
        };
        let paths = Vec::from_iter(words.iter().map(path));
        let matrix = |has: &dyn Fn(&[usize], usize) -> bool| {
            Mat::from_fn(words.len(), cues.len(), |word, cue| {
                f64::from(has(&paths[word], cue))
            })
        };
        let c = matrix(&|path, cue| path.contains(&cue));
        let seen = match settings.adjacency {
            "all" => (0..words.len()).collect(),
            _ => training.to_vec(),
        };
        let longest = seen.iter().map(|&word| paths[word].len()).max().unwrap();
        let position = |at: usize| {
            let y = matrix(&|path, cue| path.get(at) == Some(&cue));
            fit(&c, &y, training, &vec![1.0; words.len()], 0.02)
        };
        Self {
            f: fit(&c, &s, training, weights, settings.ridge),
            g: fit(&s, &c, training, weights, settings.ridge),
            positions: (0..=longest).map(position).collect(),
            training: training.to_vec(),
            settings,
            cues,
            paths,
            seen,
            c,
        }
    }

    fn is_known(&self, cue: usize) -> bool {
        self.seen.iter().any(|&word| self.c[(word, cue)] == 1.0)
    }

    fn follows(&self, last: Option<usize>, cue: usize) -> bool {
        let Some(last) = last else {
            return self.cues[cue].starts_with('#') && self.is_known(cue);
        };
        self.cues[last][1..] == self.cues[cue][..2]
            && match self.settings.adjacency {
                "full" => self.is_known(cue),
                _ => self
                    .seen
                    .iter()
                    .any(|&word| self.paths[word].windows(2).any(|pair| pair == [last, cue])),
            }
    }

    pub fn predicted(&self, meaning: &[f64]) -> Vec<f64> {
        (faer::RowRef::from_slice(meaning) * &self.g)
            .iter()
            .copied()
            .collect()
    }

    /// For each position, each cue's support.
    fn supports(&self, predicted: &[f64]) -> Vec<Vec<f64>> {
        let product = |m: &Mat<f64>| {
            (faer::RowRef::from_slice(predicted) * m)
                .iter()
                .copied()
                .collect()
        };
        self.positions.iter().map(product).collect()
    }

    /// Pearson's r of ĉ and a word's row, over the known cues and those of `own`.
    fn likeness(&self, predicted: &[f64], word: usize, own: &[usize]) -> f64 {
        let cues = (0..self.cues.len()).filter(|cue| self.is_known(*cue) || own.contains(cue));
        let (a, b): (Vec<f64>, Vec<f64>) = cues
            .map(|cue| (predicted[cue], self.c[(word, cue)]))
            .unzip();
        pearson(&a, &b)
    }

    /// Every candidate for a meaning, the best first, each with its path.
    pub fn candidates(&self, meaning: &[f64]) -> Vec<(Ranked, Vec<usize>)> {
        let settings = self.settings;
        let predicted = self.predicted(meaning);
        let supports = self.supports(&predicted);
        let mut near = Vec::from_iter(
            self.training
                .iter()
                .map(|&word| (word, self.likeness(&predicted, word, &[]))),
        );
        near.sort_by(|a, b| b.1.total_cmp(&a.1));
        near.truncate(settings.neighbours);
        let mut open = vec![(Vec::<usize>::new(), 0)];
        let mut found = Vec::new();
        while let Some((path, weak)) = open.pop() {
            let last = path.last().copied();
            if last.is_some_and(|cue| self.cues[cue].ends_with('#')) {
                let letters = path.iter().map(|&cue| &self.cues[cue][1..2]);
                let sum =
                    (0..meaning.len()).map(|d| path.iter().map(|&cue| self.f[(cue, d)]).sum());
                found.push((
                    (
                        letters.collect(),
                        weak,
                        pearson(&Vec::from_iter(sum), meaning),
                    ),
                    path,
                ));
                continue;
            }
            let Some(supports) = supports.get(path.len()) else {
                continue;
            };
            for cue in (0..self.cues.len()).filter(|&cue| self.follows(last, cue)) {
                let longer = [&path[..], &[cue]].concat();
                if settings.neighbours > 0 {
                    let is_pooled = near.iter().any(|&(word, _)| self.c[(word, cue)] == 1.0);
                    open.extend(is_pooled.then_some((longer, 0)));
                } else if supports[cue] > settings.threshold {
                    open.push((longer, weak));
                } else if supports[cue] > TOLERANCE && weak < settings.tolerated {
                    open.push((longer, weak + 1));
                }
            }
        }
        found.retain(|((_, _, score), _): &(Ranked, _)| score.is_finite());
        found.sort_by(|a, b| b.0.2.total_cmp(&a.0.2));
        found
    }

    /// What F makes of a word's form.
    pub fn understood(&self, word: usize) -> Vec<f64> {
        (self.c.row(word) * &self.f).iter().copied().collect()
    }

    /// Some measures of a word, for this meaning and produced path.
    pub fn measures(
        &self,
        word: usize,
        meaning: &[f64],
        produced: &[usize],
    ) -> Vec<(&'static str, f64)> {
        let predicted = self.predicted(meaning);
        let supports = self.supports(&predicted);
        let path = &self.paths[word];
        let positional = |path: &[usize]| {
            Vec::from_iter(
                path.iter()
                    .enumerate()
                    .map(|(at, &cue)| supports.get(at).map_or(0.0, |all| all[cue])),
            )
        };
        let travelled = |points: MatRef<'_, f64>| {
            let legs = path
                .windows(2)
                .map(|pair| (points.row(pair[0]) - points.row(pair[1])).norm_l2());
            points.row(path[0]).norm_l2() + legs.sum::<f64>()
        };
        let own = pearson(&predicted, &row(self.c.as_ref(), word));
        let better = (0..self.paths.len())
            .filter(|&other| pearson(&predicted, &row(self.c.as_ref(), other)) > own);
        vec![
            (
                "semantic_support",
                path.iter().map(|&cue| predicted[cue]).sum(),
            ),
            ("last_support", predicted[path[path.len() - 1]]),
            ("l1_chat", predicted.iter().map(|value| value.abs()).sum()),
            ("c_precision", self.likeness(&predicted, word, path)),
            ("form_rank", 1.0 + better.count() as f64),
            ("distance_travelled_f", travelled(self.f.as_ref())),
            ("distance_travelled_g", travelled(self.g.transpose())),
            ("target_path_sum", positional(path).iter().sum()),
            (
                "path_sum",
                positional(produced)
                    .into_iter()
                    .reduce(|a, b| a + b)
                    .unwrap_or(f64::NAN),
            ),
            (
                "path_sum_chat",
                produced.iter().map(|&cue| predicted[cue]).sum(),
            ),
        ]
    }
}
