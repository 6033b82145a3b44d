//! The GPU back end, on wgpu, which nothing outside this module names.
//!
//! Every kernel is a matrix product with its own ending. The product is written once for each
//! [`Variant`] (`shaders/product/`), so a kernel's shader says only what becomes of the sums.
//! [`check`] finds the fastest right variant of each kernel for a device.

mod adapters;
mod budget;
mod catalogue;
pub mod check;
mod clock;
mod cross;
mod distance;
mod doubles;
mod launch;
mod layout;
mod matrix;
mod memory;
mod multiply;
mod operand;
mod queue;
mod rank;
mod resident;
mod shader;
mod sources;
mod spot;
mod tally;
#[cfg(test)]
mod tests;
mod variant;

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use half::f16;

pub use adapters::{Found, adapters, find, null};
pub use catalogue::shaders;
#[cfg(test)]
pub use queue::Fault;
pub use sources::Sources;
#[cfg(test)]
pub use variant::Platform;
pub use variant::Variant;

use super::{
    Adapter, Backend, Columns, Doubles, Groups, Resident, RowFiller, Shape, Target, Task, Tile,
    Usage, Values,
};
use crate::{Error, Result};
use matrix::Matrix;

/// Limits to keep to where they are below the device's own. Tests set tiny ones, so that small
/// inputs cross every edge.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most values in a tile.
    pub tile: usize,
    /// The most workgroups along one side of a launch.
    pub groups: usize,
    /// The most terms that one launch adds to an entry of a stored product.
    pub depth: usize,
    /// The most bytes of memory for kernels, beyond which the device counts as full.
    pub bytes: u64,
    /// Whether to time only whole passes, as Apple's GPUs must.
    pub coarse_clock: bool,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            tile: usize::MAX,
            groups: usize::MAX,
            depth: usize::MAX,
            bytes: u64::MAX,
            coarse_clock: false,
        }
    }
}

/// How to use a device.
#[derive(Clone, Debug)]
pub struct Options {
    /// The variant for each of [`Task::ALL`].
    pub variants: [Variant; Task::ALL.len()],
    /// Whether sums and solves in f64 are done on the device.
    pub doubles: bool,
    /// Limits below the device's own.
    pub limits: Limits,
    /// The CPU checks a few early calls of each kernel, and one in this many. With 0, only the first.
    pub spot_check_every: usize,
    /// The bytes of rows that may stay on the device between passes, if not [`Found::room_for_rows`].
    pub resident_bytes: Option<usize>,
    /// The shaders' text.
    pub sources: Sources,
}

impl Options {
    /// One variant for every kernel.
    pub fn with_variant(variant: Variant) -> Self {
        Self {
            variants: [variant; Task::ALL.len()],
            doubles: variant == Variant::DOUBLE,
            limits: Limits::default(),
            // A prime, so that the checks do not fall into step with the folds or spaces.
            spot_check_every: 509,
            resident_bytes: None,
            sources: Sources::default(),
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::with_variant(Variant::PORTABLE[0])
    }
}

/// An open device.
pub struct Gpu {
    adapter: Adapter,
    variants: [Variant; Task::ALL.len()],
    doubles: bool,
    limits: Limits,
    /// The bytes that may stay on the device.
    room: usize,
    residents: resident::Residents,
    spot_check_every: usize,
    calls: [AtomicUsize; Task::ALL.len()],
    pipelines: shader::Pipelines,
    memory: memory::Memory,
    queue: queue::Queue,
}

impl Gpu {
    /// Opens an adapter. [`check::Record::options`] gives the best options for it.
    pub fn open(found: &Found, options: Options) -> Result<Self> {
        let name = &found.info.name;
        if let Some(absent) = options.variants.iter().find(|&&one| !found.runs(one)) {
            return Err(Error::Device(format!("{name} cannot run {absent} kernels")));
        }
        let limits = found.adapter.limits();
        let wished = options.limits;
        let mut timing = found.adapter.features() & clock::Clock::FEATURES;
        if wished.coarse_clock {
            timing &= wgpu::Features::TIMESTAMP_QUERY;
        }
        let mut descriptor = wgpu::DeviceDescriptor {
            required_features: wgpu::Features::IMMEDIATES | timing,
            required_limits: limits.clone(),
            ..Default::default()
        };
        if options.doubles {
            descriptor.required_features |= wgpu::Features::SHADER_F64;
        }
        let cooperative = options.variants.iter().any(|one| one.is_cooperative());
        if cooperative {
            descriptor.required_features |= Variant::FEATURES;
            // SAFETY: wgpu does not check the shapes of cooperative matrices. `Found::runs` has
            // done so for these variants, and operands are padded to them.
            descriptor.experimental_features = unsafe { wgpu::ExperimentalFeatures::enabled() };
        }
        let opened = pollster::block_on(found.adapter.request_device(&descriptor));
        let (device, queue) = opened.map_err(|cause| {
            Error::Device(format!("cannot open {name} ({cause}); use --backend cpu"))
        })?;
        // Shaders index with 32 bits.
        let bindable = limits.max_storage_buffer_binding_size.min(1 << 31);
        let largest = bindable.min(limits.max_buffer_size) as usize / layout::WORD;
        let footprints = options.variants.map(Variant::footprint);
        let room = options
            .resident_bytes
            .unwrap_or_else(|| found.room_for_rows());
        Ok(Self {
            adapter: found.describe(),
            variants: options.variants,
            doubles: options.doubles,
            room,
            limits: Limits {
                // A tile of one column takes a whole word a value.
                tile: wished.tile.min(largest),
                groups: (wished.groups).min(limits.max_compute_workgroups_per_dimension as usize),
                depth: wished.depth.min(launch::DEEPEST),
                ..wished
            },
            residents: resident::Residents::new(room / footprints.into_iter().fold(1, usize::max)),
            spot_check_every: options.spot_check_every,
            calls: Default::default(),
            memory: memory::Memory::new((largest * layout::WORD) as u64, room as u64),
            queue: queue::Queue::new(device, queue, &options.sources)?,
            pipelines: shader::Pipelines::new(options.sources),
        })
    }

