//! The table of edges.

use super::encoder::Encoder;
use super::encoding::{Field, Kind, owners};
use super::format::role;
use super::ids::Ids;
use super::reading::Reading;
use crate::csv::{CsvTable, Numbers};
use crate::edge_list::{Conflict, EdgeList, check_feature_size};
use crate::error::{quoted, unfit};
use crate::text::TextFile;
use crate::{Error, Graph, Repeats, Table};

pub(super) struct EdgeTable<'a> {
    pub table: CsvTable<'a>,
    ends: [usize; 2],
    weight: Option<usize>,
    /// The columns that may become features.
    others: Vec<usize>,
}

impl<'a> EdgeTable<'a> {
    pub fn open(file: &'a TextFile, reading: &mut Reading<'a>) -> Result<Self, Error> {
        let format = reading.format;
        let (table, ends) = CsvTable::new(file, format.ends(), reading.progress, &mut reading.notes)?;
        let ([mut weight], mut others) =
            format.assign(&table, &ends, [role("weight", &format.weight)], reading.trained.is_some())?;
        let unused: Vec<_> =
            if reading.trained.map_or(reading.options.edge_features, |trained| !trained.edges.is_empty()) {
                others.extend(weight.take());
                others.sort_unstable();
                let own_ids = [table.named("id"), table.named(role("id", &format.id).name())].concat();
                others.extract_if(.., |column| own_ids.contains(column)).collect()
            } else {
                std::mem::take(&mut others)
            };
        reading.notes.extend(table.note_columns("unused columns", &unused));
        for (remark, columns) in [("sources and targets", &ends[..]), ("weights", weight.as_slice())] {
            reading.columns.extend(table.note_columns(remark, columns));
        }
        Ok(Self { table, ends, weight, others })
    }

    /// The graph without the nodes' features, and the fields of the edges' features.
    pub fn read(&self, ids: &mut Ids, reading: &mut Reading) -> Result<(Graph, Vec<Field>), Error> {
        let (table, file, repeats) = (&self.table, self.table.file, reading.format.repeats);
        let mut encoder = Encoder::new(table, &self.others, reading.trained.map(|it| it.edges.as_slice()), reading)?;
        let (mut numbers, mut listed, mut lines, mut weights) =
            (Numbers::new(table), Vec::new(), Vec::new(), Vec::new());
        for row in table.rows() {
            let row = row?;
            listed.push(ids.edge(table, &row, self.ends)?);
            lines.push(row.line);
            if let Some(column) = self.weight {
                let weight = numbers.parse(&row, column)?;
                // Normalising by degree takes the square root of a sum of weights.
                if weight < 0.0 {
                    return Err(file.error(row.line, format!("the weight {weight} is negative")));
                }
                weights.push(weight);
            }
            encoder.push(&row, &mut numbers)?;
        }
        numbers.finish()?;
        let edges = EdgeList::new(listed, reading.options.direction, repeats);
        reading.notes.extend(edges.notes(file, &lines));
        let (fields, rows) = encoder.finish(&mut reading.notes)?;
        let merging = Merging { edges: &edges, file, lines: &lines };

        let (mut graph, width) = (edges.graph(ids.texts.len()).map_err(unfit(&file.path))?, rows.width());
        if !fields.is_empty() {
            let too_large = |error: Error| error.or_set("Leave a column out with", &["ignore"]);
            check_feature_size(graph.num_edges(), width, &file.path).map_err(too_large)?;
            check_feature_size(edges.rows, width, &file.path).map_err(too_large)?;
            let values = rows.into_dense();
            let fields: Vec<_> = owners(&fields).into_iter().map(|at| &fields[at]).collect();
            let contrast =
                |column: usize, _, _| format!("another value in column {} here than", quoted(&fields[column].name));
            let values = merging.merge(&values, width, contrast, |column| fields[column].kind == Kind::Date)?;
            graph =
                Table::dense(values, width).and_then(|it| graph.with_edge_features(it)).map_err(unfit(&file.path))?;
        } else if self.weight.is_some() || repeats == Some(Repeats::Sum) {
            weights.resize(lines.len(), 1.0);
            let contrast = |_, here, there| format!("weight {here} here but {there}");
            graph = graph.with_weights(merging.merge(&weights, 1, contrast, |_| false)?).map_err(unfit(&file.path))?;
        }
        Ok((graph, fields))
    }
}

struct Merging<'a> {
    edges: &'a EdgeList,
    file: &'a TextFile,
    /// That of each row.
    lines: &'a [usize],
}

impl Merging<'_> {
    /// [`EdgeList::merge`], checked. `contrast` words a column in which two rows of one edge differ, given both values.
    fn merge(
        &self,
        values: &[f32],
        width: usize,
        contrast: impl Fn(usize, f32, f32) -> String,
        has_no_sum: impl Fn(usize) -> bool,
    ) -> Result<Vec<f32>, Error> {
        let difference = |a, b| (0..width).find(|column| values[a * width + column] != values[b * width + column]);
        let remedies = [(false, "remove one"), (true, "make them equal, or read the edges as directed")];
        for (are_opposite, remedy) in remedies.into_iter().filter(|_| self.edges.repeats.is_none()) {
            if let Some(Conflict { first, again, .. }) =
                self.edges.conflict(are_opposite, |a, b| difference(a, b).is_some())
                && let Some(column) = difference(first, again)
            {
                let contrast = contrast(column, values[again * width + column], values[first * width + column]);
                let cause = format!("this edge has {contrast} on line {}: {remedy}", self.lines[first]);
                let error = self.file.error(self.lines[again], cause);
                return Err(error.or_set("Or choose sum, mean, max or keep with", &["repeats"]));
            }
        }
        let merged = self.edges.merge(values, width, has_no_sum);
        match merged.iter().all(|value| value.is_finite()) {
            true => Ok(merged),
            false => Err(self.file.invalid("the sum of a repeated edge is not a finite 32-bit number")),
        }
    }
}
