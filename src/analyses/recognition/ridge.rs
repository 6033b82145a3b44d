//! Cross-validation of the ridge, which fits all folds from one pass over the rows.

use std::collections::HashSet;
use std::sync::mpsc::sync_channel;
use std::time::Instant;

use super::effort::{Effort, Solver, Stages};
use super::outcome::CrossValidation;
use super::protocol::Protocol;
use super::round::{CONTROL_TOKENS, Round};
use crate::backend::Refits;
use crate::base::progress::{Muted, Progress};
use crate::design::Split;
use crate::design::control::Whose;
use crate::design::overlap::Overlap;
use crate::learn::ridge::job::{Allowed, Job};
use crate::learn::ridge::likeness::Queries;
use crate::learn::ridge::scoring::{Scorer, Uploaded};
use crate::learn::ridge::units::Dealt;
use crate::learn::ridge::{Fitter, Method, Plan, Rows};
use crate::score::SpaceOutcome;
use crate::score::board::Scoreboard;
use crate::score::ledger::Coverage;
use crate::{Error, Result};

/// With more folds than this, one fit to all tokens may give the training scores of them all.
const MOST_TRAINED_FOLDS: usize = 100;

pub fn cross_validate(round: Round<'_>) -> Result<(CrossValidation, Effort)> {
    let allowed = match round.options.split {
        Split::LeaveOneOut => Allowed::Downdate,
        // Each fold has its own candidates.
        _ if round.sample.context.is_some() => Allowed::Refit,
        _ if round.options.test_only || round.folds() > MOST_TRAINED_FOLDS => Allowed::Either,
        _ => Allowed::Refit,
    };
    let mut method = Method::Refit;
    match attempt(round, allowed, &mut method) {
        // Refitting may need less memory, and it loses fewer digits on nearly collinear forms.
        Err(Error::Unusable(_)) if allowed == Allowed::Either && method != Method::Refit => {
            attempt(round, Allowed::Refit, &mut method)
        }
        outcome => outcome,
    }
}

/// Sets `method` to the one that it chooses among those `allowed`.
fn attempt(
    round: Round<'_>,
    allowed: Allowed,
    method: &mut Method,
) -> Result<(CrossValidation, Effort)> {
    let Round {
        sample,
        options,
        dealt,
        progress,
        ..
    } = round;
    let start = Instant::now();
    let coverage = options.coverage()?;
    let words = sample.meanings.words.len();
    let folds = round.folds();
    let (set_of, sets) = dealt.sets();
    let control_tokens = || round.drawn().into_iter().take(CONTROL_TOKENS);
    let mut parts = set_of.to_vec();
    if let Coverage::Training { control } = coverage {
        control_tokens().for_each(|token| parts[token as usize] = control as u32);
    }
    let overlap = Overlap::new(sample, set_of);
    let parts = Dealt {
        of: &parts,
        folds: sets,
        grouped: options.split.is_grouped(),
        unseen: overlap.is_mostly_unseen(set_of),
    };
    let job = Job::new(
        sample,
        &options.learning,
        parts,
        allowed,
        options.seed,
        round.backend,
        progress,
    )?;
    *method = job.method;
    let queries = options
        .theories
        .then(|| Queries::new(sample, set_of, job.rows.width(), options.seed));
    let queries = queries.unwrap_or_default();
    let plan = job.plan(round.result_bytes() + queries.bytes(words, job.rows.width()))?;
    let permuted = Whose::permuted(sample, options.seed);
    let mut board = round.open(&job.layout, [&job.own, &permuted])?;
    let mut fitter = job.fitter(plan, round.controlled.then_some(&permuted), &queries.all);
    let prepare = start.elapsed().as_secs_f64();

    let mut screened = 0;
    let score = if sample.context.is_some() {
        score_fold_by_fold(round, &mut fitter, &job.rows, &mut board, plan)?
    } else {
        let scorer = Scorer::new(&job.rows, &board);
        let seconds = if job.method != Method::Refit {
            let controlled = match options.split {
                Split::LeaveOneOut => control_tokens()
                    .map(|token| set_of[token as usize])
                    .collect(),
                _ => HashSet::from([0]),
            };
            let take = |held_out| scorer.score_held_out(&held_out, &dealt.of);
            let whole = fitter.downdate(&controlled, progress, take)?;
            timed(|| scorer.score(&scorer.upload(whole)?, plan.workers, progress))?
        } else if job.rows.all_resident() && fitter.device().is_none() {
            score_while_fitting(&mut fitter, &scorer, plan, progress)?
        } else {
            score_in_groups(&mut fitter, &scorer, plan, folds, progress)?
        };
        screened = scorer.screened.into_inner();
        seconds
    };
    let mut outcome = round.close(board, overlap);
    outcome.ridges = (0..sets.min(folds.max(job.searches())))
        .map(|set| fitter.ridge(set))
        .collect();
    outcome.shares_training = job.method != Method::Refit && coverage == Coverage::All;
    if outcome.shares_training {
        outcome
            .spaces
            .iter_mut()
            .for_each(SpaceOutcome::share_training);
    }
    let weighing = Instant::now();
    if !queries.all.is_empty() {
        let weights = fitter.influence.weights(progress)?;
        outcome.likeness = Some(queries.answer(&weights, &job.own.words));
    }
    let effort = Effort {
        screened,
        solver: Solver {
            columns: job.rows.width(),
            method: job.method.name(),
            solved_on_gpu: fitter.solved_on_device,
            precision: fitter.precision,
            rounding_error: fitter.rounding_error,
        },
        seconds: Stages {
            prepare,
            statistics: (fitter.summing + weighing.elapsed()).as_secs_f64(),
            solve: fitter.solving.as_secs_f64(),
            score,
        },
        operations: operations(&job.rows, words, job.layout.outputs(), folds, options),
    };
    Ok((outcome, effort))
}

