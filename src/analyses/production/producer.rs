//! From meanings to what the search and the measures need, a block of words at a time.

use faer::{Mat, MatMut, MatRef};
use rayon::prelude::*;

use super::inventory::Inventory;
use super::leave_out::{Without, leave_out};
use super::mappings::Mappings;
use super::paths::Form;
use super::product::Wide;
use super::synthesis::{Synthesis, Workspace};
use super::training::Training;
use super::wishes::{SearchMethod, Wishes};
use crate::Result;
use crate::backend::Backend;
use crate::base::progress::Progress;
use crate::base::simd::{LANES, to_column_major, vectorised};
use crate::learn::batch::Batch;
use crate::learn::side::Side;

/// The words whose supports one product makes.
const BLOCK: usize = 192;
/// The words that are left out at a time, each of which has a vote from every training form.
const LEFT_OUT_BLOCK: usize = 48;
/// The form of a meaning that has none.
pub const NO_FORM: u32 = u32::MAX;

/// Some meanings to express.
#[derive(Clone, Copy)]
pub struct Asked<'a> {
    pub meanings: Side<'a>,
    /// The form that each token of that side should get, or [`NO_FORM`].
    pub forms: &'a [u32],
    pub tokens: &'a [u32],
    /// Each token's entry, if it is to be produced as though that had not been in training.
    pub left_out: Option<&'a [u32]>,
}

/// Which parts of a [`Word`] are made. The others may be empty.
#[derive(Clone, Copy)]
pub struct Needs {
    pub supports: bool,
    pub overlaps: bool,
}

impl Needs {
    pub fn of(wishes: &Wishes) -> Self {
        let by_positions = wishes.method == SearchMethod::Positions;
        Self {
            supports: by_positions || wishes.measures,
            overlaps: !by_positions || wishes.measures,
        }
    }
}

/// One meaning, and what G makes of it.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub meaning: &'a [f32],
    pub target: Option<&'a Form>,
    /// The positional support of each pair.
    pub supports: &'a [f32],
    /// ĉ, which comes with the overlaps.
    pub predicted: &'a [f32],
    /// For each entry, the sum of ĉ over its cues.
    pub overlaps: &'a [f32],
    pub without: Option<&'a Without>,
}

/// One space's mappings, ready to produce.
pub struct Producer<'a> {
    pub training: &'a Training<'a>,
    pub mappings: Mappings,
    pub synthesis: Synthesis,
    /// For a linear G, what a meaning is multiplied by to give its supports.
    weights: Option<Wide<'a>>,
    backend: &'a dyn Backend,
}

impl<'a> Producer<'a> {
    pub fn new(
        training: &'a Training<'a>,
        mappings: Mappings,
        wishes: &Wishes,
        backend: &'a dyn Backend,
    ) -> Result<Self> {
        let needs = Needs::of(wishes);
        let solved = needs.supports.then(|| mappings.solved_production(training));
        let weights = solved.flatten().map(|solved| {
            let votes = training.positions.votes(solved.as_ref());
            let shape = [solved.nrows(), training.positions.pairs()];
            drop(solved);
            Wide::new(backend, shape, |pair, out| {
                votes.support(pair, out);
                Ok(())
            })
        });
        Ok(Self {
            weights: weights.transpose()?,
            synthesis: Synthesis::new(&mappings.comprehension, training.inventory.paths.cues()),
            training,
            mappings,
            backend,
        })
    }

    /// The most memory that one takes while it is made and used, for so many dimensions and pairs.
    pub fn bytes(inventory: &Inventory, [size, pairs]: [usize; 2], leaves_out: bool) -> usize {
        let cues = inventory.paths.cues();
        let entries = inventory.entries.len();
        let shared = size * (11 * cues + pairs + entries);
        let block = if leaves_out {
            LEFT_OUT_BLOCK * (14 * cues + 2 * pairs + entries)
        } else {
            BLOCK * (cues + pairs)
        };
        let worker =
            block + (LANES + 2) * entries + 100 * cues + Workspace::bytes(size) / size_of::<f32>();
        (shared + rayon::current_num_threads() * worker) * size_of::<f32>()
    }

