//! How much each word's vector weighs in a held-out prediction.
//!
//! The prediction for a row c is c(CᵀC + λI)⁻¹CᵀS, which is a weighted sum of the words' vectors.
//! A word's weight is x = c(CᵀC + λI)⁻¹ times the sum of its training rows. It depends on the forms
//! alone, so the same weights give ŝ in any space.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use rayon::prelude::*;

use super::problem::{Problem, of_fold};
use super::rows::Rows;
use super::solve::Solver;
use crate::Result;
use crate::base::progress::Progress;

/// Words whose sums are multiplied together.
const WORDS: usize = 48;
/// Queries that are solved for together.
const SOLVED_TOGETHER: usize = 512;

/// What a fold's fit gives for its queries.
pub(super) enum Answer {
    /// A row of the words' weights for each.
    Weights(Mat<f64>),
    /// A column x for each.
    Solved(Mat<f64>),
}

pub struct Influence<'a> {
    rows: &'a Rows<'a>,
    problem: Problem<'a>,
    /// A row x for each query, or nothing if the weights are known without them.
    solved: Mat<f64>,
    weights: Mat<f32>,
}

impl<'a> Influence<'a> {
    pub fn new(rows: &'a Rows<'a>, problem: Problem<'a>) -> Self {
        Self {
            rows,
            problem,
            solved: Mat::new(),
            weights: Mat::zeros(problem.queries.len(), problem.labels.words()),
        }
    }

    fn of(&self, fold: usize) -> Range<usize> {
        of_fold(self.problem.queries, fold)
    }

    /// A fold's queries, each as its place and its row c.
    pub(super) fn asked(&self, fold: usize) -> Result<Vec<(usize, Vec<f64>)>> {
        let sum = |place: usize| {
            let mut sum = vec![0.0; self.rows.width()];
            let tokens = self.problem.queries[place].tokens.iter();
            self.rows
                .add_up(tokens.map(|&token| (token, 1.0)), &mut sum)?;
            Ok((place, sum))
        };
        self.of(fold).into_par_iter().map(sum).collect()
    }

    /// Works on a fold's queries, while the solver holds that fold's fit.
    pub(super) fn answer(&self, fold: usize, solver: &Solver<'_>) -> Result<Answer> {
        let mut columns = self.columns(&self.asked(fold)?);
        if columns.ncols() == 0 {
            return Ok(Answer::Weights(Mat::zeros(0, self.weights.ncols())));
        }
        Ok(match solver.word_weights(&mut columns)? {
            Some(weights) => Answer::Weights(weights),
            None => {
                solver.factor.solve(columns.as_mut(), solver.progress)?;
                Answer::Solved(columns)
            }
        })
    }

    /// Keeps what has been found for a fold's queries.
    pub(super) fn enter(&mut self, fold: usize, answer: Answer) {
        let own = self.of(fold);
        match answer {
            Answer::Weights(weights) => {
                add_narrowed(self.weights.get_mut(own, ..), weights.as_ref())
            }
            Answer::Solved(columns) => self.keep(own, &columns),
        }
    }

    fn keep(&mut self, queries: impl Iterator<Item = usize>, columns: &Mat<f64>) {
        self.solved
            .resize_with(self.weights.nrows(), self.rows.width(), |_, _| 0.0);
        for (query, column) in queries.zip(columns.col_iter()) {
            self.solved.row_mut(query).copy_from(column.transpose());
        }
    }

    fn columns(&self, asked: &[(usize, Vec<f64>)]) -> Mat<f64> {
        Mat::from_fn(self.rows.width(), asked.len(), |i, j| asked[j].1[i])
    }

    /// Finds x for some queries, each given as its place and its row c.
    pub(super) fn solve(
        &mut self,
        asked: Vec<(usize, Vec<f64>)>,
        solver: &Solver<'_>,
    ) -> Result<()> {
        for asked in asked.chunks(SOLVED_TOGETHER) {
            let mut columns = self.columns(asked);
            solver.factor.solve(columns.as_mut(), solver.progress)?;
            self.keep(asked.iter().map(|&(query, _)| query), &columns);
        }
        Ok(())
    }

