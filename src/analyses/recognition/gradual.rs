//! Cross-validation of the learners that learn step by step. Each fold is learnt afresh.

use std::time::Instant;

use rayon::prelude::*;

use super::effort::{Effort, Solver, Stages};
use super::outcome::{CrossValidation, Fitted};
use super::round::{CONTROL_TOKENS, Round};
use crate::Result;
use crate::backend::Backend;
use crate::base::memory::OVERHEAD;
use crate::base::progress::{Muted, Progress};
use crate::design::control::Whose;
use crate::design::overlap::Overlap;
use crate::design::sample::Sample;
use crate::learn::batch::Batch;
use crate::learn::events::Aim;
use crate::learn::gradual::{Direction, Learnt, Lesson, PREDICTED_AT_ONCE, Teacher, Watcher};
use crate::learn::ridge::Precision;
use crate::learn::schedule::History;
use crate::learn::side::Side;
use crate::score::board::Scoreboard;
use crate::score::layout::Layout;
use crate::score::ledger::{Coverage, Role};

/// A learning curve's accuracy is that of so many training tokens, and so many held-out ones.
pub const WATCHED_TOKENS: usize = 500;

/// One fold, or the first again as the control.
#[derive(Clone, Copy)]
struct Fit {
    fold: usize,
    control: bool,
}

/// What the fits share.
struct Course<'a> {
    sample: &'a Sample,
    teacher: Teacher<'a>,
    fold_of: &'a [u32],
    /// Whose meaning each token has, and whose in the control.
    whose: &'a [Whose; 2],
    /// The tokens in a keyed order, from which samples are taken.
    drawn: Vec<u32>,
    levels: Vec<f32>,
    board: Scoreboard<'a>,
    backend: &'a dyn Backend,
    progress: &'a dyn Progress,
}

pub fn cross_validate(round: Round<'_>) -> Result<(CrossValidation, Effort)> {
    let Round {
        sample,
        options,
        dealt,
        backend,
        progress,
        ..
    } = round;
    let start = Instant::now();
    let regime = &options.learning;
    let spaces = &sample.meanings.spaces;
    let layout = Layout::new(spaces);
    let rows = Vec::from_iter(sample.tokens.iter().map(|token| token.row));
    let whose = [Whose::own(sample), Whose::permuted(sample, options.seed)];
    let forms = Side::stored(&sample.store, &rows);
    let overlap = Overlap::new(sample, &dealt.of);
    let aim = Aim::of(&dealt.of, &overlap.word);
    let teacher = Teacher::new(
        sample,
        (Direction::Comprehension, forms),
        regime,
        aim,
        progress,
    )?;
    let candidates = 2 * sample.meanings.bytes();

    let held = OVERHEAD + sample.bytes() + candidates + round.result_bytes();
    let outputs = spaces.iter().map(|space| space.dimensions);
    let at_once = teacher.at_once(outputs, held, regime.memory, backend)?;
    let mut course = Course {
        sample,
        teacher,
        fold_of: &dealt.of,
        whose: &whose,
        drawn: round.drawn(),
        levels: layout.levels(),
        board: round.open(&layout, whose.each_ref())?,
        backend,
        progress,
    };
    let mut seconds = Stages {
        prepare: start.elapsed().as_secs_f64(),
        ..Stages::default()
    };

    let fit = |fold| Fit {
        fold,
        control: false,
    };
    let mut fits = Vec::from_iter((0..round.folds()).map(fit));
    if round.controlled {
        // Right after the first fold, it has the same candidates.
        fits.insert(
            1,
            Fit {
                fold: 0,
                control: true,
            },
        );
    }
    let work = |fit: &Fit| course.teacher.work(&course.training(fit.fold)) * spaces.len() as u64;
    progress.begin("Learning", fits.iter().map(work).sum())?;
    // The first fold is watched while it learns.
    round.enter_fold(0, &mut course.board)?;
    let mut histories = Vec::new();
    for fits in fits.chunks(at_once) {
        let start = Instant::now();
        let alone = fits.len() == 1;
        let learnt = fits.par_iter().map(|&fit| course.fit(fit, alone));
        // A lone fit too must run inside the pool, or each step would wait for it to wake.
        let learnt: Vec<_> = rayon::scope(|_| learnt.collect::<Result<_>>())?;
        seconds.solve += start.elapsed().as_secs_f64();
        let start = Instant::now();
        for (&fit, (mappings, history)) in fits.iter().zip(learnt) {
            if fit.fold > 0 {
                round.enter_fold(fit.fold, &mut course.board)?;
            }
            course.score(fit, &mappings)?;
            histories.extend((!fit.control).then_some(history));
        }
        seconds.score += start.elapsed().as_secs_f64();
    }

    let outcome = CrossValidation {
        gradual: Some(Fitted {
            schedule: course.teacher.schedule,
            histories,
        }),
        ..round.close(course.board, overlap)
    };
    let effort = Effort {
        solver: Solver {
            columns: forms.width(),
            method: "updates",
            solved_on_gpu: 0,
            precision: Precision::F32,
            rounding_error: f64::NAN,
        },
        screened: 0,
        seconds,
        operations: Stages::default(),
    };
    Ok((outcome, effort))
}

