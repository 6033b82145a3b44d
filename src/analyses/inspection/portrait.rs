//! One token: its sound, the steps from there to its row, and its neighbours in auditory space.

use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::corpus::audio::Audio;
use crate::forms::cfbsf::{self, Spectrogram};
use crate::io::Element;
use crate::store::Store;
use crate::store::extraction::Excerpt;

const NEIGHBOURS: usize = 10;
/// The paper's example has this many chunks, as the average word does.
const TYPICAL_CHUNKS: u32 = 3;

/// All that is known of one token.
#[derive(Serialize)]
pub struct Portrait {
    /// Its id.
    pub token: String,
    /// Its label.
    pub word: String,
    /// The length of its row, in chunks.
    pub chunks: u32,
    /// The ten nearest other tokens, the nearest first.
    pub nearest: Vec<Neighbour>,
    /// Its n-grams, if those are its form.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cues: Vec<String>,
    /// Whether its form is C-FBSF.
    #[serde(skip)]
    pub is_cfbsf: bool,
    /// Its row, as stored.
    #[serde(skip)]
    pub row: Vec<f64>,
    /// Its sound, or why that cannot be had.
    #[serde(skip)]
    pub(crate) sound: Result<Sound, String>,
}

/// A token near another.
#[derive(Clone, Debug, Serialize)]
pub struct Neighbour {
    /// Its id.
    pub token: String,
    /// Its label.
    pub word: String,
    /// Who says it, if that is known.
    pub speaker: Option<String>,
    /// The length of its row, in chunks.
    pub chunks: u32,
    /// Euclidean, between zero-padded rows.
    pub distance: f64,
}

/// The steps of C-FBSF for one token.
pub struct Sound {
    /// At 16 kHz.
    pub samples: Vec<f32>,
    /// A value for each sample.
    pub envelope: Vec<f64>,
    /// The samples at which chunks meet.
    pub cuts: Vec<usize>,
    /// One for each chunk.
    pub spectrograms: Vec<Spectrogram>,
}

/// The index of the token with this id, or an error that helps to find it.
pub fn find(store: &Store, id: &str) -> Result<usize> {
    let id = crate::io::text::nfc(id);
    let tokens = store.tokens();
    let advice = || {
        if let Some(token) = store.left_out().iter().find(|token| token.token == id) {
            return format!("it was left out as {}: {}", token.reason, token.detail);
        }
        let of_word = tokens.iter().find(|token| token.word == id);
        match of_word.or(tokens.first()) {
            Some(token) => format!(
                "ids are listed in its tokens.csv, such as {:?} for the word {:?}",
                token.id, token.word
            ),
            None => "it is empty".into(),
        }
    };
    let found = tokens.iter().position(|token| token.id == id);
    found.ok_or_else(|| Error::Unusable(format!("the store has no token {id:?}; {}", advice())))
}

impl Portrait {
    /// Looks at a token. `recordings` is where the corpus is now, if it has moved.
    pub(crate) fn of(
        store: &Store,
        token: usize,
        recordings: Option<&Path>,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let mut row = Vec::new();
        read(store, token, &mut row)?;
        let cues = store
            .forms()
            .cues()
            .iter()
            .zip(&row)
            .filter(|&(_, &value)| value != 0.0);
        let own = &store.tokens()[token];
        Ok(Self {
            token: own.id.clone(),
            word: own.word.clone(),
            chunks: own.chunks,
            cues: cues.map(|(cue, _)| cue.clone()).collect(),
            is_cfbsf: store.forms().is_cfbsf(),
            nearest: nearest(store, token, &row, progress)?,
            sound: sound(store, token, &row, recordings),
            row,
        })
    }

    /// The decimals that show three digits of the neighbours' distances, and at least one.
    pub fn decimals(&self) -> usize {
        let farthest = self.nearest.last().map(|other| other.distance);
        let size = farthest
            .filter(|distance| distance.is_normal())
            .unwrap_or(10.0);
        (2.0 - size.log10().floor()).clamp(1.0, 15.0) as usize
    }

    /// Looks at one of the tokens `among`, of a usual length and whatever their order.
    pub(crate) fn typical(
        store: &Store,
        among: impl IntoIterator<Item = usize>,
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let oddness = |&token: &usize| {
            let token = &store.tokens()[token];
            (
                token.chunks.abs_diff(TYPICAL_CHUNKS),
                crate::base::random::key(seed, "example", &token.id),
            )
        };
        let token = among.into_iter().min_by_key(oddness);
        let token = token.ok_or_else(|| {
            Error::Unusable("there is no token to show; name a store that has some".into())
        })?;
        Self::of(store, token, None, progress)
    }
}

fn read(store: &Store, token: usize, row: &mut Vec<f64>) -> Result<()> {
    row.resize(store.row_width(token), 0.0);
    store.read_values(token, row)
}

fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    let shared = short.iter().zip(long).map(|(a, b)| (a - b).powi(2));
    let rest = long[short.len()..].iter().map(|x| x.powi(2));
    shared.sum::<f64>() + rest.sum::<f64>()
}

fn nearest(
    store: &Store,
    token: usize,
    row: &[f64],
    progress: &dyn Progress,
) -> Result<Vec<Neighbour>> {
    let tokens = store.tokens();
    let others = (0..tokens.len())
        .into_par_iter()
        .filter(|&other| other != token);
    let distances = others.map_init(Vec::new, |theirs, other| {
        progress.check()?;
        if store.element() == Element::Presence {
            let [own, theirs] = [token, other].map(|token| store.present(token));
            let shared: f64 = theirs.iter().map(|&cue| row[cue as usize]).sum();
            return Ok(((own.len() + theirs.len()) as f64 - 2.0 * shared, other));
        }
        read(store, other, theirs)?;
        Ok((squared_distance(row, theirs), other))
    });
    let mut distances = distances.collect::<Result<Vec<_>>>()?;
    distances.sort_by(|a, b| {
        a.0.total_cmp(&b.0)
            .then_with(|| tokens[a.1].id.cmp(&tokens[b.1].id))
    });
    let describe = |&(squared, other): &(f64, usize)| Neighbour {
        token: tokens[other].id.clone(),
        word: tokens[other].word.clone(),
        speaker: store.cell(other, "speaker").map(String::from),
        chunks: tokens[other].chunks,
        distance: squared.sqrt(),
    };
    Ok(distances.iter().take(NEIGHBOURS).map(describe).collect())
}

fn sound(
    store: &Store,
    token: usize,
    row: &[f64],
    recordings: Option<&Path>,
) -> Result<Sound, String> {
    let excerpt = Excerpt::of(store, token, recordings)?;
    let audio = Audio::open(&excerpt.path).map_err(|fault| fault.detail);
    let samples = audio.and_then(|mut audio| excerpt.samples(&mut audio, row));
    let samples = samples.map_err(|why| format!("{}: {why}", excerpt.path.display()))?;
    let envelope = cfbsf::envelope(&samples);
    let cuts = cfbsf::cuts(&envelope);
    let spectrograms = cfbsf::chunks(&samples, &cuts).map(cfbsf::log_mel).collect();
    Ok(Sound {
        samples,
        envelope,
        cuts,
        spectrograms,
    })
}
