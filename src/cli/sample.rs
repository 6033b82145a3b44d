//! The flags that say which tokens are studied, and what they mean.

use std::path::PathBuf;

use crate::forms::{Forms, Sampling};
use crate::meanings::simulation::{DEFAULT_DIMENSIONS, Simulation};
use crate::meanings::vectors::{MAX_DIMENSIONS, Origin, may_be_table};
use crate::meanings::{Contrast, NamedFile, Sources};
use crate::memory::Budget;
use crate::sample::Sample;
use crate::store::Store;
use crate::table::fold;
use crate::text::Encoding;
use crate::{Error, Result};
use serde_json::{Map, Value, json};

use super::common::{EncodingArgs, WhereArgs};
use super::terminal::Terminal;

/// The flags that say which of a lexicon's forms are set against which.
#[derive(clap::Args)]
pub struct ContrastArgs {
    /// The lexicon's column that tells a lemma's forms apart, such as tense [default: number]
    #[arg(long, value_name = "COLUMN", requires = "lexicon", value_parser = column)]
    inflection: Option<String>,
    /// The value of that column from which each other is derived, such as present [default: sg]
    #[arg(long, value_name = "VALUE", requires = "lexicon")]
    base: Option<String>,
    /// The lexicon's columns in which a form and its base agree, such as person,number [default:
    /// those that tell a lemma's base forms apart]
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', requires_all = ["lexicon", "vectors"], value_parser = column)]
    agree: Vec<String>,
}

impl ContrastArgs {
    pub fn get(&self) -> Result<Contrast> {
        if let Some(column) = self
            .inflection
            .as_ref()
            .filter(|column| fold(column) != "number")
            && self.base.is_none()
        {
            return Err(Error::Usage(format!(
                "--inflection {column} needs --base, the value of that column from which the others are derived"
            )));
        }
        Ok(Contrast {
            column: self.inflection.clone(),
            base: self.base.clone(),
            agree: self.agree.clone(),
        })
    }
}

/// A column's name.
pub fn column(name: &str) -> Result<String, &'static str> {
    let name = name.trim();
    (!name.is_empty())
        .then(|| name.into())
        .ok_or("a column's name is missing; write one, with no stray comma")
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("meanings").args(["vectors", "space", "simulate"]).required(true).multiple(true))]
pub struct SampleArgs {
    /// Word vectors for the space `gold`: word2vec, GloVe, fastText or a CSV table, also gzipped
    #[arg(long, value_name = "FILE")]
    vectors: Option<PathBuf>,
    /// A further space of vectors, scored on the same tokens and folds; may be repeated
    #[arg(long, value_name = "NAME=FILE")]
    space: Vec<NamedFile>,
    /// Add the space `simulated`, summed from a random vector for each value of these columns of
    /// the tokens or the lexicon, such as lexeme,person,number
    #[arg(long, value_name = "COLUMNS", value_delimiter = ',', value_parser = column)]
    pub simulate: Vec<String>,
    /// The length of simulated vectors [default: 200]
    #[arg(long, value_name = "N", requires = "simulate", value_parser = clap::value_parser!(u32).range(3..=MAX_DIMENSIONS as i64))]
    dimensions: Option<u32>,
    /// A column of the tokens or the lexicon that names the meaning of homographs; where it is
    /// empty, the spelling does
    #[arg(long, value_name = "COLUMN", value_parser = column)]
    meaning: Option<String>,
    /// A table with word, lemma and number (sg, pl), and perhaps class and phones. Only its words
    /// are studied, and with --vectors it adds the CCA and FRACSS spaces
    #[arg(long, value_name = "FILE")]
    pub lexicon: Option<PathBuf>,
    #[command(flatten)]
    contrast: ContrastArgs,
    /// Take the mean of the words' vectors off each, and make those centred spaces the main ones
    #[arg(long, alias = "center")]
    centre: bool,
    #[command(flatten)]
    chosen: WhereArgs,
    /// Leave out words with fewer tokens [default: the number of stratified folds, or else 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub min_tokens: Option<u32>,
    /// The paper's settings: random frames, ridge 0, and inflected forms predicted with their own pairs
    #[arg(long)]
    pub as_published: bool,
}

