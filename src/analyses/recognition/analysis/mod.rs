//! What the paper's section 3 asks of an [`CrossValidation`], beyond accuracy and F1.

mod confusions;
mod differences;
mod groups;
mod merits;
#[cfg(test)]
mod tests;
pub mod theory;
mod unheard;

use indexmap::IndexMap;
use serde::Serialize;

pub use super::bootstrap::{Estimate, FEW_LEMMAS, MOST_RESAMPLED, RESAMPLES};
pub use confusions::{Confusion, ProportionTest, ValueConfusions};
pub use differences::{Difference, Measure};
pub use groups::{Group, GroupSize};
pub use merits::{Band, Commonest, Merits};
pub use unheard::{Heard, Pooled, Seen};

use super::bootstrap::Z_95;
use crate::Result;
use crate::analyses::recognition::CrossValidation;
use crate::backend::Backend;
use crate::base::progress::Progress;
use crate::design::sample::Spoken;
use crate::meanings::{Keyed, Meanings, THEORIES};
use crate::score::{FoldOutcome, SpaceOutcome, Tally, WordTally};
use merits::Counted;
use theory::Theory;

/// Something measured on training and on test tokens.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct BySet<T> {
    /// Absent if only test tokens were scored.
    pub train: Option<T>,
    /// Absent if no token was held out.
    pub test: Option<T>,
}

/// The tokens that a mapping was fitted to, or those that were held out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Set {
    /// Fitted to.
    Train,
    /// Held out.
    Test,
}

impl Set {
    /// This set's part of an outcome, if it was scored.
    pub(crate) fn of(self, outcome: &FoldOutcome) -> Option<&Tally> {
        match self {
            Self::Train => outcome.train.as_ref(),
            Self::Test => {
                Some(&outcome.test).filter(|tally| tally.words.iter().any(|w| w.tokens > 0))
            }
        }
    }
}

impl<T> BySet<T> {
    fn new(measure: impl Fn(Set) -> Option<T>) -> Self {
        Self {
            train: measure(Set::Train),
            test: measure(Set::Test),
        }
    }

    /// The value for `set`, if it was scored.
    pub(crate) fn get(&self, set: Set) -> Option<&T> {
        match set {
            Set::Train => self.train.as_ref(),
            Set::Test => self.test.as_ref(),
        }
    }
}

/// A mean over folds, with its spread. Without enough folds, a figure is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct OverFolds {
    /// The mean.
    pub mean: f64,
    /// The sample standard deviation.
    pub sd: f64,
    /// The standard error of the mean.
    pub se: f64,
}

impl OverFolds {
    /// From each fold's hits and tokens. A fold weighs as much as it has tokens.
    pub(crate) fn pooled(folds: impl Iterator<Item = [f64; 2]>) -> Self {
        let folds: Vec<[f64; 2]> = folds.filter(|fold| fold[1] > 0.0).collect();
        let [hits, tokens] = [0, 1].map(|part| folds.iter().map(|fold| fold[part]).sum::<f64>());
        let mean = hits / tokens;
        let count = folds.len() as f64;
        let squares: f64 = folds
            .iter()
            .map(|[hits, tokens]| (hits - mean * tokens).powi(2))
            .sum();
        let spread = if count > 1.0 {
            (squares * count / (count - 1.0)).sqrt()
        } else {
            f64::NAN
        };
        Self {
            mean,
            sd: spread / tokens * count.sqrt(),
            se: spread / tokens,
        }
    }
}

impl FromIterator<f64> for OverFolds {
    /// Folds in which the figure is undefined (NaN) do not count.
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        use statrs::statistics::Statistics;
        let values: Vec<f64> = values.into_iter().filter(|x| !x.is_nan()).collect();
        let sd = values.iter().std_dev();
        Self {
            mean: values.iter().mean(),
            sd,
            se: sd / (values.len() as f64).sqrt(),
        }
    }
}

/// What the first fold loses when the words are permuted among the tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Reduction {
    /// In top-1 accuracy.
    pub accuracy: f64,
    /// In weighted F1.
    pub weighted_f1: f64,
}

impl Reduction {
    fn between(aligned: &Tally, permuted: &Tally) -> Self {
        Self {
            accuracy: aligned.top()[0] - permuted.top()[0],
            weighted_f1: aligned.weighted_f1() - permuted.weighted_f1(),
        }
    }
}

/// Some words and their tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Size {
    /// How many words.
    pub words: usize,
    /// How many tokens.
    pub tokens: usize,
}

/// What it scores to give one value, such as the singular, for every token.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct MatchBaseline {
    /// As a share of the tokens, with the commonest value.
    pub plain: f64,
    /// As a mean over the values, with any.
    pub balanced: f64,
}

