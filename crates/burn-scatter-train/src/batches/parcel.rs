//! A batch in main memory, which can go to any device.

use anyhow::Result;
use burn::tensor::Device;
use burn_scatter_gnn::{EdgeList, Features, Graph, SampledBatch, Table};
use burn_scatter_sample::HostBatch;

use super::batch::{Batch, Items};
use super::embedded::compacted;
use super::lists::Lists;
use super::rows::HostTables;
use super::targets::Targets;
use crate::model::{Decoder, Input};

#[derive(Clone)]
pub struct Parcel {
    contents: Contents,
    /// As in a [`Batch`].
    pub lookups: Vec<Vec<u32>>,
}

#[derive(Clone)]
enum Contents {
    Sampled { batch: HostBatch, own: Option<Table>, votes: Option<Table>, question: Question },
    Graphs(Vec<Graph>, Targets),
    Rows { tables: HostTables, votes: Option<Table>, targets: Option<Targets> },
}

/// What is asked of a sample's seeds.
#[derive(Clone)]
pub enum Question {
    /// Their labels, if they have any.
    Nodes(Option<Targets>),
    Pairs(Decoder, Targets),
    Lists(Lists),
}

impl Parcel {
    pub fn of_graphs(graphs: Vec<Graph>, targets: Targets) -> Self {
        Self { contents: Contents::Graphs(graphs, targets), lookups: Vec::new() }
    }

    pub(super) fn of_rows(tables: HostTables, votes: Option<Table>, targets: Option<Targets>) -> Self {
        Self { contents: Contents::Rows { tables, votes, targets }, lookups: Vec::new() }
    }

    /// Of a sample whose features are `embedded` or not. Unless it is asked about nodes, or about links within one kind,
    /// its nodes have rows of their own too. `votes` has a row for each node of the graph.
    pub fn sampled(mut batch: HostBatch, question: Question, embedded: bool, votes: Option<&Table>) -> Result<Self> {
        let (all, seeds) = (batch.sample.graph().features(), &batch.sample.nodes()[..batch.sample.num_seeds()]);
        let own = match &question {
            Question::Nodes(_) | Question::Pairs(Decoder::Distance { .. }, _) => None,
            Question::Pairs(..) => Some(compacted(all.gather(seeds)?, all.width())?),
            Question::Lists(lists) => Some(compacted(all.gather(&[seeds, &lists.targets].concat())?, all.width())?),
        };
        let votes = votes.map(|votes| votes.gather(seeds)).transpose()?;
        let ((own, own_rows), mut lookups) = (own.unzip(), Vec::new());
        if embedded {
            let rows;
            (batch.features, rows) = compacted(batch.features, 0)?;
            lookups.extend([rows].into_iter().chain(own_rows));
        }
        Ok(Self { contents: Contents::Sampled { batch, own, votes, question }, lookups })
    }

    /// The number of its nodes, edges or graphs.
    pub fn len(&self) -> usize {
        match &self.contents {
            Contents::Sampled { batch, question: Question::Lists(_), .. } => batch.sample.num_seeds(),
            Contents::Sampled { batch, .. } => batch.items.len(),
            Contents::Graphs(graphs, _) => graphs.len(),
            Contents::Rows { tables, .. } => tables.batch.items.len(),
        }
    }

    /// `device` has no autodiff.
    pub fn upload(self, device: &Device) -> Result<Batch> {
        let upload = |table: Option<Table>| table.map(|table| Features::from_table(table, device)).transpose();
        let (mut batch, own, votes, question) = match self.contents {
            Contents::Rows { tables, votes, targets } => {
                let input =
                    Input { votes: upload(votes)?.map(Features::into_dense).transpose()?, ..tables.upload(device)? };
                let goal = targets.map(|targets| targets.goal(device));
                return Ok(Batch { input, own: None, lookups: Vec::new(), items: Items::Each, goal });
            }
            Contents::Graphs(graphs, targets) => {
                return Batch::of_graphs(graphs.iter(), Some(targets.goal(device)), device);
            }
            Contents::Sampled { batch, own, votes, question } => (batch, own, votes, question),
        };
        let sparse_edges = upload(batch.edge_features.take_if(|rows| rows.as_sparse().is_some()))?;
        let votes = upload(votes)?.map(Features::into_dense).transpose()?;
        let SampledBatch::<EdgeList> { features, blocks, seeds, .. } = SampledBatch::new(batch, device)?;
        let input =
            Input { sparse_edges, votes, ..Input::new(features, blocks.into_iter().map(|it| it.graph).collect()) };
        let (items, targets) = match question {
            Question::Nodes(targets) => (Items::Nodes(seeds), targets),
            Question::Pairs(decoder, targets) => (Items::Ends(seeds, decoder), Some(targets)),
            Question::Lists(lists) => (Items::Lists(lists.upload(device)?.into()), None),
        };
        let own = upload(own)?;
        Ok(Batch { input, own, lookups: self.lookups, items, goal: targets.map(|targets| targets.goal(device)) })
    }
}
