//! The inner step of the integer product on each of x86's instruction sets.
//!
//! No sum saturates. LLVM would split the wrapping instructions into two slower ones.

use std::arch::x86_64::*;

use super::tiles::{Instructions, multiply};
use super::{Integers, Kernel, Product};

/// A [`Kernel`] that may be called only on a processor with these features.
macro_rules! kernel {
    ($features:literal, $rows:literal x $vectors:literal, $splat:ident, |$sum:ident, $x:ident, $y:ident| $step:expr) => {{
        #[target_feature(enable = $features)]
        fn kernel(product: Product<'_>, out: &mut [f32]) {
            let instructions = Instructions {
                splat: |word| $splat(word),
                multiply_add: |$sum, $x, $y| $step,
                fetch: |address| _mm_prefetch::<_MM_HINT_T1>(address),
            };
            multiply::<_, $rows, $vectors>(instructions, product, out);
        }
        // SAFETY: `detect` hands it out only where the features exist.
        let kernel: Kernel = |product, out| unsafe { kernel(product, out) };
        kernel
    }};
}

pub fn detect() -> Vec<Integers> {
    let mut found = Vec::new();
    if is_x86_feature_detected!("avx512vnni") {
        found.push(Integers {
            name: "AVX-512 VNNI",
            panel: 48,
            sixteen: kernel!("avx512vnni", 8 x 3, _mm512_set1_epi32, |sum, x, y| _mm512_dpwssds_epi32(sum, y, x)),
            eight: Some(
                kernel!("avx512vnni", 8 x 3, _mm512_set1_epi32, |sum, x, y| _mm512_dpbusds_epi32(sum, y, x)),
            ),
        });
    }
    if is_x86_feature_detected!("avxvnni") {
        found.push(Integers {
            name: "AVX-VNNI",
            panel: 16,
            sixteen: kernel!("avxvnni", 6 x 2, _mm256_set1_epi32, |sum, x, y| _mm256_dpwssds_avx_epi32(sum, y, x)),
            eight: Some(
                kernel!("avxvnni", 6 x 2, _mm256_set1_epi32, |sum, x, y| _mm256_dpbusds_avx_epi32(sum, y, x)),
            ),
        });
    }
    if is_x86_feature_detected!("avx2") {
        found.push(Integers {
            name: "AVX2",
            panel: 16,
            sixteen: kernel!("avx2", 6 x 2, _mm256_set1_epi32, |sum, x, y| _mm256_add_epi32(sum, _mm256_madd_epi16(y, x))),
            eight: None,
        });
    }
    found
}
