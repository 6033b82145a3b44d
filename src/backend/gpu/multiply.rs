//! AB, with B in panels.

use super::launch::pieces;
use super::matrix::Matrix;
use super::operand::Operand;
use super::shader::Kernel;
use super::{Gpu, Task};
use crate::Result;
use crate::backend::Tile;

pub(super) const MULTIPLY: Kernel = Kernel {
    name: "multiply",
    files: &["product/store", "multiply"],
    numbers: &[&["stride", "add"]],
    ..Kernel::PLAIN
};

pub(super) fn multiply(gpu: &Gpu, a: &Tile, b: &[Tile]) -> Result<Matrix> {
    let out = gpu.matrix(a.shape().rows, b[0].shape().columns)?;
    let a = Operand::rows(a.whole());
    let panels: Vec<_> = b
        .iter()
        .map(|panel| Operand::columns(panel.whole()))
        .collect();
    let mut done = 0;
    for panel in &panels {
        assert_eq!(
            panel.window.lines, out.shape.columns,
            "panels have one width"
        );
        for rows in pieces(
            panel.window.depth.min(a.window.depth - done),
            gpu.limits.depth,
        ) {
            let numbers = [out.stride, (done > 0).into()];
            let columns = done..done + rows.len();
            done = columns.end;
            let operands = [a.depths(columns), panel.depths(rows)];
            let variant = gpu.variant(Task::Multiply);
            gpu.launch_product(&MULTIPLY, variant, operands, &numbers, &[&out.buffer])?;
        }
    }
    if gpu.spot_check_is_due(Task::Multiply) {
        gpu.spot_check_product(Task::Multiply, a, &panels, &out, false)?;
    }
    Ok(out)
}
