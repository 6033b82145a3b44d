//! What makes words close in form and in meaning without any link between the two.
//!
//! Frequent words are short, and lie near the mean vector. A lemma's forms share a stem, and plurals
//! share a suffix.

use faer::Mat;
use rayon::prelude::*;

use super::significance::can_correlate;
use super::triangle::{Triangle, pairs};
use crate::base::random;
use crate::base::shuffles::{Shuffles, alike_lemmas, even_parts};
use crate::meanings::{Grammar, Meanings};

/// The terms of the partial correlation: a constant, the sums and differences of lengths and of log
/// frequencies, a shared lemma and a shared value.
pub const PLAIN: usize = 7;
/// Those of the test, which also has the products of lengths and frequencies. Cosines multiply what
/// two words have in common, so sums alone leave some of it.
pub const TERMS: usize = 10;
/// The sums of so many rows are held at a time.
const ROWS: usize = 256;
/// Lemmas change places among this many that are like them.
const BLOCK: usize = 8;
/// What is left of a variance, or of a term's square, is rounding error if it is a smaller share.
const NOTHING: f64 = 1e-6;

struct Word {
    length: f64,
    frequency: f64,
    grammar: Grammar,
    /// Breaks ties in an order.
    key: u64,
}

/// The confounds of some words.
pub struct Confounds {
    words: Vec<Word>,
    /// The sums of the terms' products, which all distances share.
    own: [[f64; TERMS]; TERMS],
    seed: u64,
}

impl Confounds {
    /// `counts` has each word's tokens.
    pub fn new(meanings: &Meanings, lengths: &[f64], counts: &[usize], seed: u64) -> Self {
        let frequencies: Vec<f64> = counts.iter().map(|&count| (count as f64).ln()).collect();
        // From the least, a measure that all words share is exactly 0.
        let [shortest, rarest] =
            [lengths, &frequencies].map(|all| all.iter().copied().fold(f64::MAX, f64::min));
        let word = |(index, grammar): (usize, Grammar)| Word {
            length: lengths[index] - shortest,
            frequency: frequencies[index] - rarest,
            grammar,
            key: random::key(seed, "alike words", &meanings.words[index].word),
        };
        let mut confounds = Self {
            own: Default::default(),
            words: meanings
                .grammar()
                .into_iter()
                .enumerate()
                .map(word)
                .collect(),
            seed,
        };
        confounds.own = confounds.products(|_, _, terms| *terms);
        confounds
    }

    #[inline(always)]
    fn terms(&self, i: usize, j: usize) -> [f64; TERMS] {
        let [a, b] = [i, j].map(|word| &self.words[word]);
        [
            1.0,
            a.length + b.length,
            (a.length - b.length).abs(),
            a.frequency + b.frequency,
            (a.frequency - b.frequency).abs(),
            f64::from(a.grammar.family == b.grammar.family),
            f64::from(a.grammar.value == b.grammar.value),
            a.length * b.length,
            a.frequency * b.frequency,
            a.length * b.frequency + a.frequency * b.length,
        ]
    }

    /// The sum over all pairs of each term times each of a pair's `factors`.
    fn products<const N: usize>(
        &self,
        factors: impl Fn(usize, usize, &[f64; TERMS]) -> [f64; N] + Sync,
    ) -> [[f64; TERMS]; N] {
        let row = |i: usize| {
            let mut sums = [[0.0; TERMS]; N];
            for j in 0..i {
                let terms = self.terms(i, j);
                for (sums, factor) in sums.iter_mut().zip(factors(i, j, &terms)) {
                    *sums = std::array::from_fn(|k| sums[k] + factor * terms[k]);
                }
            }
            sums
        };
        let rows: Vec<_> = (0..self.words.len()).into_par_iter().map(row).collect();
        std::array::from_fn(|a| std::array::from_fn(|b| rows.iter().map(|sums| sums[a][b]).sum()))
    }

    /// The sums of the terms and, last, of the distances, for each [`cell`] of two words' `values`.
    fn sums(&self, values: &[usize], distances: &Triangle<f32>) -> Vec<[f64; TERMS + 1]> {
        let last = values.iter().copied().max().unwrap_or(0);
        let row = |i: usize| {
            let mut sums = vec![[0.0; TERMS + 1]; last + 1];
            for (j, &distance) in distances.row(i).iter().enumerate() {
                add(&mut sums[values[j]], &self.terms(i, j));
                sums[values[j]][TERMS] += f64::from(distance);
            }
            sums
        };
        let mut cells = vec![[0.0; TERMS + 1]; cell(last, last) + 1];
        for first in (0..values.len()).step_by(ROWS) {
            let block = first..values.len().min(first + ROWS);
            let rows: Vec<_> = block.into_par_iter().map(row).collect();
            for (&own, row) in values[first..].iter().zip(rows) {
                for (other, sums) in row.iter().enumerate() {
                    add(&mut cells[cell(own, other)], sums);
                }
            }
        }
        cells
    }

