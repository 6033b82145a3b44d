//! Differences between spaces, as descriptions: the bootstrap over lemmas, and the paper's test.

use super::{Recognition, set_label};
use crate::analyses::recognition::analysis::{
    BySet, FEW_LEMMAS, MOST_RESAMPLED, Measure, ProportionTest, RESAMPLES,
};
use crate::base::format;
use crate::design::Split;
use crate::meanings::Terms;
use crate::report::chart::space_label;
use crate::report::{Cell, Report, Section, Table, on_number};

pub fn add(report: &mut Report, results: Recognition) {
    let analysis = results.analysis;
    report.method(method(results));
    if analysis.differences.is_empty() {
        return;
    }
    let mut section = Section::new("The spaces described");
    if analysis.match_test.value.is_some() {
        section.text(
            "These are the paper's own comparisons. They describe the scores, and are no verdict on the \
             theories: a space can lead in all of them because of how its vectors are spread.",
        );
    }
    if analysis.lemmas < FEW_LEMMAS {
        let units = format::counted(analysis.lemmas, results.resampled());
        section.warning(format!("With only {units}, the intervals are rough."));
    }
    section.table(differences(results));
    if let Some(tests) = &analysis.match_test.value {
        section.table(matches(results, tests));
    }
    report.add(section);
}

fn differences(results: Recognition) -> Table {
    let feature = results.inflection().column;
    let analysis = results.analysis;
    let columns = [
        "measure",
        "spaces",
        "difference",
        "from",
        "to",
        "centred",
        "centred from",
        "centred to",
    ];
    let beside = !results.centred && !analysis.centred_differences.is_empty();
    let columns = &columns[..if beside { 8 } else { 5 }];
    let mut table = Table::new(
        "differences",
        "Differences between spaces",
        columns.iter().copied(),
    );
    let mut explained = String::new();
    for (index, d) in analysis.differences.iter().enumerate() {
        let measure = match d.measure {
            Measure::Accuracy => "top-1 accuracy".into(),
            Measure::WeightedF1 => "weighted F1".into(),
            Measure::InflectedAccuracy => {
                format!("top-1 on {}s", results.inflection().terms().inflected)
            }
            Measure::NumberMatch | Measure::ValueMatch => {
                explained = format!(
                    " {} match is the share of tokens for which a word of their own {feature} is predicted.",
                    format::capitalised(&feature)
                );
                format!("{feature} match")
            }
        };
        let [first, second] = d.spaces.each_ref().map(|name| space_label(name));
        let keys = [measure.into(), format!("{first} minus {second}").into()];
        let centred = analysis.centred_differences.get(index).filter(|_| beside);
        let values = [d]
            .into_iter()
            .chain(centred)
            .flat_map(|d| [d.difference, d.interval[0], d.interval[1]]);
        let values = values.map(|x| Cell::fixed(x, 3));
        table.row(keys.into_iter().chain(values));
    }
    let unit = results.resampled();
    let fixed = match &results.evaluation.split {
        Split::HoldOut { column, .. }
            if !["word", "lemma"].contains(&column.to_lowercase().as_str()) =>
        {
            format!(" Values of “{column}” are not resampled.")
        }
        _ => String::new(),
    };
    table
        .caption(format!(
            "Differences on {} tokens, with 95% intervals from a paired bootstrap over {unit}s.{fixed}{explained}",
            results.counted()
        ))
        .reading(format!("An interval that includes 0 means that other {unit}s could as well have reversed the \
             order. The intervals are not corrected for there being several."))
        .paper("CCA led FRACSS by 0.038 in median test accuracy and equalled word2vec (gold). No interval is given.")
}

fn matches(results: Recognition, tests: &BySet<ProportionTest>) -> Table {
    let inflection = results.inflection();
    let Terms { feature, .. } = inflection.terms();
    let columns = [
        "set",
        "CCA",
        "FRACSS",
        "difference",
        "from",
        "to",
        "chi-squared",
        "p",
    ];
    let mut table = Table::new(
        inflection.key("number-match", "value-match"),
        format!(
            "{} match, by the paper's test",
            format::capitalised(&feature)
        ),
        columns,
    );
    for &set in results.sets() {
        let Some(test) = tests.get(set) else { continue };
        let mut row = vec![set_label(set).into()];
        row.extend(test.shares.map(Cell::percent));
        row.extend(
            [test.difference, test.interval[0], test.interval[1]].map(|x| Cell::fixed(x, 3)),
        );
        row.extend([Cell::fixed(test.chi_squared, 1), Cell::p(test.p)]);
        table.row(row);
    }
    let fixed = results.analysis.match_baseline.map(|baseline| {
        format!(
            " Always giving that would score {} on the {} tokens. Go by balanced accuracy.",
            format::percent(baseline.plain),
            results.counted()
        )
    });
    let fixed = fixed.unwrap_or_default();
    table
        .caption(format!(
            "The tokens of Figure 8 whose predicted word has the right {feature}, with Pearson's \
             chi-squared test (1 df, no continuity correction) and a 95% interval for the difference.",
        ))
        .reading(format!("This test takes every token to be independent, which a word's tokens are not, and it rewards a \
             space for favouring the commonest {feature}.{fixed}"),
        )
        .paper(on_number(&inflection,
            "On training tokens, 81% with CCA and 50% with FRACSS: a difference of 0.308 (0.306 to \
             0.309), χ²(1) = 140,897.",
        ))
}

fn method(results: Recognition) -> String {
    let how = if results.analysis.lemmas > MOST_RESAMPLED {
        "in its normal limit".into()
    } else {
        format!(
            "percentiles of {} resamples",
            format::count(RESAMPLES as usize)
        )
    };
    format!(
        "Accuracies were pooled over tokens. They and their differences were given 95% intervals by a \
         bootstrap over the {}s of the {} predictions ({how}, without refitting).",
        results.resampled(),
        results.counted()
    )
}
