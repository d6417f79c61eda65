//! Searches and attention on wgpu. Each result is checked against that of Flex.

use std::time::Instant;

use anyhow::{Result, ensure};
use burn::tensor::{Device, Tensor, TensorData};
use burn_scatter::{Edges, Start, farthest_points};
use burn_scatter_benches::{Form, Library};
use burn_scatter_gnn::{GatGraph, Gatv2ConvConfig};
use burn_scatter_train::internal::Start::Formula;
use gnn::backend::Backend;

use crate::random::Draws;

const NEIGHBORS: usize = 16;
const CALLS: usize = 5;

/// The nearest points for each query.
pub fn knn([queries, points, width]: [usize; 3]) -> Result<()> {
    let name = format!("{NEIGHBORS} neighbours of {queries} queries among {points} points of {width} coordinates");
    measure(&name, 0.0, |device| {
        let (x, y) = (lattice(0, [queries, width], device), lattice(1, [points, width], device));
        Ok(Form::new(Library::Ours, "knn", move || {
            Ok(vec![Box::new(burn_scatter::knn(x.clone(), y.clone(), NEIGHBORS)?.index())])
        }))
    })
}

/// Farthest points in three dimensions.
pub fn farthest(picks: usize, points: usize) -> Result<()> {
    measure(&format!("{picks} of {points} points"), 0.0, |device| {
        let x = lattice(0, [points, 3], device);
        Ok(Form::new(Library::Ours, "farthest_points", move || {
            Ok(vec![Box::new(farthest_points(x.clone(), picks, Start::First)?)])
        }))
    })
}

/// The forward and backward pass of a GATv2 layer.
pub fn gatv2(nodes: usize, edges: usize) -> Result<()> {
    let (heads, width) = (4, 64);
    measure(&format!("{heads} heads of {width} along {edges} edges among {nodes} nodes"), 1e-3, |device| {
        let device = &device.clone().autodiff();
        let [senders, receivers] = [0, 1].map(|seed| Draws { seed, bound: nodes }.index(edges, device));
        let graph = GatGraph::as_given(&Edges::new(senders, receivers, nodes)?);
        let layer = Formula.fill(Gatv2ConvConfig::new(width, width).with_heads(heads).init(device), device);
        let x = lattice(2, [nodes, width], device) / 256.0;
        Ok(Form::train(Library::Ours, "Gatv2Conv", &x, move |x| Ok(layer.forward(x, &graph, None))))
    })
}

/// On this lattice the squared distances that decide a search are exact, so Flex ranks them alike.
fn lattice(seed: u64, [rows, width]: [usize; 2], device: &Device) -> Tensor<2> {
    let bound = if width > 3 { 1 << 8 } else { 1 << 11 };
    let values = Draws { seed, bound }.first(rows * width).map(|draw| draw as f32);
    Tensor::from_data(TensorData::new(values.collect(), [rows, width]), device)
}

/// Prints the median time. The first output may differ from Flex's by `tolerance` times its size.
fn measure(name: &str, tolerance: f32, form: impl Fn(&Device) -> Result<Form>) -> Result<()> {
    let (device, flex) = (Backend::Wgpu.device(None)?, Device::flex());
    let (mut ours, expected) = (form(&device)?, form(&flex)?.run(&flex)?[0].read()?);
    let is_close = |(found, expected): (f32, &f32)| (found - expected).abs() <= tolerance * (1.0 + expected.abs());
    ensure!(ours.run(&device)?[0].read()?.into_iter().zip(&expected).all(is_close), "Flex differs");
    let mut times = Vec::new();
    for _ in 0..CALLS {
        let start = Instant::now();
        ours.run(&device)?;
        times.push(start.elapsed());
    }
    times.sort();
    println!("  {name}: {:.2?}", times[CALLS / 2]);
    Ok(())
}
