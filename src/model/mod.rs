//! A mapping that is kept: fitted to all of a sample's tokens, saved, and applied to new ones.

mod file;
mod gradual;
mod predict;
mod production;

use std::borrow::Cow;
use std::collections::BTreeMap;

use half::f16;
use serde::{Deserialize, Serialize};

pub use predict::Answers;
pub use production::{AboutProduction, ProductionMapping, Thresholds};

use crate::backend::Backend;
use crate::base::progress::Progress;
use crate::base::random::DEFAULT_SEED;
use crate::design::folds::NEVER;
use crate::design::sample::{Sample, Vocabulary};
use crate::forms::Forms;
use crate::io::Array;
use crate::learn::Regime;
use crate::learn::events::Aim;
use crate::learn::gradual::{Learnt, Tutor};
use crate::learn::ridge::job::{Allowed, Job};
use crate::learn::ridge::units::Dealt;
use crate::learn::ridge::{ChosenRidge, Stored};
use crate::learn::schedule::{History, Schedule};
use crate::meanings::Space;
use crate::{Error, Result};

/// F, the candidate words, and the settings of the features.
#[derive(Clone, Debug)]
pub struct Model {
    /// What it was fitted to, and how.
    pub about: About,
    /// The candidates' vectors.
    pub spaces: Vec<Space>,
    /// For each space, F in the store's own columns and the vectors' own units.
    pub mappings: Vec<SpaceMapping>,
    /// The last chunks of a few very long tokens, a row each, as in [`Stored`].
    late_forms: Vec<f16>,
}

/// One space's part of a [`Stored`] F. What there is none of is empty.
#[derive(Clone, Debug, Default)]
pub struct SpaceMapping {
    rows: Vec<f64>,
    pub intercept: Vec<f64>,
    late_weights: Vec<f64>,
    /// A deep mapping, which has no F.
    network: Option<Learnt>,
    production: ProductionMapping,
}

/// All of a model but its matrices.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct About {
    /// The kind of form, and the settings that new rows must share.
    pub forms: Forms,
    /// The candidates.
    pub vocabulary: Vocabulary,
    /// λ, if the learner was the ridge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ridge: Option<ChosenRidge>,
    /// The settings of any other learner.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<Schedule>,
    /// How that got on in each space.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub learning: Vec<History>,
    /// What it has for producing forms, if it has G.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub production: Option<AboutProduction>,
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
        learning: &Regime,
        backend: &dyn Backend,
        progress: &dyn Progress,
    ) -> Result<Self> {
        progress.begin("Preparing the rows", 0)?;
        if let Some(tutor) = Tutor::new(sample, learning, Aim::of_model(sample), backend, progress)
        {
            return Self::learn(sample, &tutor);
        }
        let spaces = &sample.meanings.spaces;
        let never = vec![NEVER; sample.tokens.len()];
        let dealt = Dealt {
            of: &never,
            folds: 1,
            grouped: false,
            unseen: false,
        };
        let job = Job::new(
            sample,
            learning,
            dealt,
            Allowed::Refit,
            DEFAULT_SEED,
            backend,
            progress,
        )?;
        let outputs = job.layout.outputs();
        // F is held as one matrix, by space, and in the file, and so are the vectors but for the first.
        let results = 3 * job.rows.stored_size(outputs).1
            + 2 * sample.meanings.words.len() * outputs * size_of::<f32>();
        let mut fitter = job.fitter(job.plan(results)?, None, &[]);
        let mut fitted = Vec::new();
        fitter.refit(progress, |mapping| {
            fitted = mapping.values.into_host(backend)?;
            Ok(())
        })?;
        let stored: Stored = job.rows.to_stored_columns(&fitted)?;
        let mapping = |space| {
            let join = |all: &[f64]| {
                Vec::from_iter(
                    all.chunks_exact(outputs)
                        .flat_map(|row| job.layout.join(space, row)),
                )
            };
            SpaceMapping {
                rows: join(&stored.mapping),
                intercept: stored.intercept.as_deref().map(join).unwrap_or_default(),
                late_weights: join(&stored.late_weights),
                ..SpaceMapping::default()
            }
        };
        let mut model = Self::unfitted(sample, learning);
        model.about.ridge = Some(fitter.ridge(0));
        model.mappings = (0..spaces.len()).map(mapping).collect();
        model.late_forms = stored.late_forms;
        Ok(model)
    }

    /// All but the mappings, and how they were fitted.
    fn unfitted(sample: &Sample, learning: &Regime) -> Self {
        let mut left_out = BTreeMap::<_, BTreeMap<_, _>>::new();
        for token in &sample.left_out {
            let words = left_out.entry(token.reason.clone()).or_default();
            *words.entry(token.word.clone()).or_default() += 1;
        }
        Self {
            about: About {
                forms: sample.store.forms().clone(),
                vocabulary: sample.vocabulary(),
                ridge: None,
                schedule: None,
                learning: Vec::new(),
                production: None,
                weight: learning.weight.clone(),
                tokens: sample.tokens.len(),
                left_out,
            },
            mappings: Vec::new(),
            late_forms: Vec::new(),
            spaces: sample.meanings.spaces.clone(),
        }
    }

    /// The rows of F: the columns of the longest token that it was fitted to.
    pub fn columns(&self) -> usize {
        if let Some(network) = self.network(0) {
            return network.layers[0].inputs();
        }
        self.mappings[0].rows.len() / self.spaces[0].dimensions + self.late_columns()
    }

    fn late_columns(&self) -> usize {
        let tokens = self.mappings[0].late_weights.len() / self.spaces[0].dimensions;
        self.late_forms.len().checked_div(tokens).unwrap_or(0)
    }

    /// All of F in one space.
    pub fn mapping(&self, space: usize) -> Result<Array> {
        if self.network(space).is_some() {
            let problem =
                "a deep mapping has layers, and no one matrix F; they are in the model's file";
            return Err(Error::Unusable(problem.into()));
        }
        let rows: Vec<_> = (0..self.columns())
            .map(|column| self.row(space, column))
            .collect();
        Array::new(rows.concat(), self.spaces[space].dimensions)
    }

    /// One row of F in one space.
    fn row(&self, space: usize, column: usize) -> Cow<'_, [f64]> {
        let size = self.spaces[space].dimensions;
        let mapping = &self.mappings[space];
        let Some(late) = column.checked_sub(mapping.rows.len() / size) else {
            return mapping.rows[column * size..][..size].into();
        };
        let mut row = vec![0.0; size];
        let values = self.late_forms[late..].iter().step_by(self.late_columns());
        for (value, weights) in values.zip(mapping.late_weights.chunks_exact(size)) {
            row.iter_mut()
                .zip(weights)
                .for_each(|(sum, weight)| *sum += value.to_f64() * weight);
        }
        row.into()
    }

    /// The memory that its matrices take.
    pub fn bytes(&self) -> usize {
        self.tensors()
            .iter()
            .map(|(_, tensor)| tensor.data().len())
            .sum()
    }
}
