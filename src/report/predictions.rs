//! The tables with a row for each token and space.

use rayon::prelude::*;

use crate::analyses::production::outcome::Output;
use crate::analyses::production::support::Support;
use crate::analyses::recognition::CrossValidation;
use crate::design::sample::Sample;
use crate::io::table::find_column;
use crate::io::{Field, Records, append};
use crate::model::{Answers, Model};
use crate::score::{Measures, TOP};
use crate::store::Store;
use crate::tokens::{PLACE_COLUMNS, USER, free_name};

/// The predictions of a cross-validation, for the tokens that it reports.
pub fn held_out<'a>(sample: &'a Sample, outcome: &'a CrossValidation) -> Records<'a> {
    let mut header = vec![
        "token",
        "space",
        "fold",
        "word",
        "predicted",
        "rank",
        "target_correlation",
    ];
    header.extend(outcome.context.as_ref().map(|_| "token_correlation"));
    if !outcome.spaces[0].measures.is_empty() {
        header.extend(Measures::NAMES);
    }
    header.extend(sample.names_differ().then_some("spelling"));
    let name = |word: u32| &sample.meanings.words[word as usize].word;
    let tokens = (0..sample.tokens.len()).filter(|&token| outcome.reports(token));
    let rows = ByToken::of_sample(sample, tokens, outcome.spaces.len());
    rows.with_columns(header, move |index, space, row| {
        let token = sample.token(index);
        let is_context = space + 1 == outcome.spaces.len();
        let space = &outcome.spaces[space];
        let said = space.held_out[index];
        // A token that no fold held out gets 0.
        let fold = outcome.fold_of[index].wrapping_add(1);
        append!(
            row,
            &token.id,
            &space.name,
            fold,
            name(sample.tokens[index].word)
        );
        append!(
            row,
            said.predicted.map(name),
            said.rank,
            said.target_correlation
        );
        row.extend(
            outcome
                .context
                .as_ref()
                .map(|context| Field::from(is_context.then(|| context.correlations[index]))),
        );
        row.extend(
            space
                .measures
                .get(index)
                .into_iter()
                .flat_map(Measures::fields),
        );
        row.extend(sample.names_differ().then(|| Field::from(&token.word)));
    })
}

/// A model's answers. With the `outputs` of production they have the measures of ĉ too.
pub fn answers<'a>(
    model: &'a Model,
    store: &'a Store,
    answers: &'a Answers,
    outputs: Option<&'a [Vec<Option<Output>>]>,
) -> Records<'a> {
    let own = [
        "token",
        "space",
        "word",
        "predicted",
        "rank",
        "target_correlation",
    ];
    let mut header: Vec<String> = own
        .into_iter()
        .chain(Measures::NAMES)
        .map(Into::into)
        .collect();
    header.extend(outputs.iter().flat_map(|_| Support::NAMES.map(Into::into)));
    header.extend((1..=TOP).flat_map(|n| [format!("top_{n}"), format!("correlation_{n}")]));
    let spelled = model.about.vocabulary.names_differ();
    header.extend(spelled.then(|| "spelling".into()));
    let name = |word: u32| &model.about.vocabulary.words[word as usize];
    let rows = ByToken::of_store(store, &answers.rows, answers.spaces.len());
    rows.with_columns(header, move |index, space, row| {
        let token = &store.tokens()[answers.rows[index] as usize];
        let target = answers.targets[index];
        let spoken = outputs.and_then(|outputs| outputs[space][index].as_ref()?.spoken());
        let measures = spoken.and_then(|spoken| spoken.measures.as_ref());
        let space = &answers.spaces[space];
        let said = space.predictions[index];
        append!(
            row,
            &token.id,
            &space.name,
            target.map_or(&token.word, name),
            said.predicted.map(name)
        );
        append!(
            row,
            target.map(|_| said.rank),
            target.and(said.target_correlation)
        );
        row.extend(space.measures[index].fields());
        row.extend(measures.into_iter().flat_map(|it| it.support.fields()));
        let mut best = space.best(index);
        for _ in 0..TOP {
            let (word, correlation) = best.next().unzip();
            append!(row, word.map(name), correlation);
        }
        row.extend(spelled.then(|| Field::from(&token.word)));
    })
}

