//! Solves one fold's normal equations in f64, and estimates what rounding costs the answer.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par};
use rayon::prelude::*;

use super::basis::Basis;
use super::factor::Factor;
use super::labels::Labels;
use super::rows::Rows;
use super::statistics::{Difference, STRIP, Training};
use crate::Result;
use crate::base::progress::Progress;

pub struct Solver<'a> {
    basis: &'a Basis,
    labels: Labels<'a>,
    probe: &'a [f64],
    /// What the ridge is multiplied by in each column.
    shares: Vec<f64>,
    pub factor: Factor<'a>,
    solution: Mat<f64>,
    error_mapping: Mat<f64>,
    words: Option<ByWord>,
    /// Is only asked whether to stop.
    pub progress: &'a dyn Progress,
}

/// CᵀS as the rows' sums by word, times the words' vectors.
struct ByWord {
    /// A column for each word.
    sums: Mat<f64>,
    /// A row for each word.
    vectors: Mat<f64>,
    /// Fewer words than outputs are quicker to solve for.
    few: Option<FewWords>,
}

struct FewWords {
    solved: Mat<f64>,
    /// The dot products of the words' vectors, over the columns that are scored.
    products: Mat<f64>,
}

impl ByWord {
    fn new(labels: &Labels<'_>, width: usize) -> Self {
        let value = |word, column| f64::from(labels.vector(word as u32)[column]);
        let vectors = Mat::from_fn(labels.words(), labels.outputs, value);
        let few = (labels.words() < labels.outputs).then(|| {
            let mut products = Mat::zeros(labels.words(), labels.words());
            for space in labels.spaces {
                let own = vectors.get(.., space.clone());
                products += own * own.transpose();
            }
            FewWords {
                solved: Mat::zeros(width, labels.words()),
                products,
            }
        });
        Self {
            sums: Mat::zeros(width, labels.words()),
            vectors,
            few,
        }
    }
}

impl<'a> Solver<'a> {
    pub fn new(
        rows: &'a Rows<'a>,
        labels: Labels<'a>,
        probe: &'a [f64],
        progress: &'a dyn Progress,
    ) -> Self {
        Self {
            progress,
            basis: &rows.basis,
            labels,
            probe,
            shares: rows.ridge_shares(),
            factor: Factor::new(rows),
            solution: Mat::zeros(rows.width(), labels.outputs),
            error_mapping: Mat::new(),
            words: labels.by_word.then(|| ByWord::new(&labels, rows.width())),
        }
    }

    /// What it holds besides the factor.
    pub fn bytes(width: usize, labels: &Labels<'_>) -> usize {
        let words = if labels.by_word { labels.words() } else { 0 };
        let few = if words < labels.outputs { words } else { 0 };
        (width * (labels.outputs + words + few) + words * (labels.outputs + few)) * size_of::<f64>()
    }

    /// Whether every training row is zero, the intercept aside.
    pub fn is_blank(&self, training: Training<'_>) -> bool {
        is_blank(&self.shares, |column| training.gram().last(column))
    }

    /// Returns the error that rounding in CᵀC causes in the training predictions, over their size.
    /// Gives none if rounding has left the system without a solution.
    pub fn fit(&mut self, training: Training<'_>, ridge: f64) -> Result<Option<f64>> {
        let penalties: Vec<f64> = self.shares.iter().map(|share| ridge * share).collect();
        let Some(mut miss) =
            self.factor
                .factorise(training, &penalties, self.probe, self.progress)?
        else {
            return Ok(None);
        };
        let predicted_square = self.solve(training.right())?;

        // An error E in G = CᵀC moves the predictions CF by CG⁻¹EF, whose length is |L⁻¹EF| for
        // G = LLᵀ. The probe's entries are ±1, so Ex, scaled to F's entries, stands in for EF.
        let shares = self.basis.entry_shares(self.shares.len());
        let square = self
            .labels
            .scored()
            .map(|column| self.weighted_square(column, &shares));
        miss *= square.sum::<f64>().sqrt();
        let error_square = self.factor.solve(miss.as_mut(), self.progress)?[0];
        self.error_mapping = miss;
        Ok(Some(relative(error_square, predicted_square)))
    }

