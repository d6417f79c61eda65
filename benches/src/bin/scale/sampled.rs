//! GraphSAGE, 64 wide, on samples of a uniform random graph.

use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, ensure};
use burn::module::Module;
use burn::optim::GradientsParams;
use burn::tensor::Device;
use burn_scatter::optim::AdamConfig;
use burn_scatter_benches::workloads::{sage_layer, sage_loss};
use burn_scatter_gnn::{SageConv, SageConvConfig, SampledBatch, infer_layer};
use burn_scatter_sample::{Graph, Loader, Sampler, Table};

use crate::memory::Baseline;
use crate::random::Draws;

const FEATURES: usize = 100;
const CLASSES: usize = 47;
const STEPS: usize = 30;

pub fn measure(scale: usize) -> Result<()> {
    let (nodes, edges, device) = (240_000 * scale, 6_200_000 * scale, Device::flex().autodiff());
    let [senders, receivers] =
        [0, 1].map(|seed| Vec::from_iter(Draws { seed, bound: nodes }.first(edges).map(|node| node as u32)));
    let graph = Arc::new(Graph::new(senders, &receivers, nodes)?);
    drop(receivers);
    let values = Draws { seed: 2, bound: 1000 }.first(nodes * FEATURES).map(|value| value as f32 / 500.0 - 1.0);
    let (features, baseline) = (Arc::new(Table::dense(values.collect(), FEATURES)?), Baseline::now());

    let mut layers = Vec::new();
    for fanouts in [&[10, 10][..], &[15, 10, 5]] {
        let loader =
            Loader::nodes(Sampler::new(graph.clone(), fanouts), features.clone(), (0..nodes as u32).collect())?;
        layers = train(&loader.shuffled(), fanouts, &device)?.valid();
    }
    let (start, mut rows) = (Instant::now(), features.clone());
    for at in 0..layers.len() {
        let sweep = Loader::sweep(Sampler::new(graph.clone(), &[Sampler::ALL]), rows, 80_000)?;
        rows = infer_layer(&sweep, &device, |batch| sage_layer(&layers, at, batch.features, &batch.blocks[0], 0.0))?
            .into();
    }
    ensure!((rows.rows(), rows.width()) == (nodes, CLASSES), "inference gave {} rows", rows.rows());
    println!("  inference for all nodes: {:.1?}", start.elapsed());
    baseline.print_peak(4 * nodes * CLASSES);
    Ok(())
}

fn train(loader: &Loader, fanouts: &[usize], device: &Device) -> Result<Vec<SageConv>> {
    let widths = [vec![FEATURES], vec![64; fanouts.len() - 1], vec![CLASSES]].concat();
    let mut layers: Vec<_> =
        widths.array_windows().map(|&[from, to]| SageConvConfig::new(from, to).init(device)).collect();
    let (start, mut optimizer, mut sizes) = (Instant::now(), AdamConfig::new().init()?, [0, 0]);
    for batch in loader.epoch(0).take(STEPS) {
        sizes = [batch.sample.nodes().len(), batch.sample.edges().len()];
        let classes: Vec<_> = batch.items.iter().map(|&node| node as i32 % CLASSES as i32).collect();
        let loss = sage_loss(&layers, SampledBatch::new(batch, device)?, &classes, 0.5)?;
        let gradients = GradientsParams::from_grads(loss.backward(), &layers);
        layers = optimizer.step(0.01, layers, gradients);
        ensure!(loss.try_into_scalar::<f32>()?.is_finite(), "the loss is not finite");
    }
    let (step, [nodes, edges]) = (start.elapsed() / STEPS as u32, sizes);
    println!("  fan-outs {fanouts:?}: {step:.1?} a step, with {nodes} nodes and {edges} edges in a batch");
    Ok(layers)
}
