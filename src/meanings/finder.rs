//! Finds a label's word in the lexicon, and its vector in each file.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};

use rayon::prelude::*;

use super::labels::{Label, Labels};
use super::ledger::Ledger;
use super::lexicon::{Entry, Lexicon};
use super::paradigms::{Paradigms, bytes_to_fit};
use super::vectors::{Defect, Vectors};
use super::{Sources, Word};
use crate::Result;
use crate::base::format::{count, counted, listing};
use crate::base::progress::Progress;
use crate::io::table::{find_column, fold, no_such_column};
use crate::io::text::nfc;

/// If one word in so many has no vector, the file's own entries are shown.
const MANY_ONE_IN: usize = 5;

/// A label's word.
pub struct Found<'a> {
    /// Under a name that its homographs may share.
    pub word: Cow<'a, Word>,
    /// Its vector in each space that is not simulated.
    pub vectors: Vec<&'a [f32]>,
    /// Its cell in each simulated column.
    pub features: Vec<&'a str>,
}

/// The sources, once they are read.
pub struct Finder<'a> {
    sources: &'a Sources,
    labels: HashSet<&'a str>,
    /// No label has a small letter, as with FAVE, so capitals say nothing about a word.
    all_capitals: bool,
    pub lexicon: Option<Lexicon>,
    /// Each file under its space's name, `gold` first.
    pub files: Vec<(&'a str, Vectors)>,
    pub paradigms: Option<Paradigms>,
}

impl<'a> Finder<'a> {
    pub fn new(
        labels: &'a Labels,
        sources: &'a Sources,
        ledger: &mut Ledger,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let read = |input| {
            progress.begin("Reading the lexicon", 0)?;
            Lexicon::read(input, sources, ledger)
        };
        let lexicon = sources.lexicon.as_ref().map(read).transpose()?;
        let listed = lexicon.iter().flat_map(|lexicon| &lexicon.header);
        let columns: Vec<&str> = labels
            .columns
            .iter()
            .chain(listed)
            .map(String::as_str)
            .collect();
        let mut named = sources.meaning.iter().chain(sources.features());
        if let Some(name) = named.find(|name| find_column(&columns, name).is_none()) {
            return Err(no_such_column(name, columns));
        }
        let names: HashSet<&str> = labels.distinct.iter().map(Label::name).collect();
        let needed: Vec<&str> = match &lexicon {
            Some(lexicon) => {
                let labels = lexicon
                    .entries
                    .iter()
                    .filter(|entry| entry.fault.is_none())
                    .map(Entry::label);
                labels
                    .flat_map(|label| [&label.spelling].into_iter().chain(&label.meaning))
                    .map(String::as_str)
                    .collect()
            }
            None => names.iter().copied().collect(),
        };
        let gold = sources.vectors.iter().map(|input| ("gold", input));
        let further = sources
            .spaces
            .iter()
            .map(|it| (it.name.as_str(), &it.vectors));
        let mut files = Vec::new();
        for (name, input) in gold.chain(further) {
            let words = needed.iter().copied();
            let vectors = Vectors::read(input, sources.encoding, words, ledger.room(), progress)?;
            ledger.hold(vectors.bytes());
            files.push((name, vectors));
        }
        let paired = lexicon.as_ref().filter(|_| sources.vectors.is_some());
        check_room(&files, paired, ledger)?;
        let mut paradigms = None;
        if let Some(lexicon) = paired {
            progress.begin("Fitting CCA and FRACSS", 0)?;
            let gold = &files[0].1;
            let vector = |entry: &Entry| match &entry.fault {
                Some(fault) => Err(fault.clone()),
                None => gold
                    .get(key(entry, gold))
                    .map_err(|defect| defect.to_string()),
            };
            let vectors: Vec<_> = lexicon.entries.iter().map(vector).collect();
            let dimensions = gold.contents.dimensions;
            let agree = &sources.contrast.agree;
            let fitted = Paradigms::fit(lexicon, &vectors, dimensions, agree)?;
            ledger.hold(fitted.bytes());
            paradigms = Some(fitted);
        }
        Ok(Self {
            sources,
            all_capitals: !names.iter().any(|name| name.contains(char::is_lowercase)),
            labels: names,
            lexicon,
            files,
            paradigms,
        })
    }

