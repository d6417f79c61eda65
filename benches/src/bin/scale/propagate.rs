//! `propagate` with its backward pass, on uniform edges.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use burn::tensor::{Device, Tensor, TensorData};
use burn_scatter::{Edges, Reduce};
use burn_scatter_benches::{Form, Library};

use crate::memory::Baseline;
use crate::random::Draws;

const EDGES: usize = 1_000_000;
const NODES: usize = 100_000;
const FEATURES: usize = 64;
const LATER_CALLS: usize = 5;

/// Prints the time and memory at `scale` times the edges and nodes of the benchmarks.
pub fn measure(reduce: Reduce, scale: usize) -> Result<()> {
    let (edge_count, nodes, device) = (scale * EDGES, scale * NODES, Device::flex().autodiff());
    let [senders, receivers] = [0, 1].map(|seed| Draws { seed, bound: nodes });
    let ends = (senders.index(edge_count, &device), receivers.index(edge_count, &device));
    let x = features(nodes, &device);
    let baseline = Baseline::now();

    let start = Instant::now();
    let edges = Edges::new(ends.0.clone(), ends.1.clone(), nodes)?;
    let preparing = start.elapsed();
    let mut form = Form::train(Library::Ours, "propagate", &x, move |x| Ok(edges.propagate(x, reduce)?));
    let mut times = Vec::new();
    for _ in 0..=LATER_CALLS {
        let start = Instant::now();
        let _outputs = form.run(&device)?;
        times.push(start.elapsed());
    }
    println!("  {edge_count} edges among {nodes} nodes, prepared in {preparing:.1?}");
    print_times(times, edge_count * FEATURES);
    baseline.print_peak(2 * nodes * FEATURES * size_of::<f32>());

    // Each term of a sum gets a gradient of 1, and so do the winners of each maximum together.
    let rows = if reduce == Reduce::Sum { edge_count } else { distinct(receivers, edge_count) };
    let total: f64 = form.run(&device)?[1].read()?.into_iter().map(f64::from).sum();
    let expected = rows * FEATURES;
    ensure!((total - expected as f64).abs() < 0.5, "the gradient adds up to {total}, expected {expected}");
    Ok(())
}

fn features(nodes: usize, device: &Device) -> Tensor<2> {
    let draws = Draws { seed: 2, bound: 1 << f32::MANTISSA_DIGITS };
    let values = draws.first(nodes * FEATURES).map(|draw| draw as f32 / draws.bound as f32).collect();
    Tensor::from_data(TensorData::new(values, [nodes, FEATURES]), device)
}

/// The first call stands apart, because it sorts the edges by sender.
fn print_times(mut times: Vec<Duration>, terms: usize) {
    let first = times.remove(0);
    times.sort();
    let median = times[times.len() / 2];
    let nanoseconds = median.as_secs_f64() * 1e9 / terms as f64;
    println!(
        "  forward and backward: {first:.1?} at first, then {median:.1?}, or {nanoseconds:.2} ns an edge and feature"
    );
}

fn distinct(draws: Draws, len: usize) -> usize {
    let mut is_drawn = vec![false; draws.bound];
    draws.first(len).for_each(|draw| is_drawn[draw] = true);
    is_drawn.into_iter().filter(|&is_drawn| is_drawn).count()
}
