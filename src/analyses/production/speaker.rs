//! Production of a sample's n-grams: from training tokens to a [`Producer`], and on to the forms.

use std::sync::Arc;

use super::inventory::Spelled;
use super::mappings::{Mappings, Taught};
use super::outcome::{Output, Spoken};
use super::producer::{Asked, Needs, Producer};
use super::training::Training;
use super::tuning::{Choice, MOST_WORDS};
use super::wishes::{SearchMethod, Wishes};
use crate::Result;
use crate::backend::Backend;
use crate::base::memory::{Budget, OVERHEAD};
use crate::base::progress::{Muted, Progress};
use crate::base::random;
use crate::design::sample::Sample;
use crate::learn::gradual::{Direction, Tutor};
use crate::learn::ridge::reverse::Reversal;
use crate::learn::schedule::Learner;
use crate::learn::side::Side;
use crate::meanings::Space;
use crate::model::Thresholds;

/// The bytes of one meaning's candidates, and of its measures, for each cue of a usual form.
const STEP_BYTES: [usize; 2] = [180, 80];

/// Where words cannot be left out exactly, one in so many is held out to choose the thresholds.
const INNER_FOLDS: usize = 10;

/// With fewer training words than this for each dimension, G may overfit at the usual λ.
const WORDS_A_DIMENSION: usize = 10;
/// What another λ must add to the accuracy.
const RIDGE_GAIN: f64 = 0.02;

/// What all folds and spaces of one sample share.
#[derive(Clone, Copy)]
pub struct Speaker<'a> {
    pub sample: &'a Sample,
    pub spelled: &'a Spelled,
    pub reversal: &'a Reversal<'a>,
    /// Any learner but the ridge.
    pub tutor: Option<&'a Tutor<'a>>,
    pub wishes: Wishes,
    pub seed: u64,
    pub memory: Budget,
    pub backend: &'a dyn Backend,
    pub progress: &'a dyn Progress,
}

