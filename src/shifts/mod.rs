//! How well four methods predict a plural's vector from its singular's.

mod files;
mod map;

use indexmap::IndexMap;
use rayon::prelude::*;
use serde::Serialize;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

pub use map::{MOST_POINTS, Map};

use crate::backend::{Backend, Shape, Standing, Values};
use crate::error::{Error, Result};
use crate::meanings::plurals::Predicted;
use crate::meanings::{Plurals, cca, cosine, dot, unit_rows};
use crate::output::Output;
use crate::progress::Progress;
use crate::random;
use crate::recognition::candidates::Candidates;

/// The N of each top-N.
pub const TOPS: [u32; 5] = [1, 2, 3, 10, 20];

/// A pair can be held out only if there is another.
pub const MIN_PAIRS: usize = 2;

/// A method's means over some pairs.
#[derive(Clone, Debug, Serialize)]
pub struct Scores {
    /// The cosine of the predicted plural with the real one.
    pub cosine: f64,
    /// The Euclidean distance between them.
    pub distance: f64,
    /// The predicted plural's length.
    pub length: f64,
    /// For each of [`TOPS`], the share of real plurals that are among so many of the lexicon's
    /// words nearest to the prediction, by cosine. A tie counts against them.
    pub top: IndexMap<u32, f64>,
}

/// A method's scores, with and without each plural's own pair in the model.
#[derive(Clone, Debug, Serialize)]
pub struct Method {
    /// With it, as published.
    pub fitted: Scores,
    /// Without it.
    pub held_out: Scores,
}

/// The scores on one semantic class.
#[derive(Clone, Debug, Serialize)]
pub struct Class {
    /// Its pairs.
    pub pairs: usize,
    /// The scores, by method.
    #[serde(flatten)]
    pub methods: IndexMap<&'static str, Method>,
}

/// CCA with the classes shuffled among the pairs.
#[derive(Clone, Debug, Serialize)]
pub struct Control {
    /// Its scores.
    #[serde(flatten)]
    pub scores: Method,
    /// By how much CCA's held-out cosine is higher with the true classes.
    pub gain: f64,
    /// The gain's 95% interval, by a paired t test over the pairs.
    pub interval: [f64; 2],
}

/// All that is found beside the methods' overall scores.
#[derive(Clone, Debug, Serialize)]
pub struct Details {
    /// The pairs that were scored.
    pub pairs: usize,
    /// The words among which their plurals were ranked.
    pub candidates: usize,
    /// The real plurals' mean length.
    pub plural_length: f64,
    /// The control. Absent with fewer than two classes.
    pub shuffled: Option<Control>,
    /// The scores by class, the largest first.
    pub classes: IndexMap<String, Class>,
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
    pub map: Option<Map>,
}

/// One prediction, against its real plural.
#[derive(Clone, Copy)]
struct Outcome {
    cosine: f64,
    distance: f64,
    length: f64,
    rank: u32,
}

/// Each pair's outcome, fitted and held out.
type Outcomes = [Vec<Outcome>; 2];

/// Scores the methods, maps the shifts, and writes the predicted vectors and each pair's scores.
pub fn analyse(
    plurals: &Plurals,
    backend: &dyn Backend,
    seed: u64,
    output: &Output,
    progress: &dyn Progress,
) -> Result<Shifts> {
    let pairs = plurals.pairs.len();
    if pairs < MIN_PAIRS {
        let example = plurals.left_out.first_key_value();
        let example = example
            .map(|(word, reason)| format!(" (left out, for example, is {word:?}: {reason})"));
        return Err(Error::Unusable(format!(
            "shifts needs at least {MIN_PAIRS} pairs of a singular and a plural with one lemma and \
             with vectors, and the lexicon has {pairs}{}",
            example.unwrap_or_default()
        )));
    }
    let (from, to) = plurals.matrices();
    let global = cca::predict(from.as_ref(), to.as_ref(), &vec![None; pairs]);
    let shuffled = (plurals.classes.len() > 1)
        .then(|| cca::predict(from.as_ref(), to.as_ref(), &shuffled_classes(plurals, seed)));
    let fitted = [
        ("global", &global),
        ("cca", &plurals.cca),
        ("fracss", &plurals.fracss),
    ];

    let passes = 1 + 2 * (fitted.len() + shuffled.iter().len());
    progress.stage("Ranking predicted plurals", (passes * pairs) as u64);
    let units = unit_rows(&plurals.vectors, plurals.dimensions);
    let candidates = Candidates::from_units(backend, &units, plurals.dimensions)?;
    let judge = |predicted: &[f32]| judge(predicted, plurals, &candidates, backend, progress);
    let both =
        |method: &Predicted| Ok::<_, Error>([judge(&method.fitted)?, judge(&method.held_out)?]);
    let singulars: Vec<f32> = plurals
        .pairs
        .iter()
        .flat_map(|pair| plurals.vector(pair.singular))
        .copied()
        .collect();
    let base = judge(&singulars)?;
    let mut outcomes = IndexMap::from([("base", [base.clone(), base])]);
    for (name, method) in fitted {
        outcomes.insert(name, both(method)?);
        files::write_vectors(output, plurals, name, method)?;
    }
    files::write_pairs(output, plurals, &outcomes)?;

    let all: Vec<usize> = (0..pairs).collect();
    let methods = |chosen: &[usize]| -> IndexMap<_, _> {
        outcomes
            .iter()
            .map(|(&name, outcomes)| (name, summarise(outcomes, chosen)))
            .collect()
    };
    let mut members = vec![Vec::new(); plurals.classes.len()];
    for (index, pair) in plurals.pairs.iter().enumerate() {
        pair.class.inspect(|&class| members[class].push(index));
    }
    let class = |pairs: &Vec<usize>| Class {
        pairs: pairs.len(),
        methods: methods(pairs),
    };
    let mut classes: IndexMap<_, _> = plurals
        .classes
        .iter()
        .cloned()
        .zip(members.iter().map(class))
        .collect();
    classes.sort_by(|_, a, _, b| b.pairs.cmp(&a.pairs));
    let lengths = plurals.pairs.iter().map(|pair| plurals.vector(pair.plural));
    let shuffled = shuffled.as_ref().map(both).transpose()?;
    Ok(Shifts {
        methods: methods(&all),
        details: Details {
            pairs,
            candidates: plurals.words.len(),
            plural_length: lengths.map(|vector| dot(vector, vector).sqrt()).mean(),
            shuffled: shuffled.map(|shuffled| control(&outcomes["cca"], &shuffled, &all)),
            classes,
        },
        map: Map::new((to - from).as_ref(), seed, progress)?,
    })
}

