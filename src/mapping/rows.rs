//! The form matrix C, streamed from a store in batches of one fold and one width.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use half::f16;
use half::slice::HalfFloatSliceExt;

use super::basis::Basis;
use super::tail::Tail;
use crate::backend::{Backend, Shape, Standing, Tile, Values};
use crate::error::{Error, Result};
use crate::store::Store;

/// Sums in f32 run over at most this many rows.
const BATCH_ROWS: usize = 4096;
/// Keeps a batch in f32 below 32 MiB, above which allocators stop reusing memory.
const BATCH_VALUES: usize = 8_000_000;
/// How many rows [`Rows::centre`] averages for each slot.
const CENTRE_ROWS: usize = 64;

/// Tokens that one fold holds out, whose rows have one width.
pub struct Batch {
    /// The fold.
    pub fold: usize,
    /// The tokens, in ascending order.
    pub tokens: Vec<u32>,
    /// The columns that they reach.
    pub width: usize,
    /// Whether they reach the tail, whose values are not f16.
    pub rotated: bool,
    resident: OnceLock<Arc<Tile>>,
}

impl Batch {
    /// The size of the batch's part of C.
    pub fn shape(&self) -> Shape {
        Shape {
            rows: self.tokens.len(),
            columns: self.width,
        }
    }
}

/// The rows of the tokens under study. How they are batched depends on neither the threads nor
/// the memory budget.
pub struct Rows<'a> {
    store: &'a Store,
    pub(super) backend: &'a dyn Backend,
    store_rows: Vec<u32>,
    pub(super) basis: Basis,
    pub(super) tail: Tail,
    batches: Vec<Batch>,
    /// The bytes of rows that the device may still keep.
    room: AtomicUsize,
}

impl<'a> Rows<'a> {
    /// Token i is row `store_rows[i]` of the store and in fold `fold_of[i]`. `outputs` is the
    /// number of columns of S.
    pub fn new(
        store: &'a Store,
        backend: &'a dyn Backend,
        store_rows: Vec<u32>,
        fold_of: &[u32],
        outputs: usize,
    ) -> Result<Self> {
        let chunks: Vec<u32> = store_rows
            .iter()
            .map(|&row| store.tokens()[row as usize].chunks)
            .collect();
        let basis = Basis::new(store, &chunks);
        let mut groups = BTreeMap::<_, Vec<u32>>::new();
        let mut long = Vec::new();
        for (token, (&count, &fold)) in chunks.iter().zip(fold_of).enumerate() {
            let reach = (count as usize).min(basis.slots + 1);
            groups
                .entry((reach, fold as usize))
                .or_default()
                .push(token as u32);
            if reach > basis.slots {
                long.push(store_rows[token]);
            }
        }
        let tail = Tail::new(store, long, basis.slots)?;
        let mut batches = Vec::new();
        for ((reach, fold), tokens) in groups {
            let rotated = reach > basis.slots;
            let width = if rotated {
                basis.head() + tail.width
            } else {
                reach * basis.slot
            };
            if width == 0 {
                return Err(Error::Unusable("every row in the store is zero".into()));
            }
            let widest = width.max(outputs).max(Standing::WIDTH);
            if widest > backend.tile_limit() {
                return Err(Error::Device(format!(
                    "a row of {widest} values does not fit on the device"
                )));
            }
            let most = (backend.tile_limit().min(BATCH_VALUES) / widest).clamp(1, BATCH_ROWS);
            for tokens in tokens.chunks(tokens.len().div_ceil(tokens.len().div_ceil(most))) {
                batches.push(Batch {
                    fold,
                    tokens: tokens.into(),
                    width,
                    rotated,
                    resident: OnceLock::new(),
                });
            }
        }
        // The largest go first, so that all threads finish together.
        batches.sort_by_key(|batch| std::cmp::Reverse(batch.tokens.len() * batch.width));
        let room = AtomicUsize::new(backend.resident_limit());
        Ok(Self {
            store,
            backend,
            store_rows,
            basis,
            tail,
            batches,
            room,
        })
    }

    /// The columns of C, and so the rows of F.
    pub fn width(&self) -> usize {
        self.basis.head() + self.tail.width
    }

    /// The columns that one chunk takes.
    pub fn slot(&self) -> usize {
        self.basis.slot
    }

    /// Every token is in exactly one of these.
    pub fn batches(&self) -> &[Batch] {
        &self.batches
    }

    /// Whether the device keeps all rows between passes.
    pub fn all_resident(&self) -> bool {
        self.batches.iter().map(resident_bytes).sum::<usize>() <= self.backend.resident_limit()
    }

