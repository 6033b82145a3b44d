//! The opening's sentences on recognition.

use super::{Recognition, pooled_top, split, theory};
use crate::base::format::{
    capitalised, count, counted, fixed, list, percent, percent_range, range,
};

use crate::analyses::recognition::analysis::{
    Difference, Estimate, FEW_LEMMAS, Measure, Merits, Set,
};
use crate::report::Report;
use crate::report::chart::space_label;

/// An answer is called out if it is given this many times as often as any word is spoken.
const OVERUSED: f64 = 2.0;

/// Adds at most four findings.
pub fn add(report: &mut Report, results: Recognition) {
    let findings = [
        Some(recognition(results)),
        inflected(results),
        theory::finding(results),
        further_spaces(results),
    ];
    findings
        .into_iter()
        .flatten()
        .for_each(|text| report.finding(text));
}

impl<'a> Recognition<'a> {
    /// The first space's merits, and its centred ones if they are other.
    fn first_merits(self) -> (&'a Merits, Option<&'a Merits>) {
        let first = &self.analysis.spaces[0];
        (
            &first.merits,
            first.centred.as_ref().filter(|_| !self.centred),
        )
    }

    /// Which vectors the opening's figures are for.
    fn with_first(self) -> String {
        let centred = if self.centred { "centred " } else { "" };
        match self.spaces() {
            [_] if !self.centred => String::new(),
            [_] => " with centred vectors".into(),
            spaces => format!(" with the {centred}{} vectors", spaces[0].name),
        }
    }
}

fn recognition(results: Recognition) -> String {
    let analysis = results.analysis;
    let (merits, centred) = results.first_merits();
    let among = format!(
        "Among {} words{}",
        count(results.meanings.words.len()),
        results.with_first()
    );
    if analysis.set == Set::Train {
        return format!(
            "No token is held out, so the score shows fit and not generalisation. {among}, {} of the \
             {} were recognised. With the words permuted among the tokens, it was {}.",
            percent(merits.top1.value),
            counted(analysis.tokens, "training token"),
            percent(merits.control_top1)
        );
    }
    if results.is_mostly_seen() {
        return format!(
            "The test tokens mostly have forms that the mapping had learnt. {among}, {} A seen form \
             is recognised even with random vectors, so only unseen ones show generalisation.",
            split::seen_and_unseen(results).unwrap_or_default()
        );
    }
    let claim = if merits.beats_control {
        "Words are recognised from their form better than by chance"
    } else if centred.is_some_and(|centred| centred.beats_control) {
        "Words are recognised clearly better than by chance only with centred vectors"
    } else {
        "Words are not recognised clearly better than by chance"
    };
    let mut text = format!(
        "{claim}. {among}, {} of {} were right ({}); the permuted control scored {}, and the \
         commonest word has {} of the tokens.",
        percent(merits.top1.value),
        split::test_tokens(results),
        interval(merits.top1),
        percent(merits.control_top1),
        percent(analysis.baseline.share)
    );
    let few = || {
        format!(
            "There are too few {}s to trust the interval.",
            results.resampled()
        )
    };
    let more = [
        (analysis.lemmas < FEW_LEMMAS).then(few),
        split::spread(results),
        split::speakers(results),
        split::unheard(results),
        split::seen_and_unseen(results).map(|text| format!("Of these, {text}")),
        answers(results, merits, centred),
    ];
    more.into_iter()
        .flatten()
        .for_each(|sentence| text += &format!(" {sentence}"));
    text
}

fn interval(estimate: Estimate) -> String {
    format!("95% interval {}", percent_range(estimate.interval))
}

/// Whether one word is the answer to too much, and what centring does.
fn answers(results: Recognition, merits: &Merits, centred: Option<&Merits>) -> Option<String> {
    let answer = &merits.commonest_answer;
    let overused = answer.share > OVERUSED * results.analysis.baseline.share;
    let overuse = format!(
        "One word, “{}”, was the answer for {} of the tokens",
        answer.word,
        percent(answer.share)
    );
    Some(match (overused, centred) {
        (false, None) => return None,
        (true, None) => format!("{overuse}."),
        (false, Some(centred)) => format!(
            "With centred vectors, {} were right.",
            percent(centred.top1.value)
        ),
        (true, Some(centred)) => format!(
            "{overuse}; with centred vectors the commonest answer has {}, and {} are right.",
            percent(centred.commonest_answer.share),
            percent(centred.top1.value)
        ),
    })
}

