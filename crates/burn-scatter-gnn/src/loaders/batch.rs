//! Many graphs as one.

use burn::tensor::{Device, Tensor};
use burn_scatter::internal::Uploads;
use burn_scatter::{Edges, Result, Segments};
use burn_scatter_sample::{Graph, Table};

use crate::arguments::{Argument, plain_unless_tracked};
use crate::graphs::Ends;
use crate::{DeviceGraph, EdgeList};

/// Several graphs joined into one disconnected graph, which works with any layer. Each graph's nodes and edges are
/// numbered after those of the previous graphs. A graph without nodes keeps its position in the batch.
///
/// ```
/// # use burn::tensor::Device;
/// # use burn_scatter_gnn::{Aggregation, GlobalPoolConfig, Graph, GraphBatch, Table};
/// let pair = Graph::new(vec![0, 1], &[1, 0], 2)?.with_features(Table::dense(vec![1.0, 3.0], 1)?)?;
/// let single = Graph::new(vec![], &[], 1)?.with_features(Table::dense(vec![5.0], 1)?)?;
/// let batch = GraphBatch::from_host([&pair, &single], &Device::flex())?;
///
/// let means = GlobalPoolConfig::new(Aggregation::Mean).init().forward(batch.features, &batch.graphs);
/// assert_eq!(means.try_into_vec_as::<f32>()?, [2.0, 5.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GraphBatch {
    /// The features of all nodes, `[nodes, F]`.
    pub features: Tensor<2>,
    /// The edges of all graphs.
    pub edges: Edges,
    /// The graph of each node.
    pub graphs: Segments,
    /// The features of all edges, `[edges, C]`, if the graphs have any.
    pub edge_features: Option<Tensor<2>>,
    /// The weights of all edges, `[edges]`, if the graphs have any.
    pub weights: Option<Tensor<1>>,
}

impl GraphBatch {
    /// Joins graphs that are on a device, each as its features of `[nodes, F]` and its edges.
    ///
    /// Nothing is sorted again or read back, and gradients flow to the features.
    ///
    /// # Errors
    ///
    /// No graphs, bipartite edges, or features that differ from their edges in the number of nodes,
    /// or from the first graph's in width, dtype or device.
    pub fn new<'a>(graphs: impl IntoIterator<Item = (Tensor<2>, &'a Edges)>) -> Result<Self> {
        let argument = Argument { operation: "GraphBatch::new", name: "graphs" };
        let (features, edges): (Vec<_>, Vec<_>) = graphs.into_iter().unzip();
        let first = features.first().cloned().ok_or_else(|| argument.value_error("empty", "at least one graph"))?;
        let mut offsets = vec![0];
        for (at, (features, edges)) in features.iter().zip(&edges).enumerate() {
            let nodes = argument.one_node_set(edges)?;
            let reason = format!("the nodes of graph {at} by the features of the first");
            argument.check_shape(features.dims(), [nodes, first.dims()[1]], &reason)?;
            argument.check_dtype(features.dtype(), first.dtype(), "the first features")?;
            for device in [features.device(), edges.device()] {
                argument.check_device(&device, &first.device(), "the first features")?;
            }
            offsets.push(offsets[at] + nodes);
        }
        let graphs = Segments::from_offsets(&offsets, &first.device())?;
        Ok(Self {
            features: stack_rows(features),
            edges: Edges::concat(edges)?,
            graphs,
            edge_features: None,
            weights: None,
        })
    }

    /// Like [`new`](Self::new), for graphs that also have edge features of shape `[edges, C]`.
    ///
    /// # Errors
    ///
    /// The errors of [`new`](Self::new), and edge features that differ from their edges in number, or from the first
    /// graph's in width, dtype or device.
    pub fn with_edge_features<'a>(graphs: impl IntoIterator<Item = (Tensor<2>, &'a Edges, Tensor<2>)>) -> Result<Self> {
        let argument = Argument { operation: "GraphBatch::with_edge_features", name: "graphs" };
        let (graphs, rows): (Vec<_>, Vec<_>) =
            graphs.into_iter().map(|(nodes, edges, rows)| ((nodes, edges), rows)).unzip();
        for (at, ((_, edges), own)) in graphs.iter().zip(&rows).enumerate() {
            let reason = format!("the edges of graph {at} by the edge features of the first");
            argument.check_shape(own.dims(), [edges.len(), rows[0].dims()[1]], &reason)?;
            argument.check_dtype(own.dtype(), rows[0].dtype(), "the first edge features")?;
            argument.check_device(&own.device(), &edges.device(), "their edges")?;
        }
        let batch = Self::new(graphs)?;
        Ok(Self { edge_features: Some(stack_rows(rows)), ..batch })
    }

    /// Joins graphs that are in main memory, and moves them to `device` together. For many small graphs this is faster
    /// than [`new`](Self::new). Each graph must be *plain*, with one node set and one edge set. Sparse features are
    /// made dense.
    ///
    /// # Errors
    ///
    /// The errors of [`Graph::join`], a graph that is not plain, or a size that exceeds the device's limits.
    pub fn from_host<'a>(graphs: impl IntoIterator<Item = &'a Graph>, device: &Device) -> Result<Self> {
        let (argument, mut offsets) = (Argument { operation: "GraphBatch::from_host", name: "graphs" }, vec![0]);
        let counted = graphs.into_iter().inspect(|graph| offsets.push(offsets[offsets.len() - 1] + graph.num_nodes()));
        let joined = Graph::join(counted)
            .and_then(|joined| joined.plain(argument.operation).map(drop).and(joined.map_features(Table::densified)))
            .map_err(|error| {
                argument.value_error(
                    format!("a list in which {}", error.cause),
                    "matching graphs, each with one node set and one edge set",
                )
            })?;
        let uploads = Uploads::new(device);
        let (joined, graphs) = (DeviceGraph::stage(joined, &uploads)?, Segments::stage_offsets(&offsets, &uploads)?);
        let (joined, graphs) = (joined()?, graphs());
        let (features, edges) = (joined.features().into_dense()?, joined.edges());
        let tracked = |rows: Tensor<2>| if device.is_autodiff() { rows.autodiff() } else { rows };
        let (edge_features, weights) = (edges.features().map(tracked), edges.weights());
        Ok(Self { features: tracked(features), edges: edges.edges().clone(), graphs, edge_features, weights })
    }

    /// The edges with their weights and features, for a [`Conv`](crate::Conv). Make it once for all layers.
    pub fn edge_list(&self) -> EdgeList {
        let features = self.edge_features.clone().map(plain_unless_tracked);
        EdgeList::from_parts(Ends::One(self.edges.clone()), self.weights.clone(), features)
    }
}

/// Burn's `cat` takes no empty tensors.
fn stack_rows(mut parts: Vec<Tensor<2>>) -> Tensor<2> {
    let first = parts[0].clone();
    parts.retain(|part| part.dims()[0] > 0);
    if parts.is_empty() { first } else { Tensor::cat(parts, 0) }
}
