//! Whether form and meaning are linked beyond their confounds, and what shuffled meanings give.

use serde::Serialize;
use statrs::statistics::{Data, OrderStatistics, Statistics};

use super::Options;
use super::confounds::Confounds;
use super::semantic::{Semantic, cosine_distances};
use super::significance::{mantel, pearson_p};
use super::triangle::{Triangle, pairs};
use crate::meanings::Meanings;
use crate::progress::Progress;
use crate::shuffles::{ALPHA, Shuffles, holm, p_value};

/// One form distance against one centred space, with the confounds taken out of both.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Verdict {
    /// Whether `partial_r` is positive and `holm_p` is significant.
    pub holds: bool,
    /// The correlation of the residuals.
    pub partial_r: f64,
    /// Its mean when words change places with words that are like them.
    pub null_mean: f64,
    /// Its one-sided p among those orders.
    pub p: f64,
    /// That p with Holm's correction for all spaces and form distances.
    pub holm_p: f64,
}

/// The verdicts on one space.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Verdicts {
    /// Absent if fewer than three words have phones.
    pub phones: Option<Verdict>,
    /// On audio distance, or for forms other than speech the distance of their rows.
    pub audio: Verdict,
}

/// The paper's correlation when the first space's vectors are shuffled among the words, many times.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Shuffled {
    /// How many times.
    pub shuffles: usize,
    /// The mean r.
    pub mean: f64,
    /// Its standard deviation.
    pub sd: f64,
    /// The middle 95% of the shuffles.
    pub interval: [f64; 2],
    /// The share that the published test finds significant.
    pub significant_share: f64,
    /// The median of that test's p.
    pub published_p: f64,
    /// The share that reach the mean.
    pub mantel_p: f64,
}

/// What the permutation tests of one form distance find.
pub struct Tests {
    /// For each space, Mantel's p for the paper's correlation.
    pub mantel_p: Vec<f64>,
    pub shuffled: Shuffled,
    /// For each space, still without Holm's correction.
    pub verdicts: Vec<Verdict>,
}

impl Tests {
    /// `form` is standardised. Both kinds of distance are used up, as they are large.
    pub fn run(
        mut form: Triangle<f32>,
        semantic: Semantic,
        (meanings, confounds): (&Meanings, &Confounds),
        options: &Options,
        progress: &dyn Progress,
    ) -> Self {
        let words = form.items();
        let mut freely = Shuffles::new(words, options.seed, "mantel");
        freely.allow((0..words as u32).map(|word| vec![word]).collect(), words);
        let plain = mantel(
            &form,
            &semantic.spaces,
            (&freely, options.permutations),
            progress,
        );
        drop(semantic);

        confounds.remove(&mut form);
        let residuals = meanings.spaces.iter().map(|space| {
            let mut distances = cosine_distances(&space.centred());
            confounds.remove(&mut distances);
            distances
        });
        let alike = (&confounds.shuffles(), options.permutations);
        let partial = mantel(&form, &Vec::from_iter(residuals), alike, progress);
        let verdict = |correlations: &Vec<f64>| Verdict {
            holds: false,
            partial_r: correlations[0],
            null_mean: correlations[1..].mean(),
            p: p_value(correlations),
            holm_p: f64::NAN,
        };
        Self {
            mantel_p: plain
                .iter()
                .map(|correlations| p_value(correlations))
                .collect(),
            shuffled: Shuffled::new(&plain[0][1..], pairs(words)),
            verdicts: partial.iter().map(verdict).collect(),
        }
    }
}

/// Corrects all of a study's tests together, and decides each.
pub fn decide(verdicts: Vec<&mut Verdict>) {
    let corrected = holm(&Vec::from_iter(verdicts.iter().map(|verdict| verdict.p)));
    for (verdict, holm_p) in verdicts.into_iter().zip(corrected) {
        verdict.holm_p = holm_p;
        verdict.holds = verdict.partial_r > 0.0 && holm_p < ALPHA;
    }
}

impl Shuffled {
    fn new(correlations: &[f64], pairs: usize) -> Self {
        let mut known = correlations.to_vec();
        known.retain(|r| r.is_finite());
        let published: Vec<f64> = known.iter().map(|&r| pearson_p(r, pairs)).collect();
        let significant = published.iter().filter(|&&p| p < ALPHA).count();
        let mean = (&known).mean();
        let mut ordered = Data::new(known.clone());
        Self {
            shuffles: correlations.len(),
            mean,
            sd: (&known).std_dev(),
            interval: [ordered.quantile(0.025), ordered.quantile(0.975)],
            significant_share: significant as f64 / known.len() as f64,
            published_p: Data::new(published).median(),
            mantel_p: p_value(&[&[mean], &known[..]].concat()),
        }
    }
}
