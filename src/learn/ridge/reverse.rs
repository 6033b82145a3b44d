//! The linear map G from meanings to forms, which minimises |SG − C|² + λ|G|².
//!
//! Its system is only as wide as the meanings, so it is summed and solved in f64 on the host.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::solvers::DenseSolveCore;
use faer::{Accum, Col, ColRef, Mat, MatRef, Par};
use rayon::prelude::*;

use super::Ridge;
use super::job::NGRAM_RIDGE;
use super::penalty::rounded;
use crate::base::progress::{Muted, Progress};
use crate::base::simd::vectorised;
use crate::design::sample::Sample;
use crate::forms::Forms;
use crate::learn::Regime;
use crate::learn::side::Side;
use crate::{Error, Result};

/// The distinct meanings that are summed at a time.
const BLOCK: usize = 256;
/// The least λ, as a share of the mean of the diagonal of SᵀS. It stands for the least-squares limit.
const LEAST_SHARE: f64 = 1e-10;

/// What all fits of G to one sample share.
#[derive(Clone)]
pub struct Reversal<'a> {
    sample: &'a Sample,
    given: Option<Ridge>,
    weights: Option<Vec<f64>>,
    /// Whether G has an intercept. Real-valued forms have a mean, which centred vectors cannot predict.
    pub intercept: bool,
    /// Whether λ is chosen for meanings that training lacks, and not for new tokens of its words.
    pub unseen: bool,
    /// The tokens that choose λ, if some of those that are fitted must have no say.
    judges: Option<&'a [u32]>,
}

/// G, and what it was fitted from.
pub struct Reverse {
    /// A row for each dimension, and a column for each of the store's.
    pub mapping: Mat<f64>,
    /// What is added to every ĉ. It is empty if nothing is.
    pub intercept: Vec<f64>,
    pub ridge: f64,
    /// The λ for an F that scores paths: the one that was given, or else the usual one.
    pub comprehension_ridge: f64,
    /// SᵀC, which for n-grams is also what F is solved from.
    pub cross: Mat<f64>,
    /// The frequency that has the weight 1.
    largest: f64,
    /// (SᵀS + λI)⁻¹.
    pub inverse: Mat<f64>,
    /// With an intercept, the mean meaning and the sum of the weights.
    centre: Option<(Col<f64>, f64)>,
}

/// Weighted sums over the training tokens.
struct Sums {
    /// The lower triangle of SᵀS.
    gram: Mat<f64>,
    cross: Mat<f64>,
    meanings: Col<f64>,
    forms: Vec<f64>,
    weight: f64,
    /// |C|², and the same if each token had the mean form of its meaning.
    squares: [f64; 2],
    /// How many tokens have a weight, and how many distinct meanings.
    counts: [f64; 2],
}

impl<'a> Reversal<'a> {
    pub fn new(sample: &'a Sample, regime: &Regime) -> Result<Self> {
        let is_real = !matches!(sample.store.forms(), Forms::Ngrams(_));
        Ok(Self {
            sample,
            given: regime.given_ridge()?,
            weights: regime.weights(sample)?,
            intercept: is_real && !regime.no_intercept,
            unseen: false,
            judges: None,
        })
    }

    /// The same with λ chosen on some tokens alone.
    pub fn judged_by(&self, tokens: &'a [u32]) -> Self {
        Self {
            judges: Some(tokens),
            ..self.clone()
        }
    }

    /// Whether λ rests on the data.
    pub fn chooses(&self) -> bool {
        let has_usual = matches!(self.sample.store.forms(), Forms::Ngrams(_));
        self.is_auto() || self.given.is_none() && !has_usual
    }

    /// Whether the user has asked for λ to be chosen.
    pub fn is_auto(&self) -> bool {
        self.given == Some(Ridge::Auto)
    }

    /// The same with the usual λ of n-grams and with a chosen one, unless the user has fixed it.
    pub fn both_ways(&self) -> Option<[Self; 2]> {
        let with = |given| Self {
            given,
            ..self.clone()
        };
        matches!(self.given, None | Some(Ridge::Auto)).then(|| [None, Some(Ridge::Auto)].map(with))
    }

