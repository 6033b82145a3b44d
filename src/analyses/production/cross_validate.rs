//! Production from start to end: folds, fits and forms.

use super::inventory::Spelled;
use super::nearest::{self, Picker, Similarity};
use super::outcome::{Output, ProductionFold, SpaceProduction, Tally};
use super::producer::Asked;
use super::speaker::Speaker;
use super::tuning::MOST_WORDS;
use super::wishes::Wishes;
use crate::analyses::recognition::Protocol;
use crate::backend::Backend;
use crate::base::memory::OVERHEAD;
use crate::base::progress::Progress;
use crate::design::Split;
use crate::design::control::Whose;
use crate::design::folds::{Folds, NEVER};
use crate::design::overlap::Overlap;
use crate::design::sample::Sample;
use crate::learn::batch::Batch;
use crate::learn::events::Aim;
use crate::learn::gradual::{Direction, Record, Tutor};
use crate::learn::ridge::reverse::Reversal;
use crate::learn::side::Side;
use crate::meanings::Space;
use crate::{Error, Result};

/// The groups of a leave-one-out, unless half of the tokens are enough to choose on.
const GROUPS: usize = 5;

/// How to produce.
#[derive(Clone, Debug)]
pub struct Procedure {
    /// The split and the learner.
    pub protocol: Protocol,
    pub wishes: Wishes,
    pub similarity: Similarity,
    /// Whether tokens that no fold holds out are listed too.
    pub list_training: bool,
}

/// What became of a sample's meanings.
pub struct Produced {
    pub folds: Folds,
    /// The paths, if the forms are n-grams.
    pub spelled: Option<Spelled>,
    /// How many held-out tokens have the word and the very row of training tokens.
    pub seen: usize,
    pub spaces: Vec<SpaceProduction>,
    /// In each space, the output of each token that is listed.
    pub outputs: Vec<Vec<Option<Output>>>,
}

/// One fold's tokens, in ascending order.
struct Part {
    name: String,
    training: Vec<u32>,
    /// The training tokens that it produces. Each token is produced as one by a single fold.
    rehearsed: Vec<u32>,
    held_out: Vec<u32>,
    /// The training tokens that are most like the held-out ones: those of other folds, if any.
    alike: Vec<u32>,
}

impl Part {
    /// The training tokens that it produces, but for those that chose the epoch of G.
    fn scored_in_training(&self, record: Option<&Record>) -> Vec<u32> {
        let is_learnt = |&token: &u32| record.is_none_or(|record| !record.has_set_aside(token));
        self.rehearsed.iter().copied().filter(is_learnt).collect()
    }
}

/// What is known so far of one space.
struct Ledger {
    /// For training tokens, and for held-out ones.
    tallies: [Tally; 2],
    folds: Vec<ProductionFold>,
    outputs: Vec<Option<Output>>,
}

/// A production under way.
struct Job<'a> {
    sample: &'a Sample,
    procedure: &'a Procedure,
    folds: &'a Folds,
    own: Whose,
    reversal: Reversal<'a>,
    tutor: Option<Tutor<'a>>,
    backend: &'a dyn Backend,
    progress: &'a dyn Progress,
}

/// Fits every fold in every space of the sample, and produces its tokens.
pub fn cross_validate(
    sample: &Sample,
    procedure: &Procedure,
    backend: &dyn Backend,
    progress: &dyn Progress,
) -> Result<Produced> {
    progress.begin("Preparing the folds", 0)?;
    let protocol = &procedure.protocol;
    if protocol.split == Split::None && protocol.test_only {
        let problem = "--test-only leaves nothing to produce, as no token is held out; drop it, or \
                       give --folds or --fold-column";
        return Err(Error::Usage(problem.into()));
    }
    let mut folds = protocol.deal(sample)?;
    let has_copies = folds.sets().1 < sample.tokens.len();
    if protocol.split == Split::LeaveOneOut && sample.context.is_some() && has_copies {
        let problem = "with --token-vectors, --leave-one-out cannot take out a word's identical \
                       forms together; give --hold-out word or --folds instead";
        return Err(Error::Usage(problem.into()));
    }
    let spelled = Spelled::new(sample)?;
    // Paths are scored by a correlation of meanings, and rows by one of forms.
    if spelled.is_some() {
        sample.meanings.check_rankable()?;
    }
    let mut reversal = Reversal::new(sample, &protocol.learning)?;
    let chooses = reversal.chooses() || spelled.is_some() && procedure.wishes.chooses();
    if protocol.split == Split::LeaveOneOut && chooses {
        // Each group's λ and thresholds are chosen on the others, so that no token has a say in its own.
        let is_large = sample.tokens.len() >= 2 * MOST_WORDS;
        folds = folds.by_words(sample, if is_large { 2 } else { GROUPS }, protocol.seed);
    }
    let overlap = Overlap::new(sample, folds.sets().0);
    let aim = Aim::of(&folds.of, &overlap.word);
    reversal.unseen = aim == Aim::NewWords;
    let job = Job {
        own: Whose::own(sample),
        tutor: Tutor::new(sample, &protocol.learning, aim, backend, progress),
        folds: &folds,
        sample,
        procedure,
        reversal,
        backend,
        progress,
    };
    let ledger = |_| Ledger {
        tallies: Default::default(),
        folds: Vec::new(),
        outputs: vec![None; sample.tokens.len()],
    };
    let mut ledgers = Vec::from_iter(sample.meanings.spaces.iter().map(ledger));
    match &spelled {
        Some(spelled) => job.by_paths(spelled, &mut ledgers)?,
        None => job.by_rows(&mut ledgers)?,
    }
    let space = |ledger: Ledger| {
        let [train, test] = ledger.tallies.map(|tally| tally.scores());
        let folds = ledger.folds;
        (SpaceProduction { train, test, folds }, ledger.outputs)
    };
    let (spaces, outputs) = ledgers.into_iter().map(space).unzip();
    let shared = overlap.word.iter().zip(&overlap.form);
    Ok(Produced {
        seen: shared.filter(|&(&word, &form)| word && form).count(),
        folds,
        spelled,
        spaces,
        outputs,
    })
}

