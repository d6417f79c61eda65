//! The known labels around each example of a database: an input of a model, and two baselines.

use burn_scatter_data::{Graph, RowExamples, Table};

use super::votes::{as_inputs, as_outputs};
use crate::batches::Targets;
use crate::model::Layout;

/// In a row's history, each label counts this share of the next.
const DECAY: f64 = 0.8;

/// For each example, the group that its label is told to and the group that it hears from, if there are such.
type Grouping = Vec<[Option<u32>; 2]>;

/// A *tally* is the sum of each output over some labels, and then their count.
pub struct Groups<'a> {
    rows: &'a RowExamples,
    targets: &'a Targets,
    is_known: Vec<bool>,
    groupings: Vec<Grouping>,
    decay: f64,
}

impl<'a> Groups<'a> {
    /// The labels of the rows that reference the same row as an example's own, for each foreign key. Where a table references
    /// itself, also those of the row that is referenced and of those that reference it.
    ///
    /// Examples with times know every label that is strictly older. Others know those of the examples that `train`.
    pub fn of_neighbours(graph: &Graph, rows: &'a RowExamples, targets: &'a Targets, train: &[u32]) -> Self {
        let (layout, mut groupings) = (Layout::new(graph, rows), Vec::new());
        for (at, relation) in layout.reaching(rows.table).filter(|(_, relation)| !relation.has_many) {
            let each = |ends: fn(Option<u32>, Option<u32>) -> _| {
                let parent = |row: u32| graph.edge_sets()[at].neighbors(row).first().copied();
                rows.rows.iter().map(|&row| ends(Some(row), parent(row))).collect()
            };
            groupings.push(each(|_, parent| [parent; 2]));
            if relation.senders == rows.table {
                groupings.extend([each(|own, parent| [own, parent]), each(|own, parent| [parent, own])]);
            }
        }
        let mut is_known = vec![rows.have_times; rows.rows.len()];
        train.iter().for_each(|&item| is_known[item as usize] = true);
        Self { rows, targets, is_known, groupings, decay: 1.0 }
    }

    /// The strictly older labels of an example's own row.
    pub fn of_history(rows: &'a RowExamples, targets: &'a Targets) -> Self {
        let own = rows.rows.iter().map(|&row| [Some(row); 2]).collect();
        Self { rows, targets, is_known: vec![true; rows.rows.len()], groupings: vec![own], decay: DECAY }
    }

    /// The width of the [inputs](Self::inputs) of neighbours, for so many outputs.
    pub fn width(layout: &Layout, outputs: usize) -> usize {
        let references = layout.reaching(layout.target).filter(|(_, relation)| !relation.has_many);
        references.map(|(_, it)| if it.senders == layout.target { 3 } else { 1 }).sum::<usize>() * (outputs + 1)
    }

    /// For each example, the means and `ln(1 + count)` of each of its tallies. There must be a foreign key.
    pub fn inputs(&self) -> Table {
        let each = self.targets.width() + 1;
        let (width, mut values) = (each * self.groupings.len(), Vec::new());
        values.resize(width * self.is_known.len(), 0.0);
        for (at, grouping) in self.groupings.iter().enumerate() {
            self.visit(grouping, |item, tally| as_inputs(tally, &mut values[item * width + at * each..][..each]));
        }
        Table::dense(values, width).expect("each example has a whole row")
    }

    /// What a network would give for these examples if it took the vote, or the mean, of the smallest group that has a label.
    /// With none, that is the `trivial` output.
    pub fn outputs(&self, items: &[u32], trivial: &[f32]) -> Vec<f32> {
        let (mut values, mut sizes) = (trivial.repeat(items.len()), vec![f64::INFINITY; items.len()]);
        let mut places = vec![None; self.is_known.len()];
        items.iter().enumerate().for_each(|(place, &item)| places[item as usize] = Some(place));
        for grouping in &self.groupings {
            self.visit(grouping, |item, tally| {
                let count = tally[trivial.len()];
                if let Some(place) = places[item].filter(|&place| count > 0.0 && count < sizes[place]) {
                    let outputs = &mut values[place * trivial.len()..][..trivial.len()];
                    outputs.copy_from_slice(trivial);
                    as_outputs(tally, outputs, self.targets.are_classes());
                    sizes[place] = count;
                }
            });
        }
        values
    }

