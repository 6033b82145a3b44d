//! The verdict on CCA against FRACSS.

use super::Recognition;
use crate::analyses::recognition::analysis::theory::{Ground, PERMUTATIONS, Theory};
use crate::analyses::recognition::analysis::{FEW_LEMMAS, Set};
use crate::base::format::{count, counted, fixed, one, p_value, range};
use crate::report::chart::space_label;
use crate::report::{Cell, Report, Section, Table, on_number};

const SUPPLY_LEXICON: &str = "Table 1, Figures 7 and 8 and the comparison of CCA with FRACSS need \
    to know how words are inflected. Give `--lexicon` a table with the columns word, lemma, number \
    (sg or pl) and class; `sonolex lexicon` builds one for English.";

/// The verdict in a few words, if the theories were tested.
pub fn claim(theory: &Theory) -> Option<String> {
    Some(match (theory.ground, theory.winner) {
        (Ground::Untested, _) => return None,
        (_, Some("cca")) => "CCA fits the forms better than FRACSS.".into(),
        (_, Some(_)) => "FRACSS fits the forms better than CCA.".into(),
        (_, None) => "The data do not decide between CCA and FRACSS.".into(),
    })
}

pub fn finding(results: Recognition) -> Option<String> {
    let theory = &results.analysis.theory;
    let claim = claim(theory)?;
    let inflected = results.inflection().terms().inflected;
    let words = counted(theory.words, &inflected);
    if theory.ground == Ground::TooFew {
        return Some(format!(
            "{claim} There {} only {words} of {}, and a verdict needs {FEW_LEMMAS} lemmas.",
            if theory.words == 1 { "is" } else { "are" },
            counted(theory.lemmas, "lemma")
        ));
    }
    let why = match theory.ground {
        Ground::NoFit => " The one ahead fits no better than its shuffled vectors.",
        Ground::BelowControl => {
            " The one ahead does not recognise words better than the permuted control."
        }
        _ => "",
    };
    let pairs = results.meanings.summary.pairs.value.as_ref();
    let unfair = if pairs.is_some_and(|fit| fit.too_few_pairs) {
        " The lexicon is too small for a fair contest."
    } else {
        ""
    };
    Some(format!(
        "{claim} Over {words}, the words that each sounds like are near its vector with r = {} for \
         CCA and {} for FRACSS (95% interval of the difference {}; permutation {}).{why} {}{unfair}",
        fixed(theory.cca.r, 3),
        fixed(theory.fracss.r, 3),
        range(theory.fit_difference.interval, 3),
        p_value(theory.p),
        gap(theory, &inflected)
    ))
}

fn gap(theory: &Theory, inflected: &str) -> String {
    let ahead = space_label(if theory.gap < 0.0 { "fracss" } else { "cca" });
    let sign = if theory.gap < 0.0 { -100.0 } else { 100.0 };
    format!(
        "With centred vectors, {ahead} leads by {} points in accuracy on {inflected}s, where shuffled \
         ones give it {} ± {}.",
        fixed(sign * theory.gap, 1),
        fixed(sign * theory.null_mean, 1),
        fixed(100.0 * theory.null_sd, 1)
    )
}

/// Adds the section, or what to supply for it.
pub fn add(report: &mut Report, results: Recognition) {
    let theory = &results.analysis.theory;
    let mut section = Section::new("CCA against FRACSS");
    let Some(claim) = claim(theory) else {
        section.supply(lack(results));
        return report.add(section);
    };
    let terms = results.inflection().terms();
    section.text(format!(
        "The higher accuracy does not name the better theory. One theory's vectors may be easier to tell \
         apart than the other's, so it can lead even if form has nothing to do with meaning. The verdict \
         rests on fit. The mapping predicts a held-out token's vector as a weighted sum of all words' \
         vectors, and the weights, which come from the forms alone, say which words the token sounds \
         like. A theory fits if the other lemmas that {} sounds like are those that it puts near that \
         {1}. {claim}",
        one(&terms.inflected),
        terms.inflected
    ));
    section.table(table(results));
    report.add(section);
    report.method(format!(
        "To compare CCA with FRACSS, each space was centred, and each {0}'s held-out predictions were \
         written as weighted sums of the words' vectors. A theory's fit was the correlation, over the \
         words of other lemmas, between these weights and the words' similarity to the {0} under that \
         theory, with the means for each {1} removed, averaged over {2}. A theory was preferred if the \
         95% bootstrap interval of the difference over lemmas excluded 0, the difference was significant \
         in a two-sided test with {PERMUTATIONS} permutations of the vectors among lemmas of like \
         frequency, its own fit exceeded chance, and its accuracy exceeded the permuted control's.",
        terms.inflected,
        terms.feature,
        counted(theory.words, &terms.inflected)
    ));
}

