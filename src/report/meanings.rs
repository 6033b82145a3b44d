//! How the semantic spaces were made.

use super::chart::space_label;
use super::{Cell, Report, Table, citations, on_number};
use crate::base::format::{count, counted, list};
use crate::meanings::CONTEXT;
use crate::meanings::cca::MIN_CLASS_PAIRS;
use crate::meanings::simulation::Simulation;
use crate::meanings::{Inflection, Meanings, PairSummary, Space, Summary, Terms};

/// What the paper found of the predicted vectors.
pub const NEARER_IN_PAPER: &str =
    "FRACSS was somewhat nearer to the real plurals in angle, and CCA in length.";

/// Adds the notes on the inputs, and each space's sentences of the methods paragraph.
pub fn add(report: &mut Report, meanings: &Meanings) {
    let summary = &meanings.summary;
    inputs(report, summary);
    let is_read =
        |space: &&Space| !["cca", "fracss", "simulated", CONTEXT].contains(&space.name.as_str());
    let sized = |space: &Space| {
        format!(
            "{} (the {} space)",
            counted(space.dimensions, "dimension"),
            space.name
        )
    };
    let read: Vec<String> = meanings.spaces.iter().filter(is_read).map(sized).collect();
    if !read.is_empty() {
        report.method(format!(
            "Meanings were word embeddings of {}.",
            list(&read, usize::MAX)
        ));
    }
    if let Some(space) = meanings.spaces.iter().find(|space| space.name == CONTEXT) {
        report.method(format!(
            "Each token had a contextual embedding of {} as its meaning.",
            sized(space)
        ));
    }
    if let Some((inflection, fit)) = summary
        .inflection
        .as_ref()
        .zip(summary.pairs.value.as_ref())
        && fit.all.pairs > 0
    {
        theories(report, inflection, fit, summary.own_pairs);
    }
    if let Some(simulation) = &summary.simulation {
        let columns = list(&simulation.columns, usize::MAX);
        report.setting("simulated from", &columns);
        report.method(simulated(simulation, &columns));
        report.cite(citations::DISCRIMINATIVE_LEXICON);
    }
}

fn simulated(simulation: &Simulation, columns: &str) -> String {
    let space = format!(
        "In the simulated space of {}",
        counted(simulation.dimensions, "dimension")
    );
    if simulation.binary {
        return format!(
            "{space}, each value of {columns} had a dimension, which was 1 for the words with that value."
        );
    }
    let sds = |sds: &[f64]| {
        let mut shown = Vec::from_iter(sds.iter().map(f64::to_string));
        shown.truncate(if sds.iter().all(|sd| *sd == sds[0]) {
            1
        } else {
            sds.len()
        });
        list(&shown, usize::MAX)
    };
    let normal = |sds: String, noun: &str| match sds.as_str() {
        "1" => format!("standard normal {noun}"),
        _ => format!("normal {noun} of SD {sds}"),
    };
    let given = simulation.value_vectors.as_ref();
    let given = given.map(|input| format!("its vector in {}, or else ", input.name().display()));
    let noise = (simulation.noise > 0.0)
        .then(|| format!(" and {}", normal(simulation.noise.to_string(), "noise")));
    let divided = simulation
        .average
        .then(|| format!(", divided by {}", simulation.columns.len()));
    format!(
        "{space}, each value of {columns} had {}a Gaussian vector (SD {}, around a {}), and a word's vector was the \
         sum of its values' vectors{}{} (Baayen et al., 2019), as in JudiLing.",
        given.unwrap_or_default(),
        sds(&simulation.sd),
        normal(sds(&simulation.mean_sd), "mean"),
        noise.unwrap_or_default(),
        divided.unwrap_or_default(),
    )
}

/// Adds the notes on the inputs, and the columns that were named.
pub fn inputs(report: &mut Report, summary: &Summary) {
    summary
        .notes
        .iter()
        .for_each(|note| report.used().text(note));
    if let Some(column) = &summary.meaning {
        report.setting("meaning", column);
        report.method(format!(
            "Words were told apart by their meaning (the column “{column}”), or else by their spelling."
        ));
    }
    if let Some(inflection) = summary
        .inflection
        .as_ref()
        .filter(|inflection| !inflection.is_number())
    {
        let base = &inflection.values[0];
        let others = list(&inflection.values[1..], 12);
        report.setting(
            "inflection",
            format!("{}: {others} against {base}", inflection.column),
        );
    }
}

