//! Turns a case's arrays into tensors, in one of several memory layouts, and reads results back.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use burn::tensor::kind::Numeric;
use burn::tensor::{DType, Device, Float, Gradients, Int, Tensor, TensorData, s};

use crate::case::{Array, Case};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    Contiguous,
    /// A contiguous slice of a longer tensor.
    Offset,
    /// Sliced, flipped and transposed.
    Strided,
}

type ReadGradient = Box<dyn Fn(&Gradients) -> Option<Result<TensorData>>>;

/// One run of a case: makes its inputs, and collects its outputs and gradients.
pub struct Run<'a> {
    pub case: &'a Case,
    pub device: Device,
    pub dtype: DType,
    pub index_dtype: DType,
    pub layout: Layout,
    pub prepared: bool,
    pub outputs: BTreeMap<&'static str, TensorData>,
    /// One for each time that an input was made.
    pub leaves: BTreeMap<&'static str, Vec<ReadGradient>>,
    pub gradients: Option<Gradients>,
}

/// What differs between float and integer values.
pub trait Kind: Numeric + Sized {
    fn watch<const D: usize>(_: &mut Run, _: &'static str, tensor: Tensor<D, Self>) -> Tensor<D, Self> {
        tensor
    }

    fn backward<const D: usize>(_: &mut Run, _: &Tensor<D, Self>) -> Result<()> {
        Ok(())
    }
}

impl Kind for Int {}

impl Kind for Float {
    fn watch<const D: usize>(run: &mut Run, name: &'static str, tensor: Tensor<D>) -> Tensor<D> {
        if !run.wants_gradients() {
            return tensor;
        }
        let tensor = tensor.detach().require_grad();
        let leaf = tensor.clone();
        let read: ReadGradient = Box::new(move |grads| Some(leaf.grad(grads)?.try_into_data().map_err(Into::into)));
        run.leaves.entry(name).or_default().push(read);
        tensor
    }

    fn backward<const D: usize>(run: &mut Run, out: &Tensor<D>) -> Result<()> {
        if let Some(upstream) = run.case.upstream.as_ref().filter(|_| run.wants_gradients()) {
            ensure!(out.dims()[..] == upstream.shape, "shape {:?}, expected {:?}", out.dims(), upstream.shape);
            let upstream: Tensor<D> = run.tensor(upstream, out.dtype())?;
            run.gradients = Some(crate::upstream::backward(out.clone(), upstream));
        }
        Ok(())
    }
}

impl Run<'_> {
    pub fn wants_gradients(&self) -> bool {
        self.device.is_autodiff() && self.case.upstream.is_some()
    }

    pub fn rank(&self, name: &str) -> Result<usize> {
        Ok(self.case.input(name)?.shape.len())
    }

    pub fn values<const D: usize, K: Kind>(&mut self, name: &'static str) -> Result<Tensor<D, K>> {
        let array = self.case.input(name)?;
        let tensor = self.tensor(array, array.fixed_dtype()?.unwrap_or(self.dtype))?;
        Ok(K::watch(self, name, tensor))
    }

    /// An index that is unsigned only if it can be: a masked label is then all bits set.
    pub fn index<const D: usize>(&self, name: &str) -> Result<Tensor<D, Int>> {
        let array = self.case.input(name)?;
        let least = if name == "labels" { burn_scatter::MASKED_LABEL } else { 0 };
        let all_in = |low: i64, high: i64| array.data.iter().all(|value| (low..=high).contains(&value.int()));
        let fits = match self.index_dtype {
            DType::U32 => all_in(least, u32::MAX.into()),
            _ => all_in(i32::MIN.into(), i32::MAX.into()),
        };
        let fallback = if all_in(i32::MIN.into(), i32::MAX.into()) { DType::I32 } else { DType::I64 };
        self.tensor(array, array.fixed_dtype()?.unwrap_or(if fits { self.index_dtype } else { fallback }))
    }

    /// Records the differentiable output.
    pub fn out<const D: usize, K: Kind>(&mut self, out: Tensor<D, K>) -> Result<()> {
        // As a loss would, this ends the forward pass before the backward one can be fused with it.
        self.record("out", out.clone())?;
        K::backward(self, &out)
    }

    pub fn record<const D: usize, K: Kind>(&mut self, name: &'static str, output: Tensor<D, K>) -> Result<()> {
        ensure!(output.device() == self.device, "`{name}` is on {:?}", output.device());
        self.outputs.insert(name, output.try_into_data()?);
        Ok(())
    }

    fn tensor<const D: usize, K: Kind>(&self, array: &Array, dtype: DType) -> Result<Tensor<D, K>> {
        ensure!(array.shape.len() == D, "a tensor has rank {}, where {D} is needed", array.shape.len());
        ensure!(array.shape.iter().product::<usize>() == array.data.len(), "the case's data does not fill its shape");
        let layout = if array.data.is_empty() { Layout::Contiguous } else { self.layout };
        let (shape, sources) = storage(&array.shape, layout);
        let stored = sources.into_iter().map(|source| array.data[source]);
        let data = match dtype {
            DType::U32 => TensorData::new(stored.map(|value| value.int() as u32).collect(), shape),
            _ if dtype.is_float() => TensorData::new(stored.map(|value| value.float()).collect(), shape),
            _ => TensorData::new(stored.map(|value| value.int()).collect(), shape),
        };
        let tensor = Tensor::<D, K>::from_data(data.convert_dtype(dtype), (&self.device, dtype));
        Ok(match layout {
            Layout::Contiguous => tensor,
            Layout::Offset => tensor.narrow(0, 1, array.shape[0]),
            Layout::Strided => flip(tensor.narrow(0, 1, array.shape[D - 1])).swap_dims(0, D - 1),
        })
    }
}

/// burn-fusion 0.22.1 labels a float `flip` as an integer one, which ends a remote connection.
fn flip<const D: usize, K: Kind>(tensor: Tensor<D, K>) -> Tensor<D, K> {
    if is_remote(&tensor.device().without_autodiff()) { tensor.slice_dim(0, s![..;-1]) } else { tensor.flip([0]) }
}

pub fn is_remote(device: &Device) -> bool {
    match device.as_dispatch() {
        #[cfg(feature = "targets")]
        burn::backend::DispatchDevice::Remote(_) => true,
        _ => false,
    }
}

/// The shape that is stored for a layout, and the element of the array at each of its positions.
fn storage(shape: &[usize], layout: Layout) -> (Vec<usize>, Vec<usize>) {
    let len: usize = shape.iter().product();
    let mut stored = shape.to_vec();
    let sources: Vec<_> = match layout {
        Layout::Contiguous => return (stored, (0..len).collect()),
        Layout::Offset => (0..len).collect(),
        Layout::Strided if shape.len() == 1 => (0..len).rev().collect(),
        Layout::Strided => {
            let (first, last) = (shape[0], shape[shape.len() - 1]);
            let middle = len / first / last;
            stored.swap(0, shape.len() - 1);
            let source = |at| (at % first * middle + at / first % middle) * last + (last - 1 - at / first / middle);
            (0..len).map(source).collect()
        }
    };
    let padding = std::iter::repeat_n(len / 2, len / stored[0]);
    stored[0] += 1;
    (stored, padding.chain(sources).collect())
}
