//! What primitives are written with.

mod declare;
mod execute;
mod fields;

/// What the file of a primitive needs, its macros included.
pub mod prelude {
    pub use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
    pub use burn::backend::tensor::{BoolTensor, FloatTensor, IntTensor};
    pub use burn::backend::{Autodiff, DType, IntDType, Shape, Slice, TensorMetadata};
    pub use serde::{Deserialize, Serialize};

    pub use super::declare::*;
    pub use super::execute::*;
    pub use super::fields::*;
    pub use crate::arguments::{Scatter, Span, Values};
    pub use crate::autodiff::{Backprop, Node, Parent};
    pub use crate::primitives::floats::*;
    pub use crate::{Base, Reduce};
}
