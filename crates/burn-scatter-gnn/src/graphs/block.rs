//! A sampled block in main memory, from which each form of it is worked out without the device.

use std::sync::Arc;

use burn::tensor::Device;
use burn_scatter::{Edges, Result};
use burn_scatter_sample::{Block, Graph};

use super::edits::{Pair, from_csr};

/// What the forms need of a [`Block`].
#[derive(Debug)]
pub struct HostBlock {
    graph: Arc<Graph>,
    nodes: Vec<u32>,
    offsets: Vec<u32>,
    senders: Vec<u32>,
    weights: Option<Vec<f32>>,
}

impl HostBlock {
    pub fn new(&Block { graph, nodes, offsets, senders, weights, .. }: &Block) -> Arc<Self> {
        let [nodes, offsets, senders] = [nodes, offsets, senders].map(<[u32]>::to_vec);
        Arc::new(Self { graph: graph.clone(), nodes, offsets, senders, weights: weights.map(<[f32]>::to_vec) })
    }

    pub fn len(&self) -> usize {
        self.senders.len()
    }

    pub fn num_senders(&self) -> usize {
        self.nodes.len()
    }

    pub fn num_receivers(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn pairs(&self) -> Vec<Pair> {
        let into = |receiver| self.edges_into(receiver).map(move |edge| [self.senders[edge] as i32, receiver as i32]);
        (0..self.num_receivers()).flat_map(into).collect()
    }

    pub fn plain(&self, device: &Device) -> Result<Edges> {
        from_csr(&self.offsets, &self.senders, self.nodes.len(), device)
    }

    /// Each receiver's edges from others, and then its loop.
    pub fn with_self_loops(&self, device: &Device) -> Result<Edges> {
        let (mut offsets, mut senders) = (vec![0], Vec::with_capacity(self.len() + self.num_receivers()));
        for receiver in 0..self.num_receivers() {
            senders.extend(self.others_into(receiver).map(|edge| self.senders[edge]).chain([receiver as u32]));
            offsets.push(senders.len());
        }
        Edges::from_offsets(&offsets, &senders, self.nodes.len(), device)
    }

    /// A GCN's factor for each of [those](Self::with_self_loops), from the degrees in the whole graph. The edges that
    /// were drawn for a receiver are scaled up to the weight of all of its edges, so that their sum is as large as in
    /// inference.
    pub fn coefficients(&self) -> Vec<f32> {
        let degrees = self.graph.edges().degrees();
        let degree = |at: usize| degrees[self.nodes[at] as usize];
        let own = |at| f64::from(degree(at).own.unwrap_or(1.0));
        let inverse_root = |sum: f64| if sum > 0.0 { sum.sqrt().recip() } else { 0.0 };
        let scales = (0..self.nodes.len()).map(|at| inverse_root(f64::from(degree(at).neighbors) + own(at)));
        let scales: Vec<_> = scales.collect();
        let weight = |edge: usize| self.weights.as_ref().map_or(1.0, |weights| f64::from(weights[edge]));

        let mut coefficients = Vec::with_capacity(self.len() + self.num_receivers());
        for receiver in 0..self.num_receivers() {
            let drawn: f64 = self.others_into(receiver).map(weight).sum();
            let scale =
                if drawn > 0.0 { scales[receiver] * f64::from(degree(receiver).neighbors) / drawn } else { 0.0 };
            let coefficient = |edge: usize| (scale * weight(edge) * scales[self.senders[edge] as usize]) as f32;
            coefficients.extend(self.others_into(receiver).map(coefficient));
            coefficients.push((own(receiver) * scales[receiver].powi(2)) as f32);
        }
        coefficients
    }

    fn edges_into(&self, receiver: usize) -> impl Iterator<Item = usize> {
        self.offsets[receiver] as usize..self.offsets[receiver + 1] as usize
    }

    /// A receiver's edges that are no self-loops.
    fn others_into(&self, receiver: usize) -> impl Iterator<Item = usize> {
        self.edges_into(receiver).filter(move |&edge| self.senders[edge] as usize != receiver)
    }
}
