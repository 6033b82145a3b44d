//! The paper's Tables 1 to 7, and the pretrained models.

use crate::analyses::voicing::design::Experiment;
use crate::analyses::voicing::model::Model;
use crate::analyses::voicing::results::{BASELINE, Outcome, Results};
use crate::base::format::{count, counted};
use crate::report::{Cell, Report, Section, Table};

const RUNS_CAUTION: &str = "The test treats runs on the same words as independent, so with enough runs any difference is significant. It says that a difference is stable on these words, and not that it would hold on others.";

/// An experiment's section, if it was run.
pub fn experiment(report: &mut Report, results: &Results, experiment: Experiment) {
    let outcomes: Vec<&Outcome> = results.of(experiment).collect();
    let Some(first) = outcomes.first() else {
        return;
    };
    let (title, design) = match experiment {
        Experiment::Nouns => (
            "real nouns",
            "Each run trains on four fifths of the rated nouns and is tested on the others.",
        ),
        Experiment::MoreNouns if first.gain_interval.is_none() => (
            "more nouns",
            "The dictionary's nouns join the rated ones before the split, so some of them are tested.",
        ),
        Experiment::MoreNouns => (
            "more nouns",
            "The dictionary's nouns join the training words. The test words are those of experiment 1a.",
        ),
        Experiment::Wugs => (
            "wugs",
            "Each run trains on all nouns, rated and from the dictionary, and is tested on all wugs.",
        ),
        Experiment::HalfOfWugs => (
            "wugs in training",
            "Each run is tested on half of the wugs, after training on all nouns with or without the other half.",
        ),
    };
    let title = format!("Experiment {}: {title}", experiment.name());
    let mut section = Section::new(title);
    section.text(design);
    section.table(errors(experiment, &outcomes));
    match tukey(results, experiment) {
        Some(table) => section.table(table),
        None => section.supply("Tukey's test needs at least two runs."),
    }
    report.add(section);
}

fn yes_no(value: bool) -> Cell {
    if value { "yes" } else { "no" }.into()
}

fn published(rmse: Option<f64>) -> Cell {
    Cell::fixed(rmse.unwrap_or(f64::NAN), 2)
}

fn errors(experiment: Experiment, outcomes: &[&Outcome]) -> Table {
    let arms = experiment == Experiment::HalfOfWugs;
    let fair = outcomes[0].gain_interval.is_some();
    let mut columns = vec!["Pretraining", "Stress"];
    columns.extend(arms.then_some("Wugs in training"));
    columns.extend(["RMSE", "Mean baseline", "Gain"]);
    if fair {
        columns.extend(["Gain, 2.5%", "Gain, 97.5%", "RMSE at the best test epoch"]);
    }
    columns.extend(["Paper's RMSE", "Paper's baseline"]);
    let number = 2 * experiment as usize + 1;
    let name = experiment.name();
    let mut table = Table::new(
        format!("experiment-{name}"),
        format!("Table {number}. Errors in experiment {name}"),
        columns,
    );
    for one in outcomes {
        let condition = one.condition;
        let mut row = vec![
            yes_no(condition.network.pretraining),
            yes_no(condition.network.stress),
        ];
        row.extend(arms.then(|| yes_no(condition.wugs_in_training)));
        let mut numbers = vec![one.rmse, one.baseline_rmse, one.gain()];
        if let Some([low, high]) = one.gain_interval {
            numbers.extend([low, high, one.best_test_epoch_rmse]);
        }
        row.extend(numbers.into_iter().map(|number| Cell::fixed(number, 3)));
        row.extend(
            [
                condition.published_rmse(),
                Some(condition.published_baseline_rmse()),
            ]
            .map(published),
        );
        table.row(row);
    }
    let first = outcomes[0];
    let with_wugs = outcomes
        .last()
        .filter(|_| arms)
        .map(|last| format!(" ({} with wugs)", count(last.training_words)));
    let table = table.caption(format!(
        "Root mean squared error in rating points over {}, each with {}{} and {}. The gain is the baseline's error less the model's.",
        counted(first.runs.len(), "run"),
        counted(first.training_words, "training word"),
        with_wugs.unwrap_or_default(),
        counted(first.test_words, "test word"),
    ));
    let table = table.paper("The paper's columns are for its own ratings, at the epoch that was best on the test words.");
    if fair {
        table.reading("Each interval is for its own row. The opening widens them for the number of conditions, as one of many may lie above 0 by chance. The best test epoch is how the paper measures: it looks at the answers, so it flatters the model.")
    } else {
        table.reading("Lower is better. The epoch was chosen on the test words, which flatters the models and not the baseline.")
    }
}

