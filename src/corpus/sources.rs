//! Chooses the alignment of each recording among the files of a folder.

use std::collections::{BTreeMap, HashMap, HashSet, btree_map};
use std::path::Path;

use rayon::prelude::*;

use super::Options;
use super::alignment::{Alignment, Content, Format, extension, recognise};
use super::audio::Audio;
use super::listing::{Entry, recording_rank, split, without_extension};
use super::pairing::{Keys, pair};
use crate::base::error::{Error, Result};

/// The Spoken Dutch Corpus keeps its words in these, and other TextGrids of the same name beside.
const WORD_GRIDS: [&str; 2] = ["awd", "wrd"];

/// Where a recording's words are.
pub struct Source<'a> {
    pub entry: &'a Entry,
    pub format: Format,
    /// The words, if the file names its recordings and so has been read already.
    pub read: Option<Result<Alignment>>,
}

#[derive(Default)]
pub struct Sources<'a> {
    /// Each under its recording's key, or under its own if it has none.
    pub chosen: BTreeMap<String, Source<'a>>,
    /// The alignments whose recordings have a better one.
    pub passed_over: Vec<&'a Entry>,
    /// The annotations that are not read, and the transcripts.
    pub unusable: Vec<(&'a Entry, Content)>,
}

/// An alignment with the key that it gives its recording.
type Candidate<'a> = (String, Source<'a>);

impl<'a> Sources<'a> {
    /// Pairs the alignments among `files` with `recordings`. A file of an `unknown` extension is
    /// added to the recordings if it holds sound, and has the name of an alignment that lacks one.
    pub fn find(
        files: &'a [Entry],
        recordings: &mut BTreeMap<String, Entry>,
        unknown: &[Entry],
        options: &Options,
    ) -> Result<Self> {
        let content = |entry: &'a Entry| (entry, recognise(&entry.path, options.encoding));
        let mut sources = Self::default();
        let mut formats = BTreeMap::<Format, Vec<&Entry>>::new();
        for (entry, content) in files.par_iter().map(content).collect::<Vec<_>>() {
            match content {
                Content::Alignment(format) => formats.entry(format).or_default().push(entry),
                Content::Other => {}
                content => sources.unusable.push((entry, content)),
            }
        }
        let mut groups = Vec::new();
        for (format, entries) in formats {
            groups.push(sources.candidates(format, entries, recordings, options));
        }
        add_unknown(recordings, unknown, &groups);
        let keys: Vec<&str> = recordings.keys().map(String::as_str).collect();
        for (candidates, origin) in groups {
            let own: Vec<&str> = candidates.iter().map(|(key, _)| key.as_str()).collect();
            let partners = pair(&keys, &own, &origin);
            for ((own, source), partner) in candidates.into_iter().zip(partners) {
                let key = partner.map(|place| keys[place]);
                sources.offer(key.map_or(own, String::from), source)?;
            }
        }
        sources.passed_over.dedup_by_key(|entry| &entry.file);
        Ok(sources)
    }

    /// The alignments in files of one format, and how they came by their keys.
    fn candidates(
        &mut self,
        format: Format,
        mut entries: Vec<&'a Entry>,
        recordings: &BTreeMap<String, Entry>,
        options: &Options,
    ) -> (Vec<Candidate<'a>>, Keys) {
        let source = |entry, read| Source {
            entry,
            format,
            read,
        };
        let mut candidates = Vec::new();
        if !format.names_recordings() {
            entries.sort_by_key(|entry| !WORD_GRIDS.contains(&extension(&entry.path).as_str()));
            let mut keys = HashSet::new();
            for entry in entries {
                let key = recording_key(entry.key(), recordings);
                if keys.insert(key) {
                    candidates.push((key.into(), source(entry, None)));
                } else {
                    self.passed_over.push(entry);
                }
            }
            return (candidates, Keys::Paths);
        }
        let mut folders = Vec::new();
        let paths: Vec<&Path> = entries.iter().map(|entry| entry.path.as_path()).collect();
        for (entry, named) in entries.iter().zip(format.read_named(&paths, options)) {
            let named = match named {
                Ok(named) => named,
                Err(error) => {
                    candidates.push((entry.key().into(), source(entry, Some(Err(error)))));
                    continue;
                }
            };
            let mut merged = BTreeMap::<String, Alignment>::new();
            for (name, alignment) in named {
                let name = name.replace('\\', "/");
                let name = name.trim_start_matches("./").trim_start_matches('/');
                folders.push(split(split(name).0).1.into());
                // Rows may call one recording `a` and `a.sph`.
                let whole = merged
                    .entry(named_key(entry, name, recordings))
                    .or_default();
                whole.words.extend(alignment.words);
                whole.assumption = alignment.assumption;
            }
            let candidate = |(key, alignment)| (key, source(entry, Some(Ok(alignment))));
            candidates.extend(merged.into_iter().map(candidate));
        }
        (candidates, Keys::Named(folders))
    }