impl Job<'_> {
    fn leaves_out(&self) -> bool {
        self.procedure.protocol.split == Split::LeaveOneOut
    }

    /// How a part fits G. Tokens that are left out in turn are fitted, but must not choose λ.
    fn reversal_of<'b>(&'b self, part: &'b Part) -> Reversal<'b> {
        if self.leaves_out() {
            self.reversal.judged_by(&part.alike)
        } else {
            self.reversal.clone()
        }
    }

    /// Each token's meaning in one space.
    fn meanings(&self, space: usize) -> Side<'_> {
        Side::meanings(self.sample, space, &self.own)
    }

    fn parts(&self) -> impl Iterator<Item = Part> {
        let count = self.folds.names.len() as u32;
        let part = move |(fold, name): (u32, &String)| {
            let those = |is_meant: &dyn Fn(u32) -> bool| {
                let tokens = (0..).zip(&self.folds.of);
                Vec::from_iter(
                    tokens
                        .filter(|&(_, &own)| is_meant(own))
                        .map(|(token, _)| token),
                )
            };
            let is_trained = |own| own != fold || self.leaves_out();
            let rehearser = |own| if own == NEVER { 0 } else { (own + 1) % count };
            let rehearses = !self.procedure.protocol.test_only;
            Part {
                name: name.clone(),
                training: those(&is_trained),
                rehearsed: those(&|own| rehearses && is_trained(own) && rehearser(own) == fold),
                held_out: those(&|own| own == fold),
                alike: those(&|own| own != fold && (own != NEVER || count == 1)),
            }
        };
        (0..).zip(&self.folds.names).map(part)
    }

    fn enter(
        &self,
        ledger: &mut Ledger,
        tokens: &[u32],
        outputs: impl IntoIterator<Item = Output>,
        held_out: bool,
    ) {
        let lists_training = self.procedure.list_training;
        for (&token, output) in tokens.iter().zip(outputs) {
            ledger.tallies[usize::from(held_out)].add(&output, self.reversal.share(token));
            let fold = self.folds.of[token as usize];
            let is_listed = lists_training || self.procedure.protocol.split.reports(fold);
            if held_out || fold == NEVER && is_listed {
                ledger.outputs[token as usize] = Some(output);
            }
        }
    }

    fn by_paths(&self, spelled: &Spelled, ledgers: &mut [Ledger]) -> Result<()> {
        let Procedure {
            protocol, wishes, ..
        } = self.procedure;
        let unseen = self.reversal.unseen;
        for part in self.parts() {
            let speaker = Speaker {
                sample: self.sample,
                reversal: &self.reversal_of(&part),
                tutor: self.tutor.as_ref(),
                wishes: *wishes,
                seed: protocol.seed,
                memory: protocol.learning.memory,
                backend: self.backend,
                progress: self.progress,
                spelled,
            };
            self.progress.begin("Solving", 0)?;
            let training = speaker.train(&part.training, unseen || self.leaves_out())?;
            for (space, ledger) in ledgers.iter_mut().enumerate() {
                let meanings = self.meanings(space);
                let alike = (!part.held_out.is_empty()).then_some(&part.alike[..]);
                let tokens = (&part.training[..], alike);
                let (producer, test) =
                    speaker.prepare(&training, meanings, tokens, unseen, None)?;
                let mappings = &producer.mappings;
                let exact = mappings.exact.as_ref();
                let taught = mappings.taught.as_ref();
                let record = taught.map(|it| &it.record);
                let rehearsed = part.scored_in_training(record);
                let mut fold = ProductionFold {
                    ridge: exact.map(|it| it.production.ridge),
                    comprehension_ridge: exact
                        .map(|it| it.ridge)
                        .or(taught.and_then(|it| it.ridge)),
                    comprehension_rate: taught.and_then(|it| it.rate),
                    max_length: Some(training.length),
                    test,
                    ..ProductionFold::new(&part.name, record)
                };
                if !part.rehearsed.is_empty() {
                    // No held-out result rests on this choice, so one serves all folds of a λ.
                    fold.train = match ledger.folds.iter().find(|other| other.ridge == fold.ridge) {
                        Some(first) => first.train.clone(),
                        None => speaker.choose(&producer, meanings, [&part.training; 2], false)?,
                    };
                }
                let turns = [
                    (&rehearsed, &fold.train, false),
                    (&part.held_out, &fold.test, true),
                ];
                for (tokens, choice, held_out) in turns {
                    let asked = Asked {
                        forms: &spelled.form_of,
                        left_out: (held_out && self.leaves_out()).then_some(&spelled.entry_of),
                        meanings,
                        tokens,
                    };
                    let thresholds = choice.as_ref().map(|choice| choice.thresholds);
                    let outputs = producer.speak(asked, thresholds, wishes, self.progress)?;
                    self.enter(ledger, tokens, outputs, held_out);
                }
                ledger.folds.push(fold);
            }
        }
        Ok(())
    }

    fn by_rows(&self, ledgers: &mut [Ledger]) -> Result<()> {
        let sample = self.sample;
        let size = Space::widest(&sample.meanings.spaces);
        let fitting = Reversal::bytes(size, nearest::width(sample));
        let needs = OVERHEAD + sample.bytes() + fitting + Picker::bytes(sample);
        let memory = self.procedure.protocol.learning.memory;
        memory.grant(needs, needs, "production", "use fewer --threads")?;
        let picker = Picker::new(sample, self.procedure.similarity, self.backend)?;
        for part in self.parts() {
            for (space, ledger) in ledgers.iter_mut().enumerate() {
                let meanings = self.meanings(space);
                let fold = match &self.tutor {
                    Some(tutor) => self.rows_by_tutor(tutor, &picker, (&part, meanings), ledger)?,
                    None => self.rows_by_ridge(&picker, (&part, meanings), ledger)?,
                };
                ledger.folds.push(fold);
            }
        }
        Ok(())
    }

    fn rows_by_ridge(
        &self,
        picker: &Picker<'_>,
        (part, meanings): (&Part, Side<'_>),
        ledger: &mut Ledger,
    ) -> Result<ProductionFold> {
        self.progress
            .begin("Fitting G", part.training.len() as u64)?;
        let fit = self
            .reversal_of(part)
            .fit(meanings, &part.training, self.progress)?;
        for (tokens, held_out) in [(&part.rehearsed, false), (&part.held_out, true)] {
            let alone = held_out && self.leaves_out();
            let weights = alone.then(|| self.set_weights(|it| self.reversal.weight(&fit, it)));
            let predict =
                |tokens: &[u32]| picker.by_ridge(&fit, meanings, weights.as_deref(), tokens);
            let picked = picker.pick((tokens, meanings), &predict, alone, self.progress)?;
            self.enter(
                ledger,
                tokens,
                picked.into_iter().map(Output::Word),
                held_out,
            );
        }
        Ok(ProductionFold {
            ridge: Some(fit.ridge),
            ..ProductionFold::new(&part.name, None)
        })
    }

    fn rows_by_tutor(
        &self,
        tutor: &Tutor<'_>,
        picker: &Picker<'_>,
        (part, meanings): (&Part, Side<'_>),
        ledger: &mut Ledger,
    ) -> Result<ProductionFold> {
        let held = Picker::bytes(self.sample);
        let (network, record) =
            tutor.learn(Direction::Production, meanings, &part.training, held)?;
        let predict = |tokens: &[u32]| {
            let predicted = network.predict(&Batch::read(meanings, tokens)?);
            let rows = predicted.chunks_exact(network.outputs());
            let widened = |row: &[f32]| row.iter().copied().map(f64::from).collect();
            Ok(rows.map(widened).collect())
        };
        let rehearsed = part.scored_in_training(Some(&record));
        for (tokens, held_out) in [(&rehearsed, false), (&part.held_out, true)] {
            let picked = picker.pick((tokens, meanings), &predict, false, self.progress)?;
            self.enter(
                ledger,
                tokens,
                picked.into_iter().map(Output::Word),
                held_out,
            );
        }
        Ok(ProductionFold::new(&part.name, Some(&record)))
    }

    /// For each token, the weight of all those that are held out with it.
    fn set_weights(&self, weight: impl Fn(u32) -> f64) -> Vec<f64> {
        let (set_of, sets) = self.folds.sets();
        let mut sums = vec![0.0; sets];
        for (token, &set) in (0..).zip(set_of) {
            sums[set as usize] += weight(token);
        }
        set_of.iter().map(|&set| sums[set as usize]).collect()
    }
}
