//! The report's opening, on ratings in which the truth is planted and on ratings that are noise.

use crate::analyses::voicing::estimate::Estimate;
use crate::analyses::voicing::experiments::{Design, run};
use crate::analyses::voicing::items::{Item, Items, Kind};
use crate::analyses::voicing::ratings::Shape;
use crate::base::progress::Silent;
use crate::base::random::stream;
use crate::report::voicing::findings;
use rand::RngExt;

use super::experiments::options;
use super::{assert_close, toy_items};

/// How the findings begin or go on that claim something.
const CLAIMS: [&str; 4] = [
    "a network predicts the ratings of held-out nouns",
    "a network predicts the ratings of held-out wugs",
    "People favour",
    " of 2 networks favour",
];

/// The opening for the toy words, with ratings that are `effect` plus noise.
fn opening(mut items: Items, effect: impl Fn(&Item) -> f64, seed: u64) -> Vec<String> {
    let mut random = stream(seed, "test ratings", "");
    for item in &mut items.all {
        item.rating = 3.0 + effect(item) + random.random_range(-1.0..1.0);
    }
    let options = Design {
        pretraining: vec![false],
        seed,
        ..options(12)
    };
    findings(&items, &run(&items, &[], &options, &Silent).unwrap())
}

fn claims(opening: &[String]) -> [bool; 4] {
    CLAIMS.map(|claim| opening.iter().any(|finding| finding.contains(claim)))
}

fn if_monosyllable(item: &Item) -> f64 {
    2.5 * f64::from(item.shape == Some(Shape::Monosyllable))
}

#[test]
fn planted_effects_are_claimed() {
    let (items, _) = toy_items(false);
    let everywhere = opening(items.clone(), if_monosyllable, 1);
    assert_eq!(everywhere.len(), 5);
    assert_eq!(
        claims(&everywhere),
        [true, true, false, false],
        "{everywhere:#?}"
    );
    let in_nouns = |item: &Item| if_monosyllable(item) * f64::from(item.kind != Kind::Wug);
    let surfeit = opening(items, in_nouns, 1);
    assert_eq!(claims(&surfeit), [true, false, true, true], "{surfeit:#?}");
}

#[test]
fn noise_is_seldom_claimed() {
    let (items, _) = toy_items(false);
    let all = (0..20).map(|seed| claims(&opening(items.clone(), |_| 0.0, seed)));
    let made = all.flatten().filter(|&claim| claim).count();
    assert!(made <= 4, "{made} of 80");
}

#[test]
fn a_gain_at_the_best_test_epoch_is_never_claimed() {
    let opening = opening(toy_items(true).0, if_monosyllable, 1);
    assert_eq!(claims(&opening)[..2], [false; 2]);
    assert!(opening[0].contains("no evidence"));
}

#[test]
fn intervals_are_welchs() {
    let mean = |values: &[f64]| Estimate::mean(values).unwrap();
    let difference = mean(&[5.1, 6.2, 4.4, 6.9, 5.5]).less(mean(&[3.0, 5.8, 1.9]));
    // SciPy's `ttest_ind(equal_var=False).confidence_interval` at 0.95, and at 0.9875.
    assert_close(&difference.interval(1), &[-2.29062, 6.39729], 1e-4);
    assert_close(&difference.interval(4), &[-5.78041, 9.88707], 1e-4);
}
