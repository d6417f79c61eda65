//! A whole graph on a device.

use std::collections::BTreeMap;
use std::sync::Arc;

use burn::tensor::{DType, Device, Int, Tensor, TensorData};
use burn_scatter::{Edges, Result};
use burn_scatter_sample::{EdgeSet, Graph, SparseRows, Table};

use crate::arguments::{find, or_panic};
use crate::graphs::{Ends, from_csr};
use crate::{EdgeList, EdgeSets, Features, Relation, SparseFeatures};

/// The features and the edges of a [`Graph`] on a device, where they serve layers with and without autodiff. Times
/// stay in main memory. It is cheap to clone.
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
    /// A size past the device's limits.
    pub fn new(graph: Graph, device: &Device) -> Result<Self> {
        let device = &device.clone().without_autodiff();
        let edges = graph.edge_sets().iter().map(|set| Ok((Relation::from(set), edge_list(set, device)?)));
        let edges = EdgeSets::new(edges.collect::<Result<Vec<_>>>()?)?;
        // Once the graph is gone, features that no other graph shares are moved and not copied.
        let tables: Vec<_> = graph.node_sets().iter().map(|set| (set.name().into(), set.features().clone())).collect();
        drop(graph);
        let nodes = tables
            .into_iter()
            .map(|(name, table)| Ok((name, Features::from_table(Arc::unwrap_or_clone(table), device)?)));
        Ok(Self { nodes: nodes.collect::<Result<_>>()?, edges })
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

    /// The features of the set of nodes with this name, or an error that lists the names.
    pub fn node_set(&self, name: &str) -> Result<Features> {
        find("DeviceGraph::node_set", self.named_nodes(), Some(name)).cloned()
    }

    /// The set of edges with this name, or an error that lists the names.
    pub fn edge_set(&self, name: &str) -> Result<&EdgeList> {
        find("DeviceGraph::edge_set", self.edges.named(), Some(name))
    }

    /// The features of every set of nodes by its name, as a typed layer takes them.
    pub fn node_sets(&self) -> &BTreeMap<String, Features> {
        &self.nodes
    }

    /// Every set of edges, as a typed layer takes them.
    pub fn edge_sets(&self) -> &EdgeSets {
        &self.edges
    }

    fn named_nodes(&self) -> Vec<(&str, &Features)> {
        self.nodes.iter().map(|(name, features)| (name.as_str(), features)).collect()
    }
}

fn edge_list(set: &EdgeSet, device: &Device) -> Result<EdgeList> {
    let (csr, [senders, _]) = (set.csr(), set.node_counts());
    let edges = if csr.ids.is_none() {
        from_csr(&csr.offsets, &csr.senders, senders, device)?
    } else {
        let upload = |ends: Vec<u32>| Tensor::<1, Int>::from_data(ends.as_slice(), (device, DType::I32));
        Edges::bipartite(upload(set.senders()), upload(set.receivers()), senders, csr.offsets.len() - 1)?
    };
    let weights = set.weights().map(|weights| Tensor::from_data(weights.as_slice(), device));
    let features = set.features().map(|table| matrix(Table::clone(table), device));
    Ok(EdgeList::from_parts(if set.has_one_set() { Ends::One(edges) } else { Ends::Two(edges) }, weights, features))
}

impl Features {
    /// Moves a table to a device, where a sparse one stays sparse.
    ///
    /// # Errors
    ///
    /// A size past the device's limits.
    pub fn from_table(table: Table, device: &Device) -> Result<Self> {
        let Some(SparseRows { offsets, columns, values, .. }) = table.as_sparse() else {
            return Ok(matrix(table, device).into());
        };
        let values = Tensor::from_data(values.as_slice(), device);
        Ok(SparseFeatures::from_offsets(offsets.clone(), columns.clone(), values, table.width())?.into())
    }
}

pub fn matrix(table: Table, device: &Device) -> Tensor<2> {
    let shape = [table.rows(), table.width()];
    Tensor::from_data(TensorData::new(table.into_dense(), shape), device)
}
