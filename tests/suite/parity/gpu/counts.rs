//! Counts what the process asks of a GPU. One test at a time has the adapter.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use burn::tensor::Device;
use burn_scatter_tests::gpu::Api;
use cubecl::logging::{LaunchObservation, LaunchObserver};

#[derive(Debug)]
pub struct Counts {
    pub kernels: Vec<&'static str>,
    pub reads: usize,
    /// A launch uploads its scalars too, unless one of the last 512 had the same. So count work that has just been done.
    pub uploads: usize,
    /// Those of each launch.
    pub workgroups: Vec<usize>,
}

const NONE: Counts = Counts { kernels: Vec::new(), reads: 0, uploads: 0, workgroups: Vec::new() };

static COUNTS: Mutex<Counts> = Mutex::new(NONE);

/// wgpu logs each call, so Burn's own are counted too.
pub fn trace(record: &log::Record) {
    if !record.target().starts_with("wgpu_core::") {
        return;
    }
    let (line, mut counts) = (record.args().to_string(), COUNTS.lock().unwrap());
    counts.reads += usize::from(line.starts_with("Buffer::map_async"));
    counts.uploads += usize::from(line == "Queue::write_buffer");
    if let Some(grid) = line.strip_prefix("ComputePass::dispatch ") {
        counts.workgroups.push(serde_json::from_str::<Vec<usize>>(grid).unwrap().iter().product());
    }
}

struct Observer;

impl LaunchObserver for Observer {
    fn launched(&self, kernel: &'static str) {
        COUNTS.lock().unwrap().kernels.push(kernel);
    }
}

/// The adapter with its own limits. Under WebGPU's, packing the inputs takes more launches.
pub fn gpu() -> Result<Device> {
    Api::chosen().unlimited().device()
}

/// Counts from its start to its end.
pub struct Counter {
    _observation: LaunchObservation,
}

impl Counter {
    pub fn start() -> Result<Self> {
        gpu()?.sync()?;
        *COUNTS.lock().unwrap() = NONE;
        log::set_max_level(log::LevelFilter::Trace);
        Ok(Self { _observation: LaunchObservation::new(Arc::new(Observer)) })
    }

    pub fn end(self) -> Result<Counts> {
        gpu()?.sync()?;
        log::set_max_level(log::LevelFilter::Warn);
        Ok(std::mem::replace(&mut *COUNTS.lock().unwrap(), NONE))
    }
}

pub fn count<T>(work: impl FnOnce() -> Result<T>) -> Result<(T, Counts)> {
    let counter = Counter::start()?;
    let result = work();
    let counts = counter.end()?;
    Ok((result?, counts))
}

impl Counts {
    #[track_caller]
    pub fn assert_within(&self, launches: usize, reads: usize) {
        let kernels = &self.kernels;
        assert!(kernels.len() <= launches, "{} launches, and not {launches}: {kernels:#?}", kernels.len());
        assert_eq!(self.reads, reads, "read-backs");
    }
}

#[track_caller]
pub fn within<T>(launches: usize, reads: usize, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let (result, counts) = count(work)?;
    counts.assert_within(launches, reads);
    Ok(result)
}
