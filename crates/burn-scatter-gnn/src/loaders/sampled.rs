//! A sampled batch on a device, and inference layer by layer.

use burn::tensor::{Device, Tensor};
use burn_scatter::internal::Uploads;
use burn_scatter::{Edges, Error, Result, Segments};
use burn_scatter_sample::{Block, HostBatch, Loader, Table};

use super::graph;
use crate::arguments::Argument;
use crate::graphs::{Ends, Norm, Sibling, stage_picking};
use crate::{EdgeList, Features, GatGraph, GcnGraph};

/// The kinds of graph that layers take. With all neighbours, a layer gives a block's receivers what it gives them in
/// the whole graph. With fewer, its sums are that on average.
pub trait FromBlock: Sized {
    /// Moves a block to a device, which sorts nothing and is not read from. The `features` of its edges are there
    /// already.
    ///
    /// # Errors
    ///
    /// A size past the device's limits.
    fn from_block(block: &Block, features: Option<Tensor<2>>, device: &Device) -> Result<Self>;

    /// The same for all blocks of a batch, which this crate's graphs move to a GPU together.
    ///
    /// # Errors
    ///
    /// Those of [`from_block`](Self::from_block).
    fn from_blocks(blocks: &[Block], features: Vec<Option<Tensor<2>>>, device: &Device) -> Result<Vec<Self>> {
        blocks.iter().zip(features).map(|(block, features)| Self::from_block(block, features, device)).collect()
    }
}

/// For a graph that has its own `from_blocks`.
fn alone<G: FromBlock>(block: &Block, features: Option<Tensor<2>>, device: &Device) -> Result<G> {
    Ok(G::from_blocks(&[*block], vec![features], device)?.remove(0))
}

/// For every [`Conv`](crate::Conv). Each form of the edges goes to the device when a layer first needs it.
impl FromBlock for EdgeList {
    fn from_block(block: &Block, features: Option<Tensor<2>>, device: &Device) -> Result<Self> {
        alone(block, features, device)
    }

    fn from_blocks(blocks: &[Block], features: Vec<Option<Tensor<2>>>, device: &Device) -> Result<Vec<Self>> {
        let uploads = Uploads::new(device);
        let stage = |block: &Block| block.weights.map(|weights| uploads.floats(weights.into(), [weights.len()]));
        let lists =
            Sibling::all(blocks, device).into_iter().zip(Vec::from_iter(blocks.iter().map(stage))).zip(features);
        Ok(lists
            .map(|((block, weights), rows)| Self::from_parts(Ends::Block(block), weights.map(|it| it()), rows))
            .collect())
    }
}

/// They have the block's [sampling weights](Edges::with_sampling_weights).
impl FromBlock for Edges {
    fn from_block(block: &Block, features: Option<Tensor<2>>, device: &Device) -> Result<Self> {
        alone(block, features, device)
    }

    fn from_blocks(blocks: &[Block], _: Vec<Option<Tensor<2>>>, device: &Device) -> Result<Vec<Self>> {
        Sibling::all(blocks, device).iter().map(Sibling::drawn).collect()
    }
}

/// Within one set of nodes, each receiver gets a self-loop in place of any that it has.
impl FromBlock for GatGraph {
    fn from_block(block: &Block, features: Option<Tensor<2>>, device: &Device) -> Result<Self> {
        alone(block, features, device)
    }

    fn from_blocks(blocks: &[Block], _: Vec<Option<Tensor<2>>>, device: &Device) -> Result<Vec<Self>> {
        let graph = |block: &Sibling| match block.host().has_one_set {
            true => Self::of_block(block),
            false => Ok(Self::as_given(&block.drawn()?)),
        };
        Sibling::all(blocks, device).iter().map(graph).collect()
    }
}

/// It is normalised by the block's degrees, and scaled up by its sampling weights.
impl FromBlock for GcnGraph {
    fn from_block(block: &Block, features: Option<Tensor<2>>, device: &Device) -> Result<Self> {
        alone(block, features, device)
    }

    fn from_blocks(blocks: &[Block], _: Vec<Option<Tensor<2>>>, device: &Device) -> Result<Vec<Self>> {
        let norm = |block: &Sibling| if block.host().has_one_set { Norm::Looped } else { Norm::Bipartite };
        Sibling::all(blocks, device).iter().map(|block| Self::of_block(block, norm(block))).collect()
    }
}

