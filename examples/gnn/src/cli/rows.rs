//! What a saved model makes of every node or graph.

use std::sync::Arc;

use anyhow::Result;
use burn::tensor::Device;
use burn_scatter_data::Dataset;

use crate::examples::Examples;
use crate::saved::SavedModel;
use crate::train::{Workers, infer, read_finite};

/// A graph with more edges is taken stage by stage, however its model was trained.
const WHOLE_EDGES: usize = 1 << 24;

/// The embeddings if they are wanted, and the outputs, row by row. `beat` is called after each batch.
pub fn all(
    saved: &SavedModel,
    set: Dataset,
    wants_embeddings: bool,
    device: &Device,
    beat: &dyn Fn(),
) -> Result<[Vec<f32>; 2]> {
    let (network, architecture) = (saved.network(device)?, saved.description.architecture);
    let is_large = saved.description.sampled || set.senders.len() > WHOLE_EDGES;
    let examples = Examples::new(set, architecture.model, is_large.then_some(&[]), device)?;
    if let Some(graph) = examples.sampled() {
        let [embeddings, outputs] =
            infer(&network, architecture, graph, &Workers { device, team: None, report: &|_| beat() })?;
        let tables = [wants_embeddings.then_some(embeddings), Some(outputs)];
        return Ok(tables.map(|table| table.map_or_else(Vec::new, |table| Arc::unwrap_or_clone(table).into_dense())));
    }
    let [mut embeddings, mut outputs] = [Vec::new(), Vec::new()];
    for batch in examples.batches(&Vec::from_iter(0..examples.targets.len() as u32)) {
        let rows = network.rows(&batch?, 0.0, wants_embeddings)?;
        outputs.extend(read_finite(rows.outputs)?);
        embeddings.extend(rows.embeddings.map(read_finite).transpose()?.unwrap_or_default());
        beat();
    }
    Ok([embeddings, outputs])
}
