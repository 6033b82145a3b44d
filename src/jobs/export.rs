//! Writing stores out: as NumPy and CSV files, or as a store of their own.

use std::path::{Path, PathBuf};

use super::options::options;
use super::{Destination, Engine, Filter, Source, Store};
use crate::io::output::Output;
use crate::{Error, Result, store};

options! {
    /// The options of [`Engine::export`].
    pub struct ExportOptions {
        /// Also write C.npy, with a row for each token, padded with zeros to the longest
        dense: bool,
    }
    with filter: Filter { r#where: String }
    with destination: Destination { out: PathBuf, force: bool }
}

impl Engine<'_> {
    /// Writes stores as NumPy and CSV files, as `sonolex export` does. Gives the tokens that it wrote.
    pub fn export(&self, stores: impl Into<Source>, options: &ExportOptions) -> Result<Store> {
        let source = stores.into();
        let store = source
            .open_parts()?
            .choose(&options.filter.conditions()?, self.listener())?;
        let output = options.destination.claim(&source.files())?;
        let output =
            output.ok_or_else(|| Error::Usage("an export needs a folder; give --out".into()))?;
        store::export(&store, options.dense, output, self.listener())?;
        Ok(Store::new(store))
    }

    /// Writes a store, such as one that is in memory, to a new or empty folder. An earlier store
    /// there is replaced only with `force`.
    pub fn save_store(&self, store: &Store, folder: &Path, force: bool) -> Result<()> {
        let output =
            Output::for_store(folder, force, self.listener())?.sparing(store.inner.folders())?;
        store::copy(&store.inner, output, self.listener())
    }
}