impl SampleArgs {
    /// For commands whose only text inputs are the lexicon and tables of vectors.
    pub fn refuse_unused(&self, encoding: &EncodingArgs) -> Result<()> {
        let has_table = || self.files().any(|path| may_be_table(path));
        if encoding.encoding.is_some() && self.lexicon.is_none() && !has_table() {
            let problem =
                "--encoding has no effect without --lexicon or a table of vectors; drop it";
            return Err(Error::Usage(problem.into()));
        }
        Ok(())
    }

    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        let further = self.space.iter().map(|space| &space.path);
        self.vectors.iter().chain(further).chain(&self.lexicon)
    }

    pub fn sources(&self, encoding: Encoding, seed: u64, memory: Budget) -> Result<Sources> {
        refuse_repeats("--space", self.space.iter().map(|space| &space.name))?;
        refuse_repeats("--simulate", &self.simulate)?;
        let simulation = Simulation {
            columns: self.simulate.clone(),
            dimensions: self
                .dimensions
                .map_or(DEFAULT_DIMENSIONS, |size| size as usize),
            seed,
        };
        Ok(Sources {
            vectors: self.vectors.clone().map(Origin::File),
            spaces: self.space.clone(),
            simulation: (!self.simulate.is_empty()).then_some(simulation),
            meaning: self.meaning.clone(),
            lexicon: self.lexicon.clone(),
            contrast: self.contrast.get()?,
            own_pairs: self.as_published,
            encoding,
            memory,
        })
    }

    /// `usual` holds unless the user has given another.
    pub fn min_tokens(&self, usual: usize) -> usize {
        self.min_tokens.map_or(usual, |least| least as usize)
    }

    /// The finished sample of the words that are frequent enough.
    pub fn load(
        &self,
        store: Store,
        usual_min_tokens: usize,
        encoding: Encoding,
        seed: u64,
        memory: Budget,
        terminal: &Terminal,
    ) -> Result<Sample> {
        let mut sample = self.open(store, encoding, seed, memory, terminal)?;
        sample.keep_frequent(self.min_tokens(usual_min_tokens))?;
        sample.finish(terminal)?;
        Ok(sample)
    }

    /// Every token that has a meaning. The caller narrows the sample down and finishes it.
    pub fn open(
        &self,
        store: Store,
        encoding: Encoding,
        seed: u64,
        memory: Budget,
        terminal: &Terminal,
    ) -> Result<Sample> {
        self.check_store(&store)?;
        let sample = Sample::load(store, &self.sources(encoding, seed, memory)?, 1, terminal)?;
        self.narrow(sample, terminal)
    }

    /// Applies `--where` and `--centre`.
    pub fn narrow(&self, mut sample: Sample, terminal: &Terminal) -> Result<Sample> {
        sample.centred = self.centre;
        sample.choose(&self.chosen.conditions, terminal)?;
        Ok(sample)
    }

    pub fn check_store(&self, store: &Store) -> Result<()> {
        if self.as_published
            && matches!(
                store.forms(),
                Forms::Cfbsf {
                    sampling: Sampling::Even,
                    ..
                }
            )
        {
            let problem = "--as-published needs randomly sampled frames, and this store's are even; \
                           extract it again with --as-published";
            return Err(Error::Usage(problem.into()));
        }
        Ok(())
    }

    /// The part of `results.json` that says what was studied.
    pub fn describe(&self, sample: &Sample, usual_min_tokens: usize) -> Value {
        let file = |space: &NamedFile| (space.name.clone(), space.path.to_string_lossy().into());
        json!({
            "settings": {
                "stores": sample.store.folders().map(|folder| folder.to_string_lossy()).collect::<Vec<_>>(),
                "forms": sample.store.forms().settings(),
                "vectors": self.vectors.as_ref().map(|path| path.to_string_lossy()),
                "spaces": self.space.iter().map(file).collect::<Map<_, _>>(),
                "lexicon": self.lexicon.as_ref().map(|path| path.to_string_lossy()),
                "min_tokens": self.min_tokens(usual_min_tokens),
                "as_published": self.as_published,
                "centre": self.centre,
                "where": sample.conditions,
            },
            "counts": { "tokens": sample.tokens.len(), "words": sample.meanings.words.len(), "left_out": sample.left_out.len() },
            "meanings": sample.meanings.summary,
        })
    }
}

/// Names that differ only in case are one column, and on some systems one file.
fn refuse_repeats<'a>(flag: &str, names: impl IntoIterator<Item = &'a String>) -> Result<()> {
    let mut seen = std::collections::HashSet::new();
    match names.into_iter().find(|name| !seen.insert(fold(name))) {
        Some(name) => Err(Error::Usage(format!(
            "{flag} names `{name}` twice; give each name once"
        ))),
        None => Ok(()),
    }
}
