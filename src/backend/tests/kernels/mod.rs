//! The conformance suite: each kernel of both back ends, and every GPU variant, against naive f64
//! code on awkward shapes, under tiny limits. A machine without an adapter fails it.

mod rank;

use std::ops::Range;

use crate::backend::cpu::Cpu;
use crate::backend::gpu::{self, Gpu, Limits, Options, Platform, Variant};
use crate::backend::{Backend, Shape, Standing, Target, Tile, Values};
use crate::base::random::{Generator, stream};
use half::f16;
use rand::RngExt;
use rayon::prelude::*;

use rank::{assert_standing, rank, rank_among_many, rank_near_ties};

/// The error allowed in a dot product, as a share of the sum of its terms' sizes. f16 arithmetic
/// would be a hundred times as far off.
const TOLERANCE: f64 = 2e-6;

const TINY: Limits = Limits {
    tile: 90_000,
    groups: 2,
    depth: 50,
    bytes: u64::MAX,
    coarse_clock: false,
};

/// Sizes on and beside the edges of vectors, steps, fragments and blocks.
const EDGES: [usize; 18] = [
    1, 2, 3, 5, 8, 15, 16, 17, 33, 63, 64, 65, 100, 127, 128, 129, 200, 263,
];

/// A matrix on the host.
#[derive(Clone)]
pub struct Dense {
    pub shape: Shape,
    pub values: Vec<f32>,
    half: bool,
}

impl Dense {
    pub fn new(
        rows: usize,
        columns: usize,
        half: bool,
        mut value: impl FnMut(usize, usize) -> f32,
    ) -> Self {
        let round = |value| {
            if half {
                f16::from_f32(value).to_f32()
            } else {
                value
            }
        };
        let values = (0..rows * columns).map(|at| round(value(at / columns, at % columns)));
        Self {
            shape: Shape { rows, columns },
            values: values.collect(),
            half,
        }
    }

    pub fn random(generator: &mut Generator, rows: usize, columns: usize, half: bool) -> Self {
        Self::new(rows, columns, half, |_, _| {
            generator.random_range(-2.0..3.0)
        })
    }

    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.shape.columns..][..self.shape.columns]
    }

    fn column(&self, column: usize) -> Vec<f32> {
        self.values[column..]
            .iter()
            .step_by(self.shape.columns)
            .copied()
            .collect()
    }

    pub fn upload(&self, backend: &dyn Backend) -> Tile {
        let halves: Vec<f16> = self
            .values
            .iter()
            .map(|&value| f16::from_f32(value))
            .collect();
        let values = if self.half {
            Values::Half(&halves)
        } else {
            Values::Single(&self.values)
        };
        backend.upload(values, self.shape).unwrap()
    }

    fn panels(&self, backend: &dyn Backend, rows: usize) -> Vec<Tile> {
        let columns = self.shape.columns;
        let upload = |panel: &[f32]| {
            let shape = Shape {
                rows: panel.len() / columns,
                columns,
            };
            backend.upload(Values::Single(panel), shape).unwrap()
        };
        self.values.chunks(rows * columns).map(upload).collect()
    }

    /// With NaN in all other columns, which no kernel may let through.
    fn only(mut self, columns: &Range<usize>) -> Self {
        let width = self.shape.columns;
        let others = self
            .values
            .iter_mut()
            .enumerate()
            .filter(|(at, _)| !columns.contains(&(at % width)));
        others.for_each(|(_, value)| *value = f32::NAN);
        self
    }
}

pub fn edge(generator: &mut Generator) -> usize {
    EDGES[generator.random_range(..EDGES.len())]
}

/// Some columns, and a random matrix that has them among others.
fn window(
    generator: &mut Generator,
    rows: usize,
    count: usize,
    half: bool,
) -> (Dense, Range<usize>) {
    let first = [0, 0, 8, 4, 3, 13][generator.random_range(..6usize)];
    let columns = first..first + count;
    let width = first + count + generator.random_range(..6usize);
    (
        Dense::random(generator, rows, width, half).only(&columns),
        columns,
    )
}

/// The dot product, as far as both vectors reach, and the error allowed in it.
fn dot(a: &[f32], b: &[f32]) -> (f64, f64) {
    let terms = || a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b));
    (
        terms().sum(),
        TOLERANCE * terms().map(f64::abs).sum::<f64>(),
    )
}

