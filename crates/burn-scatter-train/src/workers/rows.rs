//! A model's output for examples of a database, in batches.

use anyhow::{Context, Result};

use super::{Workers, read_finite};
use crate::Progress;
use crate::batches::Examples;
use crate::model::{Architecture, Network};

/// The examples in a batch.
const BATCH_SIZE: usize = 256;

/// The embeddings, if they are wanted, and the outputs: row by row, for the examples at these positions.
pub fn infer_rows(
    (network, architecture): (&Network, Architecture),
    (examples, items): (&Examples, &[u32]),
    wants_embeddings: bool,
    workers: &Workers,
) -> Result<[Vec<f32>; 2]> {
    let (replica, loader) = (
        workers.replica(network, architecture, 0.0)?,
        examples.rows().context("the examples are not rows of a database")?.loader(items, BATCH_SIZE, 0)?,
    );
    let (mut batches, mut all) = (loader.epoch(0).ahead(workers.size()), [Vec::new(), Vec::new()]);
    while batches.len() > 0 {
        let parcels = batches.by_ref().take(workers.size()).map(|batch| examples.parcel_of_rows(batch, items, false));
        let replica = replica.clone();
        let results = workers.map(parcels.collect::<Result<_>>()?, move |parcel, device| {
            let rows = replica(device)?.rows(&parcel.upload(device)?.input(&[])?, 0.0, wants_embeddings)?;
            Ok([rows.embeddings.map(read_finite).transpose()?.unwrap_or_default(), read_finite(rows.outputs)?])
        })?;
        results.into_iter().for_each(|own| all.iter_mut().zip(own).for_each(|(all, own)| all.extend(own)));
        (workers.report)(Progress::Batch(loader.num_batches() - batches.len(), loader.num_batches()));
    }
    Ok(all)
}