/// A sentence on the pairs of a paradigm that has more than two forms, or nothing.
pub fn pairing(inflection: &Inflection, fit: &PairSummary) -> String {
    let mut text = String::new();
    if !fit.agree.is_empty() {
        text += &format!(
            " A pair's two forms agreed in {}.",
            list(&fit.agree, usize::MAX)
        );
    }
    if inflection.has_several() {
        text += &format!(
            " Each {} had its own shifts and its own map.",
            inflection.column
        );
    }
    text
}

/// The notice that a lexicon is too small, where FRACSS suffers as `harm` says.
pub fn too_few_pairs(report: &mut Report, inflection: &Inflection, fit: &PairSummary, harm: &str) {
    let Terms { feature, pair, .. } = inflection.terms();
    let (pairs, each) = match fit.values.iter().min_by_key(|(_, fit)| fit.pairs) {
        Some((value, fit)) => (
            format!("{} for {value}", counted(fit.pairs, "pair")),
            format!(" for each {feature}"),
        ),
        None => (counted(fit.all.pairs, &pair), String::new()),
    };
    if fit.too_few_pairs {
        report.notice(format!(
            "The lexicon has {pairs}, too few for a fair contest between CCA and FRACSS, which {harm}. \
             Supply at least {} pairs{each}; they need not be spoken.",
            count(fit.pairs_needed)
        ));
    }
}

fn theories(report: &mut Report, inflection: &Inflection, fit: &PairSummary, own_pairs: bool) {
    let Terms {
        base,
        inflected,
        pair,
        ..
    } = inflection.terms();
    let pairs = counted(fit.all.pairs, &pair);
    let side = inflection.sides()[1];
    let (with, column, harm) = if own_pairs {
        (
            "with",
            "fitted",
            format!("largely copies the real {inflected}s"),
        )
    } else {
        ("without", "held-out", "largely cannot learn its map".into())
    };
    report.setting(
        format!("{side} vectors"),
        format!("each predicted {with} its own pair"),
    );
    let shift = match fit.pairs_without_class_shift {
        0 => "the mean shift of its semantic class".into(),
        lacking if lacking < fit.all.pairs => format!(
            "the mean shift of its semantic class, or of all pairs for the {} whose class was small or not given",
            count(lacking)
        ),
        _ => {
            report.notice(format!(
                "No semantic class has {MIN_CLASS_PAIRS} pairs, so CCA here adds one shift to every {base}. \
                 Give the lexicon a column `class` to test the theory itself."
            ));
            "the mean shift of all pairs".into()
        }
    };
    report.method(format!(
        "In two further spaces, each {inflected}'s vector was predicted from its {base}'s, by adding \
         {shift} (CCA; Shafaei-Bajestan et al., 2022) or by a linear \
         map (FRACSS; Marelli & Baroni, 2015). Both were estimated from {pairs}, {with} the \
         {inflected}'s own pair.{}",
        pairing(inflection, fit)
    ));
    report.cite(citations::CCA);
    report.cite(citations::FRACSS);
    too_few_pairs(report, inflection, fit, &harm);
    let columns = ["space", "fitted cosine", "held-out cosine"];
    let name = inflection.key("plural-cosines", "inflected-cosines");
    let mut table = Table::new(name, format!("The predicted {side} vectors"), columns);
    let parts = fit
        .values
        .iter()
        .map(|(value, fit)| (format!(", {value}"), fit));
    for (part, fit) in [(String::new(), &fit.all)].into_iter().chain(parts) {
        for (name, cosines) in [("cca", &fit.cca), ("fracss", &fit.fracss)] {
            let [fitted, held_out] = [cosines.fitted, cosines.held_out].map(|x| Cell::fixed(x, 3));
            table.row([
                format!("{}{part}", space_label(name)).into(),
                fitted,
                held_out,
            ]);
        }
    }
    let table = table
        .caption(format!(
            "The mean cosine between predicted and real {inflected}s, over the lexicon's {pairs}. CCA \
             adds to each {base} {shift}; FRACSS multiplies the {base} \
             by a matrix. The spaces of this report hold the {column} vectors."
        ))
        .reading(
            "A fitted vector comes from a model that has seen the word's own pair, and a held-out \
             one from a model that has not. A wide gap means copying.",
        )
        .paper(on_number(inflection, NEARER_IN_PAPER));
    report.used().table(table);
}
