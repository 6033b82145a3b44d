//! Which base form goes with each inflected form.
//!
//! A lemma may have a base form for each combination of other features, as a verb has a present for
//! each person and number. A pair's two forms then agree in those features.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::Word;
use super::lexicon::Lexicon;
use crate::Result;
use crate::io::table::{find_column, key, no_such_column};

/// A lemma, and the cells that its forms agree in.
type Slot<'a> = (&'a str, Vec<String>);

fn cell(lexicon: &Lexicon, word: &Word, column: usize) -> String {
    key(&lexicon.columns[column], &word.cells[column]).into()
}

fn slot<'a>(lexicon: &Lexicon, word: &'a Word, columns: &[usize]) -> Slot<'a> {
    (
        &word.lemma,
        columns.iter().map(|&at| cell(lexicon, word, at)).collect(),
    )
}

/// The lexicon's base forms by their place in the paradigm.
pub struct Bases<'a> {
    lexicon: &'a Lexicon,
    agree: Vec<usize>,
    entries: HashMap<Slot<'a>, Vec<usize>>,
}

impl<'a> Bases<'a> {
    /// Pairs agree in the columns `agree` or, if there is none, in those that the lexicon suggests.
    pub fn new(lexicon: &'a Lexicon, agree: &[String]) -> Result<Self> {
        let choices = || lexicon.columns.iter().map(String::as_str);
        let place = |name: &String| {
            find_column(&lexicon.columns, name).ok_or_else(|| no_such_column(name, choices()))
        };
        let mut agree = match agree {
            [] => infer(lexicon),
            named => named.iter().map(place).collect::<Result<_>>()?,
        };
        agree.sort_unstable();
        agree.dedup();
        let mut entries = HashMap::<_, Vec<_>>::new();
        for (at, entry) in lexicon.entries.iter().enumerate() {
            for row in entry
                .readings
                .iter()
                .filter(|row| row.word.value == Some(0))
            {
                entries
                    .entry(slot(lexicon, &row.word, &agree))
                    .or_default()
                    .push(at);
            }
        }
        Ok(Self {
            lexicon,
            agree,
            entries,
        })
    }

    /// The names of the columns in which pairs agree.
    pub fn columns(&self) -> Vec<String> {
        self.agree
            .iter()
            .map(|&at| self.lexicon.columns[at].clone())
            .collect()
    }

    /// The entries, in order, that are base forms of the entry at `inflected`.
    pub fn of(&self, inflected: usize) -> Vec<usize> {
        let rows = self.lexicon.entries[inflected].readings.iter();
        let found = rows.filter_map(|row| {
            self.entries
                .get(&slot(self.lexicon, &row.word, &self.agree))
        });
        let mut found: Vec<usize> = found.flatten().copied().collect();
        found.sort_unstable();
        found.dedup();
        found
    }
}

/// Takes columns one by one while one tells a lemma's base forms apart and yet leaves a base form
/// for most of the inflected forms concerned. A person does; a frequency or a gloss does not. Nor may
/// it unpair more forms elsewhere than it concerns, as a count of syllables would.
fn infer(lexicon: &Lexicon) -> Vec<usize> {
    let rows = lexicon.entries.iter().flat_map(|entry| &entry.readings);
    let words = rows
        .map(|row| &row.word)
        .filter(|word| word.value.is_some());
    let (mut inflected, mut bases): (Vec<&Word>, Vec<&Word>) =
        words.partition(|word| word.is_inflected());
    let all = [bases.clone(), inflected.clone()];
    let paired = |columns: &[usize]| {
        let [bases, inflected] = all
            .each_ref()
            .map(|words| words.iter().map(|word| slot(lexicon, word, columns)));
        let bases: HashSet<Slot<'_>> = bases.collect();
        inflected.filter(|slot| bases.contains(slot)).count()
    };
    let mut chosen = Vec::new();
    while chosen.len() < lexicon.columns.len() {
        let mut rivals = HashMap::<Slot<'_>, Vec<&Word>>::new();
        bases.iter().for_each(|&word| {
            rivals
                .entry(slot(lexicon, word, &chosen))
                .or_default()
                .push(word)
        });
        rivals.retain(|_, words| words.iter().any(|word| word.word != words[0].word));
        bases = rivals.values().flatten().copied().collect();
        inflected.retain(|word| rivals.contains_key(&slot(lexicon, word, &chosen)));
        let merit = |column: usize| {
            let cell = |word: &&Word| cell(lexicon, word, column);
            let cells = rivals
                .iter()
                .map(|(slot, words)| (slot, words.iter().map(cell).collect::<HashSet<_>>()));
            let parted: HashMap<_, _> = cells.filter(|(_, cells)| cells.len() > 1).collect();
            let outcomes = inflected.iter().filter_map(|word| {
                Some(
                    parted
                        .get(&slot(lexicon, word, &chosen))?
                        .contains(&cell(word)),
                )
            });
            let (kept, lost): (Vec<bool>, Vec<bool>) = outcomes.partition(|&kept| kept);
            let merit = (
                Reverse(lost.len()),
                kept.len(),
                Reverse(&lexicon.columns[column]),
            );
            let lost_elsewhere =
                || paired(&chosen) - paired(&[&chosen[..], &[column]].concat()) - lost.len();
            let helps = kept.len() > lost.len() && kept.len() + lost.len() >= lost_elsewhere();
            helps.then_some((merit, column))
        };
        match (0..lexicon.columns.len()).filter_map(merit).max() {
            Some((_, column)) => chosen.push(column),
            None => break,
        }
    }
    chosen
}
