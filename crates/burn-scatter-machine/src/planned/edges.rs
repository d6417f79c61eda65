//! Operations along edges, with the gather fused in: a tile holds rows of both ends, and takes the edges
//! between them. No row is ever stored for an edge.

use burn_scatter_core::{Base, Geometry, Spec};
use burn_scatter_cpu::{self as cpu, Csr, EdgeGate, OutBuffer, Sorted, Values, ValuesMut, Weights, with_type};

use super::grid::{Block, Grid, Operand};
use super::merge::Rule;
use super::scatter::partial_spec;
use crate::buffer::{part, slice, slice_mut, working_dtype};
use crate::error::require;
use crate::planner::task::Axis::{Lookups, Sources, Targets};
use crate::planner::task::{Axes, Form, Kind};
use crate::region::Interval;
use crate::{Program, Result, Tensor};

/// The sorted edges that both start and end within a block, numbered as the block sees them.
struct LocalEdges {
    block: Block,
    /// The block's target rows that its edges lead to. The others keep their zeros.
    reached: Interval,
    order: Vec<u32>,
    offsets: Vec<u32>,
    neighbors: Vec<u32>,
}

impl LocalEdges {
    fn find(block: Block, offsets: Values, neighbors: Values) -> Option<Self> {
        let (bounds, neighbors) = (offsets.cast::<u32>(), neighbors.cast::<u32>());
        let first = bounds[1..].partition_point(|&end| block.lookups.clamp(end) == 0);
        let end = bounds[..block.targets.len].partition_point(|&start| (start as usize) < block.lookups.end());
        let reached = Some(Interval::from(first..end)).filter(|rows| rows.len > 0)?;
        let most = block.lookups.clamp(bounds[end]).saturating_sub(block.lookups.clamp(bounds[first])) as usize;
        let (order, offsets) = (Vec::with_capacity(most), Vec::with_capacity(reached.len + 1));
        let mut edges = Self { block, reached, order, offsets, neighbors: Vec::with_capacity(most) };
        edges.offsets.push(0);
        for bounds in bounds[first..=end].windows(2) {
            for edge in block.lookups.clamp(bounds[0])..block.lookups.clamp(bounds[1]) {
                if let Some(neighbor) = block.sources.find(neighbors[edge as usize]) {
                    edges.order.push(edge);
                    edges.neighbors.push(neighbor);
                }
            }
            edges.offsets.push(edges.order.len() as u32);
        }
        Some(edges)
    }

    fn adjacency(&self) -> Csr<'_> {
        Csr { sorted: Sorted { order: &self.order, offsets: &self.offsets }, neighbors: &self.neighbors }
    }

    fn geometry(&self) -> Geometry {
        Geometry { planes: 1, rows: self.block.sources.len, slots: self.reached.len, width: self.block.columns.len }
    }

    /// Where the reached rows of a head lie in a table of the block's target rows.
    fn in_targets(&self, head: usize) -> Interval {
        let Block { targets, columns, .. } = self.block;
        Interval { start: (head * targets.len + self.reached.start) * columns.len, len: self.reached.len * columns.len }
    }

    fn room<'a>(&self, output: &'a mut ValuesMut, head: usize) -> OutBuffer<'a> {
        let Interval { start, len } = self.in_targets(head);
        if output.bytes.is_empty() { OutBuffer::none() } else { slice_mut(output, start, len).bytes.into() }
    }

    fn weights<'a>(&self, weights: Values<'a>, head: usize) -> Option<Weights<'a>> {
        (!weights.bytes.is_empty()).then(|| Weights { values: part(weights, head, self.block.groups.len), heads: 1 })
    }
}

fn rows(tensor: &Tensor, axis: crate::planner::task::Axis) -> Operand<'_> {
    Some((tensor, axis, Form::Rows))
}

/// The offsets, the neighbours and the weights, which are in the same order.
fn edge_operands<'a>(offsets: &'a Tensor, neighbors: &'a Tensor, weights: Option<&'a Tensor>) -> [Operand<'a>; 3] {
    let weights = weights.map(|weights| (weights, Lookups, Form::Scalars));
    [Some((offsets, Targets, Form::Offsets)), Some((neighbors, Lookups, Form::Index)), weights]
}

