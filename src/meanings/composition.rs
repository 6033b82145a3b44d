//! Meanings that the user composes, such as `walk + cats - cat` or `lexeme=rosa + 0.5 * case=gen`.

use std::collections::{HashMap, HashSet};

use super::Space;
use super::vectors::{self, Defect, Embeddings};
use crate::base::progress::Progress;
use crate::io::Input;
use crate::io::table::{Column, Table, fold};
use crate::io::text::Encoding;
use crate::tokens::spelling::Index;
use crate::{Error, Result};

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
            .and_then(|(factor, name)| Some((factor.trim().parse::<f64>().ok()?, name.trim())));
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

/// Where the terms' vectors are found: in the `file` if it has them, and else among the `words`.
pub struct Parts<'a> {
    pub file: Option<&'a Input<Embeddings>>,
    pub encoding: Encoding,
    pub words: &'a [String],
    pub spaces: &'a [Space],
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
            let names: HashSet<String> = names.flat_map(|name| [name.into(), fold(name)]).collect();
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
        }
        let index = Index::new(self.words.iter().map(String::as_str).zip(0..));
        let compose = |(place, space): (usize, &Space)| {
            let find = |name: &str| {
                let given = read.get(name).or_else(|| read.get(&fold(name)));
                let own = || Some(space.vector(*index.get(name).first()? as usize));
                given.map(Vec::as_slice).or_else(own)
            };
            let mut rows = Vec::with_capacity(sums.len() * space.dimensions);
            for (row, terms) in table.rows().zip(&sums) {
                let mut sum = vec![0.0; space.dimensions];
                for &(factor, name) in terms {
                    let vector = find(name).ok_or_else(|| row.error(self.unknown(name)))?;
                    let places = sum.iter_mut().zip(vector);
                    places.for_each(|(sum, &value)| *sum += factor * f64::from(value));
                }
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
