//! What a call costs on a GPU in launches and read-backs, which on small graphs are its time.

use anyhow::Result;
use burn::optim::GradientsParams;
use burn::tensor::{DType, Device, Tensor};
use burn_scatter::optim::AdamConfig;
use burn_scatter::prelude::*;
use burn_scatter_gnn::{GatConvConfig, GatGraph};
use burn_scatter_tests::Target;
use burn_scatter_tests::reference::Random;
use burn_scatter_train::internal::Start;

use super::counts::{count, gpu, within};
use crate::support::{floats, ids, read, uneven};
use crate::{Suite, tests};

const NODES: usize = 2_000;
const EDGES: usize = 20_000;

pub fn add(suite: &mut Suite) {
    tests!(
        suite,
        read_backs_are_seen,
        uploads_are_seen,
        propagate,
        one_call_scatter,
        softmax,
        attention,
        attention_within_segments,
        gat_layer,
        a_training_step_reads_nothing,
        knn_does_not_grow_with_the_cloud,
        few_queries_fill_a_device,
        the_top_k_stays_on_the_device,
        farthest_points_of_a_batch,
        farthest_points_of_a_large_cloud,
        padded_rows_are_not_copied,
        a_base_that_was_just_written_is_not_copied,
    );
}

fn edges(len: usize, device: &Device) -> Result<Edges> {
    let [senders, receivers] = [1, 2].map(|seed| ids(&Random::new(seed).slots(len, NODES, 50), device));
    Ok(Edges::new(senders, receivers, NODES)?)
}

fn rows(shape: [usize; 2], device: &Device) -> Tensor<2> {
    floats(uneven(&mut Random::new(3), shape[0] * shape[1]), shape, DType::F32, device)
}

fn read_backs_are_seen(_: Target, _: &Device) -> Result<()> {
    let x = rows([2, 2], &gpu()?);
    within(0, 1, || Ok(read(x))).map(drop)
}

fn uploads_are_seen(_: Target, _: &Device) -> Result<()> {
    let device = gpu()?;
    assert_eq!(count(|| Ok([[1, 1], [7, 3], [1_000, 301]].map(|shape| rows(shape, &device))))?.1.uploads, 3);
    Ok(())
}

fn propagate(_: Target, _: &Device) -> Result<()> {
    for (len, launches) in [(256, 1), (EDGES, 2)] {
        let (edges, x) = (edges(len, &gpu()?)?, rows([NODES, 8], &gpu()?));
        within(launches, 0, || Ok(edges.propagate(x, Reduce::Sum)?))?;
    }
    Ok(())
}

fn one_call_scatter(_: Target, _: &Device) -> Result<()> {
    for (len, slots, launches) in [(256, 64, 5), (300_000, 100_000, 10)] {
        let (index, x) = (ids(&Random::new(1).slots(len, slots, 0), &gpu()?), rows([len, 1], &gpu()?));
        within(launches, 1, || Ok(scatter_reduce(x, 0, index, slots, Reduce::Sum)?))?;
    }
    Ok(())
}

fn softmax(_: Target, _: &Device) -> Result<()> {
    let device = gpu()?.autodiff();
    let (edges, scores) = (edges(EDGES, &device)?, rows([EDGES, 4], &device).require_grad());
    let weights = within(2, 0, || Ok(edges.receivers().softmax(scores.clone(), 0)?))?;
    // One more fills the gradient that the pass starts from.
    within(2 + 1, 0, || Ok(weights.backward())).map(drop)
}

fn attention(_: Target, _: &Device) -> Result<()> {
    let device = gpu()?.autodiff();
    let edges = edges(EDGES, &device)?;
    edges.edge_lists();
    for width in [4, 200] {
        let [query, key, value] = [(); 3].map(|()| rows([NODES, width], &device).unsqueeze_dim::<3>(1).require_grad());
        let out = within(3, 0, || Ok(edges.attend(query, key, value, Attention::dot(0.1))?))?;
        // One more fills the gradient that the pass starts from.
        within(7 + 1, 0, || Ok(out.backward()))?;
    }
    Ok(())
}

fn attention_within_segments(_: Target, _: &Device) -> Result<()> {
    let device = gpu()?.autodiff();
    let segments = Segments::from_offsets(&[0, 3, 3, 40, 300], &device)?;
    let [query, key, value] = [(); 3].map(|()| rows([300, 32], &device).reshape([300, 2, 16]).detach().require_grad());
    let out = within(1, 0, || Ok(segments.attend(query, key, value)?))?;
    // One fills the output's gradient.
    within(1 + 4, 0, || Ok(out.backward())).map(drop)
}

fn gat_layer(_: Target, _: &Device) -> Result<()> {
    let device = gpu()?.autodiff();
    let (graph, x) = (GatGraph::new(&edges(EDGES, &device)?)?, rows([NODES, 16], &device).require_grad());
    let layer = Start::Formula.fill(GatConvConfig::new(16, 8).with_heads(4).init(&device), &device);
    let pass = || Ok(layer.forward(x.clone(), &graph).backward());
    // The first pass sorts the edges.
    pass()?;
    // One more fills the gradient that the backward pass starts from.
    within(21 + 1, 0, pass).map(drop)
}

