//! The Cosine Class Average model: an inflected form is its base plus the mean shift of its class.

use super::predicted::Predicted;
use super::twins::{Pairs, firsts};

/// A class with fewer pairs gets the mean of all shifts.
pub const MIN_CLASS_PAIRS: usize = 5;

/// Predicts each pair's inflected form. `classes` numbers the pairs' classes from 0; with no class at all,
/// this is the `global` method.
pub fn predict(pairs: Pairs<'_>, classes: &[Option<usize>]) -> Predicted {
    let Pairs {
        bases,
        inflected,
        first_twins,
    } = pairs;
    // A pair's twins may be of other classes.
    let groupings = [
        firsts(classes.iter()),
        firsts(first_twins.iter().zip(classes)),
        vec![0; classes.len()],
        first_twins.to_vec(),
    ];
    let totals = |values: &[f64]| groupings.each_ref().map(|firsts| totals(firsts, values));
    let sizes = totals(&vec![1.0; classes.len()]);
    let [mut fitted, mut held_out] = [(); 2].map(|()| bases.to_owned());
    for column in 0..bases.ncols() {
        let shifts = inflected.col(column) - bases.col(column);
        let sums = totals(&Vec::from_iter(shifts.iter().copied()));
        for (predicted, left_out) in [(&mut fitted, 0.0), (&mut held_out, 1.0)] {
            for (pair, value) in predicted.col_as_slice_mut(column).iter_mut().enumerate() {
                let rest = |[class, twins_in_class, all, twins]: &[Vec<f64>; 4]| {
                    [(class, twins_in_class), (all, twins)]
                        .map(|(group, own)| group[pair] - left_out * own[pair])
                };
                let sizes = rest(&sizes);
                let is_small = classes[pair].is_none() || sizes[0] < MIN_CLASS_PAIRS as f64;
                let group = usize::from(is_small);
                *value += rest(&sums)[group] / sizes[group].max(1.0);
            }
        }
    }
    Predicted::new(fitted.as_ref(), held_out.as_ref())
}

/// For each pair, the sum of the values of all that have the same first pair.
fn totals(firsts: &[usize], values: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; values.len()];
    for (&first, value) in firsts.iter().zip(values) {
        sums[first] += value;
    }
    firsts.iter().map(|&first| sums[first]).collect()
}
