//! What a practitioner would try first on nodes or graphs.

use anyhow::Result;
use burn::tensor::Device;
use burn_scatter_data::{Dataset, Graph};

use super::Settings;
use super::epochs::{Fit, Recipe};
use super::evaluate::HeldOut;
use crate::batches::Examples;
use crate::data::{OwnFeatures, Trial};
use crate::pairs::at_most;
use crate::workers::Workers;
use crate::{Config, Model, Progress};

/// The most examples that the network of features trains on, and validates on. With many classes they are fewer.
const MAX_EXAMPLES: [usize; 2] = [20_000, 5000];
const MAX_LOGITS: usize = 1 << 24;
/// The most epochs with a validation set, and the epochs without one.
const EPOCHS: [usize; 2] = [200, 50];
const PATIENCE: usize = 15;
const LEARNING_RATE: f64 = 0.01;

/// The name of each baseline, with its outputs for the test set.
pub fn outputs(trial: &Trial, recipe: Recipe) -> Result<Vec<(&'static str, Vec<f32>)>> {
    let Trial { examples, split, own, voted, .. } = trial;
    let Some(own) = own.as_ref().filter(|_| !split.test.is_empty()) else { return Ok(Vec::new()) };
    let features = match own.are_ids() {
        true => examples.targets.trivial_output(&split.train).repeat(split.test.len()),
        false => of_features(own, &split.test, recipe)?,
    };
    Ok([("features", features)].into_iter().chain(voted.clone()).collect())
}

/// One residual block that is given no edges. It runs on the CPU whatever the model does, so that a device's figures are the model's.
fn of_features(own: &OwnFeatures, test: &[u32], model: Recipe) -> Result<Vec<f32>> {
    let (device, targets) = (&Device::flex(), &model.examples.targets);
    let alone = |items: &[u32]| {
        let graph = Graph::new(Vec::new(), &[], items.len())?.with_features(own.of(items))?;
        let mut examples = Examples::new(Dataset::from(graph), None, device)?;
        examples.targets = targets.of(items);
        anyhow::Ok((examples, Vec::from_iter(0..items.len() as u32)))
    };
    let most = MAX_EXAMPLES.map(|most| most.min(MAX_LOGITS / targets.width()));
    let (train, validation) =
        (at_most(most[0], model.train, model.seed), at_most(most[1], model.validation, model.seed));
    let (examples, all) = alone(&[&train[..], &validation].concat())?;
    let (train, validation) = all.split_at(train.len());
    let config =
        Config { model: Some(Model::Gcn), layers: Some(1), learning_rate: Some(LEARNING_RATE), ..Config::default() };
    let (settings, workers) = (Settings::new(&config, &examples), &Workers { device, team: None, report: &drop });
    let epochs = EPOCHS[usize::from(validation.is_empty())];
    let mut fit = Fit::new(Recipe {
        examples: &examples,
        workers,
        train,
        validation,
        settings,
        epochs,
        patience: PATIENCE,
        ..model
    })?;
    while !fit.is_done() {
        fit.advance()?;
        // Whoever waits for a server must hear that the work goes on.
        (model.workers.report)(Progress::Skipped(0));
    }
    let mut outputs = Vec::new();
    for items in test.chunks(most[0]) {
        let (examples, all) = alone(items)?;
        outputs.extend(HeldOut::validation(&examples, &all)?.outputs(fit.candidate(&fit.best), workers)?);
    }
    Ok(outputs)
}
