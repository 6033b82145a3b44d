//! Synthesis by analysis: a candidate's score is Pearson's r between the meaning that F makes of it
//! and the meaning that was to be expressed.
//!
//! A path is a beginning and an ending, whose rows of F are summed once for all the paths that share
//! them. One dot product of the two then nearly gives its score. Only those that may be among the best
//! in the end are summed again in order, so no score depends on how it was found.

use std::ops::{ControlFlow, Range};

use pulp::{Arch, Simd, WithSimd};

use super::halves::{Cut, Fan, MOST_ENDINGS, Walk};
use super::lattice::Lattice;
use crate::base::simd::{Aligned, LANES, products, zeros};
use crate::learn::network::Layer;
use crate::score::layout::{mean, scale_of, standardise};

/// So many beginnings are multiplied by so many endings at a time.
const TOGETHER: usize = 4;
/// A hundred times what rounding can do to a squared length that is put together from its parts.
const SLACK: f32 = 1e-4;

/// The rows of a linear F without their means, each padded to whole vectors. All are scaled by one
/// number, so that squares neither overflow nor vanish.
pub struct Synthesis {
    rows: Aligned,
    width: usize,
    scale: f64,
}

/// What leaving a word out takes off F: from each row, its share of one vector.
#[derive(Clone)]
pub struct Correction {
    pub shares: Vec<f64>,
    pub vector: Vec<f64>,
}

/// Takes a path and bounds of its score, and gives the score that a further one must reach to be shown.
trait Listener: FnMut(&[u32], [f32; 2]) -> ControlFlow<(), f32> {}

impl<F: FnMut(&[u32], [f32; 2]) -> ControlFlow<(), f32>> Listener for F {}

/// The scoring of one meaning.
pub struct Analysis<'a> {
    synthesis: &'a Synthesis,
    /// The meaning's deviations, at length 1.
    target: Aligned,
    shares: &'a [f64],
    taken: Aligned,
}

/// What one thread needs for one search after another.
#[derive(Default)]
pub struct Workspace {
    pub lattice: Lattice,
    cut: Cut,
    beginnings: Halves,
    endings: Halves,
    path: Vec<u32>,
}

/// Sums of rows of F, which grow in number as they are needed.
struct Sums(Aligned);

/// Some halves of paths that meet at one node.
#[derive(Default)]
struct Halves {
    walk: Walk,
    /// Those of the walk's first 0, 1, 2… cues.
    running: Sums,
    each: Vec<Half>,
    sums: Sums,
    cues: Vec<u32>,
}

struct Half {
    cues: Range<usize>,
    /// The product of its sum with the target, and with itself.
    products: [f32; 2],
}

impl Workspace {
    /// The most memory that one takes for so many dimensions, beside its lattice.
    pub fn bytes(dimensions: usize) -> usize {
        3 * MOST_ENDINGS * (dimensions + 2 * LANES) * size_of::<f32>()
    }
}

impl Default for Sums {
    fn default() -> Self {
        Self(zeros(0))
    }
}

impl Sums {
    #[inline(always)]
    fn first(&mut self, count: usize, width: usize) -> &mut [f32] {
        if self.0.len() < count * width {
            self.0.resize(count * width, 0.0);
        }
        &mut self.0[..count * width]
    }
}

impl Halves {
    /// Some sums from the `first` on. The last stands in for any that are lacking.
    #[inline(always)]
    fn rows(&self, first: usize, width: usize) -> [&[f32]; TOGETHER] {
        let mut rows = [&[][..]; TOGETHER];
        for (half, row) in (first..).zip(&mut rows) {
            *row = &self.sums.0[half.min(self.each.len() - 1) * width..][..width];
        }
        rows
    }
}

impl Synthesis {
    /// `cues` may be more than F has rows.
    pub fn new(mapping: &Layer, cues: usize) -> Self {
        let width = mapping.outputs().next_multiple_of(LANES);
        let scale = scale_of(&mapping.weights);
        let mut rows = zeros(cues.max(mapping.inputs()) * width);
        let given = mapping.weights.chunks_exact(mapping.outputs());
        for (row, out) in given.zip(rows.chunks_exact_mut(width)) {
            deviations(row, scale, out);
        }
        Self { rows, width, scale }
    }