#[track_caller]
fn assert_close(got: f32, (exact, slack): (f64, f64), what: impl std::fmt::Debug) {
    assert!(
        (f64::from(got) - exact).abs() <= slack,
        "{what:?}: {got} is not {exact} ± {slack}"
    );
}

pub fn fetch(backend: &dyn Backend, tile: crate::Result<Tile>) -> Vec<f32> {
    backend.download(vec![tile.unwrap()]).unwrap().remove(0)
}

fn copies(backend: &dyn Backend, generator: &mut Generator) {
    let random = |case| {
        let rows = edge(generator);
        let columns = edge(generator);
        Dense::random(generator, rows, columns, case % 2 == 0)
    };
    let matrices: Vec<Dense> = (0..12).map(random).collect();
    let tiles = matrices
        .iter()
        .map(|matrix| matrix.upload(backend))
        .collect();
    let back = backend.download(tiles).unwrap();
    assert!(matrices.iter().map(|matrix| &matrix.values).eq(&back));
}

fn gram_and_cross(backend: &dyn Backend, generator: &mut Generator) {
    for case in 0..16 {
        let rows = edge(generator);
        let m = edge(generator);
        let n = edge(generator);
        let (a, in_a) = window(generator, rows, m, case % 4 < 3);
        let (b, in_b) = window(generator, rows, n, case % 4 < 2);
        let left = a.upload(backend);
        let right = b.upload(backend);
        let gram = fetch(backend, backend.gram(left.columns(in_a.clone())));
        let cross = fetch(
            backend,
            backend.cross(left.columns(in_a.clone()), right.columns(in_b.clone())),
        );
        assert_eq!((gram.len(), cross.len()), (m * m, m * n));
        let a: Vec<_> = in_a.map(|column| a.column(column)).collect();
        let b: Vec<_> = in_b.map(|column| b.column(column)).collect();
        for i in 0..m {
            (0..=i).for_each(|j| {
                assert_close(gram[i * m + j], dot(&a[i], &a[j]), ("gram", rows, m, i, j))
            });
            (0..n).for_each(|j| {
                assert_close(
                    cross[i * n + j],
                    dot(&a[i], &b[j]),
                    ("cross", rows, m, n, i, j),
                )
            });
        }
    }
}

fn assert_product(backend: &dyn Backend, a: &Dense, b: &Dense, panel_rows: usize) {
    let product = fetch(
        backend,
        backend.multiply(&a.upload(backend), &b.panels(backend, panel_rows)),
    );
    assert_eq!(product.len(), a.shape.rows * b.shape.columns);
    for j in 0..b.shape.columns {
        let column = b.column(j);
        for i in 0..a.shape.rows {
            let what = ("multiply", a.shape, b.shape, panel_rows, i, j);
            assert_close(
                product[i * b.shape.columns + j],
                dot(a.row(i), &column),
                what,
            );
        }
    }
}

fn multiply(backend: &dyn Backend, generator: &mut Generator) {
    for case in 0..16 {
        let rows = edge(generator);
        let depth = edge(generator);
        let columns = edge(generator);
        let a = Dense::random(generator, rows, depth, case % 4 < 3);
        let mut b = Dense::random(generator, depth + case % 3 * 11, columns, false);
        // Rows of B beyond A's width play no part.
        b.values[depth * columns..].fill(f32::NAN);
        assert_product(backend, &a, &b, [300, 48, 37][case % 5 % 3]);
    }
}

/// F is far outside f16's range at a small ridge, or with vectors in odd units.
fn multiply_at_any_scale(backend: &dyn Backend, generator: &mut Generator) {
    let a = Dense::random(generator, 20, 70, true);
    let scale = |row: usize, column: usize| 10f32.powi(column as i32 - 25 + (row % 4) as i32);
    let mut b = Dense::new(70, 50, false, |row, column| {
        scale(row, column) * generator.random_range(-1.0..1.0)
    });
    b.values
        .iter_mut()
        .step_by(50)
        .for_each(|value| *value = 0.0);
    assert_product(backend, &a, &b, 70);
}

