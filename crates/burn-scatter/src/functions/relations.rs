//! Message passing along edges of several kinds.

use std::sync::Arc;

use burn::backend::Dispatch;
use burn::tensor::{Device, Int, Tensor};

use super::call::Call;
use super::index::Negatives;
use super::positions::upload;
use crate::backends::portable::Site;
use crate::primitives::{ByRelation, RelationalMessages};
use crate::{Edges, Reduce, Result, Segments};

/// The most relations. Each takes a few calls of kernels.
const MAX_RELATIONS: usize = 1 << 20;

/// Edges of several kinds, called relations, as in R-GCN. They are sorted once to serve many calls, and are cheap to
/// clone.
///
/// ```
/// # use burn::tensor::{Device, Tensor};
/// # use burn_scatter::prelude::*;
/// # let device = Device::flex();
/// let edges = Edges::new(Tensor::from_data([0, 1, 1], &device), Tensor::from_data([1, 1, 1], &device), 2)?;
/// let relations = Relations::new(&edges, Tensor::from_data([0, 0, 1], &device), 2)?;
/// let x = Tensor::from_data([[1.0], [2.0]], &device);
/// let out = relations.propagate(x, Tensor::from_data([[[10.0]], [[100.0]]], &device), Reduce::Mean)?;
/// assert_eq!(out.try_into_vec_as::<f32>()?, [0.0, 215.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Relations {
    site: Site,
    num_senders: usize,
    num_receivers: usize,
    starts: Vec<[usize; 3]>,
    /// The lists of [`ByRelation`], by receiver and by sender.
    ends: [[Tensor<1, Int>; 3]; 2],
    degrees: Tensor<1, Int>,
    positions: Tensor<1, Int>,
    sample: Option<Arc<Sample>>,
}

/// The kernels take no weights, so for a weighted sum each edge is a sender of its own.
#[derive(Debug)]
struct Sample {
    senders: Segments,
    weights: Tensor<1>,
    from_edges: Relations,
}

impl Relations {
    /// Assigns edge `e` to relation `relations[e]`, out of `count` relations. This reads the edges back from the
    /// device.
    ///
    /// # Errors
    ///
    /// A relation outside `0..count`, a list of another length or on another device, or more than about a million (2²⁰)
    /// relations.
    pub fn new(edges: &Edges, relations: Tensor<1, Int>, count: usize) -> Result<Self> {
        let call = edges.senders().call("Relations::new");
        call.check_shape("relations", &relations.dims(), &[edges.len()], "with one relation for each edge")?;
        if count > MAX_RELATIONS {
            return Err(call.limit_error(&"the set of relations", &[count], format!("{MAX_RELATIONS} relations")));
        }
        call.check_positions(&"the list of offsets", &[edges.len() + count])?;
        let read = |list: &Tensor<1, Int>| call.read_positions(list);
        let relations = read(&call.list("relations", relations, count, Negatives::Refused)?)?;
        let (senders, receivers) = (read(edges.senders().slots())?, read(edges.receivers().slots())?);
        let sorted = |senders: &[i32], num_senders| {
            Self::sorted(&call, [&relations, senders, &receivers], [count, num_senders, edges.receivers().num_slots()])
        };
        let sample = edges.sampling_weights().map(|weights| {
            let from_edges = sorted(&Vec::from_iter(0..edges.len() as i32), edges.len());
            Arc::new(Sample { senders: edges.senders().clone(), weights, from_edges })
        });
        Ok(Self { sample, ..sorted(&senders, edges.senders().num_slots()) })
    }

    fn sorted(call: &Call, [relations, senders, receivers]: [&[i32]; 3], sizes: [usize; 3]) -> Self {
        let [count, num_senders, num_receivers] = sizes;
        let (incoming, outgoing) = (Sorted::new(relations, receivers, count), Sorted::new(relations, senders, count));
        let mut degrees = vec![0; relations.len()];
        for run in incoming.edges.chunk_by(|a, b| a[..2] == b[..2]) {
            run.iter().for_each(|&[.., edge]| degrees[edge as usize] = run.len());
        }
        let first_edge = |relation: usize| incoming.edges.partition_point(|&[other, ..]| (other as usize) < relation);
        Self {
            num_senders,
            num_receivers,
            starts: (0..=count).map(|at| [incoming.starts[at], outgoing.starts[at], first_edge(at)]).collect(),
            degrees: upload(outgoing.edges.iter().map(|&[.., edge]| degrees[edge as usize]), &call.site),
            positions: upload(0..relations.len(), &call.site),
            ends: [incoming.upload(senders, &call.site), outgoing.upload(receivers, &call.site)],
            site: call.site.clone(),
            sample: None,
        }
    }

