//! Compiles plain loops for the vector instructions that the CPU turns out to have.

use faer::{MatMut, MatRef};
use pulp::{Arch, Simd, WithSimd};

/// The f32 lanes of the widest vector registers. Loops over this many values are vectorised.
pub const LANES: usize = 16;

/// Runs `work`, which must be marked `#[inline(always)]`, as must what it calls.
///
/// `Arch::dispatch` takes closures too, but through a shim that is not always inlined, which
/// silently leaves the loops at the baseline instructions.
#[inline(always)]
pub fn vectorised<T>(work: impl FnMut() -> T) -> T {
    struct Work<F>(F);

    impl<T, F: FnMut() -> T> WithSimd for Work<F> {
        type Output = T;

        #[inline(always)]
        fn with_simd<S: Simd>(mut self, _: S) -> T {
            (self.0)()
        }
    }

    Arch::new().dispatch(Work(work))
}

/// The dot product of two short vectors of one length, for use inside [`vectorised`].
#[inline(always)]
pub fn dot(a: &[f32], b: &[f32]) -> f32 {
    let (a, a_rest) = a.as_chunks::<LANES>();
    let (b, b_rest) = b.as_chunks::<LANES>();
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    let rest: f32 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    // If the compiler sees how the lanes are added up, it shuffles them inside the loop.
    let sums = std::hint::black_box(sums);
    let halves: [f32; LANES / 2] = std::array::from_fn(|lane| sums[lane] + sums[lane + LANES / 2]);
    let quarter = |lane: usize| halves[lane] + halves[lane + LANES / 4];
    (quarter(0) + quarter(2)) + (quarter(1) + quarter(3)) + rest
}

/// The Euclidean length of a short vector, for use inside [`vectorised`].
#[inline(always)]
pub fn length(values: &[f32]) -> f32 {
    let square = dot(values, values);
    // Outside this range squares overflow or lose digits, which faer's slower norm avoids.
    if (1e-30..1e30).contains(&square) {
        square.sqrt()
    } else {
        faer::ColRef::from_slice(values).norm_l2()
    }
}

/// For use inside [`vectorised`]. Integers have a vector maximum that compilers may reorder.
#[inline(always)]
pub fn highest(scores: &[f32]) -> f32 {
    let bits = scores.iter().map(|score| ordered(score.to_bits() as i32));
    f32::from_bits(ordered(bits.fold(i32::MIN, i32::max)) as u32)
}

/// Likewise.
#[inline(always)]
pub fn lowest(scores: &[f32]) -> f32 {
    let bits = scores.iter().map(|score| ordered(score.to_bits() as i32));
    f32::from_bits(ordered(bits.fold(i32::MAX, i32::min)) as u32)
}

/// Maps a float's bits to an integer that sorts as the float does, and back.
#[inline(always)]
fn ordered(bits: i32) -> i32 {
    bits ^ ((bits >> 31) & i32::MAX)
}

/// The f32 lanes of this processor's vector registers.
pub fn f32_lanes() -> usize {
    struct Lanes;

    impl WithSimd for Lanes {
        type Output = usize;

        fn with_simd<S: Simd>(self, _: S) -> usize {
            S::F32_LANES
        }
    }

    Arch::new().dispatch(Lanes)
}

/// The dot product of each of `a` with each of `b`, in one pass. All have one length.
// Closures would not inherit the processor's features, hence the plain loops.
#[inline(always)]
pub fn products<S: Simd, const A: usize, const B: usize>(
    simd: S,
    a: [&[f32]; A],
    b: [&[f32]; B],
) -> [[f32; A]; B] {
    let whole = a[0].len() / S::F32_LANES;
    let mut a_parts = [S::as_simd_f32s(a[0]); A];
    for (parts, a) in a_parts.iter_mut().zip(a) {
        let (vectors, rest) = S::as_simd_f32s(a);
        *parts = (&vectors[..whole], rest);
    }
    let mut b_parts = [S::as_simd_f32s(b[0]); B];
    for (parts, b) in b_parts.iter_mut().zip(b) {
        let (vectors, rest) = S::as_simd_f32s(b);
        *parts = (&vectors[..whole], rest);
    }
    let mut sums = [[simd.splat_f32s(0.0); A]; B];
    for at in 0..whole {
        for (sums, b) in sums.iter_mut().zip(&b_parts) {
            for (sum, a) in sums.iter_mut().zip(&a_parts) {
                *sum = simd.mul_add_e_f32s(a.0[at], b.0[at], *sum);
            }
        }
    }
    let mut totals = [[0.0; A]; B];
    for ((totals, sums), b) in totals.iter_mut().zip(sums).zip(&b_parts) {
        let b = simd.partial_load_f32s(b.1);
        for ((total, sum), a) in totals.iter_mut().zip(sums).zip(&a_parts) {
            let a = simd.partial_load_f32s(a.1);
            *total = simd.reduce_sum_f32s(simd.mul_add_e_f32s(a, b, sum));
        }
    }
    totals
}

