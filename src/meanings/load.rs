//! From the tokens' labels to the words, and their vectors in every space.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::finder::{Finder, Found};
use super::labels::{Labels, qualified};
use super::ledger::Ledger;
use super::simulation::Simulation;
use super::{Inflection, Keyed, Meanings, PairSummary, Paradigms, Sources, Space, Word};
use crate::Result;
use crate::base::format::{counted, listing};
use crate::base::progress::Progress;
use crate::io::table::fold;

/// What a label takes while its word is found and named.
const LABEL_BYTES: usize = 800;

/// How the spaces were made, for results and reports.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    /// The entries in the first file of vectors.
    pub vectors_in_file: u64,
    /// The length of the first space's vectors.
    pub dimensions: usize,
    /// Whether inflected forms were predicted with their own pairs in the model.
    pub own_pairs: bool,
    /// The column that gave meanings apart from spellings.
    pub meaning: Option<String>,
    /// How the space `simulated` was made.
    pub simulation: Option<Simulation>,
    /// The lexicon's inflection, if there is a lexicon.
    pub inflection: Option<Inflection>,
    /// The fit of CCA and FRACSS, if they were fitted.
    #[serde(flatten)]
    pub pairs: Keyed<Option<PairSummary>>,
    /// What was merged, chosen or passed over in the inputs, in sentences.
    pub notes: Vec<String>,
    /// The mean that was taken off each space, if they were centred.
    #[serde(skip)]
    pub(crate) means: Vec<Vec<f64>>,
}

impl Meanings {
    /// Reads the sources once. Gives the labels' words, sorted by name, and for each label its
    /// word's index or the reason why it is left out. Labels such as `CAT` and `cat` share a word.
    pub fn load(
        labels: &Labels,
        sources: &Sources,
        progress: &dyn Progress,
    ) -> Result<(Self, Vec<Result<usize, String>>)> {
        let mut ledger = Ledger::new(sources.memory, labels.of_token.len());
        let job = format!(
            "finding the meanings of {}",
            counted(labels.distinct.len(), "label")
        );
        ledger.check(
            LABEL_BYTES * labels.distinct.len(),
            &job,
            "study fewer words",
        )?;
        ledger.hold(LABEL_BYTES * labels.distinct.len());
        let finder = Finder::new(labels, sources, &mut ledger, progress)?;
        let found: Vec<_> = labels
            .distinct
            .par_iter()
            .map(|label| finder.find(label))
            .collect();
        let (named, indices) = name(&found);
        let features = named
            .iter()
            .map(|(_, found)| (found.word.word.as_str(), &found.features[..]));
        let features: Vec<_> = features.collect();
        let prepare =
            |simulation: &Simulation| simulation.prepared(&features, sources.encoding, progress);
        let simulation = sources.simulation.as_ref().map(prepare).transpose()?;
        check_room(&finder, simulation.as_ref(), &features, &ledger)?;
        let space = |(at, (name, dimensions)): (usize, (&str, usize))| {
            let mut vectors = vec![0.0; named.len() * dimensions];
            let rows = vectors.par_chunks_exact_mut(dimensions).zip(&named);
            rows.for_each(|(row, (_, found))| row.copy_from_slice(found.vectors[at]));
            Space {
                name: name.into(),
                dimensions,
                vectors,
            }
        };
        let mut spaces: Vec<Space> = finder.spaces().into_iter().enumerate().map(space).collect();
        let mut notes = finder.notes();
        if let Some(simulation) = &simulation {
            progress.begin("Simulating vectors", 0)?;
            spaces.push(simulation.space(&features));
            notes.extend(synonym_note(&named));
        }
        let word = |(name, found): (String, &Found<'_>)| Word {
            bare: (name != found.word.word).then(|| found.word.word.clone()),
            word: name,
            ..(*found.word).clone()
        };
        let words: Vec<Word> = named.into_iter().map(word).collect();
        notes.extend(case_note(&words));
        notes.iter().for_each(|note| progress.note(note));
        let inflection = finder
            .lexicon
            .as_ref()
            .map(|lexicon| lexicon.inflection.clone());
        let summary = Summary {
            vectors_in_file: finder
                .files
                .first()
                .map_or(0, |(_, file)| file.contents.entries),
            dimensions: spaces.first().map_or(0, |space| space.dimensions),
            own_pairs: sources.own_pairs,
            meaning: sources.meaning.clone(),
            simulation,
            pairs: Keyed {
                key: inflection
                    .clone()
                    .unwrap_or_default()
                    .key("plurals", "inflected"),
                value: finder.paradigms.as_ref().map(Paradigms::summary),
            },
            inflection,
            notes,
            means: Vec::new(),
        };
        drop(found);
        let meanings = Self {
            words,
            columns: finder
                .lexicon
                .map(|lexicon| lexicon.columns)
                .unwrap_or_default(),
            spaces,
            summary,
            paradigms: finder.paradigms.map(Arc::new),
        };
        Ok((meanings, indices))
    }
}

