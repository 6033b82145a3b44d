//! Which fold holds each token out.

use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::IndexSet;
use rayon::prelude::*;
use serde::Serialize;

use super::careful;
use crate::base::error::{Error, Result};
use crate::base::random;
use crate::design::sample::{Sample, Spoken};
use crate::forms::Forms;
use crate::io::table::{Values, is_missing, value_key};
use crate::meanings::Word;

/// The fold of a token that is never held out.
pub const NEVER: u32 = u32::MAX;
/// How many folds there are unless the user says.
pub const USUAL_FOLDS: usize = 10;
/// The most folds that there may be.
pub const MOST_FOLDS: usize = 1000;
/// A column with more values than this is dealt into [`USUAL_FOLDS`], unless the user says.
const MOST_SINGLE_VALUES: usize = 100;

/// Which tokens are held out together.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Split {
    /// Each word's tokens are shuffled and dealt round. Its identical rows stay together, unless
    /// they are n-grams.
    Stratified {
        /// How many folds, at least 2.
        folds: usize,
    },
    /// The tokens that share a value, such as a speaker, are held out together.
    HoldOut {
        /// The column with the values.
        column: String,
        /// How many folds the values are dealt into. By default each is a fold, or if there are
        /// more than 100, they are dealt into ten.
        folds: Option<usize>,
    },
    /// A column names each token's fold. Tokens that it marks `train` are never held out.
    FoldColumn {
        /// That column.
        column: String,
    },
    /// Each inflected word is held out with all its tokens, while base forms never are.
    Inflected {
        /// How many folds those words are dealt into: by default, ten.
        folds: Option<usize>,
    },
    /// One fold holds out words whose n-grams and features all occur in training.
    Careful {
        /// The most of the tokens that it holds out, between 0 and 1.
        share: f64,
        /// The columns of the features. Without any, those that meanings are simulated from are taken.
        features: Vec<String>,
    },
    /// Each token is held out alone, but for its word's identical rows. Results count it as one fold.
    LeaveOneOut,
    /// Nothing is held out, and the training tokens are scored.
    None,
}

// A share that is no number is refused before it is used.
impl Eq for Split {}

impl Default for Split {
    fn default() -> Self {
        Self::Stratified { folds: USUAL_FOLDS }
    }
}

/// A split of one sample.
pub struct Folds {
    /// Each token's fold, from 0, or [`NEVER`].
    pub of: Vec<u32>,
    /// For each fold, the value that it holds out, or else its number.
    pub names: Vec<String>,
    /// The tokens that stratified folds did not deal, as they go where an identical row of their word went.
    pub copies: usize,
    /// If the tokens of a fold are not all held out at once, each token's set and how many sets there are.
    sets: Option<(Vec<u32>, usize)>,
}

/// Whether the sample is a word list, which has too few tokens a word for stratified folds.
pub(crate) fn is_word_list(sample: &Sample) -> bool {
    let tokens = sample.tokens.len();
    let words = sample.meanings.words.len();
    let recorded = sample.store.forms().is_cfbsf() || sample.store.column("file").is_some();
    // Syncretism gives some words of a list several rows.
    tokens == words || !recorded && tokens < 2 * words
}

impl Split {
    /// Whether the tokens of a fold get predictions of their own.
    pub(crate) fn reports(&self, fold: u32) -> bool {
        fold != NEVER || *self == Self::None
    }

    /// How many of `all` tokens a fold is trained on, if it tests so many.
    pub(crate) fn trained_on(&self, all: u32, tested: u32) -> u32 {
        if *self == Self::LeaveOneOut {
            all
        } else {
            all - tested
        }
    }

    /// Whether the tokens that are held out together have something in common, such as their speaker.
    pub(crate) fn is_grouped(&self) -> bool {
        !matches!(self, Self::Stratified { .. } | Self::LeaveOneOut)
    }

    /// Leaves out the tokens whose fold cannot be known.
    pub(crate) fn narrow(&self, sample: &mut Sample) -> Result<()> {
        match self {
            // NA may be a speaker's initials, and does no harm as a value of its own.
            Self::HoldOut { column, .. } => leave_out_empty(sample, column, str::is_empty),
            Self::FoldColumn { column } => leave_out_empty(sample, column, is_missing),
            _ => Ok(()),
        }
    }

