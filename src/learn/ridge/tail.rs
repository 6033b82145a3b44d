//! The chunks that few tokens reach, rotated into the span of those tokens.
//!
//! A ridge fit sees rows only through their dot products, so the m tails T may be replaced by any L
//! with LLᵀ = TTᵀ, which has at most m columns. One long token then adds one column and not
//! thousands. With no slots at all this is the dual form. No label is used, so nothing leaks from
//! the held-out tokens.
//!
//! A rotation would round away columns that others dwarf, such as z-scores beside values in hertz, so
//! a matrix's columns are rotated in tiers of like size.

use std::collections::HashSet;

use faer::Mat;

use super::basis::{ALIGN, Basis, scale_for};
use super::grant::grant;
use super::rotation::{Rotation, Tails, Tier};
use crate::base::error::Result;
use crate::base::memory::{Budget, OVERHEAD};
use crate::base::progress::Progress;
use crate::store::Store;

/// How many times as large as a tier's smallest column its largest may be.
const TIER: f64 = 1e4;

/// The columns after the head: the intercept if it is here, and each tier's.
#[derive(Default)]
pub struct Tail {
    /// The columns that the tail takes.
    pub width: usize,
    pub rotations: Vec<Rotation>,
    has_intercept: bool,
    has_tokens: bool,
    /// The store rows that share no column with any row outside their fold, so that their ŝ is
    /// zero. Rotated rows would give rounding noise for it.
    pub isolated: HashSet<u32>,
}

impl Tail {
    /// Rotates the chunks that have no slot in the basis. `long` has the store rows that reach them,
    /// each with its fold. The job already holds `held` bytes.
    pub fn new(
        store: &Store,
        mut long: Vec<(u32, u32)>,
        basis: &Basis,
        (held, memory): (usize, Budget),
        progress: &dyn Progress,
    ) -> Result<Self> {
        if long.is_empty() {
            return Ok(Self::default());
        }
        let tiers = tiers(&basis.largest);
        let rotating = (4 + tiers.len()) * long.len().pow(2) / 2 * size_of::<f64>();
        // A small tail is left to the plan, which knows all that the job needs.
        if rotating > OVERHEAD / 4 {
            let least = OVERHEAD + held + rotating;
            grant(store, long.len(), (least, least), memory)?;
        }
        long.sort_by_key(|&(row, _)| std::cmp::Reverse(store.slots(row as usize)));
        let (long, folds): (Vec<u32>, Vec<u32>) = long.into_iter().unzip();
        let mut linked = vec![basis.slots > 0 || basis.intercept; long.len()];
        let mut tail = Self {
            has_intercept: basis.intercept,
            has_tokens: true,
            ..Self::default()
        };
        for tier in tiers {
            let products = Tails {
                store,
                basis,
                tier: &tier,
            }
            .dot_products(&long, progress)?;
            mark_linked(&mut linked, &products, &folds);
            tail.rotations.push(Rotation::new(tier, &long, products)?);
        }
        tail.width = tail
            .starts()
            .last()
            .map_or(0, |end| end.next_multiple_of(ALIGN));
        let alone = long.into_iter().zip(linked).filter(|&(_, linked)| !linked);
        tail.isolated = alone.map(|(row, _)| row).collect();
        Ok(tail)
    }

    /// Whether no token has a tail.
    pub fn is_empty(&self) -> bool {
        !self.has_tokens
    }

    /// Where each rotation's columns start, and then where the last one's end.
    pub fn starts(&self) -> impl Iterator<Item = usize> {
        let ranks = self.rotations.iter().map(|rotation| rotation.pivots.len());
        [self.has_intercept.into()]
            .into_iter()
            .chain(ranks)
            .scan(0, |sum, rank: usize| {
                *sum += rank;
                Some(*sum)
            })
    }

    /// Appends a token's tail, perhaps without trailing zeros.
    pub fn append(&self, row: u32, out: &mut Vec<f64>) {
        let first = out.len();
        out.extend(self.has_intercept.then_some(1.0));
        for (rotation, start) in self.rotations.iter().zip(self.starts()) {
            out.resize(first + start, 0.0);
            out.extend_from_slice(rotation.row(row));
        }
    }

    /// What the ridge is multiplied by in each column.
    pub fn ridge_shares(&self) -> Vec<f64> {
        let mut shares = Vec::from_iter(self.has_intercept.then_some(0.0));
        for rotation in &self.rotations {
            shares.resize(
                shares.len() + rotation.pivots.len(),
                rotation.tier.scale.powi(2),
            );
        }
        shares.resize(self.width, 1.0);
        shares
    }

    pub fn bytes(&self) -> usize {
        self.rotations.iter().map(Rotation::bytes).sum()
    }
}

/// `largest` has the size of each of a matrix's columns, and is empty for other forms.
fn tiers(largest: &[f64]) -> Vec<Tier> {
    if largest.is_empty() {
        return vec![Tier {
            columns: None,
            scale: 1.0,
        }];
    }
    let mut rest: Vec<usize> = (0..largest.len())
        .filter(|&column| largest[column] > 0.0)
        .collect();
    let mut tiers = Vec::new();
    while let Some(most) = rest.iter().map(|&column| largest[column]).reduce(f64::max) {
        let columns = rest
            .extract_if(.., |column| largest[*column] * TIER >= most)
            .collect();
        tiers.push(Tier {
            columns: Some(columns),
            scale: scale_for(most),
        });
    }
    tiers
}

/// Marks the tokens whose product with a token of another fold is not zero.
fn mark_linked(linked: &mut [bool], products: &Mat<f64>, folds: &[u32]) {
    if linked.contains(&false) {
        for j in 0..linked.len() {
            for i in (j..linked.len()).filter(|&i| folds[i] != folds[j] && products[(i, j)] != 0.0)
            {
                [linked[i], linked[j]] = [true; 2];
            }
        }
    }
}
