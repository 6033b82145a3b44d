//! Leaving some of a store's tokens out.

use std::sync::Arc;

use super::Store;
use crate::Result;
use crate::base::progress::Progress;
use crate::tokens::LeftOut;
use crate::tokens::selection::{Condition, NOT_CHOSEN, cells, unchosen};

impl Store {
    /// The same store with only the tokens that meet the conditions. The others are listed as left out.
    pub fn choose(
        self: Arc<Self>,
        conditions: &[Condition],
        progress: &dyn Progress,
    ) -> Result<Arc<Self>> {
        if conditions.is_empty() {
            return Ok(self);
        }
        let details = unchosen(
            conditions,
            self.tokens().len(),
            |name| cells(self.columns(), self.tokens().iter(), name),
            progress,
        )?;
        let listed = |(token, detail): (usize, Option<String>)| {
            Some(self.listed(token, NOT_CHOSEN.into(), detail?))
        };
        let left_out: Vec<Option<LeftOut>> = details.into_iter().enumerate().map(listed).collect();
        let mut chosen = Arc::unwrap_or_clone(self);
        chosen.leave_out(left_out);
        Ok(Arc::new(chosen))
    }

    /// A token's entry among those that are left out.
    pub fn listed(&self, token: usize, reason: String, detail: String) -> LeftOut {
        self.tokens()[token].left_out(self.column("file"), reason, detail)
    }
}
