//! Reads a NumPy matrix a few rows at a time, whatever its number type and order.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use half::f16;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use crate::error::{Error, IoContext, Result};

const BLOCK_ROWS: u64 = 1024;
/// NumPy itself refuses much longer headers.
const LONGEST_HEADER: usize = 1 << 16;

/// Appends the numbers that little-endian bytes hold.
type Convert = fn(&[u8], &mut Vec<f64>);

pub struct Matrix {
    path: PathBuf,
    file: File,
    pub rows: u64,
    pub columns: usize,
    by_column: bool,
    big_endian: bool,
    size: usize,
    convert: Convert,
    /// Where the numbers begin in the file.
    offset: u64,
    rows_read: u64,
    block: Vec<f64>,
    taken: usize,
}

fn each<const N: usize>(bytes: &[u8], values: &mut Vec<f64>, value: impl Fn([u8; N]) -> f64) {
    values.extend(bytes.as_chunks().0.iter().map(|&number| value(number)));
}

fn converter(kind: TypeChar, size: u64) -> Option<Convert> {
    Some(match (kind, size) {
        (TypeChar::Float, 2) => |b, v| each(b, v, |n| f16::from_le_bytes(n).into()),
        (TypeChar::Float, 4) => |b, v| each(b, v, |n| f32::from_le_bytes(n).into()),
        (TypeChar::Float, 8) => |b, v| each(b, v, f64::from_le_bytes),
        (TypeChar::Int, 4) => |b, v| each(b, v, |n| i32::from_le_bytes(n).into()),
        (TypeChar::Int, 8) => |b, v| each(b, v, |n| i64::from_le_bytes(n) as f64),
        _ => return None,
    })
}

impl Matrix {
    pub fn open(path: &Path) -> Result<Self> {
        let refuse = |problem: String| Error::input(path, problem);
        let mut file = BufReader::new(File::open(path).reading(path)?);
        let mut start = Vec::new();
        file.by_ref()
            .take(12)
            .read_to_end(&mut start)
            .reading(path)?;
        // From version 2 the header's length has four bytes, and npyz allocates what they claim.
        if let [_, _, _, _, _, _, 2..=255, _, a, b, c, d] = start[..]
            && u32::from_le_bytes([a, b, c, d]) as usize > LONGEST_HEADER
        {
            return Err(refuse("this is not a NumPy .npy file".into()));
        }
        file.rewind().reading(path)?;
        let header = NpyHeader::from_reader(&mut file)
            .map_err(|cause| refuse(format!("this is not a NumPy .npy file ({cause})")))?;
        let &[rows, columns @ 1..=u64::MAX] = header.shape() else {
            let shape = header.shape();
            return Err(refuse(format!(
                "the array has the shape {shape:?}; save a matrix"
            )));
        };
        let plain = match header.dtype() {
            DType::Plain(kind) => converter(kind.type_char(), kind.size_field()).map(|c| (kind, c)),
            _ => None,
        };
        let (kind, convert) = plain.ok_or_else(|| {
            refuse(format!(
                "the array's type is {}; save it as float32",
                header.dtype().descr()
            ))
        })?;
        let offset = file.stream_position().reading(path)?;
        let found = file.get_ref().metadata().reading(path)?.len() - offset;
        let claimed = rows
            .saturating_mul(columns)
            .saturating_mul(kind.size_field());
        if claimed != found {
            return Err(refuse(format!(
                "the file is damaged: a {rows} × {columns} array needs {claimed} bytes, and it has {found}"
            )));
        }
        Ok(Self {
            path: path.into(),
            file: file.into_inner(),
            rows,
            columns: columns as usize,
            by_column: header.order() == Order::Fortran,
            big_endian: kind.endianness() == Endianness::Big,
            size: kind.size_field() as usize,
            convert,
            offset,
            rows_read: 0,
            block: Vec::new(),
            taken: 0,
        })
    }

    /// The next row, of which there must be one.
    pub fn next_row(&mut self) -> Result<&[f64]> {
        if self.taken == self.block.len() {
            self.read_block().reading(&self.path)?;
        }
        self.taken += self.columns;
        Ok(&self.block[self.taken - self.columns..self.taken])
    }

    fn read_block(&mut self) -> std::io::Result<()> {
        let rows = BLOCK_ROWS.min(self.rows - self.rows_read) as usize;
        let mut bytes = vec![0; rows * self.columns * self.size];
        // The block is one run of the file, or one for each column.
        let (runs, first) = match self.by_column {
            true => (self.columns, self.rows_read),
            false => (1, self.rows_read * self.columns as u64),
        };
        let run_bytes = bytes.len() / runs;
        for (column, run) in (0..).zip(bytes.chunks_exact_mut(run_bytes)) {
            let at = self.offset + (column * self.rows + first) * self.size as u64;
            self.file.seek(SeekFrom::Start(at))?;
            self.file.read_exact(run)?;
        }
        if self.big_endian {
            bytes.chunks_exact_mut(self.size).for_each(<[u8]>::reverse);
        }
        self.block.clear();
        (self.convert)(&bytes, &mut self.block);
        if self.by_column {
            let value = |at: usize| self.block[at % self.columns * rows + at / self.columns];
            self.block = (0..self.block.len()).map(value).collect();
        }
        self.rows_read += rows as u64;
        self.taken = 0;
        Ok(())
    }
}
