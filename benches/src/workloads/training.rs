//! One step of the trainer, on the real data in `folder`.

use std::rc::Rc;

use anyhow::{Context, Result};
use burn_scatter_data::{Dataset, LabelKind, Planetoid, ReadOptions, Table};
use burn_scatter_train::internal::{Examples, Settings, Start, Trainer};
use burn_scatter_train::{Config, Model};

use super::stock_gcn;
use crate::Library::{Burn, Ours};
use crate::form::Step;
use crate::{Form, Inputs, Library, Output};

/// A GCN on all of Cora.
pub fn gcn_cora(inputs: Inputs) -> Result<Vec<Form>> {
    let (data, device) = (cora(&inputs)?, inputs.device.clone().autodiff());
    let (ours, settings) = on_nodes(&inputs, &data, Model::Gcn)?;
    let start = move |settings: &Settings| Ok(stock_gcn::start(&data, settings, &device));
    Ok(vec![ours, with_settings(Burn, "select_assign, sparse features", &inputs, settings, start)?])
}

/// A GAT on all of Cora.
pub fn gat_cora(inputs: Inputs) -> Result<Vec<Form>> {
    Ok(vec![on_nodes(&inputs, &cora(&inputs)?, Model::Gat)?.0])
}

/// A GIN on the graphs in the next row of `batches`, which the step joins and prepares.
pub fn gin_batch(inputs: Inputs) -> Result<Vec<Form>> {
    let mut options = ReadOptions::default();
    options.labels = Some(LabelKind::Classes);
    let (mut data, _) = Dataset::read_tu(inputs.path("folder")?, options, None)?;
    data.graph = data.graph.map_features(shrink_columns)?;
    let examples = Rc::new(Examples::new(data, None, &inputs.device)?);
    let (settings, batches) = (published(Model::Gin, &examples), inputs.rows::<u32>("batches")?);
    let start = move |settings: &Settings| -> Result<Step> {
        let (mut trainer, examples) = (Trainer::new(&examples, settings, Start::Formula)?, examples.clone());
        let mut batches = batches.clone().into_iter().cycle();
        Ok(Box::new(move || trainer.step(&examples.batch(&batches.next().context("there are no batches")?)?)))
    };
    Ok(vec![with_settings(Ours, "Examples::batch and Trainer::step", &inputs, settings, start)?])
}

fn on_nodes(inputs: &Inputs, data: &Dataset, model: Model) -> Result<(Form, Settings)> {
    let examples = Examples::new(data.clone(), None, &inputs.device)?;
    let (settings, batch) = (published(model, &examples), Rc::new(examples.batch(&data.splits[0].train)?));
    let start = move |settings: &Settings| -> Result<Step> {
        let (mut trainer, batch) = (Trainer::new(&examples, settings, Start::Formula)?, batch.clone());
        Ok(Box::new(move || trainer.step(&batch)))
    };
    Ok((with_settings(Ours, "Trainer::step", inputs, settings, start)?, settings))
}

fn published(model: Model, examples: &Examples) -> Settings {
    Settings::new(&Config { model: Some(model), ..Config::default() }, examples)
}

fn with_settings(
    library: Library,
    name: &'static str,
    inputs: &Inputs,
    settings: Settings,
    start: impl Fn(&Settings) -> Result<Step> + 'static,
) -> Result<Form> {
    training(library, name, inputs, settings.dropout, move |dropout| start(&Settings { dropout, ..settings }))
}

/// `start` makes a fresh model with a probability of dropout. No two libraries draw the same masks, so what is
/// compared is the losses of a model without dropout, and the probability of the timed one.
pub(super) fn training(
    library: Library,
    name: &'static str,
    inputs: &Inputs,
    dropout: f64,
    start: impl Fn(f64) -> Result<Step> + 'static,
) -> Result<Form> {
    let (mut step, steps) = (start(dropout)?, inputs.size("steps")?);
    let losses = Deferred(Rc::new(move || {
        let mut step = start(0.0)?;
        (0..steps).map(|_| step()).collect()
    }));
    let dropout = Deferred(Rc::new(move || Ok(vec![dropout as f32])));
    Ok(Form::new(library, name, move || {
        step()?;
        Ok(vec![Box::new(losses.clone()), Box::new(dropout.clone())])
    }))
}

/// Values that are worked out only when they are compared.
#[derive(Clone)]
struct Deferred(Rc<dyn Fn() -> Result<Vec<f32>>>);

impl Output for Deferred {
    fn read(&self) -> Result<Vec<f32>> {
        self.0()
    }
}

fn cora(inputs: &Inputs) -> Result<Dataset> {
    let mut data = Planetoid::Cora.read(inputs.path("folder")?)?;
    data.graph = data.graph.map_features(Table::normalize_rows)?;
    Ok(data)
}

/// Divides each column by its largest magnitude.
fn shrink_columns(features: Table) -> Table {
    let mut largest = vec![f32::MIN_POSITIVE; features.width()];
    let features = features.update_rows(|_, columns, values| {
        columns.iter().zip(values).for_each(|(&at, value)| largest[at as usize] = largest[at as usize].max(value.abs()))
    });
    features.update_rows(|_, columns, values| {
        columns.iter().zip(values).for_each(|(&at, value)| *value /= largest[at as usize])
    })
}
