//! Isomorphy against naive f64 code.

use super::*;
use crate::analyses::isomorphy::QUANTILES;
use crate::analyses::isomorphy::confounds::{Confounds, TERMS};
use crate::analyses::isomorphy::triangle::Triangle;
use crate::backend::Backend;
use crate::backend::gpu::{Limits, Variant};
use crate::backend::tests::distances::naive_distance;
use crate::meanings::Word;
use crate::testing::meanings::dot;

fn over_pairs(count: usize, value: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    (0..count)
        .flat_map(|i| (0..i).map(move |j| (i, j)))
        .map(|(i, j)| value(i, j))
        .collect()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn sd(values: &[f64]) -> f64 {
    let centred = without(values, &vec![1.0; values.len()]);
    (dot(&centred, &centred) / (values.len() - 1) as f64).sqrt()
}

/// What is left of `values` after regression on `other`.
fn without(values: &[f64], other: &[f64]) -> Vec<f64> {
    let slope = dot(values, other) / dot(other, other);
    values
        .iter()
        .zip(other)
        .map(|(value, other)| value - slope * other)
        .collect()
}

/// What a constant and the covariates leave of `x`, by Gram and Schmidt.
fn residuals(x: &[f64], covariates: &[&[f64]]) -> Vec<f64> {
    let mut basis = vec![vec![1.0; x.len()]];
    let residual = |basis: &[Vec<f64>], values: &[f64]| {
        basis
            .iter()
            .fold(values.to_vec(), |left, b| without(&left, b))
    };
    covariates
        .iter()
        .for_each(|covariate| basis.push(residual(&basis, covariate)));
    residual(&basis, x)
}

fn correlation(x: &[f64], y: &[f64], covariates: &[&[f64]]) -> f64 {
    let [x, y] = [x, y].map(|values| residuals(values, covariates));
    dot(&x, &y) / (dot(&x, &x) * dot(&y, &y)).sqrt()
}

fn edits(a: &str, b: &str) -> f64 {
    let [a, b] = [a, b].map(|phones| Vec::from_iter(phones.split_whitespace()));
    strsim::generic_damerau_levenshtein(&a, &b) as f64
}

fn assert_matches_naive_code(backend: &dyn Backend) {
    // Enough for rows to be kept between trials.
    const TRIALS: u64 = 6;
    let (folder, tokens) = corpus(14, 3, true);
    let sources = sources_in(folder.path());
    let sample = load(&folder, &sources, &tokens);
    let found = analyse(&sample, backend, &options(TRIALS as usize), &Silent).unwrap();
    let words = &sample.meanings.words;
    let with_phones: Vec<usize> = (0..words.len())
        .filter(|&word| words[word].phones.is_some())
        .collect();
    let phones = |index: usize| words[with_phones[index]].phones.as_deref().unwrap();
    let kin = |i: usize, j: usize| f64::from(words[i].lemma == words[j].lemma);
    for space in &sample.meanings.spaces {
        let vector = |word: usize| {
            Vec::from_iter(space.vectors[6 * word..][..6].iter().map(|&x| f64::from(x)))
        };
        let semantic = |i, j| {
            1.0 - dot(&vector(i), &vector(j))
                / (dot(&vector(i), &vector(i)) * dot(&vector(j), &vector(j))).sqrt()
        };
        let link = found.spaces[&space.name];

        let over = |value: &dyn Fn(usize, usize) -> f64| over_pairs(with_phones.len(), value);
        let form = over(&|i, j| edits(phones(i), phones(j)));
        let meaning = over(&|i, j| semantic(with_phones[i], with_phones[j]));
        let gaps = over(&|i, j| (edits(phones(i), "") - edits(phones(j), "")).abs());
        let lemmas = over(&|i, j| kin(with_phones[i], with_phones[j]));
        assert_near(
            link.phones.unwrap().r,
            correlation(&form, &meaning, &[]),
            1e-6,
        );
        assert_near(
            link.phones.unwrap().partial_r,
            correlation(&form, &meaning, &[&gaps, &lemmas]),
            1e-6,
        );

        // All words have three tokens, so frequency drops out of the verdict.
        let middle = |d: usize| {
            mean(&Vec::from_iter(
                with_phones.iter().map(|&word| vector(word)[d]),
            ))
        };
        let centred = |index: usize| {
            Vec::from_iter((0..6).map(|d| vector(with_phones[index])[d] - middle(d)))
        };
        let distances = over(&|i, j| {
            let [a, b] = [i, j].map(centred);
            1.0 - dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt()
        });
        let sums = over(&|i, j| edits(phones(i), "") + edits(phones(j), ""));
        let numbers =
            over(&|i, j| f64::from(words[with_phones[i]].value == words[with_phones[j]].value));
        assert_near(
            found.verdicts[&space.name].phones.unwrap().partial_r,
            correlation(&form, &distances, &[&sums, &gaps, &lemmas, &numbers]),
            1e-5,
        );

        let trial = |trial: u64| {
            let seed = key(1, "trial", trial.to_le_bytes());
            let draw = |word: &str| format!("{word}-{}", key(seed, "token", word) % 3);
            let row = |word: usize| {
                &tokens
                    .iter()
                    .find(|said| said.id == draw(&words[word].word))
                    .unwrap()
                    .row
            };
            let rows: Vec<_> = (0..words.len()).map(row).collect();
            let over = |value: &dyn Fn(usize, usize) -> f64| over_pairs(words.len(), value);
            let form = over(&|i, j| naive_distance(rows[i], rows[j]));
            let meaning = over(&semantic);
            let gaps = over(&|i, j| rows[i].len().abs_diff(rows[j].len()) as f64);
            (
                correlation(&form, &meaning, &[]),
                correlation(&form, &meaning, &[&gaps, &over(&kin)]),
            )
        };
        let (r, partial): (Vec<f64>, Vec<f64>) = (0..TRIALS).map(trial).unzip();
        assert_near(link.audio.mean_r, mean(&r), 2e-5);
        assert_near(link.audio.sd, sd(&r), 2e-5);
        assert_near(link.audio.partial_r, mean(&partial), 2e-5);
        // The two-sided 5% point of r for 378 pairs.
        assert_eq!(
            link.audio.significant_trials,
            r.iter().filter(|r| r.abs() > 0.10088).count()
        );
    }

    let of_word = |said: &Said| {
        words
            .iter()
            .find(|word| word.word == said.word)?
            .phones
            .as_ref()
    };
    let own = tokens.iter().map(|said| {
        Some((
            &said.row,
            Some(&said.phones)
                .filter(|own| !own.is_empty())
                .or(of_word(said))?,
        ))
    });
    let own: Vec<_> = own.flatten().collect();
    let audio = over_pairs(own.len(), |i, j| naive_distance(own[i].0, own[j].0));
    let phone = over_pairs(own.len(), |i, j| edits(own[i].1, own[j].1));
    let pairs = found.details.token_pairs.unwrap();
    assert_eq!(
        (pairs.tokens, found.details.tokens_with_own_phones),
        (78, 26)
    );
    assert_eq!(
        pairs.groups.iter().map(|group| group.pairs).sum::<u64>(),
        audio.len() as u64
    );
    assert_near(pairs.r, correlation(&audio, &phone, &[]), 2e-5);
    for group in pairs.groups {
        let members = audio
            .iter()
            .zip(&phone)
            .filter(|&(_, &phone)| phone == group.phone_distance as f64);
        let mut members: Vec<f64> = members.map(|(&audio, _)| audio).collect();
        members.sort_by(f64::total_cmp);
        assert_eq!(group.pairs, members.len() as u64);
        assert_near(group.mean, mean(&members), 1e-4 * group.mean);
        assert_near(group.sd, sd(&members), 1e-4 * group.mean);
        for (found, share) in group.quantiles.into_iter().zip(QUANTILES) {
            assert_near(
                found,
                members[(share * members.len() as f64).ceil() as usize - 1],
                found / 32.0,
            );
        }
    }
}

#[test]
fn every_figure_matches_naive_code_on_the_cpu() {
    assert_matches_naive_code(&Cpu::default());
    assert_matches_naive_code(&Cpu::with_tile_limit(6000).without_integers());
}

#[test]
#[ignore = "needs the integer instructions"]
fn integer_distances_match_naive_code() {
    for (name, cpu) in Cpu::with_tile_limit(6000).with_each_kernel() {
        println!("{name}");
        assert_matches_naive_code(&cpu);
    }
}

#[test]
fn every_figure_matches_naive_code_on_the_gpu() {
    let limits = Limits {
        tile: 30_000,
        groups: 2,
        ..Limits::default()
    };
    assert_matches_naive_code(&crate::backend::tests::kernels::open(
        Variant::PORTABLE[0],
        limits,
    ));
}

#[test]
fn the_strict_residuals_match_naive_code_with_several_values() {
    // More words than are summed at a time.
    const WORDS: usize = 300;
    let (folder, tokens) = corpus(8, 2, false);
    let mut meanings = load(&folder, &sources_in(folder.path()), &tokens).meanings;
    let draw = |what, index: usize, most| key(1, what, index.to_le_bytes()) % most;
    let value = |word| draw("value", word, 4) as u8;
    meanings.words = Vec::from_iter((0..WORDS).map(|index| Word {
        word: index.to_string(),
        lemma: (index / 3).to_string(),
        value: Some(value(index)),
        homophone: None,
        ..meanings.words[0].clone()
    }));
    let lengths = Vec::from_iter((0..WORDS).map(|word| 2.0 + draw("length", word, 7) as f64));
    let counts = Vec::from_iter((0..WORDS).map(|word| 1 + draw("count", word, 30) as usize));
    let logs = Vec::from_iter(counts.iter().map(|&count| (count as f64).ln()));
    let distance = |i: usize, j: usize| {
        let noise = draw("noise", i * WORDS + j, 100) as f64 / 50.0;
        noise + 0.3 * f64::from(value(i) * value(j)) + 0.05 * lengths[i] * logs[j]
    };
    let mut found = Triangle::from_rows(WORDS, |i, row| {
        (0..i).for_each(|j| row[j] = distance(i, j) as f32);
    });
    Confounds::new(&meanings, &lengths, &counts, 1).remove(TERMS, &mut found);

    let over = |value: &dyn Fn(usize, usize) -> f64| over_pairs(WORDS, value);
    let mut terms = vec![
        over(&|i, j| f64::from(i / 3 == j / 3)),
        over(&|i, j| lengths[i] * logs[j] + logs[i] * lengths[j]),
    ];
    for of in [&lengths, &logs] {
        terms.push(over(&|i, j| of[i] + of[j]));
        terms.push(over(&|i, j| (of[i] - of[j]).abs()));
        terms.push(over(&|i, j| of[i] * of[j]));
    }
    let values = |i, j| (value(i).max(value(j)), value(i).min(value(j)));
    let cells = (1..4).flat_map(|a| (0..=a).map(move |b| (a, b)));
    terms.extend(cells.map(|cell| over(&|i, j| f64::from(values(i, j) == cell))));
    let terms = Vec::from_iter(terms.iter().map(Vec::as_slice));
    let exact = residuals(&over(&distance), &terms);
    let scale = (dot(&exact, &exact) / exact.len() as f64).sqrt();
    for (found, exact) in over(&|i, j| found.get(i, j).into()).iter().zip(&exact) {
        assert_near(*found, exact / scale, 1e-5);
    }
}