fn a_training_step_reads_nothing(_: Target, _: &Device) -> Result<()> {
    let device = gpu()?.autodiff();
    let parts = [edges(EDGES, &device)?, Edges::from_offsets(&[0, 2, 3], &[0, 1, 0], 2, &device)?];
    let (x, labels) = (rows([NODES + 2, 16], &device), ids(&Random::new(4).slots(NODES + 2, 32, 0), &device));
    let layer = GatConvConfig::new(16, 8).with_heads(4).with_dropout(0.5).init(&device);
    let mut optimizer = AdamConfig::new().init()?;
    let stepped = within(usize::MAX, 0, || {
        let logits = layer.forward(x, &GatGraph::new(&Edges::concat(&parts)?)?);
        let gradients = GradientsParams::from_grads(sparse_cross_entropy(logits, labels)?.backward(), &layer);
        Ok(optimizer.step(0.01, layer.clone(), gradients))
    })?;
    assert_ne!(read(stepped.weight.val()), read(layer.weight.val()));
    Ok(())
}

/// Each set of points is checked, and the walk through the tree tells that it has ended.
fn knn_does_not_grow_with_the_cloud(_: Target, _: &Device) -> Result<()> {
    let (queries, points) = (rows([1_000, 3], &gpu()?), rows([100_000, 3], &gpu()?));
    within(40, 3, || Ok(knn(queries, points, 8)?)).map(drop)
}

/// Whole numbers, whose squared distances and products are exact.
pub fn lattice(seed: u64, shape: [usize; 2], device: &Device) -> Tensor<2> {
    floats(Random::new(seed).multiples(shape[0] * shape[1], 500, 1.0), shape, DType::F32, device)
}

fn few_queries_fill_a_device(_: Target, _: &Device) -> Result<()> {
    let inputs = |device: &Device| (lattice(1, [256, 12], device), lattice(2, [70_000, 12], device));
    let ((queries, points), on_flex) = (inputs(&gpu()?), inputs(&Device::flex()));
    let (found, counts) = count(|| Ok(knn(queries, points, 16)?.index()))?;
    // Each set of points is checked.
    counts.assert_within(6, 2);
    let search = counts.kernels.iter().position(|kernel| kernel.contains("measure_all")).expect("it is brute force");
    assert!(counts.workgroups[search] >= 256, "{counts:#?}");
    assert!(read(found) == read(knn(on_flex.0, on_flex.1, 16)?.index()));
    Ok(())
}

/// The one read-back is the two largest magnitudes.
fn the_top_k_stays_on_the_device(_: Target, _: &Device) -> Result<()> {
    let search = |device: &Device| -> Result<_> {
        let [from, to] =
            [(3, 20), (4, 70_000)].map(|(seed, count)| ids(&Random::new(seed).slots(90_000, count, 0), device));
        let known = Edges::bipartite(from, to, 20, 70_000)?;
        let (queries, items) = (lattice(1, [20, 12], device), lattice(2, [70_000, 12], device));
        count(|| Ok(top_k_by_inner_product(queries, items, 10, Some(&known))?))
    };
    let ((found, counts), (expected, _)) = (search(&gpu()?)?, search(&Device::flex())?);
    counts.assert_within(14, 1);
    assert!((read(found.index), read(found.scores)) == (read(expected.index), read(expected.scores)));
    Ok(())
}

fn farthest_points_of_a_large_cloud(_: Target, _: &Device) -> Result<()> {
    let sample = |points| Ok(farthest_points(points, 1_024, burn_scatter::Start::First)?);
    let points = lattice(1, [100_000, 3], &gpu()?);
    let (picks, counts) = count(|| sample(points))?;
    assert!(counts.kernels.len() <= 61 && counts.reads <= 6, "{counts:#?}");
    assert!(read(picks) == read(sample(lattice(1, [100_000, 3], &Device::flex()))?));
    Ok(())
}

fn farthest_points_of_a_batch(_: Target, _: &Device) -> Result<()> {
    let (points, batch) = (rows([4 * 1_024, 3], &gpu()?), Vec::from_iter((0..4 * 1_024).map(|row| row / 1_024)));
    within(2, 1, || Ok(farthest_points((points, batch), 512, burn_scatter::Start::First)?)).map(drop)
}

/// The first columns of a matrix lie as CUDA's padded rows do.
fn padded_rows_are_not_copied(_: Target, _: &Device) -> Result<()> {
    let device = gpu()?;
    let (edges, wide) = (edges(256, &device)?, rows([NODES, 72], &device));
    let padded = within(0, 0, || Ok(wide.narrow(1, 0, 8)))?;
    let dense = Tensor::<2>::from_data(padded.to_data(), &device);
    let calls: [&dyn Fn(Tensor<2>) -> burn_scatter::Result<Tensor<2>>; 5] = [
        &|x| edges.propagate(x, Reduce::Max),
        &|x| edges.senders().select(x, 0),
        &|x| edges.edge_dot::<2, 1>(x.clone(), x).map(Tensor::unsqueeze),
        &|x| Segments::from_offsets(&[0, 8], &device)?.softmax(x, 1),
        &|x| Segments::from_offsets(&[0, 3, 8], &device)?.reduce(x, 1, Reduce::Sum),
    ];
    for call in calls {
        assert_eq!(read(within(1, 0, || Ok(call(padded.clone())?))?), read(call(dense.clone())?));
    }
    Ok(())
}

fn a_base_that_was_just_written_is_not_copied(_: Target, _: &Device) -> Result<()> {
    let device = gpu()?;
    let (edges, base, x) = (edges(256, &device)?, rows([NODES, 8], &device), rows([256, 8], &device));
    let add = |base| edges.receivers().add(base, 0, x.clone(), 1.0);
    within(3, 0, || Ok(add(add(add(base)?)?)?)).map(drop)
}
