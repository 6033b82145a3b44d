//! Mantel's statistics.
//!
//! Putting a row's columns in another order moves one value at a time. So sixteen rows are laid side
//! by side, and a column of them moves as one vector.

use rayon::prelude::*;

use super::triangle::{Triangle, pairs};
use crate::Result;
use crate::base::progress::Progress;
use crate::base::shuffles::Shuffles;
use crate::base::simd::{LANES, transposed, vectorised};

/// How many permutations share one pass over the semantic distances.
const BATCH: usize = 32;
/// The sums that run side by side, so that no addition waits for the last.
const CHAINS: usize = 4;

/// One column of some rows.
type Lanes = [f32; LANES];

/// For each space, its correlation with `form` when the words are in their true order, and then in
/// each of so many other orders. All distances are standardised.
pub fn mantel(
    form: &Triangle<f32>,
    spaces: &[Triangle<f32>],
    (shuffles, permutations): (&Shuffles, usize),
    progress: &dyn Progress,
) -> Result<Vec<Vec<f64>>> {
    let words = form.items();
    let padded = words.next_multiple_of(LANES);
    let mut square = vec![0.0; words * padded];
    square
        .par_chunks_exact_mut(padded)
        .enumerate()
        .for_each(|(i, row)| {
            let others = (0..words).filter(|&j| j != i);
            others.for_each(|j| row[j] = form.get(i, j));
        });
    let batch = |indices: Vec<usize>| {
        let order = |index: usize| {
            let mut order = shuffles.order(index);
            // Whichever word stands in the padding, its semantic distances are zero.
            order.resize(padded, 0);
            order
        };
        let orders = Vec::from_iter(indices.into_iter().map(order));
        let mut sums = vec![vec![0.0; spaces.len()]; orders.len()];
        let mut forms = vec![[0.0; LANES]; padded];
        for top in (0..words).step_by(LANES) {
            progress.check()?;
            let strips = Vec::from_iter(spaces.iter().map(|space| strip(space, top)));
            for (order, sums) in orders.iter().zip(&mut sums) {
                let rows = std::array::from_fn(|lane| {
                    &square[order[top + lane] as usize * padded..][..padded]
                });
                vectorised(
                    #[inline(always)]
                    || {
                        side_by_side(rows, &mut forms);
                        for (sum, strip) in sums.iter_mut().zip(&strips) {
                            *sum += permuted_product(&forms, order, strip);
                        }
                    },
                );
            }
        }
        progress.step(orders.len() as u64).map(|()| sums)
    };
    progress.begin("Mantel's test", permutations as u64 + 1)?;
    let batches = (0..permutations + 1).into_par_iter().chunks(BATCH);
    let sums = batches.map(batch).collect::<Result<Vec<_>>>()?.concat();
    let correlations =
        |space: usize| Vec::from_iter(sums.iter().map(|sums| sums[space] / pairs(words) as f64));
    Ok((0..spaces.len()).map(correlations).collect())
}

/// The rows from `top` on, side by side, with zeros from the diagonal on.
fn strip(distances: &Triangle<f32>, top: usize) -> Vec<Lanes> {
    let mut strip = vec![[0.0; LANES]; top + LANES];
    for (lane, row) in (top..distances.items()).take(LANES).enumerate() {
        for (column, &distance) in strip.iter_mut().zip(distances.row(row)) {
            column[lane] = distance;
        }
    }
    strip
}

#[inline(always)]
fn side_by_side(rows: [&[f32]; LANES], out: &mut [Lanes]) {
    for (index, out) in out.as_chunks_mut().0.iter_mut().enumerate() {
        let mut square = [[0.0; LANES]; LANES];
        for (values, row) in square.iter_mut().zip(rows) {
            *values = row.as_chunks().0[index];
        }
        *out = transposed(&square);
    }
}

/// The sum of a strip's products with the `forms`, whose columns are taken in `order`.
#[inline(always)]
fn permuted_product(forms: &[Lanes], order: &[u32], strip: &[Lanes]) -> f64 {
    let mut sums = [[0.0; LANES]; CHAINS];
    let columns = order.as_chunks::<CHAINS>().0.iter();
    for (order, strip) in columns.zip(strip.as_chunks::<CHAINS>().0) {
        for chain in 0..CHAINS {
            let form = &forms[order[chain] as usize];
            for lane in 0..LANES {
                sums[chain][lane] += form[lane] * strip[chain][lane];
            }
        }
    }
    // If the compiler sees how the lanes are added up, it shuffles them inside the loop.
    let sums = std::hint::black_box(sums);
    sums.as_flattened().iter().copied().map(f64::from).sum()
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::base::progress::Silent;
    use crate::base::random::stream;

    #[test]
    fn each_order_gives_the_mean_product_of_its_pairs() {
        for words in [3, LANES, LANES + 1, 70] {
            let drawn = |purpose| {
                Triangle::from_rows(words, |i, row: &mut [f32]| {
                    let mut draws = stream(1, purpose, i.to_le_bytes());
                    row.fill_with(|| draws.random_range(-1.0..1.0));
                })
            };
            let form = drawn("form");
            let spaces = ["one", "other"].map(drawn);
            let mut shuffles = Shuffles::new(words, 1, "test");
            shuffles.allow((0..words as u32).map(|word| vec![word]).collect(), words);
            let found = mantel(&form, &spaces, (&shuffles, BATCH + 1), &Silent).unwrap();
            for (space, found) in spaces.iter().zip(found) {
                assert_eq!(found.len(), BATCH + 2);
                for (index, found) in found.into_iter().enumerate() {
                    let order = shuffles.order(index);
                    let product = |(i, j): (usize, usize)| {
                        f64::from(space.get(i, j) * form.get(order[i] as usize, order[j] as usize))
                    };
                    let all = (0..words).flat_map(|i| (0..i).map(move |j| (i, j)));
                    let expected = all.map(product).sum::<f64>() / pairs(words) as f64;
                    assert!((found - expected).abs() < 1e-6, "{words} words");
                }
            }
        }
    }
}