    /// A row for each query and a column for each word. It may take one more pass over the rows.
    pub fn weights(&mut self, progress: &dyn Progress) -> Result<Mat<f32>> {
        let labels = self.problem.labels;
        let mut weights = std::mem::replace(&mut self.weights, Mat::new());
        if self.solved.nrows() == 0 {
            return Ok(weights);
        }
        let mut blocks = vec![Vec::new(); weights.ncols().div_ceil(WORDS)];
        for (token, (&word, &fold)) in (0..).zip(labels.word_of.iter().zip(self.problem.fold_of)) {
            // Folds without queries are summed as one.
            let fold = Some(fold as usize).filter(|&fold| !self.of(fold).is_empty());
            blocks[word as usize / WORDS].push(Member {
                fold: fold.unwrap_or(usize::MAX),
                word: word as usize % WORDS,
                token,
            });
        }
        progress.begin("Weighing the words", labels.word_of.len() as u64)?;
        let blocks = weights
            .par_col_chunks_mut(WORDS)
            .zip(blocks)
            .with_max_len(1);
        blocks.try_for_each(|(out, mut members)| {
            members.sort_unstable();
            let mut exact = Mat::zeros(out.nrows(), out.ncols());
            if self.rows.is_sparse() {
                self.weigh_sparse(&members, &mut exact);
            } else {
                self.weigh_dense(&members, &mut exact)?;
            }
            add_narrowed(out, exact.as_ref());
            progress.step(members.len() as u64)
        })?;
        Ok(weights)
    }

    fn weigh_sparse(&self, members: &[Member], out: &mut Mat<f64>) {
        for member in members {
            let weight = self.problem.weight(member.token);
            let own = self.of(member.fold);
            let sums = out.col_as_slice_mut(member.word);
            for &cue in self.rows.ones(member.token) {
                let terms = self.solved.col_as_slice(cue as usize);
                for others in [0..own.start, own.end..terms.len()] {
                    for (sum, term) in sums[others.clone()].iter_mut().zip(&terms[others]) {
                        *sum += weight * term;
                    }
                }
            }
        }
    }

    /// A word's training rows are all its rows, less those of the query's fold.
    fn weigh_dense(&self, members: &[Member], out: &mut Mat<f64>) -> Result<()> {
        let width = self.rows.width();
        let mut totals = Mat::<f64>::zeros(width, out.ncols());
        for members in members.chunk_by(|a, b| a.fold == b.fold) {
            let words: Vec<&[Member]> = members.chunk_by(|a, b| a.word == b.word).collect();
            let mut sums = Mat::zeros(width, words.len());
            for (place, members) in words.iter().enumerate() {
                let weighted = members
                    .iter()
                    .map(|it| (it.token, self.problem.weight(it.token)));
                self.rows.add_up(weighted, sums.col_as_slice_mut(place))?;
            }
            let own = self.of(members[0].fold);
            let mut excess = Mat::zeros(own.len(), words.len());
            let queries = self.solved.get(own.clone(), ..);
            matmul(&mut excess, Accum::Replace, queries, &sums, 1.0, Par::Seq);
            for (place, members) in words.iter().enumerate() {
                let mut total = totals.col_mut(members[0].word);
                total += sums.col(place);
                let mut weights = out.get_mut(own.clone(), members[0].word);
                weights -= excess.col(place);
            }
        }
        matmul(out, Accum::Add, &self.solved, totals, 1.0, Par::Seq);
        Ok(())
    }
}

fn add_narrowed(out: MatMut<'_, f32>, exact: MatRef<'_, f64>) {
    faer::zip!(out, exact).for_each(|faer::unzip!(out, exact)| *out += *exact as f32);
}

/// A token of a block of words.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Member {
    fold: usize,
    /// Its word's place in the block.
    word: usize,
    token: u32,
}
