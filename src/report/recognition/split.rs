//! What depends on how the tokens were split: its description, each held-out value's accuracy, and
//! what training had of the test tokens.

use super::{Recognition, bar_panels, top_1};
use crate::analyses::recognition::NewSpeakers;
use crate::analyses::recognition::analysis::{Analysis, Pooled, SpaceAnalysis};
use crate::base::format::{count, counted, percent, percent_range};
use crate::design::Split;
use crate::report::chart::{self, Bar, space_label};
use crate::report::{Cell, Figure, Section, Table};

/// With more held-out values than this, they get only a table.
const MOST_DRAWN: usize = 12;

/// Which tokens were held out, in sentences.
pub fn description(results: Recognition) -> String {
    let evaluation = results.evaluation;
    let tokens = evaluation.fold_of.len();
    let stay = (0..tokens)
        .filter(|&token| !evaluation.reports(token))
        .count();
    let held_out: String = match &evaluation.split {
        Split::Stratified { .. } => {
            "Each token is left out of training in one fold, and tested there.".into()
        }
        Split::HoldOut { column, .. } => format!(
            "All tokens with one value of “{column}” are held out together, so the mapping is tested \
             on values that it has not met."
        ),
        Split::FoldColumn { column } if stay == 0 => {
            format!("The column “{column}” says in which fold each token is held out for testing.")
        }
        Split::FoldColumn { column } => format!(
            "The column “{column}” says which tokens are held out for testing; {} of the {} never are.",
            count(stay),
            count(tokens)
        ),
        Split::Inflected { .. } => {
            let terms = results.inflection().terms();
            format!(
                "Each {} is held out with all its tokens, in one fold, while {}s always stay in \
                 training. So the test scores are for {0}s that the mapping has never met.",
                terms.inflected, terms.base
            )
        }
        Split::Careful { .. } => format!(
            "{} of the {} tokens are held out, as whole words whose n-grams and features all occur in training.",
            count(tokens - stay),
            count(tokens)
        ),
        Split::LeaveOneOut => {
            "Each token is tested on a mapping that was fitted to all others, but for its \
             word's identical rows."
                .into()
        }
        Split::None => {
            "No token is held out: the mapping is scored on the tokens that it learnt from.".into()
        }
    };
    if evaluation.shares_training {
        held_out + " The training scores are those of one mapping that was fitted to all tokens."
    } else {
        held_out
    }
}

/// Adds each fold's accuracy, if a column made the folds.
pub fn by_value(section: &mut Section, results: Recognition) {
    let names = &results.evaluation.fold_names;
    let folds = &results.spaces()[0].folds;
    let (Split::HoldOut { column, .. } | Split::FoldColumn { column }, 2..) =
        (&results.evaluation.split, names.len())
    else {
        return;
    };
    // Values that are dealt into fewer folds have only the folds' numbers.
    let numbered = (1..)
        .zip(names)
        .all(|(number, name): (usize, _)| *name == number.to_string());
    let what = if numbered { "fold" } else { column };
    let title = format!("Accuracy by held-out {what}");
    let labels = results.space_legend().map(|(label, _)| label);
    let mut table = Table::new(
        "accuracy-by-held-out",
        &title,
        [what, "tokens"].into_iter().chain(labels),
    );
    let mut groups = Vec::new();
    for (fold, name) in names.iter().enumerate() {
        let shares = || {
            results
                .spaces()
                .iter()
                .map(|space| top_1(&space.folds[fold].test))
        };
        let keys = [name.into(), (folds[fold].test.tokens() as usize).into()];
        table.row(keys.into_iter().chain(shares().map(Cell::percent)));
        let bar = |(share, (_, colour)): (f64, (_, &str))| Bar {
            value: 100.0 * share,
            error: None,
            colour: colour.into(),
        };
        groups.push((
            chart::short(name),
            shares().zip(results.space_legend()).map(bar).collect(),
        ));
    }
    let caption = format!(
        "Top-1 accuracy on the tokens of each {what}, by the mapping that was fitted without them."
    );
    if names.len() <= MOST_DRAWN {
        let panels = bar_panels(vec![("test tokens".into(), groups)], what);
        section.figure(
            Figure::new("accuracy-by-held-out", title, panels)
                .legend(results.space_legend())
                .caption(&caption),
        );
    }
    section.table(table.caption(caption).reading(
        "A row of few tokens is a rough figure. The overall scores count each token once.",
    ));
}

