//! The analyses of a cross-validation and their report, on outcomes made up token by token.

use crate::analyses::recognition::CrossValidation;
use crate::analyses::recognition::analysis::{Analysis, MOST_RESAMPLED, Measure, ProportionTest};
use crate::base::random;
use crate::design::Split;
use crate::design::overlap::Overlap;
use crate::design::sample::Spoken;
use crate::learn::ridge::ChosenRidge;
use crate::meanings::{Inflection, Meanings, Word};
use crate::report::Report;
use crate::report::recognition::{self, Recognition};
use crate::score::{FoldOutcome, Prediction, SpaceOutcome, Tally};
use rand::RngExt;

use crate::testing::{page, written};

/// Word 2l is the singular of lemma l, and word 2l + 1 its plural.
fn pairs(lemmas: usize) -> Vec<Word> {
    let word = |w: usize| Word {
        word: format!("w{:05}{}", w / 2, ["", "s"][w % 2]),
        lemma: format!("w{:05}", w / 2),
        value: Some((w % 2) as u8),
        ..Word::plain("")
    };
    (0..2 * lemmas).map(word).collect()
}

struct Study {
    meanings: Meanings,
    tokens: Vec<Spoken>,
    evaluation: CrossValidation,
}

impl Study {
    /// A word's token i is in fold i % `folds`, and `guess(space, word, i)` is predicted for it
    /// in every fold. The control always predicts word 0.
    fn new(
        words: Vec<Word>,
        frequency: impl Fn(usize) -> usize,
        folds: usize,
        mut guess: impl FnMut(&str, usize, usize) -> usize,
    ) -> Self {
        let spoken = (0..words.len()).flat_map(|w| (0..frequency(w)).map(move |i| (w, i)));
        let spoken: Vec<(usize, usize)> = spoken.collect();
        let mut meanings = Meanings {
            words,
            columns: Vec::new(),
            spaces: Vec::new(),
            summary: Default::default(),
            paradigms: None,
        };
        meanings.summary.inflection = meanings.words[0].value.map(|_| Inflection::default());
        let grammar = meanings.grammar();
        let outcome = |guesses: &[usize], fold: usize| {
            let mut sets = [(); 2].map(|()| Tally::new(&grammar));
            for (&(w, i), &guess) in spoken.iter().zip(guesses) {
                let prediction = Prediction {
                    predicted: Some(guess as u32),
                    rank: if guess == w { 1 } else { 9 },
                    ..Prediction::default()
                };
                sets[usize::from(i % folds == fold)].add(w as u32, &prediction, &grammar);
            }
            let [train, test] = sets;
            FoldOutcome {
                train: Some(train),
                test,
            }
        };
        let space = |name: &&str| {
            let guesses: Vec<usize> = spoken.iter().map(|&(w, i)| guess(name, w, i)).collect();
            let predict = |&guess: &usize| Prediction {
                predicted: Some(guess as u32),
                ..Prediction::default()
            };
            SpaceOutcome {
                name: name.to_string(),
                folds: (0..folds).map(|fold| outcome(&guesses, fold)).collect(),
                control: outcome(&vec![0; spoken.len()], 0),
                held_out: guesses.iter().map(predict).collect(),
                centred: None,
                measures: Vec::new(),
                shared_vectors: Vec::new(),
            }
        };
        let spaces = if meanings.inflection().is_some() {
            3
        } else {
            1
        };
        let evaluation = CrossValidation {
            copies: 0,
            split: Split::Stratified { folds },
            overlap: Overlap {
                word: vec![true; spoken.len()],
                ..Default::default()
            },
            shares_training: false,
            likeness: None,
            gradual: None,
            context: None,
            fold_names: (1..=folds).map(|fold| fold.to_string()).collect(),
            ridges: vec![
                ChosenRidge {
                    ridge: 300.0,
                    curve: Vec::new()
                };
                folds
            ],
            fold_of: spoken.iter().map(|(_, i)| (i % folds) as u32).collect(),
            spaces: ["gold", "cca", "fracss"][..spaces]
                .iter()
                .map(space)
                .collect(),
        };
        let token = |(row, &(word, _)): (u32, &(usize, usize))| Spoken {
            row,
            word: word as u32,
        };
        let tokens = (0..).zip(&spoken).map(token).collect();
        Self {
            meanings,
            tokens,
            evaluation,
        }
    }

    fn analysis(&self) -> Analysis {
        Analysis::new(
            &self.meanings,
            &self.tokens,
            &self.evaluation,
            1,
            &crate::backend::cpu::Cpu::default(),
            &crate::base::progress::Silent,
        )
        .unwrap()
    }

    fn page(&self) -> String {
        let results = Recognition {
            meanings: &self.meanings,
            evaluation: &self.evaluation,
            analysis: &self.analysis(),
            centred: false,
            new_speakers: None,
        };
        let mut report = Report::new("");
        recognition::add(&mut report, results);
        let page = page(written(&report).path());
        assert!(!page.contains("NaN"));
        page
    }
}

fn close(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not {expected}"
    );
}

