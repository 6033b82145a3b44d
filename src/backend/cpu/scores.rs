//! The scores of a block of predictions against a panel of candidates.
//!
//! In integers, each of K values is off by at most half a step: α for the prediction x and β for the
//! candidate u. A score is then off by at most ½√K (α|u| + β|x|) (Cauchy-Schwarz), about 4e-4 of
//! |x||u|. The search takes [`Row::exact`] for any score that is as close as that to mattering.

use faer::{Mat, MatMut, MatRef};

use super::integer::{Bits, Integers, LENGTH, Lines, Panels, Product};
use super::multiply::multiply;
use super::{Dense, matrix, values};
use crate::backend::Tile;
use crate::simd::{dot, row};

/// A panel of candidates as the product wants it. It is made on first use, and kept with the tile.
pub enum Packed {
    Rounded(Integers, Panels),
    Transposed(Mat<f32>),
}

impl Packed {
    fn new(panel: &Tile, integers: Option<Integers>) -> Self {
        let candidates = matrix(panel.whole());
        let Some(integers) = integers else {
            return Self::Transposed(candidates.to_owned());
        };
        Self::Rounded(integers, Panels::new(integers, &round(candidates)))
    }
}

fn round(rows: MatRef<'_, f32>) -> Lines {
    let fill = |index, line: &mut [f32]| line.copy_from_slice(row(rows, index));
    Lines::new(Bits::Sixteen, rows.shape().into(), fill)
}

#[derive(Default)]
pub struct Scores {
    values: Vec<f32>,
    errors: Vec<f32>,
}

/// One prediction's scores.
pub struct Row<'a> {
    pub predicted: &'a [f32],
    pub values: &'a mut [f32],
    /// The most by which any of them is off.
    pub error: f32,
    pub candidates: &'a [f32],
}

impl<'a> Row<'a> {
    /// Scores that were made in f32.
    #[inline(always)]
    pub fn of_exact(values: &'a mut [f32]) -> Self {
        Self {
            predicted: &[],
            values,
            error: 0.0,
            candidates: &[],
        }
    }

    /// One candidate's score in f32.
    #[inline(always)]
    pub fn exact(&self, index: usize) -> f32 {
        let size = self.predicted.len();
        if self.error == 0.0 {
            self.values[index]
        } else {
            dot(self.predicted, &self.candidates[index * size..][..size])
        }
    }
}

impl Scores {
    pub fn compute(
        &mut self,
        predicted: MatRef<'_, f32>,
        panel: &Tile,
        integers: Option<Integers>,
    ) {
        let (count, depth) = predicted.shape();
        let words = panel.shape().rows;
        self.values.resize(count * words, 0.0);
        let packed = &panel.storage::<Dense>().packed;
        match packed.get_or_init(|| Packed::new(panel, integers)) {
            Packed::Transposed(candidates) => {
                self.errors = vec![0.0; count];
                let out = MatMut::from_row_major_slice_mut(&mut self.values, count, words);
                multiply(out, predicted, [candidates.transpose()]);
            }
            Packed::Rounded(integers, y) => {
                let x = round(predicted);
                integers.multiply(Product::of(&x, y), &mut self.values);
                // The extra 1% covers the product of the two errors, and rounding in f32.
                let step = y.steps.iter().copied().fold(0.0, f32::max);
                let bound = 1.01 * (depth as f32).sqrt() * step * LENGTH;
                self.errors = x.steps.iter().map(|step| bound * step).collect();
            }
        }
    }

    /// The rows of what was computed last, from the same arguments.
    pub fn rows<'a>(
        &'a mut self,
        predicted: MatRef<'a, f32>,
        panel: &'a Tile,
    ) -> impl Iterator<Item = Row<'a>> {
        let candidates = values(panel);
        let rows = self.values.chunks_mut(panel.shape().rows).zip(&self.errors);
        rows.enumerate().map(move |(index, (values, &error))| Row {
            predicted: row(predicted, index),
            values,
            error,
            candidates,
        })
    }
}
