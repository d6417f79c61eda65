//! What can go wrong.

use std::fmt;

use serde::Serialize;

/// The result of a call to the machine.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call to the machine failed.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A tile has too little memory.
    #[error("{0}")]
    Overflow(Overflow),
    /// A machine's name is unknown, or its size is out of range.
    #[error("{0}")]
    Spec(String),
    /// A mapping has a gap, an overlap or an unknown tile, or its length differs from the tensor's.
    #[error("invalid mapping: {0}")]
    Mapping(String),
    /// An argument is invalid, or does not match another.
    #[error("{0}")]
    Argument(String),
    /// The tiles have enough memory, but the computer that simulates them cannot allocate this many bytes.
    #[error("this computer cannot allocate {0} bytes to simulate the tiles; planning mode needs less memory")]
    HostMemory(usize),
}

/// A request for memory that did not fit on a tile.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Overflow {
    /// The tensor or buffer that needed the memory.
    pub request: String,
    /// The tile that was furthest over its limit.
    pub tile: usize,
    /// The bytes that the request needed on that tile.
    pub needed: usize,
    /// The bytes that were free on that tile.
    pub available: usize,
    /// The tile's total memory, in bytes.
    pub capacity: usize,
    /// The largest tensors that were already on that tile, at most five.
    pub largest: Vec<Holding>,
}

/// The memory that one tensor or buffer uses on one tile.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Holding {
    /// The tensor's name, type and shape.
    pub tensor: String,
    /// Its bytes on the tile.
    pub bytes: usize,
}

impl fmt::Display for Overflow {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { request, tile, needed, available, capacity, largest } = self;
        write!(
            formatter,
            "tile {tile} is out of memory: {needed} bytes are needed for {request}, \
             and {available} of {capacity} are available"
        )?;
        for (at, Holding { tensor, bytes }) in largest.iter().enumerate() {
            let lead = if at == 0 { "; the largest tensors there are" } else { "," };
            write!(formatter, "{lead} {tensor} ({bytes} bytes)")?;
        }
        Ok(())
    }
}

/// Returns [`Error::Argument`] with this message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::Error::Argument(format!($($message)*)));
        }
    };
}
pub(crate) use require;
