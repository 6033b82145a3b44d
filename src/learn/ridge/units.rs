//! The training tokens on which the ridge is chosen, and their scoring.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Judge, Recognised, Tuning, Unit};
use crate::Result;
use crate::backend::Backend;
use crate::base::random;
use crate::design::folds::{NEVER, originals};
use crate::design::sample::{Context, Sample};
use crate::forms::Forms;
use crate::meanings::{Space, THEORIES};
use crate::score::candidates::Candidates;
use crate::score::layout::Layout;
use crate::store::profile::median;

/// The most searches that the folds share. They take them in turn.
pub const MOST_SEARCHES: usize = 5;
/// The most distinct rows that a search scores.
const MOST_ROWS: usize = 2000;
/// The most that are left out together.
const MOST_TOGETHER: usize = 64;
/// The rows from which a matrix's likely ridge is judged.
const TYPICAL_ROWS: usize = 63;

/// How the tokens are split.
#[derive(Clone, Copy)]
pub struct Dealt<'a> {
    /// Each token's fold, where any from `folds` on is never held out.
    pub of: &'a [u32],
    pub folds: usize,
    /// Whether a fold's tokens have something in common, such as their speaker or their word.
    pub grouped: bool,
    /// Whether most held-out tokens have forms that training lacks.
    pub unseen: bool,
}

pub fn tuning<'a>(
    sample: &'a Sample,
    dealt: Dealt<'_>,
    layout: &Layout,
    seed: u64,
    backend: &'a dyn Backend,
) -> Result<Tuning<'a>> {
    let originals = originals(sample);
    // Few tokens cannot spare a large group, and their searches are quick.
    let groups = match originals.len() {
        ..700 => MOST_SEARCHES,
        700..1000 => 4,
        1000..2000 => 3,
        _ => 2,
    };
    let groups = dealt.folds.min(groups);
    let group = |group: usize| {
        let units = units(sample, dealt, &originals, [group, groups], seed);
        let likely = likely_ridge(sample, &units)?;
        Ok((units, likely))
    };
    let judge = |spaces: &[Space]| -> Result<Box<dyn Judge + 'a>> {
        // The theories' spaces have no say, so that λ favours neither.
        let spaces = spaces.iter().zip(layout.deviations());
        let spaces = spaces.filter(|(space, _)| !THEORIES.contains(&space.name.as_str()));
        let search = |(space, columns): (_, &Range<usize>)| {
            Ok((columns.clone(), Candidates::new(backend, space)?))
        };
        Ok(Box::new(Ranker {
            sample,
            backend,
            outputs: layout.outputs(),
            spaces: spaces.map(search).collect::<Result<_>>()?,
        }))
    };
    // Centroids of token vectors must not hold those of a group's own folds.
    let own_judge = |context: &Context, group: usize| {
        let fold = |token: u32| dealt.of[token as usize] as usize;
        let mut spaces = sample.meanings.spaces.clone();
        spaces[context.space] =
            sample.centroids(|token| fold(token) < dealt.folds && fold(token) % groups == group)?;
        judge(&spaces)
    };
    let judges = match &sample.context {
        Some(context) => (0..groups)
            .map(|group| own_judge(context, group))
            .collect::<Result<_>>()?,
        None => vec![judge(&sample.meanings.spaces)?],
    };
    Ok(Tuning {
        groups: (0..groups).map(group).collect::<Result<_>>()?,
        judges,
    })
}

