//! The candidates for one meaning, by positional supports or by neighbours.

use super::graph::Exit;
use super::lattice::{Bounds, Lattice};
use super::producer::{Producer, Word};
use super::support::{along, sums};
use super::synthesis::{Analysis, Workspace};
use super::wishes::{Wishes, ladder};
use crate::model::Thresholds;

/// How many candidates are kept.
pub const KEPT: usize = 10;

/// A cue of a path, with its support: the positional one, or with neighbours that in ĉ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub cue: u32,
    pub support: f32,
}

/// A path that was kept.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub steps: Vec<Step>,
    pub tolerated: u32,
    pub score: f32,
}

impl Candidate {
    pub fn path(&self) -> impl ExactSizeIterator<Item = u32> + Clone {
        self.steps.iter().map(|step| step.cue)
    }
}

/// Why the target was not produced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// It has a cue, a transition or a length that the training words do not allow.
    Unseen,
    /// One of its cues had too little support, or was in no neighbour.
    Unsupported,
    /// It was a candidate, and another scored higher.
    Outscored,
}

impl Fault {
    pub const ALL: [Self; 3] = [Self::Unseen, Self::Unsupported, Self::Outscored];

    pub fn name(self) -> &'static str {
        match self {
            Self::Unseen => "unseen",
            Self::Unsupported => "unsupported",
            Self::Outscored => "outscored",
        }
    }
}

/// What a search found.
#[derive(Clone, Debug, Default)]
pub struct Found {
    /// The best, in order.
    pub candidates: Vec<Candidate>,
    /// How many paths there were.
    pub paths: u64,
    /// Whether there would have been more than the budget, so that the search was narrowed.
    pub over_budget: bool,
    /// The threshold that was used in the end.
    pub threshold: Option<f32>,
    /// The target's own path.
    pub target: Vec<Step>,
    /// Its place among the candidates, from 1.
    pub rank: Option<u32>,
    pub fault: Option<Fault>,
    /// Whether the first candidate is no training word's form.
    pub novel: bool,
}

