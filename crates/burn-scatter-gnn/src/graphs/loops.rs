//! Carries values from some edges to their form with one self-loop at each receiver.

use std::sync::{Arc, OnceLock};

use burn::tensor::{Device, Tensor};
use burn_scatter::{Edges, Reduce, Result, Segments};

use super::block::HostBlock;
use super::edits::{Pair, picking, read};

/// The edges before the loops were added. The others than self-loops keep their order.
#[derive(Clone, Debug)]
pub enum Given {
    /// All loops come last.
    Whole(Edges),
    /// Each loop follows its receiver's edges.
    Block(Arc<HostBlock>),
}

/// Each way is worked out on first use.
#[derive(Debug)]
pub struct Loops {
    given: Given,
    means: OnceLock<Result<Edges>>,
    picks: OnceLock<Result<Segments>>,
}

/// Where each given edge and each receiver's loop went.
struct Places {
    given: Vec<Pair>,
    of_edges: Vec<usize>,
    of_loops: Vec<usize>,
    len: usize,
}

impl Loops {
    pub fn new(given: Given) -> Arc<Self> {
        Arc::new(Self { given, means: OnceLock::new(), picks: OnceLock::new() })
    }

    pub fn to_device(&self, device: &Device) -> Result<Arc<Self>> {
        Ok(Self::new(match &self.given {
            Given::Whole(edges) => Given::Whole(edges.to_device(device)?),
            block => block.clone(),
        }))
    }

    pub fn given_len(&self) -> usize {
        match &self.given {
            Given::Whole(edges) => edges.len(),
            Given::Block(block) => block.len(),
        }
    }

    /// A loop gets the mean of the other edges that reach its node.
    pub fn features(&self, rows: Tensor<2>) -> Result<Tensor<2>> {
        let means = self.means.get_or_init(|| {
            let Places { given, of_edges, of_loops, len } = self.places()?;
            let others = given.iter().zip(0..).filter(|([sender, receiver], _)| sender != receiver);
            let links = |(&[_, to], old): (&Pair, u32)| [(of_edges[old as usize], old), (of_loops[to as usize], old)];
            let mut links: Vec<_> = others.flat_map(links).collect();
            links.sort_unstable();
            let offsets: Vec<_> = (0..=len).map(|new| links.partition_point(|link| link.0 < new)).collect();
            Edges::from_offsets(&offsets, &Vec::from_iter(links.iter().map(|link| link.1)), given.len(), &rows.device())
        });
        means.clone()?.propagate(rows, Reduce::Mean)
    }

    /// A loop gets the factor of its node's last given loop, or 1.
    pub fn mask(&self, mask: Tensor<1>) -> Result<Tensor<1>> {
        let picks = self.picks.get_or_init(|| {
            let Places { given, of_edges, len, .. } = self.places()?;
            let mut picks = vec![given.len() as u32; len];
            of_edges.into_iter().zip(0..).for_each(|(new, old)| picks[new] = old);
            picking(&picks, given.len() + 1, &mask.device())
        });
        let one = Tensor::ones([1], (&mask.device(), mask.dtype()));
        picks.clone()?.select(Tensor::cat(vec![mask, one], 0), 0)
    }

    fn places(&self) -> Result<Places> {
        let (given, nodes, is_block) = match &self.given {
            Given::Whole(edges) => (read("GatGraph::new", edges)?, edges.receivers().num_slots(), false),
            Given::Block(block) => (block.pairs(), block.num_receivers(), true),
        };
        let others: Vec<_> = given.iter().filter(|[from, to]| from != to).map(|&[_, to]| to as usize).collect();
        let before = |node| if is_block { others.partition_point(|&to| to <= node) } else { others.len() };
        let (of_loops, mut kept) = (Vec::from_iter((0..nodes).map(|node| before(node) + node)), 0);
        let place = |&[from, to]: &Pair| {
            kept += usize::from(from != to);
            if from == to { of_loops[to as usize] } else { kept - 1 + if is_block { to as usize } else { 0 } }
        };
        Ok(Places { of_edges: given.iter().map(place).collect(), of_loops, len: others.len() + nodes, given })
    }
}
