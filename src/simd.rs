//! Compiles plain loops for the vector instructions that the CPU turns out to have.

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
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.iter_mut()
        .zip(a_rest.iter().zip(b_rest))
        .for_each(|(sum, (a, b))| *sum += a * b);
    let quarter =
        |first: usize| (sums[first] + sums[first + 4]) + (sums[first + 8] + sums[first + 12]);
    (quarter(0) + quarter(1)) + (quarter(2) + quarter(3))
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
