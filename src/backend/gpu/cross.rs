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
    files: &[wgsl!("product/store"), wgsl!("cross")],
    constants: &[],
    numbers: &["stride", "add", "lower"],
};

/// With `lower`, blocks wholly above the diagonal are skipped.
pub(super) fn cross(gpu: &Gpu, a: Columns<'_>, b: Columns<'_>, lower: bool) -> Result<Matrix> {
    let out = gpu.matrix(a.count, b.count)?;
    let [a, b] = [a, b].map(Operand::columns);
    assert_eq!(a.window.depth, b.window.depth, "A and B have the same rows");
    for rows in pieces(a.window.depth, gpu.limits.depth) {
        let numbers = [out.stride(), (rows.start > 0).into(), lower.into()];
        let operands = [a, b].map(|operand| operand.depths(rows.clone()));
        gpu.launch_product(
            &CROSS,
            gpu.variant(Task::Gram),
            operands,
            &numbers,
            &[&out.buffer],
        )?;
    }
    if gpu.spot_check_is_due(Task::Gram) {
        gpu.spot_check_product(Task::Gram, a, &[b], &out, lower)?;
    }
    Ok(out)
}
