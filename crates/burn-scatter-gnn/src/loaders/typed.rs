//! A sampled batch of a typed graph on a device, and inference layer by layer.

use std::collections::BTreeMap;
use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use burn_scatter::internal::Uploads;
use burn_scatter::{Result, Segments};
use burn_scatter_sample::{Block, Loader, Sampler, Table, TypedBatch};

use super::graph;
use super::sampled::{collect_rows, edge_rows};
use crate::arguments::Argument;
use crate::graphs::stage_picking;
use crate::{EdgeList, EdgeSets, Features, FromBlock, Relation};

/// A [`TypedBatch`] on a device, for the typed layers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SampledGraph {
    /// The input of the first layer, by kind.
    pub features: BTreeMap<String, Features>,
    /// The edges of each layer, in order. A layer's receivers are the first nodes of their kind.
    pub layers: Vec<EdgeSets>,
    /// Call `seeds.select(output, 0)` on the last layer's output for the seeds' kind, to get a row for each seed. In a
    /// batch of edges, these seeds are the senders of the pairs, followed by the senders of the negatives.
    pub seeds: Segments,
    /// Like `seeds`, for the receivers in a batch of edges. It is empty in a batch of nodes.
    pub receivers: Segments,
    /// The positions of the batch's items in the loader's list.
    pub items: Vec<u32>,
}

impl SampledGraph {
    /// Moves a batch to a device.
    ///
    /// # Errors
    ///
    /// A size that exceeds the device's limits.
    pub fn new(TypedBatch { items, sample, features, edge_features, .. }: TypedBatch, device: &Device) -> Result<Self> {
        let (uploads, sets) = (Uploads::new(device), sample.graph().node_sets());
        let features: Vec<_> = features.into_iter().map(|it| Features::stage(it, &uploads)).collect::<Result<_>>()?;
        let all = Vec::from_iter(edge_features.into_iter().map(|table| table.map(|it| graph::matrix(it, &uploads))));
        let [seeds, receivers] = sample.seeds_by_kind().map(|(seeds, count)| stage_picking(seeds, count, &uploads));

        let (all, layers) =
            (Vec::from_iter(all.into_iter().map(|it| it.map(|it| it()))), Vec::from_iter(sample.layers()));
        let rows = layers.iter().flat_map(|blocks| blocks.iter().zip(&all)).map(|(block, all)| edge_rows(block, all));
        let mut lists = EdgeList::from_blocks(&layers.concat(), rows.collect::<Result<_>>()?, device)?.into_iter();
        let layer = |blocks: &Vec<Block>| EdgeSets::new(blocks.iter().map(|it| Relation::from(it.set)).zip(&mut lists));
        Ok(Self {
            features: sets.iter().zip(features).map(|(set, rows)| (set.name().into(), rows())).collect(),
            layers: layers.iter().map(layer).collect::<Result<_>>()?,
            seeds: seeds?(),
            receivers: receivers?(),
            items,
        })
    }
}

/// Runs one typed layer over a whole graph in batches. It returns the output for each kind that is the receiver of some
/// relation.
///
/// `sampler` must have one fan-out, usually [`Sampler::ALL`]. The tables in `features` replace the graph's own
/// features. Pass an empty map for the first layer, and the previous result for each later layer. `size` limits the
/// nodes plus incoming edges of a batch, as in [`Loader::sweep`].
///
/// # Errors
///
/// An error from `layer` or the device, or `features` with an unknown kind or the wrong number of rows. It is also an
/// error if an output does not have one row for each seed, or if the outputs for a kind differ in width.
pub fn infer_typed_layer(
    sampler: &Sampler,
    features: &BTreeMap<String, Arc<Table>>,
    size: usize,
    device: &Device,
    mut layer: impl FnMut(SampledGraph) -> Result<BTreeMap<String, Tensor<2>>>,
) -> Result<BTreeMap<String, Arc<Table>>> {
    const OPERATION: &str = "infer_typed_layer";
    let (graph, argument) = (sampler.graph(), |name| Argument { operation: OPERATION, name });
    let mut tables = BTreeMap::new();
    for nodes in
        graph.node_sets().iter().filter(|nodes| graph.edge_sets().iter().any(|it| it.node_sets()[1] == nodes.name()))
    {
        let (kind, sweep) = (nodes.name(), Loader::sweep_of(sampler.clone(), nodes.name(), size));
        let loader = features.iter().fold(sweep, |loader, (kind, table)| loader?.with_features(kind, table.clone()));
        let unfit = |cause| {
            argument("features").value_error(format!("a map for which {cause}"), "a row for each node of a known kind")
        };
        let loader = loader.map_err(|error| unfit(error.cause))?;
        let rows = |batch: TypedBatch| {
            let (items, rows) = (batch.items.clone(), layer(SampledGraph::new(batch, device)?)?.remove(kind));
            let missing = || {
                argument("layer")
                    .value_error(format!("a function that returned nothing for {kind:?}"), "features for that kind")
            };
            Ok((items, rows.ok_or_else(missing)?))
        };
        tables.insert(kind.into(), collect_rows(OPERATION, nodes.count(), loader.epoch(0).map(rows))?.into());
    }
    Ok(tables)
}
