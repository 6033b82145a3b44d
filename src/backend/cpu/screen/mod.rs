//! Scores rows under several folds' mappings for little more than the price of one.
//!
//! The base mapping's prediction b and all its scores are computed in full. A refit predicts b + δ,
//! with δ = cΔ for the small difference Δ between the mappings. Two devices then save work:
//! [`integer`] computes δ in 16-bit integers, and [`shortlist`] scores only the candidates that δ
//! could move far enough to matter. What either leaves in doubt is computed in full.

#[cfg(target_arch = "x86_64")]
mod integer;
mod shortlist;

use std::ops::Range;

use faer::{MatMut, MatRef};
use pulp::{Simd, WithSimd};

use super::multiply::multiply;
use super::rank::{self, LANES};
use super::{matrix, values};
use crate::backend::{Refits, Screen, Shape, Standing, Target, Tile};

/// Rows that are screened together: enough to pay for reading Δ, few enough for their δ to stay
/// in cache.
const BLOCK_ROWS: usize = 240;

/// When and how the CPU screens.
#[derive(Clone, Copy, Debug)]
pub struct Screening {
    /// Preparing a slot pays only if this many rows reach it.
    pub least_rows: usize,
    /// Whether to use integer instructions where the CPU has them.
    pub integers: bool,
}

impl Default for Screening {
    fn default() -> Self {
        Self {
            least_rows: 600,
            integers: true,
        }
    }
}

/// A block of rows' δ in one space.
#[derive(Default)]
struct Moves {
    /// For each row, `stride` apart: each dimension's value under each refit in turn. At least
    /// [`LANES`] more values follow, so that whole vectors can be loaded.
    values: Vec<f32>,
    stride: usize,
    /// For each row and refit, the most by which rounding has changed the gap between two scores.
    errors: Vec<[f32; LANES]>,
}

impl Moves {
    fn reshape(&mut self, rows: usize, stride: usize) {
        self.values
            .resize(self.values.len().max(rows * stride + LANES), 0.0);
        self.errors.clear();
        self.errors.resize(rows, [0.0; LANES]);
        self.stride = stride;
    }
}

/// A way to compute δ.
trait Mover: Sync {
    /// Calls `take` with each space and the δ there of `rows`, which are `width` wide.
    fn moves(
        &self,
        rows: &[f32],
        width: usize,
        moves: &mut Moves,
        take: &mut dyn FnMut(usize, &Moves),
    );
}

/// The mappings, as slices.
struct Mappings<'a> {
    base: &'a [f32],
    refits: Vec<&'a [f32]>,
    spaces: usize,
    dimensions: usize,
}

impl Mappings<'_> {
    /// The columns of Δ in one space.
    fn columns(&self) -> usize {
        self.dimensions * self.refits.len()
    }

    /// Some rows of Δ in one space, with columns as in [`Moves::values`].
    fn differences(&self, space: usize, rows: Range<usize>) -> Vec<f32> {
        let mut out = vec![0.0; rows.len() * self.columns()];
        for (row, out) in rows.zip(out.chunks_exact_mut(self.columns())) {
            let start = (row * self.spaces + space) * self.dimensions;
            for (lane, refit) in self.refits.iter().enumerate() {
                let pairs = refit[start..].iter().zip(&self.base[start..]);
                for (out, (refit, base)) in out.chunks_exact_mut(self.refits.len()).zip(pairs) {
                    out[lane] = refit - base;
                }
            }
        }
        out
    }
}

/// δ in f32, for any CPU.
struct FloatMover {
    differences: Vec<Vec<f32>>,
    columns: usize,
}