    /// Does some work on each word, and advances the caller's stage by their number.
    pub fn each<T: Send>(
        &self,
        asked: Asked<'_>,
        needs: Needs,
        progress: &dyn Progress,
        work: impl Fn(&mut Workspace, Word<'_>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let is_direct = (self.weights.is_some() || !needs.supports) && asked.left_out.is_none();
        let most = if is_direct { BLOCK } else { LEFT_OUT_BLOCK };
        let share = asked
            .tokens
            .len()
            .div_ceil(2 * rayon::current_num_threads());
        let most = most.min(Wide::most_rows(self.backend, asked.meanings.width()));
        let blocks = asked
            .tokens
            .par_chunks(share.next_multiple_of(LANES).clamp(1, most));
        let blocks = blocks.with_max_len(1).map(|tokens| {
            let mut room = Workspace::default();
            let mut done = Vec::with_capacity(tokens.len());
            self.block(Asked { tokens, ..asked }, needs, |word| {
                done.push(work(&mut room, word));
                progress.check()
            })?;
            progress.step(tokens.len() as u64).map(|()| done)
        });
        let blocks: Vec<Vec<T>> = blocks.collect::<Result<_>>()?;
        Ok(blocks.into_iter().flatten().collect())
    }

    fn block(
        &self,
        asked: Asked<'_>,
        needs: Needs,
        mut take: impl FnMut(Word<'_>) -> Result<()>,
    ) -> Result<()> {
        let training = self.training;
        let tokens = asked.tokens;
        let width = asked.meanings.width();
        let columns = training.inventory.paths.columns;
        let mut meanings = vec![0.0; tokens.len() * width];
        asked.meanings.read(tokens, &mut meanings)?;
        let mut unseen = Vec::new();
        let mut predicted = Vec::new();
        let mut product = None;
        let mut by_pair = Vec::new();
        if let Some((entry_of, exact)) = asked.left_out.zip(self.mappings.exact.as_ref()) {
            let entries = Vec::from_iter(tokens.iter().map(|&token| entry_of[token as usize]));
            unseen = leave_out(training, exact, &entries, &meanings);
            predicted.extend(unseen.iter().flat_map(|word| &word.predicted));
        } else {
            if needs.overlaps || self.weights.is_none() {
                let values = meanings.clone();
                let batch = Batch::Dense { values, width };
                predicted = self.mappings.production.predict(&batch);
            }
            match &self.weights {
                Some(weights) => product = Some(weights.after(&meanings, width)?),
                None if needs.supports => by_pair = self.supports_by_pair(&predicted),
                None => {}
            }
        }
        let mut supports = Vec::new();
        let mut overlaps = Vec::new();
        let entries = training.inventory.entries.len() * usize::from(needs.overlaps);
        for (index, &token) in tokens.iter().enumerate() {
            if needs.overlaps && index % LANES == 0 {
                let group = &predicted[index * columns..tokens.len().min(index + LANES) * columns];
                find_overlaps(training.inventory, group, &mut overlaps);
            }
            if let Some(product) = &product {
                product.read(index, &mut supports);
            } else if !by_pair.is_empty() {
                supports = by_pair[index..]
                    .iter()
                    .step_by(tokens.len())
                    .copied()
                    .collect();
            }
            let form = asked.forms[token as usize];
            let unseen = unseen.get(index);
            take(Word {
                meaning: &meanings[index * width..][..width],
                target: (form != NO_FORM).then(|| training.inventory.paths.form(form)),
                supports: unseen.map_or(&supports, |word| &word.supports),
                predicted: predicted.chunks(columns).nth(index).unwrap_or_default(),
                overlaps: &overlaps[index % LANES * entries..][..entries],
                without: unseen.map(|word| &word.without),
            })?;
        }
        Ok(())
    }

    /// Where G is not linear, each ĉ needs a solve of its own.
    fn supports_by_pair(&self, predicted: &[f32]) -> Vec<f32> {
        let columns = self.training.inventory.paths.columns;
        let words = predicted.len() / columns;
        let value = |word, cue| f64::from(predicted[word * columns + cue]);
        let solved = self
            .training
            .solve(Mat::from_fn(words, columns, value).as_ref());
        self.training.positions.votes(solved.as_ref()).by_pair()
    }
}

/// Gives `out` a row for each of at most [`LANES`] rows of ĉ, with its sum over each entry's cues.
fn find_overlaps(inventory: &Inventory, predicted: &[f32], out: &mut Vec<f32>) {
    const STRETCH: usize = 256;
    let columns = inventory.paths.columns;
    let entries = inventory.entries.len();
    let mut by_cue = vec![[0.0; LANES]; inventory.paths.cues()];
    for (lane, row) in predicted.chunks_exact(columns).enumerate() {
        let places = by_cue.iter_mut().zip(row);
        places.for_each(|(lanes, &value)| lanes[lane] = value);
    }
    out.resize(LANES * entries, 0.0);
    let mut out = MatMut::from_column_major_slice_mut(out, entries, LANES);
    let mut sums = [[0.0; LANES]; STRETCH];
    for (first, forms) in (0..)
        .step_by(STRETCH)
        .zip(inventory.entries.chunks(STRETCH))
    {
        vectorised(
            #[inline(always)]
            || {
                for (out, &form) in sums.iter_mut().zip(forms) {
                    let mut sum = [0.0; LANES];
                    for &cue in &inventory.paths.form(form).ones {
                        let values = &by_cue[cue as usize];
                        sum = std::array::from_fn(|lane| sum[lane] + values[lane]);
                    }
                    *out = sum;
                }
            },
        );
        let sums = sums[..forms.len()].as_flattened();
        to_column_major(
            out.as_mut().subrows_mut(first, forms.len()),
            MatRef::from_row_major_slice(sums, forms.len(), LANES),
        );
    }
}
