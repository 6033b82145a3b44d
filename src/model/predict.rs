//! What a model makes of new tokens.

use super::Model;
use crate::backend::Backend;
use crate::base::error::{Error, Result};
use crate::base::format::counted;
use crate::base::memory::{Budget, OVERHEAD};
use crate::base::progress::Progress;
use crate::forms::Forms;
use crate::learn::ridge::scoring::Scorer;
use crate::learn::ridge::{Mapping, Plan, Rows, Source, Weights};
use crate::meanings::Grammar;
use crate::score::board::{Scoreboard, Scoring};
use crate::score::layout::Layout;
use crate::score::ledger::Coverage;
use crate::score::measures::Neighbour;
use crate::score::survey::{Keeper, Survey, Wanted};
use crate::score::{Measures, Prediction, TOP, Tally};
use crate::store::Store;
use crate::store::profile::Profile;
use crate::tokens::LeftOut;

/// A model's answers for a store's tokens, in the store's order.
pub struct Answers {
    /// The store rows that were answered.
    pub rows: Vec<u32>,
    /// The tokens that were not, with those that the store had left out.
    pub left_out: Vec<LeftOut>,
    /// Each answered token's word among the candidates, if it is one.
    pub targets: Vec<Option<u32>>,
    /// In the model's order.
    pub spaces: Vec<SpaceAnswers>,
}

/// The answers in one space.
pub struct SpaceAnswers {
    /// The space's name.
    pub name: String,
    /// A rank and a target correlation mean something only for a token that has a target.
    pub predictions: Vec<Prediction>,
    /// The measures.
    pub measures: Vec<Measures>,
    neighbours: Vec<[Neighbour; TOP]>,
}

impl Model {
    /// Fails unless rows of these forms mean what the model's did.
    pub fn check(&self, forms: &Forms) -> Result<()> {
        if self.about.forms.same_settings(forms) {
            return Ok(());
        }
        Err(Error::Unusable(format!(
            "the model was fitted to {}, and these rows are {forms}; make them again with the \
             model's settings",
            self.about.forms
        )))
    }

    /// Ranks the candidates for every token of the store, and measures its ŝ. A `keeper` is
    /// given Ŝ.
    pub fn predict(
        &self,
        store: &Store,
        memory: Budget,
        keeper: Option<&dyn Keeper>,
        backend: &dyn Backend,
        progress: &dyn Progress,
    ) -> Result<Answers> {
        self.check(store.forms())?;
        if store.tokens().is_empty() {
            return Err(Error::Unusable(
                "the store has no tokens; name another".into(),
            ));
        }
        let mut used: Vec<u32> = (0..store.tokens().len() as u32).collect();
        let (profile, extreme) = Profile::of(store, &mut used, progress)?;
        let tokens = used.len();
        let layout = Layout::new(&self.spaces);
        let names = &self.about.vocabulary.words;
        let model = self.bytes() + 3 * names.len() * layout.outputs() * size_of::<f32>();
        let answers = tokens * self.spaces.len() * size_of::<(Prediction, [Neighbour; TOP])>();
        let held = store.bytes() + model + answers + Survey::bytes(&self.spaces, tokens);
        let job = format!("predicting among {}", counted(names.len(), "word"));
        memory.grant(OVERHEAD + held, 0, &job, "fit a smaller model")?;

        let targets = self.about.vocabulary.find(store)?;
        let targets: Vec<Option<u32>> = used.iter().map(|&row| targets[row as usize]).collect();
        let words: Vec<u32> = targets.iter().map(|word| word.unwrap_or(0)).collect();
        if let Some(keeper) = keeper {
            keeper.open(&self.spaces, &mut std::iter::repeat_n(true, tokens))?;
        }
        let scoring = Scoring {
            spaces: &self.spaces,
            grammar: vec![Grammar::default(); names.len()],
            layout: &layout,
            words: [&words, &[]],
            folds: 1,
            coverage: Coverage::HeldOut,
            centred: false,
            wanted: Wanted {
                measures: true,
                neighbours: true,
                keeper,
            },
        };
        let board = Scoreboard::new(backend, scoring)?;
        if self.network(0).is_some() {
            self.score_by_networks((store, &used), &board, (held, memory), progress)?;
        } else {
            let source = Source {
                store,
                profile: &profile,
                intercept: !self.mappings[0].intercept.is_empty(),
            };
            self.score_by_mapping((source, &used), &board, (held, memory), backend, progress)?;
        }
        let (outcomes, findings) = board.finish();
        let spaces = outcomes.into_iter().zip(findings);
        let spaces = spaces.map(|(outcome, findings)| SpaceAnswers {
            name: outcome.name,
            predictions: outcome.held_out,
            measures: outcome.measures,
            neighbours: findings.neighbours,
        });
        Ok(Answers {
            rows: used,
            left_out: [store.left_out(), &extreme].concat(),
            targets,
            spaces: spaces.collect(),
        })
    }

