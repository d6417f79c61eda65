//! Checks a graph against the settings, before any training.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use burn_scatter_data::{Direction, Labels};

use super::{Settings, choice};
use crate::data::{check_labels, check_times, drop_weights, is_symmetric};
use crate::{Config, Data, Extra, Model, Task};

/// Sets what `config` leaves open, and drops from the data what the model does not use.
pub fn admit(config: &mut Config, data: &mut Data, warnings: &mut Vec<String>) -> Result<()> {
    choice::choose(config, data);
    config.extras.iter_mut().for_each(|extras| *extras = Vec::from_iter(BTreeSet::from_iter(extras.drain(..))));
    choice::check_extras(config, data)?;
    let model = config.model();
    config.fanout = config.fanout.clone().or_else(|| Settings::needed_fanouts(config, data));
    config.check(data.set.node_offsets.is_some())?;
    let has_pairs = data.has_pairs(config.task);
    ensure!(
        !has_pairs || data.set.node_offsets.is_none(),
        "edge labels are for one graph, but this data is a collection of graphs"
    );
    check_times(&data.set.graph, has_pairs, warnings);
    let is_as_said = data.direction == Direction::Directed || is_symmetric(&data.set.graph);
    ensure!(is_as_said, "the edges are declared undirected, so each edge must be listed as often as its reverse");
    if has_pairs {
        (data.set.labels, data.set.splits) = (Labels::None, Vec::new());
    }
    if let (true, [_, targets]) = (has_pairs, data.set.graph.node_sets()) {
        ensure!(
            targets.features().width() > 0,
            "the target nodes have no features. To identify each by its id, give them one-hot features in a \
             sparse table"
        );
        // The kinds tell the ends apart already, and a source is known by its targets.
        data.direction = Direction::Undirected;
    }
    check_task(config.task, data, warnings)?;
    let sources = data.set.graph.node_sets()[0].count();
    let labels_sources = data.has_two_kinds() && data.set.labels.strata().iter().take(sources).any(Option::is_some);
    ensure!(
        !labels_sources || data.direction != Direction::Directed || config.has(Extra::Reverses),
        "the labels are on the source nodes, but `directed` edges bring them no messages. Use undirected \
         edges, or add `extras` reverses"
    );
    if model != Model::Gcn && !model.takes_edge_features() {
        drop_weights(&mut data.set.graph, "`model` gcn or gine would use them", warnings);
    }
    if data.set.graph.edge_sets()[0].features().is_some() && !model.takes_edge_features() {
        warnings.push("the edge features are ignored: `model` gatv2, transformer, gine or pna would use them".into());
    } else if data.set.graph.edge_sets()[0].features().is_some() && data.set.edge_labels != Labels::None {
        warnings.push(
            "an edge's label is predicted from its two nodes and their other edges, not from its own features".into(),
        );
    }
    Ok(())
}

/// The labels must be of the task's kind, and fit to train on.
pub fn check_task(task: Task, data: &mut Data, warnings: &mut Vec<String>) -> Result<()> {
    let targets = data.labels().targets();
    let all_are = |is: fn(&Labels) -> bool| !targets.is_empty() && targets.iter().all(|target| is(target.1));
    let kinds = [all_are(|it| matches!(it, Labels::Classes { .. })), all_are(|it| matches!(it, Labels::Numbers(_)))];
    match (task, kinds) {
        (Task::Link, _) => data.set.edge_labels = Labels::None,
        (Task::Classify, [true, _]) | (Task::Regress, [_, true]) => check_labels(&data.set, warnings)?,
        (Task::Classify, _) => bail!("`task` classify needs classes as labels"),
        (Task::Regress, _) => bail!("`task` regress needs numbers as labels"),
    }
    Ok(())
}
