//! Changes to a graph's edges, which their weights and features follow.

use burn::tensor::{FloatDType, Shape, Tensor};
use burn_scatter::{Edges, Result, Segments};

use super::Ends;
use super::edits::{Edit, Pair, picking, read, upload};
use crate::arguments::{self, Argument};
use crate::{Aggregation, EdgeList};

/// Methods that return a changed list of edges.
///
/// Each change reads the edges back from the device, so make it once, before training. Weights and features stay on the
/// device, and gradients flow to them. Every change returns an error if the list has a mask or relations, if the device
/// cannot be read, or if a size exceeds the device's limits.
///
/// Each method has a `_with_origin` variant that also returns the *origin*: [`Edges`] from the position of each old
/// edge to the positions of the new edges that came from it. `origin.propagate(rows, reduce)` converts any per-edge
/// data to the new edges, and `origin.senders()` lists the old positions.
impl EdgeList {
    /// Removes the self-loops, and keeps the order of the other edges.
    ///
    /// # Errors
    ///
    /// Edges between two sets of nodes.
    pub fn without_self_loops(&self) -> Result<Self> {
        self.edited(&self.loops_removed()?, Aggregation::Sum)
    }

    /// Like [`without_self_loops`](Self::without_self_loops), but also returns the origin of the new edges.
    pub fn without_self_loops_with_origin(&self) -> Result<(Self, Edges)> {
        self.edited_with_origin(&self.loops_removed()?, Aggregation::Sum)
    }

    /// Gives each node exactly one self-loop. The other edges come first, in their order, and then the loops.
    ///
    /// A loop has the weight and features of the node's last existing loop. If the node had none, they are 1.
    ///
    /// # Errors
    ///
    /// Edges between two sets of nodes.
    pub fn with_self_loops(&self) -> Result<Self> {
        self.edited(&self.loops_added()?, Aggregation::Sum)
    }

    /// Like [`with_self_loops`](Self::with_self_loops), but also returns the origin of the new edges. An added loop has
    /// no origin.
    pub fn with_self_loops_with_origin(&self) -> Result<(Self, Edges)> {
        self.edited_with_origin(&self.loops_added()?, Aggregation::Sum)
    }

    /// Merges repeated edges, and sorts the result by sender and then by receiver. The weights and features of merged
    /// edges are combined by `aggregation`.
    ///
    /// # Errors
    ///
    /// A list with a mask or relations, a device that cannot be read, or a size that exceeds the device's limits.
    pub fn merged(&self, aggregation: Aggregation) -> Result<Self> {
        self.edited(&self.repeats_merged()?, aggregation)
    }

    /// Like [`merged`](Self::merged), but also returns the origin of the new edges.
    pub fn merged_with_origin(&self, aggregation: Aggregation) -> Result<(Self, Edges)> {
        self.edited_with_origin(&self.repeats_merged()?, aggregation)
    }

    /// Adds the reverse of every edge, and then [merges](Self::merged) repeated edges. A self-loop's weight is not
    /// doubled, as it is in PyTorch Geometric.
    ///
    /// # Errors
    ///
    /// Edges between two sets of nodes.
    pub fn undirected(&self, aggregation: Aggregation) -> Result<Self> {
        self.edited(&self.reverses_added()?, aggregation)
    }

    /// Like [`undirected`](Self::undirected), but also returns the origin of the new edges.
    pub fn undirected_with_origin(&self, aggregation: Aggregation) -> Result<(Self, Edges)> {
        self.edited_with_origin(&self.reverses_added()?, aggregation)
    }

    /// The edges between these distinct nodes, which are numbered by their place in the list. A mask and relations
    /// follow too.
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
