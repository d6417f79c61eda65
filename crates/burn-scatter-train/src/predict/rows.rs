//! Prediction for the rows of a database.

use anyhow::{Result, bail, ensure};
use burn_scatter_data::{Dataset, Table};

use super::known::aligned;
use crate::data::Groups;
use crate::model::Layout;
use crate::stored::Description;

/// Checks and scales the tables, and returns the labels around each row if the model takes those.
pub fn prepare(model: &Description, set: &mut Dataset, warnings: &mut Vec<String>) -> Result<Option<Table>> {
    let Some((rows, layout)) = set.rows.as_ref().zip(model.layout.as_ref()) else {
        ensure!(model.layout.is_none(), "the model was trained on a database, but this data is not one");
        bail!("this data is a database, but the model was not trained on one");
    };
    ensure!(
        Layout::new(&set.graph, rows) == *layout,
        "the database was not read with the model's encoding; read it with `Database::read_for`"
    );
    set.graph = model.preparation.scaled(std::mem::take(&mut set.graph), warnings)?;
    if model.architecture.votes.is_none() {
        return Ok(None);
    }
    let (count, target) = (rows.rows.len(), &model.targets()[0]);
    let targets = aligned(target, Some(&set.labels), count, warnings);
    let known: Vec<_> = (0..count as u32).filter(|&item| targets.label(item).is_some()).collect();
    warnings.extend((4 * known.len() < count).then(|| {
        format!(
            "the model uses the known labels of related rows, but only {} of {count} rows have a label. It \
             may do far worse than its test score. Keep the labels that you know in the table, or train with \
             `extras` none",
            known.len()
        )
    }));
    Ok(Some(Groups::of_neighbours(&set.graph, rows, &targets, &known).inputs()))
}
