//! Accuracy and F1: Figures 4 to 6 and Table 2.

use kuva::prelude::{BoxPlot, Plot, TickFormat};

use super::{Recognition, bar_panels, percent_bar, pooled_top, scores, set_label, top_1};
use crate::analyses::recognition::analysis::Set;
use crate::base::format;
use crate::design::Split;
use crate::report::chart::{self, space_label};
use crate::report::{Cell, Figure, Panel, Table};
use crate::score::Tally;

fn shade(colour: &str, set: Set) -> String {
    let strength = if set == Set::Train { 0.45 } else { 1.0 };
    chart::tint(colour, strength)
}

pub fn summary(results: Recognition) -> Table {
    let tops = (1..=results.top_n()).map(|n| format!("top-{n}"));
    let columns = ["space", "set"].map(String::from).into_iter().chain(tops);
    let columns = columns.chain(["weighted F1", "macro F1"].map(String::from));
    let mut table = Table::new("accuracy", "Accuracy and F1", columns);
    for &set in results.sets().iter().rev() {
        for space in results.spaces() {
            let mut row = vec![space_label(&space.name).into(), set_label(set).into()];
            let pooled = space.pooled();
            let Some(tally) = set.of(&pooled) else {
                continue;
            };
            row.extend(
                tally.top()[..results.top_n()]
                    .iter()
                    .copied()
                    .map(Cell::percent),
            );
            row.extend([tally.weighted_f1(), tally.macro_f1()].map(|f1| Cell::fixed(f1, 3)));
            table.row(row);
        }
    }
    let baseline = &results.analysis.baseline;
    let means = match results.folds() {
        1 => String::new(),
        folds => format!("Over the tokens of all {folds} folds. "),
    };
    let which = match results.analysis.set {
        Set::Train => {
            "Training rows show how well the mapping fits what it learnt from, not how it generalises."
        }
        Set::Test if results.is_mostly_seen() => {
            "Most test tokens have a form that the mapping had learnt, so they are no test of how it generalises."
        }
        Set::Test => "The test rows count: they are for tokens that the mapping had not met.",
    };
    table
        .caption(format!(
            "{means}Always guessing the commonest word of the {} tokens, “{}”, would score {}.",
            results.counted(),
            baseline.word,
            format::percent(baseline.share)
        ))
        .reading(format!(
            "{which} Top-N is the share of tokens whose own word is among the N best candidates; a \
             tie counts against it."
        ))
        .paper("Test top-1 among 2,062 words was 13.0% with word2vec (gold) and CCA, and 9.1% with FRACSS.")
}

pub fn top_n(results: Recognition) -> Figure {
    let mut numbers = Table::new("top-n", "", ["space", "set", "N", "accuracy", "SE"]);
    let mut panels = Vec::new();
    let mut legend = Vec::new();
    for (space, (label, colour)) in results.spaces().iter().zip(results.space_legend()) {
        let mut groups: Vec<_> = (1..=results.top_n())
            .map(|n| (n.to_string(), Vec::new()))
            .collect();
        for &set in results.sets() {
            legend.push((format!("{label}, {}", set_label(set)), shade(colour, set)));
            for (n, (_, bars)) in groups.iter_mut().enumerate() {
                let share = pooled_top(space, set, n);
                bars.push(percent_bar(share, shade(colour, set)));
                let keys = [label.into(), set_label(set).into(), (n + 1).into()];
                numbers.row(
                    keys.into_iter()
                        .chain([share.mean, share.se].map(Cell::percent)),
                );
            }
        }
        panels.push((label.to_owned(), groups));
    }
    Figure::new("top-n", "Top-N accuracy", bar_panels(panels, "N")).numbered(4)
        .legend(legend)
        .numbers(numbers)
        .caption(format!(
            "How often a token's own word is among the N words that correlate best with its \
             predicted vector{}.",
            results.error_bars()
        ))
        .reading(match results.evaluation.split {
            _ if results.sets().len() == 1 => "",
            Split::Stratified { .. } | Split::LeaveOneOut => "Training bars far above test bars mean that the mapping has memorised its tokens.",
            _ => "The gap between training and test bars is what does not carry over to the held-out tokens.",
        })
        .paper(
            "With CCA, top-1 was 15% on training and 13% on test tokens, and top-5 was 25% and 22%. \
             FRACSS was lower on both.",
        )
}

pub fn by_fold(results: Recognition) -> Figure {
    let (panels, numbers) = boxes(results, "accuracy-by-fold", "accuracy", top_1, true);
    Figure::new("accuracy-by-fold", "Accuracy by fold", panels).numbered(5)
        .numbers(numbers)
        .caption("Top-1 accuracy. Each point is a fold; a box spans the middle half of the folds.")
        .reading(match results.evaluation.split {
            Split::Stratified { .. } if results.analysis.unheard.tokens < results.analysis.tokens => {
                "Each panel is zoomed to its own range. Folds share their words, so the boxes \
                 understate how much another set of words would change the result."
            }
            _ => "Each panel is zoomed to its own range. The folds may differ in size.",
        })
        .paper(
            "Medians on training and test tokens: word2vec (gold) 15.05% and 12.95%, CCA 14.91% and \
             12.95%, FRACSS 10.57% and 9.12%.",
        )
}

