//! Holds the f64 kernels to the host's f64, on a small regression that uses them all.

use faer::{Mat, MatRef};

use crate::Result;
use crate::backend::gpu::Gpu;
use crate::backend::task::{Size, noise, upload_noise};
use crate::backend::{Backend, Doubles, Mode, Shape, Task, Tile};

/// The relative error allowed. Arithmetic in f32 would be a thousand times as far off.
const TOLERANCE: f64 = 1e-10;

pub(super) fn check(gpu: &Gpu, size: Size) -> Result<()> {
    let Size {
        rows,
        width,
        candidates,
        half,
        ..
    } = size;
    let doubles: &dyn Doubles = gpu;
    let host = |values: &[f64], shape: Shape| {
        MatRef::from_row_major_slice(values, shape.rows, shape.columns).to_owned()
    };
    let single = |tile: Tile| {
        let shape = tile.shape();
        let values = Backend::download(gpu, vec![tile])?
            .remove(0)
            .into_iter()
            .map(f64::from);
        Ok(host(&values.collect::<Vec<_>>(), shape))
    };
    let double = |tile: &Tile| Ok(host(&doubles.download(&[tile])?[0], tile.shape()));
    let compare = |got: Result<Mat<f64>>, exact: &Mat<f64>, tolerance: f64| {
        gpu.require(
            (got? - exact).norm_l2() <= tolerance * exact.norm_l2(),
            Task::Solve,
            0,
        )
    };
    let zeros = |rows| {
        doubles.zeros(Shape {
            rows,
            columns: width,
        })
    };

    let forms = upload_noise(gpu, rows, width, half)?;
    let gram = gpu.gram(forms.whole())?;
    let system = zeros(width)?;
    doubles.add_symmetric(system.view(), gram.view())?;
    let ridge = doubles.upload(&vec![-1.0; width], width)?;
    doubles.enter(system.view().diagonal(), Mode::Subtract, ridge.view())?;
    let sums = zeros(candidates)?;
    let words: Vec<u32> = (0..rows)
        .map(|row| (row * row % candidates) as u32)
        .collect();
    let factors: Vec<f64> = noise(rows)
        .into_iter()
        .map(|value| f64::from(value) / 3.0)
        .collect();
    doubles.add_rows(sums.view(), forms.view(), &words, &factors)?;
    let solved = doubles.solve(system.view(), sums.view())?;
    let weights: Vec<f64> = (1..=width).map(|column| column as f64).collect();

    let gram = single(gram)?;
    let exact = Mat::from_fn(width, width, |i, j| {
        gram[(i.max(j), i.min(j))] + f64::from(i == j)
    });
    let members = Mat::from_fn(candidates, rows, |word, row| {
        f64::from(words[row] as usize == word) * factors[row]
    });
    let sides = members * single(forms)?;
    let solution: Mat<f64> = double(&solved.solution)?;
    compare(Ok(&solution * &exact), &sides, TOLERANCE)?;
    let whitened: Mat<f64> = double(&solved.whitened)?;
    compare(
        Ok(&whitened * whitened.transpose()),
        &(&solution * sides.transpose()),
        TOLERANCE,
    )?;
    let square = |row: usize| {
        (0..width)
            .map(|column| weights[column] * sides[(row, column)].powi(2))
            .sum()
    };
    let squares = Mat::from_fn(1, candidates, |_, row| square(row));
    compare(
        double(&doubles.squares(sums.view(), &weights)?),
        &squares,
        TOLERANCE,
    )?;
    let narrow = doubles.narrow(sums.view().transposed())?;
    compare(
        single(narrow),
        &sides.transpose().to_owned(),
        f32::EPSILON.into(),
    )
}
