//! The report of the plural-voicing experiments.

pub mod files;
mod findings;
mod surfeit;
mod tables;

use super::{Cell, Report, Section, Table};
use crate::analyses::voicing::design::{Condition, Experiment};
use crate::analyses::voicing::experiments::Design;
use crate::analyses::voicing::items::{Items, Kind};
use crate::analyses::voicing::model::Model;
use crate::analyses::voicing::ratings::VOICED;
use crate::analyses::voicing::results::{RESAMPLES, Results};
use crate::base::format::{count, counted, fixed, list};
pub use findings::findings;

const CITATIONS: [&str; 4] = [
    "Deutsch, T. Analyzing phonological surfeit of the stimulus in neural models.",
    "Becker, M., Nevins, A., & Levine, J. (2012). Asymmetries in generalizing alternations to and from initial syllables. Language, 88(2), 231–268.",
    "Mayer, C., & Nelson, M. (2020). Phonotactic learning with neural language models. Proceedings of the Society for Computation in Linguistics.",
    "Kingma, D. P., & Ba, J. (2015). Adam: A method for stochastic optimization. International Conference on Learning Representations.",
];

/// Adds the paper's Tables 1 to 7, the surfeit effect, and what they rest on.
pub fn add(
    report: &mut Report,
    items: &Items,
    models: &[Model],
    design: &Design,
    results: &Results,
) {
    if items.as_published {
        report.notice(
            "As published, each run reports the epoch that is best on its test words, so these errors are lower than a model would have on new words. Leave out --as-published for a fair measure.",
        );
    }
    let conditions: Vec<Condition> = results.conditions.iter().map(|one| one.condition).collect();
    used(report.used(), items, &notes(items, design, &conditions));
    for finding in findings(items, results) {
        report.finding(finding);
    }
    for experiment in Experiment::ALL {
        tables::experiment(report, results, experiment);
    }
    surfeit::add(report, items, results);
    tables::pretraining(report, models, results);

    report.add(dictionary_nouns(items));
    settings(report, items, design);
    CITATIONS
        .into_iter()
        .for_each(|citation| report.cite(citation));
}

/// Sentences on the words and conditions that are left out or changed.
pub fn notes(items: &Items, design: &Design, conditions: &[Condition]) -> Vec<String> {
    let mut notes = Vec::new();
    let mut listed = |words: Vec<&String>, what: &str| {
        if !words.is_empty() {
            notes.push(format!(
                "{what} ({}): {}.",
                counted(words.len(), "word"),
                list(&words, 5)
            ));
        }
    };
    listed(
        items.left_out.iter().map(|one| &one.item).collect(),
        "Left out for the reasons in left-out.csv",
    );
    listed(
        items.first_of_several.iter().collect(),
        "The first of several pronunciations is used",
    );
    let stressed = |experiment| {
        conditions
            .iter()
            .any(|one| one.experiment == experiment && one.network.stress)
    };
    if design
        .experiments
        .iter()
        .any(|&experiment| stressed(experiment))
    {
        let unmarked = items
            .all
            .iter()
            .filter(|item| !item.transcription.has_stress());
        listed(
            unmarked.map(|item| &item.name).collect(),
            "No stress is marked",
        );
    }
    let skipped = design
        .experiments
        .iter()
        .filter(|&&experiment| !stressed(experiment));
    let skipped: Vec<&str> = skipped.map(|experiment| experiment.name()).collect();
    if design.stress.contains(&true) && !skipped.is_empty() {
        let table = if items.has_stress(Kind::Noun) {
            "wugs"
        } else {
            "nouns"
        };
        notes.push(format!(
            "The {table} have no stress marks (ˈ), so there are no stress conditions in {}.",
            list(&skipped, 4)
        ));
    }
    if items.of(Kind::Dictionary).is_empty() && design.experiments != [Experiment::Nouns] {
        notes.push("The dictionary has no further nouns in f or θ with a plural, so it adds no training words.".into());
    }
    notes
}

fn used(section: &mut Section, items: &Items, notes: &[String]) {
    let extra = items.of(Kind::Dictionary);
    section.text(format!(
        "The experiments have {}, {} and {} from the dictionary, {} of those with a voiced plural. Ratings run from 1 (the plural is voiceless, as in cliffs) to 7 (voiced, as in knives).",
        counted(items.of(Kind::Noun).len(), "rated noun"),
        counted(items.of(Kind::Wug).len(), "wug"),
        counted(extra.len(), "further noun"),
        count(extra.iter().filter(|&&item| items.all[item].rating == VOICED).count()),
    ));
    notes.iter().for_each(|note| section.text(note));
    if !items.left_out.is_empty() {
        let mut table = Table::new(
            "left-out-words",
            "Words left out",
            ["Word", "Table", "Line", "Reason"],
        );
        for one in &items.left_out {
            table.row([
                (&one.item).into(),
                one.kind.name().into(),
                (one.line as usize).into(),
                one.reason.into(),
            ]);
        }
        section.table(table);
    }
}

fn dictionary_nouns(items: &Items) -> Section {
    let mut section = Section::new("The dictionary's nouns");
    let mut table = Table::new(
        "dictionary-nouns",
        "Nouns added from the dictionary",
        ["Word", "IPA", "Taken for its plural", "Rating"],
    );
    let mut nouns: Vec<_> = items
        .all
        .iter()
        .filter_map(|item| Some((item, item.plural.as_ref()?)))
        .collect();
    nouns.sort_by_key(|(item, _)| &item.name);
    for (item, plural) in &nouns {
        table.row([
            (&item.name).into(),
            item.transcription.spelled(true).into(),
            (*plural).into(),
            Cell::fixed(item.rating, 0),
        ]);
    }
    if !nouns.is_empty() {
        section.table(table.caption(
            "As in the paper, these are found by sound alone, so some are names or verbs and some plurals belong to another word.",
        ));
    }
    section
}

fn settings(report: &mut Report, items: &Items, design: &Design) {
    let sizes = design.sizes;
    let training = design.training;
    report.setting(
        "As published",
        if items.as_published { "yes" } else { "no" },
    );
    report.setting("Runs of each condition", count(design.runs));
    report.setting("Network", sizes);
    report.setting("Rating head", training);
    report.setting("Seed", design.seed);
    report.method(format!(
        "Following Deutsch, each word's IPA characters, between start and end symbols and padded to the longest word, went through a recurrent network ({sizes}; Mayer & Nelson, 2020). The network was frozen, either at a random start drawn for each run or after pretraining as a language model on the dictionary. A linear head on its top layer at all positions was trained on the smooth L1 loss with Adam (Kingma & Ba, 2015; {training}). The experiments follow those of Becker, Nevins and Levine (2012). Each condition had {}, each with a fresh split, and RMSE is the root of the mean squared error over all of them. The baseline predicts the mean rating of the training words.",
        counted(design.runs, "run")
    ));
    report.method(if items.as_published {
        "Each run was scored at the epoch with the lowest error on its test words.".into()
    } else {
        format!(
            "Each run's epoch was chosen on a fifth of its training words, which the head was not fitted to. Gains on the baseline have 95% percentile intervals from {} bootstrap samples of the test words. A network is said to beat the baseline only if a t interval from the bootstrap's standard error lies above 0 after Bonferroni's correction for all conditions tested on that kind of word.",
            count(RESAMPLES)
        )
    });
    report.method("Differences between prosodic shapes have Welch's t intervals over words.");
}

fn two(x: f64) -> String {
    fixed(x, 2)
}
