//! How well four methods predict an inflected form's vector from its base's.

mod map;
pub mod tsne;

use indexmap::IndexMap;
use rayon::prelude::*;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

pub use map::Map;

use crate::backend::Backend;
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::base::random;

use crate::meanings::predicted::Predicted;
use crate::meanings::{Keyed, Paradigms, Terms, cosine, dot, unit_rows};
use crate::score::candidates::Candidates;

/// The N of each top-N.
pub const TOPS: [u32; 5] = [1, 2, 3, 10, 20];

/// A pair can be held out only if there is another.
pub const MIN_PAIRS: usize = 2;

/// A method's means over some pairs.
#[derive(Clone, Debug, Serialize)]
pub struct Scores {
    /// The cosine of the predicted vector with the real one.
    pub cosine: f64,
    /// The Euclidean distance between them.
    pub distance: f64,
    /// The predicted vector's length.
    pub length: f64,
    /// For N = 1, 2, 3, 10 and 20, the share of real forms that are among so many of the lexicon's
    /// words nearest to the prediction, by cosine. A tie counts against them.
    pub top: IndexMap<u32, f64>,
}

/// A method's scores, with and without each form's own pair in the model.
#[derive(Clone, Debug, Serialize)]
pub struct Method {
    /// With it, as published.
    pub fitted: Scores,
    /// Without it.
    pub held_out: Scores,
}

/// The scores on one semantic class, or one inflectional value.
#[derive(Clone, Debug, Serialize)]
pub struct Class {
    /// Its pairs.
    pub pairs: usize,
    /// The scores, by method.
    #[serde(flatten)]
    pub methods: IndexMap<&'static str, Method>,
}

/// CCA with the classes shuffled among the lemmas.
#[derive(Clone, Debug, Serialize)]
pub struct Control {
    /// Its scores.
    #[serde(flatten)]
    pub scores: Method,
    /// By how much CCA's held-out cosine is higher with the true classes.
    pub gain: f64,
    /// The gain's 95% interval, by a paired t test over the lemmas.
    pub interval: [f64; 2],
}

/// All that is found beside the methods' overall scores.
#[derive(Clone, Debug, Serialize)]
pub struct Details {
    /// The pairs that were scored.
    pub pairs: usize,
    /// The words among which their inflected forms were ranked.
    pub candidates: usize,
    /// The real inflected vectors' mean length.
    #[serde(flatten)]
    pub length: Keyed<f64>,
    /// The control. Absent with fewer than two classes.
    pub shuffled: Option<Control>,
    /// The scores by class, the largest first.
    pub classes: IndexMap<String, Class>,
    /// The scores by value, if several stand against the base.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub values: IndexMap<String, Class>,
}

/// The results.
#[derive(Debug, Serialize)]
pub struct Shifts {
    /// The scores of `base`, `global`, `cca` and `fracss`.
    #[serde(rename = "shifts")]
    pub methods: IndexMap<&'static str, Method>,
    /// The rest.
    #[serde(rename = "shifts_details")]
    pub details: Details,
    /// The shift vectors in two dimensions. Absent if there are too few.
    #[serde(skip)]
    pub(crate) map: Option<Map>,
    /// Each pair's outcome, by method.
    #[serde(skip)]
    pub(crate) outcomes: IndexMap<&'static str, Outcomes>,
    /// The vectors that one shift for all pairs gives.
    #[serde(skip)]
    pub(crate) global: Predicted,
}

/// One prediction, against its real vector.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outcome {
    pub cosine: f64,
    distance: f64,
    length: f64,
    pub rank: u32,
}

/// Each pair's outcome, fitted and held out.
pub(crate) type Outcomes = [Vec<Outcome>; 2];

