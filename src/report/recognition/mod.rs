//! The paper's section 3: how well words are recognised in each space, and what goes wrong.

mod accuracy;
mod comparison;
mod context;
mod errors;
mod findings;
mod groups;
mod merits;
mod remarks;
mod ridge;
mod settings;
mod split;
mod theory;

pub use remarks::{copies, remarks, seen_forms};
pub use settings::{add_settings, how_tested};
pub use theory::claim;

use super::{Report, Section, chart, learner};
use crate::analyses::recognition::WATCHED_TOKENS;
use crate::analyses::recognition::analysis::{Analysis, OverFolds, Set};
use crate::analyses::recognition::{CrossValidation, NewSpeakers};
use crate::meanings::{Inflection, Meanings};
use crate::score::{SpaceOutcome, TOP, Tally};

/// A permuted control that scores more than this on its training tokens has memorised them.
const MEMORISED: f64 = 0.9;

/// A cross-validation and its analyses.
#[derive(Clone, Copy)]
pub struct Recognition<'a> {
    /// The candidates.
    pub meanings: &'a Meanings,
    /// The outcome of each fold.
    pub evaluation: &'a CrossValidation,
    /// What was made of it.
    pub analysis: &'a Analysis,
    /// Whether the spaces were centred before they were fitted.
    pub centred: bool,
    /// The same words with whole speakers held out, if they were also scored so.
    pub new_speakers: Option<&'a NewSpeakers>,
}

/// Adds the findings, Tables 1 and 2 and Figures 4 to 8, as far as the results allow.
pub fn add(report: &mut Report, results: Recognition) {
    findings::add(report, results);
    findings::shared_vectors(report, results);
    let numbered = !results.analysis.groups.is_empty();
    if numbered {
        report.used().table(groups::sizes(results));
    }

    let mut section = Section::new("Recognition");
    let gradual = results.evaluation.gradual.as_ref();
    let is_deep = gradual.is_some_and(|fitted| fitted.schedule.learner == crate::Learner::Deep);
    let mapping = if is_deep { "network" } else { "linear mapping" };
    section.text(format!(
        "A {mapping} learns to turn each training token's form into its word's vector. A \
         token counts as recognised if the vector predicted for it correlates better with its own \
         word's than with any other word's. {}",
        split::description(results)
    ));
    let permuted = results.spaces()[0].control.train.as_ref().map(top_1);
    if let Some(share) = permuted.filter(|&share| share > MEMORISED) {
        let advice = match results.analysis.set {
            Set::Train => "So these scores do not show that form and meaning are linked.",
            Set::Test => "Go by the test tokens alone.",
        };
        section.warning(format!(
            "With so few tokens the mapping can learn them by heart: even with permuted labels it \
             gets {} of its training tokens right. {advice}",
            crate::base::format::percent(share)
        ));
    }
    findings::overfitting(results)
        .into_iter()
        .for_each(|text| section.warning(text));
    if results.sets() == [Set::Train] {
        section.supply(
            "To test forms that the mapping has not learnt, hold tokens out with `--leave-one-out`, `--folds`, \
             `--fold-column`, `--hold-out` or `--hold-out-inflected`.",
        );
    }
    if results.sets() == [Set::Test] {
        section
            .supply("Training tokens were not scored. Run without `--test-only` to see them too.");
    }
    section.table(accuracy::summary(results));
    remarks::homophones(results)
        .into_iter()
        .for_each(|text| section.text(text));
    merits::add(&mut section, results);
    split::by_speakers(&mut section, results);
    split::by_form(&mut section, results);
    section.figure(accuracy::top_n(results));
    split::by_training(&mut section, results);
    split::by_value(&mut section, results);
    if results.folds() > 1 {
        section.figure(accuracy::by_fold(results));
        section.figure(accuracy::f1_by_fold(results));
    }
    section.table(accuracy::control(results));
    if numbered {
        groups::accuracy(&mut section, results);
    }
    ridge::add(&mut section, results);
    if let Some(fitted) = gradual {
        let spaces = Vec::from_iter(results.spaces().iter().map(|space| space.name.as_str()));
        section.figure(learner::curves(
            "learning",
            &fitted.histories,
            &spaces,
            WATCHED_TOKENS,
        ));
    }
    report.add(section);
    context::add(report, results);

    let mut section = Section::new("Errors");
    errors::by_value(&mut section, results);
    if results
        .analysis
        .spaces
        .values()
        .any(|space| !space.commonest_confusions.is_empty())
    {
        section.table(errors::commonest(results));
    }
    report.add(section);
    theory::add(report, results);
    comparison::add(report, results);
}