impl Mover for FloatMover {
    fn moves(
        &self,
        rows: &[f32],
        width: usize,
        moves: &mut Moves,
        take: &mut dyn FnMut(usize, &Moves),
    ) {
        let count = rows.len() / width;
        moves.reshape(count, self.columns);
        for (space, differences) in self.differences.iter().enumerate() {
            let out = MatMut::from_row_major_slice_mut(
                &mut moves.values[..count * self.columns],
                count,
                self.columns,
            );
            let differences = MatRef::from_row_major_slice(
                &differences[..width * self.columns],
                width,
                self.columns,
            );
            multiply(
                out,
                MatRef::from_row_major_slice(rows, count, width),
                [differences],
            );
            take(space, moves);
        }
    }
}

pub struct CpuScreen<'a> {
    refits: Refits<'a>,
    width: usize,
    mover: Box<dyn Mover>,
}

impl<'a> CpuScreen<'a> {
    pub fn new(
        settings: Screening,
        refits: Refits<'a>,
        batches: &[Shape],
        centre: &[f32],
    ) -> Option<Self> {
        let reaching = |width: &usize| {
            batches
                .iter()
                .filter(|b| b.columns >= *width)
                .map(|b| b.rows)
                .sum::<usize>()
        };
        let width = batches
            .iter()
            .map(|batch| batch.columns)
            .filter(|w| reaching(w) >= settings.least_rows)
            .max()?;
        let whole = refits
            .mappings
            .iter()
            .chain(&refits.candidates)
            .all(|panels| panels.len() == 1);
        if !whole || !(2..=Refits::MOST).contains(&refits.mappings.len()) {
            return None;
        }
        let mappings = Mappings {
            base: values(&refits.mappings[0][0]),
            refits: refits.mappings[1..]
                .iter()
                .map(|panels| values(&panels[0]))
                .collect(),
            spaces: refits.candidates.len(),
            dimensions: refits.candidates[0][0].shape().columns,
        };
        let integers = settings
            .integers
            .then(|| integer_mover(&mappings, refits.slot, &centre[..width]));
        let mover = integers.flatten().unwrap_or_else(|| {
            let differences = (0..mappings.spaces)
                .map(|space| mappings.differences(space, 0..width))
                .collect();
            Box::new(FloatMover {
                differences,
                columns: mappings.columns(),
            })
        });
        Some(Self {
            refits,
            width,
            mover,
        })
    }

    /// Ŝ in one space, under one mapping.
    fn predict(&self, rows: MatRef<'_, f32>, mapping: usize, spaces: Range<usize>) -> Vec<f32> {
        let dimensions = self.refits.candidates[0][0].shape().columns;
        let columns = self.refits.mappings[mapping][0]
            .columns(spaces.start * dimensions..spaces.end * dimensions);
        let mut predicted = vec![0.0; rows.nrows() * columns.count];
        let out = MatMut::from_row_major_slice_mut(&mut predicted, rows.nrows(), columns.count);
        multiply(out, rows, [matrix(columns)]);
        predicted
    }

    /// Computes in full the standings of the rows `doubted` under one mapping in one space.
    fn settle(
        &self,
        rows: &Tile,
        doubted: &[usize],
        (mapping, space): (usize, usize),
        targets: &[Target],
        out: &mut [Standing],
    ) {
        let width = rows.shape().columns;
        let gathered = doubted
            .iter()
            .map(|&row| &values(rows)[row * width..][..width])
            .collect::<Vec<_>>()
            .concat();
        let predicted = self.predict(
            MatRef::from_row_major_slice(&gathered, doubted.len(), width),
            mapping,
            space..space + 1,
        );
        let predicted = MatRef::from_row_major_slice(
            &predicted,
            doubted.len(),
            predicted.len() / doubted.len(),
        );
        let targets: Vec<Target> = doubted.iter().map(|&row| targets[row]).collect();
        let mut settled = vec![Standing::default(); doubted.len()];
        rank::rank(
            &mut settled,
            predicted,
            self.refits.candidates[space],
            &targets,
        );
        doubted
            .iter()
            .zip(settled)
            .for_each(|(&row, standing)| out[row] = standing);
    }
}

#[cfg(target_arch = "x86_64")]
fn integer_mover(mappings: &Mappings<'_>, slot: usize, centre: &[f32]) -> Option<Box<dyn Mover>> {
    Some(Box::new(integer::IntegerMover::new(
        mappings, slot, centre,
    )?))
}

