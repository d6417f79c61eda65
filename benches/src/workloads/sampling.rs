//! Neighbour sampling. A call is an epoch, so that no batch is prepared while the clock stands.

use std::rc::Rc;

use anyhow::{Context, Result};
use burn::optim::GradientsParams;
use burn::tensor::{Int, Tensor};
use burn_scatter::dense::{Epilogue, activate};
use burn_scatter::optim::AdamConfig;
use burn_scatter::sparse_cross_entropy;
use burn_scatter_gnn::{Features, SageConv, SageConvConfig, SampledBatch, SampledBlock};
use burn_scatter_sample::{EdgeSet, Graph, Loader, NodeSet, Sampler, Table, TypedBatch};
use burn_scatter_train::internal::Start;

use super::training::training;
use crate::Library::Ours;
use crate::form::Step;
use crate::{Form, Inputs};

/// Samples and gathers. No two libraries draw alike, so it gives the mean numbers of nodes and edges in a batch.
pub fn sample_batch(inputs: Inputs) -> Result<Vec<Form>> {
    let loader = loader(&inputs, &fanouts(&inputs)?, inputs.list("train")?)?;
    Ok(vec![epochs(inputs, loader, |batch| [batch.features.rows(), batch.sample.edges().len()])])
}

/// The same for three kinds of node and four of edge, where each seed sees only the edges before its time.
pub fn typed_batch(inputs: Inputs) -> Result<Vec<Form>> {
    let nodes = |kind: &str| {
        let rows = inputs.rows::<f32>(kind)?;
        anyhow::Ok(NodeSet::new(kind, rows.len()).with_features(Table::dense(rows.concat(), rows[0].len())?)?)
    };
    let (nodes, mut edges) = (vec![nodes("user")?, nodes("item")?, nodes("store")?], Vec::new());
    for (name, targets) in [("buys", &nodes[1]), ("reviews", &nodes[2])] {
        let [senders, receivers] = ["senders", "receivers"].map(|end| inputs.list(&format!("{name}_{end}")));
        let set = EdgeSet::new(name, (&nodes[0], senders?), (targets, &receivers?))?;
        let set = set.with_times(&inputs.list(&format!("{name}_times"))?)?;
        edges.extend([set.reversed(format!("rev_{name}")), set]);
    }
    let sampler = Sampler::new(Graph::from_sets(nodes, edges)?, &fanouts(&inputs)?);
    let loader = Loader::nodes_of(sampler, "user", inputs.list("train")?)?.with_times(&inputs.list("train_times")?)?;
    let loader = loader.with_batch_size(inputs.size("batch")?)?;
    Ok(vec![epochs(inputs, loader, |batch| {
        let edges = batch.sample.layers().next().into_iter().flatten().map(|block| block.edges.len());
        [batch.features.iter().map(Table::rows).sum(), edges.sum()]
    })])
}

/// Each call takes an epoch, and gives the mean `size` of its batches.
fn epochs<B: From<TypedBatch> + Send + 'static>(inputs: Inputs, loader: Loader<B>, size: fn(B) -> [usize; 2]) -> Form {
    let (loader, mut epoch) = (loader.shuffled(), 0);
    Form::new(Ours, "Loader::epoch", move || {
        epoch += 1;
        let sums = loader.epoch(epoch).map(size).fold([0, 0], |sum, size| [sum[0] + size[0], sum[1] + size[1]]);
        let means = sums.map(|sum| sum as f32 / loader.num_batches() as f32);
        Ok(vec![Box::new(Tensor::<1>::from_data(means, &inputs.device))])
    })
}

/// Trains GraphSAGE for an epoch. The losses that are compared are those of a few seeds with all of their neighbours.
pub fn sage_sampled(inputs: Inputs) -> Result<Vec<Form>> {
    let (fanouts, rate, device) = (fanouts(&inputs)?, inputs.number("rate")?, inputs.device.clone().autodiff());
    let timed = loader(&inputs, &fanouts, inputs.list("train")?)?.shuffled();
    let checked = loader(&inputs, &vec![Sampler::ALL; fanouts.len()], inputs.list("checked")?)?;
    let (sizes, labels) = (inputs.rows::<u32>("layers")?, Rc::new(inputs.list::<i32>("labels")?));
    let start = move |dropout: f64| -> Result<Step> {
        let (loader, labels, device) =
            (if dropout > 0.0 { &timed } else { &checked }.clone(), labels.clone(), device.clone());
        let layers = sizes.iter().map(|sizes| SageConvConfig::new(sizes[0] as usize, sizes[1] as usize).init(&device));
        let mut model = Some(Start::Formula.fill(layers.collect::<Vec<_>>(), &device));
        let (mut optimizer, mut epoch) = (AdamConfig::new().init()?, 0);
        Ok(Box::new(move || {
            epoch += 1;
            loader.epoch(epoch).try_fold(0.0, |_, batch| {
                let layers = model.take().context("an earlier step failed")?;
                let seeds = &batch.sample.nodes()[..batch.items.len()];
                let classes: Vec<_> = seeds.iter().map(|&node| labels[node as usize]).collect();
                let loss = sage_loss(&layers, SampledBatch::new(batch, &device)?, &classes, dropout)?;
                let gradients = GradientsParams::from_grads(loss.backward(), &layers);
                model = Some(optimizer.step(rate, layers, gradients));
                Ok(loss.try_into_scalar()?)
            })
        }))
    };
    Ok(vec![training(Ours, "Loader::epoch and SampledBatch", &inputs, inputs.number("dropout")?, start)?])
}

/// The loss of GraphSAGE on a batch whose seeds have these classes.
pub fn sage_loss(layers: &[SageConv], batch: SampledBatch, classes: &[i32], dropout: f64) -> Result<Tensor<1>> {
    let mut rows = sage_layer(layers, 0, batch.features, &batch.blocks[0], dropout)?;
    for at in 1..layers.len() {
        rows = sage_layer(layers, at, rows.into(), &batch.blocks[at], dropout)?;
    }
    let classes = Tensor::<1, Int>::from_data(classes, &rows.device());
    Ok(sparse_cross_entropy(rows, classes)?)
}

/// One of its layers, with the ReLU and the dropout after all but the last.
pub fn sage_layer(
    layers: &[SageConv],
    at: usize,
    senders: Features,
    block: &SampledBlock,
    dropout: f64,
) -> burn_scatter::Result<Tensor<2>> {
    let own = senders.first_rows(block.num_receivers)?;
    let rows = layers[at].forward_bipartite(senders, own, &block.graph);
    if at + 1 < layers.len() { activate(rows, Epilogue::RELU.with_dropout(dropout)) } else { Ok(rows) }
}

fn fanouts(inputs: &Inputs) -> Result<Vec<usize>> {
    Ok(inputs.list::<u32>("fanouts")?.into_iter().map(|fanout| fanout as usize).collect())
}

fn loader(inputs: &Inputs, fanouts: &[usize], seeds: Vec<u32>) -> Result<Loader> {
    let (nodes, values) = (inputs.size("nodes")?, inputs.list::<f32>("x")?);
    let graph = Graph::new(inputs.list("senders")?, &inputs.list("receivers")?, nodes)?;
    let width = values.len() / nodes;
    Ok(Loader::nodes(Sampler::new(graph, fanouts), Table::dense(values, width)?, seeds)?
        .with_batch_size(inputs.size("batch")?)?)
}
