//! A batch in main memory, which can go to any device.

use anyhow::Result;
use burn::tensor::Device;
use burn_scatter_gnn::{EdgeList, Graph, SampledBatch};
use burn_scatter_sample::HostBatch;

use super::batch::{Batch, Items};
use super::targets::Targets;
use crate::model::Input;

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "there is one for a batch")]
pub enum Parcel {
    /// For links, with whether they are directed.
    Sampled {
        batch: HostBatch,
        targets: Option<Targets>,
        links: Option<bool>,
    },
    Graphs(Vec<Graph>, Targets),
}

impl Parcel {
    /// The number of its nodes, edges or graphs.
    pub fn len(&self) -> usize {
        match self {
            Self::Sampled { batch, .. } => batch.items.len(),
            Self::Graphs(graphs, _) => graphs.len(),
        }
    }

    /// `device` has no autodiff.
    pub fn upload(self, device: &Device) -> Result<Batch> {
        match self {
            Self::Graphs(graphs, targets) => Batch::of_graphs(graphs.iter(), Some(targets.goal(device)), device),
            Self::Sampled { batch, targets, links } => {
                let SampledBatch::<EdgeList> { features, blocks, seeds, .. } = SampledBatch::new(batch, device)?;
                let input = Input { features, edges: blocks.into_iter().map(|it| it.graph).collect(), graphs: None };
                let items = match links {
                    Some(is_directed) => Items::Ends { ends: seeds, is_directed },
                    None => Items::Nodes(seeds),
                };
                Ok(Batch { input, items, goal: targets.map(|targets| targets.goal(device)) })
            }
        }
    }
}
