//! The surfeit effect: ratings by prosodic shape, for real nouns beside wugs.

use crate::analyses::voicing::design::{Experiment, Factors};
use crate::analyses::voicing::estimate::Estimate;
use crate::analyses::voicing::items::{Items, Kind};
use crate::analyses::voicing::ratings::{Shape, VOICED, VOICELESS};
use crate::analyses::voicing::results::{Outcome, Results, ShapeMeans};
use crate::report::chart::{self, Bar, CATEGORIES, GREY};
use crate::report::{Cell, Figure, Panel, Report, Section, Table};

/// The section.
pub fn add(report: &mut Report, items: &Items, results: &Results) {
    let mut section = Section::new("The surfeit effect");
    section.text("In the English lexicon, monosyllables voice their plurals more than longer nouns do. Becker, Nevins and Levine found that speakers do not extend this to wugs, where monosyllables voice no more than iambs. A model that merely follows the lexicon should extend it.");
    let panels = [(Kind::Noun, false), (Kind::Wug, false), (Kind::Wug, true)]
        .map(|(kind, wugs_in_training)| first_with_shapes(results, kind, wugs_in_training));
    let complete = panels[0].is_some() && panels[1].is_some();
    let shown: Vec<Vec<&Outcome>> = panels.into_iter().flatten().collect();
    if !complete {
        section.supply("To see real nouns beside wugs, give both tables a shape column (mono, iamb, trochee) or a shape_group column (P, _P, P_), and run an experiment on each, such as 1a and 2.");
    }
    if !shown.is_empty() {
        let mut networks: Vec<Factors> = shown
            .iter()
            .flatten()
            .map(|one| one.condition.network)
            .collect();
        networks.sort();
        networks.dedup();
        let models = networks
            .into_iter()
            .map(|network| (model(network), colour(network)));
        let figure = Figure::new(
            "surfeit-effect",
            "Voicing ratings by shape",
            shown.iter().map(|outcomes| panel(outcomes)).collect(),
        );
        section.figure(
            figure
                .legend(std::iter::once(("people".into(), GREY)).chain(models))
                .caption("Mean rating, with its standard error over words. A model's rating of a word is the mean over the runs that held the word out.")
                .reading("A model has the surfeit effect if, like people, it puts monosyllables above iambs among real nouns but not among wugs.")
                .numbers(means(results)),
        );
        section.table(contrasts(items, &shown));
    }
    report.add(section);
}

/// The conditions of the first experiment that tests words of this kind, if they have shapes.
pub fn first_with_shapes(
    results: &Results,
    kind: Kind,
    wugs_in_training: bool,
) -> Option<Vec<&Outcome>> {
    let fits = |one: &&Outcome| {
        !one.shapes.is_empty() && one.condition.wugs_in_training == wugs_in_training
    };
    let experiments = Experiment::ALL
        .into_iter()
        .filter(|experiment| experiment.tests() == kind);
    experiments
        .map(|experiment| results.of(experiment).filter(fits).collect::<Vec<_>>())
        .find(|outcomes| !outcomes.is_empty())
}

fn model(network: Factors) -> String {
    format!("{} model", network.name())
}

fn colour(network: Factors) -> &'static str {
    CATEGORIES[[[4, 0], [3, 1]][usize::from(network.pretraining)][usize::from(network.stress)]]
}

fn words(outcome: &Outcome) -> String {
    let experiment = outcome.condition.experiment;
    let kind = match experiment.tests() {
        Kind::Noun => "Real nouns",
        _ if outcome.condition.wugs_in_training => "Wugs, after training on wugs",
        _ => "Wugs",
    };
    format!("{kind} ({})", experiment.name())
}

fn of(outcome: &Outcome, shape: Shape) -> Option<&ShapeMeans> {
    outcome.shapes.iter().find(|means| means.shape == shape)
}

