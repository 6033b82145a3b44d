//! Launching kernels, within the device's limits.

use std::ops::Range;

use super::operand::{Operand, Prepared};
use super::queue::{Command, Dispatch, WORK_AT_ONCE, bind};
use super::shader::{Form, Kernel};
use super::{Gpu, Variant};
use crate::Result;

/// The longest dot product in one launch. Older lavapipe silently ends a thread's loops after
/// 65,535 rounds in all, and the kernels take fewer than two rounds a value.
pub(super) const DEEPEST: usize = 1 << 14;

/// A launch costs about as much time as this many multiply-adds.
const WORK_A_LAUNCH: u64 = 1 << 26;

/// `0..count` in pieces of at most `size`.
pub(super) fn pieces(count: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    let piece = move |start: usize| start..count.min(start.saturating_add(size));
    (0..count).step_by(size).map(piece)
}

impl Gpu {
    /// Enqueues a grid of workgroups, across and down, with the buffers of each group of bindings.
    pub(super) fn launch(
        &self,
        kernel: &Kernel,
        numbers: &[usize],
        buffers: &[&[&wgpu::Buffer]],
        groups: [usize; 2],
    ) -> Result<()> {
        assert_eq!(numbers.len(), kernel.arity());
        self.dispatch((kernel, None), numbers, buffers, groups, 0)
    }

    /// Enqueues a kernel built on `product/block.wgsl`, with a workgroup for each block of the
    /// lines of A by the lines of B.
    pub(super) fn launch_product(
        &self,
        kernel: &Kernel,
        variant: Variant,
        [a, b]: [Operand<'_>; 2],
        numbers: &[usize],
        buffers: &[&wgpu::Buffer],
    ) -> Result<()> {
        let a = self.prepare(a, variant, kernel.rough)?;
        let b = self.prepare(b, variant, kernel.rough)?;
        self.launch_prepared(kernel, variant, [&a, &b], numbers, buffers)
    }

    /// The same for operands that are ready.
    pub(super) fn launch_prepared(
        &self,
        kernel: &Kernel,
        variant: Variant,
        operands: [&Prepared<'_>; 2],
        numbers: &[usize],
        buffers: &[&wgpu::Buffer],
    ) -> Result<()> {
        let [a, b] = operands.map(Prepared::window);
        assert_eq!(numbers.len(), kernel.arity());
        assert!(a.depth == b.depth && a.depth <= DEEPEST);
        let groups = [
            b.lines.div_ceil(variant.block_columns as usize),
            a.lines.div_ceil(variant.block_rows as usize),
        ];
        let work = (a.lines as u64 * b.lines as u64) * a.depth as u64;
        let form = Form::new(variant, operands.map(Prepared::is_half), [a.down, b.down]);
        let [left, right] = operands.map(Prepared::numbers);
        let numbers = [numbers, &[a.depth], &left, &right].concat();
        let mut inputs = operands.map(Prepared::values).to_vec();
        inputs.extend(operands.into_iter().filter_map(Prepared::scales));
        self.dispatch(
            (kernel, Some(form)),
            &numbers,
            &[buffers, &inputs],
            groups,
            work,
        )
    }

    /// Enqueues a grid that does `work` multiply-adds, in as many launches as the limits ask for.
    pub(super) fn dispatch(
        &self,
        (kernel, form): (&Kernel, Option<Form>),
        numbers: &[usize],
        buffers: &[&[&wgpu::Buffer]],
        [across, down]: [usize; 2],
        work: u64,
    ) -> Result<()> {
        let pipeline = self.pipelines.get(&self.queue.device, kernel, form)?;
        let bound = |(group, buffers): (u32, &&[&wgpu::Buffer])| {
            bind(&self.queue.device, &pipeline, group, buffers)
        };
        let used = buffers.iter().take_while(|group| !group.is_empty());
        let bindings: Vec<_> = (0..).zip(used).map(bound).collect();
        let slices = work.div_ceil(4 * WORK_AT_ONCE).max(1) as usize;
        let narrow = |&number: &usize| u32::try_from(number).expect("tiles are under 4 GiB");
        for rows in pieces(down, down.div_ceil(slices).min(self.limits.groups)) {
            for columns in pieces(across, self.limits.groups) {
                let first = [columns.start, rows.start];
                let dispatch = Dispatch {
                    shader: kernel.name,
                    pipeline: pipeline.clone(),
                    bindings: bindings.clone(),
                    numbers: first.iter().chain(numbers).map(narrow).collect(),
                    groups: [columns.len(), rows.len()].each_ref().map(narrow),
                };
                let share = work / (across * down) as u64 * (columns.len() * rows.len()) as u64;
                (self.queue).push([Command::Dispatch(dispatch)], share + WORK_A_LAUNCH)?;
            }
        }
        Ok(())
    }
}
