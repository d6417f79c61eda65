//! Decides where an operation runs: on its inputs' device, or on Flex if that has no kernels.

use std::cell::Cell;
use std::sync::Once;

use burn::backend::DispatchDevice;
use burn::tensor::kind::Basic;
use burn::tensor::{Device, Tensor};

use crate::Result;

thread_local! {
    static FORCED: Cell<bool> = const { Cell::new(false) };
    static CALLS: Cell<usize> = const { Cell::new(0) };
}

/// Makes this thread treat every device as one without kernels.
pub fn force_portable(forced: bool) {
    FORCED.set(forced);
}

/// How many tensors this thread has sent down the portable path.
pub fn portable_calls() -> usize {
    CALLS.get()
}

/// The device that the caller sees, and the one that computes for it. Neither has autodiff.
#[derive(Clone, Debug)]
pub struct Site {
    pub home: Device,
    pub worker: Device,
}

impl Site {
    pub fn new(operation: &'static str, device: &Device) -> Result<Self> {
        let home = device.clone().without_autodiff();
        if has_kernels(home.as_dispatch()) && !FORCED.get() {
            #[cfg(feature = "remote")]
            super::handshake::check_server(operation, &home)?;
            return Ok(Self { worker: home.clone(), home });
        }
        // Moving a tensor panics if its device cannot be read, as one that only records cannot.
        super::read(operation, Tensor::<1>::zeros([1], &home))?;
        static WARNING: Once = Once::new();
        WARNING.call_once(|| {
            log::warn!(
                "burn-scatter has no kernels for {home:?}, so its operations copy their tensors to \
                 the CPU and back; enable burn-scatter's cargo feature for this backend, if it has one"
            );
        });
        Ok(Self { home, worker: Device::flex() })
    }

    /// For steps that are Burn's own operations, which any device takes itself.
    pub fn home(device: &Device) -> Self {
        let home = device.clone().without_autodiff();
        Self { worker: home.clone(), home }
    }

    /// Whether primitives can be run on a device as it is.
    pub fn computes_at_home(device: &Device) -> bool {
        let home = device.clone().without_autodiff();
        has_kernels(home.as_dispatch()) && !FORCED.get() && Self::new("", &home).is_ok()
    }

    pub fn enter<const D: usize, K: Basic>(&self, tensor: Tensor<D, K>) -> Tensor<D, K> {
        if self.worker == self.home {
            return tensor;
        }
        CALLS.set(CALLS.get() + 1);
        tensor.to_device(&self.worker)
    }

    pub fn leave<const D: usize, K: Basic>(&self, tensor: Tensor<D, K>) -> Tensor<D, K> {
        if self.worker == self.home { tensor } else { tensor.to_device(&self.home) }
    }
}

/// Whether the device is one on which launches and read-backs are what small work costs.
pub fn is_gpu(device: &Device) -> bool {
    match device.clone().without_autodiff().as_dispatch() {
        #[cfg(feature = "_cube")]
        device @ DispatchDevice::Cube(_) => has_kernels(device) && !FORCED.get(),
        _ => false,
    }
}

fn has_kernels(device: &DispatchDevice) -> bool {
    match device {
        DispatchDevice::Flex(_) => true,
        #[cfg(feature = "ndarray")]
        DispatchDevice::NdArray(_) => true,
        // CubeCL's runtime for the CPU adds no bounds checks, on which the kernels rely.
        #[cfg(feature = "_cube")]
        DispatchDevice::Cube(device) => !matches!(device, burn_cubecl::CubeDevice::Cpu(_)),
        #[cfg(feature = "remote")]
        DispatchDevice::Remote(_) => true,
        _ => false,
    }
}

#[cfg(all(test, feature = "_cube"))]
#[test]
fn only_runtimes_with_bounds_checks_have_kernels() {
    use burn_cubecl::CubeDevice::{Cpu, Cuda};

    let devices = [Cuda(Default::default()), Cpu(Default::default())];
    assert_eq!(devices.map(|device| has_kernels(&DispatchDevice::Cube(device))), [true, false]);
}