impl Program<'_> {
    /// Reduces, into each slot, the weighted rows of `x` that its edges come from. Returns the output,
    /// and the aux values if `spec` asks for any.
    pub fn propagate(
        &mut self,
        spec: Spec,
        x: &Tensor,
        [order, offsets, neighbors]: [&Tensor; 3],
        weights: Option<&Tensor>,
    ) -> Result<(Tensor, Option<Tensor>)> {
        let rule = Rule::of(&spec);
        require!(!rule.aux_rows() && spec.base == Base::None, "messages have neither a winner nor a base");
        let (grid, weights) = self.along_edges(spec, x, order, weights)?;
        let [offsets, neighbors, weights] = edge_operands(offsets, neighbors, weights.as_ref());
        let operands = [rows(x, Sources), offsets, neighbors, weights];
        let merged = self.grid(
            grid,
            operands,
            move |block: Block, [x, offsets, neighbors, weights], [mut out, mut aux_values]| {
                let Some(edges) = LocalEdges::find(block, offsets, neighbors) else { return };
                let (spec, heads) = (partial_spec(spec.reduction, rule, edges.geometry()), block.groups.len);
                for head in 0..heads {
                    let [out, aux_values] = [&mut out, &mut aux_values].map(|all| edges.room(all, head));
                    cpu::propagate(
                        spec,
                        part(x, head, heads),
                        edges.adjacency(),
                        edges.weights(weights, head),
                        out,
                        aux_values,
                    );
                }
            },
        )?;
        self.finish(spec, x.dtype(), merged, None, None)
    }

    /// The gradient of a minimum or maximum [`propagate`](Self::propagate) for `x`. `geometry` has the
    /// receivers as rows and the senders as slots, and the edges are sorted by sender.
    pub fn extremum_gradient(
        &mut self,
        geometry: Geometry,
        [x, extrema, shares]: [&Tensor; 3],
        [order, offsets, neighbors]: [&Tensor; 3],
        weights: Option<&Tensor>,
    ) -> Result<Tensor> {
        let (grid, weights) = self.along_edges(Spec::sum(geometry), x, order, weights)?;
        let [offsets, neighbors, weights] = edge_operands(offsets, neighbors, weights.as_ref());
        let operands = [rows(x, Targets), rows(extrema, Sources), rows(shares, Sources), offsets, neighbors, weights];
        let merged =
            self.grid(grid, operands, |block: Block, [tables @ .., offsets, neighbors, weights], [mut out, _]| {
                let Some(edges) = LocalEdges::find(block, offsets, neighbors) else { return };
                let heads = block.groups.len;
                for head in 0..heads {
                    let Interval { start, len } = edges.in_targets(head);
                    let tables =
                        [slice(tables[0], start, len), part(tables[1], head, heads), part(tables[2], head, heads)];
                    let (weights, out) = (edges.weights(weights, head), edges.room(&mut out, head));
                    cpu::extremum_gradient(edges.geometry(), tables, edges.adjacency(), weights, out);
                }
            })?;
        Ok(self.finish(Spec::sum(geometry), x.dtype(), merged, None, None)?.0)
    }

    /// The grid, and the weights in the order of the sorted edges.
    fn along_edges(
        &mut self,
        spec: Spec,
        x: &Tensor,
        order: &Tensor,
        weights: Option<&Tensor>,
    ) -> Result<(Grid<'static>, Option<Tensor>)> {
        let (Geometry { rows: sources, slots: targets, width, .. }, edges) = (spec.geometry, order.len());
        let weights = weights.filter(|weights| weights.len() > 0);
        let heads = weights.map_or(1, |weights| (weights.len() / edges.max(1)).max(1));
        let by_edge = Geometry { planes: 1, rows: edges, slots: edges, width: heads };
        let weights = weights.map(|weights| self.gather(by_edge, weights, order)).transpose()?;
        let extent = Axes { groups: heads, lookups: edges, sources, targets, columns: width / heads };
        let (dtype, rule) = (working_dtype(x.dtype()), Rule::of(&spec));
        Ok((Grid { kind: Kind::Propagate, extent, dtype, rule, mapping: None }, weights))
    }

    /// The dot product, in each head, of every edge's sender in `x` and receiver in `y`. With a gate of
    /// weights and extrema, only the columns count in which the edge's message was the extremum.
    pub fn edge_dot(
        &mut self,
        [heads, width]: [usize; 2],
        [x, y]: [&Tensor; 2],
        [senders, receivers]: [&Tensor; 2],
        gate: Option<[&Tensor; 2]>,
    ) -> Result<Tensor> {
        let [sources, targets] = [x, y].map(|table| table.len() / (heads * width).max(1));
        let extent = Axes { groups: heads, lookups: senders.len(), sources, targets, columns: width };
        let grid =
            Grid { kind: Kind::Dot, extent, dtype: working_dtype(x.dtype()), rule: Rule::PlainSum, mapping: None };
        let operands = [
            rows(x, Sources),
            rows(y, Targets),
            gate.map(|[weights, _]| (weights, Lookups, Form::Scalars)),
            gate.and_then(|[_, extrema]| rows(extrema, Targets)),
            Some((senders, Lookups, Form::Index)),
            Some((receivers, Lookups, Form::Index)),
        ];
        let merged = self.grid(grid, operands, |block, [tables @ .., senders, receivers], [out, _]| {
            dot_block(block, tables, senders.cast(), receivers.cast(), out);
        })?;
        let geometry = Geometry { planes: 1, rows: 0, slots: senders.len(), width: heads };
        Ok(self.finish(Spec::sum(geometry), x.dtype(), merged, None, None)?.0)
    }
}

fn dot_block(block: Block, tables: [Values; 4], senders: &[u32], receivers: &[u32], out: ValuesMut) {
    let own = senders.iter().zip(receivers).zip(0u32..).filter_map(|((&sender, &receiver), edge)| {
        Some((edge, (block.sources.find(sender)?, block.targets.find(receiver)?)))
    });
    let (edges, (senders, receivers)): (Vec<_>, (Vec<_>, Vec<_>)) = own.unzip();
    let dtype = out.dtype;
    with_type!(wide_float T = dtype => {
        let mut dots = vec![T::default(); edges.len()];
        for (head, out) in out.cast::<T>().chunks_exact_mut(block.lookups.len).enumerate() {
            let [x, y, weights, extrema] = tables.map(|table| part(table, head, block.groups.len));
            let weights: Vec<T> = edges.iter().filter_map(|&edge| weights.cast().get(edge as usize).copied()).collect();
            let weights = Values { dtype, bytes: bytemuck::cast_slice(&weights) };
            let gate = (!weights.bytes.is_empty()).then_some(EdgeGate { weights, extrema });
            let room = ValuesMut { dtype, bytes: bytemuck::cast_slice_mut(&mut dots) };
            cpu::edge_dot([1, block.columns.len], [x, y], [&senders, &receivers], gate, room);
            edges.iter().zip(&dots).for_each(|(&edge, &dot)| out[edge as usize] = dot);
        }
    })
}
