//! All that one prediction depends on, on the device.

use std::iter::repeat_n;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use burn::tensor::{Device, Tensor};
use burn_scatter_data::{Dataset, Graph, Labels, RowExamples, Table};
use burn_scatter_gnn::Features;
use burn_scatter_sample::{Block, Loader};

use super::masks::{Columns, Edges, Masked, Places, TablePlaces};
use super::names::{Names, VOTES};
use super::{Node, Subject};
use crate::Query;
use crate::batches::{Examples, Parcel, Question, Rows, Targets, compacted};
use crate::model::{Decoder, Input, Parameters, RelationShape, Stage};
use crate::stored::Description;

/// The inputs of a network's stages for one subject. Without masks they give what `predict` does.
pub struct Scene<'a> {
    model: &'a Description,
    parameters: &'a Parameters,
    /// One for each stage, or one for all.
    inputs: Vec<Masked>,
    first: Option<Start>,
    /// For pairs whose nodes have rows of their own.
    own: Option<Start>,
    /// For a pair, the rows of its two ends.
    ends: Option<[usize; 2]>,
}

/// Features of nodes, with the rows of the table of embeddings that they stand for.
struct Start {
    features: Features,
    columns: Places,
    table: Option<Tensor<2>>,
}

/// What a scene is made with. It numbers the edges and the columns as they come.
pub struct SceneBuilder<'a> {
    pub model: &'a Description,
    pub parameters: &'a Parameters,
    pub device: &'a Device,
    pub edges: Edges,
    pub columns: Columns,
}

impl<'a> SceneBuilder<'a> {
    pub fn scene(&mut self, query: Query, subject: Subject) -> Result<Scene<'a>> {
        let Query { mut set, votes, sides, .. } = query;
        let (Self { model, parameters, .. }, decoder) = (&*self, self.model.architecture.decoder());
        let mut scene = Scene { model, parameters, inputs: Vec::new(), first: None, own: None, ends: None };
        let (count, what) = match (&set.rows, &set.node_offsets) {
            (Some(rows), _) => (rows.rows.len(), "rows"),
            (_, Some(offsets)) => (offsets.len() - 1, "graphs"),
            _ => (set.graph.num_nodes(), "nodes"),
        };
        let mut seeds = match (subject, decoder) {
            (Subject::Example(at), None) => {
                let labelled = model.labels_targets.map_or(0..count as u32, |are_targets| sides.kind(are_targets));
                ensure!(
                    labelled.contains(&at),
                    "cannot explain position {at}: the model predicts only for the {what} {labelled:?}"
                );
                vec![at]
            }
            (Subject::Pair(pair), Some(_)) => sides.joined(&[pair])?[0].into(),
            (Subject::Pair(_), None) => {
                bail!("cannot explain a pair of nodes: the model predicts neither links nor edge labels")
            }
            (Subject::Example(_), Some(_)) => {
                bail!("the model predicts links or edge labels, so name a pair of nodes to explain")
            }
        };
        if let Some(rows) = set.rows.take() {
            let names = Names::new(self.model, &set.graph, &sides);
            scene.inputs.push(self.of_database(&names, (set.graph.clone(), rows), votes, seeds[0])?);
            return Ok(scene);
        }
        let Dataset { graph, node_offsets, .. } = set;
        let graph = Arc::new(graph.map_features(Table::in_cheaper_form)?);
        let names = Names::new(self.model, &graph, &sides);
        if let Some(offsets) = node_offsets {
            let at = seeds[0] as usize;
            let part = graph.induced(&Vec::from_iter(offsets[at] as u32..offsets[at + 1] as u32))?;
            let ends = part.graph.edges().senders().into_iter().zip(part.graph.edges().receivers());
            let edges = part.edges.iter().zip(ends);
            let edges = self
                .edges
                .of(edges.map(|(&id, (from, to))| names.edge(id, [from, to].map(|it| part.nodes[it as usize]))));
            scene.first = Some(self.start(&names, Table::clone(part.graph.features()).densified(), None)?);
            let parcel = Parcel::of_graphs(vec![part.graph], Targets::new(&Labels::None, 1));
            scene.inputs.push(self.masked(&names, parcel.upload(self.device)?.input(&[])?, edges));
            return Ok(scene);
        }
        seeds.dedup();
        scene.ends = decoder.map(|_| [0, seeds.len() - 1]);
        if self.model.architecture.has_own_rows() {
            scene.own = Some(self.start(&names, graph.features().gather(&seeds)?, Some(graph.features().width()))?);
        }
        // Of a link between two kinds, only the source goes through the network.
        let mut nodes = if decoder == Some(Decoder::Product) { vec![seeds[0]] } else { seeds };
        for stage in self.parameters.network.stages().into_iter().rev() {
            let batch = Loader::nodes(
                stage.sampler(graph.clone(), self.model.recent.as_deref())?,
                graph.features().clone(),
                nodes,
            )?;
            let batch = batch.batch_of(Vec::from_iter(0..batch.num_items() as u32))?;
            let edges = batch.sample.blocks().flat_map(|block| listed(block, block.nodes));
            let edges = self.edges.of(edges.map(|(id, ends)| names.edge(id, ends)));
            nodes = batch.sample.nodes().to_vec();
            let parcel =
                Parcel::sampled(batch, Question::Nodes(None), false, votes.as_ref().filter(|_| stage == Stage::Head))?;
            scene.inputs.insert(0, self.masked(&names, parcel.upload(self.device)?.input(&[])?, edges));
        }
        let embedded = self.model.architecture.embedded.then_some(0);
        scene.first = Some(self.start(&names, graph.features().gather(&nodes)?, embedded)?);
        Ok(scene)
    }

    /// With `first_row`, the features stand for the rows of the table from there on.
    fn start(&mut self, names: &Names, features: Table, first_row: Option<usize>) -> Result<Start> {
        let width = features.width() as u32;
        let (features, rows) = match first_row {
            Some(first) => compacted(features, first)?,
            None => (features, (0..width).collect()),
        };
        let columns =
            self.columns.of(rows.iter().map(|&row| names.node_feature(row as usize - first_row.unwrap_or(0))));
        let table = first_row.map(|_| self.parameters.look_up(&[rows])).transpose()?.map(|mut found| found.0.remove(0));
        Ok(Start { features: Features::from_table(features, self.device)?, columns, table })
    }

    fn masked(&mut self, names: &Names, input: Input, edges: Places) -> Masked {
        let votes = self.columns.of(repeat_n(VOTES.to_owned(), input.votes.as_ref().map_or(0, |rows| rows.dims()[1])));
        let edge_features =
            if input.edges.is_empty() { Places::default() } else { self.columns.of(names.edge_features()) };
        Masked { input, edges, edge_features, votes, tables: None }
    }

    fn of_database(
        &mut self,
        names: &Names,
        (graph, rows): (Graph, RowExamples),
        votes: Option<Table>,
        item: u32,
    ) -> Result<Masked> {
        let rows = Rows::new(graph, rows, &[], self.model.recent.as_deref().unwrap_or_default())?;
        let batch = rows.loader(&[item], 1, 0)?.batch_of(vec![0])?;
        let (sample, mut edges) = (batch.sample.clone(), Vec::new());
        let tables = sample.graph().node_sets();
        for blocks in sample.layers() {
            let mut of_relation = |(block, relation): (Block, &RelationShape)| {
                let (sets, receivers) =
                    ([relation.senders, relation.receivers], sample.nodes_of(tables[relation.receivers].name())?);
                // The row that references the other comes first.
                let order = if relation.has_many { [0, 1] } else { [1, 0] };
                let named = |(_, ends): (u32, [u32; 2])| order.map(|end| Node { set: sets[end], position: ends[end] });
                anyhow::Ok(self.edges.of(listed(block, receivers).map(named)))
            };
            edges.push(blocks.into_iter().zip(&rows.layout.relations).map(&mut of_relation).collect::<Result<_>>()?);
        }
        let examples = Examples::of_rows(rows, Targets::new(&Labels::None, 0), votes, self.device);
        let input = examples.parcel_of_rows(batch, &[item], false)?.upload(self.device)?.input(&[])?;
        let sampled = input.tables.clone().context("the examples are not rows of a database")?;
        let mut together = |all: &[Tensor<2>], constants: usize, what: &str| {
            let names = |(at, rows): (usize, &Tensor<2>)| {
                repeat_n(format!("({what} {})", tables[at].name()), rows.dims()[1] - constants)
            };
            all.iter().enumerate().map(|table| self.columns.of(names(table))).collect()
        };
        // The first of the ages' features is always 1.
        let ages = together(&sampled.ages, 1, "times and dates of");
        let degrees = together(&sampled.degrees, 0, "counts of rows related to");
        let each =
            |(set, rows): (usize, &Features)| self.columns.of((0..rows.dims()[1]).map(|at| names.feature(set, at)));
        let places =
            TablePlaces { features: sampled.features.iter().enumerate().map(each).collect(), ages, degrees, edges };
        Ok(Masked { tables: Some(places), ..self.masked(names, input, Places::default()) })
    }
}

