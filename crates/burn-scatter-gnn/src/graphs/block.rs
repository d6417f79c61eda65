//! A sampled block, as each kind of layer needs it. All is worked out on the host.

use std::ops::Range;

use burn::tensor::{DType, Device, Tensor, TensorData};
use burn_scatter::{Edges, Result, Segments};
use burn_scatter_sample::Block;

use crate::{GatGraph, GcnGraph};

/// The kinds of graph that layers take: [`Edges`], [`GatGraph`] and [`GcnGraph`]. With all neighbours, a layer gives a
/// block's receivers what it gives them in the whole graph.
pub trait FromBlock: Sized {
    /// Moves a block to a device, which sorts nothing and is not read from.
    ///
    /// # Errors
    ///
    /// A size past the device's limits.
    fn from_block(block: &Block, device: &Device) -> Result<Self>;

    /// From a row of this width for each of the block's edges to the edge features that go with this kind of graph.
    fn edge_rows(_block: &Block, rows: &[f32], _width: usize) -> Vec<f32> {
        rows.to_vec()
    }
}

impl FromBlock for Edges {
    fn from_block(block: &Block, device: &Device) -> Result<Self> {
        let offsets: Vec<_> = block.offsets.iter().map(|&offset| offset as usize).collect();
        Self::from_offsets(&offsets, block.senders, block.nodes.len(), device)
    }
}

/// Each receiver gets a self-loop in place of any that it has. Its features are the mean of the receiver's other edges.
impl FromBlock for GatGraph {
    fn from_block(block: &Block, device: &Device) -> Result<Self> {
        with_self_loops(block, device).map(|edges| Self::as_given(&edges))
    }

    fn edge_rows(block: &Block, rows: &[f32], width: usize) -> Vec<f32> {
        let mut looped = Vec::with_capacity(rows.len() + block.num_receivers() * width);
        for receiver in 0..block.num_receivers() {
            let start = looped.len();
            from_others(block, receiver).for_each(|edge| looped.extend_from_slice(&rows[edge * width..][..width]));
            let (end, count) = (looped.len(), ((looped.len() - start) / width.max(1)).max(1));
            for column in start..start + width {
                let sum: f64 = (column..end).step_by(width).map(|at| f64::from(looped[at])).sum();
                looped.push((sum / count as f64) as f32);
            }
        }
        looped
    }
}

/// It is normalised by the degrees in the whole graph. The edges that were drawn for a receiver are then scaled up
/// to the weight of all of its edges, so that their sum is as large as in inference.
impl FromBlock for GcnGraph {
    fn from_block(block: &Block, device: &Device) -> Result<Self> {
        let degrees = block.graph.degrees();
        let degree = |at: usize| degrees[block.nodes[at] as usize];
        let own = |at| f64::from(degree(at).own.unwrap_or(1.0));
        let inverse_root = |at| {
            Some(f64::from(degree(at).neighbors) + own(at))
                .filter(|&sum| sum > 0.0)
                .map_or(0.0, |sum| sum.sqrt().recip())
        };
        let scales: Vec<_> = (0..block.nodes.len()).map(inverse_root).collect();
        let weight = |edge: usize| block.weights.map_or(1.0, |weights| f64::from(weights[edge]));

        let mut coefficients = Vec::with_capacity(block.senders.len() + block.num_receivers());
        for receiver in 0..block.num_receivers() {
            let drawn: f64 = from_others(block, receiver).map(weight).sum();
            let scale =
                if drawn > 0.0 { scales[receiver] * f64::from(degree(receiver).neighbors) / drawn } else { 0.0 };
            let coefficient = |edge: usize| (scale * weight(edge) * scales[block.senders[edge] as usize]) as f32;
            coefficients.extend(from_others(block, receiver).map(coefficient));
            coefficients.push((own(receiver) * scales[receiver].powi(2)) as f32);
        }
        let shape = [coefficients.len()];
        let coefficients =
            Tensor::from_data(TensorData::new(coefficients, shape), (&device.clone().without_autodiff(), DType::F32));
        Self::with_coefficients(with_self_loops(block, device)?, coefficients)
    }
}

/// The segments whose `select` picks these of so many rows.
pub fn picking(rows: &[u32], count: usize, device: &Device) -> Result<Segments> {
    Ok(Edges::from_offsets(&[0, rows.len()], rows, count, device)?.senders().clone())
}

/// A receiver's edges that are no self-loops.
fn from_others<'a>(block: &Block<'a>, receiver: usize) -> impl Iterator<Item = usize> + 'a {
    let (senders, edges): (_, Range<usize>) =
        (block.senders, block.offsets[receiver] as usize..block.offsets[receiver + 1] as usize);
    edges.filter(move |&edge| senders[edge] as usize != receiver)
}

/// Each receiver's edges from others, and then its loop.
fn with_self_loops(block: &Block, device: &Device) -> Result<Edges> {
    let (mut offsets, mut senders) = (vec![0], Vec::with_capacity(block.senders.len() + block.num_receivers()));
    for receiver in 0..block.num_receivers() {
        senders.extend(from_others(block, receiver).map(|edge| block.senders[edge]).chain([receiver as u32]));
        offsets.push(senders.len());
    }
    Edges::from_offsets(&offsets, &senders, block.nodes.len(), device)
}