    /// Deals the sample's tokens, which are learnt with the frequencies in the column `weight`.
    pub(crate) fn deal(&self, sample: &Sample, weight: Option<&str>, seed: u64) -> Result<Folds> {
        match self {
            &Self::Stratified { folds } => {
                let (of, distinct) = stratified(sample, folds.max(1), seed);
                check_count(folds, 2, distinct, "distinct tokens")?;
                Ok(Folds {
                    copies: of.len() - distinct,
                    ..Folds::numbered(of, folds)
                })
            }
            Self::HoldOut { column, folds } => {
                let cells = sample.column(column)?.into_iter();
                let values = Folds::by_value(
                    column,
                    cells.map(|cell| Some(cell).filter(|cell| !cell.is_empty())),
                );
                let count = values.names.len();
                let what = format!("values of `{column}`");
                if count < 2 {
                    return Err(Error::Unusable(format!(
                        "all tokens have one value of `{column}`, so holding it out leaves nothing \
                         to learn from; name another column"
                    )));
                }
                let usual = if count > MOST_SINGLE_VALUES {
                    USUAL_FOLDS
                } else {
                    count
                };
                Ok(values.merged(check_count(folds.unwrap_or(usual), 2, count, &what)?, seed))
            }
            Self::FoldColumn { column } => given(sample, column),
            Self::Inflected { folds } => {
                let word = |token: &Spoken| {
                    let word = &sample.meanings.words[token.word as usize];
                    word.is_inflected().then_some(word.word.as_str())
                };
                let words = Folds::by_value("word", sample.tokens.iter().map(word));
                let count = words.names.len();
                if count == 0 || !words.of.contains(&NEVER) {
                    let problem = "--hold-out-inflected needs tokens of both base and inflected \
                                   forms; give a --lexicon that lists the corpus's words";
                    return Err(Error::Unusable(problem.into()));
                }
                let folds = folds.unwrap_or(USUAL_FOLDS.min(count));
                Ok(words.merged(check_count(folds, 1, count, "inflected words")?, seed))
            }
            Self::Careful { share, features } => {
                let simulated = sample
                    .meanings
                    .summary
                    .simulation
                    .as_ref()
                    .filter(|_| features.is_empty());
                let features = simulated.map_or(features, |simulation| &simulation.columns);
                let held_out = careful::hold_out(sample, *share, features, weight, seed)?;
                let fold = |held_out| if held_out { 0 } else { NEVER };
                Ok(Folds::numbered(held_out.into_iter().map(fold).collect(), 1))
            }
            Self::LeaveOneOut => {
                let mut sets = IndexSet::<u32>::new();
                let set = |original| sets.insert_full(original).0 as u32;
                let of = originals(sample).into_iter().map(set).collect();
                Ok(Folds {
                    sets: Some((of, sets.len())),
                    ..Folds::numbered(vec![0; sample.tokens.len()], 1)
                })
            }
            Self::None => Ok(Folds::numbered(vec![NEVER; sample.tokens.len()], 1)),
        }
    }
}

/// Leaves out the tokens whose cell in `column` is `empty`.
pub(crate) fn leave_out_empty(
    sample: &mut Sample,
    column: &str,
    empty: fn(&str) -> bool,
) -> Result<()> {
    let lacking: Vec<bool> = sample.column(column)?.into_iter().map(empty).collect();
    let mut lacking = lacking.into_iter();
    let why = || (format!("no value in `{column}`"), String::new());
    sample.leave_out(|_| lacking.next().filter(|&lacks| lacks).map(|_| why()))
}

fn check_count(folds: usize, least: usize, units: usize, what: &str) -> Result<usize> {
    if !(least..=MOST_FOLDS).contains(&folds) {
        let problem =
            format!("this split takes from {least} to {MOST_FOLDS} folds; change --folds");
        return Err(Error::Usage(problem));
    } else if units < folds {
        let problem = format!("{units} {what} cannot fill {folds} folds; lower --folds");
        return Err(Error::Unusable(problem));
    }
    Ok(folds)
}

fn given(sample: &Sample, column: &str) -> Result<Folds> {
    let is_held_out = |cell: &&str| !matches!(value_key(cell).as_str(), "train" | "training");
    let cells = Vec::from_iter(
        sample
            .column(column)?
            .into_iter()
            .map(|c| Some(c).filter(is_held_out)),
    );
    let folds = Folds::by_value(column, cells.into_iter());
    let fault = match folds.names.len() {
        0 => "marks every token `train`".into(),
        1 if !folds.of.contains(&NEVER) => "has one value".into(),
        count if count > MOST_FOLDS => format!("has {count} values, and {MOST_FOLDS} is the most"),
        _ => return Ok(folds),
    };
    Err(Error::Unusable(format!(
        "the column `{column}` {fault}; number the folds in it, or mark tokens `train` and `test`"
    )))
}

impl Folds {
    fn numbered(of: Vec<u32>, count: usize) -> Self {
        let names = (1..=count).map(|number| number.to_string()).collect();
        Self {
            of,
            names,
            copies: 0,
            sets: None,
        }
    }

    /// The first fold alone. The other folds' tokens are only trained on.
    pub fn first(&self) -> Self {
        let of = self
            .of
            .iter()
            .map(|&fold| if fold == 0 { 0 } else { NEVER });
        Self::numbered(of.collect(), 1)
    }

