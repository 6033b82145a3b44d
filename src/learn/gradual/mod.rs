//! Fits Widrow-Hoff or a network from one [`Side`] to another, on any of a sample's tokens.

mod epochs;
mod tutor;

use faer::Par;

pub use tutor::{Record, Tutor};

use super::Regime;
use super::batch::{Batch, parallelism};
use super::deep::{self, Deep, Scaling};
use super::events::{Aim, Events};
use super::network::{Layer, Network};
use super::pupil::Pupil;
use super::schedule::{History, Learner, Schedule};
use super::side::Side;
use super::widrow_hoff::{Products, WidrowHoff, rate};
use crate::Result;
use crate::backend::{Backend, Processor};
use crate::base::memory::Budget;
use crate::base::progress::Progress;
use crate::base::random;
use crate::design::sample::Sample;
use crate::score::layout::Layout;

/// The rows that one thread predicts at a time.
pub const PREDICTED_AT_ONCE: usize = 384;
/// The share of the training tokens that chooses a network's epoch.
const USUAL_SET_ASIDE: f64 = 0.1;

/// A mapping that has been learnt.
#[derive(Clone, Debug)]
pub struct Learnt {
    pub network: Network,
    /// What a linear mapping would predict of a target that is always 1. A network has biases.
    level: Option<Layer>,
}

/// Gives a mapping's top-1 accuracy on some training tokens, and on some held-out ones.
pub type Watcher<'a> = &'a (dyn Fn(&Learnt) -> Result<[Option<f64>; 2]> + Sync);

/// From forms to meanings, or back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Comprehension,
    Production,
}

/// One mapping to learn.
#[derive(Clone, Copy)]
pub struct Lesson<'a> {
    /// The targets.
    pub to: Side<'a>,
    /// The training tokens.
    pub tokens: &'a [u32],
    pub watcher: Option<Watcher<'a>>,
    /// Whether it may take all threads.
    pub alone: bool,
}

/// What all mappings from one side of a sample share.
pub struct Teacher<'a> {
    pub from: Side<'a>,
    pub schedule: Schedule,
    events: Events,
    seed: u64,
}

