//! The choice of the threshold, and of whether to tolerate weak steps, by the accuracy on some words.
//!
//! A lower threshold admits more of the right paths, and more rivals that may outscore them. Both only
//! grow, so a word is searched only once its own path is admitted, and no more once that is beaten. The
//! words that were right are searched again only if the new ones could make a threshold the best.

use rayon::prelude::*;
use serde::Serialize;

use super::leave_out::Without;
use super::producer::{Asked, Needs, Producer, Word};
use super::synthesis::Workspace;
use super::wishes::{HIGHEST, Wishes, ladder};
use crate::Result;
use crate::base::progress::{Muted, Progress};
use crate::model::Thresholds;

/// The most words that a choice is made on.
pub const MOST_WORDS: usize = 1000;
/// The most tolerated steps that are tried.
const MOST_TRIED: usize = 2;
/// A wider search must raise the accuracy by more than this to be worth its time.
const GAIN: f64 = 0.005;
/// The descent ends after so many thresholds without such a gain.
const PATIENCE: usize = 3;

/// Thresholds that were tried.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Tried {
    /// Which.
    #[serde(flatten)]
    pub thresholds: Thresholds,
    /// The share of the words that came out right.
    pub accuracy: f64,
}

/// The thresholds of one search, and how they were come by.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Choice {
    /// Which.
    #[serde(flatten)]
    pub thresholds: Thresholds,
    /// The training words that they were chosen on. There are none if they were given.
    pub words: usize,
    /// Those that were tried on all these words.
    pub curve: Vec<Tried>,
}

impl Choice {
    /// One that was not made on any words.
    pub(super) fn given(wishes: &Wishes) -> Self {
        Self {
            thresholds: wishes.given(),
            words: 0,
            curve: Vec::new(),
        }
    }

    /// The share of its words that came out right, if it was made on any.
    pub fn accuracy(&self) -> Option<f64> {
        let own = self
            .curve
            .iter()
            .find(|it| it.thresholds == self.thresholds);
        own.map(|tried| tried.accuracy)
    }
}

/// A word that may come out right.
struct Trial {
    meaning: Vec<f32>,
    supports: Vec<f32>,
    path: Vec<u32>,
    /// The supports along that, in ascending order.
    weakest: Vec<f32>,
    without: Option<Without>,
}

/// How a word stands as the threshold falls.
#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// Its path is not admitted yet.
    Waiting,
    Right,
    Lost,
}

impl Producer<'_> {
    /// Chooses by the accuracy on some words that have forms. Only `unseen` ones try tolerance.
    pub fn choose(
        &self,
        asked: Asked<'_>,
        unseen: bool,
        wishes: &Wishes,
        progress: &dyn Progress,
    ) -> Result<Choice> {
        let needs = Needs {
            supports: true,
            overlaps: false,
        };
        let trials = self.each(asked, needs, &Muted(progress), |_, word| self.trial(word))?;
        let trials = Vec::from_iter(trials.into_iter().flatten());
        let words = asked.tokens.len();
        let mut choice = Choice {
            words,
            ..Choice::given(wishes)
        };
        let mut best = f64::NEG_INFINITY;
        let open = 0..=if unseen { MOST_TRIED } else { 0 };
        // Tolerance sets a high bar early, which spares the widest searches without it.
        for tolerated in wishes.tolerated().map_or(open, |given| given..=given).rev() {
            let mut standings = vec![Standing::Waiting; trials.len()];
            let mut idle = 0;
            for threshold in ladder().filter(|&rung| rung <= HIGHEST) {
                let thresholds = wishes.thresholds(threshold, tolerated);
                // Of two that do equally well, the one with fewer weak steps is taken.
                let is_plainer = tolerated < choice.thresholds.max_tolerated;
                let bar = if is_plainer {
                    best.next_down()
                } else {
                    best + GAIN
                };
                let earlier = standings.clone();
                let mut search = |kind: Standing| {
                    let all = standings.par_iter_mut().zip(&earlier).zip(&trials);
                    let meant = all.filter(|((_, earlier), _)| **earlier == kind);
                    meant.try_for_each_init(
                        Workspace::default,
                        |room, ((standing, _), trial)| {
                            *standing = self.standing(room, trial, thresholds, wishes.budget);
                            progress.check()
                        },
                    )?;
                    Ok::<_, crate::Error>(share(&standings, Standing::Right, words))
                };
                let mut accuracy = search(Standing::Waiting)?;
                let has_gained = accuracy > share(&earlier, Standing::Right, words) + GAIN / 2.0;
                if accuracy > bar {
                    accuracy = search(Standing::Right)?;
                    choice.curve.push(Tried {
                        thresholds,
                        accuracy,
                    });
                }
                if accuracy > bar {
                    best = accuracy;
                    choice.thresholds = thresholds;
                }
                let waiting = share(&standings, Standing::Waiting, words);
                // In a large lexicon the first thresholds admit hardly any path.
                idle = if has_gained || waiting > 0.5 {
                    0
                } else {
                    idle + 1
                };
                if idle == PATIENCE || accuracy + waiting <= bar {
                    break;
                }
            }
        }
        Ok(choice)
    }

    fn trial(&self, word: Word<'_>) -> Option<Trial> {
        let path = &word.target?.path;
        let mut weakest = Vec::from_iter(self.supports(word, path));
        weakest.sort_unstable_by(f32::total_cmp);
        self.allows(word, path).then(|| Trial {
            meaning: word.meaning.into(),
            supports: word.supports.into(),
            path: path.clone(),
            weakest,
            without: word.without.cloned(),
        })
    }

    /// How a word stands at some thresholds.
    fn standing(
        &self,
        room: &mut Workspace,
        trial: &Trial,
        thresholds: Thresholds,
        budget: u64,
    ) -> Standing {
        let is_admitted = |threshold: f64| {
            let tolerance = thresholds.tolerance.unwrap_or(threshold).min(threshold);
            let first_free = trial.weakest.get(thresholds.max_tolerated);
            trial.weakest[0] > tolerance as f32
                && first_free.is_none_or(|&it| it > threshold as f32)
        };
        if !is_admitted(0.0) {
            return Standing::Lost;
        } else if !is_admitted(thresholds.threshold) {
            return Standing::Waiting;
        }
        let word = Word {
            meaning: &trial.meaning,
            supports: &trial.supports,
            target: None,
            predicted: &[],
            overlaps: &[],
            without: trial.without.as_ref(),
        };
        let (used, _) = self.admit_within(&mut room.lattice, word, thresholds, budget);
        if is_admitted(used) && self.analysis(word).is_unbeaten(room, budget, &trial.path) {
            Standing::Right
        } else {
            Standing::Lost
        }
    }
}

fn share(standings: &[Standing], kind: Standing, words: usize) -> f64 {
    standings.iter().filter(|&&it| it == kind).count() as f64 / words as f64
}
