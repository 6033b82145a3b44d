//! The verdict on CCA against FRACSS.
//!
//! Accuracy cannot give it. A theory's vectors are easier or harder to tell apart whatever the forms
//! are, so that one leads even when form has nothing to do with meaning. The verdict rests on fit:
//! whether the other words that an inflected word sounds like are those that a theory puts near it.

mod fit;
mod gap;

use serde::Serialize;

pub use fit::PERMUTATIONS;

use super::differences::Difference;
use super::merits::Counted;
use crate::Result;
use crate::analyses::recognition::bootstrap::{Estimate, FEW_LEMMAS};
use crate::backend::Backend;
use crate::base::progress::Progress;
use crate::base::shuffles::ALPHA;
use crate::learn::ridge::likeness::Likeness;
use crate::meanings::Space;
use crate::meanings::THEORIES;

/// Why there is a winner, or none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Ground {
    /// No inflected word was held out, or there are no theories.
    Untested,
    /// The inflected words have too few lemmas.
    TooFew,
    /// The difference in fit may be chance.
    NoDifference,
    /// The theory that is ahead fits no better than its shuffled vectors.
    NoFit,
    /// Its space recognises words no better than the control.
    BelowControl,
    /// One theory fits better.
    BetterFit,
}

/// How well one theory's vectors follow the forms.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Fit {
    /// The correlation, over other lemmas' words, of their weights in an inflected word's
    /// predictions with their vectors' closeness to its own. A mean over the inflected words.
    pub r: f64,
    /// Its one-sided p, against shuffled vectors.
    pub p: f64,
}

/// The verdict, from the held-out tokens of inflected words in the centred spaces. What could not
/// be computed is NaN.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Theory {
    /// `cca` or `fracss`, if the ground is [`Ground::BetterFit`].
    pub winner: Option<&'static str>,
    /// What decided.
    pub ground: Ground,
    /// The inflected words whose fit was measured.
    pub words: usize,
    /// Their lemmas.
    pub lemmas: usize,
    /// CCA's fit.
    pub cca: Fit,
    /// FRACSS's fit.
    pub fracss: Fit,
    /// The first less the second.
    pub fit_difference: Estimate,
    /// Its two-sided p, against shuffled vectors.
    pub p: f64,
    /// CCA's top-1 accuracy less FRACSS's, which decides nothing.
    pub gap: f64,
    /// Its 95% interval over lemmas.
    pub gap_interval: [f64; 2],
    /// The mean of the gaps when vectors are shuffled among the words of each value.
    pub null_mean: f64,
    /// Their standard deviation.
    pub null_sd: f64,
    /// The tokens that those gaps are for.
    pub null_tokens: usize,
}

impl Default for Theory {
    fn default() -> Self {
        let unknown = Fit {
            r: f64::NAN,
            p: f64::NAN,
        };
        Self {
            winner: None,
            ground: Ground::Untested,
            words: 0,
            lemmas: 0,
            cca: unknown,
            fracss: unknown,
            fit_difference: Estimate {
                value: f64::NAN,
                interval: [f64::NAN; 2],
            },
            p: f64::NAN,
            gap: f64::NAN,
            gap_interval: [f64::NAN; 2],
            null_mean: f64::NAN,
            null_sd: f64::NAN,
            null_tokens: 0,
        }
    }
}

/// What both tests need.
struct Contest<'a> {
    /// The theories' centred spaces.
    spaces: [Space; 2],
    likeness: &'a Likeness,
    counted: &'a Counted<'a>,
    seed: u64,
    progress: &'a dyn Progress,
}

impl Theory {
    /// `gap` and `beats_control` are of the centred spaces.
    pub(super) fn new(
        spaces: [&Space; 2],
        likeness: &Likeness,
        counted: &Counted<'_>,
        (gap, beats_control): (&Difference, [bool; 2]),
        seed: u64,
        backend: &dyn Backend,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let contest = Contest {
            spaces: spaces.map(Space::centred),
            likeness,
            counted,
            seed,
            progress,
        };
        let fits = fit::test(&contest)?;
        let [null_mean, null_sd] = gap::shuffled(&contest, backend)?;
        let ahead = usize::from(fits.difference.value < 0.0);
        let ground = if fits.lemmas < FEW_LEMMAS {
            Ground::TooFew
        } else if !(fits.difference.is_clear() && 2.0 * fits.p_ahead[ahead] < ALPHA) {
            Ground::NoDifference
        } else if fits.each[ahead].p >= ALPHA {
            Ground::NoFit
        } else if !beats_control[ahead] {
            Ground::BelowControl
        } else {
            Ground::BetterFit
        };
        Ok(Self {
            winner: (ground == Ground::BetterFit).then_some(THEORIES[ahead]),
            ground,
            words: likeness.words.len(),
            lemmas: fits.lemmas,
            cca: fits.each[0],
            fracss: fits.each[1],
            fit_difference: fits.difference,
            p: (2.0 * fits.p_ahead[0].min(fits.p_ahead[1])).min(1.0),
            gap: gap.difference,
            gap_interval: gap.interval,
            null_mean,
            null_sd,
            null_tokens: likeness.tokens.len(),
        })
    }
}