/// Expected: SciPy's `chi2_contingency(correction=False)` and `norm.interval`.
#[test]
fn the_chi_squared_test_matches_scipy() {
    let cases = [
        (
            [81, 50],
            100,
            [
                21.26341409447948,
                4.002991884345965e-6,
                0.185438159226898,
                0.434561840773101,
            ],
        ),
        (
            [30, 36],
            60,
            [
                1.212121212121212,
                0.2709124278027978,
                -0.277121183663432,
                0.077121183663432,
            ],
        ),
        (
            [546_000, 338_000],
            675_733,
            [
                141491.22289107658,
                0.0,
                0.306296285678327,
                0.309331484461654,
            ],
        ),
        ([9, 9], 9, [0.0, 1.0, 0.0, 0.0]),
    ];
    for (successes, trials, expected) in cases {
        let test = ProportionTest::new(successes, trials);
        let found = [test.chi_squared, test.p, test.interval[0], test.interval[1]];
        for (found, expected) in found.into_iter().zip(expected) {
            close(found, expected, 1e-9 * f64::abs(expected));
        }
    }
}

/// Expected: SciPy's paired percentile `bootstrap` with 200,000 resamples. Its standard error is
/// 0.016, so a percentile of our 2,000 has one of 0.001.
#[test]
fn the_bootstrap_matches_scipy() {
    let study = Study::new(
        pairs(40),
        |w| 20 + 4 * (w / 2 % 5),
        2,
        |space, w, i| {
            let right = if space == "cca" {
                7 * (w / 2) % 17
            } else {
                5 * (w / 2) % 13
            };
            if w % 2 == 0 && i < right {
                w
            } else {
                (w + 2) % 80
            }
        },
    );
    let found = &study.analysis().differences[0];
    assert_eq!(
        (found.measure, &found.spaces),
        (Measure::Accuracy, &["cca", "fracss"].map(String::from))
    );
    close(found.difference, 0.033482142857142856, 1e-12);
    close(found.interval[0], 0.00093, 0.003);
    close(found.interval[1], 0.06449, 0.003);
}

/// For lemmas of equal size the bootstrap tends to the mean ± 1.96 SD/√n.
#[test]
fn the_interval_of_many_lemmas_continues_that_of_fewer() {
    for lemmas in [MOST_RESAMPLED, MOST_RESAMPLED + 4] {
        // CCA loses both words of every fourth lemma.
        let guess =
            |space: &str, w: usize, _| w ^ usize::from(space == "cca" && (w / 2).is_multiple_of(4));
        let [low, high] = Study::new(pairs(lemmas), |_| 2, 2, guess)
            .analysis()
            .differences[0]
            .interval;
        let margin = 1.96 * (0.25 * 0.75 / lemmas as f64).sqrt();
        close(low, -0.25 - margin, 0.1 * margin);
        close(high, -0.25 + margin, 0.1 * margin);
    }
}

#[test]
fn words_that_differ_by_chance_fool_the_chi_squared_test_and_not_the_bootstrap() {
    let mut by_bootstrap = 0;
    let mut by_chi_squared = 0;
    for seed in 0..100 {
        let study = Study::new(
            pairs(40),
            |_| 20,
            2,
            |space, w, _| w ^ (random::key(seed, space, w.to_le_bytes()) % 2) as usize,
        );
        let analysis = study.analysis();
        let on_number = analysis
            .differences
            .iter()
            .find(|d| d.measure == Measure::NumberMatch);
        by_bootstrap += u32::from(on_number.unwrap().is_clear());
        by_chi_squared += u32::from(analysis.match_test.value.unwrap().test.unwrap().p < 0.05);
    }
    assert!((1..=12).contains(&by_bootstrap), "{by_bootstrap}");
    assert!(by_chi_squared > 45, "{by_chi_squared}");
}

#[test]
fn differences_are_those_of_all_tokens_of_uneven_folds() {
    let mut generator = random::stream(1, "test", "");
    let study = Study::new(
        pairs(6),
        |w| 4 + w % 2,
        3,
        |_, _, _| generator.random_range(0..12),
    );
    for d in study.analysis().differences {
        let score: fn(&Tally) -> f64 = match d.measure {
            Measure::Accuracy => |tally| tally.top()[0],
            Measure::WeightedF1 => Tally::weighted_f1,
            _ => continue,
        };
        let [first, second] = d.spaces.map(|name| {
            let space = study
                .evaluation
                .spaces
                .iter()
                .find(|s| s.name == name)
                .unwrap();
            score(&space.pooled().test)
        });
        close(d.difference, first - second, 1e-12);
    }
}

/// A pair, a singular alone and a plural alone, with 8, 4, 2 and 2 tokens in two folds.
fn four_words() -> Study {
    let mut words = pairs(3);
    words.drain(3..5);
    let guesses: [&[usize]; 4] = [&[0, 0, 0, 0, 0, 1, 3, 3], &[1, 0, 0, 0], &[2, 2], &[1, 2]];
    Study::new(words, |w| guesses[w].len(), 2, |_, w, i| guesses[w][i])
}

