//! Many graphs as one.

use burn::tensor::{DType, Device, Int, Tensor, TensorData};
use burn_scatter::{Edges, Error, Result, Segments};

use crate::arguments::Argument;

/// Several graphs side by side as one, which any layer takes. Each graph's nodes and edges are
/// numbered after those of the graphs before it, and a graph without nodes keeps its place.
///
/// ```
/// # use burn::tensor::Device;
/// # use burn_scatter_gnn::{Aggregation, GlobalPoolConfig, GraphBatch, HostGraph};
/// let pair = HostGraph::new(&[1.0, 3.0], &[0, 1], &[1, 0]);
/// let empty = HostGraph::new(&[], &[], &[]);
/// let single = HostGraph::new(&[5.0], &[], &[]);
/// let batch = GraphBatch::from_host([pair, empty, single], 1, &Device::flex())?;
///
/// let means = GlobalPoolConfig::new(Aggregation::Mean).init().forward(batch.features, &batch.graphs);
/// assert_eq!(means.try_into_vec_as::<f32>()?, [2.0, 0.0, 5.0]);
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
}

/// A graph in main memory, for [`GraphBatch::from_host`].
#[derive(Clone, Copy, Debug)]
pub struct HostGraph<'a> {
    features: &'a [f32],
    senders: &'a [u32],
    receivers: &'a [u32],
    /// With their width.
    edge_features: Option<(&'a [f32], usize)>,
}

/// A [`HostGraph`] that owns its lists, as an item of a data set must.
#[derive(Clone, Debug, PartialEq)]
pub struct OwnedGraph {
    features: Vec<f32>,
    senders: Vec<u32>,
    receivers: Vec<u32>,
    edge_features: Option<(Vec<f32>, usize)>,
}

impl From<HostGraph<'_>> for OwnedGraph {
    fn from(HostGraph { features, senders, receivers, edge_features }: HostGraph) -> Self {
        let edge_features = edge_features.map(|(values, width)| (values.to_vec(), width));
        Self { features: features.to_vec(), senders: senders.to_vec(), receivers: receivers.to_vec(), edge_features }
    }
}

impl<'a> From<&'a OwnedGraph> for HostGraph<'a> {
    fn from(OwnedGraph { features, senders, receivers, edge_features }: &'a OwnedGraph) -> Self {
        let edge_features = edge_features.as_ref().map(|(values, width)| (values.as_slice(), *width));
        Self { features, senders, receivers, edge_features }
    }
}

impl<'a> HostGraph<'a> {
    /// The graph with these features, node after node, and with edges from `senders[e]` to
    /// `receivers[e]`. Its nodes are numbered from 0.
    pub fn new(features: &'a [f32], senders: &'a [u32], receivers: &'a [u32]) -> Self {
        Self { features, senders, receivers, edge_features: None }
    }

    /// Gives each edge `width` features, edge after edge. All graphs of a batch must have the same width.
    pub fn with_edge_features(self, features: &'a [f32], width: usize) -> Self {
        Self { edge_features: Some((features, width)), ..self }
    }
}

