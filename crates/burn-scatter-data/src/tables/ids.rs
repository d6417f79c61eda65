//! The nodes' ids.

use std::collections::HashMap;

use crate::Error;
use crate::csv::{CsvTable, Row};
use crate::edge_list::Edge;
use crate::error::quoted;
use crate::text::composed;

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

    pub fn of_graph(texts: &[String]) -> Self {
        Self {
            numbers: texts.iter().map(|id| composed(id).into()).zip(0..).collect(),
            ..Self::listed_in("the graph".into())
        }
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

    pub fn edge(&mut self, table: &CsvTable, row: &Row, [source, target]: [usize; 2]) -> Result<Edge, Error> {
        let mut node = |id: &str, role| match (self.numbers.get(&*composed(id)), &self.list) {
            (Some(&node), _) => Ok(node),
            _ if id.is_empty() => Err(format!("the {role} is empty")),
            (None, Some(list)) => Err(format!("unknown id: the {role} {} is not in {list}", quoted(id))),
            (None, None) => self.add(id, row.line),
        };
        let mut edge =
            || Ok(Edge { sender: node(row.cell(source), "source")?, receiver: node(row.cell(target), "target")? });
        edge().map_err(|cause: String| table.file.error(row.line, cause))
    }
}
