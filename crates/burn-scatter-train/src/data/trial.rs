//! What each run makes of a data set.

use anyhow::{Result, ensure};
use burn::tensor::Device;
use burn_scatter_data::{Dataset, Direction, Split};

use super::kinds::joined_labels;
use super::scaling::Scaling;
use super::statistics::{Past, scales};
use super::{Data, Encoding, Preparation};
use crate::Config;
use crate::batches::Examples;
use crate::pairs::Sides;

/// What one run, or one fold of it, trains and tests on.
pub struct Trial {
    pub examples: Examples,
    pub split: Split,
    pub preparation: Preparation,
    /// The fan-outs, if the pairs have times and so see the most recent neighbours.
    pub recent: Option<Vec<usize>>,
    /// With labels on the nodes of one of two kinds: whether that is the second.
    pub labels_targets: Option<bool>,
}

impl Data {
    /// The graph is large, so it is prepared once if every run has the same, and the last run takes it.
    pub(crate) fn trial(
        &mut self,
        earlier: Option<Trial>,
        is_last: bool,
        (split, seed): (Split, u64),
        config: &Config,
        device: &Device,
    ) -> Result<Trial> {
        let varies = self.has_pairs(config.task) || matches!(self.encoding, Encoding::Tables(..));
        let mut trial = match earlier.filter(|_| !varies) {
            Some(earlier) => Trial { split, ..earlier },
            None => self.prepare(is_last || !varies, split, seed, config, device)?,
        };
        ensure!(!trial.split.train.is_empty(), "there is nothing with a label to train on");
        trial.examples.adapt(&trial.split.train, config.balance);
        Ok(trial)
    }

    fn prepare(&mut self, is_last: bool, split: Split, seed: u64, config: &Config, device: &Device) -> Result<Trial> {
        let (has_pairs, has_two_kinds) = (self.has_pairs(config.task), self.has_two_kinds());
        let mut graph = if is_last { std::mem::take(&mut self.set.graph) } else { self.set.graph.clone() };
        let (mut encoding, sides) = (self.encoding.clone(), Sides::of(&graph, self.direction));
        let past = if has_pairs { Past::of_pairs(&graph, &self.set.edge_labels, &sides)? } else { None };
        match (&mut encoding, &past) {
            (Encoding::Tables(columns, _), Some(Past { nodes, edges })) => {
                graph = columns.fill_graph_from(graph, nodes, edges)
            }
            (Encoding::Tables(columns, _), None) if !has_pairs => {
                graph = graph.map_features(|features| columns.fill_from(features, &split.train))?
            }
            _ => {}
        }
        let of_nodes =
            |kind: usize| scales(graph.node_sets()[kind].features(), past.as_ref().map(|past| &past.nodes[kind]));
        let (scaling, kinds) = match (&encoding, graph.node_sets()) {
            (_, [sources, targets]) => {
                (Scaling::Kinds([of_nodes(0)?, of_nodes(1)?]), Some([sources, targets].map(|it| it.features().width())))
            }
            (Encoding::Named(_), _) => (Scaling::RowSums, None),
            _ => (Scaling::Columns(of_nodes(0)?), None),
        };
        let edges = &graph.edge_sets()[0];
        let edge_features = edges.features().filter(|_| config.model.takes_edge_features());
        let edge_scales =
            edge_features.map_or(Ok(Vec::new()), |it| scales(it, past.as_ref().map(|past| &past.edges)))?;
        drop(past);
        let (directed, weighted) = (self.direction == Direction::Directed, edges.csr().weights.is_some());
        let preparation = Preparation { encoding, scaling, edge_scales, directed, weighted, kinds };
        let (graph, fanouts) = (preparation.apply(graph)?, config.fanout.as_deref());

        let are_targets = |nodes: &[u32]| {
            [false, true].into_iter().find(|&it| nodes.iter().all(|node| sides.targets.contains(node) == it))
        };
        let labels_targets = are_targets(&split.train).filter(|_| has_two_kinds && !has_pairs);
        let (mut examples, split) = if has_pairs {
            let labels = joined_labels(&self.set.edge_labels, graph.num_edges());
            Examples::of_pairs((graph, sides), &labels, seed, fanouts, device)?
        } else {
            let mut set = Dataset::from(graph);
            (set.node_offsets, set.labels) = (self.set.node_offsets.clone(), self.set.labels.clone());
            (Examples::new(set, fanouts, device)?, split)
        };
        let has_only_ids = matches!(&self.encoding, Encoding::Tables(columns, _) if columns.has_only_ids());
        examples.embedded = has_only_ids || has_two_kinds || examples.decoder().is_some_and(|it| it.has_own_rows());
        Ok(Trial {
            recent: config.fanout.clone().filter(|_| examples.has_times()),
            examples,
            split,
            preparation,
            labels_targets,
        })
    }
}
