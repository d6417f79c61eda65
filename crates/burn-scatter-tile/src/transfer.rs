//! Moves elements between the host and the tiles.

use burn::backend::{Bytes, DType, TensorData};
use burn_ir::TensorIr;
use burn_scatter::internal::backend::kernel_dtype;
use burn_scatter_machine::{Dtype, Machine, Tensor};

use crate::{Error, Result, names};

pub fn stored_dtype(dtype: DType) -> Result<Dtype> {
    Ok(match dtype {
        DType::QFloat(_) => return Err(Error::Execution("the tiles do not support quantized tensors".to_owned())),
        DType::Bool(_) if dtype.size() == 1 => Dtype::U8,
        DType::Bool(_) => Dtype::U32,
        DType::Flex32 => Dtype::F32,
        _ => kernel_dtype(dtype),
    })
}

/// A tensor with the default mapping.
pub fn upload(machine: &Machine, data: TensorData, shape: &[usize], dtype: DType) -> Result<Tensor> {
    let mut tensor = machine.zeros(names::FROM_DATA, shape, stored_dtype(dtype)?, None)?;
    write(&mut tensor, data, dtype)?;
    machine.start(names::FROM_DATA, &[&tensor]).transfer(&tensor);
    Ok(tensor)
}

pub fn download(machine: &Machine, tensor: &Tensor, described: &TensorIr) -> Result<TensorData> {
    machine.start(names::INTO_DATA, &[tensor]).transfer(tensor);
    let unknown = || Error::Execution(format!("cannot read {tensor:?}: in planning mode it has only a shape"));
    tensor.has_values().then(|| read(tensor, described)).ok_or_else(unknown)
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
