//! The error type of all operations.

use std::fmt::Display;

use burn::tensor::DType;

/// The result of an operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// An invalid argument, or a failure of a device or file. An operation that returns one has written nothing.
///
/// In every variant, `operation` is the function's name and `argument` is the name of its parameter. `expected`
/// describes what would have been accepted.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    /// A dim that the tensor does not have.
    #[error("{operation}: dim {dim} is out of range for a tensor of rank {rank}")]
    Dim { operation: &'static str, dim: isize, rank: usize },

    /// A tensor with too many or too few dims.
    #[error("{operation}: `{argument}` has rank {rank}; expected {expected}")]
    Rank { operation: &'static str, argument: &'static str, rank: usize, expected: String },

    /// A tensor whose shape does not fit the other arguments.
    #[error("{operation}: `{argument}` has shape {shape:?}; expected {expected}")]
    Shape { operation: &'static str, argument: &'static str, shape: Vec<usize>, expected: String },

    /// An index out of range. `position` counts elements in row-major order.
    #[error("{operation}: `{argument}` holds {value} at position {position}, outside {range:?}")]
    Index { operation: &'static str, argument: &'static str, value: i128, position: usize, range: std::ops::Range<i64> },

    /// A dtype that the operation does not support, or that differs from another argument's.
    #[error("{operation}: `{argument}` has dtype {}; expected {expected}", dtype.name())]
    Dtype { operation: &'static str, argument: &'static str, dtype: DType, expected: String },

    /// Arguments on different devices, or with different checkpointing strategies.
    #[error("{operation}: `{argument}` is on device {device}; expected {expected}")]
    Device { operation: &'static str, argument: &'static str, device: String, expected: String },

    /// An argument with an invalid value.
    #[error("{operation}: `{argument}` is {value}; expected {expected}")]
    Value { operation: &'static str, argument: &'static str, value: String, expected: String },

    /// A batch vector whose value at `position` is less than the previous value.
    #[error("{operation}: `{argument}` is not sorted: it decreases at position {position}")]
    Unsorted { operation: &'static str, argument: &'static str, position: usize },

    /// A cloud that has points in only one of two point sets.
    #[error("{operation}: cloud {cloud} has points in `{present}` but none in `{absent}`")]
    Cloud { operation: &'static str, cloud: i128, present: &'static str, absent: &'static str },

    /// A coordinate that is NaN or infinite.
    #[error("{operation}: `{argument}` holds {value} in row {row}, but coordinates must be finite")]
    NotFinite { operation: &'static str, argument: &'static str, value: f64, row: usize },

    /// A size that exceeds a limit of this crate or of the device.
    #[error("{operation}: {subject} is past the limit of {limit}")]
    Limit { operation: &'static str, subject: String, limit: String },

    /// A file that cannot be read, as when it does not exist.
    #[error("{operation}: cannot read {}: {cause}", path.display())]
    Io { operation: &'static str, path: std::path::PathBuf, kind: std::io::ErrorKind, cause: String },

    /// Saved state that is damaged or of another kind, or that cannot be written.
    #[error("{operation}: {cause}")]
    Record { operation: &'static str, cause: String },

    /// The device could not be read, as when a connection is lost.
    #[error("{operation}: the device failed: {cause}")]
    Execution { operation: &'static str, cause: String },
}

impl Error {
    pub(crate) fn value(operation: &'static str, argument: &'static str, value: impl Display, expected: &str) -> Self {
        Self::Value { operation, argument, value: value.to_string(), expected: expected.into() }
    }
}

/// Modules panic on bad input, as Burn's do.
#[track_caller]
pub fn or_panic<T>(outcome: Result<T>) -> T {
    match outcome {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
