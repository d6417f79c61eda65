//! Reads tensors back from their devices.

use burn::tensor::kind::Basic;
use burn::tensor::{Tensor, TensorData};
use burn_std::Reader;

use crate::{Error, Result};

/// A GPU's bytes are copied at their first use, where a fault would be a panic. This uses them at once.
pub fn read<const D: usize, K: Basic>(operation: &'static str, tensor: Tensor<D, K>) -> Result<TensorData> {
    let data = tensor.try_into_data().map_err(|cause| Error::Execution { operation, cause: cause.to_string() })?;
    copied(operation, data)
}

fn copied(operation: &'static str, data: TensorData) -> Result<TensorData> {
    data.bytes().read(Reader::new()).map_err(|cause| Error::Execution { operation, cause: cause.to_string() })?;
    Ok(data)
}

#[cfg(test)]
mod tests {
    use burn::tensor::{Bytes, DType};

    use super::*;

    /// The bytes of a file are as lazy as a GPU's.
    #[test]
    fn a_fault_of_lazy_bytes_is_an_error() {
        let data = TensorData::from_bytes(Bytes::from_file("no such file", 4, 0), [1], DType::F32);
        assert!(matches!(copied("reading", data), Err(Error::Execution { operation: "reading", .. })));
    }
}
