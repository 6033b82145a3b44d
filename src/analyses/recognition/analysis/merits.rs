//! How well one space does, in figures that a skewed corpus cannot flatter.

use serde::Serialize;

use crate::analyses::recognition::bootstrap::{Estimate, Lemmas, Term, Z_95};
use crate::meanings::{Grammar, Word};
use crate::score::{Tally, WordTally};

/// A word, and its share of some tokens.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Commonest {
    /// The word; of equals, the first.
    pub word: String,
    /// Its share.
    pub share: f64,
}

/// The words that have about as many tokens as each other.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Band {
    /// The fewest and the most tokens that one of them has.
    pub frequencies: [u32; 2],
    /// How many words.
    pub words: usize,
    /// Their tokens that count.
    pub tokens: u32,
    /// The share of those that have rank 1.
    pub top1: f64,
}

/// What one space, as given or centred, makes of the tokens that count.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Merits {
    /// Top-1 accuracy.
    pub top1: Estimate,
    /// That of the permuted control.
    pub control_top1: f64,
    /// What the same answers would score if they were dealt among the tokens at random.
    pub chance_top1: f64,
    /// Whether the interval of `top1` lies above both.
    pub beats_control: bool,
    /// Top-1 accuracy on the tokens of inflected words, if there are any.
    pub inflected_top1: Option<Estimate>,
    /// The share of tokens for which a word of their own value, such as their number, is predicted,
    /// as a mean over the values. Absent unless two values are spoken.
    pub balanced_match: Option<Estimate>,
    /// The word that is predicted most often.
    pub commonest_answer: Commonest,
    /// Accuracy in bands of frequency that double.
    pub by_frequency: Vec<Band>,
}

/// The words that have tokens which count.
pub(super) struct Counted<'a> {
    words: &'a [Word],
    pub grammar: &'a [Grammar],
    /// How many tokens each word has in all.
    pub frequency: &'a [u32],
    pub all: Lemmas,
    pub inflected: Lemmas,
    /// How many tokens count, of each value that has any.
    pub by_value: Vec<u32>,
}

impl<'a> Counted<'a> {
    /// `tally` is of the tokens that count, in any space.
    pub(crate) fn new(
        words: &'a [Word],
        grammar: &'a [Grammar],
        frequency: &'a [u32],
        tally: &Tally,
        seed: u64,
    ) -> Self {
        let present = || (0..words.len()).filter(|&word| tally.words[word].tokens > 0);
        let mut by_value = vec![0; usize::from(u8::MAX) + 1];
        present().for_each(|word| {
            by_value[usize::from(grammar[word].value)] += tally.words[word].tokens
        });
        by_value.retain(|&tokens| tokens > 0);
        Self {
            words,
            grammar,
            frequency,
            all: Lemmas::new(grammar, present(), seed),
            inflected: Lemmas::new(
                grammar,
                present().filter(|&word| grammar[word].value > 0),
                seed,
            ),
            by_value,
        }
    }

    /// The word with the highest `count`, as a share of the tally's tokens.
    pub(crate) fn commonest(&self, tally: &Tally, count: impl Fn(&WordTally) -> u32) -> Commonest {
        let counts = tally.words.iter().map(count).zip(self.words).rev();
        let (count, word) = counts
            .max_by_key(|&(count, _)| count)
            .expect("a sample has words");
        Commonest {
            word: word.word.clone(),
            share: f64::from(count) / tally.tokens() as f64,
        }
    }

    pub(crate) fn merits(&self, tally: &Tally, control: &Tally) -> Merits {
        let hits = |word: usize| Term::new(tally.words[word].top[0], tally.words[word].tokens);
        let matches = |word: usize| Term {
            group: self.grammar[word].value.into(),
            ..Term::new(tally.words[word].value_matched, tally.words[word].tokens)
        };
        let top1 = self.all.estimate(hits);
        let control_top1 = control.top()[0];
        let meetings = tally
            .words
            .iter()
            .map(|word| f64::from(word.tokens) * f64::from(word.predicted));
        let chance_top1 = meetings.sum::<f64>() / (tally.tokens() as f64).powi(2);
        let level = control_top1.max(chance_top1);
        // A bootstrap of two or three lemmas can be narrower than the tokens' own noise.
        let noise = Z_95 * (level * (1.0 - level) / tally.tokens() as f64).sqrt();
        Merits {
            top1,
            control_top1,
            chance_top1,
            beats_control: top1.interval[0] > level && top1.value > level + noise,
            inflected_top1: (self.inflected.count > 0).then(|| self.inflected.estimate(hits)),
            balanced_match: (self.by_value.len() > 1).then(|| self.all.estimate(matches)),
            commonest_answer: self.commonest(tally, |word| word.predicted),
            by_frequency: self.bands(tally),
        }
    }

    fn bands(&self, tally: &Tally) -> Vec<Band> {
        let mut words: Vec<(u32, &WordTally)> =
            self.frequency.iter().copied().zip(&tally.words).collect();
        words.retain(|(_, word)| word.tokens > 0);
        words.sort_by_key(|&(frequency, _)| frequency);
        let least = words[0].0;
        let band = |words: &[(u32, &WordTally)]| {
            let tokens = words.iter().map(|(_, word)| word.tokens).sum();
            let hits: u32 = words.iter().map(|(_, word)| word.top[0]).sum();
            Band {
                frequencies: [words[0].0, words[words.len() - 1].0],
                words: words.len(),
                tokens,
                top1: f64::from(hits) / f64::from(tokens),
            }
        };
        words
            .chunk_by(|a, b| (a.0 / least).ilog2() == (b.0 / least).ilog2())
            .map(band)
            .collect()
    }
}
