//! Do words that sound alike mean alike? Correlations of phone and audio distance with semantic
//! distance, over all pairs of words.

mod blocks;
mod confounds;
mod lengths;
mod mantel;
mod memory;
pub mod phones;
mod products;
mod rounding;
mod semantic;
pub mod significance;
#[cfg(test)]
mod tests;
mod token_pairs;
mod trials;
pub mod triangle;
mod verdict;

use std::time::Instant;

use indexmap::IndexMap;
use serde::Serialize;

pub use token_pairs::{AtPhoneDistance, QUANTILES, TokenPairs};
pub use verdict::{Shuffled, Verdict, Verdicts};

use crate::backend::Backend;
use crate::base::error::{Error, Result};
use crate::base::memory::Budget;
use crate::base::progress::Progress;
use crate::base::shuffles::ALPHA;
use crate::design::sample::Sample;
use crate::meanings::Meanings;
use confounds::Confounds;
use lengths::Lengths;
use phones::Pronunciations;
use rounding::Rounding;
use semantic::{Comparison, Semantic};
use significance::pearson_p;
use trials::Trials;
use triangle::{Triangle, pairs};
use verdict::Tests;

/// Two words make a single pair, which correlates with nothing.
pub const MIN_WORDS: usize = 3;

/// How much the analysis draws and permutes.
#[derive(Clone, Debug, Serialize)]
pub struct Draws {
    /// How often one token of each word is drawn.
    pub trials: usize,
    /// How many permutations of the words Mantel's test tries.
    pub permutations: usize,
    /// The most tokens whose pairs are all compared.
    pub most_tokens: usize,
    /// The seed of all draws.
    pub seed: u64,
    /// The bytes that the analysis may take.
    #[serde(skip)]
    pub(crate) memory: Budget,
}

impl Default for Draws {
    fn default() -> Self {
        Self {
            trials: 1000,
            permutations: 999,
            most_tokens: 60_000,
            seed: crate::base::random::DEFAULT_SEED,
            memory: Budget::default(),
        }
    }
}

/// Phone distance against one space.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Phones {
    /// Pearson's r over all pairs of words with phones.
    pub r: f64,
    /// The published p, which takes the pairs for independent.
    pub published_p: f64,
    /// Mantel's one-sided p.
    pub mantel_p: f64,
    /// r without the difference in the number of phones, and without a shared lemma.
    pub partial_r: f64,
}

/// Audio distance against one space.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Audio {
    /// The mean of the trials' r.
    pub mean_r: f64,
    /// Its standard deviation over the trials.
    pub sd: f64,
    /// The trials that are significant, in either direction, by the published test.
    pub significant_trials: usize,
    /// Mantel's one-sided p, for the mean of the trials' standardised distances.
    pub mantel_p: f64,
    /// The mean r without the difference in chunk count, and without a shared lemma.
    pub partial_r: f64,
}

/// Both form distances against one space.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Link {
    /// Absent if fewer than three words have phones.
    pub phones: Option<Phones>,
    /// Audio distance, or for forms other than speech the distance of their rows.
    pub audio: Audio,
}

/// The seconds of each stage.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// The trials.
    pub trials: f64,
    /// The permutation tests, and the words' phone distances.
    pub mantel: f64,
    /// The pairs of tokens.
    pub token_pairs: f64,
}

/// All that is found beside the spaces' correlations.
#[derive(Clone, Debug, Serialize)]
pub struct Details {
    /// The options, which results list among their settings.
    #[serde(skip)]
    pub options: Draws,
    /// What the distance between rows is called: `audio` for C-FBSF, and otherwise `form`.
    #[serde(skip)]
    pub form: &'static str,
    /// Whether a lexicon tells which words share a lemma or a value.
    #[serde(skip)]
    pub(crate) has_lexicon: bool,
    /// The words in the trials.
    pub words: usize,
    /// Those of them that have phones.
    pub words_with_phones: usize,
    /// The tokens that have phones.
    pub tokens_with_phones: usize,
    /// Those of them whose phones are their own, and not the lexicon's.
    pub tokens_with_own_phones: usize,
    /// The tokens whose own phones were not used, as they lack their spaces.
    pub tokens_with_unspaced_phones: usize,
    /// The lexicon's phones that are used beside tokens' own, and occur in none of those.
    pub unshared_phones: Vec<String>,
    /// The mean correlation of audio distance with the difference in length, which for speech is in chunks.
    pub chunk_count_r: f64,
    /// Whether the words differ in their numbers of tokens, so that frequency could be taken out.
    pub frequency_varies: bool,
    /// The control: what is typical of many shuffles of the first space's vectors among the words.
    pub shuffled: Link,
    /// Those shuffles in full, by form distance.
    pub shuffles: IndexMap<&'static str, Shuffled>,
    /// Audio distance by phone distance. Absent if fewer than three tokens have phones.
    pub token_pairs: Option<TokenPairs>,
    /// The time that it took.
    #[serde(skip)]
    pub(crate) effort: Effort,
}

