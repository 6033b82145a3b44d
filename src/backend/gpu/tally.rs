//! Moments and histograms of distances, by group. The distances never leave the device.

use std::mem::offset_of;

use super::layout::stride;
use super::matrix::Matrix;
use super::shader::Kernel;
use super::{Gpu, Task};
use crate::Result;
use crate::backend::{Groups, Tally};

const THREADS: usize = 256;

/// A workgroup a group would leave most of a device idle, so a large tile is cut into parts.
const MOST_PARTS: usize = 16;
const PAIRS_A_PART: usize = 32 * THREADS;

pub(super) const TALLY: Kernel = Kernel {
    name: "tally",
    files: &["tally"],
    constants: &[
        ("THREADS", THREADS),
        ("BINS", Tally::BINS),
        ("SHIFT", Tally::SHIFT as usize),
        ("FIRST", Tally::FIRST as usize),
        ("TALLY", stride(Tally::WIDTH, false)),
        ("SUM", offset_of!(Tally, sum) / size_of::<f32>()),
        ("SQUARES", offset_of!(Tally, squares) / size_of::<f32>()),
        ("COUNTS", offset_of!(Tally, counts) / size_of::<f32>()),
    ],
    numbers: &[&[
        "pairs",
        "columns",
        "stride",
        "first_label",
        "groups",
        "parts",
    ]],
    ..Kernel::PLAIN
};

pub(super) fn tally(gpu: &Gpu, distances: &Matrix, groups: &Groups<'_>) -> Result<Matrix> {
    let pairs = groups.labels.len();
    let count = groups.range.len();
    // Shaders run without bounds checks.
    assert!(pairs == distances.shape.rows * distances.shape.columns && !distances.is_half());
    let parts = (pairs / PAIRS_A_PART)
        .min(gpu.limits.tile / (count * Tally::WIDTH))
        .clamp(1, MOST_PARTS);
    let out = gpu.matrix(parts * count, Tally::WIDTH)?;
    let labels = gpu.small_input(&bytemuck::pod_collect_to_vec::<u8, u32>(groups.labels))?;
    let numbers = [
        pairs,
        distances.shape.columns,
        distances.stride,
        groups.range.start.into(),
        count,
        parts,
    ];
    gpu.launch(
        &TALLY,
        &numbers,
        &[&[&distances.buffer, &labels, &out.buffer]],
        [count, parts],
    )?;
    if gpu.spot_check_is_due(Task::Distance) {
        spot_check(gpu, distances, groups, &out)?;
    }
    Ok(out)
}

/// Redoes the first group.
fn spot_check(gpu: &Gpu, distances: &Matrix, groups: &Groups<'_>, out: &Matrix) -> Result<()> {
    let fetched = gpu.fetch(&[distances, out])?;
    let mut counts = [0.0; Tally::BINS];
    let mut moments = [0.0; 2];
    for (&distance, _) in fetched[0]
        .iter()
        .zip(groups.labels)
        .filter(|&(_, &label)| label == groups.range.start)
    {
        counts[Tally::bin(distance)] += 1.0;
        moments = [
            moments[0] + f64::from(distance),
            moments[1] + f64::from(distance).powi(2),
        ];
    }
    let parts = bytemuck::cast_slice::<f32, Tally>(&fetched[1])
        .iter()
        .step_by(groups.range.len());
    let total = |value: &dyn Fn(&Tally) -> f32| {
        parts
            .clone()
            .map(|part| f64::from(value(part)))
            .sum::<f64>()
    };
    let near = |got: f64, exact: f64| (got - exact).abs() <= 1e-3 * exact;
    let right = (0..Tally::BINS).all(|bin| total(&|part| part.counts[bin]) == counts[bin])
        && near(total(&|part| part.sum), moments[0])
        && near(total(&|part| part.squares), moments[1]);
    gpu.require(right, Task::Distance, 0)
}
