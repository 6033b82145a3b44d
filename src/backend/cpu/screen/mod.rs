//! Scores rows under several folds' mappings for little more than the price of one.
//!
//! The base mapping's prediction b and all its scores are computed in full. A refit predicts b + δ,
//! with δ = cΔ for the small difference Δ between the mappings. Two devices then save work:
//! [`rounded`] computes δ in 16-bit integers, and [`shortlist`] scores only the candidates that δ
//! could move far enough to matter. What either leaves in doubt is computed in full.

mod moves;
mod rounded;
mod shortlist;

use faer::{MatMut, MatRef};
use pulp::{Simd, WithSimd};

use super::integer::Integers;
use super::multiply::multiply;
use super::rank;
use super::scores::{Row, Scores};
use super::{Cpu, matrix, values};
use crate::backend::{Refits, Screen, Shape, Standing, Target, Tile};
use moves::{FloatMover, Mappings, Mover, Moves};
use rounded::RoundedMover;

/// Rows that are screened together: enough to pay for reading Δ, few enough for their δ to stay
/// in cache.
const BLOCK_ROWS: usize = 240;

pub struct CpuScreen<'a> {
    refits: Refits<'a>,
    width: usize,
    mover: Box<dyn Mover>,
    integers: Option<Integers>,
}

impl<'a> CpuScreen<'a> {
    pub fn new(cpu: &Cpu, refits: Refits<'a>, batches: &[Shape], centre: &[f32]) -> Option<Self> {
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
            .filter(|w| reaching(w) >= cpu.screened_rows)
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
            outputs: refits.mappings[0][0].shape().columns,
            spaces: refits.spaces,
        };
        let mover: Box<dyn Mover> = match cpu.integers {
            Some(integers) => Box::new(RoundedMover::new(
                integers,
                &mappings,
                refits.slot,
                &centre[..width],
            )),
            None => Box::new(FloatMover::new(&mappings, width)),
        };
        Some(Self {
            refits,
            width,
            mover,
            integers: cpu.integers,
        })
    }

    /// Ŝ in one space, under one mapping.
    fn predict(&self, rows: MatRef<'_, f32>, mapping: usize, space: usize) -> Vec<f32> {
        let columns = self.refits.mappings[mapping][0].columns(self.refits.spaces[space].clone());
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
            space,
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
            self.integers,
        );
        doubted
            .iter()
            .zip(settled)
            .for_each(|(&row, standing)| out[row] = standing);
    }
}

impl Screen for CpuScreen<'_> {
    fn width(&self) -> usize {
        self.width
    }

    fn rank(&self, rows: &Tile, predicted: &Tile, targets: &[Vec<Target>]) -> Vec<Vec<Standing>> {
        let Shape {
            rows: count,
            columns: width,
        } = rows.shape();
        let spaces = targets.len();
        let base = matrix(predicted.whole());
        let mut found = vec![
            Found {
                standings: Vec::with_capacity(count),
                doubted: Vec::new()
            };
            self.refits.mappings.len() * spaces
        ];
        let (mut moves, mut scratch) = (Moves::default(), Scores::default());
        for (block, block_rows) in values(rows).chunks(BLOCK_ROWS * width).enumerate() {
            let range = block * BLOCK_ROWS..block * BLOCK_ROWS + block_rows.len() / width;
            self.mover
                .moves(block_rows, width, &mut moves, &mut |space, moves| {
                    let candidates = &self.refits.candidates[space][0];
                    let predicted = base.get(range.clone(), self.refits.spaces[space].clone());
                    scratch.compute(predicted, candidates, self.integers);
                    pulp::Arch::new().dispatch(Block {
                        rows: scratch.rows(predicted, candidates).collect(),
                        targets: &targets[space][range.clone()],
                        moves,
                        search: shortlist::Search {
                            candidates: values(candidates),
                            dimensions: predicted.ncols(),
                            refits: self.refits.mappings.len() - 1,
                            depth: self.refits.depth as u32,
                            width,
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
    rows: Vec<Row<'a>>,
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
        for (row, (scores, &target)) in self.rows.iter_mut().zip(self.targets).enumerate() {
            let mut base = rank::unrivalled(
                scores.predicted,
                self.search.candidate(target.first as usize),
            );
            rank::reduce(&mut base, target, scores, 0);
            self.found[0].standings.push(base);
            let moves = &self.moves.values[row * self.moves.stride..];
            let race = self
                .search
                .run(simd, &base, target, scores, moves, &self.moves.errors[row]);
            for (lane, found) in self.found[1..].iter_mut().enumerate() {
                let standing = race.as_ref().and_then(|race| race.standing(lane));
                if standing.is_none() {
                    found.doubted.push(found.standings.len());
                }
                found.standings.push(standing.unwrap_or_default());
            }
        }
    }
}
