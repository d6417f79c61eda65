//! A trained model on a device.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail, ensure};
use burn::tensor::Device;
use burn_scatter_data::{Dataset, Direction, Graph, Labels, Table};

use super::predictions::{Edges, Predictions};
use super::{known, rows};
use crate::SavedModel;
use crate::batches::{Examples, Rows, Targets};
use crate::data::{check_graph, check_times, drop_weights, is_symmetric};
use crate::model::{Level, Parameters};
use crate::pairs::Sides;
use crate::stored::Description;
use crate::workers::{Inference, Workers, infer_rows, read_finite};

/// A graph with more edges is taken layer by layer, however its model was trained.
const WHOLE_EDGES: usize = 1 << 24;

/// A trained model on a device, ready to predict. Several threads can share one `Predictor`.
#[derive(Clone, Debug)]
pub struct Predictor {
    pub(crate) model: Arc<Description>,
    pub(crate) parameters: Parameters,
    pub(crate) device: Device,
}

/// Data that has been checked against a model and scaled as in training. Preparing a query needs no device.
#[derive(Debug)]
pub struct Query {
    /// What was ignored or assumed, as messages to show to the user.
    pub warnings: Vec<String>,
    pub(crate) set: Dataset,
    pub(crate) votes: Option<Table>,
    pub(crate) sides: Sides,
    pub(crate) model: Arc<Description>,
    wants_embeddings: bool,
}

impl Query {
    /// Prepares a graph, a collection of graphs or a database for this model.
    ///
    /// Give the same feature columns as in training, in the same order and not scaled. If the model [uses
    /// labels](SavedModel::uses_labels), pass a `Dataset` with the labels that you know.
    ///
    /// # Errors
    ///
    /// Fails if the data differs from the training data in one of these ways:
    ///
    /// - It has another number of kinds of node, of node features or of edge features.
    /// - It is one graph and the model is for a collection of graphs, or the reverse.
    /// - An edge lacks its reverse, and the model was trained on undirected edges.
    /// - The edges have no times, and the model was trained with times.
    pub fn new(model: &SavedModel, data: impl Into<Dataset>) -> Result<Self> {
        Self::checked(model.description.clone(), data.into())
    }

    /// Also asks for the output of the last hidden layer. Pass the query to [`Predictor::answer`], and read the result
    /// with [`Predictions::embedding`].
    pub fn with_embeddings(self) -> Self {
        Self { wants_embeddings: self.model.architecture.decoder().is_none(), ..self }
    }

    fn checked(model: Arc<Description>, mut set: Dataset) -> Result<Self> {
        let (Description { architecture, preparation, .. }, mut warnings) = (&*model, Vec::new());
        check_graph(&set)?;
        if set.rows.is_some() || model.layout.is_some() {
            let (votes, sides) =
                (rows::prepare(&model, &mut set, &mut warnings)?, Sides::of(&Graph::default(), Direction::Directed));
            return Ok(Self { warnings, set, votes, sides, model, wants_embeddings: false });
        }
        check_times(&set.graph, model.recent.is_some(), &mut warnings);
        let (edges, found) =
            (&set.graph.edge_sets()[0], Vec::from_iter(set.graph.node_sets().iter().map(|it| it.features().width())));
        let steps = &preparation.steps;
        let [of_nodes, of_edges] =
            steps.widths.unwrap_or([architecture.features, architecture.edge_features.unwrap_or(0)]);
        match (&found[..], preparation.kinds) {
            (&[found], None) => {
                ensure!(found == of_nodes, "the nodes have {found} features, but the model expects {of_nodes}")
            }
            (&[_, _], Some(needed)) => {
                ensure!(
                    found == needed,
                    "the sources and targets have {found:?} features, but the model expects {needed:?}"
                )
            }
            (_, None) => bail!("the model was trained on one kind of node, but this data has two"),
            _ => bail!("the model was trained on two kinds of node, but this data has one"),
        }
        ensure!(
            model.recent.is_none() || edges.csr().times.is_some(),
            "the model was trained on edges with times, but these edges have none"
        );
        let found = edges.features().map_or(0, |features| features.width());
        ensure!(
            found == of_edges || of_edges == 0,
            "the edges have {found} features, but the model expects {of_edges}"
        );
        ensure!(
            !steps.takes_weights_as_feature || edges.csr().weights.is_some(),
            "the model uses edge weights as a feature, but these edges have no weights"
        );
        if let Some(known) = steps.positions.filter(|&known| known != set.graph.num_nodes()) {
            let found = set.graph.num_nodes();
            warnings.push(format!(
                "the model identifies nodes only by position and was trained on {known} nodes, but this graph has \
                 {found}"
            ));
        }
        ensure!(
            set.node_offsets.is_some() == (architecture.level == Level::Graphs),
            "the model was trained on {}",
            match architecture.level {
                Level::Graphs => "a collection of graphs, but this data is one graph",
                Level::Nodes => "one graph, but this data is a collection of graphs",
            }
        );
        ensure!(
            preparation.directed || is_symmetric(&set.graph),
            "the model was trained on undirected edges, so each edge must be listed as often as its reverse"
        );
        let sides =
            Sides::of(&set.graph, if preparation.directed { Direction::Directed } else { Direction::Undirected });
        if !preparation.weighted {
            drop_weights(&mut set.graph, "the model was trained without weights", &mut warnings);
        } else if edges.csr().weights.is_none() {
            warnings
                .push("the model was trained with edge weights, but these edges have none, so each counts as 1".into());
        }
        set.graph = preparation.apply(steps.moved(set.graph, &set.origins)?, &mut warnings)?;
        let votes = architecture.votes.map(|_| known::votes(&model, &set, &mut warnings));
        set.labels = Labels::None;
        Ok(Self { warnings, set, votes, sides, model, wants_embeddings: false })
    }
}