    /// The number of relations.
    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of nodes that edges may leave.
    pub fn num_senders(&self) -> usize {
        self.num_senders
    }

    /// The number of nodes that edges may reach.
    pub fn num_receivers(&self) -> usize {
        self.num_receivers
    }

    /// The device, without autodiff.
    pub fn device(&self) -> Device {
        self.site.home.clone()
    }

    /// `out[r] = Σₖ reduce(x[s]) · weights[k]`, where `reduce` is over the edges of relation `k` that reach `r`.
    ///
    /// `x` is `[senders, F]`, `weights` is `[count, F, O]`, and `reduce` is a sum or a mean. Half types are computed
    /// from f32 copies.
    ///
    /// The time depends on how many (node, relation) pairs have edges, and the memory only on the number of nodes. If
    /// the edges have [sampling weights](Edges::with_sampling_weights), a sum applies them, and then needs memory for
    /// edges × features.
    ///
    /// # Errors
    ///
    /// Other shapes, different dtypes or devices, or a reduction other than sum and mean.
    pub fn propagate(&self, x: Tensor<2>, weights: Tensor<3>, reduce: Reduce) -> Result<Tensor<2>> {
        let (mut call, size) = (Call::at("Relations::propagate", self.site.clone()), self.num_receivers);
        call.check_sum_or_mean(reduce)?;
        let (inputs, outputs) = (x.dims()[1], weights.dims()[2]);
        if let Some(sample) = self.sample.as_ref().filter(|_| reduce == Reduce::Sum && inputs > 0) {
            call.check_shape("x", &x.dims(), &[self.num_senders, inputs], "with a row for each sender")?;
            let factors = sample.weights.clone().cast(x.dtype()).unsqueeze_dim(1);
            return sample.from_edges.propagate(sample.senders.select(x, 0)? * factors, weights, reduce);
        }
        let x = call.rows("x", x, [self.num_senders, inputs], "sender")?;
        let weights = call.rows("weights", weights, [self.count(), inputs, outputs], "relation")?;
        call.check_wide_output_fits(&[size.max(self.num_senders), inputs.max(outputs)])?;
        let [incoming, outgoing] = self.ends.clone().map(|lists| {
            let [nodes, offsets, neighbors] = lists.map(Tensor::into_dispatch);
            ByRelation::<Dispatch> { nodes, offsets, neighbors }
        });
        let [degrees, positions] = [&self.degrees, &self.positions].map(|list| list.clone().into_dispatch());
        let starts = self.starts.clone();
        Ok(call.narrowed(
            RelationalMessages { size, reduce, starts, x, weights, incoming, outgoing, degrees, positions }.run(),
        ))
    }
}

/// The edges by relation and then by one end.
struct Sorted {
    /// The relation, that end, and the edge.
    edges: Vec<[i32; 3]>,
    nodes: Vec<usize>,
    offsets: Vec<usize>,
    /// Where each relation starts in `nodes`, and where the last ends.
    starts: Vec<usize>,
}

impl Sorted {
    fn new(relations: &[i32], ends: &[i32], count: usize) -> Self {
        let mut edges: Vec<_> =
            (0..).zip(relations).zip(ends).map(|((edge, &relation), &end)| [relation, end, edge]).collect();
        edges.sort_unstable();
        let (mut nodes, mut offsets, mut starts) = (Vec::new(), Vec::new(), vec![0]);
        let mut runs = edges.chunk_by(|a, b| a[..2] == b[..2]).peekable();
        for relation in 0..count as i32 {
            offsets.push(0);
            while let Some(run) = runs.next_if(|run| run[0][0] == relation) {
                nodes.push(run[0][1] as usize);
                offsets.push(offsets[offsets.len() - 1] + run.len());
            }
            starts.push(nodes.len());
        }
        Self { edges, nodes, offsets, starts }
    }

    fn upload(self, other_ends: &[i32], site: &Site) -> [Tensor<1, Int>; 3] {
        let neighbors = self.edges.iter().map(|&[.., edge]| other_ends[edge as usize] as usize);
        [upload(self.nodes.into_iter(), site), upload(self.offsets.into_iter(), site), upload(neighbors, site)]
    }
}
