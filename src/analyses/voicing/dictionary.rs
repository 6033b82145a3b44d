//! Pronouncing dictionaries, and the nouns in f and θ that can be found in them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::arpabet::is_arpabet;
use super::segments::{Inventory, Transcription};
use crate::base::error::{Error, Result};
use crate::io::table::dictionary;
use crate::io::text::Encoding;

/// Words and their pronunciations.
#[derive(Clone, Debug)]
pub struct Dictionary {
    path: PathBuf,
    /// Sorted, so that the order of the file changes nothing.
    entries: BTreeMap<String, Vec<Transcription>>,
}

/// A word in f or θ whose pronunciation, with a plural ending, is another word's.
#[derive(Clone, Debug, PartialEq)]
pub struct Noun {
    /// The singular's spelling.
    pub singular: String,
    /// The spelling of what is taken for its plural.
    pub plural: String,
    /// The singular's pronunciation.
    pub transcription: Transcription,
    /// Whether the plural has v or ð.
    pub voiced: bool,
}

impl Dictionary {
    /// Reads CMUdict as distributed, or lines of a word, a tab and pronunciations in IPA.
    pub fn read(path: &Path) -> Result<Self> {
        let file = dictionary::Dictionary::read(path, Encoding::default())?;
        let listed: Vec<_> = file.entries().collect::<Result<_>>()?;
        // Alone, the `ay` of *eye* could be IPA.
        let in_arpabet = listed.iter().filter(|entry| is_arpabet(entry.sounds));
        let all_arpabet = 2 * in_arpabet.count() > listed.len();
        let has_tabs = listed.iter().any(|entry| entry.has_tab);
        let mut entries: BTreeMap<String, Vec<Transcription>> = BTreeMap::new();
        for dictionary::Entry {
            line,
            word,
            sounds,
            has_tab,
        } in listed
        {
            // Neither a title nor a third column may pass for IPA.
            let is_title = has_tabs && !has_tab && !is_arpabet(sounds);
            if sounds.is_empty() || sounds.contains('\t') || is_title {
                let problem = "expected only a word and its pronunciation: IPA after a tab, or \
                               ARPAbet after spaces; correct or remove the line";
                return Err(Error::at_line(path, line, problem));
            }
            let pronunciations = if all_arpabet && sounds.is_ascii() {
                Transcription::parse_all(&sounds.to_ascii_uppercase())
            } else {
                Transcription::parse_all(sounds)
            };
            let pronunciations = pronunciations.map_err(|problem| {
                let problem = format!("the pronunciation of `{word:.60}` {problem}");
                Error::at_line(path, line, problem)
            })?;
            let known = entries.entry(word.into()).or_default();
            for pronunciation in pronunciations {
                if !known.contains(&pronunciation) {
                    known.push(pronunciation);
                }
            }
        }
        if entries.is_empty() {
            return Err(Error::input(
                path,
                "the dictionary has no words; name one such as CMUdict",
            ));
        }
        Ok(Self {
            path: path.into(),
            entries,
        })
    }

    /// The file that was read.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Every pronunciation, with its word.
    pub fn pronunciations(&self) -> impl Iterator<Item = (&str, &Transcription)> {
        self.entries
            .iter()
            .flat_map(|(word, all)| all.iter().map(move |one| (word.as_str(), one)))
    }

    /// Its segments. Asking for stress is an error if it marks none.
    pub fn inventory(&self, stress: bool) -> Result<Inventory> {
        let inventory = Inventory::new(
            self.pronunciations()
                .flat_map(|(_, word)| word.segments(stress)),
        )?;
        if stress && !inventory.has_stress() {
            let problem =
                "the dictionary marks no primary stress; use one that does, or do without stress";
            return Err(Error::input(&self.path, problem));
        }
        Ok(inventory)
    }

    /// The paper's extra nouns, found by sound alone among words of one pronunciation. The paper's
    /// code ends a voiced plural in `s` where English has `z`, and lets a possessive hide a plural.
    pub fn nouns(&self, as_published: bool) -> Vec<Noun> {
        let voiced_suffix = if as_published { 's' } else { 'z' };
        let mut spellings = BTreeMap::new();
        for (word, all) in &self.entries {
            if let [only] = &all[..]
                && (as_published || !word.contains('\''))
            {
                // Of homophones the last stands, as in the paper's code.
                spellings.insert(only.as_str(), (word, only));
            }
        }
        let plural = |sound: String| {
            let &(word, _) = spellings.get(sound.as_str())?;
            (!word.contains('\'')).then_some(word)
        };
        let noun = |(sound, &(singular, transcription)): (&&str, &(&String, &Transcription))| {
            let (stem, fricative) = match sound.strip_suffix('f') {
                Some(stem) => (stem, 'v'),
                None => (sound.strip_suffix('θ')?, 'ð'),
            };
            let voiceless = plural(format!("{sound}s"));
            let found =
                voiceless.or_else(|| plural(format!("{stem}{fricative}{voiced_suffix}")))?;
            Some(Noun {
                singular: singular.clone(),
                plural: found.clone(),
                transcription: transcription.clone(),
                voiced: voiceless.is_none(),
            })
        };
        spellings.iter().filter_map(noun).collect()
    }
}
