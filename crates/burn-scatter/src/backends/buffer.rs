//! Lends tensors in the host's memory to the CPU kernels, and makes their outputs.

use burn::backend::{Bytes, DType, Shape, TensorData, TensorMetadata};
use burn_scatter_cpu as cpu;

use super::describe::kernel_dtype;
use crate::primitives::{All, Csr, Meta, Sorted};

/// A tensor in the host's memory.
pub trait HostTensor: TensorMetadata {
    /// Takes over the data's buffer.
    fn wrap(data: TensorData) -> Self;

    /// A tensor of zeros, or if those are not needed, of anything.
    fn allocate(meta: &Meta, needs_zeros: bool) -> Self;

    /// Whether nothing else holds its elements.
    fn is_unique(&self) -> bool;

    /// Copies only a tensor that is not in row-major order already.
    fn into_row_major(self) -> Self;

    /// The elements of a row-major tensor that has some.
    fn elements(&self) -> &[u8];

    /// Likewise, after copying them if they are shared.
    fn elements_mut(&mut self) -> &mut [u8];
}

/// A row-major tensor.
#[derive(Clone)]
pub struct Buffer<T>(pub T);

impl<T: HostTensor> Buffer<T> {
    pub fn new(tensor: T) -> Self {
        Self(tensor.into_row_major())
    }

    pub fn zeros(meta: &Meta) -> Self {
        Self(T::allocate(meta, true))
    }

    /// For a kernel that writes every element.
    pub fn stale(meta: &Meta) -> Self {
        Self(T::allocate(meta, false))
    }

    pub fn shape(&self) -> Shape {
        self.0.shape()
    }

    fn is_empty(&self) -> bool {
        self.0.shape().num_elements() == 0
    }

    pub fn read(&self) -> cpu::Values<'_> {
        let bytes = if self.is_empty() { &[] } else { self.0.elements() };
        cpu::Values { dtype: kernel_dtype(self.0.dtype()), bytes }
    }

    pub fn write(&mut self) -> cpu::ValuesMut<'_> {
        let dtype = kernel_dtype(self.0.dtype());
        let bytes = if self.is_empty() { &mut [] } else { self.0.elements_mut() };
        cpu::ValuesMut { dtype, bytes }
    }

    pub fn positions(&self) -> &[u32] {
        self.read().cast()
    }

    pub fn weights(&self) -> cpu::Weights<'_> {
        let heads = self.0.shape()[1..].iter().product();
        cpu::Weights { values: self.read(), heads }
    }
}

pub type Buffers<T> = All<Buffer<T>>;

impl<T: HostTensor> Sorted<Buffers<T>> {
    pub fn read(&self) -> cpu::Sorted<'_> {
        cpu::Sorted { order: self.order.positions(), offsets: self.offsets.positions() }
    }
}

impl<T: HostTensor> Csr<Buffers<T>> {
    pub fn read(&self) -> cpu::Csr<'_> {
        cpu::Csr { sorted: self.sorted.read(), neighbors: self.neighbors.positions() }
    }
}

pub fn from_positions<T: HostTensor>(positions: Vec<u32>) -> T {
    let len = positions.len();
    T::wrap(TensorData::from_bytes(Bytes::from_elems(positions), [len], DType::I32))
}

pub fn or_minus_one(position: Option<usize>) -> u32 {
    position.map_or(u32::MAX, |position| position as u32)
}

/// Makes an output that the kernel writes whole.
pub fn fresh<T: HostTensor>(meta: &Meta, kernel: impl FnOnce(cpu::ValuesMut)) -> Vec<T> {
    let mut out = Buffer::stale(meta);
    kernel(out.write());
    vec![out.0]
}

/// Makes an output that starts as zeros.
pub fn zeroed<T: HostTensor>(meta: &Meta, kernel: impl FnOnce(cpu::ValuesMut)) -> Vec<T> {
    let mut out = Buffer::zeros(meta);
    kernel(out.write());
    vec![out.0]
}

/// Fills the outputs, of which the first starts as `base` if there is one. The kernel writes the others whole, and
/// those that it expects beyond them are empty.
pub fn fill<T: HostTensor, const N: usize>(
    outputs: &[Meta],
    base: Option<Buffer<T>>,
    kernel: impl FnOnce([cpu::OutBuffer; N]),
) -> Vec<T> {
    let mut buffers = Vec::from_iter(base);
    buffers.extend(outputs[buffers.len()..].iter().map(Buffer::stale));
    let mut outs = buffers.iter_mut().map(|buffer| buffer.write().into());
    kernel(std::array::from_fn(|_| outs.next().unwrap_or_else(cpu::OutBuffer::none)));
    buffers.into_iter().map(|buffer| buffer.0).collect()
}
