//! How much each word's vector weighs in a held-out prediction.
//!
//! The prediction for a row c is c(CᵀC + λI)⁻¹CᵀS, which is a weighted sum of the words' vectors.
//! A word's weight is x = c(CᵀC + λI)⁻¹ times the sum of its training rows. It depends on the forms
//! alone, so the same weights give ŝ in any space.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatMut, Par};
use rayon::prelude::*;

use super::factor::Factor;
use super::fit::Problem;
use super::rows::Rows;
use crate::Result;
use crate::progress::Progress;

/// Words whose sums are multiplied together.
const WORDS: usize = 48;

/// Tokens of one fold, for whose summed rows the words' weights are wanted.
#[derive(Clone, Debug)]
pub struct Query {
    /// The fold that holds them out.
    pub fold: usize,
    /// The tokens.
    pub tokens: Vec<u32>,
}

pub struct Influence<'a> {
    rows: &'a Rows<'a>,
    problem: Problem<'a>,
    /// A row x for each query.
    solved: Mat<f64>,
}

impl<'a> Influence<'a> {
    pub fn new(rows: &'a Rows<'a>, problem: Problem<'a>) -> Self {
        let solved = Mat::zeros(problem.queries.len(), rows.width());
        Self {
            rows,
            problem,
            solved,
        }
    }

    /// The queries of a fold.
    fn of(&self, fold: usize) -> Range<usize> {
        let queries = self.problem.queries;
        let start = queries.partition_point(|query| query.fold < fold);
        start..queries.partition_point(|query| query.fold <= fold)
    }

    /// Solves for a fold's queries, while `factor` is that fold's.
    pub(super) fn solve(&mut self, fold: usize, factor: &Factor<'_>) -> Result<()> {
        let own = self.of(fold);
        let width = self.rows.width();
        let mut sums = vec![0.0; own.len() * width];
        let queries = sums
            .par_chunks_exact_mut(width)
            .zip(&self.problem.queries[own.clone()]);
        queries.try_for_each(|(sum, query)| {
            self.rows
                .add_up(query.tokens.iter().map(|&token| (token, 1.0)), sum)
        })?;
        let mut sums = MatMut::from_column_major_slice_mut(&mut sums, width, own.len());
        if !own.is_empty() {
            factor.solve(sums.as_mut());
        }
        self.solved.get_mut(own, ..).copy_from(sums.transpose());
        Ok(())
    }

    /// A row for each query and a column for each word. It takes one more pass over the rows.
    pub fn weights(&self, progress: &dyn Progress) -> Result<Mat<f32>> {
        let labels = self.problem.labels;
        let mut weights = Mat::zeros(self.solved.nrows(), labels.vectors.len() / labels.outputs);
        let mut blocks = vec![Vec::new(); weights.ncols().div_ceil(WORDS)];
        for batch in self.rows.batches() {
            for &token in &batch.tokens {
                let word = labels.word_of[token as usize] as usize;
                blocks[word / WORDS].push(Member {
                    fold: batch.fold,
                    word: word % WORDS,
                    token,
                });
            }
        }
        progress.stage("Weighing the words", labels.word_of.len() as u64);
        let blocks = weights
            .par_col_chunks_mut(WORDS)
            .zip(blocks)
            .with_max_len(1);
        blocks.try_for_each(|(mut out, mut members)| {
            members.sort_unstable();
            let mut exact = Mat::zeros(out.nrows(), out.ncols());
            if self.rows.is_sparse() {
                self.weigh_sparse(&members, &mut exact);
            } else {
                self.weigh_dense(&members, &mut exact)?;
            }
            faer::zip!(&mut out, &exact).for_each(|faer::unzip!(out, exact)| *out = *exact as f32);
            progress.advance(members.len() as u64);
            Ok(())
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

/// A token of a block of words.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Member {
    fold: usize,
    /// Its word's place in the block.
    word: usize,
    token: u32,
}