    /// The names and dimensions of the spaces in [`Found::vectors`].
    pub fn spaces(&self) -> Vec<(&'a str, usize)> {
        let mut spaces: Vec<_> = self
            .files
            .iter()
            .map(|(name, file)| (*name, file.contents.dimensions))
            .collect();
        if let Some(paradigms) = &self.paradigms {
            spaces.splice(
                1..1,
                super::THEORIES.map(|name| (name, paradigms.gold.dimensions)),
            );
        }
        spaces
    }

    /// A label's word, or the reason why it is left out.
    pub fn find<'s>(&'s self, label: &'s Label) -> Result<Found<'s>, String> {
        let mut vectors = Vec::new();
        let mut entry = None;
        let word = match &self.lexicon {
            None => Cow::Owned(Word::plain(&self.spelling(label.name()))),
            Some(lexicon) => {
                let at = lexicon.find(label)?;
                entry = Some(&lexicon.entries[at]);
                Cow::Borrowed(match &self.paradigms {
                    None => &lexicon.entries[at].word,
                    Some(paradigms) => {
                        let place = paradigms.place(lexicon, at)?;
                        vectors.extend(predicted(paradigms, place, self.sources.own_pairs)?);
                        &paradigms.words[place]
                    }
                })
            }
        };
        for (name, file) in &self.files[usize::from(self.paradigms.is_some())..] {
            let vector = file.get(entry.map_or(&word.word, |entry| key(entry, file)));
            vectors.push(vector.map_err(|defect| match *name {
                "gold" => defect.to_string(),
                _ => format!("{defect} in the space {name}"),
            })?);
        }
        let feature = |(at, own): (usize, &'s Option<String>)| {
            own.as_deref()
                .or_else(|| entry?.label().features[at].as_deref())
                .unwrap_or_default()
        };
        let features: Vec<&str> = label.features.iter().enumerate().map(feature).collect();
        if !features.is_empty() && features.iter().all(|cell| cell.is_empty()) {
            return Err("no value in any column of --simulate".into());
        }
        Ok(Found {
            word,
            vectors,
            features,
        })
    }

    /// A name as the files list it, and as it is if any of them has it so. Without a file, it is put
    /// in small letters only if another label is spelled that way.
    fn spelling(&self, name: &str) -> String {
        let exact = nfc(name);
        let small = fold(name);
        if self.files.is_empty() && self.labels.contains(small.as_str()) {
            return small;
        }
        let found = self.files.iter().filter_map(|(_, file)| {
            if self.all_capitals {
                file.find_small(name)
            } else {
                file.find(name)
            }
        });
        let best = if self.all_capitals { &*small } else { &*exact };
        found
            .min_by_key(|&listed| listed != best)
            .unwrap_or(&exact)
            .into()
    }

    /// The labels that found a word of which they are not just the capitals.
    fn respelled(&self) -> BTreeSet<String> {
        let listed = |name: &str| {
            let listed = match &self.lexicon {
                Some(lexicon) => lexicon.name_for(name)?.into(),
                None => self.spelling(name),
            };
            (listed != nfc(name) && listed != fold(name)).then(|| format!("{name:?} as {listed:?}"))
        };
        self.labels.par_iter().copied().filter_map(listed).collect()
    }

    /// What a file has in place of the words that it lacks, if those are many.
    fn absent_note(&self, file: &Vectors, which: &str) -> Option<String> {
        let entries = self.lexicon.iter().flat_map(|lexicon| &lexicon.entries);
        let entries = entries.filter(|entry| entry.fault.is_none());
        let labels = self
            .labels
            .iter()
            .copied()
            .filter(|_| self.lexicon.is_none());
        let mut words: Vec<&str> = entries
            .map(|entry| key(entry, file))
            .chain(labels)
            .collect();
        let all = words.len();
        words.retain(|word| file.find(word).is_none());
        words.sort_unstable();
        (!words.is_empty() && words.len() * MANY_ONE_IN >= all).then(|| {
            let entries = file.sample.describe(&words);
            let absent = count(words.len());
            format!(
                "Words that are not in {which}: {absent} of {}. {entries}",
                count(all)
            )
        })
    }

