//! What `gnn predict` does with a model of links.

use anyhow::{Result, ensure};
use burn::tensor::{Device, Int, Tensor};
use burn_scatter::Edges;
use burn_scatter::dense::{Epilogue, linear};
use burn_scatter_data::Dataset;

use super::supervise::supervise;
use super::{rows, table};
use crate::examples::matrix;
use crate::model::LinkEnds;
use crate::saved::{Description, SavedModel};
use crate::session::BackendFlags;
use crate::train::read_finite;

/// `--top` scores every pair of nodes.
const MAX_RANKED_NODES: usize = 500_000;
/// How many scores are held at once, and how many links are listed at most.
const SCORES_AT_ONCE: usize = 1 << 22;
const MAX_LISTED: usize = 1 << 28;

pub enum Request {
    Pairs(Vec<[u32; 2]>),
    Top(usize),
}

/// A sender, a receiver, and the logit of their edge.
type Link = ([u32; 2], f32);

impl Request {
    pub fn top(count: usize, nodes: usize) -> Result<Self> {
        ensure!(
            nodes <= MAX_RANKED_NODES,
            "{nodes} nodes are past the limit of {MAX_RANKED_NODES} for --top; list candidates with --pairs"
        );
        ensure!(
            count.min(nodes) * nodes <= MAX_LISTED,
            "--top {count} for {nodes} nodes is past the limit of {MAX_LISTED} rows"
        );
        Ok(Self::Top(count))
    }
}

/// All of the graph's edges carry messages.
pub fn predict(
    saved: SavedModel,
    set: Dataset,
    ids: &[String],
    request: Request,
    backend: &BackendFlags,
) -> Result<()> {
    let work = move |device: &Device, send: &dyn Fn(Vec<Link>)| {
        let edges = set.senders.iter().copied().zip(set.receivers.iter().copied());
        let known = if let Request::Top(_) = request { edges.collect() } else { Vec::new() };
        let [_, embeddings] = rows::all(&saved, set, false, device, &|| send(Vec::new()))?;
        let Description { architecture, preparation, .. } = saved.description;
        let ends = LinkEnds::new(matrix(embeddings, architecture.outputs, device), preparation.directed);
        match request {
            Request::Pairs(pairs) if pairs.is_empty() => Ok(()),
            Request::Pairs(pairs) => score(ends, pairs, device).map(send),
            Request::Top(count) => top(ends, known, count, send),
        }
    };
    let mut links = Vec::new();
    supervise(backend, "batch", work, |_| None, |batch| links.extend(batch))?;
    let row = |([sender, receiver], logit): Link| {
        let probability = 1.0 / (1.0 + (-f64::from(logit)).exp());
        vec![ids[sender as usize].clone(), ids[receiver as usize].clone(), table::number(probability)]
    };
    table::print(["source", "target", "probability"].map(String::from).into(), links.into_iter().map(row))
}

fn score(ends: LinkEnds, pairs: Vec<[u32; 2]>, device: &Device) -> Result<Vec<Link>> {
    let [senders, receivers] = [0, 1]
        .map(|end| Tensor::<1, Int>::from_data(Vec::from_iter(pairs.iter().map(|pair| pair[end])).as_slice(), device));
    let edges = Edges::new(senders, receivers, ends.senders.dims()[0])?;
    let logits = read_finite(edges.edge_dot::<2, 1>(ends.senders, ends.receivers)?.unsqueeze_dim(1))?;
    Ok(pairs.into_iter().zip(logits).collect())
}

/// For each sender, the best receivers that it has no edge to. A tie goes to the earlier node.
fn top(ends: LinkEnds, mut known: Vec<(u32, u32)>, count: usize, send: &dyn Fn(Vec<Link>)) -> Result<()> {
    let (nodes, receivers) = (ends.senders.dims()[0], ends.receivers.transpose());
    known.sort_unstable();
    let (mut known, step) = (known.into_iter().peekable(), SCORES_AT_ONCE.div_ceil(nodes));
    for first in (0..nodes).step_by(step) {
        let senders = ends.senders.clone().narrow(0, first, step.min(nodes - first));
        let mut logits = read_finite(linear(senders, receivers.clone(), None, Epilogue::NONE)?)?;
        let mut links = Vec::new();
        for (sender, logits) in (first as u32..).zip(logits.chunks_mut(nodes)) {
            let neighbours = std::iter::from_fn(|| known.next_if(|edge| edge.0 == sender)).map(|edge| edge.1);
            neighbours.chain([sender]).for_each(|node| logits[node as usize] = f32::NAN);
            let mut best: Vec<Link> =
                (0..).zip(&*logits).filter(|it| !it.1.is_nan()).map(|(node, &logit)| ([sender, node], logit)).collect();
            let order = |a: &Link, b: &Link| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
            if count < best.len() {
                best.select_nth_unstable_by(count, order);
                best.truncate(count);
            }
            best.sort_unstable_by(order);
            links.extend(best);
        }
        send(links);
    }
    Ok(())
}