fn inflected(results: Recognition) -> Option<String> {
    let analysis = results.analysis;
    let (merits, centred) = results.first_merits();
    let top1 = merits.inflected_top1?;
    let terms = results.inflection().terms();
    let tested = analysis.inflected_tested;
    let centred = centred.and_then(|centred| centred.inflected_top1);
    let centred = centred.map(|it| format!("; {} with centred vectors", percent(it.value)));
    let mut text = format!(
        "{} of the {} tokens of {}s were recognised. That is for {} of {} ({}{}).",
        percent(top1.value),
        results.counted(),
        terms.inflected,
        counted(tested.tokens, "token"),
        counted(tested.words, &terms.inflected),
        interval(top1),
        centred.unwrap_or_default()
    );
    if let Some((balanced, baseline)) = merits.balanced_match.zip(analysis.match_baseline) {
        let above = if balanced.interval[0] > baseline.balanced {
            "above"
        } else if balanced.interval[1] < baseline.balanced {
            "below"
        } else {
            "not clearly above"
        };
        text += &format!(
            " The predicted word's {} had a balanced accuracy of {} ({}), which is {above} the {} \
             of any fixed answer.",
            terms.feature,
            percent(balanced.value),
            percent_range(balanced.interval),
            percent(baseline.balanced)
        );
    } else if let Some(lemma) = split::lemma_right(results) {
        text += &format!(
            " The predicted word had the right lemma for {}.",
            percent(lemma)
        );
    }
    Some(text)
}

/// Each further space against the first.
fn further_spaces(results: Recognition) -> Option<String> {
    let analysis = results.analysis;
    let first = &results.spaces()[0].name;
    let wanted = |d: &&Difference| {
        d.measure == Measure::Accuracy && !d.is_of_theory() && d.spaces[1] == *first
    };
    let differences: Vec<&Difference> = analysis.differences.iter().filter(wanted).collect();
    let is_test = analysis.set == Set::Test && !results.is_mostly_seen();
    let verdict = |d: &&Difference| {
        let [better, worse] =
            if d.difference > 0.0 { [0, 1] } else { [1, 0] }.map(|at| &d.spaces[at]);
        let mut centred = analysis.centred_differences.iter();
        let centred =
            centred.find(|other| other.measure == d.measure && other.spaces == d.spaces)?;
        let agrees = centred.is_clear() && centred.difference * d.difference > 0.0;
        let holds = d.is_clear() && agrees && analysis.spaces[better].merits.beats_control;
        (holds && is_test && analysis.lemmas >= FEW_LEMMAS)
            .then(|| format!("the {better} space recognises words better than the {worse} space"))
    };
    let verdicts: Vec<String> = differences.iter().filter_map(verdict).collect();
    let few = format!(
        "There are too few {}s to trust the intervals.",
        results.resampled()
    );
    let (claim, trust) = if !verdicts.is_empty() {
        (
            list(&verdicts, usize::MAX),
            "That holds with centred vectors, and is not corrected for there being several spaces.",
        )
    } else if !is_test {
        (
            "no space is called better".into(),
            "Scores on forms that the mapping has learnt do not show which generalises.",
        )
    } else if analysis.lemmas < FEW_LEMMAS {
        ("no space is called better".into(), few.as_str())
    } else {
        (
            "no space is clearly better".into(),
            "It would have to lead with centred vectors too, and to beat its permuted control.",
        )
    };
    let figure = |d: &&Difference| {
        let ends = range(d.interval.map(|end| 100.0 * end), 1);
        format!(
            "{} points for {} (95% interval {ends})",
            fixed(100.0 * d.difference, 1),
            d.spaces[0]
        )
    };
    let figures: Vec<String> = differences.iter().map(figure).collect();
    (!figures.is_empty()).then(|| {
        let figures = list(&figures, usize::MAX);
        format!(
            "{}. Accuracy differs from that of {first} by {figures}. {trust}",
            capitalised(&claim)
        )
    })
}

/// Said only if the test tokens score under two thirds of what the training tokens do. Under any
/// other split, they also differ from those in kind.
pub fn overfitting(results: Recognition) -> Option<String> {
    let space = &results.spaces()[0];
    let [train, test] = [Set::Train, Set::Test].map(|set| pooled_top(space, set, 0).mean);
    (!results.evaluation.split.is_grouped() && test < train * 2.0 / 3.0).then(|| {
        format!(
            "The mapping recognises {} of its training tokens and {} of the held-out ones, so much \
             of what it has learnt is particular to those tokens.",
            percent(train),
            percent(test),
        )
    })
}

pub fn shared_vectors(report: &mut Report, results: Recognition) {
    for space in results.spaces() {
        let spelled = |set: &Vec<u32>| {
            let words = set
                .iter()
                .map(|&w| format!("“{}”", results.meanings.words[w as usize].word));
            list(&words.collect::<Vec<_>>(), 6)
        };
        let sets = &space.shared_vectors;
        if !sets.is_empty() {
            let shown: Vec<String> = sets.iter().take(10).map(spelled).collect();
            report.used().warning(format!(
                "In the {} space, {} words share their vector with another word, so they can never \
                 be recognised: {}{}.",
                space_label(&space.name),
                count(sets.iter().map(Vec::len).sum()),
                shown.join("; "),
                if sets.len() > shown.len() {
                    "; and others"
                } else {
                    ""
                }
            ));
        }
    }
}
