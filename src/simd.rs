//! Compiles plain loops for the vector instructions that the CPU turns out to have.

use pulp::{Arch, Simd, WithSimd};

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
