//! Degrees, and changes to a graph's edges.

use burn::tensor::{DType, Int, Tensor, TensorData};
use burn_scatter::{Edges, Error, Reduce, Result, Segments, index_select, scatter_reduce};

use crate::Aggregation;
use crate::arguments::{Argument, plain_unless_tracked};

/// Edges, with or without a weight each, as they are made ready for a layer.
///
/// The number of edges that a change leaves depends on their values, so each change reads the
/// edges back from the device: make it once, before training. Weights stay on the device, and
/// gradients reach them. Every change returns an error if the device cannot be read, or for a size
/// past its limits.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::Edges;
/// # use burn_scatter_gnn::{Aggregation, EdgeList};
/// # let device = Device::flex();
/// let edges = Edges::new(Tensor::from_data([0, 0, 1], &device), Tensor::from_data([1, 1, 2], &device), 3)?;
/// let list = EdgeList::new(edges).undirected(Aggregation::Sum)?.with_self_loops()?;
/// assert_eq!(list.in_degrees()?.try_into_vec_as::<f32>()?, [2.0, 3.0, 2.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct EdgeList {
    edges: Edges,
    weights: Option<Tensor<1>>,
}

/// An edge on the host. The order of the fields is the order that edges sort in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    sender: i32,
    receiver: i32,
    /// The position that its weight comes from.
    origin: i32,
}

impl Edge {
    fn is_loop(&self) -> bool {
        self.sender == self.receiver
    }
}

impl EdgeList {
    /// Edges without weights.
    pub fn new(edges: Edges) -> Self {
        Self { edges, weights: None }
    }

    /// Edges of which `e` has weight `weights[e]`.
    ///
    /// # Errors
    ///
    /// Weights of another length or on another device.
    pub fn weighted(edges: Edges, weights: Tensor<1>) -> Result<Self> {
        let argument = Argument { operation: "EdgeList::weighted", name: "weights" };
        argument.check_shape(weights.dims(), [edges.len()], "with one for each edge")?;
        argument.check_device(&weights.device(), &edges.device(), "`edges`")?;
        Ok(Self { edges, weights: Some(plain_unless_tracked(weights)) })
    }

    /// The edges.
    pub fn edges(&self) -> &Edges {
        &self.edges
    }

    /// The weights, `[edges]`, if any were given.
    pub fn weights(&self) -> Option<Tensor<1>> {
        self.weights.clone()
    }

    /// The summed weight, or the number, of the edges that reach each node, `[receivers]`.
    ///
    /// # Errors
    ///
    /// A size past the device's limits.
    pub fn in_degrees(&self) -> Result<Tensor<1>> {
        self.degrees(self.edges.receivers())
    }

    /// The summed weight, or the number, of the edges that leave each node, `[senders]`.
    ///
    /// # Errors
    ///
    /// A size past the device's limits.
    pub fn out_degrees(&self) -> Result<Tensor<1>> {
        self.degrees(self.edges.senders())
    }

    /// The edges that are no self-loops, in their order.
    ///
    /// # Errors
    ///
    /// Edges between sets of different sizes.
    pub fn without_self_loops(&self) -> Result<Self> {
        let (_, mut edges) = self.read_one_node_set("EdgeList::without_self_loops")?;
        edges.retain(|edge| !edge.is_loop());
        self.rebuilt(&edges, self.weights_of(&edges)?)
    }

    /// The edges that are no self-loops, in their order, and then one loop for each node. That has
    /// the weight of the node's last given loop, or 1.
    ///
    /// # Errors
    ///
    /// Edges between sets of different sizes.
    pub fn with_self_loops(&self) -> Result<Self> {
        let (nodes, mut edges) = self.read_one_node_set("EdgeList::with_self_loops")?;
        // One past the given weights, a 1 is appended.
        let origin = edges.len() as i32;
        let mut loops: Vec<_> = (0..nodes as i32).map(|node| Edge { sender: node, receiver: node, origin }).collect();
        for edge in edges.extract_if(.., |edge| edge.is_loop()) {
            loops[edge.sender as usize] = edge;
        }
        edges.extend(loops);
        let weights = self.weights().map(|weights| {
            let one = Tensor::ones([1], (&weights.device(), weights.dtype()));
            index_select(Tensor::cat(vec![weights, one], 0), 0, self.upload(edges.iter().map(|edge| edge.origin)))
        });
        self.rebuilt(&edges, weights.transpose()?)
    }

