//! The checks that every public function makes of its tensors.

use std::fmt::Display;

use burn::backend::ops::{FloatTensorOps, IntTensorOps};
use burn::backend::{Dispatch, DispatchTensor};
use burn::tensor::kind::{Basic, Numeric};
use burn::tensor::{
    AsIndex, DType, Device, Distribution, GradientCheckpointingStrategy, Int, Shape, Tensor, TensorData,
};
use burn_scatter_core::DROPOUT_KEY_PARTS;

use crate::arguments::{Values, wide_dtype};
use crate::backends::limits::passed_limit;
use crate::backends::portable::Site;
use crate::primitives::{CastPositions, narrow};
use crate::{Error, Reduce, Result, backends};

/// The most rows, slots or classes: kernels hold positions as i32, and one past the last too.
pub const MAX_POSITIONS: usize = i32::MAX as usize - 1;

/// One call of a public function.
pub struct Call {
    pub operation: &'static str,
    pub site: Site,
    /// That of the values admitted so far.
    dtype: Option<DType>,
    strategy: Option<GradientCheckpointingStrategy>,
    packs_values: bool,
}

impl Call {
    pub fn new(operation: &'static str, device: &Device) -> Result<Self> {
        Ok(Self::at(operation, Site::new(operation, device)?))
    }

    pub fn at(operation: &'static str, site: Site) -> Self {
        Self { operation, site, dtype: None, strategy: None, packs_values: false }
    }

    /// For a call whose GPU kernels read several tensors of values beside a sorted index.
    pub fn packing(self) -> Self {
        Self { packs_values: true, ..self }
    }

    /// Admits values, which must all have one dtype.
    pub fn values<const D: usize, K: Basic>(
        &mut self,
        argument: &'static str,
        tensor: Tensor<D, K>,
    ) -> Result<Values<Dispatch>> {
        self.check_values(argument, &tensor)?;
        Ok(self.enter(tensor))
    }

    /// The checks of [`Self::values`], for a tensor that must stay with the caller if any fails.
    pub fn check_values<const D: usize, K: Basic>(
        &mut self,
        argument: &'static str,
        tensor: &Tensor<D, K>,
    ) -> Result<()> {
        self.check_dtype(argument, tensor.dtype())?;
        self.check_place(argument, tensor)
    }

    /// The same checks, but for that of the dtype.
    pub fn check_place<const D: usize, K: Basic>(
        &mut self,
        argument: &'static str,
        tensor: &Tensor<D, K>,
    ) -> Result<()> {
        self.check_device(argument, &tensor.device())?;
        self.check_strategy(argument, &tensor.device())?;
        self.check_values_fit(&format_args!("`{argument}`"), &tensor.shape())
    }

    /// Admits values that are checked already.
    pub fn enter<const D: usize, K: Basic>(&self, tensor: Tensor<D, K>) -> Values<Dispatch> {
        let is_float = tensor.dtype().is_float();
        let primitive = self.site.enter(tensor).into_dispatch();
        if is_float { Values::Float(primitive) } else { Values::Int(primitive) }
    }

    /// Whether any of the values admitted so far has autodiff.
    pub fn has_autodiff(&self) -> bool {
        self.strategy.is_some()
    }

    /// Admits values for a chain of Burn's operations, which would round a half type at each.
    pub fn widened<const D: usize>(&mut self, argument: &'static str, tensor: Tensor<D>) -> Result<Tensor<D>> {
        let wide = wide_dtype(tensor.dtype());
        self.check_fits_widened(argument, &tensor)?;
        Ok(Tensor::<D>::from_dispatch(self.values(argument, tensor)?.float()).cast(wide))
    }

    /// The same for a primitive that takes only f32 and f64.
    pub fn wide<const D: usize>(&mut self, argument: &'static str, tensor: Tensor<D>) -> Result<DispatchTensor> {
        Ok(self.widened(argument, tensor)?.into_dispatch())
    }

    /// Checks that the device can hold such a primitive's output.
    pub fn check_wide_output_fits(&self, shape: &[usize]) -> Result<()> {
        self.check_fits(&"the output", shape, self.dtype.map_or(1, |dtype| wide_dtype(dtype).size()))
    }

    /// Rounds that output to the dtype of the values.
    pub fn narrowed<const D: usize>(&self, output: DispatchTensor) -> Tensor<D> {
        self.output(Values::Float(self.dtype.into_iter().fold(output, narrow::<Dispatch>)))
    }