/// The id of each edge of a block, and those of its ends.
fn listed<'a>(block: Block<'a>, receivers: &'a [u32]) -> impl Iterator<Item = (u32, [u32; 2])> {
    let into = move |(bounds, &to): (&[u32], &u32)| {
        (bounds[0] as usize..bounds[1] as usize)
            .map(move |at| (block.edges[at], [block.nodes[block.senders[at] as usize], to]))
    };
    block.offsets.windows(2).zip(receivers).flat_map(into)
}

impl Start {
    fn rows(&self, of_columns: &Tensor<1>) -> Result<Features> {
        let features = self.columns.scale(self.features.clone(), of_columns)?;
        Ok(self
            .table
            .iter()
            .try_fold(features, |features, table| features.matmul(table.clone()).map(Features::Dense))?)
    }
}

impl Scene<'_> {
    /// The one row of outputs under a mask of the edges and one of the columns.
    pub fn outputs(&self, masks: &[Tensor<1>; 2]) -> Result<Tensor<2>> {
        let (network, inputs) = (&self.parameters.network, self.inputs.iter().map(|input| input.apply(masks)));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let mut features = self.first.as_ref().map_or(Ok(inputs[0].features.clone()), |first| first.rows(&masks[1]))?;
        for (stage, input) in network.stages().into_iter().zip(inputs.iter().cycle()) {
            features = network.run(stage, features, input, 0.0)?.into();
        }
        let mut rows = features.into_dense()?;
        let Some((ends, decoder)) = self.ends.zip(self.model.architecture.decoder()) else { return Ok(rows) };
        if let Some(own) = &self.own {
            if decoder == Decoder::Product {
                rows = Tensor::cat(vec![rows.clone(), rows.zeros_like()], 0);
            }
            rows = rows + own.rows(&masks[1])?.into_dense()?;
        }
        let outputs = decoder.of_ends(Tensor::cat(ends.map(|end| rows.clone().narrow(0, end, 1)).into(), 0));
        Ok(match &self.model.offsets[..] {
            [] => outputs,
            offsets => outputs.clone() + Tensor::<1>::from_data(offsets, &outputs.device()).unsqueeze(),
        })
    }
}
