//! The verdict on isomorphy.

use crate::analyses::isomorphy::{Details, Isomorphy, Verdict};
use crate::base::format::{counted, fixed, list, p_value};
use crate::report::chart::space_label;
use crate::report::{Cell, Table};

/// A partial correlation below this explains under 1% of the variance.
const SLIGHT: f64 = 0.1;

/// One test: a form distance, a space and the verdict.
type Test<'a> = (&'a str, &'a str, Verdict);

fn tests(results: &Isomorphy) -> Vec<Test<'_>> {
    let spaces = || {
        results
            .verdicts
            .iter()
            .map(|(name, verdicts)| (space_label(name), verdicts))
    };
    let phones = spaces().filter_map(|(name, verdicts)| Some(("phone", name, verdicts.phones?)));
    let audio = spaces().map(|(name, verdicts)| (results.details.form, name, verdicts.audio));
    phones.chain(audio).collect()
}

pub fn finding(results: &Isomorphy) -> String {
    let details = &results.details;
    let mut tests = tests(results);
    tests.retain(|test| test.2.p.is_finite());
    let Some(&(_, first, _)) = tests.first() else {
        return "The link between form and meaning could not be tested. The lemmas are too few, or no \
                distance varies once length and frequency are taken out."
            .into();
    };
    let held = || tests.iter().filter(|test| test.2.holds);
    let beyond = if details.frequency_varies {
        "length and frequency"
    } else {
        "length"
    };
    let claim = match held().map(|test| test.2.partial_r).reduce(f64::max) {
        None => format!("No link between form and meaning was found beyond {beyond}"),
        Some(r) if r < SLIGHT => {
            format!("Words that are alike in form are slightly closer in meaning, beyond {beyond}")
        }
        Some(_) => format!("Words that are alike in form are closer in meaning, beyond {beyond}"),
    };
    let figure = |tests: &[Test<'_>]| {
        // The space that is quoted is one in which the link holds, if there is any.
        let &(form, space, verdict) = tests.iter().find(|test| test.2.holds).unwrap_or(&tests[0]);
        let holding = tests.iter().filter(|test| test.2.holds).count();
        let scope = match (holding, tests.len()) {
            (0, _) => "not significant".into(),
            (_, 1) => "significant".into(),
            (holding, all) if holding == all => "significant in every space".into(),
            (holding, all) => format!("significant in {holding} of {all} spaces"),
        };
        let space = if space == first {
            String::new()
        } else {
            format!(" in {space}")
        };
        format!(
            "{} for {form} distance{space} ({} by the strict test, corrected {}, {scope})",
            fixed(verdict.partial_r, 3),
            fixed(verdict.strict_r, 3),
            p_value(verdict.holm_p)
        )
    };
    let figures: Vec<String> = tests.chunk_by(|a, b| a.0 == b.0).map(figure).collect();
    let link = &results.spaces[0];
    let plain = link
        .phones
        .map(|phones| phones.r)
        .into_iter()
        .chain([link.audio.mean_r]);
    let plain: Vec<String> = plain
        .filter(|r| r.is_finite())
        .map(|r| fixed(r, 3))
        .collect();
    let unknown = if details.frequency_varies {
        ""
    } else {
        " All words have as many tokens, so frequency could not be taken out."
    };
    format!(
        "{claim}. Over {}, the partial r with the centred {first} vectors is {}. With nothing taken out, r is {}.{unknown}",
        counted(details.words, "word"),
        list(&figures, usize::MAX),
        list(&plain, usize::MAX)
    )
}

pub fn table(results: &Isomorphy) -> Table {
    let [shared, inflected, unit] = lexical(&results.details);
    let columns = [
        "distance",
        "space",
        "partial r",
        "strict r",
        "shuffled mean",
        "p",
        "corrected p",
        "link",
    ];
    let mut table = Table::new("isomorphy-verdict", "The verdict on isomorphy", columns);
    for (form, space, verdict) in tests(results) {
        table.row([
            form.into(),
            space.into(),
            Cell::fixed(verdict.partial_r, 3),
            Cell::fixed(verdict.strict_r, 3),
            Cell::fixed(verdict.null_mean, 3),
            Cell::p(verdict.p),
            Cell::p(verdict.holm_p),
            if verdict.holds { "yes" } else { "not shown" }.into(),
        ]);
    }
    table
        .caption(format!(
            "Form distance against the distance between centred vectors, with the two words' lengths and \
             frequencies{shared} taken out of both. For the strict r, which is tested, the products of lengths \
             and frequencies{inflected} are taken out too. A shuffle gives each {unit} the forms of another of \
             like length and frequency. Holm's correction is for all rows."
        ))
        .reading(
            "Frequent words are short and lie near the mean vector, which alone makes the distances \
             correlate. What is left here may still come from related words that the lexicon does not \
             mark, such as compounds and derivations.",
        )
}

/// What only a lexicon tells of two words, for the partial r and for the strict one, and what is shuffled.
fn lexical(details: &Details) -> [&'static str; 3] {
    if details.has_lexicon {
        [
            ", a shared lemma and a shared inflectional value",
            " and the mean of each pair of inflectional values",
            "lemma",
        ]
    } else {
        ["", "", "word"]
    }
}

/// The verdict's sentences of the methods paragraph.
pub fn method(details: &Details) -> String {
    let [shared, inflected, unit] = lexical(details);
    format!(
        "For the verdict on isomorphy the vectors were centred, and the sums and differences of the \
         two words' lengths and log frequencies{shared} were partialled out of both distances. For the \
         test, the products of lengths and frequencies{inflected} were partialled out too. Whole {unit}s \
         were permuted, only among those of like length and frequency, and p-values were corrected by \
         Holm's method for all spaces and form distances."
    )
}
