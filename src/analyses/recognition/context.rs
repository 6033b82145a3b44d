//! Recognition where each token has a meaning of its own, and whether its form carries any of that.

use parking_lot::Mutex;

use super::bootstrap::{Estimate, FEW_LEMMAS, Lemmas, Term};
use super::effort::Effort;
use super::outcome::{CrossValidation, OwnMeanings, WithinWords};
use super::protocol::Protocol;
use super::round::Round;
use crate::design::control::with_forms_permuted;
use crate::design::folds::{NEVER, Split};
use crate::design::sample::{Context, Sample};
use crate::learn::ridge::Ridge;
use crate::meanings::Space;
use crate::score::layout::correlation;
use crate::score::survey::Keeper;
use crate::{Error, Result};

/// Has `learn` go through the folds, and then through the first with the forms permuted within words.
pub fn cross_validate(
    round: Round<'_>,
    context: &Context,
    learn: fn(Round<'_>) -> Result<(CrossValidation, Effort)>,
) -> Result<(CrossValidation, Effort)> {
    let Round {
        sample,
        options,
        dealt,
        ..
    } = round;
    if options.split == Split::LeaveOneOut {
        let problem = "--leave-one-out cannot be used with --token-vectors, as each token would need \
                       centroids of its own; give --folds";
        return Err(Error::Usage(problem.into()));
    }
    let fit = |round: Round<'_>| {
        let comparer = Comparer {
            context,
            correlations: Mutex::new(vec![f32::NAN; sample.tokens.len()]),
            next: round.keeper,
        };
        let fitted = learn(Round {
            keeper: Some(&comparer),
            ..round
        })?;
        Ok::<_, Error>((fitted, comparer.correlations.into_inner()))
    };
    let ((mut outcome, effort), correlations) = fit(round)?;
    let mut within_words = None;
    if options.split != Split::None {
        // Homographs are one word here, so that the control also shows whether form tells senses apart.
        let group = |token: usize| (&sample.token(token).word, dealt.of[token] == 0);
        let ((control, _), others) = fit(Round {
            sample: &with_forms_permuted(sample, group, options.seed),
            options: &control_of(options, &outcome),
            dealt: &dealt.first(),
            controlled: false,
            keeper: None,
            ..round
        })?;
        let first = |token: usize| dealt.of[token] == 0;
        let mean = |values: &dyn Fn(usize) -> f32| mean(sample, options.seed, first, values);
        let (gain, lemmas) = mean(&|token| correlations[token] - others[token]);
        let [test, permuted_test] =
            [&outcome, &control].map(|it| &it.spaces[context.space].folds[0].test);
        within_words = Some(WithinWords {
            tokens: test.tokens(),
            top1: test.top()[0],
            permuted_top1: permuted_test.top()[0],
            token_correlation: mean(&|token| correlations[token]).0.value,
            permuted_token_correlation: mean(&|token| others[token]).0.value,
            holds: (lemmas >= FEW_LEMMAS).then_some(gain.interval[0] > 0.0),
            gain,
        });
    }
    let reported = |token| outcome.reports(token);
    let (token_correlation, _) = mean(sample, options.seed, reported, &|token| correlations[token]);
    let heard = dealt.of.iter().zip(&outcome.overlap.word);
    outcome.context = Some(OwnMeanings {
        token_correlation,
        without_centroid: heard
            .filter(|&(&fold, &heard)| fold != NEVER && !heard)
            .count(),
        within_words,
        correlations,
    });
    Ok((outcome, effort))
}

/// The protocol of the control, which has the first fold's ridge.
fn control_of(options: &Protocol, outcome: &CrossValidation) -> Protocol {
    let mut control = Protocol {
        test_only: true,
        measures: false,
        theories: false,
        ..options.clone()
    };
    if let Some(chosen) = outcome.ridges.first() {
        control.learning.ridge = Some(Ridge::Fixed(chosen.ridge));
    }
    control
}

/// The mean value of the chosen tokens that have one, and how many lemmas they are of.
fn mean(
    sample: &Sample,
    seed: u64,
    is_chosen: impl Fn(usize) -> bool,
    value: &dyn Fn(usize) -> f32,
) -> (Estimate, usize) {
    let mut terms = vec![Term::new(0.0, 0.0); sample.meanings.words.len()];
    for (token, spoken) in sample.tokens.iter().enumerate() {
        if is_chosen(token) && !value(token).is_nan() {
            terms[spoken.word as usize].score += f64::from(value(token));
            terms[spoken.word as usize].weight += 1.0;
        }
    }
    let words = (0..terms.len()).filter(|&word| terms[word].weight > 0.0);
    let lemmas = Lemmas::new(&sample.meanings.grammar(), words, seed);
    (lemmas.estimate(|word| terms[word]), lemmas.count)
}

/// Compares each ŝ with its token's own vector, and passes it on.
struct Comparer<'a> {
    context: &'a Context,
    correlations: Mutex<Vec<f32>>,
    next: Option<&'a dyn Keeper>,
}

impl Keeper for Comparer<'_> {
    fn open(&self, spaces: &[Space], reported: &mut dyn Iterator<Item = bool>) -> Result<()> {
        self.next.map_or(Ok(()), |next| next.open(spaces, reported))
    }

    fn keep(&self, space: usize, tokens: &[u32], predicted: &[f64]) -> Result<()> {
        if space == self.context.space {
            let mut own = vec![0.0; self.context.dimensions()];
            for (&token, predicted) in tokens.iter().zip(predicted.chunks_exact(own.len())) {
                self.context.read(token, &mut own)?;
                let r = correlation(predicted, &own);
                self.correlations.lock()[token as usize] = r as f32;
            }
        }
        self.next
            .map_or(Ok(()), |next| next.keep(space, tokens, predicted))
    }
}
