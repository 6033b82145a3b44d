//! What went into a study: the tokens, their forms and their words' meanings.

use std::collections::{BTreeSet, HashMap};

use super::{Report, Table, citations};
use crate::base::format::{count, counted, list};
use crate::design::sample::Sample;
use crate::forms::{Forms, Sampling};
use crate::tokens::LeftOut;

/// Says what was used and left out, and how forms and meanings were made. Called once a report.
pub fn add(report: &mut Report, sample: &Sample) {
    // The paper's values are for speech, and are no yardstick for a word list.
    report.quotes_paper = !matches!(sample.store.forms(), Forms::Ngrams(_));
    let tokens = sample.tokens.len();
    let words = sample.meanings.words.len();
    let size = format!("{} of {}", counted(tokens, "token"), counted(words, "word"));
    let runs = sample.tokens.chunk_by(|a, b| a.word == b.word);
    let (fewest, most) = runs.fold((usize::MAX, 0), |(low, high), run| {
        (low.min(run.len()), high.max(run.len()))
    });
    let each = match most - fewest {
        0 => count(most),
        _ => format!("{} to {}", count(fewest), count(most)),
    };
    let speakers =
        speakers(sample).map_or(String::new(), |n| format!(", by {}", counted(n, "speaker")));
    report
        .used()
        .text(format!("{size} were used ({each} a word){speakers}."));
    left_out(report, &sample.left_out);
    report.method(format!(
        "We analysed {size} ({each} a word) with sonolex {}, following Shafaei-Bajestan, Uhrig and Baayen.",
        env!("CARGO_PKG_VERSION")
    ));
    report.cite(citations::SPOKEN_PLURALS);
    if !sample.conditions.is_empty() {
        let conditions =
            Vec::from_iter(sample.conditions.iter().map(ToString::to_string)).join(", ");
        report.method(format!("Tokens were chosen by {conditions}."));
        report.setting("where", conditions);
    }
    let reasons = LeftOut::by_reason(&sample.left_out).into_iter();
    let reasons = reasons.map(|(reason, total)| format!("{reason}: {}", count(total)));
    if !sample.left_out.is_empty() {
        report.method(format!(
            "A further {} left out ({}).",
            match sample.left_out.len() {
                1 => "token was".into(),
                tokens => format!("{} tokens were", count(tokens)),
            },
            Vec::from_iter(reasons).join("; ")
        ));
    }
    forms(report, sample.store.forms());
    super::meanings::add(report, &sample.meanings);
    if sample.centred {
        report.method("All analyses used centred spaces, from which the mean of the candidate words' vectors had been subtracted.");
    }
}

fn speakers(sample: &Sample) -> Option<usize> {
    Some(BTreeSet::from_iter(sample.speakers()?.into_iter().flatten()).len())
}

/// Adds a table of the reasons for which tokens were left out.
pub fn left_out(report: &mut Report, tokens: &[LeftOut]) {
    if tokens.is_empty() {
        return report.used().text("No token was left out.");
    }
    let columns = ["reason", "tokens", "most often"];
    let mut table = Table::new("left-out-by-reason", "Tokens that were left out", columns);
    for (reason, total) in LeftOut::by_reason(tokens) {
        let mut counts = HashMap::new();
        for token in tokens.iter().filter(|token| token.reason == reason) {
            // A file that could not be read has no words.
            let name = if token.word.is_empty() {
                &token.file
            } else {
                &token.word
            };
            *counts.entry(name).or_insert(0) += 1;
        }
        let mut names: Vec<&String> = counts.keys().copied().collect();
        names.sort_by_cached_key(|&name| (-counts[name], name));
        table.row([reason.into(), total.into(), list(&names, 4).into()]);
    }
    let caption = format!(
        "{} in all. {} lists each with its reason.",
        count(tokens.len()),
        LeftOut::FILE
    );
    report.used().table(table.caption(caption));
}

/// Says how the rows were made.
pub fn forms(report: &mut Report, forms: &Forms) {
    match forms {
        Forms::Cfbsf { sampling, .. } => {
            let frames = match sampling {
                Sampling::Even => "evenly spaced",
                Sampling::Random => "randomly drawn",
            };
            report.setting("forms", format!("C-FBSF, {frames} frames"));
            report.method(format!(
                "Each token was represented by continuous frequency band summary features (C-FBSF; \
                 Shafaei-Bajestan et al., 2021): it was cut at the maxima of its amplitude envelope, \
                 and each chunk was described by 20 {frames} log energies in each of 21 mel bands \
                 and by the correlations between the bands."
            ));
            report.cite(citations::LDL_AURIS);
        }
        Forms::Matrix { .. } => {
            report.setting("forms", forms.to_string());
            report.method(format!(
                "Each token was represented by its row in {forms}, which was imported."
            ));
        }
        Forms::Ngrams(ngrams) => {
            report.setting("forms", forms.to_string());
            report.method(format!(
                "Each token was represented by the presence or absence of {}: the {}-grams of its \
                 `{}` cell, with # marking both edges.",
                counted(ngrams.cues.len(), "cue"),
                ngrams.n,
                ngrams.column
            ));
        }
    }
}
