//! The hyperparameters.

use std::iter::repeat;

use crate::batches::Examples;
use crate::model::{Architecture, Decoder, Level};
use crate::pairs::HIDDEN;
use crate::{Config, Data, Model, Task};

/// The fan-out of the hops that no default names.
const FURTHER_FANOUT: usize = 10;
/// With times, a source of two kinds or an end of a labelled edge sees so many of its latest edges.
const RECENT_EDGES: usize = 32;
/// The sources in a step of links between two kinds.
const LISTS_IN_BATCH: usize = 256;
/// The width that many features of an edge are mapped to.
const EDGE_EMBEDDING: usize = 32;

/// The hyperparameters of a [`Config`], with those that it leaves open filled in.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "`Config` describes them")]
pub struct Settings {
    pub model: Model,
    pub hidden: usize,
    pub dropout: f64,
    pub learning_rate: f64,
    pub batch_size: usize,
    pub layers: usize,
    /// Whether those are residual blocks.
    pub residual: bool,
    pub heads: usize,
    /// The factor on the sum of squares of the embeddings that a step looks up.
    pub penalty: f64,
}

/// What the shape of a network and its defaults follow from, beside the settings.
#[derive(Clone, Copy)]
pub(super) struct Problem {
    pub task: Task,
    pub level: Level,
    pub has_own_rows: bool,
    pub is_database: bool,
}

/// The layers that a [`Config`] gives to a [`Problem`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Design {
    /// With another number than the published one, the layers become residual blocks.
    pub layers: usize,
    pub residual: bool,
    pub heads: usize,
    pub hidden: usize,
    dropout: f64,
    learning_rate: f64,
}

impl Design {
    /// The defaults are those of the papers on GCN and GAT for nodes, and of that on GIN for graphs. GraphSAGE borrows
    /// them, and residual blocks have the trainer's own.
    pub fn new(config: &Config, Problem { task, level, has_own_rows, is_database }: Problem) -> Self {
        let usual = if level == Level::Graphs { 4 } else { 2 - usize::from(has_own_rows) };
        let (model, layers) = (config.model(), config.fanout.as_ref().map(Vec::len).or(config.layers).unwrap_or(usual));
        // The published designs are for their own depth, and drop too much of their input to give a number.
        let is_published = match has_own_rows {
            true => model == Model::Gcn,
            false => !model.takes_edge_features() && task != Task::Regress,
        };
        let residual = layers != usual || !is_published || config.has_extras() || is_database;
        let (hidden, dropout, learning_rate) = match (task, level, model) {
            _ if residual => {
                (if model.has_heads() { 16 } else { 64 }, 0.2, if level == Level::Nodes { 0.003 } else { 0.001 })
            }
            (Task::Classify | Task::Regress, ..) if has_own_rows => (32, 0.0, 0.01),
            (Task::Link, ..) => (if model.has_heads() { 8 } else { 64 }, 0.0, 0.01),
            (_, Level::Nodes, Model::Gcn | Model::Sage) => (16, 0.5, 0.01),
            (_, Level::Nodes, Model::Gat) => (8, 0.6, 0.005),
            (_, Level::Graphs, Model::Gat) => (8, 0.5, 0.01),
            _ => (32, 0.5, 0.01),
        };
        let heads = match (model.has_heads(), level, residual) {
            (false, ..) => 1,
            (true, Level::Nodes, false) => 8,
            (true, ..) => 4,
        };
        Self { layers, residual, heads, hidden: config.hidden.unwrap_or(hidden), dropout, learning_rate }
    }
}

