//! A trained model on a device.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use burn::tensor::Device;
use burn_scatter_data::{Dataset, Labels, Table};

use super::Predictions;
use crate::batches::Examples;
use crate::data::{check_graph, drop_weights, is_symmetric};
use crate::model::{Level, Network};
use crate::stored::Description;
use crate::workers::{Workers, infer, read_finite};
use crate::{SavedModel, Task};

/// A graph with more edges is taken layer by layer, however its model was trained.
const WHOLE_EDGES: usize = 1 << 24;

/// A trained model on a device. Several threads may share one.
#[derive(Clone, Debug)]
pub struct Predictor {
    model: Arc<Description>,
    network: Network,
    device: Device,
}

/// Data that was checked against a model and scaled as in its training. That takes no device.
#[derive(Debug)]
pub struct Query {
    /// What was ignored or assumed, as messages to show to the user.
    pub warnings: Vec<String>,
    set: Dataset,
    model: Arc<Description>,
    wants_embeddings: bool,
}

impl Query {
    /// Prepares a graph, or a collection for a model of graphs. Its features are the columns of training, not scaled.
    ///
    /// # Errors
    ///
    /// Another number of features for nodes or edges, one graph for a model of graphs or the reverse, or an edge
    /// without its reverse for a model of undirected edges.
    pub fn new(model: &SavedModel, data: impl Into<Dataset>) -> Result<Self> {
        Self::checked(model.description.clone(), data.into())
    }

    /// Asks for the last hidden layer too.
    pub fn with_embeddings(self) -> Self {
        Self { wants_embeddings: self.model.architecture.task != Task::Link, ..self }
    }

    fn checked(model: Arc<Description>, mut set: Dataset) -> Result<Self> {
        let (Description { architecture, preparation, .. }, mut warnings) = (&*model, Vec::new());
        check_graph(&set, &mut warnings)?;
        let (found, needed) = (set.graph.features().width(), architecture.features);
        ensure!(found == needed, "the data has {found} features, but the model takes {needed}");
        let found = set.graph.edges().features().map_or(0, |features| features.width());
        let needed = architecture.edge_features.unwrap_or(found);
        ensure!(found == needed, "the edges have {found} features, but the model takes {needed}");
        ensure!(
            set.node_offsets.is_some() == (architecture.level == Level::Graphs),
            "of the model's data and this, one is a collection of graphs and the other is one graph"
        );
        ensure!(
            preparation.directed || is_symmetric(&set.graph),
            "the model was trained on undirected edges, so each edge must be listed as often as its reverse"
        );
        (set.graph, set.labels) = (preparation.scale(set.graph)?, Labels::None);
        if !preparation.weighted {
            drop_weights(&mut set.graph, "the model was trained without any", &mut warnings);
        } else if set.graph.edges().csr().weights.is_none() {
            warnings
                .push("the model was trained with edge weights, but these edges have none, so each counts as 1".into());
        }
        Ok(Self { warnings, set, model, wants_embeddings: false })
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
        let network = Network::new(&model.description.architecture, &[], 0.0, &device);
        Ok(Self { network: network.with_weights(model.weights.clone())?, model: model.description.clone(), device })
    }

    /// [`SavedModel::load`] and then [`new`](Self::new), with their errors.
    pub fn load(path: impl AsRef<Path>, device: &Device) -> Result<Self> {
        Self::new(&SavedModel::load(path)?, device)
    }

    /// Predicts for every node of a graph, or for every graph of a collection.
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
        let Query { warnings, set, model, wants_embeddings } = query;
        ensure!(Arc::ptr_eq(&model, &self.model), "the query was prepared for another model");
        let (is_large, device) = (model.sampled || set.graph.num_edges() > WHOLE_EDGES, self.device.clone());
        let examples = Examples::new(set, is_large.then_some(&[]), &device)?;
        let [embeddings, outputs] = if let Some(graph) = examples.sampled() {
            let workers = Workers { device: &device, team: None, report: &|_| on_batch() };
            infer(&self.network, model.architecture, graph, &workers)?
        } else {
            let (mut embeddings, mut outputs, count) = (Vec::new(), Vec::new(), examples.targets.len());
            for batch in examples.batches(&Vec::from_iter(0..count as u32)) {
                let rows = self.network.rows(&batch?.input, 0.0, wants_embeddings)?;
                outputs.extend(read_finite(rows.outputs)?);
                embeddings.extend(rows.embeddings.map(read_finite).transpose()?.unwrap_or_default());
                on_batch();
            }
            let width = (embeddings.len() / count.max(1)).max(1);
            [Table::dense(embeddings, width)?, Table::dense(outputs, model.architecture.outputs)?].map(Arc::new)
        };
        Ok(Predictions { warnings, model, device, outputs, embeddings: wants_embeddings.then_some(embeddings) })
    }
}
