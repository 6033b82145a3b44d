//! The places where CᵀC is not zero, for rows of zeros and a few ones, as n-grams make them.

use faer::Side;
use faer::sparse::SymbolicSparseColMatRef;
use faer::sparse::linalg::SupernodalThreshold;
use faer::sparse::linalg::cholesky::{
    CholeskySymbolicParams, SymbolicCholesky, SymmetricOrdering, factorize_symbolic_cholesky,
};
use rayon::prelude::*;

use crate::base::error::{Error, Result};

/// The lower triangle of CᵀC for all tokens, which has room for that of any fold.
pub struct Pattern {
    starts: Vec<usize>,
    columns: Vec<usize>,
    /// An order of elimination that keeps the Cholesky factor sparse, and that factor's pattern.
    pub cholesky: SymbolicCholesky<usize>,
}

impl Pattern {
    /// `ones` has each token's columns.
    pub fn new(ones: &[&[u32]], width: usize) -> Result<Self> {
        let mut tokens_of = vec![Vec::new(); width];
        for (token, &columns) in (0..).zip(ones) {
            for &column in columns {
                tokens_of[column as usize].push(token);
            }
        }
        let earlier = |seen: &mut Vec<usize>, (row, tokens): (usize, &Vec<u32>)| {
            let beside = tokens.iter().flat_map(|&token| ones[token as usize]);
            let mut columns: Vec<usize> = beside
                .map(|&column| column as usize)
                .filter(|&column| column < row && std::mem::replace(&mut seen[column], row) != row)
                .collect();
            columns.sort_unstable();
            columns.push(row);
            columns
        };
        let rows = tokens_of.par_iter().enumerate();
        let rows: Vec<_> = rows.map_init(|| vec![0; width], earlier).collect();
        let mut starts = vec![0];
        rows.iter()
            .for_each(|row| starts.push(starts[starts.len() - 1] + row.len()));
        let columns = rows.concat();
        let cholesky = factorize_symbolic_cholesky(
            upper(&starts, &columns),
            Side::Upper,
            SymmetricOrdering::Amd,
            CholeskySymbolicParams {
                // faer's `FORCE_SUPERNODAL` is 0, which a diagonal matrix does not exceed.
                supernodal_flop_ratio_threshold: SupernodalThreshold(-1.0),
                ..Default::default()
            },
        );
        let cholesky = cholesky.map_err(|_| {
            let problem = "so many n-grams do not fit in memory; import them with a lower --ngrams";
            Error::Unusable(problem.into())
        })?;
        Ok(Self {
            starts,
            columns,
            cholesky,
        })
    }

    /// A row's ascending columns. The last is on the diagonal.
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[usize] {
        &self.columns[self.starts[row]..self.starts[row + 1]]
    }

    /// How many places there are.
    pub fn places(&self) -> usize {
        self.columns.len()
    }

    /// The same places as faer takes them: the rows of a lower triangle are the columns of an upper.
    pub fn upper(&self) -> SymbolicSparseColMatRef<'_, usize> {
        upper(&self.starts, &self.columns)
    }
}

fn upper<'a>(starts: &'a [usize], columns: &'a [usize]) -> SymbolicSparseColMatRef<'a, usize> {
    let width = starts.len() - 1;
    SymbolicSparseColMatRef::new_checked(width, width, starts, None, columns)
}
