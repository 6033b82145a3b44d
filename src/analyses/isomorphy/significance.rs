//! The published test of a correlation between distances.

use statrs::function::beta::beta_reg;

/// The two-sided p of Pearson's r, as if the pairs were independent.
pub fn pearson_p(r: f64, pairs: usize) -> f64 {
    if r.is_nan() || pairs < 3 {
        return f64::NAN;
    }
    beta_reg((pairs - 2) as f64 / 2.0, 0.5, (1.0 - r * r).clamp(0.0, 1.0))
}

/// Whether residuals on so many independent terms, the constant among them, can have any other
/// correlation than ±1.
pub fn can_correlate(pairs: usize, terms: usize) -> bool {
    pairs >= terms + 2
}
