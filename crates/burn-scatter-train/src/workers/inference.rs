//! A network's output for all nodes of a sampled graph: stage by stage, over all neighbours.

use std::sync::Arc;

use anyhow::{Result, ensure};
use burn::tensor::Tensor;
use burn_scatter_sample::{Graph, Loader, Sampler, Table};

use crate::Progress;
use crate::batches::Parcel;
use crate::model::{Architecture, Network, Stage};
use crate::workers::Workers;

/// About how many values a batch gathers: 32 MiB of them.
const SWEPT_VALUES: usize = 1 << 23;

/// The input of the last stage, which is the embeddings, and the output. It holds two such tables at a time.
pub fn infer(
    network: &Network,
    architecture: Architecture,
    graph: &Arc<Graph>,
    workers: &Workers,
) -> Result<[Arc<Table>; 2]> {
    let (replica, nodes) = (workers.replica(network, architecture, 0.0)?, graph.num_nodes());
    // What training left there would lie idle beside the tables.
    burn_scatter::memory::empty_pool();
    let mut tables = [graph.features().clone(), graph.features().clone()];
    for stage in network.stages() {
        tables[0] = tables[1].clone();
        let loader = sweep(graph, stage, tables[0].clone(), architecture.heads * architecture.hidden)?;
        let (mut batches, mut values) = (loader.epoch(0).ahead(workers.size()), Vec::new());
        while batches.len() > 0 {
            let parcels = batches.by_ref().take(workers.size()).map(|batch| Parcel::Sampled {
                batch,
                targets: None,
                links: None,
            });
            let replica = replica.clone();
            let outputs = workers.map(parcels.collect(), move |parcel, device| {
                let input = parcel.upload(device)?.input;
                let rows = replica(device)?.run(stage, input.features.clone(), &input, 0.0)?;
                Ok((rows.dims()[1], read_finite(rows)?))
            })?;
            for (width, rows) in outputs {
                values.reserve_exact(nodes * width - values.len());
                values.extend(rows);
            }
            (workers.report)(Progress::Batch(loader.num_batches() - batches.len(), loader.num_batches()));
        }
        let width = values.len() / nodes;
        tables[1] = Table::dense(values, width)?.into();
    }
    Ok(tables)
}

/// All nodes with all of their neighbours, for one stage of a network that is `width` wide.
fn sweep(graph: &Arc<Graph>, stage: Stage, input: Arc<Table>, width: usize) -> Result<Loader> {
    let fanouts: &[_] = if let Stage::Layer(_) = stage { &[Sampler::ALL] } else { &[] };
    let width = if input.as_sparse().is_some() { width } else { width.max(input.width()) };
    Ok(Loader::sweep(Sampler::new(graph.clone(), fanouts), input, SWEPT_VALUES / width)?)
}

pub fn read_finite(rows: Tensor<2>) -> Result<Vec<f32>> {
    let values = rows.try_into_vec_as::<f32>()?;
    ensure!(
        values.iter().all(|value| value.is_finite()),
        "the model's output is not finite: its weights or the features are too large"
    );
    Ok(values)
}