/// With the rows on the device, a pass costs no upload, so each fold is scored there while the
/// host solves the next. Returns the seconds of scoring.
fn score_while_fitting(
    fitter: &mut Fitter<'_>,
    scorer: &Scorer<'_>,
    plan: Plan,
    progress: &dyn Progress,
) -> Result<f64> {
    let (send, receive) = sync_channel::<Vec<Uploaded>>(1);
    std::thread::scope(|scope| {
        let scoring = scope.spawn(move || {
            receive
                .iter()
                .map(|models| timed(|| scorer.score(&models, plan.workers, &Muted(progress))))
                .sum::<Result<f64>>()
        });
        let stopped = |_| Error::Device("scoring has stopped".into());
        let fitted = fitter.refit(progress, move |mapping| {
            send.send(scorer.upload(mapping)?).map_err(stopped)
        });
        let seconds = scoring
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        fitted.map(|()| seconds)
    })
}

/// Otherwise each pass serves as many folds as memory allows. Returns the seconds of scoring.
fn score_in_groups(
    fitter: &mut Fitter<'_>,
    scorer: &Scorer<'_>,
    plan: Plan,
    folds: usize,
    progress: &dyn Progress,
) -> Result<f64> {
    let group = folds.div_ceil(folds.div_ceil(plan.mappings.min(Refits::MOST)));
    let mut models = Vec::new();
    let mut seconds = 0.0;
    let mut done = 0;
    fitter.refit(progress, |mapping| {
        done += 1;
        models.extend(scorer.upload(mapping)?);
        if done % group == 0 || done == folds {
            seconds +=
                timed(|| scorer.score(&std::mem::take(&mut models), plan.workers, progress))?;
            if done < folds {
                progress.begin("Solving", (folds - done) as u64)?;
            }
        }
        Ok(())
    })?;
    Ok(seconds)
}

/// With token vectors, each fold is scored against its own centroids. Returns the seconds of scoring.
fn score_fold_by_fold(
    round: Round<'_>,
    fitter: &mut Fitter<'_>,
    rows: &Rows<'_>,
    board: &mut Scoreboard<'_>,
    plan: Plan,
) -> Result<f64> {
    let mut seconds = 0.0;
    fitter.refit(round.progress, |mapping| {
        seconds += timed(|| {
            round.enter_fold(mapping.fold.unwrap_or(0), board)?;
            let scorer = Scorer::new(rows, board);
            scorer.score(
                &scorer.upload(mapping)?,
                plan.workers,
                &Muted(round.progress),
            )
        })?;
        Ok(())
    })?;
    Ok(seconds)
}

fn timed(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work().map(|()| start.elapsed().as_secs_f64())
}

fn operations(
    rows: &Rows<'_>,
    words: usize,
    outputs: usize,
    folds: usize,
    options: &Protocol,
) -> Stages {
    let width = rows.width() as f64;
    let outputs = outputs as f64;
    let folds = folds as f64;
    // The control is one more solve, and one more mapping to score.
    let solve = folds * width.powi(3) / 3.0 + (folds + 1.0) * 2.0 * width * width * outputs;
    let mut stages = Stages {
        solve,
        ..Stages::default()
    };
    for batch in rows.batches() {
        let tokens = batch.tokens.len() as f64;
        let width = batch.width as f64;
        let mappings = if options.test_only {
            1.0 + f64::from(batch.fold == 0)
        } else {
            folds + 1.0
        };
        stages.statistics += tokens * width * width;
        stages.score += mappings * tokens * 2.0 * outputs * (width + words as f64);
    }
    stages
}
