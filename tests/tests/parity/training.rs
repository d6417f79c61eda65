//! Every model follows the same loss curve on every backend.

use std::path::Path;

use anyhow::Result;
use approx::assert_abs_diff_eq;
use burn::tensor::Device;
use burn_scatter::optim::AdamConfig;
use burn_scatter_data::{Direction, TuDataset, karate_club};
use clap::ValueEnum;
use gnn::examples::Examples;
use gnn::model::{Model, Start};
use gnn::train::{Settings, Trainer, loss_curve};

use crate::Suite;
use crate::support::lock_generators;

pub fn add(suite: &mut Suite) {
    for &model in Model::value_variants() {
        let name = format!("training::{model:?}_on_nodes").to_lowercase();
        suite.test(name, move |_, device| {
            let data = karate_club();
            let steps = match model {
                Model::Gcn => 30,
                Model::Gat => 20,
                _ => 10,
            };
            let curve = if model == Model::Gatv2 { steady_curve } else { loss_curve };
            follows_flex(device, |device| curve(&Examples::nodes(&data, model, device)?, &data.train, steps))
        });
    }
    suite.test("training::gin_on_graphs", |_, device| {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/gnn/tests/fixtures/shapes");
        let data = TuDataset::read(&folder, Direction::Undirected)?;
        follows_flex(device, |device| loss_curve(&Examples::graphs(&data, Model::Gin, device), &[0, 1, 2, 3], 10))
    });
}

/// Where a column of GATv2's scores has one sign at each receiver, the receivers' bias has the gradient 0. Adam divides
/// what rounding leaves of that by its ε, and with the usual one takes whole steps that no two backends share.
fn steady_curve(examples: &Examples, items: &[u32], steps: usize) -> Result<Vec<f32>> {
    let (mut settings, batch) = (Settings::published(examples), examples.batch(items)?);
    settings.dropout = 0.0;
    let adam = AdamConfig::new().with_weight_decay(5e-4).with_epsilon(1e-5).init()?;
    let mut trainer = Trainer::new(examples, &settings, Start::Formula)?.with_optimizer(adam);
    (0..steps).map(|_| trainer.step(&batch)).collect()
}

fn follows_flex(device: &Device, curve: impl Fn(&Device) -> Result<Vec<f32>>) -> Result<()> {
    let _turn = lock_generators();
    let (actual, expected) = (curve(device)?, curve(&Device::flex())?);
    assert!(expected[expected.len() - 1] < expected[0] / 2.0, "the loss should fall: {expected:?}");
    assert_abs_diff_eq!(actual[..], expected[..], epsilon = 1e-4);
    Ok(())
}