/// As an evaluation calls them: threads share F and the candidates, and wait only once.
fn chains_on_many_threads(backend: &dyn Backend, generator: &mut Generator) {
    let mapping = Dense::random(generator, 48, 24, false);
    let words = Dense::random(generator, 70, 12, false);
    let mapping_panels = mapping.panels(backend, 48);
    let word_panels = words.panels(backend, 70);
    let batches: Vec<_> = (0..32)
        .map(|batch| Dense::random(generator, 9 + batch % 3, 16 * (1 + batch % 3), true))
        .collect();
    let run = |batch: &Dense| {
        let targets = vec![Target { first: 5, count: 1 }; batch.shape.rows];
        let predicted = backend
            .multiply(&batch.upload(backend), &mapping_panels)
            .unwrap();
        let standings = backend
            .rank(predicted.columns(12..24), &word_panels, &targets)
            .unwrap();
        let both = backend.download(vec![predicted, standings]).unwrap();
        for (row, &standing) in bytemuck::cast_slice::<f32, Standing>(&both[1])
            .iter()
            .enumerate()
        {
            let predicted = &both[0][row * 24..][..24];
            (0..24).for_each(|j| {
                assert_close(
                    predicted[j],
                    dot(batch.row(row), &mapping.column(j)),
                    (row, j),
                )
            });
            assert_standing(standing, &predicted[12..], &words, targets[row], false);
        }
    };
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(8)
        .build()
        .unwrap();
    pool.install(|| batches.par_iter().for_each(run));
}

fn conforms(backend: &dyn Backend) {
    let checks = [
        copies,
        gram_and_cross,
        multiply,
        multiply_at_any_scale,
        rank,
        rank_among_many,
        chains_on_many_threads,
        crate::backend::tests::distances::distances,
        crate::backend::tests::distances::near_points,
        crate::backend::tests::distances::tallies,
        rank_near_ties,
    ];
    for (index, check) in (0u8..).zip(checks) {
        check(backend, &mut stream(1, "kernels", [index]));
    }
}

/// The first adapter, running one variant.
pub fn open(variant: Variant, limits: Limits) -> Gpu {
    Gpu::open(
        &gpu::find(None).unwrap(),
        Options {
            limits,
            ..Options::with_variant(variant)
        },
    )
    .unwrap()
}

#[test]
fn the_cpu_conforms() {
    conforms(&Cpu::with_tile_limit(TINY.tile).without_integers());
}

#[test]
#[ignore = "needs the integer instructions"]
fn the_integer_kernels_conform() {
    for (name, cpu) in Cpu::with_tile_limit(TINY.tile).with_each_kernel() {
        println!("{name}");
        conforms(&cpu);
    }
}

/// Each variant has a thread of its own, whose name a failure shows. lavapipe takes a minute or
/// more to compile a large one.
fn all_conform(variants: impl IntoIterator<Item = Variant>) {
    std::thread::scope(|scope| {
        for variant in variants {
            let thread = std::thread::Builder::new().name(variant.to_string());
            let check = move || conforms(&open(variant, TINY));
            thread.spawn_scoped(scope, check).unwrap();
        }
    });
}

/// Variants of the first adapter, which it must be able to run.
fn named(names: &[&str]) -> Vec<Variant> {
    let found = gpu::find(None).unwrap();
    let variant = |name: &&str| found.variant(name).unwrap();
    names.iter().map(variant).collect()
}

#[test]
fn every_portable_variant_conforms() {
    all_conform(Variant::PORTABLE);
}

#[test]
fn portable_shapes_for_sweeps_conform() {
    all_conform(named(&["portable-64x64-step32", "portable-64x128-step8"]));
}

#[test]
#[ignore = "needs cooperative matrices"]
fn every_cooperative_variant_conforms() {
    let mut variants = gpu::find(None).unwrap().variants();
    variants.retain(|variant| variant.is_cooperative());
    assert!(
        !variants.is_empty(),
        "the adapter has no cooperative matrices"
    );
    all_conform(variants);
}

/// Checks variants of NVIDIA's, AMD's and Apple's cards, each with its lanes and whether it is for Metal.
/// lavapipe runs them although it does not list them.
fn variants_of_cards_conform(names: &[(&str, u32, bool)]) {
    let variant = |&(name, lanes, metal)| Variant::named(name, Platform { lanes, metal }).unwrap();
    let variants: Vec<_> = names.iter().map(variant).collect();
    all_conform(variants.clone());
    assert_long_gram_sums_round_little(variants);
}