/// The rows of a table, which has one for each token and space.
pub struct ByToken<'a> {
    store: &'a Store,
    /// What has the lexicon's columns.
    sample: Option<&'a Sample>,
    /// Each token's index, and its row in the store.
    tokens: Vec<(usize, usize)>,
    spaces: usize,
}

impl<'a> ByToken<'a> {
    pub fn of_sample(
        sample: &'a Sample,
        tokens: impl Iterator<Item = usize>,
        spaces: usize,
    ) -> Self {
        Self {
            store: &sample.store,
            sample: Some(sample),
            tokens: tokens
                .map(|token| (token, sample.tokens[token].row as usize))
                .collect(),
            spaces,
        }
    }

    pub fn of_store(store: &'a Store, rows: &[u32], spaces: usize) -> Self {
        Self {
            store,
            sample: None,
            tokens: rows.iter().map(|&row| row as usize).enumerate().collect(),
            spaces,
        }
    }

    /// The table with the columns `header`, which `fill` makes from a token's index and a space, and
    /// then the user's columns, the lexicon's, and the token's length.
    pub fn with_columns(
        self,
        header: impl IntoIterator<Item = impl Into<String>>,
        fill: impl Fn(usize, usize, &mut Vec<Field<'a>>) + Sync + 'a,
    ) -> Records<'a> {
        let Self {
            store,
            sample,
            tokens,
            spaces,
        } = self;
        let mut header: Vec<String> = header.into_iter().map(Into::into).collect();
        let own = header.len();
        let columns = store.columns();
        let is_users = |&column: &usize| !PLACE_COLUMNS.contains(&columns[column].as_str());
        let users: Vec<usize> = (0..columns.len()).filter(is_users).collect();
        for &column in &users {
            let given = &columns[column];
            let is_taken = |name: &str| {
                let is_in = |names: &[String]| names.iter().any(|other| other == name);
                is_in(&header) || name != given && is_in(columns)
            };
            header.push(free_name(given, USER, is_taken));
        }
        let lexical = sample.map(filled_columns).unwrap_or_default();
        lexical
            .iter()
            .for_each(|(_, name)| give_way(&mut header, name, "lexicon_"));
        let copied = own..header.len();
        let timed = store.column("end").is_some();
        let lengths = &["duration", "chunks"][usize::from(!timed)..];
        lengths
            .iter()
            .for_each(|name| give_way(&mut header, name, "token_"));
        // In the store's order, the cells are read as they lie in memory.
        let rows = (0..store.tokens().len() * usize::from(timed)).into_par_iter();
        let durations: Vec<_> = rows.map(|row| store.duration(row)).collect();
        Records::new(header, tokens.len() * spaces, move |line, row| {
            let (index, stored) = tokens[line / spaces];
            let token = &store.tokens()[stored];
            fill(index, line % spaces, row);
            row.extend(
                users
                    .iter()
                    .map(|&column| Field::from(&token.cells[column])),
            );
            if let Some(sample) = sample {
                let cell = |&(column, _): &(usize, _)| {
                    Field::from(sample.cell(sample.word(index), column))
                };
                row.extend(lexical.iter().map(cell));
            }
            row.extend(durations.get(stored).map(|&duration| Field::from(duration)));
            append!(row, token.chunks);
        })
        .with_users(copied)
    }
}

/// The lexicon's columns in which some word has a cell, each with its place.
fn filled_columns(sample: &Sample) -> Vec<(usize, &str)> {
    let words = &sample.meanings.words;
    let is_filled = |&(column, _): &(usize, _)| {
        words
            .iter()
            .any(|word| !sample.cell(word, column).is_empty())
    };
    sample
        .lexicon_columns()
        .into_iter()
        .enumerate()
        .filter(is_filled)
        .collect()
}

/// Adds a column that gives way to the user's, and to those that users merge in from the store.
fn give_way(header: &mut Vec<String>, name: &str, prefix: &str) {
    let is_taken = |name: &str| {
        find_column(header, name)
            .or(find_column(&PLACE_COLUMNS, name))
            .is_some()
    };
    let name = free_name(name, prefix, is_taken);
    header.push(name);
}
