//! Builds an English lexicon of regular singular–plural pairs from WordNet.

mod dictionary;
mod homographs;
mod inflection;
mod wordnet;

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use super::vectors::Embeddings;
use super::vectors::{self, Defect, Need};
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::io::text::Encoding;
use crate::io::{Input, Records, append};
use homographs::Homographs;
use wordnet::WordNet;

/// The columns of a lexicon that was built here.
pub const COLUMNS: [&str; 6] = ["word", "lemma", "number", "class", "phones", "synset"];
/// Shorter nouns are nearly all letters, symbols and abbreviations.
const FEWEST_LETTERS: usize = 3;

/// What a lexicon is built from.
#[derive(Clone, Copy, Debug)]
pub struct Sources<'a> {
    /// The folder with `index.noun`, `data.noun` and `noun.exc`.
    pub wordnet: &'a Path,
    /// Only pairs with both vectors in this file are kept.
    pub vectors: &'a Input<Embeddings>,
    /// CMUdict or its like.
    pub dictionary: Option<&'a Path>,
    /// The encoding of the dictionary, and of a table of vectors.
    pub encoding: Encoding,
}

/// Why a noun of WordNet gives no pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Exclusion {
    /// It has a space, hyphen or digit, or is very short.
    #[error("not one word of three letters or more")]
    NotPlain,
    /// Its first sense is capitalised, or is an individual.
    #[error("name")]
    Name,
    /// It is itself a plural, as *men* is.
    #[error("irregular plural of another noun")]
    Plural,
    /// Its plural is its singular.
    #[error("identical singular and plural")]
    Identical,
    /// Its usual plural is not its singular plus -s or -es.
    #[error("irregular plural")]
    Irregular,
    /// The vectors file does not tell which of its plurals is the usual one.
    #[error("rival plurals in alphabetical vectors")]
    Rivals,
    /// One of its forms has no usable vector.
    #[error("no vector for the singular or the plural")]
    NoVector,
    /// Its plural is more likely another word, as *alas* is.
    #[error("plural spelled like another word")]
    OtherWord,
    /// A word can have only one row.
    #[error("form shared with a commoner noun")]
    Shared,
}

/// A noun and its plural.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pair {
    /// The singular and the plural.
    pub forms: [String; 2],
    /// Their phones, each empty if the dictionary lacks it.
    pub phones: [String; 2],
    /// The semantic class of the first sense.
    pub class: String,
    /// The name of that sense.
    pub synset: String,
}

/// The pairs, and what became of the other nouns.
#[derive(Clone, Debug, Default)]
pub struct Built {
    /// In alphabetical order.
    pub pairs: Vec<Pair>,
    /// How many nouns each rule excluded.
    pub excluded: BTreeMap<Exclusion, usize>,
}

/// Finds the pairs. Their classes are WordNet's 26 supersenses or, given a `class_size`, the
/// narrowest hypernyms that gather so many pairs.
pub fn build(
    sources: Sources,
    class_size: Option<usize>,
    progress: &dyn Progress,
) -> Result<Built> {
    progress.begin("Reading WordNet", 0)?;
    let wordnet = WordNet::read(sources.wordnet)?;
    let phones = sources
        .dictionary
        .map(|path| dictionary::read(path, sources.encoding));
    let phones = phones.transpose()?.unwrap_or_default();
    let places = places(&wordnet, &sources, progress)?;
    let alphabetical = is_alphabetical(&places);
    if alphabetical {
        progress.note(
            "the vectors are in alphabetical order, not by frequency, so nouns with rival plurals \
             (knives, knifes) are left out",
        );
    }
    if wordnet.verbs.is_empty() || wordnet.modifiers.is_empty() {
        progress.note(
            "this WordNet lacks index.verb, index.adj or index.adv, so a verb or an adverb (says, \
             alas) may be listed as a plural",
        );
    }
    let homographs = Homographs::new(&wordnet);
    // Of nouns that share a form, as *axe* and *ax* do, the better attested comes first and has it.
    let mut nouns: Vec<_> = wordnet.nouns.iter().collect();
    nouns.sort_by_key(|(lemma, noun)| Reverse((noun.attested, noun.senses.len(), lemma.len())));
    let mut built = Built::default();
    let mut taken = HashSet::new();
    let mut senses = Vec::new();
    for (lemma, noun) in nouns {
        let forms = forms(&wordnet, &homographs, lemma, &places, alphabetical).and_then(|forms| {
            let shared = forms.iter().any(|form| taken.contains(form));
            if shared {
                Err(Exclusion::Shared)
            } else {
                Ok(forms)
            }
        });
        match forms {
            Err(exclusion) => *built.excluded.entry(exclusion).or_default() += 1,
            Ok(forms) => {
                taken.extend(forms.clone());
                senses.push(noun.senses[0]);
                built.pairs.push(Pair {
                    phones: forms
                        .each_ref()
                        .map(|form| phones.get(form).cloned().unwrap_or_default()),
                    forms,
                    class: format!("noun.{}", wordnet.synsets[&noun.senses[0]].supersense),
                    synset: wordnet.name(noun.senses[0]),
                });
            }
        }
    }
    if built.pairs.is_empty() {
        let problem =
            "no English noun has both its forms here; name vectors of lower-case English words";
        return Err(Error::input(sources.vectors.name(), problem));
    }
    if let Some(size) = class_size {
        refine(&mut built.pairs, &senses, size, &wordnet);
    }
    built.pairs.sort_by(|a, b| a.forms.cmp(&b.forms));
    Ok(built)
}

