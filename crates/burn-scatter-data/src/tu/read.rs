//! Joins the files into a data set.

use std::path::Path;

use super::files::{EDGES, Files, GRAPH_INDICATOR, OF_EDGES, OF_GRAPHS, OF_NODES};
use super::graphs::Graphs;
use crate::error::unfit;
use crate::{Dataset, Error, LabelKind, Labels, ReadOptions, TuEncoding};

impl Dataset {
    /// Reads a collection of graphs in the TUDataset format (Morris et al. 2020) from `dir` or `dir/raw`. The
    /// repository's `docs/datasets.md` describes the files.
    ///
    /// For training, pass `None` as `trained`. For prediction, pass the encoding that was returned with the training
    /// data.
    ///
    /// Classes are read from the graph labels, and numbers from the graph attributes. If one of the two files is
    /// missing, the other is used. A graph may have no edges, or no nodes.
    ///
    /// ```no_run
    /// use burn_scatter_data::{Dataset, ReadOptions, cache_dir, download_tu};
    ///
    /// let dir = download_tu("MUTAG", &cache_dir()?.join("tu"))?;
    /// let (mutag, _encoding) = Dataset::read_tu(&dir, ReadOptions::default(), None)?;
    /// let molecules: Vec<_> = mutag.graphs().expect("a TU data set is a collection").collect();
    /// # Ok::<(), burn_scatter_data::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Folder`] if `dir` holds no data set or several, or lacks a file that `options` or `trained` needs.
    /// [`Error::Read`] if a file is unreadable, [`Error::Line`] for a wrong line, [`Error::Invalid`] if the files
    /// disagree in length, and [`Error::Unsettled`] for a column of labels that is not there.
    pub fn read_tu(
        dir: &Path,
        options: ReadOptions,
        trained: Option<&TuEncoding>,
    ) -> Result<(Self, TuEncoding), Error> {
        let files = Files::find(dir, options.memory)?;
        let mut candidates = OF_GRAPHS;
        if options.labels == Some(LabelKind::Numbers) {
            candidates.reverse();
        }
        let suffix = candidates.into_iter().find(|suffix| files.has(suffix));
        if suffix.is_none() && options.labels.is_some() {
            return Err(files.lacks(candidates[0], "training"));
        }
        let grid = suffix.map(|suffix| files.read::<f64>(suffix, None)).transpose()?;
        let labels = grid.as_ref().zip(options.labels).map(|(grid, kind)| grid.labels(kind, options));
        let labels = labels.transpose()?.unwrap_or(Labels::None);

        let mut notes = Vec::new();
        let graphs = Graphs::read(&files, suffix.zip(grid.map(|grid| grid.lines.len())), &mut notes)?;
        let edges = graphs.read_edges(&files, options.direction, &mut notes)?;
        let (nodes, path) = (graphs.nodes(), files.path(EDGES));
        let widths = trained.map(|it| [it.attributes, it.node_labels.len()]);
        let mut grids = files.features(OF_NODES, (nodes, "nodes", GRAPH_INDICATOR), widths, &mut notes)?;
        let mut origins = [grids.centre(options)?, Vec::new()];
        let built = edges
            .graph(nodes)
            .and_then(|graph| grids.add_to_nodes(graph, (&files.name, true), (options, trained), &mut notes));
        let (mut graph, mut encoding) = built.map_err(unfit(&path))?;

        let has_any = options.edge_features && OF_EDGES.iter().any(|suffix| files.has(suffix));
        if trained.map_or(has_any, |trained| trained.edges.is_some()) {
            let widths = encoding.edges.as_ref().map(|it| [it.attributes, it.labels.len()]);
            let mut grids = files.features(OF_EDGES, (edges.rows, "edges", EDGES), widths, &mut notes)?;
            origins[1] = grids.centre(options)?;
            graph = grids.add_to_edges(graph, (&edges, &path), &mut encoding.edges, &mut notes)?;
        } else {
            notes.extend(OF_EDGES.iter().filter_map(|suffix| files.note_unused(suffix)));
        }
        let unused = OF_GRAPHS.into_iter().filter(|&other| suffix != Some(other));
        notes.extend(unused.filter_map(|suffix| files.note_unused(suffix)));
        Ok((Self { node_offsets: Some(graphs.node_offsets()), labels, origins, notes, ..graph.into() }, encoding))
    }
}
