//! `sonolex fit` and `sonolex predict`

use std::path::PathBuf;

use anyhow::Result;
use sonolex::format::{counted, percent};
use sonolex::{FitOptions, Meanings, Outcome, PredictOptions, Resources};

use super::flags::{Flags, required};
use super::terminal::Terminal;

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  sonolex fit store --vectors vectors.bin --out model.safetensors"
)]
#[command(mut_arg("out", required))]
pub struct Fit {
    /// Stores that `extract` or `import` made
    #[arg(required = true, value_name = "STORE")]
    stores: Vec<PathBuf>,
    #[command(flatten)]
    flags: Flags<(Meanings, FitOptions, Resources)>,
}

impl Fit {
    pub fn run(self, terminal: &Terminal) -> Result<()> {
        let Flags((meanings, options, resources)) = self.flags;
        let model =
            terminal
                .engine()
                .using(&resources)?
                .fit_with(self.stores, &meanings, &options)?;
        let ridge = format!("at ridge {:?}", model.ridge());
        let how = model.schedule().map(|schedule| format!("({schedule})"));
        terminal.print(format!(
            "{}: {}, fitted to {} {}",
            model.path().unwrap_or("".as_ref()).display(),
            counted(model.words().len(), "word"),
            counted(model.tokens(), "token"),
            how.as_deref().unwrap_or(ridge.trim_end_matches(".0")),
        ));
        Ok(())
    }
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    sonolex predict model.safetensors new-recordings --out predictions\n  \
    sonolex predict trigrams.safetensors pseudowords.csv --out predictions\n  \
    sonolex predict trigrams.safetensors meanings.csv --compose meaning --out forms")]
#[command(mut_arg("out", required))]
pub struct Predict {
    /// A file that `fit` wrote
    model: PathBuf,
    /// Stores; or a corpus, or for a model of n-grams a table, whose features are then made as the
    /// model's were
    #[arg(required = true, value_name = "CORPUS|STORE")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    flags: Flags<(PredictOptions, Resources)>,
}

impl Predict {
    pub fn run(self, terminal: &Terminal) -> Result<()> {
        let Flags((options, resources)) = self.flags;
        let engine = terminal.engine().using(&resources)?;
        let result = engine.predict_with(&engine.open_model(self.model)?, self.inputs, &options)?;
        if result.table("predictions").is_none() {
            terminal.print(counted(result.counts.tokens, "meaning"));
            terminal.print_file("Forms", &result, "productions.csv");
            return Ok(());
        }
        let known = result.counts.known;
        terminal.print(format!(
            "{}, {known} of words that the model knows",
            counted(result.counts.tokens, "token")
        ));
        if known > 0 {
            let rows = result
                .spaces
                .iter()
                .map(|(name, accuracy)| vec![name.clone(), percent(accuracy.top[0])]);
            terminal.table(["space", "top-1"], rows);
        }
        terminal.print_file("Predictions", &result, "predictions.csv");
        Ok(())
    }
}
