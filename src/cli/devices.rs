//! `sonolex devices`

use sonolex::Result;
use sonolex::backend::Backend;
use sonolex::backend::cpu::Cpu;

use super::terminal::Terminal;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, terminal: &Terminal) -> Result<()> {
    terminal.print(Cpu::default().adapter().name);
    Ok(())
}
