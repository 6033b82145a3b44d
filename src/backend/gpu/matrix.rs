//! Tiles on the device, and their way there and back.

use std::sync::Arc;

use half::f16;
use half::slice::HalfFloatSliceExt;
use parking_lot::Mutex;

use super::Gpu;
use super::layout::{LaidOut, stride, value_bytes};
use super::memory::Lease;
use super::queue::Command;
use crate::Result;
use crate::backend::{RowFiller, Shape, Tile, Values};

/// Copying a byte across the bus takes about as long as this many multiply-adds.
const WORK_A_BYTE: u64 = 512;

/// What a [`Tile`] of this back end holds. The padding of its rows may hold anything.
pub(super) struct Matrix {
    pub buffer: Lease,
    pub shape: Shape,
    /// The bytes of one value: 2, 4 or 8.
    pub value_bytes: usize,
    /// The values from one row to the next.
    pub stride: usize,
    /// The part last laid out for tensor cores. F and a batch of rows are each used many times.
    pub packed: Mutex<Option<Arc<LaidOut>>>,
}

/// Some rows of a matrix, in ascending order.
pub(super) struct Part<'a> {
    pub matrix: &'a Matrix,
    pub rows: Vec<usize>,
}

impl Matrix {
    pub fn of(tile: &Tile) -> &Self {
        tile.storage()
    }

    pub fn into_tile(self) -> Tile {
        Tile::new(self.shape, self)
    }

    pub fn is_half(&self) -> bool {
        self.value_bytes == size_of::<f16>()
    }

    pub fn whole(&self) -> Part<'_> {
        Part {
            matrix: self,
            rows: (0..self.shape.rows).collect(),
        }
    }

    fn row_bytes(&self) -> usize {
        self.stride * self.value_bytes
    }

    pub fn bytes(&self) -> usize {
        self.shape.rows * self.row_bytes()
    }
}

impl Gpu {
    /// An f32 tile for a kernel to fill.
    pub(super) fn matrix(&self, rows: usize, columns: usize) -> Result<Matrix> {
        self.matrix_of(
            Shape { rows, columns },
            size_of::<f32>(),
            stride(columns, false),
        )
    }

    /// The same without padding, for a narrow result that only goes back to the host.
    pub(super) fn unpadded(&self, rows: usize, columns: usize) -> Result<Matrix> {
        self.matrix_of(Shape { rows, columns }, size_of::<f32>(), columns)
    }

    pub(super) fn matrix_of(
        &self,
        shape: Shape,
        value_bytes: usize,
        stride: usize,
    ) -> Result<Matrix> {
        assert!(
            (1..=self.limits.tile).contains(&(shape.rows * shape.columns)),
            "callers keep to the tile limit"
        );
        Ok(Matrix {
            buffer: self.storage(shape.rows * stride * value_bytes)?,
            shape,
            value_bytes,
            stride,
            packed: Mutex::default(),
        })
    }

    pub(super) fn send(&self, values: Values<'_>, shape: Shape) -> Result<Matrix> {
        let (bytes, half): (&[u8], _) = match values {
            Values::Half(values) => (bytemuck::cast_slice(values), true),
            Values::Single(values) => (bytemuck::cast_slice(values), false),
        };
        let matrix = self.matrix_of(shape, value_bytes(half), stride(shape.columns, half))?;
        self.fill(&matrix, bytes).map(|()| matrix)
    }

    /// Uploads a matrix's values, which have no padding.
    pub(super) fn fill(&self, matrix: &Matrix, bytes: &[u8]) -> Result<()> {
        let length = matrix.shape.columns * matrix.value_bytes;
        assert_eq!(
            bytes.len(),
            matrix.shape.rows * length,
            "the values fill the shape"
        );
        self.stage(matrix, |view| {
            let starts = (0..).step_by(matrix.row_bytes());
            for (row, start) in bytes.chunks(length).zip(starts) {
                view.slice(start..start + length).copy_from_slice(row);
            }
            Ok(())
        })
    }

