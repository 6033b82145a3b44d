//! Meanings that the user composes, such as `walk + cats - cat` or `lexeme=rosa + 0.5 * case=gen`.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::vectors::{self, Defect, Embeddings};
use super::{Space, Summary, dot};
use crate::base::progress::Progress;
use crate::io::Input;
use crate::io::table::{Column, Table, fold, number};
use crate::io::text::Encoding;
use crate::tokens::spelling::Index;
use crate::{Error, Result};

/// The share of a vector's length by which rounding may have changed it.
pub const ROUNDING: f64 = 1e-3;

/// A name, and what its vector is multiplied by.
pub type Term<'a> = (f64, &'a str);

/// The terms of a sum. Signs stand between spaces, as a name may have a hyphen.
pub fn terms(text: &str) -> Vec<Term<'_>> {
    let mut terms = Vec::new();
    let mut rest = text;
    let mut sign = 1.0;
    loop {
        let next = next_sign(rest);
        let term = rest[..next.map_or(rest.len(), |(place, _)| place)].trim();
        let scaled = term
            .split_once('*')
            .and_then(|(factor, name)| Some((number(factor)?, name.trim())));
        let (factor, name) = scaled.unwrap_or((1.0, term));
        terms.push((sign * factor, name));
        let Some((place, mark)) = next else {
            return terms;
        };
        rest = &rest[place + mark.len()..];
        sign = if mark == "+" { 1.0 } else { -1.0 };
    }
}

/// The first sign and its place. Word and Excel turn a hyphen between spaces into a dash.
fn next_sign(text: &str) -> Option<(usize, &str)> {
    let mut marks = text.match_indices(['+', '-', '−', '–']);
    marks.find(|&(place, mark)| {
        text[..place].ends_with(char::is_whitespace)
            && text[place + mark.len()..].starts_with(char::is_whitespace)
    })
}

/// How a model's vectors came from those that were given. A sum must go the same way.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Derivation {
    /// The mean that was taken off each space, if they were centred.
    means: Vec<Vec<f64>>,
    /// How many columns the simulated values were averaged over, if they were not summed.
    averaged: Option<usize>,
    /// One of those values in each column, by which a file of another simulation is told.
    examples: BTreeMap<String, Vec<f32>>,
}

impl Derivation {
    pub fn of(summary: &Summary) -> Self {
        let simulation = summary.simulation.as_ref();
        Self {
            means: summary.means.clone(),
            averaged: simulation.and_then(|it| it.average.then_some(it.columns.len())),
            examples: simulation
                .into_iter()
                .flat_map(|it| it.examples())
                .collect(),
        }
    }

    /// Puts the simulated values among some vectors on the scale of the words.
    fn adopt(&self, read: &mut HashMap<String, Vec<f32>>, file: &Input<Embeddings>) -> Result<()> {
        for (name, own) in &self.examples {
            let pairs = own.iter().zip(read.get(name).unwrap_or(own));
            let gap = Vec::from_iter(pairs.map(|(own, given)| own - given));
            if dot(&gap, &gap) > ROUNDING.powi(2) * dot(own, own) {
                let problem = format!(
                    "{name:?} has another vector than the model was fitted with; name the values of \
                     a result with the model's --seed and other settings of --simulate"
                );
                return Err(Error::input(file.name(), problem));
            }
        }
        let columns = self.averaged.unwrap_or(1) as f32;
        for (_, vector) in read.iter_mut().filter(|(name, _)| name.contains('=')) {
            vector.iter_mut().for_each(|value| *value /= columns);
        }
        Ok(())
    }
}

/// Where the terms' vectors are found: in the `file` if it has them, and else among the `words`.
pub struct Parts<'a> {
    pub file: Option<&'a Input<Embeddings>>,
    pub encoding: Encoding,
    pub words: &'a [String],
    pub spaces: &'a [Space],
    pub derivation: &'a Derivation,
}

impl Parts<'_> {
    /// The sums in a table's column, a row each, in every space whose vectors are as long as the file's.
    pub fn compose(
        &self,
        table: &Table,
        column: Column,
        progress: &dyn Progress,
    ) -> Result<Vec<(usize, Vec<f32>)>> {
        let sums = Vec::from_iter(table.rows().map(|row| terms(row.text(column))));
        let mut read = HashMap::new();
        let mut spaces = Vec::from_iter(self.spaces.iter().enumerate());
        if let Some(file) = self.file {
            let names = sums.iter().flatten().map(|&(_, name)| name);
            let names = names.flat_map(|name| [name.into(), fold(name)]);
            let names = HashSet::from_iter(names.chain(self.derivation.examples.keys().cloned()));
            let size;
            (read, size) = vectors::named(file, self.encoding, &names, progress)?;
            spaces.retain(|(_, space)| space.dimensions == size);
            if spaces.is_empty() {
                let problem = format!(
                    "its vectors have {size} dimensions, and the model's have {}; name vectors of \
                     the space that it was fitted to",
                    self.spaces[0].dimensions
                );
                return Err(Error::input(file.name(), problem));
            }
            self.derivation.adopt(&mut read, file)?;
        }
        let index = Index::new(self.words.iter().map(String::as_str).zip(0..));
        let compose = |(place, space): (usize, &Space)| {
            let mean = self
                .derivation
                .means
                .get(place)
                .map_or(&[][..], Vec::as_slice);
            // The model's own vectors lack the mean.
            let find = |name: &str| {
                let given = read.get(name).or_else(|| read.get(&fold(name)));
                let own = || Some((space.vector(*index.get(name).first()? as usize), mean));
                given.map(|vector| (&vector[..], &[][..])).or_else(own)
            };
            let mut rows = Vec::with_capacity(sums.len() * space.dimensions);
            for (row, terms) in table.rows().zip(&sums) {
                let mut sum = vec![0.0; space.dimensions];
                for &(factor, name) in terms {
                    let (vector, lost) = find(name).ok_or_else(|| row.error(self.unknown(name)))?;
                    add(&mut sum, factor, vector);
                    add(&mut sum, factor, lost);
                }
                add(&mut sum, -1.0, mean);
                let sum = Vec::from_iter(sum.into_iter().map(|value| value as f32));
                if let Some(defect) = Defect::of(&sum) {
                    let text = row.text(column);
                    return Err(row.error(format!(
                        "{text:?} is no meaning ({defect}); change its terms"
                    )));
                }
                rows.extend(sum);
            }
            Ok((place, rows))
        };
        spaces.into_iter().map(compose).collect()
    }

    fn unknown(&self, name: &str) -> String {
        if name.is_empty() {
            return "the meaning, or one of its terms, is empty; write a word or a sum".into();
        }
        let (file, more) = match self.file {
            Some(file) => (format!(", and is not in {}", file.name().display()), ""),
            None => (String::new(), ", or name a file that has it with --vectors"),
        };
        format!(
            "{name:?} is no word of the model{file}; write a sum such as `walk + cats - cat`, with \
             spaces around the signs{more}"
        )
    }
}

fn add<T: Copy + Into<f64>>(sum: &mut [f64], factor: f64, vector: &[T]) {
    let places = sum.iter_mut().zip(vector);
    places.for_each(|(sum, &value)| *sum += factor * value.into());
}
