//! The kernels of each family of backends, and the way round for devices that have none.

mod buffer;
#[cfg(feature = "_cube")]
mod cube;
#[cfg(feature = "_cube")]
mod cube_dense;
#[cfg(feature = "_cube")]
mod cube_inputs;
#[cfg(feature = "_cube")]
mod cube_overrides;
pub mod describe;
pub mod dispatch;
mod flex;
#[cfg(feature = "_wire")]
mod fusion;
#[cfg(feature = "remote")]
mod handshake;
mod host;
mod host_dense;
mod host_edges;
mod host_overrides;
pub mod limits;
#[cfg(feature = "ndarray")]
mod ndarray;
mod pooled;
pub mod portable;
mod read;
#[cfg(feature = "_router")]
mod router;
#[cfg(feature = "_wire")]
pub mod wire;

use burn::backend::Backend;
pub use read::read;

use crate::arguments::Values;
use crate::primitives::{All, Meta, Op};

/// Runs kernels that have one tensor type for floats and integers.
fn on_one_type<T: Clone, B: Backend<FloatTensorPrimitive = T, IntTensorPrimitive = T>>(
    op: Op<B>,
    outputs: &[Meta],
    run: impl FnOnce(Op<All<T>>) -> Vec<T>,
) -> Vec<Values<B>> {
    let tensors = run(op.map(&mut |(Values::Float(tensor) | Values::Int(tensor)), _| tensor));
    let wrap =
        |(tensor, meta): (T, &Meta)| if meta.dtype.is_float() { Values::Float(tensor) } else { Values::Int(tensor) };
    tensors.into_iter().zip(outputs).map(wrap).collect()
}
