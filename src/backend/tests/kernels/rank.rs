//! The correlation search.

use std::ops::Range;

use crate::backend::{Backend, Standing, Target, Tile};
use crate::base::random::Generator;
use rand::RngExt;

use super::{Dense, TOLERANCE, assert_close, dot, edge, fetch, window};

fn standings(
    backend: &dyn Backend,
    predicted: &Dense,
    columns: Range<usize>,
    panels: &[Tile],
    targets: &[Target],
) -> Vec<Standing> {
    let tile = predicted.upload(backend);
    let values = fetch(
        backend,
        backend.rank(tile.columns(columns), panels, targets),
    );
    bytemuck::cast_slice(&values).to_vec()
}

/// With `exact` inputs no rounding happens, so ties are real and must fall as defined.
pub fn assert_standing(
    got: Standing,
    row: &[f32],
    candidates: &Dense,
    target: Target,
    exact: bool,
) {
    let what = (got, target, candidates.shape);
    let score = |index: usize| {
        let (score, slack) = dot(row, candidates.row(index));
        (score, if exact { 0.0 } else { slack })
    };
    let length = dot(row, row).0.sqrt();
    assert_close(got.length, (length, TOLERANCE * length), what);
    let own = score(target.first as usize);
    assert_close(got.own, own, what);
    let alike = target.first as usize..(target.first + target.count) as usize;
    let rivals = (0..candidates.shape.rows).filter(|index| !alike.contains(index));
    let rivals: Vec<_> = rivals.map(|index| (index, score(index))).collect();
    let ahead = |side: f64| {
        rivals
            .iter()
            .filter(|(_, rival)| rival.0 + side * (rival.1 + own.1) >= own.0)
            .count()
    };
    assert!(
        (ahead(-1.0)..=ahead(1.0)).contains(&(got.ahead as usize)),
        "{what:?}"
    );
    let Some(&(first, best)) = rivals
        .iter()
        .reduce(|a, b| if b.1.0 > a.1.0 { b } else { a })
    else {
        return assert_eq!((got.rival_score, got.rival), (f32::MIN, 0.0));
    };
    let chosen = score(got.rival as usize);
    assert_close(got.rival_score, chosen, what);
    assert!(!alike.contains(&(got.rival as usize)), "{what:?}");
    assert!(
        got.rival as usize == first || chosen.0 + chosen.1 + best.1 > best.0,
        "{what:?}"
    );
}

pub fn rank(backend: &dyn Backend, generator: &mut Generator) {
    for case in 0..24 {
        let rows = edge(generator);
        let depth = edge(generator);
        let words = if case == 0 {
            1
        } else {
            edge(generator) * (1 + case % 3)
        };
        let (mut predicted, columns) = window(generator, rows, depth, false);
        let mut candidates = Dense::random(generator, words, depth, false);
        let exact = case % 2 == 1;
        if exact {
            let all = predicted.values.iter_mut().chain(&mut candidates.values);
            all.for_each(|value| *value = (*value / 2.0).round());
        }
        // The first prediction is zero, and the next two are tiny and huge.
        for (row, scale) in predicted.values.chunks_mut(predicted.shape.columns).zip([
            0.0,
            2f32.powi(-70),
            2f32.powi(70),
        ]) {
            row.iter_mut().for_each(|value| *value *= scale);
        }
        let target = |_| {
            let first = generator.random_range(..words as u32);
            Target {
                first,
                count: generator.random_range(1..=(words as u32 - first).min(4)),
            }
        };
        let targets: Vec<Target> = (0..rows).map(target).collect();
        let panels = candidates.panels(backend, [300, 131, 29][case % 5 % 3]);
        let standings = standings(backend, &predicted, columns.clone(), &panels, &targets);
        assert_eq!(standings.len(), rows);
        for (row, (standing, target)) in standings.into_iter().zip(targets).enumerate() {
            assert_standing(
                standing,
                &predicted.row(row)[columns.clone()],
                &candidates,
                target,
                exact,
            );
        }
    }
}