    /// Calls `hear` with each example that has a group, and the tally that it may know. Its own label is never in that.
    fn visit(&self, grouping: &Grouping, mut hear: impl FnMut(usize, &[f64])) {
        let label = |item: usize| self.targets.label(item as u32).filter(|_| self.is_known[item]);
        // With times, those that hear come before those that tell at the same time. Without, all have told by then.
        let mut events = Vec::new();
        for (item, &[told, heard]) in grouping.iter().enumerate() {
            let (time, first) = (self.rows.times[item], self.rows.have_times);
            events.extend(told.filter(|_| label(item).is_some()).map(|group| (group, time, first, item)));
            events.extend(heard.map(|group| (group, time, !first, item)));
        }
        events.sort_unstable();
        let last = self.targets.width();
        let add = |tally: &mut [f64], (output, value): (usize, f64), sign: f64| {
            tally[output] += sign * value;
            tally[last] += sign;
        };
        for group in events.chunk_by(|a, b| a.0 == b.0) {
            let mut tally = vec![0.0; last + 1];
            for &(_, _, order, item) in group {
                match label(item) {
                    Some(label) if order == self.rows.have_times => {
                        tally.iter_mut().filter(|_| self.decay < 1.0).for_each(|sum| *sum *= self.decay);
                        add(&mut tally, label, 1.0);
                    }
                    Some(label) if !self.rows.have_times && grouping[item][0] == grouping[item][1] => {
                        let mut others = tally.clone();
                        add(&mut others, label, -1.0);
                        hear(item, &others);
                    }
                    _ => hear(item, &tally),
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use burn_scatter_data::{Database, Dataset, LabelKind, ReadOptions};

    use super::*;

    /// Posts whose labels are powers of two, so that a sum tells which of them count. The first three have one author, and
    /// the second and third answer the first.
    fn posts(time: &str, labels: Option<&str>) -> (Dataset, Targets) {
        let folder = tempfile::tempdir().unwrap();
        let description = format!(
            "[tables.authors]\nfile = 'authors.csv'\nkey = 'id'\n[tables.posts]\nfile = 'posts.csv'\nkey = 'id'\n{time}\n\
             references = {{ answers = 'posts', author = 'authors' }}"
        );
        let posts = "id,author,answers,day,label\n0,a,,1,1\n1,a,0,2,2\n2,a,0,2,4\n3,b,,3,8\n";
        let files = [
            ("d.toml", &*description),
            ("authors.csv", "id\na\nb\n"),
            ("posts.csv", posts),
            ("l.csv", labels.unwrap_or("")),
        ];
        files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        let (mut database, mut options) =
            (Database::new(folder.path().join("d.toml"), "posts"), ReadOptions::default());
        (database.labels, options.labels) = (labels.map(|_| folder.path().join("l.csv")), Some(LabelKind::Numbers));
        let set = database.read(options).unwrap().data;
        let targets = Targets::new(&set.labels, 0);
        (set, targets)
    }

    /// For each post, the sums over the other answers to its post, that post, its own answers, and its author's other posts.
    fn sums((set, targets): &(Dataset, Targets), train: &[u32]) -> Vec<[f64; 4]> {
        let (groups, mut sums) =
            (Groups::of_neighbours(&set.graph, set.rows.as_ref().unwrap(), targets, train), vec![[0.0; 4]; 4]);
        groups
            .groupings
            .iter()
            .enumerate()
            .for_each(|(at, it)| groups.visit(it, |item, tally| sums[item][at] = tally[0]));
        sums
    }

    #[test]
    fn without_times_a_row_knows_the_training_labels_of_others() {
        let expected = [[0.0, 0.0, 2.0, 2.0], [0.0, 1.0, 0.0, 1.0], [2.0, 1.0, 0.0, 3.0], [0.0; 4]];
        assert_eq!(sums(&posts("", None), &[0, 1, 3]), expected);
    }

    #[test]
    fn with_times_a_row_knows_the_labels_that_are_strictly_older() {
        assert_eq!(
            sums(&posts("time = 'day'", None), &[0]),
            [[0.0; 4], [0.0, 1.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0], [0.0; 4]]
        );
    }

    #[test]
    fn a_history_is_the_mean_of_earlier_labels_in_which_the_latest_count_most() {
        let (set, targets) = posts("time = 'day'", Some("id,time,label\n0,7,100\n0,5,9\n1,5,100\n0,6,18\n"));
        let outputs = Groups::of_history(set.rows.as_ref().unwrap(), &targets).outputs(&[0, 1, 2, 3], &[-1.0]);
        assert_eq!(outputs, [14.0, -1.0, -1.0, 9.0]);
    }
}
