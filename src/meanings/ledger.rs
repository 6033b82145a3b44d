//! Keeps the making of meanings within the memory limit.

use crate::Result;
use crate::base::memory::{Budget, OVERHEAD};

const MIB: usize = 1 << 20;

/// What the store and the labels hold for each token.
const TOKEN_BYTES: usize = 300;
/// Meanings this small are left to the analysis to refuse, as it knows what the whole job needs.
const SLIGHT: usize = 8 * MIB;

/// The memory that has been taken so far. Each step asks before it allocates.
#[derive(Debug)]
pub struct Ledger {
    budget: Budget,
    before: usize,
    held: usize,
}

impl Ledger {
    /// For the meanings of so many `tokens`.
    pub fn new(budget: Budget, tokens: usize) -> Self {
        Self {
            budget,
            before: OVERHEAD + TOKEN_BYTES * tokens,
            held: 0,
        }
    }

    /// The most that may be held.
    fn limit(&self) -> usize {
        self.budget.limit().saturating_sub(self.before).max(SLIGHT)
    }

    /// How many more bytes may be taken.
    pub fn room(&self) -> usize {
        self.limit().saturating_sub(self.held)
    }

    /// Fails unless there is room for `bytes` more. `job` and `shrink` are those of [`Budget::grant`].
    pub fn check(&self, bytes: usize, job: &str, shrink: &str) -> Result<()> {
        if self.held + bytes > self.limit() {
            let needs = self.before + self.held + bytes;
            self.budget.grant(needs, needs, job, shrink)?;
        }
        Ok(())
    }

    /// Counts `bytes` that are held from now on.
    pub fn hold(&mut self, bytes: usize) {
        self.held += bytes;
    }
}
