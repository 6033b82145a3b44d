//! The figures that Deutsch reports, for comparison. Cells that are illegible in the paper come
//! from the result files of its repository, TovlyDeutsch/215ProjectPublic.

use super::design::{Condition, Experiment};

impl Condition {
    /// The error that the paper reports for it, if it reports one.
    pub fn published_rmse(self) -> Option<f64> {
        // Plain, stress, pretrained, and both.
        let network = 2 * usize::from(self.network.pretraining) + usize::from(self.network.stress);
        let row: &[f64] = match self.experiment {
            Experiment::Nouns => &[1.60, 1.60, 1.63, 1.61],
            Experiment::MoreNouns => &[1.69, 1.69, 1.72, 1.68],
            Experiment::Wugs => &[1.68, 1.68, 1.34, 1.45],
            Experiment::HalfOfWugs if self.wugs_in_training => &[0.972],
            Experiment::HalfOfWugs => &[1.69],
        };
        row.get(network).copied()
    }

    /// The same for the mean baseline.
    pub(crate) fn published_baseline_rmse(self) -> f64 {
        match self.experiment {
            Experiment::Nouns => 1.64,
            Experiment::MoreNouns => 1.75,
            Experiment::HalfOfWugs if self.wugs_in_training => 1.62,
            Experiment::Wugs | Experiment::HalfOfWugs => 2.10,
        }
    }
}
