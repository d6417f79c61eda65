//! What each run makes of a data set.

use anyhow::{Result, ensure};
use burn::tensor::Device;
use burn_scatter_data::{Dataset, Direction, Graph, Repeats, Split};

use super::extras::degrees;
use super::kinds::joined_labels;
use super::preparation::Steps;
use super::scaling::{Column, ColumnScale, Scaling};
use super::statistics::Seen;
use super::{Data, Encoding, OwnFeatures, Preparation, Votes, fingerprint};
use crate::batches::{Examples, Targets};
use crate::pairs::Sides;
use crate::{Config, Extra};

/// Edges with more features than this have them embedded.
const MAX_PLAIN_EDGE_FEATURES: usize = 64;

/// What one run, or one fold of it, trains and tests on.
pub struct Trial {
    pub examples: Examples,
    pub split: Split,
    pub preparation: Preparation,
    /// The fan-outs, if the pairs have times and so see the most recent neighbours.
    pub recent: Option<Vec<usize>>,
    /// With labels on the nodes of one of two kinds: whether that is the second.
    pub labels_targets: Option<bool>,
    /// For nodes and graphs.
    pub own: Option<OwnFeatures>,
    /// For nodes, the name of a baseline that goes by other examples' labels, and its outputs on the test set.
    pub voted: Option<(&'static str, Vec<f32>)>,
    /// That of the graph, if labels are an input.
    pub fingerprint: Option<u64>,
    pub notes: Vec<String>,
}

impl Data {
    /// The graph is large, so the last run takes it. A run that `is_early` resumes from a checkpoint of format 1 or 2.
    pub(crate) fn trial(
        &mut self,
        [is_last, is_early]: [bool; 2],
        (split, seed): (Split, u64),
        config: &Config,
        device: &Device,
    ) -> Result<Trial> {
        let (has_pairs, has_two_kinds) = (self.has_pairs(config.task), self.has_two_kinds());
        ensure!(has_pairs || !split.train.is_empty(), "the training set has no labelled examples");
        if let Some(rows) = if is_last { self.set.rows.take() } else { self.set.rows.clone() } {
            let graph = if is_last { std::mem::take(&mut self.set.graph) } else { self.set.graph.clone() };
            return self.trial_of_rows((graph, rows), split, config, device);
        }
        let (sides, mut notes) = (Sides::of(&self.set.graph, self.direction), Vec::new());
        let seen = match (has_pairs, self.set.graph.edge_sets()[0].csr().times.is_some()) {
            (true, has_times) if has_times || !is_early => Seen::of_pairs(&self.set, &sides, seed)?,
            (false, _) if !is_early => Seen::of_labelled(&self.set, &sides, &split),
            _ => Seen::default(),
        };
        let graph = if is_last { std::mem::take(&mut self.set.graph) } else { self.set.graph.clone() };
        let (graph, encoding) = self.filled(graph, &seen, Some(&split).filter(|_| is_early && !has_pairs))?;
        let (graph, mut preparation) = self.preparation(graph, encoding, &seen, config, is_early)?;
        let graph = preparation.scaled(graph, &mut notes)?;
        let width = graph.features().width();
        if config.has(Extra::Degrees) {
            let rows =
                if self.set.node_offsets.is_some() { seen.nodes[0].as_ref() } else { None }.unwrap_or(&split.train);
            let columns = Column::all(&degrees(&graph, preparation.directed), rows.iter().map(|&row| row as usize));
            preparation.steps.degrees = Some(ColumnScale::of(&columns, true));
        }
        let graph = preparation.extended(graph)?;
        drop(seen);

        let are_targets = |nodes: &[u32]| {
            [false, true].into_iter().find(|&it| nodes.iter().all(|node| sides.targets.contains(node) == it))
        };
        let labels_targets = are_targets(&split.train).filter(|_| has_two_kinds && !has_pairs);
        let mut trial = if has_pairs {
            let labels = joined_labels(&self.set.edge_labels, graph.num_edges());
            let (examples, split) =
                Examples::of_pairs((graph, sides), &labels, seed, config.fanout.as_deref(), device)?;
            let recent = config.fanout.clone().filter(|_| examples.has_times());
            Trial { recent, ..Trial::new(examples, split, preparation) }
        } else {
            self.labelled((graph, width), split, preparation, config, device)?
        };
        let Trial { examples, preparation: Preparation { encoding, steps, .. }, split, .. } = &mut trial;
        let has_only_ids =
            steps.positions.is_some() || matches!(encoding, Encoding::Tables(columns, _) if columns.has_only_ids());
        examples.embedded = has_only_ids || has_two_kinds || examples.decoder().is_some_and(|it| it.has_own_rows());
        examples.embeds_edges = steps.embeds_edges;
        examples.adapt(&split.train, config.balance);
        Ok(Trial { labels_targets, notes, ..trial })
    }

