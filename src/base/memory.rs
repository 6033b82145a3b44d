//! How much memory a job may take, and the refusal of one that cannot fit.

use bytesize::ByteSize;
use serde::Serialize;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::base::error::{Error, Result};

/// The bytes of the program, its libraries' buffers, and what the allocator keeps.
pub const OVERHEAD: usize = 128 << 20;

/// The paper's job needs this much to pass over its rows only twice.
const USUAL_BYTES: usize = 5_500_000_000;

/// The tenths of a machine's memory that a job may take. The rest is for the system.
const TENTHS: u64 = 9;

/// The tenths of a limit on address space that a job may take. Libraries, stacks and the allocator's
/// reserves take addresses, and little memory.
#[cfg(unix)]
const ADDRESS_TENTHS: u64 = 6;

/// The most bytes that a job may take. The default is this machine's limit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(untagged)]
pub enum Budget {
    /// What the user allows. All of it may be spent.
    Given(u64),
    /// What the machine allows. Other programs run there too, so a job takes only what pays.
    Machine(u64),
}

impl Default for Budget {
    fn default() -> Self {
        let machine = machine_bytes().map(|bytes| bytes / 10 * TENTHS);
        Self::Machine(
            machine
                .into_iter()
                .chain(process_bytes())
                .min()
                .unwrap_or(u64::MAX),
        )
    }
}

impl Budget {
    /// The user's limit, unless `ulimit` allows less.
    pub fn given(bytes: u64) -> Self {
        process_bytes()
            .filter(|&limit| limit < bytes)
            .map_or(Self::Given(bytes), Self::Machine)
    }

    /// The most bytes that a job may take.
    pub fn limit(self) -> usize {
        let (Self::Given(limit) | Self::Machine(limit)) = self;
        usize::try_from(limit).unwrap_or(usize::MAX)
    }

    /// What a job may take to save time, unless the user has set a limit: half of what the machine
    /// allows, or more of a small one.
    pub fn usual(self) -> usize {
        USUAL_BYTES.max(self.limit() / 2)
    }

    /// The bytes to plan with, for a job that `needs` so many and `wants` so many if the user has
    /// set no limit. They are at least `needs`.
    ///
    /// A job that cannot fit is refused. `job` names it, as in `isomorphy of 90 words`, and
    /// `shrink` says how to make it smaller, as in `study fewer words with --min-tokens`.
    pub fn grant(self, needs: usize, wants: usize, job: &str, shrink: &str) -> Result<usize> {
        let most = self.limit();
        if needs <= most {
            return Ok(match self {
                Self::Given(_) => most,
                Self::Machine(_) => wants.clamp(needs, most),
            });
        }
        let needs = rounded_up(needs as u64);
        let limit = ByteSize(most as u64).display().si();
        let remedy = match self {
            Self::Given(_) => {
                let as_typed = needs.to_string().replace(' ', "");
                format!("the limit is {limit}; raise --memory to {as_typed}")
            }
            Self::Machine(_) => format!(
                "this machine or batch job can spare {limit}; run it where there is more \
                 (or allow it with --memory)"
            ),
        };
        Err(Error::Unusable(format!(
            "{job} needs at least {needs} of memory, and {remedy}, or {shrink}"
        )))
    }
}

/// So that the size as it is shown, to one decimal, is enough.
fn rounded_up(bytes: u64) -> impl std::fmt::Display {
    let step = 1000_u64.pow(bytes.max(1000).ilog(1000)) / 10;
    ByteSize(bytes.div_ceil(step).saturating_mul(step))
        .display()
        .si()
}

/// The machine's memory or, if it is less, the limit of this process's control group, which is how
/// containers and batch schedulers set theirs.
fn machine_bytes() -> Option<u64> {
    let mut system = System::new().ok()?;
    let own = sysinfo::get_current_pid().ok()?;
    system.refresh_memory();
    let nothing = ProcessRefreshKind::nothing().without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, nothing);
    let group = system.process(own).and_then(|own| own.cgroup_limits());
    let limits = group.map(|group| group.total_memory).into_iter();
    limits
        .chain([system.total_memory()])
        .filter(|&bytes| bytes > 0)
        .min()
}

/// What `ulimit -v` and `ulimit -d` leave for a job, which is how Grid Engine sets its limit.
#[cfg(unix)]
fn process_bytes() -> Option<u64> {
    use rustix::process::{Resource, getrlimit};
    let limits = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
    Some(limits.into_iter().flatten().min()? / 10 * ADDRESS_TENTHS)
}

#[cfg(not(unix))]
fn process_bytes() -> Option<u64> {
    None
}

#[cfg(test)]
mod tests;
