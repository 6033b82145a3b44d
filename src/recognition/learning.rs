//! From a sample to the engine's terms: what cross-validation and a model's fit have in common.

use super::folds::leave_out_empty;
use super::semantics::Layout;
use super::tuning::{Dealt, tuning};
use super::weights;
use crate::backend::Backend;
use crate::error::{Error, Result};
use crate::forms::Forms;
use crate::mapping::{Fitter, Labels, Penalty, Plan, Problem, Query, Ridge, Rows, Source};
use crate::memory::{Budget, OVERHEAD};
use crate::sample::Sample;
use crate::table::is_missing;

/// The ridges that suit speech, and JudiLing's for n-grams whose forms have all been seen.
const SPEECH_RIDGE: f64 = 300.0;
const NGRAM_RIDGE: f64 = 0.02;

/// How F is fitted.
#[derive(Clone, Debug, Default)]
pub struct Learning {
    /// λ. By default it is 300 for C-FBSF and 0.02 for n-grams, each times the mean weight. It is chosen
    /// for a matrix, and for n-grams that are tested on unseen forms.
    pub ridge: Option<Ridge>,
    /// A column of frequencies f. Each token's rows of C and S are scaled by √(f / max f).
    pub weight: Option<String>,
    /// Whether a matrix is fitted without an intercept, as other forms always are.
    pub no_intercept: bool,
    /// The most memory to use.
    pub memory: Budget,
}

impl Learning {
    /// Whether these forms get an intercept. Without one, nothing in columns whose mean is zero could
    /// predict what all vectors share.
    pub fn has_intercept(&self, forms: &Forms) -> bool {
        matches!(forms, Forms::Matrix { .. }) && !self.no_intercept
    }

    /// Leaves out the tokens that have no weight, and then the words with fewer than `min_tokens`.
    pub(crate) fn narrow(&self, sample: &mut Sample, min_tokens: usize) -> Result<()> {
        let idle = self.no_intercept && !matches!(sample.store.forms(), Forms::Matrix { .. });
        Error::refuse_idle([("--no-intercept", idle)], "forms other than a matrix")?;
        if let Some(column) = &self.weight {
            leave_out_empty(sample, column, is_missing)?;
        }
        sample.keep_frequent(min_tokens)
    }
}

/// A sample, ready to be fitted.
pub struct Job<'a> {
    pub layout: Layout,
    pub rows: Rows<'a>,
    /// Each token's word.
    pub words: Vec<u32>,
    vectors: Vec<f32>,
    weights: Option<Vec<f64>>,
    folds: usize,
    penalty: Penalty<'a>,
    memory: Budget,
    /// The bytes that the sample and its vectors take.
    held: usize,
}

impl<'a> Job<'a> {
    /// `unseen` says whether most test tokens have forms that training lacks.
    pub fn new(
        sample: &'a Sample,
        learning: &Learning,
        (dealt, unseen): (Dealt<'_>, bool),
        seed: u64,
        backend: &'a dyn Backend,
    ) -> Result<Self> {
        let store = &sample.store;
        let spaces = &sample.meanings.spaces;
        let given = learning.ridge.map(Ridge::checked).transpose();
        let given = given.map_err(|why| Error::Usage(why.into()))?;
        let weights = learning.weight.as_ref();
        let weights = weights
            .map(|column| weights::read(sample, column))
            .transpose()?;
        let layout = Layout::new(spaces);
        let memory = learning.memory;
        let store_rows = sample.tokens.iter().map(|token| token.row).collect();
        // The vectors as they are fitted, and as candidates in f32 and in integers.
        let vectors = 3 * sample.meanings.words.len() * layout.outputs() * size_of::<f32>();
        let held = sample.bytes() + vectors;
        memory.grant(
            OVERHEAD + held,
            0,
            &format!("a mapping to {} words", sample.meanings.words.len()),
            "study fewer words or spaces",
        )?;
        let source = Source {
            store,
            profile: &sample.profile,
            intercept: learning.has_intercept(store.forms()),
        };
        let penalty = match (given, store.forms()) {
            (Some(Ridge::Fixed(ridge)), _) => Penalty::Given(ridge),
            (None, Forms::Cfbsf { .. }) => Penalty::Usual(SPEECH_RIDGE),
            (None, Forms::Ngrams(_)) if !unseen => Penalty::Usual(NGRAM_RIDGE),
            _ => Penalty::Chosen(tuning(sample, dealt, &layout, seed, backend)?),
        };
        Ok(Self {
            rows: Rows::for_fitting(
                source,
                backend,
                store_rows,
                dealt.of,
                layout.outputs(),
                (held, memory),
            )?,

            words: sample.tokens.iter().map(|token| token.word).collect(),
            vectors: layout.vectors(spaces),
            held,
            layout,
            weights,
            folds: dealt.folds,
            penalty,
            memory,
        })
    }

    /// `results` is the bytes that the caller will hold.
    pub fn plan(&self, results: usize) -> Result<Plan> {
        let outputs = self.layout.outputs();
        Plan::new(
            &self.rows,
            self.folds,
            outputs,
            self.held + results,
            &self.penalty,
            self.memory,
        )
    }

    /// `control` has each token's word in the control, if there is one.
    pub fn fitter<'b>(
        &'b self,
        plan: Plan,
        control: Option<&'b [u32]>,
        queries: &'b [Query],
    ) -> Fitter<'b> {
        let problem = Problem {
            labels: Labels {
                word_of: &self.words,
                vectors: &self.vectors,
                outputs: self.layout.outputs(),
                spaces: self.layout.deviations(),
            },
            control,
            weights: self.weights.as_deref(),
            folds: self.folds,
            penalty: &self.penalty,
            queries,
        };
        Fitter::new(&self.rows, problem, plan)
    }
}
