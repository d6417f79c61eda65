//! What `gnn predict` and `gnn explain` share: a saved model, and the data to apply it to.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use burn_scatter_data::Graph;
use burn_scatter_train::SavedModel;
use clap::Args;

use super::backends::BackendFlags;
use super::found::Found;
use super::source::DataFlags;
use super::{load, outputs};

#[derive(Args)]
pub struct ApplyFlags {
    /// A model file from `gnn train --save`
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// Print one line of JSON for each row, in place of CSV
    ///
    /// Every text is printed unchanged. In CSV, a text that a spreadsheet would run as a formula gets an apostrophe in
    /// front.
    #[arg(long, help_heading = "Output")]
    pub json: bool,
    #[command(flatten)]
    pub device: BackendFlags,
    #[command(flatten)]
    pub data: DataFlags,
    /// Predict as of this date or time, from only the older rows [default: just after the last row]
    ///
    /// Rows that are later than the date get no prediction.
    #[arg(long, value_name = "DATE", requires = "database", allow_negative_numbers = true, help_heading = "Databases")]
    at: Option<String>,
}

impl ApplyFlags {
    /// The saved model, if the flags suit it.
    pub fn model(&self) -> Result<SavedModel> {
        let Self { model, device, data, .. } = self;
        ensure!(
            data.names_any(),
            "name the data to predict on, with --data, with --nodes and --edges, or with --database"
        );
        ensure!(!device.has_team(), "--backend lists several servers, but only `gnn train` can use more than one");
        let model = SavedModel::load(model)?;
        device.check()?;
        data.check_model(&model)?;
        Ok(model)
    }

    /// The data's files. A report must overwrite none of them, nor the model, nor an `other_input`.
    pub fn find(&self, model: &SavedModel, other_input: Option<PathBuf>) -> Result<Found> {
        let mut found = self.data.find(load::predicts_pairs(model))?;
        if let Found::Database { at, .. } = &mut found {
            at.clone_from(&self.at);
        }
        let inputs = [found.files(), vec![self.model.clone()], Vec::from_iter(other_input)].concat();
        outputs::check(&[("--report", &self.device.report)], &inputs)?;
        Ok(found)
    }
}

/// The ids of the sources and those of the targets. With one kind of node, each is all of them.
pub fn ends<'a>(ids: &'a [String], graph: &Graph) -> [&'a [String]; 2] {
    match graph.node_sets() {
        // The rows of a database have keys, and no ids.
        [sources, _] if !ids.is_empty() => ids.split_at(sources.count()).into(),
        _ => [ids; 2],
    }
}
