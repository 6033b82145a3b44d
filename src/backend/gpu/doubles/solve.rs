//! A blocked Cholesky factorisation and its solves. With the inverses of the factor's diagonal blocks
//! at hand, every other step is a product.

use super::{BLOCK, COPY, Gpu, Kernel, OUT, SOURCE, pieces};
use crate::Result;
use crate::backend::{Doubles, Mode, Solved, View};

pub(super) const INVERT: Kernel = Kernel {
    name: "f64_invert",
    files: &["double/source", "double/out", "double/invert"],
    numbers: &[OUT, SOURCE, &["first_pivot"]],
    ..COPY
};

pub(super) fn solve(gpu: &Gpu, system: View<'_>, sides: View<'_>) -> Result<Solved> {
    let order = system.shape.rows;
    let height = order + sides.shape.rows;
    // Below the system, the sides are whitened by the same launches that factorise it.
    let rest = gpu.double(height, order)?;
    gpu.enter(rest.view().rows(0..order), Mode::Replace, system)?;
    gpu.enter(rest.view().rows(order..height), Mode::Replace, sides)?;
    let factor = gpu.double(height, order)?;
    let inverses = gpu.double(order, BLOCK.min(order))?;
    let pivots = gpu.double(1, order)?;
    let blocks: Vec<_> = pieces(order, BLOCK).collect();
    let inverse = |block: &std::ops::Range<usize>| {
        inverses.view().rows(block.clone()).columns(0..block.len())
    };

    for block in &blocks {
        let own = rest.view().columns(block.clone());
        let corner = own.rows(block.clone());
        let numbers = [
            inverse(block).as_out(Mode::Replace),
            corner.as_source(),
            vec![block.start],
        ];
        let buffers = [
            &[inverses.view().buffer(), pivots.view().buffer()][..],
            &[corner.buffer(); 2],
        ];
        gpu.launch(&INVERT, &numbers.concat(), &buffers, [1, 1])?;
        let below = block.end..height;
        let panel = factor.view().columns(block.clone()).rows(below.clone());
        gpu.multiply(
            panel,
            Mode::Replace,
            own.rows(below.clone()),
            inverse(block).transposed(),
        )?;
        if block.end < order {
            let later = rest.view().rows(below).columns(block.end..order);
            let across = panel.rows(0..order - block.end).transposed();
            gpu.enter_product(later, Mode::Subtract, [panel, across], true)?;
        }
    }

    let whitened = gpu.copy(factor.view().rows(order..height))?;
    let unsolved = rest.view().rows(order..height);
    gpu.enter(unsolved, Mode::Replace, whitened.view())?;
    let solution = gpu.double(sides.shape.rows, order)?;
    for block in blocks.iter().rev() {
        let own = solution.view().columns(block.clone());
        gpu.multiply(
            own,
            Mode::Replace,
            unsolved.columns(block.clone()),
            inverse(block),
        )?;
        if block.start > 0 {
            let across = factor.view().rows(block.clone()).columns(0..block.start);
            gpu.multiply(
                unsolved.columns(0..block.start),
                Mode::Subtract,
                own,
                across,
            )?;
        }
    }
    Ok(Solved {
        whitened,
        solution,
        pivots,
    })
}
