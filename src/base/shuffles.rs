//! Permutation tests in which an item changes places only with items that are like it.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;

use crate::base::random;

/// The level below which a p-value is significant.
pub const ALPHA: f64 = 0.05;

/// Fewer lemmas than this, with the same forms, would have too few orders.
const FEWEST_ALIKE: usize = 4;

/// Statistics closer than this are equal but for rounding.
pub const TIE: f64 = 1e-6;

/// The orders that some items may be put in.
pub struct Shuffles {
    items: usize,
    seed: u64,
    purpose: &'static str,
    /// The units of a block change places. A unit's items move together, and keep their order.
    blocks: Vec<Vec<Vec<u32>>>,
}

impl Shuffles {
    /// So far, every item stays in its place.
    pub fn new(items: usize, seed: u64, purpose: &'static str) -> Self {
        Self {
            items,
            seed,
            purpose,
            blocks: Vec::new(),
        }
    }

    /// Lets `units` of one size change places with their neighbours in this list, in blocks of at
    /// least `least`.
    pub fn allow(&mut self, units: Vec<Vec<u32>>, least: usize) {
        self.blocks
            .extend(even_parts(&units, least).map(<[_]>::to_vec));
    }

    /// Whether there are enough orders for any of them to be significant.
    pub fn can_decide(&self) -> bool {
        let choices = self.blocks.iter().flat_map(|block| 1..=block.len());
        ALPHA * choices.map(|count| count as f64).product::<f64>() > 1.0
    }

    /// For each place, the item that takes it in one order. Order 0 is the true one.
    pub fn order(&self, index: usize) -> Vec<u32> {
        let mut order: Vec<u32> = (0..self.items as u32).collect();
        let draws = &mut random::stream(self.seed, self.purpose, (index as u64).to_le_bytes());
        for block in self.blocks.iter().filter(|_| index > 0) {
            let mut moved: Vec<&Vec<u32>> = block.iter().collect();
            moved.shuffle(draws);
            for (&place, &item) in block.iter().flatten().zip(moved.into_iter().flatten()) {
                order[place as usize] = item;
            }
        }
        order
    }
}

/// Sorts items into classes of units that can change places: lemmas whose words have the same roles
/// and values. Where too few share their values, as in paradigms with gaps, the roles alone decide.
///
/// A lemma is never split. Its words are alike in form and in meaning, and so are less evidence than two.
pub fn alike_lemmas<R: Ord>(
    items: usize,
    lemma: impl Fn(u32) -> u32,
    kind: impl Fn(u32) -> (R, u8),
) -> Vec<Vec<Vec<u32>>> {
    let mut all: Vec<u32> = (0..items as u32).collect();
    all.sort_by_key(|&item| (lemma(item), kind(item)));
    let mut classes = BTreeMap::<(Vec<R>, Vec<u8>), Vec<Vec<u32>>>::new();
    for unit in all.chunk_by(|&a, &b| lemma(a) == lemma(b)) {
        let kinds = unit.iter().copied().map(&kind).unzip();
        classes.entry(kinds).or_default().push(unit.into());
    }
    let rare = classes.extract_if(.., |_, units| units.len() < FEWEST_ALIKE);
    for ((roles, _), units) in Vec::from_iter(rare) {
        classes
            .entry((roles, Vec::new()))
            .or_default()
            .extend(units);
    }
    classes.into_values().collect()
}

/// As many runs of at least `least` items as there can be, or else one. Their sizes differ by at most 1.
pub fn even_parts<T>(items: &[T], least: usize) -> impl Iterator<Item = &[T]> {
    let parts = (items.len() / least.max(1)).max(1);
    (0..parts).map(move |part| &items[part * items.len() / parts..(part + 1) * items.len() / parts])
}

/// The one-sided p of the first statistic, that of the true order: the share of all that reach it.
pub fn p_value(statistics: &[f64]) -> f64 {
    let observed = statistics[0];
    if observed.is_nan() {
        return f64::NAN;
    }
    let reached = statistics.iter().filter(|&&value| value >= observed - TIE);
    reached.count() as f64 / statistics.len() as f64
}

/// Holm's correction of several tests' p-values. A test whose p is NaN does not count.
pub fn holm(p: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p.len()).filter(|&test| !p[test].is_nan()).collect();
    order.sort_by(|&a, &b| p[a].total_cmp(&p[b]));
    let mut corrected = p.to_vec();
    let mut floor = 0.0_f64;
    for (place, &test) in order.iter().enumerate() {
        floor = floor.max(p[test] * (order.len() - place) as f64);
        corrected[test] = floor.min(1.0);
    }
    corrected
}
