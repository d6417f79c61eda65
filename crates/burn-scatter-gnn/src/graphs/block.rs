//! A sampled block in main memory, from which each form of it is worked out without the device.

use std::sync::Arc;

use burn_scatter::internal::{Pending, Uploads};
use burn_scatter::{Edges, Result};
use burn_scatter_sample::{Block, Degree, Degrees};

use super::edits::{Pair, from_csr};

/// What the forms need of a [`Block`].
#[derive(Debug)]
pub struct HostBlock {
    degrees: Arc<Degrees>,
    /// Whether its receivers are the first of its senders.
    pub has_one_set: bool,
    num_senders: usize,
    offsets: Vec<u32>,
    senders: Vec<u32>,
    weights: Option<Vec<f32>>,
    pub sampling_weights: Option<Vec<f32>>,
}

/// The ways to normalise edges by their degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Norm {
    /// With a self-loop at each node.
    Looped,
    /// The same, where an added loop has weight 2.
    Improved,
    AsGiven,
    /// By the edges that leave a sender, and those that reach a receiver.
    Bipartite,
    /// Not at all.
    Raw,
}

impl Norm {
    /// From PyTorch Geometric's options. The error names the two that contradict each other.
    pub fn of(
        improved: bool,
        add_self_loops: Option<bool>,
        normalize: bool,
    ) -> std::result::Result<Self, &'static str> {
        match (improved, add_self_loops.unwrap_or(normalize), normalize) {
            (_, true, false) => Err("`add_self_loops` needs `normalize`"),
            (true, false, _) => Err("`improved` needs `add_self_loops`, since it is the weight of those loops"),
            (true, ..) => Ok(Self::Improved),
            (_, true, _) => Ok(Self::Looped),
            (.., true) => Ok(Self::AsGiven),
            _ => Ok(Self::Raw),
        }
    }

    /// That of an added self-loop, if it adds any.
    pub fn loop_weight(self) -> Option<f64> {
        match self {
            Self::Looped => Some(1.0),
            Self::Improved => Some(2.0),
            Self::AsGiven | Self::Bipartite | Self::Raw => None,
        }
    }
}

impl HostBlock {
    pub fn new(block: &Block) -> Arc<Self> {
        let [offsets, senders] = [block.offsets, block.senders].map(<[u32]>::to_vec);
        let [weights, sampling_weights] = [block.weights, block.sampling_weights].map(|it| it.map(<[f32]>::to_vec));
        let (degrees, num_senders) = (block.degrees.clone(), block.nodes.len());
        let has_one_set = block.set.has_one_set();
        Arc::new(Self { degrees, has_one_set, num_senders, offsets, senders, weights, sampling_weights })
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

    pub fn as_drawn(&self, uploads: &Uploads) -> Result<Pending<Edges>> {
        from_csr(&self.offsets, &self.senders, self.num_senders, uploads)
    }

    /// Each receiver's edges from others, and then its loop.
    pub fn with_self_loops(&self, uploads: &Uploads) -> Result<Pending<Edges>> {
        let (mut offsets, mut senders) = (vec![0], Vec::with_capacity(self.len() + self.num_receivers()));
        for receiver in 0..self.num_receivers() {
            senders.extend(self.others_into(receiver).map(|edge| self.senders[edge]).chain([receiver as u32]));
            offsets.push(senders.len());
        }
        Edges::stage_offsets(&offsets, &senders, self.num_senders, uploads)
    }

    /// A GCN's factor for each edge, and for [those with loops](Self::with_self_loops) if it has them. The degrees are
    /// those of all edges that may be seen.
    pub fn coefficients(&self, norm: Norm) -> Vec<f32> {
        let factors = [&self.weights, &self.sampling_weights];
        let weight = |edge: usize| factors.into_iter().flatten().map(|all| f64::from(all[edge])).product::<f64>();
        if norm == Norm::Raw {
            return (0..self.len()).map(|edge| weight(edge) as f32).collect();
        }
        let (incoming, is_looped) = (self.degrees.get(), norm.loop_weight().is_some());
        let own = |degree: &Degree| degree.own.map(f64::from).or(norm.loop_weight()).unwrap_or(0.0);
        let scale = |degree: &Degree| match if is_looped {
            f64::from(degree.neighbors) + own(degree)
        } else {
            degree.total.into()
        } {
            0.0 => 0.0,
            sum => sum.sqrt().recip(),
        };
        let of_senders = if norm == Norm::Bipartite { self.degrees.outgoing() } else { incoming };
        let of_senders: Vec<_> = of_senders[..self.num_senders].iter().map(scale).collect();

        let mut coefficients = Vec::with_capacity(self.len() + self.num_receivers());
        for (receiver, degree) in incoming[..self.num_receivers()].iter().enumerate() {
            let of_receiver = scale(degree);
            let coefficient = |edge| (of_receiver * weight(edge) * of_senders[self.senders[edge] as usize]) as f32;
            if is_looped {
                coefficients.extend(self.others_into(receiver).map(coefficient));
                coefficients.push((own(degree) * of_receiver.powi(2)) as f32);
            } else {
                coefficients.extend(self.edges_into(receiver).map(coefficient));
            }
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
