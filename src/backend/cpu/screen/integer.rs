//! δ = cΔ in 16-bit integers, which AVX-512 VNNI multiplies twice as fast as f32.
//!
//! With a typical row m and the lengths D of Δ's rows, δ = mΔ + xY for x = (c − m)D and Y = D⁻¹Δ.
//! In each slot, x is scaled to length at most [`ROW_LENGTH`] and each column of Y to [`LARGEST`],
//! and both are rounded, so no sum overflows 32 bits.
//!
//! **The bound.** In a slot, let α be the step of x and β the largest step of Y, and let v be the
//! difference of two unit vectors, so |v| ≤ 2. Taking rounding errors as independent and uniform,
//! those of x add α²|Yv|²/12 to the variance of δ · v, where |Yv|² ≤ |YᵀY||v|² in the Frobenius
//! norm, and those of Y add at most β²|x|²|v|²/12. A gap is trusted only beyond [`DEVIATIONS`] of
//! that deviation. Sums of uniform errors have lighter tails than a normal distribution, and a real
//! v is far from the worst case, so the margin in practice is some twenty deviations.

use std::arch::x86_64::{
    __m512i, _MM_HINT_T1, _mm_prefetch, _mm512_cvtepi32_ps, _mm512_dpwssd_epi32, _mm512_fmadd_ps,
    _mm512_loadu_ps, _mm512_mul_ps, _mm512_set1_epi32, _mm512_set1_ps, _mm512_setzero_si512,
    _mm512_storeu_ps,
};

use rayon::prelude::*;

use super::{LANES, Mappings, Mover, Moves};

/// No rounded value is larger.
const LARGEST: f32 = 32_000.0;
/// Times [`LARGEST`], this is just below 2³¹.
const ROW_LENGTH: f32 = 65_000.0;
const DEVIATIONS: f32 = 6.0;
/// The kernel's tile is `ROWS` × `VECTORS` registers, of the 32 that there are.
const ROWS: usize = 6;
const VECTORS: usize = 4;
const PANEL: usize = VECTORS * LANES;

/// Two rows of Y, for the columns of one panel, as the instruction wants them.
type Pairs = [__m512i; VECTORS];

/// Y in one space and slot.
struct Slot {
    /// Panel after panel.
    values: Vec<Pairs>,
    steps: Vec<f32>,
    /// mΔ, over this slot and those before it.
    offsets: Vec<f32>,
    /// For each refit, the variance that the bound gives for α = 1.
    variance: [f32; LANES],
}

pub struct IntegerMover {
    slot: usize,
    centre: Vec<f32>,
    lengths: Vec<f32>,
    spaces: Vec<Vec<Slot>>,
}

