//! The choice of back end.

use sonolex::Result;
use sonolex::backend::Backend;
use sonolex::backend::cpu::Cpu;

use super::terminal::Terminal;

#[derive(clap::Args)]
pub struct ComputeArgs {}

impl ComputeArgs {
    pub fn open(&self, _: &Terminal) -> Result<Box<dyn Backend>> {
        Ok(Box::new(Cpu::default()))
    }
}
