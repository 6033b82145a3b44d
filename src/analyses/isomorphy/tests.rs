//! Isomorphy against naive f64 code, recorded values, and corpora with and without a planted link.

use crate::analyses::isomorphy::confounds::{Confounds, TERMS};
use crate::analyses::isomorphy::phones::edit_distance;
use crate::analyses::isomorphy::significance::pearson_p;
use crate::analyses::isomorphy::triangle::Triangle;
use crate::analyses::isomorphy::{Draws, Isomorphy, QUANTILES, analyse};
use crate::backend::Backend;
use crate::backend::cpu::Cpu;
use crate::backend::gpu::{Limits, Variant};
use crate::base::progress::Silent;
use crate::base::random::key;
use crate::design::sample::Sample;
use crate::meanings::{Sources, Word};
use crate::store::Store;
use proptest::prelude::*;
use tempfile::TempDir;

use crate::backend::tests::distances::naive_distance;
use crate::testing;
use crate::testing::linked::{Said, corpus, write_store};
use crate::testing::meanings::{dot, sources, sources_in};
use crate::testing::oracle::CHUNK;

fn load(folder: &TempDir, sources: &Sources, tokens: &[Said]) -> Sample {
    write_store(folder.path(), tokens);
    Sample::load(
        Store::open(&[folder.path().join("store")]).unwrap(),
        sources,
        1,
        &Silent,
    )
    .unwrap()
}

fn options(trials: usize) -> Draws {
    Draws {
        trials,
        ..Draws::default()
    }
}

fn run(sample: &Sample, options: &Draws) -> Isomorphy {
    analyse(sample, &Cpu::default(), options, &Silent).unwrap()
}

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