impl IntegerMover {
    /// For rows as wide as `centre`, if this CPU has the instructions.
    pub fn new(mappings: &Mappings<'_>, slot: usize, centre: &[f32]) -> Option<Self> {
        if !(is_x86_feature_detected!("avx512vnni") && is_x86_feature_detected!("avx512bw")) {
            return None;
        }
        let outputs = mappings.spaces * mappings.dimensions;
        let length = |row: usize| {
            let of = |mapping: &'_ [f32]| {
                faer::Col::from_fn(outputs, |i| {
                    mapping[row * outputs + i] - mappings.base[row * outputs + i]
                })
            };
            mappings
                .refits
                .iter()
                .map(|refit| of(refit).squared_norm_l2())
                .sum::<f32>()
                .sqrt()
        };
        let lengths: Vec<f32> = (0..centre.len()).into_par_iter().map(length).collect();
        let space = |space: usize| {
            let prepare = |index: usize| {
                let rows = index * slot..(index + 1) * slot;
                let differences = mappings.differences(space, rows.clone());
                // SAFETY: the instructions were detected above.
                unsafe {
                    Slot::new(
                        differences,
                        &centre[rows.clone()],
                        &lengths[rows],
                        mappings.refits.len(),
                    )
                }
            };
            let mut slots: Vec<Slot> = (0..centre.len() / slot)
                .into_par_iter()
                .map(prepare)
                .collect();
            let mut sums = vec![0.0; slots[0].offsets.len()];
            for slot in &mut slots {
                sums.iter_mut()
                    .zip(&slot.offsets)
                    .for_each(|(sum, offset)| *sum += offset);
                slot.offsets.copy_from_slice(&sums);
            }
            slots
        };
        let spaces = (0..mappings.spaces).into_par_iter().map(space).collect();
        Some(Self {
            slot,
            centre: centre.into(),
            lengths,
            spaces,
        })
    }

    /// x, slot after slot with `padded` rows in each, and its steps in the same order.
    #[target_feature(enable = "avx512f,avx512bw")]
    fn round_rows(&self, rows: &[f32], width: usize, padded: usize) -> (Vec<i16>, Vec<f32>) {
        let (mut rounded, mut steps) = (
            vec![0; padded * width],
            vec![0.0; padded * width / self.slot],
        );
        let mut x = vec![0.0; width];
        for (row, values) in rows.chunks_exact(width).enumerate() {
            for (x, (value, (centre, length))) in x
                .iter_mut()
                .zip(values.iter().zip(self.centre.iter().zip(&self.lengths)))
            {
                *x = (value - centre) * length;
            }
            for (slot, x) in x.chunks_exact(self.slot).enumerate() {
                let place = slot * padded + row;
                let sizes = faer::ColRef::from_slice(x);
                steps[place] = (sizes.norm_l2() / ROW_LENGTH).max(sizes.norm_max() / LARGEST);
                let scale = inverse(steps[place]);
                rounded[place * self.slot..]
                    .iter_mut()
                    .zip(x)
                    .for_each(|(out, x)| *out = round(x * scale));
            }
        }
        (rounded, steps)
    }

    #[target_feature(enable = "avx512f,avx512bw,avx512vnni")]
    fn multiply(&self, x: &[i16], steps: &[f32], slots: &[Slot], moves: &mut Moves) {
        let (padded, pairs) = (steps.len() / slots.len(), self.slot / 2);
        let offsets = &slots[slots.len() - 1].offsets;
        moves.reshape(padded, offsets.len());
        for (panel, left) in (0..offsets.len()).step_by(PANEL).enumerate() {
            for row in 0..padded {
                moves.values[row * moves.stride + left..][..PANEL]
                    .copy_from_slice(&offsets[left..][..PANEL]);
            }
            for (index, slot) in slots.iter().enumerate() {
                let y = &slot.values[panel * pairs..][..pairs];
                // Y comes from main memory, so each tile asks for its share of the next block.
                let (next_slot, next_panel) = if index + 1 < slots.len() {
                    (index + 1, panel)
                } else {
                    (0, panel + 1)
                };
                let next = slots[next_slot]
                    .values
                    .as_ptr()
                    .wrapping_add(next_panel * pairs)
                    .cast::<i8>();
                for top in (0..padded).step_by(ROWS) {
                    let place = index * padded + top;
                    let sums = tile(
                        &x[place * self.slot..][..ROWS * self.slot],
                        y,
                        next.wrapping_add(top / ROWS * pairs * AHEAD),
                    );
                    for (row, sums) in sums.iter().enumerate() {
                        let out = &mut moves.values[(top + row) * moves.stride + left..][..PANEL];
                        add_scaled(out, sums, steps[place + row], &slot.steps[left..][..PANEL]);
                    }
                }
            }
        }
        for (row, errors) in moves.errors.iter_mut().enumerate() {
            for (index, slot) in slots.iter().enumerate() {
                let square = steps[index * padded + row].powi(2);
                errors
                    .iter_mut()
                    .zip(&slot.variance)
                    .for_each(|(sum, variance)| *sum += square * variance);
            }
            *errors = errors.map(|variance| DEVIATIONS * variance.sqrt());
        }
    }
}

impl Mover for IntegerMover {
    fn moves(
        &self,
        rows: &[f32],
        width: usize,
        moves: &mut Moves,
        take: &mut dyn FnMut(usize, &Moves),
    ) {
        // SAFETY: `new` has detected the instructions.
        let (x, steps) =
            unsafe { self.round_rows(rows, width, (rows.len() / width).next_multiple_of(ROWS)) };
        for (space, slots) in self.spaces.iter().enumerate() {
            // SAFETY: as above.
            unsafe { self.multiply(&x, &steps, &slots[..width / self.slot], moves) };
            take(space, moves);
        }
    }
}

