//! Euclidean distances between rows, from |a|² + |b|² − 2a·b wherever that is safe.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use half::f16;
use half::slice::HalfFloatSliceExt;

#[cfg(target_arch = "x86_64")]
use super::distance_vnni::Packed;
use crate::backend::Shape;
use crate::backend::pairs::{NEAR, squared_lengths};

enum Form {
    /// The values and each row's squared length.
    Single(Vec<f32>, Vec<f32>),
    #[cfg(target_arch = "x86_64")]
    Packed(Packed),
}

/// Rows, and the form in which they are multiplied.
pub struct Points {
    rows: Vec<f16>,
    shape: Shape,
    form: Form,
}

impl Points {
    /// `portable` keeps to f32, even if the processor has something faster.
    pub fn new(rows: Vec<f16>, shape: Shape, portable: bool) -> Self {
        let fast = || {
            #[cfg(target_arch = "x86_64")]
            return Packed::new(&rows, shape).map(Form::Packed);
            #[cfg(not(target_arch = "x86_64"))]
            None
        };
        let form = (!portable).then(fast).flatten().unwrap_or_else(|| {
            Form::Single(rows.to_f32_vec(), squared_lengths(&rows, shape.columns))
        });
        Self { rows, shape, form }
    }

    fn row(&self, index: usize) -> &[f16] {
        &self.rows[index * self.shape.columns..][..self.shape.columns]
    }
}

pub fn distances(out: &mut [f32], a: &Points, b: &Points) {
    let lower = std::ptr::eq(a, b);
    let exact = |i: usize, j: usize| {
        if lower && j >= i {
            0.0
        } else {
            from_differences(a.row(i), b.row(j))
        }
    };
    match (&a.form, &b.form) {
        (Form::Single(a_values, a_lengths), Form::Single(b_values, b_lengths)) => {
            let depth = a.shape.columns.min(b.shape.columns);
            let matrix = |values, shape: Shape| {
                MatRef::from_row_major_slice(values, shape.rows, shape.columns).subcols(0, depth)
            };
            let (left, right) = (matrix(a_values, a.shape), matrix(b_values, b.shape));
            let product = MatMut::from_row_major_slice_mut(out, a.shape.rows, b.shape.rows);
            if lower {
                super::cross::gram(product, left.transpose());
            } else {
                matmul(
                    product,
                    Accum::Replace,
                    left,
                    right.transpose(),
                    1.0,
                    Par::Seq,
                );
            }
            for (i, row) in out.chunks_exact_mut(b.shape.rows).enumerate() {
                // NaN marks the near pairs, so that this loop has no branch and is vectorised.
                for (value, length) in row.iter_mut().zip(b_lengths) {
                    let both = a_lengths[i] + length;
                    let squared = both - 2.0 * *value;
                    *value = if squared < NEAR * both {
                        f32::NAN
                    } else {
                        squared.sqrt()
                    };
                }
                for (j, value) in row
                    .iter_mut()
                    .enumerate()
                    .filter(|(_, value)| value.is_nan())
                {
                    *value = exact(i, j);
                }
            }
        }
        #[cfg(target_arch = "x86_64")]
        (Form::Packed(a), Form::Packed(b)) => a.distances(b, out, &exact),
        #[cfg(target_arch = "x86_64")]
        _ => unreachable!("one back end gives all points one form"),
    }
}

fn from_differences(a: &[f16], b: &[f16]) -> f32 {
    const STEP: usize = 256;
    let piece = |row: &[f16], start: usize| {
        let part = &row[start.min(row.len())..row.len().min(start + STEP)];
        let mut padded = [0.0; STEP];
        part.convert_to_f32_slice(&mut padded[..part.len()]);
        padded
    };
    let mut sums = [0.0f32; 16];
    for start in (0..a.len().max(b.len())).step_by(STEP) {
        let (a, b) = (piece(a, start), piece(b, start));
        for (a, b) in a.as_chunks::<16>().0.iter().zip(b.as_chunks::<16>().0) {
            for lane in 0..sums.len() {
                sums[lane] += (a[lane] - b[lane]).powi(2);
            }
        }
    }
    sums.iter().sum::<f32>().sqrt()
}