/// Scores the methods, and maps the shifts.
pub fn analyse(
    paradigms: &Paradigms,
    backend: &dyn Backend,
    seed: u64,

    progress: &dyn Progress,
) -> Result<Shifts> {
    let pairs = paradigms.pairs.len();
    let Terms {
        pair, inflected, ..
    } = paradigms.inflection.terms();
    if pairs < MIN_PAIRS {
        let example = paradigms.left_out.first_key_value();
        let example = example
            .map(|(word, reason)| format!(" (left out, for example, is {word:?}: {reason})"));
        return Err(Error::Unusable(format!(
            "shifts needs at least {MIN_PAIRS} {pair}s with one lemma and \
             with vectors, and the lexicon has {pairs}{}; add pairs, or name vectors that have its words",
            example.unwrap_or_default()
        )));
    }
    let global = paradigms.class_average(|_| None);
    let shuffled = (paradigms.classes.len() > 1).then(|| {
        let classes = shuffled_classes(paradigms, seed);
        paradigms.class_average(|pair| classes[pair])
    });
    let fitted = [
        ("global", &global),
        ("cca", &paradigms.cca),
        ("fracss", &paradigms.fracss),
    ];

    let passes = 1 + 2 * (fitted.len() + shuffled.iter().len());
    progress.begin(
        &format!("Ranking predicted {inflected}s"),
        (passes * pairs) as u64,
    )?;
    let units = unit_rows(&paradigms.gold.vectors, paradigms.gold.dimensions);
    let candidates = Candidates::from_units(backend, &units, paradigms.gold.dimensions)?;
    let judge = |predicted: &[f32]| judge(predicted, paradigms, &candidates, backend, progress);
    let both =
        |method: &Predicted| Ok::<_, Error>([judge(&method.fitted)?, judge(&method.held_out)?]);
    let bases: Vec<f32> = paradigms
        .pairs
        .iter()
        .flat_map(|pair| paradigms.gold.vector(pair.base))
        .copied()
        .collect();
    let base = judge(&bases)?;
    let mut outcomes = IndexMap::from([("base", [base.clone(), base])]);
    for (name, method) in fitted {
        outcomes.insert(name, both(method)?);
    }

    let all: Vec<usize> = (0..pairs).collect();
    let methods = |chosen: &[usize]| -> IndexMap<_, _> {
        outcomes
            .iter()
            .map(|(&name, outcomes)| (name, summarise(outcomes, chosen)))
            .collect()
    };
    let mut members = vec![Vec::new(); paradigms.classes.len()];
    for (index, pair) in paradigms.pairs.iter().enumerate() {
        pair.class.inspect(|&class| members[class].push(index));
    }
    let class = |pairs: &Vec<usize>| Class {
        pairs: pairs.len(),
        methods: methods(pairs),
    };
    let mut classes: IndexMap<_, _> = paradigms
        .classes
        .iter()
        .cloned()
        .zip(members.iter().map(class))
        .collect();
    classes.sort_by(|_, a, _, b| b.pairs.cmp(&a.pairs));
    let lengths = paradigms
        .pairs
        .iter()
        .map(|pair| paradigms.gold.vector(pair.inflected));
    let shuffled = shuffled.as_ref().map(both).transpose()?;
    let values = paradigms
        .values()
        .filter(|_| paradigms.inflection.has_several());
    let (from, to) = paradigms.matrices(&all);
    Ok(Shifts {
        methods: methods(&all),
        details: Details {
            pairs,
            candidates: paradigms.words.len(),
            length: Keyed {
                key: paradigms
                    .inflection
                    .key("plural_length", "inflected_length"),
                value: lengths.map(|vector| dot(vector, vector).sqrt()).mean(),
            },
            shuffled: shuffled
                .map(|shuffled| control(paradigms, &outcomes["cca"], &shuffled, &all)),
            classes,
            values: values
                .map(|(name, pairs)| (name.clone(), class(&pairs)))
                .collect(),
        },
        map: Map::new((to - from).as_ref(), seed, progress)?,
        outcomes,
        global,
    })
}

