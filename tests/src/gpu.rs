//! Opens GPUs.

use anyhow::{Result, bail};
use burn::backend::DispatchDevice;
use burn::tensor::Device;
use burn::tensor::wgpu::{WgpuSetup, wgpu};
use cubecl::future::block_on;

/// The default adapter, as if it had no more than these limits.
pub fn limited(limits: wgpu::Limits) -> Result<Device> {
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
