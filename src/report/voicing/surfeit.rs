//! The surfeit effect: ratings by prosodic shape, for real nouns beside wugs.

use super::two;
use crate::report::chart::{self, Bar, CATEGORIES, GREY};
use crate::report::{Cell, Figure, Panel, Report, Section, Table};
use crate::voicing::design::{Experiment, Network};
use crate::voicing::items::Kind;
use crate::voicing::ratings::{Shape, VOICED, VOICELESS};
use crate::voicing::results::{Outcome, Results, ShapeMeans};

/// The section, with its finding.
pub fn add(report: &mut Report, results: &Results) {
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
        let mut networks: Vec<Network> = shown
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
        section.table(contrasts(&shown));
        let sentences: Vec<String> = shown
            .iter()
            .filter_map(|outcomes| finding(outcomes))
            .collect();
        if !sentences.is_empty() {
            report.finding(format!(
                "Monosyllables less iambs, in rating points. {}",
                sentences.join(" ")
            ));
        }
    }
    report.add(section);
}

/// The conditions of the first experiment that tests words of this kind, if they have shapes.
fn first_with_shapes(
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

fn model(network: Network) -> String {
    format!("{} model", network.name())
}

fn colour(network: Network) -> &'static str {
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

/// A rater's mean for each shape, and then monosyllables less iambs. What is absent is NaN.
fn profile(outcome: &Outcome, rating: fn(&ShapeMeans) -> f64) -> [f64; 4] {
    let [mono, iamb, trochee] = Shape::ALL.map(|shape| of(outcome, shape).map_or(f64::NAN, rating));
    [mono, iamb, trochee, mono - iamb]
}

fn contrasts(shown: &[Vec<&Outcome>]) -> Table {
    let columns = [
        "Words",
        "Rated by",
        "Monosyllables",
        "Iambs",
        "Trochees",
        "Monosyllables less iambs",
    ];
    let mut table = Table::new(
        "surfeit-contrast",
        "Mean ratings of people and models",
        columns,
    );
    for outcomes in shown {
        let people = (
            "people".to_owned(),
            profile(outcomes[0], |means| means.human),
        );
        let models = outcomes.iter().map(|one| {
            (
                model(one.condition.network),
                profile(one, |means| means.model),
            )
        });
        for (rater, numbers) in std::iter::once(people).chain(models) {
            table.row(
                [words(outcomes[0]).into(), rater.into()]
                    .into_iter()
                    .chain(numbers.map(|number| Cell::fixed(number, 2))),
            );
        }
    }
    table.caption("The figure's numbers file has every condition, and predictions.csv every word.")
}

fn finding(outcomes: &[&Outcome]) -> Option<String> {
    let people = profile(outcomes[0], |means| means.human)[3];
    let models = || {
        outcomes
            .iter()
            .map(|one| profile(one, |means| means.model)[3])
    };
    let (low, high) = (
        two(models().reduce(f64::min)?),
        two(models().reduce(f64::max)?),
    );
    let models = if low == high {
        low
    } else {
        format!("{low} to {high}")
    };
    people.is_finite().then(|| {
        format!(
            "{}: {} for people, and {models} for the models.",
            words(outcomes[0]),
            two(people)
        )
    })
}
