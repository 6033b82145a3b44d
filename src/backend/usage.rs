//! What a GPU did in a run.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Serialize;

/// The work of a device since it was opened, as results record it.
#[derive(Clone, Debug, Serialize)]
pub struct Usage {
    /// The variant that each [`Task`](super::Task) ran in.
    pub variants: IndexMap<&'static str, String>,
    /// The seconds of each shader by the device's own clock, if it has one. A device that can time
    /// only whole passes has the one entry `all`.
    pub kernel_seconds: Option<BTreeMap<&'static str, f64>>,
    /// The host's seconds in the driver's compiler.
    pub compiling_seconds: f64,
    /// The bytes copied to the device.
    pub bytes_up: u64,
    /// The bytes copied back.
    pub bytes_back: u64,
    /// The bytes of rows that the device gave up when it was full.
    pub bytes_evicted: u64,
    /// The lists of commands handed to the driver.
    pub submissions: u64,
    /// The launches of shaders, completion marks included.
    pub dispatches: u64,
}

impl Usage {
    /// The seconds of all shaders, if the device has a clock.
    pub fn device_seconds(&self) -> Option<f64> {
        Some(self.kernel_seconds.as_ref()?.values().sum())
    }
}