    pub(super) fn send_rows(&self, shape: Shape, fill: RowFiller<'_>) -> Result<Matrix> {
        let matrix = self.matrix_of(shape, size_of::<f16>(), stride(shape.columns, true))?;
        let mut row = vec![f16::ZERO; matrix.stride];
        self.stage(&matrix, |view| {
            for index in 0..shape.rows {
                fill(index, &mut row[..shape.columns])?;
                let place = index * matrix.row_bytes()..(index + 1) * matrix.row_bytes();
                view.slice(place)
                    .copy_from_slice(bytemuck::cast_slice(&row));
            }
            Ok(())
        })?;
        Ok(matrix)
    }

    /// Uploads what `write` puts in a mapped buffer.
    fn stage(
        &self,
        matrix: &Matrix,
        write: impl FnOnce(&mut wgpu::BufferViewMut) -> Result<()>,
    ) -> Result<()> {
        let (staging, recycle) = self.staging(matrix.bytes())?;
        self.write(&staging, write)??;
        let bytes = matrix.bytes() as u64;
        let copy = Command::Copy {
            from: (staging, 0),
            to: (matrix.buffer.clone(), 0),
            bytes,
        };
        self.queue.count(|counts| counts.bytes_up += bytes);
        self.queue
            .push([copy, Command::Then(recycle)], bytes * WORK_A_BYTE)
    }

    /// Waits for all work so far, and returns the values of these f16 or f32 matrices.
    pub(super) fn fetch(&self, matrices: &[&Matrix]) -> Result<Vec<Vec<f32>>> {
        self.fetch_singles(&Vec::from_iter(
            matrices.iter().map(|matrix| matrix.whole()),
        ))
    }

    /// The same for some of their rows.
    pub(super) fn fetch_singles(&self, parts: &[Part<'_>]) -> Result<Vec<Vec<f32>>> {
        let widen = |(part, values): (&Part<'_>, Vec<f32>)| {
            if !part.matrix.is_half() {
                return values;
            }
            let halves: &[f16] = bytemuck::cast_slice(&values);
            halves[..part.rows.len() * part.matrix.shape.columns].to_f32_vec()
        };
        Ok(parts
            .iter()
            .zip(self.fetch_parts(parts)?)
            .map(widen)
            .collect())
    }

    /// Waits for all work so far, and returns the bytes of some rows, without padding between them.
    pub(super) fn fetch_parts<T: bytemuck::Pod>(&self, parts: &[Part<'_>]) -> Result<Vec<Vec<T>>> {
        let mut readbacks = Vec::new();
        let mut copies = Vec::new();
        for Part { matrix, rows } in parts {
            let readback = self.readback(rows.len() * matrix.row_bytes())?;
            let mut done = 0;
            for run in rows.chunk_by(|a, b| a + 1 == *b) {
                let bytes = (run.len() * matrix.row_bytes()) as u64;
                copies.push(Command::Copy {
                    from: (matrix.buffer.clone(), (run[0] * matrix.row_bytes()) as u64),
                    to: (readback.clone(), done),
                    bytes,
                });
                done += bytes;
            }
            self.queue.count(|counts| counts.bytes_back += done);
            readbacks.push(readback);
        }
        let mark = self.readback(size_of::<u32>())?;
        self.queue.push(copies, 0)?;
        let buffers: Vec<&wgpu::Buffer> = readbacks.iter().map(|lease| &**lease).collect();
        self.queue.finish(&mark, &buffers)?;
        let read = |(part, readback): (&Part<'_>, &Lease)| {
            let values = readback.get_mapped_range(..).map(|view| part.unpad(&view));
            readback.unmap();
            values.map_err(|_| self.queue.fail("could not hand back its results"))
        };
        parts.iter().zip(&readbacks).map(read).collect()
    }
}

impl Part<'_> {
    fn unpad<T: bytemuck::Pod>(&self, bytes: &[u8]) -> Vec<T> {
        let length = self.matrix.shape.columns * self.matrix.value_bytes;
        let mut values = vec![T::zeroed(); (self.rows.len() * length).div_ceil(size_of::<T>())];
        let rows = bytemuck::cast_slice_mut(&mut values).chunks_exact_mut(length);
        for (row, padded) in rows
            .zip(bytes.chunks(self.matrix.row_bytes()))
            .take(self.rows.len())
        {
            row.copy_from_slice(&padded[..length]);
        }
        values
    }
}