/// The pairs' classes in a random order. Pairs without a class stay so.
fn shuffled_classes(plurals: &Plurals, seed: u64) -> Vec<Option<usize>> {
    let mut donors: Vec<_> = plurals
        .pairs
        .iter()
        .filter(|pair| pair.class.is_some())
        .collect();
    donors.sort_by_cached_key(|pair| {
        random::key(seed, "shuffled classes", &plurals.words[pair.plural].word)
    });
    let mut donors = donors.into_iter();
    plurals
        .pairs
        .iter()
        .map(|pair| pair.class.and_then(|_| donors.next()?.class))
        .collect()
}

fn judge(
    predicted: &[f32],
    plurals: &Plurals,
    candidates: &Candidates,
    backend: &dyn Backend,
    progress: &dyn Progress,
) -> Result<Vec<Outcome>> {
    let columns = plurals.dimensions;
    let rows = (backend.tile_limit() / columns.max(Standing::WIDTH)).clamp(1, 1024);
    let batches = predicted
        .par_chunks(rows * columns)
        .zip(plurals.pairs.par_chunks(rows));
    let batches = batches.map(|(predicted, pairs)| {
        let tile = backend.upload(
            Values::Single(predicted),
            Shape {
                rows: pairs.len(),
                columns,
            },
        )?;
        let targets: Vec<_> = pairs
            .iter()
            .map(|pair| candidates.target(pair.plural as u32))
            .collect();
        let standings = backend.download(vec![backend.rank(
            tile.whole(),
            &candidates.panels,
            &targets,
        )?])?;
        progress.advance(pairs.len() as u64);
        let rows = predicted
            .chunks_exact(columns)
            .zip(bytemuck::cast_slice(&standings[0]));
        let outcomes = rows.zip(pairs).map(|((predicted, standing), pair)| {
            let real = plurals.vector(pair.plural);
            let errors = predicted
                .iter()
                .zip(real)
                .map(|(&a, &b)| (f64::from(a) - f64::from(b)).powi(2));
            Outcome {
                cosine: cosine(predicted, real),
                distance: errors.sum::<f64>().sqrt(),
                length: dot(predicted, predicted).sqrt(),
                rank: candidates.prediction(pair.plural as u32, standing).rank,
            }
        });
        Ok(outcomes.collect::<Vec<_>>())
    });
    Ok(batches.collect::<Result<Vec<_>>>()?.concat())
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

fn control(real: &Outcomes, shuffled: &Outcomes, all: &[usize]) -> Control {
    let gains = || {
        real[1]
            .iter()
            .zip(&shuffled[1])
            .map(|(real, shuffled)| real.cosine - shuffled.cosine)
    };
    let (gain, count) = (gains().mean(), all.len() as f64);
    let t = StudentsT::new(0.0, 1.0, count - 1.0).map_or(f64::NAN, |t| t.inverse_cdf(0.975));
    let margin = t * gains().std_dev() / count.sqrt();
    Control {
        scores: summarise(shuffled, all),
        gain,
        interval: [gain - margin, gain + margin],
    }
}
