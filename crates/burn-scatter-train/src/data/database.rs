//! What a run makes of a database.

use anyhow::Result;
use burn::tensor::Device;
use burn_scatter_data::{Graph, RowExamples, Split};

use super::groups::Groups;
use super::preparation::Steps;
use super::scaling::{Column, ColumnScale, Scaling};
use super::{Data, OwnFeatures, Preparation, Trial};
use crate::batches::{Examples, Rows, Targets};
use crate::model::Layout;
use crate::pairs::at_most;
use crate::{Config, Extra};

/// So many rows of a table fix its scales.
const SAMPLED_ROWS: usize = 100_000;

impl Data {
    pub(super) fn trial_of_rows(
        &self,
        (graph, rows): (Graph, RowExamples),
        split: Split,
        config: &Config,
        device: &Device,
    ) -> Result<Trial> {
        let scales = |table: usize| {
            let features = graph.node_sets()[table].features();
            let seen: Vec<_> = (0..features.rows()).filter(|&row| rows.is_seen(table, row)).collect();
            ColumnScale::of(&Column::all(features, at_most(SAMPLED_ROWS, &seen, 0).into_iter()), true)
        };
        let preparation = Preparation {
            encoding: self.encoding.clone(),
            scaling: Scaling::Tables((0..graph.node_sets().len()).map(scales).collect()),
            edge_scales: Vec::new(),
            directed: false,
            weighted: false,
            kinds: None,
            steps: Steps { is_robust: true, ..Steps::default() },
        };
        let fanouts = config.fanout.as_deref().unwrap_or_default();
        let mut notes = note_unseen(&graph, &Layout::new(&graph, &rows), fanouts.len());
        let graph = preparation.scaled(graph, &mut notes)?;

        let mut targets = Targets::new(&self.set.labels, 0);
        targets.adapt(&split.train, config.balance);
        let (name, groups) = match rows.have_times && !rows.are_cells {
            true => ("history", Groups::of_history(&rows, &targets)),
            false => ("neighbours", Groups::of_neighbours(&graph, &rows, &targets, &split.train)),
        };
        let voted = Some((name, groups.outputs(&split.test, &targets.trivial_output(&split.train))));
        let votes = config.has(Extra::Labels).then(|| groups.inputs());
        let features = graph.node_sets()[rows.table].features().gather(&rows.rows)?;
        let own = Some(OwnFeatures { width: features.width(), table: features.into() });
        let rows = Rows::new(graph, rows, &split.test, fanouts)?;
        let (recent, examples) = (config.fanout.clone(), Examples::of_rows(rows, targets, votes, device));
        Ok(Trial { own, voted, recent, notes, ..Trial::new(examples, split, preparation) })
    }
}

/// Names the tables that a model of this `depth` does not reach.
fn note_unseen(graph: &Graph, layout: &Layout, depth: usize) -> Vec<String> {
    let (tables, near) = (graph.node_sets(), layout.within(depth));
    let (reachable, own) = (layout.within(tables.len()), tables[layout.target].name());
    let note = |(are_reachable, cause): (bool, String)| {
        let far = (0..tables.len()).filter(|at| !near.contains(at) && reachable.contains(at) == are_reachable);
        let names = Vec::from_iter(far.map(|at| format!("{:?}", tables[at].name()))).join(", ");
        (!names.is_empty()).then(|| format!("the model does not see {names}: {cause}"))
    };
    let causes = [
        (true, format!("`layers` {depth} does not reach that far from {own:?}. Use more layers")),
        (false, format!("no chain of foreign keys leads there from {own:?}")),
    ];
    causes.into_iter().filter_map(note).collect()
}
