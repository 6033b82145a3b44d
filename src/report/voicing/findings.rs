//! The opening: at most five claims, each with its figure and how far to trust it.
//!
//! Words are the unit of evidence, as more runs add none. A claim about the best of several
//! conditions has its interval widened for their number.

use super::surfeit::{first_with_shapes, shape_contrast};
use super::two;
use crate::analyses::voicing::design::Factors;
use crate::analyses::voicing::estimate::Estimate;
use crate::analyses::voicing::items::{Items, Kind};
use crate::analyses::voicing::results::{Outcome, Results};
use crate::base::format::{self, count, counted};

/// With fewer words, the bootstrap's standard error is too small to rest a claim on.
const FEWEST_WORDS: usize = 20;

/// The findings that the conditions and the words allow.
pub fn findings(items: &Items, results: &Results) -> Vec<String> {
    let all = [
        prediction(results, Kind::Noun),
        prediction(results, Kind::Wug),
        test_epoch(items, results),
        people(items, results),
        networks(items, results),
    ];
    all.into_iter().flatten().collect()
}

fn range(ends: [f64; 2]) -> String {
    format::range(ends, 2)
}

/// The least and the greatest of some `values`, or the one value if they round alike.
fn span(values: impl Iterator<Item = f64> + Clone) -> String {
    let low = values.clone().fold(f64::INFINITY, f64::min);
    let high = values.fold(f64::NEG_INFINITY, f64::max);
    if two(low) == two(high) {
        two(low)
    } else {
        range([low, high])
    }
}

fn widened(together: usize, what: &str) -> String {
    match together {
        1 => String::new(),
        _ => format!(", widened for {}", counted(together, what)),
    }
}

/// A condition as prose names it.
fn prose(outcome: &Outcome) -> String {
    let Factors {
        pretraining,
        stress,
    } = outcome.condition.network;
    let network = match (pretraining, stress) {
        (false, false) => "the plain network",
        (false, true) => "the network with stress",
        (true, false) => "the pretrained network",
        (true, true) => "the pretrained network with stress",
    };
    let wugs = if outcome.condition.wugs_in_training {
        ", trained on wugs too"
    } else {
        ""
    };
    format!(
        "{network} in experiment {}{wugs}",
        outcome.condition.experiment.name()
    )
}

/// What a claim about these conditions must add if one has a single pretraining.
fn seed_caveat<'a>(mut outcomes: impl Iterator<Item = &'a Outcome>) -> &'static str {
    if outcomes.any(|one| one.pretrained_models.len() == 1) {
        " A pretrained network's figure rests on one pretraining."
    } else {
        ""
    }
}

/// Whether some network predicts the ratings of held-out words better than the mean does.
fn prediction(results: &Results, kind: Kind) -> Option<String> {
    let tested = results.conditions.iter();
    let tested: Vec<&Outcome> = tested
        .filter(|one| one.condition.experiment.tests() == kind)
        .collect();
    let together = tested.len();
    let interval = |one: &Outcome| one.gain_estimate().map(|gain| gain.interval(together));
    let beats = |one: &&Outcome| {
        one.predictions.len() >= FEWEST_WORDS && interval(one).is_some_and(|[low, _]| low > 0.0)
    };
    let winners: Vec<&Outcome> = tested.iter().copied().filter(beats).collect();
    let rivals = if winners.is_empty() {
        &tested
    } else {
        &winners
    };
    let best = *rivals.iter().max_by(|a, b| a.gain().total_cmp(&b.gain()))?;
    let words = counted(best.predictions.len(), kind.name());
    let held_out = format!("held-out {}s", kind.name());
    let errors = format!(
        "RMSE {} against {}",
        two(best.rmse),
        two(best.baseline_rmse)
    );
    let Some(interval) = interval(best) else {
        return Some(format!(
            "On {held_out}, {} gains most on guessing the mean rating: {errors}. This is no evidence \
             of learning, as the test words chose the epoch.",
            prose(best)
        ));
    };
    if best.predictions.len() < FEWEST_WORDS {
        return Some(format!(
            "{words} are too few to tell whether a network predicts their ratings better than \
             guessing the mean. The best is {}: {errors}.",
            prose(best)
        ));
    }
    let figures = format!(
        "{}: {errors}, a gain of {} (95% interval {} over {words}{})",
        prose(best),
        two(best.gain()),
        range(interval),
        widened(together, "condition")
    );
    if winners.is_empty() {
        return Some(format!(
            "No network is shown to predict the ratings of {held_out} better than guessing the mean \
             of its training words. The best is {figures}."
        ));
    }
    Some(format!(
        "In {} of {}, a network predicts the ratings of {held_out} better than guessing the mean of \
         its training words. The best is {figures}.{}",
        count(winners.len()),
        counted(together, "condition"),
        seed_caveat(std::iter::once(best))
    ))
}

