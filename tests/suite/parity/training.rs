//! Every model descends the true gradient of its loss on Flex, and follows Flex's loss curve on the other backends.

use std::path::Path;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use approx::assert_relative_eq;
use burn::optim::{LearningRate, ModuleOptimizer, Optimizer};
use burn::tensor::{DType, Device, Tensor};
use burn_scatter::optim::AdamConfig;
use burn_scatter_data::{Dataset, LabelKind, ReadOptions, karate_club};
use burn_scatter_tests::Target;
use burn_scatter_tests::reference::Random;
use burn_scatter_train::internal::{Examples, Settings, Start, Trainer};
use burn_scatter_train::{Config, Model};

use crate::Suite;
use crate::support::{floats, lock_generators, read};

pub fn add(suite: &mut Suite) {
    for model in Model::ALL {
        add_checks(suite, &format!("{model:?}_on_nodes").to_lowercase(), Training { model, on_graphs: false });
    }
    add_checks(suite, "gin_on_graphs", Training { model: Model::Gin, on_graphs: true });
}

fn add_checks(suite: &mut Suite, name: &str, training: Training) {
    suite.follows_flex(format!("training::{name}"), 1e-4, move |device| training.curve(device));
    let slope = move |_, device: &Device| training.check_slope(device);
    suite.only(|target| target == Target::Flex, |suite| suite.test(format!("training::{name}"), slope));
}

#[derive(Clone, Copy)]
pub struct Training {
    pub model: Model,
    pub on_graphs: bool,
}

impl Training {
    /// The loss before each step, without dropout. The optimizer replaces the trainer's own.
    pub fn losses(self, steps: usize, optimizer: Option<ModuleOptimizer>, device: &Device) -> Result<Vec<f64>> {
        let _turn = lock_generators();
        let (data, items) = if self.on_graphs {
            let folder = Path::new("../../examples/gnn/tests/fixtures/shapes");
            let mut options = ReadOptions::default();
            options.labels = Some(LabelKind::Classes);
            (Dataset::read_tu(folder, options, None)?.0, vec![0, 1, 2, 3])
        } else {
            (karate_club(), karate_club().splits.remove(0).train)
        };
        let examples = Examples::new(data, None, device)?;
        let config = Config { model: Some(self.model), dropout: Some(0.0), ..Config::default() };
        let (settings, batch) = (Settings::new(&config, &examples), examples.batch(&items)?);
        let trainer = Trainer::new(&examples, &settings, Start::Formula)?;
        let mut trainer = optimizer.into_iter().fold(trainer, Trainer::with_optimizer);
        (0..steps).map(|_| Ok(trainer.step(&batch)?.into())).collect()
    }

    fn curve(self, device: &Device) -> Result<Vec<f64>> {
        let steps = match self.model {
            Model::Gcn => 30,
            Model::Gat => 20,
            _ => 10,
        };
        // Where a column of GATv2's scores has one sign at each receiver, the receivers' bias has the gradient 0. Adam
        // divides what rounding leaves of that by its ε, and with the usual one takes whole steps that no two backends
        // share.
        let steady = AdamConfig::new().with_weight_decay(5e-4).with_epsilon(1e-5).init()?;
        let losses = self.losses(steps, (self.model == Model::Gatv2).then_some(steady), device)?;
        assert!(losses[steps - 1] < losses[0] / 2.0, "the loss should fall: {losses:?}");
        Ok(losses)
    }

    /// Moves all parameters a little each way, and compares the change of the loss with what the gradients predict.
    fn check_slope(self, device: &Device) -> Result<()> {
        let nudged = |by| -> Result<[f64; 2]> {
            let nudge = Nudge { by, predicted: Arc::default() };
            self.losses(1, Some(nudge.clone().into()), device)?;
            let predicted = *nudge.predicted.lock().unwrap();
            Ok([predicted, self.losses(2, Some(nudge.into()), device)?[1]])
        };
        let [[predicted, above], [_, below]] = [nudged(NUDGE)?, nudged(-NUDGE)?];
        assert_relative_eq!((above - below) / 2.0, predicted, epsilon = 0.0, max_relative = 1e-2);
        Ok(())
    }
}

/// Small enough to cross few of a ReLU's kinks, and large enough to show in an f32 loss.
const NUDGE: f64 = 2e-5;

/// Moves each element up its gradient by an uneven amount, and adds up the change of the loss that this should make.
#[derive(Clone)]
struct Nudge {
    by: f64,
    predicted: Arc<Mutex<f64>>,
}

impl Optimizer for Nudge {
    type State<const D: usize> = ();

    fn step<const D: usize>(
        &self,
        _: LearningRate,
        parameter: Tensor<D>,
        gradient: Tensor<D>,
        _: Option<()>,
    ) -> (Tensor<D>, Option<()>) {
        let slopes = read(gradient);
        let sizes = Random::new(1).multiples(slopes.len(), 50, 0.01);
        let moves = slopes.iter().zip(sizes).map(|(slope, size)| self.by * (1.0 + size) * slope.signum());
        let moves: Vec<_> = moves.collect();
        *self.predicted.lock().unwrap() += moves.iter().zip(&slopes).map(|(by, slope)| by * slope).sum::<f64>();
        let moves = floats(moves, parameter.dims(), DType::F32, &parameter.device());
        (parameter + moves, None)
    }

    fn to_device<const D: usize>((): (), _: &Device) {}
}