    /// A batch's columns before the tail.
    pub(super) fn read_head(&self, batch: &Batch) -> Result<Vec<f16>> {
        let mut head = Vec::with_capacity(batch.tokens.len() * batch.width.min(self.basis.head()));
        let mut scratch = Vec::new();
        for &token in &batch.tokens {
            self.append_head(token, &mut scratch, &mut head)?;
        }
        Ok(head)
    }

    fn append_head(&self, token: u32, scratch: &mut Vec<f16>, head: &mut Vec<f16>) -> Result<()> {
        let row = self.store_rows[token as usize] as usize;
        scratch.resize(self.store.row_width(row), f16::ZERO);
        self.store.read_row(row, scratch)?;
        self.basis.append_head(scratch, head);
        Ok(())
    }

    /// A batch's rows in f64.
    pub(super) fn read_exact(&self, batch: &Batch) -> Result<Vec<f64>> {
        let head = self.read_head(batch)?;
        let head_width = head.len() / batch.tokens.len();
        let mut values = vec![0.0; batch.tokens.len() * batch.width];
        for (index, (row, &token)) in values
            .chunks_mut(batch.width)
            .zip(&batch.tokens)
            .enumerate()
        {
            let (front, back) = row.split_at_mut(head_width);
            head[index * head_width..][..head_width].convert_to_f64_slice(front);
            if batch.rotated {
                let tail = self.tail.row(self.store_rows[token as usize]);
                back[..tail.len()].copy_from_slice(tail);
            }
        }
        Ok(values)
    }

    /// A batch's rows on the device.
    pub fn tile(&self, batch: &Batch) -> Result<Arc<Tile>> {
        if let Some(tile) = batch.resident.get() {
            Ok(tile.clone())
        } else if batch.rotated {
            let values: Vec<f32> = self.read_exact(batch)?.iter().map(|&v| v as f32).collect();
            self.upload(batch, Values::Single(&values))
        } else {
            self.upload(batch, Values::Half(&self.read_head(batch)?))
        }
    }

    /// Uploads a batch's rows, and leaves them on the device if there is room.
    pub(super) fn upload(&self, batch: &Batch, values: Values<'_>) -> Result<Arc<Tile>> {
        if let Some(tile) = batch.resident.get() {
            return Ok(tile.clone());
        }
        let tile = Arc::new(self.backend.upload(values, batch.shape())?);
        let take = |room: usize| room.checked_sub(resident_bytes(batch));
        if self.room.fetch_update(Relaxed, Relaxed, take).is_ok() {
            let _ = batch.resident.set(tile.clone());
        }
        Ok(tile)
    }

    /// A typical row: in each slot, the mean of some tokens that reach it.
    pub fn centre(&self) -> Result<Vec<f32>> {
        let mut centre = vec![0.0; self.basis.head()];
        let (mut scratch, mut head) = (Vec::new(), Vec::new());
        for (slot, mean) in centre.chunks_mut(self.slot()).enumerate() {
            let start = slot * self.slot();
            let reaching = || {
                self.batches
                    .iter()
                    .filter(|b| b.width > start)
                    .flat_map(|b| &b.tokens)
            };
            let chosen: Vec<_> = reaching()
                .step_by(reaching().count().div_ceil(CENTRE_ROWS).max(1))
                .collect();
            for &&token in &chosen {
                head.clear();
                self.append_head(token, &mut scratch, &mut head)?;
                mean.iter_mut()
                    .zip(&head[start..])
                    .for_each(|(sum, value)| *sum += value.to_f32());
            }
            mean.iter_mut()
                .for_each(|sum| *sum /= chosen.len().max(1) as f32);
        }
        Ok(centre)
    }
}

fn resident_bytes(batch: &Batch) -> usize {
    batch.tokens.len()
        * batch.width
        * if batch.rotated {
            size_of::<f32>()
        } else {
            size_of::<f16>()
        }
}

/// Does `work` on every batch, `workers` at a time, and stops at the first failure.
///
/// The workers are threads of their own, as they may wait on a GPU while rayon's threads solve.
pub fn for_each_batch(
    batches: &[&Batch],
    workers: usize,
    work: impl Fn(&Batch) -> Result<()> + Sync,
) -> Result<()> {
    let next = AtomicUsize::new(0);
    let worker = || {
        while let Some(batch) = batches.get(next.fetch_add(1, Relaxed)) {
            work(batch).inspect_err(|_| next.store(batches.len(), Relaxed))?;
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let others: Vec<_> = (1..workers.min(batches.len()))
            .map(|_| scope.spawn(worker))
            .collect();
        let join = |thread: std::thread::ScopedJoinHandle<'_, _>| {
            thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        others.into_iter().map(join).fold(worker(), Result::and)
    })
}
