//! One graph as NumPy's arrays, named as by Platonov et al. (2023), PyTorch Geometric, OGB or Shchur et al. (2018).

mod archive;
mod labels;

use std::fs::File;
use std::path::Path;

use archive::{Archive, Checked};

use crate::edge_list::{Edge, EdgeList, check_bare_nodes, has_negative};
use crate::error::{check_memory, listed};
use crate::origin::origins;
use crate::{Dataset, Error, Graph, ReadOptions, Repeats, SparseRows, Table};

const FEATURES: [&str; 6] = ["node_features", "x", "node_feat", "features", "feat", "attr_matrix"];
const EDGES: [&str; 3] = ["edges", "edge_index", ADJACENCY[0]];
const WEIGHTS: [&str; 3] = ["edge_weight", "edge_weights", "weights"];
const EDGE_FEATURES: [&str; 3] = ["edge_attr", "edge_features", "edge_feat"];
/// SciPy's compressed rows: the columns, offsets, values and shape.
const ADJACENCY: [&str; 4] = ["adj_indices", "adj_indptr", "adj_data", "adj_shape"];
const ATTRIBUTES: [&str; 4] = ["attr_indices", "attr_indptr", "attr_data", "attr_shape"];

/// About what an edge takes while it is read and sorted.
const MEMORY_OF_EDGE: usize = 48;

impl Dataset {
    /// Reads a graph with its features, labels and splits from an `.npz` file. Needs the cargo feature `npz`.
    ///
    /// The repository's `docs/datasets.md` lists the array names. An array that is not read gets a note.
    ///
    /// # Errors
    ///
    /// [`Error::Read`] if the file cannot be opened. [`Error::Invalid`] if an array is missing, has the wrong shape, is
    /// not numeric, or contains a value that is out of range.
    pub fn read_npz(path: &Path, options: ReadOptions) -> Result<Self, Error> {
        let file = File::open(path).map_err(|cause| Error::Read { path: path.to_owned(), cause })?;
        let invalid =
            |cause: Box<dyn std::error::Error>| Error::Invalid { path: path.to_owned(), cause: cause.to_string() };
        let mut reader = Reader {
            archive: Archive::new(file).map_err(invalid)?,
            options,
            origins: Default::default(),
            notes: Vec::new(),
        };
        check_memory(path, reader.memory().map_err(invalid)?, options.memory)?;
        let data = reader.dataset().map_err(invalid)?;
        let Reader { archive, origins, mut notes, .. } = reader;
        let unused = listed(archive.unused.iter().map(String::as_str), 20);
        notes.extend((!unused.is_empty()).then(|| format!("these arrays are not used: {unused}")));
        Ok(Self {
            notes: notes.into_iter().map(|note| format!("{}: {note}", path.display())).collect(),
            origins,
            ..data
        })
    }
}

struct Reader {
    archive: Archive,
    options: ReadOptions,
    origins: [Vec<f64>; 2],
    notes: Vec<String>,
}

impl Reader {
    /// By the shapes that the largest arrays claim.
    fn memory(&mut self) -> Checked<u64> {
        let of_edges = if self.options.edge_features { &EDGE_FEATURES[..] } else { &[] };
        let (of_labels, mut bytes) = (if self.options.labels.is_some() { &labels::LABELS[..] } else { &[] }, 0);
        let costs =
            [(&EDGES[..], MEMORY_OF_EDGE / 2), (&FEATURES, 4), (&ATTRIBUTES, 16), (of_edges, 12), (of_labels, 32)];
        for (names, each) in costs {
            if let Some(name) = self.archive.find(names) {
                bytes += self.archive.shape(name)?.iter().product::<usize>() as u64 * each as u64;
            }
        }
        Ok(bytes)
    }

