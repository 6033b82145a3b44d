//! From a corpus to a store of C-FBSF rows.

mod excerpt;
mod inputs;
mod jobs;
mod journal;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::Path;

use half::f16;
use rayon::prelude::*;

use crate::base::error::{Error, Result};
use crate::base::format::counted;
use crate::base::progress::Progress;
use crate::corpus::audio::{self, Doubt};
use crate::corpus::{self, Corpus, Recording, Segment, reason};

use crate::forms::{Forms, Sampling};
use crate::io::output::Output;
use crate::io::table::value_key;
use crate::io::{Frame, Input};
use crate::store::{Manifest, Shard, Store, StoreWriter};
use crate::tokens::LeftOut;
pub use excerpt::Excerpt;
pub use inputs::Inputs;
use journal::Journal;

/// Longer tokens are nearly always an aligner's mistake.
pub const DEFAULT_MAX_SECONDS: f64 = 3.0;

/// What is extracted, and how.
#[derive(Clone, Debug)]
pub struct Options {
    /// How the corpus is read.
    pub corpus: corpus::Options,
    /// How frames are chosen.
    pub sampling: Sampling,
    /// The seed of random sampling.
    pub seed: u64,
    /// Longer tokens are left out.
    pub max_seconds: f64,
    /// The part of the recordings to take, if not all.
    pub shard: Option<Shard>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            corpus: corpus::Options::default(),
            sampling: Sampling::Even,
            seed: crate::base::random::DEFAULT_SEED,
            max_seconds: DEFAULT_MAX_SECONDS,
            shard: None,
        }
    }
}

impl Options {
    /// These options, if they do not contradict each other.
    pub fn checked(self) -> Result<Self> {
        let mut covered = HashSet::new();
        let is_new = |rule: &corpus::ChannelRule| match rule {
            corpus::ChannelRule::Speaker(name, _) => covered.insert(Some(value_key(name))),
            _ => covered.insert(None),
        };
        if !self.corpus.channels.iter().all(is_new) {
            let problem = "--channel is given twice for the same tokens; drop one";
            return Err(Error::Usage(problem.into()));
        }
        Ok(self)
    }

    /// The seed, if it has any effect.
    pub fn random_seed(&self) -> Option<u64> {
        (self.sampling == Sampling::Random).then_some(self.seed)
    }

    /// The forms that these options make.
    pub fn forms(&self) -> Forms {
        Forms::Cfbsf {
            sampling: self.sampling,
            seed: self.random_seed(),
        }
    }
}

/// A corpus whose tokens are known, and whose audio is still to be read.
pub struct Plan<'a> {
    corpus: Corpus,
    inputs: Inputs,
    options: &'a Options,
}

impl<'a> Plan<'a> {
    /// Reads the table or the alignments.
    pub fn new(
        input: &Input<Frame>,
        options: &'a Options,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let mut corpus = Corpus::read(input, &options.corpus, progress)?;
        // Going on without the disk that has the audio would discard the work of an earlier run,
        // and make shards that look finished.
        if corpus.recordings.iter().all(is_absent) {
            let fault = corpus::Fault::from(&io::Error::from(io::ErrorKind::NotFound));
            for Recording { segments, file, .. } in &corpus.recordings {
                let left_out =
                    |token: &Segment| fault.clone().left_out(&token.id, &token.word, file);
                corpus.left_out.extend(segments.iter().map(left_out));
            }
            return Err(nothing_usable(input.name(), &corpus.left_out));
        }
        let tokens = inputs::tokens_checksum(&corpus, options);
        if let Some(shard) = options.shard {
            let mut places = 0..;
            corpus
                .recordings
                .retain(|_| places.next().is_some_and(|place| shard.holds(place)));
            if !shard.holds(0) {
                corpus.left_out.clear();
            }
        }
        Ok(Self {
            inputs: Inputs::new(input, &corpus, tokens, options)?,
            corpus,
            options,
        })
    }

    /// The tokens that are to be extracted.
    pub fn corpus(&self) -> &Corpus {
        &self.corpus
    }

    /// Whether the store in `folder` was made from the same tokens, recordings and settings.
    pub fn has_made(&self, folder: &Path) -> bool {
        made_from(folder).is_some_and(|(forms, inputs)| {
            forms == self.options.forms() && inputs.identity() == self.inputs.identity()
        })
    }

