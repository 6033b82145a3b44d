//! Ranks and measures for predicted vectors that another program made.

use rayon::prelude::*;

use crate::backend::Backend;
use crate::base::progress::Progress;
use crate::design::control::Whose;
use crate::design::sample::Sample;
use crate::io::npy::Matrix;
use crate::io::{Array, Input};
use crate::score::SpaceOutcome;
use crate::score::board::{Scoreboard, Scoring};
use crate::score::layout::Layout;
use crate::score::ledger::{Coverage, Role};
use crate::score::survey::Wanted;
use crate::tokens::LeftOut;
use crate::{Error, Result};

/// The rows that one thread scores at a time.
const BATCH: usize = 384;
/// Past this many times the vectors' largest value, squares would overflow in single precision.
const LARGEST: f32 = 1e15;
const NO_PREDICTION: &str = "no prediction";

/// What became of the rows of Ŝ.
pub struct Ranked {
    /// The sample's tokens that were scored, in the order of their rows.
    pub tokens: Vec<u32>,
    /// Its others.
    pub unscored: Vec<LeftOut>,
    pub outcome: SpaceOutcome,
}

/// Scores a sample that has one space. `places` has each stored token's row of `predicted`.
pub fn rank(
    predicted: &Input<Array>,
    places: &[usize],
    sample: &Sample,
    seed: u64,
    backend: &dyn Backend,
    progress: &dyn Progress,
) -> Result<Ranked> {
    let spaces = &sample.meanings.spaces;
    let layout = &Layout::new(spaces);
    let width = layout.outputs();
    let mut rows = Rows {
        predicted,
        layout,
        token_of: vec![None; places.last().map_or(0, |last| last + 1)],
    };
    for (index, token) in (0..).zip(&sample.tokens) {
        rows.token_of[places[token.row as usize]] = Some(index);
    }
    // The control permutes among the tokens that are scored, so those must be known first.
    progress.begin("Checking the values", sample.tokens.len() as u64)?;
    let mut tokens = Vec::new();
    let mut unscored = Vec::new();
    rows.read(|batch, values| {
        for (&token, row) in batch.iter().zip(values.chunks_exact(width)) {
            if row.iter().all(|value| value.abs() < LARGEST) {
                tokens.push(token);
            } else {
                let stored = sample.tokens[token as usize].row as usize;
                let detail = "its row has a NaN, or a value that is far too large".into();
                unscored.push(sample.store.listed(stored, NO_PREDICTION.into(), detail));
            }
        }
        progress.step(batch.len() as u64)
    })?;
    if tokens.is_empty() {
        let problem =
            "every token's row has a NaN, or a value that is far too large; mend the model";
        return Err(Error::input(predicted.name(), problem));
    }
    let mut is_scored = vec![false; sample.tokens.len()];
    tokens.iter().for_each(|&it| is_scored[it as usize] = true);
    for token in &mut rows.token_of {
        token.take_if(|&mut it| !is_scored[it as usize]);
    }
    let words = Whose::own(sample).words;
    let mut permuted = words.clone();
    let donors = Whose::permuted(sample, seed).tokens.into_iter();
    let takers = (0..words.len()).filter(|&token| is_scored[token]);
    for (taker, donor) in takers.zip(donors.filter(|&token| is_scored[token as usize])) {
        permuted[taker] = words[donor as usize];
    }
    let scoring = Scoring {
        spaces,
        grammar: sample.meanings.grammar(),
        layout,
        words: [&words, &permuted],
        folds: 1,
        coverage: Coverage::HeldOut,
        centred: false,
        wanted: Wanted {
            measures: true,
            ..Wanted::default()
        },
    };
    let board = Scoreboard::new(backend, scoring)?;
    progress.begin("Scoring", tokens.len() as u64)?;
    let enter = |(tokens, values): (&[u32], &[f32])| {
        for control in [false, true] {
            board.enter(tokens, values, |_| Role {
                control,
                fold: Some(0),
                held_out: true,
            })?;
        }
        progress.step(tokens.len() as u64)
    };
    rows.read(|tokens, values| {
        let batches = tokens.par_chunks(BATCH);
        batches
            .zip(values.par_chunks(BATCH * width))
            .try_for_each(enter)
    })?;
    Ok(Ranked {
        tokens,
        unscored,
        outcome: board.finish().0.swap_remove(0),
    })
}

/// Ŝ, which may be a file that is larger than memory.
struct Rows<'a> {
    predicted: &'a Input<Array>,
    layout: &'a Layout,
    /// Each row's token, if it is wanted.
    token_of: Vec<Option<u32>>,
}

impl Rows<'_> {
    /// Gives `take` some tokens at a time, with their rows as the scoreboard wants them.
    fn read(&self, mut take: impl FnMut(&[u32], &[f32]) -> Result<()>) -> Result<()> {
        let mut matrix = Matrix::of(self.predicted)?;
        let width = self.layout.outputs();
        for block in self
            .token_of
            .chunks(4 * BATCH * rayon::current_num_threads())
        {
            let tokens = Vec::from_iter(block.iter().flatten().copied());
            let mut values = vec![0.0; tokens.len() * width];
            let mut outs = values.chunks_exact_mut(width);
            for token in block {
                let row = matrix.next_row()?;
                if let Some(out) = token.and_then(|_| outs.next()) {
                    self.layout.split(0, row, out, |value| value as f32);
                }
            }
            take(&tokens, &values)?;
        }
        Ok(())
    }
}
