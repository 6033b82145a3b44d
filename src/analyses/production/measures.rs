//! Predictors for regression from production, as JudiLingMeasures defines them.

use super::producer::{Producer, Word};
use super::search::{Candidate, Found, likeness};
use super::support::{Support, along};
use crate::io::Field;
use crate::score::layout::correlation;
use crate::score::uncertainty::uncertainty;

/// The columns after those of [`Support`]. `docs/production.md` defines them.
const NAMES: [&str; 18] = [
    "form_rank",
    "production_uncertainty",
    "distance_travelled_f",
    "distance_travelled_g",
    "target_path_sum",
    "target_weakest_support",
    "path_sum",
    "path_sum_chat",
    "mean_word_support",
    "mean_word_support_chat",
    "weakest_support",
    "lwlr",
    "lwlr_chat",
    "within_path_entropy",
    "path_count",
    "aldc",
    "path_entropy_scp",
    "path_entropy_chat",
];

/// One token's measures. What is undefined is NaN.
#[derive(Clone, Debug)]
pub struct Measures {
    pub support: Support,
    /// The place of the token's own row of C among all, by correlation with ĉ.
    pub form_rank: Option<u32>,
    /// From `production_uncertainty` to `within_path_entropy`.
    before_count: [f32; 13],
    path_count: u32,
    after_count: [f32; 3],
    /// Along the target's path, and along the produced one.
    pub cues: [Vec<CueMeasures>; 2],
}

/// One cue of a path.
#[derive(Clone, Copy, Debug)]
pub struct CueMeasures {
    pub cue: u32,
    /// Its value in ĉ.
    pub support: f32,
    pub positional_support: f32,
    /// Pearson's r between its row of F and the ŝ of the whole path.
    pub functional_load: f32,
    /// The mean squared difference of those.
    pub functional_load_mse: f32,
}

impl Measures {
    pub fn names() -> impl Iterator<Item = &'static str> {
        Support::NAMES.into_iter().chain(NAMES)
    }

    /// In the order of the names.
    pub fn fields<'a>(&self) -> impl Iterator<Item = Field<'a>> + use<'a> {
        let fields = self.support.fields().into_iter();
        fields
            .chain([self.form_rank.into()])
            .chain(self.before_count.map(Field::from))
            .chain([self.path_count.into()])
            .chain(self.after_count.map(Field::from))
    }
}

