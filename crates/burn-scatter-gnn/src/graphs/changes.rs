//! Changes to a graph's edges, which their weights and features follow.

use burn::tensor::{FloatDType, Shape, Tensor};
use burn_scatter::{Edges, Result, Segments};

use super::Ends;
use super::edits::{Edit, Pair, picking, read, upload};
use crate::arguments::{self, Argument};
use crate::{Aggregation, EdgeList};

/// The number of edges that a change leaves depends on their values, so each change reads the edges back from the
/// device: make it once, before training. Weights and features stay on the device, and gradients reach them. Every
/// change returns an error for a list with a mask or relations, if the device cannot be read, or for a size past its
/// limits.
///
/// Each change also has a form that gives its *origin*: [`Edges`] from the position of each old edge to those of the
/// new edges that came from it. So `origin.propagate(rows, reduce)` carries any rows along, and `origin.senders()`
/// lists the old positions.
impl EdgeList {
    /// The edges that are no self-loops, in their order.
    ///
    /// # Errors
    ///
    /// Edges between two sets of nodes.
    pub fn without_self_loops(&self) -> Result<Self> {
        self.edited(&self.loops_removed()?, Aggregation::Sum)
    }

    /// [`without_self_loops`](Self::without_self_loops), with its origin and its errors.
    pub fn without_self_loops_with_origin(&self) -> Result<(Self, Edges)> {
        self.edited_with_origin(&self.loops_removed()?, Aggregation::Sum)
    }

    /// The edges that are no self-loops, in their order, and then one loop for each node. That has
    /// the weight of the node's last given loop, or 1.
    ///
    /// # Errors
    ///
    /// Edges between two sets of nodes.
    pub fn with_self_loops(&self) -> Result<Self> {
        self.edited(&self.loops_added()?, Aggregation::Sum)
    }

    /// [`with_self_loops`](Self::with_self_loops), with its origin and its errors. A new loop comes from no edge.
    pub fn with_self_loops_with_origin(&self) -> Result<(Self, Edges)> {
        self.edited_with_origin(&self.loops_added()?, Aggregation::Sum)
    }

    /// Each pair of a sender and a receiver once, sorted by sender and then by receiver. The
    /// weights of a pair's edges are combined by `aggregation`.
    ///
    /// # Errors
    ///
    /// Only those of every change.
    pub fn merged(&self, aggregation: Aggregation) -> Result<Self> {
        self.edited(&self.repeats_merged()?, aggregation)
    }

    /// [`merged`](Self::merged), with its origin and its errors.
    pub fn merged_with_origin(&self, aggregation: Aggregation) -> Result<(Self, Edges)> {
        self.edited_with_origin(&self.repeats_merged()?, aggregation)
    }

    /// Every edge in both directions, [`merged`](Self::merged). A self-loop counts once, where
    /// PyTorch Geometric counts it twice.
    ///
    /// # Errors
    ///
    /// Edges between two sets of nodes.
    pub fn undirected(&self, aggregation: Aggregation) -> Result<Self> {
        self.edited(&self.reverses_added()?, aggregation)
    }

    /// [`undirected`](Self::undirected), with its origin and its errors.
    pub fn undirected_with_origin(&self, aggregation: Aggregation) -> Result<(Self, Edges)> {
        self.edited_with_origin(&self.reverses_added()?, aggregation)
    }

    /// The edges between these distinct nodes, which are numbered by their place in the list. A mask and relations follow too.
    pub(crate) fn among(&self, operation: &'static str, nodes: &Segments) -> Result<Self> {
        let mut places = vec![None; nodes.num_slots()];
        let kept: Vec<u32> = arguments::read(operation, nodes.index())?;
        kept.into_iter().zip(0..).for_each(|(node, place)| places[node as usize] = Some(place));
        let renumbered = |([from, to], at): (Pair, u32)| Some(([places[from as usize]?, places[to as usize]?], at));
        let given = self.read_one_set(operation)?;
        let (pairs, positions): (Vec<_>, Vec<_>) = given.iter().copied().zip(0..).filter_map(renumbered).unzip();
        let edges = upload(&pairs, [nodes.len(); 2], self.plain()?)?;
        self.picked(edges, &picking(&positions, given.len(), &nodes.device())?)
    }

    /// Two sets of nodes may be equally large, so the edges alone cannot tell.
    fn read_one_set(&self, operation: &'static str) -> Result<Vec<Pair>> {
        let argument = Argument { operation, name: "edges" };
        argument.one_node_set(self.plain()?)?;
        match self.ends() {
            Ends::Two(_) => Err(argument.value_error("between two sets of nodes", "edges among one set of nodes")),
            _ => read(operation, self.plain()?),
        }
    }

    fn loops_removed(&self) -> Result<Edit> {
        Ok(Edit::without_self_loops(&self.read_one_set("EdgeList::without_self_loops")?))
    }

    fn loops_added(&self) -> Result<Edit> {
        Ok(Edit::with_self_loops(&self.read_one_set("EdgeList::with_self_loops")?, self.plain()?.senders().num_slots()))
    }

    fn repeats_merged(&self) -> Result<Edit> {
        Ok(Edit::merged(&read("EdgeList::merged", self.plain()?)?, false))
    }

    fn reverses_added(&self) -> Result<Edit> {
        Ok(Edit::merged(&self.read_one_set("EdgeList::undirected")?, true))
    }

    fn edited(&self, edit: &Edit, aggregation: Aggregation) -> Result<Self> {
        match (self.weights(), self.features()) {
            (None, None) if self.plain()?.sampling_weights().is_none() => {
                self.changed(edit.edges(self.plain()?)?, None, None)
            }
            _ => Ok(self.edited_with_origin(edit, aggregation)?.0),
        }
    }

    fn edited_with_origin(&self, edit: &Edit, aggregation: Aggregation) -> Result<(Self, Edges)> {
        let (edges, origin) = (edit.edges(self.plain()?)?, edit.origin(self.plain()?)?);
        let carry = |rows: Tensor<2>, aggregation: Aggregation| {
            let carried = origin.propagate(rows, aggregation.into())?;
            // Only new self-loops come from no edge, and then no edge comes from two.
            if edit.links.len() >= edit.pairs.len() {
                return Ok(carried);
            }
            let is_new = origin.receivers().counts().neg().add_scalar(1).cast(FloatDType::from(carried.dtype()));
            Result::<_>::Ok(carried + is_new.unsqueeze_dim(1))
        };
        let carry_list = |list: Tensor<1>, aggregation| {
            let column = carry(list.reshape(Shape::new([origin.senders().num_slots(), 1])), aggregation)?;
            Result::<_>::Ok(column.reshape(Shape::new([edit.pairs.len()])))
        };
        let weights = self.weights().map(|weights| carry_list(weights, aggregation)).transpose()?;
        let edges = match self.plain()?.sampling_weights() {
            Some(sampling_weights) => edges.with_sampling_weights(carry_list(sampling_weights, Aggregation::Mean)?)?,
            None => edges,
        };
        Ok((self.changed(edges, weights, self.features().map(|rows| carry(rows, aggregation)).transpose()?)?, origin))
    }
}
