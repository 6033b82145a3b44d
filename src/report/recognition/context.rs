//! What form carries of each token's own meaning.

use super::Recognition;
use crate::analyses::recognition::{OwnMeanings, WithinWords};
use crate::base::format::counted;
use crate::report::{Cell, Report, Section, Table};

/// Adds the section, if the tokens have vectors.
pub fn add(report: &mut Report, results: Recognition) {
    let Some(own) = &results.evaluation.context else {
        return;
    };
    report.method("In the context space, a word's vector was the centroid of its training tokens' embeddings.");
    let mut section = Section::new("A meaning for each token");
    let [low, high] = own.token_correlation.interval;
    section.text(format!(
        "In the space \"context\" the mapping learns each token's own vector. A prediction is compared \
         with each word's centroid, the mean of its training tokens' vectors. With the token's own \
         vector it correlates at r = {:.3} on average (95% interval over {}s: {low:.3} to {high:.3}).",
own.token_correlation.value,
results.resampled()
    ));
    unheard(own)
        .into_iter()
        .for_each(|text| section.warning(text));
    match &own.within_words {
        Some(control) => {
            report.method(
"To test whether form carried a token's own meaning, the first fold was refitted with each word's \
                 forms permuted among its tokens, and the held-out predictions of both fits were correlated \
                 with the tokens' own embeddings.");
section.table(table(control));
            section.text(claim(control));
        }
        None => section.supply(
            "To test whether form carries anything of a token's own meaning, hold tokens out with `--folds` or `--hold-out`.",
        ),
    }
    report.add(section);
}

/// The warning about tokens that could not be recognised.
pub fn unheard(own: &OwnMeanings) -> Option<String> {
    (own.without_centroid > 0).then(|| format!(
        "In the space \"context\", the words of {} had no training token, and so no centroid. These count \
         as wrong; `token_correlation` still says how well their vectors were predicted.",
        counted(own.without_centroid, "held-out token")
    ))
}

/// What the control within words shows, in a sentence.
pub fn claim(control: &WithinWords) -> String {
    let [low, high] = control.gain.interval;
    let finding = match control.holds {
        Some(true) => "Form carries something of a token's own meaning, beyond its word's",
        Some(false) => {
            "There is no sign that form carries anything of a token's own meaning, beyond its word's"
        }
        None => {
            "There are too few words to say whether form carries anything of a token's own meaning"
        }
    };
    format!(
        "{finding}: r with the token's vector is {:.4}, and {:.4} with each word's forms permuted \
         (95% interval of the gain: {low:.4} to {high:.4}).",
        control.token_correlation, control.permuted_token_correlation
    )
}

fn table(control: &WithinWords) -> Table {
    let columns = ["forms", "accuracy", "r with the token's vector"];
    let mut table = Table::new("within-words", "The control within words", columns);
    for (forms, top1, r) in [
        ("as spoken", control.top1, control.token_correlation),
        (
            "permuted within words",
            control.permuted_top1,
            control.permuted_token_correlation,
        ),
    ] {
        table.row([forms.into(), Cell::percent(top1), Cell::fixed(r, 4)]);
    }
    table
        .caption(format!(
            "The first fold ({}), fitted again after each word's forms were permuted among its \
             training tokens, and among its held-out ones.",
            counted(control.tokens as usize, "held-out token")
        ))
        .reading(
            "Permuting within a word keeps what its forms say of the word, and removes what they say \
             of one token. Anything that goes with both form and context can cause a gain, such as the \
             speaker or the neighbouring words' sounds.",
        )
}
