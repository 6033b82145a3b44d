//! Whether the spaces really differ: the bootstrap over lemmas, and the paper's test beside it.

use super::set_label;
use crate::recognition::analysis::{BySet, Difference, Measure, ProportionTest, RESAMPLES, Set};
use crate::report::chart::space_label;
use crate::report::{Cell, Table, format};

pub fn differences(differences: &[Difference]) -> Table {
    let columns = ["measure", "spaces", "difference", "from", "to"];
    let mut table = Table::new("differences", "Differences between spaces", columns);
    for d in differences {
        let measure = match d.measure {
            Measure::Accuracy => "top-1 accuracy",
            Measure::WeightedF1 => "weighted F1",
            Measure::NumberMatch => "number match",
        };
        let [first, second] = d.spaces.each_ref().map(|name| space_label(name));
        let keys = [measure.into(), format!("{first} minus {second}").into()];
        let values = [d.difference, d.interval[0], d.interval[1]].map(|x| Cell::fixed(x, 3));
        table.row(keys.into_iter().chain(values));
    }
    table
        .caption(
            "Differences on held-out tokens, with 95% intervals from a paired bootstrap over lemmas. \
             Number match is the share of tokens for which a word of their own number is predicted.",
        )
        .reading(
            "An interval that includes 0 means that other lemmas could as well have reversed the \
             order. The intervals are not corrected for there being several.",
        )
        .paper("CCA led FRACSS by 0.038 in median test accuracy and equalled word2vec (gold). No interval is given.")
}

pub fn number_match(tests: &BySet<ProportionTest>, sets: &[Set]) -> Table {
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
    let mut table = Table::new("number-match", "Number match, by the paper's test", columns);
    for &set in sets {
        let Some(test) = tests.get(set) else { continue };
        let mut row = vec![set_label(set).into()];
        row.extend(test.shares.map(Cell::percent));
        row.extend(
            [test.difference, test.interval[0], test.interval[1]].map(|x| Cell::fixed(x, 3)),
        );
        row.extend([Cell::fixed(test.chi_squared, 1), Cell::p(test.p)]);
        table.row(row);
    }
    table
        .caption(
            "The tokens of Figure 8 whose predicted word has the right number, with Pearson's \
             chi-squared test (1 df, no continuity correction) and a 95% interval for the difference.",
        )
        .reading(
            "This test takes every token to be independent, which a word's tokens are not. Where it \
             disagrees with the bootstrap above, trust the bootstrap.",
        )
        .paper(
            "On training tokens, 81% with CCA and 50% with FRACSS: a difference of 0.308 (0.306 to \
             0.309), χ²(1) = 140,897.",
        )
}

pub fn method() -> String {
    format!(
        "Differences between spaces were given 95% percentile intervals by a paired bootstrap over \
         lemmas ({} resamples of the held-out predictions, without refitting).",
        format::count(RESAMPLES as usize)
    )
}
