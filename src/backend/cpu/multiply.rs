//! AB, with B in panels.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use super::matrix;
use crate::backend::Tile;

pub fn multiply(mut out: MatMut<'_, f32>, mut a: MatRef<'_, f32>, b: &[Tile]) {
    let mut accum = Accum::Replace;
    for panel in b {
        let depth = panel.shape().rows.min(a.ncols());
        if depth == 0 {
            break;
        }
        let (now, later) = a.split_at_col(depth);
        matmul(
            out.as_mut(),
            accum,
            now,
            matrix(panel.whole()).subrows(0, depth),
            1.0,
            Par::Seq,
        );
        (a, accum) = (later, Accum::Add);
    }
}
