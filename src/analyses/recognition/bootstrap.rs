//! Intervals from a bootstrap over lemmas.
//!
//! The tokens of a word are not independent, and an inflected vector is made from its base's,
//! so whole lemmas are resampled. The mappings are not refitted.

use rand::RngExt;
use rayon::prelude::*;
use serde::Serialize;
use statrs::statistics::{Data, OrderStatistics, Statistics};

use crate::base::random;
use crate::meanings::Grammar;

/// The normal distribution's 97.5th percentile.
pub const Z_95: f64 = 1.959_963_984_540_054;

/// How many times the lemmas are drawn.
pub const RESAMPLES: u32 = 2000;

/// With more lemmas than this, the resampled values are as good as normal, so their interval is
/// worked out and not drawn.
pub const MOST_RESAMPLED: usize = 5000;

/// With fewer lemmas, an interval is too rough to rest a comparison on.
pub const FEW_LEMMAS: usize = 10;

/// A figure, with its 95% interval over lemmas.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Estimate {
    /// The figure.
    pub value: f64,
    /// Its percentile interval.
    pub interval: [f64; 2],
}

impl Estimate {
    /// Whether the interval excludes zero.
    pub(crate) fn is_clear(&self) -> bool {
        self.interval[0] > 0.0 || self.interval[1] < 0.0
    }
}

/// What one word adds to a figure, which is a mean over groups of a ratio of sums.
#[derive(Clone, Copy)]
pub struct Term {
    pub group: usize,
    pub score: f64,
    pub weight: f64,
}

impl Term {
    /// A term of a figure that is one ratio.
    pub(crate) fn new(score: impl Into<f64>, weight: impl Into<f64>) -> Self {
        Self {
            group: 0,
            score: score.into(),
            weight: weight.into(),
        }
    }
}

/// Some words by lemma, and how often each lemma is drawn in each resample.
pub struct Lemmas {
    /// Each word, and its lemma's place in the alphabet among these.
    words: Vec<(usize, usize)>,
    pub count: usize,
    /// For each lemma, a count for each resample. Empty if the lemmas are too many.
    draws: Vec<[u8; RESAMPLES as usize]>,
}

impl Lemmas {
    pub(crate) fn new(grammar: &[Grammar], words: impl Iterator<Item = usize>, seed: u64) -> Self {
        let words: Vec<usize> = words.collect();
        let mut present: Vec<u32> = words.iter().map(|&word| grammar[word].lemma).collect();
        present.sort_unstable();
        present.dedup();
        let place = |word: usize| present.partition_point(|&lemma| lemma < grammar[word].lemma);
        let count = present.len();
        let drawn = if count > MOST_RESAMPLED { 0 } else { count };
        let resample = |draw: u32| {
            let mut generator = random::stream(seed, "bootstrap over lemmas", draw.to_le_bytes());
            let mut times = vec![0_u8; drawn];
            (0..drawn).for_each(|_| times[generator.random_range(0..drawn)] += 1);
            times
        };
        let resamples: Vec<Vec<u8>> = (0..RESAMPLES).into_par_iter().map(resample).collect();
        Self {
            words: words.into_iter().map(|word| (word, place(word))).collect(),
            count,
            draws: Vec::from_iter(
                (0..drawn).map(|lemma| std::array::from_fn(|draw| resamples[draw][lemma])),
            ),
        }
    }

    /// The figure that `term` gives for each word. It is NaN if there are no words.
    pub(crate) fn estimate(&self, term: impl Fn(usize) -> Term) -> Estimate {
        let mut terms: Vec<(usize, Term)> =
            Vec::from_iter(self.words.iter().map(|&(word, lemma)| (lemma, term(word))));
        terms.sort_by_key(|(_, term)| term.group);
        let groups: Vec<&[(usize, Term)]> = terms.chunk_by(|a, b| a.1.group == b.1.group).collect();
        let value = groups.iter().map(|terms| ratio(terms).0).mean();
        let interval = if self.draws.is_empty() {
            let margin = Z_95 * self.standard_error(&groups);
            [value - margin, value + margin]
        } else {
            self.percentiles(&groups)
        };
        Estimate { value, interval }
    }

    fn percentiles(&self, groups: &[&[(usize, Term)]]) -> [f64; 2] {
        let resampled = |terms: &&[(usize, Term)]| {
            let mut sums = vec![[0.0; 2]; RESAMPLES as usize];
            for (lemma, term) in *terms {
                for (sum, &times) in sums.iter_mut().zip(&self.draws[*lemma]) {
                    sum[0] += term.score * f64::from(times);
                    sum[1] += term.weight * f64::from(times);
                }
            }
            Vec::from_iter(sums.into_iter().map(|[score, weight]| score / weight))
        };
        let groups: Vec<Vec<f64>> = groups.iter().map(resampled).collect();
        // A resample may lack a group.
        let mean = |draw: usize| {
            groups
                .iter()
                .map(|ratios| ratios[draw])
                .filter(|x| !x.is_nan())
                .mean()
        };
        let mut drawn = Data::new(Vec::from_iter((0..RESAMPLES as usize).map(mean)));
        [drawn.quantile(0.025), drawn.quantile(0.975)]
    }

    /// The limit of the bootstrap, by the delta method.
    fn standard_error(&self, groups: &[&[(usize, Term)]]) -> f64 {
        let mut pulls = vec![0.0; self.count];
        for terms in groups {
            let (ratio, weight) = ratio(terms);
            for (lemma, term) in *terms {
                pulls[*lemma] += (term.score - ratio * term.weight) / weight;
            }
        }
        pulls.iter().map(|pull| pull * pull).sum::<f64>().sqrt() / groups.len() as f64
    }
}

/// The ratio of the sums, and the sum of the weights.
fn ratio(terms: &[(usize, Term)]) -> (f64, f64) {
    let score: f64 = terms.iter().map(|(_, term)| term.score).sum();
    let weight: f64 = terms.iter().map(|(_, term)| term.weight).sum();
    (score / weight, weight)
}