    /// The same sets, in at most so many folds of whole words.
    pub fn by_words(self, sample: &Sample, most: usize, seed: u64) -> Self {
        let words = &sample.meanings.words;
        let count = most.min(words.len());
        let mut order = Vec::from_iter(0..words.len());
        order.sort_by_cached_key(|&word| random::key(seed, "groups", &words[word].word));
        let mut fold_of = vec![0; words.len()];
        for (place, word) in order.into_iter().enumerate() {
            fold_of[word] = (place % count) as u32;
        }
        let of = sample.tokens.iter().map(|it| fold_of[it.word as usize]);
        Self {
            sets: self.sets,
            ..Self::numbered(of.collect(), count)
        }
    }

    /// For each token the set that it is held out with, and how many sets there are.
    pub fn sets(&self) -> (&[u32], usize) {
        match &self.sets {
            Some((of, count)) => (of, *count),
            None => (&self.of, self.names.len()),
        }
    }

    /// A fold for each value: numbers in their order, and then the rest alphabetically.
    fn by_value<'a>(column: &str, cells: impl Iterator<Item = Option<&'a str>> + Clone) -> Self {
        let values = Values::new(column, cells.clone().flatten());
        let mut folds = values.of.into_iter();
        Self {
            of: Vec::from_iter(cells.map(|cell| cell.and_then(|_| folds.next()).unwrap_or(NEVER))),
            names: values.names.into_iter().map(Into::into).collect(),
            copies: 0,
            sets: None,
        }
    }

    /// Deals whole folds into `count` folds, the largest first and each to the smallest so far.
    fn merged(self, count: usize, seed: u64) -> Self {
        if count == self.names.len() {
            return self;
        }
        let mut sizes = vec![0_usize; self.names.len()];
        let held = self.of.iter().filter(|&&fold| fold != NEVER);
        held.for_each(|&fold| sizes[fold as usize] += 1);
        let mut order: Vec<usize> = (0..sizes.len()).collect();
        let key = |&old: &usize| {
            (
                Reverse(sizes[old]),
                random::key(seed, "folds", &self.names[old]),
            )
        };
        order.sort_by_cached_key(key);
        let mut filled = vec![0; count];
        let mut new = vec![0; sizes.len()];
        for old in order {
            let smallest = (0..count).min_by_key(|&fold| filled[fold]).unwrap_or(0);
            filled[smallest] += sizes[old];
            new[old] = smallest as u32;
        }
        let renumber = |&old: &u32| new.get(old as usize).copied().unwrap_or(NEVER);
        Self::numbered(self.of.iter().map(renumber).collect(), count)
    }
}

/// Shuffles each word's tokens and deals them round. The deal goes on from word to word, so that
/// each word's share and the sizes of the folds differ by at most one. A copy of a recording goes
/// where the first went, and is not counted. Also returns how many tokens were.
pub fn stratified(sample: &Sample, folds: usize, seed: u64) -> (Vec<u32>, usize) {
    let originals = match sample.store.forms() {
        // All tokens of a word have one row, so whole words would be held out.
        Forms::Ngrams(_) => (0..sample.tokens.len() as u32).collect(),
        _ => originals(sample),
    };
    let mut order = shuffled(sample, seed, "folds");
    order.retain(|&token| originals[token as usize] == token);
    // Words too rare to reach every fold take their turns at random. In the alphabet's order, the
    // folds of a word list would fall into step with its paradigms.
    let turn = |(word, count): (&Word, usize)| {
        (count < folds).then(|| random::key(seed, "folds", &word.word))
    };
    let turns = Vec::from_iter(sample.meanings.words.iter().zip(sample.counts()).map(turn));
    order.par_sort_by_key(|&token| {
        let word = sample.tokens[token as usize].word;
        (turns[word as usize], word)
    });
    let mut fold_of = vec![0; originals.len()];
    for (dealt, &token) in order.iter().enumerate() {
        fold_of[token as usize] = (dealt % folds) as u32;
    }
    let fold_of = originals
        .iter()
        .map(|&first| fold_of[first as usize])
        .collect();
    (fold_of, order.len())
}

/// For each token, the first of its word's that has the very same row.
pub(crate) fn originals(sample: &Sample) -> Vec<u32> {
    let hashes: Vec<_> = sample
        .tokens
        .par_iter()
        .map(|token| sample.store.row_hash(token.row as usize))
        .collect();
    let mut originals: Vec<u32> = (0..hashes.len() as u32).collect();
    let word = |token: &u32| sample.tokens[*token as usize].word;
    originals
        .par_chunk_by_mut(|a, b| word(a) == word(b))
        .for_each(|tokens| {
            let mut firsts = HashMap::new();
            for token in tokens {
                *token = *firsts.entry(hashes[*token as usize]).or_insert(*token);
            }
        });
    originals
}

/// The tokens in a keyed order.
pub(crate) fn shuffled(sample: &Sample, seed: u64, purpose: &str) -> Vec<u32> {
    let key = |token: usize| (random::key(seed, purpose, &sample.token(token).id), token);
    let mut keyed: Vec<_> = (0..sample.tokens.len()).into_par_iter().map(key).collect();
    keyed.par_sort_unstable();
    keyed.into_iter().map(|(_, token)| token as u32).collect()
}
