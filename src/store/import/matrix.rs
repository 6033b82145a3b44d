//! A matrix that another program made, with a row or several for each token, as a store.

use super::listing::{Listing, chunk_count};
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::forms::Forms;
use crate::io::npy::Matrix;
use crate::io::output::Output;
use crate::io::table::{no_such_column, number};
use crate::io::{Array, Element, Input, recorded};
use crate::store::{Store, StoreWriter};
use crate::tokens::Token;

const NOT_FINITE: &str = "not a finite number";

/// Makes a store of a matrix whose rows are those of `listing`, or as many for each token as its
/// column `chunks` says.
pub fn matrix(
    input: &Input<Array>,
    name: Option<String>,
    (mut listing, chunks): (Listing, Option<&str>),
    output: Option<Output>,
    progress: &dyn Progress,
) -> Result<Store> {
    let matrix = Matrix::of(input)?;
    let tokens = listing.rows.len();
    let lengths = chunks.map_or(Ok(vec![1; tokens]), |column| lengths(&mut listing, column))?;
    let needed: u64 = lengths.iter().copied().map(u64::from).sum();
    if matrix.rows != needed {
        let advice = match chunks {
            Some(column) => format!("their `{column}` add up to {needed}, so correct that column"),
            None if matrix.columns == tokens => {
                "save the array transposed, with a row for each token".into()
            }
            None => "give each token one row, in the same order".into(),
        };
        let Matrix { rows, columns, .. } = matrix;
        let table = listing.path.display();
        let problem =
            format!("the array is {rows} × {columns}, and {table} has {tokens} tokens; {advice}");
        return Err(Error::input(input.name(), problem));
    }
    let forms = Forms::Matrix {
        columns: matrix.columns,
        name,
    };
    let writer = MatrixWriter::new(listing, forms, matrix.element, output)?;
    writer.copy(matrix, &lengths, progress)
}

/// A store in memory for tokens whose forms are not needed. Each has its number as its row, so that
/// no two are copies of each other.
pub fn formless(listing: Listing, progress: &dyn Progress) -> Result<Store> {
    let numbers = Vec::from_iter((0..listing.rows.len()).map(|row| row as f64));
    matrix(
        &Array::new(numbers, 1)?.into(),
        None,
        (listing, None),
        None,
        progress,
    )
}

/// Each token's number of rows, which is then no longer among its cells.
fn lengths(listing: &mut Listing, name: &str) -> Result<Vec<u32>> {
    let names = || listing.columns.iter().map(String::as_str);
    let column = listing
        .users_column(name)
        .ok_or_else(|| no_such_column(name, names()))?;
    let mut lengths = Vec::new();
    for (index, token) in listing.rows.iter_mut().enumerate() {
        let cell = token.as_mut().map(|token| token.cells.remove(column));
        let Some(length) = cell.as_deref().and_then(number).and_then(chunk_count) else {
            let problem = format!(
                "token {} is left out or has no whole number from 1 in `{name}`, so the rows of \
                 the later ones cannot be found; mend it, and choose tokens when they are studied",
                index + 1
            );
            return Err(Error::input(&listing.path, problem));
        };
        lengths.push(length);
    }
    listing.columns.remove(column);
    Ok(lengths)
}

/// Stores the numbers exactly. A token with a NaN or an infinity is left out.
pub struct MatrixWriter {
    listing: Listing,
    writer: StoreWriter,
    columns: usize,
    /// The matrix's rows so far.
    rows: usize,
}

impl MatrixWriter {
    pub fn new(
        listing: Listing,
        forms: Forms,
        element: Element,
        output: Option<Output>,
    ) -> Result<Self> {
        Ok(Self {
            columns: forms.chunk_width(),
            writer: StoreWriter::create(output, forms, element, &listing.columns)?,
            listing,
            rows: 0,
        })
    }

    /// Adds a token that the listing lacks.
    pub fn push(&mut self, token: Token, values: &[f64]) -> Result<()> {
        self.listing.rows.push(Some(token));
        self.write(self.listing.rows.len() - 1, values)
    }

    /// Takes so many rows for each of the listing's tokens.
    pub(super) fn copy(
        mut self,
        mut matrix: Matrix,
        lengths: &[u32],
        progress: &dyn Progress,
    ) -> Result<Store> {
        progress.begin("Importing", lengths.len() as u64)?;
        self.writer.reserve(matrix.rows as usize);
        let mut values = Vec::new();
        for (index, &length) in lengths.iter().enumerate() {
            values.clear();
            for _ in 0..length {
                values.extend_from_slice(matrix.next_row()?);
            }
            self.write(index, &values)?;
            progress.step(1)?;
        }
        let source = recorded(&matrix.path);
        self.finish(serde_json::json!({ "matrix": source }), progress)
    }

    fn write(&mut self, index: usize, values: &[f64]) -> Result<()> {
        let first = self.rows;
        self.rows += values.len() / self.columns;
        // A fold has no early exit, and so is vectorised.
        if values
            .iter()
            .fold(false, |bad, value| bad | !value.is_finite())
        {
            let at = values.iter().take_while(|value| value.is_finite()).count();
            let place = [first + at / self.columns, at % self.columns];
            let detail = format!("the array has {} at {place:?}", values[at]);
            self.listing.leave_out(index, NOT_FINITE, detail);
        } else if let Some(token) = &mut self.listing.rows[index] {
            token.chunks = (self.rows - first) as u32;
            self.writer.push_values(token, values)?;
        }
        Ok(())
    }

    pub fn finish(self, inputs: serde_json::Value, progress: &dyn Progress) -> Result<Store> {
        self.listing.account(progress)?;
        self.listing.finish(self.writer, inputs)
    }
}
