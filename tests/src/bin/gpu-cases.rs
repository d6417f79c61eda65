//! Runs case files on a GPU.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use burn::tensor::Device;
use burn::tensor::wgpu::wgpu;
use burn_scatter_tests::{Tally, Variants, gpu, run_case};
use clap::Parser;

/// Runs conformance cases, and counts each case once for each of its dtypes. Without files it only opens the device.
#[derive(Parser)]
struct Arguments {
    #[arg(long, value_enum)]
    backend: Backend,
    /// Case files, in JSON Lines.
    files: Vec<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Backend {
    /// The default adapter.
    Wgpu,
    /// The same, under the limits that WebGPU guarantees.
    WebgpuLimits,
    /// The default Vulkan adapter, through SPIR-V.
    #[cfg(feature = "vulkan")]
    Vulkan,
    /// The first CUDA device.
    #[cfg(feature = "cuda")]
    Cuda,
}

fn open(backend: Backend) -> Result<Device> {
    let adapter = |options: burn::tensor::wgpu::WgpuOptions| {
        let (device, setup) = options.init_with_setup()?;
        let wgpu::AdapterInfo { name, device_type, driver, driver_info, .. } = setup.adapter.get_info();
        println!("adapter: {name} ({device_type:?}), {driver} {driver_info}");
        Ok(device)
    };
    match backend {
        Backend::Wgpu => adapter(Device::wgpu_options()),
        Backend::WebgpuLimits => gpu::limited(wgpu::Limits::default()),
        #[cfg(feature = "vulkan")]
        Backend::Vulkan => adapter(Device::wgpu_options().graphics_api(burn::tensor::wgpu::WgpuBackend::Vulkan)),
        #[cfg(feature = "cuda")]
        Backend::Cuda => Ok(Device::cuda(0)),
    }
}

fn main() -> Result<ExitCode> {
    let Arguments { backend, files } = Arguments::parse();
    let device = open(backend)?;
    println!("runtime: {}", gpu::describe(&device)?);
    if files.is_empty() {
        return Ok(ExitCode::SUCCESS);
    }
    Ok(Tally::of(&files, |case, dtype| run_case(case, dtype, Variants::All, &device))?.finish())
}
