//! One space's scores less another's, on the same tokens.

use serde::Serialize;

use super::merits::Counted;
use crate::analyses::recognition::bootstrap::Term;
use crate::score::{Tally, WordTally};

const THEORIES: [[&str; 2]; 3] = [["cca", "fracss"], ["cca", "gold"], ["fracss", "gold"]];

/// A score on the tokens that count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// Top-1 accuracy.
    Accuracy,
    /// Weighted F1.
    WeightedF1,
    /// The share of all tokens for which a word of their own number was predicted.
    NumberMatch,
    /// The same for any other inflection.
    ValueMatch,
    /// Top-1 accuracy on the tokens of inflected words.
    InflectedAccuracy,
}

/// One space's score less another's.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    /// The two spaces.
    pub spaces: [String; 2],
    /// The score.
    pub measure: Measure,
    /// The first space's score less the second's.
    pub difference: f64,
    /// The 95% percentile interval.
    pub interval: [f64; 2],
}

impl Difference {
    /// Whether the interval excludes zero.
    pub(crate) fn is_clear(&self) -> bool {
        self.interval[0] > 0.0 || self.interval[1] < 0.0
    }

    /// Whether CCA or FRACSS is compared.
    pub(crate) fn is_of_theory(&self) -> bool {
        THEORIES[0].contains(&self.spaces[0].as_str())
    }
}

impl Measure {
    /// What one word's tokens add to the score, which is then divided by all tokens.
    fn of(self, tally: &WordTally) -> f64 {
        match self {
            Self::Accuracy | Self::InflectedAccuracy => tally.top[0].into(),
            Self::WeightedF1 => f64::from(tally.tokens) * tally.f1(),
            Self::NumberMatch | Self::ValueMatch => tally.value_matched.into(),
        }
    }
}

type Named<'a> = (&'a str, &'a Tally);

/// The pairs of spaces that are compared: the theories of inflection if `inflected` forms are
/// spoken, and each other space with each before it.
fn pairs<'a>(spaces: &[Named<'a>], inflected: bool) -> Vec<[Named<'a>; 2]> {
    let named = |name: &str| spaces.iter().copied().find(|space| space.0 == name);
    let theories = THEORIES
        .iter()
        .filter_map(|[a, b]| Some([named(a)?, named(b)?]));
    let mut pairs: Vec<_> = theories.filter(|_| inflected).collect();
    let mut own = spaces.to_vec();
    own.retain(|space| !THEORIES[0].contains(&space.0));
    for (at, &earlier) in own.iter().enumerate() {
        pairs.extend(own[at + 1..].iter().map(|&later| [later, earlier]));
    }
    pairs
}

/// `matching` is the measure of a right value, if any word is inflected.
pub(super) fn differences(
    counted: &Counted<'_>,
    spaces: &[Named<'_>],
    matching: Option<Measure>,
) -> Vec<Difference> {
    let inflected = (counted.inflected.count > 0).then_some(Measure::InflectedAccuracy);
    let measures = [Measure::Accuracy, Measure::WeightedF1].into_iter();
    let mut differences = Vec::new();
    for measure in measures.chain(matching).chain(inflected) {
        let lemmas = match measure {
            Measure::InflectedAccuracy => &counted.inflected,
            _ => &counted.all,
        };
        for pair in pairs(spaces, matching.is_some()) {
            let gap = lemmas.estimate(|word| {
                let [first, second] = pair.map(|(_, tally)| &tally.words[word]);
                Term::new(measure.of(first) - measure.of(second), first.tokens)
            });
            differences.push(Difference {
                spaces: pair.map(|(name, _)| name.into()),
                measure,
                difference: gap.value,
                interval: gap.interval,
            });
        }
    }
    differences
}
