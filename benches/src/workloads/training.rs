//! One step of the trainer, on the real data in `folder`.

use std::rc::Rc;

use anyhow::{Context, Result};
use burn_scatter_data::{Direction, NodeDataset, Planetoid, SparseMatrix, TuDataset};
use gnn::examples::Examples;
use gnn::model::{Model, Start};
use gnn::train::{Settings, Trainer};

use super::stock_gcn;
use crate::Library::{Burn, Ours};
use crate::{Form, Inputs, Library, Output};

/// Trains once, and returns the loss.
pub(super) type Step = Box<dyn FnMut() -> Result<f32>>;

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
    let mut data = TuDataset::read(inputs.path("folder")?, Direction::Undirected)?;
    shrink_columns(&mut data.features);
    let examples = Rc::new(Examples::graphs(&data, Model::Gin, &inputs.device));
    let (settings, batches) = (Settings::published(&examples), inputs.rows::<u32>("batches")?);
    let start = move |settings: &Settings| -> Result<Step> {
        let (mut trainer, examples) = (Trainer::new(&examples, settings, Start::Formula)?, examples.clone());
        let mut batches = batches.clone().into_iter().cycle();
        Ok(Box::new(move || trainer.step(&examples.batch(&batches.next().context("there are no batches")?)?)))
    };
    Ok(vec![with_settings(Ours, "Examples::batch and Trainer::step", &inputs, settings, start)?])
}

fn on_nodes(inputs: &Inputs, data: &NodeDataset, model: Model) -> Result<(Form, Settings)> {
    let examples = Examples::nodes(data, model, &inputs.device)?;
    let (settings, batch) = (Settings::published(&examples), Rc::new(examples.batch(&data.train)?));
    let start = move |settings: &Settings| -> Result<Step> {
        let (mut trainer, batch) = (Trainer::new(&examples, settings, Start::Formula)?, batch.clone());
        Ok(Box::new(move || trainer.step(&batch)))
    };
    Ok((with_settings(Ours, "Trainer::step", inputs, settings, start)?, settings))
}

fn with_settings(
    library: Library,
    name: &'static str,
    inputs: &Inputs,
    settings: Settings,
    start: impl Fn(&Settings) -> Result<Step> + 'static,
) -> Result<Form> {
    training(library, name, inputs, settings.dropout, move |dropout| {
        let mut settings = settings;
        settings.dropout = dropout;
        start(&settings)
    })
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

fn cora(inputs: &Inputs) -> Result<NodeDataset> {
    let mut data = Planetoid::Cora.read(inputs.path("folder")?)?;
    data.features.normalize_rows();
    Ok(data)
}

/// Divides each column by its largest magnitude.
fn shrink_columns(features: &mut SparseMatrix) {
    let mut largest = vec![f32::MIN_POSITIVE; features.columns];
    for (&column, value) in features.column_ids.iter().zip(&features.values) {
        largest[column as usize] = largest[column as usize].max(value.abs());
    }
    for (&column, value) in features.column_ids.iter().zip(&mut features.values) {
        *value /= largest[column as usize];
    }
}