pub fn f1_by_fold(results: Recognition) -> Figure {
    let score = Tally::weighted_f1;
    let (panels, numbers) = boxes(results, "f1-by-fold", "weighted F1", score, false);
    Figure::new("f1-by-fold", "Weighted F1 by fold", panels)
        .numbered(6)
        .numbers(numbers)
        .caption(
            "The words' F1 scores, averaged with their tokens as weights. Each point is a fold.",
        )
        .reading(
            "Unlike accuracy, F1 also penalises a word for being predicted when it was not \
             spoken. Each panel is zoomed to its own range.",
        )
        .paper("CCA was above word2vec (gold), and that above FRACSS, in every fold.")
}

/// A panel for each set, with a box for each space.
fn boxes(
    results: Recognition,
    name: &str,
    measure: &str,
    score: fn(&Tally) -> f64,
    in_percent: bool,
) -> (Vec<Panel>, Table) {
    let (scale, unit) = if in_percent {
        (100.0, " (%)")
    } else {
        (1.0, "")
    };
    let mut numbers = Table::new(name, "", ["space", "set", "fold", measure]);
    let mut panels = Vec::new();
    for &set in results.sets() {
        let mut plot = BoxPlot::new().with_width(0.55).with_strip(0.3);
        let mut low = 1.0_f64;
        let mut high = 0.0_f64;
        for space in results.spaces() {
            let label = space_label(&space.name);
            let values = scores(space, set, score);
            for (fold, &value) in values.iter().enumerate() {
                let value_cell = Cell::fixed(value, 3);
                numbers.row([
                    label.into(),
                    set_label(set).into(),
                    (&results.evaluation.fold_names[fold]).into(),
                    value_cell,
                ]);
                low = low.min(value);
                high = high.max(value);
            }
            plot = plot.with_group(
                chart::short(label),
                values.into_iter().map(|value| scale * value),
            );
        }
        let plot = plot.with_group_colors(results.space_legend().map(|(_, colour)| colour));
        let plots: Vec<Plot> = vec![plot.with_overlay_size(2.5).into()];
        // At least a percentage point is shown, so that one token's fate does not look large.
        let low = low.min(high - 0.01).max(0.0);
        let high = high.max(low + 0.01);
        let margin = 0.05 * (high - low);
        let step = chart::tick_step(scale * (high - low), 0.0);
        let decimals = (-step.log10() - 0.01).ceil().max(0.0) as usize;
        let layout = chart::layout(&plots, "space", &format!("{measure}{unit}"))
            .with_title(format!("{} tokens", set_label(set)))
            .with_y_axis_min(scale * (low - margin))
            .with_y_axis_max(scale * (high + margin))
            .with_y_tick_step(step)
            .with_y_tick_format(TickFormat::Fixed(decimals));
        panels.push(Panel::new(plots, chart::uncrowded(layout)));
    }
    (panels, numbers)
}

pub fn control(results: Recognition) -> Table {
    let columns = [
        "space",
        "set",
        "permuted accuracy",
        "reduction in accuracy",
        "permuted F1",
        "reduction in F1",
    ];
    let mut table = Table::new("control", "Table 2. The permuted control", columns);
    for &set in results.sets().iter().rev() {
        for space in results.spaces() {
            let reduction = results.analysis.spaces[&space.name]
                .control_reduction
                .get(set);
            let Some((permuted, reduction)) = set.of(&space.control).zip(reduction) else {
                continue;
            };
            let values = [
                top_1(permuted),
                reduction.accuracy,
                permuted.weighted_f1(),
                reduction.weighted_f1,
            ];
            let keys = [space_label(&space.name).into(), set_label(set).into()];
            table.row(keys.into_iter().chain(values.map(|x| Cell::fixed(x, 3))));
        }
    }
    let fit = if results.folds() > 1 {
        "first fold"
    } else {
        "mapping"
    };
    let scored = results
        .analysis
        .set
        .of(&results.spaces()[0].control)
        .map_or(0, Tally::tokens) as usize;
    let sampled = matches!(results.evaluation.split, Split::None | Split::LeaveOneOut);
    let part = if sampled && scored < results.evaluation.fold_of.len() {
        format!(
            " The control is scored on a random {}.",
            format::counted(scored, "token")
        )
    } else {
        String::new()
    };
    table
        .caption(format!(
            "What the {fit} loses in top-1 accuracy and weighted F1 when the word labels are \
             permuted among the tokens and it is fitted again.{part}"
        ))
        .reading(
            "The reduction is the part of the score that is owed to a real link between form and \
             word. What a permuted mapping scores on its training tokens is memory.",
        )
        .paper(
            "On training and test tokens, accuracy fell by 0.135 and 0.126 with CCA and by 0.091 and \
             0.088 with FRACSS; F1 fell by 0.093 and 0.088, and by 0.074 and 0.073.",
        )
}
