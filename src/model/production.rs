//! The part of a model that maps meanings to forms.

use serde::{Deserialize, Serialize};

use super::Model;
use crate::backend::Backend;
use crate::base::memory::OVERHEAD;
use crate::base::progress::Progress;
use crate::design::control::Whose;
use crate::design::sample::Sample;
use crate::io::Array;
use crate::learn::Regime;
use crate::learn::events::Aim;
use crate::learn::gradual::Tutor;
use crate::learn::network::Network;
use crate::learn::ridge::reverse::{Reversal, Reverse};
use crate::learn::schedule::{History, Schedule};
use crate::learn::side::Side;
use crate::meanings::Space;
use crate::meanings::composition::Derivation;
use crate::{Error, Result};

/// One space's G.
#[derive(Clone, Debug, Default)]
pub struct ProductionMapping {
    /// A row for each dimension, with a value for each column of C. It is empty if there is no G.
    pub rows: Vec<f64>,
    /// What is added to every ĉ of real-valued forms.
    pub intercept: Vec<f64>,
    /// A deep mapping, which has no rows.
    pub network: Option<Network>,
}

/// What admits a cue at a position of a path.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Thresholds {
    /// A step with more support than this is free.
    pub threshold: f64,
    /// One with less is tolerated if it has more than this.
    pub tolerance: Option<f64>,
    /// The most such steps in a path.
    pub max_tolerated: usize,
}

impl Thresholds {
    /// The most steps that may be tolerated.
    pub(crate) const MOST_TOLERATED: usize = 10;
}

/// All of a model's production but its matrices.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct AboutProduction {
    /// The λ of G in each space, if the learner was the ridge.
    pub ridges: Vec<f64>,
    /// Any other learner's settings in each space.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub schedules: Vec<Schedule>,
    /// How that got on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub learning: Vec<History>,
    /// For n-grams, each form of each word: that word's place, the text and its number of tokens.
    pub forms: Vec<(u32, String, u32)>,
    /// With those, what was chosen in each space for meanings that the model was not fitted to.
    pub thresholds: Vec<Thresholds>,
    /// What composed meanings must go through.
    #[serde(default)]
    pub derivation: Derivation,
}

impl AboutProduction {
    /// Before anything is fitted to the sample.
    pub(super) fn new(sample: &Sample) -> Self {
        Self {
            derivation: Derivation::of(&sample.meanings.summary),
            ..Self::default()
        }
    }
}

impl Model {
    /// Fits G in every space, to the tokens that F was fitted to.
    pub fn add_production(
        &mut self,
        sample: &Sample,
        regime: &Regime,
        backend: &dyn Backend,
        progress: &dyn Progress,
    ) -> Result<()> {
        if let Some(tutor) = Tutor::new(sample, regime, Aim::of_model(sample), backend, progress) {
            return self.learn_production(sample, &tutor);
        }
        self.reserve_production(sample, regime)?;
        let own = Whose::own(sample);
        let tokens = &own.tokens;
        let reversal = Reversal::new(sample, regime)?;
        progress.begin("Fitting G", (tokens.len() * self.spaces.len()) as u64)?;
        for space in 0..self.spaces.len() {
            let fit = reversal.fit(Side::meanings(sample, space, &own), tokens, progress)?;
            self.set_production(space, &fit);
        }
        Ok(())
    }

    /// Makes room for the ridge's G in every space, if the memory allows.
    pub fn reserve_production(&mut self, sample: &Sample, regime: &Regime) -> Result<()> {
        let columns = self.columns();
        let sizes = self.spaces.iter().map(|space| space.dimensions);
        let fitting = Reversal::bytes(Space::widest(&self.spaces), columns);
        // G is held once in the model, and once more in its file.
        let kept = 2 * (self.bytes() + sizes.sum::<usize>() * columns * size_of::<f64>());
        let needs = OVERHEAD + sample.bytes() + kept + fitting;
        let shrink = "use fewer spaces, or drop --production";
        regime.memory.grant(needs, needs, "G", shrink)?;
        self.about.production = Some(AboutProduction {
            ridges: vec![0.0; self.spaces.len()],
            ..AboutProduction::new(sample)
        });
        Ok(())
    }

    /// Keeps one space's G and its λ in that room.
    pub fn set_production(&mut self, space: usize, fit: &Reverse) {
        let rows = fit.mapping.row_iter().flat_map(|row| row.iter().copied());
        self.mappings[space].production = ProductionMapping {
            rows: rows.collect(),
            intercept: fit.intercept.clone(),
            network: None,
        };
        self.about.production.get_or_insert_default().ridges[space] = fit.ridge;
    }

    /// All of its production but the matrices, or the advice to fit it.
    pub fn about_production(&self) -> Result<&AboutProduction> {
        let problem = "this model has no mapping from meanings to forms; fit it with --production";
        let about = self.about.production.as_ref();
        about.ok_or_else(|| Error::Unusable(problem.into()))
    }

    /// One space's G, or that advice.
    pub fn production(&self, space: usize) -> Result<&ProductionMapping> {
        self.about_production()?;
        Ok(&self.mappings[space].production)
    }

    /// The same as a matrix.
    pub fn production_matrix(&self, space: usize) -> Result<Array> {
        let mapping = self.production(space)?;
        if mapping.network.is_some() {
            let problem =
                "a deep mapping has layers, and no one matrix G; they are in the model's file";
            return Err(Error::Unusable(problem.into()));
        }
        Array::new(mapping.rows.clone(), self.columns())
    }

    /// Whether each space has a G of the right shape, or else none has one.
    pub(super) fn has_whole_production(&self) -> bool {
        let columns = self.columns() * usize::from(self.about.production.is_some());
        let is_searchable = |about: &AboutProduction| {
            let steps = about.thresholds.iter().map(|it| it.max_tolerated);
            let words = self.about.vocabulary.words.len();
            about
                .forms
                .iter()
                .all(|&(word, ..)| (word as usize) < words)
                && steps.len() == self.spaces.len() * usize::from(!about.forms.is_empty())
                && steps
                    .max()
                    .is_none_or(|most| most <= Thresholds::MOST_TOLERATED)
        };
        let mut spaces = self.spaces.iter().zip(&self.mappings);
        self.about.production.iter().all(is_searchable)
            && spaces.all(|(space, mapping)| {
                let ProductionMapping {
                    rows,
                    intercept,
                    network,
                } = &mapping.production;
                if let Some(network) = network {
                    let sizes = [network.layers[0].inputs(), network.outputs()];
                    return mapping.network.is_some() && sizes == [space.dimensions, columns];
                }
                rows.len() == space.dimensions * columns && [0, columns].contains(&intercept.len())
            })
    }
}
