//! An input that is either a file or the thing itself.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Serialize, Serializer};

/// A file, or what it would hold. Make one with `into()`, from a path or from the thing itself.
#[derive(Debug)]
pub enum Input<T> {
    /// It is read when it is needed.
    File(PathBuf),
    /// Clones share it.
    Held(Arc<T>),
}

/// What can be given in place of a file.
pub trait InMemory {
    /// What messages and results call it.
    const NAME: &'static str;
}

impl<T> Clone for Input<T> {
    fn clone(&self) -> Self {
        match self {
            Self::File(path) => Self::File(path.clone()),
            Self::Held(held) => Self::Held(held.clone()),
        }
    }
}

impl<T, P: Into<PathBuf>> From<P> for Input<T> {
    fn from(path: P) -> Self {
        Self::File(path.into())
    }
}

/// Lets a type stand in for a file.
macro_rules! in_memory {
    ($type:ty, $name:literal) => {
        impl $crate::io::InMemory for $type {
            const NAME: &'static str = $name;
        }

        impl From<$type> for $crate::io::Input<$type> {
            fn from(held: $type) -> Self {
                Self::Held(held.into())
            }
        }
    };
}
pub(crate) use in_memory;

in_memory!(super::Array, "the array");
in_memory!(super::Frame, "the data frame");

impl<T: InMemory> Input<T> {
    /// The file, if it is one.
    pub(crate) fn file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            Self::Held(_) => None,
        }
    }

    /// What messages and results call it.
    pub(crate) fn name(&self) -> &Path {
        self.file().unwrap_or(Path::new(T::NAME))
    }

    /// Its name as a store records it.
    pub(crate) fn recorded(&self) -> String {
        recorded(self.name())
    }
}

/// An input's `name` as it can be found from any folder. That of one in memory stays as it is.
pub(crate) fn recorded(name: &Path) -> String {
    let whole = std::path::absolute(name).ok().filter(|path| path.exists());
    whole.as_deref().unwrap_or(name).display().to_string()
}

impl<T: InMemory> Serialize for Input<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.name().display())
    }
}