    /// Each pair of a sender and a receiver once, sorted by sender and then by receiver. The
    /// weights of a pair's edges are combined by `aggregation`.
    ///
    /// # Errors
    ///
    /// Only those of every change.
    pub fn merged(&self, aggregation: Aggregation) -> Result<Self> {
        self.merge(self.read("EdgeList::merged")?, aggregation)
    }

    /// Every edge in both directions, [`merged`](Self::merged). A self-loop counts once, where
    /// PyTorch Geometric counts it twice.
    ///
    /// # Errors
    ///
    /// Edges between sets of different sizes.
    pub fn undirected(&self, aggregation: Aggregation) -> Result<Self> {
        let (_, given) = self.read_one_node_set("EdgeList::undirected")?;
        let reverse = |edge: &Edge| Edge { sender: edge.receiver, receiver: edge.sender, ..*edge };
        let reversed = given.iter().filter(|edge| !edge.is_loop()).map(reverse);
        self.merge(given.iter().copied().chain(reversed).collect(), aggregation)
    }

    fn degrees(&self, ends: &Segments) -> Result<Tensor<1>> {
        match self.weights() {
            Some(weights) => ends.reduce(weights, 0, Reduce::Sum),
            None => Ok(ends.counts().float()),
        }
    }

    fn merge(&self, mut edges: Vec<Edge>, aggregation: Aggregation) -> Result<Self> {
        edges.sort_unstable();
        let pairs: Vec<_> = edges.chunk_by(|a, b| (a.sender, a.receiver) == (b.sender, b.receiver)).collect();
        let weights = self.weights_of(&edges)?.map(|weights| {
            let slots = pairs.iter().zip(0..).flat_map(|(repeats, slot)| repeats.iter().map(move |_| slot));
            scatter_reduce(weights, 0, self.upload(slots), pairs.len(), aggregation.into())
        });
        self.rebuilt(&pairs.iter().map(|repeats| repeats[0]).collect::<Vec<_>>(), weights.transpose()?)
    }

    fn weights_of(&self, edges: &[Edge]) -> Result<Option<Tensor<1>>> {
        let select = |weights| index_select(weights, 0, self.upload(edges.iter().map(|edge| edge.origin)));
        self.weights().map(select).transpose()
    }

    fn rebuilt(&self, edges: &[Edge], weights: Option<Tensor<1>>) -> Result<Self> {
        let edges = Edges::bipartite(
            self.upload(edges.iter().map(|edge| edge.sender)),
            self.upload(edges.iter().map(|edge| edge.receiver)),
            self.edges.senders().num_slots(),
            self.edges.receivers().num_slots(),
        )?;
        Ok(Self { edges, weights })
    }

    fn read_one_node_set(&self, operation: &'static str) -> Result<(usize, Vec<Edge>)> {
        Ok((Argument { operation, name: "edges" }.one_node_set(&self.edges)?, self.read(operation)?))
    }

    fn read(&self, operation: &'static str) -> Result<Vec<Edge>> {
        let read = |ends: &Segments| {
            let failure = |cause| Error::Execution { operation, cause };
            ends.index().try_into_vec_as::<i32>().map_err(|cause| failure(cause.to_string()))
        };
        let pairs = read(self.edges.senders())?.into_iter().zip(read(self.edges.receivers())?);
        Ok(pairs.zip(0..).map(|((sender, receiver), origin)| Edge { sender, receiver, origin }).collect())
    }

    fn upload(&self, positions: impl Iterator<Item = i32>) -> Tensor<1, Int> {
        let positions: Vec<_> = positions.collect();
        let len = positions.len();
        Tensor::from_data(TensorData::new(positions, [len]), (&self.edges.device(), DType::I32))
    }
}