impl Slot {
    #[target_feature(enable = "avx512f,avx512bw")]
    fn new(mut y: Vec<f32>, centre: &[f32], lengths: &[f32], refits: usize) -> Self {
        let (columns, pairs) = (y.len() / centre.len(), centre.len() / 2);
        let padded = columns.next_multiple_of(PANEL);
        let (mut offsets, mut squares) = (vec![0.0_f64; padded], vec![0.0_f32; padded]);
        for ((row, &centre), &length) in y.chunks_exact_mut(columns).zip(centre).zip(lengths) {
            let scale = inverse(length);
            for ((value, offset), square) in row.iter_mut().zip(&mut offsets).zip(&mut squares) {
                *offset += f64::from(centre) * f64::from(*value);
                *value *= scale;
                *square += *value * *value;
            }
        }
        let steps: Vec<f32> = squares
            .iter()
            .map(|square| square.sqrt() / LARGEST)
            .collect();
        let mut variance = [0.0; LANES];
        for (lane, variance) in variance[..refits].iter_mut().enumerate() {
            let step = steps[..columns]
                .iter()
                .skip(lane)
                .step_by(refits)
                .copied()
                .fold(0.0, f32::max);
            let own: Vec<f32> = y.iter().skip(lane).step_by(refits).copied().collect();
            *variance =
                (stretch(&own, columns / refits) + (step * ROW_LENGTH).powi(2)) * 4.0 / 12.0;
        }
        let scales: Vec<f32> = steps.iter().map(|&step| inverse(step)).collect();
        let mut values = vec![[_mm512_setzero_si512(); VECTORS]; padded / PANEL * pairs];
        for (pair, rows) in y.chunks_exact(2 * columns).enumerate() {
            let (even, odd) = rows.split_at(columns);
            for (panel, ((even, odd), scales)) in even
                .chunks(PANEL)
                .zip(odd.chunks(PANEL))
                .zip(scales.chunks(PANEL))
                .enumerate()
            {
                let out: &mut [[i16; 2]] =
                    bytemuck::cast_slice_mut(&mut values[panel * pairs + pair]);
                for (out, ((even, odd), scale)) in
                    out.iter_mut().zip(even.iter().zip(odd).zip(scales))
                {
                    *out = [round(even * scale), round(odd * scale)];
                }
            }
        }
        Self {
            values,
            steps,
            offsets: offsets.iter().map(|&offset| offset as f32).collect(),
            variance,
        }
    }
}

/// |YᵀY|, which is at least the largest |Yv|² for a unit v.
fn stretch(y: &[f32], columns: usize) -> f32 {
    let y = faer::MatRef::from_row_major_slice(y, y.len() / columns, columns);
    let mut product = faer::Mat::zeros(columns, columns);
    crate::backend::cpu::cross::cross(product.as_mut(), y, y);
    product.norm_l2()
}

fn inverse(value: f32) -> f32 {
    if value.is_normal() {
        value.recip()
    } else {
        0.0
    }
}

/// Rounds a value within ±2¹⁵. Adding 1.5 · 2²³ leaves the integer in the low bits, and unlike a
/// saturating cast it is vectorised.
#[inline(always)]
fn round(value: f32) -> i16 {
    (value + 12_582_912.0).to_bits() as i16
}

/// The bytes that a tile prefetches for each pair of Y's rows: 32 tiles fetch a whole block.
const AHEAD: usize = size_of::<Pairs>() / 32;

/// [`ROWS`] rows of x times one panel of Y.
#[inline]
#[target_feature(enable = "avx512f,avx512vnni")]
fn tile(x: &[i16], y: &[Pairs], ahead: *const i8) -> [Pairs; ROWS] {
    assert_eq!(x.len(), ROWS * 2 * y.len());
    let mut sums = [[_mm512_setzero_si512(); VECTORS]; ROWS];
    for (pair, columns) in y.iter().enumerate() {
        _mm_prefetch::<_MM_HINT_T1>(ahead.wrapping_add(pair * AHEAD));
        for (row, sums) in sums.iter_mut().enumerate() {
            // SAFETY: x has `ROWS` rows of `y.len()` pairs, as asserted.
            let both = _mm512_set1_epi32(unsafe {
                x.as_ptr()
                    .cast::<i32>()
                    .add(row * y.len() + pair)
                    .read_unaligned()
            });
            for (sum, &columns) in sums.iter_mut().zip(columns) {
                *sum = _mm512_dpwssd_epi32(*sum, both, columns);
            }
        }
    }
    sums
}

#[inline]
#[target_feature(enable = "avx512f")]
fn add_scaled(out: &mut [f32], sums: &Pairs, row_step: f32, column_steps: &[f32]) {
    let vectors = out
        .as_chunks_mut::<LANES>()
        .0
        .iter_mut()
        .zip(column_steps.as_chunks::<LANES>().0);
    for ((out, steps), &sum) in vectors.zip(sums) {
        // SAFETY: each array is one vector long.
        unsafe {
            let scale = _mm512_mul_ps(_mm512_loadu_ps(steps.as_ptr()), _mm512_set1_ps(row_step));
            let total = _mm512_fmadd_ps(
                _mm512_cvtepi32_ps(sum),
                scale,
                _mm512_loadu_ps(out.as_ptr()),
            );
            _mm512_storeu_ps(out.as_mut_ptr(), total);
        }
    }
}