/// Fails unless there is room for the spaces of `words`, and for the copy that leaves some out.
fn check_room(
    finder: &Finder,
    simulation: Option<&Simulation>,
    words: &[(&str, &[&str])],
    ledger: &Ledger,
) -> Result<()> {
    let read = finder
        .spaces()
        .into_iter()
        .map(|(_, dimensions)| dimensions);
    let dimensions: usize = read.chain(simulation.map(|s| s.dimensions)).sum();
    let spaces = words.len() * dimensions * size_of::<f32>();
    let working = simulation.map_or(0, |simulation| simulation.working_bytes(words));
    let job = format!(
        "holding {} in {dimensions} dimensions",
        counted(words.len(), "word")
    );
    ledger.check(
        spaces + spaces.max(working),
        &job,
        "study fewer words, or in fewer dimensions",
    )
}

type Named<'f, 'a> = (String, &'f Found<'a>);

/// The distinct words under names of their own, sorted, and each label's place among them.
fn name<'f, 'a>(
    found: &'f [Result<Found<'a>, String>],
) -> (Vec<Named<'f, 'a>>, Vec<Result<usize, String>>) {
    let mut usable: Vec<_> = found
        .iter()
        .enumerate()
        .filter_map(|(label, found)| Some((label, found.as_ref().ok()?)))
        .collect();
    usable.par_sort_unstable_by_key(|&(_, found)| (&found.word.word, &found.features));
    let mut words = Vec::new();
    for namesakes in usable.chunk_by(|a, b| a.1.word.word == b.1.word.word) {
        let same = || namesakes.chunk_by(|a, b| a.1.features == b.1.features);
        let features: Vec<_> = same().map(|labels| labels[0].1.features.clone()).collect();
        words.extend(
            qualified(&namesakes[0].1.word.word, &features)
                .into_iter()
                .zip(same()),
        );
    }
    words.sort_by(|a, b| a.0.cmp(&b.0));
    let unplaced =
        |found: &Result<Found<'_>, String>| found.as_ref().map(|_| 0).map_err(Clone::clone);
    let mut indices: Vec<_> = found.iter().map(unplaced).collect();
    for (word, (_, labels)) in words.iter().enumerate() {
        labels
            .iter()
            .for_each(|&(label, _)| indices[label] = Ok(word));
    }
    (
        words
            .into_iter()
            .map(|(name, labels)| (name, labels[0].1))
            .collect(),
        indices,
    )
}

fn synonym_note(words: &[Named<'_, '_>]) -> Option<String> {
    let mut seen = HashSet::new();
    let later = words
        .iter()
        .filter(|(_, found)| !seen.insert(&found.features));
    listing(
        "A column may be missing from --simulate, as these words equal another in all that it names, \
         and so differ from it only by noise",
        &later.map(|(name, _)| name.clone()).collect(),
    )
}

fn case_note(words: &[Word]) -> Option<String> {
    let mut seen = HashSet::new();
    let folded = words.iter().map(|word| fold(&word.word));
    let twins: BTreeSet<_> = folded.filter(|word| !seen.insert(word.clone())).collect();
    listing(
        "Labels that differ only in case stay different words where each has its own entry",
        &twins,
    )
}
