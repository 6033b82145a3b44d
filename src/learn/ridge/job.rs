//! From a sample to the engine's terms: what cross-validation and a model's fit have in common.

use super::units::{Dealt, tuning};
use super::{Fitter, Labels, Method, Penalty, Plan, Problem, Query, Ridge, Rows, Source};
use crate::backend::Backend;
use crate::base::error::Result;
use crate::base::memory::{Budget, OVERHEAD};
use crate::base::progress::Progress;
use crate::design::control::Whose;
use crate::design::sample::{Context, Sample};
use crate::forms::Forms;
use crate::learn::Regime;
use crate::score::layout::Layout;

/// The ridges that suit speech, and JudiLing's for n-grams whose forms have all been seen.
const SPEECH_RIDGE: f64 = 300.0;
pub(super) const NGRAM_RIDGE: f64 = 0.02;

/// Which methods may solve the folds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Allowed {
    Refit,
    Either,
    /// For folds that each have one distinct row.
    Downdate,
}

/// A sample, ready to be fitted.
pub struct Job<'a> {
    pub layout: Layout,
    pub rows: Rows<'a>,
    pub own: Whose,
    context: Option<&'a Context>,
    vectors: Vec<f32>,
    pub method: Method,
    weights: Option<Vec<f64>>,
    dealt: Dealt<'a>,
    penalty: Penalty<'a>,
    memory: Budget,
    /// The bytes that the sample and its vectors take.
    held: usize,
}

impl<'a> Job<'a> {
    pub fn new(
        sample: &'a Sample,
        learning: &Regime,
        dealt: Dealt<'a>,
        allowed: Allowed,
        seed: u64,
        backend: &'a dyn Backend,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let store = &sample.store;
        let spaces = &sample.meanings.spaces;
        let given = learning.given_ridge()?;
        let weights = learning.weights(sample)?;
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
            (None, Forms::Ngrams(_)) if !dealt.unseen => Penalty::Usual(NGRAM_RIDGE),
            _ => Penalty::Chosen(tuning(sample, dealt, &layout, seed, backend)?),
        };
        let rows = Rows::for_fitting(
            source,
            backend,
            store_rows,
            dealt.of,
            (held, memory),
            progress,
        )?;
        let sides = layout.outputs().min(sample.meanings.words.len());
        let method = match allowed {
            Allowed::Refit => Method::Refit,
            Allowed::Either => {
                Method::cheaper(&rows, dealt.of, dealt.folds, [sides, layout.outputs()])
            }
            Allowed::Downdate => Method::Downdate { most_rows: 1 },
        };
        // Downdating tells folds' statistics apart only to choose the ridge.
        let parts = match method {
            Method::Refit => dealt.folds,
            Method::Downdate { .. } => penalty.groups(),
        };
        let part = |&fold: &u32| {
            if (fold as usize) < dealt.folds {
                fold % parts as u32
            } else {
                fold
            }
        };
        let part_of: Vec<u32> = dealt.of.iter().map(part).collect();
        Ok(Self {
            rows: rows.batch(&part_of, layout.outputs())?,
            method,
            own: Whose::own(sample),
            context: sample.context.as_ref(),
            vectors: layout.vectors(spaces),
            held,
            layout,
            weights,
            dealt,
            penalty,
            memory,
        })
    }

    /// How many groups of folds have their own choice of ridge.
    pub fn searches(&self) -> usize {
        self.penalty.groups()
    }

    /// `results` is the bytes that the caller will hold.
    pub fn plan(&self, results: usize) -> Result<Plan> {
        let problem = self.problem(None, &[]);
        Plan::new(
            &self.rows,
            &problem,
            self.method,
            self.held + results,
            self.memory,
        )
    }

    pub fn fitter<'b>(
        &'b self,
        plan: Plan,
        control: Option<&'b Whose>,
        queries: &'b [Query],
    ) -> Fitter<'b> {
        Fitter::new(&self.rows, self.problem(control, queries), plan)
    }

    fn problem<'b>(&'b self, control: Option<&'b Whose>, queries: &'b [Query]) -> Problem<'b> {
        Problem {
            labels: Labels {
                word_of: &self.own.words,
                key_of: self.keys(&self.own),
                context: self.context.zip(Some(&self.layout)),
                vectors: &self.vectors,
                outputs: self.layout.outputs(),
                spaces: self.layout.deviations(),
                by_word: self.sums_by_word(),
            },
            control: control.map(|whose| self.keys(whose)),
            weights: self.weights.as_deref(),
            fold_of: self.dealt.of,
            folds: self.dealt.folds,
            penalty: &self.penalty,
            queries,
        }
    }

    /// What each token's row of S is found by.
    fn keys<'b>(&self, whose: &'b Whose) -> &'b [u32] {
        match self.context {
            Some(_) => &whose.tokens,
            None => &whose.words,
        }
    }

    /// Sums by word pay if they are smaller than CᵀS, or if words recur in a fold and their sums are
    /// smaller than CᵀC.
    fn sums_by_word(&self) -> bool {
        let outputs = self.layout.outputs();
        let words = self.vectors.len() / outputs;
        let fits = if self.method == Method::Refit {
            self.dealt.folds
        } else {
            1
        };
        let recur = 2 * words * fits <= self.own.words.len() && 2 * words <= self.rows.width();
        !self.rows.is_sparse() && self.context.is_none() && (words < outputs || recur)
    }
}