    fn dataset(&mut self) -> Checked<Dataset> {
        // Sorting the edges takes most memory, so it is over before the features are read.
        let claimed = self.claimed_nodes()?;
        let (listed, weights) = self.edges(claimed.unwrap_or(u32::MAX as usize - 1))?;
        let ends = || listed.iter().map(|edge| edge.sender.max(edge.receiver) as usize + 1).max().unwrap_or(0);
        let (nodes, rows) = (claimed.unwrap_or_else(ends), listed.len());
        let mut edges = EdgeList::new(listed, self.options.direction, None);

        let is_early = self.options.as_for_early_checkpoint;
        let name = self.archive.find(&WEIGHTS).filter(|_| weights.is_none() && !is_early && rows > 0);
        let weights =
            weights.map(Ok).or(name.map(|name| self.matrix(name, rows, "edges"))).map(|weights| match weights? {
                weights if weights.width() > 1 => Err("there is more than one weight per edge".into()),
                weights if has_negative(&weights) => Err("some are negative".into()),
                weights => Ok(weights),
            });
        let name = self.archive.find(&EDGE_FEATURES).filter(|_| self.options.edge_features && !is_early && rows > 0);
        let features = name.map(|name| self.centred(name, rows, 1));
        // No option leaves an array out, so one that the graph can do without must not stop it.
        let [weights, features] =
            [("weights", weights), ("features", features)].map(|(what, read): (_, Option<Checked<_>>)| {
                read?.map_err(|cause| self.notes.push(format!("the edges' {what} are left out: {cause}"))).ok()
            });
        if weights.iter().chain(&features).any(|values| edges.settle(values, Repeats::Mean)) {
            self.notes
                .push("an edge that is repeated with different values, in either direction, gets their mean".into());
        }
        let left_out = edges.left_out().into_iter().filter(|(rows, _)| !rows.is_empty());
        self.notes.extend(left_out.map(|(rows, remark)| format!("{} of the edges: {remark}", rows.len())));
        let [weights, features] =
            [weights, features].map(|values| values.map(|values| edges.merge(&values, |_| false)));
        let (senders, receivers) = edges.ends();
        drop(edges);

        // Until features or labels are read, the number of nodes is only a claim, which memory must not follow.
        let (of_nodes, Self { archive, options, notes, .. }) = (self.features(nodes)?, self);
        let labels = options.labels.map(|kind| labels::labels(archive, nodes, kind, *options, notes)).transpose()?;
        if of_nodes.is_none() && labels.is_none() {
            check_bare_nodes(nodes, rows)?;
        }
        let mut graph = of_nodes.into_iter().try_fold(Graph::new(senders, &receivers, nodes)?, Graph::with_features)?;
        graph = weights.map(Table::into_dense).into_iter().try_fold(graph, Graph::with_weights)?;
        let mut data = Dataset::from(features.into_iter().try_fold(graph, Graph::with_edge_features)?);
        if let Some(labels) = labels {
            (data.splits, data.labels) = (labels::splits(archive, &labels.strata(), *options)?, labels);
        }
        Ok(data)
    }

    fn claimed_nodes(&mut self) -> Checked<Option<usize>> {
        let stated = self.archive.find(&[ADJACENCY[3], ATTRIBUTES[3], "num_nodes"]);
        Ok(match (self.archive.find(&FEATURES), stated) {
            (Some(name), _) => Some(self.archive.shape(name)?[0]),
            (None, Some(name)) => self.sizes(name)?.first().copied(),
            (None, None) => {
                self.archive.find(&labels::LABELS).map(|it| self.archive.shape(it)).transpose()?.map(|it| it[0])
            }
        })
    }

    fn sizes(&mut self, name: &'static str) -> Checked<Vec<usize>> {
        Ok(self.archive.ids(name, "sizes", u32::MAX as usize)?.into_rows().into_iter().map(|it| it as usize).collect())
    }

