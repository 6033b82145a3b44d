//! The flags that say how F is fitted, and on which tokens it is tested.

use crate::mapping::Ridge;
use crate::recognition::folds::MOST_FOLDS;
use crate::recognition::{Learning, Options, Split};
use crate::sample::Sample;
use crate::{Error, Result};

use super::common::MemoryArgs;
use super::sample::SampleArgs;
use super::terminal::Terminal;

/// These go with [`SampleArgs`].
#[derive(clap::Args)]
pub struct LearningArgs {
    /// The ridge penalty λ: a number, where 0 is the least-squares limit, or `auto` to choose it
    /// from the training tokens [default: 300 for C-FBSF; 0.02 for n-grams, or auto if words are held
    /// out; auto for a matrix]
    #[arg(
        long,
        value_name = "X|auto",
        allow_negative_numbers = true,
        conflicts_with = "as_published"
    )]
    ridge: Option<Ridge>,
    /// Frequency-informed learning: scale each token's rows by √(f / max f), with f from this column
    #[arg(long, value_name = "COLUMN")]
    weight: Option<String>,
    /// Fit an imported matrix without an intercept
    #[arg(long)]
    no_intercept: bool,
    #[command(flatten)]
    pub memory: MemoryArgs,
}

impl LearningArgs {
    pub fn get(&self, sample: &SampleArgs) -> Learning {
        Learning {
            ridge: self
                .ridge
                .or(sample.as_published.then_some(Ridge::Fixed(0.0))),
            weight: self.weight.clone(),
            no_intercept: self.no_intercept,
            memory: self.memory.get(),
        }
    }
}

/// The flags of cross-validation.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("split"))]
pub struct ValidationArgs {
    /// How many folds; 1 holds nothing out and scores the training tokens [default: 10, or 1 for a
    /// word list]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=MOST_FOLDS as i64))]
    folds: Option<u16>,
    /// Hold out each value of this column in turn, such as each speaker. With --folds, or past 100
    /// values, they are dealt into folds
    #[arg(long, value_name = "COLUMN", group = "split")]
    hold_out: Option<String>,
    /// Take the folds from this column. Tokens marked `train` are never held out
    #[arg(long, value_name = "COLUMN", group = "split", conflicts_with = "folds")]
    fold_column: Option<String>,
    /// Hold out whole plurals, or other inflected words, while their base forms stay in training
    #[arg(
        long,
        visible_alias = "hold-out-plurals",
        group = "split",
        requires = "lexicon"
    )]
    hold_out_inflected: bool,
    /// Hold out each token in turn, with its word's identical rows. In a word list, every word gets
    /// predictors from a mapping that never saw it
    #[arg(long, group = "split", conflicts_with = "folds")]
    leave_one_out: bool,
    #[command(flatten)]
    pub learning: LearningArgs,
    /// Score only held-out tokens, which is about twice as fast
    #[arg(long)]
    test_only: bool,
    /// Add predictors for regression to predictions.csv: l1_norm, l2_norm, density, alc, nnc, ednn
    /// and uncertainty
    #[arg(long)]
    measures: bool,
    /// Write the predicted vectors Ŝ as predicted/SPACE.npy
    #[arg(long)]
    pub save_predicted: bool,
}

impl ValidationArgs {
    /// The split, if the user has chosen one. Called before the work starts, too.
    pub fn split(&self) -> Result<Option<Split>> {
        let folds = self.folds.map(usize::from);
        if folds == Some(1) && !self.hold_out_inflected {
            let idle = [
                ("--hold-out", self.hold_out.is_some()),
                ("--test-only", self.test_only),
            ];
            Error::refuse_idle(idle, "--folds 1, which holds nothing out")?;
        }
        Ok(
            match (self.hold_out.clone(), self.fold_column.clone(), folds) {
                (Some(column), ..) => Some(Split::HoldOut { column, folds }),
                (_, Some(column), _) => Some(Split::FoldColumn { column }),
                _ if self.leave_one_out => Some(Split::LeaveOneOut),
                _ if self.hold_out_inflected => Some(Split::Inflected { folds }),
                (.., Some(1)) => Some(Split::None),
                _ => folds.map(|folds| Split::Stratified { folds }),
            },
        )
    }

    /// Settles the options, and finishes the sample with the tokens that they can use.
    pub fn settle(
        &self,
        sample: &mut Sample,
        flags: &SampleArgs,
        seed: u64,
        terminal: &Terminal,
    ) -> Result<Options> {
        let options = Options {
            split: Split::default(),
            learning: self.learning.get(flags),
            seed,
            test_only: self.test_only,
            measures: self.measures,
            ..Default::default()
        };
        let min_tokens = flags.min_tokens.map(|least| least as usize);
        let options = options.settle(self.split()?, min_tokens, sample, terminal)?;
        sample.finish(terminal)?;
        Ok(options)
    }
}