    /// Enters what F makes of some of a store's rows. `held` bytes are taken already.
    fn score_by_mapping(
        &self,
        (source, used): (Source<'_>, &[u32]),
        board: &Scoreboard<'_>,
        (held, memory): (usize, Budget),
        backend: &dyn Backend,
        progress: &dyn Progress,
    ) -> Result<()> {
        let store = source.store;
        let layout = board.layout;
        let longest = used.iter().map(|&row| store.slots(row as usize)).max();
        let chunks = longest
            .unwrap_or(1)
            .min(self.columns().div_ceil(store.slot_width()));
        let rows = Rows::for_predicting(source, backend, used.to_vec(), chunks, layout.outputs())?;
        let workers = Plan::for_scoring(&rows, layout.outputs(), held, memory)?;
        let scorer = Scorer::new(&rows, board);
        let mapping = Mapping {
            fold: Some(0),
            values: Weights::Host(
                rows.in_own_columns(self.intercept(layout), |c| self.weights(store, layout, c))?,
            ),
            control: None,
        };
        scorer.score(&scorer.upload(mapping)?, workers, progress)
    }

    /// The row of F for one of the store's columns, if the model has one.
    pub fn place(&self, store: &Store, column: usize) -> Option<usize> {
        match &self.about.forms {
            Forms::Ngrams(own) => Some(own.position(&store.forms().cues()[column])? as usize),
            _ => (column < self.columns()).then_some(column),
        }
    }

    /// That row, for all spaces. An n-gram that no training token had has no weight.
    fn weights(&self, store: &Store, layout: &Layout, column: usize) -> Vec<f64> {
        let mut row = vec![0.0; layout.outputs()];
        if let Some(place) = self.place(store, column) {
            for space in 0..self.spaces.len() {
                layout.split(space, &self.row(space, place), &mut row, |value| value);
            }
        }
        row
    }

    /// The intercept for all spaces, or zeros.
    fn intercept(&self, layout: &Layout) -> Vec<f64> {
        let mut row = vec![0.0; layout.outputs()];
        for (space, mapping) in self
            .mappings
            .iter()
            .enumerate()
            .filter(|(_, it)| !it.intercept.is_empty())
        {
            layout.split(space, &mapping.intercept, &mut row, |value| value);
        }
        row
    }

    /// Whether a token has n-grams that no training token had.
    pub fn lacks_ngrams(&self, store: &Store, token: usize) -> bool {
        let unknown = |&column: &u32| self.place(store, column as usize).is_none();
        matches!(self.about.forms, Forms::Ngrams(_)) && store.present(token).iter().any(unknown)
    }

    /// A sentence on the tokens with parts that no training token had, if there are any.
    pub fn novelty(&self, store: &Store) -> Option<String> {
        let tokens = 0..store.tokens().len();
        let (count, what) = if let Forms::Ngrams(_) = self.about.forms {
            let novel = tokens.filter(|&token| self.lacks_ngrams(store, token));
            (novel.count(), "with n-grams that no training token had")
        } else {
            let long = tokens.filter(|&token| store.stored_width(token) > self.columns());
            (long.count(), "with more chunks than any training token")
        };
        (count > 0).then(|| format!("Tokens {what}: {count}. Those parts have no weight in F."))
    }
}

impl SpaceAnswers {
    /// A token's best words with their correlations, starting with the predicted one. There are
    /// none if its ŝ is constant.
    pub fn best(&self, token: usize) -> impl Iterator<Item = (u32, f32)> {
        let first = self.predictions[token].predicted;
        let highest = self.measures[token].nnc;
        let rest = self.neighbours[token].into_iter();
        let rest = rest
            .filter(move |&(word, r)| first.is_some_and(|first| first != word) && r.is_finite());
        let first = first.map(|word| (word, highest));
        first.into_iter().chain(rest).take(TOP)
    }
}

impl Answers {
    /// In one space, top-1 to top-5 among the tokens whose words are candidates.
    pub fn top(&self, space: &SpaceAnswers, words: usize) -> [f64; TOP] {
        let grammar = vec![Grammar::default(); words];
        let mut tally = Tally::new(&grammar);
        for (target, prediction) in self.targets.iter().zip(&space.predictions) {
            target.inspect(|&word| tally.add(word, prediction, &grammar));
        }
        tally.top()
    }
}
