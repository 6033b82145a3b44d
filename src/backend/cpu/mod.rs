//! The CPU back end, on faer. Each kernel runs on the thread that calls it.

mod cross;
mod distance;

mod integer;
mod multiply;
mod rank;
mod rank_sums;
mod scores;
mod screen;
mod tally;

use faer::{MatMut, MatRef};
use half::f16;

use super::{
    Adapter, Backend, Columns, Groups, Refits, RowFiller, RowSums, Screen, Shape, Standing, Tally,
    Target, Tile, Values,
};
use crate::Result;
use crate::base::progress::Progress;
use crate::base::simd::widen;
use integer::Integers;

/// Preparing to screen a slot pays only if this many rows reach it.
const SCREENED_ROWS: usize = 600;

/// What a tile holds.
struct Dense {
    values: Vec<f32>,
    packed: scores::Packed,
}

/// The host's own cores.
pub struct Cpu {
    tile_limit: usize,
    screened_rows: usize,
    integers: Option<Integers>,
    /// Whether a screen rounds to 8 bits, unless that depends on the size of the job.
    bytes: Option<bool>,
}

impl Default for Cpu {
    fn default() -> Self {
        Self::with_tile_limit(1 << 28)
    }
}

impl Cpu {
    /// Tests give a small limit, so that small inputs cross the edges of tiles.
    pub fn with_tile_limit(tile_limit: usize) -> Self {
        Self {
            tile_limit,
            screened_rows: SCREENED_ROWS,
            integers: Integers::best(),
            bytes: None,
        }
    }

    /// The same back end, screening wherever this many rows are scored. The answers do not depend
    /// on it.
    #[cfg(test)]
    pub fn screening_from(self, rows: usize) -> Self {
        Self {
            screened_rows: rows,
            ..self
        }
    }

    /// The same back end with no integer kernels, as on a processor that lacks their instructions.
    #[cfg(test)]
    pub fn without_integers(self) -> Self {
        Self {
            integers: None,
            ..self
        }
    }

    /// The same back end with each integer kernel that the processor can run, and that kernel's name.
    #[cfg(test)]
    pub fn with_each_kernel(&self) -> Vec<(String, Self)> {
        let mut all = Vec::new();
        for integers in Integers::all() {
            for bytes in [false, true]
                .into_iter()
                .take(1 + usize::from(integers.has_bytes()))
            {
                let cpu = Self {
                    integers: Some(integers),
                    bytes: Some(bytes),
                    ..*self
                };
                all.push((
                    format!("{} in {} bits", integers.name, if bytes { 8 } else { 16 }),
                    cpu,
                ));
            }
        }
        assert!(
            !all.is_empty(),
            "this processor lacks the integer instructions"
        );
        all
    }

    fn tile(&self, shape: Shape, values: Vec<f32>) -> Tile {
        assert!(
            values.len() <= self.tile_limit,
            "callers keep to the tile limit"
        );
        let packed = Default::default();
        Tile::new(shape, Dense { values, packed })
    }

    /// A new tile, which `fill` is given full of zeros.
    fn make(&self, shape: Shape, fill: impl FnOnce(&mut [f32])) -> Result<Tile> {
        let mut values = vec![0.0; shape.rows * shape.columns];
        fill(&mut values);
        Ok(self.tile(shape, values))
    }

    fn make_matrix(&self, shape: Shape, fill: impl FnOnce(MatMut<'_, f32>)) -> Result<Tile> {
        self.make(shape, |values| {
            fill(MatMut::from_row_major_slice_mut(
                values,
                shape.rows,
                shape.columns,
            ));
        })
    }
}

fn values(tile: &Tile) -> &[f32] {
    &tile.storage::<Dense>().values
}

fn matrix(columns: Columns<'_>) -> MatRef<'_, f32> {
    let shape = columns.tile.shape();
    MatRef::from_row_major_slice(values(columns.tile), shape.rows, shape.columns)
        .subcols(columns.first, columns.count)
}

impl Backend for Cpu {
    fn adapter(&self) -> Adapter {
        let name = format!("CPU, {} threads", rayon::current_num_threads());
        Adapter {
            backend: super::Processor::Cpu,
            name,
            driver: self.integers.map(|integers| integers.name.into()),
            software: false,
            after_failure: None,
        }
    }

    fn tile_limit(&self) -> usize {
        self.tile_limit
    }

    fn screen<'a>(
        &self,
        refits: Refits<'a>,
        batches: &[Shape],
        centre: &[f32],
    ) -> Option<Box<dyn Screen + 'a>> {
        Some(Box::new(screen::CpuScreen::new(
            self, refits, batches, centre,
        )?))
    }

