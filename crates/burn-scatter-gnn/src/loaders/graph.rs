//! A whole graph on a device.

use std::collections::BTreeMap;
use std::sync::Arc;

use burn::tensor::{Device, Tensor};
use burn_scatter::internal::{Pending, Uploads, is_gpu};
use burn_scatter::{Edges, Result};
use burn_scatter_sample::{EdgeSet, Graph, SparseRows, Table};

use crate::arguments::{find, or_panic};
use crate::graphs::{Ends, from_csr};
use crate::{EdgeList, EdgeSets, Features, Relation, SparseFeatures};

/// The features and edges of a [`Graph`] on a device. Times are not moved to the device. It is cheap to clone, and
/// works with and without autodiff.
///
/// ```
/// # use burn::tensor::Device;
/// # use burn_scatter_gnn::{Conv, DeviceGraph, GcnConvConfig, Graph, Table};
/// # let device = Device::flex();
/// let path = Graph::new(vec![0, 1], &[1, 2], 3)?.with_features(Table::dense(vec![1.0; 15], 5)?)?;
/// let path = DeviceGraph::new(path, &device)?;
/// let layer = GcnConvConfig::new(5, 2).init(&device);
/// assert_eq!(layer.convolve(path.features(), None, path.edges())?.dims(), [3, 2]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct DeviceGraph {
    nodes: BTreeMap<String, Features>,
    edges: EdgeSets,
}

impl DeviceGraph {
    /// Moves a graph to a device. Sparse features stay sparse, and the edges keep the order of their ids.
    ///
    /// # Errors
    ///
    /// A size that exceeds the device's limits.
    pub fn new(graph: Graph, device: &Device) -> Result<Self> {
        Self::stage(graph, &Uploads::new(device))?()
    }

    pub(crate) fn stage(graph: Graph, uploads: &Uploads) -> Result<Pending<Result<Self>>> {
        let edges = graph.edge_sets().iter().map(|set| Ok((Relation::from(set), edge_list(set, uploads)?)));
        let edges: Vec<_> = edges.collect::<Result<_>>()?;
        // Once the graph is gone, features that no other graph shares are moved and not copied.
        let tables: Vec<_> = graph.node_sets().iter().map(|set| (set.name().into(), set.features().clone())).collect();
        drop(graph);
        let nodes =
            tables.into_iter().map(|(name, table)| Ok((name, Features::stage(Arc::unwrap_or_clone(table), uploads)?)));
        let nodes: Vec<(String, _)> = nodes.collect::<Result<_>>()?;
        Ok(Box::new(move || {
            let edges: Vec<_> =
                edges.into_iter().map(|(relation, list)| Ok((relation, list()?))).collect::<Result<_>>()?;
            Ok(Self {
                nodes: nodes.into_iter().map(|(name, rows)| (name, rows())).collect(),
                edges: EdgeSets::new(edges)?,
            })
        }))
    }

    /// The features of the nodes. It panics if there are several sets of nodes.
    #[track_caller]
    pub fn features(&self) -> Features {
        or_panic(find("DeviceGraph::features", self.named_nodes(), None)).clone()
    }

    /// The edges, with their weights and features. It panics if there are several sets of edges.
    #[track_caller]
    pub fn edges(&self) -> &EdgeList {
        or_panic(find("DeviceGraph::edges", self.edges.named(), None))
    }

    /// The features of the set of nodes with this name. An unknown name is an error that lists the valid names.
    pub fn node_set(&self, name: &str) -> Result<Features> {
        find("DeviceGraph::node_set", self.named_nodes(), Some(name)).cloned()
    }

    /// The set of edges with this name. An unknown name is an error that lists the valid names.
    pub fn edge_set(&self, name: &str) -> Result<&EdgeList> {
        find("DeviceGraph::edge_set", self.edges.named(), Some(name))
    }

    /// The features of every node set by name, to pass to a typed layer.
    pub fn node_sets(&self) -> &BTreeMap<String, Features> {
        &self.nodes
    }

    /// All edge sets, to pass to a typed layer.
    pub fn edge_sets(&self) -> &EdgeSets {
        &self.edges
    }

    fn named_nodes(&self) -> Vec<(&str, &Features)> {
        self.nodes.iter().map(|(name, features)| (name.as_str(), features)).collect()
    }
}

fn edge_list(set: &EdgeSet, uploads: &Uploads) -> Result<Pending<Result<EdgeList>>> {
    let (csr, counts, has_one_set) = (set.csr(), set.node_counts(), set.has_one_set());
    let edges: Pending<Result<Edges>> = if csr.ids.is_none() {
        let edges = from_csr(&csr.offsets, &csr.senders, counts[0], uploads)?;
        Box::new(move || Ok(edges()))
    } else {
        let ends = [set.senders(), set.receivers()];
        // Only a GPU needs their number, to add self-loops without reading.
        let pairs = ends[0].iter().zip(&ends[1]);
        let loops = is_gpu(uploads.device()).then(|| pairs.filter(|(sender, receiver)| sender == receiver).count());
        let ends =
            ends.map(|ends| uploads.positions(ends.into_iter().map(|node| node as i32).collect(), uploads.device()));
        Box::new(move || Edges::unchecked(ends.map(|ends| ends()), counts, loops))
    };
    let weights = set.weights().map(|weights| uploads.floats(weights.to_vec(), [weights.len()]));
    let features = set.features().map(|table| matrix(Table::clone(table), uploads));
    Ok(Box::new(move || {
        let ends = if has_one_set { Ends::One(edges()?) } else { Ends::Two(edges()?) };
        Ok(EdgeList::from_parts(ends, weights.map(|it| it()), features.map(|it| it())))
    }))
}

impl Features {
    /// Moves a table to a device, where a sparse one stays sparse.
    ///
    /// # Errors
    ///
    /// A size that exceeds the device's limits.
    pub fn from_table(table: Table, device: &Device) -> Result<Self> {
        Ok(match Self::stage(table, &Uploads::new(device))?() {
            Self::Dense(rows) if device.is_autodiff() => rows.autodiff().into(),
            features => features,
        })
    }

    pub(crate) fn stage(table: Table, uploads: &Uploads) -> Result<Pending<Self>> {
        let Some(SparseRows { offsets, columns, values, .. }) = table.as_sparse() else {
            let rows = matrix(table, uploads);
            return Ok(Box::new(move || rows().into()));
        };
        let values = uploads.floats(values.clone(), [values.len()]);
        let sparse = SparseFeatures::stage(offsets.clone(), columns.clone(), values, table.width(), uploads)?;
        Ok(Box::new(move || sparse().into()))
    }
}

pub fn matrix(table: Table, uploads: &Uploads) -> Pending<Tensor<2>> {
    let shape = [table.rows(), table.width()];
    uploads.floats(table.into_dense(), shape)
}
