//! About how much main memory a run takes. Burn aborts when an allocation fails, so this is worked out before.
//!
//! The factors are from the peaks of runs on Flex.

use anyhow::{Result, ensure};
use burn_scatter_data::{Direction, RowExamples, Table};

use super::settings::{Design, Problem, batch_size_of_rows, usual_batch_size};
use crate::batches::EVALUATED_GRAPHS;
use crate::data::Groups;
use crate::model::{Layout, Level};
use crate::{Config, Data, Extra, Model, Task};

/// A weight, its gradient and two moments, and the copies for the best epoch and for a file.
const COPIES_OF_WEIGHT: f64 = 6.0;
/// A checkpoint has those of them that last, twice more.
const COPIES_IN_CHECKPOINT: f64 = 12.0;
/// What the program takes with no data.
const PROGRAM: f64 = 1e8;

/// In bytes.
struct Estimate {
    data: f64,
    /// The labels around the nodes.
    votes: f64,
    /// One copy of the weights.
    weights: f64,
    /// What one step holds.
    step: f64,
}

/// Refuses a run that would take more than `memory`. A device that is not `on_host` has memory of its own for its steps.
pub fn check(config: &Config, data: &Data, memory: u64, [on_host, has_checkpoint]: [bool; 2]) -> Result<()> {
    let Estimate { data: held, votes, weights, step } = match &data.set.rows {
        Some(rows) => Estimate::of_rows(config, data, rows),
        None => Estimate::new(config, data),
    };
    let copies =
        COPIES_OF_WEIGHT / if on_host { 1.0 } else { 2.0 } + if has_checkpoint { COPIES_IN_CHECKPOINT } else { 0.0 };
    let (weights, step) = (copies * weights, if on_host { step } else { 0.0 });
    let remedy =
        match (held.max(votes).max(weights).max(step), data.set.node_offsets.is_some() || config.fanout.is_some()) {
            (most, _) if most == held => "Leave out columns with `ignore`, or use a part of the data",
            (most, _) if most == votes && data.set.rows.is_some() => {
                "Use `extras` none, so that the labels of related rows are not an input"
            }
            (most, _) if most == votes => "Use `extras` degrees, so that the labels of neighbours are not an input",
            (most, _) if most == weights => "Lower `hidden`",
            _ if data.set.rows.is_some() => "Lower `batch_size` or `fanout`",
            (_, true) => "Lower `batch_size` or `hidden`",
            (_, false) => "Sample the graph with `fanout` 10,10, or lower `hidden`",
        };
    let [needed, memory] = [PROGRAM + held + votes + weights + step, memory as f64].map(|bytes| bytes / 1e9);
    ensure!(
        needed <= memory,
        "this run would take about {needed:.2} GB of memory, but `memory` allows {memory:.2}. {remedy}"
    );
    Ok(())
}

impl Estimate {
    fn of_rows(config: &Config, data: &Data, rows: &RowExamples) -> Self {
        let (graph, layout) = (&data.set.graph, Layout::new(&data.set.graph, rows));
        let design = Design::new(
            config,
            Problem { task: config.task, level: Level::Nodes, has_own_rows: false, is_database: true },
        );
        let (width, layers, outputs) =
            ((design.heads * design.hidden) as f64, design.layers as f64, data.outputs() as f64);
        // The rows of each table that a hop reaches, if all have the mean degree.
        let (mut reached, size) =
            (vec![0.0; layout.tables.len()], batch_size_of_rows(config, rows.rows.len()).min(rows.rows.len()));
        let mut in_step = size as f64;
        reached[rows.table] = in_step;
        for &fanout in config.fanout.iter().flatten() {
            let mut next = vec![0.0; reached.len()];
            for (relation, edges) in layout.relations.iter().zip(graph.edge_sets()) {
                let degree = edges.count() as f64 / edges.node_counts()[1].max(1) as f64;
                next[relation.senders] += reached[relation.receivers] * degree.min(fanout as f64);
            }
            in_step += next.iter().sum::<f64>();
            reached = next;
        }
        let features = layout.tables.iter().map(|table| table.features).sum::<usize>() as f64;
        let squares = layout.tables.len() as f64 + layers * 3.0 * layout.relations.len() as f64;
        let (stored, copies) = (
            graph.node_sets().iter().map(|it| bytes(it.features())).sum::<f64>(),
            if config.runs > 1 { 2.0 } else { 1.0 },
        );
        let votes = if config.has(Extra::Labels) { Groups::width(&layout, data.outputs()) } else { 0 };
        Self {
            data: stored + copies * (stored + 14.0 * graph.num_edges() as f64 + 16.0 * graph.num_nodes() as f64),
            votes: 4.0 * votes as f64 * rows.rows.len() as f64,
            weights: 4.0 * (squares * width + features + outputs) * width,
            step: 4.0 * (8.0 * in_step * width + 3.0 * outputs * rows.rows.len() as f64),
        }
    }

