//! The table of edges.

use super::encoder::Encoder;
use super::encoding::{Field, Kind, owners};
use super::format::role;
use super::ids::{self, Ids};
use super::labels::{self, LabelColumns};
use super::reading::Reading;
use super::times::{self, Times, Until};
use crate::csv::{CsvTable, Numbers};
use crate::edge_list::{Conflict, Edge, EdgeList, check_feature_size, difference};
use crate::error::{quoted, unfit};
use crate::text::TextFile;
use crate::{Direction, EdgeSet, Error, Labels, NodeSet, Repeats, Table};

pub(super) struct EdgeTable<'a> {
    pub table: CsvTable<'a>,
    ends: [usize; 2],
    weight: Option<usize>,
    time: Option<usize>,
    label: Option<usize>,
    /// The columns that may become features.
    others: Vec<usize>,
    /// The columns without a role that look like times.
    dated: Vec<usize>,
}

/// What each row holds.
pub(super) struct EdgeRows {
    /// The source and the target.
    pub ends: Vec<[u32; 2]>,
    lines: Vec<usize>,
    weights: Vec<f32>,
    labels: Labels,
    pub fields: Vec<Field>,
    features: Table,
}

impl<'a> EdgeTable<'a> {
    pub fn open(file: &'a TextFile, reading: &mut Reading<'a>) -> Result<Self, Error> {
        let (format, is_trained) = (reading.format, reading.trained.is_some());
        let (table, ends) =
            CsvTable::new(file, format.header_of_edges(), format.ends(), reading.progress, &mut reading.notes)?;
        // These have no usual name: a column that is called `time` must not change the task.
        let mut taken = ends.to_vec();
        let mut given = |option, name: &Option<String>, may_be_absent| {
            let Some(_) = name else { return Ok(None) };
            let column = format.assign(&table, &taken, &[role(option, name)], may_be_absent)?.0[0];
            taken.extend(column);
            Ok::<_, Error>(column)
        };
        let time = given("time", &format.time, is_trained && !reading.keeps_times())?;
        let label = given("edge_label", &format.edge_label, is_trained)?;
        let (weight, mut others) = format.assign(&table, &taken, &[role("weight", &format.weight)], is_trained)?;
        let mut weight = weight[0];
        let dated = times::likely_columns(&table, &others);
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
        let roles = [("weights", weight), ("times", time), ("labels", label)];
        reading.columns.extend(table.note_columns("sources and targets", &ends));
        reading
            .columns
            .extend(roles.iter().filter_map(|(remark, column)| table.note_columns(remark, column.as_slice())));
        Ok(Self { table, ends, weight, time, label, others, dated })
    }

    /// The names of the columns of sources and of targets.
    pub fn end_names(&self) -> [&str; 2] {
        self.ends.map(|column| self.table.name(column))
    }

    /// The name of a column that looks like times and is not used as such.
    pub fn unused_times(&self) -> Option<&str> {
        self.dated.first().filter(|_| self.time.is_none()).map(|&column| self.table.name(column))
    }

    /// Drops the rows that are too late, and returns the name of the column that told.
    pub fn drop_later(&mut self, until: &Until, reading: &mut Reading) -> Result<String, Error> {
        let column = match (self.time, &self.dated[..]) {
            (Some(column), _) | (None, &[column]) => column,
            _ => {
                let cause =
                    format!("it is not clear which column holds the times, among {}", self.table.header.listed());
                return Err(self.table.file.invalid(cause).or_set("Name the time column with", &["time"]));
            }
        };
        until.drop_later(&mut self.table, column, "edge", &mut reading.notes)?;
        Ok(self.table.name(column).into())
    }

    /// `ids` are those of all nodes, or those of the sources and those of the targets.
    pub fn read(&self, ids: &mut [Ids], reading: &mut Reading) -> Result<EdgeRows, Error> {
        let (table, file) = (&self.table, self.table.file);
        let (trained, is_summed) =
            (reading.trained.map(|it| it.edges.as_slice()), reading.format.repeats == Some(Repeats::Sum));
        let mut encoder = Encoder::new(table, &self.others, trained, is_summed, reading)?;
        let (mut numbers, mut ends, mut lines, mut weights) = (Numbers::new(table), Vec::new(), Vec::new(), Vec::new());
        let mut labels = LabelColumns::new(reading.options.labels, self.label.as_slice());
        for row in table.rows() {
            let row = row?;
            ends.push(ids::ends(ids, table, &row, self.ends)?);
            lines.push(row.line);
            if let Some(column) = self.weight {
                let weight = numbers.parse(&row, column)?;
                // Normalising by degree takes the square root of a sum of weights.
                if weight < 0.0 {
                    return Err(file.error(row.line, format!("the weight {weight} is negative")));
                }
                weights.push(weight);
            }
            labels.push(&row, &mut numbers)?;
            encoder.push(&row, &mut numbers)?;
        }
        numbers.finish()?;
        self.check_header(ids, &mut reading.notes)?;
        let ((fields, features), labels) = (encoder.finish(&mut reading.notes)?, labels.finish(table, false, reading)?);
        if labels != Labels::None && reading.trained.is_none() {
            labels::check(&labels, file, &mut reading.notes)?;
        }
        Ok(EdgeRows { ends, lines, weights, labels, fields, features })
    }

