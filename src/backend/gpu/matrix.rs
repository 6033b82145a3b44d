//! Tiles on the device, and their way there and back.

use std::sync::{Arc, Mutex};

use half::f16;
use half::slice::HalfFloatSliceExt;

use super::Gpu;
use super::memory::Lease;
use super::operand::LaidOut;
use super::queue::Command;
use crate::Result;
use crate::backend::{Shape, Tile, Values};

/// Rows start on a multiple of this many bytes, so that kernels load whole vectors.
pub(super) const WORD: usize = 16;

/// Copying a byte across the bus takes about as long as this many multiply-adds.
const WORK_A_BYTE: u64 = 512;

/// What a [`Tile`] of this back end holds. The padding of its rows may hold anything.
pub(super) struct Matrix {
    pub buffer: Lease,
    pub shape: Shape,
    pub half: bool,
    /// The values from one row to the next.
    pub stride: usize,
    /// The part last laid out for tensor cores. F and a batch of rows are each used many times.
    pub packed: Mutex<Option<Arc<LaidOut>>>,
}

const fn value_bytes(half: bool) -> usize {
    if half {
        size_of::<f16>()
    } else {
        size_of::<f32>()
    }
}

/// The stride of a matrix that kernels may load as whole vectors.
pub(super) const fn stride(columns: usize, half: bool) -> usize {
    columns.next_multiple_of(WORD / value_bytes(half))
}

impl Matrix {
    pub fn of(tile: &Tile) -> &Self {
        tile.storage()
    }

    pub fn into_tile(self) -> Tile {
        Tile::new(self.shape, self)
    }

    pub fn value_bytes(&self) -> usize {
        value_bytes(self.half)
    }

    pub fn bytes(&self) -> usize {
        self.shape.rows * self.stride * self.value_bytes()
    }

    fn unpad(&self, bytes: &[u8]) -> Vec<f32> {
        let Shape { rows, columns } = self.shape;
        let mut values = Vec::with_capacity(rows * columns);
        for row in bytes.chunks(self.stride * self.value_bytes()).take(rows) {
            let row = &row[..columns * self.value_bytes()];
            match self.half {
                true => values.extend(bytemuck::cast_slice::<u8, f16>(row).to_f32_vec()),
                false => values.extend_from_slice(bytemuck::cast_slice(row)),
            }
        }
        values
    }
}

impl Gpu {
    /// An f32 tile for a kernel to fill.
    pub(super) fn matrix(&self, rows: usize, columns: usize) -> Result<Matrix> {
        self.matrix_of(Shape { rows, columns }, false, stride(columns, false))
    }

    /// The same without padding, for a narrow result that only goes back to the host.
    pub(super) fn unpadded(&self, rows: usize, columns: usize) -> Result<Matrix> {
        self.matrix_of(Shape { rows, columns }, false, columns)
    }

    fn matrix_of(&self, shape: Shape, half: bool, stride: usize) -> Result<Matrix> {
        assert!(
            (1..=self.limits.tile).contains(&(shape.rows * shape.columns)),
            "callers keep to the tile limit"
        );
        Ok(Matrix {
            buffer: self.storage(shape.rows * stride * value_bytes(half))?,
            shape,
            half,
            stride,
            packed: Mutex::default(),
        })
    }

    pub(super) fn send(&self, values: Values<'_>, shape: Shape) -> Result<Matrix> {
        let (bytes, half): (&[u8], _) = match values {
            Values::Half(values) => (bytemuck::cast_slice(values), true),
            Values::Single(values) => (bytemuck::cast_slice(values), false),
        };
        let matrix = self.matrix_of(shape, half, stride(shape.columns, half))?;
        let length = shape.columns * matrix.value_bytes();
        assert_eq!(
            bytes.len(),
            shape.rows * length,
            "the values fill the shape"
        );
        let (staging, recycle) = self.staging(matrix.bytes())?;
        self.write(&staging, |view| {
            let starts = (0..).step_by(matrix.stride * matrix.value_bytes());
            for (row, start) in bytes.chunks(length).zip(starts) {
                view.slice(start..start + length).copy_from_slice(row);
            }
        })?;
        let copy = copy(&staging, &matrix.buffer, &matrix);
        let bytes = matrix.bytes() as u64;
        self.queue.count(|counts| counts.bytes_up += bytes);
        self.queue
            .push([copy, Command::Then(recycle)], bytes * WORK_A_BYTE)?;
        Ok(matrix)
    }

    /// Waits for all work so far, and returns the values of these matrices.
    pub(super) fn fetch(&self, matrices: &[&Matrix]) -> Result<Vec<Vec<f32>>> {
        let readbacks = matrices.iter().map(|matrix| self.readback(matrix.bytes()));
        let readbacks = readbacks.collect::<Result<Vec<_>>>()?;
        let mark = self.readback(size_of::<u32>())?;
        let pairs = || matrices.iter().zip(&readbacks);
        let copies = pairs().map(|(matrix, readback)| copy(&matrix.buffer, readback, matrix));
        self.queue.push(copies, 0)?;
        let bytes: usize = matrices.iter().map(|matrix| matrix.bytes()).sum();
        self.queue.count(|counts| counts.bytes_back += bytes as u64);
        let buffers: Vec<&wgpu::Buffer> = readbacks.iter().map(|lease| &**lease).collect();
        self.queue.finish(&mark, &buffers)?;
        let read = |(matrix, readback): (&&Matrix, &Lease)| {
            let values = readback
                .get_mapped_range(..)
                .map(|view| matrix.unpad(&view));
            readback.unmap();
            values.map_err(|_| self.queue.fail("could not hand back its results"))
        };
        pairs().map(read).collect()
    }
}

fn copy(from: &wgpu::Buffer, to: &wgpu::Buffer, matrix: &Matrix) -> Command {
    Command::Copy {
        from: from.clone(),
        to: to.clone(),
        bytes: matrix.bytes() as u64,
    }
}
