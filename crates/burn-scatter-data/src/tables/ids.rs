//! The nodes' ids.

use std::collections::HashMap;

use crate::Error;
use crate::csv::{CsvTable, Row, defused};
use crate::error::quoted;
use crate::text::composed;

/// In place of the node of a text that is one id as it stands, and another with an apostrophe put before it.
const AMBIGUOUS: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Ids {
    pub texts: Vec<String>,
    /// The line that first has each.
    pub lines: Vec<usize>,
    /// From the composed form of each id to its node.
    numbers: HashMap<String, u32>,
    /// What lists all of them. Without that, edges bring their own.
    list: Option<String>,
}

impl Ids {
    pub fn listed_in(list: String) -> Self {
        Self { list: Some(list), ..Self::default() }
    }

    /// Each may also be written as [`defused`] has it.
    pub fn of_graph(texts: &[String], list: &str) -> Self {
        let mut numbers: HashMap<String, _> = texts.iter().map(|id| composed(id).into()).zip(0..).collect();
        for (node, id) in (0..).zip(texts) {
            if let Some(written) = Some(defused(id)).filter(|written| written != id) {
                numbers.entry(composed(&written).into()).and_modify(|other| *other = AMBIGUOUS).or_insert(node);
            }
        }
        Self { numbers, ..Self::listed_in(list.into()) }
    }

    pub fn has(&self, id: &str) -> bool {
        self.numbers.contains_key(&*composed(id))
    }

    /// An error is its cause.
    pub fn add(&mut self, id: &str, line: usize) -> Result<u32, String> {
        let node = self.texts.len() as u32;
        if id.is_empty() {
            return Err("the id is empty".into());
        }
        if let Some(first) = self.numbers.insert(composed(id).into(), node) {
            return Err(format!("repeated id: {} is also on line {}", quoted(id), self.lines[first as usize]));
        }
        self.texts.push(id.into());
        self.lines.push(line);
        Ok(node)
    }

    /// The node that a cell names as the edge's `role`.
    pub fn node(&mut self, table: &CsvTable, row: &Row, column: usize, role: &str) -> Result<u32, Error> {
        let id = row.cell(column);
        let node = match (self.numbers.get(&*composed(id)), &self.list) {
            (Some(&AMBIGUOUS), _) => {
                Err(format!("the {role} {} is an id both with and without its apostrophe", quoted(id)))
            }
            (Some(&node), _) => Ok(node),
            _ if id.is_empty() => Err(format!("the {role} is empty")),
            (None, Some(list)) => Err(format!("unknown id: the {role} {} is not in {list}", quoted(id))),
            (None, None) => self.add(id, row.line),
        };
        node.map_err(|cause| table.file.error(row.line, cause))
    }

    /// These nodes, numbered anew. They can no longer be looked up.
    pub fn select(&self, nodes: &[u32]) -> Self {
        let (texts, lines) = nodes.iter().map(|&at| (self.texts[at as usize].clone(), self.lines[at as usize])).unzip();
        Self { texts, lines, ..Self::default() }
    }
}

/// The source and the target of a row. `ids` are those of both, or of each.
pub(super) fn ends(
    ids: &mut [Ids],
    table: &CsvTable,
    row: &Row,
    [source, target]: [usize; 2],
) -> Result<[u32; 2], Error> {
    Ok([ids[0].node(table, row, source, "source")?, ids[ids.len() - 1].node(table, row, target, "target")?])
}