impl GraphBatch {
    /// Joins graphs that are on a device, each as its features of `[nodes, F]` and its edges.
    ///
    /// Nothing is sorted again or read back, and gradients reach the features.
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
        Ok(Self { features: stack_rows(features), edges: Edges::concat(edges)?, graphs, edge_features: None })
    }

    /// [`new`](Self::new) for graphs that also have edge features of `[edges, C]`.
    ///
    /// # Errors
    ///
    /// Those of [`new`](Self::new), and edge features that differ from their edges in number, or from the first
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

    /// Joins graphs with `width` features a node in main memory, and moves them to `device` at once.
    /// For many small graphs this is faster than [`new`](Self::new).
    ///
    /// # Errors
    ///
    /// A `width` of 0, features that fill no whole number of nodes, lists of senders and receivers
    /// of different lengths, an edge that leaves its graph, edge features that do not fit their edges or
    /// the first graph's, or a size past the device's limits.
    pub fn from_host<'a>(
        graphs: impl IntoIterator<Item = HostGraph<'a>>,
        width: usize,
        device: &Device,
    ) -> Result<Self> {
        const OPERATION: &str = "GraphBatch::from_host";
        if width == 0 {
            return Err(Argument { operation: OPERATION, name: "width" }.value_error("0", "at least 1"));
        }
        let (mut features, mut senders, mut receivers, mut offsets) = (Vec::new(), Vec::new(), Vec::new(), vec![0]);
        let (mut edge_features, mut first_edge_width) = (Vec::new(), None);
        for (at, graph) in graphs.into_iter().enumerate() {
            let edge_width = *first_edge_width.get_or_insert(graph.edge_features.map(|(_, width)| width));
            let nodes =
                graph.checked_nodes(Argument { operation: OPERATION, name: "graphs" }, at, width, edge_width)?;
            edge_features.extend(graph.edge_features.map_or(&[][..], |(values, _)| values));
            // `Segments::from_offsets` refuses a batch in which this wraps.
            let shifted = |&node: &u32| (offsets[at] + node as usize) as i32;
            features.extend_from_slice(graph.features);
            senders.extend(graph.senders.iter().map(shifted));
            receivers.extend(graph.receivers.iter().map(shifted));
            offsets.push(offsets[at] + nodes);
        }
        let graphs = Segments::from_offsets(&offsets, device)?;
        let shape = [senders.len()];
        let upload = |ends| Tensor::<1, Int>::from_data(TensorData::new(ends, shape), (device, DType::I32));
        let edge_features =
            first_edge_width.flatten().map(|width| TensorData::new::<f32, _>(edge_features, [shape[0], width]));
        Ok(Self {
            edge_features: edge_features.map(|data| Tensor::from_data(data, device)),
            features: Tensor::from_data(TensorData::new(features, [graphs.len(), width]), device),
            edges: Edges::new(upload(senders), upload(receivers), graphs.len())?,
            graphs,
        })
    }
}

/// Burn's `cat` takes no empty tensors.
fn stack_rows(mut parts: Vec<Tensor<2>>) -> Tensor<2> {
    let first = parts[0].clone();
    parts.retain(|part| part.dims()[0] > 0);
    if parts.is_empty() { first } else { Tensor::cat(parts, 0) }
}

impl HostGraph<'_> {
    /// The number of nodes of this graph, which is number `at` in its batch.
    fn checked_nodes(&self, argument: Argument, at: usize, width: usize, edge_width: Option<usize>) -> Result<usize> {
        let refusal = |found: String, expected: String| -> Error {
            argument.value_error(format!("a list whose graph {at} has {found}"), expected)
        };
        let (values, senders, receivers) = (self.features.len(), self.senders.len(), self.receivers.len());
        if values % width != 0 {
            return Err(refusal(format!("{values} feature values"), format!("a multiple of {width}")));
        }
        if senders != receivers {
            return Err(refusal(format!("{senders} senders and {receivers} receivers"), "as many of each".into()));
        }
        let own_edge_width = self.edge_features.map(|(_, width)| width);
        if own_edge_width != edge_width {
            let described =
                |width: Option<usize>| width.map_or("no edge features".into(), |it| format!("{it} features an edge"));
            return Err(refusal(described(own_edge_width), format!("{}, like the first graph", described(edge_width))));
        }
        if let Some((values, width)) =
            self.edge_features.filter(|(values, width)| Some(values.len()) != senders.checked_mul(*width))
        {
            return Err(refusal(
                format!("{} edge feature values", values.len()),
                format!("{width} for each of its {senders} edges"),
            ));
        }
        let nodes = values / width;
        match [self.senders, self.receivers].iter().filter_map(|ends| ends.iter().copied().reduce(u32::max)).max() {
            Some(last) if last as usize >= nodes => {
                Err(refusal(format!("an edge at node {last}"), format!("nodes in 0..{nodes}")))
            }
            _ => Ok(nodes),
        }
    }
}
