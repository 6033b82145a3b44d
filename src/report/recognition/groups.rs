//! Base and inflected forms with and without each other: Table 1 and Figure 7.

use super::{BarGroups, Recognition, bar_panels, percent_bar, set_label};
use crate::analyses::recognition::analysis::{Group, GroupSize, OverFolds, Set};
use crate::base::format;
use crate::meanings::Terms;
use crate::report::{Cell, Figure, Section, Table, chart, on_number};

/// With more values than this, Figure 7 is a table.
const MOST_DRAWN: usize = 12;

pub fn sizes(results: Recognition) -> Table {
    let inflection = results.inflection();
    let Terms {
        base, inflected, ..
    } = inflection.terms();
    let columns = ["set", "group", "words", "mean tokens", "SD"];
    let mut table = Table::new("groups", "Table 1. Words and tokens by group", columns);
    let rounded = |x: f64| Cell::number(x, format::count(x.round() as usize));
    let mut row = |set: Set, group: String, (words, tokens): (f64, OverFolds)| {
        let sd = Cell::fixed(tokens.sd, 2);
        table.row([
            set_label(set).into(),
            group.into(),
            rounded(words),
            rounded(tokens.mean),
            sd,
        ]);
    };
    let groups = || results.analysis.groups.values();
    let all = results.evaluation.fold_of.len() as u32;
    for set in [Set::Train, Set::Test] {
        let size = |size: &GroupSize| match set {
            Set::Train => (size.train_words.mean, size.train_tokens),
            Set::Test => (size.test_words.mean, size.test_tokens),
        };
        let held_out = results.spaces()[0]
            .folds
            .iter()
            .map(|fold| fold.test.tokens() as u32);
        let tokens: OverFolds = held_out
            .map(|test| match set {
                Set::Train => f64::from(results.evaluation.split.trained_on(all, test)),
                Set::Test => f64::from(test),
            })
            .collect();
        if tokens.mean > 0.0 {
            row(
                set,
                "all".into(),
                (groups().map(|group| size(group).0).sum(), tokens),
            );
        }
        for group in groups().filter(|group| size(group).0 > 0.0) {
            row(set, group.group.name(&inflection).join(" "), size(group));
        }
    }
    let caption = match results.folds() {
        1 => "Words and tokens.",
        _ => {
            "Words and tokens in a fold, as means over the folds, with the tokens' standard deviation."
        }
    };
    table
        .caption(caption)
        .reading(format!(
            "{} is “with {}” if {} of its lemma is among the training tokens.",
            format::capitalised(&format::one(&base)),
            inflection.sides()[1],
            format::one(&inflected)
        ))
        .paper(on_number(
            &inflection,
            "2,062 words and 750,816 tokens: 475 singulars with a plural and 979 without, 499 \
             plurals with a singular and 109 without.",
        ))
}

pub fn accuracy(section: &mut Section, results: Recognition) {
    const TITLE: &str = "Accuracy by group";
    let inflection = results.inflection();
    let Terms {
        feature,
        base,
        inflected,
        ..
    } = inflection.terms();
    let columns = ["space", "set", "group", "accuracy", "SE"];
    let mut numbers = Table::new("accuracy-by-group", format!("Figure 7. {TITLE}"), columns);
    let mut panels = indexmap::IndexMap::<String, BarGroups>::new();
    for &set in results.sets() {
        for (key, GroupSize { group, .. }) in &results.analysis.groups {
            let mut bars = Vec::new();
            for (analysis, (space, colour)) in
                results.analysis.spaces.values().zip(results.space_legend())
            {
                if let Some(&share) = analysis.group_accuracy[key]
                    .get(set)
                    .filter(|share| share.mean.is_finite())
                {
                    bars.push(percent_bar(share, colour.into()));
                    let keys =
                        [space, set_label(set), &group.name(&inflection).join(" ")].map(Cell::from);
                    numbers.row(
                        keys.into_iter()
                            .chain([share.mean, share.se].map(Cell::percent)),
                    );
                }
            }
            if !bars.is_empty() {
                let (panel, label) = place(results, set, *group);
                panels.entry(panel).or_default().push((label, bars));
            }
        }
    }
    let caption = format!(
        "Top-1 accuracy within the groups of Table 1{}.",
        results.error_bars()
    );
    if inflection.values.len() > MOST_DRAWN {
        return section.table(numbers.caption(caption));
    }
    let (axis, key) = if inflection.is_number() {
        (
            "group",
            "sg is singular, pl plural, w/ with and w/o without.".into(),
        )
    } else {
        (
            feature.as_str(),
            format!(
                "The partner of {} is any {inflected} of its lemma, and the other way round.",
                format::one(&base)
            ),
        )
    };
    let figure = Figure::new(
        "accuracy-by-group",
        TITLE,
        bar_panels(panels.into_iter().collect(), axis),
    )
    .numbered(7)
    .legend(results.space_legend())
    .numbers(numbers)
    .caption(format!("{caption} {key}"))
    .reading(
        "Higher bars “with” than “without” suggest that learning a lemma's other forms helps, but \
             the groups may also differ in how frequent their words are.",
    )
    .paper(on_number(
        &inflection,
        "Singulars with a plural did best, then plurals with a singular. Words without their \
             other number were far behind.",
    ));
    section.figure(figure);
}

/// The title of a group's panel, and its label there. Only the paper's labels fit one panel.
fn place(results: Recognition, set: Set, group: Group) -> (String, String) {
    let inflection = results.inflection();
    let set = set_label(set);
    let value = &inflection.values[group.value];
    if inflection.is_number() {
        let with = if group.partnered { "w/" } else { "w/o" };
        return (
            format!("{set} tokens"),
            format!("{value} {with} {}", inflection.values[1 - group.value]),
        );
    }
    (
        format!("{set} tokens, {} a partner", group.name(&inflection)[1]),
        chart::short(value),
    )
}