/// The analyses of one space.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SpaceAnalysis {
    /// On the tokens that count.
    #[serde(flatten)]
    pub merits: Merits,
    /// The same in the centred space. Absent if no token was held out.
    pub centred: Option<Merits>,
    /// Table 2.
    pub control_reduction: BySet<Reduction>,
    /// Fig. 7, by the keys of [`Analysis::groups`].
    pub group_accuracy: IndexMap<String, BySet<OverFolds>>,
    /// Fig. 8: the first fold's training tokens, and every token when it was held out, so that
    /// neither counts a token twice. Absent without a lexicon.
    pub confusions: Option<BySet<ValueConfusions>>,
    /// The commonest mistakes on the tokens that count.
    pub commonest_confusions: Vec<Confusion>,
    /// Held-out tokens by whether training had their word. Absent if it always had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by_training: Option<Heard>,
    /// Held-out tokens by whether training had their very row. Absent if it never had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by_form: Option<Seen>,
}

/// The analyses of all spaces, and the comparisons between them.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Analysis {
    /// The tokens that count: the held-out ones, unless there are none.
    #[serde(skip)]
    pub set: Set,
    /// How many they are.
    pub tokens: usize,
    /// The word that they have most often, which always guessing it would get right.
    pub baseline: Commonest,
    /// How many lemmas those tokens have.
    pub lemmas: usize,
    /// How many of the words are inflected.
    #[serde(flatten)]
    pub inflected: Keyed<usize>,
    /// How many of those have tokens that count, and how many tokens.
    pub inflected_tested: Size,
    /// What a fixed answer would score on the value, such as the number. Absent unless two are spoken.
    pub match_baseline: Option<MatchBaseline>,
    /// The share of the held-out tokens whose word their own speaker also says in training. Absent
    /// without speakers.
    pub same_speaker_share: Option<f64>,
    /// The held-out words that their fold's training tokens lack.
    pub unheard: Size,
    /// Table 1: the groups that have tokens. Empty without a lexicon.
    pub groups: IndexMap<String, GroupSize>,
    /// By the spaces' names, in their order.
    pub spaces: IndexMap<String, SpaceAnalysis>,
    /// Differences between spaces on the tokens that count. CCA and FRACSS are compared only if an
    /// inflected form is spoken, as they are otherwise `gold`.
    pub differences: Vec<Difference>,
    /// The same for the centred spaces.
    pub centred_differences: Vec<Difference>,
    /// The paper's test of CCA's number match against FRACSS's, or its like for another inflection.
    #[serde(flatten)]
    pub match_test: Keyed<Option<BySet<ProportionTest>>>,
    /// The verdict on CCA against FRACSS, which results list among the verdicts.
    #[serde(skip)]
    pub theory: Theory,
}

