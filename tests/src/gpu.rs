//! Opens GPUs.

use std::sync::{LazyLock, OnceLock};

use anyhow::{Result, anyhow, bail, ensure};
use burn::backend::DispatchDevice;
use burn::tensor::Device;
use burn::tensor::wgpu::{WgpuOptions, WgpuSetup, wgpu};
use clap::ValueEnum;
use cubecl::future::block_on;

/// Names the [`Api`] of the parity tests' GPU.
const CHOICE: &str = "BURN_SCATTER_GPU";

/// A way to reach a GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Api {
    /// The default adapter.
    Wgpu,
    /// The same, under the limits that WebGPU guarantees.
    WebgpuLimits,
    /// The default Vulkan adapter, through SPIR-V. It needs the feature `vulkan`.
    Vulkan,
    /// The first CUDA device. It needs the feature `cuda`.
    Cuda,
}

/// A device, and the name of its adapter if it has one.
type Opened = (Device, Option<String>);

impl Api {
    /// The one that the parity tests use.
    pub fn chosen() -> Self {
        static CHOSEN: LazyLock<Api> = LazyLock::new(|| match std::env::var(CHOICE) {
            Ok(name) => Api::from_str(&name, true).unwrap_or_else(|error| panic!("{CHOICE}: {error}")),
            Err(_) => Api::Wgpu,
        });
        *CHOSEN
    }

    /// The same GPU with its own limits.
    pub fn unlimited(self) -> Self {
        if self == Self::WebgpuLimits { Self::Wgpu } else { self }
    }

    /// The device, which is opened once.
    pub fn device(self) -> Result<Device> {
        Ok(self.opened()?.0)
    }

    /// The adapter, the runtime and its compiler, and the limits that the kernels depend on.
    pub fn describe(self) -> Result<String> {
        let (device, adapter) = self.opened()?;
        let adapter = adapter.map(|adapter| format!("adapter: {adapter}\n")).unwrap_or_default();
        Ok(format!("{adapter}runtime: {}", describe(&device)?))
    }

    fn opened(self) -> Result<Opened> {
        static OPENED: [OnceLock<Result<Opened>>; 4] = [const { OnceLock::new() }; 4];
        OPENED[self as usize].get_or_init(|| self.open()).as_ref().cloned().map_err(|error| anyhow!("{error:#}"))
    }

    fn open(self) -> Result<Opened> {
        let adapter = |options: WgpuOptions| {
            let (device, setup) = options.init_with_setup().map_err(|cause| anyhow!("no usable adapter: {cause}"))?;
            let wgpu::AdapterInfo { name, device_type, driver, driver_info, .. } = setup.adapter.get_info();
            Ok((device, Some(format!("{name} ({device_type:?}), {driver} {driver_info}"))))
        };
        match self {
            Self::Wgpu => adapter(Device::wgpu_options()),
            Self::WebgpuLimits => Ok((limited(wgpu::Limits::default())?, None)),
            #[cfg(feature = "vulkan")]
            Self::Vulkan => adapter(Device::wgpu_options().graphics_api(burn::tensor::wgpu::WgpuBackend::Vulkan)),
            #[cfg(feature = "cuda")]
            Self::Cuda => Ok((Device::cuda(0), None)),
            #[allow(unreachable_patterns)]
            _ => bail!("this program was built without the feature for {self:?}"),
        }
    }
}

/// The default adapter, as if it had no more than these limits.
pub fn limited(limits: wgpu::Limits) -> Result<Device> {
    // That feature compiles to SPIR-V, for extensions that only CubeCL's own devices are given.
    ensure!(!cfg!(feature = "vulkan"), "limits can be lowered only in a build without the feature `vulkan`");
    let instance = wgpu::Instance::default();
    let adapter = block_on(instance.request_adapter(&wgpu::RequestAdapterOptions::default()))?;
    let unwanted = wgpu::Features::MAPPABLE_PRIMARY_BUFFERS | wgpu::Features::all_experimental_mask();
    let required_features = adapter.features() - unwanted;
    let descriptor = wgpu::DeviceDescriptor { required_features, required_limits: limits, ..Default::default() };
    let (device, queue) = block_on(adapter.request_device(&descriptor))?;
    let backend = adapter.get_info().backend;
    Ok(Device::wgpu_options().setup(WgpuSetup { instance, adapter, device, queue, backend }).init()?)
}

/// The runtime and its compiler, and the limits that the kernels depend on.
pub fn describe(device: &Device) -> Result<String> {
    let DispatchDevice::Cube(device) = device.as_dispatch() else { bail!("{device:?} is no GPU") };
    let client = device.client();
    let (bindings, bytes) = (client.properties().hardware.max_bindings, client.properties().memory.max_page_size);
    Ok(format!("{}, {bindings} buffers in a kernel, {} MiB in a buffer", client.name(), bytes >> 20))
}
