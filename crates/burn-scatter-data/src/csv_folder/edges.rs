//! `edges.csv`.

use std::collections::HashMap;

use super::NODES_FILE;
use crate::dataset::Edge;
use crate::edge_list::{EdgeList, ListedEdge};
use crate::error::quoted;
use crate::table::{Numbers, Table};
use crate::text::{TextFile, composed};
use crate::{Direction, Error};

/// The edges, and whether the file gives weights.
pub(super) fn read(
    file: &TextFile,
    node_numbers: &HashMap<String, u32>,
    direction: Direction,
    notes: &mut Vec<String>,
) -> Result<(EdgeList, bool), Error> {
    let (table, [source, target]) = Table::new(file, ["source", "target"], notes)?;
    let weight_column = table.column("weight")?;
    let used = [Some(source), Some(target), weight_column];
    notes.extend(table.note_unused(table.named_columns().filter(|&column| !used.contains(&Some(column)))));

    let mut numbers = Numbers::new(&table);
    let mut listed = Vec::new();
    for row in table.rows() {
        let row = row?;
        let node = |column, role| match row.cell(column) {
            "" => Err(file.error(row.line, format!("the {role} is empty"))),
            id => node_numbers.get(&*composed(id)).copied().ok_or_else(|| {
                file.error(row.line, format!("unknown id: the {role} {} is not in {NODES_FILE}", quoted(id)))
            }),
        };
        let edge = Edge { sender: node(source, "source")?, receiver: node(target, "target")? };
        let weight = weight_column.map_or(Ok(1.0), |column| numbers.parse(&row, column))?;
        // Normalising by degree takes the square root of a sum of weights.
        if weight < 0.0 {
            return Err(file.error(row.line, format!("the weight {weight} is negative")));
        }
        listed.push(ListedEdge { edge, weight, line: row.line });
    }
    numbers.finish()?;
    if listed.is_empty() {
        notes.push(file.note("there are no edges"));
    }
    Ok((EdgeList::merge(listed, direction, file, notes)?, weight_column.is_some()))
}
