//! A sampled batch on a device, and inference layer by layer.

use burn::tensor::{Device, Tensor};
use burn_scatter::internal::Uploads;
use burn_scatter::{Edges, Error, Result, Segments};
use burn_scatter_sample::{Block, HostBatch, Loader, Table};

use super::graph;
use crate::arguments::Argument;
use crate::graphs::{Ends, Norm, Sibling, stage_picking};
use crate::{EdgeList, Features, GatGraph, GcnGraph};

/// A graph type that a sampled [`Block`] can be converted to.
///
/// If all neighbours were sampled, a layer's output for the block's receivers is the same as on the whole graph.
/// Otherwise, its sums are unbiased estimates of those on the whole graph.
pub trait FromBlock: Sized {
    /// Moves a block to a device, without sorting there or reading anything back. `features` are the block's edge
    /// features, which are already on the device.
    ///
    /// # Errors
    ///
    /// A size that exceeds the device's limits.
    fn from_block(block: &Block, features: Option<Tensor<2>>, device: &Device) -> Result<Self>;

    /// Converts all blocks of a batch. This crate's graph types move them to a GPU together.
    ///
    /// # Errors
    ///
    /// The errors of [`from_block`](Self::from_block).
    fn from_blocks(blocks: &[Block], features: Vec<Option<Tensor<2>>>, device: &Device) -> Result<Vec<Self>> {
        blocks.iter().zip(features).map(|(block, features)| Self::from_block(block, features, device)).collect()
    }
}

/// For a graph that has its own `from_blocks`.
fn alone<G: FromBlock>(block: &Block, features: Option<Tensor<2>>, device: &Device) -> Result<G> {
    Ok(G::from_blocks(&[*block], vec![features], device)?.remove(0))
}

/// Works with every [`Conv`](crate::Conv). The plain, self-looped or normalised edges are moved to the device when a
/// layer first needs them.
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

/// The edges have the block's [sampling weights](Edges::with_sampling_weights).
impl FromBlock for Edges {
    fn from_block(block: &Block, features: Option<Tensor<2>>, device: &Device) -> Result<Self> {
        alone(block, features, device)
    }

    fn from_blocks(blocks: &[Block], _: Vec<Option<Tensor<2>>>, device: &Device) -> Result<Vec<Self>> {
        Sibling::all(blocks, device).iter().map(Sibling::drawn).collect()
    }
}

/// In a block with one kind of node, each receiver gets a self-loop that replaces any existing ones. The loop's edge
/// features are the mean over the receiver's other edges.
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

/// The edges are normalised by the degrees of all visible edges, drawn or not, and multiplied by their sampling
/// weights.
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

/// A [`Loader`]'s batch on a device. `G` is the graph type that the model's layers need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SampledBatch<G = Edges> {
    /// The input features, with a row for each sender of the first block.
    pub features: Features,
    /// One block for each layer, in order. A block's receivers are the senders of the next block.
    pub blocks: Vec<SampledBlock<G>>,
    /// Call `seeds.select(output, 0)` on the last layer's output to get a row for each seed. If no seed is repeated,
    /// this returns the output unchanged.
    pub seeds: Segments,
    /// The positions of the batch's items in the loader's list.
    pub items: Vec<u32>,
}

/// The sampled graph for one layer.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SampledBlock<G = Edges> {
    /// The bipartite graph.
    pub graph: G,
    /// The number of receivers. Their features are the [first rows](Features::first_rows) of the senders' features.
    pub num_receivers: usize,
    /// A row for each edge that was drawn, if the edges have features.
    pub edge_features: Option<Tensor<2>>,
}

impl<G: FromBlock> SampledBatch<G> {
    /// Moves a batch to a device, without sorting there or reading anything back.
    ///
    /// # Errors
    ///
    /// A size that exceeds the device's limits.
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

/// Runs one layer over a whole graph in batches, and returns its output as a table in main memory.
///
/// `loader` is usually a [`Loader::sweep`]. Use the result as the features of the next layer's loader. Its rows are in
/// the order of the loader's items, even if the loader shuffles.
///
/// Besides the input and output tables, it keeps two batches in memory at a time.
///
/// # Errors
///
/// An error from `layer` or the device, or a loader without batches. It is also an error if an output does not have one
/// row for each item, or if the outputs differ in width.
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
    Table::dense(values, width.unwrap_or(0))
        .map_err(|_| argument.value_error("a function that returned no values", "at least one row and one column"))
}