fn panel(outcomes: &[&Outcome]) -> Panel {
    let bar = |value: f64, error: f64, colour: &str| Bar {
        value,
        error: Some(error),
        colour: colour.into(),
    };
    let group = |people: &ShapeMeans| {
        let models = outcomes.iter().filter_map(|one| {
            of(one, people.shape).map(|means| {
                bar(
                    means.model,
                    means.model_standard_error,
                    colour(one.condition.network),
                )
            })
        });
        let bars =
            std::iter::once(bar(people.human, people.human_standard_error, GREY)).chain(models);
        (people.shape.name().to_owned(), bars.collect())
    };
    let plots = chart::bars(outcomes[0].shapes.iter().map(group));
    let layout = chart::layout(
        &plots,
        "",
        &format!("Rating ({VOICELESS} voiceless, {VOICED} voiced)"),
    );
    Panel::new(
        plots,
        layout
            .with_title(words(outcomes[0]))
            .with_y_axis_min(0.0)
            .with_y_axis_max(VOICED)
            .with_y_tick_step(1.0),
    )
}

fn means(results: &Results) -> Table {
    let columns = [
        "Condition",
        "Tested on",
        "Shape",
        "Words",
        "People",
        "People's standard error",
        "Model",
        "Model's standard error",
    ];
    let mut table = Table::new(
        "surfeit-effect",
        "Ratings by shape in every condition",
        columns,
    );
    for one in &results.conditions {
        for means in &one.shapes {
            let labels = [
                one.condition.name().into(),
                one.condition.experiment.tests().name().into(),
                means.shape.name().into(),
                means.words.into(),
            ];
            let numbers = [
                means.human,
                means.human_standard_error,
                means.model,
                means.model_standard_error,
            ];
            table.row(
                labels
                    .into_iter()
                    .chain(numbers.map(|number| Cell::fixed(number, 2))),
            );
        }
    }
    table
}

/// Monosyllables less iambs among a condition's test words, in what `rating` makes of people's
/// rating and the model's. It needs two words of each shape.
pub fn shape_contrast(
    items: &Items,
    outcome: &Outcome,
    rating: fn(f64, f64) -> f64,
) -> Option<Estimate> {
    let mean = |shape| {
        let words = outcome
            .predictions
            .iter()
            .map(|one| (&items.all[one.item], one.predicted));
        let words = words.filter(|(item, _)| item.shape == Some(shape));
        Estimate::mean(&Vec::from_iter(
            words.map(|(item, model)| rating(item.rating, model)),
        ))
    };
    Some(mean(Shape::Monosyllable)?.less(mean(Shape::Iamb)?))
}

fn contrasts(items: &Items, shown: &[Vec<&Outcome>]) -> Table {
    let columns = [
        "Words",
        "Rated by",
        "Monosyllables",
        "Iambs",
        "Trochees",
        "Monosyllables less iambs",
        "2.5%",
        "97.5%",
    ];
    let mut table = Table::new(
        "surfeit-contrast",
        "Mean ratings of people and models",
        columns,
    );
    let mut row = |outcome: &Outcome, rater: String, rating: fn(f64, f64) -> f64| {
        let mean =
            |shape| of(outcome, shape).map_or(f64::NAN, |means| rating(means.human, means.model));
        let [mono, iamb, trochee] = Shape::ALL.map(mean);
        let contrast = shape_contrast(items, outcome, rating);
        let [low, high] = contrast.map_or([f64::NAN; 2], |contrast| contrast.interval(1));
        let numbers =
            [mono, iamb, trochee, mono - iamb, low, high].map(|number| Cell::fixed(number, 2));
        table.row(
            [words(outcome).into(), rater.into()]
                .into_iter()
                .chain(numbers),
        );
    };
    for outcomes in shown {
        row(outcomes[0], "people".into(), |people, _| people);
        for one in outcomes {
            row(one, model(one.condition.network), |_, model| model);
        }
    }
    table.caption("The last two columns are the difference's 95% interval over words. The figure's numbers file has every condition, and predictions.csv every word.")
}