impl<'a> Teacher<'a> {
    /// Settles what the user has left open, for mappings in one `direction` with inputs `from` a side.
    pub fn new(
        sample: &Sample,
        (direction, from): (Direction, Side<'a>),
        regime: &Regime,
        aim: Aim,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let wishes = &regime.wishes;
        let (flag, given) = match (direction, wishes.production_rate) {
            (Direction::Production, Some(rate)) => ("--production-rate", Some(rate)),
            _ => ("--rate", wishes.rate),
        };
        let mut schedule = Schedule {
            learner: regime.learner,
            rate: given.unwrap_or(deep::USUAL_RATE),
            epochs: wishes.epochs.unwrap_or(1),
            order: wishes.order.clone(),
            frequency: regime.weight.clone(),
            layers: Vec::new(),
            standardised: regime.learner == Learner::Deep && from.dense_chunk().is_some(),
            set_aside: 0.0,
            patience: wishes.patience,
        };
        if regime.learner == Learner::Deep {
            // The frequency-informed network makes one pass, and keeps its last weights.
            let plain = regime.weight.is_none();
            let chooses = plain && aim != Aim::Own || wishes.patience.is_some();
            schedule.layers = wishes.layers.clone().unwrap_or(vec![deep::USUAL_UNITS]);
            schedule.epochs = wishes
                .epochs
                .unwrap_or(if plain { deep::USUAL_EPOCHS } else { 1 });
            schedule.set_aside =
                wishes
                    .set_aside
                    .unwrap_or(if chooses { USUAL_SET_ASIDE } else { 0.0 });
        } else {
            let (token, square) = rate::longest(from, sample.tokens.len(), progress)?;
            let input = match direction {
                Direction::Comprehension => "the row",
                Direction::Production => "for G, the meaning",
            };
            let input = format!("{input} of the token {:?}", sample.token(token).id);
            schedule.rate = rate::settle((flag, given), rate::USUAL, (&input, square))?;
        }
        Ok(Self {
            from,
            events: Events::new(sample, &schedule, aim, regime.seed)?,
            schedule,
            seed: regime.seed,
        })
    }

    /// Of some training tokens, those that are learnt and those that choose the epoch.
    pub fn divide(&self, tokens: &[u32]) -> [Vec<u32>; 2] {
        self.events.divide(tokens, self.schedule.set_aside)
    }

    /// How many events a fit to these training tokens presents, which is its share of a stage.
    pub fn work(&self, tokens: &[u32]) -> u64 {
        let [learnt, _] = self.divide(tokens);
        self.events
            .count(&learnt)
            .saturating_mul(self.schedule.epochs as u64)
    }

    /// How many threads can each learn and keep a mapping to targets of each of these widths, when
    /// `held` bytes are taken already. It fails if none can.
    pub fn at_once(
        &self,
        outputs: impl Iterator<Item = usize>,
        held: usize,
        memory: Budget,
        backend: &dyn Backend,
    ) -> Result<usize> {
        let bytes = outputs.map(|outputs| self.bytes(outputs, backend));
        let each = bytes.fold(0, usize::saturating_add);
        let shrink = "use fewer spaces, smaller --layers or lower frequencies";
        let granted = memory.grant(
            held.saturating_add(each),
            memory.usual(),
            "this learner",
            shrink,
        )?;
        Ok(((granted - held) / each).clamp(1, rayon::current_num_threads()))
    }

    /// The memory of one fit to targets of this width.
    fn bytes(&self, outputs: usize, backend: &dyn Backend) -> usize {
        let learner = match self.schedule.learner {
            Learner::Deep => deep::bytes(&self.sizes(outputs)),
            _ => WidrowHoff::bytes(self.from.width(), outputs, products(backend).block()),
        };
        let predicting = PREDICTED_AT_ONCE * self.sizes(outputs).iter().sum::<usize>();
        self.events
            .bytes()
            .saturating_add(learner + predicting * size_of::<f32>())
    }

    fn sizes(&self, outputs: usize) -> Vec<usize> {
        [&[self.from.width()], &self.schedule.layers[..], &[outputs]].concat()
    }

    /// Learns one mapping, and advances the caller's stage by its [`work`](Self::work).
    pub fn fit(
        &self,
        lesson: Lesson<'_>,
        backend: &dyn Backend,
        progress: &dyn Progress,
    ) -> Result<(Learnt, History)> {
        let threads = if lesson.alone {
            rayon::current_num_threads()
        } else {
            1
        };
        let rate = self.schedule.rate;
        if self.schedule.learner == Learner::Deep {
            let random = &mut random::stream(self.seed, "first weights", "");
            let squashed = lesson.to.ones(0).is_some();
            let network = deep::initial(&self.sizes(lesson.to.width()), squashed, random);
            let mut pupil = Deep::new(self.from, lesson.to, network, rate, parallelism(threads));
            let scaling = |chunk| Scaling::new(self.from, chunk, lesson.tokens, progress);
            pupil.scaling = self.from.dense_chunk().map(scaling).transpose()?;
            self.teach(&mut pupil, lesson, progress)
        } else {
            let mut pupil =
                WidrowHoff::new([self.from, lesson.to], rate, products(backend), threads);
            self.teach(&mut pupil, lesson, progress)
        }
    }
}

fn products(backend: &dyn Backend) -> Products<'_> {
    match backend.adapter().backend {
        Processor::Cpu => Products::Host,
        Processor::Gpu => Products::Device(backend),
    }
}

impl From<Network> for Learnt {
    fn from(network: Network) -> Self {
        Self {
            network,
            level: None,
        }
    }
}

impl Learnt {
    fn of(pupil: &mut dyn Pupil) -> Self {
        let (network, level) = pupil.mapping();
        Self { network, level }
    }

    /// Puts its predictions for a batch in one space's places in rows of Ŝ. `level` is the space's
    /// own, from [`Layout::levels`].
    pub fn predict_into(
        &self,
        batch: &Batch<'_>,
        layout: &Layout,
        (space, level): (usize, f32),
        out: &mut [f32],
    ) {
        let predicted = self.network.predict(batch);
        let shares = self
            .level
            .as_ref()
            .map(|layer| layer.apply(batch, Par::Seq));
        let rows = predicted.chunks_exact(self.network.outputs());
        for (index, (row, out)) in rows.zip(out.chunks_exact_mut(layout.outputs())).enumerate() {
            layout.split(space, row, out, |value| value as f32);
            out[layout.deviations()[space].end] =
                level * shares.as_ref().map_or(1.0, |all| all[index]);
        }
    }
}