    /// The memory of one fit from so many dimensions to so many columns.
    pub fn bytes(dimensions: usize, columns: usize) -> usize {
        (dimensions * (4 * dimensions + 3 * columns) + 2 * BLOCK * columns) * size_of::<f64>()
    }

    /// A token's share of the highest frequency, if there are weights.
    pub fn share(&self, token: u32) -> Option<f64> {
        self.weights.as_ref().map(|all| all[token as usize])
    }

    fn frequency(&self, token: u32) -> f64 {
        self.share(token).unwrap_or(1.0)
    }

    /// A token's weight in a fit.
    pub fn weight(&self, fit: &Reverse, token: u32) -> f64 {
        self.frequency(token) / fit.largest
    }

    /// Fits G to some tokens, which ascend. It advances the caller's stage by their number.
    pub fn fit(
        &self,
        meanings: Side<'_>,
        tokens: &[u32],
        progress: &dyn Progress,
    ) -> Result<Reverse> {
        let frequencies = tokens.iter().map(|&token| self.frequency(token));
        let largest = frequencies.fold(0.0, f64::max);
        if largest == 0.0 {
            let problem = "all training tokens of a fold have weight 0; check the --weight column";
            return Err(Error::Unusable(problem.into()));
        }
        let mut sums = self.sum(meanings, tokens, largest, progress)?;
        let centre = self.intercept.then(|| sums.centre());
        let least = (LEAST_SHARE * sums.level()).max(f64::MIN_POSITIVE.sqrt());
        let usual = rounded(NGRAM_RIDGE * sums.weight / sums.counts[0].max(1.0));
        let unit = usize::from(self.unseen);
        let ridge = match (self.given, self.judges) {
            (Some(Ridge::Fixed(ridge)), _) => ridge,
            _ if !self.chooses() => usual,
            (_, None) => sums.best_ridge(unit)?,
            (_, Some(judges)) => {
                let mut theirs = self.sum(meanings, judges, largest, &Muted(progress))?;
                if self.intercept {
                    theirs.centre();
                }
                theirs.best_ridge(unit)?
            }
        };
        let diagonal = sums.gram.diagonal_mut().column_vector_mut();
        diagonal.iter_mut().for_each(|sum| *sum += ridge.max(least));
        let factor = sums.gram.llt(faer::Side::Lower);
        let inverse = factor.map_err(|_| unsolvable())?.inverse();
        let mapping = &inverse * &sums.cross;
        let intercept = centre.iter().flat_map(|mean| {
            let columns = mapping.col_iter().zip(&sums.forms);
            columns.map(move |(column, sum)| sum / sums.weight - mean.transpose() * column)
        });
        Ok(Reverse {
            intercept: intercept.collect(),
            centre: centre.map(|mean| (mean, sums.weight)),
            comprehension_ridge: if self.is_auto() { usual } else { ridge },
            cross: sums.cross,
            mapping,
            ridge,
            largest,
            inverse,
        })
    }

