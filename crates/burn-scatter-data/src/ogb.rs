//! The raw folders of the Open Graph Benchmark (Hu et al. 2020).

use std::fs;
use std::path::{Path, PathBuf};

use crate::edge_list::{Edge, EdgeList};
use crate::error::unfit;
use crate::folder::{OGB_EDGES as EDGES, unwrapped};
use crate::number_files::{FeatureGrids, Grid};
use crate::text::TextFile;
use crate::{Dataset, Error, Labels, ReadOptions, Split, TuEncoding};

const NODE_COUNTS: &str = "num-node-list.csv.gz";
const EDGE_COUNTS: &str = "num-edge-list.csv.gz";
const NODE_FEATURES: &str = "node-feat.csv.gz";
const EDGE_FEATURES: &str = "edge-feat.csv.gz";

/// Without a file of features nothing else bounds the nodes, and memory must not follow a number in a file.
const MAX_NODES_BEYOND_ENDS: usize = 10_000_000;

impl Dataset {
    /// Reads OGB's folder of a set of graphs, or of one graph, with its split. `trained` is the encoding of a model
    /// that is to predict.
    ///
    /// In a set of graphs, features that are written as whole numbers are categories.
    ///
    /// # Errors
    ///
    /// A file that is missing, malformed or of another length than the others, or labels in several columns of which
    /// none is chosen.
    pub fn read_ogb(
        dir: &Path,
        options: ReadOptions,
        trained: Option<&TuEncoding>,
    ) -> Result<(Self, TuEncoding), Error> {
        let (raw, mut notes) = (Raw(unwrapped(dir)), Vec::new());
        let offsets = raw.offsets(NODE_COUNTS)?;
        let (graphs, nodes) = (offsets.len() - 1, offsets[offsets.len() - 1]);
        let is_collection = graphs > 1 || raw.has("graph-label.csv.gz");
        let edges = raw.edges(&offsets, options, &mut notes)?;

        let widths = trained.map(|it| [it.attributes, it.node_labels.len()]);
        let grids = raw.features(NODE_FEATURES, (nodes, "nodes", NODE_COUNTS), is_collection, widths)?;
        if grids.is_empty() && nodes > 2 * edges.rows + MAX_NODES_BEYOND_ENDS {
            let cause = format!("{nodes} nodes with no features are too many for {} edges", edges.rows);
            return Err(raw.invalid(NODE_COUNTS, cause));
        }
        let name = dir.display().to_string();
        let built = edges.graph(nodes).and_then(|graph| grids.add_to_nodes(graph, &name, trained, &mut notes));
        let (mut graph, mut encoding) = built.map_err(unfit(&raw.0.join(NODE_COUNTS)))?;

        let path = raw.0.join(EDGE_FEATURES);
        if trained.map_or(options.edge_features && raw.has(EDGE_FEATURES), |it| it.edges.is_some()) {
            let widths = encoding.edges.as_ref().map(|it| [it.attributes, it.labels.len()]);
            let grids = raw.features(EDGE_FEATURES, (edges.rows, "edges", EDGES), is_collection, widths)?;
            graph = grids.add_to_edges(graph, (&edges, &path), &mut encoding.edges, &mut notes)?;
        } else if raw.has(EDGE_FEATURES) {
            notes.push(format!("{}: this file is not used", path.display()));
        }

        let mut data = Self { node_offsets: is_collection.then_some(offsets), notes, ..graph.into() };
        if let Some(kind) = options.labels {
            let (item, items) = if is_collection { ("graph", graphs) } else { ("node", nodes) };
            let grid = Grid::<Option<f64>>::new(raw.text(&format!("{item}-label.csv.gz"))?, None)?;
            data.labels = grid.of_length(items, &format!("{item}s"), NODE_COUNTS)?.labels(kind, options.label)?;
            data.splits.extend(raw.split(&data.labels)?);
        }
        Ok((data, encoding))
    }
}

/// The folder `raw`.
struct Raw(PathBuf);

impl Raw {
    fn has(&self, file: &str) -> bool {
        self.0.join(file).symlink_metadata().is_ok()
    }

    fn text(&self, file: &str) -> Result<TextFile, Error> {
        TextFile::read(self.0.join(file))
    }

    fn invalid(&self, file: &str, cause: String) -> Error {
        Error::Invalid { path: self.0.join(file), cause }
    }

