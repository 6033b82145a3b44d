//! δ = cΔ in 16-bit integers.
//!
//! With a typical row m and the lengths D of Δ's rows, δ = mΔ + xY for x = (c − m)D and Y = D⁻¹Δ,
//! which wastes no bits on the mean or on columns of different scales.
//!
//! **The bound.** In a slot, let α be the step of x and β the largest step of Y, and let v be the
//! difference of two unit vectors, so |v| ≤ 2. Taking rounding errors as independent and uniform,
//! those of x add α²|Yv|²/12 to the variance of δ · v, where |Yv|² ≤ |YᵀY||v|² in the Frobenius
//! norm, and those of Y add at most β²|x|²|v|²/12. A gap is trusted only beyond [`DEVIATIONS`] of
//! that deviation. Sums of uniform errors have lighter tails than a normal distribution, and a real
//! v is far from the worst case, so the margin in practice is some twenty deviations.

use faer::{Mat, MatRef};
use rayon::prelude::*;

use super::super::cross::cross;
use super::super::integer::{Integers, ROW_LENGTH, RoundedColumns, RoundedRows, inverse};
use super::moves::{Mappings, Mover, Moves};
use crate::simd::{LANES, vectorised};

const DEVIATIONS: f32 = 6.0;

/// Y in one space, by slot.
#[derive(Default)]
struct Space {
    columns: Vec<RoundedColumns>,
    /// mΔ, over this slot and those before it.
    offsets: Vec<Vec<f32>>,
    /// For each refit, the variance that the bound gives for α = 1.
    variances: Vec<[f32; LANES]>,
}

pub struct RoundedMover {
    integers: Integers,
    slot: usize,
    centre: Vec<f32>,
    lengths: Vec<f32>,
    spaces: Vec<Space>,
}

impl RoundedMover {
    /// For rows as wide as `centre`.
    pub fn new(integers: Integers, mappings: &Mappings<'_>, slot: usize, centre: &[f32]) -> Self {
        let length = |row: usize| {
            let start = row * mappings.outputs;
            let square = |refit: &&[f32]| {
                let columns = mappings.spaces.iter().cloned().flatten();
                let differences = columns.map(|i| refit[start + i] - mappings.base[start + i]);
                differences.map(|value| value * value).sum::<f32>()
            };
            mappings.refits.iter().map(square).sum::<f32>().sqrt()
        };
        let lengths: Vec<f32> = (0..centre.len()).into_par_iter().map(length).collect();
        let space = |space: usize| {
            let prepare = |index: usize| {
                let rows = index * slot..(index + 1) * slot;
                let mut y = mappings.differences(space, rows.clone());
                let offsets = scale(&mut y, &centre[rows.clone()], &lengths[rows]);
                let columns = RoundedColumns::new(&y, mappings.columns(space));
                (
                    variances(&y, &columns.steps, mappings, space),
                    columns,
                    offsets,
                )
            };
            let slots: Vec<_> = (0..centre.len() / slot)
                .into_par_iter()
                .map(prepare)
                .collect();
            let (mut space, mut sums) = (Space::default(), vec![0.0; slots[0].1.steps.len()]);
            for (variances, columns, offsets) in slots {
                sums.iter_mut()
                    .zip(offsets)
                    .for_each(|(sum, offset)| *sum += offset as f32);
                space.columns.push(columns);
                space.offsets.push(sums.clone());
                space.variances.push(variances);
            }
            space
        };
        let spaces = (0..mappings.spaces.len())
            .into_par_iter()
            .map(space)
            .collect();
        Self {
            integers,
            slot,
            centre: centre.into(),
            lengths,
            spaces,
        }
    }

    fn round(&self, rows: &[f32], width: usize) -> RoundedRows {
        let mut rounded = RoundedRows::zeros(rows.len() / width, width / self.slot, self.slot);
        let mut x = vec![0.0; width];
        vectorised(
            #[inline(always)]
            || {
                for (row, values) in rows.chunks_exact(width).enumerate() {
                    for (x, (value, (centre, length))) in x
                        .iter_mut()
                        .zip(values.iter().zip(self.centre.iter().zip(&self.lengths)))
                    {
                        *x = (value - centre) * length;
                    }
                    for (slot, x) in x.chunks_exact(self.slot).enumerate() {
                        rounded.set(row, slot, x);
                    }
                }
            },
        );
        rounded
    }
}

impl Mover for RoundedMover {
    fn moves(
        &self,
        rows: &[f32],
        width: usize,
        moves: &mut Moves,
        take: &mut dyn FnMut(usize, &Moves),
    ) {
        let (x, slots) = (self.round(rows, width), width / self.slot);
        for (index, space) in self.spaces.iter().enumerate() {
            let offsets = &space.offsets[slots - 1];
            self.integers
                .multiply(&x, &space.columns[..slots], offsets, &mut moves.values);
            let errors = |row: usize| {
                let variance = |lane: usize| {
                    (0..slots)
                        .map(|slot| x.step(row, slot).powi(2) * space.variances[slot][lane])
                        .sum::<f32>()
                };
                std::array::from_fn(|lane| DEVIATIONS * variance(lane).sqrt())
            };
            (moves.stride, moves.errors) =
                (offsets.len(), (0..rows.len() / width).map(errors).collect());
            take(index, moves);
        }
    }
}

/// Turns one slot of Δ into Y, and returns mΔ.
fn scale(y: &mut [f32], centre: &[f32], lengths: &[f32]) -> Vec<f64> {
    let mut offsets = vec![0.0; y.len() / centre.len()];
    vectorised(
        #[inline(always)]
        || {
            for ((row, &centre), &length) in
                y.chunks_exact_mut(offsets.len()).zip(centre).zip(lengths)
            {
                let scale = inverse(length);
                for (value, offset) in row.iter_mut().zip(&mut offsets) {
                    *offset += f64::from(centre) * f64::from(*value);
                    *value *= scale;
                }
            }
        },
    );
    offsets
}

fn variances(y: &[f32], steps: &[f32], mappings: &Mappings<'_>, space: usize) -> [f32; LANES] {
    let refits = mappings.refits.len();
    let dimensions = mappings.spaces[space].len();
    let (mut variances, mut square) = ([0.0; LANES], Mat::zeros(dimensions, dimensions));
    for (lane, variance) in variances[..refits].iter_mut().enumerate() {
        let step = steps
            .iter()
            .skip(lane)
            .step_by(refits)
            .copied()
            .fold(0.0, f32::max);
        let own: Vec<f32> = y.iter().skip(lane).step_by(refits).copied().collect();
        let own = MatRef::from_row_major_slice(&own, own.len() / dimensions, dimensions);
        cross(square.as_mut(), own, own);
        *variance = (square.norm_l2() + (step * ROW_LENGTH).powi(2)) * 4.0 / 12.0;
    }
    variances
}
