//! Simulated meanings, as JudiLing's `make_S_matrix` makes them: a word's vector is the sum of a
//! random vector for its lexeme and for each of its features, plus noise.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use rand_distr::{Distribution, StandardNormal};
use rayon::prelude::*;
use serde::Serialize;

use super::Space;
use super::vectors::{self, Embeddings, MAX_DIMENSIONS};
use crate::base::progress::Progress;
use crate::base::random::{self, DEFAULT_SEED, Generator};
use crate::io::Input;
use crate::io::table::fold;
use crate::io::text::Encoding;
use crate::{Error, Result};

/// JudiLing's `ncol`.
const DEFAULT_DIMENSIONS: usize = 200;

/// How vectors are simulated.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Simulation {
    /// The columns, of the tokens or the lexicon, whose values are summed.
    pub columns: Vec<String>,
    /// The vectors' length.
    pub dimensions: usize,
    /// The seed of the draws.
    pub seed: u64,
    /// For each column, the standard deviation of a value's vector around its own mean.
    pub sd: Vec<f64>,
    /// For each column, the standard deviation of those means.
    pub mean_sd: Vec<f64>,
    /// The standard deviation of each word's noise.
    pub noise: f64,
    /// Whether a word's vector is divided by the number of columns.
    pub average: bool,
    /// Whether each value has a dimension in place of a vector, which is 1 for the words that have it.
    pub binary: bool,
    /// Vectors of values that are read and not drawn, under names such as `number=pl`.
    pub value_vectors: Option<Input<Embeddings>>,
    /// The words' values, each with its vector if that was read.
    #[serde(skip)]
    values: Arc<BTreeMap<Value, Option<Vec<f32>>>>,
}

/// A column's name in small letters, and one of its cells.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Value {
    column: String,
    cell: String,
    /// The column's place in the settings.
    place: usize,
}

impl Value {
    fn key(&self) -> String {
        format!("{}\0{}", self.column, self.cell)
    }

    /// A space ends a word in most files of vectors.
    fn name(&self) -> String {
        format!("{}={}", self.column, self.cell).replace([' ', '\n'], "_")
    }
}

fn normal(generator: Generator) -> impl Iterator<Item = f32> {
    StandardNormal.sample_iter(generator)
}

impl Simulation {
    /// JudiLing's defaults.
    pub(crate) fn new(columns: Vec<String>) -> Self {
        Self {
            dimensions: DEFAULT_DIMENSIONS,
            seed: DEFAULT_SEED,
            sd: vec![4.0; columns.len()],
            mean_sd: vec![1.0; columns.len()],
            columns,
            noise: 1.0,
            average: false,
            binary: false,
            value_vectors: None,
            values: Arc::default(),
        }
    }

    /// A word's values in the order of their columns' names. An empty cell is none.
    fn values_of(&self, cells: &[&str]) -> Vec<Value> {
        let mut values = Vec::new();
        for (place, (column, cell)) in self.columns.iter().zip(cells).enumerate() {
            let parts = cell
                .split(|c| self.binary && c == '_')
                .filter(|part| !part.is_empty());
            values.extend(parts.map(|part| Value {
                column: fold(column),
                cell: part.into(),
                place,
            }));
        }
        values.sort();
        values
    }

    /// The same simulation for words that are given by name and by their cells in the columns. It
    /// knows their values, has read any vectors for these, and has its final length.
    pub(crate) fn prepared(
        &self,
        words: &[(&str, &[&str])],
        encoding: Encoding,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let all: BTreeSet<Value> = words
            .par_iter()
            .flat_map_iter(|(_, cells)| self.values_of(cells))
            .collect();
        let mut read = HashMap::new();
        let mut dimensions = if self.binary {
            all.len()
        } else {
            self.dimensions
        };
        if let Some(input) = &self.value_vectors {
            let names = all.iter().map(Value::name).collect();
            (read, dimensions) = vectors::named(input, encoding, &names, progress)?;
            check_read(input, &names, &read, progress)?;
        }
        if !(3..=MAX_DIMENSIONS).contains(&dimensions) {
            return Err(Error::Unusable(format!(
                "the simulated space would have {dimensions} dimensions, and needs from 3 to {MAX_DIMENSIONS}; \
                 change the columns of --simulate"
            )));
        }
        let with_vector = |value: Value| {
            let vector = read.get(&value.name()).cloned();
            (value, vector)
        };
        Ok(Self {
            dimensions,
            values: Arc::new(all.into_iter().map(with_vector).collect()),
            ..self.clone()
        })
    }

