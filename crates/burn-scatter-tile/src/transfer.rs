//! Moves elements between the host and the tiles.

use burn::backend::{Bytes, DType, TensorData};
use burn_ir::TensorIr;
use burn_scatter::internal::backend::kernel_dtype;
use burn_scatter_machine::{Dtype, Machine, Tensor};

use crate::{Error, Result};

/// Memory on the tiles, with the default mapping.
pub fn reserve(machine: &Machine, name: &str, shape: &[usize], dtype: DType) -> Result<Tensor> {
    let stored = match dtype {
        DType::QFloat(_) => return Err(Error::Execution("the tiles take no quantized tensors".to_owned())),
        DType::Bool(_) if dtype.size() == 1 => Dtype::U8,
        DType::Bool(_) => Dtype::U32,
        DType::Flex32 => Dtype::F32,
        _ => kernel_dtype(dtype),
    };
    Ok(machine.zeros(name, shape, stored, None)?)
}

pub fn write(tensor: &mut Tensor, data: TensorData, dtype: DType) -> Result<()> {
    // Burn cannot convert the bytes of an empty tensor, which need not be aligned.
    if data.num_elements() == 0 {
        return Ok(tensor.write::<u8>(&[])?);
    }
    Ok(tensor.write(data.convert_dtype(dtype).as_bytes())?)
}

pub fn read(tensor: &Tensor, described: &TensorIr) -> TensorData {
    let bytes = match described.dtype.size() {
        1 => Bytes::from_elems(tensor.read::<u8>()),
        2 => Bytes::from_elems(tensor.read::<u16>()),
        4 => Bytes::from_elems(tensor.read::<u32>()),
        _ => Bytes::from_elems(tensor.read::<u64>()),
    };
    TensorData::from_bytes(bytes, described.shape.clone(), described.dtype)
}
