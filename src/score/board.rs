//! Where predicted vectors are ranked among the words, counted and measured, whatever made them.

use super::SpaceOutcome;
use super::candidates::Candidates;
use super::layout::Layout;
use super::ledger::{Coverage, Ledger, Role, Search};
use super::survey::{Findings, Survey, Wanted};
use crate::Result;
use crate::backend::{Backend, Shape, Standing, Values};
use crate::meanings::{Grammar, Space};

/// What is scored.
pub struct Scoring<'a> {
    /// The candidates.
    pub spaces: &'a [Space],
    pub grammar: Vec<Grammar>,
    /// Where each space is in a row of Ŝ.
    pub layout: &'a Layout,
    /// Each token's word, and its word in the control.
    pub words: [&'a [u32]; 2],
    pub folds: usize,
    pub coverage: Coverage,
    /// Whether held-out tokens are also scored in the centred spaces.
    pub centred: bool,
    pub wanted: Wanted<'a>,
}

/// Takes rows of Ŝ from any thread. A learner with a quicker way may fill its ledger directly.
pub struct Scoreboard<'a> {
    backend: &'a dyn Backend,
    pub layout: &'a Layout,
    pub given: Vec<Search>,
    pub centred: Vec<Search>,
    pub ledger: Ledger<'a>,
    pub survey: Option<Survey<'a>>,
}

impl<'a> Scoreboard<'a> {
    pub fn new(backend: &'a dyn Backend, scoring: Scoring<'a>) -> Result<Self> {
        let Scoring {
            spaces,
            layout,
            words,
            ..
        } = scoring;
        let mut board = Self {
            backend,
            layout,
            given: Vec::new(),
            centred: Vec::new(),
            ledger: Ledger::new(words, scoring.grammar, scoring.coverage, scoring.folds),
            survey: Survey::new(backend, layout, spaces, words[0].len(), scoring.wanted)?,
        };
        for (index, space) in spaces.iter().enumerate() {
            let candidates = Candidates::new(backend, space)?;
            board
                .ledger
                .add_space(&space.name, &candidates, scoring.centred);
            board.given.push(Search {
                space: index,
                centred: false,
                columns: layout.deviations()[index].clone(),
                candidates,
            });
            if scoring.centred {
                board.centred.push(Search {
                    space: index,
                    centred: true,
                    columns: layout.with_level(index),
                    candidates: Candidates::centred(backend, space, layout.mean_length(index))?,
                });
            }
        }
        Ok(board)
    }

    /// Scores against other vectors of one space's words from now on.
    pub fn replace(&mut self, index: usize, space: Space) -> Result<()> {
        self.given[index].candidates = Candidates::new(self.backend, &space)?;
        if let Some(search) = self.centred.get_mut(index) {
            let fitted = self.layout.mean_length(index);
            search.candidates = Candidates::centred(self.backend, &space, fitted)?;
        }
        let survey = self.survey.as_mut();
        survey.map_or(Ok(()), |survey| survey.replace(index, space))
    }

    /// Every search, the centred ones last.
    pub fn searches(&self) -> impl Iterator<Item = &Search> + Clone {
        self.given.iter().chain(&self.centred)
    }

    /// Scores a row of `predicted` for each token. Their roles differ at most in the fold.
    pub fn enter(
        &self,
        tokens: &[u32],
        predicted: &[f32],
        role_of: impl Fn(u32) -> Role,
    ) -> Result<()> {
        let columns = self.layout.outputs();
        let most = self.backend.tile_limit() / columns.max(Standing::WIDTH);
        for (tokens, predicted) in tokens.chunks(most).zip(predicted.chunks(most * columns)) {
            let role = role_of(tokens[0]);
            let shape = Shape {
                rows: tokens.len(),
                columns,
            };
            let tile = self.backend.upload(Values::Single(predicted), shape)?;
            let searches = self
                .searches()
                .filter(|search| role.held_out || !search.centred);
            let rank = |search: &Search| {
                let targets = self.ledger.targets(tokens, role.control, search);
                let columns = tile.columns(search.columns.clone());
                self.backend
                    .rank(columns, &search.candidates.panels, &targets)
            };
            let ranked = searches.clone().map(rank).collect::<Result<_>>()?;
            for (search, values) in searches.zip(&self.backend.download(ranked)?) {
                let mut standings: &[Standing] = bytemuck::cast_slice(values);
                for tokens in tokens.chunk_by(|&a, &b| role_of(a).fold == role_of(b).fold) {
                    self.ledger
                        .enter(tokens, role_of(tokens[0]), search, standings);
                    standings = &standings[tokens.len()..];
                }
            }
            if let Some(survey) = &self.survey
                && self.ledger.coverage.reports(role)
            {
                survey.take(tokens, predicted)?;
            }
        }
        Ok(())
    }

    /// Each space's outcome, with the measures, and what else was surveyed.
    pub fn finish(self) -> (Vec<SpaceOutcome>, Vec<Findings>) {
        let mut findings = self.survey.map(Survey::finish).unwrap_or_default();
        let mut outcomes = self.ledger.finish();
        for (outcome, findings) in outcomes.iter_mut().zip(&mut findings) {
            outcome.measures = std::mem::take(&mut findings.measures);
        }
        (outcomes, findings)
    }
}