    pub fn check_fits_widened<const D: usize>(&self, argument: &'static str, tensor: &Tensor<D>) -> Result<()> {
        self.check_fits(&format_args!("`{argument}`"), &tensor.shape(), wide_dtype(tensor.dtype()).size())
    }

    /// Admits an index or labels, of any integer type.
    pub fn integers<const D: usize>(&self, argument: &'static str, tensor: Tensor<D, Int>) -> Result<Tensor<D, Int>> {
        self.check_device(argument, &tensor.device())?;
        let subject = format_args!("`{argument}`");
        self.check_fits(&subject, &tensor.shape(), tensor.dtype().size())?;
        self.check_positions(&subject, &tensor.shape())?;
        Ok(self.site.enter(tensor.without_autodiff()))
    }

    pub fn output<const D: usize, K: Basic>(&self, values: Values<Dispatch>) -> Tensor<D, K> {
        let (Values::Float(primitive) | Values::Int(primitive)) = values;
        self.site.leave(Tensor::from_dispatch(primitive))
    }

    /// Returns i32 positions in the device's default integer type.
    pub fn positions<const D: usize>(&self, positions: Tensor<D, Int>) -> Tensor<D, Int> {
        let dtype = self.position_dtype();
        self.site.leave(match dtype {
            DType::I32 => positions,
            _ => Tensor::from_dispatch(CastPositions::<Dispatch> { dtype, positions: positions.into_dispatch() }.run()),
        })
    }

    /// The device's default, unless that is too narrow for every position.
    pub fn position_dtype(&self) -> DType {
        let dtype = DType::from(self.site.home.settings().int_dtype);
        if dtype.size() < DType::I32.size() { DType::I32 } else { dtype }
    }

    /// Numbers of 16 bits from the generator of the caller's device. Some backends draw integers
    /// through an f32, which has too few bits for wider ones.
    pub fn random_parts(&self, count: usize) -> Tensor<1, Int> {
        Tensor::random([count], Distribution::Uniform(0.0, 65536.0), (&self.site.home, DType::I32))
    }

    /// A new key for a mask of dropout, on the device that computes.
    pub fn dropout_key(&self) -> DispatchTensor {
        self.site.enter(self.random_parts(DROPOUT_KEY_PARTS)).into_dispatch()
    }

    pub fn read<const D: usize, K: Basic>(&self, tensor: Tensor<D, K>) -> Result<TensorData> {
        backends::read(self.operation, tensor)
    }

    pub fn read_integers(&self, tensor: Tensor<1, Int>) -> Result<Vec<i128>> {
        let data = self.read(tensor)?;
        Ok(match data.dtype() {
            DType::U64 => data.iter::<u64>().map(i128::from).collect(),
            _ => data.iter::<i64>().map(i128::from).collect(),
        })
    }

    /// Reads a list of i32, and nothing from the device if it is empty.
    pub fn read_positions(&self, list: &Tensor<1, Int>) -> Result<Vec<i32>> {
        Ok(if list.dims() == [0] { Vec::new() } else { self.read(list.clone())?.iter().collect() })
    }

    pub fn dim(&self, dim: impl AsIndex, rank: usize) -> Result<usize> {
        let dim = dim.as_index();
        let resolved = if dim < 0 { rank.checked_add_signed(dim) } else { Some(dim as usize) };
        resolved.filter(|&resolved| resolved < rank).ok_or(Error::Dim { operation: self.operation, dim, rank })
    }

    fn check_dtype(&mut self, argument: &'static str, dtype: DType) -> Result<()> {
        use DType::{BF16, F16, F32, F64, I32, I64};
        let expected = match *self.dtype.get_or_insert(dtype) {
            earlier if earlier != dtype => format!("{}, like the other values", earlier.name()),
            F16 | BF16 | F32 | F64 | I32 | I64 => return Ok(()),
            _ if dtype.is_int() || dtype.is_uint() => "i32 or i64".into(),
            _ => "f16, bf16, f32 or f64".into(),
        };
        Err(self.dtype_error(argument, dtype, expected))
    }

    pub fn check_device(&self, argument: &'static str, device: &Device) -> Result<()> {
        if device.clone().without_autodiff() == self.site.home {
            return Ok(());
        }
        let expected = format!("{:?}, like the other arguments", self.site.home);
        Err(self.device_error(argument, device, expected))
    }

    fn check_strategy(&mut self, argument: &'static str, device: &Device) -> Result<()> {
        let Some(strategy) = device.gradient_checkpointing_strategy() else {
            return Ok(());
        };
        match *self.strategy.get_or_insert(strategy) {
            earlier if earlier == strategy => Ok(()),
            earlier => {
                let expected = format!("the checkpointing strategy {earlier:?}, not {strategy:?}");
                Err(self.device_error(argument, device, expected))
            }
        }
    }

