//! `store.json`: what a store says about itself.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, IoContext, Result};
use crate::forms::Forms;

pub const MANIFEST: &str = "store.json";
pub const ROWS: &str = "rows.f16";
pub const ROW_CHECKSUMS: &str = "rows.xxh3";
pub const TOKENS: &str = "tokens.csv";
/// The leading columns of [`TOKENS`].
pub const TOKEN_COLUMNS: [&str; 3] = ["token", "word", "chunks"];
pub const FORMAT_VERSION: u64 = 1;

// Rows are read and written as they lie in memory.
const _: () = assert!(cfg!(target_endian = "little"));

/// A column of the chunk that has one value throughout a store, as C-FBSF's band numbers do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConstantColumn {
    /// Its place in the chunk, from 0.
    pub column: usize,
    /// Its value.
    pub value: f32,
}

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    pub format_version: u64,
    pub written_by: String,
    pub forms: Forms,
    pub inputs: serde_json::Value,
    pub tokens: usize,
    pub constant_columns: Vec<ConstantColumn>,
    pub checksums: BTreeMap<String, String>,
}

pub fn checksum(bytes: &[u8]) -> String {
    format!("xxh3:{:016x}", xxh3_64(bytes))
}

pub fn damaged(path: impl AsRef<Path>, sign: impl std::fmt::Display) -> Error {
    Error::input(
        path,
        format!("the store is damaged ({sign}); extract or import it again"),
    )
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(MANIFEST);
        folder.metadata().reading(folder)?;
        if !path.is_file() {
            return Err(Error::input(
                folder,
                "not a store; make one with `sonolex extract`",
            ));
        }
        let bytes = std::fs::read(&path).reading(&path)?;
        let json: serde_json::Value =
            serde_json::from_slice(&bytes).map_err(|e| damaged(&path, e))?;
        // The version comes first, as a later format may differ in any other field.
        if let Some(version) = json["format_version"]
            .as_u64()
            .filter(|&v| v != FORMAT_VERSION)
        {
            let problem = format!(
                "the store has format version {version}, and this sonolex reads version \
                 {FORMAT_VERSION}; upgrade sonolex"
            );
            return Err(Error::input(folder, problem));
        }
        let manifest: Self = serde_json::from_value(json).map_err(|e| damaged(&path, e))?;
        if manifest.checksums.get(MANIFEST) != Some(&manifest.own_checksum()) {
            return Err(damaged(&path, "the file has changed"));
        }
        Ok(manifest)
    }

    /// Covers the fields that decide how rows are understood.
    pub fn own_checksum(&self) -> String {
        let fields = serde_json::json!([self.forms, self.tokens, self.constant_columns]);
        checksum(fields.to_string().as_bytes())
    }

    /// The content of one of the store's small files, if it is still what was written.
    pub fn read_checked(&self, folder: &Path, name: &str) -> Result<Vec<u8>> {
        let path = folder.join(name);
        let bytes = std::fs::read(&path).reading(&path)?;
        if self.checksums.get(name) != Some(&checksum(&bytes)) {
            return Err(damaged(&path, "the file has changed"));
        }
        Ok(bytes)
    }
}