    fn new(config: &Config, data: &Data) -> Self {
        let (graph, has_pairs) = (&data.set.graph, data.has_pairs(config.task));
        let level = if data.set.node_offsets.is_some() { Level::Graphs } else { Level::Nodes };
        let has_own_rows = has_pairs && (config.task != Task::Link || data.has_two_kinds());
        let design = Design::new(config, Problem { task: config.task, level, has_own_rows, is_database: false });
        let (width, layers) = ((design.heads * design.hidden) as f64, design.layers as f64);
        let is_doubled = config.has(Extra::Reverses) || (data.has_two_kinds() && data.direction != Direction::Directed);
        let (nodes, edges) = (graph.num_nodes() as f64, graph.num_edges() as f64 * if is_doubled { 2.0 } else { 1.0 });
        let tables = || graph.node_sets().iter().map(|nodes| &**nodes.features());
        let features = Some(tables().map(Table::width).sum::<usize>() as f64).filter(|&it| it > 0.0).unwrap_or(nodes);
        let of_edges = graph.edge_sets()[0].features().filter(|_| config.model().takes_edge_features());
        let outputs = if has_pairs { width } else { data.outputs() as f64 };
        let votes = if config.has(Extra::Labels) { data.width_of_votes() as f64 } else { 0.0 };

        // For each layer: its square matrices, and the rows that a step holds for each node and for each edge.
        let has_values =
            of_edges.is_some() || config.has(Extra::Reverses) || graph.edge_sets()[0].csr().weights.is_some();
        let [matrices, of_node, of_edge] = match (config.model(), has_values) {
            (Model::Gcn | Model::Gat, _) => [1.0, 3.0, 0.0],
            (Model::Sage | Model::Gin, _) | (Model::Gine | Model::Gatv2, false) => [2.0, 4.0, 0.0],
            (Model::Gine | Model::Gatv2, true) => [2.0, 4.0, 1.5],
            (Model::Transformer, _) => [4.0, 7.0, if has_values { 0.25 } else { 0.0 }],
            (Model::Pna, _) => [17.0, 24.0, if has_values { 3.0 } else { 0.0 }],
        };
        let squares = match (design.residual, level) {
            (true, _) => layers * (matrices + 1.0) + 2.0,
            (false, Level::Graphs) => layers * matrices,
            (false, Level::Nodes) => {
                if config.model() == Model::Gin {
                    3.0
                } else {
                    0.0
                }
            }
        };
        let rows = if has_own_rows { 2.0 } else { 1.0 } * features + outputs + votes;
        let weights = 4.0 * (squares * width + rows) * width;

        let [in_step, edges_in_step] = share_of_step(config, data, [nodes, edges]);
        let of_node = match (design.residual, level) {
            (true, _) => (of_node + 2.5) * layers + 2.0,
            (false, Level::Graphs) => of_node * layers,
            // The last layer gives the outputs.
            (false, Level::Nodes) => of_node * (layers - 1.0).max(1.0),
        };
        let of_attention = 3.0 * design.heads as f64 * layers;
        let logits = if level == Level::Graphs { 0.0 } else { 4.0 * outputs };
        let mut step =
            4.0 * (in_step * (of_node * width + logits) + edges_in_step * (of_edge * layers * width + of_attention));
        if config.fanout.is_some() {
            // Validation holds two tables of all nodes, and the test the outputs of the baselines too.
            step += 4.0 * nodes * (2.0 * width + 3.0 * outputs);
        }

        // The features are copied when they are scaled or extended, and again if a later run needs them as they were.
        let copies = if config.runs > 1 || config.folds.is_some() { 3.0 } else { 2.0 };
        let dense = if level == Level::Graphs { 4.0 * nodes * features } else { 0.0 };
        let stored = tables().chain(of_edges.map(|table| &**table)).map(bytes).sum::<f64>();
        let of_edge = if has_pairs {
            64.0
        } else if config.fanout.is_some() {
            8.0
        } else {
            40.0
        };
        Self {
            data: copies * stored + dense + of_edge * edges + 64.0 * nodes,
            votes: 4.0 * votes * (nodes + 2.0 * in_step),
            weights,
            step,
        }
    }
}

fn bytes(table: &Table) -> f64 {
    table.stored().map_or_else(|sparse| 8 * (sparse.values.len() + sparse.offsets.len()), size_of_val) as f64
}

/// The nodes and the edges that a step works on, of `all`.
fn share_of_step(config: &Config, data: &Data, all @ [nodes, edges]: [f64; 2]) -> [f64; 2] {
    let size = usual_batch_size(config);
    if let Some(offsets) = &data.set.node_offsets {
        // Evaluation takes more graphs, but keeps nothing for a backward pass.
        let share = (size.max(EVALUATED_GRAPHS / 8) as f64 / (offsets.len() - 1) as f64).min(1.0);
        return all.map(|count| count * share);
    }
    let Some(fanouts) = &config.fanout else { return all };
    let seeds = size as f64 * if data.has_pairs(config.task) { 4.0 } else { 1.0 };
    let (mut reached, mut drawn) = (seeds.min(nodes), 0.0);
    for &fanout in fanouts {
        drawn = (reached * (fanout as f64).min(edges / nodes)).min(edges);
        reached = (reached + drawn).min(nodes);
    }
    [reached, drawn]
}