    fn device_error(&self, argument: &'static str, device: &Device, expected: String) -> Error {
        Error::Device { operation: self.operation, argument, device: format!("{device:?}"), expected }
    }

    /// Checks that the device can hold an output of this shape.
    pub fn check_output_fits(&self, shape: &[usize]) -> Result<()> {
        self.check_values_fit(&"the output", shape)
    }

    fn check_values_fit(&self, subject: &dyn Display, shape: &[usize]) -> Result<()> {
        // Under autodiff, half types get f32 copies and i32 counts of the same shape.
        let least = if self.strategy.is_some() { DType::F32.size() } else { 1 };
        self.check_fits(subject, shape, self.dtype.map_or(1, |dtype| dtype.size()).max(least))
    }

    pub fn check_fits(&self, subject: &dyn Display, shape: &[usize], element_bytes: usize) -> Result<()> {
        self.check_limit(subject, shape, element_bytes, self.packs_values)
    }

    fn check_limit(&self, subject: &dyn Display, shape: &[usize], element_bytes: usize, is_packed: bool) -> Result<()> {
        match passed_limit(&self.site.worker, shape, element_bytes, is_packed) {
            None => Ok(()),
            Some(limit) => Err(self.limit_error(subject, shape, limit)),
        }
    }

    /// Checks that kernels can number the elements of this shape, and returns their count.
    pub fn check_positions(&self, subject: &dyn Display, shape: &[usize]) -> Result<usize> {
        let count = shape.iter().try_fold(1usize, |count, &len| count.checked_mul(len));
        let Some(count) = count.filter(|&count| count <= MAX_POSITIONS) else {
            return Err(self.limit_error(subject, shape, format!("{MAX_POSITIONS} positions")));
        };
        self.check_limit(subject, &[count + 1], DType::I32.size(), true)?;
        Ok(count)
    }

    pub fn limit_error(&self, subject: &dyn Display, shape: &[usize], limit: String) -> Error {
        Error::Limit { operation: self.operation, subject: format!("{subject}, of size {shape:?},"), limit }
    }

    pub fn check_shape(&self, argument: &'static str, shape: &[usize], expected: &[usize], reason: &str) -> Result<()> {
        match shape == expected {
            true => Ok(()),
            false => Err(self.shape_error(argument, shape, format!("{expected:?}, {reason}"))),
        }
    }

    pub fn shape_error(&self, argument: &'static str, shape: &[usize], expected: String) -> Error {
        Error::Shape { operation: self.operation, argument, shape: shape.to_vec(), expected }
    }

    pub fn dtype_error(&self, argument: &'static str, dtype: DType, expected: impl Display) -> Error {
        Error::Dtype { operation: self.operation, argument, dtype, expected: expected.to_string() }
    }

    pub fn require_rank(&self, holds: bool, argument: &'static str, rank: usize, expected: impl Display) -> Result<()> {
        let error = || Error::Rank { operation: self.operation, argument, rank, expected: expected.to_string() };
        if holds { Ok(()) } else { Err(error()) }
    }

    /// Refuses a plain argument unless a condition on it `holds`.
    pub fn require(&self, holds: bool, argument: &'static str, value: impl Display, expected: &str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.value_error(argument, value, expected)) }
    }

    pub fn check_sum_or_mean(&self, reduce: Reduce) -> Result<()> {
        self.require(matches!(reduce, Reduce::Sum | Reduce::Mean), "reduce", format_args!("{reduce:?}"), "Sum or Mean")
    }

    pub fn value_error(&self, argument: &'static str, value: impl Display, expected: impl Display) -> Error {
        Error::value(self.operation, argument, value, &expected.to_string())
    }
}

/// `shape` with another length along `dim`.
pub fn resized(shape: &[usize], dim: usize, len: usize) -> Vec<usize> {
    let mut shape = shape.to_vec();
    shape[dim] = len;
    shape
}

/// Burn's own `reshape` reads a length of 0 as "the one that this dim had".
pub fn reshaped<const D: usize, const O: usize, K: Numeric>(tensor: Tensor<D, K>, shape: &[usize]) -> Tensor<O, K> {
    let (shape, is_float) = (Shape::from(shape.to_vec()), tensor.dtype().is_float());
    Tensor::from_dispatch(match is_float {
        true => Dispatch::float_reshape(tensor.into_dispatch(), shape),
        false => Dispatch::int_reshape(tensor.into_dispatch(), shape),
    })
}
