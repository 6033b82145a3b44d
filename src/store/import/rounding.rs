//! What imported values lose in a store of C-FBSF.

use std::path::Path;

use half::f16;
use half::slice::HalfFloatSliceExt;
use half::vec::HalfFloatVecExt;

use crate::base::error::{Error, Result};
use crate::base::progress::Progress;

/// Rounds to half precision, and keeps account of what that costs.
pub struct Rounding {
    /// The largest size and the largest change in each column.
    columns: Vec<[f64; 2]>,
    changed: u64,
    vanished: u64,
}

impl Rounding {
    pub fn new(width: usize) -> Self {
        Self {
            columns: vec![[0.0; 2]; width],
            changed: 0,
            vanished: 0,
        }
    }

    /// Fails with the first value that is too large or no number.
    pub fn append(&mut self, chunk: &[f64], row: &mut Vec<f16>) -> Result<(), f64> {
        let first = row.len();
        row.extend_from_slice(&Vec::<f16>::from_f64_slice(chunk));
        let stored = row[first..].to_f64_vec();
        for ((&value, stored), [size, change]) in chunk.iter().zip(stored).zip(&mut self.columns) {
            if !stored.is_finite() {
                return Err(value);
            }
            *size = size.max(value.abs());
            *change = change.max((stored - value).abs());
            self.changed += u64::from(stored != value);
            self.vanished += u64::from(stored == 0.0 && value != 0.0);
        }
        Ok(())
    }

    pub fn report(&self, path: &Path, progress: &dyn Progress) -> Result<()> {
        // Half precision keeps three digits, unless a column is too small throughout.
        let lost = |[size, change]: &[f64; 2]| *change > size / 100.0;
        if let Some(column) = self.columns.iter().position(lost) {
            let problem = format!(
                "the values of column {column} (from 0) are at most {:.1e} in size, which a \
                 store's half precision would lose; rescale them, or set them to 0",
                self.columns[column][0]
            );
            return Err(Error::input(path, problem));
        }
        if self.changed > 0 {
            let most = self
                .columns
                .iter()
                .fold(0.0, |most, column| column[1].max(most));
            progress.note(&format!(
                "{} values were rounded to half precision, by at most {most:.1e}; {} of them became 0",
                self.changed, self.vanished
            ));
        }
        Ok(())
    }
}
