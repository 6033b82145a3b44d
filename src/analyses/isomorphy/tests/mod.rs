//! Isomorphy against recorded values, and on corpora with and without a planted link.

mod naive;

use crate::analyses::isomorphy::phones::edit_distance;
use crate::analyses::isomorphy::significance::pearson_p;
use crate::analyses::isomorphy::{Draws, Isomorphy, analyse};
use crate::backend::cpu::Cpu;
use crate::base::progress::Silent;
use crate::base::random::key;
use crate::design::sample::Sample;
use crate::meanings::Sources;
use crate::store::Store;
use proptest::prelude::*;
use tempfile::TempDir;

use crate::testing;
use crate::testing::linked::{Said, corpus, write_store};
use crate::testing::meanings::{sources, sources_in};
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

#[track_caller]
fn assert_near(found: f64, exact: f64, tolerance: f64) {
    assert!((found - exact).abs() <= tolerance, "{found} is not {exact}");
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
