//! Batchers for Burn's data loaders. An item is a pair, whose second part, such as a label, is passed on.

use std::marker::PhantomData;

use burn::data::dataloader::batcher::Batcher;
use burn::tensor::Device;
use burn_scatter::Edges;
use burn_scatter_sample::{Graph, Loader};

use crate::arguments::or_panic;
use crate::{FromBlock, GraphBatch, SampledBatch};

/// Joins [`Graph`]s into a [`GraphBatch`]. It needs the cargo feature `dataset`.
///
/// Burn's batchers cannot return an error, so it panics where [`GraphBatch::from_host`] returns one.
#[derive(Clone, Copy, Debug)]
pub struct GraphBatcher;

impl<L> Batcher<(Graph, L), (GraphBatch, Vec<L>)> for GraphBatcher {
    fn batch(&self, items: Vec<(Graph, L)>, device: &Device) -> (GraphBatch, Vec<L>) {
        let batch = or_panic(GraphBatch::from_host(items.iter().map(|(graph, _)| graph), device));
        (batch, items.into_iter().map(|(_, label)| label).collect())
    }
}

/// Builds a [`SampledBatch`] from positions in a [`Loader`]'s list of items. It needs the cargo feature `dataset`.
///
/// Burn's loader chooses the batches and their order. The sampled neighbours depend on a batch's items, so they differ
/// between epochs only if Burn's loader shuffles. A position out of range causes a panic.
#[derive(Clone, Debug)]
pub struct SampleBatcher<G = Edges> {
    loader: Loader,
    graphs: PhantomData<fn() -> G>,
}

impl<G> SampleBatcher<G> {
    /// Creates a batcher for the items of `loader`.
    pub fn new(loader: Loader) -> Self {
        Self { loader, graphs: PhantomData }
    }
}

impl<G: FromBlock, L> Batcher<(u32, L), (SampledBatch<G>, Vec<L>)> for SampleBatcher<G> {
    fn batch(&self, items: Vec<(u32, L)>, device: &Device) -> (SampledBatch<G>, Vec<L>) {
        let (items, labels) = items.into_iter().unzip();
        let batch = self.loader.batch_of(items).unwrap_or_else(|error| panic!("{error}"));
        (or_panic(SampledBatch::new(batch, device)), labels)
    }
}
