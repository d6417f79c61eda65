//! The model that suits some data, for a user who names none.

use anyhow::{Result, ensure};
use burn_scatter_data::Direction;

use crate::{Config, Data, Encoding, Extra, Model, Task};

/// A graph with more nodes or edges is sampled. The choice does not follow the machine's memory, so that a seed repeats anywhere.
const MAX_WHOLE: [usize; 2] = [1_000_000, 5_000_000];
const FANOUT: usize = 10;
/// The labels around the nodes are an input if they take no more values than this.
const MAX_VOTES: usize = 1 << 27;
/// Features are many if there are at least so many, and one for every few labelled nodes.
const MANY_FEATURES: usize = 256;
const LABELS_PER_FEATURE: usize = 4;
/// The layers of a model of nodes on a whole graph, and on samples.
const LAYERS: [usize; 2] = [3, 2];

/// Sets what `config` leaves open of the model, its depth, the extras and the fan-outs.
pub fn choose(config: &mut Config, data: &Data) {
    if config.model.is_some() {
        return;
    }
    config.model = Some(Model::Gcn);
    if data.has_pairs(config.task) || matches!(data.encoding, Encoding::Named(_)) {
        return;
    }
    let (graph, is_collection) = (&data.set.graph, data.set.node_offsets.is_some());
    let is_large = graph.num_nodes() > MAX_WHOLE[0] || graph.num_edges() > MAX_WHOLE[1];
    if is_large && !is_collection && config.fanout.is_none() {
        config.fanout = Some(vec![FANOUT; config.layers.unwrap_or(LAYERS[1]).clamp(1, Config::MAX_LAYERS)]);
    }
    let (edges, is_directed) = (&graph.edge_sets()[0], data.direction == Direction::Directed);
    let is_plain = !is_collection && !is_directed && edges.features().is_none();
    if is_plain && config.task == Task::Classify && has_many_features(data) {
        return;
    }
    config.model = Some(match is_directed || edges.features().is_some() || edges.csr().weights.is_some() {
        true => Model::Gine,
        false if is_collection => Model::Gin,
        false => Model::Sage,
    });
    config.layers = config.layers.or((!is_collection && config.fanout.is_none()).then_some(LAYERS[0]));
    let votes = data.width_of_votes().saturating_mul(graph.num_nodes());
    let extras = [
        (Extra::Degrees, !is_collection),
        (Extra::Labels, !is_collection && votes <= MAX_VOTES),
        (Extra::Reverses, is_directed),
    ];
    let extras: Vec<_> = extras.into_iter().filter(|it| it.1).map(|it| it.0).collect();
    config.extras = config.extras.take().or((!extras.is_empty()).then_some(extras));
}

/// As with the words of documents. Residual blocks would learn their training nodes by heart, where the published GCN does not.
fn has_many_features(data: &Data) -> bool {
    let one_hot = if let Encoding::Tables(columns, _) = &data.encoding { columns.one_hot_features() } else { 0 };
    let width: usize = data.set.graph.node_sets().iter().map(|nodes| nodes.features().width()).sum();
    let all = || data.set.labels.strata().into_iter().flatten().count();
    let (features, labelled) =
        (width.saturating_sub(one_hot), data.set.splits.first().map_or_else(all, |split| split.train.len()));
    features >= MANY_FEATURES && features * LABELS_PER_FEATURE >= labelled
}

/// Refuses extras that this data cannot have.
pub fn check_extras(config: &Config, data: &Data) -> Result<()> {
    ensure!(
        !config.has_extras() || !data.has_pairs(config.task),
        "`extras` is for the labels of nodes or graphs, not for links or edge labels"
    );
    ensure!(
        !config.has(Extra::Labels) || data.set.node_offsets.is_none(),
        "`extras` labels is for the nodes of one graph, but this data is a collection of graphs"
    );
    ensure!(
        !config.has(Extra::Reverses) || data.direction == Direction::Directed,
        "`extras` reverses needs `directed` edges"
    );
    Ok(())
}