    fn rank_sums(
        &self,
        predicted: RowSums<'_>,
        candidates: &[Tile],
        targets: &[Target],
        progress: &dyn Progress,
    ) -> Option<Result<Vec<Standing>>> {
        rank_sums::pays(predicted, self.integers.is_some())
            .then(|| rank_sums::rank_sums(predicted, candidates, targets, progress))
    }

    fn upload(&self, values: Values<'_>, shape: Shape) -> Result<Tile> {
        self.make(shape, |tile| match values {
            Values::Half(values) => widen(values, tile),
            Values::Single(values) => tile.copy_from_slice(values),
        })
    }

    fn upload_rows(&self, shape: Shape, fill: RowFiller<'_>) -> Result<Tile> {
        let mut half = vec![f16::ZERO; shape.columns];
        let mut single = vec![0.0; shape.columns];
        let mut values = Vec::with_capacity(shape.rows * shape.columns);
        for index in 0..shape.rows {
            fill(index, &mut half)?;
            widen(&half, &mut single);
            values.extend_from_slice(&single);
        }
        Ok(self.tile(shape, values))
    }

    fn download(&self, tiles: Vec<Tile>) -> Result<Vec<Vec<f32>>> {
        Ok(tiles
            .into_iter()
            .map(|tile| tile.into_storage::<Dense>().values)
            .collect())
    }

    fn gram(&self, a: Columns<'_>) -> Result<Tile> {
        let shape = Shape {
            rows: a.count,
            columns: a.count,
        };
        self.make_matrix(shape, |out| cross::gram(out, matrix(a)))
    }

    fn cross(&self, a: Columns<'_>, b: Columns<'_>) -> Result<Tile> {
        let shape = Shape {
            rows: a.count,
            columns: b.count,
        };
        self.make_matrix(shape, |out| cross::cross(out, matrix(a), matrix(b)))
    }

    fn multiply_each(&self, a: &Tile, each: &[&[Tile]]) -> Result<Tile> {
        let rows = a.shape().rows;
        let shape = Shape {
            rows: each.len() * rows,
            columns: each[0][0].shape().columns,
        };
        self.make_matrix(shape, |mut out| {
            for (index, b) in each.iter().enumerate() {
                multiply::multiply(
                    out.as_mut().subrows_mut(index * rows, rows),
                    matrix(a.whole()),
                    b.iter().map(|panel| matrix(panel.whole())),
                );
            }
        })
    }

    fn rank(
        &self,
        predicted: Columns<'_>,
        candidates: &[Tile],
        targets: &[Target],
    ) -> Result<Tile> {
        let shape = Shape {
            rows: targets.len(),
            columns: Standing::WIDTH,
        };
        self.make(shape, |out| {
            rank::rank(
                bytemuck::cast_slice_mut(out),
                matrix(predicted),
                candidates,
                targets,
                self.integers,
            );
        })
    }

    fn points(&self, rows: Vec<f16>, shape: Shape) -> Result<Tile> {
        assert!(rows.len() <= self.tile_limit && rows.len() == shape.rows * shape.columns);
        Ok(Tile::new(
            shape,
            distance::Points::new(rows, shape, self.integers),
        ))
    }

    fn distances(&self, a: &Tile, b: &Tile) -> Result<Tile> {
        let shape = Shape {
            rows: a.shape().rows,
            columns: b.shape().rows,
        };
        self.make(shape, |out| {
            distance::distances(out, a.storage(), b.storage())
        })
    }

    fn tally(&self, distances: &Tile, groups: Groups<'_>) -> Result<Tile> {
        let shape = Shape {
            rows: groups.range.len(),
            columns: Tally::WIDTH,
        };
        self.make(shape, |out| {
            tally::tally(bytemuck::cast_slice_mut(out), values(distances), &groups)
        })
    }
}