/// 1 / `value`, or 0 where that would not be finite.
#[inline(always)]
pub fn inverse(value: f32) -> f32 {
    if value.is_normal() {
        value.recip()
    } else {
        0.0
    }
}

/// A row of a row-major matrix.
#[inline(always)]
pub fn row(matrix: MatRef<'_, f32>, index: usize) -> &[f32] {
    let row = matrix.row(index).try_as_row_major();
    row.expect("the matrix is row-major").as_slice()
}

/// Copies a row-major matrix to a column-major one, in squares, so that whole cache lines move.
pub fn to_column_major(mut out: MatMut<'_, f32>, matrix: MatRef<'_, f32>) {
    let height = matrix.nrows() / LANES * LANES;
    let width = matrix.ncols() / LANES * LANES;
    vectorised(
        #[inline(always)]
        || {
            for top in (0..height).step_by(LANES) {
                for left in (0..width).step_by(LANES) {
                    let mut square = [[0.0; LANES]; LANES];
                    for (index, values) in square.iter_mut().enumerate() {
                        values.copy_from_slice(&row(matrix, top + index)[left..][..LANES]);
                    }
                    square = transposed(&square);
                    for (index, values) in square.iter().enumerate() {
                        let column = out.as_mut().col_mut(left + index).try_as_col_major_mut();
                        let column = column.expect("the result is column-major").as_slice_mut();
                        column[top..][..LANES].copy_from_slice(values);
                    }
                }
            }
        },
    );
    out.as_mut()
        .get_mut(..height, width..)
        .copy_from(matrix.get(..height, width..));
    out.get_mut(height.., ..)
        .copy_from(matrix.get(height.., ..));
}

/// Four perfect shuffles transpose a square, and each is a few vector instructions.
#[inline(always)]
pub fn transposed(square: &[[f32; LANES]; LANES]) -> [[f32; LANES]; LANES] {
    shuffle(&shuffle(&shuffle(&shuffle(square))))
}

/// Interleaves the values of the upper rows with those of the lower.
#[inline(always)]
fn shuffle(square: &[[f32; LANES]; LANES]) -> [[f32; LANES]; LANES] {
    let mut out = [[0.0; LANES]; LANES];
    let (upper, lower) = square.as_flattened().split_at(LANES * LANES / 2);
    let pairs = out.as_flattened_mut().as_chunks_mut().0.iter_mut();
    for (pair, (&upper, &lower)) in pairs.zip(upper.iter().zip(lower)) {
        *pair = [upper, lower];
    }
    out
}

/// Converts an f16 exactly, for use inside [`vectorised`]. half's own conversion makes a call for
/// every eight values.
#[inline(always)]
pub fn single(value: half::f16) -> f32 {
    // The exponents' biases differ by 112.
    let scale = f32::from_bits((127 + 112) << 23);
    let bits = u32::from(value.to_bits());
    let size = (f32::from_bits((bits & 0x7fff) << 13) * scale).to_bits();
    let special = if bits & 0x7c00 == 0x7c00 {
        0x7f80_0000
    } else {
        0
    };
    f32::from_bits(size | special | (bits & 0x8000) << 16)
}

/// Converts a row of them.
pub fn widen(values: &[half::f16], out: &mut [f32]) {
    vectorised(
        #[inline(always)]
        || {
            out.iter_mut()
                .zip(values)
                .for_each(|(out, &value)| *out = single(value))
        },
    );
}

/// Values that start on a cache line, so that no vector load straddles two.
pub type Aligned<T = f32> = aligned_vec::AVec<T, aligned_vec::ConstAlign<64>>;

/// So many aligned zeros.
pub fn zeros<T: Copy + Default>(count: usize) -> Aligned<T> {
    let mut values = Aligned::with_capacity(64, count);
    values.resize(count, T::default());
    values
}