#[cfg(not(target_arch = "x86_64"))]
fn integer_mover(_: &Mappings<'_>, _: usize, _: &[f32]) -> Option<Box<dyn Mover>> {
    None
}

impl Screen for CpuScreen<'_> {
    fn width(&self) -> usize {
        self.width
    }

    fn rank(&self, rows: &Tile, targets: &[Vec<Target>]) -> Vec<Vec<Standing>> {
        let Shape {
            rows: count,
            columns: width,
        } = rows.shape();
        let spaces = targets.len();
        let Shape {
            rows: words,
            columns: dimensions,
        } = self.refits.candidates[0][0].shape();
        let base = self.predict(matrix(rows.whole()), 0, 0..spaces);
        let base = MatRef::from_row_major_slice(&base, count, spaces * dimensions);
        let mut found = vec![
            Found {
                standings: Vec::with_capacity(count),
                doubted: Vec::new()
            };
            self.refits.mappings.len() * spaces
        ];
        let (mut moves, mut scratch) = (Moves::default(), vec![0.0; BLOCK_ROWS * words]);
        for (block, block_rows) in values(rows).chunks(BLOCK_ROWS * width).enumerate() {
            let range = block * BLOCK_ROWS..block * BLOCK_ROWS + block_rows.len() / width;
            self.mover
                .moves(block_rows, width, &mut moves, &mut |space, moves| {
                    let candidates = &self.refits.candidates[space][0];
                    let predicted =
                        base.get(range.clone(), space * dimensions..(space + 1) * dimensions);
                    pulp::Arch::new().dispatch(Block {
                        predicted,
                        scores: rank::score(&mut scratch, predicted, matrix(candidates.whole())),
                        targets: &targets[space][range.clone()],
                        moves,
                        search: shortlist::Search {
                            candidates: values(candidates),
                            dimensions,
                            refits: self.refits.mappings.len() - 1,
                            depth: self.refits.depth as u32,
                        },
                        found: found[space..].iter_mut().step_by(spaces).collect(),
                    });
                });
        }
        let settle = |(index, mut found): (usize, Found)| {
            if !found.doubted.is_empty() {
                let (mapping, space) = (index / spaces, index % spaces);
                self.settle(
                    rows,
                    &found.doubted,
                    (mapping, space),
                    &targets[space],
                    &mut found.standings,
                );
            }
            found.standings
        };
        found.into_iter().enumerate().map(settle).collect()
    }
}

/// The rows' standings under one mapping in one space, and the rows whose standings are in doubt.
#[derive(Clone)]
struct Found {
    standings: Vec<Standing>,
    doubted: Vec<usize>,
}

/// A block of rows in one space.
struct Block<'a> {
    predicted: MatRef<'a, f32>,
    scores: &'a mut [f32],
    targets: &'a [Target],
    moves: &'a Moves,
    search: shortlist::Search<'a>,
    /// For the base and each refit.
    found: Vec<&'a mut Found>,
}

impl WithSimd for Block<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let words = self.scores.len() / self.targets.len();
        for (row, (scores, &target)) in self
            .scores
            .chunks_exact_mut(words)
            .zip(self.targets)
            .enumerate()
        {
            let mut base = rank::unrivalled(
                self.predicted.row(row),
                self.search.candidate(target.first as usize),
            );
            rank::reduce(&mut base, target, scores, 0);
            self.found[0].standings.push(base);
            let moves = &self.moves.values[row * self.moves.stride..];
            let race = self
                .search
                .run(simd, &base, target, scores, moves, &self.moves.errors[row]);
            for (lane, found) in self.found[1..].iter_mut().enumerate() {
                let standing = race.standing(lane);
                if standing.is_none() {
                    found.doubted.push(found.standings.len());
                }
                found.standings.push(standing.unwrap_or_default());
            }
        }
    }
}
