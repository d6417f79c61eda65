//! The settings for a database.

use anyhow::{Result, ensure};
use burn_scatter_data::RowExamples;

use crate::data::Groups;
use crate::model::Layout;
use crate::{Config, Data, Extra, Model, Task};

const LAYERS: usize = 3;
/// The latest rows that an example sees through each foreign key, that each of those sees, and that any further row does.
const FANOUTS: [usize; 3] = [12, 8, 4];
/// The labels around the examples are an input if they take no more values than this.
const MAX_VOTES: usize = 1 << 27;

/// Sets what `config` leaves open, and refuses what a database cannot have.
pub fn choose(config: &mut Config, data: &Data, rows: &RowExamples) -> Result<()> {
    let layout = Layout::new(&data.set.graph, rows);
    let votes = Groups::width(&layout, data.outputs()).saturating_mul(rows.rows.len());
    // Prediction has no file of labels, and one of those may tell of a span that has not ended by the time of the next.
    let may_vote = votes > 0 && rows.are_cells;
    if config.model.is_none() && may_vote && votes <= MAX_VOTES {
        config.extras.get_or_insert(vec![Extra::Labels]);
    }
    let model = *config.model.get_or_insert(Model::Sage);
    let depth = config.layers.unwrap_or(LAYERS).clamp(1, Config::MAX_LAYERS);
    config.fanout.get_or_insert_with(|| (0..depth).map(|hop| FANOUTS[hop.min(2)]).collect());
    config.check(false)?;
    ensure!(config.task != Task::Link, "a database has no `task` link; use `task` classify or regress");
    ensure!(
        matches!(model, Model::Sage | Model::Gatv2 | Model::Transformer),
        "for a database, `model` must be sage, gatv2 or transformer"
    );
    ensure!(
        config.extras.iter().flatten().all(|&extra| extra == Extra::Labels),
        "for a database, `extras` can contain only labels"
    );
    ensure!(
        may_vote || !config.has(Extra::Labels),
        "`extras` labels needs the labels to be a column of a table that has a foreign key"
    );
    ensure!(data.set.labels.targets().len() <= 1, "a model of a database can predict only one label column");
    Ok(())
}