    /// With the weights of a sparse matrix, unless those are all 1.
    fn edges(&mut self, nodes: usize) -> Checked<(Vec<Edge>, Option<Table>)> {
        let name = self.archive.require(&EDGES)?;
        if name == ADJACENCY[0] {
            let rows = self.sparse(ADJACENCY, nodes)?;
            let (mut edges, mut weights) = (Vec::new(), Vec::new());
            if rows.width() != nodes {
                return Err(format!("`adj_shape` is [{nodes}, {}]; expected a square", rows.width()).into());
            }
            for sender in 0..nodes as u32 {
                for (receiver, weight) in rows.row(sender as usize).filter(|entry| entry.1 != 0.0) {
                    edges.push(Edge { sender, receiver });
                    weights.push(weight);
                }
            }
            let are_plain = weights.iter().all(|&weight| weight == 1.0);
            return Ok((edges, (!are_plain).then(|| Table::dense(weights, 1)).transpose()?));
        }
        let array = self.archive.ids(name, "nodes", nodes)?;
        // Only the name tells which way two edges are listed.
        let array = if name == "edge_index" { array.transposed() } else { array }.with_columns(2, "[edges, 2]")?;
        Ok((
            (0..array.shape[0]).map(|row| Edge { sender: array.at(row, 0), receiver: array.at(row, 1) }).collect(),
            None,
        ))
    }

    fn features(&mut self, nodes: usize) -> Checked<Option<Table>> {
        match (self.archive.find(&FEATURES), self.archive.find(&ATTRIBUTES)) {
            (Some(name), _) => self.centred(name, nodes, 0).map(Some),
            (None, Some(_)) => self.sparse(ATTRIBUTES, nodes).map(Some),
            (None, None) => Ok(None),
        }
    }

    /// A row for each of so many `items`.
    fn matrix(&mut self, name: &'static str, rows: usize, items: &str) -> Checked<Table> {
        let array = self.archive.floats(name)?;
        array.expect(
            array.shape[0] == rows && !array.shape.contains(&0),
            &format!("[{items}, features], for {rows} {items}"),
        )?;
        let width = array.shape[1];
        Ok(Table::dense(array.into_rows(), width)?)
    }

    /// The features of the nodes, which are `set` 0, or of the edges. Where rounding blurred a column, they are read
    /// again.
    fn centred(&mut self, name: &'static str, rows: usize, set: usize) -> Checked<Table> {
        let rounded = self.matrix(name, rows, ["nodes", "edges"][set])?;
        let width = rounded.width();
        self.origins[set] = origins(rounded.stored().expect("the matrix is dense"), width, self.options);
        if self.origins[set].iter().all(|&origin| origin == 0.0) {
            return Ok(rounded);
        }
        drop(rounded);
        let exact = self.archive.array(name, "numbers", Some)?;
        let centred = (0..rows)
            .flat_map(|row| exact.row(row).zip(&self.origins[set]).map(|(value, origin)| (value - origin) as f32));
        Ok(Table::dense(centred.collect(), width)?)
    }

    fn sparse(&mut self, [columns, offsets, values, shape]: [&'static str; 4], rows: usize) -> Checked<Table> {
        let width = self.sizes(shape)?.get(1).copied().ok_or(format!("`{shape}` does not contain two sizes"))?;
        let (all, stored) =
            (self.archive.ids(columns, "columns", width)?.into_rows(), self.archive.floats(values)?.into_rows());
        let starts = self.sizes(offsets)?;
        if starts.len() != rows + 1
            || !starts.is_sorted()
            || [starts[0], starts[rows], stored.len()] != [0, all.len(), all.len()]
        {
            return Err(
                format!("`{offsets}`, `{columns}` and `{values}` do not form a sparse matrix of {rows} rows").into()
            );
        }
        let mut entries = SparseRows::default();
        starts.array_windows().for_each(|&[start, end]| entries.push((start..end).map(|at| (all[at], stored[at]))));
        Ok(Table::sparse(entries, width)?)
    }
}
