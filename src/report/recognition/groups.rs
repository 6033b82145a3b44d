//! Singulars and plurals with and without each other: Table 1 and Figure 7.

use super::{Recognition, bar_panels, percent_bar, set_label};
use crate::recognition::analysis::{Group, OverFolds};
use crate::report::chart::{space_colour, space_label};
use crate::report::{Cell, Figure, Table, format};

/// A group's name in full, and as the paper shortens it.
fn names(group: Group) -> (&'static str, &'static str) {
    match group {
        Group::SingularWithPlural => ("singular with plural", "sg w/ pl"),
        Group::SingularWithoutPlural => ("singular without plural", "sg w/o pl"),
        Group::PluralWithSingular => ("plural with singular", "pl w/ sg"),
        Group::PluralWithoutSingular => ("plural without singular", "pl w/o sg"),
    }
}

pub fn sizes(results: Recognition) -> Table {
    let columns = ["set", "group", "words", "mean tokens", "SD"];
    let mut table = Table::new("groups", "Table 1. Words and tokens by group", columns);
    let rounded = |x: f64| Cell::number(x, format::count(x.round() as usize));
    let mut row = |set: &str, group: &str, words: f64, tokens: OverFolds| {
        let sd = Cell::fixed(tokens.sd, 2);
        table.row([
            set.into(),
            group.into(),
            rounded(words),
            rounded(tokens.mean),
            sd,
        ]);
    };
    let groups = &results.analysis.groups;
    let folds = &results.spaces()[0].folds;
    let held_out = || folds.iter().map(|fold| fold.test.tokens() as f64);
    let all: f64 = held_out().sum();

    let words = groups.values().map(|size| size.train_words.mean).sum();
    row(
        "training",
        "all",
        words,
        held_out().map(|n| all - n).collect(),
    );
    for (&group, size) in groups {
        row(
            "training",
            names(group).0,
            size.train_words.mean,
            size.train_tokens,
        );
    }
    let words = groups.values().map(|size| size.test_words.mean).sum();
    row("test", "all", words, held_out().collect());
    for (&group, size) in groups {
        row(
            "test",
            names(group).0,
            size.test_words.mean,
            size.test_tokens,
        );
    }
    table
        .caption("Words and tokens in a fold, as means over the folds, with the tokens' standard deviation.")
        .reading("A singular is “with plural” if the plural of its lemma is among the training tokens.")
        .paper(
            "2,062 words and 750,816 tokens: 475 singulars with a plural and 979 without, 499 \
             plurals with a singular and 109 without.",
        )
}

pub fn accuracy(results: Recognition) -> Figure {
    let columns = ["space", "set", "group", "accuracy", "SE"];
    let mut numbers = Table::new("accuracy-by-group", "", columns);
    let mut panels = Vec::new();
    for &set in results.sets() {
        let mut groups = Vec::new();
        for &group in results.analysis.groups.keys() {
            let (name, short) = names(group);
            let mut bars = Vec::new();
            for (space, analysis) in &results.analysis.spaces {
                if let Some(&share) = analysis.group_accuracy[&group].get(set) {
                    bars.push(percent_bar(share, space_colour(space).into()));
                    let keys = [space_label(space), set_label(set), name].map(Cell::from);
                    numbers.row(
                        keys.into_iter()
                            .chain([share.mean, share.se].map(Cell::percent)),
                    );
                }
            }
            groups.push((short.to_owned(), bars));
        }
        panels.push((format!("{} tokens", set_label(set)), groups));
    }
    let panels = bar_panels(panels, "group");
    Figure::new("accuracy-by-group", "Figure 7. Accuracy by group", panels)
        .legend(results.space_legend())
        .numbers(numbers)
        .caption(
            "Top-1 accuracy within the groups of Table 1, with one standard error over the folds. \
             sg is singular, pl plural, w/ with and w/o without.",
        )
        .reading(
            "Higher bars “with” than “without” suggest that hearing both numbers helps, but the \
             groups also differ in how frequent their words are.",
        )
        .paper(
            "Singulars with a plural did best, then plurals with a singular. Words without their \
             other number were far behind.",
        )
}
