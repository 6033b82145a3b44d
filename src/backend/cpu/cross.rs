//! AᵀA and AᵀB.

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, MatMut, MatRef, Par};

pub fn gram(out: MatMut<'_, f32>, a: MatRef<'_, f32>) {
    let full = BlockStructure::Rectangular;
    let lower = BlockStructure::TriangularLower;
    triangular::matmul(
        out,
        lower,
        Accum::Replace,
        a.transpose(),
        full,
        a,
        full,
        1.0,
        Par::Seq,
    );
}

pub fn cross(out: MatMut<'_, f32>, a: MatRef<'_, f32>, b: MatRef<'_, f32>) {
    matmul(out, Accum::Replace, a.transpose(), b, 1.0, Par::Seq);
}
