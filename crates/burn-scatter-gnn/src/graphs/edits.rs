//! Lists of edges on the host: changes to them, and the ways to and from a device.

use burn::tensor::{DType, Device, Int, Tensor, TensorData};
use burn_scatter::internal::{Pending, Uploads};
use burn_scatter::{Edges, Result, Segments};

use crate::arguments;

/// A sender and a receiver.
pub type Pair = [i32; 2];

/// The edges after a change, and where they came from.
pub struct Edit {
    pub pairs: Vec<Pair>,
    /// From the position of a given edge to that of a new one.
    pub links: Vec<Pair>,
}

impl Edit {
    pub fn without_self_loops(given: &[Pair]) -> Self {
        let kept = given.iter().zip(0..).filter(|([sender, receiver], _)| sender != receiver);
        let (pairs, links) = kept.zip(0..).map(|((&pair, old), new)| (pair, [old, new])).unzip();
        Self { pairs, links }
    }

    /// A loop comes from the node's last given one.
    pub fn with_self_loops(given: &[Pair], nodes: usize) -> Self {
        let (mut edit, mut last_loops) = (Self::without_self_loops(given), vec![None; nodes]);
        for (&[sender, _], old) in given.iter().zip(0..).filter(|([sender, receiver], _)| sender == receiver) {
            last_loops[sender as usize] = Some(old);
        }
        for (node, old) in (0..).zip(last_loops) {
            edit.links.extend(old.map(|old| [old, edit.pairs.len() as i32]));
            edit.pairs.push([node, node]);
        }
        edit
    }

    /// With `both_ways`, each edge but a self-loop also stands for its reverse.
    pub fn merged(given: &[Pair], both_ways: bool) -> Self {
        let numbered = || given.iter().copied().zip(0..);
        let reversed = numbered().filter(|([sender, receiver], _)| both_ways && sender != receiver);
        let mut all: Vec<_> =
            numbered().chain(reversed.map(|([sender, receiver], old)| ([receiver, sender], old))).collect();
        all.sort_unstable();
        let repeats = || all.chunk_by(|a, b| a.0 == b.0);
        Self {
            pairs: repeats().map(|repeats| repeats[0].0).collect(),
            links: repeats()
                .zip(0..)
                .flat_map(|(repeats, new)| repeats.iter().map(move |&(_, old)| [old, new]))
                .collect(),
        }
    }

    /// The new edges, between the nodes of the `given` ones.
    pub fn edges(&self, given: &Edges) -> Result<Edges> {
        upload(&self.pairs, [given.senders().num_slots(), given.receivers().num_slots()], given)
    }

    pub fn origin(&self, given: &Edges) -> Result<Edges> {
        upload(&self.links, [given.len(), self.pairs.len()], given)
    }
}

pub fn upload(pairs: &[Pair], [senders, receivers]: [usize; 2], beside: &Edges) -> Result<Edges> {
    let end = |at: usize| {
        let data = TensorData::new(pairs.iter().map(|pair| pair[at]).collect(), [pairs.len()]);
        Tensor::<1, Int>::from_data(data, (&beside.device(), DType::I32))
    };
    Edges::bipartite(end(0), end(1), senders, receivers)
}

/// Edges that are sorted by receiver.
pub fn from_csr(offsets: &[u32], senders: &[u32], num_senders: usize, uploads: &Uploads) -> Result<Pending<Edges>> {
    Edges::stage_offsets(&Vec::from_iter(offsets.iter().map(|&offset| offset as usize)), senders, num_senders, uploads)
}

/// The segments whose `select` picks these of so many rows.
pub fn picking(rows: &[u32], count: usize, device: &Device) -> Result<Segments> {
    Ok(stage_picking(rows, count, &Uploads::new(device))?())
}

pub fn stage_picking(rows: &[u32], count: usize, uploads: &Uploads) -> Result<Pending<Segments>> {
    let edges = Edges::stage_offsets(&[0, rows.len()], rows, count, uploads)?;
    Ok(Box::new(move || edges().senders().clone()))
}

pub fn read(operation: &'static str, edges: &Edges) -> Result<Vec<Pair>> {
    let read = |ends: &Segments| arguments::read::<_, _, i32>(operation, ends.index());
    Ok(read(edges.senders())?.into_iter().zip(read(edges.receivers())?).map(Into::into).collect())
}
