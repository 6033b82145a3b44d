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
    numbers: &[&["first_row", "stride", "add"]],
    ..Kernel::PLAIN
};

pub(super) fn multiply(gpu: &Gpu, a: &Tile, each: &[&[Tile]]) -> Result<Matrix> {
    let rows = a.shape().rows;
    let out = gpu.matrix(each.len() * rows, each[0][0].shape().columns)?;
    for (index, b) in each.iter().enumerate() {
        multiply_into(gpu, (&out, index * rows), Operand::rows(a.whole()), b)?;
    }
    Ok(out)
}

fn multiply_into(
    gpu: &Gpu,
    (out, first_row): (&Matrix, usize),
    a: Operand<'_>,
    b: &[Tile],
) -> Result<()> {
    let mut reached = Vec::new();
    let mut done = 0;
    for panel in b {
        let panel = Operand::columns(panel.whole());
        assert_eq!(
            panel.window.lines, out.shape.columns,
            "panels have one width"
        );
        let depth = panel.window.depth.min(a.window.depth - done);
        for rows in pieces(depth, gpu.limits.depth) {
            let numbers = [first_row, out.stride, (done > 0).into()];
            let columns = done..done + rows.len();
            done = columns.end;
            let operands = [a.depths(columns), panel.depths(rows)];
            reached.push(operands[1]);
            let variant = gpu.variant(Task::Multiply);
            gpu.launch_product(&MULTIPLY, variant, operands, &numbers, &[&out.buffer])?;
        }
    }
    if gpu.spot_check_is_due(Task::Multiply) {
        let own = Operand::whole(out).lines(first_row..first_row + a.window.lines);
        gpu.spot_check_product(Task::Multiply, (a, &reached), own, false)?;
    }
    Ok(())
}
