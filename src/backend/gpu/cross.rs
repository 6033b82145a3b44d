//! AᵀA and AᵀB.

use super::launch::pieces;
use super::matrix::Matrix;
use super::operand::Operand;
use super::shader::Kernel;
use super::{Gpu, Task};
use crate::Result;
use crate::backend::Columns;

pub(super) const CROSS: Kernel = Kernel {
    name: "cross",
    files: &["product/store", "cross"],
    numbers: &[&["first_row", "stride", "add", "lower"]],
    constants: &[("CHAIN", CHAIN)],
    ..Kernel::PLAIN
};

/// The most rows in one chain of f32 additions. Rounding grows with a chain's length and the solve
/// magnifies it, so a Gram matrix is summed in two levels.
const CHAIN: usize = 256;

pub(super) fn cross(gpu: &Gpu, a: Columns<'_>, b: Columns<'_>, lower: bool) -> Result<Matrix> {
    let [a, b] = [a, b].map(Operand::columns);
    let out = product(gpu, (&CROSS, Task::Gram), [a, b], lower)?;
    if gpu.spot_check_is_due(Task::Gram) {
        gpu.spot_check_product(Task::Gram, (a, &[b]), Operand::whole(&out), lower)?;
    }
    Ok(out)
}

/// The dot products of A's lines with B's. With `lower`, blocks wholly above the diagonal are skipped.
pub(super) fn product(
    gpu: &Gpu,
    (kernel, task): (&Kernel, Task),
    [a, b]: [Operand<'_>; 2],
    lower: bool,
) -> Result<Matrix> {
    let out = gpu.matrix(a.window.lines, b.window.lines)?;
    assert_eq!(a.window.depth, b.window.depth, "A and B have one depth");
    for depths in pieces(a.window.depth, gpu.limits.depth) {
        let numbers = [0, out.stride, (depths.start > 0).into(), lower.into()];
        let operands = [a, b].map(|operand| operand.depths(depths.clone()));
        gpu.launch_product(
            kernel,
            gpu.variant(task),
            operands,
            &numbers,
            &[&out.buffer],
        )?;
    }
    Ok(out)
}
