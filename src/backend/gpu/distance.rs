//! Euclidean distances: the points' dot products, on any variant, and a kernel that finishes them.

use half::f16;

use super::cross::{CROSS, product};
use super::matrix::Matrix;
use super::operand::Operand;
use super::shader::Kernel;
use super::spot::Dot;
use super::{Gpu, Task};
use crate::backend::pairs::{NEAR, squared_lengths};
use crate::backend::{Shape, Tile, Values};
use crate::{Error, Result};

const SIDE: usize = 16;

/// A thread takes a round for each 8 values of a near pair, and older lavapipe allows 65,535.
const WIDEST: usize = 500_000;

/// No solve magnifies the rounding of these sums, so they need no chains.
pub(super) const DOTS: Kernel = Kernel {
    name: "distance_dots",
    constants: &[("CHAIN", 0)],
    ..CROSS
};

pub(super) const DISTANCE: Kernel = Kernel {
    name: "distance",
    files: &["distance"],
    constants: &[("SIDE", SIDE), ("NEAR", NEAR.to_bits() as usize)],
    numbers: &[&[
        "rows",
        "columns",
        "stride",
        "a_columns",
        "b_columns",
        "lower",
    ]],
    ..Kernel::PLAIN
};

/// What a tile of points holds.
pub(super) struct Points {
    rows: Tile,
    lengths: wgpu::Buffer,
}

pub(super) fn points(gpu: &Gpu, rows: &[f16], shape: Shape) -> Result<Points> {
    if shape.columns > WIDEST {
        return Err(Error::Device(format!(
            "the GPU's distance kernel takes rows of at most {WIDEST} values, and these have {}",
            shape.columns
        )));
    }
    Ok(Points {
        rows: gpu.send(Values::Half(rows), shape)?.into_tile(),
        lengths: gpu.small_input(&squared_lengths(rows, shape.columns))?,
    })
}

pub(super) fn distances(gpu: &Gpu, a: &Points, b: &Points) -> Result<Matrix> {
    let lower = std::ptr::eq(a, b);
    let [left, right] = [a, b].map(|points| Operand::rows(points.rows.whole()));
    let widths = [left.window.depth, right.window.depth];
    let shared = [left, right].map(|operand| operand.depths(0..widths[0].min(widths[1])));
    let out = product(gpu, (&DOTS, Task::Distance), shared, lower)?;
    let Shape { rows, columns } = out.shape;
    let numbers = [
        rows,
        columns,
        out.stride,
        widths[0],
        widths[1],
        lower.into(),
    ];
    let buffers = [
        &*left.matrix.buffer,
        &right.matrix.buffer,
        &a.lengths,
        &b.lengths,
        &out.buffer,
    ];
    gpu.launch(
        &DISTANCE,
        &numbers,
        &[&buffers],
        [columns, rows].map(|count| count.div_ceil(SIDE)),
    )?;
    if gpu.spot_check_is_due(Task::Distance) {
        spot_check(gpu, [left, right], &out, lower)?;
    }
    Ok(out)
}

fn spot_check(gpu: &Gpu, [a, b]: [Operand<'_>; 2], out: &Matrix, lower: bool) -> Result<()> {
    gpu.spot_check_entries(
        Task::Distance,
        (a, &[b]),
        Operand::whole(out),
        lower,
        |a, b, distance| {
            let [aa, bb, ab] = [Dot::of(a, a), Dot::of(b, b), Dot::of(a, b)];
            let lowest = aa.lowest() + bb.lowest() - 2.0 * ab.highest();
            let highest = aa.highest() + bb.highest() - 2.0 * ab.lowest();
            (lowest..=highest).contains(&distance.powi(2))
        },
    )
}
