//! The raw folders of the Open Graph Benchmark (Hu et al. 2020).

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};

use crate::edge_list::{Edge, EdgeList, check_bare_nodes, has_negative};
use crate::error::{listed, unfit};
use crate::folder::{OGB_EDGES as EDGES, unwrapped};
use crate::number_files::{FeatureGrids, Grid, Number, has_only_whole_numbers};
use crate::{Dataset, Error, Graph, Labels, ReadOptions, Repeats, Split, Table, TuEncoding};

const NODE_COUNTS: &str = "num-node-list.csv.gz";
const EDGE_COUNTS: &str = "num-edge-list.csv.gz";
const NODE_FEATURES: &str = "node-feat.csv.gz";
const EDGE_FEATURES: &str = "edge-feat.csv.gz";
const EDGE_WEIGHTS: &str = "edge_weight.csv.gz";

impl Dataset {
    /// Reads an Open Graph Benchmark (OGB) folder, which contains one graph or a collection, with its split. The
    /// repository's `docs/datasets.md` describes the files.
    ///
    /// For training, pass `None` as `trained`. For prediction, pass the encoding that was returned with the training
    /// data.
    ///
    /// In a collection, a feature file that contains only whole numbers is read as categories.
    ///
    /// # Errors
    ///
    /// A file is missing, is malformed or disagrees in length with another, or `options.label` names a column that does
    /// not exist.
    pub fn read_ogb(
        dir: &Path,
        options: ReadOptions,
        trained: Option<&TuEncoding>,
    ) -> Result<(Self, TuEncoding), Error> {
        let (raw, mut notes) = (Raw { path: unwrapped(dir), options, used: RefCell::default() }, Vec::new());
        let offsets = raw.offsets(NODE_COUNTS)?;
        let (graphs, nodes) = (offsets.len() - 1, offsets[offsets.len() - 1]);
        let is_collection = graphs > 1 || raw.has("graph-label.csv.gz");
        let (edges, weights) = raw.edges(&offsets, &mut notes)?;
        let has_features =
            trained.map_or_else(|| raw.has(NODE_FEATURES), |it| it.attributes + it.node_labels.len() > 0);
        let (widths, mut edges) = (trained.map(|it| [it.attributes, it.node_labels.len()]), Some(edges));
        let reads_edge_features =
            trained.map_or(options.edge_features && raw.has(EDGE_FEATURES), |it| it.edges.is_some());
        // The listed edges take most memory, so they go before the features come.
        let (rows, (senders, receivers)) = edges.as_ref().map(|edges| (edges.rows, edges.ends())).unwrap_or_default();
        edges.take_if(|_| !reads_edge_features);
        if !has_features {
            check_bare_nodes(nodes, rows).map_err(|cause| raw.invalid(NODE_COUNTS, cause))?;
        }
        let mut grids = raw.features(NODE_FEATURES, (nodes, "nodes", NODE_COUNTS), is_collection, widths)?;
        let mut origins = [grids.centre(options)?, Vec::new()];
        let name = dir.display().to_string();
        let built = Graph::new(senders, &receivers, nodes)
            .and_then(|graph| grids.add_to_nodes(graph, (&name, is_collection), (options, trained), &mut notes));
        let (mut graph, mut encoding) = built.map_err(unfit(&raw.path.join(NODE_COUNTS)))?;
        drop(receivers);

        if let Some(weights) = weights {
            graph = graph.with_weights(weights).map_err(unfit(&raw.path.join(EDGE_WEIGHTS)))?;
        }
        if let Some(edges) = edges {
            let widths = encoding.edges.as_ref().map(|it| [it.attributes, it.labels.len()]);
            let mut grids = raw.features(EDGE_FEATURES, (edges.rows, "edges", EDGES), is_collection, widths)?;
            origins[1] = grids.centre(options)?;
            graph =
                grids.add_to_edges(graph, (&edges, &raw.path.join(EDGE_FEATURES)), &mut encoding.edges, &mut notes)?;
        }

        let mut data = Self { node_offsets: is_collection.then_some(offsets), origins, notes, ..graph.into() };
        let (item, items) = if is_collection { ("graph", graphs) } else { ("node", nodes) };
        let labels = format!("{item}-label.csv.gz");
        if let Some(kind) = options.labels.filter(|_| trained.is_none() || raw.has(&labels)) {
            let grid = raw.grid::<Option<f64>>(&labels, None)?;
            data.labels = grid.of_length(items, &format!("{item}s"), NODE_COUNTS)?.labels(kind, options)?;
            data.splits.extend(raw.split(&data.labels)?);
        } else if trained.is_some() {
            raw.used.borrow_mut().push(labels);
        } else if raw.path.join("../split").exists() {
            let split = dir.join("split");
            data.notes
                .push(format!("{}: this split is not used, so scores are not comparable with OGB's", split.display()));
        }
        data.notes.extend(raw.note_unused());
        Ok((data, encoding))
    }
}

