//! A network of the voicing experiments, and its file.

use std::io::Write;
use std::path::Path;

use crate::Result;
use crate::analyses::voicing::model::Model;
use crate::analyses::voicing::training::History;
use crate::io::output::OutputFile;
use crate::io::{Input, in_memory};

/// A recurrent network over segments, perhaps with a head that rates voicing.
#[derive(Clone, Debug)]
pub struct Network(pub(super) Model);

in_memory!(Network, "the network in memory");

impl Network {
    /// Reads a file that `sonolex voicing` or [`save`](Self::save) wrote.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Model::read(path.as_ref()).map(Self)
    }

    pub(super) fn of(input: &Input<Self>) -> Result<Self> {
        match input {
            Input::File(path) => Self::open(path),
            Input::Held(network) => Ok(Self::clone(network)),
        }
    }

    /// Writes one safetensors file. It replaces an earlier network, and no other file.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write(claim(path.as_ref(), true)?)
    }

    pub(super) fn write(&self, out: OutputFile) -> Result<()> {
        out.write(|file| file.write_all(&self.0.to_bytes()))
    }

    /// How it was pretrained, if it was.
    pub fn history(&self) -> Option<&History> {
        self.0.pretraining.as_ref()
    }

    /// How many segments it knows.
    pub fn segments(&self) -> usize {
        self.0.inventory.segments().len()
    }
}

pub(super) fn claim(path: &Path, force: bool) -> Result<OutputFile> {
    OutputFile::create(path, force, "model", Model::is_at)
}
