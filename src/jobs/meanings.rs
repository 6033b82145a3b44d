//! Where the semantic matrix comes from.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Simulating;
use super::options::{Declared, Matrix, Table, Vectors, invalid, options, parse};
use crate::base::memory::Budget;
use crate::io::table::fold;
use crate::io::text::Encoding;

use crate::meanings::vectors::{Embeddings, may_be_table};
use crate::meanings::{Contrast, NamedSpace, Sources};
use crate::{Error, Result};

options! {
    /// The semantic matrix S: a vector for each word, in one space or several.
    ///
    /// Tokens whose word has no vector, or a constant one, are left out and listed with the result.
    pub struct Meanings under "Meanings" {
        /// Word vectors for the space `gold`: word2vec, GloVe, fastText or a CSV table, also gzipped
        vectors: Option<Vectors> = "FILE",
        /// A further space of vectors, scored on the same tokens and folds; may be repeated
        space: Vec<NamedSpace> = "NAME=FILE",
        /// Add the space `simulated`, summed from a random vector for each value of these columns of
        /// the tokens or the lexicon, such as lexeme,person,number
        simulate: Vec<String> = "COLUMNS",
        /// A meaning for each token, such as a language model's: a .npy matrix with a row for each row of
        /// the store's tokens.csv. It adds the space `context`
        token_vectors: Option<Matrix> = "FILE",
        /// A column of the tokens or the lexicon that names the meaning of homographs; where it is
        /// empty, the spelling does
        meaning: Option<String> = "COLUMN",
        /// A table with word, lemma and number (sg, pl), and perhaps class and phones. Only its words
        /// are studied, and with --vectors it adds the CCA and FRACSS spaces
        lexicon: Option<Table> = "FILE",
        /// The lexicon's column that tells a lemma's forms apart, such as tense [default: number]
        inflection: Option<String> = "COLUMN",
        /// The value of that column from which each other is derived, such as present [default: sg]
        base: Option<String> = "VALUE",
        /// The lexicon's columns in which a form and its base agree, such as person,number [default:
        /// those that tell a lemma's base forms apart]
        agree: Vec<String> = "COLUMNS",
        /// Take the mean of the words' vectors off each, and make those centred spaces the main ones
        centre: bool,
        /// The encoding of text files that are not UTF-8 and have no byte-order mark, such as
        /// windows-1252 [default: utf-8]
        encoding: Option<String> = "NAME",
    }
    with simulating: Simulating { dimensions: usize, noise: f64 }
}

impl Meanings {
    /// A file of word2vec, GloVe or fastText vectors, or a CSV table, each also gzipped. It is read
    /// whenever it is used, and only the words that are needed are kept.
    pub fn from_file(path: impl Into<PathBuf>) -> Self {
        Self::default().vectors(path.into())
    }

    /// Words with their vectors, as in [`Embeddings::from_pairs`].
    pub fn from_vectors<W: AsRef<str>, V: AsRef<[f32]>>(
        vectors: impl IntoIterator<Item = (W, V)>,
    ) -> Result<Self> {
        Ok(Self::default().vectors(Embeddings::from_pairs(vectors)?))
    }

    fn vector_files(&self) -> impl Iterator<Item = &Path> {
        let further = self.space.iter().map(|space| &space.vectors);
        self.vectors
            .iter()
            .chain(further)
            .chain(&self.simulating.value_vectors)
            .filter_map(Vectors::file)
    }

    pub(super) fn files(&self) -> Vec<PathBuf> {
        let lexicon = self.lexicon.as_ref().and_then(Table::file);
        let tokens = self.token_vectors.as_ref().and_then(Matrix::file);
        self.vector_files()
            .chain(lexicon)
            .chain(tokens)
            .map(Into::into)
            .collect()
    }

    /// For jobs whose only text inputs are the lexicon and tables of vectors.
    pub(super) fn refuse_idle_encoding(&self) -> Result<()> {
        if self.encoding.is_some()
            && self.lexicon.is_none()
            && !self.vector_files().any(may_be_table)
        {
            let problem =
                "--encoding has no effect without --lexicon or a table of vectors; drop it";
            return Err(Error::Usage(problem.into()));
        }
        Ok(())
    }

    /// What is to be read, once the settings are known to agree.
    pub(super) fn sources(&self, seed: u64, own_pairs: bool, memory: Budget) -> Result<Sources> {
        self.check()?;
        let simulated = columns("simulate", &self.simulate)?;
        if self.vectors.is_none()
            && self.space.is_empty()
            && simulated.is_empty()
            && self.token_vectors.is_none()
        {
            let problem =
                "the words need meanings; give --vectors, --space, --simulate or --token-vectors";
            return Err(Error::Usage(problem.into()));
        }
        for space in &self.space {
            space
                .check()
                .map_err(|advice| invalid("space", Some(&space.name), advice))?;
        }
        refuse_repeats("--space", self.space.iter().map(|space| &space.name))?;
        refuse_repeats("--simulate", &simulated)?;
        Ok(Sources {
            vectors: self.vectors.clone(),
            spaces: self.space.clone(),
            simulation: self.simulating.of(simulated, seed)?,
            meaning: self
                .meaning
                .as_deref()
                .map(|name| column("meaning", name))
                .transpose()?,
            lexicon: self.lexicon.clone(),
            contrast: self.contrast()?,
            own_pairs,
            encoding: encoding(&self.encoding)?,
            memory,
        })
    }

    fn contrast(&self) -> Result<Contrast> {
        let agree = ("--agree", !self.agree.is_empty());
        let given = [
            ("--inflection", self.inflection.is_some()),
            ("--base", self.base.is_some()),
            agree,
        ];
        Error::require(given, ("--lexicon", self.lexicon.is_some()))?;
        Error::require([agree], ("--vectors", self.vectors.is_some()))?;
        let inflection = self
            .inflection
            .as_deref()
            .map(|name| column("inflection", name))
            .transpose()?;
        if let Some(name) = inflection.as_ref().filter(|name| fold(name) != "number")
            && self.base.is_none()
        {
            return Err(Error::Usage(format!(
                "--inflection {name} needs --base, the value of that column from which the others are derived"
            )));
        }
        Ok(Contrast {
            column: inflection,
            base: self.base.clone(),
            agree: columns("agree", &self.agree)?,
        })
    }
}

/// The encoding of this name, or else UTF-8.
pub(super) fn encoding(name: &Option<String>) -> Result<Encoding> {
    name.as_ref()
        .map_or(Ok(Encoding::default()), |name| parse("encoding", name))
}

fn column(field: &str, name: &str) -> Result<String> {
    let advice = "a column's name is missing; write one, with no stray comma";
    let name = Some(name.trim()).filter(|name| !name.is_empty());
    name.map(Into::into)
        .ok_or_else(|| invalid(field, None, advice))
}

/// The names in some lists with commas.
pub(super) fn columns(field: &str, lists: &[String]) -> Result<Vec<String>> {
    let names = lists.iter().flat_map(|list| list.split(','));
    names.map(|name| column(field, name)).collect()
}

/// Names that differ only in case are one column, and on some systems one file.
fn refuse_repeats<'a>(flag: &str, names: impl IntoIterator<Item = &'a String>) -> Result<()> {
    let mut seen = HashSet::new();
    match names.into_iter().find(|name| !seen.insert(fold(name))) {
        Some(name) => Err(Error::Usage(format!(
            "{flag} names `{name}` twice; give each name once"
        ))),
        None => Ok(()),
    }
}
