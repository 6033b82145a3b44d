//! A corpus that is a folder of recordings with their alignments.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use rayon::prelude::*;

use super::labels::{Aligned, is_word};
use super::listing::{Entry, Kind, Listing, stem};
use super::{
    ChannelRule, Corpus, Fault, Options, Recording, Segment, ctm, gentle, reason, tiers, token_id,
};
use crate::error::{Error, Result};
use crate::format::list;
use crate::progress::Progress;
use crate::store::{LeftOut, PLACE_COLUMNS, is_store};

/// Each is kept if any token has something in it.
const COLUMNS: [&str; 5] = ["channel", "speaker", "phones", "tier", "folder"];

/// Where a recording's words are.
enum Source<'a> {
    File(&'a Entry),
    Read(Result<Vec<Aligned>>),
}

/// What one recording gives.
#[derive(Default)]
struct Found {
    segments: Vec<Segment>,
    left_out: Vec<LeftOut>,
    pauses: BTreeMap<String, usize>,
}

pub fn read(
    root: &Path,
    beside: &Path,
    options: &Options,
    progress: &dyn Progress,
) -> Result<Corpus> {
    let recordings = Listing::of(root, |kind| matches!(kind, Kind::Recording(_)))?;
    let alignments = Listing::of(beside, |kind| matches!(kind, Kind::TextGrid | Kind::Gentle))?;
    let mut sources = pair(&recordings, &alignments);
    add_ctm_files(beside, &recordings, options, &mut sources)?;
    let used = |kind| {
        sources
            .values()
            .any(|s| matches!(s, Source::File(e) if e.kind == kind))
    };
    let (textgrids, gentle) = (used(Kind::TextGrid), used(Kind::Gentle));
    if sources.is_empty() {
        let table = root.join("tokens.csv");
        let advice = match table.is_file() {
            _ if is_store(root) => "it is a store already, so give it to `sonolex study`".into(),
            true => format!("for a token table, name the file: {}", table.display()),
            false => "if they are elsewhere, name that folder with --alignments".into(),
        };
        let problem = format!("found no TextGrid, Gentle JSON or CTM alignments; {advice}");
        return Err(Error::input(beside, problem));
    } else if !textgrids && !options.tiers.is_empty() {
        return Err(Error::Usage(
            "--tier has no effect without TextGrids; drop it".into(),
        ));
    } else if !textgrids && options.channels.contains(&ChannelRule::ByTier) {
        return Err(Error::Usage(
            "--channel by-tier has no effect without TextGrids; drop it".into(),
        ));
    } else if !gentle && options.min_aligned.is_some() {
        return Err(Error::Usage(
            "--min-aligned has no effect without Gentle's JSON; drop it".into(),
        ));
    }
    let unaligned = recordings
        .entries
        .iter()
        .filter(|(key, _)| !sources.contains_key(*key));
    let unaligned = unaligned.map(|(_, entry)| {
        let fault = Fault::new(
            reason::NO_ALIGNMENT,
            "no alignment has this recording's name",
        );
        fault.left_out("", "", &entry.file)
    });
    let mut corpus = Corpus {
        root: root.into(),
        columns: PLACE_COLUMNS
            .iter()
            .chain(&COLUMNS)
            .map(|&name| name.into())
            .collect(),
        recordings: Vec::new(),
        left_out: unaligned.collect(),
    };
    let found = sources.into_par_iter().map(|(key, source)| {
        let entry = recordings.entries.get(&key);
        (
            entry,
            tokens(
                entry.map_or(&key, |e| &e.file),
                entry.is_some(),
                source,
                options,
            ),
        )
    });
    let mut pauses = BTreeMap::new();
    for (entry, found) in found.collect::<Vec<_>>() {
        corpus.left_out.extend(found.left_out);
        for (label, count) in found.pauses {
            *pauses.entry(label).or_insert(0) += count;
        }
        corpus.recordings.extend(entry.map(|entry| Recording {
            file: entry.file.clone(),
            path: entry.path.clone(),
            segments: found.segments,
        }));
    }
    note_pauses(pauses, progress);
    check_tiers(&corpus, &options.tiers)?;
    drop_empty_columns(&mut corpus);
    Ok(corpus)
}

/// Each alignment under its recording's key: the same path, or else the only file of that name.
fn pair<'a>(recordings: &Listing, alignments: &'a Listing) -> BTreeMap<String, Source<'a>> {
    let mut sources = BTreeMap::new();
    for (key, entry) in &alignments.entries {
        let same = recordings.entries.contains_key(key).then_some(key.as_str());
        let partner = same.or_else(|| alignments.only(key).and(recordings.only(key)));
        // JSON without a recording is most likely something else.
        if partner.is_some() || entry.kind == Kind::TextGrid {
            sources.insert(partner.unwrap_or(key).into(), Source::File(entry));
        }
    }
    sources
}

