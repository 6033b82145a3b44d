//! Streams the rows through some folds' mappings, and searches for each ŝ among the words.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use faer::MatRef;

use super::{Batch, HeldOut, Mapping, Right, Rows, Weights, for_each_batch};
use crate::Result;
use crate::backend::{Backend, Centred, Refits, RowSums, Screen, Searches, Target, Tile};
use crate::base::progress::Progress;
use crate::score::TOP;
use crate::score::board::Scoreboard;
use crate::score::ledger::{Coverage, Role, Search};
use crate::score::survey::Survey;

/// One mapping, ready to be multiplied.
pub struct Uploaded {
    control: bool,
    mapping: Right,
}

impl Uploaded {
    fn role(&self, batch: &Batch) -> Role {
        Role {
            control: self.control,
            fold: self.mapping.fold,
            held_out: self.holds_out(batch),
        }
    }

    fn holds_out(&self, batch: &Batch) -> bool {
        self.mapping.fold == Some(batch.fold)
    }

    fn scores(&self, batch: &Batch, coverage: Coverage) -> bool {
        match coverage {
            Coverage::All => true,
            Coverage::HeldOut => self.holds_out(batch),
            Coverage::Training { control } => !self.control || batch.fold == control,
        }
    }
}

pub struct Scorer<'a> {
    backend: &'a dyn Backend,
    rows: &'a Rows<'a>,
    board: &'a Scoreboard<'a>,
    /// The tokens that have gone through a screen, once for each pass.
    pub screened: AtomicUsize,
}

/// A batch's standings in one search, under each of some models.
struct Ranked<'a> {
    models: Vec<&'a Uploaded>,
    search: &'a Search,
    standings: Tile,
}

/// A screen, and the models that it serves.
struct Screened<'s> {
    screen: Box<dyn Screen + 's>,
    models: Vec<&'s Uploaded>,
    control: Option<&'s Uploaded>,
}

impl Screened<'_> {
    /// Held-out tokens need full ranks, so their own fold is their base.
    fn base(&self, batch: &Batch) -> usize {
        let own = self.models.iter().position(|model| model.holds_out(batch));
        own.unwrap_or(0)
    }
}

impl<'a> Scorer<'a> {
    pub fn new(rows: &'a Rows<'a>, board: &'a Scoreboard<'a>) -> Self {
        Self {
            backend: rows.backend,
            rows,
            board,
            screened: AtomicUsize::new(0),
        }
    }

