//! A batch in main memory, which can go to any device.

use anyhow::{Result, bail};
use burn::tensor::Device;
use burn_scatter_gnn::OwnedGraph;
use burn_scatter_sample::HostBatch;

use super::{Batch, Examples, Items, Store, Targets};
use crate::model::{Graph, Model};

#[derive(Clone)]
pub struct Parcel {
    model: Model,
    contents: Contents,
}

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "there is one for a batch")]
enum Contents {
    /// For links, with whether they are directed.
    Sampled {
        batch: HostBatch,
        targets: Option<Targets>,
        links: Option<bool>,
    },
    Graphs {
        graphs: Vec<OwnedGraph>,
        width: usize,
        targets: Targets,
    },
}

impl Examples {
    /// Of the graphs at these positions.
    pub(crate) fn parcel_of_graphs(&self, items: &[u32]) -> Result<Parcel> {
        let Store::Graphs(all) = &self.store else { bail!("these are no graphs") };
        let (graphs, targets) =
            (items.iter().map(|&item| all[item as usize].clone()).collect(), self.targets.of(items.iter().copied()));
        Ok(Parcel { model: self.model, contents: Contents::Graphs { graphs, width: self.features, targets } })
    }

    /// Of a batch from the [`loader`](Self::loader) of these `items`.
    pub(crate) fn parcel(&self, batch: HostBatch, items: &[u32]) -> Parcel {
        let targets = match self.links {
            Some(_) => Targets::of_pairs(batch.items.len()),
            None => self.targets.of(batch.items.iter().map(|&at| items[at as usize])),
        };
        let links = self.links.as_ref().map(|links| links.is_directed);
        Parcel { model: self.model, contents: Contents::Sampled { batch, targets: Some(targets), links } }
    }
}

impl Parcel {
    pub fn unlabelled(batch: HostBatch, model: Model) -> Self {
        Self { model, contents: Contents::Sampled { batch, targets: None, links: None } }
    }

    /// The number of its nodes, edges or graphs.
    pub fn len(&self) -> usize {
        match &self.contents {
            Contents::Sampled { batch, .. } => batch.items.len(),
            Contents::Graphs { graphs, .. } => graphs.len(),
        }
    }

    /// `device` has no autodiff.
    pub fn upload(self, device: &Device) -> Result<Batch> {
        Ok(match self.contents {
            Contents::Graphs { graphs, width, targets } => {
                Batch::of_graphs(graphs.iter(), width, self.model, targets.goal(device), device)?
            }
            Contents::Sampled { batch, targets, links } => {
                let (features, layers, seeds) = Graph::sampled(self.model, batch, device)?;
                let items = match links {
                    Some(is_directed) => Items::Ends { ends: seeds, is_directed },
                    None => Items::Nodes(seeds),
                };
                Batch { features, layers, items, goal: targets.map(|targets| targets.goal(device)) }
            }
        })
    }
}
