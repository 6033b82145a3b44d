//! How long calls tell their caller what they are doing.

/// Receives progress from any thread.
pub trait Progress: Sync {
    /// A stage of `total` units of work begins, which ends the one before. 0 means unknown.
    fn stage(&self, name: &str, total: u64);
    /// `units` more of the current stage are done.
    fn advance(&self, units: u64);
    /// Something that the user should know, in a sentence.
    fn note(&self, message: &str);
}

/// Ignores all progress.
pub struct Silent;

impl Progress for Silent {
    fn stage(&self, _: &str, _: u64) {}
    fn advance(&self, _: u64) {}
    fn note(&self, _: &str) {}
}