    /// Whoever names the columns by what the first line holds would lose an edge.
    fn check_header(&self, ids: &[Ids], notes: &mut Vec<String>) -> Result<(), Error> {
        let (table, names) = (&self.table, self.end_names());
        let are_known = ids[0].has(names[0]) && ids[ids.len() - 1].has(names[1]);
        if !table.has_header || !(are_known || names.iter().all(|name| name.parse::<u64>().is_ok())) {
            return Ok(());
        } else if table.has_numbered_columns() {
            notes.extend(table.file.note_lines([table.header.line], "this line is read as the header, not as an edge"));
            return Ok(());
        }
        let error = table.file.error(table.header.line, format!("{} is an edge, not a header", table.header.listed()));
        Err(error.or_set("Name the columns in order, such as source,target, with", &["edge_header"]))
    }

    /// The edges among these nodes, or from the first set to the second, their labels, and what became of repeats.
    pub fn edge_set(
        &self,
        rows: EdgeRows,
        nodes: &[NodeSet],
        reading: &mut Reading,
    ) -> Result<(EdgeSet, Labels, Option<Repeats>), Error> {
        let (EdgeRows { ends, lines, mut weights, labels, fields, features }, file) = (rows, self.table.file);
        let ([from, to], repeats) = ([&nodes[0], &nodes[nodes.len() - 1]], self.repeats(reading)?);
        // Numbered after the sources, no target is taken for a source.
        let (first, direction) = match nodes.len() {
            1 => (0, reading.options.direction),
            _ => (from.count() as u32, Direction::Directed),
        };
        let listed = ends.into_iter().map(|[sender, target]| Edge { sender, receiver: first + target }).collect();
        let mut edges = EdgeList::new(listed, direction, repeats);
        let values = match fields.is_empty() {
            false => Some(features),
            true if self.weight.is_some() || repeats == Some(Repeats::Sum) => {
                weights.resize(lines.len(), 1.0);
                Some(Table::dense(weights, 1).map_err(unfit(&file.path))?)
            }
            true => None,
        };
        let differ = |a, b| values.as_ref().is_some_and(|values| difference(values, a, b).is_some());
        if repeats.is_none()
            && reading.options.keeps_repeats
            && edges.conflict(false, |_, _| true).or_else(|| edges.conflict(true, differ)).is_some()
        {
            edges.repeats = Some(Repeats::Keep);
        }
        reading.notes.extend(edges.notes(file, &lines));
        let (senders, mut receivers) = edges.ends();
        receivers.iter_mut().for_each(|receiver| *receiver -= first);
        let mut set = EdgeSet::new("edges", (from, senders), (to, &receivers)).map_err(unfit(&file.path))?;

        let merging = Merging { edges: &edges, file, lines: &lines };
        match values {
            Some(weights) if fields.is_empty() => {
                let contrast = |_, here, there| format!("weight {here} here but {there}");
                let weights = merging.merge(&weights, contrast, |_| false)?.into_dense();
                set = set.with_weights(weights).map_err(unfit(&file.path))?;
            }
            Some(features) => {
                let too_large = |error: Error| error.or_set("Leave a column out with", &["ignore"]);
                check_feature_size(set.count(), &features, &file.path).map_err(too_large)?;
                let fields: Vec<_> = owners(&fields).into_iter().map(|at| &fields[at]).collect();
                let contrast = |column: usize, _, _| {
                    format!("a different value in column {} here than", quoted(&fields[column].name))
                };
                let features = merging.merge(&features, contrast, |column| fields[column].kind == Kind::Date)?;
                set = set.with_features(features).map_err(unfit(&file.path))?;
            }
            None => {}
        }
        if let Some(column) = self.time.filter(|_| reading.keeps_times()) {
            let of_rows = Times::read(&self.table, column)?.micros;
            let times: Vec<_> = edges.origins().map(|row| of_rows[row]).collect();
            set = set.with_times(&times).map_err(unfit(&file.path))?;
        }
        Ok((set, labels.select(edges.origins().map(Some)), edges.repeats))
    }

    /// Merging rows would give an edge what is known only later, or another's label.
    fn repeats(&self, reading: &Reading) -> Result<Option<Repeats>, Error> {
        match (reading.format.repeats, reading.keeps_times() || reading.format.edge_label.is_some()) {
            (None | Some(Repeats::Keep), true) => Ok(Some(Repeats::Keep)),
            (Some(_), true) => {
                let error =
                    self.table.file.invalid("its rows have times or labels, so repeated edges cannot be merged");
                Err(error.or_set("Leave out", &["repeats"]))
            }
            (repeats, false) => Ok(repeats),
        }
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
        values: &Table,
        contrast: impl Fn(usize, f32, f32) -> String,
        has_no_sum: impl Fn(usize) -> bool,
    ) -> Result<Table, Error> {
        let remedies = [(false, "remove one"), (true, "make them equal, or read the edges as directed")];
        for (are_opposite, remedy) in remedies.into_iter().filter(|_| self.edges.repeats.is_none()) {
            if let Some(Conflict { first, again, .. }) =
                self.edges.conflict(are_opposite, |a, b| difference(values, a, b).is_some())
                && let Some((column, [there, here])) = difference(values, first, again)
            {
                let contrast = contrast(column, here, there);
                let cause = format!("this edge has {contrast} on line {}: {remedy}", self.lines[first]);
                let error = self.file.error(self.lines[again], cause);
                return Err(error.or_set("Or choose sum, mean, max or keep with", &["repeats"]));
            }
        }
        let merged = self.edges.merge(values, has_no_sum);
        match merged.stored().unwrap_or_else(|sparse| &sparse.values).iter().all(|value| value.is_finite()) {
            true => Ok(merged),
            false => Err(self.file.invalid("the sum of a repeated edge is not a finite 32-bit number")),
        }
    }
}
