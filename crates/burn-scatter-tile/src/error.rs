//! What can go wrong.

use burn_scatter_machine::Error as MachineError;

/// The result of starting a machine, or of reading or setting a mapping.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An error of the simulated machine, such as an overflow or a mapping that does not match its tensor.
    #[error(transparent)]
    Machine(#[from] MachineError),
    /// An operation could not be carried out.
    #[error("{0}")]
    Execution(String),
    /// The tensor is on another device.
    #[error("the tensor is not on this tile machine's device")]
    OtherDevice,
    /// The server could not be started or reached.
    #[error("cannot start or reach the tile machine's server: {0}")]
    Server(String),
}
