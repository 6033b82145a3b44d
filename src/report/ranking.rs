//! The report and the table of `score`.

use super::predictions::ByToken;
use super::{Cell, Report, Section, Table};
use crate::analyses::ranking::Ranked;
use crate::base::format::{counted, percent};
use crate::design::sample::Sample;
use crate::io::{Field, Records, append};
use crate::score::{Measures, TOP};

/// A row for each token that was scored, in the order in which they were given.
pub fn predictions<'a>(sample: &'a Sample, ranked: &'a Ranked) -> Records<'a> {
    let mut header = vec![
        "token",
        "space",
        "word",
        "predicted",
        "rank",
        "target_correlation",
    ];
    header.extend(Measures::NAMES);
    header.extend(sample.names_differ().then_some("spelling"));
    let name = |word: u32| &sample.meanings.words[word as usize].word;
    let space = &ranked.outcome;
    let tokens = ranked.tokens.iter().map(|&token| token as usize);
    ByToken::of_sample(sample, tokens, 1).with_columns(header, move |index, _, row| {
        let token = sample.token(index);
        let said = space.held_out[index];
        append!(row, &token.id, &space.name, &sample.word(index).word);
        append!(
            row,
            said.predicted.map(name),
            said.rank,
            said.target_correlation
        );
        row.extend(space.measures[index].fields());
        row.extend(sample.names_differ().then(|| Field::from(&token.word)));
    })
}

pub fn add(report: &mut Report, sample: &Sample, ranked: &Ranked) {
    let space = &ranked.outcome;
    let tokens = counted(ranked.tokens.len(), "token");
    let words = counted(sample.meanings.words.len(), "word");
    let own = &space.folds[0].test;
    let control = &space.control.test;
    report.finding(format!(
        "{} of {tokens} were recognised among {words}. With the words permuted among the tokens, \
         {} were. Whether the model had been trained on these tokens cannot be seen from its predictions.",
        percent(own.top()[0]),
        percent(control.top()[0]),
    ));
    let name = &space.name;
    report.used().text(format!(
        "The predicted vectors of {tokens} were compared with the vectors of {words} in the space {name}."
    ));
    super::sample::left_out(report, &sample.left_out);
    report.method(format!(
        "We scored the predicted vectors of {tokens} with sonolex {}. A token counted as recognised if \
         its prediction correlated better with its own word's vector than with that of any other of {words}.",
        env!("CARGO_PKG_VERSION")
    ));
    super::meanings::add(report, &sample.meanings);
    if sample.centred {
        report.method("The mean of the words' vectors had been subtracted from each.");
    }
    // Among N words, top-N is always 100%.
    let mut tops = vec![1, (sample.meanings.words.len() - 1).clamp(1, TOP)];
    tops.dedup();
    let columns = tops.iter().map(|n| format!("top-{n}"));
    let columns = ["words".into()]
        .into_iter()
        .chain(columns)
        .chain(["weighted F1".into()]);
    let mut table = Table::new("accuracy", "Tokens that were recognised", columns);
    for (label, tally) in [("as given", own), ("permuted", control)] {
        let shares = tops.iter().map(|n| tally.top()[n - 1]);
        let shares = shares.chain([tally.weighted_f1()]).map(Cell::percent);
        table.row(std::iter::once(label.into()).chain(shares));
    }
    let mut section = Section::new("Accuracy");
    section.table(table.caption("Top-N is the share whose word is among the N best."));
    report.add(section);
}
