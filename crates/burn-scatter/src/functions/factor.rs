//! The factor of an accumulator.

use burn::backend::Dispatch;
use burn::tensor::{Int, Tensor};

use super::call::Call;
use crate::Result;
use crate::ops::Values;

/// The factor of an accumulator: a finite constant, or a tensor with one element of any dtype.
///
/// Make one from a number or a tensor with `.into()`. A tensor is never read back, so it can change at every training
/// step without a wait for the device. A float tensor gets a gradient.
#[derive(Clone, Debug)]
pub struct Factor(Source);

#[derive(Clone, Debug)]
enum Source {
    Constant(f64),
    Float(Tensor<1>),
    Int(Tensor<1, Int>),
    /// The shape of a tensor that has other than one element, to be refused where it is used.
    Misshapen(Vec<usize>),
}

macro_rules! from_numbers {
    ($($type:ty),*) => {$(
        impl From<$type> for Factor {
            fn from(value: $type) -> Self {
                Self(Source::Constant(value as f64))
            }
        }
    )*};
}
from_numbers!(f32, f64, i32, i64, u32, u64, usize);

impl<const D: usize> From<Tensor<D>> for Factor {
    fn from(tensor: Tensor<D>) -> Self {
        Self::single(&tensor.dims(), || Source::Float(tensor.reshape([1])))
    }
}

impl<const D: usize> From<Tensor<D, Int>> for Factor {
    fn from(tensor: Tensor<D, Int>) -> Self {
        Self::single(&tensor.dims(), || Source::Int(tensor.reshape([1])))
    }
}

impl Factor {
    fn single(shape: &[usize], source: impl FnOnce() -> Source) -> Self {
        Self(if shape.iter().all(|&len| len == 1) { source() } else { Source::Misshapen(shape.to_vec()) })
    }

    pub(super) fn constant(&self) -> Option<f64> {
        match self.0 {
            Source::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// The tensor, or the constant that stands for one, for a state of this shape.
    pub(super) fn admit(
        self,
        call: &mut Call,
        argument: &'static str,
        state: &[usize],
    ) -> Result<(Option<Values<Dispatch>>, f64)> {
        let values = match self.0 {
            Source::Constant(value) if value.is_finite() => return Ok((None, value)),
            Source::Constant(value) => return Err(call.value_error(argument, value, "a finite number")),
            Source::Misshapen(shape) => return Err(call.shape_error(argument, &shape, "a single element".into())),
            Source::Float(tensor) => {
                if tensor.is_tracked() {
                    call.check_positions(&format_args!("the state for a `{argument}` that needs a gradient"), state)?;
                }
                if !tensor.dtype().is_float() {
                    return Err(call.dtype_error(argument, tensor.dtype(), "a float or integer type"));
                }
                call.check_place(argument, &tensor)?;
                call.enter(tensor)
            }
            Source::Int(tensor) => Values::Int(call.integers(argument, tensor)?.into_dispatch()),
        };
        Ok((Some(values), 0.0))
    }
}
