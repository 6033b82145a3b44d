//! How the folds were solved, and how long that took.

use serde::Serialize;

use crate::learn::ridge::Precision;

/// What a cross-validation took.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Effort {
    /// How the mappings were solved for.
    #[serde(flatten)]
    pub solver: Solver,
    /// The tokens that went through a screen, once for each pass.
    pub screened: usize,
    /// The seconds of each stage. On a GPU, solving and scoring may overlap.
    pub seconds: Stages,
    /// The floating-point operations that each stage takes on ragged rows, with no screening.
    pub operations: Stages,
}

/// How the mappings were solved for.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Solver {
    /// The columns of the system that was solved.
    pub columns: usize,
    /// How the folds were solved.
    pub method: &'static str,
    /// How many of them a GPU solved.
    pub solved_on_gpu: usize,
    /// How the statistics were multiplied out.
    pub precision: Precision,
    /// An estimate of the relative error that rounding in CᵀC causes in Ŝ.
    pub rounding_error: f64,
}

/// A figure for each stage.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Stages {
    /// Folds, and the rotation of late chunks.
    pub prepare: f64,
    /// CᵀC and CᵀS, and the words' weights in the predictions for inflected words.
    pub statistics: f64,
    /// Cholesky factorisations and solves.
    pub solve: f64,
    /// Ŝ = CF and the correlation search.
    pub score: f64,
}

impl Stages {
    pub(crate) fn by_name(self) -> [(&'static str, f64); 4] {
        [
            ("prepare", self.prepare),
            ("statistics", self.statistics),
            ("solve", self.solve),
            ("score", self.score),
        ]
    }
}