    /// What was merged, chosen or passed over in the files.
    pub fn notes(&self) -> Vec<String> {
        let note = "Labels that are not listed as they are written are read as a listed word";
        let mut notes = Vec::from_iter(listing(note, &self.respelled()));
        for (name, file) in &self.files {
            let which = match *name {
                "gold" => "the vectors file".into(),
                _ => format!("the file of the space {name}"),
            };
            let note = format!("Of duplicate entries in {which} the first is used");
            notes.extend(listing(&note, &file.duplicates));
            notes.extend(file.contents.notes(&which));
            notes.extend(self.absent_note(file, &which));
            let entries = self.lexicon.iter().flat_map(|lexicon| &lexicon.entries);
            let borrows = |entry: &&Entry| {
                let key = key(entry, file);
                entry.fault.is_none() && key != entry.label().name() && file.get(key).is_ok()
            };
            let borrowing: BTreeSet<_> = entries
                .filter(borrows)
                .map(|entry| entry.word.word.clone())
                .collect();
            let note = format!("Meanings that are not in {which} take their spelling's vector");
            notes.extend(listing(&note, &borrowing));
        }
        notes.extend(
            self.lexicon
                .iter()
                .flat_map(|lexicon| &lexicon.notes)
                .cloned(),
        );
        notes.extend(
            self.paradigms
                .iter()
                .flat_map(|paradigms| &paradigms.notes)
                .cloned(),
        );
        notes
    }
}

/// Fails unless the `files` have had room, and CCA and FRACSS have room for the `paired` lexicon.
/// One refusal asks for both.
fn check_room(files: &[(&str, Vectors)], paired: Option<&Lexicon>, ledger: &Ledger) -> Result<()> {
    let shrink = "use fewer words or shorter vectors";
    let Some((lexicon, (_, gold))) = paired.zip(files.first()) else {
        return ledger.check(0, "keeping the words' vectors", shrink);
    };
    let is_listed = |entry: &&Entry| gold.find(key(entry, gold)).is_some();
    let listed = lexicon.entries.iter().filter(is_listed);
    let words: Vec<&Word> = listed.map(|entry| &entry.word).collect();
    let dimensions = gold.contents.dimensions;
    let count = counted(words.len(), "word");
    let job = format!("fitting CCA and FRACSS to {count} of {dimensions} dimensions");
    ledger.check(bytes_to_fit(&words, dimensions), &job, shrink)
}

/// What an entry's vector is listed under. Embeddings trained on text have one for all the meanings
/// of a spelling, and CCA and FRACSS can still predict a vector for each.
fn key<'e>(entry: &'e Entry, file: &Vectors) -> &'e str {
    let label = entry.label();
    let listed = |meaning: &&str| file.find(meaning).is_some();
    label
        .meaning
        .as_deref()
        .filter(listed)
        .unwrap_or(&label.spelling)
}

/// A word's vectors in `gold`, `cca` and `fracss`.
fn predicted(paradigms: &Paradigms, word: usize, own_pairs: bool) -> Result<[&[f32]; 3], String> {
    let own = paradigms.gold.vector(word);
    let Ok(pair) = paradigms
        .pairs
        .binary_search_by_key(&word, |pair| pair.inflected)
    else {
        return Ok([own; 3]);
    };
    let [cca, fracss] = [&paradigms.cca, &paradigms.fracss]
        .map(|method| &method.get(own_pairs)[pair * own.len()..][..own.len()]);
    match Defect::of(cca).or(Defect::of(fracss)) {
        Some(_) => Err("the lexicon's other pairs predict no vector for it".into()),
        None => Ok([own, cca, fracss]),
    }
}
