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

/// A trained model on a device. Several threads may share one.
#[derive(Clone, Debug)]
pub struct Predictor {
    pub(crate) model: Arc<Description>,
    pub(crate) parameters: Parameters,
    pub(crate) device: Device,
}

/// Data that was checked against a model and scaled as in its training. That takes no device.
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
    /// Prepares a graph, or a collection for a model of graphs. Its features are the columns of training, not scaled.
    /// If the model [uses labels](SavedModel::uses_labels), give a `Dataset` with those that are known.
    ///
    /// # Errors
    ///
    /// Another number of kinds, or of features for nodes or edges; one graph for a model of graphs or the reverse; an edge
    /// without its reverse for a model of undirected edges; or edges without times for a model that was trained with them.
    pub fn new(model: &SavedModel, data: impl Into<Dataset>) -> Result<Self> {
        Self::checked(model.description.clone(), data.into())
    }

    /// Asks for the last hidden layer too.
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
                ensure!(found == of_nodes, "the data has {found} features, but the model takes {of_nodes}")
            }
            (&[_, _], Some(needed)) => {
                ensure!(found == needed, "the two kinds have {found:?} features, but the model takes {needed:?}")
            }
            _ => bail!("of the model's data and this, one has two kinds of node and the other has one"),
        }
        ensure!(
            model.recent.is_none() || edges.csr().times.is_some(),
            "the model was trained with times, and these edges have none"
        );
        let found = edges.features().map_or(0, |features| features.width());
        ensure!(found == of_edges || of_edges == 0, "the edges have {found} features, but the model takes {of_edges}");
        ensure!(
            !steps.takes_weights_as_feature || edges.csr().weights.is_some(),
            "the model takes each edge's weight as a feature, and these edges have none"
        );
        if let Some(known) = steps.positions.filter(|&known| known != set.graph.num_nodes()) {
            let found = set.graph.num_nodes();
            warnings.push(format!("the model knows {known} nodes by their position alone, and this graph has {found}"));
        }
        ensure!(
            set.node_offsets.is_some() == (architecture.level == Level::Graphs),
            "of the model's data and this, one is a collection of graphs and the other is one graph"
        );
        ensure!(
            preparation.directed || is_symmetric(&set.graph),
            "the model was trained on undirected edges, so each edge must be listed as often as its reverse"
        );
        let sides =
            Sides::of(&set.graph, if preparation.directed { Direction::Directed } else { Direction::Undirected });
        if !preparation.weighted {
            drop_weights(&mut set.graph, "the model was trained without any", &mut warnings);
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
    /// Puts a model on a device, which need not be of the kind that trained it.
    ///
    /// # Errors
    ///
    /// Weights that do not fit the model's description.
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

    /// [`SavedModel::load`] and then [`new`](Self::new), with their errors.
    pub fn load(path: impl AsRef<Path>, device: &Device) -> Result<Self> {
        Self::new(&SavedModel::load(path)?, device)
    }

    /// Predicts for every node of a graph, every graph of a collection, or every example of a database.
    ///
    /// # Errors
    ///
    /// Those of [`Query::new`], a device that fails, or an output that is not finite.
    pub fn predict(&self, data: impl Into<Dataset>) -> Result<Predictions> {
        self.answer(self.query(data)?, &|| ())
    }

    /// [`Query::new`] for this model, with its errors.
    pub fn query(&self, data: impl Into<Dataset>) -> Result<Query> {
        Query::checked(self.model.clone(), data.into())
    }

    /// [`predict`](Self::predict) for a prepared query. It calls `on_batch` after each batch.
    ///
    /// # Errors
    ///
    /// A query of another predictor or `SavedModel`, a device that fails, or an output that is not finite.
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
