//! The f64 kernels.

mod solve;

use super::Gpu;
use super::launch::pieces;
use super::matrix::Matrix;
use super::queue::Command;
use super::shader::Kernel;
use crate::Result;
use crate::backend::{Doubles, Mode, Shape, Solved, Tile, View};

/// The side of a product's block, and of a square of threads.
const BLOCK: usize = 64;
const SIDE: usize = 16;
const THREADS: usize = SIDE * SIDE;

const OUT: &[&str] = &[
    "mode",
    "rows",
    "columns",
    "out_first",
    "out_down",
    "out_across",
];
const SOURCE: &[&str] = &[
    "source_first",
    "source_down",
    "source_across",
    "source_bytes",
];

const COPY: Kernel = Kernel {
    name: "f64_copy",
    files: &["double/source", "double/out", "double/copy"],
    constants: &[
        ("BLOCK", BLOCK),
        ("SIDE", SIDE),
        ("THREADS", THREADS),
        ("REPLACE", Mode::Replace as usize),
        ("SUBTRACT", Mode::Subtract as usize),
    ],
    numbers: &[OUT, SOURCE, &["symmetric"]],
    double: true,
    ..Kernel::PLAIN
};

const GROUP: Kernel = Kernel {
    name: "f64_group",
    files: &["double/source", "double/out", "double/group"],
    numbers: &[OUT, SOURCE],
    ..COPY
};

const NARROW: Kernel = Kernel {
    name: "f64_narrow",
    files: &["double/source", "double/narrow"],
    numbers: &[&["rows", "columns", "stride"], SOURCE],
    ..COPY
};

const SQUARES: Kernel = Kernel {
    name: "f64_squares",
    files: &["double/source", "double/squares"],
    numbers: &[&["columns"], SOURCE],
    ..COPY
};

const PRODUCT: Kernel = Kernel {
    name: "f64_product",
    files: &["double/out", "double/product"],
    numbers: &[
        OUT,
        &["a_first", "a_down", "a_across"],
        &["b_first", "b_down", "b_across"],
        &["depth", "lower"],
    ],
    ..COPY
};

pub(super) const KERNELS: [Kernel; 6] = [COPY, GROUP, NARROW, SQUARES, PRODUCT, solve::INVERT];

impl<'a> View<'a> {
    fn matrix(self) -> &'a Matrix {
        Matrix::of(self.tile)
    }

    fn buffer(self) -> &'a wgpu::Buffer {
        &self.matrix().buffer
    }

    /// The place of the first value, and the steps down and across.
    fn steps(self) -> [usize; 3] {
        [self.origin, self.down, self.across]
            .map(|[row, column]| row * self.matrix().stride + column)
    }

    fn as_double(self) -> [usize; 3] {
        // Shaders run without bounds checks.
        assert_eq!(self.matrix().value_bytes, size_of::<f64>());
        self.steps()
    }

    fn as_out(self, mode: Mode) -> Vec<usize> {
        let Shape { rows, columns } = self.shape;
        [[mode as usize, rows, columns], self.as_double()].concat()
    }

    fn as_source(self) -> Vec<usize> {
        [&self.steps()[..], &[self.matrix().value_bytes]].concat()
    }

    /// The workgroups that cover it in squares, across and down.
    fn groups(self, side: usize) -> [usize; 2] {
        [self.shape.columns, self.shape.rows].map(|count| count.div_ceil(side))
    }
}

impl Gpu {
    /// An f64 tile for kernels to fill.
    fn double(&self, rows: usize, columns: usize) -> Result<Tile> {
        let matrix = self.matrix_of(Shape { rows, columns }, size_of::<f64>(), columns);
        matrix.map(Matrix::into_tile)
    }

    fn enter_view(
        &self,
        out: View<'_>,
        mode: Mode,
        source: View<'_>,
        symmetric: bool,
    ) -> Result<()> {
        assert_eq!(out.shape, source.shape);
        let numbers = [out.as_out(mode), source.as_source(), vec![symmetric.into()]].concat();
        let buffers = [&[out.buffer()][..], &[source.buffer(); 2]];
        self.launch(&COPY, &numbers, &buffers, out.groups(SIDE))
    }