    /// Fills the missing cells of tables by the rows that are `seen`, or by the means of an `early` run's.
    fn filled(&self, graph: Graph, seen: &Seen, early: Option<&Split>) -> Result<(Graph, Encoding)> {
        let mut encoding = self.encoding.clone();
        let graph = match (&mut encoding, early) {
            (Encoding::Tables(columns, _), Some(split)) => {
                graph.map_features(|rows| columns.fill_from(rows, &split.train))?
            }
            (Encoding::Tables(columns, format), None) => {
                let rows = |(seen, count): (&Option<Vec<u32>>, usize)| {
                    seen.clone().unwrap_or_else(|| (0..count as u32).collect())
                };
                let nodes: Vec<_> =
                    seen.nodes.iter().zip(graph.node_sets().iter().map(|it| it.count())).map(rows).collect();
                // A merged edge no longer tells which of its rows were missing.
                let is_merged = format.repeats.is_some_and(|repeats| repeats != Repeats::Keep);
                let edges = (!is_merged && graph.edge_sets()[0].features().is_some())
                    .then(|| rows((&seen.edges, graph.num_edges())));
                columns.fill_graph_from(graph, &nodes, edges.as_deref())
            }
            _ => graph,
        };
        Ok((graph, encoding))
    }

    /// Fits the scales, and returns the graph that they are for.
    fn preparation(
        &self,
        graph: Graph,
        encoding: Encoding,
        seen: &Seen,
        config: &Config,
        is_early: bool,
    ) -> Result<(Graph, Preparation)> {
        let (edges, takes_features, is_robust) =
            (&graph.edge_sets()[0], config.model().takes_edge_features(), !is_early);
        let widths = [
            graph.node_sets().iter().map(|nodes| nodes.features().width()).sum(),
            edges.features().filter(|_| takes_features).map_or(0, |features| features.width()),
        ];
        let weighted = edges.csr().weights.is_some();
        let mut steps = Steps {
            widths: Some(widths),
            positions: (widths[0] == 0).then_some(graph.num_nodes()),
            origins: self.set.origins.clone(),
            takes_weights_as_feature: weighted && takes_features,
            is_robust,
            reverses: config.has(Extra::Reverses).then_some(takes_features),
            embeds_edges: is_robust && widths[1] > MAX_PLAIN_EDGE_FEATURES,
            ..Steps::default()
        };
        let graph = steps.completed(graph)?;
        let of_nodes = |kind: usize| seen.node_scales(graph.node_sets()[kind].features(), kind, is_robust);
        let (scaling, kinds) = match (&encoding, graph.node_sets()) {
            (_, [sources, targets]) => {
                (Scaling::Kinds([0, 1].map(of_nodes)), Some([sources, targets].map(|it| it.features().width())))
            }
            (Encoding::Named(_), _) => (Scaling::RowSums, None),
            _ => (Scaling::Columns(of_nodes(0)), None),
        };
        let edges = &graph.edge_sets()[0];
        let edge_scales = edges.features().map_or(Vec::new(), |features| seen.edge_scales(features, is_robust));
        steps.weight_unit = edges.weights().filter(|_| is_robust).and_then(|weights| seen.weight_unit(weights));
        let directed = self.direction == Direction::Directed;
        Ok((graph, Preparation { encoding, scaling, edge_scales, directed, weighted, kinds, steps }))
    }

    /// Of nodes or graphs, whose own features are so many first columns.
    fn labelled(
        &self,
        (graph, width): (Graph, usize),
        split: Split,
        preparation: Preparation,
        config: &Config,
        device: &Device,
    ) -> Result<Trial> {
        let (mut voted, mut inputs, mut own) = (None, None, None);
        if let Some(offsets) = &self.set.node_offsets {
            own = Some(OwnFeatures::of_graphs(graph.features(), width, offsets, &split.train));
        } else {
            let mut targets = Targets::new(&self.set.labels, 0);
            targets.adapt(&split.train, false);
            let votes = Votes::new(&graph, preparation.is_symmetric(), &targets, &split.train);
            voted = Some(("neighbours", votes.outputs(&split.test, &targets.trivial_output(&split.train))));
            inputs = config.has(Extra::Labels).then(|| (votes.inputs(), fingerprint(&graph)));
        }
        // A graph that is sampled stays in main memory, and needs no second copy of its features.
        own = own.or(config.fanout.is_none().then(|| OwnFeatures { table: graph.features().clone(), width }));
        let mut set = Dataset::from(graph);
        (set.node_offsets, set.labels) = (self.set.node_offsets.clone(), self.set.labels.clone());
        let (mut examples, (inputs, fingerprint)) =
            (Examples::new(set, config.fanout.as_deref(), device)?, inputs.unzip());
        own = own.or(examples.sampled().map(|graph| OwnFeatures { table: graph.features().clone(), width }));
        inputs.into_iter().try_for_each(|inputs| examples.add_votes(inputs))?;
        Ok(Trial { own, voted, fingerprint, ..Trial::new(examples, split, preparation) })
    }
}

impl Trial {
    pub(super) fn new(examples: Examples, split: Split, preparation: Preparation) -> Self {
        let (recent, labels_targets, own, voted, fingerprint, notes) = Default::default();
        Self { examples, split, preparation, recent, labels_targets, own, voted, fingerprint, notes }
    }
}
