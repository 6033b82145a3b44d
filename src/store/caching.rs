//! Brings a store's rows into the system's cache.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{Read, Seek, SeekFrom};
use std::time::{Duration, Instant};

use super::Store;
use crate::base::error::{IoContext, Result};
use crate::base::progress::Progress;

impl Store {
    /// Reads all rows once in order, so that the system caches them if it has room. Batches take
    /// rows from all over the store, which is slow on a disk and far slower on a network share.
    pub fn read_ahead(&self, progress: &dyn Progress) -> Result<()> {
        self.folders().try_for_each(|folder| {
            let path = folder.join(self.element().file());
            let mut file = File::open(&path).reading(&path)?;
            if !is_cached(&mut file).reading(&path)? {
                let mut piece = vec![0; 1 << 18];
                file.rewind().reading(&path)?;
                while file.read(&mut piece).reading(&path)? > 0 {
                    progress.check()?;
                }
            }
            Ok(())
        })
    }
}

/// Whether bytes from all over a file come sooner than any disk could give them.
fn is_cached(file: &mut File) -> std::io::Result<bool> {
    const TRIES: u64 = 200;
    const PATIENCE: Duration = Duration::from_millis(2);
    let step = file.metadata()?.len() / TRIES + 1;
    // Each run asks for other bytes, or it might find only those that the last one asked for.
    let first = RandomState::new().hash_one(()) % step;
    let start = Instant::now();
    for index in 0..TRIES {
        file.seek(SeekFrom::Start(first + index * step))?;
        if file.read(&mut [0])? > 0 && start.elapsed() > PATIENCE {
            return Ok(false);
        }
    }
    Ok(true)
}