/// The results. A correlation is NaN, and null in JSON, if one of its distances does not vary.
#[derive(Clone, Debug, Serialize)]
pub struct Isomorphy {
    /// The correlations, by space.
    #[serde(rename = "isomorphy")]
    pub spaces: IndexMap<String, Link>,
    /// The verdicts by space, which results list with the others.
    #[serde(skip)]
    pub verdicts: IndexMap<String, Verdicts>,
    /// The rest.
    #[serde(rename = "isomorphy_details")]
    pub details: Details,
}

/// Runs the whole analysis.
pub fn analyse(
    sample: &Sample,
    backend: &dyn Backend,
    options: &Draws,
    progress: &dyn Progress,
) -> Result<Isomorphy> {
    let words = sample.meanings.words.len();
    if words < MIN_WORDS {
        let problem = format!(
            "isomorphy needs at least {MIN_WORDS} spoken words with vectors, and there are {words}; add recordings, or lower --min-tokens"
        );
        return Err(Error::Unusable(problem));
    }
    let pronunciations = Pronunciations::new(sample);
    if pronunciations.unspaced > 0 {
        progress.note(&unspaced_note(pronunciations.unspaced));
    }
    let chosen = token_pairs::choose(sample, &pronunciations, options);
    let plan = memory::plan(sample, &chosen, options)?;

    let rounding = Rounding::of(sample);

    let mut clock = Instant::now();
    let mut lap = || {
        std::mem::replace(&mut clock, Instant::now())
            .elapsed()
            .as_secs_f64()
    };
    let semantic = Semantic::new(&sample.meanings);
    let lengths = Lengths::of(sample);
    let Trials { each: trials, mean } = trials::run(
        (sample, lengths),
        &rounding,
        &semantic,
        backend,
        options,
        plan,
        progress,
    )?;
    let of_trials = lap();
    let counts = sample.counts();
    let confounds = Confounds::new(&sample.meanings, &lengths.of_words(), &counts, options.seed);
    let mut audio = Tests::run(
        mean,
        semantic,
        (&sample.meanings, &confounds),
        options,
        progress,
    )?;

    let (with_phones, commonest) = pronunciations.of_words(&sample.tokens);
    let mut phones = (with_phones.len() >= MIN_WORDS)
        .then(|| {
            let counts: Vec<usize> = with_phones.iter().map(|&word| counts[word]).collect();
            let meanings = sample.meanings.select(&with_phones);
            by_phones(
                &pronunciations,
                &commonest,
                (&meanings, &counts),
                options,
                progress,
            )
        })
        .transpose()?;
    let of_phones = phones.iter_mut().flat_map(|(_, tests)| &mut tests.verdicts);
    verdict::decide(of_phones.chain(&mut audio.verdicts).collect());
    let of_mantel = lap();
    let compare = || {
        token_pairs::compare(
            sample,
            &rounding,
            &pronunciations,
            &chosen,
            backend,
            progress,
        )
    };
    let token_pairs = (chosen.len() >= MIN_WORDS).then(compare).transpose()?;
    let effort = Effort {
        trials: of_trials,
        mantel: of_mantel,
        token_pairs: lap(),
    };

    let link = |space: usize| Link {
        phones: phones.as_ref().map(|(phones, _)| phones[space]),
        audio: by_audio(&trials, space, pairs(words), audio.mantel_p[space]),
    };
    let phone_tests = phones.as_ref().map(|(_, tests)| tests);
    let verdicts = |space: usize| Verdicts {
        phones: phone_tests.map(|tests| tests.verdicts[space]),
        audio: audio.verdicts[space],
    };
    let names = || {
        sample
            .meanings
            .spaces
            .iter()
            .map(|space| space.name.clone())
    };
    let shuffles = phone_tests.map(|tests| ("phones", tests.shuffled));
    Ok(Isomorphy {
        spaces: names().zip((0..).map(link)).collect(),
        verdicts: names().zip((0..).map(verdicts)).collect(),
        details: Details {
            options: options.clone(),
            form: if sample.store.forms().is_cfbsf() {
                "audio"
            } else {
                "form"
            },
            has_lexicon: sample.meanings.inflection().is_some(),
            words,
            words_with_phones: with_phones.len(),
            tokens_with_phones: pronunciations.of_token.iter().flatten().count(),
            tokens_with_own_phones: pronunciations.own,
            tokens_with_unspaced_phones: pronunciations.unspaced,
            unshared_phones: pronunciations.unshared,
            chunk_count_r: mean_and_sd(trials.iter().map(|trial| trial.length_r)).0,
            frequency_varies: counts.iter().any(|&count| count != counts[0]),
            shuffled: typical_shuffle(phone_tests, &audio, options.trials),
            shuffles: shuffles
                .into_iter()
                .chain([("audio", audio.shuffled)])
                .collect(),
            token_pairs,
            effort,
        },
    })
}