/// What the paper's way of scoring would have added.
fn test_epoch(items: &Items, results: &Results) -> Option<String> {
    let all = &results.conditions;
    let below = |error: fn(&Outcome) -> f64| {
        all.iter()
            .filter(|one| error(one) < one.baseline_rmse)
            .count()
    };
    (!items.as_published).then(|| {
        format!(
            "Choosing the epoch on the test words, as the paper does, would lower RMSE by {}, and \
             put {} of {} ahead of guessing the mean in place of {}. That gain uses the test \
             words' own ratings, so it is no evidence that a network predicts them.",
            span(all.iter().map(|one| one.rmse - one.best_test_epoch_rmse)),
            count(below(|one| one.best_test_epoch_rmse)),
            counted(all.len(), "condition"),
            count(below(|one| one.rmse)),
        )
    })
}

/// Whether people favour monosyllables among nouns, and less so among wugs.
fn people(items: &Items, results: &Results) -> Option<String> {
    let contrast = |kind| {
        let outcomes = first_with_shapes(results, kind, false)?;
        shape_contrast(items, outcomes[0], |people, _| people)
    };
    let nouns = contrast(Kind::Noun)?;
    let wugs = contrast(Kind::Wug)?;
    let difference = nouns.less(wugs);
    let is_positive = |estimate: Estimate| estimate.interval(1)[0] > 0.0;
    let verdict = if is_positive(nouns) && is_positive(difference) {
        "People favour voicing in monosyllables among real nouns, and less or not at all among wugs"
    } else {
        "These ratings do not establish that people favour voicing in monosyllables among real nouns more than among wugs"
    };
    Some(format!(
        "{verdict}. Monosyllables less iambs is {} rating points for nouns (95% interval over words \
         {}) and {} for wugs, a difference of {} ({}). The intervals leave out variation among raters.",
        two(nouns.value),
        range(nouns.interval(1)),
        two(wugs.value),
        two(difference.value),
        range(difference.interval(1)),
    ))
}

/// Whether networks that learned from nouns favour monosyllables among wugs more than people do.
fn networks(items: &Items, results: &Results) -> Option<String> {
    let outcomes = first_with_shapes(results, Kind::Wug, false)?;
    let contrasts = |rating: fn(f64, f64) -> f64| {
        let each = outcomes
            .iter()
            .map(|one| shape_contrast(items, one, rating));
        each.collect::<Option<Vec<Estimate>>>()
    };
    let together = outcomes.len();
    let excesses = contrasts(|people, model| model - people)?;
    let own = contrasts(|_, model| model)?;
    // A network that is indifferent to shape exceeds people who favour iambs, and favours nothing.
    let extends = |&at: &usize| {
        [own[at], excesses[at]]
            .iter()
            .all(|one| one.interval(together)[0] > 0.0)
    };
    let extending: Vec<usize> = (0..together).filter(extends).collect();
    let verdict = match extending.len() {
        0 => "no network is shown to favour".into(),
        1 => format!("1 of {} favours", counted(together, "network")),
        several => format!("{several} of {} favour", counted(together, "network")),
    };
    Some(format!(
        "After training on nouns, {verdict} voicing in monosyllabic wugs more than people do, by 95% \
         intervals over words{}. Monosyllables less iambs is {} for the networks, and {} for people.{}",
        widened(together, "network"),
        span(own.iter().map(|one| one.value)),
        two(contrasts(|people, _| people)?[0].value),
        if items.as_published {
            " The test words chose the epoch, which draws the networks towards people."
        } else {
            seed_caveat(extending.iter().map(|&at| outcomes[at]))
        }
    ))
}
