//! A model's output for all nodes of a graph in main memory: stage by stage, in batches.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, ensure};
use burn::tensor::{Tensor, TensorData};
use burn_scatter_gnn::Features;
use burn_scatter_sample::{Graph, Loader, Table};

use crate::Progress;
use crate::batches::{Parcel, Question, compacted};
use crate::model::{Architecture, Decoder, Parameters, Stage};
use crate::workers::Workers;

/// About how many values a batch gathers: 32 MiB of them.
const SWEPT_VALUES: usize = 1 << 23;

/// A model and the graph that it is applied to.
pub struct Inference<'a> {
    pub parameters: &'a Parameters,
    pub architecture: Architecture,
    /// The fan-outs of a model that sees the most recent neighbours. Any other sees all.
    pub recent: Option<&'a [usize]>,
    pub graph: &'a Arc<Graph>,
    /// What the last layer takes in its place.
    pub histories: Option<&'a Arc<Graph>>,
    /// The nodes that are sources. Of links between two kinds, only those go through the network.
    pub sources: Range<u32>,
    /// For a model that takes them, each node's row of the labels around it.
    pub votes: Option<&'a Table>,
}

impl Inference<'_> {
    /// The input of the last stage, which is the embeddings, and the output. It holds two such tables at a time.
    pub fn run(&self, workers: &Workers) -> Result<[Arc<Table>; 2]> {
        let Self { parameters, architecture, graph, .. } = *self;
        let (replica, nodes, stages) =
            (workers.replica(&parameters.network, architecture, 0.0)?, graph.num_nodes(), parameters.network.stages());
        let convolved = if architecture.decoder() == Some(Decoder::Product) { self.sources.len() } else { nodes };
        // What training left there would lie idle beside the tables.
        if nodes * architecture.heads * architecture.hidden > SWEPT_VALUES {
            burn_scatter::memory::empty_pool();
        }
        let mut tables = [graph.features().clone(), graph.features().clone()];
        for (at, &stage) in stages.iter().enumerate() {
            tables[0] = tables[1].clone();
            let feeds_a_layer = stages[at + 1..].iter().any(|later| matches!(later, Stage::Layer(_)));
            let graph = self.histories.filter(|_| !feeds_a_layer).unwrap_or(graph);
            let (loader, needed) =
                (self.sweep(graph, stage, tables[0].clone())?, if feeds_a_layer { nodes } else { convolved });
            let (mut batches, mut values, mut width) = (loader.epoch(0).ahead(workers.size()), Vec::new(), 1);
            while values.len() < needed * width {
                let parcel = |batch| {
                    let (embedded, votes) =
                        (architecture.embedded && at == 0, self.votes.filter(|_| stage == Stage::Head));
                    with_rows(Parcel::sampled(batch, Question::Nodes(None), embedded, votes)?, parameters)
                };
                let (parcels, replica) = (batches.by_ref().take(workers.size()).map(parcel), replica.clone());
                let outputs = workers.map(parcels.collect::<Result<_>>()?, move |(parcel, rows), device| {
                    let found: Vec<_> = rows.into_iter().map(|rows| Tensor::from_data(rows, device)).collect();
                    let input = parcel.upload(device)?.input(&found)?;
                    let rows = replica(device)?.run(stage, input.features.clone(), &input, 0.0)?;
                    Ok((rows.dims()[1], read_finite(rows)?))
                })?;
                for (own, rows) in outputs {
                    width = own;
                    values.reserve_exact(nodes * width - values.len());
                    values.extend(rows);
                }
                (workers.report)(Progress::Batch(loader.num_batches() - batches.len(), loader.num_batches()));
            }
            values.truncate(needed * width);
            values.resize(nodes * width, 0.0);
            if at + 1 == stages.len() && architecture.has_own_rows() {
                self.add_own_rows(&mut values, workers)?;
            }
            tables[1] = Table::dense(values, width)?.into();
        }
        Ok(tables)
    }

    /// All nodes with their neighbours, for one stage.
    fn sweep(&self, graph: &Arc<Graph>, stage: Stage, input: Arc<Table>) -> Result<Loader> {
        let sampler = stage.sampler(graph.clone(), self.recent)?;
        let width = self.architecture.heads * self.architecture.hidden;
        let width = if input.as_sparse().is_some() { width } else { width.max(input.width()) };
        let width = match stage {
            Stage::Head => width.max(self.architecture.votes.unwrap_or(0)),
            Stage::Output => width.max(self.architecture.outputs),
            _ => width,
        };
        Ok(Loader::sweep(sampler, input, SWEPT_VALUES / width)?)
    }

    fn add_own_rows(&self, values: &mut [f32], workers: &Workers) -> Result<()> {
        let (features, width) = (self.graph.features(), self.architecture.outputs);
        let step = SWEPT_VALUES.div_ceil(width);
        for (values, first) in values.chunks_mut(step * width).zip((0u32..).step_by(step)) {
            let nodes = Vec::from_iter(first..first + (values.len() / width) as u32);
            let (own, rows) = compacted(features.gather(&nodes)?, features.width())?;
            let own =
                Features::from_table(own, workers.device)?.matmul(self.parameters.look_up(&[rows])?.0.remove(0))?;
            values.iter_mut().zip(read_finite(own)?).for_each(|(value, own)| *value += own);
        }
        Ok(())
    }
}

/// A parcel with the table's rows for its lookups, so that a server needs no table.
fn with_rows(parcel: Parcel, parameters: &Parameters) -> Result<(Parcel, Vec<TensorData>)> {
    let rows =
        parameters.look_up(&parcel.lookups)?.0.into_iter().map(Tensor::try_into_data).collect::<Result<_, _>>()?;
    Ok((parcel, rows))
}

pub fn read_finite(rows: Tensor<2>) -> Result<Vec<f32>> {
    let values = rows.try_into_vec_as::<f32>()?;
    ensure!(
        values.iter().all(|value| value.is_finite()),
        "the model's output is not finite: its weights or the features are too large"
    );
    Ok(values)
}