#[track_caller]
fn assert_near(found: f64, exact: f64, tolerance: f64) {
    assert!((found - exact).abs() <= tolerance, "{found} is not {exact}");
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

const RECORDED_PHONES: [&str; 8] = [
    "K AE T", "K AE T S", "T AE K", "AE K T S", "D AO G", "G AA D Z", "S T AE K", "AO D",
];

/// From rapidfuzz 4.0, SciPy 1.17's `pearsonr`, and scikit-bio 0.7's `mantel` with 99,999
/// permutations.
#[test]
fn phone_statistics_match_recorded_values() {
    let recorded = [
        1, 2, 3, 2, 1, 3, 3, 4, 3, 4, 4, 4, 4, 4, 4, 3, 3, 1, 4, 4, 4, 3, 4, 3, 4, 2, 3, 4,
    ];
    let said = |(word, phones): (usize, &&str)| Said {
        id: word.to_string(),
        word: format!("w{word}"),
        phones: phones.to_string(),
        row: vec![word as f32; CHUNK],
    };
    let line = |word: u8| {
        let values = (2..7).map(|k| format!(" {}", (f64::from((word + 1) * k) * 0.7).sin()));
        format!("w{word}{}\n", values.collect::<String>())
    };
    let (folder, mut sources) = sources("", &(0..8).map(line).collect::<String>());
    sources.lexicon = None;
    let sample = load(
        &folder,
        &sources,
        &Vec::from_iter(RECORDED_PHONES.iter().enumerate().map(said)),
    );
    let phones = crate::analyses::isomorphy::phones::Pronunciations::new(&sample);
    let edits = phones.distances::<u8>(&phones.of_words(&sample.tokens).1);
    assert!((0..8).flat_map(|i| edits.row(i)).eq(&recorded));
    let found = run(
        &sample,
        &Draws {
            permutations: 29_999,
            ..options(1)
        },
    )
    .spaces["gold"]
        .phones
        .unwrap();
    assert_near(found.r, 0.063_346_108, 1e-6);
    assert_near(found.published_p, 0.748_789_763, 1e-5);
    assert_near(found.mantel_p, 0.368_91, 0.01);
}

/// From SciPy's t distribution.
#[test]
fn the_published_test_holds_for_millions_of_pairs() {
    let recorded = [
        (0.3, 28, 0.120_889_827),
        (-0.05, 1000, 0.114_072_596),
        (0.0013, 2_124_891, 0.058_091_017),
        (0.0014, 2_124_891, 0.041_272_638),
        (0.0002, 2_124_891, 0.770_638_395),
        (0.00028, 50_000_000, 0.047_714_881),
    ];
    recorded
        .into_iter()
        .for_each(|(r, pairs, p)| assert_near(pearson_p(r, pairs), p, 1e-6));
}

proptest! {
    #![proptest_config(testing::seeded(2000))]

    #[test]
    fn edit_distances_match_strsim(a in prop::collection::vec(0..4u32, 0..9), b in prop::collection::vec(0..4u32, 0..9)) {
        let found = edit_distance(&a, &b, &mut vec![7; 200]);
        prop_assert_eq!(usize::from(found), strsim::generic_damerau_levenshtein(&a, &b));
    }
}

#[test]
fn a_planted_link_is_found_and_no_other() {
    for link in [true, false] {
        let (folder, tokens) = corpus(30, 4, link);
        let sources = sources_in(folder.path());
        let found = run(&load(&folder, &sources, &tokens), &options(20));
        let gold = found.spaces["gold"];
        let control = found.details.shuffled;
        for (r, p) in [
            (gold.audio.mean_r, gold.audio.mantel_p),
            (gold.phones.unwrap().r, gold.phones.unwrap().mantel_p),
        ] {
            assert!(
                if link {
                    r > 0.3 && p == 0.001
                } else {
                    r.abs() < 0.06 && p > 0.05
                },
                "{link} {r} {p}"
            );
        }
        assert!(control.audio.mean_r.abs() < 0.01 && control.phones.unwrap().r.abs() < 0.01);
    }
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

#[test]
fn a_handful_of_words_gives_no_perfect_partial_correlation() {
    let (folder, all) = corpus(8, 2, false);
    let sources = sources_in(folder.path());
    let mut words = Vec::from_iter(all.iter().map(|said| &said.word));
    words.sort();
    words.dedup();
    let mut tested = 0;
    for few in (3..=7).flat_map(|count| words.windows(count)) {
        let tokens = all.iter().filter(|said| few.contains(&&said.word));
        let tokens = Vec::from_iter(tokens.cloned());
        let found = run(&load(&folder, &sources, &tokens), &options(1));
        let verdict = found.verdicts[0].audio;
        let plain = found.spaces[0].audio.partial_r;
        for r in [verdict.partial_r, verdict.strict_r, plain] {
            assert!(r.is_nan() || r.abs() < 1.0 - 1e-5, "{r} of {few:?}");
        }
        tested += usize::from(verdict.strict_r.is_finite());
    }
    assert!(tested > 10);
}

#[test]
fn one_mantel_test_in_twenty_is_significant_with_shuffled_meanings() {
    const RUNS: u64 = 400;
    let (folder, tokens) = corpus(10, 2, true);
    let sources = sources_in(folder.path());
    let mut sample = load(&folder, &sources, &tokens);
    let mut significant = [0, 0];
    for seed in 0..RUNS {
        let mut order: Vec<usize> = (0..sample.meanings.words.len()).collect();
        order.sort_by_key(|word| key(seed, "test", word.to_le_bytes()));
        sample.meanings.spaces = sample.meanings.select(&order).spaces;
        let options = Draws {
            seed,
            permutations: 199,
            most_tokens: 0,
            ..options(2)
        };
        let control = run(&sample, &options).spaces[0];
        significant[0] += usize::from(control.audio.mantel_p <= 0.05);
        significant[1] += usize::from(control.phones.unwrap().mantel_p <= 0.05);
    }
    println!("significant of {RUNS}: {significant:?}");
    // The central 99% of a binomial distribution with n = 400 and p = 0.05.
    assert!(
        significant.iter().all(|count| (10..=32).contains(count)),
        "{significant:?}"
    );
}

#[test]
fn a_tokens_unspaced_phones_are_not_one_phone_and_its_alternatives_are_not_glued() {
    let (folder, mut tokens) = corpus(8, 1, true);
    let sources = sources_in(folder.path());
    let mut found = |phones: &dyn Fn(usize) -> String| {
        tokens
            .iter_mut()
            .enumerate()
            .for_each(|(at, said)| said.phones = phones(at));
        run(&load(&folder, &sources, &tokens), &options(1))
    };
    let phones = |at: usize| format!("K {} T{}", ["AE", "IY", "UW"][at % 3], " S".repeat(at % 4));
    let r = |found: Isomorphy| found.spaces[0].phones.unwrap().r;
    assert_eq!(
        r(found(&|at| format!("{} / D AO G", phones(at)))),
        r(found(&phones))
    );
    let unspaced = found(&|at| phones(at).replace(' ', ""));
    assert_eq!(unspaced.details.tokens_with_unspaced_phones, 16);
    assert_eq!(r(unspaced), r(found(&|_| String::new())));
}

#[test]
fn results_depend_on_neither_threads_nor_row_order() {
    let (folder, mut tokens) = corpus(12, 5, true);
    let sources = sources_in(folder.path());
    let options = Draws {
        most_tokens: 44,
        ..options(12)
    };
    let mut results = [1, 5].map(|threads| {
        tokens.reverse();
        let sample = load(&folder, &sources, &tokens);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| run(&sample, &options))
    });
    assert_eq!(serde_json::json!(results[0]), serde_json::json!(results[1]));
    assert_eq!(results[0].details.token_pairs.take().unwrap().tokens, 44);
}
