//! Calls the neighbour search that a case names.

use anyhow::{Result, bail};
use burn::tensor::Float;
use burn_scatter::prelude::*;

use crate::tensors::Run;

pub fn call(run: &mut Run) -> Result<()> {
    let (case, op) = (run.case, run.case.op.as_str());
    if matches!(op, "knn_graph" | "farthest_points") {
        let x = points(run, "x", "batch")?;
        if op == "farthest_points" {
            return run.record("index", farthest_points(x, case.arg::<usize>("count")?, Start::First)?);
        }
        let edges = knn_graph(x, case.arg("k")?, SelfLoops::Exclude)?;
        run.record("senders", edges.senders().index())?;
        return run.record("receivers", edges.receivers().index());
    }
    let (x, y) = (points(run, "x", "batch_x")?, points(run, "y", "batch_y")?);
    match op {
        "knn" => run.record("index", knn(x, y, case.arg("k")?)?.index()),
        "knn_cosine" => {
            run.record("index", NeighborSearch::nearest(case.arg("k")?).with_metric(Metric::Cosine).find(x, y)?.index())
        }
        "radius" => run.record("index", radius(x, y, case.arg("r")?, case.arg("k")?)?.index()),
        _ => {
            let (index, distances) = nearest_with_distance(x.clone(), y.clone())?;
            run.record("index", if run.prepared { nearest(x, y)? } else { index })?;
            run.out(distances)
        }
    }
}

/// A search has no prepared form, so those variants give the batch vector as a slice.
fn points(run: &mut Run, name: &'static str, batch: &str) -> Result<Points> {
    let batch = match run.case.inputs.get(batch) {
        None => None,
        Some(array) if run.prepared => Some(array.data.iter().map(|cloud| cloud.int()).collect::<Vec<_>>().into()),
        Some(_) => Some(Batch::from(run.index::<1>(batch)?)),
    };
    Ok(match (run.rank(name)?, batch) {
        (1, None) => run.values::<1, Float>(name)?.into(),
        (2, None) => run.values::<2, Float>(name)?.into(),
        (1, Some(batch)) => (run.values::<1, Float>(name)?, batch).into(),
        (2, Some(batch)) => (run.values::<2, Float>(name)?, batch).into(),
        (rank, _) => bail!("points have no rank {rank}"),
    })
}