/// The classes of each value's lemmas in a random order. Pairs without a class stay so.
///
/// A lemma's pairs stay together, as they predict each other in whatever class they are.
fn shuffled_classes(paradigms: &Paradigms, seed: u64) -> Vec<Option<usize>> {
    let mut classes = vec![None; paradigms.pairs.len()];
    let class = |pair: usize| paradigms.pairs[pair].class;
    let word = |pair: usize| &paradigms.words[paradigms.pairs[pair].inflected];
    for (_, pairs) in paradigms.values() {
        let mut lemmas = IndexMap::<_, Vec<usize>>::new();
        for pair in pairs.into_iter().filter(|&pair| class(pair).is_some()) {
            let lemma = (&word(pair).lemma, class(pair));
            lemmas.entry(lemma).or_default().push(pair);
        }
        let mut donors = Vec::from_iter(lemmas.values().map(|pairs| pairs[0]));
        donors.sort_by_cached_key(|&pair| random::key(seed, "shuffled classes", &word(pair).word));
        for (pairs, donor) in lemmas.values().zip(donors) {
            pairs.iter().for_each(|&pair| classes[pair] = class(donor));
        }
    }
    classes
}

fn judge(
    predicted: &[f32],
    paradigms: &Paradigms,
    candidates: &Candidates,
    backend: &dyn Backend,
    progress: &dyn Progress,
) -> Result<Vec<Outcome>> {
    let words: Vec<u32> = paradigms
        .pairs
        .iter()
        .map(|pair| pair.inflected as u32)
        .collect();
    let ranked = candidates.rank(backend, predicted, &words, progress)?;
    let rows = predicted
        .par_chunks_exact(paradigms.gold.dimensions)
        .zip(ranked)
        .zip(words);
    let outcomes = rows.map(|((predicted, said), word)| {
        let real = paradigms.gold.vector(word as usize);
        let errors = predicted
            .iter()
            .zip(real)
            .map(|(&a, &b)| (f64::from(a) - f64::from(b)).powi(2));
        Outcome {
            cosine: cosine(predicted, real),
            distance: errors.sum::<f64>().sqrt(),
            length: dot(predicted, predicted).sqrt(),
            rank: said.rank,
        }
    });
    Ok(outcomes.collect())
}

fn summarise(outcomes: &Outcomes, chosen: &[usize]) -> Method {
    let [fitted, held_out] = outcomes.each_ref().map(|outcomes| {
        let mean = |value: &dyn Fn(Outcome) -> f64| {
            chosen
                .iter()
                .map(|&pair| value(outcomes[pair]))
                .sum::<f64>()
                / chosen.len() as f64
        };
        Scores {
            cosine: mean(&|outcome| outcome.cosine),
            distance: mean(&|outcome| outcome.distance),
            length: mean(&|outcome| outcome.length),
            top: TOPS
                .map(|n| (n, mean(&|outcome| f64::from(outcome.rank <= n))))
                .into(),
        }
    });
    Method { fitted, held_out }
}

fn control(paradigms: &Paradigms, real: &Outcomes, shuffled: &Outcomes, all: &[usize]) -> Control {
    let gains = || {
        real[1]
            .iter()
            .zip(&shuffled[1])
            .map(|(real, shuffled)| real.cosine - shuffled.cosine)
    };
    let gain = gains().mean();
    // A lemma's forms share their base and class, and so count as one.
    let mut deviations = IndexMap::<&str, f64>::new();
    for (pair, own) in paradigms.pairs.iter().zip(gains()) {
        let lemma = &paradigms.words[pair.inflected].lemma;
        *deviations.entry(lemma).or_default() += own - gain;
    }
    let count = deviations.len() as f64;
    let squares = deviations.values().map(|sum| sum * sum);
    let t = StudentsT::new(0.0, 1.0, count - 1.0).map_or(f64::NAN, |t| t.inverse_cdf(0.975));
    let margin = t * (squares.sum::<f64>() * count / (count - 1.0)).sqrt() / all.len() as f64;
    Control {
        scores: summarise(shuffled, all),
        gain,
        interval: [gain - margin, gain + margin],
    }
}