    /// The space of the words that it was prepared for. Unless it is binary, no vector depends on the
    /// other words or on the columns' order.
    pub(crate) fn space(&self, words: &[(&str, &[&str])]) -> Space {
        let values: Vec<Vec<Value>> = words
            .par_iter()
            .map(|(_, cells)| self.values_of(cells))
            .collect();
        let mut vectors = vec![0.0; words.len() * self.dimensions];
        let rows = vectors.par_chunks_exact_mut(self.dimensions).zip(&values);
        if self.binary {
            let places: HashMap<&Value, usize> = self.values.keys().zip(0..).collect();
            rows.for_each(|(vector, values)| {
                values.iter().for_each(|value| vector[places[value]] = 1.0)
            });
        } else {
            let mut uses = HashMap::<&Value, usize>::new();
            values
                .iter()
                .flatten()
                .for_each(|value| *uses.entry(value).or_default() += 1);
            // A value that one word has is drawn when it is needed, and is not kept.
            let shared = uses.into_par_iter().filter(|&(_, uses)| uses > 1);
            let drawn = shared
                .map(|(value, _)| (value, self.vector(value)))
                .collect();
            rows.zip(words).for_each(|((vector, values), (name, _))| {
                self.compose(name, values, &drawn, vector)
            });
        }
        Space {
            name: "simulated".into(),
            dimensions: self.dimensions,
            vectors,
        }
    }

    fn compose(
        &self,
        name: &str,
        values: &[Value],
        drawn: &HashMap<&Value, Vec<f32>>,
        vector: &mut [f32],
    ) {
        let keys = Vec::from_iter(values.iter().map(Value::key)).join("\0");
        let noise = normal(random::stream(
            self.seed,
            "simulated noise",
            format!("{name}\0{keys}"),
        ));
        vector
            .iter_mut()
            .zip(noise)
            .for_each(|(sum, noise)| *sum = self.noise as f32 * noise);
        for value in values {
            let terms = drawn
                .get(value)
                .map_or_else(|| self.vector(value).into(), Cow::from);
            vector
                .iter_mut()
                .zip(terms.iter())
                .for_each(|(sum, term)| *sum += term);
        }
        if self.average {
            vector
                .iter_mut()
                .for_each(|sum| *sum /= self.columns.len() as f32);
        }
    }

    /// The most memory that it takes for `words` beside their space.
    pub(crate) fn working_bytes(&self, words: &[(&str, &[&str])]) -> usize {
        /// A cell's key, and its place in the tallies.
        const PART_BYTES: usize = 150;
        let mut uses = HashMap::<_, usize>::new();
        for part in words.iter().flat_map(|(_, cells)| cells.iter().enumerate()) {
            *uses.entry(part).or_default() += 1;
        }
        let shared = uses.values().filter(|&&uses| uses > 1).count();
        shared * self.dimensions * size_of::<f32>() + words.len() * self.columns.len() * PART_BYTES
    }

    fn vector(&self, value: &Value) -> Vec<f32> {
        if let Some(Some(read)) = self.values.get(value) {
            return read.clone();
        }
        let mut draws = normal(random::stream(self.seed, "simulated feature", value.key()));
        let mean = self.mean_sd[value.place] as f32 * draws.next().unwrap_or_default();
        draws
            .take(self.dimensions)
            .map(|z| mean + self.sd[value.place] as f32 * z)
            .collect()
    }

    /// Each value's name and vector, from which new words' meanings can be composed.
    pub(crate) fn value_vectors(&self) -> impl ExactSizeIterator<Item = (String, Vec<f32>)> {
        self.values.keys().enumerate().map(|it| self.named(it))
    }

    /// The same for one value of each column.
    pub(crate) fn examples(&self) -> impl Iterator<Item = (String, Vec<f32>)> {
        let mut columns = HashSet::new();
        let values = self.values.keys().enumerate();
        let firsts = values.filter(move |(_, value)| columns.insert(value.place));
        firsts.map(|it| self.named(it))
    }

    fn named(&self, (place, value): (usize, &Value)) -> (String, Vec<f32>) {
        let vector = if self.binary {
            Vec::from_iter((0..self.dimensions).map(|at| f32::from(at == place)))
        } else {
            self.vector(value)
        };
        (value.name(), vector)
    }
}

/// Fails unless some of the values were found, each finite, and says how many were not.
fn check_read(
    input: &Input<Embeddings>,
    names: &HashSet<String>,
    read: &HashMap<String, Vec<f32>>,
    progress: &dyn Progress,
) -> Result<()> {
    let faulty = read
        .iter()
        .filter(|(_, vector)| !vector.iter().all(|value| value.is_finite()));
    if let Some(name) = faulty.map(|(name, _)| name).min() {
        return Err(Error::input(
            input.name(),
            format!("the vector of {name:?} is not finite; mend it"),
        ));
    }
    let Some(missing) = names.iter().filter(|&name| !read.contains_key(name)).min() else {
        return Ok(());
    };
    if read.is_empty() {
        let problem = format!(
            "it has no vector for any value, such as {missing:?}; name the vectors as column=value"
        );
        return Err(Error::input(input.name(), problem));
    }
    let count = names.len() - read.len();
    progress.note(&format!(
        "--value-vectors lacks {count} of the values, such as {missing:?}; theirs are drawn"
    ));
    Ok(())
}