/// What is said of tokens whose phones lack their spaces.
pub fn unspaced_note(tokens: usize) -> String {
    format!(
        "The `phones` of {} have no spaces between the phones, and are not used. Write them as in `K AE T`.",
        crate::base::format::counted(tokens, "token")
    )
}

/// `of_words` has the pronunciation of each word of `meanings`, and `counts` its tokens.
fn by_phones(
    pronunciations: &Pronunciations,
    of_words: &[u32],
    (meanings, counts): (&Meanings, &[usize]),
    options: &Draws,
    progress: &dyn Progress,
) -> Result<(Vec<Phones>, Tests)> {
    let semantic = Semantic::new(meanings);
    let mut edits: Triangle<f32> = pronunciations.distances(of_words);
    let length = |&index: &u32| pronunciations.distinct[index as usize].len() as f32;
    let lengths: Vec<f32> = of_words.iter().map(length).collect();
    let found = semantic.correlate(&edits, &lengths);
    for edit in edits.rows_mut().into_iter().flatten() {
        *edit = ((f64::from(*edit) - found.mean) / found.sd) as f32;
    }
    let lengths: Vec<f64> = lengths.into_iter().map(Into::into).collect();
    let confounds = Confounds::new(meanings, &lengths, counts, options.seed);
    let tests = Tests::run(edits, semantic, (meanings, &confounds), options, progress)?;
    let phones = |(space, &mantel_p): (&semantic::Correlation, &f64)| Phones {
        r: space.r,
        published_p: pearson_p(space.r, pairs(of_words.len())),
        mantel_p,
        partial_r: space.partial_r,
    };
    Ok((
        found
            .spaces
            .iter()
            .zip(&tests.mantel_p)
            .map(phones)
            .collect(),
        tests,
    ))
}

/// The shuffles as a column of Table 3.
fn typical_shuffle(phones: Option<&Tests>, audio: &Tests, trials: usize) -> Link {
    Link {
        phones: phones.map(|tests| Phones {
            r: tests.shuffled.mean,
            published_p: tests.shuffled.published_p,
            mantel_p: tests.shuffled.mantel_p,
            partial_r: tests.verdicts[0].null_mean,
        }),
        audio: Audio {
            mean_r: audio.shuffled.mean,
            sd: audio.shuffled.sd,
            significant_trials: (audio.shuffled.significant_share * trials as f64).round() as usize,
            mantel_p: audio.shuffled.mantel_p,
            partial_r: audio.verdicts[0].null_mean,
        },
    }
}

fn by_audio(trials: &[Comparison], space: usize, pairs: usize, mantel_p: f64) -> Audio {
    let found = || trials.iter().map(|trial| trial.spaces[space]);
    let (mean_r, sd) = mean_and_sd(found().map(|trial| trial.r));
    Audio {
        mean_r,
        sd,
        significant_trials: found()
            .filter(|trial| pearson_p(trial.r, pairs) < ALPHA)
            .count(),
        mantel_p,
        partial_r: mean_and_sd(found().map(|trial| trial.partial_r)).0,
    }
}

/// Over the trials in which the value exists.
fn mean_and_sd(values: impl Iterator<Item = f64>) -> (f64, f64) {
    use statrs::statistics::Statistics;
    let values: Vec<f64> = values.filter(|value| value.is_finite()).collect();
    ((&values).mean(), (&values).std_dev())
}