fn table(results: Recognition) -> Table {
    let theory = &results.analysis.theory;
    let inflection = results.inflection();
    let inflected = inflection.terms().inflected;
    let columns = [
        "figure",
        "value",
        "from",
        "to",
        "permutation p",
        "shuffled mean",
        "shuffled SD",
    ];
    let mut table = Table::new("theories", "The verdict on the two theories", columns);
    let none = f64::NAN;
    let difference = theory.fit_difference;
    let rows = [
        (
            "fit of CCA".into(),
            theory.cca.r,
            [none; 2],
            theory.cca.p,
            [none; 2],
        ),
        (
            "fit of FRACSS".into(),
            theory.fracss.r,
            [none; 2],
            theory.fracss.p,
            [none; 2],
        ),
        (
            "fit, CCA minus FRACSS".into(),
            difference.value,
            difference.interval,
            theory.p,
            [none; 2],
        ),
        (
            format!("top-1 on {inflected}s, CCA minus FRACSS"),
            theory.gap,
            theory.gap_interval,
            none,
            [theory.null_mean, theory.null_sd],
        ),
    ];
    for (name, value, [from, to], p, shuffled) in rows {
        let figures = [value, from, to].map(|x| Cell::fixed(x, 3));
        let shuffled = shuffled.map(|x| Cell::fixed(x, 3));
        table.row(
            [Cell::from(name)]
                .into_iter()
                .chain(figures)
                .chain([Cell::p(p)])
                .chain(shuffled),
        );
    }
    let tested = results.analysis.inflected_tested;
    let sampled = if theory.null_tokens < tested.tokens {
        format!(
            " The shuffled accuracies are for a random {} of the tokens.",
            count(theory.null_tokens)
        )
    } else {
        String::new()
    };
    table
        .caption(format!(
            "Held-out tokens of {}, in the centred spaces, with 95% intervals over lemmas. For the fit, a shuffle gives \
             each lemma the vectors of another of like frequency. For accuracy, it gives each word the vector of \
             another of its {}. Both spaces are shuffled alike.{sampled}",
counted(theory.words, &inflected), inflection.column
        ))
        .reading(
            "A theory wins if the interval of the difference in fit excludes 0, its p is below 0.05, the \
             theory's own p is too, and its space beats the permuted control. The last row decides \
             nothing: set it against its shuffled mean, not against 0. To fit better is not to be true.",
        )
        .paper(on_number(&inflection, "CCA was preferred for its higher accuracy, with the vectors as given."))
}

/// Why the theories were not tested.
fn lack(results: Recognition) -> String {
    let analysis = results.analysis;
    let inflected = results.inflection().terms().inflected;
    if analysis.groups.is_empty() {
        SUPPLY_LEXICON.into()
    } else if !analysis.spaces.contains_key(crate::meanings::THEORIES[0]) {
        "CCA and FRACSS are fitted on the vectors of `--vectors`. Give it to compare them.".into()
    } else if analysis.inflected.value == 0 {
        format!(
            "None of the words is {}, so gold, CCA and FRACSS are the same and cannot be compared. \
             Supply tokens of the lexicon's {inflected}s, or lower `--min-tokens` if they were left \
             out as too rare.",
            one(&inflected)
        )
    } else if results.evaluation.gradual.is_some() {
        "The verdict rests on the end state of a linear mapping. Run without `--learner` for it."
            .into()
    } else {
        let how = if analysis.set == Set::Train {
            "`--folds` or "
        } else {
            ""
        };
        format!(
            "The verdict needs {inflected}s that are held out. Give {how}`--hold-out-inflected`."
        )
    }
}
