//! From a sample to the engine's terms: what cross-validation and a model's fit have in common.

use super::folds::leave_out_empty;
use super::semantics::Layout;
use super::weights;
use crate::backend::Backend;
use crate::error::{Error, Result};
use crate::mapping::{Fitter, Labels, Plan, Problem, Query, Ridge, Rows};
use crate::memory::Budget;
use crate::sample::Sample;
use crate::table::is_missing;

/// How F is fitted.
#[derive(Clone, Debug, Default)]
pub struct Learning {
    /// λ. By default it is 300 for C-FBSF and 0.02 for n-grams, and is chosen for a matrix.
    pub ridge: Option<Ridge>,
    /// A column of frequencies f. Each token's rows of C and S are scaled by √(f / max f).
    pub weight: Option<String>,
    /// The most memory to use.
    pub memory: Budget,
}

impl Learning {
    /// Leaves out the tokens that have no weight, and then the words with fewer than `min_tokens`.
    pub(crate) fn narrow(&self, sample: &mut Sample, min_tokens: usize) -> Result<()> {
        if let Some(column) = &self.weight {
            leave_out_empty(sample, column, is_missing)?;
        }
        sample.keep_frequent(min_tokens)
    }
}

/// A sample, ready to be fitted.
pub struct Job<'a> {
    pub layout: Layout,
    pub rows: Rows<'a>,
    /// Each token's word.
    pub words: Vec<u32>,
    vectors: Vec<f32>,
    weights: Option<Vec<f64>>,
    folds: usize,
    ridge: Ridge,
    memory: Budget,
    /// The bytes that the sample and its vectors take.
    held: usize,
}

impl<'a> Job<'a> {
    /// `fold_of` has each token's fold, where any from `folds` on is never held out.
    pub fn new(
        sample: &'a Sample,
        learning: &Learning,
        (fold_of, folds): (&[u32], usize),
        backend: &'a dyn Backend,
    ) -> Result<Self> {
        let store = &sample.store;
        let spaces = &sample.meanings.spaces;
        let ridge = learning.ridge.unwrap_or(Ridge::usual(store.forms()));
        let ridge = ridge.checked().map_err(|why| Error::Usage(why.into()))?;
        let weights = learning.weight.as_ref();
        let weights = weights
            .map(|column| weights::read(sample, column))
            .transpose()?;
        let layout = Layout::new(spaces);
        let memory = learning.memory;
        let store_rows = sample.tokens.iter().map(|token| token.row).collect();
        // The vectors as they are fitted, and as candidates in f32 and in integers.
        let vectors = 3 * sample.meanings.words.len() * layout.outputs() * size_of::<f32>();
        Ok(Self {
            rows: Rows::for_fitting(
                store,
                backend,
                store_rows,
                fold_of,
                layout.outputs(),
                memory,
            )?,
            words: sample.tokens.iter().map(|token| token.word).collect(),
            vectors: layout.vectors(spaces),
            held: sample.bytes() + vectors,
            layout,
            weights,
            folds,
            ridge,
            memory,
        })
    }

    /// `results` is the bytes that the caller will hold.
    pub fn plan(&self, results: usize) -> Result<Plan> {
        let outputs = self.layout.outputs();
        Plan::new(
            &self.rows,
            self.folds,
            outputs,
            self.held + results,
            self.memory,
        )
    }

    /// `control` has each token's word in the control, if there is one.
    pub fn fitter<'b>(
        &'b self,
        plan: Plan,
        control: Option<&'b [u32]>,
        queries: &'b [Query],
    ) -> Fitter<'b> {
        let problem = Problem {
            labels: Labels {
                word_of: &self.words,
                vectors: &self.vectors,
                outputs: self.layout.outputs(),
                spaces: self.layout.deviations(),
            },
            control,
            weights: self.weights.as_deref(),
            folds: self.folds,
            ridge: self.ridge,
            queries,
        };
        Fitter::new(&self.rows, problem, plan)
    }
}
