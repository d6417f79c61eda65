//! A sampled batch on a device, and inference layer by layer.

use burn::tensor::{Device, Tensor, TensorData};
use burn_scatter::{Edges, Error, Result, Segments};
use burn_scatter_sample::{Block, HostBatch, Loader, SparseRows, Table};

use crate::arguments::Argument;
use crate::graphs::picking;
use crate::{Features, FromBlock, SparseFeatures};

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
    /// A row for each of that graph's edges, if the loader has any.
    pub edge_features: Option<Tensor<2>>,
}

impl<G: FromBlock> SampledBatch<G> {
    /// Moves a batch to a device, which sorts nothing and is not read from.
    ///
    /// # Errors
    ///
    /// A size past the device's limits.
    pub fn new(HostBatch { items, sample, features, edge_features, .. }: HostBatch, device: &Device) -> Result<Self> {
        let device = &device.clone().without_autodiff();
        let edge_features = edge_features.map(|table| (table.width(), table.into_dense()));
        let block = |block: Block| {
            let rows = |(width, all): &(usize, Vec<f32>)| {
                matrix(G::edge_rows(&block, &all[..block.edges.len() * width], *width), *width, device)
            };
            let graph = G::from_block(&block, device)?;
            Ok(SampledBlock {
                graph,
                num_receivers: block.num_receivers(),
                edge_features: edge_features.as_ref().map(rows),
            })
        };
        let (width, blocks) = (features.width(), sample.blocks().map(block).collect::<Result<_>>()?);
        let features = match features.as_sparse().cloned() {
            Some(SparseRows { offsets, columns, values, .. }) => {
                SparseFeatures::from_offsets(offsets, columns, Tensor::from_data(values.as_slice(), device), width)?
                    .into()
            }
            None => matrix(features.into_dense(), width, device).into(),
        };
        Ok(Self { features, blocks, seeds: picking(sample.seeds(), sample.num_seeds(), device)?, items })
    }
}

/// Applies `layer` to each batch of a [`Loader::sweep`], and returns its rows, which are the next layer's features.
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
    let (argument, mut values, mut width) = (Argument { operation: "infer_layer", name: "layer" }, Vec::new(), None);
    for batch in loader.epoch(0) {
        let (items, rows) = (batch.items.len(), layer(SampledBatch::new(batch, device)?)?);
        let width = *width.get_or_insert(rows.dims()[1]);
        argument.check_shape(rows.dims(), [items, width], "with a row for each item of the batch")?;
        values.reserve_exact(loader.num_items() * width - values.len());
        let rows = rows.try_into_vec_as::<f32>();
        values.extend(
            rows.map_err(|cause| Error::Execution { operation: argument.operation, cause: cause.to_string() })?,
        );
    }
    Table::dense(values, width.unwrap_or(0)).map_err(|_| argument.value_error("a function that gave no values", "some"))
}

fn matrix(values: Vec<f32>, width: usize, device: &Device) -> Tensor<2> {
    let shape = [values.len() / width, width];
    Tensor::from_data(TensorData::new(values, shape), device)
}
