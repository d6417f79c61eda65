//! Which nodes and edges make up each graph.

use std::collections::BTreeSet;

use super::files::{EDGES, Files, GRAPH_INDICATOR, GRAPH_LABELS};
use crate::edge_list::{Edge, EdgeList};
use crate::number_files::Grid;
use crate::{Direction, Error};

/// Without labels only the largest id counts the graphs, and memory must not follow an id.
const MAX_GRAPHS_BEYOND_NODES: usize = 10_000;

pub(super) struct Graphs {
    /// The graph of each node, from 0 and ascending.
    of_node: Vec<usize>,
    count: usize,
}

impl Graphs {
    /// `labels` has the end of the name of a file of labels, and its number of rows.
    pub fn read(files: &Files, labels: Option<(&str, usize)>, notes: &mut Vec<String>) -> Result<Self, Error> {
        let indicator = files.read::<i64>(GRAPH_INDICATOR, Some(1))?;
        let nodes = indicator.values.len();
        let (most, reason) = match labels {
            Some((suffix, count)) => (count, format!("{} has {count} labels", files.file_name(suffix))),
            None => (
                nodes + MAX_GRAPHS_BEYOND_NODES,
                format!(
                    "there are only {nodes} nodes, and no {} to count the graphs by",
                    files.file_name(GRAPH_LABELS)
                ),
            ),
        };
        let of_node = graph_of_each_node(&indicator, most, &reason)?;
        let count = if labels.is_some() { most } else { of_node.last().map_or(0, |last| last + 1) };
        if of_node.is_empty() {
            return Err(indicator.file.invalid("it lists no nodes"));
        }
        let empty = count - of_node.chunk_by(usize::eq).count();
        if empty > 0 {
            notes.push(indicator.file.note(format_args!("graphs with no nodes are kept: {empty} of {count}")));
        }
        Ok(Self { of_node, count })
    }

    pub fn nodes(&self) -> usize {
        self.of_node.len()
    }

    pub fn node_offsets(&self) -> Vec<usize> {
        (0..=self.count).map(|graph| self.of_node.partition_point(|&other| other < graph)).collect()
    }

    pub fn read_edges(&self, files: &Files, direction: Direction, notes: &mut Vec<String>) -> Result<EdgeList, Error> {
        let grid = files.read::<i64>(EDGES, Some(2))?;
        let mut listed = Vec::with_capacity(grid.lines.len());
        for (line, ids) in grid.rows() {
            let node = |id| {
                position(id, self.nodes()).ok_or_else(|| {
                    let indicator = files.file_name(GRAPH_INDICATOR);
                    grid.file.error(line, format!("unknown node {id}: {indicator} has nodes 1 to {}", self.nodes()))
                })
            };
            let (sender, receiver) = (node(ids[0])?, node(ids[1])?);
            let (from, to) = (self.of_node[sender] + 1, self.of_node[receiver] + 1);
            if from != to {
                let cause = self.restarted_ids(&grid).map_or_else(String::new, |cause| format!("; {cause}"));
                return Err(grid.file.error(line, format!("this edge joins graph {from} to graph {to}{cause}")));
            }
            listed.push(Edge { sender: sender as u32, receiver: receiver as u32 });
        }
        if let Some(cause) = self.restarted_ids(&grid) {
            // A set may really have few graphs with edges, but then no edge is listed again and again.
            let distinct = BTreeSet::from_iter(&listed).len();
            if distinct < listed.len() {
                return Err(grid.file.invalid(cause));
            }
            notes.push(grid.file.note(cause));
        }
        let edges = EdgeList::new(listed, direction, None);
        notes.extend(edges.notes(&grid.file, &grid.lines));
        Ok(edges)
    }

    /// Says so if no id is above the size of the largest graph, which leaves most graphs without edges.
    fn restarted_ids(&self, edges: &Grid<i64>) -> Option<String> {
        let highest = usize::try_from(*edges.values.iter().max()?).ok()?;
        let graphs = || self.of_node.chunk_by(usize::eq).filter(|nodes| nodes.len() > 1);
        let last_reached = self.of_node.get(highest.checked_sub(1)?)?;
        let edgeless = graphs().filter(|nodes| nodes[0] > *last_reached).count();
        (highest <= graphs().map(<[usize]>::len).max()? && 2 * edgeless >= graphs().count()).then(|| {
            format!(
                "no edge names a node above {highest}, so {edgeless} of the {} graphs have none. Do the node ids \
                 restart in every graph? They must continue through the whole data set",
                self.count
            )
        })
    }
}

/// `reason` says why there are at most `graphs`.
fn graph_of_each_node(indicator: &Grid<i64>, graphs: usize, reason: &str) -> Result<Vec<usize>, Error> {
    let mut previous = 1;
    let graph_of = |(&line, &id)| {
        let cause = match position(id, graphs) {
            _ if id < 1 => format!("graph ids start at 1, but this is {id}"),
            _ if id < previous => format!("graph {id} follows graph {previous}, but nodes must be in order of graph"),
            None => format!("graph {id} is out of range: {reason}"),
            Some(graph) => {
                previous = id;
                return Ok(graph);
            }
        };
        Err(indicator.file.error(line, cause))
    };
    indicator.lines.iter().zip(&indicator.values).map(graph_of).collect()
}

/// Ids in the files start at 1.
fn position(id: i64, count: usize) -> Option<usize> {
    usize::try_from(id).ok()?.checked_sub(1).filter(|&position| position < count)
}
