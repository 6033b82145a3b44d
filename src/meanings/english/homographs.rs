//! Forms that are spelled like a noun's singular or plural, but are more often something else.
//!
//! WordNet says how many senses of each word occur in its tagged texts, which is the evidence here.

use std::collections::{HashMap, HashSet};

use super::inflection::{men, regular_spellings};
use super::wordnet::WordNet;

/// A verb with so many attested senses is common, as *say* and *do* are.
const COMMON_VERB: usize = 3;

/// The forms of other words that a noun's own may be mistaken for.
pub struct Homographs<'a> {
    wordnet: &'a WordNet,
    /// Each irregular plural, with the attested senses of its singular.
    irregular: HashMap<String, usize>,
    /// The forms in -s of common verbs.
    verb_forms: HashSet<String>,
}

impl<'a> Homographs<'a> {
    pub fn new(wordnet: &'a WordNet) -> Self {
        let mut irregular = HashMap::<String, usize>::new();
        for (lemma, noun) in wordnet
            .nouns
            .iter()
            .filter(|(lemma, _)| !wordnet.is_name(lemma))
        {
            let listed = wordnet.exceptions.get(lemma).into_iter().flatten().cloned();
            for plural in listed.chain(men(lemma)).filter(|plural| plural != lemma) {
                let attested = irregular.entry(plural).or_default();
                *attested = noun.attested.max(*attested);
            }
        }
        let common = wordnet
            .verbs
            .iter()
            .filter(|&(_, &attested)| attested >= COMMON_VERB);
        Self {
            wordnet,
            irregular,
            verb_forms: common
                .flat_map(|(verb, _)| regular_spellings(verb))
                .collect(),
        }
    }

    /// Whether a noun is another's irregular plural, as *men* and *data* are. *Dive* is better
    /// attested than *diva*, and so is not.
    pub fn is_plural(&self, lemma: &str) -> bool {
        let own = self.wordnet.nouns[lemma].attested;
        self.irregular
            .get(lemma)
            .is_some_and(|&singular| singular >= own)
    }

    /// Whether a noun's plural is spelled like another word, as *alas*, *species* and *does* are,
    /// and the noun is too rare to account for it.
    pub fn is_other_word(&self, lemma: &str, plural: &str) -> bool {
        let WordNet {
            nouns,
            verbs,
            modifiers,
            ..
        } = self.wordnet;
        let own = nouns[lemma].attested;
        let noun = nouns.get(plural).map(|noun| &noun.attested);
        let entries = [noun, verbs.get(plural), modifiers.get(plural)];
        let mut entries = entries.into_iter().flatten();
        entries.any(|&other| own == 0 || other > own)
            || own == 0 && self.verb_forms.contains(plural)
    }
}
