//! All the lexicon's pairs of a base and an inflected form, spoken or not, and the vectors predicted
//! for the inflected ones. Each inflectional value has models of its own.

use std::collections::{BTreeMap, BTreeSet};

use faer::Mat;

use super::lexicon::Lexicon;
use super::pairing::Bases;
use super::predicted::Predicted;
use super::twins::{Pairs, first_twins};
use super::{Inflection, Space, Terms, Word, cca, fracss};
use crate::Result;
use crate::base::format::listing;

/// An inflected form and its base, by their places in [`Paradigms::words`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pair {
    /// The base form, such as a singular.
    pub base: usize,
    /// The inflected form.
    pub inflected: usize,
    /// The latter's place in [`Inflection::values`].
    pub value: usize,
    /// The lemma's class, by its place in [`Paradigms::classes`].
    pub class: Option<usize>,
}

/// The lexicon's words that have vectors, their pairs, and both theories' predictions.
#[derive(Clone, Debug, Default)]
pub struct Paradigms {
    /// What the pairs differ in.
    pub inflection: Inflection,
    /// The columns that they agree in.
    pub agree: Vec<String>,
    /// The words, sorted by name.
    pub words: Vec<Word>,
    /// The words' own vectors.
    pub gold: Space,
    /// The pairs, sorted by inflected form.
    pub pairs: Vec<Pair>,
    /// The pairs' classes, sorted.
    pub classes: Vec<String>,
    /// Each pair's inflected form by class average.
    pub cca: Predicted,
    /// Each pair's inflected form by linear map.
    pub fracss: Predicted,
    /// The lexicon's words that have no usable vector or, if inflected, no base, with the reason.
    pub left_out: BTreeMap<String, String>,
    /// What was chosen in pairing, in sentences.
    pub notes: Vec<String>,
    /// Each entry's place among the words.
    places: Vec<Option<usize>>,
}

impl Paradigms {
    /// Pairs the lexicon's words, and fits CCA and FRACSS. `vectors` has each entry's vector, or
    /// the reason why it has none; `agree` may name the columns in which pairs agree.
    pub fn fit(
        lexicon: &Lexicon,
        vectors: &[Result<&[f32], String>],
        dimensions: usize,
        agree: &[String],
    ) -> Result<Self> {
        let mut fit = Self {
            inflection: lexicon.inflection.clone(),
            ..Self::default()
        };
        fit.gold.dimensions = dimensions;
        let usable = vectors.iter().flatten().count();
        fit.gold.vectors.reserve_exact(usable * dimensions);
        for (entry, vector) in lexicon.entries.iter().zip(vectors) {
            fit.places.push(vector.is_ok().then_some(fit.words.len()));
            match vector {
                Ok(vector) => {
                    fit.words.push(entry.word.clone());
                    fit.gold.vectors.extend_from_slice(vector);
                }
                Err(why) => drop(fit.left_out.insert(entry.word.word.clone(), why.clone())),
            }
        }
        let bases = Bases::new(lexicon, agree)?;
        fit.agree = bases.columns();
        if agree.is_empty() && !fit.agree.is_empty() {
            let Terms {
                base, inflected, ..
            } = fit.inflection.terms();
            fit.notes.push(format!(
                "Lemmas have several {base}s, so each {inflected} is paired with the one that agrees \
                 with it in these columns (--agree names others): {}.",
                fit.agree.join(", ")
            ));
        }
        fit.pair(lexicon, &bases);
        fit.cca = fit.class_average(|pair| fit.pairs[pair].class);
        fit.fracss = fit.by_value(|pairs, _| fracss::predict(pairs))?;
        Ok(fit)
    }

    fn pair(&mut self, lexicon: &Lexicon, bases: &Bases<'_>) {
        let mut several = BTreeSet::new();
        let mut reclassed = BTreeSet::new();
        let mut found = Vec::new();
        for (at, entry) in lexicon.entries.iter().enumerate() {
            let word = &entry.word;
            let Some(inflected) = self.places[at].filter(|_| word.is_inflected()) else {
                continue;
            };
            let listed = bases.of(at);
            let usable = listed
                .iter()
                .filter_map(|&at| Some((self.places[at]?, &lexicon.entries[at])));
            let Some((base, _)) =
                usable.min_by_key(|(_, base)| base.label().spelling != word.lemma)
            else {
                self.left_out
                    .insert(word.word.clone(), self.why_unpaired(lexicon, &listed));
                continue;
            };
            if listed
                .iter()
                .filter(|&&at| lexicon.entries[at].fault.is_none())
                .count()
                > 1
            {
                several.insert(word.lemma.clone());
            }
            let class = self.words[base].class.as_ref().or(word.class.as_ref());
            if word.class.is_some() && class != word.class.as_ref() {
                reclassed.insert(word.word.clone());
            }
            found.push((base, inflected, class.cloned()));
        }
        let classes: BTreeSet<_> = found
            .iter()
            .filter_map(|(_, _, class)| class.clone())
            .collect();
        self.classes = classes.into_iter().collect();
        for (base, inflected, name) in found {
            let class = name
                .as_ref()
                .and_then(|name| self.classes.binary_search(name).ok());
            let value = self.words[inflected].value.unwrap_or(0).into();
            self.pairs.push(Pair {
                base,
                inflected,
                value,
                class,
            });
            self.words[base].class = name.clone();
            self.words[inflected].class = name;
        }
        let Terms {
            base, inflected, ..
        } = self.inflection.terms();
        self.notes.extend(listing(
            &format!(
                "Of a lemma's several {base}s, the one spelled like the lemma, or else the first in the \
                 alphabet, is paired with its {inflected}s (--agree names columns that tell them apart)"
            ),
            &several,
        ));
        let note =
            format!("The {inflected}s whose class differs from their {base}'s take the {base}'s");
        self.notes.extend(listing(&note, &reclassed));
    }

