//! Each space as given and centred: on all tokens, on inflected words, and by frequency.

use super::{Recognition, bar_panels};
use crate::analyses::recognition::analysis::{Band, Estimate, Merits};
use crate::base::format::{capitalised, count, counted, percent};
use crate::report::chart::Bar;
use crate::report::{Cell, Figure, Section, Table};

const CENTRING: &str = "A centred space has the mean of the words' vectors taken off each. As given, \
    vectors share that mean, weak predictions fall towards it, and the words nearest to it become the \
    answer to everything.";

/// A space's label, its colour and its merits.
type Entry<'a> = (&'a str, &'static str, &'a Merits);

/// The spaces as given, centred, or both, under those names.
fn variants(results: Recognition<'_>) -> Vec<(&'static str, Vec<Entry<'_>>)> {
    let spaces = || results.space_legend().zip(results.analysis.spaces.values());
    let main = spaces().map(|((label, colour), space)| (label, colour, &space.merits));
    if results.centred {
        return vec![("centred", main.collect())];
    }
    let centred = spaces()
        .filter_map(|((label, colour), space)| Some((label, colour, space.centred.as_ref()?)));
    let mut variants = vec![
        ("as given", main.collect()),
        ("centred", Vec::from_iter(centred)),
    ];
    variants.retain(|(_, spaces)| !spaces.is_empty());
    variants
}

pub fn add(section: &mut Section, results: Recognition) {
    section.table(overall(results));
    if results.analysis.inflected_tested.words > 0 {
        section.table(inflected(results));
    }
    if results.analysis.spaces[0].merits.by_frequency.len() > 1 {
        section.figure(by_frequency(results));
    }
}

fn cells(estimate: Option<Estimate>) -> [Cell; 3] {
    let values = estimate.map_or([f64::NAN; 3], |it| {
        [it.value, it.interval[0], it.interval[1]]
    });
    values.map(Cell::percent)
}

fn overall(results: Recognition) -> Table {
    let columns = [
        "vectors",
        "space",
        "top-1",
        "from",
        "to",
        "control",
        "above chance",
        "commonest answer",
        "its share",
    ];
    let mut table = Table::new(
        "accuracy-against-control",
        "Accuracy against the control",
        columns,
    );
    let variants = variants(results);
    for (variant, spaces) in &variants {
        for &(label, _, merits) in spaces {
            let answer = &merits.commonest_answer;
            let rest = [
                Cell::percent(merits.control_top1),
                if merits.beats_control { "yes" } else { "no" }.into(),
                (&answer.word).into(),
                Cell::percent(answer.share),
            ];
            let keys = [*variant, label].map(Cell::from);
            table.row(keys.into_iter().chain(cells(Some(merits.top1))).chain(rest));
        }
    }
    let centring = if variants.iter().any(|variant| variant.0 == "centred") {
        CENTRING
    } else {
        ""
    };
    table
        .caption(format!(
            "Top-1 accuracy on the {} tokens, with 95% intervals over {}s. {centring}",
results.counted(),
results.resampled()
        ))
        .reading(
            "A space is above chance if its whole interval lies above the permuted control, and above \
             what its answers would score if they were dealt among the tokens at random.",
        )
}

fn inflected(results: Recognition) -> Table {
    let analysis = results.analysis;
    let terms = results.inflection().terms();
    let balanced = format!("{} match, balanced", terms.feature);
    let columns = [
        "vectors",
        "space",
        "top-1",
        "from",
        "to",
        &balanced,
        "balanced from",
        "balanced to",
    ];
    let shown = if analysis.match_baseline.is_some() {
        8
    } else {
        5
    };
    let title = capitalised(&format!("{}s", terms.inflected));
    let mut table = Table::new("inflected", title, columns.into_iter().take(shown));
    for (variant, spaces) in variants(results) {
        for (label, _, merits) in spaces {
            let figures = [merits.inflected_top1, merits.balanced_match].map(cells);
            let keys = [variant, label].map(Cell::from);
            table.row(
                keys.into_iter()
                    .chain(figures.into_iter().flatten())
                    .take(shown),
            );
        }
    }
    let tested = analysis.inflected_tested;
    let table = table.caption(format!(
        "Top-1 accuracy on the {} {} tokens of {}, with 95% intervals over lemmas.",
        count(tested.tokens),
        results.counted(),
        counted(tested.words, &terms.inflected)
    ));
    let Some(baseline) = analysis.match_baseline else {
        return table;
    };
    table.reading(format!(
        "Balanced {0} match is over all words. It is the share of tokens whose predicted word has their \
         own {0}, as a mean over the {0}s. Any fixed answer scores {1} on it, while on the plain share \
         the commonest {0} would score {2}.",
        terms.feature,
        percent(baseline.balanced),
        percent(baseline.plain)
    ))
}

fn by_frequency(results: Recognition) -> Figure {
    const NAME: &str = "accuracy-by-frequency";
    let columns = [
        "vectors",
        "space",
        "fewest tokens",
        "most tokens",
        "words",
        "tokens",
        "accuracy",
    ];
    let mut numbers = Table::new(NAME, "", columns);
    let mut panels = Vec::new();
    for (variant, spaces) in variants(results) {
        let label = |band: &Band| match band.frequencies {
            [least, most] if least == most => (least.to_string(), Vec::new()),
            [least, most] => (format!("{least}–{most}"), Vec::new()),
        };
        let mut groups: Vec<_> = spaces[0].2.by_frequency.iter().map(label).collect();
        for (space, colour, merits) in spaces {
            for ((_, bars), band) in groups.iter_mut().zip(&merits.by_frequency) {
                bars.push(Bar {
                    value: 100.0 * band.top1,
                    error: None,
                    colour: colour.into(),
                });
                let [least, most] = band.frequencies.map(|tokens| tokens as usize);
                let sizes = [least, most, band.words, band.tokens as usize].map(Cell::from);
                let keys = [variant, space].map(Cell::from);
                numbers.row(
                    keys.into_iter()
                        .chain(sizes)
                        .chain([Cell::percent(band.top1)]),
                );
            }
        }
        panels.push((format!("vectors {variant}"), groups));
    }
    let bands = &results.analysis.spaces[0].merits.by_frequency;
    let words: Vec<String> = bands.iter().map(|band| count(band.words)).collect();
    Figure::new(
        NAME,
        "Accuracy by frequency",
        bar_panels(panels, "tokens of the word"),
    )
    .legend(results.space_legend())
    .numbers(numbers)
    .caption(format!(
        "Top-1 accuracy on the {} tokens, by how many tokens their word has in the study. From the \
             left, the bands have {} words.",
        results.counted(),
        crate::base::format::list(&words, usize::MAX)
    ))
    .reading(
        "A mapping learns most from frequent words, so the overall accuracy says little of rare \
             ones. A band of few words shows those words, and no trend.",
    )
}
