//! Refuses data that no model could mean anything for.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use burn_scatter_data::{Dataset, Graph, Labels, Split};
use burn_scatter_graph::internal::part;

const MAX_CLASSES: usize = 20_000;
/// The logits of all nodes are dense, and so are the features of graphs. This many take 4 GiB.
const MAX_DENSE: usize = 1 << 30;

pub fn check_graph(set: &Dataset, warnings: &mut Vec<String>) -> Result<()> {
    let (nodes, edges) = set.graph.plain("the trainer")?;
    let (rows, columns) = (nodes.count(), nodes.features().width());
    ensure!(rows > 0 || set.node_offsets.is_some(), "the graph has no nodes");
    ensure!(columns > 0, "the nodes have no features");
    for (name, table) in [("node", Some(nodes.features())), ("edge", edges.features())] {
        let values = table.map_or(&[][..], |table| table.stored().unwrap_or_else(|sparse| &sparse.values));
        ensure!(values.iter().all(|value| value.is_finite()), "a feature of some {name} is not finite");
    }
    if nodes.times().is_some() || edges.csr().times.is_some() {
        warnings.push("the graph's times are ignored, so every example sees all of it".into());
    }
    let Some(offsets) = &set.node_offsets else { return Ok(()) };
    ensure!(
        rows.saturating_mul(columns) <= MAX_DENSE,
        "{rows} nodes with {columns} features each are past the limit of {MAX_DENSE} for a collection of graphs"
    );
    let ascends = offsets.is_sorted() && offsets.first().zip(offsets.last()) == Some((&0, &rows));
    ensure!(ascends, "the offsets of the graphs do not ascend from 0 to the {rows} nodes");
    for (at, &[start, end]) in offsets.array_windows().enumerate() {
        let mut senders = (start..end).flat_map(|node| edges.neighbors(node as u32));
        ensure!(senders.all(|&node| (start..end).contains(&(node as usize))), "graph {at} has an edge from another");
    }
    Ok(())
}

pub fn check_labels(set: &Dataset, warnings: &mut Vec<String>) -> Result<()> {
    let (item, items) = set.graphs().map_or(("node", set.graph.num_nodes()), |graphs| ("graph", graphs.len()));
    let strata = set.labels.strata();
    ensure!(strata.len() == items, "there are {} labels for {items} {item}s", strata.len());
    for Split { train, validation, test, .. } in &set.splits {
        let mut seen = HashSet::new();
        let mut is_fine = |&&at: &&u32| strata.get(at as usize).is_some_and(Option::is_some) && seen.insert(at);
        if let Some(at) = [train, validation, test].into_iter().flatten().find(|at| !is_fine(at)) {
            bail!("a split has {item} {at}, which is unlabelled, out of range or there twice");
        }
    }
    if let Labels::Numbers(numbers) = &set.labels {
        let mut numbers = numbers.iter().flatten();
        ensure!(numbers.clone().all(|number| number.is_finite()), "a label is not finite; use `None` for no label");
        let first = numbers.next();
        ensure!(numbers.any(|number| Some(number) != first), "every label is the same, so there is nothing to regress");
        return Ok(());
    }
    let (names, count) = (set.labels.class_names(), set.labels.class_names().len());
    ensure!(count > 1, "every label is the same, but a classifier needs at least two classes");
    ensure!(count <= MAX_CLASSES, "{count} classes are past the limit of {MAX_CLASSES}");
    ensure!(strata.iter().flatten().all(|&class| (class as usize) < count), "a label is past the {count} classes");
    ensure!(
        item == "graph" || items * count <= MAX_DENSE,
        "{items} nodes with {count} classes are past the limit of {MAX_DENSE} logits"
    );
    if let [split] = &set.splits[..] {
        let trained: HashSet<_> = split.train.iter().map(|&item| strata[item as usize]).collect();
        for (_, name) in (0..).zip(names).filter(|&(class, _)| !trained.contains(&Some(class))) {
            warnings.push(format!("no training {item} has the label {name:?}, so it will not be learnt"));
        }
    }
    Ok(())
}

pub fn drop_weights(graph: &mut Graph, reason: &str, warnings: &mut Vec<String>) {
    if graph.edges().csr().weights.is_some() {
        *graph = std::mem::take(graph).without_weights();
        warnings.push(format!("the edge weights are ignored, and every edge counts alike: {reason}"));
    }
}

/// Whether each edge is listed as often as its reverse. Sums of hashes tell that in one pass, and with no memory.
pub fn is_symmetric(graph: &Graph) -> bool {
    graph.edge_sets().iter().all(|edges| {
        let into = |to: u32| edges.neighbors(to).iter().map(move |&from| (u64::from(from), u64::from(to)));
        let pairs = (0..edges.csr().offsets.len() as u32 - 1).flat_map(into);
        pairs.fold(0u64, |sum, (from, to)| sum.wrapping_add(part(from, to)).wrapping_sub(part(to, from))) == 0
    })
}
