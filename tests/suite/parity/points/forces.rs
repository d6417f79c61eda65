//! Training on forces. The layers' own tests compare Flex with PyTorch.

use anyhow::Result;
use burn::module::{Module, ModuleVisitor, Param};
use burn::optim::GradientsParams;
use burn::tensor::{Device, Tensor};
use burn_scatter_gnn::{Atoms, PainnConfig, Response, Structure, force_gradients};
use burn_scatter_train::internal::Start;

use crate::Suite;
use crate::support::read;

pub fn add(suite: &mut Suite) {
    suite.follows_flex("forces::a_step_follows_flex", 1e-3, step);
}

/// The response, and all gradients. Each is divided by its largest magnitude.
fn step(device: &Device) -> Result<Vec<f64>> {
    struct Lister(GradientsParams, Vec<f64>);
    impl ModuleVisitor for Lister {
        fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
            self.1.extend(read(self.0.get::<D>(parameter.id).expect("each has a gradient")));
        }
    }
    let (on, positions) = (&device.clone().autodiff(), [[0.0, 0.1, 0.2], [0.9, 0.0, 0.5], [0.1, 1.2, 0.0]]);
    let cell = [[2.5, 0.2, 0.0], [0.0, 2.4, 0.3], [0.1, 0.0, 2.6]];
    let crystal = Structure { elements: &[11, 17], positions: &positions[..2], cell, periodic: [true; 3] };
    let atoms = Atoms::new(&[Structure::molecule(&[8, 1, 1], &positions), crystal], 3.0, device)?;
    let model =
        Start::Formula.fill(PainnConfig::new(3.0).with_d_model(4).with_blocks(2).with_gaussians(5).init(on), on);
    let parts =
        |it: Response| [it.energies, it.forces.flatten(0, 1), it.stress.expect("one is a crystal").flatten(0, 2)];
    let step =
        force_gradients(&model, &atoms, |response| (Tensor::cat(parts(response).into(), 0) - 0.1).square().sum())?;
    let mut lister = Lister(step.gradients, Vec::new());
    model.visit(&mut lister);
    let scaled = |values: Vec<f64>| {
        let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
        values.into_iter().map(move |value| value / largest)
    };
    Ok(parts(step.response).map(read).into_iter().chain([lister.1]).flat_map(scaled).collect())
}
