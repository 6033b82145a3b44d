//! A theory's fit: does an inflected word sound like the words that its vector lies near?

use std::collections::{HashMap, HashSet};

use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;

use super::{Contest, Fit};
use crate::Result;
use crate::analyses::recognition::bootstrap::{Estimate, Lemmas, Term};
use crate::base::random;
use crate::base::shuffles::{Shuffles, alike_lemmas, p_value};
use crate::base::simd::{LANES, to_column_major, vectorised};
use crate::meanings::{Grammar, Space};
use crate::score::layout::standardise;

/// How many shuffles the fit is set against.
pub const PERMUTATIONS: usize = 399;
/// The most words that an inflected word is compared with.
const MOST_WORDS: usize = 2500;

/// Vectors change places among this many lemmas that are next to each other in frequency.
const BLOCK: usize = 10;

pub struct Fits {
    pub each: [Fit; 2],
    pub difference: Estimate,
    /// For each theory, the one-sided p of its being ahead by so much.
    pub p_ahead: [f64; 2],
    pub lemmas: usize,
}

/// For each tested word, a value for each word that it is compared with.
type Profiles = Vec<Vec<f32>>;

pub fn test(contest: &Contest<'_>) -> Result<Fits> {
    let tested = &contest.likeness.words;
    let words = compared_words(contest);
    let all = contest.counted.grammar;
    let grammar: Vec<Grammar> = words.iter().map(|&word| all[word as usize]).collect();
    // A word's weight is a sum over its tokens, so its noise grows with the root of their number.
    let weight = |row: usize, column: usize| {
        let word = words[column] as usize;
        contest.likeness.by_word[(row, word)] / (contest.counted.frequency[word] as f32).sqrt()
    };
    let heard = profiles(tested.len(), &grammar, weight);
    let meant = contest.spaces.each_ref().map(|space| {
        let closeness = closeness(space, &words, tested.len());
        let profiles = profiles(tested.len(), &grammar, |row, column| {
            closeness[(column, row)]
        });
        let mut room = SideBySide::new(words.len());
        let blocks = profiles.chunks(LANES);
        blocks
            .map(|block| room.of(block.iter().map(Vec::as_slice)).to_vec())
            .collect()
    });

    let shuffles = contest.shuffles(&words, tested.len());
    let by_word = |index: usize| correlations(&heard, &meant, &shuffles.order(index));
    let means = |index: usize| {
        contest.progress.check()?;
        let each = by_word(index);
        Ok([0, 1].map(|theory| each.iter().map(|r| r[theory]).sum::<f64>() / each.len() as f64))
    };
    let means: Vec<[f64; 2]> = (0..=PERMUTATIONS)
        .into_par_iter()
        .map(means)
        .collect::<Result<_>>()?;
    let p = |statistic: &dyn Fn(&[f64; 2]) -> f64| {
        p_value(&Vec::from_iter(means.iter().map(statistic)))
    };
    let own: HashMap<usize, [f64; 2]> = tested
        .iter()
        .map(|&word| word as usize)
        .zip(by_word(0))
        .collect();
    let lemmas = Lemmas::new(all, tested.iter().map(|&word| word as usize), contest.seed);
    Ok(Fits {
        each: [0, 1].map(|theory| Fit {
            r: means[0][theory],
            p: p(&|r| r[theory]),
        }),
        difference: lemmas.estimate(|word| Term::new(own[&word][0] - own[&word][1], 1)),
        p_ahead: [0, 1].map(|theory| p(&|r| r[theory] - r[1 - theory])),
        lemmas: lemmas.count,
    })
}

/// The tested words, then the rest of their lemmas, and then other lemmas.
fn compared_words(contest: &Contest<'_>) -> Vec<u32> {
    let tested = &contest.likeness.words;
    let lemma = |word: &u32| contest.counted.grammar[*word as usize].family;
    let taken: HashSet<u32> = tested.iter().copied().collect();
    let their_lemmas: HashSet<u32> = tested.iter().map(lemma).collect();
    let mut rest: Vec<u32> = (0..contest.counted.grammar.len() as u32).collect();
    rest.retain(|word| !taken.contains(word));
    rest.sort_by_cached_key(|word| {
        (
            !their_lemmas.contains(&lemma(word)),
            contest.key(lemma(word)),
        )
    });
    tested
        .iter()
        .copied()
        .chain(rest)
        .take(MOST_WORDS)
        .collect()
}

/// The correlation of each word's vector with that of each of the first `tested`, a column each.
fn closeness(space: &Space, words: &[u32], tested: usize) -> Mat<f32> {
    let mut units = Mat::zeros(space.dimensions, words.len());
    for (place, &word) in words.iter().enumerate() {
        standardise(space.vector(word as usize), units.col_as_slice_mut(place));
    }
    units.transpose() * units.subcols(0, tested)
}