impl Producer<'_> {
    pub fn measure(&self, word: Word<'_>, found: &Found) -> Measures {
        let paths = &self.training.inventory.paths;
        let target = word.target.map_or(&[][..], |form| &form.path);
        let produced = Vec::from_iter(found.candidates.iter().take(1).flat_map(Candidate::path));
        let rows = [target, &produced].map(|path| self.comprehension_rows(word, path));
        let positional = |path| self.supports(word, path).map(f64::from);
        let chat = |path| along(word.predicted, path);
        let whole_chat = |candidate: &Candidate| {
            along(word.predicted, &Vec::from_iter(candidate.path())).sum::<f64>()
        };
        let length = produced.len() as f64;
        let distance = |candidate: &Candidate| {
            let segments = paths.segments_of(candidate.path());
            word.target.map_or(f64::NAN, |form| {
                // On macOS, inferring these types runs in circles through objc2's iterators.
                strsim::generic_levenshtein::<Vec<u32>, Vec<u32>, _, _>(&segments, &form.segments)
                    as f64
            })
        };
        let kept = found.candidates.iter();
        let scores = kept.clone().map(|candidate| f64::from(candidate.score));
        let before_count = [
            self.uncertainty(word),
            travelled(&rows[0]),
            travelled(&self.production_columns(word, target)),
            total(positional(target)),
            least(positional(target)),
            total(positional(&produced)),
            chat(&produced).fold(0.0, |sum, value| sum + value),
            total(positional(&produced)) / length,
            total(chat(&produced)) / length,
            least(positional(&produced)),
            length / least(positional(&produced)),
            length / least(chat(&produced)),
            entropy(positional(&produced)),
        ];
        let after_count = [
            total(kept.clone().map(distance)) / kept.len() as f64,
            if produced.is_empty() {
                0.0
            } else {
                entropy(scores)
            },
            entropy(kept.clone().map(whole_chat)),
        ];
        let is_absent = |&(cue, &forms): &(u32, &u32)| forms == 0 && !target.contains(&cue);
        let columns = (0..).zip(&self.training.graph.forms_with[..paths.columns]);
        let mut support = Support::of(word.predicted, target, columns.filter(is_absent).count());
        if word.target.is_none() {
            support.semantic_support = f32::NAN;
        }
        Measures {
            support,
            form_rank: self.form_rank(word),
            before_count: before_count.map(|value| value as f32),
            path_count: kept.len() as u32,
            after_count: after_count.map(|value| value as f32),
            cues: [
                self.by_cue(word, target, &rows[0]),
                self.by_cue(word, &produced, &rows[1]),
            ],
        }
    }

    /// The rows of F along a path. A cue that training lacks has zeros.
    fn comprehension_rows(&self, word: Word<'_>, path: &[u32]) -> Vec<Vec<f64>> {
        let mapping = &self.mappings.comprehension;
        let row = |&cue: &u32| {
            if !self.is_trained(word, cue) {
                return vec![0.0; mapping.outputs()];
            }
            let mut row = Vec::from_iter(mapping.row(cue as usize).iter().map(|&v| f64::from(v)));
            if let Some(taken) = word.without.map(|without| &without.comprehension) {
                let places = row.iter_mut().zip(&taken.vector);
                places.for_each(|(value, part)| *value -= taken.shares[cue as usize] * part);
            }
            row
        };
        path.iter().map(row).collect()
    }

    /// The columns of G along a path, if it is linear.
    fn production_columns(&self, word: Word<'_>, path: &[u32]) -> Vec<Vec<f64>> {
        let Some(mapping) = self.mappings.linear_production() else {
            return Vec::new();
        };
        let column = |&cue: &u32| {
            if !self.is_trained(word, cue) {
                return vec![0.0; mapping.inputs()];
            }
            let values = mapping.weights[cue as usize..]
                .iter()
                .step_by(mapping.outputs());
            let mut column = Vec::from_iter(values.map(|&value| f64::from(value)));
            if let Some(without) = word.without {
                let error = 1.0 - f64::from(word.predicted[cue as usize]);
                let places = column.iter_mut().zip(without.production.iter());
                places.for_each(|(value, part)| *value -= error * part);
            }
            column
        };
        path.iter().map(column).collect()
    }

    /// Whether a cue may have weights. Those of a left-out word's own would be rounding noise.
    fn is_trained(&self, word: Word<'_>, cue: u32) -> bool {
        let is_own = word
            .without
            .and(word.target)
            .is_some_and(|form| form.ones.contains(&cue));
        self.training.graph.forms_with[cue as usize] > u32::from(is_own)
    }

    fn by_cue(&self, word: Word<'_>, path: &[u32], rows: &[Vec<f64>]) -> Vec<CueMeasures> {
        let size = word.meaning.len();
        let mut understood = vec![0.0; size];
        for (place, row) in rows.iter().enumerate() {
            if !path[..place].contains(&path[place]) {
                understood
                    .iter_mut()
                    .zip(row)
                    .for_each(|(sum, value)| *sum += value);
            }
        }
        let mut measures = Vec::new();
        let supports = along(word.predicted, path).zip(self.supports(word, path));
        for ((&cue, row), (support, positional_support)) in path.iter().zip(rows).zip(supports) {
            measures.push(CueMeasures {
                cue,
                support: support as f32,
                positional_support,
                functional_load: correlation(row, &understood) as f32,
                functional_load_mse: (squared_gap(row, &understood) / size as f64) as f32,
            });
        }
        measures
    }

    /// Over the cosines of ĉ with every entry's row of C. Rescaling takes out the length of ĉ.
    fn uncertainty(&self, word: Word<'_>) -> f64 {
        let sizes = word.overlaps.iter().zip(&self.training.inventory.sizes);
        let cosines = Vec::from_iter(sizes.map(|(sum, ones)| sum / ones.max(1.0).sqrt()));
        uncertainty(&cosines).into()
    }

    /// Only strictly better rows count, so a homophone does not.
    fn form_rank(&self, word: Word<'_>) -> Option<u32> {
        let inventory = &self.training.inventory;
        let ones = &word.target?.ones;
        let likeness = likeness(word.predicted, inventory.paths.cues());
        // In the overlaps' own order and precision, so that equal rows tie.
        let overlap = along(word.predicted, ones).fold(0.0, |sum, value| sum + value as f32);
        let own = Some(likeness(overlap, ones.len() as f32)).filter(|own| own.is_finite())?;
        let others = word.overlaps.iter().zip(&inventory.sizes);
        let better = others.filter(|&(&overlap, &ones)| likeness(overlap, ones) > own);
        let is_blank = word.predicted.iter().all(|&value| value == 0.0);
        (!is_blank).then(|| better.count() as u32 + 1)
    }
}

/// The sum, or NaN if there are no values.
fn total(values: impl Iterator<Item = f64>) -> f64 {
    values.reduce(|sum, value| sum + value).unwrap_or(f64::NAN)
}

fn least(values: impl Iterator<Item = f64>) -> f64 {
    values.reduce(f64::min).unwrap_or(f64::NAN)
}

/// In bits, of the positive values as shares of their sum.
fn entropy(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let positive = values.filter(|&value| value > 0.0);
    let sum = total(positive.clone());
    total(positive.map(|value| value / sum * (sum / value).log2()))
}

fn squared_gap(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum()
}

/// The length of the line from the origin through the points.
fn travelled(points: &[Vec<f64>]) -> f64 {
    let origin = vec![0.0; points.first().map_or(0, Vec::len)];
    let legs = [&origin].into_iter().chain(points).zip(points);
    total(legs.map(|(from, to)| squared_gap(from, to).sqrt()))
}
