//! The words of the experiments: rated nouns, wugs and the dictionary's nouns.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::Serialize;

use super::batch::Symbol;
use super::dictionary::Dictionary;
use super::ratings::{Rated, Ratings, Shape, VOICED, VOICELESS};
use super::segments::{Inventory, Transcription, pad};
use crate::io::table::fold;
use crate::{Error, Result};

/// With fewer, a fifth of the words is none.
const FEWEST_WORDS: usize = 5;

/// Where a word comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A real noun that people rated.
    Noun,
    /// A made-up noun that people rated.
    Wug,
    /// A dictionary word, rated 1 or 7 by its plural.
    Dictionary,
}

impl Kind {
    /// Its name in tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Noun => "noun",
            Self::Wug => "wug",
            Self::Dictionary => "dictionary",
        }
    }
}

/// A word with its rating.
#[derive(Clone, Debug)]
pub struct Item {
    /// Its spelling.
    pub name: String,
    /// Where it comes from.
    pub kind: Kind,
    /// Its pronunciation.
    pub transcription: Transcription,
    /// From 1 (voiceless) to 7 (voiced).
    pub rating: f64,
    /// Where its table gives one.
    pub shape: Option<Shape>,
    /// For a dictionary word, what was taken for its plural.
    pub plural: Option<String>,
    line: Option<u64>,
}

/// A rated word that was not used.
#[derive(Clone, Debug, Serialize)]
pub struct LeftOut {
    /// Its spelling.
    pub item: String,
    /// Its table.
    pub kind: Kind,
    /// Its line there.
    pub line: u64,
    /// Why.
    pub reason: &'static str,
}

/// All words of the experiments, which refer to them by their place in `all`.
#[derive(Clone, Debug)]
pub struct Items {
    /// Nouns, then wugs, then the dictionary's nouns.
    pub all: Vec<Item>,
    /// The rated words that are not among them.
    pub left_out: Vec<LeftOut>,
    /// The words of which the first of several pronunciations is used.
    pub first_of_several: Vec<String>,
    /// Whether the paper's code is followed, here and in the experiments on these words.
    pub as_published: bool,
    /// The file of each [`Kind`].
    files: [PathBuf; 3],
}

impl Items {
    /// Gathers the words. `as_published` leaves out those with several pronunciations, and misses
    /// the dictionary's voiced plurals.
    pub fn new(
        nouns: &Ratings,
        wugs: &Ratings,
        dictionary: &Dictionary,
        as_published: bool,
    ) -> Result<Self> {
        let mut items = Self {
            all: Vec::new(),
            left_out: Vec::new(),
            first_of_several: Vec::new(),
            as_published,
            files: [
                nouns.path.clone(),
                wugs.path.clone(),
                dictionary.path().into(),
            ],
        };
        for (ratings, kind) in [(nouns, Kind::Noun), (wugs, Kind::Wug)] {
            ratings
                .rows
                .iter()
                .for_each(|row| items.add_rated(row, kind));
            let usable = items.of(kind).len();
            if usable < FEWEST_WORDS {
                let problem = format!(
                    "only {usable} of its words can be used, and the experiments need {FEWEST_WORDS}; add words, or check their transcriptions"
                );
                return Err(Error::input(&ratings.path, problem));
            }
        }
        items.refuse_shared_words()?;
        // A dictionary noun must not be a test word in disguise, such as `koff` for `cough`.
        let rated = || {
            nouns
                .rows
                .iter()
                .chain(&wugs.rows)
                .filter(|_| !as_published)
        };
        let spellings: HashSet<String> = rated().map(|row| fold(&row.item)).collect();
        let used = items
            .all
            .iter()
            .filter(|item| item.kind == Kind::Noun)
            .map(|item| &item.transcription);
        let sounds = rated().flat_map(|row| &row.pronunciations).chain(used);
        let sounds: HashSet<String> = sounds.map(|sound| sound.spelled(false)).collect();
        for noun in dictionary.nouns(as_published) {
            if !sounds.contains(&noun.transcription.spelled(false))
                && !spellings.contains(&fold(&noun.singular))
            {
                items.all.push(Item {
                    name: noun.singular,
                    kind: Kind::Dictionary,
                    transcription: noun.transcription,
                    rating: if noun.voiced { VOICED } else { VOICELESS },
                    shape: None,
                    plural: Some(noun.plural),
                    line: None,
                });
            }
        }
        Ok(items)
    }

    fn add_rated(&mut self, row: &Rated, kind: Kind) {
        let reason = match (row.voice, &row.pronunciations[..]) {
            (None, _) => "no rating",
            (_, []) => "no pronunciation",
            (_, [_, _, ..]) if self.as_published => "several pronunciations",
            (Some(rating), [first, others @ ..]) => {
                self.first_of_several
                    .extend(others.first().map(|_| row.item.clone()));
                return self.all.push(Item {
                    name: row.item.clone(),
                    kind,
                    transcription: first.clone(),
                    rating,
                    shape: row.shape,
                    plural: None,
                    line: Some(row.line),
                });
            }
        };
        self.left_out.push(LeftOut {
            item: row.item.clone(),
            kind,
            line: row.line,
            reason,
        });
    }

    /// A word in both tables would be trained on as a noun and tested as a wug.
    fn refuse_shared_words(&self) -> Result<()> {
        let mut seen = HashSet::new();
        let in_both = |item: &&Item| {
            let key = (fold(&item.name), item.transcription.spelled(false));
            if item.kind == Kind::Noun {
                seen.insert(key);
                return false;
            }
            seen.contains(&key)
        };
        let shared = self.all.iter().find(in_both);
        shared.map_or(Ok(()), |wug| {
            Err(self.error(wug, "is also a rated noun; keep each word in one table"))
        })
    }

    fn error(&self, item: &Item, problem: &str) -> Error {
        Error::Input {
            path: self.files[item.kind as usize].clone(),
            line: item.line,
            problem: format!("`{}` {problem}", item.name),
        }
    }

    /// The places of the words of one kind.
    pub fn of(&self, kind: Kind) -> Vec<usize> {
        (0..self.all.len())
            .filter(|&index| self.all[index].kind == kind)
            .collect()
    }

    /// Whether any word of this kind marks its stress.
    pub fn has_stress(&self, kind: Kind) -> bool {
        self.all
            .iter()
            .any(|item| item.kind == kind && item.transcription.has_stress())
    }

    /// Their segments.
    pub fn inventory(&self, stress: bool) -> Result<Inventory> {
        Inventory::new(
            self.all
                .iter()
                .flat_map(|item| item.transcription.segments(stress)),
        )
    }

    /// Every word's symbols, padded to the longest. An unknown segment is an error.
    pub fn encode(&self, inventory: &Inventory) -> Result<Vec<Vec<Symbol>>> {
        let encode = |item: &Item| {
            inventory
                .encode(&item.transcription)
                .map_err(|problem| self.error(item, &problem))
        };
        let mut words = self.all.iter().map(encode).collect::<Result<Vec<_>>>()?;
        let positions = words.iter().map(Vec::len).max().unwrap_or(0);
        words.iter_mut().for_each(|word| pad(word, positions));
        Ok(words)
    }
}