/// More candidates in one panel than the GPU searches between two merges.
pub fn rank_among_many(backend: &dyn Backend, generator: &mut Generator) {
    let predicted = Dense::random(generator, 3, 4, false);
    let candidates = Dense::random(generator, 17_000, 4, false);
    let targets = [0, 9_000, 16_999].map(|first| Target { first, count: 1 });
    let standings = standings(
        backend,
        &predicted,
        0..4,
        &candidates.panels(backend, 17_000),
        &targets,
    );
    (0..3).for_each(|row| {
        assert_standing(
            standings[row],
            predicted.row(row),
            &candidates,
            targets[row],
            false,
        )
    });
}

/// Scores that f32 can order and f16 cannot.
pub fn rank_near_ties(backend: &dyn Backend, generator: &mut Generator) {
    let rows = 9;
    for (depth, words) in [(2, 40), (16, 700), (45, 263), (300, 290)] {
        let mut check = |predicted: &Dense, candidates: &Dense| {
            let target = |_| Target {
                first: generator.random_range(..words as u32),
                count: 1,
            };
            let targets: Vec<Target> = (0..rows).map(target).collect();
            let panels = candidates.panels(backend, 280);
            let found = standings(backend, predicted, 0..depth, &panels, &targets);
            for (row, standing) in found.into_iter().enumerate() {
                assert_standing(
                    standing,
                    predicted.row(row),
                    candidates,
                    targets[row],
                    false,
                );
            }
        };
        // All values of a vector round the same way, by almost half of f16's step at 1, so the
        // errors of a score add up to the bound. Rows round up, down or not at all.
        let step = 2f32.powi(-10);
        let near_halfway = |index: usize| 1.0 + step * [0.49, 0.51, 0.0][index % 3];
        let predicted = Dense::new(rows, depth, false, |row, _| near_halfway(row));
        // The words' scores are a fiftieth of that step apart, in no order.
        let rungs = Dense::new(words, depth, false, |word, _| {
            1.0 + step * (word * 37 % words) as f32 / 50.0
        });
        check(&predicted, &rungs);

        // A word that rounds down in every value truly beats those that round up in most.
        let swapped = Dense::new(words, depth, false, |word, at| match word % 7 {
            3 => 1.0 + step * (0.49 - word as f32 * 1e-4),
            _ if at % 2 == 0 => 1.0 + step * 0.51,
            _ => 1.0,
        });
        check(&predicted, &swapped);

        // Terms cancel, and some values are too small for f16 beside the others.
        let signs = Dense::new(rows, depth, false, |row, at| match at {
            0 => near_halfway(row),
            _ => (row + at) as f32 % 3.0 - 1.25,
        });
        let faint = Dense::new(words, depth, false, |word, at| {
            let wobble = ((word * 31 + at * 17) % 101) as f32 / 101.0;
            (1.0 + step * wobble) * 2f32.powi(-13 * (at as i32 % 4))
        });
        check(&signs, &faint);
    }
}

/// With thousands of words a CPU starts in 8 bits, and goes on in 16 once the rows are far from their targets.
#[test]
#[ignore = "needs the integer instructions"]
fn integer_search_among_many_words_is_that_of_f32() {
    let generator = &mut crate::base::random::stream(1, "many words", "");
    let candidates = Dense::new(4300, 70, false, |_, _| generator.random_range(-1.0..1.0));
    for (name, cpu) in crate::backend::cpu::Cpu::default().with_each_kernel() {
        let panels = candidates.panels(&cpu, 4300);
        for closeness in [3.0, 0.5, 0.0, 0.0] {
            println!("{name}, {closeness}");
            let targets = Vec::from_iter((0..40).map(|row| Target {
                first: row * 100,
                count: 1,
            }));
            let value = |row: usize, column: usize| {
                closeness * candidates.row(row * 100)[column] + generator.random_range(-1.0..1.0)
            };
            let predicted = Dense::new(40, 70, false, value);
            let found = standings(&cpu, &predicted, 0..70, &panels, &targets);
            for (row, (found, target)) in found.into_iter().zip(targets).enumerate() {
                assert_standing(found, predicted.row(row), &candidates, target, false);
            }
        }
    }
}
