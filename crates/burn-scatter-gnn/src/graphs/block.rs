//! A sampled block in main memory, from which each form of it is worked out without the device.

use std::sync::Arc;

use burn::tensor::{DType, Device, Tensor};
use burn_scatter::{Edges, Result};
use burn_scatter_sample::{Block, Degrees};

use super::edits::{Pair, from_csr};

/// What the forms need of a [`Block`].
#[derive(Debug)]
pub struct HostBlock {
    degrees: Arc<Degrees>,
    num_senders: usize,
    offsets: Vec<u32>,
    senders: Vec<u32>,
    weights: Option<Vec<f32>>,
    sampling_weights: Option<Vec<f32>>,
}

/// A block's edges as they were drawn.
pub fn drawn(block: &Block, device: &Device) -> Result<Edges> {
    sampled(from_csr(block.offsets, block.senders, block.nodes.len(), device)?, block.sampling_weights)
}

fn sampled(edges: Edges, weights: Option<&[f32]>) -> Result<Edges> {
    let weights = weights.map(|weights| Tensor::from_data(weights, (&edges.device(), DType::F32)));
    weights.into_iter().try_fold(edges, Edges::with_sampling_weights)
}

impl HostBlock {
    pub fn new(block: &Block) -> Arc<Self> {
        let [offsets, senders] = [block.offsets, block.senders].map(<[u32]>::to_vec);
        let [weights, sampling_weights] = [block.weights, block.sampling_weights].map(|it| it.map(<[f32]>::to_vec));
        let (degrees, num_senders) = (block.degrees.clone(), block.nodes.len());
        Arc::new(Self { degrees, num_senders, offsets, senders, weights, sampling_weights })
    }

    pub fn len(&self) -> usize {
        self.senders.len()
    }

    pub fn num_senders(&self) -> usize {
        self.num_senders
    }

    pub fn num_receivers(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn pairs(&self) -> Vec<Pair> {
        let into = |receiver| self.edges_into(receiver).map(move |edge| [self.senders[edge] as i32, receiver as i32]);
        (0..self.num_receivers()).flat_map(into).collect()
    }

    pub fn plain(&self, device: &Device) -> Result<Edges> {
        sampled(from_csr(&self.offsets, &self.senders, self.num_senders, device)?, self.sampling_weights.as_deref())
    }

    /// Each receiver's edges from others, and then its loop.
    pub fn with_self_loops(&self, device: &Device) -> Result<Edges> {
        let (mut offsets, mut senders) = (vec![0], Vec::with_capacity(self.len() + self.num_receivers()));
        for receiver in 0..self.num_receivers() {
            senders.extend(self.others_into(receiver).map(|edge| self.senders[edge]).chain([receiver as u32]));
            offsets.push(senders.len());
        }
        Edges::from_offsets(&offsets, &senders, self.num_senders, device)
    }

    /// A GCN's factor for each of [those](Self::with_self_loops), from the degrees of all edges that may be seen.
    pub fn coefficients(&self) -> Vec<f32> {
        let degrees = &self.degrees.get()[..self.num_senders];
        let own = |at: usize| f64::from(degrees[at].own.unwrap_or(1.0));
        let inverse_root = |sum: f64| if sum > 0.0 { sum.sqrt().recip() } else { 0.0 };
        let scales = (0..self.num_senders).map(|at| inverse_root(f64::from(degrees[at].neighbors) + own(at)));
        let scales: Vec<_> = scales.collect();
        let factors = [&self.weights, &self.sampling_weights];
        let weight = |edge: usize| factors.into_iter().flatten().map(|all| f64::from(all[edge])).product::<f64>();

        let mut coefficients = Vec::with_capacity(self.len() + self.num_receivers());
        for receiver in 0..self.num_receivers() {
            let coefficient = |edge| (scales[receiver] * weight(edge) * scales[self.senders[edge] as usize]) as f32;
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