    /// Takes `source` for the recording `key`, unless that has one already.
    fn offer(&mut self, key: String, source: Source<'a>) -> Result<()> {
        match self.chosen.entry(key) {
            btree_map::Entry::Vacant(place) => {
                place.insert(source);
            }
            btree_map::Entry::Occupied(taken) => {
                let first = taken.get();
                let is_read = |source: &Source| matches!(source.read, Some(Ok(_)));
                if first.format == source.format && is_read(first) && is_read(&source) {
                    let problem = format!(
                        "{} also aligns {}; name the one to use with --alignments",
                        first.entry.path.display(),
                        taken.key()
                    );
                    return Err(Error::input(&source.entry.path, problem));
                }
                self.passed_over.push(source.entry);
            }
        }
        Ok(())
    }
}

/// A key without the extension that `a.wav.json` and `a.TextGrid.txt` leave in theirs.
fn recording_key<'a>(key: &'a str, recordings: &BTreeMap<String, Entry>) -> &'a str {
    let path = Path::new(key);
    let is_doubled = recording_rank(path).is_some() || Format::by_extension(path).is_some();
    if is_doubled && !recordings.contains_key(key) {
        without_extension(key)
    } else {
        key
    }
}

/// The key of a recording that the file `entry` calls `name`: from that file's folder, from the
/// corpus's, or from further up.
fn named_key(entry: &Entry, name: &str, recordings: &BTreeMap<String, Entry>) -> String {
    let beside = |name: &str| match split(&entry.file).0 {
        "" => name.into(),
        folder => format!("{folder}/{name}"),
    };
    let exact = |name: &str| {
        let tails = name.match_indices('/').map(|(at, _)| &name[at + 1..]);
        let tails = tails.filter(|tail| tail.contains('/'));
        let mut keys = [beside(name), name.into()]
            .into_iter()
            .chain(tails.map(String::from));
        keys.find(|key| recordings.contains_key(key))
    };
    let found = exact(name).or_else(|| exact(without_extension(name)));
    found.unwrap_or_else(|| beside(recording_key(name, recordings)))
}

fn add_unknown(
    recordings: &mut BTreeMap<String, Entry>,
    unknown: &[Entry],
    groups: &[(Vec<Candidate>, Keys)],
) {
    let candidates = || groups.iter().flat_map(|group| &group.0);
    let mut lone: HashSet<&str> = candidates().map(|(key, _)| split(key).1).collect();
    for key in recordings.keys() {
        lone.remove(split(key).1);
    }
    let alignments: HashSet<&Path> = candidates()
        .map(|(_, source)| &*source.entry.path)
        .collect();
    let is_sound = |entry: &&Entry| {
        lone.contains(split(entry.key()).1)
            && !alignments.contains(&*entry.path)
            && Audio::open(&entry.path).is_ok()
    };
    let sounds: HashMap<_, _> = unknown
        .iter()
        .filter(is_sound)
        .map(|entry| (entry.key(), entry))
        .collect();
    recordings.extend(
        sounds
            .into_iter()
            .map(|(key, entry)| (key.into(), entry.clone())),
    );
}
