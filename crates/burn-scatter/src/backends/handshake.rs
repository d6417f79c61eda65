//! Asks each remote server, once, whether it speaks this build's encoding of the primitives.

use std::sync::{Mutex, PoisonError};

use burn::backend::{Dispatch, DispatchDevice};
use burn::tensor::{DType, Device, Int, Tensor};

use crate::primitives::{Greeting, PRIMITIVES, VERSION};
use crate::{Error, Result};

/// `device` has no autodiff.
pub fn check_server(operation: &'static str, device: &Device) -> Result<()> {
    static AGREED: Mutex<Vec<Device>> = Mutex::new(Vec::new());
    let agreed = || AGREED.lock().unwrap_or_else(PoisonError::into_inner);
    if !matches!(device.as_dispatch(), DispatchDevice::Remote(_)) || agreed().contains(device) {
        return Ok(());
    }
    let failure = |cause| Error::Execution { operation, cause };
    // First, so that an earlier failure is not blamed on the greeting.
    device.sync().map_err(|cause| failure(cause.to_string()))?;
    let zero = Tensor::<1, Int>::zeros([1], (device, DType::I32)).into_dispatch();
    let answer = Tensor::<1, Int>::from_dispatch(Greeting::<Dispatch> { zero }.run()).try_into_data();
    let answer = answer.map_err(|cause| failure(format!("{cause}; does the server call `register_remote_ops`?")))?;
    let answer = answer.iter::<i32>().next().unwrap_or(0);
    let (version, primitives) = (answer >> 16, answer & 0xffff);
    let difference = match (version == VERSION, primitives >= PRIMITIVES) {
        (true, true) => {
            agreed().push(device.clone());
            return Ok(());
        }
        (true, false) => format!("knows {primitives} of burn-scatter's primitives, and this program {PRIMITIVES}"),
        (false, _) => {
            format!("speaks version {version} of burn-scatter's encoding, and this program version {VERSION}")
        }
    };
    Err(failure(format!("the server {difference}; build both with one release of burn-scatter")))
}