    /// F for another CᵀS on the tokens that were fitted last.
    pub fn refit(&mut self, right: Difference<'_>) -> Result<Vec<f32>> {
        self.solve(right)?;
        Ok(self.mapping())
    }

    /// Returns the sum of fᵀCᵀs over the scored columns, which is about their predictions' squared length.
    fn solve(&mut self, right: Difference<'_>) -> Result<f64> {
        let par = Par::rayon(0);
        if let Some(ByWord { sums, vectors, few }) = &mut self.words {
            right.copy_to(sums.transpose_mut());
            if let Some(FewWords { solved, products }) = few {
                solved.copy_from(&*sums);
                self.factor.solve(solved.as_mut(), self.progress)?;
                matmul(
                    &mut self.solution,
                    Accum::Replace,
                    &*solved,
                    vectors,
                    1.0,
                    par,
                );
                let inner = solved.transpose() * &*sums;
                let columns = inner.col_iter().zip(products.col_iter());
                return Ok(columns.map(|(a, b)| a.transpose() * b).sum());
            }
            matmul(&mut self.solution, Accum::Replace, sums, vectors, 1.0, par);
        } else {
            right.copy_to(self.solution.as_mut());
        }
        let squares = self.factor.solve(self.solution.as_mut(), self.progress)?;
        Ok(self.labels.scored().map(|column| squares[column]).sum())
    }

    /// For each column of `forms`, a row with each word's weight in its prediction by the last
    /// solution. Gives none unless the rows were summed by word.
    pub fn word_weights(&self, forms: &mut Mat<f64>) -> Result<Option<Mat<f64>>> {
        let Some(words) = &self.words else {
            return Ok(None);
        };
        if let Some(few) = &words.few {
            return Ok(Some(forms.transpose() * &few.solved));
        }
        self.factor.solve(forms.as_mut(), self.progress)?;
        Ok(Some(forms.transpose() * &words.sums))
    }

    /// The last solution.
    pub fn solution(&self) -> MatRef<'_, f64> {
        self.solution.as_ref()
    }

    /// A column that predicts about as much as rounding in CᵀC has moved the last fit's predictions.
    pub fn error_mapping(&self) -> MatRef<'_, f64> {
        self.error_mapping.as_ref()
    }

    fn weighted_square(&self, column: usize, weights: &[f64]) -> f64 {
        let values = self.solution.col_as_slice(column).iter().zip(weights);
        values.map(|(f, weight)| f * f * weight).sum()
    }

    /// The last solution, row after row.
    pub fn mapping(&self) -> Vec<f32> {
        let (width, outputs) = self.solution.shape();
        let mut mapping = vec![0.0; width * outputs];
        mapping
            .par_chunks_mut(STRIP * outputs)
            .enumerate()
            .for_each(|(strip, rows)| {
                for column in 0..outputs {
                    let values = &self.solution.col_as_slice(column)[strip * STRIP..];
                    for (row, &value) in rows.chunks_exact_mut(outputs).zip(values) {
                        row[column] = value as f32;
                    }
                }
            });
        mapping
    }
}

/// Whether the diagonal of CᵀC is zero in every column that has a share of the ridge.
pub(super) fn is_blank(shares: &[f64], diagonal: impl Fn(usize) -> f64) -> bool {
    let mut columns = shares.iter().enumerate();
    columns.all(|(column, &share)| share == 0.0 || diagonal(column) == 0.0)
}

/// An error's size over the predictions', from their squares.
pub(super) fn relative(error_square: f64, predicted_square: f64) -> f64 {
    (error_square / predicted_square.max(f64::MIN_POSITIVE)).sqrt()
}