    fn sum(
        &self,
        meanings: Side<'_>,
        tokens: &[u32],
        largest: f64,
        progress: &dyn Progress,
    ) -> Result<Sums> {
        let store = &self.sample.store;
        let row = |token: u32| self.sample.tokens[token as usize].row as usize;
        let weight = |token: u32| self.frequency(token) / largest;
        let size = meanings.width();
        let widths = tokens.iter().map(|&token| store.row_width(row(token)));
        let width = widths.max().unwrap_or(0);
        let mut sums = Sums {
            gram: Mat::zeros(size, size),
            cross: Mat::zeros(size, width),
            meanings: Col::zeros(size),
            forms: vec![0.0; width],
            weight: 0.0,
            squares: [0.0; 2],
            counts: [0.0; 2],
        };
        let runs = Vec::from_iter(tokens.chunk_by(|&a, &b| meanings.is_shared(a, b)));
        let mut values = vec![0.0; BLOCK * size];
        for runs in runs.chunks(BLOCK) {
            let firsts = Vec::from_iter(runs.iter().map(|run| run[0]));
            let values = &mut values[..runs.len() * size];
            meanings.read(&firsts, values)?;
            let vectors = Vec::from_iter(values.iter().map(|&value| f64::from(value)));
            let totals = runs.iter().map(|run| run.iter().map(|&t| weight(t)).sum());
            let totals: Vec<f64> = totals.collect();
            sums.add_meanings(&vectors, &totals);
            let weighed = runs.iter().copied().flatten().map(|&token| weight(token));
            sums.counts[0] += weighed.filter(|&weight| weight > 0.0).count() as f64;
            if let Forms::Ngrams(_) = store.forms() {
                for (run, vector) in runs.iter().zip(vectors.chunks_exact(size)) {
                    let rows = run.iter().map(|&t| (store.present(row(t)), weight(t)));
                    sums.add_ones(vector, rows);
                }
            } else {
                let mut forms = vec![0.0; runs.len() * width];
                let add_up = |(sum, run): (&mut [f64], &&[u32])| {
                    let mut form = Vec::new();
                    let mut square = 0.0;
                    for &token in *run {
                        form.resize(store.row_width(row(token)), 0.0);
                        store.read_values(row(token), &mut form)?;
                        add_scaled(sum, &form, weight(token));
                        square += weight(token) * ColRef::from_slice(&form).squared_norm_l2();
                    }
                    progress.check().map(|()| square)
                };
                let squares = forms.par_chunks_mut(width).zip(runs).map(add_up);
                sums.squares[0] += squares.collect::<Result<Vec<f64>>>()?.iter().sum::<f64>();
                sums.add_forms(&vectors, &forms, &totals);
            }
            progress.step(runs.iter().map(|run| run.len() as u64).sum())?;
        }
        Ok(sums)
    }
}

impl Sums {
    /// Takes distinct meanings, each with the sum of its tokens' weights.
    fn add_meanings(&mut self, vectors: &[f64], weights: &[f64]) {
        let size = self.gram.nrows();
        let mut scaled = vectors.to_vec();
        for (vector, weight) in scaled.chunks_exact_mut(size).zip(weights) {
            vector.iter_mut().for_each(|value| *value *= weight);
        }
        let columns = |values| MatRef::from_column_major_slice(values, size, weights.len());
        triangular::matmul(
            &mut self.gram,
            BlockStructure::TriangularLower,
            Accum::Add,
            columns(&scaled[..]),
            BlockStructure::Rectangular,
            columns(vectors).transpose(),
            BlockStructure::Rectangular,
            1.0,
            Par::Seq,
        );
        self.meanings += columns(vectors) * ColRef::from_slice(weights);
        self.weight += weights.iter().sum::<f64>();
        self.counts[1] += weights.iter().filter(|&&weight| weight > 0.0).count() as f64;
    }

