//! Streams the rows through some folds' mappings, and searches for each ŝ among the words.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use faer::MatRef;

use super::candidates::Candidates;
use super::evaluation::{SpaceOutcome, TOP};
use super::ledger::{Coverage, Ledger, Model, Role, Search};
use super::semantics::Layout;
use super::survey::{Findings, Survey, Wanted};
use crate::Result;
use crate::backend::{
    Backend, Centred, Refits, RowSums, Screen, Searches, Shape, Standing, Target, Tile, Values,
};
use crate::mapping::{Batch, HeldOut, Mapping, Rows, Weights, for_each_batch};
use crate::meanings::{Grammar, Space};
use crate::progress::Progress;

/// What is scored.
pub struct Scoring<'a> {
    pub spaces: &'a [Space],
    pub grammar: Vec<Grammar>,
    pub layout: &'a Layout,
    /// Each token's word, and its word in the control.
    pub words: [&'a [u32]; 2],
    pub folds: usize,
    pub coverage: Coverage,
    /// Whether held-out tokens are also scored in the centred spaces.
    pub centred: bool,
    pub wanted: Wanted,
}

pub struct Scorer<'a> {
    backend: &'a dyn Backend,
    rows: &'a Rows<'a>,
    layout: &'a Layout,
    given: Vec<Search>,
    centred: Vec<Search>,
    ledger: Ledger<'a>,
    survey: Option<Survey<'a>>,
    /// The tokens that have gone through a screen, once for each pass.
    pub screened: AtomicUsize,
}

/// A batch's standings in one search, under each of some models.
struct Ranked<'a> {
    models: Vec<&'a Model>,
    search: &'a Search,
    standings: Tile,
}

/// A screen, and the models that it serves.
struct Screened<'s> {
    screen: Box<dyn Screen + 's>,
    models: Vec<&'s Model>,
    control: Option<&'s Model>,
}

impl Screened<'_> {
    /// Held-out tokens need full ranks, so their own fold is their base.
    fn base(&self, batch: &Batch) -> usize {
        let own = self.models.iter().position(|model| model.holds_out(batch));
        own.unwrap_or(0)
    }
}

impl<'a> Scorer<'a> {
    pub fn new(backend: &'a dyn Backend, rows: &'a Rows<'a>, scoring: Scoring<'a>) -> Result<Self> {
        let Scoring {
            spaces,
            layout,
            words,
            ..
        } = scoring;
        let mut scorer = Self {
            backend,
            rows,
            layout,
            given: Vec::new(),
            centred: Vec::new(),
            screened: AtomicUsize::new(0),
            ledger: Ledger::new(words, scoring.grammar, scoring.coverage, scoring.folds),
            survey: Survey::new(backend, layout, spaces, words[0].len(), scoring.wanted)?,
        };
        for (index, space) in spaces.iter().enumerate() {
            let candidates = Candidates::new(backend, space)?;
            scorer
                .ledger
                .add_space(&space.name, &candidates, scoring.centred);
            scorer.given.push(Search {
                space: index,
                centred: false,
                columns: layout.deviations()[index].clone(),
                candidates,
            });
            if scoring.centred {
                scorer.centred.push(Search {
                    space: index,
                    centred: true,
                    columns: layout.with_level(index),
                    candidates: Candidates::centred(backend, space)?,
                });
            }
        }
        Ok(scorer)
    }

    /// Uploads a fold's mapping, and the control's if it has one.
    pub fn upload(&self, mapping: Mapping) -> Result<Vec<Model>> {
        let model = |(values, control): (Weights, bool)| {
            Ok(Model {
                control,
                mapping: self.rows.right(values, mapping.fold)?,
            })
        };
        [(mapping.values, false)]
            .into_iter()
            .chain(mapping.control.map(|values| (values, true)))
            .map(model)
            .collect()
    }

    /// Whether a model's predictions for a batch go through a search.
    fn searches(&self, search: &Search, model: &Model, batch: &Batch) -> bool {
        self.ledger.coverage.scores(model, batch) && (!search.centred || model.holds_out(batch))
    }