/// The folder `raw`.
struct Raw {
    path: PathBuf,
    options: ReadOptions,
    /// The names of the files that were read.
    used: RefCell<Vec<String>>,
}

impl Raw {
    fn has(&self, file: &str) -> bool {
        self.path.join(file).symlink_metadata().is_ok()
    }

    fn grid<T: Number>(&self, file: &str, width: Option<usize>) -> Result<Grid<T>, Error> {
        self.used.borrow_mut().push(file.into());
        Grid::read(self.path.join(file), width, self.options.memory)
    }

    fn note_unused(&self) -> Option<String> {
        let names = fs::read_dir(&self.path).ok()?.flatten().filter_map(|entry| entry.file_name().into_string().ok());
        let mut names: Vec<_> =
            names.filter(|name| !name.starts_with('.') && !self.used.borrow().contains(name)).collect();
        names.sort_unstable();
        let names = Some(listed(names.iter().map(String::as_str), 12)).filter(|names| !names.is_empty())?;
        Some(format!("{}: these files are not used: {names}", self.path.display()))
    }

    fn invalid(&self, file: &str, cause: String) -> Error {
        Error::Invalid { path: self.path.join(file), cause }
    }

    /// The sums of the first 0, 1, 2 and more of a file's counts.
    fn offsets(&self, file: &str) -> Result<Vec<usize>, Error> {
        let (counts, mut offsets) = (self.grid::<i64>(file, Some(1))?, vec![0]);
        for (line, count) in counts.rows() {
            let end =
                u32::try_from(count[0]).ok().and_then(|count| count.checked_add(offsets[offsets.len() - 1] as u32));
            let wrong = || counts.file.error(line, "a count is negative, or the counts add up to 2³² or more");
            offsets.push(end.ok_or_else(wrong)? as usize);
        }
        if counts.lines.is_empty() { Err(counts.file.invalid("it lists no graphs")) } else { Ok(offsets) }
    }

    /// With the weight of each, if there is a file of those.
    fn edges(&self, nodes: &[usize], notes: &mut Vec<String>) -> Result<(EdgeList, Option<Vec<f32>>), Error> {
        let rows = self.offsets(EDGE_COUNTS)?;
        if rows.len() != nodes.len() {
            let cause = format!("it has {} graphs, but {NODE_COUNTS} has {}", rows.len() - 1, nodes.len() - 1);
            return Err(self.invalid(EDGE_COUNTS, cause));
        }
        let grid = self.grid::<i64>(EDGES, Some(2))?.of_length(rows[rows.len() - 1], "edges", EDGE_COUNTS)?;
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
        let Grid { file, lines, values, .. } = grid;
        drop(values);
        let (mut edges, mut weights) = (EdgeList::new(listed, self.options.direction, None), None);
        if self.has(EDGE_WEIGHTS) && !self.options.as_for_early_checkpoint {
            let grid = self.grid::<f32>(EDGE_WEIGHTS, Some(1))?.of_length(edges.rows, "edges", EDGES)?;
            let rows = Table::dense(grid.values, 1).map_err(unfit(&grid.file.path))?;
            if has_negative(&rows) {
                notes.push(grid.file.note("the weights are left out, as some are negative"));
            } else {
                // ogbl-collab lists a pair once for each year.
                let are_summed = edges.settle(&rows, Repeats::Sum);
                notes.extend(are_summed.then(|| grid.file.note("the weights of a repeated edge are added up")));
                weights = Some(edges.merge(&rows, |_| false).into_dense());
            }
        }
        notes.extend(edges.notes(&file, &lines));
        Ok((edges, weights))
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
        let (width, mut grids) = (trained.map(|[numbers, categories]| numbers + categories), FeatureGrids::default());
        let are_categories = match trained {
            Some([_, categories]) => categories > 0,
            None => may_be_categories && has_only_whole_numbers(self.path.join(file))?,
        };
        match are_categories {
            true => grids.labels = Some(self.grid(file, width)?.of_length(items, noun, list)?),
            false => grids.attributes = Some(self.grid(file, width)?.of_length(items, noun, list)?),
        }
        Ok(grids)
    }

    /// That in the one folder of `../split`.
    fn split(&self, labels: &Labels) -> Result<Option<Split>, Error> {
        let path = self.path.join("../split");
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
            let grid = Grid::<i64>::read(folder.join(format!("{name}.csv.gz")), Some(1), self.options.memory)?;
            let item = |(line, id): (_, &[i64])| {
                u32::try_from(id[0]).map_err(|_| grid.file.error(line, "this is not a valid id"))
            };
            grid.rows().map(item).collect::<Result<_, Error>>()
        });
        let split = Split::given([train?, validation?, test?], &labels.strata());
        split.map(Some).map_err(|cause| Error::Folder { path: folder.clone(), cause })
    }
}
