//! A step of training on energies and forces.

use anyhow::Result;
use burn_scatter::optim::AdamConfig;
use burn_scatter_gnn::{Atoms, PainnConfig, Response, Structure, force_gradients};
use burn_scatter_train::internal::Start;

use super::training::training;
use crate::Library::Ours;
use crate::form::Step;
use crate::{Form, Inputs};

/// PaiNN and Adam on frames of one molecule, whose neighbours are found beforehand.
pub fn painn_train(inputs: Inputs) -> Result<Vec<Form>> {
    let (energies, forces) = (inputs.floats::<1>("energies")?, inputs.floats::<2>("forces")?);
    let (elements, positions) = (inputs.list::<u8>("elements")?, inputs.list::<f64>("x")?);
    let (size, cutoff, rate) = (elements.len() / energies.dims()[0], inputs.number("cutoff")?, inputs.number("rate")?);
    let frames = elements.chunks(size).zip(positions.as_chunks().0.chunks(size));
    let frames = Vec::from_iter(frames.map(|(elements, positions)| Structure::molecule(elements, positions)));
    let (atoms, device) = (Atoms::new(&frames, cutoff, &inputs.device)?, inputs.device.clone().autodiff());
    let config = PainnConfig::new(cutoff).with_d_model(inputs.size("width")?).with_blocks(inputs.size("blocks")?);
    let config = config.with_gaussians(inputs.size("gaussians")?);
    let start = move |_| -> Result<Step> {
        let (mut model, mut optimizer) =
            (Start::Formula.fill(config.init(&device), &device), AdamConfig::new().with_epsilon(1e-8).init()?);
        let (atoms, energies, forces) = (atoms.clone(), energies.clone(), forces.clone());
        Ok(Box::new(move || {
            let loss = |found: Response| {
                (found.energies - energies.clone()).square().mean() + (found.forces - forces.clone()).square().mean()
            };
            let step = force_gradients(&model, &atoms, loss)?;
            model = optimizer.step(rate, model.clone(), step.gradients);
            Ok(step.loss as f32)
        }))
    };
    Ok(vec![training(Ours, "force_gradients", &inputs, 0.0, start)?])
}