impl Analysis {
    /// Analyses the `evaluation` of a sample with these `meanings` and `tokens`.
    pub(crate) fn new(
        meanings: &Meanings,
        tokens: &[Spoken],
        evaluation: &CrossValidation,
        seed: u64,
        backend: &dyn Backend,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let words = &meanings.words;
        let grammar = meanings.grammar();
        let inflection = meanings.inflection();
        let folds = &evaluation.spaces[0].folds;
        let set = Set::Test.of(&folds[0]).map_or(Set::Train, |_| Set::Test);
        let mut frequency = vec![0; words.len()];
        tokens.iter().for_each(|t| frequency[t.word as usize] += 1);
        let pooled: Vec<FoldOutcome> = evaluation.spaces.iter().map(SpaceOutcome::pooled).collect();
        let tallies: Vec<&Tally> = pooled.iter().filter_map(|all| set.of(all)).collect();
        let counted = Counted::new(words, &grammar, &frequency, tallies[0], seed);
        let grouping =
            inflection.map(|it| groups::Grouping::new(it, &grammar, &frequency, evaluation));
        let unheard = unheard::size(tokens, evaluation);
        let analyse = |(space, tally): (&SpaceOutcome, &&Tally)| {
            let reduction = |set: Set| {
                Some(Reduction::between(
                    set.of(&space.folds[0])?,
                    set.of(&space.control)?,
                ))
            };
            let control = set
                .of(&space.control)
                .expect("the control has the same sets");
            let analysis = SpaceAnalysis {
                merits: counted.merits(tally, control),
                centred: space
                    .centred
                    .as_ref()
                    .map(|it| counted.merits(&it.test, &it.control)),
                control_reduction: BySet::new(reduction),
                group_accuracy: grouping
                    .as_ref()
                    .map(|groups| groups.accuracy(&space.folds))
                    .unwrap_or_default(),
                confusions: inflection.map(|it| confusions::by_value(it, &space.folds)),
                commonest_confusions: confusions::commonest(
                    words,
                    tokens,
                    evaluation,
                    &space.held_out,
                ),
                by_training: (unheard.tokens > 0).then(|| Heard::new(evaluation, &space.held_out)),
                by_form: Seen::new(evaluation, &space.held_out),
            };
            (space.name.clone(), analysis)
        };
        let spaces: IndexMap<_, _> = evaluation
            .spaces
            .iter()
            .zip(&tallies)
            .map(analyse)
            .collect();

        let inflected = words.iter().filter(|word| word.is_inflected()).count();
        let confused = |name| {
            spaces
                .get(name)?
                .confusions
                .as_ref()
                .filter(|_| inflected > 0)
        };
        let [cca, fracss] = THEORIES.map(confused);
        let match_test = cca.zip(fracss);
        let match_test = match_test.map(|(a, b)| confusions::compare_matches(a, b));
        let inflection = inflection.cloned().unwrap_or_default();
        let matching = if inflection.is_number() {
            Measure::NumberMatch
        } else {
            Measure::ValueMatch
        };
        let matching = (inflected > 0).then_some(matching);
        let names = || evaluation.spaces.iter().map(|space| space.name.as_str());
        let given: Vec<_> = names().zip(tallies.iter().copied()).collect();
        let centred = evaluation.spaces.iter().flat_map(|space| &space.centred);
        let centred: Vec<_> = names().zip(centred.map(|centred| &centred.test)).collect();
        let count = tallies[0].tokens() as usize;
        let tested = tallies[0].words.iter().zip(&grammar);
        let tested = tested.filter(|(tally, word)| tally.tokens > 0 && word.value > 0);
        let speakers_word = evaluation
            .overlap
            .speakers_word
            .as_ref()
            .filter(|_| set == Set::Test);
        let mut analysis = Self {
            set,
            tokens: count,
            baseline: counted.commonest(tallies[0], |word| word.tokens),
            lemmas: counted.all.count,
            inflected: Keyed {
                key: inflection.key("plurals", "inflected"),
                value: inflected,
            },
            inflected_tested: Size::of(tested.map(|(tally, _)| tally)),
            match_baseline: MatchBaseline::new(&counted.by_value),
            same_speaker_share: speakers_word
                .map(|has| has.iter().filter(|&&has| has).count() as f64 / count as f64),
            unheard,
            groups: grouping
                .map(|groups| groups.sizes(&frequency, evaluation))
                .unwrap_or_default(),
            differences: differences::differences(&counted, &given, matching),
            centred_differences: differences::differences(&counted, &centred, matching),
            match_test: Keyed {
                key: inflection.key("number_match_test", "value_match_test"),
                value: match_test,
            },
            spaces,
            theory: Theory::default(),
        };
        analysis.theory = analysis
            .verdict(meanings, evaluation, &counted, seed, backend, progress)
            .transpose()?
            .unwrap_or_default();
        Ok(analysis)
    }

    fn verdict(
        &self,
        meanings: &Meanings,
        evaluation: &CrossValidation,
        counted: &Counted<'_>,
        seed: u64,
        backend: &dyn Backend,
        progress: &dyn Progress,
    ) -> Option<Result<Theory>> {
        let likeness = evaluation.likeness.as_ref()?;
        let [cca, fracss] = THEORIES.map(|name| meanings.spaces.iter().find(|it| it.name == name));
        let mut gaps = self.centred_differences.iter();
        let gap =
            gaps.find(|it| it.measure == Measure::InflectedAccuracy && it.spaces == THEORIES)?;
        let beats_control = THEORIES.map(|name| {
            self.spaces[name]
                .centred
                .as_ref()
                .is_some_and(|it| it.beats_control)
        });
        Some(Theory::new(
            [cca?, fracss?],
            likeness,
            counted,
            (gap, beats_control),
            seed,
            backend,
            progress,
        ))
    }
}

impl Size {
    fn of<'a>(words: impl Iterator<Item = &'a WordTally> + Clone) -> Self {
        Self {
            words: words.clone().count(),
            tokens: words.map(|word| word.tokens as usize).sum(),
        }
    }
}

impl MatchBaseline {
    fn new(by_value: &[u32]) -> Option<Self> {
        let most = by_value.iter().max().filter(|_| by_value.len() > 1)?;
        Some(Self {
            plain: f64::from(*most) / f64::from(by_value.iter().sum::<u32>()),
            balanced: (by_value.len() as f64).recip(),
        })
    }
}