impl<'a> Speaker<'a> {
    /// What some tokens say of forms. `leaves_out` says whether words will be left out in turn.
    pub fn train(&self, tokens: &[u32], leaves_out: bool) -> Result<Training<'a>> {
        let inventory = &self.spelled.inventory;
        let spaces = &self.sample.meanings.spaces;
        let size = Space::widest(spaces);
        let grant = |factor: usize, pairs: usize| {
            let steps = inventory.sizes.iter().sum::<f32>() as usize;
            let each = STEP_BYTES[0] + STEP_BYTES[1] * usize::from(self.wishes.measures);
            let trials = MOST_WORDS.min(tokens.len()) * (pairs + 2 * inventory.paths.columns);
            let needs = OVERHEAD
                + self.sample.bytes()
                + inventory.bytes()
                + 2 * factor
                + Reversal::bytes(size, inventory.paths.columns)
                + Producer::bytes(inventory, [size, pairs], leaves_out)
                + trials * size_of::<f32>()
                + steps * each * spaces.len();
            let job = format!("production of {} forms", inventory.entries.len());
            let shrink = "use fewer words, spaces or --threads";
            self.memory.grant(needs, needs, &job, shrink).map(drop)
        };
        let counts = self.spelled.by_entry(tokens, |_| 1.0);
        Training::new(inventory, counts, &self.wishes, grant)
    }

    /// Fits F and G. `ridge` is the λ of an F that is fitted by the ridge, which otherwise follows from G's fit.
    fn fit(
        &self,
        training: &Training<'_>,
        meanings: Side<'_>,
        tokens: &[u32],
        ridge: Option<f64>,
    ) -> Result<Mappings> {
        let Some(tutor) = self.tutor else {
            return self.fit_by_ridge(training, meanings, tokens, ridge);
        };
        let held = training.inventory.bytes() + 2 * training.normal.bytes();
        let (production, record) = tutor.learn(Direction::Production, meanings, tokens, held)?;
        let mut taught = Taught {
            record,
            ridge: None,
            rate: None,
        };
        // A network would take a thousand times as long to score a path.
        let comprehension = if tutor.regime.learner == Learner::Deep {
            let linear = self.fit_by_ridge(training, meanings, tokens, ridge)?;
            taught.ridge = linear.exact.map(|exact| exact.ridge);
            linear.comprehension
        } else {
            let (mut network, record) =
                tutor.learn(Direction::Comprehension, meanings, tokens, held)?;
            taught.rate = Some(record.schedule.rate);
            network.layers.remove(0)
        };
        Ok(Mappings {
            comprehension,
            production,
            exact: None,
            taught: Some(taught),
        })
    }

    fn fit_by_ridge(
        &self,
        training: &Training<'_>,
        meanings: Side<'_>,
        tokens: &[u32],
        ridge: Option<f64>,
    ) -> Result<Mappings> {
        let reverse = self.reversal.fit(meanings, tokens, &Muted(self.progress))?;
        let weight = |token| self.reversal.weight(&reverse, token);
        let weights = self.spelled.by_entry(tokens, weight);
        let ridge = ridge.unwrap_or(reverse.comprehension_ridge);
        Mappings::by_ridge(training, reverse, weights, ridge)
    }

    /// Fits a producer, with its thresholds for held-out words if some are `alike`. For `unseen` ones it
    /// tries a stronger λ for G too, where the usual one may fail. `ridge` is as in [`Self::fit`].
    pub fn prepare<'b>(
        &'b self,
        training: &'b Training<'b>,
        meanings: Side<'_>,
        (tokens, alike): (&[u32], Option<&[u32]>),
        unseen: bool,
        ridge: Option<f64>,
    ) -> Result<(Producer<'b>, Option<Choice>)> {
        let attempt = |reversal: &Reversal<'_>| -> Result<(Producer<'b>, Option<Choice>)> {
            let speaker = Speaker { reversal, ..*self };
            let mappings = speaker.fit(training, meanings, tokens, ridge)?;
            let producer = Producer::new(training, mappings, &self.wishes, self.backend)?;
            let choice = match alike {
                Some(alike) => speaker.choose(&producer, meanings, [tokens, alike], unseen)?,
                None => None,
            };
            Ok((producer, choice))
        };
        let is_small = training.entries.len() < WORDS_A_DIMENSION * meanings.width();
        let is_open = unseen && self.wishes.chooses() && self.tutor.is_none();
        let ways = self.reversal.both_ways();
        let Some([usual, strong]) =
            ways.filter(|_| is_open && (is_small || self.reversal.is_auto()))
        else {
            return attempt(self.reversal);
        };
        let usual = attempt(&usual)?;
        let strong = attempt(&strong)?;
        let accuracy =
            |choice: &Option<Choice>| choice.as_ref().and_then(Choice::accuracy).unwrap_or(0.0);
        let gains = accuracy(&strong.1) > accuracy(&usual.1) + RIDGE_GAIN;
        Ok(if gains { strong } else { usual })
    }

    /// The thresholds for words like those of some tokens among the `training` ones, if they were
    /// `unseen` or else heard before. Neighbours need none.
    pub fn choose(
        &self,
        producer: &Producer<'_>,
        meanings: Side<'_>,
        [training, alike]: [&[u32]; 2],
        unseen: bool,
    ) -> Result<Option<Choice>> {
        if self.wishes.method == SearchMethod::Neighbours {
            return Ok(None);
        } else if self.wishes.threshold.is_some() {
            return Ok(Some(Choice::given(&self.wishes)));
        }
        // A word can be taken out of the ridge's mappings if all its tokens have one meaning.
        let exact = producer.mappings.exact.as_ref();
        let choice = if !unseen || exact.is_some() && matches!(meanings, Side::Held { .. }) {
            self.choose_on(producer, meanings, alike, [unseen; 2])
        } else {
            self.choose_by_refitting(meanings, [training, alike], exact.map(|it| it.ridge))
        };
        choice.map(Some)
    }

    /// The thresholds for unseen words, from a fit without some of those `alike`.
    pub fn choose_by_refitting(
        &self,
        meanings: Side<'_>,
        [training, alike]: [&[u32]; 2],
        ridge: Option<f64>,
    ) -> Result<Choice> {
        let [inner, held_out] = self.hold_out_words(training, alike);
        if inner.is_empty() {
            return Ok(Choice::given(&self.wishes));
        }
        let training = self.train(&inner, false)?;
        let mappings = self.fit(&training, meanings, &inner, ridge)?;
        let producer = Producer::new(&training, mappings, &self.wishes, self.backend)?;
        self.choose_on(&producer, meanings, &held_out, [true, false])
    }

    fn choose_on(
        &self,
        producer: &Producer<'_>,
        meanings: Side<'_>,
        tokens: &[u32],
        [unseen, leaves_out]: [bool; 2],
    ) -> Result<Choice> {
        self.progress.begin("Choosing the threshold", 0)?;
        let id = |token: u32| &self.sample.token(token as usize).id;
        let mut tokens = tokens.to_vec();
        tokens.sort_by_cached_key(|&token| random::key(self.seed, "threshold", id(token)));
        tokens.truncate(MOST_WORDS);
        let asked = Asked {
            meanings,
            forms: &self.spelled.form_of,
            tokens: &tokens,
            left_out: leaves_out.then_some(&self.spelled.entry_of),
        };
        producer.choose(asked, unseen, &self.wishes, self.progress)
    }

    /// Divides the `training` tokens, so that the second part has some of the words of those `alike`.
    fn hold_out_words(&self, training: &[u32], alike: &[u32]) -> [Vec<u32>; 2] {
        let word = |&token: &u32| self.sample.tokens[token as usize].word;
        let name = |&word: &u32| &self.sample.meanings.words[word as usize].word;
        let mut words = Vec::from_iter(alike.iter().map(word));
        words.dedup();
        words.sort_by_cached_key(|word| random::key(self.seed, "threshold", name(word)));
        words.truncate(words.len().div_ceil(INNER_FOLDS).min(MOST_WORDS));
        words.sort_unstable();
        let is_kept = |token: &u32| words.binary_search(&word(token)).is_err();
        let (kept, held_out) = training.iter().copied().partition(is_kept);
        [kept, held_out]
    }
}

impl Producer<'_> {
    /// The output for each token that is asked for.
    pub fn speak(
        &self,
        asked: Asked<'_>,
        thresholds: Option<Thresholds>,
        wishes: &Wishes,
        progress: &dyn Progress,
    ) -> Result<Vec<Output>> {
        let is_alike = |&a: &u32, &b: &u32| {
            asked.meanings.is_shared(a, b) && asked.forms[a as usize] == asked.forms[b as usize]
        };
        let runs = asked.tokens.chunk_by(is_alike);
        let tokens = &Vec::from_iter(runs.clone().map(|run| run[0]));
        progress.begin("Producing", tokens.len() as u64)?;
        let needs = Needs::of(wishes);
        let spoken = self.each(Asked { tokens, ..asked }, needs, progress, |room, word| {
            let found = self.search(room, word, thresholds, wishes);
            let measures = wishes
                .measures
                .then(|| Box::new(self.measure(word, &found)));
            Output::Path(Arc::new(Spoken { found, measures }))
        })?;
        let pairs = spoken.into_iter().zip(runs);
        let outputs = pairs.flat_map(|(output, run)| std::iter::repeat_n(output, run.len()));
        Ok(outputs.collect())
    }
}
