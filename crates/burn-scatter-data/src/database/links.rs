//! The row that each foreign key points at.

use std::collections::btree_map::{BTreeMap, Entry};

use super::keys::{Index, Miss};
use super::schema::names;
use super::table::OpenTable;
use crate::error::quoted;
use crate::{EdgeSet, Error, NodeSet};

/// In place of a row.
pub(super) const NO_ROW: u32 = u32::MAX;

/// One foreign key of one table.
pub(super) struct Link {
    /// The positions of the table that has it, and of the one that it references.
    pub tables: [usize; 2],
    /// Such as `orders(customerId)`.
    pub name: String,
    /// For each row of the first, a row of the second.
    pub parents: Vec<u32>,
}

pub(super) struct Links {
    pub all: Vec<Link>,
    /// The rows of each table.
    pub counts: Vec<usize>,
}

impl Links {
    /// Checks every key. It also returns the index of the `target` table.
    pub fn resolve(tables: &[OpenTable], target: usize, notes: &mut Vec<String>) -> Result<(Self, Index), Error> {
        let (mut indexes, mut counts) = (BTreeMap::new(), Vec::new());
        let referenced: Vec<_> = tables.iter().flat_map(|it| &it.references).map(|it| (it.table, &it.key)).collect();
        for (at, table) in tables.iter().enumerate() {
            let index = Index::new(&table.csv, &table.key)?;
            notes.extend(
                table
                    .csv
                    .file
                    .note_lines(index.empty.iter().copied(), "the key is empty, so nothing can reference the row"),
            );
            counts.push(index.count);
            // The largest tables are referenced by none, and their index is freed at once.
            if at == target || referenced.contains(&(at, &table.key)) {
                indexes.insert((at, &table.key), index);
            }
        }
        for &(at, key) in &referenced {
            if let Entry::Vacant(entry) = indexes.entry((at, key)) {
                entry.insert(Index::new(&tables[at].csv, key)?);
            }
        }
        let mut all = Vec::new();
        for (at, table) in tables.iter().enumerate().filter(|(_, table)| !table.references.is_empty()) {
            let own: Vec<_> = table.references.iter().map(|it| &indexes[&(it.table, &it.key)]).collect();
            for (reference, parents) in table.references.iter().zip(parents(table, &own, tables, notes)?) {
                let name = format!("{}({})", table.name, table.names(&reference.columns).join(", "));
                all.push(Link { tables: [at, reference.table], name, parents });
            }
        }
        let index = indexes.remove(&(target, &tables[target].key)).expect("the target's index was kept");
        Ok((Self { all, counts }, index))
    }

    /// Leaves out the rows that are `dropped`, and returns the new number of each row of each table.
    pub fn drop_rows(&mut self, dropped: &[Vec<bool>]) -> Vec<Vec<u32>> {
        let renumber = |(dropped, count): (&Vec<bool>, &mut usize)| {
            *count = 0;
            let number =
                |&is_dropped: &bool| if is_dropped { NO_ROW } else { std::mem::replace(count, *count + 1) as u32 };
            Vec::from_iter(dropped.iter().map(number))
        };
        let numbers: Vec<_> = dropped.iter().zip(&mut self.counts).map(renumber).collect();
        for Link { tables: [child, parent], parents, .. } in &mut self.all {
            let kept = parents.iter().zip(&dropped[*child]).filter(|(_, is_dropped)| !**is_dropped);
            *parents = kept.map(|(&row, _)| numbers[*parent].get(row as usize).copied().unwrap_or(NO_ROW)).collect();
        }
        numbers
    }
}

impl Link {
    /// The rows that reference something, ascending, and what they reference.
    pub fn ends(&self) -> (Vec<u32>, Vec<u32>) {
        (0..).zip(self.parents.iter().copied()).filter(|&(_, parent)| parent != NO_ROW).unzip()
    }

    /// The edges into the rows that are referenced. Their ids are the positions in [`ends`](Self::ends).
    pub fn upward(&self, nodes: &[NodeSet]) -> EdgeSet {
        let ([child, parent], (children, parents)) = (self.tables.map(|at| &nodes[at]), self.ends());
        let name = format!("{} to {}", self.name, parent.name());
        EdgeSet::new(name, (child, children), (parent, &parents)).expect("the rows are those of the tables")
    }

    /// The edges out of them.
    pub fn downward(&self, nodes: &[NodeSet]) -> EdgeSet {
        let ([child, parent], (children, parents)) = (self.tables.map(|at| &nodes[at]), self.ends());
        let name = format!("{} to {}", parent.name(), self.name);
        EdgeSet::new(name, (parent, parents), (child, &children)).expect("the rows are those of the tables")
    }
}

/// For each of a table's references, which has the index at its position.
fn parents(
    table: &OpenTable,
    indexes: &[&Index],
    all: &[OpenTable],
    notes: &mut Vec<String>,
) -> Result<Vec<Vec<u32>>, Error> {
    let (mut parents, mut misses) = (vec![Vec::new(); indexes.len()], BTreeMap::<_, Vec<_>>::new());
    for row in table.csv.rows() {
        let row = row?;
        for (at, (reference, index)) in table.references.iter().zip(indexes).enumerate() {
            let found = index.find(&row, &reference.columns);
            parents[at].push(
                found.inspect_err(|&miss| misses.entry((at, miss)).or_default().push(row.line)).unwrap_or(NO_ROW),
            );
        }
    }
    for ((at, miss), lines) in misses {
        let reference = &table.references[at];
        let fault = match miss {
            Miss::Empty => "are empty".into(),
            Miss::Unknown => format!("point at no row of {}", quoted(all[reference.table].name)),
        };
        let (count, rows, name) = (lines.len(), parents[at].len(), names(&table.names(&reference.columns)));
        notes.extend(
            table.csv.file.note_lines(lines, &format!("{count} of {rows} keys in {name} {fault}, and are left out")),
        );
    }
    Ok(parents)
}