/// A block's rows of the features of all edges that were drawn.
pub fn edge_rows(block: &Block, all: &Option<Tensor<2>>) -> Result<Option<Tensor<2>>> {
    all.clone().map(|all| Features::Dense(all).first_rows(block.edges.len())?.into_dense()).transpose()
}

/// A [`Loader`]'s batch on a device, for layers that take graphs of the kind `G`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SampledBatch<G = Edges> {
    /// Those of the first block's senders.
    pub features: Features,
    /// One for each layer, in order. A block's receivers are the senders of the next.
    pub blocks: Vec<SampledBlock<G>>,
    /// Its `select` gives each seed its row of the last layer's output. For distinct nodes that changes nothing.
    pub seeds: Segments,
    /// The positions of the batch's items in the loader's list.
    pub items: Vec<u32>,
}

/// What one layer works on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SampledBlock<G = Edges> {
    /// The bipartite graph.
    pub graph: G,
    /// The receivers are so many [first rows](Features::first_rows) of the senders.
    pub num_receivers: usize,
    /// A row for each edge that was drawn, if the edges have features.
    pub edge_features: Option<Tensor<2>>,
}

impl<G: FromBlock> SampledBatch<G> {
    /// Moves a batch to a device, which sorts nothing and is not read from.
    ///
    /// # Errors
    ///
    /// A size past the device's limits.
    pub fn new(HostBatch { items, sample, features, edge_features, .. }: HostBatch, device: &Device) -> Result<Self> {
        let (uploads, blocks) = (Uploads::new(device), Vec::from_iter(sample.blocks()));
        let (features, all) =
            (Features::stage(features, &uploads)?, edge_features.map(|it| graph::matrix(it, &uploads)));
        let seeds = stage_picking(sample.seeds(), sample.num_seeds(), &uploads)?;
        let all = all.map(|all| all());
        let rows: Vec<_> = blocks.iter().map(|block| edge_rows(block, &all)).collect::<Result<_>>()?;
        let graphs = G::from_blocks(&blocks, rows.clone(), uploads.device())?.into_iter().zip(rows);
        let blocks = blocks.iter().zip(graphs).map(|(block, (graph, edge_features))| SampledBlock {
            graph,
            num_receivers: block.num_receivers(),
            edge_features,
        });
        Ok(Self { features: features(), blocks: blocks.collect(), seeds: seeds(), items })
    }
}

/// Applies `layer` to each batch of a [`Loader::sweep`], and returns its rows, which are the next layer's features. They
/// are in the order of the loader's list, also if that is shuffled.
///
/// Beside the two tables it holds two batches at a time.
///
/// # Errors
///
/// Those of `layer`, a device that fails, no batch, or an output without a row of one width for each item.
pub fn infer_layer<G: FromBlock>(
    loader: &Loader,
    device: &Device,
    mut layer: impl FnMut(SampledBatch<G>) -> Result<Tensor<2>>,
) -> Result<Table> {
    let batches = loader.epoch(0).map(|batch| Ok((batch.items.clone(), layer(SampledBatch::new(batch, device)?)?)));
    collect_rows("infer_layer", loader.num_items(), batches)
}

/// The table of so many items, from each batch's items and their rows.
pub fn collect_rows(
    operation: &'static str,
    count: usize,
    batches: impl Iterator<Item = Result<(Vec<u32>, Tensor<2>)>>,
) -> Result<Table> {
    let (argument, mut values, mut width) = (Argument { operation, name: "layer" }, Vec::new(), None);
    for batch in batches {
        let (items, rows) = batch?;
        let width = *width.get_or_insert(rows.dims()[1]);
        argument.check_shape(rows.dims(), [items.len(), width], "with a row for each item of the batch")?;
        let failure = |cause| Error::Execution { operation: argument.operation, cause };
        let rows = rows.try_into_vec_as::<f32>().map_err(|cause| failure(cause.to_string()))?;
        values.resize(count * width, 0.0);
        for (at, item) in items.into_iter().enumerate() {
            values[item as usize * width..][..width].copy_from_slice(&rows[at * width..][..width]);
        }
    }
    Table::dense(values, width.unwrap_or(0)).map_err(|_| argument.value_error("a function that gave no values", "some"))
}
