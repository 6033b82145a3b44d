//! The refusal of a mapping that is too wide for its memory, with the remedy that suits its forms.

use crate::Result;
use crate::base::memory::Budget;
use crate::forms::Forms;
use crate::store::Store;

/// The bytes that a mapping from so many columns may take, if it needs the `least` and `wants` more.
pub fn grant(
    store: &Store,
    width: usize,
    (least, wants): (usize, usize),
    budget: Budget,
) -> Result<usize> {
    let shrink = match store.forms() {
        Forms::Cfbsf { .. } => "extract shorter tokens with --max-seconds",
        Forms::Matrix { .. } => "import fewer columns",
        Forms::Ngrams(_) => "import them with a lower --ngrams",
    };
    let job = format!("a mapping from {width} columns");
    budget.grant(least, wants, &job, shrink)
}
