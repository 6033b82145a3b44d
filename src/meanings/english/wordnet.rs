//! The nouns of a WordNet database folder and the names of its other words, in the format of its manual page wndb(5).

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use crate::base::error::{Error, Result};
use crate::io::text::{self, Encoding};

/// The lexicographer files of nouns, from number 3, as lexnames(5) lists them.
const SUPERSENSES: [&str; 26] = [
    "Tops",
    "act",
    "animal",
    "artifact",
    "attribute",
    "body",
    "cognition",
    "communication",
    "event",
    "feeling",
    "food",
    "group",
    "location",
    "motive",
    "object",
    "person",
    "phenomenon",
    "plant",
    "possession",
    "process",
    "quantity",
    "relation",
    "shape",
    "state",
    "substance",
    "time",
];
/// Deeper than WordNet goes, so that a cycle in a damaged file ends.
const DEEPEST: usize = 64;

/// A sense, known by its byte offset in `data.noun`.
pub struct Synset {
    pub supersense: &'static str,
    /// With their capitals.
    pub words: Vec<String>,
    /// One thing, such as a city, and not a kind.
    pub is_instance: bool,
    hypernym: Option<u32>,
}

pub struct Noun {
    /// The commonest first, and never none.
    pub senses: Vec<u32>,
    /// How many of them occur in tagged texts.
    pub attested: usize,
}

pub struct WordNet {
    /// By lower-case lemma.
    pub nouns: BTreeMap<String, Noun>,
    /// Has every sense of every noun.
    pub synsets: HashMap<u32, Synset>,
    /// The plurals that WordNet lists as exceptions, by lemma.
    pub exceptions: HashMap<String, Vec<String>>,
    /// For each verb, how many of its senses occur in tagged texts.
    pub verbs: HashMap<String, usize>,
    /// The same for adjectives and adverbs.
    pub modifiers: HashMap<String, usize>,
}

impl WordNet {
    pub fn read(folder: &Path) -> Result<Self> {
        // Princeton's archive has the database one level down.
        let places = [folder.into(), folder.join("dict")];
        let Some(folder) = places
            .iter()
            .find(|place| place.join("index.noun").is_file())
        else {
            let problem = "has no index.noun; name a WordNet folder, such as the \
                           /usr/share/wordnet of Debian's wordnet-base";
            return Err(Error::input(folder, problem));
        };
        let synsets: HashMap<_, _> = records(&folder.join("data.noun"), synset)?;
        let known = |noun: &(String, Noun)| noun.1.senses.iter().all(|s| synsets.contains_key(s));
        let nouns = records(&folder.join("index.noun"), |fields| {
            noun(fields).filter(known)
        })?;
        let owned = |fields: &[&str]| Some(fields.iter().map(|&field| field.into()).collect());
        let mut exceptions = HashMap::<_, Vec<_>>::new();
        for line in records::<Vec<String>, Vec<_>>(&folder.join("noun.exc"), owned)? {
            for lemma in &line[1..] {
                exceptions
                    .entry(lemma.clone())
                    .or_default()
                    .push(line[0].clone());
            }
        }
        // A folder may have only the files of nouns.
        let attested = |name| {
            let path = folder.join(name);
            let entry = |fields: &[&str]| noun(fields).map(|(word, entry)| (word, entry.attested));
            if !path.is_file() {
                return Ok(HashMap::new());
            }
            records(&path, entry)
        };
        let mut modifiers = attested("index.adj")?;
        modifiers.extend(attested("index.adv")?);
        Ok(Self {
            verbs: attested("index.verb")?,
            modifiers,
            nouns,
            synsets,
            exceptions,
        })
    }

    /// Whether a noun's first sense is capitalised, or is an individual.
    pub fn is_name(&self, noun: &String) -> bool {
        let sense = &self.synsets[&self.nouns[noun].senses[0]];
        sense.is_instance || !sense.words.contains(noun)
    }

    /// The senses from the top of the hierarchy down to `sense`, by first hypernyms.
    pub fn lineage(&self, sense: u32) -> Vec<u32> {
        let above = |sense: &u32| {
            self.synsets[sense]
                .hypernym
                .filter(|h| self.synsets.contains_key(h))
        };
        let mut lineage: Vec<u32> = std::iter::successors(Some(sense), above)
            .take(DEEPEST)
            .collect();
        lineage.reverse();
        lineage
    }

    /// A sense's name as NLTK writes it, such as `edible_fruit.n.01`.
    pub fn name(&self, sense: u32) -> String {
        let word = self.synsets[&sense].words[0].to_lowercase();
        let place = self
            .nouns
            .get(&word)
            .and_then(|noun| noun.senses.iter().position(|&s| s == sense));
        format!(
            "{word}.n.{:02}",
            place.map_or(sense as usize, |place| place + 1)
        )
    }
}

fn records<T, C: FromIterator<T>>(path: &Path, parse: impl Fn(&[&str]) -> Option<T>) -> Result<C> {
    let text = text::read(path, Encoding::default())?;
    // The licence at the top is indented.
    let lines = (1..)
        .zip(text.lines())
        .filter(|(_, line)| line.starts_with(|c: char| !c.is_whitespace()));
    let record = |(number, line): (u64, &str)| {
        let fields = line.split_whitespace().take_while(|&field| field != "|");
        let fields: Vec<&str> = fields.collect();
        let record = (!fields.is_empty()).then(|| parse(&fields)).flatten();
        record.ok_or_else(|| {
            Error::at_line(path, number, "not a WordNet record; install WordNet again")
        })
    };
    lines.map(record).collect()
}

fn synset(fields: &[&str]) -> Option<(u32, Synset)> {
    let [offset, file, _, count, rest @ ..] = fields else {
        return None;
    };
    let count = usize::from(
        u8::from_str_radix(count, 16)
            .ok()
            .filter(|&count| count > 0)?,
    );
    let (words, pointers) = rest.split_at_checked(2 * count)?;
    let pointers = || pointers.get(1..).unwrap_or_default().chunks_exact(4);
    let hypernym = pointers().find(|pointer| pointer[0] == "@");
    let synset = Synset {
        supersense: SUPERSENSES.get(file.parse::<usize>().ok()?.checked_sub(3)?)?,
        words: words.iter().step_by(2).map(|&word| word.into()).collect(),
        is_instance: pointers().any(|pointer| pointer[0] == "@i"),
        hypernym: hypernym.and_then(|pointer| pointer[1].parse().ok()),
    };
    Some((offset.parse().ok()?, synset))
}

fn noun(fields: &[&str]) -> Option<(String, Noun)> {
    let count: usize = fields.get(2)?.parse().ok().filter(|&count| count > 0)?;
    let (head, senses) = fields.split_at(fields.len().checked_sub(count)?);
    let noun = Noun {
        senses: senses
            .iter()
            .map(|sense| sense.parse().ok())
            .collect::<Option<_>>()?,
        attested: head.last()?.parse().ok()?,
    };
    Some((fields[0].into(), noun))
}
