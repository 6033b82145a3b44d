//! Whether each fold is fitted, or all are taken out of one fit.

use super::piece::Unit;
use super::rows::Rows;

/// A fold with more distinct rows than this takes too much memory to be taken out of a fit.
const MOST_ROWS: usize = 4096;
/// Downdating must save this much, as its products are smaller and it needs f64 sums sooner.
const MARGIN: f64 = 1.5;

/// How the folds are solved. The held-out predictions are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Each fold has its own factorisation.
    Refit,
    /// One factorisation serves all folds.
    Downdate {
        /// The distinct rows of the largest fold.
        most_rows: usize,
    },
}

impl Method {
    /// The name that results give it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Refit => "refit",
            Self::Downdate { .. } => "downdate",
        }
    }

    /// The one with less arithmetic in f64, for so many right-hand sides and columns of S.
    pub fn cheaper(
        rows: &Rows<'_>,
        fold_of: &[u32],
        folds: usize,
        [sides, outputs]: [usize; 2],
    ) -> Self {
        let width = rows.width() as f64;
        let pattern = rows.pattern.as_ref();
        let entries = pattern.map_or(width * width / 2.0, |it| it.cholesky.len_val() as f64);
        let fit = entries.powf(1.5) + 4.0 * entries * sides as f64;
        let mut downdating = fit;
        let mut most_rows = 0;
        for unit in Unit::of_folds(rows, fold_of, folds) {
            let sets = unit.sets.len() as f64;
            most_rows = most_rows.max(unit.sets.len());
            downdating += sets * sets * (sets * 2.0 / 3.0 + 4.0 * outputs as f64);
            for set in &unit.sets {
                let reach = rows.uploaded(rows.reach(set[0])) as f64;
                downdating += reach * (reach + sets + 2.0 * outputs as f64);
            }
            if rows.is_sparse() && sets > 1.0 {
                downdating += 4.0 * entries * sets;
            }
        }
        if most_rows <= MOST_ROWS && MARGIN * downdating < folds as f64 * fit {
            Self::Downdate { most_rows }
        } else {
            Self::Refit
        }
    }
}