/// Keeps what is particular to a pair of words, and scales each row to length 1.
///
/// A word's own lemma is left out, since any theory puts a plural near its singular. So is all that a
/// row shares with a whole value, such as the plurals, and all that a column shares with one.
fn profiles(
    rows: usize,
    grammar: &[Grammar],
    value: impl Fn(usize, usize) -> f32 + Sync,
) -> Profiles {
    let others = |row: usize| {
        let columns = grammar.iter().enumerate();
        columns.filter(move |(_, word)| word.family != grammar[row].family)
    };
    let values = 1 + grammar
        .iter()
        .map(|word| usize::from(word.value))
        .max()
        .unwrap_or(0);
    let within_row = |row: usize| {
        let mut means = vec![Mean::default(); values];
        others(row)
            .for_each(|(column, word)| means[usize::from(word.value)].add(value(row, column)));
        let mut profile = vec![0.0; grammar.len()];
        for (column, word) in others(row) {
            profile[column] = value(row, column) - means[usize::from(word.value)].get();
        }
        profile
    };
    let mut profiles: Profiles = (0..rows).into_par_iter().map(within_row).collect();
    let mut means = vec![vec![Mean::default(); grammar.len()]; values];
    for (row, profile) in profiles.iter().enumerate() {
        let means = &mut means[usize::from(grammar[row].value)];
        others(row).for_each(|(column, _)| means[column].add(profile[column]));
    }
    profiles
        .par_iter_mut()
        .enumerate()
        .for_each(|(row, profile)| {
            let means = &means[usize::from(grammar[row].value)];
            others(row).for_each(|(column, _)| profile[column] -= means[column].get());
            *profile = crate::meanings::unit_rows(profile, profile.len());
        });
    profiles
}

#[derive(Clone, Copy, Default)]
struct Mean {
    sum: f64,
    count: u32,
}

impl Mean {
    fn add(&mut self, value: f32) {
        self.sum += f64::from(value);
        self.count += 1;
    }

    fn get(self) -> f32 {
        (self.sum / f64::from(self.count)) as f32
    }
}

/// For each tested word's vectors, their fit under both theories to the forms that `order` gives them.
fn correlations(heard: &Profiles, meant: &[Vec<Vec<Lanes>>; 2], order: &[u32]) -> Vec<[f64; 2]> {
    let mut found = Vec::with_capacity(heard.len());
    let mut forms = SideBySide::new(order.len());
    for (block, sources) in order[..heard.len()].chunks(LANES).enumerate() {
        let forms = forms.of(sources.iter().map(|&source| &heard[source as usize][..]));
        let sums = vectorised(
            #[inline(always)]
            || {
                let mut sums = [[0.0; LANES]; 2];
                let columns = order.iter().zip(&meant[0][block]).zip(&meant[1][block]);
                for ((&column, cca), fracss) in columns {
                    let form = &forms[column as usize];
                    sums[0] = std::array::from_fn(|lane| sums[0][lane] + form[lane] * cca[lane]);
                    sums[1] = std::array::from_fn(|lane| sums[1][lane] + form[lane] * fracss[lane]);
                }
                sums
            },
        );
        found.extend((0..sources.len()).map(|lane| sums.map(|sums| f64::from(sums[lane]))));
    }
    found
}

/// One value of each of several profiles.
type Lanes = [f32; LANES];

/// Room to put profiles side by side, so that a shuffle moves whole vectors.
struct SideBySide {
    rows: Vec<f32>,
    columns: Vec<Lanes>,
}

impl SideBySide {
    fn new(length: usize) -> Self {
        Self {
            rows: vec![0.0; LANES * length],
            columns: vec![[0.0; LANES]; length],
        }
    }

    /// Lanes without a profile hold anything.
    fn of<'a>(&mut self, profiles: impl Iterator<Item = &'a [f32]>) -> &[Lanes] {
        let length = self.columns.len();
        for (row, profile) in self.rows.chunks_exact_mut(length).zip(profiles) {
            row.copy_from_slice(profile);
        }
        to_column_major(
            MatMut::from_column_major_slice_mut(self.columns.as_flattened_mut(), LANES, length),
            MatRef::from_row_major_slice(&self.rows, LANES, length),
        );
        &self.columns
    }
}

impl Contest<'_> {
    /// Orders of `words` in which a lemma takes all the vectors of another, of like frequency and
    /// with the same forms. The first `tested` words stay among themselves.
    ///
    /// That keeps each space's geometry, and keeps a plural near its singular. If words moved
    /// alone, forms that merely share a stem and a suffix could seem to favour a theory.
    fn shuffles(&self, words: &[u32], tested: usize) -> Shuffles {
        let grammar = |place: &u32| self.counted.grammar[words[*place as usize] as usize];
        let kind = |place: u32| ((place as usize) < tested, grammar(&place).value);
        let classes = alike_lemmas(words.len(), |place| grammar(&place).family, kind);
        let mut shuffles = Shuffles::new(words.len(), self.seed, "theories");
        for mut units in classes {
            units.sort_by_cached_key(|unit| {
                let words = unit.iter().map(|&place| words[place as usize]);
                let tokens: u32 = words
                    .map(|word| self.counted.frequency[word as usize])
                    .sum();
                (tokens, self.key(grammar(&unit[0]).family))
            });
            shuffles.allow(units, BLOCK);
        }
        shuffles
    }

    /// Puts lemmas in a random order.
    fn key(&self, lemma: u32) -> u64 {
        random::key(self.seed, "order of lemmas", lemma.to_le_bytes())
    }
}