/// The place in the vectors file of each form that matters and has a usable vector.
fn places(
    wordnet: &WordNet,
    sources: &Sources,
    progress: &dyn Progress,
) -> Result<HashMap<String, usize>> {
    let lemmas = wordnet.nouns.keys();
    let mut wanted: HashSet<String> = lemmas.clone().cloned().collect();
    wanted.extend(lemmas.flat_map(|lemma| inflection::regular_spellings(lemma)));
    wanted.extend(wordnet.exceptions.values().flatten().cloned());
    let mut places = HashMap::new();
    // Only a word's first entry counts.
    let contents = vectors::scan(
        sources.vectors,
        sources.encoding,
        progress,
        |word| {
            if wanted.remove(word) {
                Need::Perhaps
            } else {
                Need::No
            }
        },
        |word, vector| {
            if Defect::of(vector).is_none() {
                places.insert(word.into(), places.len());
            }
        },
    )?;
    for note in contents.notes("the vectors file") {
        progress.note(&note);
    }
    Ok(places)
}

/// Only plain words count, as programs differ in where they sort hyphens and the like.
fn is_alphabetical(places: &HashMap<String, usize>) -> bool {
    let mut words: Vec<_> = places.iter().collect();
    words.retain(|(word, _)| word.bytes().all(|letter| letter.is_ascii_lowercase()));
    words.sort_unstable();
    words.len() > 1 && words.is_sorted_by_key(|word| *word.1)
}

fn forms(
    wordnet: &WordNet,
    homographs: &Homographs,
    lemma: &String,
    places: &HashMap<String, usize>,
    alphabetical: bool,
) -> Result<[String; 2], Exclusion> {
    if lemma.len() < FEWEST_LETTERS || !lemma.bytes().all(|letter| letter.is_ascii_lowercase()) {
        return Err(Exclusion::NotPlain);
    } else if wordnet.is_name(lemma) {
        return Err(Exclusion::Name);
    } else if homographs.is_plural(lemma) {
        return Err(Exclusion::Plural);
    }
    let listed = wordnet.exceptions.get(lemma).map_or(&[][..], Vec::as_slice);
    let plural = inflection::plural(lemma, listed, alphabetical, |form| {
        places.get(form).copied()
    })?;
    // *Leaves* belongs to *leaf*, and not to *leave*.
    let rival = plural
        .strip_suffix("ves")
        .and_then(|stem| wordnet.exceptions.get(&format!("{stem}f")));
    if rival.is_some_and(|forms| forms.contains(&plural)) {
        return Err(Exclusion::Shared);
    }
    if !places.contains_key(lemma) {
        return Err(Exclusion::NoVector);
    } else if homographs.is_other_word(lemma, &plural) {
        return Err(Exclusion::OtherWord);
    }
    Ok([lemma.clone(), plural])
}

/// From the bottom of the hierarchy up, a sense becomes a class once `size` pairs of one supersense
/// lie under it that no lower class has taken. The pairs that remain keep their supersense.
fn refine(pairs: &mut [Pair], senses: &[u32], size: usize, wordnet: &WordNet) {
    let mut lineages: Vec<Vec<u32>> = senses.iter().map(|&sense| wordnet.lineage(sense)).collect();
    for depth in (0..lineages.iter().map(Vec::len).max().unwrap_or(0)).rev() {
        let mut groups = HashMap::<_, Vec<usize>>::new();
        for (pair, lineage) in lineages.iter().enumerate() {
            if let Some(&above) = lineage.get(depth) {
                let supersense = wordnet.synsets[&senses[pair]].supersense;
                groups.entry((supersense, above)).or_default().push(pair);
            }
        }
        for ((_, above), members) in groups.into_iter().filter(|group| group.1.len() >= size) {
            for pair in members {
                pairs[pair].class += &format!("/{}", wordnet.name(above));
                lineages[pair].clear();
            }
        }
    }
}

impl Built {
    /// The lexicon's table.
    pub fn table(&self) -> Records<'_> {
        Records::new(COLUMNS, 2 * self.pairs.len(), |index, row| {
            let pair = &self.pairs[index / 2];
            let form = index % 2;
            append!(row, &pair.forms[form], &pair.forms[0], ["sg", "pl"][form]);
            append!(row, &pair.class, &pair.phones[form], &pair.synset);
        })
    }
}