    /// The sums of the first 0, 1, 2 and more of a file's counts.
    fn offsets(&self, file: &str) -> Result<Vec<usize>, Error> {
        let (counts, mut offsets) = (Grid::<i64>::new(self.text(file)?, Some(1))?, vec![0]);
        for (line, count) in counts.rows() {
            let end =
                u32::try_from(count[0]).ok().and_then(|count| count.checked_add(offsets[offsets.len() - 1] as u32));
            let wrong = || counts.file.error(line, "a count is negative, or the counts add up to 2³² or more");
            offsets.push(end.ok_or_else(wrong)? as usize);
        }
        if counts.lines.is_empty() { Err(counts.file.invalid("it lists no graphs")) } else { Ok(offsets) }
    }

    fn edges(&self, nodes: &[usize], options: ReadOptions, notes: &mut Vec<String>) -> Result<EdgeList, Error> {
        let rows = self.offsets(EDGE_COUNTS)?;
        if rows.len() != nodes.len() {
            let cause = format!("it has {} graphs, but {NODE_COUNTS} has {}", rows.len() - 1, nodes.len() - 1);
            return Err(self.invalid(EDGE_COUNTS, cause));
        }
        let grid =
            Grid::<i64>::new(self.text(EDGES)?, Some(2))?.of_length(rows[rows.len() - 1], "edges", EDGE_COUNTS)?;
        let mut listed = Vec::with_capacity(grid.lines.len());
        for (&[first, end], &[first_row, end_row]) in nodes.array_windows().zip(rows.array_windows()) {
            for row in first_row..end_row {
                let node = |id: i64| match (0..(end - first) as i64).contains(&id) {
                    true => Ok(first as u32 + id as u32),
                    false => Err(grid
                        .file
                        .error(grid.lines[row], format!("unknown node {id}: its graph has {} nodes", end - first))),
                };
                listed.push(Edge { sender: node(grid.row(row)[0])?, receiver: node(grid.row(row)[1])? });
            }
        }
        let edges = EdgeList::new(listed, options.direction, None);
        notes.extend(edges.notes(&grid.file, &grid.lines));
        Ok(edges)
    }

    /// `trained` has the columns of numbers and of categories that a model needs.
    fn features(
        &self,
        file: &str,
        (items, noun, list): (usize, &str, &str),
        may_be_categories: bool,
        trained: Option<[usize; 2]>,
    ) -> Result<FeatureGrids, Error> {
        if !trained.map_or_else(|| self.has(file), |widths| widths != [0, 0]) {
            return Ok(FeatureGrids::default());
        }
        let (file, width) = (self.text(file)?, trained.map(|[numbers, categories]| numbers + categories));
        let are_whole = || may_be_categories && !file.text.contains(['.', 'e', 'E']);
        let mut grids = FeatureGrids::default();
        match trained.map_or_else(are_whole, |[_, categories]| categories > 0) {
            true => grids.labels = Some(Grid::new(file, width)?.of_length(items, noun, list)?),
            false => grids.attributes = Some(Grid::new(file, width)?.of_length(items, noun, list)?),
        }
        Ok(grids)
    }

    /// That in the one folder of `../split`.
    fn split(&self, labels: &Labels) -> Result<Option<Split>, Error> {
        let path = self.0.join("../split");
        if !path.exists() {
            return Ok(None);
        }
        let entries = fs::read_dir(&path).map_err(|cause| Error::Read { path: path.clone(), cause })?;
        let folders: Vec<_> = entries.flatten().map(|entry| entry.path()).filter(|path| path.is_dir()).collect();
        let [folder] = &folders[..] else {
            return Err(Error::Folder {
                path,
                cause: format!("it holds {} splits, but should hold one", folders.len()),
            });
        };
        let [train, validation, test] = ["train", "valid", "test"].map(|name| {
            let grid = Grid::<i64>::new(TextFile::read(folder.join(format!("{name}.csv.gz")))?, Some(1))?;
            let item =
                |(line, id): (_, &[i64])| u32::try_from(id[0]).map_err(|_| grid.file.error(line, "this is no id"));
            grid.rows().map(item).collect::<Result<_, Error>>()
        });
        let split = Split::given([train?, validation?, test?], &labels.strata());
        split.map(Some).map_err(|cause| Error::Folder { path: folder.clone(), cause })
    }
}
