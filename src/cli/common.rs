//! Flags that several commands share.

use std::path::PathBuf;

use crate::Result;
use crate::memory::Budget;
use crate::output::Output;

#[derive(clap::Args)]
pub struct OutArgs {
    /// The folder to write: new, empty, or holding an earlier result
    #[arg(long, value_name = "DIR")]
    pub out: PathBuf,
    /// Replace a finished earlier result
    #[arg(long)]
    pub force: bool,
}

impl OutArgs {
    /// Called before the work starts, so that a refusal costs the user no time.
    pub fn claim<'a>(&self, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Output> {
        Output::create(&self.out, self.force)?.sparing(inputs)
    }
}

#[derive(clap::Args)]
pub struct WhereArgs {
    /// Use only the tokens with this value, or with != those without it. Repeats of one column are
    /// alternatives
    #[arg(long = "where", value_name = "COLUMN=VALUE")]
    pub conditions: Vec<crate::store::selection::Condition>,
}

#[derive(clap::Args)]
pub struct SeedArgs {
    /// The seed of every random draw [default: 1]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
}

impl SeedArgs {
    pub fn get(&self) -> u64 {
        self.seed.unwrap_or(crate::random::DEFAULT_SEED)
    }
}

#[derive(clap::Args)]
pub struct EncodingArgs {
    /// The encoding of text files that are not UTF-8 and have no byte-order mark, such as windows-1252
    /// [default: utf-8]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<crate::text::Encoding>,
}

impl EncodingArgs {
    pub fn get(&self) -> crate::text::Encoding {
        self.encoding.unwrap_or_default()
    }
}

#[derive(clap::Args)]
pub struct MemoryArgs {
    /// The most memory to use, such as 2G; less memory means more passes over the store
    /// [default: what the job can use, within the machine's or the batch job's limit]
    #[arg(long, value_name = "SIZE")]
    pub memory: Option<bytesize::ByteSize>,
}

impl MemoryArgs {
    pub fn get(&self) -> Budget {
        let given = |size: bytesize::ByteSize| Budget::given(size.as_u64());
        self.memory.map_or_else(Budget::default, given)
    }
}