impl Producer<'_> {
    /// Searches by positional supports if there are `thresholds`, and otherwise by neighbours.
    pub fn search(
        &self,
        room: &mut Workspace,
        word: Word<'_>,
        thresholds: Option<Thresholds>,
        wishes: &Wishes,
    ) -> Found {
        let mut found = Found::default();
        let lattice = &mut room.lattice;
        if let Some(asked) = thresholds {
            let (used, paths) = self.admit_within(lattice, word, asked, wishes.budget);
            found.paths = paths;
            found.threshold = Some(used as f32);
            found.over_budget = used != asked.threshold || paths > wishes.budget;
        } else {
            let nearest = self.nearest(word, wishes.neighbours);
            for count in (1..=nearest.len().max(1)).rev() {
                found.paths = self.pool(lattice, word, &nearest[..count.min(nearest.len())]);
                if found.paths <= wishes.budget {
                    break;
                }
                found.over_budget = true;
            }
        }
        let steps = |path: &[u32]| {
            let step = |(&cue, support)| Step { cue, support };
            if thresholds.is_some() {
                Vec::from_iter(path.iter().zip(self.supports(word, path)).map(step))
            } else {
                let supports = along(word.predicted, path).map(|value| value as f32);
                Vec::from_iter(path.iter().zip(supports).map(step))
            }
        };
        let best = self.analysis(word).best(room, wishes.budget, KEPT);
        if best.is_empty() {
            // A path without a score, as for a constant meaning, is no candidate.
            found.paths = 0;
            found.over_budget = false;
        }
        if let Some(target) = word.target {
            found.target = steps(&target.path);
            let place = best.iter().position(|(_, path)| *path == target.path);
            found.rank = place.map(|place| place as u32 + 1);
            found.fault = (found.rank != Some(1)).then(|| {
                if !best.is_empty() && room.lattice.has(&target.path) {
                    Fault::Outscored
                } else if self.allows(word, &target.path) {
                    Fault::Unsupported
                } else {
                    Fault::Unseen
                }
            });
        }
        found.novel = best.first().is_some_and(|(_, path)| {
            let is_own = word.without.is_some() && found.rank == Some(1);
            self.training.paths.get(&path[..]).copied().unwrap_or(0) == u32::from(is_own)
        });
        let is_weak = |step: &&Step| found.threshold.is_some_and(|least| step.support <= least);
        let candidate = |(score, path): (f32, Vec<u32>)| {
            let steps = steps(&path);
            Candidate {
                tolerated: steps.iter().filter(is_weak).count() as u32,
                score: score.clamp(-1.0, 1.0),
                steps,
            }
        };
        found.candidates = best.into_iter().map(candidate).collect();
        found
    }

    /// Whether the training words allow a word's own path at all.
    pub fn allows(&self, word: Word<'_>, path: &[u32]) -> bool {
        (1..=self.length(word)).contains(&path.len())
            && self.training.graph.steps(path).is_some()
            && word.without.is_none_or(|without| without.barred.is_empty())
    }

    /// The positional supports along a path.
    pub fn supports(&self, word: Word<'_>, path: &[u32]) -> impl Iterator<Item = f32> + Clone {
        let steps = path.iter().enumerate();
        steps
            .map(move |(position, &cue)| word.supports[self.training.positions.pair(position, cue)])
    }

    pub fn analysis<'b>(&'b self, word: Word<'b>) -> Analysis<'b> {
        let correction = word.without.map(|without| &without.comprehension);
        self.synthesis.analysis(word.meaning, correction)
    }

    /// Climbs from the thresholds that are `asked` until the lattice is within the budget. Gives the
    /// threshold that it ends at, and the number of paths.
    pub fn admit_within(
        &self,
        lattice: &mut Lattice,
        word: Word<'_>,
        asked: Thresholds,
        budget: u64,
    ) -> (f64, u64) {
        let mut used = (asked.threshold, self.admit(lattice, word, asked));
        for threshold in ladder().rev().filter(|&rung| rung > asked.threshold) {
            if used.1 <= budget {
                break;
            }
            used = (
                threshold,
                self.admit(lattice, word, Thresholds { threshold, ..asked }),
            );
        }
        used
    }

    /// Builds the lattice of the paths that the supports admit, and counts them.
    fn admit(&self, lattice: &mut Lattice, word: Word<'_>, thresholds: Thresholds) -> u64 {
        let training = self.training;
        let threshold = thresholds.threshold as f32;
        let tolerance = thresholds.tolerance.unwrap_or(f64::INFINITY) as f32;
        let barred = word.without.map_or(&[][..], |without| &without.barred);
        let bounds = self.bounds(word, thresholds.max_tolerated);
        lattice.build(bounds, |position, junction, spare, offers| {
            let least = if spare > 0 {
                tolerance.min(threshold)
            } else {
                threshold
            };
            let mut consider = |exit: Exit, pair: usize| {
                let support = word.supports[pair];
                let spare = spare.wrapping_sub(u32::from(support <= threshold));
                let is_barred = barred.contains(&(junction, exit.cue));
                offers.offer(exit, spare, (support > least) & !is_barred);
            };
            if least >= 0.0 {
                for &(exit, pair) in training.attested(position, junction) {
                    consider(exit, pair as usize);
                }
            } else {
                for &exit in training.graph.exits(junction) {
                    consider(exit, training.positions.pair(position, exit.cue));
                }
            }
        })
    }

    /// The most cues in a word's paths.
    fn length(&self, word: Word<'_>) -> usize {
        let left_out = word.without.map(|without| without.entry);
        self.training.length_without(left_out)
    }

    fn bounds(&self, word: Word<'_>, tolerated: usize) -> Bounds {
        Bounds {
            length: self.length(word),
            junctions: self.training.graph.junctions(),
            cues: self.training.inventory.paths.cues(),
            tolerated,
        }
    }

    /// The training entries whose rows of C correlate best with ĉ, the best first.
    fn nearest(&self, word: Word<'_>, count: usize) -> Vec<u32> {
        let training = self.training;
        let own = word.without.map(|without| without.entry);
        let unique = word.without.map_or(0, |without| without.unique_cues);
        let likeness = likeness(word.predicted, training.known - unique);
        let mut best = Vec::<(f32, u32)>::with_capacity(count + 1);
        let mut floor = f32::NEG_INFINITY;
        for &entry in &training.entries {
            let score = likeness(
                word.overlaps[entry as usize],
                training.inventory.sizes[entry as usize],
            );
            if score > floor && Some(entry) != own {
                best.insert(
                    best.partition_point(|other| other.0 >= score),
                    (score, entry),
                );
                best.truncate(count);
                floor = best.get(count - 1).map_or(floor, |last| last.0);
            }
        }
        best.into_iter().map(|(_, entry)| entry).collect()
    }

    /// Builds the lattice of the paths through some entries' cues, and counts them.
    fn pool(&self, lattice: &mut Lattice, word: Word<'_>, entries: &[u32]) -> u64 {
        let training = self.training;
        let mut pooled = vec![false; training.inventory.paths.cues()];
        for &cue in entries
            .iter()
            .flat_map(|&it| &training.inventory.form(it).ones)
        {
            pooled[cue as usize] = true;
        }
        let barred = word.without.map_or(&[][..], |without| &without.barred);
        lattice.build(self.bounds(word, 0), |_, junction, _, offers| {
            for &exit in training.graph.exits(junction) {
                let is_barred = barred.contains(&(junction, exit.cue));
                offers.offer(exit, 0, pooled[exit.cue as usize] & !is_barred);
            }
        })
    }
}

/// From a row's overlap with ĉ and its number of ones, a number that ranks as their correlation
/// over so many `cues`.
pub fn likeness(predicted: &[f32], cues: usize) -> impl Fn(f32, f32) -> f32 + use<> {
    let share = (cues as f32).recip();
    let mean = sums(predicted)[0] as f32 * share;
    move |overlap, ones| (overlap - ones * mean) / (ones - ones * ones * share).sqrt()
}