    /// Makes the device fail from now on, to test how that is handled.
    #[cfg(test)]
    pub fn inject(&self, fault: Fault) {
        self.queue.inject(fault);
    }

    fn variant(&self, task: Task) -> Variant {
        self.variants
            .get(task as usize)
            .copied()
            .unwrap_or(Variant::DOUBLE)
    }
}

impl Backend for Gpu {
    fn adapter(&self) -> Adapter {
        self.adapter.clone()
    }

    fn tile_limit(&self) -> usize {
        self.limits.tile
    }

    fn resident_limit(&self) -> usize {
        self.residents.limit()
    }

    fn keep(&self, place: &Arc<Resident>, rows: &Arc<Tile>) {
        self.residents.keep(place, rows);
    }

    fn doubles(&self) -> Option<&dyn Doubles> {
        self.doubles.then_some(self)
    }

    fn is_null(&self) -> bool {
        self.queue.is_null
    }

    fn stack_limit(&self) -> usize {
        // The stack must leave room for the other buffers of its batch.
        let bytes = self.memory.most_idle().min(self.limits.bytes / 4) / 4;
        self.limits.tile.min(bytes as usize / size_of::<f32>())
    }

    fn usage(&self) -> Option<Usage> {
        let kernel_seconds = self.queue.kernel_seconds();
        let counts = self.queue.counts();
        let variant = |task: Task| (task.name(), self.variant(task).to_string());
        Some(Usage {
            variants: Task::ALL
                .into_iter()
                .chain(self.doubles.then_some(Task::Solve))
                .map(variant)
                .collect(),
            kernel_seconds,
            compiling_seconds: self.pipelines.compiling().as_secs_f64(),
            bytes_up: counts.bytes_up,
            bytes_back: counts.bytes_back,
            bytes_evicted: self.residents.evicted_bytes(),
            submissions: counts.submissions,
            dispatches: counts.dispatches,
        })
    }

    fn upload(&self, values: Values<'_>, shape: Shape) -> Result<Tile> {
        self.send(values, shape).map(Matrix::into_tile)
    }

    fn upload_rows(&self, shape: Shape, fill: RowFiller<'_>) -> Result<Tile> {
        self.send_rows(shape, fill).map(Matrix::into_tile)
    }

    fn download(&self, tiles: Vec<Tile>) -> Result<Vec<Vec<f32>>> {
        self.fetch(&tiles.iter().map(Matrix::of).collect::<Vec<_>>())
    }

    fn gram(&self, a: Columns<'_>) -> Result<Tile> {
        cross::cross(self, a, a, true).map(Matrix::into_tile)
    }

    fn cross(&self, a: Columns<'_>, b: Columns<'_>) -> Result<Tile> {
        cross::cross(self, a, b, false).map(Matrix::into_tile)
    }

    fn multiply_each(&self, a: &Tile, each: &[&[Tile]]) -> Result<Tile> {
        multiply::multiply(self, a, each).map(Matrix::into_tile)
    }

    fn rank(
        &self,
        predicted: Columns<'_>,
        candidates: &[Tile],
        targets: &[Target],
    ) -> Result<Tile> {
        rank::rank(self, predicted, candidates, targets).map(Matrix::into_tile)
    }

    fn points(&self, rows: Vec<f16>, shape: Shape) -> Result<Tile> {
        Ok(Tile::new(shape, distance::points(self, &rows, shape)?))
    }

    fn distances(&self, a: &Tile, b: &Tile) -> Result<Tile> {
        distance::distances(self, a.storage(), b.storage()).map(Matrix::into_tile)
    }

    fn tally(&self, distances: &Tile, groups: Groups<'_>) -> Result<Tile> {
        tally::tally(self, Matrix::of(distances), &groups).map(Matrix::into_tile)
    }
}