    fn why_unpaired(&self, lexicon: &Lexicon, bases: &[usize]) -> String {
        let base = self.inflection.terms().base;
        let entries = bases.iter().map(|&at| &lexicon.entries[at]);
        match entries.min_by_key(|entry| entry.fault.is_some()) {
            Some(entry) => format!("its {base} has {}", self.left_out[&entry.word.word]),
            None if self.agree.is_empty() => format!("its lemma has no {base} in the lexicon"),
            None => format!(
                "its lemma has no {base} that agrees in {}",
                self.agree.join(", ")
            ),
        }
    }

    /// The place among the words of the lexicon's `entry`, or the reason why it cannot be used.
    pub fn place(&self, lexicon: &Lexicon, entry: usize) -> Result<usize, String> {
        match self.left_out.get(&lexicon.entries[entry].word.word) {
            Some(why) => Err(why.clone()),
            None => Ok(self.places[entry].expect("a word is placed or left out")),
        }
    }

    /// The memory that it keeps.
    pub fn bytes(&self) -> usize {
        let words: usize = self.words.iter().map(Word::bytes).sum();
        // Two methods predict each pair's form in two ways.
        let vectors = self.words.len() + 4 * self.pairs.len();
        let reasons = self.left_out.iter();
        let reasons = reasons.map(|(word, why)| size_of::<[String; 4]>() + word.len() + why.len());
        words
            + vectors * self.gold.dimensions * size_of::<f32>()
            + size_of_val(&self.pairs[..])
            + size_of_val(&self.places[..])
            + reasons.sum::<usize>()
    }

    /// The places of the pairs of each value that has any.
    pub fn values(&self) -> impl Iterator<Item = (&String, Vec<usize>)> {
        let mut members = vec![Vec::new(); self.inflection.values.len()];
        self.pairs
            .iter()
            .enumerate()
            .for_each(|(at, pair)| members[pair.value].push(at));
        self.inflection
            .values
            .iter()
            .zip(members)
            .filter(|(_, pairs)| !pairs.is_empty())
    }

    /// CCA's predictions with the classes that `class` gives for the pairs' places.
    pub fn class_average(&self, class: impl Fn(usize) -> Option<usize>) -> Predicted {
        let Ok(predicted) = self.by_value(|pairs, places| {
            let classes: Vec<_> = places.iter().map(|&pair| class(pair)).collect();
            Ok::<_, std::convert::Infallible>(cca::predict(pairs, &classes))
        });
        predicted
    }

    /// Gives `predict` each value's pairs, and their places.
    fn by_value<E>(
        &self,
        predict: impl Fn(Pairs<'_>, &[usize]) -> Result<Predicted, E>,
    ) -> Result<Predicted, E> {
        let size = self.gold.dimensions;
        let mut all = [(); 2].map(|()| vec![0.0; self.pairs.len() * size]);
        for (_, pairs) in self.values() {
            let (from, to) = self.matrices(&pairs);
            let vector = |&pair: &usize| self.gold.vector(self.pairs[pair].inflected);
            let these = Pairs {
                bases: from.as_ref(),
                inflected: to.as_ref(),
                first_twins: &first_twins(pairs.iter().map(vector)),
            };
            let these = predict(these, &pairs)?;
            for (all, these) in all.iter_mut().zip([these.fitted, these.held_out]) {
                for (&pair, vector) in pairs.iter().zip(these.chunks_exact(size)) {
                    all[pair * size..][..size].copy_from_slice(vector);
                }
            }
        }
        let [fitted, held_out] = all;
        Ok(Predicted { fitted, held_out })
    }

    /// The base and the inflected vectors of the pairs at these places, a row a pair.
    pub fn matrices(&self, pairs: &[usize]) -> (Mat<f64>, Mat<f64>) {
        let matrix = |word: fn(&Pair) -> usize| {
            Mat::from_fn(pairs.len(), self.gold.dimensions, |row, column| {
                f64::from(self.gold.vector(word(&self.pairs[pairs[row]]))[column])
            })
        };
        (matrix(|pair| pair.base), matrix(|pair| pair.inflected))
    }
}

/// The most memory that [`Paradigms::fit`] takes for these `words`, if every inflected one is paired.
pub fn bytes_to_fit(words: &[&Word], dimensions: usize) -> usize {
    /// FRACSS holds the pairs' two vectors, the SVD's factor and copy, and its predictions, in f64.
    /// The allocator is slow to give back one more such matrix.
    const TALL: usize = 8;
    /// The rest of the SVD's work space.
    const SQUARE: usize = 10;
    let mut pairs = BTreeMap::<_, usize>::new();
    for word in words.iter().filter(|word| word.is_inflected()) {
        *pairs.entry(word.value).or_default() += 1;
    }
    let largest = pairs.values().copied().max().unwrap_or(0);
    let kept = (words.len() + 4 * pairs.values().sum::<usize>()) * dimensions;
    let working = TALL * largest * dimensions + SQUARE * largest.min(dimensions).pow(2);
    // Pairing indexes the words, which takes about as much again.
    let words: usize = words.iter().map(|word| 2 * word.bytes()).sum();
    words + kept * size_of::<f32>() + working * size_of::<f64>()
}
