//! The calls that compute, and where they do.

use std::sync::Arc;

use super::{Evaluation, Interpretations, Learning, Meanings, Model, Store, Validation};
use crate::backend::cpu::Cpu;
use crate::backend::gpu::check::{Record, try_variant};
use crate::backend::gpu::{self, Gpu};
use crate::backend::{Backend, Compute};
use crate::memory::Budget;
use crate::progress::{Progress, Silent};
use crate::sample::Sample;
use crate::store::LeftOut;
use crate::{Result, model, recognition};

/// Fits, tests and applies mappings, on the CPU or a GPU.
#[derive(Clone)]
#[must_use]
pub struct Engine<'a> {
    backend: Arc<dyn Backend>,
    memory: Budget,
    progress: &'a dyn Progress,
}

impl Default for Engine<'_> {
    fn default() -> Self {
        Self {
            backend: Arc::new(Cpu::default()),
            memory: Budget::default(),
            progress: &Silent,
        }
    }
}

impl<'a> Engine<'a> {
    /// An engine on the CPU that reports to nobody.
    pub fn new() -> Self {
        Self::default()
    }

    /// Who hears of the progress, and of tokens that are left out.
    pub fn progress(mut self, progress: &'a dyn Progress) -> Self {
        self.progress = progress;
        self
    }

    /// The most bytes of memory to use, where less means more passes over the store. By default a
    /// job takes what it can use, within the machine's or the batch job's limit.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.memory = Budget::given(bytes);
        self
    }

    /// Computes on a GPU, even a slow or emulated one: the best, or the `device` of this number in
    /// `sonolex devices` or with this text in its name.
    ///
    /// On first use of a device its kernels are held to the CPU's numbers and timed, in this
    /// process. The outcome is kept in the user's cache folder, or in `SONOLEX_CACHE_DIR`.
    ///
    /// # Errors
    ///
    /// [`Error::Device`](crate::Error::Device) if there is no such GPU, or it fails that check. A
    /// later failure gives the same, and the CPU does not take over.
    pub fn gpu(mut self, device: Option<&str>) -> Result<Self> {
        let found = gpu::find(device)?;
        let attempt = |variant| Ok(try_variant(&found, variant));
        let record = Record::of(&found, false, attempt, self.progress)?;
        self.backend = Arc::new(Gpu::open(&found, record.options(&found)?)?);
        Ok(self)
    }

    /// The name of the processor or the GPU that computes.
    pub fn device(&self) -> String {
        self.backend.adapter().name
    }

    /// Fits a mapping to the training tokens of each fold and scores it, in each space, as
    /// `sonolex evaluate` does.
    pub fn cross_validate(
        &self,
        store: &Store,
        meanings: &Meanings,
        validation: &Validation,
    ) -> Result<Evaluation> {
        let (mut sample, progress) = (
            meanings.sample(store, self.memory, self.progress)?,
            self.progress,
        );
        let (split, min_tokens) = (validation.split.clone(), validation.learning.min_tokens);
        let options = validation.within(self.memory);
        let options = options.settle(split, min_tokens, &mut sample, progress)?;
        self.finish(&mut sample)?;
        let (outcome, _) = self.run(|backend| {
            recognition::cross_validate(&sample, &options, None, backend, progress)
        })?;
        Ok(Evaluation::new(sample, outcome, store))
    }

    /// Fits a mapping to all tokens that have a meaning, in each space, as `sonolex fit` does.
    pub fn fit(&self, store: &Store, meanings: &Meanings, learning: &Learning) -> Result<Model> {
        let mut sample = meanings.sample(store, self.memory, self.progress)?;
        let options = learning.within(self.memory);
        options.narrow(&mut sample, learning.min_tokens.unwrap_or(1))?;
        self.finish(&mut sample)?;
        self.run(|backend| model::Model::fit(&sample, &options, backend, self.progress))
            .map(Model::new)
    }

    /// Ranks the model's words for each token of a store, as `sonolex predict` does. The store must
    /// be made with the settings of the one that the model was fitted to.
    pub fn predict(&self, model: &Model, store: &Store) -> Result<Interpretations> {
        let (mapping, rows) = (&model.inner, &store.inner);
        let answers =
            self.run(|backend| mapping.predict(rows, self.memory, None, backend, self.progress))?;
        mapping
            .novelty(rows)
            .inspect(|note| self.progress.note(note));
        Ok(Interpretations::new(answers, model, store))
    }

    fn run<T>(&self, step: impl FnMut(&dyn Backend) -> Result<T>) -> Result<T> {
        Compute::only(self.backend.clone()).run(step)
    }

    /// The commands' own note names a file, and here none is written.
    fn finish(&self, sample: &mut Sample) -> Result<()> {
        sample.finish(&Silent)?;
        if !sample.left_out.is_empty() {
            let reasons = LeftOut::summary(&sample.left_out);
            let note =
                format!("tokens are left out ({reasons}); the result's `left_out` lists them");
            self.progress.note(&note);
        }
        Ok(())
    }
}