    /// Prepares to score paths against a meaning.
    pub fn analysis<'a>(
        &'a self,
        meaning: &[f32],
        correction: Option<&'a Correction>,
    ) -> Analysis<'a> {
        let mut target = zeros(self.width);
        if standardise(meaning, &mut target).1 == 0.0 {
            // Nothing correlates with a constant meaning.
            target.fill(f32::NAN);
        }
        let mut taken = zeros(self.width);
        correction.inspect(|it| deviations(&it.vector, self.scale, &mut taken));
        Analysis {
            synthesis: self,
            target,
            shares: correction.map_or(&[], |it| &it.shares),
            taken,
        }
    }
}

fn deviations<T: Copy + Into<f64>>(values: &[T], scale: f64, out: &mut [f32]) {
    let mean = mean(values);
    for (out, &value) in out.iter_mut().zip(values) {
        *out = ((value.into() - mean) * scale) as f32;
    }
}

impl Analysis<'_> {
    /// The `count` best of the lattice's first `most` paths, with their scores. Of equals the shorter
    /// comes first, and then the one with lower cues.
    pub fn best(&self, room: &mut Workspace, most: u64, count: usize) -> Vec<(f32, Vec<u32>)> {
        let mut lows = vec![f32::MIN; count];
        let mut shown = Vec::new();
        let mut cues = Vec::new();
        self.search(
            room,
            most,
            f32::MIN,
            |path: &[u32], [low, high]: [f32; 2]| {
                shown.push((high, cues.len()..cues.len() + path.len()));
                cues.extend_from_slice(path);
                lows.insert(lows.partition_point(|&other| other >= low), low);
                lows.pop();
                ControlFlow::Continue(lows[count - 1])
            },
        );
        let mut sums = Sums::default();
        let mut best = Vec::new();
        for (_, path) in shown.into_iter().filter(|it| it.0 >= lows[count - 1]) {
            let path = &cues[path];
            best.push((self.score(&mut sums, path), path.to_vec()));
        }
        best.retain(|(score, _)| !score.is_nan());
        best.sort_unstable_by(|a, b| {
            let by_path = (a.1.len(), &a.1).cmp(&(b.1.len(), &b.1));
            b.0.total_cmp(&a.0).then(by_path)
        });
        best.truncate(count);
        best
    }

    /// Whether a path has a score, which none of the lattice's first `most` paths beats.
    pub fn is_unbeaten(&self, room: &mut Workspace, most: u64, path: &[u32]) -> bool {
        let mut sums = Sums::default();
        let own = self.score(&mut sums, path);
        let mut is_unbeaten = !own.is_nan();
        self.search(room, most, own, |other: &[u32], _| {
            if self.score(&mut sums, other) > own {
                is_unbeaten = false;
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(own)
        });
        is_unbeaten
    }

    /// One path's score, or NaN if it has none.
    fn score(&self, sums: &mut Sums, path: &[u32]) -> f32 {
        struct Score<'a>(&'a Analysis<'a>, &'a mut Sums, &'a [u32]);

        impl WithSimd for Score<'_> {
            type Output = f32;

            #[inline(always)]
            fn with_simd<S: Simd>(self, simd: S) -> f32 {
                let Self(analysis, sums, path) = self;
                let [along, square] = analysis.products(simd, analysis.sum(simd, sums, path, 0));
                along / square.sqrt()
            }
        }

        Arch::new().dispatch(Score(self, sums, path))
    }

    /// Goes through the lattice's paths, until `most` are done, and shows the listener those that may reach
    /// `floor`, or the floor that it gave last.
    fn search(&self, room: &mut Workspace, most: u64, floor: f32, listener: impl Listener) {
        struct Search<'a, L>(&'a Analysis<'a>, &'a mut Workspace, u64, f32, L);

        impl<L: Listener> WithSimd for Search<'_, L> {
            type Output = ();

            #[inline(always)]
            fn with_simd<S: Simd>(self, simd: S) {
                _ = self.0.meet(simd, self.1, self.2, self.3, self.4);
            }
        }

        room.cut.make(&room.lattice);
        Arch::new().dispatch(Search(self, room, most, floor, listener));
    }

    // Closures would not inherit the processor's features, hence the plain loops from here on.
    #[inline(always)]
    fn meet<S: Simd>(
        &self,
        simd: S,
        room: &mut Workspace,
        mut most: u64,
        mut floor: f32,
        mut listener: impl Listener,
    ) -> ControlFlow<()> {
        let width = self.synthesis.width;
        let Workspace {
            cut,
            beginnings,
            endings,
            path,
            ..
        } = room;
        for &node in &cut.meetings {
            if most == 0 {
                break;
            }
            endings.walk.start(node);
            self.gather(simd, endings, &cut.endings, MOST_ENDINGS);
            beginnings.walk.start(node);
            while most > 0 && self.gather(simd, beginnings, &cut.beginnings, TOGETHER) {
                most = most.saturating_sub((beginnings.each.len() * endings.each.len()) as u64);
                let early = beginnings.rows(0, width);
                for first in (0..endings.each.len()).step_by(TOGETHER) {
                    let shared = products(simd, endings.rows(first, width), early);
                    for (beginning, shared) in beginnings.each.iter().zip(shared) {
                        for (ending, shared) in endings.each[first..].iter().zip(shared) {
                            let Some(bounds) = bounds([beginning, ending], shared, floor) else {
                                continue;
                            };
                            path.clear();
                            path.extend(beginnings.cues[beginning.cues.clone()].iter().rev());
                            path.extend(&endings.cues[ending.cues.clone()]);
                            floor = listener(path, bounds)?;
                        }
                    }
                }
            }
        }
        ControlFlow::Continue(())
    }

    /// Replaces some halves by at `most` so many that their walk comes to next, and says if there are any.
    #[inline(always)]
    fn gather<S: Simd>(&self, simd: S, halves: &mut Halves, fan: &Fan, most: usize) -> bool {
        let width = self.synthesis.width;
        halves.each.clear();
        halves.cues.clear();
        while halves.each.len() < most
            && let Some(done) = halves.walk.next(fan)
        {
            let cues = &halves.walk.cues;
            let count = halves.each.len();
            let out = &mut halves.sums.first(count + 1, width)[count * width..];
            match cues.split_last() {
                Some((&last, earlier)) => {
                    let before = self.sum(simd, &mut halves.running, earlier, done);
                    self.add(simd, before, last, out);
                }
                None => out.fill(0.0),
            }
            halves.each.push(Half {
                cues: halves.cues.len()..halves.cues.len() + cues.len(),
                products: self.products(simd, out),
            });
            // A call of memcpy would take longer.
            for &cue in cues {
                halves.cues.push(cue);
            }
        }
        !halves.each.is_empty()
    }

    /// The sum of some cues' rows, for the first `done` of which the `running` sums stand.
    #[inline(always)]
    fn sum<'a, S: Simd>(
        &self,
        simd: S,
        running: &'a mut Sums,
        cues: &[u32],
        done: usize,
    ) -> &'a [f32] {
        let width = self.synthesis.width;
        let sums = running.first(cues.len() + 1, width);
        for (position, &cue) in (done..).zip(&cues[done..]) {
            let (before, after) = sums[position * width..].split_at_mut(width);
            self.add(simd, before, cue, after);
        }
        &sums[cues.len() * width..]
    }

    /// Starts `after` with a sum plus a cue's row.
    #[inline(always)]
    fn add<S: Simd>(&self, simd: S, before: &[f32], cue: u32, after: &mut [f32]) {
        let width = self.synthesis.width;
        let row = S::as_simd_f32s(&self.synthesis.rows[cue as usize * width..][..width]).0;
        let before = S::as_simd_f32s(before).0;
        let after = S::as_mut_simd_f32s(after).0;
        for ((after, &before), &row) in after.iter_mut().zip(before).zip(row) {
            *after = simd.add_f32s(before, row);
        }
        if let Some(&share) = self.shares.get(cue as usize) {
            let share = simd.splat_f32s(-share as f32);
            for (after, &taken) in after.iter_mut().zip(S::as_simd_f32s(&self.taken).0) {
                *after = simd.mul_add_e_f32s(share, taken, *after);
            }
        }
    }

    /// The product of a sum with the target, and with itself.
    #[inline(always)]
    fn products<S: Simd>(&self, simd: S, sum: &[f32]) -> [f32; 2] {
        products(simd, [&self.target, sum], [sum])[0]
    }
}

/// Bounds of the score of two halves whose sums have the product `shared`, if it may reach the `floor`.
#[inline(always)]
fn bounds([beginning, ending]: [&Half; 2], shared: f32, floor: f32) -> Option<[f32; 2]> {
    let along = beginning.products[0] + ending.products[0];
    let parts = beginning.products[1] + ending.products[1];
    let square = parts + 2.0 * shared;
    // Most paths fail this test, which needs no root.
    if floor > SLACK && along * along.abs() < floor * floor * (square - SLACK * parts) {
        return None;
    }
    let score = along / square.sqrt();
    let doubt = SLACK * parts / square;
    if square > 0.0 {
        (score + doubt >= floor).then_some([score - doubt, score + doubt])
    } else {
        Some([f32::MIN, f32::MAX])
    }
}
