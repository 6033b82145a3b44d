//! What each trial's stimulus means: one of the model's words, a word that is new to it, or nothing.

use rand_distr::{Distribution, StandardNormal};

use crate::base::progress::Progress;
use crate::base::random;
use crate::meanings::composition::ROUNDING;
use crate::meanings::labels::{Label, Labels};
use crate::meanings::{Meanings, Sources, Space, dot};
use crate::model::Model;
use crate::store::Store;
use crate::tokens::LeftOut;
use crate::{Error, Result};

/// So many of the model's words are looked up in new vectors, to see that these are its own.
const PROBES: usize = 20;

/// The meanings of a store's tokens.
pub struct Stimuli {
    /// Each token's word, if it has one. The model's words are numbered first.
    pub words: Vec<Option<u32>>,
    /// The vectors of the other words, in each of the model's spaces.
    new: Vec<Space>,
    /// In each space, the meaning "not a word".
    pub nonword: Vec<Vec<f32>>,
}

impl Stimuli {
    /// `sources` has vectors for words that the model lacks. `nonword` names the word that means
    /// "not a word", which is otherwise drawn from the `seed`.
    pub fn new(
        model: &Model,
        store: &Store,
        sources: Option<&Sources>,
        (nonword, seed): (Option<&str>, u64),
        progress: &dyn Progress,
    ) -> Result<Self> {
        let names = &model.about.vocabulary.words;
        let mut stimuli = Self {
            words: model.about.vocabulary.find(store)?,
            new: Vec::new(),
            nonword: Vec::new(),
        };
        let named = nonword.and_then(|word| names.iter().position(|name| name == word));
        let mut named = named.map(|word| word as u32);
        if let Some(sources) = sources {
            let found = stimuli.add(model, store, sources, nonword, progress)?;
            named = named.or(found);
        }
        if let (Some(word), None) = (nonword, named) {
            return Err(Error::Unusable(format!(
                "{word:?} has no vector; give --nonword-vector one of the model's words, or one in --vectors"
            )));
        }
        let meaning = |(index, space)| match named {
            Some(word) => stimuli.vector(model, index, word).to_vec(),
            None => drawn(space, seed),
        };
        stimuli.nonword = model.spaces.iter().enumerate().map(meaning).collect();
        Ok(stimuli)
    }

    /// For each token, whether it has no meaning and is not spelled as any of the model's words.
    pub fn unknown(&self, model: &Model, store: &Store) -> Vec<bool> {
        let spellings = model.about.vocabulary.spellings();
        let tokens = store.tokens().iter().zip(&self.words);
        tokens
            .map(|(token, word)| word.is_none() && spellings.get(&token.word).is_empty())
            .collect()
    }

    /// Makes nonwords of the `marked` tokens, and leaves out those other `rows` that have no meaning.
    pub fn mark(
        &mut self,
        store: &Store,
        marked: &[bool],
        rows: &mut Vec<u32>,
        left_out: &mut Vec<LeftOut>,
    ) {
        let lacks = |row: &mut u32| !marked[*row as usize] && self.words[*row as usize].is_none();
        let detail = "no one word of the model fits it; give its --vectors, or the columns that tell homographs apart";
        let listed = |row: u32| store.listed(row as usize, "no vector".into(), detail.into());
        left_out.extend(rows.extract_if(.., lacks).map(listed));
        for (word, &marked) in self.words.iter_mut().zip(marked) {
            word.take_if(|_| marked);
        }
    }

    /// A word's vector in one of the model's spaces.
    pub fn vector<'a>(&'a self, model: &'a Model, space: usize, word: u32) -> &'a [f32] {
        match (word as usize).checked_sub(model.about.vocabulary.words.len()) {
            Some(new) => self.new[space].vector(new),
            None => model.spaces[space].vector(word as usize),
        }
    }