impl Settings {
    /// Fills in the defaults for these examples.
    pub fn new(config: &Config, examples: &Examples) -> Self {
        let (task, level) = (examples.task(), examples.level());
        let design = Design::new(
            config,
            Problem { task, level, has_own_rows: has_own_rows(examples), is_database: examples.rows().is_some() },
        );
        let (count, batch_size) = (examples.targets.len() as f64, config.batch_size);
        let (penalty, batch_size) = match examples.decoder() {
            None if examples.rows().is_some() => (0.0, batch_size_of_rows(config, examples.targets.len())),
            Some(Decoder::Product) => (1e-4, batch_size.unwrap_or(LISTS_IN_BATCH)),
            _ => {
                let size = usual_batch_size(config);
                // A step hides its own pairs, and must leave the network most of a small graph.
                let hidden = examples.pairs.as_ref().filter(|_| !examples.has_times());
                let most = hidden.map_or(usize::MAX, |pairs| (HIDDEN * pairs.training as f64).ceil() as usize);
                // A prior of a fixed strength, beside a loss that is a mean.
                let strength = if examples.task() == Task::Regress { 16.0 } else { 4.0 };
                (if has_own_rows(examples) { strength / count } else { 0.0 }, size.min(most))
            }
        };
        Self {
            model: config.model(),
            penalty,
            hidden: design.hidden,
            dropout: config.dropout.unwrap_or(design.dropout),
            learning_rate: config.learning_rate.unwrap_or(design.learning_rate),
            batch_size,
            layers: design.layers,
            residual: design.residual,
            heads: design.heads,
        }
    }

    pub(crate) fn architecture(&self, examples: &Examples) -> Architecture {
        let Self { model, hidden, layers: depth, residual, heads, .. } = *self;
        let (level, task) = (examples.level(), examples.task());
        let (features, edge_features) =
            (examples.features, examples.edge_features.filter(|_| model.takes_edge_features()));
        let decoder = examples.decoder();
        let outputs = decoder.map_or(examples.targets.width(), |decoder| decoder.width(heads * hidden));
        let batch_norm = (model, level, residual) == (Model::Gin, Level::Graphs, false);
        Architecture {
            model,
            level,
            task,
            features,
            edge_features,
            outputs,
            depth,
            hidden,
            heads,
            batch_norm,
            residual,
            embedded: examples.embedded,
            two_kinds: examples.pairs.as_ref().is_some_and(|pairs| pairs.sides.has_two_kinds()),
            edge_outputs: matches!(decoder, Some(Decoder::Labels { .. })).then(|| examples.targets.width()),
            edge_embedding: examples.embeds_edges.then_some(EDGE_EMBEDDING),
            votes: examples.votes.as_ref().map(|votes| votes.width()),
        }
    }

    /// The fan-outs for data that is sampled even if `config` names none.
    pub(crate) fn needed_fanouts(config: &Config, data: &Data) -> Option<Vec<usize>> {
        let (is_link, has_times) = (config.task == Task::Link, data.set.graph.edge_sets()[0].csr().times.is_some());
        let (first, depth) = match (is_link, data.has_two_kinds(), has_times && data.has_pairs(config.task)) {
            (true, false, true) => (FURTHER_FANOUT, 2),
            (_, _, true) => (RECENT_EDGES, 1),
            (true, true, false) => (Config::ALL, 1),
            _ => return None,
        };
        let depth = config.layers.unwrap_or(depth).clamp(1, Config::MAX_LAYERS);
        Some([first].into_iter().chain(repeat(FURTHER_FANOUT)).take(depth).collect())
    }
}

fn has_own_rows(examples: &Examples) -> bool {
    examples.decoder().is_some_and(Decoder::has_own_rows)
}

/// The seeds of a sampled step, or the graphs of a step.
pub(super) fn usual_batch_size(config: &Config) -> usize {
    config.batch_size.unwrap_or(if config.fanout.is_some() { 512 } else { 32 })
}

/// The examples in a step on a database that has so many. A small one still gets some dozens of steps in an epoch.
pub(super) fn batch_size_of_rows(config: &Config, examples: usize) -> usize {
    config.batch_size.unwrap_or((examples / 64).next_power_of_two().clamp(16, 256))
}
