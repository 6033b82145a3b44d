//! Finds each alignment's recording, by their keys: paths without extensions.
//!
//! Files with the same key belong together. So do files that only share their name, unless their
//! folders may be those of different speakers, who often have files of the same names.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use super::listing::split;
use crate::io::table::fold;

/// Folders that are named so, or in the plural, hold a kind of file and are no speaker's.
const KINDS: &str = "wav wave flac mp3 sph audio sound recording clip media video data corpus \
    textgrid grid tg aligned alignment annotation label transcript transcription mfa ctm json eaf \
    praat raw out output result forced";

/// How the message ends for a file that has no partner.
pub const ELSEWHERE: &str = "or only in what may be another speaker's folder; if that folder holds \
    the alignments of these recordings, name it with --alignments";

/// How the alignments came by their keys.
pub enum Keys {
    /// Each is its own file's, and any folder in it may be a speaker's.
    Paths,
    /// A file has named its recordings, with these folders of speakers. Its names hold for the whole
    /// corpus, unless it lies in a folder that is known to be a speaker's.
    Named(Vec<String>),
}

/// For each of `alignments`, its place among `recordings`, which are in order.
pub fn pair(recordings: &[&str], alignments: &[&str], origin: &Keys) -> Vec<Option<usize>> {
    let same = |key: &&str| recordings.binary_search(key).ok();
    let mut partners: Vec<_> = alignments.iter().map(same).collect();
    if partners.iter().all(Option::is_some) {
        return partners;
    }
    let [sounds, texts] =
        [recordings, alignments].map(|keys| Vec::from_iter(keys.iter().map(|key| fold(key))));
    let mut speakers = speakers(&sounds, &texts);
    let named = match origin {
        Keys::Paths => Vec::new(),
        Keys::Named(folders) => folders.iter().map(|folder| fold(folder)).collect(),
    };
    speakers.extend(
        named
            .iter()
            .map(String::as_str)
            .filter(|name| !is_kind(name)),
    );
    let by_speaker =
        [&sounds, &texts].map(|keys| unique(keys.iter().map(|key| signature(key, &speakers))));
    let by_name = [&sounds, &texts].map(|keys| unique(keys.iter().map(|key| split(key).1)));
    for (partner, key) in partners.iter_mut().zip(&texts) {
        let is_own = |&sound: &usize| !may_be_strangers(key, &sounds[sound]);
        let is_meant = |sound: &usize| matches!(origin, Keys::Named(_)) || is_own(sound);
        *partner = partner
            .or_else(|| only(&by_speaker, &signature(key, &speakers)).filter(is_meant))
            .or_else(|| only(&by_name, &split(key).1).filter(is_own));
    }
    partners
}

/// Whether each of two keys in small letters has a folder of its own. Nothing tells `old/ann` and
/// `new/ann` from `ann/monday` and `bo/monday`.
fn may_be_strangers(a: &str, b: &str) -> bool {
    // Order and repeats count, as speakers and sessions are often both numbered.
    let is_within = |inner, outer| {
        let mut outer = folders(outer);
        let mut inner = folders(inner).filter(|folder| !is_kind(folder));
        inner.all(|folder| outer.any(|other| other == folder))
    };
    !is_within(a, b) && !is_within(b, a)
}

fn folders(key: &str) -> impl Iterator<Item = &str> {
    split(key).0.split('/').filter(|folder| !folder.is_empty())
}

/// Whether each part of a name such as `mfa_out` is one of the [`KINDS`].
fn is_kind(folder: &str) -> bool {
    folder.split(['_', '-', ' ']).all(|part| {
        let singular = part.strip_suffix('s').unwrap_or(part);
        let mut kinds = KINDS.split(' ');
        kinds.any(|kind| kind == part || kind == singular)
    })
}

/// The names of the speakers' folders: those that occur on both sides, and the folders beside them.
fn speakers<'a>(sounds: &'a [String], texts: &'a [String]) -> HashSet<&'a str> {
    let paths = |keys: &'a [String]| -> HashSet<Vec<&str>> {
        keys.iter().map(|key| folders(key).collect()).collect()
    };
    let sides = [paths(sounds), paths(texts)];
    let names = sides
        .each_ref()
        .map(|paths| HashSet::<&str>::from_iter(paths.iter().flatten().copied()));
    let mut shared = &names[0] & &names[1];
    shared.retain(|name| !is_kind(name));
    let mut speakers = shared.clone();
    let all = || sides.iter().flatten();
    let mut parents = HashSet::new();
    for path in all() {
        let places = (0..path.len()).filter(|&at| shared.contains(path[at]));
        parents.extend(places.map(|at| &path[..at]));
    }
    for path in all() {
        // A folder that holds speakers' folders is an aligner's output, say, and not a speaker's.
        let is_beside =
            |&at: &usize| parents.contains(&path[..at]) && !parents.contains(&path[..=at]);
        let beside = (0..path.len()).filter(is_beside).map(|at| path[at]);
        speakers.extend(beside.filter(|name| !is_kind(name)));
    }
    speakers
}

/// Whose file it is, and its name.
fn signature<'a>(key: &'a str, speakers: &HashSet<&str>) -> (Vec<&'a str>, &'a str) {
    let own = folders(key).filter(|folder| speakers.contains(folder));
    (own.collect(), split(key).1)
}

/// The place of each item, or `None` if it is repeated.
fn unique<T: Eq + Hash>(items: impl Iterator<Item = T>) -> HashMap<T, Option<usize>> {
    let mut places = HashMap::new();
    for (place, item) in items.enumerate() {
        places
            .entry(item)
            .and_modify(|first| *first = None)
            .or_insert(Some(place));
    }
    places
}

/// The place of the recording that has `item`, if one recording and one alignment have it.
fn only<T: Eq + Hash>([sounds, texts]: &[HashMap<T, Option<usize>>; 2], item: &T) -> Option<usize> {
    texts.get(item)?.and(*sounds.get(item)?)
}