    /// The work of scoring a batch under some models.
    fn cost(&self, models: &[&Model], batch: &Batch) -> u64 {
        let coverage = self.ledger.coverage;
        let models = models.iter().filter(|model| coverage.scores(model, batch));
        let row = self.rows.uploaded(batch.width) + self.ledger.candidates();
        (models.count() * batch.tokens.len() * row) as u64
    }

    /// Scores the rows under these models, and surveys those that they report.
    pub fn score(&self, models: &[Model], workers: usize, progress: &dyn Progress) -> Result<()> {
        let all: Vec<&Model> = models.iter().collect();
        let batches = self.rows.batches();
        let cost = |models: &[&Model]| batches.iter().map(|b| self.cost(models, b)).sum();
        progress.stage("Scoring", cost(&all));
        if self.rows.is_sparse() {
            for model in models {
                self.score_sparse(model, workers)?;
                progress.advance(cost(&[model]));
            }
        } else {
            self.score_dense(&all, workers, progress)?;
        }

        let Some(survey) = &self.survey else {
            return Ok(());
        };
        let coverage = self.ledger.coverage;
        let reporter = |batch: &Batch| {
            models
                .iter()
                .find(|model| coverage.reports(model.role(batch)))
        };
        let reported: Vec<&Batch> = batches.iter().filter(|b| reporter(b).is_some()).collect();
        let tokens = reported.iter().map(|batch| batch.tokens.len() as u64);
        progress.stage("Measuring", tokens.sum());
        for_each_batch(&reported, workers, |batch| {
            reporter(batch).map_or(Ok(()), |model| survey.take(self.rows, batch, model))?;
            progress.advance(batch.tokens.len() as u64);
            Ok(())
        })
    }

    fn score_sparse(&self, model: &Model, workers: usize) -> Result<()> {
        let mut rest: Vec<&Search> = self.given.iter().chain(&self.centred).collect();
        rest.retain(|search| self.search_sums(model, search).is_none());
        let batches: Vec<&Batch> = self.rows.batches().iter().collect();
        for_each_batch(&batches, workers, |batch| {
            let mut searches = rest.clone();
            searches.retain(|search| self.searches(search, model, batch));
            if searches.is_empty() {
                return Ok(());
            }
            let predicted = self
                .rows
                .multiply(&self.rows.left(batch)?, &model.mapping)?;
            let rank = |search| self.rank(batch, vec![model], search, &predicted);
            self.enter(
                batch,
                searches.into_iter().map(rank).collect::<Result<_>>()?,
            )
        })
    }

    /// Searches for all of a model's sparse rows at once, if the back end has a shortcut for them.
    fn search_sums(&self, model: &Model, search: &Search) -> Option<()> {
        let mut batches: Vec<&Batch> = self.rows.batches().iter().collect();
        batches.retain(|batch| self.searches(search, model, batch));
        let tokens = batches.iter().flat_map(|batch| &batch.tokens);
        let sums: Vec<&[u32]> = tokens.map(|&token| self.rows.ones(token)).collect();
        let values = &model.mapping.values;
        let all = MatRef::from_row_major_slice(values, self.rows.width(), self.layout.outputs());
        let predicted = RowSums {
            terms: all.get(.., search.columns.clone()),
            sums: &sums,
        };
        let targets = batches
            .iter()
            .flat_map(|batch| self.targets(batch, model, search));
        let targets: Vec<Target> = targets.collect();
        let standings = self
            .backend
            .rank_sums(predicted, &search.candidates.panels, &targets)?;
        let mut rest = &standings[..];
        for batch in batches {
            let own = rest.split_off(..batch.tokens.len())?;
            self.ledger
                .enter(&batch.tokens, model.role(batch), search, own);
        }
        Some(())
    }

