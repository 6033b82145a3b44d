//! Where a token is in its recording.

use super::Store;

impl Store {
    /// A token's start and end in seconds, if it has both.
    pub fn times(&self, token: usize) -> Option<(f64, f64)> {
        let time = |column| self.cell(token, column)?.parse().ok();
        let times = time("start").zip(time("end"));
        times.filter(|(start, end): &(f64, f64)| (end - start).is_normal() && end > start)
    }

    /// Its duration, to the microsecond.
    pub fn duration(&self, token: usize) -> Option<f64> {
        self.times(token)
            .map(|(start, end)| ((end - start) * 1e6).round() / 1e6)
    }
}
