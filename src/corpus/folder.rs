//! A corpus that is a folder of recordings with their alignments.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use rayon::prelude::*;

use super::alignment::{ALIGN_FIRST, Alignment, Content, Format, may_mean};
use super::listing::{Entry, Listing, split};
use super::pairing::ELSEWHERE;
use super::sources::{Source, Sources};
use super::words::{self, COLUMNS, Found};
use super::{ChannelRule, Corpus, Fault, Options, Recording, reason};
use crate::base::error::{Error, Result};
use crate::base::format::{counted, list};
use crate::base::progress::Progress;
use crate::io::output::is_store;
use crate::tokens::{LeftOut, PLACE_COLUMNS};

/// Reads the recordings under `root`, with the alignments under `beside`.
pub fn read(
    root: &Path,
    beside: &Path,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Corpus> {
    let mut listing = Listing::of(root)?;
    let apart = (beside != root).then(|| Listing::of(beside)).transpose()?;
    let files = apart
        .as_ref()
        .map_or(&listing.others, |apart| &apart.others);
    let sources = Sources::find(files, &mut listing.recordings, &listing.others, options)?;
    let unreadable = apart.iter().flat_map(|apart| &apart.unreadable);
    let unreadable = unreadable
        .chain(&listing.unreadable)
        .map(|(folder, cause)| {
            let detail = format!("{}: {cause}", folder.path.display());
            Fault::new(reason::UNREADABLE_FOLDER, detail).left_out("", "", &folder.file)
        });
    let mut left_out: Vec<LeftOut> = unreadable.collect();
    if sources.chosen.is_empty() {
        let advice = advice(root, &listing, &sources);
        let problem = format!(
            "found no alignments that can be read{advice}{}",
            LeftOut::causes(&left_out)
        );
        return Err(Error::input(beside, problem));
    }
    refuse_idle(&sources, options)?;
    left_out.extend(unaligned(&listing, &sources));
    note_passed_over(&sources.passed_over, progress);

    let mut corpus = Corpus {
        root: root.into(),
        columns: PLACE_COLUMNS
            .iter()
            .chain(&COLUMNS)
            .map(|&name| name.into())
            .collect(),
        recordings: Vec::new(),
        left_out,
    };
    let read = |(key, source): (String, Source)| {
        progress.check()?;
        let entry = listing.recordings.get(&key);
        let file = source.entry.file.clone();
        let (alignment, found) = read_source(&key, entry, source, options);
        Ok((entry, file, alignment, found))
    };
    let mut pauses = BTreeMap::new();
    let mut unread = BTreeMap::new();
    let mut assumptions = BTreeMap::new();
    let all: Result<Vec<_>> = sources.chosen.into_par_iter().map(read).collect();
    for (entry, file, alignment, found) in all? {
        corpus.left_out.extend(found.left_out);
        for (label, count) in found.pauses {
            *pauses.entry(label).or_insert(0) += count;
        }
        for tier in alignment.unread {
            *unread.entry(tier).or_insert(0) += 1;
        }
        if let Some(assumption) = alignment.assumption {
            assumptions.entry(assumption).or_insert((file, 0)).1 += 1;
        }
        corpus.recordings.extend(entry.map(|entry| Recording {
            file: entry.file.clone(),
            path: entry.path.clone(),
            domain: alignment.domain,
            segments: found.segments,
        }));
    }
    note_pauses(pauses, progress);
    note_unread(&unread, progress);
    for (assumption, (first, count)) in assumptions {
        let alignments = counted(count, "alignment");
        progress.note(&format!("in {alignments}, such as {first}, {assumption}"));
    }
    check_tiers(&corpus, &options.tiers)?;
    drop_empty_columns(&mut corpus);
    Ok(corpus)
}

/// The alignment of the recording `key` without its words, and what has become of those.
fn read_source(
    key: &str,
    recording: Option<&Entry>,
    source: Source,
    options: &Options,
) -> (Alignment, Found) {
    let Source {
        entry,
        format,
        read,
    } = source;
    let file = recording.map_or(key, |recording| &recording.file);
    let path = recording.map(|recording| recording.path.as_path());
    match read.unwrap_or_else(|| format.read(&entry.path, path, options)) {
        Ok(mut alignment) => {
            let words = std::mem::take(&mut alignment.words);
            let found = words::tokens(file, path.is_some(), words, format == Format::Ctm, options);
            (alignment, found)
        }
        Err(error) => {
            let fault = Fault::new(reason::BAD_ALIGNMENT, error.to_string());
            let found = Found {
                left_out: vec![fault.left_out("", "", file)],
                ..Found::default()
            };
            (Alignment::default(), found)
        }
    }
}

/// What to do about a folder without alignments, to follow the words that say so.
fn advice(root: &Path, listing: &Listing, sources: &Sources) -> String {
    let table = root.join("tokens.csv");
    let names: HashSet<&str> = listing.recordings.keys().map(|key| split(key).1).collect();
    let foreign = sources
        .unusable
        .iter()
        .find_map(|(entry, content)| match content {
            Content::Foreign(problem) if names.contains(annotated(entry).1) => Some(problem),
            _ => None,
        });
    if is_store(root) {
        "; it is a store already, so give it to `sonolex study`".into()
    } else if table.is_file() {
        format!("; for a token table, name the file: {}", table.display())
    } else if let Some(problem) = foreign {
        format!(": {problem}. Or align anew.\n{ALIGN_FIRST}")
    } else if names.is_empty() {
        ", and no recordings; name the folder that holds them".into()
    } else {
        format!("; if they are elsewhere, name that folder with --alignments.\n{ALIGN_FIRST}")
    }
}

/// The folder and the name of the recording that a file annotates. emuDB adds to the name.
fn annotated(entry: &Entry) -> (&str, &str) {
    split(entry.key().trim_end_matches("_annot"))
}

/// A row for each recording that has no alignment, with what it has instead.
fn unaligned(listing: &Listing, sources: &Sources) -> Vec<LeftOut> {
    let mut instead = HashMap::new();
    for (entry, content) in &sources.unusable {
        let best = instead.entry(annotated(entry)).or_insert((entry, content));
        if *best.1 == Content::Transcript {
            *best = (entry, content);
        }
    }
    let row = |(key, recording): (&String, &Entry)| {
        let fault = match instead.get(&split(key)) {
            Some((_, Content::Foreign(problem))) => Fault::new(reason::BAD_ALIGNMENT, problem),
            Some((transcript, _)) => Fault::new(
                reason::NO_ALIGNMENT,
                format!(
                    "{} has no times of words; give it to an aligner, such as the Montreal Forced Aligner",
                    transcript.file
                ),
            ),
            None => Fault::new(
                reason::NO_ALIGNMENT,
                format!("no alignment has this recording's name, {ELSEWHERE}"),
            ),
        };
        fault.left_out("", "", &recording.file)
    };
    let recordings = listing.recordings.iter();
    recordings
        .filter(|(key, _)| !sources.chosen.contains_key(*key))
        .map(row)
        .collect()
}

fn refuse_idle(sources: &Sources, options: &Options) -> Result<()> {
    let formats = || sources.chosen.values().map(|source| source.format);
    if !formats().any(Format::has_tiers) {
        let by_tier = options.channels.contains(&ChannelRule::ByTier);
        let given = [
            ("--tier", !options.tiers.is_empty()),
            ("--channel by-tier", by_tier),
        ];
        Error::refuse_idle(given, "alignments that have no tiers")?;
    }
    let is_idle = options.min_aligned.is_some() && !formats().any(|used| used == Format::Gentle);
    Error::refuse_idle(
        [("--min-aligned", is_idle)],
        "other alignments than Gentle's",
    )
}

fn note_passed_over(entries: &[&Entry], progress: &dyn Progress) {
    let files: Vec<&str> = entries.iter().map(|entry| entry.file.as_str()).collect();
    if !files.is_empty() {
        progress.note(&format!(
            "where a recording has several alignments, one is read, and these are not: {}",
            list(&files, 3)
        ));
    }
}

fn note_unread(tiers: &BTreeMap<String, usize>, progress: &dyn Progress) {
    let describe =
        |(name, &files): (&String, &usize)| format!("{name:?} ({})", counted(files, "file"));
    let tiers: Vec<String> = tiers.iter().map(describe).collect();
    if !tiers.is_empty() {
        progress.note(&format!(
            "these tiers have labels and are not read: {}; if one holds words, name all word tiers \
             with --tier",
            list(&tiers, 20)
        ));
    }
}

fn note_pauses(mut pauses: BTreeMap<String, usize>, progress: &dyn Progress) {
    pauses.remove("");
    let mut pauses: Vec<_> = pauses.into_iter().collect();
    pauses.sort_by_key(|pause| std::cmp::Reverse(pause.1));
    let labels = pauses.iter().map(|(label, n)| format!("{label} ({n})"));
    let list = list(&labels.collect::<Vec<_>>(), 8);
    if !list.is_empty() {
        progress.note(&format!(
            "these labels are taken as pauses or noise, not words: {list}; --keep-label keeps one"
        ));
    }
}

/// Among several names, a misspelt one would lose a speaker unnoticed.
fn check_tiers(corpus: &Corpus, names: &[String]) -> Result<()> {
    let column = corpus
        .columns
        .iter()
        .position(|name| name == "tier")
        .unwrap_or_default();
    let used: HashSet<&String> = corpus
        .segments()
        .map(|token| &token.cells[column])
        .collect();
    let idle = |name: &&String| !used.iter().any(|tier| may_mean(name, tier));
    match names.iter().find(idle).filter(|_| !used.is_empty()) {
        Some(name) => Err(Error::Usage(format!(
            "--tier {name:?} has no word in any alignment; check its spelling, or drop it"
        ))),
        None => Ok(()),
    }
}

fn drop_empty_columns(corpus: &mut Corpus) {
    for column in (PLACE_COLUMNS.len()..corpus.columns.len()).rev() {
        if corpus
            .segments()
            .all(|segment| segment.cells[column].is_empty())
        {
            corpus.columns.remove(column);
            for segment in corpus.recordings.iter_mut().flat_map(|r| &mut r.segments) {
                segment.cells.remove(column);
            }
        }
    }
}
