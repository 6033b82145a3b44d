//! `lexicon`: English singular-plural pairs from WordNet.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::Engine;
use super::meanings::encoding;
use super::options::{Declared, Vectors, choices, options};
use crate::io::Records;
use crate::io::output::OutputFile;
use crate::meanings::english::{self, Built, COLUMNS, Sources};
use crate::meanings::vectors::may_be_table;
use crate::{Error, Result};

const DEFAULT_CLASS_SIZE: usize = 20;

/// The kinds of semantic class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Classes {
    /// WordNet's 26 supersenses.
    Supersenses,
    /// Supersenses split along the first sense's hypernyms.
    Fine,
}

choices!(Classes { "supersenses" => Supersenses, "fine" => Fine });

options! {
    /// The options of [`Engine::lexicon`].
    pub struct LexiconOptions {
        /// WordNet's database folder, with index.noun, data.noun and noun.exc
        wordnet: Option<PathBuf> = "DIR",
        /// CMUdict, for the words' phones
        dictionary: Option<PathBuf> = "FILE",
        /// Word vectors; a pair is kept if both its forms have one
        vectors: Option<Vectors> = "FILE",
        /// The semantic classes: WordNet's 26 supersenses, or those split along the first sense's
        /// hypernyms [default: supersenses]
        classes: Option<Classes> = "KIND",
        /// The fewest pairs in a fine class [default: 20]
        class_size: Option<usize> = "N" in 2..=65_535,
        /// The CSV file to write
        out: Option<PathBuf> = "FILE",
        /// Replace a lexicon that this command wrote earlier
        force: bool,
        /// The encoding of text files that are not UTF-8 and have no byte-order mark, such as
        /// windows-1252 [default: utf-8]
        encoding: Option<String> = "NAME",
    }
}

/// What [`Engine::lexicon`] made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lexicon {
    /// How many pairs it has.
    pub pairs: usize,
    /// How many of them have phones for both forms.
    pub pairs_with_phones: usize,
    /// How many classes they fall into.
    pub classes: usize,
    /// How many nouns were left out for each reason.
    pub excluded: Vec<(String, usize)>,
    /// The file that it was saved as.
    pub file: Option<PathBuf>,
    built: Built,
}

impl Lexicon {
    /// A row for each word.
    pub fn table(&self) -> Records<'_> {
        self.built.table()
    }
}

impl Engine<'_> {
    /// Builds an English lexicon of singular-plural pairs, as `sonolex lexicon` does.
    pub fn lexicon(&self, options: &LexiconOptions) -> Result<Lexicon> {
        options.check()?;
        let Some((wordnet, vectors)) = options.wordnet.as_ref().zip(options.vectors.as_ref())
        else {
            return Err(Error::Usage(
                "a lexicon needs both --wordnet and --vectors; give them".into(),
            ));
        };
        let fine = options.classes == Some(Classes::Fine);
        let idle = !fine && options.class_size.is_some();
        Error::refuse_idle(
            [("--class-size", idle)],
            "supersenses, only with --classes fine",
        )?;
        let idle = options.encoding.is_some()
            && options.dictionary.is_none()
            && !vectors.file().is_some_and(may_be_table);
        Error::refuse_idle(
            [("--encoding", idle)],
            "no --dictionary or table of vectors",
        )?;
        let claim = |out: &PathBuf| OutputFile::create(out, options.force, "lexicon", is_lexicon);
        let out = options.out.as_ref().map(claim).transpose()?;
        let sources = Sources {
            wordnet,
            vectors,
            dictionary: options.dictionary.as_deref(),
            encoding: encoding(&options.encoding)?,
        };
        let class_size = fine.then_some(options.class_size.unwrap_or(DEFAULT_CLASS_SIZE));
        let built = english::build(sources, class_size, self.listener())?;
        out.map_or(Ok(()), |out| {
            out.write(|file| built.table().write_csv(file))
        })?;
        let pairs = || built.pairs.iter();
        Ok(Lexicon {
            pairs: pairs().len(),
            pairs_with_phones: pairs()
                .filter(|pair| !pair.phones.contains(&String::new()))
                .count(),
            classes: pairs()
                .map(|pair| &pair.class)
                .collect::<HashSet<_>>()
                .len(),
            excluded: built
                .excluded
                .iter()
                .map(|(why, &count)| (why.to_string(), count))
                .collect(),
            file: options.out.clone(),
            built,
        })
    }
}

fn is_lexicon(path: &Path) -> bool {
    let header = File::open(path)
        .ok()
        .and_then(|file| BufReader::new(file).lines().next()?.ok());
    header == Some(COLUMNS.join(","))
}