    /// Replaces standardised distances by their standardised residuals on the first so many `terms`,
    /// or by NaN if too little is left.
    ///
    /// With all terms, each pair of values has its own constant. Two suffixes are equally far apart in
    /// every lemma, as are their meanings, which is one piece of evidence and not one for each lemma.
    pub fn remove(&self, terms: usize, distances: &mut Triangle<f32>) {
        let value = |word: &Word| usize::from(terms == TERMS) * usize::from(word.grammar.value);
        let values = Vec::from_iter(self.words.iter().map(value));
        let cells = self.sums(&values, distances);
        let filled = || cells.iter().filter(|sums| sums[0] > 0.0);
        let [last] = self.products(|i, j, _| [f64::from(distances.row(i)[j])]);
        let square = |i: usize| {
            distances
                .row(i)
                .iter()
                .map(|&it| f64::from(it).powi(2))
                .sum::<f64>()
        };
        let square: f64 = (0..self.words.len()).map(square).sum();

        let product = |a: usize, b: usize| match (a.min(b), a.max(b)) {
            (TERMS, TERMS) => square,
            (term, TERMS) => last[term],
            (a, b) => self.own[a][b],
        };
        let within = |a: usize, b: usize| {
            let between: f64 = filled().map(|sums| sums[a] * sums[b] / sums[0]).sum();
            product(a, b) - between
        };
        let squares = std::array::from_fn(|term| product(term, term));
        let Regression {
            weights,
            left,
            rank,
        } = regress(Mat::from_fn(TERMS + 1, TERMS + 1, within), squares, terms);
        let weighted = |terms: &[f64]| -> f64 {
            let products = terms
                .iter()
                .zip(weights)
                .map(|(term, weight)| term * weight);
            products.sum()
        };
        let constant = |sums: &[f64; TERMS + 1]| (sums[TERMS] - weighted(sums)) / sums[0];
        let constants = Vec::from_iter(cells.iter().map(constant));
        let pairs = pairs(self.words.len());
        let variance = left / pairs as f64;
        let scale = if variance > NOTHING && can_correlate(pairs, rank + filled().count()) {
            variance.sqrt().recip()
        } else {
            f64::NAN
        };
        distances
            .rows_mut()
            .into_par_iter()
            .enumerate()
            .for_each(|(i, row)| {
                for (j, distance) in row.iter_mut().enumerate() {
                    let fitted =
                        weighted(&self.terms(i, j)) + constants[cell(values[i], values[j])];
                    *distance = ((f64::from(*distance) - fitted) * scale) as f32;
                }
            });
    }

    /// Orders in which a lemma changes places with one that has the same forms, and is like it in
    /// length and frequency.
    ///
    /// What the regression missed of those is then in the shuffled correlations too.
    pub fn shuffles(&self) -> Shuffles {
        let word = |index: u32| &self.words[index as usize];
        let sort = |units: &mut [Vec<u32>], measures: fn(&Word) -> [f64; 2]| {
            units.sort_by_cached_key(|unit| {
                let sum = |at: usize| {
                    unit.iter()
                        .map(|&index| measures(word(index))[at])
                        .sum::<f64>()
                };
                // The bits of numbers from 0 sort as they do.
                ([0, 1].map(|at| sum(at).abs().to_bits()), word(unit[0]).key)
            });
        };
        let mut shuffles = Shuffles::new(self.words.len(), self.seed, "mantel among alike lemmas");
        let grammar = |index: u32| word(index).grammar;
        for mut class in alike_lemmas(
            self.words.len(),
            |it| grammar(it).family,
            |it| ((), grammar(it).value),
        ) {
            sort(&mut class, |word| [word.length, word.frequency]);
            // There are then about as many groups of length as of frequency within each.
            for same_length in even_parts(&class, (class.len() * BLOCK).isqrt()) {
                let mut units = same_length.to_vec();
                sort(&mut units, |word| [word.frequency, word.length]);
                shuffles.allow(units, BLOCK);
            }
        }
        shuffles
    }
}

/// The place of two values, in either order, among all pairs of values.
fn cell(a: usize, b: usize) -> usize {
    pairs(a.max(b) + 1) + a.min(b)
}

fn add(sums: &mut [f64], more: &[f64]) {
    sums.iter_mut().zip(more).for_each(|(sum, it)| *sum += it);
}

struct Regression {
    weights: [f64; TERMS],
    /// The residual sum of squares.
    left: f64,
    /// How many terms have a weight.
    rank: usize,
}

/// That of the last variable on so many `terms`, from their sums of products. A term that the earlier
/// ones already span, to within the rounding of its `squares`, gets no weight.
fn regress(mut products: Mat<f64>, squares: [f64; TERMS], terms: usize) -> Regression {
    let mut rank = 0;
    for term in 0..TERMS {
        let spanned = term >= terms || products[(term, term)] <= NOTHING * squares[term];
        rank += usize::from(!spanned);
        let scale = if spanned {
            0.0
        } else {
            products[(term, term)].recip()
        };
        let pivot = products.row(term) * scale;
        for mut row in products.row_iter_mut() {
            let factor = row[term];
            row -= &pivot * factor;
        }
        products.row_mut(term).copy_from(pivot);
    }
    Regression {
        weights: std::array::from_fn(|term| products[(term, TERMS)]),
        left: products[(TERMS, TERMS)],
        rank,
    }
}
