//! How well CCA and FRACSS predict the lexicon's inflected forms.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Serialize;

use super::{Paradigms, cca, cosine};

/// FRACSS fits a weight for each dimension of the base. With fewer pairs a weight than this,
/// its fitted and held-out predictions are far apart.
const FAIR_PAIRS_PER_DIMENSION: usize = 10;

/// A method's mean cosine with the real vectors.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Cosines {
    /// With each form's own pair in the model.
    pub fitted: f64,
    /// Without it.
    pub held_out: f64,
}

/// How well some pairs are predicted.
#[derive(Clone, Debug, Serialize)]
pub struct Fit {
    /// The pairs, which have both vectors.
    pub pairs: usize,
    /// CCA's cosines. Like FRACSS's, they are NaN if there is no pair.
    pub cca: Cosines,
    /// FRACSS's cosines.
    pub fracss: Cosines,
}

/// What CCA and FRACSS were fitted on, and how well.
#[derive(Clone, Debug, Serialize)]
pub struct PairSummary {
    /// Over all pairs.
    #[serde(flatten)]
    pub all: Fit,
    /// By value, if several stand against the base.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub values: IndexMap<String, Fit>,
    /// The columns in which a pair's forms agree.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub agree: Vec<String>,
    /// The pairs' semantic classes.
    pub classes: usize,
    /// The pairs that get the mean of all shifts, as their class is too small or not given.
    pub pairs_without_class_shift: usize,
    /// The lexicon's words that could not be used.
    pub words_left_out: usize,
    /// How many pairs of each value a fair contest needs with vectors of this length.
    pub pairs_needed: usize,
    /// Whether there are fewer.
    pub too_few_pairs: bool,
}

impl Paradigms {
    /// The counts and cosines that a report shows.
    pub fn summary(&self) -> PairSummary {
        let size = self.gold.dimensions;
        let fit = |pairs: &[usize]| {
            let mean = |predicted: &[f32]| {
                let real = |pair: usize| self.gold.vector(self.pairs[pair].inflected);
                let cosines = pairs
                    .iter()
                    .map(|&pair| cosine(&predicted[pair * size..][..size], real(pair)));
                cosines.sum::<f64>() / pairs.len() as f64
            };
            let [cca, fracss] = [&self.cca, &self.fracss].map(|method| Cosines {
                fitted: mean(&method.fitted),
                held_out: mean(&method.held_out),
            });
            Fit {
                pairs: pairs.len(),
                cca,
                fracss,
            }
        };
        let mut sizes = BTreeMap::new();
        for pair in self.pairs.iter().filter(|pair| pair.class.is_some()) {
            *sizes.entry((pair.value, pair.class)).or_insert(0) += 1;
        }
        let large = sizes
            .into_values()
            .filter(|&size| size >= cca::MIN_CLASS_PAIRS);
        let pairs_needed = FAIR_PAIRS_PER_DIMENSION * size;
        let fewest = self.values().map(|(_, pairs)| pairs.len()).min();
        let values = self.values().filter(|_| self.inflection.has_several());
        PairSummary {
            all: fit(&Vec::from_iter(0..self.pairs.len())),
            values: values
                .map(|(name, pairs)| (name.clone(), fit(&pairs)))
                .collect(),
            agree: self.agree.clone(),
            classes: self.classes.len(),
            pairs_without_class_shift: self.pairs.len() - large.sum::<usize>(),
            words_left_out: self.left_out.len(),
            pairs_needed,
            too_few_pairs: fewest.unwrap_or(0) < pairs_needed,
        }
    }
}
