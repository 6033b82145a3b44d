//! Spot checks: now and then a kernel's inputs and result come back, and the CPU redoes part of it
//! in f64. Drivers and cards can give wrong numbers without any error.

use std::sync::atomic::Ordering;

use super::matrix::Matrix;
use super::operand::{Operand, Window};
use super::{Gpu, Task};
use crate::{Error, Result, random};

/// The multiply-adds that the CPU spends on one check. Small tiles are checked whole.
const BUDGET: usize = 1 << 23;

/// A dot product in f64, and how far from it f32 arithmetic can land.
#[derive(Clone, Copy)]
pub(super) struct Dot {
    exact: f64,
    slack: f64,
    /// No partial sum is larger.
    bound: f64,
}

impl Dot {
    /// Each of n additions is off by at most ε times a partial sum, which is at most |a||b|, in any
    /// order and with any rounding. The extra 16 covers the splitting into f16 parts.
    pub fn of(a: impl Iterator<Item = f32>, b: impl Iterator<Item = f32>) -> Self {
        let (mut exact, mut a_square, mut b_square, mut terms) = (0.0, 0.0, 0.0, 16.0);
        for (a, b) in a.map(f64::from).zip(b.map(f64::from)) {
            exact += a * b;
            a_square += a * a;
            b_square += b * b;
            terms += 1.0;
        }
        let bound = (a_square * b_square).sqrt();
        // Devices may flush subnormal numbers to zero.
        let slack = terms * (f64::from(f32::EPSILON) * bound + f64::from(f32::MIN_POSITIVE));
        Self {
            exact,
            slack,
            bound,
        }
    }

    /// Whether the inputs are finite, and small enough that f32 cannot overflow.
    pub fn is_in_range(&self) -> bool {
        self.bound < f64::from(f32::MAX)
    }

    pub fn lowest(&self) -> f64 {
        self.exact - self.slack
    }

    pub fn highest(&self) -> f64 {
        self.exact + self.slack
    }

    pub fn allows(&self, value: f64) -> bool {
        !self.is_in_range() || (self.lowest()..=self.highest()).contains(&value)
    }
}

/// An operand on the host.
pub(super) struct Lines {
    values: Vec<f32>,
    columns: usize,
    /// With `first` counted in `values`, which have no padding.
    window: Window,
}

impl Lines {
    pub fn line(&self, index: usize) -> impl Iterator<Item = f32> {
        let (between, within) = match self.window.down {
            true => (1, self.columns),
            false => (self.columns, 1),
        };
        let rest = &self.values[self.window.first + index * between..];
        rest.iter().step_by(within).take(self.window.depth).copied()
    }
}

/// Which of `count` items to check, at `cost` multiply-adds each. The last one lies on an edge.
pub(super) fn sample(count: usize, cost: usize) -> impl Iterator<Item = usize> {
    let affordable = (BUDGET / cost).max(4);
    (0..count.min(affordable)).map(move |index| match index {
        _ if count <= affordable => index,
        0 => count - 1,
        _ => (random::key(0, "spot check", index.to_le_bytes()) % count as u64) as usize,
    })
}

impl Gpu {
    /// Counts a call. The checks thin out, so that a short run gets several too.
    pub(super) fn spot_check_is_due(&self, task: Task) -> bool {
        let earlier = self.calls[task as usize].fetch_add(1, Ordering::Relaxed);
        let early = self.spot_check_every > 0 && [1, 3, 9, 27, 81].contains(&earlier);
        early || earlier.is_multiple_of(self.spot_check_every)
    }

    /// The operands and the result of a kernel, which this waits for.
    pub(super) fn fetch_lines(
        &self,
        operands: &[Operand<'_>],
        out: &Matrix,
    ) -> Result<(Vec<Lines>, Vec<f32>)> {
        let matrices = operands.iter().map(|operand| operand.matrix);
        let mut fetched = self.fetch(&matrices.chain([out]).collect::<Vec<_>>())?;
        let result = fetched.pop().unwrap_or_default();
        let lines = |(values, &Operand { matrix, mut window })| {
            let (stride, columns) = (matrix.stride, matrix.shape.columns);
            window.first = window.first / stride * columns + window.first % stride;
            Lines {
                values,
                columns,
                window,
            }
        };
        Ok((
            fetched.into_iter().zip(operands).map(lines).collect(),
            result,
        ))
    }

    /// Checks entries of a product. Each line of B runs on through its panels.
    pub(super) fn spot_check_product(
        &self,
        task: Task,
        a: Operand<'_>,
        b: &[Operand<'_>],
        out: &Matrix,
        lower: bool,
    ) -> Result<()> {
        let (lines, values) = self.fetch_lines(&[&[a], b].concat(), out)?;
        // Reading down a column misses the cache at every value.
        for index in sample(values.len(), 4 * a.window.depth) {
            let (row, column) = (index / out.shape.columns, index % out.shape.columns);
            if lower && column > row {
                continue;
            }
            let b = lines[1..].iter().flat_map(|panel| panel.line(column));
            if !Dot::of(lines[0].line(row), b).allows(values[index].into()) {
                return Err(self.spot_check_failed(task, row));
            }
        }
        Ok(())
    }

    pub(super) fn spot_check_failed(&self, task: Task, row: usize) -> Error {
        self.queue.fail(format!(
            "gave wrong numbers ({} kernel, {}, row {row} of a tile)",
            task.name(),
            self.variant(task)
        ))
    }
}
