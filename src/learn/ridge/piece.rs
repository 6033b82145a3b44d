//! Tokens that are left out of a fit together, and the pieces in which that is worked out.

use std::cmp::Reverse;

use super::rows::Rows;

/// The distinct rows that make it worth reading the factor.
pub const PIECE_ROWS: usize = 384;

/// Tokens that are left out together.
#[derive(Clone)]
pub struct Unit {
    /// Their fold.
    pub fold: usize,
    /// The tokens, as sets that have identical rows.
    pub sets: Vec<Vec<u32>>,
}

impl Unit {
    /// A unit for each fold that holds tokens out.
    pub fn of_folds(rows: &Rows<'_>, fold_of: &[u32], folds: usize) -> Vec<Self> {
        let key = |token: u32| (fold_of[token as usize], rows.hash(token));
        let mut tokens: Vec<u32> = (0..fold_of.len() as u32).collect();
        tokens.retain(|&token| (key(token).0 as usize) < folds);
        tokens.sort_by_cached_key(|&token| key(token));
        let unit = |tokens: &[u32]| Self {
            fold: key(tokens[0]).0 as usize,
            sets: Vec::from_iter(tokens.chunk_by(|&a, &b| key(a) == key(b)).map(Vec::from)),
        };
        let folds = tokens.chunk_by(|&a, &b| key(a).0 == key(b).0);
        folds.map(unit).collect()
    }
}

/// Units that are worked on together, each with its widest rows first.
pub struct Piece {
    pub units: Vec<Unit>,
}

impl Piece {
    /// Units of like width share a piece.
    pub fn cut(rows: &Rows<'_>, mut units: Vec<Unit>) -> Vec<Self> {
        let width = |set: &Vec<u32>| Reverse(rows.reach(set[0]));
        for unit in &mut units {
            unit.sets.sort_by_key(width);
        }
        units.sort_by_cached_key(|unit| width(&unit.sets[0]));
        let mut pieces: Vec<Self> = Vec::new();
        let mut filled = 0;
        for unit in units {
            filled += unit.sets.len();
            match pieces.last_mut() {
                Some(piece) if filled <= PIECE_ROWS => piece.units.push(unit),
                _ => {
                    filled = unit.sets.len();
                    pieces.push(Self { units: vec![unit] });
                }
            }
        }
        pieces
    }

    pub fn sets(&self) -> impl Iterator<Item = &[u32]> {
        let sets = self.units.iter().flat_map(|unit| &unit.sets);
        sets.map(Vec::as_slice)
    }

    /// What a worker holds for a piece of so many sets.
    pub fn bytes(rows: &Rows<'_>, sets: usize, outputs: usize) -> usize {
        let width = if sets > 1 { rows.width() } else { 0 };
        sets.max(PIECE_ROWS)
            * (2 * rows.uploaded(rows.width()) + width + 3 * sets + 5 * outputs)
            * size_of::<f64>()
    }
}