#[test]
fn groups_confusions_and_control_match_a_count_by_hand() {
    let analysis = four_words().analysis();
    assert_eq!(
        (&*analysis.baseline.word, analysis.baseline.share),
        ("w00000", 0.5)
    );
    assert_eq!((analysis.lemmas, analysis.inflected.value), (3, 2));
    let sizes = analysis.groups.values().map(|size| size.test_tokens.mean);
    assert_eq!(sizes.collect::<Vec<_>>(), [4.0, 1.0, 2.0, 1.0]);
    let gold = &analysis.spaces["gold"];
    let accuracy = gold
        .group_accuracy
        .values()
        .map(|by_set| by_set.test.unwrap().mean);
    assert_eq!(accuracy.collect::<Vec<_>>(), [0.625, 1.0, 0.25, 0.0]);
    close(
        gold.group_accuracy["singular_with_plural"].test.unwrap().se,
        0.125,
        1e-12,
    );

    let confusions = gold.confusions.as_ref().unwrap();
    let [train, test] = [&confusions.train, &confusions.test].map(|set| set.as_ref().unwrap());
    assert_eq!(test.counts, [[[7, 1], [0, 2]], [[3, 1], [1, 1]]]);
    assert_eq!(train.counts, [[[3, 1], [0, 1]], [[2, 0], [1, 0]]]);
    assert_eq!(test.matches(), 9);
    let first = &gold.commonest_confusions[0];
    assert_eq!(
        (&*first.word, &*first.predicted, first.tokens, first.share),
        ("w00000s", "w00000", 3, 0.75)
    );
    assert_eq!(gold.commonest_confusions.len(), 5);
    // 5 of 8 right, against the control's 4. F1: (4·3/4 + 2·1/2 + 1)/8 against (4·2/3)/8.
    close(
        gold.control_reduction.test.unwrap().accuracy,
        1.0 / 8.0,
        1e-12,
    );
    close(
        gold.control_reduction.test.unwrap().weighted_f1,
        5.0 / 8.0 - 1.0 / 3.0,
        1e-12,
    );
}

#[test]
fn a_singular_is_without_its_plural_in_the_fold_that_holds_out_all_of_the_plural() {
    let analysis = Study::new(pairs(1), |w| [4, 1][w], 2, |_, w, _| w).analysis();
    for group in ["singular_with_plural", "singular_without_plural"] {
        assert_eq!(analysis.groups[group].test_words.mean, 0.5);
        assert_eq!(
            analysis.spaces["gold"].group_accuracy[group]
                .test
                .unwrap()
                .mean,
            1.0
        );
    }
}

#[test]
fn a_lead_in_accuracy_is_described_and_names_no_theory() {
    let guess = |space: &str, w: usize, i| w ^ usize::from(space == "fracss" && i < 3);
    let page = Study::new(pairs(12), |_| 10, 2, guess).page();
    assert!(page.contains("CCA minus FRACSS</td><td class=\"number\">0.300"));
    assert!(page.contains("no verdict on the theories") && !page.contains("better than FRACSS"));
    let page = four_words().page();
    assert!(page.contains("top-3") && !page.contains("top-4"));
}

#[test]
fn always_answering_one_singular_earns_nothing() {
    let study = Study::new(pairs(20), |w| [18, 2][w % 2], 2, |_, _, _| 0);
    let analysis = study.analysis();
    let merits = &analysis.spaces["cca"].merits;
    assert_eq!(
        analysis.match_baseline.map(|it| [it.plain, it.balanced]),
        Some([0.9, 0.5])
    );
    assert_eq!(merits.balanced_match.unwrap().interval, [0.5, 0.5]);
    assert_eq!(merits.inflected_top1.unwrap().value, 0.0);
    assert_eq!(
        (
            analysis.inflected_tested.words,
            analysis.inflected_tested.tokens
        ),
        (20, 40)
    );
    assert!(!merits.beats_control);
    let bands = merits
        .by_frequency
        .iter()
        .map(|band| (band.frequencies, band.tokens, band.top1));
    assert!(bands.eq([([2, 2], 40, 0.0), ([18, 18], 360, 0.05)]));
    let page = study.page();
    assert!(
        page.contains("“w00000”, was the answer for 100.0%") && page.contains("not clearly above")
    );
}

#[test]
fn the_report_says_what_is_missing_and_which_words_share_a_vector() {
    let mut words = pairs(2);
    words.iter_mut().for_each(|word| word.value = None);
    let mut study = Study::new(words, |_| 4, 2, |_, w, _| w);
    let gold = &mut study.evaluation.spaces[0];
    gold.shared_vectors = vec![vec![0, 2]];
    for outcome in gold.folds.iter_mut().chain([&mut gold.control]) {
        outcome.train = None;
    }
    let page = study.page();
    assert!(page.contains("<code>--lexicon</code>") && page.contains("--test-only"));
    assert!(page.contains("can never be recognised: “w00000” and “w00001”."));
    assert!(page.contains("figure-top-n") && !page.contains("figure-number-confusions"));
    assert!(!page.contains("<td>training"));
}
