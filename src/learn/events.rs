//! Which tokens a learner is shown, how often, and in what order.

use std::collections::HashSet;

use rand::seq::SliceRandom;

use super::schedule::Schedule;
use crate::base::random;
use crate::design::folds::{NEVER, is_word_list, shuffled};
use crate::design::sample::Sample;
use crate::design::weights::numeric;
use crate::{Error, Result};

/// Which tokens a mapping is meant for. Those that are set aside should be like them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    /// Its own training tokens.
    Own,
    /// Further tokens of its words.
    NewTokens,
    NewWords,
}

impl Aim {
    /// That of folds, for whose tokens it is known whether their word is `heard` in training.
    pub fn of(fold_of: &[u32], heard: &[bool]) -> Self {
        let held_out = fold_of.iter().filter(|&&fold| fold != NEVER).count();
        let heard = heard.iter().filter(|&&heard| heard).count();
        match held_out {
            0 => Self::Own,
            _ if 2 * heard < held_out => Self::NewWords,
            _ => Self::NewTokens,
        }
    }

    /// That of a model that is kept. A word that was set aside from a list would be unknown to it.
    pub fn of_model(sample: &Sample) -> Self {
        if is_word_list(sample) {
            Self::Own
        } else {
            Self::NewTokens
        }
    }
}

pub struct Events {
    /// Each token's place in the order of presentation.
    places: Vec<u32>,
    /// Its place in the order in which tokens are set aside.
    lots: Vec<u32>,
    /// Its word, if a word should keep a token when others are set aside.
    words: Option<Vec<u32>>,
    /// How often it occurs in a pass, unless that is once.
    frequencies: Option<Vec<u32>>,
    seed: u64,
}

impl Events {
    pub fn new(sample: &Sample, schedule: &Schedule, aim: Aim, seed: u64) -> Result<Self> {
        let order = match &schedule.order {
            Some(column) => given_order(sample, column)?,
            None => shuffled(sample, seed, "events"),
        };
        let frequencies = |column: &String| {
            let whole = |f: f64| f.fract() == 0.0 && (0.0..=f64::from(u32::MAX)).contains(&f);
            let fault = "is no count of events; write a whole number of at least 0";
            let counts = numeric(sample, column, whole, fault)?;
            Ok(counts.into_iter().map(|count| count as u32).collect())
        };
        let mut lots = Vec::new();
        if schedule.set_aside > 0.0 {
            lots = shuffled(sample, seed, "set aside");
        }
        if aim == Aim::NewWords {
            lots.sort_by_cached_key(|&token| {
                random::key(seed, "set aside", &sample.word(token as usize).word)
            });
        }
        let words = || sample.tokens.iter().map(|token| token.word).collect();
        Ok(Self {
            words: (aim == Aim::NewTokens).then(words),
            places: places(order),
            lots: places(lots),
            frequencies: schedule.frequency.as_ref().map(frequencies).transpose()?,
            seed,
        })
    }

    /// The tokens that are learnt, and a `share` that is set aside. Some are always learnt.
    pub fn divide(&self, tokens: &[u32], share: f64) -> [Vec<u32>; 2] {
        let mut learnt = tokens.to_vec();
        let count = (share * tokens.len() as f64).ceil() as usize;
        let count = count.min(tokens.len().saturating_sub(1));
        if count > 0 {
            learnt.sort_unstable_by_key(|&token| self.lots[token as usize]);
            if let Some(words) = &self.words {
                let mut kept = HashSet::new();
                let is_first = |&token: &u32| kept.insert(words[token as usize]);
                let (firsts, others): (Vec<u32>, Vec<u32>) = learnt.into_iter().partition(is_first);
                learnt = [firsts, others].concat();
            }
        }
        let set_aside = learnt.split_off(tokens.len() - count);
        [learnt, set_aside]
    }

    fn frequency(&self, token: u32) -> u32 {
        self.frequencies
            .as_ref()
            .map_or(1, |all| all[token as usize])
    }

    /// The events in one pass over some tokens.
    pub fn count(&self, tokens: &[u32]) -> u64 {
        tokens
            .iter()
            .map(|&token| u64::from(self.frequency(token)))
            .sum()
    }

    /// The most memory that a list takes.
    pub fn bytes(&self) -> usize {
        let all = Vec::from_iter(0..self.places.len() as u32);
        (self.count(&all) as usize + 3 * all.len()).saturating_mul(size_of::<u32>())
    }

    /// One pass over some tokens.
    pub fn list(&self, tokens: &[u32]) -> Result<Vec<u32>> {
        let mut tokens = tokens.to_vec();
        tokens.sort_unstable_by_key(|&token| self.places[token as usize]);
        let mut events = Vec::with_capacity(self.count(&tokens) as usize);
        for token in tokens {
            events.extend(std::iter::repeat_n(token, self.frequency(token) as usize));
        }
        if events.is_empty() {
            let problem = "no training token has a frequency above 0; give --weight another column";
            return Err(Error::Unusable(problem.into()));
        }
        if self.frequencies.is_some() {
            events.shuffle(&mut random::stream(self.seed, "events", ""));
        }
        Ok(events)
    }
}

/// By the numbers in a column. Equal ones keep the order of the store.
fn given_order(sample: &Sample, column: &str) -> Result<Vec<u32>> {
    let numbers = numeric(sample, column, |_| true, "is no number")?;
    let mut order = Vec::from_iter(0..numbers.len() as u32);
    let number = |token: u32| numbers[token as usize];
    let row = |token: u32| sample.tokens[token as usize].row;
    order.sort_unstable_by(|&a, &b| number(a).total_cmp(&number(b)).then(row(a).cmp(&row(b))));
    Ok(order)
}

fn places(order: Vec<u32>) -> Vec<u32> {
    let mut places = vec![0; order.len()];
    for (place, token) in (0..).zip(order) {
        places[token as usize] = place;
    }
    places
}
