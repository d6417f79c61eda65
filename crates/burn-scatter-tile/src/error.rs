//! What can go wrong.

use burn_scatter_machine::Error as MachineError;

/// The result of starting a machine, or of reading or setting a mapping.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The machine refused, as it does an overflow or a mapping that does not suit its tensor.
    #[error(transparent)]
    Machine(#[from] MachineError),
    /// An operation could not be carried out.
    #[error("{0}")]
    Execution(String),
    /// The tensor is on another device.
    #[error("the tensor is not on this machine")]
    OtherDevice,
    /// The server could not be started or reached.
    #[error("cannot serve the tiles: {0}")]
    Server(String),
}
