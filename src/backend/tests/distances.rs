//! The distance kernels' part of the conformance suite, which `kernels` runs on every back end.

use crate::backend::{Backend, Groups, Tally, Tile};
use crate::base::random::Generator;
use half::f16;
use rand::RngExt;

use crate::backend::tests::kernels::{Dense, edge, fetch};

/// The distance of two rows, the shorter padded with zeros.
pub fn naive_distance(a: &[f32], b: &[f32]) -> f64 {
    let value = |row: &[f32], at: usize| row.get(at).map_or(0.0, |&value| f64::from(value));
    let squares = (0..a.len().max(b.len())).map(|at| (value(a, at) - value(b, at)).powi(2));
    squares.sum::<f64>().sqrt()
}

fn points(backend: &dyn Backend, rows: &Dense) -> Tile {
    let values = rows.values.iter().map(|&value| f16::from_f32(value));
    backend.points(values.collect(), rows.shape).unwrap()
}

/// Checks A against B and against itself, to a relative error.
fn assert_distances(backend: &dyn Backend, a: &Dense, b: &Dense, tolerance: f64) {
    let left = points(backend, a);
    let right = points(backend, b);
    for (other, tile, lower) in [(b, &right, false), (a, &left, true)] {
        let found = fetch(backend, backend.distances(&left, tile));
        assert_eq!(found.len(), a.shape.rows * other.shape.rows);
        for (i, row) in found.chunks(other.shape.rows).enumerate() {
            for (j, &found) in row.iter().enumerate().filter(|&(j, _)| !lower || j <= i) {
                let exact = naive_distance(a.row(i), other.row(j));
                let what = (a.shape, other.shape, i, j);
                assert!(
                    (f64::from(found) - exact).abs() <= tolerance * exact,
                    "{what:?}: {found} is not {exact}"
                );
            }
        }
    }
}

pub fn distances(backend: &dyn Backend, generator: &mut Generator) {
    for _ in 0..10 {
        let mut random = || {
            let rows = edge(generator);
            let columns = edge(generator);
            // A zero row, a tiny one and a huge one stand among the others.
            let scale = |row| [1.0, 0.0, 1e-3, 1e4].get(row).unwrap_or(&1.0);
            Dense::new(rows, columns, true, |row, _| {
                scale(row) * generator.random_range(-2.0..3.0)
            })
        };
        assert_distances(backend, &random(), &random(), 1e-3);
    }
}

/// Rows as long and as far from zero as speech gives, at every distance down to one step of f16.
pub fn near_points(backend: &dyn Backend, generator: &mut Generator) {
    let base = Dense::new(1, 1953, true, |_, column| match column % 3 {
        0 => generator.random_range(-1.0..1.0),
        _ => generator.random_range(-20.0..-8.0),
    });
    let mut around = |columns| {
        Dense::new(24, columns, true, |row, column| {
            match (row, base.values.get(column)) {
                (_, None) => 0.0,
                (0, Some(&value)) => value,
                (1, Some(&value)) if column == 999 => {
                    f16::from_bits(f16::from_f32(value).to_bits() + 1).into()
                }
                (_, Some(value)) => {
                    value + 0.5f32.powi(20 - row as i32) * generator.random_range(-1.0..1.0)
                }
            }
        })
    };
    let a = around(1953);
    let mut b = around(1962);
    // Only the padding tells these two apart.
    b.values[1961] = 0.001;
    assert_distances(backend, &a, &b, 1e-3);
    assert_distances(backend, &b, &a, 1e-3);
}

pub fn tallies(backend: &dyn Backend, generator: &mut Generator) {
    for (rows, columns, range) in [
        (1, 1, 0..1u8),
        (17, 5, 2..5),
        (263, 129, 0..7),
        (200, 3, 250..255),
    ] {
        let distances = Dense::new(rows, columns, false, |row, _| match row {
            1 => 0.0,
            _ => generator.random_range(-15.0..22.0f32).exp2(),
        });
        let label = |_| generator.random_range(range.start.saturating_sub(1)..=range.end);
        let labels: Vec<u8> = distances.values.iter().map(label).collect();
        let groups = Groups {
            labels: &labels,
            range: range.clone(),
        };
        let found = fetch(backend, backend.tally(&distances.upload(backend), groups));
        for (index, group) in range.clone().enumerate() {
            let parts = bytemuck::cast_slice::<f32, Tally>(&found)[index..]
                .iter()
                .step_by(range.len());
            let total = |value: &dyn Fn(&Tally) -> f32| {
                parts
                    .clone()
                    .map(|part| f64::from(value(part)))
                    .sum::<f64>()
            };
            let members = distances
                .values
                .iter()
                .zip(&labels)
                .filter(|&(_, &label)| label == group);
            let members: Vec<f64> = members.map(|(&distance, _)| distance.into()).collect();
            for (found, power) in [
                (total(&|part| part.sum), 1),
                (total(&|part| part.squares), 2),
            ] {
                let exact: f64 = members.iter().map(|distance| distance.powi(power)).sum();
                assert!(
                    (found - exact).abs() <= 1e-6 * exact,
                    "{found} is not {exact}"
                );
            }
            // Each octave from 2⁻¹² has 32 bins of equal width.
            let mut counts = [0.0; Tally::BINS];
            for distance in members
                .iter()
                .map(|distance| distance.clamp(0.5f64.powi(12), 1_048_575.0))
            {
                let octave = distance.log2().floor();
                counts[(32.0 * (octave + 12.0 + distance / octave.exp2() - 1.0)) as usize] += 1.0;
            }
            assert!((0..Tally::BINS).all(|bin| total(&|part| part.counts[bin]) == counts[bin]));
        }
    }
}
