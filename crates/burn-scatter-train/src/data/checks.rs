//! Refuses data that no model could mean anything for.

use std::collections::HashSet;

use anyhow::{Result, bail, ensure};
use burn_scatter_data::{Dataset, Graph, Labels, NodeSet, RowExamples, Split};
use burn_scatter_graph::internal::part;

const MAX_CLASSES: usize = 20_000;
/// Each node has a few numbers for each class of edges.
const MAX_EDGE_CLASSES: usize = 1000;
/// The logits of all nodes are dense, and so are the features of graphs. This many take 4 GiB.
const MAX_DENSE: usize = 1 << 30;

pub fn check_graph(set: &Dataset) -> Result<()> {
    if let Some(rows) = &set.rows {
        return check_rows(set, rows);
    }
    let (kinds, edges) = match (set.graph.node_sets(), set.graph.edge_sets()) {
        (kinds @ [sources, targets], [edges]) if edges.node_sets() == [sources.name(), targets.name()] => {
            (kinds, edges)
        }
        (kinds @ [_], [edges]) => (kinds, edges),
        (kinds, edges) => bail!(
            "the graph has {} node sets and {} edge sets; expected one edge set, either within a single node \
             set or from the first of two node sets to the second",
            kinds.len(),
            edges.len()
        ),
    };
    let (rows, columns) = (set.graph.num_nodes(), kinds.iter().map(|nodes| nodes.features().width()).sum::<usize>());
    ensure!(kinds.iter().all(|nodes| nodes.count() > 0) || set.node_offsets.is_some(), "the graph has no nodes");
    ensure!(
        kinds.len() == 1 || set.node_offsets.is_none(),
        "a collection of graphs must have one kind of node, but this one has two"
    );
    ensure!(
        columns > 0 || (kinds.len() == 1 && set.node_offsets.is_none()),
        "the nodes have no features, which a collection of graphs or a graph with two kinds of node needs"
    );
    let tables =
        kinds.iter().map(|nodes| ("node", nodes.features())).chain(edges.features().map(|table| ("edge", table)));
    for (name, table) in tables {
        let values = table.stored().unwrap_or_else(|sparse| &sparse.values);
        ensure!(values.iter().all(|value| value.is_finite()), "some {name} has a feature that is NaN or infinite");
    }
    let Some(offsets) = &set.node_offsets else { return Ok(()) };
    ensure!(
        rows.saturating_mul(columns) <= MAX_DENSE,
        "{rows} nodes with {columns} features each exceed the limit of {MAX_DENSE} feature values for a \
         collection of graphs"
    );
    let ascends = offsets.is_sorted() && offsets.first().zip(offsets.last()) == Some((&0, &rows));
    ensure!(ascends, "`node_offsets` must ascend from 0 to the number of nodes, {rows}");
    for (at, &[start, end]) in offsets.array_windows().enumerate() {
        let mut senders = (start..end).flat_map(|node| edges.neighbors(node as u32));
        ensure!(
            senders.all(|&node| (start..end).contains(&(node as usize))),
            "graph {at} has an edge from a node of another graph; check `node_offsets`"
        );
    }
    Ok(())
}

/// Refuses examples that are not those of the graph, as after an edit of their fields.
fn check_rows(data: &Dataset, rows: &RowExamples) -> Result<()> {
    let tables = data.graph.node_sets();
    let has_its_times = |(at, table): (usize, &NodeSet)| {
        rows.row_times[at].iter().chain(rows.dates[at].iter().map(|it| &it.times)).all(|it| it.len() == table.count())
    };
    let fits = [rows.row_times.len(), rows.dates.len()] == [tables.len(); 2]
        && tables.iter().enumerate().all(has_its_times)
        && [rows.times.len(), rows.lags.len()] == [rows.rows.len(); 2]
        && tables.get(rows.table).is_some_and(|table| rows.rows.iter().all(|&row| (row as usize) < table.count()));
    ensure!(fits, "the database's examples (`Dataset::rows`) do not match the tables of its graph");
    Ok(())
}

/// Warns of times that are not used.
pub fn check_times(graph: &Graph, uses_those_of_edges: bool, warnings: &mut Vec<String>) {
    let (of_nodes, of_edges) =
        (graph.node_sets().iter().any(|it| it.times().is_some()), graph.edge_sets()[0].csr().times.is_some());
    if of_edges && uses_those_of_edges {
        warnings.extend(
            of_nodes.then(|| "the nodes' times are ignored: a node exists from the time of its first edge".into()),
        );
    } else if of_nodes || of_edges {
        warnings.push("the graph's times are ignored, so every example sees the whole graph".into());
    }
}