    /// Uploads a fold's mapping, and the control's if it has one.
    pub fn upload(&self, mapping: Mapping) -> Result<Vec<Uploaded>> {
        let model = |(values, control): (Weights, bool)| {
            Ok(Uploaded {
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
    fn searches(&self, search: &Search, model: &Uploaded, batch: &Batch) -> bool {
        model.scores(batch, self.board.ledger.coverage)
            && (!search.centred || model.holds_out(batch))
    }

    /// The work of scoring a batch under some models.
    fn cost(&self, models: &[&Uploaded], batch: &Batch) -> u64 {
        let coverage = self.board.ledger.coverage;
        let models = models.iter().filter(|model| model.scores(batch, coverage));
        let row = self.rows.uploaded(batch.width) + self.board.ledger.candidates();
        (models.count() * batch.tokens.len() * row) as u64
    }

    /// Scores the rows under these models, and surveys those that they report.
    pub fn score(
        &self,
        models: &[Uploaded],
        workers: usize,
        progress: &dyn Progress,
    ) -> Result<()> {
        let all: Vec<&Uploaded> = models.iter().collect();
        let batches = self.rows.batches();
        let cost = |models: &[&Uploaded]| batches.iter().map(|b| self.cost(models, b)).sum();
        progress.begin("Scoring", cost(&all))?;
        if !self.rows.is_sparse() {
            return self.score_dense(&all, workers, progress);
        }
        for model in models {
            self.score_sparse(model, workers, progress)?;
            progress.step(cost(&[model]))?;
        }
        Ok(())
    }

    /// The survey, if it wants a model's predictions for a batch.
    fn survey_of(&self, model: &Uploaded, batch: &Batch) -> Option<&Survey<'a>> {
        let reported = self.board.ledger.coverage.reports(model.role(batch));
        self.board.survey.as_ref().filter(|_| reported)
    }

    fn survey(&self, model: &Uploaded, batch: &Batch, predicted: Tile) -> Result<()> {
        let Some(survey) = self.survey_of(model, batch) else {
            return Ok(());
        };
        survey.take(&batch.tokens, &self.backend.download(vec![predicted])?[0])
    }

    fn score_sparse(
        &self,
        model: &Uploaded,
        workers: usize,
        progress: &dyn Progress,
    ) -> Result<()> {
        let mut rest = Vec::new();
        for search in self.board.searches() {
            if !self.search_sums(model, search, progress)? {
                rest.push(search);
            }
        }
        let batches: Vec<&Batch> = self.rows.batches().iter().collect();
        for_each_batch(&batches, workers, |batch| {
            progress.check()?;
            let mut searches = rest.clone();
            searches.retain(|search| self.searches(search, model, batch));
            if searches.is_empty() && self.survey_of(model, batch).is_none() {
                return Ok(());
            }
            let predicted = self
                .rows
                .multiply(&self.rows.left(batch)?, &model.mapping)?;
            let rank = |search| self.rank(batch, vec![model], search, &predicted);
            let ranked = searches.into_iter().map(rank).collect::<Result<_>>()?;
            self.enter(batch, ranked)?;
            self.survey(model, batch, predicted)
        })
    }

    /// Searches for all of a model's sparse rows at once, and says whether the back end has a shortcut
    /// for them.
    fn search_sums(
        &self,
        model: &Uploaded,
        search: &Search,
        progress: &dyn Progress,
    ) -> Result<bool> {
        let mut batches: Vec<&Batch> = self.rows.batches().iter().collect();
        batches.retain(|batch| self.searches(search, model, batch));
        let tokens = batches.iter().flat_map(|batch| &batch.tokens);
        let sums: Vec<&[u32]> = tokens.map(|&token| self.rows.ones(token)).collect();
        let values = &model.mapping.values;
        let all =
            MatRef::from_row_major_slice(values, self.rows.width(), self.board.layout.outputs());
        let predicted = RowSums {
            terms: all.get(.., search.columns.clone()),
            sums: &sums,
        };
        let targets = batches
            .iter()
            .flat_map(|batch| self.targets(batch, model, search));
        let targets: Vec<Target> = targets.collect();
        let standings =
            self.backend
                .rank_sums(predicted, &search.candidates.panels, &targets, progress);
        let Some(standings) = standings.transpose()? else {
            return Ok(false);
        };
        let mut rest = &standings[..];
        for batch in batches {
            let own;
            (own, rest) = rest.split_at(batch.tokens.len());
            self.board
                .ledger
                .enter(&batch.tokens, model.role(batch), search, own);
        }
        Ok(true)
    }

    /// One pass over the rows that these models score.
    fn score_dense(
        &self,
        models: &[&Uploaded],
        workers: usize,
        progress: &dyn Progress,
    ) -> Result<()> {
        // Where each token has one mapping, there is nothing to screen.
        let mut fits = models.to_vec();
        fits.retain(|model| self.board.ledger.coverage == Coverage::All && !model.control);
        let control = models.iter().copied().find(|model| model.control);
        let mut batches: Vec<&Batch> = self.rows.batches().iter().collect();
        batches.retain(|batch| self.cost(models, batch) > 0);
        let centre = (fits.len() > 1).then(|| self.rows.centre()).transpose()?;
        let screened = centre.and_then(|centre| self.screen(fits, control, &batches, &centre));
        for_each_batch(&batches, workers, |batch| {
            let takes = |it: &&Screened<'_>| !batch.rotated && batch.width <= it.screen.width();
            self.score_batch(batch, models, screened.as_ref().filter(takes))?;
            progress.step(self.cost(models, batch))
        })
    }

    fn screen<'s>(
        &'s self,
        models: Vec<&'s Uploaded>,
        control: Option<&'s Uploaded>,
        batches: &[&Batch],
        centre: &[f32],
    ) -> Option<Screened<'s>> {
        let centred = |search: &'s Search| Centred {
            candidates: &search.candidates.panels,
            mean: &search.candidates.mean,
        };
        let refits = Refits {
            mappings: Vec::from_iter(models.iter().map(|model| &model.mapping.panels[..])),
            spaces: self.board.layout.deviations(),
            candidates: Vec::from_iter(self.board.given.iter().map(|it| &it.candidates.panels[..])),
            centred: self.board.centred.iter().map(centred).collect(),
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
        models: &[&Uploaded],
        screened: Option<&Screened<'_>>,
    ) -> Result<()> {
        let left = self.rows.left(batch)?;
        let mut ranked = Vec::new();
        let mut models = models.to_vec();
        models.retain(|model| model.scores(batch, self.board.ledger.coverage));
        if let Some((screened, rows)) = screened.zip(left.tile.as_deref()) {
            let base = screened.models[screened.base(batch)];
            let predicted = self.rows.multiply(&left, &base.mapping)?;
            self.enter_screened(batch, screened, rows, &predicted);
            self.survey(base, batch, predicted)?;
            models.retain(|model| model.control && model.holds_out(batch));
        }
        // A search takes the first rows of a stack, and some take only held-out rows.
        models.sort_by_key(|model| !model.holds_out(batch));
        // Predictions that come back to the host have a tile of their own.
        let (surveyed, others): (Vec<_>, Vec<_>) = models
            .into_iter()
            .partition(|model| self.survey_of(model, batch).is_some());
        let stack_size = self.rows.stack_size(&left, self.board.layout.outputs());
        for stack in surveyed.chunks(1).chain(others.chunks(stack_size)) {
            let mappings: Vec<_> = stack.iter().map(|model| &model.mapping).collect();
            let predicted = self.rows.multiply_each(&left, &mappings)?;
            for search in self.board.searches() {
                let mut searched = stack.to_vec();
                searched.retain(|model| self.searches(search, model, batch));
                if !searched.is_empty() {
                    ranked.push(self.rank(batch, searched, search, &predicted)?);
                }
            }
            self.survey(stack[0], batch, predicted)?;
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
        let targets = |models: &[&Uploaded], searches: &[Search]| {
            let each = |model: &&Uploaded| {
                searches
                    .iter()
                    .map(|search| self.targets(batch, model, search))
                    .collect()
            };
            models.first().map(each).unwrap_or_default()
        };
        let targets = Searches {
            given: targets(&screened.models, &self.board.given),
            centred: targets(centred.as_slice(), &self.board.centred),
            control: targets(control.as_slice(), &self.board.given),
        };
        self.screened.fetch_add(batch.tokens.len(), Relaxed);
        let found = screened.screen.rank(rows, (base, predicted), &targets);
        for (models, searches, standings) in [
            (&screened.models[..], &self.board.given, found.given),
            (centred.as_slice(), &self.board.centred, found.centred),
            (control.as_slice(), &self.board.given, found.control),
        ] {
            let owners = models
                .iter()
                .flat_map(|model| searches.iter().map(move |search| (model, search)));
            for ((model, search), standings) in owners.zip(standings) {
                self.board
                    .ledger
                    .enter(&batch.tokens, model.role(batch), search, &standings);
            }
        }
    }

    fn targets(&self, batch: &Batch, model: &Uploaded, search: &Search) -> Vec<Target> {
        self.board
            .ledger
            .targets(&batch.tokens, model.control, search)
    }

    /// `predicted` starts with the batch's rows under each of the models.
    fn rank<'m>(
        &self,
        batch: &Batch,
        models: Vec<&'m Uploaded>,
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
                self.board
                    .ledger
                    .enter(&batch.tokens, model.role(batch), search, standings);
            }
        }
        Ok(())
    }

    /// Scores and surveys predictions that were made on the host. `fold_of` has each token's fold.
    pub fn score_held_out(&self, held_out: &HeldOut, fold_of: &[u32]) -> Result<()> {
        let role = |token: u32| Role {
            control: held_out.control,
            fold: Some(fold_of[token as usize] as usize),
            held_out: true,
        };
        self.board
            .enter(&held_out.tokens, &held_out.predicted, role)
    }
}