    /// Takes the n-grams of one meaning's tokens, each with its weight.
    fn add_ones<'a>(&mut self, vector: &[f64], rows: impl Iterator<Item = (&'a [u32], f64)>) {
        let mut entries = Vec::new();
        let mut total = 0.0;
        for (ones, weight) in rows {
            entries.extend(ones.iter().map(|&cue| (cue, weight)));
            self.squares[0] += weight * ones.len() as f64;
            total += weight;
        }
        entries.sort_by_key(|&(cue, _)| cue);
        for alike in entries.chunk_by(|a, b| a.0 == b.0) {
            let sum: f64 = alike.iter().map(|&(_, weight)| weight).sum();
            add_scaled(
                self.cross.col_as_slice_mut(alike[0].0 as usize),
                vector,
                sum,
            );
            self.squares[1] += sum * sum / f64::max(total, f64::MIN_POSITIVE);
        }
    }

    /// Takes, for each of some meanings, the weighted sum of its tokens' forms.
    fn add_forms(&mut self, vectors: &[f64], forms: &[f64], weights: &[f64]) {
        let (size, width) = self.cross.shape();
        matmul(
            &mut self.cross,
            Accum::Add,
            MatRef::from_column_major_slice(vectors, size, weights.len()),
            MatRef::from_row_major_slice(forms, weights.len(), width),
            1.0,
            Par::rayon(0),
        );
        for (form, weight) in forms.chunks_exact(width).zip(weights) {
            add_scaled(&mut self.forms, form, 1.0);
            let square = ColRef::from_slice(form).squared_norm_l2();
            self.squares[1] += square / weight.max(f64::MIN_POSITIVE);
        }
    }

    /// Takes the means off both sides, and gives that of the meanings.
    fn centre(&mut self) -> Col<f64> {
        let mean = &self.meanings / self.weight;
        let forms = ColRef::from_slice(&self.forms);
        self.gram -= &mean * self.meanings.transpose();
        self.cross -= &mean * forms.transpose();
        let level = forms.squared_norm_l2() / self.weight;
        self.squares = self.squares.map(|square| square - level);
        self.counts = self.counts.map(|count| count - 1.0);
        mean
    }

    /// The mean of the diagonal of SᵀS.
    fn level(&self) -> f64 {
        self.gram.diagonal().column_vector().sum() / self.gram.nrows() as f64
    }

    /// The λ with the least generalised cross-validation error, among half decades around the level.
    /// What is left out is a token if `unit` is 0, and a meaning if it is 1.
    fn best_ridge(&self, unit: usize) -> Result<f64> {
        let level = self.level();
        let eigen = self.gram.self_adjoint_eigen(faer::Side::Lower);
        let eigen = eigen.map_err(|_| unsolvable())?;
        let turned = eigen.U().transpose() * &self.cross;
        let parts = eigen.S().column_vector().iter().zip(turned.row_iter());
        let parts =
            Vec::from_iter(parts.map(|(&value, row)| (value.max(0.0), row.squared_norm_l2())));
        let error = |ridge: f64| {
            let mut residual = self.squares[unit];
            let mut freedom = self.counts[unit];
            for &(value, square) in &parts {
                residual -= square * (value + 2.0 * ridge) / (value + ridge).powi(2);
                freedom -= value / (value + ridge);
            }
            // With less than one degree of freedom left, both terms are rounding noise.
            if freedom < 1.0 {
                return f64::INFINITY;
            }
            residual.max(0.0) / (freedom * freedom)
        };
        let ridges = (-12..=4).map(|step| rounded(level * 10_f64.powf(f64::from(step) / 2.0)));
        let best = ridges.min_by(|&a, &b| error(a).total_cmp(&error(b)));
        Ok(best.unwrap_or(level))
    }
}

impl Reverse {
    /// A column of ĉ for each column of `meanings`.
    pub fn predict(&self, meanings: MatRef<'_, f64>) -> Mat<f64> {
        let bias = |column: usize, _| self.intercept.get(column).copied().unwrap_or(0.0);
        let mut forms = Mat::from_fn(self.mapping.ncols(), meanings.ncols(), bias);
        let mapping = self.mapping.transpose();
        matmul(&mut forms, Accum::Add, mapping, meanings, 1.0, Par::Seq);
        forms
    }

    /// Turns the ĉ of a training `meaning` into what it would be without some tokens, which have that
    /// meaning, this `form` and in all this `weight`. Each column of G would lose the vector that is
    /// returned, times the error of the new ĉ there.
    pub fn leave_out(
        &self,
        meaning: &[f64],
        form: &[f64],
        weight: f64,
        predicted: &mut [f64],
    ) -> Col<f64> {
        let mut meaning = ColRef::from_slice(meaning).to_owned();
        let mut leverage = 0.0;
        if let Some((mean, total)) = &self.centre {
            meaning -= mean;
            leverage = total.recip();
        }
        let mut solved = Col::zeros(meaning.nrows());
        matmul(
            &mut solved,
            Accum::Replace,
            &self.inverse,
            &meaning,
            1.0,
            Par::Seq,
        );
        leverage = weight * (leverage + meaning.transpose() * &solved);
        let rest = (1.0 - leverage).max(f64::EPSILON);
        for (predicted, value) in predicted.iter_mut().zip(form) {
            *predicted = (*predicted - leverage * value) / rest;
        }
        solved * weight
    }
}

fn add_scaled(sums: &mut [f64], values: &[f64], factor: f64) {
    vectorised(
        #[inline(always)]
        || {
            for (sum, value) in sums.iter_mut().zip(values) {
                *sum += factor * value;
            }
        },
    );
}

fn unsolvable() -> Error {
    let problem =
        "the meanings are so nearly collinear that rounding would decide G; raise --ridge";
    Error::Unusable(problem.into())
}