fn tukey(results: &Results, experiment: Experiment) -> Option<Table> {
    let mut pairs = results
        .tukey
        .iter()
        .filter(|pair| pair.experiment == experiment)
        .peekable();
    pairs.peek()?;
    let name = experiment.name();
    let number = match experiment {
        Experiment::HalfOfWugs => "Table 7, continued".into(),
        _ => format!("Table {}", 2 * experiment as usize + 2),
    };
    let columns = ["First", "Second", "Difference in RMSE", "p", "p < 0.05"];
    let mut table = Table::new(
        format!("tukey-{name}"),
        format!("{number}. Tukey's HSD test in experiment {name}"),
        columns,
    );
    let mut has_baseline = false;
    for pair in pairs {
        has_baseline |= pair.first == BASELINE;
        table.row([
            (&pair.first).into(),
            (&pair.second).into(),
            Cell::fixed(pair.difference, 3),
            Cell::p(pair.p),
            yes_no(pair.p < 0.05),
        ]);
    }
    let table = table
        .caption("Each run's RMSE is an observation. A positive difference favours the second. Plain is neither pretraining nor stress.")
        .reading(RUNS_CAUTION);
    Some(if has_baseline {
        table.paper("Every model differs from the baseline there, but the paper's code compares the models' RMSE with the baseline's squared error. Here both are RMSE.")
    } else {
        table.paper("The difference is significant for the plain network, the only one that the paper tries.")
    })
}

/// The pretrained models, and the errors with each of them.
pub fn pretraining(report: &mut Report, models: &[Model], results: &Results) {
    if models.is_empty() {
        return;
    }
    let mut section = Section::new("Pretraining");
    let columns = [
        "Stress",
        "Seed",
        "Training",
        "Padding learned",
        "Words",
        "Held out",
        "Held-out perplexity",
    ];
    let mut table = Table::new("language-models", "The language models", columns);
    for one in models.iter().filter_map(|model| model.pretraining.as_ref()) {
        table.row([
            yes_no(one.options.stress),
            one.options.seed.to_string().into(),
            one.options.training.to_string().into(),
            yes_no(one.options.learn_padding),
            one.training_words.into(),
            one.held_out_words.into(),
            Cell::fixed(one.perplexity(), 2),
        ]);
    }
    section.table(table.caption("Perplexity is over each segment and the word's end. A stress mark counts as a segment, so models with and without stress cannot be compared by it."));

    let most = results
        .conditions
        .iter()
        .map(|one| one.pretrained_models.len())
        .max()
        .unwrap_or(0);
    if most < 2 {
        section.supply("The pretrained conditions rest on one pretraining each, and their errors move with its seed. Add --pretraining-seeds 3 to see by how much.");
    } else {
        let models = (1..=most).map(|number| format!("Model {number}"));
        let columns = std::iter::once("Condition".into())
            .chain(models)
            .chain(["All".into(), "Paper".into()]);
        let mut table = Table::new(
            "pretraining-seeds",
            "RMSE with each pretrained model",
            columns,
        );
        for one in results
            .conditions
            .iter()
            .filter(|one| one.condition.network.pretraining)
        {
            let each = (0..most).map(|turn| {
                one.pretrained_models
                    .get(turn)
                    .map_or(f64::NAN, |model| model.rmse)
            });
            let numbers = each.chain([one.rmse]).map(|rmse| Cell::fixed(rmse, 3));
            table.row(
                std::iter::once(one.condition.name().into())
                    .chain(numbers)
                    .chain([published(one.condition.published_rmse())]),
            );
        }
        section.table(table.caption("The models take turns among a condition's runs, in the order of the table above, so their splits differ too.").paper("One pretraining with stress and one without."));
    }
    report.add(section);
}