fn add_ctm_files(
    folder: &Path,
    recordings: &Listing,
    options: &Options,
    sources: &mut BTreeMap<String, Source>,
) -> Result<()> {
    let mut origins = BTreeMap::new();
    for (own, entry) in &Listing::of(folder, |kind| kind == Kind::Ctm)?.entries {
        let named = match ctm::words(&entry.path, options) {
            Ok(named) => named,
            Err(error) => {
                sources
                    .entry(own.clone())
                    .or_insert(Source::Read(Err(error)));
                continue;
            }
        };
        let subfolder = own.strip_suffix(stem(own)).unwrap_or_default();
        for (name, words) in named {
            let bare = name.rsplit_once('.').map_or(&*name, |parts| parts.0);
            let find = |name: &str| {
                let exact = [format!("{subfolder}{name}"), name.into()];
                let exact = exact
                    .into_iter()
                    .find(|key| recordings.entries.contains_key(key));
                exact.or_else(|| recordings.only(name).map(String::from))
            };
            let key = find(&name)
                .or_else(|| find(bare))
                .unwrap_or_else(|| name.clone());
            let first = origins
                .entry(key.clone())
                .or_insert_with(|| entry.path.clone());
            if *first != entry.path {
                let problem = format!(
                    "{} also aligns {name}; name the one to use with --alignments",
                    first.display()
                );
                return Err(Error::input(&entry.path, problem));
            }
            if sources
                .get(&key)
                .is_some_and(|source| is_other_json(source, options))
            {
                sources.remove(&key);
            }
            if let Source::Read(Ok(all)) =
                sources.entry(key).or_insert(Source::Read(Ok(Vec::new())))
            {
                all.extend(words);
            }
        }
    }
    Ok(())
}

/// Recorders and downloaders leave JSON of their own beside a recording.
fn is_other_json(source: &Source, options: &Options) -> bool {
    matches!(source, Source::File(entry)
        if entry.kind == Kind::Gentle && gentle::words(&entry.path, options).is_err())
}

fn tokens(file: &str, exists: bool, source: Source, options: &Options) -> Found {
    let is_ctm = matches!(source, Source::Read(_));
    let words = match source {
        Source::Read(words) => words,
        Source::File(entry) if entry.kind == Kind::Gentle => gentle::words(&entry.path, options),
        Source::File(entry) => tiers::words(&entry.path, options),
    };
    let mut found = Found::default();
    let words = words.unwrap_or_else(|error| {
        let fault = Fault::new(reason::BAD_ALIGNMENT, error.to_string());
        found.left_out.push(fault.left_out("", "", file));
        Vec::new()
    });
    let folder = file.rsplit_once('/').map_or("", |parts| parts.0);
    let mut ids = HashSet::new();
    let mut words: Vec<_> = words.into_iter().enumerate().collect();
    if is_ctm {
        // Which of two words with one start is kept must not depend on the order of rows.
        words.sort_by_cached_key(|(_, aligned)| {
            // A span's times are not negative, so their bits sort as they do.
            let span = aligned.span.as_ref().ok();
            let times = span.map(|span| (span.start.to_bits(), span.end.map(f64::to_bits)));
            (times, aligned.word.clone(), aligned.speaker.clone())
        });
    }
    for (index, aligned) in words {
        let Aligned {
            word,
            start,
            span,
            channel,
            tier,
            speaker,
            phones,
        } = aligned;
        // A row that is cut short has no word, and is still a fault.
        let cut_short = span
            .as_ref()
            .is_err_and(|f| f.reason == reason::BAD_ALIGNMENT);
        if !is_word(&word, &options.kept_labels) && !cut_short {
            *found.pauses.entry(word).or_insert(0) += 1;
            continue;
        }
        let id = match start {
            Some(_) => token_id(file, channel, &tier, start),
            None => format!("{file}:word{}", index + 1),
        };
        let span = span.and_then(|span| {
            if !exists {
                Err(Fault::new(
                    reason::MISSING,
                    "no recording has this alignment's name",
                ))
            } else if !ids.insert(id.clone()) {
                Err(Fault::new(
                    reason::SAME_START,
                    "an earlier word has the same start",
                ))
            } else {
                Ok(span)
            }
        });
        match span {
            Err(fault) => found.left_out.push(fault.left_out(&id, &word, file)),
            Ok(span) => {
                let [start, end] = span.cells();
                let cells = [
                    file.into(),
                    start,
                    end,
                    channel.cell(),
                    speaker,
                    phones,
                    tier,
                    folder.into(),
                ];
                let cells = cells.into();
                found.segments.push(Segment {
                    id,
                    word,
                    span,
                    channel,
                    cells,
                });
            }
        }
    }
    found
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
    let idle = |name: &&String| !used.iter().any(|tier| tiers::may_mean(name, tier));
    match names.iter().find(idle).filter(|_| !used.is_empty()) {
        Some(name) => Err(Error::Usage(format!(
            "--tier {name:?} has no word in any TextGrid; check its spelling, or drop it"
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