impl Course<'_> {
    fn is_held_out(&self, token: u32, fold: usize) -> bool {
        self.fold_of[token as usize] as usize == fold
    }

    fn training(&self, fold: usize) -> Vec<u32> {
        let tokens = 0..self.fold_of.len() as u32;
        tokens
            .filter(|&token| !self.is_held_out(token, fold))
            .collect()
    }

    /// In the keyed order, the tokens that a fold learns and those that it holds out. Those that
    /// choose its epoch are in neither.
    fn scored(&self, fold: usize) -> [Vec<u32>; 2] {
        let [_, mut set_aside] = self.teacher.divide(&self.training(fold));
        set_aside.sort_unstable();
        let scored = self
            .drawn
            .iter()
            .filter(|token| set_aside.binary_search(token).is_err());
        let (train, test) = scored.partition(|&&token| !self.is_held_out(token, fold));
        [train, test]
    }

    /// Each token's target in one space.
    fn targets(&self, fit: Fit, space: usize) -> Side<'_> {
        Side::meanings(self.sample, space, &self.whose[usize::from(fit.control)])
    }

    /// A mapping for each space, and how they were learnt.
    fn fit(&self, fit: Fit, alone: bool) -> Result<(Vec<Learnt>, Vec<History>)> {
        let tokens = self.training(fit.fold);
        let watched = (fit.fold == 0 && !fit.control).then(|| self.scored(0));
        let learn = |space: usize| {
            let watcher = watched.as_ref().map(|[train, test]| {
                move |learnt: &Learnt| {
                    Ok([
                        self.top1(learnt, space, train)?,
                        self.top1(learnt, space, test)?,
                    ])
                }
            });
            let lesson = Lesson {
                to: self.targets(fit, space),
                tokens: &tokens,
                watcher: watcher.as_ref().map(|watcher| watcher as Watcher<'_>),
                alone,
            };
            self.teacher.fit(lesson, self.backend, self.progress)
        };
        (0..self.levels.len()).map(learn).collect()
    }

    /// A mapping's accuracy on the first of some tokens, if there are any.
    fn top1(&self, learnt: &Learnt, space: usize, tokens: &[u32]) -> Result<Option<f64>> {
        let tokens = &tokens[..tokens.len().min(WATCHED_TOKENS)];
        if tokens.is_empty() {
            return Ok(None);
        }
        let layout = self.board.layout;
        let search = &self.board.given[space];
        let mut rows = vec![0.0; tokens.len() * layout.outputs()];
        learnt.predict_into(
            &Batch::read(self.teacher.from, tokens)?,
            layout,
            (space, 0.0),
            &mut rows,
        );
        let rows = rows.chunks_exact(layout.outputs());
        let predicted = Vec::from_iter(rows.map(|row| &row[search.columns.clone()])).concat();
        let words = Vec::from_iter(
            tokens
                .iter()
                .map(|&token| self.whose[0].words[token as usize]),
        );
        let said =
            search
                .candidates
                .rank(self.backend, &predicted, &words, &Muted(self.progress))?;
        let hits: u32 = said.iter().map(|said| said.hits()[0]).sum();
        Ok(Some(f64::from(hits) / tokens.len() as f64))
    }

    fn score(&self, fit: Fit, mappings: &[Learnt]) -> Result<()> {
        let [mut train, test] = self.scored(fit.fold);
        match self.board.ledger.coverage {
            Coverage::HeldOut => train.clear(),
            Coverage::Training { .. } if fit.control => train.truncate(CONTROL_TOKENS),
            _ => {}
        }
        let layout = self.board.layout;
        for (mut tokens, held_out) in [(train, false), (test, true)] {
            // A batch is as wide as its longest row.
            tokens.sort_by_key(|&token| self.sample.token(token as usize).chunks);
            let role = Role {
                control: fit.control,
                fold: Some(fit.fold),
                held_out,
            };
            tokens
                .par_chunks(PREDICTED_AT_ONCE)
                .try_for_each(|tokens| {
                    self.progress.check()?;
                    let batch = Batch::read(self.teacher.from, tokens)?;
                    let mut predicted = vec![0.0; tokens.len() * layout.outputs()];
                    for (learnt, space) in
                        mappings.iter().zip(self.levels.iter().copied().enumerate())
                    {
                        learnt.predict_into(&batch, layout, space, &mut predicted);
                    }
                    self.board.enter(tokens, &predicted, |_| role)
                })?;
        }
        Ok(())
    }
}