/// Those of the edges if they have any, and otherwise those of the nodes or graphs.
pub fn check_labels(set: &Dataset, warnings: &mut Vec<String>) -> Result<()> {
    let (item, items, labels) = match set.graphs() {
        _ if set.edge_labels != Labels::None => ("edge", set.graph.num_edges(), &set.edge_labels),
        _ if let Some(rows) = &set.rows => ("row", rows.rows.len(), &set.labels),
        Some(graphs) => ("graph", graphs.len(), &set.labels),
        None => ("node", set.graph.num_nodes(), &set.labels),
    };
    let strata = labels.strata();
    ensure!(strata.len() == items, "there are {} labels for {items} {item}s", strata.len());
    for Split { train, validation, test, .. } in &set.splits {
        let mut seen = HashSet::new();
        let mut is_fine = |&&at: &&u32| strata.get(at as usize).is_some_and(Option::is_some) && seen.insert(at);
        if let Some(at) = [train, validation, test].into_iter().flatten().find(|at| !is_fine(at)) {
            bail!("a split contains {item} {at}, which has no label, is out of range or is listed twice");
        }
    }
    let targets = labels.targets();
    ensure!(
        item != "edge" || targets.len() == 1,
        "an edge can have only one label, but these edges have {}",
        targets.len()
    );
    let outputs = count_outputs(labels);
    let most = if item == "edge" { MAX_EDGE_CLASSES } else { MAX_CLASSES };
    ensure!(outputs <= most, "the labels have {outputs} classes; expected at most {most}");
    ensure!(
        item == "graph" || items * outputs <= MAX_DENSE,
        "{items} {item}s times {outputs} classes exceed the limit of {MAX_DENSE} logits"
    );
    let train = set.splits.first().filter(|_| set.splits.len() == 1).map(|split| &split.train[..]);
    let mut constant = Vec::new();
    for &(name, labels) in &targets {
        if !check_target((name, labels), (item, items), train, warnings)? {
            constant.push(format!("{name:?}"));
        }
    }
    let needs = if let Labels::Numbers(_) = targets[0].1 {
        "so there is nothing to regress"
    } else {
        "but a classifier needs at least two classes"
    };
    ensure!(constant.len() < targets.len(), "every label is the same, {needs}");
    warnings.extend(
        (!constant.is_empty())
            .then(|| format!("nothing can be learnt about {}, whose labels are all the same", constant.join(", "))),
    );
    Ok(())
}

/// Every target gets as many outputs as the one with the most classes.
pub(super) fn count_outputs(labels: &Labels) -> usize {
    let targets = labels.targets();
    targets.len() * targets.iter().map(|target| target.1.class_names().len().max(1)).max().unwrap_or(0)
}

/// Whether its labels vary. `train` is the training set, if every run has the same.
fn check_target(
    (name, labels): (&str, &Labels),
    (item, items): (&str, usize),
    train: Option<&[u32]>,
    warnings: &mut Vec<String>,
) -> Result<bool> {
    let (strata, of) = (labels.strata(), if name.is_empty() { String::new() } else { format!(" in {name:?}") });
    ensure!(strata.len() == items, "there are {} labels{of} for {items} {item}s", strata.len());
    ensure!(name.is_empty() || strata.iter().any(Option::is_some), "every label{of} is empty");
    if let Labels::Numbers(numbers) = labels {
        let mut numbers = numbers.iter().flatten();
        ensure!(numbers.clone().all(|number| number.is_finite()), "a label is not finite; use `None` for no label");
        let first = numbers.next();
        return Ok(numbers.any(|number| Some(number) != first));
    }
    let (names, count) = (labels.class_names(), labels.class_names().len());
    ensure!(
        strata.iter().flatten().all(|&class| (class as usize) < count),
        "a label{of} is out of range for {count} classes"
    );
    if let Some(train) = train.filter(|_| count > 1) {
        let trained: HashSet<_> = train.iter().map(|&item| strata[item as usize]).collect();
        for (_, name) in (0..).zip(names).filter(|&(class, _)| !trained.contains(&Some(class))) {
            warnings.push(format!("no training {item} has the label {name:?}{of}, so it will not be learnt"));
        }
    }
    Ok(count > 1)
}

pub fn drop_weights(graph: &mut Graph, reason: &str, warnings: &mut Vec<String>) {
    if graph.edge_sets()[0].csr().weights.is_some() {
        *graph = std::mem::take(graph).without_weights();
        warnings.push(format!("the edge weights are ignored, so all edges count equally: {reason}"));
    }
}

/// Whether each edge is listed as often as its reverse. Sums of hashes tell that in one pass, and with no memory.
/// Edges between two kinds are given their reverses later.
pub fn is_symmetric(graph: &Graph) -> bool {
    graph.edge_sets().iter().filter(|edges| edges.has_one_set()).all(|edges| {
        let into = |to: u32| edges.neighbors(to).iter().map(move |&from| (u64::from(from), u64::from(to)));
        let pairs = (0..edges.csr().offsets.len() as u32 - 1).flat_map(into);
        pairs.fold(0u64, |sum, (from, to)| sum.wrapping_add(part(from, to)).wrapping_sub(part(to, from))) == 0
    })
}
