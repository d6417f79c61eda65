//! A network's output for all nodes of a sampled graph: stage by stage, over all neighbours.

use std::sync::Arc;

use anyhow::Result;
use burn_scatter_sample::Table;

use super::{Progress, Workers, read_finite};
use crate::examples::{Parcel, Sampled};
use crate::model::{Architecture, Network};

/// The input of the last stage, which is the embeddings, and the output. It holds two such tables at a time.
pub fn infer(
    network: &Network,
    architecture: Architecture,
    graph: &Sampled,
    workers: &Workers,
) -> Result<[Arc<Table>; 2]> {
    let (replica, nodes) = (workers.replica(network, architecture, 0.0)?, graph.features.rows());
    // What training left there would lie idle beside the tables.
    burn_scatter::memory::empty_pool();
    let mut tables = [graph.features.clone(), graph.features.clone()];
    for stage in network.stages() {
        tables[0] = tables[1].clone();
        let loader = graph.sweep(stage, tables[0].clone(), architecture.heads * architecture.hidden)?;
        let (mut batches, mut values) = (loader.epoch(0).ahead(workers.size()), Vec::new());
        while batches.len() > 0 {
            let parcels =
                batches.by_ref().take(workers.size()).map(|batch| Parcel::unlabelled(batch, architecture.model));
            let replica = replica.clone();
            let outputs = workers.map(parcels.collect(), move |parcel, device| {
                let batch = parcel.upload(device)?;
                let rows = replica(device)?.run(stage, batch.features.clone(), &batch, 0.0)?;
                Ok((rows.dims()[1], read_finite(rows)?))
            })?;
            for (width, rows) in outputs {
                values.reserve_exact(nodes * width - values.len());
                values.extend(rows);
            }
            (workers.report)(Progress::Batch { done: loader.num_batches() - batches.len(), of: loader.num_batches() });
        }
        let width = values.len() / nodes;
        tables[1] = Table::dense(values, width)?.into();
    }
    Ok(tables)
}