    /// With `lower`, blocks wholly above the diagonal are skipped.
    fn enter_product(
        &self,
        out: View<'_>,
        mut mode: Mode,
        [a, b]: [View<'_>; 2],
        lower: bool,
    ) -> Result<()> {
        let Shape { rows, columns } = out.shape;
        assert!(
            a.shape.rows == rows && b.shape.columns == columns && a.shape.columns == b.shape.rows
        );
        for depths in pieces(a.shape.columns, self.limits.depth) {
            let numbers = [
                &out.as_out(mode)[..],
                &a.columns(depths.clone()).as_double(),
                &b.rows(depths.clone()).as_double(),
                &[depths.len(), lower.into()],
            ];
            let buffers = [&[out.buffer()][..], &[a.buffer(), b.buffer()]];
            let work = (rows * columns) as u64 * depths.len() as u64;
            self.dispatch(
                (&PRODUCT, None),
                &numbers.concat(),
                &buffers,
                out.groups(BLOCK),
                work,
            )?;
            if mode == Mode::Replace {
                mode = Mode::Add;
            }
        }
        Ok(())
    }
}

impl Doubles for Gpu {
    fn holds(&self, in_all: usize, largest: usize) -> bool {
        largest <= self.limits.tile
            && (largest * size_of::<f64>()) as u64 <= self.memory.largest
            && in_all * size_of::<f64>() <= self.room
    }

    fn zeros(&self, shape: Shape) -> Result<Tile> {
        let tile = self.double(shape.rows, shape.columns)?;
        let clear = Command::Clear(tile.view().buffer().clone());
        self.queue.push([clear], 0).map(|()| tile)
    }

    fn upload(&self, values: &[f64], columns: usize) -> Result<Tile> {
        let tile = self.double(values.len() / columns, columns)?;
        self.fill(Matrix::of(&tile), bytemuck::cast_slice(values))?;
        Ok(tile)
    }

    fn download(&self, tiles: &[&Tile]) -> Result<Vec<Vec<f64>>> {
        let parts: Vec<_> = tiles.iter().map(|tile| Matrix::of(tile).whole()).collect();
        self.fetch_parts(&parts)
    }

    fn enter(&self, out: View<'_>, mode: Mode, source: View<'_>) -> Result<()> {
        self.enter_view(out, mode, source, false)
    }

    fn add_symmetric(&self, out: View<'_>, lower: View<'_>) -> Result<()> {
        assert_eq!(lower.shape.rows, lower.shape.columns);
        self.enter_view(out, Mode::Add, lower, true)
    }

    fn add_rows(&self, out: View<'_>, rows: View<'_>, to: &[u32], factors: &[f64]) -> Result<()> {
        assert!(
            rows.shape.columns == out.shape.columns
                && [to.len(), factors.len()] == [rows.shape.rows; 2]
        );
        let mut members: Vec<u32> = (0..to.len() as u32).collect();
        members.sort_by_key(|&row| to[row as usize]);
        let mut groups = Vec::new();
        let mut start = 0;
        for group in members.chunk_by(|&a, &b| to[a as usize] == to[b as usize]) {
            let end = start + group.len() as u32;
            groups.push([to[group[0] as usize], start, end, 0]);
            start = end;
        }
        let inputs = [
            self.small_input(&groups)?,
            self.small_input(&members)?,
            self.small_input(factors)?,
        ];
        let buffers = [
            &[out.buffer(), &inputs[0], &inputs[1], &inputs[2]][..],
            &[rows.buffer(); 2],
        ];
        let numbers = [out.as_out(Mode::Add), rows.as_source()].concat();
        self.launch(
            &GROUP,
            &numbers,
            &buffers,
            [out.shape.columns.div_ceil(THREADS), groups.len()],
        )
    }

    fn multiply(&self, out: View<'_>, mode: Mode, a: View<'_>, b: View<'_>) -> Result<()> {
        self.enter_product(out, mode, [a, b], false)
    }

    fn squares(&self, rows: View<'_>, weights: &[f64]) -> Result<Tile> {
        assert_eq!(rows.shape.columns, weights.len());
        let out = self.double(1, rows.shape.rows)?;
        let numbers = [vec![weights.len()], rows.as_source()].concat();
        let weights = self.small_input(weights)?;
        let buffers = [&[out.view().buffer(), &weights][..], &[rows.buffer(); 2]];
        self.launch(&SQUARES, &numbers, &buffers, [rows.shape.rows, 1])?;
        Ok(out)
    }

    fn solve(&self, system: View<'_>, sides: View<'_>) -> Result<Solved> {
        solve::solve(self, system, sides)
    }

    fn narrow(&self, source: View<'_>) -> Result<Tile> {
        let Shape { rows, columns } = source.shape;
        let out = self.matrix(rows, columns)?;
        let numbers = [vec![rows, columns, out.stride], source.as_source()].concat();
        let buffers = [&[&*out.buffer][..], &[source.buffer(); 2]];
        self.launch(&NARROW, &numbers, &buffers, source.groups(SIDE))?;
        Ok(out.into_tile())
    }
}