// These two take small blocks, as lavapipe needs minutes to compile a large one.
#[test]
#[ignore = "needs conda-forge's lavapipe"]
fn the_staged_cooperative_variants_of_cards_conform() {
    variants_of_cards_conform(&[("cooperative16-32x64-staged-indexed", 32, false)]);
}

#[test]
#[ignore = "needs conda-forge's lavapipe"]
fn the_direct_cooperative_variants_of_cards_conform() {
    variants_of_cards_conform(&[
        ("cooperative16-32x64", 32, false),
        ("cooperative8-32x64-f32", 32, true),
    ]);
}

#[test]
#[ignore = "needs conda-forge's lavapipe, and is very slow"]
fn cooperative_variants_conform_at_their_full_size() {
    let large = Variant::COOPERATIVE.into_iter();
    let large = large.filter(|name| name.starts_with("cooperative16"));
    let mut names: Vec<_> = large.map(|name| (name, 32, false)).collect();
    names.extend([
        ("cooperative16-64x128-staged", 64, false),
        ("cooperative16-32x64-staged-split", 32, false),
        ("cooperative8-64x64", 32, true),
        ("cooperative8-64x64-f32", 32, true),
    ]);
    variants_of_cards_conform(&names);
}

/// Sums of small whole numbers are exact, so a loop that ended early would show.
#[test]
fn sums_longer_than_the_loop_cap_of_lavapipe_are_whole() {
    let depth = 70_001;
    let value = |row: usize, column: usize| ((row + column) % 5) as f32;
    let wide = Dense::new(2, depth, true, value);
    let tall = Dense::new(depth, 2, false, value);
    for variant in gpu::find(None).unwrap().variants() {
        let gpu = &open(variant, Limits::default());
        let tile = tall.upload(gpu);
        let cross = fetch(gpu, gpu.cross(tile.whole(), tile.whole()));
        let product = fetch(gpu, gpu.multiply(&wide.upload(gpu), &[tile]));
        let exact =
            [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(i, j)| dot(wide.row(i), wide.row(j)).0 as f32);
        assert_eq!(
            (&cross[..], &product[..]),
            (&exact[..], &exact[..]),
            "{variant}"
        );

        let search = |depth| {
            let rows = Dense::new(2, depth, false, value);
            let tile = rows.upload(gpu);
            let targets = [Target { first: 0, count: 1 }; 2];
            (
                gpu.rank(tile.whole(), &rows.panels(gpu, 2), &targets),
                rows,
                targets[0],
            )
        };
        let (deepest, rows, target) = search(16_384);
        let standing = bytemuck::cast_slice(&fetch(gpu, deepest))[1];
        assert_standing(standing, rows.row(1), &rows, target, true);
        assert!(
            search(16_385)
                .0
                .err()
                .unwrap()
                .to_string()
                .contains("at most 16384 values")
        );
    }
}

#[test]
fn long_gram_sums_round_little() {
    assert_long_gram_sums_round_little(gpu::find(None).unwrap().variants());
}

/// Features have one sign, so nothing cancels. One chain of f32 additions is off by about 10⁻⁶
/// here, which would send a large corpus's Gram sums to the host.
fn assert_long_gram_sums_round_little(variants: Vec<Variant>) {
    let generator = &mut stream(1, "kernels", "long sums");
    let rows = Dense::new(4096, 16, true, |_, _| generator.random_range(5.0..15.0));
    let rms_error = |backend: &dyn Backend| {
        let gram = fetch(backend, backend.gram(rows.upload(backend).whole()));
        let lower = (0..16).flat_map(|i| (0..=i).map(move |j| (i, j)));
        let error = |(i, j): (usize, usize)| {
            f64::from(gram[i * 16 + j]) / dot(&rows.column(i), &rows.column(j)).0 - 1.0
        };
        let squares: Vec<f64> = lower.map(|entry| error(entry).powi(2)).collect();
        (squares.iter().sum::<f64>() / squares.len() as f64).sqrt()
    };
    for variant in variants {
        let error = rms_error(&open(variant, Limits::default()));
        assert!(error < 1.5e-7, "{variant}: {error:e}");
    }
}
