//! Aligned buffers and the element-wise steps of the network, in the widest vectors of the CPU.

use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};
use pulp::{Arch, Simd, WithSimd};

/// Values in a cache line, which is a multiple of every vector width.
pub const LINE: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([f32; LINE]);

/// Values that start on a cache line, so that no vector load straddles two.
#[derive(Clone, Debug, PartialEq)]
pub struct Aligned {
    lines: Vec<Line>,
    len: usize,
}

impl Aligned {
    /// `len` zeros.
    pub fn zeros(len: usize) -> Self {
        let lines = vec![Line::zeroed(); len.div_ceil(LINE)];
        Self { lines, len }
    }
}

impl Deref for Aligned {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        &bytemuck::cast_slice(&self.lines)[..self.len]
    }
}

impl DerefMut for Aligned {
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut bytemuck::cast_slice_mut(&mut self.lines)[..self.len]
    }
}

/// Replaces each value with its hyperbolic tangent, to within a few roundings.
pub fn tanh(values: &mut [f32]) {
    Arch::new().dispatch(Tanh(values));
}

struct Tanh<'a>(&'a mut [f32]);

impl WithSimd for Tanh<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (vectors, rest) = S::as_mut_simd_f32s(self.0);
        for x in vectors {
            *x = tanh_vector(simd, *x);
        }
        if !rest.is_empty() {
            simd.partial_store_f32s(rest, tanh_vector(simd, simd.partial_load_f32s(rest)));
        }
    }
}

/// Lambert's continued fraction gives tanh(x/2) = p/q. Doubling it, 2pq/(p² + q²), shrinks the
/// error just where the fraction is poor, and needs no second division.
#[inline(always)]
fn tanh_vector<S: Simd>(simd: S, x: S::f32s) -> S::f32s {
    let half = simd.mul_f32s(x, simd.splat_f32s(0.5));
    let half = simd.min_f32s(simd.splat_f32s(4.5), half);
    let half = simd.max_f32s(simd.splat_f32s(-4.5), half);
    let square = simd.mul_f32s(half, half);
    let p = simd.mul_f32s(half, cubic(simd, square, [1.0, 378.0, 17325.0, 135135.0]));
    let q = cubic(simd, square, [28.0, 3150.0, 62370.0, 135135.0]);
    let norm = simd.mul_add_e_f32s(p, p, simd.mul_f32s(q, q));
    simd.div_f32s(simd.mul_f32s(simd.add_f32s(p, p), q), norm)
}

#[inline(always)]
fn cubic<S: Simd>(simd: S, x: S::f32s, [a, b, c, d]: [f32; 4]) -> S::f32s {
    let sum = simd.mul_add_e_f32s(simd.splat_f32s(a), x, simd.splat_f32s(b));
    let sum = simd.mul_add_e_f32s(sum, x, simd.splat_f32s(c));
    simd.mul_add_e_f32s(sum, x, simd.splat_f32s(d))
}

/// Takes a gradient back through tanh, given what tanh returned.
pub fn through_tanh(gradient: &mut [f32], outputs: &[f32]) {
    Arch::new().dispatch(ThroughTanh(gradient, outputs));
}

struct ThroughTanh<'a>(&'a mut [f32], &'a [f32]);

impl WithSimd for ThroughTanh<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (gradient, gradient_rest) = S::as_mut_simd_f32s(self.0);
        let (outputs, outputs_rest) = S::as_simd_f32s(self.1);
        for (g, &h) in gradient.iter_mut().zip(outputs) {
            *g = simd.mul_f32s(*g, simd.negate_mul_add_e_f32s(h, h, simd.splat_f32s(1.0)));
        }
        for (g, h) in gradient_rest.iter_mut().zip(outputs_rest) {
            *g *= 1.0 - h * h;
        }
    }
}

/// Adds `values` to `sum`.
pub fn add(sum: &mut [f32], values: &[f32]) {
    for (sum, value) in sum.iter_mut().zip(values) {
        *sum += value;
    }
}
