//! How a memory budget is spent. Less memory means more passes over the store, and the same answers.

use super::downdate::Downdate;
use super::factor::Factor;
use super::grant::grant;
use super::method::Method;
use super::piece::Piece;
use super::problem::{Penalty, Problem};
use super::rows::Rows;
use super::search::Search;
use super::solve::Solver;
use super::statistics::{Statistics, Sums};
use crate::base::error::Result;
use crate::base::memory::{Budget, OVERHEAD};

const MIB: usize = 1 << 20;

/// A job that needs more than the default still gets this many workers.
const DEFAULT_WORKERS: usize = 8;

/// What a worker holds for each value of its batch: the rows in f16 and in f32 or f64, their sums
/// by word, and blocks of products.
const WORKER_BYTES_PER_VALUE: usize = 20;

/// What a token takes in the lists of what is left out together.
const UNIT_BYTES: usize = 200;

/// How much is done at a time.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// Batches.
    pub workers: usize,
    /// Folds whose statistics are held. The others are summed again when their turn comes.
    pub statistics: usize,
    /// Folds whose F is held, and which are scored in one pass.
    pub mappings: usize,
    /// Folds that are solved at once.
    pub solvers: usize,
}

impl Plan {
    /// `held` is what the caller holds throughout. A job that needs more than the budget is refused.
    pub fn new(
        rows: &Rows<'_>,
        problem: &Problem<'_>,
        method: Method,
        held: usize,
        budget: Budget,
    ) -> Result<Self> {
        let labels = &problem.labels;
        let outputs = labels.outputs;
        let statistics = Statistics::bytes(rows, labels);
        let mapping = rows.width() * outputs * size_of::<f32>();
        // The total and one fold, the control's CᵀS, one F, the control's, and one being uploaded.
        let mut fitting = 2 * statistics + Sums::right_bytes(rows, labels) + 3 * mapping;
        let solver = Factor::bytes(rows) + Solver::bytes(rows.width(), labels);
        fitting += solver;
        if let Penalty::Chosen(tuning) = problem.penalty {
            fitting += tuning.groups.len() * statistics + Search::bytes(tuning, rows, outputs);
        }
        let mut folds = problem.folds;
        let mut worker = batch_bytes(rows, outputs);
        if let Method::Downdate { most_rows } = method {
            folds = 1;
            worker = worker.max(Piece::bytes(rows, most_rows, outputs));
            fitting += Downdate::bytes(rows, outputs) + problem.fold_of.len() * UNIT_BYTES;
            fitting -= statistics;
        }
        let mut spare = Spare::new(rows, worker, held + rows.tail.bytes() + fitting, budget)?;
        let workers = spare.workers();
        // Screening takes as much again, which is free only once the last fold has been solved.
        let mappings = match spare.buy(folds, mapping, 4) {
            all if all == folds => all,
            some => some.div_ceil(2),
        };
        let statistics = spare.buy(folds, statistics, 4);
        let wanted = statistics.min(rayon::current_num_threads());
        Ok(Self {
            workers,
            mappings,
            statistics,
            solvers: spare.buy(wanted, solver + 2 * mapping, 4),
        })
    }

    /// The workers for scoring rows under one F.
    pub fn for_scoring(
        rows: &Rows<'_>,
        outputs: usize,
        held: usize,
        budget: Budget,
    ) -> Result<usize> {
        let mapping = rows.width() * outputs * size_of::<f32>();
        Ok(Spare::new(rows, batch_bytes(rows, outputs), held + 3 * mapping, budget)?.workers())
    }
}

/// What a worker holds for the largest batch.
fn batch_bytes(rows: &Rows<'_>, outputs: usize) -> usize {
    let batches = rows.batches().iter();
    let values = batches.map(|b| b.tokens.len() * rows.uploaded(b.width).max(outputs));
    values.max().unwrap_or(0) * WORKER_BYTES_PER_VALUE + 16 * MIB
}

/// What is left of the budget once one of everything is paid for.
struct Spare {
    bytes: usize,
    worker: usize,
}

impl Spare {
    fn new(rows: &Rows<'_>, worker: usize, held: usize, budget: Budget) -> Result<Self> {
        let least = OVERHEAD + held + worker;
        let wants = budget.usual().max(least + DEFAULT_WORKERS * worker * 4 / 3);
        let bytes = grant(rows.store, rows.width(), (least, wants), budget)? - least;
        Ok(Self { bytes, worker })
    }

    fn workers(&mut self) -> usize {
        self.buy(rayon::current_num_threads(), self.worker, 3)
    }

    /// As many of those `wanted` as some `quarters` of the rest pay for.
    fn buy(&mut self, wanted: usize, each: usize, quarters: usize) -> usize {
        let more = (wanted - 1).min(self.bytes / 4 * quarters / each);
        self.bytes -= more * each;
        1 + more
    }
}