    /// One pass over the rows that these models score.
    fn score_dense(
        &self,
        models: &[&Model],
        workers: usize,
        progress: &dyn Progress,
    ) -> Result<()> {
        // Where each token has one mapping, there is nothing to screen.
        let mut fits = models.to_vec();
        fits.retain(|model| self.ledger.coverage == Coverage::All && !model.control);
        let control = models.iter().copied().find(|model| model.control);
        let mut batches: Vec<&Batch> = self.rows.batches().iter().collect();
        batches.retain(|batch| self.cost(models, batch) > 0);
        let centre = (fits.len() > 1).then(|| self.rows.centre()).transpose()?;
        let screened = centre.and_then(|centre| self.screen(fits, control, &batches, &centre));
        for_each_batch(&batches, workers, |batch| {
            let takes = |it: &&Screened<'_>| !batch.rotated && batch.width <= it.screen.width();
            self.score_batch(batch, models, screened.as_ref().filter(takes))?;
            progress.advance(self.cost(models, batch));
            Ok(())
        })
    }

    fn screen<'s>(
        &'s self,
        models: Vec<&'s Model>,
        control: Option<&'s Model>,
        batches: &[&Batch],
        centre: &[f32],
    ) -> Option<Screened<'s>> {
        let centred = |search: &'s Search| Centred {
            candidates: &search.candidates.panels,
            mean: &search.candidates.mean,
        };
        let refits = Refits {
            mappings: Vec::from_iter(models.iter().map(|model| &model.mapping.panels[..])),
            spaces: self.layout.deviations(),
            candidates: Vec::from_iter(self.given.iter().map(|it| &it.candidates.panels[..])),
            centred: self.centred.iter().map(centred).collect(),
            control: control.map(|model| &model.mapping.panels[..]),
            depth: TOP,
            slot: self.rows.slot(),
        };
        let unrotated = batches.iter().filter(|batch| !batch.rotated);
        let shapes: Vec<_> = unrotated.map(|batch| batch.shape()).collect();
        let screen = self.backend.screen(refits, &shapes, centre)?;
        Some(Screened {
            screen,
            models,
            control,
        })
    }

    fn score_batch(
        &self,
        batch: &Batch,
        models: &[&Model],
        screened: Option<&Screened<'_>>,
    ) -> Result<()> {
        let left = self.rows.left(batch)?;
        let mut ranked = Vec::new();
        let mut models = models.to_vec();
        models.retain(|model| self.ledger.coverage.scores(model, batch));
        if let Some((screened, rows)) = screened.zip(left.tile.as_deref()) {
            let base = screened.models[screened.base(batch)];
            let predicted = self.rows.multiply(&left, &base.mapping)?;
            self.enter_screened(batch, screened, rows, &predicted);
            models.retain(|model| model.control && model.holds_out(batch));
        }
        // A search takes the first rows of a stack, and some take only held-out rows.
        models.sort_by_key(|model| !model.holds_out(batch));
        for stack in models.chunks(self.rows.stack_size(&left, self.layout.outputs())) {
            let mappings: Vec<_> = stack.iter().map(|model| &model.mapping).collect();
            let predicted = self.rows.multiply_each(&left, &mappings)?;
            for search in self.given.iter().chain(&self.centred) {
                let mut searched = stack.to_vec();
                searched.retain(|model| self.searches(search, model, batch));
                if !searched.is_empty() {
                    ranked.push(self.rank(batch, searched, search, &predicted)?);
                }
            }
        }
        self.enter(batch, ranked)
    }

    fn enter_screened(
        &self,
        batch: &Batch,
        screened: &Screened<'_>,
        rows: &Tile,
        predicted: &Tile,
    ) {
        let base = screened.base(batch);
        let centred = Some(screened.models[base]).filter(|model| model.holds_out(batch));
        // The control's own test tokens are also searched in the centred spaces, so they are not screened.
        let control = screened.control.filter(|model| !model.holds_out(batch));
        let targets = |models: &[&Model], searches: &[Search]| {
            let each = |model: &&Model| {
                searches
                    .iter()
                    .map(|search| self.targets(batch, model, search))
                    .collect()
            };
            models.first().map(each).unwrap_or_default()
        };
        let targets = Searches {
            given: targets(&screened.models, &self.given),
            centred: targets(centred.as_slice(), &self.centred),
            control: targets(control.as_slice(), &self.given),
        };
        self.screened.fetch_add(batch.tokens.len(), Relaxed);
        let found = screened.screen.rank(rows, (base, predicted), &targets);
        for (models, searches, standings) in [
            (&screened.models[..], &self.given, found.given),
            (centred.as_slice(), &self.centred, found.centred),
            (control.as_slice(), &self.given, found.control),
        ] {
            let owners = models
                .iter()
                .flat_map(|model| searches.iter().map(move |search| (model, search)));
            for ((model, search), standings) in owners.zip(standings) {
                self.ledger
                    .enter(&batch.tokens, model.role(batch), search, &standings);
            }
        }
    }

    fn targets(&self, batch: &Batch, model: &Model, search: &Search) -> Vec<Target> {
        let words = self.ledger.words(&batch.tokens, model.control);
        words.map(|word| search.candidates.target(word)).collect()
    }

    /// `predicted` starts with the batch's rows under each of the models.
    fn rank<'m>(
        &self,
        batch: &Batch,
        models: Vec<&'m Model>,
        search: &'m Search,
        predicted: &Tile,
    ) -> Result<Ranked<'m>> {
        let columns = predicted.columns(search.columns.clone());
        let targets = models
            .iter()
            .flat_map(|model| self.targets(batch, model, search));
        let targets: Vec<Target> = targets.collect();
        let standings = self
            .backend
            .rank(columns, &search.candidates.panels, &targets)?;
        Ok(Ranked {
            models,
            search,
            standings,
        })
    }

    /// Waits for all of a batch's standings at once, and enters them.
    fn enter(&self, batch: &Batch, ranked: Vec<Ranked<'_>>) -> Result<()> {
        let parts = ranked
            .into_iter()
            .map(|it| ((it.models, it.search), it.standings));
        let (owners, tiles): (Vec<_>, Vec<_>) = parts.unzip();
        if tiles.is_empty() {
            return Ok(());
        }
        for ((models, search), values) in owners.into_iter().zip(self.backend.download(tiles)?) {
            let standings = bytemuck::cast_slice(&values).chunks(batch.tokens.len());
            for (model, standings) in models.into_iter().zip(standings) {
                self.ledger
                    .enter(&batch.tokens, model.role(batch), search, standings);
            }
        }
        Ok(())
    }

    /// Scores and surveys predictions that were made on the host. `fold_of` has each token's fold.
    pub fn score_held_out(&self, held_out: &HeldOut, fold_of: &[u32]) -> Result<()> {
        let columns = self.layout.outputs();
        let most = self.backend.tile_limit() / columns.max(Standing::WIDTH);
        let predicted = held_out.predicted.chunks(most * columns);
        for (tokens, predicted) in held_out.tokens.chunks(most).zip(predicted) {
            let rows = tokens.len();
            let tile = self
                .backend
                .upload(Values::Single(predicted), Shape { rows, columns })?;
            let searches = || self.given.iter().chain(&self.centred);
            let rank = |search: &Search| {
                let words = self.ledger.words(tokens, held_out.control);
                let targets: Vec<_> = words.map(|word| search.candidates.target(word)).collect();
                let columns = tile.columns(search.columns.clone());
                self.backend
                    .rank(columns, &search.candidates.panels, &targets)
            };
            let ranked = self
                .backend
                .download(searches().map(rank).collect::<Result<_>>()?)?;
            for (search, values) in searches().zip(&ranked) {
                let mut standings: &[Standing] = bytemuck::cast_slice(values);
                for tokens in tokens.chunk_by(|&a, &b| fold_of[a as usize] == fold_of[b as usize]) {
                    let role = Role {
                        control: held_out.control,
                        fold: Some(fold_of[tokens[0] as usize] as usize),
                        held_out: true,
                    };
                    self.ledger.enter(tokens, role, search, standings);
                    standings = &standings[tokens.len()..];
                }
            }
            if let Some(survey) = self.survey.as_ref().filter(|_| !held_out.control) {
                survey.take_predicted(tokens, predicted)?;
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
