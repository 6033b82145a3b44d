//! Scores rows under several folds' mappings for little more than the price of one.
//!
//! A row's prediction by one mapping, its base, and all its scores are computed in full. Another
//! mapping predicts a little differently. Two devices then save work: [`rounded`] computes the
//! difference in integers, and [`shortlist`] scores only the candidates that it could move far enough
//! to matter. What either leaves in doubt is computed in f32.

mod differences;
mod doubts;
mod noise;
mod rounded;
mod shortlist;

use faer::MatRef;
use pulp::{Simd, WithSimd};

use super::integer::{Bits, Integers};
use super::rank;
use super::scores::{Row, Scores};
use super::{Cpu, matrix, values};
use crate::backend::{Refits, Screen, Shape, Standing, Target, Tile};
use differences::{FloatMover, Mappings, Mover, Moves};
use doubts::Found;
use rounded::RoundedMover;
use shortlist::Search;

/// Rows that are screened together: enough to pay for reading Δ, few enough for their products to
/// stay in cache.
const BLOCK_ROWS: usize = 240;
/// Bounding the errors of 8 bits pays if there are this many times more rows than it takes as long as.
const ROWS_FOR_BYTES: usize = 30;

pub struct CpuScreen<'a> {
    refits: Refits<'a>,
    width: usize,
    mover: Box<dyn Mover>,
    integers: Option<Integers>,
}

impl<'a> CpuScreen<'a> {
    pub fn new(cpu: &Cpu, refits: Refits<'a>, batches: &[Shape], centre: &[f32]) -> Option<Self> {
        let reaching = |width: usize| {
            let wide = batches.iter().filter(|batch| batch.columns >= width);
            wide.map(|batch| batch.rows).sum::<usize>()
        };
        let widths = batches.iter().map(|batch| batch.columns);
        let width = widths
            .filter(|&width| reaching(width) >= cpu.screened_rows)
            .max()?;
        let mut matrices = refits.mappings.iter().chain(&refits.candidates);
        if matrices.any(|panels| panels.len() > 1)
            || !(2..=Refits::MOST).contains(&refits.mappings.len())
        {
            return None;
        }
        let mappings = Mappings {
            values: refits
                .mappings
                .iter()
                .map(|panels| values(&panels[0]))
                .collect(),
            outputs: refits.mappings[0][0].shape().columns,
            spaces: refits.spaces,
        };
        let candidates = refits
            .candidates
            .iter()
            .map(|panels| matrix(panels[0].whole()));
        let candidates: Vec<_> = candidates.collect();
        let mover: Box<dyn Mover> = match cpu.integers {
            Some(integers) => {
                let bytes = cpu.bytes.unwrap_or_else(|| {
                    let columns: usize = (0..candidates.len())
                        .map(|space| mappings.columns(space))
                        .sum();
                    // Each row is also multiplied by a triangle as wide as a slot.
                    8 * refits.slot <= columns
                        && ROWS_FOR_BYTES * (candidates[0].nrows() + refits.slot) <= reaching(0)
                });
                let bits = if bytes && integers.has_bytes() {
                    Bits::Eight
                } else {
                    Bits::Sixteen
                };
                let slots = (&centre[..width], refits.slot);
                Box::new(RoundedMover::new(
                    (integers, bits),
                    &mappings,
                    slots,
                    &candidates,
                ))
            }
            None => Box::new(FloatMover::new(&mappings, width)),
        };
        Some(Self {
            refits,
            width,
            mover,
            integers: cpu.integers,
        })
    }
}

impl Screen for CpuScreen<'_> {
    fn width(&self) -> usize {
        self.width
    }

    fn rank(
        &self,
        rows: &Tile,
        (base, predicted): (usize, &Tile),
        targets: &[Vec<Target>],
    ) -> Vec<Vec<Standing>> {
        let rows = matrix(rows.whole());
        let predicted = matrix(predicted.whole());
        let spaces = targets.len();
        let mappings = self.refits.mappings.len();
        let mut found = vec![Found::default(); mappings * spaces];
        let mut moves = Moves::default();
        let mut scores = Scores::default();
        for top in (0..rows.nrows()).step_by(BLOCK_ROWS) {
            let own = top..rows.nrows().min(top + BLOCK_ROWS);
            let mut search = |space: usize, moves: &Moves| {
                let candidates = &self.refits.candidates[space][0];
                let predicted = predicted.get(own.clone(), self.refits.spaces[space].clone());
                let limits = [self.refits.depth, rows.ncols()];
                scores.compute(predicted, candidates, self.integers);
                pulp::Arch::new().dispatch(Block {
                    rows: scores.rows(predicted, candidates).collect(),
                    targets: &targets[space][own.clone()],
                    base,
                    moves,
                    search: Search::new(values(candidates), predicted.ncols(), mappings, limits),
                    found: found[space..].iter_mut().step_by(spaces).collect(),
                });
            };
            self.mover
                .moves(rows.get(own.clone(), ..), base, &mut moves, &mut search);
        }
        let settle = |(index, found): (usize, Found)| {
            let space = index % spaces;
            let mapping =
                self.refits.mappings[index / spaces][0].columns(self.refits.spaces[space].clone());
            let operands: [MatRef<'_, f32>; 2] = [rows, matrix(mapping)];
            found.settle(
                operands,
                self.refits.candidates[space],
                &targets[space],
                self.integers,
            )
        };
        found.into_iter().enumerate().map(settle).collect()
    }
}

/// A block of rows in one space.
struct Block<'a> {
    rows: Vec<Row<'a>>,
    targets: &'a [Target],
    base: usize,
    moves: &'a Moves,
    search: Search<'a>,
    /// For each mapping.
    found: Vec<&'a mut Found>,
}

impl WithSimd for Block<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let moves = self
            .moves
            .values
            .chunks_exact(self.moves.values.len() / self.rows.len());
        let moves = moves.zip(&self.moves.errors);
        for ((scores, &target), (moves, error)) in self.rows.iter_mut().zip(self.targets).zip(moves)
        {
            let mut base = rank::unrivalled(scores.predicted, self.search.candidate(target.first));
            rank::reduce(&mut base, target, scores, 0);
            let moved = self.search.predict((self.base, scores.predicted), moves);
            let race = self
                .search
                .run(simd, &base, target, scores, [&moved, error]);
            for (mapping, found) in self.found.iter_mut().enumerate() {
                match race.as_ref().map(|race| race.standing(mapping)) {
                    _ if mapping == self.base => found.standings.push(base),
                    Some(Some(standing)) => found.standings.push(standing),
                    Some(None) => found.doubt(Some(&self.search.listed)),
                    None => found.doubt(None),
                }
            }
        }
    }
}
