//! The paper's figures, on its own data.

use crate::analyses::voicing::dictionary::Dictionary;
use crate::analyses::voicing::experiments::{Design, run};
use crate::analyses::voicing::items::{Items, Kind};
use crate::base::progress::Silent;

use super::read_items;
use crate::testing::data;

fn items(as_published: bool) -> Items {
    let [nouns, wugs] =
        ["english", "wug"].map(|name| data(&format!("voicing/stress_{name}_voicing_ratings.tsv")));
    let dictionary = Dictionary::read(&data("voicing/cmudict-0.7b-ipa.tsv")).unwrap();
    read_items([&nouns, &wugs], &dictionary, as_published)
}

/// Rated nouns, wugs, and the dictionary's nouns with a voiceless and a voiced plural.
fn counts(items: &Items) -> [usize; 4] {
    let extra = |rating| {
        items
            .of(Kind::Dictionary)
            .iter()
            .filter(|&&item| items.all[item].rating == rating)
            .count()
    };
    [
        items.of(Kind::Noun).len(),
        items.of(Kind::Wug).len(),
        extra(1.0),
        extra(7.0),
    ]
}

#[test]
#[ignore = "needs the reference data"]
fn without_pretraining_the_errors_are_within_six_hundredths_of_the_papers() {
    let items = items(true);
    assert_eq!(counts(&items), [103, 132, 78, 0]);
    let options = Design {
        pretraining: vec![false],
        runs: 250,
        ..Design::default()
    };
    let mut compared = 0;
    for one in run(&items, &[], &options, &Silent).unwrap().conditions {
        let name = one.condition.name();
        let gap = one.baseline_rmse - one.condition.published_baseline_rmse();
        assert!(gap.abs() < 0.06, "the baseline of {name} is off by {gap}");
        if let Some(published) = one.condition.published_rmse() {
            assert!(
                (one.rmse - published).abs() < 0.06,
                "{name} has {}",
                one.rmse
            );
            compared += 1;
        }
    }
    assert_eq!(compared, 8);
}

#[test]
#[ignore = "needs the reference data"]
fn the_default_has_all_nouns_and_the_voiced_plurals() {
    // Two of the 78 sound like `cough` and `roof`, which are now among the rated nouns.
    assert_eq!(counts(&items(false)), [116, 132, 76, 22]);
}
