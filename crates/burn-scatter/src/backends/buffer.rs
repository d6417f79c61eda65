//! Lends tensors in the host's memory to the CPU kernels, and makes their outputs.

use burn::backend::{Bytes, DType, TensorData, TensorMetadata};
use burn_scatter_cpu as cpu;

use crate::executor::Spec;

/// A tensor in the host's memory.
pub trait HostTensor: TensorMetadata {
    /// Takes over the data's buffer.
    fn wrap(data: TensorData) -> Self;

    /// Copies only a tensor that is not in row-major order already.
    fn into_row_major(self) -> Self;

    /// The elements of a row-major tensor that has some.
    fn elements(&self) -> &[u8];

    /// Likewise, after copying them if they are shared.
    fn elements_mut(&mut self) -> &mut [u8];
}

/// A row-major tensor.
pub struct Buffer<T>(pub T);

impl<T: HostTensor> Buffer<T> {
    pub fn new(tensor: T) -> Self {
        Self(tensor.into_row_major())
    }

    pub fn zeros(spec: &Spec) -> Self {
        let len = spec.shape.num_elements();
        let bytes = match spec.dtype.size() {
            2 => Bytes::from_elems(cpu::zeros(0u16, len)),
            4 => Bytes::from_elems(cpu::zeros(0u32, len)),
            _ => Bytes::from_elems(cpu::zeros(0u64, len)),
        };
        Self(T::wrap(TensorData::from_bytes(bytes, spec.shape.clone(), spec.dtype)))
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

    pub fn sorted<'a>(order: &'a Self, offsets: &'a Self) -> cpu::Sorted<'a> {
        cpu::Sorted { order: order.positions(), offsets: offsets.positions() }
    }

    pub fn adjacency([order, offsets, peers]: &[Self; 3]) -> cpu::Adjacency<'_> {
        cpu::Adjacency { sorted: Self::sorted(order, offsets), peers: peers.positions() }
    }
}

pub fn kernel_dtype(dtype: DType) -> cpu::Dtype {
    match dtype {
        DType::F16 => cpu::Dtype::F16,
        DType::BF16 => cpu::Dtype::Bf16,
        DType::F32 => cpu::Dtype::F32,
        DType::F64 => cpu::Dtype::F64,
        DType::I8 => cpu::Dtype::I8,
        DType::I16 => cpu::Dtype::I16,
        DType::I32 => cpu::Dtype::I32,
        DType::I64 => cpu::Dtype::I64,
        DType::U8 => cpu::Dtype::U8,
        DType::U16 => cpu::Dtype::U16,
        DType::U32 => cpu::Dtype::U32,
        DType::U64 => cpu::Dtype::U64,
        other => panic!("the CPU kernels take no {other:?}"),
    }
}

pub fn from_positions<T: HostTensor>(positions: Vec<u32>) -> T {
    let len = positions.len();
    T::wrap(TensorData::from_bytes(Bytes::from_elems(positions), [len], DType::I32))
}

pub fn or_minus_one(position: Option<usize>) -> u32 {
    position.map_or(u32::MAX, |position| position as u32)
}

/// Fills a new output.
pub fn fresh<T: HostTensor>(spec: &Spec, kernel: impl FnOnce(cpu::ValuesMut)) -> Vec<T> {
    let mut out = Buffer::zeros(spec);
    kernel(out.write());
    vec![out.0]
}

/// Makes an output that the kernel clears as it goes.
pub fn blank<T: HostTensor>(spec: &Spec, kernel: impl FnOnce(cpu::Room)) -> T {
    let len = spec.shape.num_elements();
    let bytes = match spec.dtype.size() {
        2 => Bytes::from_elems(cpu::filled::<u16>(len, kernel)),
        4 => Bytes::from_elems(cpu::filled::<u32>(len, kernel)),
        _ => Bytes::from_elems(cpu::filled::<u64>(len, kernel)),
    };
    T::wrap(TensorData::from_bytes(bytes, spec.shape.clone(), spec.dtype))
}

/// Fills an output, which starts as `base` if there is one, and its notes if `outputs` has them.
pub fn with_notes<T: HostTensor>(
    outputs: &[Spec],
    base: Option<Buffer<T>>,
    kernel: impl FnOnce(cpu::Room, cpu::Room),
) -> Vec<T> {
    let mut notes = None;
    let fill = |out: cpu::Room| match outputs.get(1) {
        Some(spec) => notes = Some(blank(spec, |notes| kernel(out, notes))),
        None => kernel(out, cpu::Room::none()),
    };
    let out = match base {
        Some(mut base) => {
            fill(base.write().bytes.into());
            base.0
        }
        None => blank(&outputs[0], fill),
    };
    [out].into_iter().chain(notes).collect()
}