impl<'a> Recognition<'a> {
    fn spaces(self) -> &'a [SpaceOutcome] {
        &self.evaluation.spaces
    }

    fn folds(self) -> usize {
        self.spaces()[0].folds.len()
    }

    /// The sets that were scored.
    fn sets(self) -> &'static [Set] {
        match (self.analysis.set, &self.spaces()[0].folds[0].train) {
            (Set::Train, _) => &[Set::Train],
            (_, None) => &[Set::Test],
            _ => &[Set::Train, Set::Test],
        }
    }

    /// The tokens that count, in a word.
    fn counted(self) -> &'static str {
        match self.analysis.set {
            Set::Train => "training",
            Set::Test if self.is_mostly_seen() => "test",
            Set::Test => "held-out",
        }
    }

    /// What the bootstrap resamples. Only a lexicon tells which words share a lemma.
    fn resampled(self) -> &'static str {
        self.meanings.inflection().map_or("word", |_| "lemma")
    }

    /// Whether most test tokens have the very row of their word's training tokens, and so are not held out at all.
    fn is_mostly_seen(self) -> bool {
        let forms = self.analysis.spaces[0].by_form;
        forms.is_some_and(|forms| 2 * (forms.seen.tokens - forms.homophones) > self.analysis.tokens)
    }

    /// The end of a caption that explains the error bars, which one fold does not have.
    fn error_bars(self) -> &'static str {
        match self.folds() {
            1 => "",
            _ => ", with one standard error over the folds",
        }
    }

    /// Without a lexicon, what one would be taken to have.
    fn inflection(self) -> Inflection {
        self.meanings.inflection().cloned().unwrap_or_default()
    }

    /// The largest N for which top-N says anything: with N words it is always 100%.
    fn top_n(self) -> usize {
        TOP.min(self.meanings.words.len() - 1)
    }

    fn space_legend(self) -> impl Iterator<Item = (&'a str, &'static str)> {
        let names = self.spaces().iter().map(|space| space.name.as_str());
        names
            .clone()
            .map(chart::space_label)
            .zip(chart::space_colours(names))
    }
}

/// A score in each fold.
fn scores(space: &SpaceOutcome, set: Set, score: impl Fn(&Tally) -> f64) -> Vec<f64> {
    let tallies = space.folds.iter().filter_map(|fold| set.of(fold));
    tallies.map(score).collect()
}

/// The share of all folds' tokens whose rank is at most `n` + 1.
fn pooled_top(space: &SpaceOutcome, set: Set, n: usize) -> OverFolds {
    let counts = |tally: &Tally| [tally.top()[n], 1.0].map(|share| share * tally.tokens() as f64);
    OverFolds::pooled(
        space
            .folds
            .iter()
            .filter_map(|fold| set.of(fold))
            .map(counts),
    )
}

fn top_1(tally: &Tally) -> f64 {
    tally.top()[0]
}

fn set_label(set: Set) -> &'static str {
    match set {
        Set::Train => "training",
        Set::Test => "test",
    }
}

fn percent_bar(share: OverFolds, colour: String) -> chart::Bar {
    chart::Bar {
        value: 100.0 * share.mean,
        error: share.se.is_finite().then_some(100.0 * share.se),
        colour,
    }
}

/// Panels of bars in percent, which share their scale. Each has a title and labelled groups.
fn bar_panels(panels: Vec<(String, BarGroups)>, x_label: &str) -> Vec<super::Panel> {
    let groups = panels.iter().flat_map(|(_, groups)| groups);
    let tops = (groups.flat_map(|(_, bars)| bars))
        .map(|bar| bar.value + bar.error.unwrap_or(0.0).max(0.0));
    let ceiling = (1.05 * tops.fold(1.0, f64::max)).min(104.0);
    let panel = |(title, groups)| {
        let plots = chart::bars(groups);
        let layout = chart::layout(&plots, x_label, "accuracy (%)").with_title::<String>(title);
        super::Panel::new(
            plots,
            chart::uncrowded(layout)
                .with_y_axis_min(0.0)
                .with_y_axis_max(ceiling),
        )
    };
    panels.into_iter().map(panel).collect()
}

type BarGroups = Vec<(String, Vec<chart::Bar>)>;