/// Tokens outside one of so many groups of folds, left out as the split would leave them out: copies of a
/// row together, and a word's tokens together if a fold is a speaker or holds whole words.
fn units(
    sample: &Sample,
    dealt: Dealt<'_>,
    originals: &[u32],
    [group, groups]: [usize; 2],
    seed: u64,
) -> Vec<Unit> {
    let fold = |token: usize| {
        Some(dealt.of[token])
            .filter(|&fold| (fold as usize) < dealt.folds)
            .unwrap_or(NEVER)
    };
    let in_other_group =
        |&token: &usize| fold(token) != NEVER && fold(token) as usize % groups != group;
    let mut tokens: Vec<usize> = (0..originals.len()).filter(in_other_group).collect();
    if tokens.is_empty() {
        tokens.extend((0..originals.len()).filter(|&token| fold(token) == NEVER));
    }
    let by_word = dealt.grouped && !matches!(sample.store.forms(), Forms::Ngrams(_));
    let mut together = BTreeMap::<_, BTreeMap<u32, Vec<u32>>>::new();
    for token in tokens {
        let row = (!by_word || fold(token) == NEVER).then_some(originals[token]);
        let unit = together
            .entry((sample.tokens[token].word, fold(token), row))
            .or_default();
        unit.entry(originals[token]).or_default().push(token as u32);
    }
    let mut units = Vec::new();
    for ((_, fold, _), sets) in together {
        let sets = Vec::from_iter(sets.into_values());
        units.extend(sets.chunks(MOST_TOGETHER).map(|sets| Unit {
            fold: fold as usize,
            sets: sets.to_vec(),
        }));
    }
    units.sort_by_cached_key(|unit| {
        random::key(seed, "ridge", &sample.token(unit.sets[0][0] as usize).id)
    });
    let mut rows = 0;
    units.retain(|unit| {
        rows += unit.sets.len();
        rows <= MOST_ROWS
    });
    units
}

/// Where the search starts. For a matrix it is a row's squared length, were all columns usual ones.
fn likely_ridge(sample: &Sample, units: &[Unit]) -> Result<f64> {
    let columns = match sample.store.forms() {
        Forms::Cfbsf { .. } => return Ok(1000.0),
        Forms::Ngrams(_) => return Ok(10.0),
        Forms::Matrix { .. } => sample.store.slot_width(),
    };
    let read = |set: &Vec<u32>| {
        let mut row = vec![0.0; columns];
        sample
            .store
            .read_values(sample.tokens[set[0] as usize].row as usize, &mut row)?;
        Ok(row)
    };
    let rows: Vec<Vec<f64>> = units
        .iter()
        .flat_map(|unit| &unit.sets)
        .take(TYPICAL_ROWS)
        .map(read)
        .collect::<Result<_>>()?;
    let variance = |column: usize| {
        statrs::statistics::Statistics::variance(rows.iter().map(|row| row[column]))
    };
    let variances: Vec<f64> = (0..columns)
        .map(variance)
        .filter(|&variance| variance > 0.0)
        .collect();
    Ok(median(variances.iter().copied()).map_or(1.0, |usual| usual * variances.len() as f64))
}

struct Ranker<'a> {
    sample: &'a Sample,
    backend: &'a dyn Backend,
    outputs: usize,
    /// Each space's columns of Ŝ, and its words.
    spaces: Vec<(Range<usize>, Candidates)>,
}

impl Judge for Ranker<'_> {
    fn judge(&self, sets: &[&[u32]], predicted: &[f32]) -> Result<Recognised> {
        let word = |set: &&[u32]| self.sample.tokens[set[0] as usize].word;
        let words: Vec<u32> = sets.iter().map(word).collect();
        let scored = sets.iter().map(|set| set.len()).sum::<usize>() * self.spaces.len();
        let mut sums = Recognised::default();
        for (columns, candidates) in &self.spaces {
            let rows: Vec<&[f32]> = predicted
                .chunks_exact(self.outputs)
                .map(|row| &row[columns.clone()])
                .collect();
            let found = candidates.rank(
                self.backend,
                &rows.concat(),
                &words,
                &crate::base::progress::Silent,
            )?;
            for (said, set) in found
                .iter()
                .zip(sets)
                .filter(|(said, _)| said.predicted.is_some())
            {
                let share = set.len() as f64 / scored as f64;
                sums.top1 += share * f64::from(said.rank == 1);
                sums.reciprocal_rank += share / f64::from(said.rank);
                sums.correlation += share * f64::from(said.target_correlation.unwrap_or(0.0));
            }
        }
        Ok(sums)
    }
}
