//! Whether form and meaning are linked beyond their confounds, and what shuffled meanings give.

use serde::Serialize;
use statrs::statistics::{Data, OrderStatistics, Statistics};

use super::Draws;
use super::confounds::{Confounds, PLAIN, TERMS};
use super::mantel::mantel;
use super::semantic::{Semantic, cosine_distances};
use super::significance::pearson_p;
use super::triangle::{Triangle, pairs};
use crate::base::progress::{Muted, Progress};
use crate::base::shuffles::{ALPHA, Shuffles, holm, p_value};
use crate::meanings::Meanings;

/// One form distance against one centred space, with the confounds taken out of both.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Verdict {
    /// Whether both correlations are positive and `holm_p` is significant.
    pub holds: bool,
    /// The correlation of the residuals.
    pub partial_r: f64,
    /// The same with the confounds' products taken out too.
    pub strict_r: f64,
    /// The mean of that when lemmas change places with lemmas that are like them.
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
    pub(crate) fn run(
        mut form: Triangle<f32>,
        semantic: Semantic,
        (meanings, confounds): (&Meanings, &Confounds),
        options: &Draws,
        progress: &dyn Progress,
    ) -> crate::Result<Self> {
        let words = form.items();
        let mut freely = Shuffles::new(words, options.seed, "mantel");
        freely.allow((0..words as u32).map(|word| vec![word]).collect(), words);
        let plain = mantel(
            &form,
            &semantic.spaces,
            (&freely, options.permutations),
            progress,
        )?;
        drop(semantic);

        let centred = meanings
            .spaces
            .iter()
            .map(|space| cosine_distances(&space.centred()));
        let mut centred: Vec<Triangle<f32>> = centred.collect();
        let shuffles = confounds.shuffles();
        let [partial, strict] =
            [(PLAIN, 0), (TERMS, options.permutations)].map(|(terms, permutations)| {
                centred
                    .iter_mut()
                    .chain([&mut form])
                    .for_each(|distances| confounds.remove(terms, distances));
                let muted = Muted(progress);
                let progress = if permutations == 0 { &muted } else { progress };
                mantel(&form, &centred, (&shuffles, permutations), progress)
            });
        let partial = partial?;
        let strict = strict?;
        let verdict = |(partial, strict): (&Vec<f64>, &Vec<f64>)| Verdict {
            holds: false,
            partial_r: partial[0],
            strict_r: strict[0],
            null_mean: strict[1..].mean(),
            p: if shuffles.can_decide() {
                p_value(strict)
            } else {
                f64::NAN
            },
            holm_p: f64::NAN,
        };
        Ok(Self {
            mantel_p: plain
                .iter()
                .map(|correlations| p_value(correlations))
                .collect(),
            shuffled: Shuffled::new(&plain[0][1..], pairs(words)),
            verdicts: partial.iter().zip(&strict).map(verdict).collect(),
        })
    }
}

/// Corrects all of a study's tests together, and decides each.
pub fn decide(verdicts: Vec<&mut Verdict>) {
    let corrected = holm(&Vec::from_iter(verdicts.iter().map(|verdict| verdict.p)));
    for (verdict, holm_p) in verdicts.into_iter().zip(corrected) {
        verdict.holm_p = holm_p;
        verdict.holds = verdict.partial_r > 0.0 && verdict.strict_r > 0.0 && holm_p < ALPHA;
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