    /// Whether the store in `folder` was made from this corpus, whatever has changed since.
    pub fn shares_corpus(&self, folder: &Path) -> bool {
        let whole = |inputs: &Inputs| Path::new(&inputs.corpus).canonicalize().ok();
        made_from(folder).is_some_and(|(_, inputs)| whole(&inputs) == whole(&self.inputs))
    }

    /// The store in `folder`, if it was made from the same tokens, recordings and settings, and is
    /// intact.
    pub fn done_in(&self, folder: &Path) -> Option<Store> {
        let store = Store::open_parts(&[folder]).ok()?;
        let is_intact = |row: &mut Vec<f16>, token| {
            row.resize(store.row_width(token), f16::ZERO);
            store.read_row(token, row).is_ok()
        };
        let left_for = |reason| store.left_out().iter().filter(move |t| t.reason == reason);
        let missed: HashSet<_> = left_for(reason::MISSING).map(|token| &token.file).collect();
        let is_back = |found: &Recording| missed.contains(&found.file) && !is_absent(found);
        let same = self.has_made(folder)
            // A recording that could not be read then may be readable now.
            && left_for(reason::UNREADABLE).next().is_none()
            && !store.left_out().iter().any(|token| audio::has_arrived_for(&token.detail))
            && !self.corpus.recordings.iter().any(is_back)
            && (0..store.tokens().len()).into_par_iter().map_init(Vec::new, is_intact).all(|ok| ok);
        same.then_some(store)
    }

    /// Makes the store, going on from where an earlier run of the same plan broke off. A token that
    /// cannot be used is left out and listed; it is an error if none can.
    pub fn extract(self, output: Output, progress: &dyn Progress) -> Result<Store> {
        let Self {
            mut corpus,
            inputs,
            options,
        } = self;
        let scratch = output.path("")?;
        let key = serde_json::json!([inputs.identity(), options.forms()]).to_string();
        output.keep_for(&inputs.corpus, &key, progress)?;
        corpus.fit_to_recordings(progress)?;
        let mut journal = Journal::open(&output, key.as_bytes())?;
        let mut writer = StoreWriter::around_kept_rows(output, options.forms(), &corpus.columns)?;
        let mut extracted = 0;
        let mut left_out = corpus.left_out.clone();

        let channel = corpus.columns.iter().position(|name| name == "channel");
        let mut doubts = BTreeMap::new();
        let take = |outcome: jobs::Outcome| match outcome {
            Ok((mut token, row, measured)) => {
                extracted += 1;
                if let Some(doubt) = measured.doubt {
                    let first = || (token.id.clone(), 0);
                    doubts.entry(doubt).or_insert_with(first).1 += 1;
                }
                if let Some((Doubt::Moved(number), column)) = measured.doubt.zip(channel) {
                    token.cells[column] = number.to_string();
                }
                writer.push(&token, row)
            }
            Err(token) => {
                left_out.push(token);
                Ok(())
            }
        };
        jobs::run(&corpus, options, &mut journal, &scratch, progress, take)?;
        drop(journal);
        // The other shards may have tokens, and the set would be incomplete without this one.
        if extracted == 0 && options.shard.is_none_or(|shard| shard.count == 1) {
            writer.discard()?;
            return Err(nothing_usable(Path::new(&inputs.corpus), &left_out));
        }
        let store = writer.finish(serde_json::json!(inputs), &left_out)?;
        for (doubt, (first, count)) in doubts {
            let tokens = format!("{}, such as {first}", counted(count, "token"));
            progress.note(&doubt.note(&tokens));
        }
        LeftOut::announce(&left_out, progress);
        Ok(store)
    }
}

/// The forms and inputs of the extracted store in `folder`.
fn made_from(folder: &Path) -> Option<(Forms, Inputs)> {
    let Manifest { forms, inputs, .. } = Manifest::read(folder).ok()?;
    Some((forms, serde_json::from_value(inputs).ok()?))
}

fn is_absent(recording: &Recording) -> bool {
    matches!(recording.path.try_exists(), Ok(false))
}

fn nothing_usable(path: &Path, left_out: &[LeftOut]) -> Error {
    let why = match left_out {
        [] => "it lists no words, so add some or name another corpus".into(),
        _ => format!(
            "all are left out:{}\nMend these, or name another corpus",
            LeftOut::causes(left_out)
        ),
    };
    Error::Unusable(format!("{} has no usable token; {why}", path.display()))
}
