//! Sums over tokens, in f64, that many threads add to.

use faer::{MatMut, MatRef};
use parking_lot::{Mutex, MutexGuard};
use rayon::prelude::*;

use super::labels::Labels;
use super::rows::Rows;

/// Rows that are transposed together, so that whole cache lines are read.
pub const STRIP: usize = 32;

/// A matrix with a lock on each row. Rows may differ in length.
pub struct Sums(Vec<Mutex<Vec<f64>>>);

impl Sums {
    pub fn zeros(rows: usize, length: impl Fn(usize) -> usize + Sync) -> Self {
        // Touching gigabytes of new memory takes seconds, so all threads share it.
        Self(
            (0..rows)
                .into_par_iter()
                .map(|row| Mutex::new(vec![0.0; length(row)]))
                .collect(),
        )
    }

    /// Room for CᵀS in the form that the labels ask for.
    pub fn right(rows: &Rows<'_>, labels: &Labels<'_>) -> Self {
        if labels.by_word {
            Self::zeros(labels.words(), |_| rows.width())
        } else {
            Self::zeros(rows.width(), |_| labels.outputs)
        }
    }

    pub fn right_bytes(rows: &Rows<'_>, labels: &Labels<'_>) -> usize {
        let other = if labels.by_word {
            labels.words()
        } else {
            labels.outputs
        };
        rows.width() * other * size_of::<f64>()
    }

    pub fn row(&self, row: usize) -> MutexGuard<'_, Vec<f64>> {
        self.0[row].lock()
    }

    /// Adds a row-major block at (`top`, `left`). What lies past a row's end is ignored.
    pub fn add_block<T: Copy + Into<f64>>(
        &self,
        top: usize,
        left: usize,
        block: &[T],
        columns: usize,
    ) {
        crate::base::simd::vectorised(
            #[inline(always)]
            || {
                for (index, values) in block.chunks_exact(columns).enumerate() {
                    for (sum, &value) in self.row(top + index)[left..].iter_mut().zip(values) {
                        *sum += value.into();
                    }
                }
            },
        );
    }

    pub fn add(&self, other: &Self) {
        (0..self.0.len()).into_par_iter().for_each(|row| {
            self.row(row)
                .iter_mut()
                .zip(&*other.row(row))
                .for_each(|(sum, value)| *sum += value);
        });
    }
}

/// All that a fit needs to know of a set of tokens.
pub struct Statistics {
    /// The lower triangle of CᵀC: for n-grams, only the places of its pattern.
    pub gram: Sums,
    /// CᵀS, or for each word the sum of its rows.
    pub right: Sums,
    /// One row: CᵀCx for the probe x, computed in f64 throughout. It shows how wrong `gram` is.
    pub probed: Sums,
}

impl Statistics {
    pub fn zeros(rows: &Rows<'_>, labels: &Labels<'_>) -> Self {
        let width = rows.width();
        let pattern = rows.pattern.as_ref();
        Self {
            gram: Sums::zeros(width, |row| pattern.map_or(row + 1, |p| p.row(row).len())),
            right: Sums::right(rows, labels),
            probed: Sums::zeros(1, |_| width),
        }
    }

    pub fn bytes(rows: &Rows<'_>, labels: &Labels<'_>) -> usize {
        let width = rows.width();
        let pattern = rows.pattern.as_ref();
        let gram = pattern.map_or(width * width / 2, |pattern| pattern.places());
        (gram + 2 * width) * size_of::<f64>() + Sums::right_bytes(rows, labels)
    }

    pub fn add(&self, other: &Self) {
        self.gram.add(&other.gram);
        self.right.add(&other.right);
        self.probed.add(&other.probed);
    }
}

/// The statistics of a fold's training tokens: the total, less its own if it has any.
#[derive(Clone, Copy)]
pub struct Training<'a> {
    pub total: &'a Statistics,
    pub held_out: Option<&'a Statistics>,
}

impl<'a> Training<'a> {
    pub fn gram(self) -> Difference<'a> {
        Difference(&self.total.gram, self.held_out.map(|own| &own.gram))
    }

    pub fn right(self) -> Difference<'a> {
        Difference(&self.total.right, self.held_out.map(|own| &own.right))
    }

    pub fn probed(self) -> Difference<'a> {
        Difference(&self.total.probed, self.held_out.map(|own| &own.probed))
    }
}

/// Sums, less a part of them if there is one.
#[derive(Clone, Copy)]
pub struct Difference<'a>(pub &'a Sums, pub Option<&'a Sums>);

impl Difference<'_> {
    pub fn row(self, row: usize) -> Vec<f64> {
        let mut values = vec![0.0; self.0.row(row).len()];
        self.copy_row(row, &mut values);
        values
    }

    /// The end of a row, which in a lower triangle is on the diagonal.
    pub fn last(self, row: usize) -> f64 {
        let last = |sums: &Sums| sums.row(row).last().copied().unwrap_or(0.0);
        last(self.0) - self.1.map_or(0.0, last)
    }

    fn copy_row(self, row: usize, out: &mut [f64]) {
        let total = self.0.row(row);
        out[..total.len()].copy_from_slice(&total);
        if let Some(part) = self.1 {
            for (value, part) in out.iter_mut().zip(&*part.row(row)) {
                *value -= part;
            }
        }
    }

    /// Sets `out` where the sums have values, and leaves anything in the rest.
    pub fn copy_to(self, out: MatMut<'_, f64>) {
        out.par_row_chunks_mut(STRIP)
            .enumerate()
            .for_each(|(strip, out)| {
                let first = strip * STRIP;
                let rows = out.nrows();
                let columns = self.0.row(first + out.nrows() - 1).len();
                let mut values = vec![0.0; rows * columns];
                for (row, values) in (first..).zip(values.chunks_exact_mut(columns)) {
                    self.copy_row(row, values);
                }
                out.subcols_mut(0, columns)
                    .copy_from(MatRef::from_row_major_slice(&values, rows, columns));
            });
    }
}