/// A table of two parts of the test tokens in each space, unless `parts` gives none.
fn in_parts(
    results: Recognition,
    [name, title, column]: [&str; 3],
    parts: impl Fn(&SpaceAnalysis) -> Option<[(&'static str, Pooled); 2]>,
) -> Option<Table> {
    let tops = (1..=results.top_n()).map(|n| format!("top-{n}"));
    let columns = ["space", column, "tokens"]
        .map(String::from)
        .into_iter()
        .chain(tops);
    let mut table = Table::new(name, title, columns);
    for (space, analysis) in &results.analysis.spaces {
        for (name, Pooled { tokens, top }) in parts(analysis)? {
            let keys = [space_label(space).into(), name.into(), tokens.into()];
            let shares = top.into_iter().take(results.top_n()).map(Cell::percent);
            table.row(keys.into_iter().chain(shares));
        }
    }
    Some(table)
}

/// Adds the scores of held-out words with and without training tokens, if there are both.
pub fn by_training(section: &mut Section, results: Recognition) {
    let names = [
        "accuracy-by-training",
        "Words that training lacked",
        "word in training",
    ];
    let parts = |space: &SpaceAnalysis| {
        let parts = space.by_training.filter(|parts| parts.heard.tokens > 0)?;
        Some([("yes", parts.heard), ("no", parts.unheard)])
    };
    let Some(table) = in_parts(results, names, parts) else {
        return;
    };
    let exception = if results.evaluation.context.is_some() {
        " In the space \"context\" it has no vector."
    } else {
        ""
    };
    let table = table
        .caption("Test tokens, pooled over the folds, by whether their word has a token in their fold's training.")
        .reading(format!("A word that was never learnt stays a candidate, and can be recognised only through its \
             likeness to others in form and meaning.{exception} All other test scores include these tokens."));
    section.table(table);
}

/// Adds the scores of seen and unseen forms, if any was seen.
pub fn by_form(section: &mut Section, results: Recognition) {
    let names = ["accuracy-by-form", "Seen and unseen forms", "form"];
    let parts = |space: &SpaceAnalysis| {
        space
            .by_form
            .map(|it| [("seen", it.seen), ("unseen", it.unseen)])
    };
    let Some(table) = in_parts(results, names, parts) else {
        return;
    };
    let table = table
        .caption("Test tokens, pooled over the folds, by whether a training token of their fold has the very same row.")
        .reading(
            "With n-grams all tokens of a word have one form, so a seen form is scored as a training token \
             is, unless it was learnt as a homophone's. --hold-out word tests unseen ones. All other test scores include both kinds.",
        );
    section.table(table);
}

/// Adds the scores with speakers held out, if there are any.
pub fn by_speakers(section: &mut Section, results: Recognition) {
    let Some(held_out) = results.new_speakers else {
        return;
    };
    let columns = ["space", "speakers", "top-1", "centred top-1"];
    let mut table = Table::new("new-speakers", "Known and new speakers", columns);
    for (name, analysis) in &results.analysis.spaces {
        let new = &held_out.spaces[name];
        let known = [Some(&analysis.merits), analysis.centred.as_ref()]
            .map(|it| it.map(|it| it.top1.value));
        let new = [new.mean.test, new.centred.map(|it| it.test)].map(|it| it.map(|it| it.top[0]));
        for (speakers, shares) in [("in training", known), ("held out", new)] {
            let keys = [space_label(name), speakers].map(Cell::from);
            table.row(
                keys.into_iter()
                    .chain(shares.map(|it| Cell::percent(it.unwrap_or(f64::NAN)))),
            );
        }
    }
    let table = table
        .caption(format!(
            "The same words, with the {} dealt whole into {} folds.{}",
            counted(held_out.speakers, "speaker"),
            held_out.folds,
            same_speaker(results.analysis)
                .map(|text| format!(" In the usual folds, {text}."))
                .unwrap_or_default()
        ))
        .reading(format!(
            "The rows with speakers held out say how well a new voice would be understood{}.",
            unheard_by_speakers(held_out)
        ));
    section.table(table);
}

/// A clause on the test tokens whose word their speaker also says in training, if there are any.
pub fn same_speaker(analysis: &Analysis) -> Option<String> {
    let share = analysis.same_speaker_share.filter(|&share| share > 0.0)?;
    Some(format!(
        "{} of the test tokens have their own speaker's word in training",
        percent(share)
    ))
}

/// The test tokens, and what sets them apart from the training tokens.
pub fn test_tokens(results: Recognition) -> String {
    let analysis = results.analysis;
    let tokens = counted(analysis.tokens, "held-out token");
    match &results.evaluation.split {
        _ if analysis.unheard.tokens == analysis.tokens => {
            format!("{tokens} of words that training lacked")
        }
        Split::HoldOut { column, .. } => format!("{tokens} with a new “{column}”"),
        _ => tokens,
    }
}

/// A sentence on how held-out speakers, say, differ, which an interval over words does not show.
pub fn spread(results: Recognition) -> Option<String> {
    let Split::HoldOut { column, .. } = &results.evaluation.split else {
        return None;
    };
    let folds = results.spaces()[0].folds.iter();
    let shares = folds.map(|fold| top_1(&fold.test));
    let ends = [shares.clone().reduce(f64::min)?, shares.reduce(f64::max)?];
    let has_other_words = results.analysis.unheard.tokens == results.analysis.tokens;
    (!has_other_words).then(|| {
        format!(
            "The interval is over {}s, and holds only for these values of “{column}”: the folds \
             scored {}.",
            results.resampled(),
            percent_range(ends)
        )
    })
}

/// A sentence on how far the score depends on knowing the speaker, if the tokens have speakers.
pub fn speakers(results: Recognition) -> Option<String> {
    let Some(held_out) = results.new_speakers else {
        return same_speaker(results.analysis).map(|text| format!("But {text}."));
    };
    let share = held_out.spaces[0].mean.test?.top[0];
    Some(format!(
        "With whole speakers held out, it was {}{}.",
        percent(share),
        unheard_by_speakers(held_out)
    ))
}

/// A clause on the tokens whose words left training with their speakers, if there are any.
pub fn unheard_by_speakers(held_out: &NewSpeakers) -> String {
    match held_out.unheard_tokens {
        0 => String::new(),
        tokens => format!(
            ", but training then lacked the word of {}",
            counted(tokens, "token")
        ),
    }
}

/// A sentence on the words that training lacked, if it lacked some and had others.
pub fn unheard(results: Recognition) -> Option<String> {
    let analysis = results.analysis;
    let parts = analysis.spaces[0]
        .by_training
        .filter(|parts| parts.heard.tokens > 0)?;
    Some(format!(
        "That includes {} of {} that their fold's training lacked, which scored {}.",
        counted(analysis.unheard.tokens, "held-out token"),
        counted(analysis.unheard.words, "word"),
        percent(parts.unheard.top[0])
    ))
}

/// The end of a sentence on both kinds of form, if any was seen.
pub fn seen_and_unseen(results: Recognition) -> Option<String> {
    let forms = results.analysis.spaces[0].by_form?;
    let part = |part: Pooled, kind: &str| {
        format!(
            "{} of {} with {kind} forms",
            percent(part.top[0]),
            counted(part.tokens, "token")
        )
    };
    let unseen = match forms.unseen.tokens {
        0 => "no form was unseen".into(),
        _ => part(forms.unseen, "unseen"),
    };
    let homophones = match forms.homophones {
        0 => String::new(),
        tokens => format!(
            " For {}, the seen form had been learnt as another word's.",
            counted(tokens, "token")
        ),
    };
    Some(format!(
        "{} were recognised, and {unseen}.{homophones}",
        part(forms.seen, "seen")
    ))
}

/// The share of test tokens whose lemma was right, as that of a form that was never learnt often is.
pub fn lemma_right(results: Recognition) -> Option<f64> {
    let confusions = results.analysis.spaces[0]
        .confusions
        .as_ref()?
        .test
        .as_ref()?;
    let right: u64 = confusions.counts.iter().flat_map(|[right, _]| right).sum();
    Some(right as f64 / results.analysis.tokens as f64)
}
