//! How the mapping was fitted and scored.

use crate::analyses::recognition::{CrossValidation, Protocol};
use crate::backend::Adapter;
use crate::design::Split;
use crate::design::sample::Sample;
use crate::report::{Report, citations, learner};

/// Adds the settings of a cross-validation, and its sentences of the methods paragraph.
pub fn add_settings(
    report: &mut Report,
    options: &Protocol,
    evaluation: &CrossValidation,
    adapter: &Adapter,
    sample: &Sample,
) {
    let folds = evaluation.fold_names.len();
    match options.split {
        Split::LeaveOneOut => report.setting("folds", "leave-one-out"),
        _ => report.setting("folds", folds),
    }
    let fitted = match &evaluation.gradual {
        Some(fitted) => {
            learner::add_settings(report, &fitted.schedule);
            learner::method(&fitted.schedule, "from form vectors to meanings", false)
                + " The mapping was"
        }
        None => ridge(report, options, evaluation, sample) + ", and",
    };
    report.setting("seed", options.seed);
    report.setting("computed on", adapter);
    let test = how_tested(&options.split, folds, sample);
    let copies = super::copies(evaluation).map_or(String::new(), |copies| format!(" {copies}"));
    let refitted = if folds == 1 {
        "the mapping"
    } else {
        "the first fold"
    };
    report.method(format!(
        "{fitted} evaluated {test}.{copies} A token counted as \
         recognised if its predicted vector had a higher Pearson correlation with its own word's \
         vector than with any other word's. As a control, {refitted} was refitted with the word \
         labels permuted among the tokens."
    ));
    if evaluation.spaces[0].centred.is_some() && !sample.centred {
        report.method("A space was centred by subtracting the mean of the candidate words' vectors from each.");
    }
    report.cite(citations::DISCRIMINATIVE_LEXICON);
}

/// Records the ridge's settings, and says how it was fitted.
fn ridge(
    report: &mut Report,
    options: &Protocol,
    evaluation: &CrossValidation,
    sample: &Sample,
) -> String {
    let ridge = evaluation.ridge().expect("each fold has a ridge");
    let auto = evaluation.chose_ridge();
    report.setting(
        "ridge",
        if auto {
            format!("auto (median {ridge})")
        } else {
            ridge.to_string()
        },
    );
    let mut penalty = if auto {
        format!(
            "ridge regression, with the λ under which training tokens were best recognised when they \
             were left out (median λ = {ridge})"
        )
    } else if ridge == 0.0 {
        "least squares (the limit of a vanishing ridge penalty)".into()
    } else {
        format!("ridge regression (λ = {ridge})")
    };
    if let Some(column) = &options.learning.weight {
        report.setting("weight", column);
        penalty +=
            &format!(", with rows scaled by √(f / max f) for the frequencies f in “{column}”");
    }
    let intercept = if options.learning.has_intercept(sample.store.forms()) {
        "with an unpenalised intercept and without scaling"
    } else {
        "without intercept or scaling"
    };
    format!(
        "A linear mapping from form vectors to meanings (Baayen et al., 2019) was estimated by \
         {penalty}, {intercept}"
    )
}

/// Completes “The mapping was evaluated …”.
pub fn how_tested(split: &Split, folds: usize, sample: &Sample) -> String {
    match split {
        Split::Stratified { .. } if sample.tokens.len() == sample.meanings.words.len() => {
            format!("by {folds}-fold cross-validation, with the words dealt into folds at random")
        }
        Split::Stratified { .. } => format!("by {folds}-fold cross-validation stratified by word"),
        Split::HoldOut { column, .. } => {
            format!(
                "by {folds}-fold cross-validation in which no value of “{column}” was both trained and tested on"
            )
        }
        Split::FoldColumn { column } => format!("on the held-out tokens that “{column}” marks"),
        Split::Inflected { .. } => {
            format!(
                "on inflected words, which were held out whole in {} while all base forms stayed in training",
                crate::base::format::counted(folds, "part")
            )
        }
        Split::Careful { .. } => {
            "on held-out words whose n-grams and features all occurred in training".into()
        }
        Split::LeaveOneOut => "by leave-one-out cross-validation".into(),
        Split::None => "on its training tokens".into(),
    }
}
