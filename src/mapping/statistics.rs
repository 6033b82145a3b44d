//! Sums over tokens, in f64, that many threads add to.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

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

    pub fn row(&self, row: usize) -> MutexGuard<'_, Vec<f64>> {
        self.0[row].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds a row-major block at (`top`, `left`). What lies past a row's end is ignored.
    pub fn add_block<T: Copy + Into<f64>>(
        &self,
        top: usize,
        left: usize,
        block: &[T],
        columns: usize,
    ) {
        crate::simd::vectorised(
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

    fn add(&self, other: &Self) {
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
    /// The lower triangle of CᵀC.
    pub gram: Sums,
    /// CᵀS.
    pub right: Sums,
    /// One row: CᵀCx for the probe x, computed in f64 throughout. It shows how wrong `gram` is.
    pub probed: Sums,
}

impl Statistics {
    pub fn zeros(width: usize, outputs: usize) -> Self {
        Self {
            gram: Sums::zeros(width, |row| row + 1),
            right: Sums::zeros(width, |_| outputs),
            probed: Sums::zeros(1, |_| width),
        }
    }

    pub fn bytes(width: usize, outputs: usize) -> usize {
        width * (width / 2 + outputs + 2) * size_of::<f64>()
    }

    pub fn add(&self, other: &Self) {
        self.gram.add(&other.gram);
        self.right.add(&other.right);
        self.probed.add(&other.probed);
    }
}
