//! Models that Widrow-Hoff or a network has learnt. The first has an F like the ridge's.

use rayon::prelude::*;

use super::{AboutProduction, Model, SpaceMapping};
use crate::Result;
use crate::base::memory::{Budget, OVERHEAD};
use crate::base::progress::Progress;
use crate::base::simd::zeros;
use crate::design::control::Whose;
use crate::design::sample::Sample;
use crate::learn::batch::Batch;
use crate::learn::gradual::{Direction, Learnt, PREDICTED_AT_ONCE, Tutor};
use crate::learn::network::{Layer, Network};
use crate::learn::side::Side;
use crate::score::board::Scoreboard;
use crate::score::ledger::Role;
use crate::store::Store;

impl Model {
    pub(super) fn learn(sample: &Sample, tutor: &Tutor<'_>) -> Result<Self> {
        let own = Whose::own(sample);
        let mut model = Self::unfitted(sample, tutor.regime);
        for space in 0..model.spaces.len() {
            let meanings = Side::meanings(sample, space, &own);
            let held = 2 * (sample.meanings.bytes() + if space > 0 { model.bytes() } else { 0 });
            let (network, record) =
                tutor.learn(Direction::Comprehension, meanings, &own.tokens, held)?;
            let (rows, network) = kept(network);
            model.mappings.push(SpaceMapping {
                rows,
                network: network.map(Into::into),
                ..SpaceMapping::default()
            });
            model.about.learning.push(record.history);
            model.about.schedule = Some(record.schedule);
        }
        Ok(model)
    }

    /// Learns G in every space, from the tokens that F was learnt from.
    pub fn learn_production(&mut self, sample: &Sample, tutor: &Tutor<'_>) -> Result<()> {
        let own = Whose::own(sample);
        let mut about = AboutProduction::new(sample);
        for space in 0..self.spaces.len() {
            let meanings = Side::meanings(sample, space, &own);
            let (network, record) = tutor.learn(
                Direction::Production,
                meanings,
                &own.tokens,
                2 * self.bytes(),
            )?;
            let production = &mut self.mappings[space].production;
            (production.rows, production.network) = kept(network);
            about.schedules.push(record.schedule);
            about.learning.push(record.history);
        }
        self.about.production = Some(about);
        Ok(())
    }

    /// One space's F and intercept, with a row for each of a store's first `columns`.
    pub fn layer(&self, space: usize, store: &Store, columns: usize) -> Layer {
        let outputs = self.spaces[space].dimensions;
        let mut layer = Layer {
            weights: zeros(columns * outputs),
            bias: vec![0.0; outputs],
        };
        let narrow = |out: &mut [f32], values: &[f64]| {
            out.iter_mut()
                .zip(values)
                .for_each(|(out, &value)| *out = value as f32);
        };
        narrow(&mut layer.bias, &self.mappings[space].intercept);
        for (column, row) in layer.weights.chunks_exact_mut(outputs).enumerate() {
            if let Some(place) = self.place(store, column) {
                narrow(row, &self.row(space, place));
            }
        }
        layer
    }

    /// One space's network, if the mappings are deep.
    pub fn network(&self, space: usize) -> Option<&Network> {
        Some(&self.mappings[space].network.as_ref()?.network)
    }

    /// Enters what the networks make of some of a store's rows. `held` bytes are taken already.
    pub(super) fn score_by_networks(
        &self,
        (store, rows): (&Store, &[u32]),
        board: &Scoreboard<'_>,
        (held, memory): (usize, Budget),
        progress: &dyn Progress,
    ) -> Result<()> {
        let forms = Side::stored(store, rows);
        let networks: Vec<&Learnt> = self.mappings.iter().flat_map(|it| &it.network).collect();
        let units = networks[0]
            .network
            .layers
            .iter()
            .map(|layer| layer.outputs());
        let values = forms.width() + units.sum::<usize>() + 4 * board.layout.outputs();
        let batches = rayon::current_num_threads() * PREDICTED_AT_ONCE * values;
        let needs = OVERHEAD + held + batches * size_of::<f32>();
        memory.grant(needs, needs, "predicting", "use fewer --threads")?;
        let cues = 0..store.forms().cues().len();
        let places = Vec::from_iter(cues.map(|cue| self.place(store, cue)));
        let tokens = Vec::from_iter(0..rows.len() as u32);
        let role = Role {
            control: false,
            fold: Some(0),
            held_out: true,
        };
        progress.begin("Predicting", rows.len() as u64)?;
        tokens.par_chunks(PREDICTED_AT_ONCE).try_for_each(|tokens| {
            let known: Vec<Vec<u32>>;
            let mut batch = Batch::read(forms, tokens)?;
            if let Batch::Ones(rows) = &batch {
                let place = |&cue: &u32| Some(places[cue as usize]? as u32);
                known = rows
                    .iter()
                    .map(|cues| cues.iter().filter_map(place).collect())
                    .collect();
                batch = Batch::Ones(known.iter().map(Vec::as_slice).collect());
            }
            let mut predicted = vec![0.0; tokens.len() * board.layout.outputs()];
            for (space, learnt) in networks.iter().enumerate() {
                learnt.predict_into(&batch, board.layout, (space, 0.0), &mut predicted);
            }
            board.enter(tokens, &predicted, |_| role)?;
            progress.step(tokens.len() as u64)
        })
    }
}

/// A linear mapping as the ridge's is kept, or else the network.
fn kept(network: Network) -> (Vec<f64>, Option<Network>) {
    match &network.layers[..] {
        [layer] => (
            layer.weights.iter().map(|&weight| weight.into()).collect(),
            None,
        ),
        _ => (Vec::new(), Some(network)),
    }
}
