//! The few sentences that go with a table of the scores.

use super::{Recognition, claim, context, split};
use crate::analyses::recognition::analysis::Analysis;
use crate::analyses::recognition::{CrossValidation, NewSpeakers, OwnMeanings};
use crate::base::format::{count, counted, percent};

/// How many test tokens have the very row of a training token, if any do.
pub fn seen_forms(analysis: &Analysis) -> Option<String> {
    let (name, first) = analysis.spaces.first()?;
    let forms = first.by_form?;
    let unseen = (forms.unseen.tokens > 0)
        .then(|| format!(" and {} on unseen ones", percent(forms.unseen.top[0])));
    Some(format!(
        "{} of the {} test tokens have the very row of a training token. In {name}, top-1 is {} on \
         these seen forms{}",
        count(forms.seen.tokens),
        count(analysis.tokens),
        percent(forms.seen.top[0]),
        unseen.unwrap_or_default()
    ))
}

/// How many tokens were not dealt on their own, if any. With many, whole words are held out.
pub fn copies(evaluation: &CrossValidation) -> Option<String> {
    (evaluation.copies > 0).then(|| {
        format!(
            "{} had the very row of another token of the same word, and stayed in that token's fold.",
            counted(evaluation.copies, "token")
        )
    })
}

/// What the test tokens share with their speakers' training tokens, and the verdicts.
pub fn remarks(
    analysis: &Analysis,
    new_speakers: Option<&NewSpeakers>,
    own: Option<&OwnMeanings>,
) -> Vec<String> {
    let held_out = new_speakers.and_then(|it| {
        let (name, scores) = it.spaces.first()?;
        Some(format!(
            "With speakers held out, top-1 in {name} is {}{}",
            percent(scores.mean.test?.top[0]),
            split::unheard_by_speakers(it)
        ))
    });
    let held_out = held_out.unwrap_or_else(|| "--hold-out speaker tests new voices".into());
    let voices = split::same_speaker(analysis).map(|text| format!("{text}. {held_out}."));
    let within_words = own
        .and_then(|own| own.within_words.as_ref())
        .map(context::claim);
    let remarks = [
        voices,
        own.and_then(context::unheard),
        within_words,
        claim(&analysis.theory),
    ];
    remarks.into_iter().flatten().collect()
}

/// The lenient score, if any word has a homophone.
pub fn homophones(results: Recognition) -> Option<String> {
    let words = (0..).zip(&results.meanings.words);
    let later = words
        .filter(|(index, word)| word.homophone.is_some_and(|first| first != *index))
        .count();
    let space = &results.spaces()[0];
    let pooled = space.pooled();
    let tally = results.analysis.set.of(&pooled).filter(|_| later > 0)?;
    Some(format!(
        "{} of the words have the form of an earlier one. If a homophone counts as right, top-1 in {} is {} \
         in place of {}.",
        count(later),
        space.name,
        percent(tally.lenient_top1()),
        percent(tally.top()[0])
    ))
}
