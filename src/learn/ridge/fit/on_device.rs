//! Each fold's F from sums that stay on the device.

use std::time::Instant;

use super::summing::cost;
use super::{Fitter, Mapping, Precision, SMALLEST_WEIGHT, TOLERANCE};
use crate::backend::{Doubles, Shape, Tile};
use crate::base::error::{Error, Result};
use crate::base::progress::Progress;
use crate::learn::ridge::batch::for_each_batch;
use crate::learn::ridge::device::{DeviceSolver, DeviceSums, Solution};
use crate::learn::ridge::influence::Answer;
use crate::learn::ridge::problem::{Penalty, of_fold};
use crate::learn::ridge::product::Weights;

/// The residual of a solve in f64 is far below this, and that of one in f32 above it.
const RESIDUAL: f64 = 1e-8;

struct Summed {
    total: DeviceSums,
    folds: Vec<DeviceSums>,
    /// The control's sums by word, without the first fold's tokens.
    control: Option<Tile>,
}

impl<'a> Fitter<'a> {
    /// The f64 kernels that [`Fitter::refit`] would start with. A search for the ridge needs the
    /// factor on the host, and the device sums by word, which token vectors do not allow.
    pub fn device(&self) -> Option<&'a dyn Doubles> {
        let problem = &self.problem;
        let queries = (0..problem.folds).map(|fold| of_fold(problem.queries, fold).len());
        let queries = queries.max().unwrap_or(0);
        self.rows.backend.doubles().filter(|&device| {
            self.precision == Precision::F32
                && problem.labels.context.is_none()
                && !matches!(problem.penalty, Penalty::Chosen(_))
                && DeviceSolver::fits(device, self.rows, &problem.labels, problem.folds, queries)
        })
    }

    /// Hands the first folds' mappings to `take`, up to one that is in any doubt, and returns how
    /// many those were. The host then has the last word, in f64 throughout.
    pub(super) fn refit_on_device(
        &mut self,
        device: &dyn Doubles,
        progress: &dyn Progress,
        take: &mut impl FnMut(Mapping) -> Result<()>,
    ) -> Result<usize> {
        let start = Instant::now();
        let mut summed = self.sum_on_device(device, progress)?;
        self.summing += start.elapsed();
        progress.begin("Solving", self.problem.folds as u64)?;
        let probe = self.probe.clone();
        let solver = DeviceSolver::new(device, self.rows, self.problem.labels, &probe)?;
        for (fold, held_out) in summed.folds.into_iter().enumerate() {
            let start = Instant::now();
            let asked = self.influence.asked(fold)?.into_iter();
            let asked: Vec<f64> = asked.flat_map(|(_, row)| row).collect();
            let control = summed.control.take();
            let solution = solver.fit(
                [&summed.total, &held_out],
                self.penalty(fold)?,
                control.as_ref(),
                &asked,
            )?;
            self.solving += start.elapsed();
            if !self.rows.backend.is_null() && !is_sound(&solution)? {
                self.refine()?;
                return Ok(fold);
            }
            self.rounding_error = self.rounding_error.max(solution.rounding);
            self.influence
                .enter(fold, Answer::Weights(solution.word_weights));
            self.solved_on_device += 1;
            progress.step(1)?;
            take(Mapping {
                fold: Some(fold),
                values: Weights::Device(solution.mapping),
                control: solution.control.map(Weights::Device),
            })?;
        }
        Ok(self.problem.folds)
    }

    fn sum_on_device(&self, device: &dyn Doubles, progress: &dyn Progress) -> Result<Summed> {
        self.announce_pass(progress)?;
        let labels = self.problem.labels;
        let shape = Shape {
            rows: labels.words(),
            columns: self.rows.width(),
        };
        let zeros = || DeviceSums::zeros(device, shape.columns, shape.rows);
        let total = zeros()?;
        let folds = (0..self.problem.folds)
            .map(|_| zeros())
            .collect::<Result<Vec<_>>>()?;
        let control = self
            .problem
            .control
            .map(|_| device.zeros(shape))
            .transpose()?;
        for_each_batch(self.rows.batches(), self.plan.workers, |batch| {
            let sums = folds.get(batch.fold).unwrap_or(&total);
            let control = self
                .problem
                .control
                .zip(control.as_ref())
                .filter(|_| batch.fold > 0);
            sums.add_batch(device, self.reader(), batch, labels.word_of, control)?;
            progress.step(cost(batch))
        })?;
        folds.iter().try_for_each(|own| total.add(device, own))?;
        // The pass is timed to its end on the device.
        device.download(&[])?;
        Ok(Summed {
            total,
            folds,
            control,
        })
    }
}

fn is_sound(solution: &Solution) -> Result<bool> {
    let fine = solution.exists
        && solution.rounding <= TOLERANCE
        && solution.size >= SMALLEST_WEIGHT.into();
    if fine && (solution.residual.is_nan() || solution.residual > RESIDUAL) {
        return Err(Error::Device(
            "the GPU gave wrong numbers (sums and solves in f64)".into(),
        ));
    }
    Ok(fine)
}
