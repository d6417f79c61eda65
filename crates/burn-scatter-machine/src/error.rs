//! What can go wrong.

use std::fmt;

use serde::Serialize;

/// The result of anything that a machine can refuse.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a machine refused.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A tile has too little memory.
    #[error("{0}")]
    Overflow(Overflow),
    /// No machine has this size.
    #[error("{0}")]
    Spec(String),
    /// A mapping has a gap, an overlap or an unknown tile, or does not suit its tensor.
    #[error("invalid mapping: {0}")]
    Mapping(String),
    /// Arguments do not fit together.
    #[error("{0}")]
    Argument(String),
    /// The tiles have room, but the computer that simulates them has not.
    #[error("the host cannot allocate {0} bytes to simulate the tiles")]
    HostMemory(usize),
}

/// A request that did not fit on a tile.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Overflow {
    /// What asked for the memory.
    pub request: String,
    /// The tile that was furthest over its limit.
    pub tile: usize,
    /// The bytes that the request needed there.
    pub needed: usize,
    /// The bytes that were free there.
    pub available: usize,
    /// The size of the tile.
    pub capacity: usize,
    /// The largest tensors that were there already.
    pub largest: Vec<Holding>,
}

/// The part of a tensor that one tile holds.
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
