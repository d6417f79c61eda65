//! Lends Flex's tensors to the CPU kernels.

use std::ops::Range;

use burn::backend::flex::FlexTensor;
use burn::backend::{Flex, TensorData};
use burn::tensor::{DType, bf16, f16};
use burn_scatter_cpu::pool::Block;
use bytemuck::cast_slice_mut;

use super::buffer::HostTensor;
use super::{host, host_overrides, on_one_type, pooled};
use crate::arguments::Values;
use crate::primitives::{Composite, Kernels, Meta, Op, Shapes};

impl Kernels for Flex {
    fn overrides(op: &Composite<Shapes>) -> bool {
        host_overrides::has_kernel(op)
    }

    fn launch(op: Op<Self>, outputs: &[Meta]) -> Vec<Values<Self>> {
        on_one_type(op, outputs, |op| host::launch(op, outputs))
    }
}

impl HostTensor for FlexTensor {
    fn wrap(data: TensorData) -> Self {
        Self::from_data(data)
    }

    fn allocate(meta: &Meta, needs_zeros: bool) -> Self {
        let len = meta.len() * meta.dtype.size();
        let block = if needs_zeros { Block::zeroed(len) } else { Block::stale(len) };
        Self::from_data(TensorData::from_bytes(pooled::into_bytes(block), meta.shape.clone(), meta.dtype))
    }

    fn is_unique(&self) -> bool {
        self.is_unique()
    }

    fn into_row_major(self) -> Self {
        if self.is_contiguous() { self } else { self.to_contiguous() }
    }

    fn elements(&self) -> &[u8] {
        &self.bytes()[byte_range(self)]
    }

    fn elements_mut(&mut self) -> &mut [u8] {
        if !self.is_unique() {
            // Writing copies a shared buffer whole, even for a small slice of it.
            *self = self.to_contiguous();
        }
        let range = byte_range(self);
        let buffer: &mut [u8] = match self.dtype() {
            DType::F16 => cast_slice_mut(self.storage_mut::<f16>()),
            DType::BF16 => cast_slice_mut(self.storage_mut::<bf16>()),
            DType::F32 => cast_slice_mut(self.storage_mut::<f32>()),
            DType::F64 => cast_slice_mut(self.storage_mut::<f64>()),
            DType::I32 => cast_slice_mut(self.storage_mut::<i32>()),
            DType::I64 => cast_slice_mut(self.storage_mut::<i64>()),
            other => panic!("no kernel writes {other:?}"),
        };
        &mut buffer[range]
    }
}

fn byte_range(tensor: &FlexTensor) -> Range<usize> {
    let (start, end) = tensor.layout().contiguous_offsets().expect("the tensor is row-major");
    let size = tensor.dtype().size();
    start * size..end * size
}
