//! A mapping that is kept: fitted to all of a sample's tokens, saved, and applied to new ones.

mod file;
mod predict;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use predict::Predictions;

use crate::Result;
use crate::backend::Backend;
use crate::forms::Forms;
use crate::mapping::ChosenRidge;
use crate::meanings::Space;
use crate::progress::Progress;
use crate::recognition::Learning;
use crate::recognition::folds::NEVER;
use crate::recognition::learning::Job;
use crate::sample::{Sample, Vocabulary};

/// F, the candidate words, and the settings of the features.
#[derive(Clone, Debug)]
pub struct Model {
    /// What it was fitted to, and how.
    pub about: About,
    /// The candidates' vectors.
    spaces: Vec<Space>,
    /// For each space, F in the store's own columns and the vectors' own units, row after row.
    mappings: Vec<Vec<f64>>,
}

/// All of a model but its matrices.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct About {
    /// The kind of form, and the settings that new rows must share.
    pub forms: Forms,
    /// The candidates.
    pub vocabulary: Vocabulary,
    /// λ.
    pub ridge: ChosenRidge,
    /// The column of frequencies, if there was one.
    pub weight: Option<String>,
    /// How many tokens it was fitted to.
    pub tokens: usize,
    /// The tokens that were left out, counted by reason and word.
    pub left_out: BTreeMap<String, BTreeMap<String, usize>>,
}

impl Model {
    /// Fits every space of the sample to all its tokens.
    pub fn fit(
        sample: &Sample,
        learning: &Learning,
        backend: &dyn Backend,
        progress: &dyn Progress,
    ) -> Result<Self> {
        progress.stage("Preparing the rows", 0);
        let (store, spaces) = (&sample.store, &sample.meanings.spaces);
        let widths = sample
            .tokens
            .iter()
            .map(|t| store.row_width(t.row as usize));
        let dimensions: usize = spaces.iter().map(|space| space.dimensions).sum();
        // F in the store's columns: as one matrix, by space, and in the file.
        let results = 3 * widths.max().unwrap_or(0) * dimensions * size_of::<f64>();
        let never = vec![NEVER; sample.tokens.len()];
        let job = Job::new(sample, learning, (&never, 1), backend)?;
        let mut fitter = job.fitter(job.plan(results)?, None, &[]);
        let mut stored = Vec::new();
        fitter.run(progress, |mapping| {
            stored = job.rows.to_stored_columns(&mapping.values)?;
            Ok(())
        })?;
        let mapping = |space| {
            let rows = stored.chunks_exact(job.layout.outputs());
            rows.flat_map(|row| job.layout.join(space, row)).collect()
        };
        let mut left_out = BTreeMap::<_, BTreeMap<_, _>>::new();
        for token in &sample.left_out {
            let words = left_out.entry(token.reason.clone()).or_default();
            *words.entry(token.word.clone()).or_default() += 1;
        }
        Ok(Self {
            about: About {
                forms: store.forms().clone(),
                vocabulary: sample.vocabulary(),
                ridge: fitter.ridges.remove(0),
                weight: learning.weight.clone(),
                tokens: sample.tokens.len(),
                left_out,
            },
            mappings: (0..spaces.len()).map(mapping).collect(),
            spaces: spaces.clone(),
        })
    }

    /// The rows of F: the columns of the longest token that it was fitted to.
    pub fn columns(&self) -> usize {
        self.mappings[0].len() / self.spaces[0].dimensions
    }
}
