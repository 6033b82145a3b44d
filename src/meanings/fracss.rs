//! FRACSS: one linear map M from all base forms S to their inflected forms P, by least squares.

use faer::linalg::solvers::Solve;
use faer::{Col, Mat, MatRef};

use super::predicted::Predicted;
use super::twins::Pairs;
use crate::{Error, Result};

/// Closer to 1 than this, a leverage means that no other base forms span this one.
const FULL_LEVERAGE: f64 = 1e-10;

/// A held-out prediction this small beside the real vector is only rounding error.
const NEGLIGIBLE: f64 = 1e-9;

/// Predicts each pair's inflected form, with the shortest M if the pairs leave it open.
pub fn predict(pairs: Pairs<'_>) -> Result<Predicted> {
    let Pairs {
        bases,
        inflected,
        first_twins,
    } = pairs;
    let (pairs, dimensions) = bases.shape();
    if pairs == 0 {
        return Ok(Predicted::new(inflected, inflected));
    }
    let svd = bases.thin_svd().map_err(unfit)?;
    let values = svd.S().column_vector();
    let floor = values[0] * f64::EPSILON * pairs.max(dimensions) as f64;
    let rank = values.iter().take_while(|&&value| value > floor).count();
    let u = svd.U().subcols(0, rank);
    let projected = u.transpose() * inflected;
    let fitted = u * &projected;

    let weights = Col::from_fn(rank, |k| values[k].powi(-2));

    let mut held_out = Mat::zeros(pairs, dimensions);
    let mut order = Vec::from_iter(0..pairs);
    order.sort_by_key(|&pair| first_twins[pair]);
    for twins in order.chunk_by(|&a, &b| first_twins[a] == first_twins[b]) {
        let rows = |all: MatRef<'_, f64>| {
            Mat::from_fn(twins.len(), all.ncols(), |row, column| {
                all[(twins[row], column)]
            })
        };
        let real = rows(inflected);
        let errors = &real - rows(fitted.as_ref());
        let predicted = &real - left_out(&rows(u), errors, &weights, &projected)?;
        for (row, &pair) in twins.iter().enumerate() {
            if predicted.row(row).norm_l2() > NEGLIGIBLE * real.row(row).norm_l2() {
                held_out.row_mut(pair).copy_from(predicted.row(row));
            }
        }
    }
    Ok(Predicted::new(fitted.as_ref(), held_out.as_ref()))
}

/// The `errors` of some pairs once they are left out together: the limit of ridge regression's
/// (I − H)⁻¹E. With S = UΣVᵀ, `u` has their rows of U, `weights` is Σ⁻² and `projected` is UᵀP.
///
/// Along each eigenvector of H = uuᵀ, an error grows by 1 / (1 − h). Where the leverage h is 1, as it
/// is with fewer pairs than dimensions, the error is 0 and the terms in λ decide.
fn left_out(
    u: &Mat<f64>,
    mut errors: Mat<f64>,
    weights: &Col<f64>,
    projected: &Mat<f64>,
) -> Result<Mat<f64>> {
    let svd = u.thin_svd().map_err(unfit)?;
    let slack = Vec::from_iter(
        svd.S()
            .column_vector()
            .iter()
            .map(|value| 1.0 - value * value),
    );
    let spanning = slack.partition_point(|&slack| slack <= FULL_LEVERAGE);
    let gain = |k: usize| {
        if k < spanning {
            -1.0
        } else {
            slack[k].recip() - 1.0
        }
    };
    let gains = Col::from_fn(slack.len(), gain);
    errors += svd.U() * gains.as_diagonal() * (svd.U().transpose() * &errors);
    let full = svd.U().subcols(0, spanning);
    if spanning > 0 {
        let own = full.transpose() * u;
        let weighted = &own * weights.as_diagonal();
        let pull = &weighted * projected - &weighted * u.transpose() * &errors;
        errors += full * (weighted * own.transpose()).partial_piv_lu().solve(pull);
    }
    Ok(errors)
}

fn unfit<E>(_: E) -> Error {
    Error::Unusable("FRACSS cannot be fitted; look for extreme values in the vectors".into())
}
