//! Links between two kinds, learnt as lists: each source is to rank some of its targets above many others.

use anyhow::Result;
use burn::tensor::{Device, Tensor};
use burn_scatter::dense::{Epilogue, activate, add_linear, linear};
use burn_scatter::elementary::{exp, ln_1p};
use burn_scatter::internal::Uploads;
use burn_scatter::{Edges, Segments};
use burn_scatter_graph::internal::{Random, part};
use burn_scatter_sample::{HostBatch, Sampler, Seeds, TypedBatch};

use super::targets::BARRED;
use crate::model::Decoder;
use crate::pairs::{HIDDEN, Snapshot, at_most};

/// The most targets that all sources of a step are compared with.
const RIVALS: usize = 4096;
/// With times, a source is to predict so many of its next targets.
const NEXT_TARGETS: usize = 10;

/// What some sources are asked, in main memory.
#[derive(Clone)]
pub struct Lists {
    /// The rivals, and then the target of each link.
    pub targets: Vec<u32>,
    /// The position of each link's source among the sources.
    sources: Vec<u32>,
    /// Each link's share of the loss.
    shares: Vec<f32>,
    /// For each source and rival, 0 or [`BARRED`].
    bars: Vec<f32>,
}

impl Lists {
    /// Hides some links of each of these distinct `sources`, and samples what is left. With times it picks a moment in each
    /// source's past, and hides all from then on.
    pub fn draw(sampler: &Sampler, snapshot: &Snapshot, sources: &[u32], key: u64) -> Result<(HostBatch, Self)> {
        let (csr, births, all) = (snapshot.graph.edges().csr(), snapshot.graph.nodes().times(), &snapshot.targets);
        let mut rivals = at_most(RIVALS, all, key);
        rivals.sort_unstable();
        let (mut links, mut times, mut bars) = (Vec::new(), Vec::new(), vec![0.0; sources.len() * rivals.len()]);
        let (mut positions, mut shares) = (Vec::new(), Vec::new());
        for ((at, &source), bars) in (0..).zip(sources).zip(bars.chunks_mut(rivals.len())) {
            let (edges, mut random) = (csr.edges_into(source), Random::new(part(key, source.into())));
            let (asked, known) = match csr.times.as_ref().map(|times| &times[edges.clone()]) {
                Some(own) => {
                    times.push(own[random.below(own.len())]);
                    next_targets(&csr.senders[edges], own.partition_point(|&time| time < times[at as usize]))
                }
                None => some_targets(&csr.senders[edges], &mut random),
            };
            known.iter().filter_map(|target| rivals.binary_search(target).ok()).for_each(|rival| bars[rival] = BARRED);
            if let Some(births) = births {
                let unborn =
                    rivals.iter().zip(bars).filter(|(rival, _)| births[**rival as usize] >= times[at as usize]);
                unborn.for_each(|(_, bar)| *bar = BARRED);
            }
            // A source with many links counts for more than one with few, but not in proportion.
            shares.resize(links.len() + asked.len(), (asked.len() as f32).sqrt().recip());
            positions.resize(shares.len(), at);
            links.extend(asked.into_iter().map(|target| [source, target]));
        }
        let total: f32 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        let seeds = if births.is_some() {
            Seeds::new(sources, key).before(&times)
        } else {
            Seeds::new(sources, key).hiding(&links)
        };
        let batch = TypedBatch::from(sampler.sample(seeds)?).into();
        rivals.extend(links.iter().map(|link| link[1]));
        Ok((batch, Self { targets: rivals, sources: positions, shares, bars }))
    }

    pub fn upload(self, device: &Device) -> Result<DeviceLists> {
        let (links, rivals) = (self.sources.len(), self.targets.len() - self.sources.len());
        let (sources, uploads) = (self.bars.len() / rivals, Uploads::new(device));
        let (bars, shares) = (uploads.floats(self.bars, [sources, rivals]), uploads.floats(self.shares, [1, links]));
        let links = Edges::stage_offsets(&Vec::from_iter(0..=links), &self.sources, sources, &uploads)?;
        let rivals = Segments::stage_offsets(&[0, rivals], &uploads)?;
        Ok(DeviceLists { links: links(), rivals: rivals(), shares: shares(), bars: bars() })
    }
}

/// A share of the distinct targets and at least one, and all of them.
fn some_targets(targets: &[u32], random: &mut Random) -> (Vec<u32>, Vec<u32>) {
    let mut all = targets.to_vec();
    all.sort_unstable();
    all.dedup();
    random.shuffle(&mut all);
    (all[..((all.len() as f64 * HIDDEN).round() as usize).max(1)].to_vec(), all)
}

/// The first new targets after so many edges, and those together with the earlier ones. If none is new, the next stands in.
fn next_targets(targets: &[u32], past: usize) -> (Vec<u32>, Vec<u32>) {
    let (mut known, mut next) = (targets[..past].to_vec(), Vec::new());
    known.sort_unstable();
    for &target in targets[past..].iter().filter(|target| known.binary_search(target).is_err()) {
        if next.len() == NEXT_TARGETS {
            break;
        }
        next.extend(Some(target).filter(|target| !next.contains(target)));
    }
    next.extend(next.is_empty().then_some(targets[past]));
    known.extend(&next);
    (next, known)
}

/// [`Lists`] on a device.
pub struct DeviceLists {
    /// From each link's source to the link.
    links: Edges,
    /// All rivals as one segment.
    rivals: Segments,
    shares: Tensor<2>,
    bars: Tensor<2>,
}

impl DeviceLists {
    /// The cross-entropy of each link in a softmax with its source's rivals. `rows` has the sources and then the lists' targets.
    pub fn loss(&self, rows: Tensor<2>) -> Result<Tensor<1>> {
        let ([count, rivals], links) = (self.bars.dims(), self.links.len());
        let [sources, _] = Decoder::Product.factors(rows.clone().narrow(0, 0, count));
        let scores = add_linear(
            self.bars.clone(),
            Some((sources.clone(), rows.clone().narrow(0, count, rivals).transpose())),
            None,
        )?;
        let of_rivals = self.links.senders().select(self.rivals.logsumexp(scores, 1)?, 0)?;
        let lags =
            of_rivals - self.links.edge_dot::<2, 1>(sources, rows.narrow(0, count + rivals, links))?.unsqueeze_dim(1);
        // `ln(1 + exp(lag))`, in a form that cannot overflow.
        let positive = activate(lags.clone(), Epilogue::RELU)?;
        let losses = ln_1p(exp(lags - positive.clone() * 2.0)?)? + positive;
        Ok(linear(self.shares.clone(), losses, None, Epilogue::NONE)?.reshape([1]))
    }
}