impl Predictor {
    /// Puts a model on a device. The backend can differ from the one that trained the model.
    ///
    /// # Errors
    ///
    /// Fails if the weights do not match the model's architecture.
    pub fn new(model: &SavedModel, device: &Device) -> Result<Self> {
        let device = device.clone().without_autodiff();
        let parameters =
            Parameters::new(&model.description.architecture, (&[], model.description.layout.as_ref()), 0.0, &device)?;
        Ok(Self {
            parameters: parameters.with_weights(model.weights.clone())?,
            model: model.description.clone(),
            device,
        })
    }

    /// Loads a model file onto a device. It calls [`SavedModel::load`] and [`new`](Self::new), and returns their
    /// errors.
    pub fn load(path: impl AsRef<Path>, device: &Device) -> Result<Self> {
        Self::new(&SavedModel::load(path)?, device)
    }

    /// Predicts for every node of a graph, every graph of a collection, or every example of a database.
    ///
    /// Pass a `Graph` or a `Dataset`. A model of whole graphs needs a `Dataset` that is a collection. [`Query::new`]
    /// says what the data must contain.
    ///
    /// # Errors
    ///
    /// Fails as [`Query::new`] does, if the device fails, or if an output is not finite.
    pub fn predict(&self, data: impl Into<Dataset>) -> Result<Predictions> {
        self.answer(self.query(data)?, &|| ())
    }

    /// Prepares data for this model. It works and fails as [`Query::new`] does.
    pub fn query(&self, data: impl Into<Dataset>) -> Result<Query> {
        Query::checked(self.model.clone(), data.into())
    }

    /// Predicts for a prepared query, and calls `on_batch` after each batch.
    ///
    /// # Errors
    ///
    /// Fails if the query was prepared for another model, if the device fails, or if an output is not finite. Loading
    /// the same file twice gives two different models.
    pub fn answer(&self, query: Query, on_batch: &dyn Fn()) -> Result<Predictions> {
        let Query { warnings, mut set, votes, sides, model, wants_embeddings } = query;
        ensure!(Arc::ptr_eq(&model, &self.model), "the query was prepared for another model");
        let (architecture, mut edges) = (model.architecture, None);
        let workers = &Workers { device: &self.device, team: None, report: &|_| on_batch() };
        let [embeddings, outputs] = if let Some(rows) = set.rows.take() {
            let (items, targets) = (Vec::from_iter(0..rows.rows.len() as u32), Targets::new(&Labels::None, 0));
            let rows = Rows::new(set.graph, rows, &[], model.recent.as_deref().unwrap_or_default())?;
            let examples = Examples::of_rows(rows, targets, votes, &self.device);
            let [embeddings, outputs] =
                infer_rows((&self.parameters.network, architecture), (&examples, &items), wants_embeddings, workers)?;
            [
                Table::dense(embeddings, architecture.heads * architecture.hidden)?,
                Table::dense(outputs, architecture.outputs)?,
            ]
            .map(Arc::new)
        } else if set.node_offsets.is_none()
            && (model.sampled || architecture.decoder().is_some() || set.graph.num_edges() > WHOLE_EDGES)
        {
            let (graph, recent) = (&Arc::new(set.graph.map_features(Table::in_cheaper_form)?), model.recent.as_deref());
            edges = architecture
                .decoder()
                .map(|_| Edges { graph: graph.clone(), sides: sides.clone(), neighbours: OnceLock::new() }.into());
            let inference = Inference {
                parameters: &self.parameters,
                architecture,
                recent,
                graph,
                histories: None,
                sources: sides.sources.clone(),
                votes: votes.as_ref(),
            };
            inference.run(workers)?
        } else {
            self.at_once((set, votes), wants_embeddings, on_batch)?
        };
        let labelled = match model.labels_targets.map(|are_targets| sides.kind(are_targets)) {
            Some(nodes) => nodes.start as usize..nodes.end as usize,
            None => 0..if edges.is_some() { 0 } else { outputs.rows() },
        };
        Ok(Predictions {
            warnings,
            model,
            edges,
            labelled,
            target: 0,
            outputs,
            embeddings: wants_embeddings.then_some(embeddings),
        })
    }

    /// The embeddings and the outputs, with each graph whole on the device.
    fn at_once(
        &self,
        (set, votes): (Dataset, Option<Table>),
        wants_embeddings: bool,
        on_batch: &dyn Fn(),
    ) -> Result<[Arc<Table>; 2]> {
        let mut examples = Examples::new(set, None, &self.device)?;
        examples.embedded = self.model.architecture.embedded;
        votes.into_iter().try_for_each(|votes| examples.add_votes(votes))?;
        let (mut embeddings, mut outputs, count) = (Vec::new(), Vec::new(), examples.targets.len());
        for batch in examples.batches(&Vec::from_iter(0..count as u32)) {
            let batch = batch?;
            let input = batch.input(&self.parameters.look_up(&batch.lookups)?.0)?;
            let rows = self.parameters.network.rows(&input, 0.0, wants_embeddings)?;
            outputs.extend(read_finite(rows.outputs)?);
            embeddings.extend(rows.embeddings.map(read_finite).transpose()?.unwrap_or_default());
            on_batch();
        }
        let width = (embeddings.len() / count.max(1)).max(1);
        Ok([Table::dense(embeddings, width)?, Table::dense(outputs, self.model.architecture.outputs)?].map(Arc::new))
    }
}