    /// Finds the words that the model lacks, and gives the number of one `further` word.
    fn add(
        &mut self,
        model: &Model,
        store: &Store,
        sources: &Sources,
        further: Option<&str>,
        progress: &dyn Progress,
    ) -> Result<Option<u32>> {
        let names = &model.about.vocabulary.words;
        let mut labels = Labels::of_store(store, sources.meaning.as_deref(), sources.features());
        let mut known = vec![None; labels.distinct.len()];
        for (&label, &word) in labels.of_token.iter().zip(&self.words) {
            known[label] = word;
        }
        let probes = model.about.vocabulary.examples(sources.features());
        for (label, word) in probes.take(PROBES) {
            labels.distinct.push(label);
            known.push(Some(word));
        }
        // A name alone does not say which features a simulated vector has.
        let further = further.filter(|_| sources.simulation.is_none());
        labels.distinct.extend(further.map(|name| Label {
            spelling: name.into(),
            ..Label::default()
        }));
        let (meanings, found) = Meanings::load(&labels, sources, progress)?;
        let pairs = known.iter().zip(&found);
        let shared =
            pairs.filter_map(|(&known, found)| Some([known? as usize, *found.as_ref().ok()?]));
        let shared = Vec::from_iter(shared);
        for own in &model.spaces {
            self.new.push(aligned(own, &meanings.spaces, &shared)?);
        }
        let number = |label: usize| Some((names.len() + found[label].as_ref().ok()?) as u32);
        for (word, &label) in self.words.iter_mut().zip(&labels.of_token) {
            *word = word.or_else(|| number(label));
        }
        Ok(further.and_then(|_| number(found.len() - 1)))
    }
}

/// The one of some `spaces` that is the model's `own`, moved as `--centre` may have moved that.
/// `shared` has the places in both of the words that they share.
fn aligned(own: &Space, spaces: &[Space], shared: &[[usize; 2]]) -> Result<Space> {
    let refuse = |problem: &str| {
        Error::Unusable(format!(
            "in the space `{}`, {problem}; give the meanings, and the --seed of any simulation, that the model was fitted with",
            own.name
        ))
    };
    let same = |space: &&Space| space.name == own.name && space.dimensions == own.dimensions;
    let Some(space) = spaces.iter().find(same) else {
        return Err(refuse(&format!(
            "no vectors of {} dimensions are given",
            own.dimensions
        )));
    };
    let gap = |&[known, found]: &[usize; 2]| {
        let pairs = own.vector(known).iter().zip(space.vector(found));
        Vec::from_iter(pairs.map(|(own, given)| own - given))
    };
    let slack = (ROUNDING * mean_length(own)).powi(2);
    let is_centred = own
        .mean_vector()
        .iter()
        .map(|mean| mean * mean)
        .sum::<f64>()
        <= slack;
    let mut shift = vec![0.0; own.dimensions];
    if is_centred {
        let first = shared.first();
        shift = gap(first.ok_or_else(|| {
            refuse("the model is centred, and shares no word with these vectors")
        })?);
    }
    let differs = |pair: &[usize; 2]| {
        let rest = gap(pair).into_iter().zip(&shift);
        rest.map(|(gap, shift)| f64::from(gap - shift).powi(2))
            .sum::<f64>()
            > slack
    };
    if shared.iter().any(differs) {
        return Err(refuse(
            "words that the model knows are given other vectors than it has",
        ));
    }
    let mut moved = space.clone();
    for (value, shift) in moved.vectors.iter_mut().zip(shift.iter().cycle()) {
        *value += shift;
    }
    Ok(moved)
}

fn mean_length(space: &Space) -> f64 {
    let vectors = space.vectors.chunks_exact(space.dimensions);
    let words = vectors.len() as f64;
    vectors
        .map(|vector| dot(vector, vector).sqrt())
        .sum::<f64>()
        / words
}

/// A vector of the words' mean length, in a random direction.
fn drawn(space: &Space, seed: u64) -> Vec<f32> {
    let draws = StandardNormal.sample_iter(random::stream(seed, "not a word", &space.name));
    let vector: Vec<f32> = draws.take(space.dimensions).collect();
    let scale = (mean_length(space) / dot(&vector, &vector).sqrt()) as f32;
    vector.into_iter().map(|value| scale * value).collect()
}
