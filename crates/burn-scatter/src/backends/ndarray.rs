//! Lends NdArray's tensors to the CPU kernels.

use burn::backend::ndarray::NdArrayTensor;
use burn::backend::{Bytes, NdArray, TensorData};
use burn_scatter_cpu::zeros;

use super::buffer::HostTensor;
use super::{host, host_overrides, on_one_type};
use crate::arguments::Values;
use crate::primitives::{Composite, Kernels, Meta, Op, Shapes};

impl Kernels for NdArray {
    fn overrides(op: &Composite<Shapes>) -> bool {
        host_overrides::has_kernel(op)
    }

    fn launch(op: Op<Self>, outputs: &[Meta]) -> Vec<Values<Self>> {
        on_one_type(op, outputs, |op| host::launch(op, outputs))
    }
}

macro_rules! with_storage {
    ($tensor:expr, |$storage:ident| $body:expr) => {
        with_storage!($tensor, $storage, $body, F32 F64 I8 I16 I32 I64 U8 U16 U32 U64)
    };
    ($tensor:expr, $storage:ident, $body:expr, $($variant:ident)*) => {
        match $tensor {
            $(NdArrayTensor::$variant($storage) => $body,)*
            NdArrayTensor::Bool(_) => panic!("no kernel takes booleans"),
        }
    };
}

const ROW_MAJOR: &str = "the tensor is row-major";

impl HostTensor for NdArrayTensor {
    fn wrap(data: TensorData) -> Self {
        Self::from_data(data)
    }

    /// NdArray can write only to a `Vec`, so it does without the pool.
    fn allocate(meta: &Meta, _: bool) -> Self {
        let bytes = match meta.dtype.size() {
            4 => Bytes::from_elems(zeros(0u32, meta.len())),
            _ => Bytes::from_elems(zeros(0u64, meta.len())),
        };
        Self::from_data(TensorData::from_bytes(bytes, meta.shape.clone(), meta.dtype))
    }

    fn is_unique(&self) -> bool {
        with_storage!(self, |storage| storage.is_unique())
    }

    fn into_row_major(self) -> Self {
        with_storage!(self, |storage| match storage.view().is_standard_layout() {
            true => storage.into(),
            false => storage.view().as_standard_layout().into_owned().into_shared().into(),
        })
    }

    fn elements(&self) -> &[u8] {
        with_storage!(self, |storage| bytemuck::cast_slice(storage.view().to_slice().expect(ROW_MAJOR)))
    }

    fn elements_mut(&mut self) -> &mut [u8] {
        with_storage!(self, |storage| bytemuck::cast_slice_mut(storage.ensure_owned().as_slice_mut().expect(ROW_MAJOR)))
    }
}
